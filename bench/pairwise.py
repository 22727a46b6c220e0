"""Pairwise reductions, and GeomLoss on them, against KeOps at its best. Both run the same code."""

import importlib.util
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import jitney as jt
import pairwise_cases as cases
from harness import (
    Failed,
    Row,
    at_least,
    cpu_threads,
    duration,
    need_gpu,
    need_installed,
    rows_or_failure,
    under,
)
from pairwise_cases import Case
from pairwise_limit import least_seconds
from pairwise_sides import PATIENCE_SECONDS, Side, ask

ROUNDS = 3
TUNED_FLAGS = "-march=native -ffast-math"

FIRST_RESULT = """
import sys
library, backend = sys.argv[1:]
sys.modules["torch"] = None  # or pykeops would spend seconds importing it
if library == "jitney":
    import jitney.keops
    jitney.keops.install()
import numpy as np
from pykeops.numpy import Genred
x, y = np.random.default_rng().random((2, 100, 3), np.float32)
result = Genred("Exp(-SqDist(x, y))", ["x = Vi(3)", "y = Vj(3)"], axis=1)(x, y, backend=backend)
exact = np.exp(-((x[:, None].astype(float) - y) ** 2).sum(2)).sum(1)
assert abs(result[:, 0] / exact - 1).max() < 1e-5
"""


def both_sides(device: str) -> list[Side]:
    return [Side("jitney", "jitney", device), Side("KeOps", "pykeops", device)]


def flash_side() -> Side:
    return Side("FlashSinkhorn", "flash_sinkhorn", "cuda")


def place(device: str) -> str:
    return f"CPU, {cpu_threads()} threads" if device == "cpu" else "GPU"


