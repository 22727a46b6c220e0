import jitney as jt
import numpy as np
from numpy.testing import assert_array_equal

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
