"""The CPU back end against a hand-written loop."""

import ctypes
import statistics
import time
from collections.abc import Iterator

import numpy as np

import jitney as jt
from harness import Row, at_most, cpu_threads, need_library, race

SAXPY = """
__global__ void saxpy(float a, const float* x, float* y, long n) {
    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"""


def saxpy() -> Iterator[Row]:
    loop, kernel, n = need_library("saxpy").saxpy, jt.kernel(SAXPY), 2**24
    threads = cpu_threads()
    x, y = np.random.default_rng().random((2, n), np.float32)
    addresses = [ctypes.c_void_p(array.ctypes.data) for array in (x, y)]
    runs = [
        lambda: loop(ctypes.c_float(2), *addresses, ctypes.c_long(n), threads),
        lambda: kernel.forall(n)(2.0, x, y, n),
    ]
    for run in runs:
        expected = 2 * x.astype(np.float64) + y
        run()
        np.testing.assert_allclose(y, expected, rtol=1e-6)

    # OpenMP's threads spin for a while after a loop. That helps its next loop and hinders anyone
    # else, so each side runs in bursts, with a pause between.
    bursts: list[list[float]] = [[], []]
    for _ in range(7):
        for run, record in zip(runs, bursts, strict=True):
            time.sleep(0.1)
            record += race([run], 15)
    peer, ours = map(statistics.median, bursts)
    yield at_most(1.5, f"CPU saxpy, 2^24 floats, {threads} threads", ours, peer, "an OpenMP loop")
