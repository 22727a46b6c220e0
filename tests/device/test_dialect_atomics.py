import numpy as np
import pytest
from numpy.testing import assert_array_equal

import jitney as jt

SOURCE = """
#include <cuda_fp16.h>
__global__ void contend(const int* values, int* ints, unsigned* words, uint64_t* longs,
                        float* floats, double* doubles, half* halves, int* displaced) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, v = values[i];
    atomicAdd(&ints[0], v);
    atomicSub_system(&ints[1], v);
    atomicMin(&ints[2], v);
    atomicMax(&ints[3], v);
    atomicXor(&ints[4], v);
    displaced[i] = atomicExch(&ints[5], i + 1);
    for (int old = 0, seen; (seen = atomicCAS(&ints[6], old, old + v)) != old;)
        old = seen;
    atomicInc(&words[0], 999);
    atomicDec(&words[1], 999);
    atomicOr(&words[2], 1u << (v & 14));
    atomicAdd(&longs[0], uint64_t(abs(v)) << 32);
    atomicAdd(floats, v);
    atomicAdd(doubles, v / 4.0);
    atomicAdd(&halves[i % 16], __float2half(1));
    __threadfence();
}"""


def test_no_update_is_lost(device, rng):
    n = 16384
    values = rng.integers(-500, 500, n, np.int32)
    shapes = [(7, "i4"), (3, "u4"), (1, "u8"), (1, "f4"), (1, "f8"), (16, "f2"), (n, "i4")]
    arrays = [jt.zeros(size, np.dtype(kind), device=device) for size, kind in shapes]
    jt.kernel(SOURCE)[n // 64, 64](jt.asarray(values, device=device), *arrays)
    ints, words, longs, floats, doubles, halves, displaced = (a.numpy() for a in arrays)

    total = int(values.sum())
    parity = np.bitwise_xor.reduce(values)
    assert ints[:5].tolist() == [total, -total, values.min(), values.max(), parity]
    assert_array_equal(np.sort(np.append(displaced, ints[5])), np.arange(n + 1))
    assert ints[6] == total
    assert words.tolist() == [n % 1000, -n % 1000, np.bitwise_or.reduce(1 << (values & 14))]
    assert longs[0] == int(np.abs(values).sum()) << 32
    assert (floats[0], doubles[0]) == (total, total / 4)
    assert_array_equal(halves, n / 16)


OBJECTS = """
#include <cuda/atomic>
#include <cuda/std/atomic>
__global__ void contend(const int* values, int* ints, double* sum) {
    using counter = cuda::atomic_ref<int, cuda::thread_scope_device>;
    int v = values[blockIdx.x * blockDim.x + threadIdx.x];
    counter(ints[0]).fetch_add(v, cuda::memory_order_relaxed);
    counter{ints[1]} -= v;
    counter(ints[2]).fetch_min(v);
    counter(ints[3]).fetch_max(v, cuda::std::memory_order_relaxed);
    counter(ints[4]).fetch_xor(v);
    counter swapped(ints[5]);
    for (int old = swapped.load(); !swapped.compare_exchange_weak(old, old + v);) {}
    ++*reinterpret_cast<cuda::std::atomic<int>*>(ints + 6);
    cuda::atomic_ref<double>(*sum).fetch_add(v / 4.0);
}"""

# The first thread of each block waits for the last, which is in another warp.
POLLS = {
    "sleep": "while (!*(volatile int*)&ready) __nanosleep(20);",
    "fence": "while (!*(volatile int*)&ready) __threadfence_block();",
    "add": "while (!atomicAdd(&ready, 0)) {}",
    "swap": "while (atomicCAS(&ready, 1, 2) != 1) {}",
    "exchange": "while (!atomicExch(&ready, 0)) {}",
    "load": "while (!cuda::atomic_ref<int, cuda::thread_scope_block>(ready).load()) {}",
}
HANDOVER = """
#include <cuda/atomic>
__global__ void hand_over(const int* values, int* out) {
    __shared__ int ready;
    __shared__ volatile int letter;
    if (threadIdx.x == 0) ready = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        %s
        __threadfence_block();
        out[blockIdx.x] = letter;
    } else if (threadIdx.x == blockDim.x - 1) {
        __nanosleep(100);
        letter = values[blockIdx.x];
        __threadfence_block();
        atomicExch(&ready, 1);
    }
}"""


def test_atomic_objects(device, rng):
    values = rng.integers(-500, 500, 8192, np.int32)
    ints, quarters = jt.zeros(7, "int32", device), jt.zeros(1, "float64", device)
    jt.kernel(OBJECTS, "contend")[128, 64](jt.asarray(values, device=device), ints, quarters)
    total, parity = values.sum(), np.bitwise_xor.reduce(values)
    assert ints.numpy().tolist() == [total, -total, values.min(), values.max(), parity, total, 8192]
    assert quarters.numpy()[0] == total / 4


@pytest.mark.parametrize("poll", POLLS)
def test_a_polling_thread_lets_its_block_go_on(device, rng, poll):
    values = rng.integers(1, 1000, 5, np.int32)
    out = jt.zeros(5, "int32", device)
    jt.kernel(HANDOVER % POLLS[poll], "hand_over")[5, 96](jt.asarray(values, device=device), out)
    assert_array_equal(out.numpy(), values)


def test_atomic_objects_under_nvrtc(compile_with_nvrtc):
    source = OBJECTS + HANDOVER % "".join(POLLS.values())
    assert compile_with_nvrtc(source, "contend").startswith(b"\x7fELF")