def check(case: Case, ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """A peer may be inexact, since the table gives its error. jitney may not be much worse."""
    if not ours["error"] <= max(2 * theirs["error"], 1e-5):
        raise Failed(f"the error is {ours['error']:.2g}, and the peer's {theirs['error']:.2g}")
    if not ours["error"] < (1e-4 if case.name in cases.FORMULAS else 0.05):
        raise Failed(f"both sides are {ours['error']:.2g} from float64")
    for result, expected in zip(ours["values"], theirs["values"], strict=True):
        error = np.linalg.norm(np.subtract(result, expected)) / np.linalg.norm(expected)
        if case.precision == "full" and not error < 1e-2:
            raise Failed(f"the two sides' results differ by {error:.2g}")


def measure(work: str, case: Case, sides: Sequence[Side], gains: list[float]) -> Iterator[Row]:
    """A row for each peer. jitney is the first side, and the target is against the second."""
    ours, *others = ask(sides, "prepare", random.getrandbits(32), *case)
    check(case, ours, others[0])
    rounds = [[ask([side], "burst")[0] for side in sides] for _ in range(ROUNDS)]
    our_time, *peer_times = map(statistics.median, zip(*rounds, strict=True))
    gains.append(peer_times[0] / our_time)

    notes = f", error {ours['error']:.0e}"
    if sides[0].device != "cpu" and (least := least_seconds(case)):
        notes += f", {least * ask(sides[:1], 'count_pairs')[0] / our_time:.0%} of the limit"
    for peer, theirs, peer_time in zip(sides[1:], others, peer_times, strict=True):
        name = peer.name + f" {theirs['setting']}" * (theirs["setting"] != "auto")
        row = at_least(case.target, work, our_time, peer_time, name)
        row.ours, row.peer = duration(our_time) + notes, f"{row.peer}, error {theirs['error']:.0e}"
        if peer.library != sides[1].library:
            row.target, row.met = "", True
        yield row


def can_do(side: Side, case: Case) -> bool:
    if side.library == "flash_sinkhorn":
        return case.name == cases.ONLINE and importlib.util.find_spec(side.library) is not None
    return side.library != "torch" or case.rows * case.columns <= 10**10


def compare(chosen: Sequence[Case], sides: Sequence[Side], gains: list[float]) -> Iterator[Row]:
    need_installed("torch", "pykeops")
    try:
        for case in chosen:
            work = f"{case}, {place(sides[0].device)}"
            able = [side for side in sides if can_do(side, case)]
            yield from rows_or_failure(work, measure(work, case, able, gains))
    finally:
        for side in sides:
            side.stop()


def on_gpu() -> Iterator[Row]:
    need_gpu()
    yield from compare(
        cases.MAIN, [*both_sides("cuda"), Side("PyTorch in chunks", "torch", "cuda")], []
    )


def sinkhorn() -> Iterator[Row]:
    need_gpu()
    need_installed("geomloss")
    yield from compare(cases.SINKHORN, [*both_sides("cuda"), flash_side()], [])


def in_tf32() -> Iterator[Row]:
    need_gpu()
    need_installed("geomloss", "flash_sinkhorn")
    yield from compare([cases.IN_TF32], [both_sides("cuda")[0], flash_side()], [])


def other_formulas() -> Iterator[Row]:
    need_gpu()
    gains: list[float] = []
    yield from compare(cases.OTHERS, both_sides("cuda"), gains)
    if len(gains) == len(cases.OTHERS):
        mean = statistics.geometric_mean(gains)
        yield Row(
            f"Those {len(gains)}, in the geometric mean",
            "",
            "KeOps",
            f"{mean:.2f} x as fast",
            "≥ 1.5 x",
            mean >= 1.5,
        )


def hard_clouds() -> Iterator[Row]:
    need_gpu()
    yield from compare(cases.HARD, both_sides("cuda"), [])


def on_cpu() -> Iterator[Row]:
    tuned = Side(f"KeOps with {TUNED_FLAGS}", "pykeops", "cpu", TUNED_FLAGS)
    yield from compare(cases.ON_CPU, [*both_sides("cpu"), tuned], [])


def compile_time() -> Iterator[Row]:
    """A fresh constant makes each formula new. The first call also loads the compiler."""
    need_gpu()
    works = {"A new formula": "{}", "Its gradient by the points": "Grad({}, x, IntCst(1))"}
    for (work, pattern), dim in itertools.product(works.items(), (3, 64, 128)):
        points = jt.asarray(np.random.default_rng().random((1000, dim), "float32"), device="gpu")
        times = []
        for _ in range(ROUNDS + 1):
            start = time.perf_counter()
            formula = pattern.format(f"Exp(-{random.random():.9f} * SqDist(x, y))")
            jt.Genred(formula, [f"x = Vi({dim})", f"y = Vj({dim})"])(points, points).numpy()
            times.append(time.perf_counter() - start)
        yield under(1, f"{work}: first result, D={dim}, GPU", statistics.median(times[1:]))


def cold_start(side: Side) -> float:
    shutil.rmtree(side.caches, ignore_errors=True)
    backend = "CPU" if side.device == "cpu" else "GPU"
    command = [sys.executable, "-c", FIRST_RESULT, side.library, backend]
    start = time.perf_counter()
    try:
        subprocess.run(
            command, env=side.environment, stdout=sys.stderr, timeout=PATIENCE_SECONDS, check=True
        )
    except subprocess.SubprocessError as error:
        raise Failed(f"{side.name} gave no result") from error
    return time.perf_counter() - start


def race_from_cold(work: str, ours: Side, peer: Side) -> Iterator[Row]:
    """KeOps runs once: it takes too long for noise to matter."""
    our_time = statistics.median(cold_start(ours) for _ in range(ROUNDS))
    yield at_least(5, work, our_time, cold_start(peer), peer.name)


def first_result() -> Iterator[Row]:
    need_installed("pykeops")
    for device in ["cpu"] if jt.devices() == ["cpu"] else ["cuda", "cpu"]:
        work = f"Start to first reduction, empty caches, {place(device)}"
        yield from rows_or_failure(work, race_from_cold(work, *both_sides(device)))
