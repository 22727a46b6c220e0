"""Runs the benchmarks, or those whose names are given, and prints one table."""

import sys

import cpu
import launches
import lists
import memory
import startup
from harness import Row, Unavailable

BENCHMARKS = [
    launches.torch_and_c,
    launches.cupy_arrays,
    lists.cupy_lists,
    lists.torch_lists,
    lists.reused_ragged,
    startup.first_result,
    cpu.saxpy,
    memory.growth,
]


def show(row: Row) -> None:
    target = row.target + ("" if row.met else " (missed)")
    print(
        f"| {row.work:46} | {row.ours:9} | {row.peer:32} | {row.ratio:5} | {target} |", flush=True
    )


def main(wanted: list[str]) -> None:
    show(Row("Work", "jitney", "Peer", "Ratio", "Target"))
    print("|---|---|---|---|---|")
    skipped = []
    for benchmark in BENCHMARKS:
        name = f"{benchmark.__module__}.{benchmark.__name__}"
        try:
            for row in benchmark() if not wanted or any(word in name for word in wanted) else ():
                show(row)
        except Unavailable as reason:
            skipped.append(f"{name} ({reason})")
    if skipped:
        print(f"\nNot run here: {', '.join(skipped)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
