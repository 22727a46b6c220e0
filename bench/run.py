"""Runs the benchmarks, or those whose names are given, and prints one table.

Peers are optional: torch, cupy, numba, pandas, dask, pykeops, geomloss, flash-sinkhorn, nvcc, and
pyopencl with PoCL. What lacks one is listed at the end.
"""

import signal
import sys

import blocks
import commands
import cpu
import grouping
import launches
import lists
import memory
import pairwise
import scale_out
import scaling
import scratch
import segments
import startup
from harness import Row, Unavailable

BENCHMARKS = [
    launches.torch_and_c,
    launches.cupy_arrays,
    lists.cupy_lists,
    lists.torch_lists,
    lists.reused_ragged,
    startup.first_result,
    segments.reductions,
    segments.cumsum,
    grouping.on_gpu,
    grouping.on_cpu,
    scratch.working_memory,
    pairwise.first_result,  # first, since it leaves KeOps built for the others
    pairwise.on_gpu,
    pairwise.sinkhorn,
    pairwise.in_tf32,
    pairwise.other_formulas,
    pairwise.hard_clouds,
    pairwise.compile_time,
    pairwise.on_cpu,
    scale_out.two_workers,
    cpu.saxpy,
    blocks.simulator,
    blocks.pocl,
    blocks.two_cores,
    blocks.compile_time,
    blocks.warm_launch,
    memory.growth,
    scaling.tenfold,
    commands.explain,
    commands.doctor,
    commands.env_and_exec,
]


def show(rows: list[Row]) -> None:
    lines = [["Work", "jitney", "Peer", "Ratio", "Target"]]
    for row in rows:
        target = row.target + ("" if row.met else " (missed)")
        lines.append([row.work, row.ours, row.peer, row.ratio, target])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print(f"| {' | '.join(map(str.ljust, line, widths))} |")


def main(wanted: list[str]) -> None:
    rows: list[Row] = []
    skipped = []
    try:
        for benchmark in BENCHMARKS:
            name = f"{benchmark.__module__}.{benchmark.__name__}"
            if wanted and not any(word in name for word in wanted):
                continue
            if sys.stderr.isatty():
                print(f"Running {name}", file=sys.stderr)
            try:
                rows.extend(benchmark())
            except Unavailable as reason:
                skipped.append(f"{name} ({reason})")
    finally:  # a failure or an interrupt should not lose what was measured
        show(rows)
    if skipped:
        print(f"\nNot run here: {', '.join(skipped)}.")
    if any(row.failed for row in rows):
        sys.exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main(sys.argv[1:])
