"""The generated kernels under other warp widths, thread orders and checking tools."""

import shutil
import subprocess
import sys

import pytest

from support.children import environment
from support.folds import ONE_OF_EACH_KIND, Fold, random_ranges

OTHERS = {
    "long": dict(reduction="Sum", dim=150),
    "lagging": dict(reduction="LogSumExp"),
    "tiles in place": dict(reduction="Sum", length=36),
    "tiles by rows": dict(reduction="LogSumExp+weight", length=33),
    "tiles that search": dict(reduction="KMin_ArgKMin", length=132),
}


@pytest.mark.parametrize("reduction", [*ONE_OF_EACH_KIND, *OTHERS])
def test_each_kernel_once(schedule, reduction, rng):
    """Small enough for the slow tools below."""
    schedule.sample(reduction, loops=ONE_OF_EACH_KIND, lanes=[*ONE_OF_EACH_KIND, "long"])
    fold = Fold(**OTHERS.get(reduction, {"reduction": reduction}))
    fold.check(schedule, fold.data(rng, 270, 530))
    fold.check(schedule, fold.data(rng, 3, 9001))
    fold.check(schedule, fold.data(rng, 5, 7, [(3,)] * 5))
    triple, keep = random_ranges(rng, 300, 600)
    ranges = (*triple, *random_ranges(rng, 600, 300)[0])
    fold.check(schedule, fold.data(rng, 300, 600), keep, ranges=ranges)


def run_each_kernel(selection, under=(), **variables):
    command = [*under, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    command += ["-k", selection, f"{__file__}::test_each_kernel_once"]
    run = subprocess.run(command, env=environment(**variables), capture_output=True, text=True)
    assert run.returncode == 0 and " passed" in run.stdout, run.stdout + run.stderr
    return run.stdout


def test_warps_of_64_lanes():
    run_each_kernel("lanes and LogSumExp", JITNEY_CPU_WARP=64)


def test_threads_in_a_shuffled_order():
    run_each_kernel("lanes and KMin", JITNEY_CHECK=1)


def test_the_cpus_loops_on_five_threads():
    run_each_kernel("loops", JITNEY_CPU_THREADS=5)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_clean_under_compute_sanitizer(nvidia_gpu, tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("compute-sanitizer is not on PATH")
    under = [sanitizer, "--tool", tool, "--error-exitcode", "9"]
    # PyTorch's pool would hide a write past an array's end.
    assert "SUMMARY: 0 " in run_each_kernel("gpu", under, PYTORCH_NO_CUDA_MEMORY_CACHING=1)
