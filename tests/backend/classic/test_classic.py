"""Classic block-level kernels, against NumPy in float64."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jitney as jt

HERE = Path(__file__).parent


@pytest.mark.parametrize("path", sorted(HERE.glob("*.cu")), ids=lambda path: path.stem)
def test_nvrtc_compiles_it(compile_with_nvrtc, path):
    cubin = compile_with_nvrtc(path.read_text())
    assert cubin.startswith(b"\x7fELF") and path.stem.encode() in cubin


def test_result_of_matmul(gpu, rng):
    a, b = rng.standard_normal((70, 53), np.float32), rng.standard_normal((53, 91), np.float32)
    c = jt.asarray(np.full((70, 91), np.nan, np.float32), gpu)
    jt.kernel(HERE / "matmul.cu")[(6, 5), (16, 16)](jt.asarray(a, gpu), jt.asarray(b, gpu), c)
    np.testing.assert_allclose(c.numpy(), a.astype(np.float64) @ b, atol=1e-4)


def test_result_of_shuffle_sum(gpu, rng):
    x, total = rng.standard_normal(100_003, np.float32), jt.zeros(1, "float64", gpu)
    jt.kernel(HERE / "shuffle_sum.cu")[20, 256](jt.asarray(x, gpu), len(x), total)
    np.testing.assert_allclose(total.numpy(), x.sum(dtype=np.float64), atol=1e-8)


def test_result_of_histogram(gpu, rng):
    x, counts = rng.integers(256, size=100_003, dtype=np.uint8), jt.zeros(256, "uint32", gpu)
    jt.kernel(HERE / "histogram.cu")[20, 128](jt.asarray(x, gpu), len(x), counts)
    np.testing.assert_array_equal(counts.numpy(), np.bincount(x, minlength=256))


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_clean_under_compute_sanitizer(gpu, tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("compute-sanitizer is not on PATH")
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "test_result_of",
    ]
    run = subprocess.run(
        [sanitizer, "--tool", tool, "--error-exitcode", "9", *tests], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert " passed" in run.stdout and "SUMMARY: 0 " in run.stdout
