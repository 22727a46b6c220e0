"""A launch for each kernel in this folder, with random inputs and what NumPy makes of them.

Each has many blocks, so that some order of its threads is sure to expose a missing barrier. Those
that use warps have at least two of 64 lanes in a block.
"""

import numpy as np
from classic_runner import Launch, Output
from numpy.lib.stride_tricks import sliding_window_view

CASES = {}


def case(make):
    CASES[make.__name__] = make
    return make


def floats(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def wide(x):
    return x.astype(np.float64)


def blocks(count, size):
    return -(-count // size)


def total(expected):
    return Output(expected, "float64", atol=1e-8, start=0)


@case
def matmul(rng):
    a, b = floats(rng, 70, 53), floats(rng, 53, 91)
    return Launch((6, 5), (16, 16), [a, b, Output(wide(a) @ b, "float32", atol=1e-4)])


@case
def transpose(rng):
    x = floats(rng, 150, 107)
    return Launch((4, 5), (32, 8), [x, Output(x.T, "float32")])


@case
def reverse(rng):
    x = rng.integers(1000, size=(20, 77), dtype=np.int32)
    return Launch(len(x), 160, [x, Output(x[:, ::-1], "int32")], shared_bytes=x[0].nbytes)


@case
def stencil_1d(rng):
    x, radius, block = floats(rng, 3001), 5, 97
    y = Output(np.convolve(wide(x), np.ones(2 * radius + 1), "same"), "float32", atol=1e-4)
    return Launch(blocks(len(x), block), block, [x, len(x), radius, y], 4 * (block + 2 * radius))


@case
def stencil_2d(rng):
    plates, steps = floats(rng, 20, 13, 19), 6
    u = wide(plates)
    for _ in range(steps):
        around = u[:, :-2, 1:-1] + u[:, 2:, 1:-1] + u[:, 1:-1, :-2] + u[:, 1:-1, 2:]
        u[:, 1:-1, 1:-1] = around / 4
    after = Output(u, "float32", atol=1e-5)
    return Launch(len(plates), (19, 13), [plates, steps, after], plates[0].nbytes)


@case
def stencil_3d(rng):
    u = rng.standard_normal((11, 14, 17))
    padded = np.pad(u, 1)
    around = sum(np.roll(padded, step, axis) for axis in range(3) for step in (-1, 1))
    laplacian = Output(around[1:-1, 1:-1, 1:-1] - 6 * u, "float64", atol=1e-12)
    return Launch((4, 4, 4), (7, 6, 5), [u, laplacian])


@case
def convolution(rng):
    image, weights = floats(rng, 50, 67), floats(rng, 5, 5)
    windows = sliding_window_view(np.pad(wide(image), 2), (5, 5))
    filtered = Output((windows * weights).sum((2, 3)), "float32", atol=1e-4)
    return Launch((6, 5), (12, 12), [image, filtered], constants={"weights": weights})


@case
def life(rng):
    # The sparse boards soon fall still, and the others use every generation.
    first = rng.random((24, 9, 11)) < np.linspace(0.05, 0.5, 24)[:, None, None]
    board, moving, population = first, np.ones(len(first), bool), []
    for _ in range(12):
        population.append(np.where(moving, board.sum((1, 2)), -1))
        near = sum(np.roll(board, (i, j), (1, 2)) for i in (-1, 0, 1) for j in (-1, 0, 1)) - board
        previous, board = board, (near == 3) | (board & (near == 2))
        moving &= (board != previous).any((1, 2))
    outputs = [Output(board, "bool"), Output(np.transpose(population), "int32", start=-1)]
    return Launch(len(first), (11, 9), [first, *outputs], first[0].nbytes)


@case
def tree_sum(rng):
    x, block = floats(rng, 100_003), 201
    return Launch(20, block, [x, len(x), total(wide(x).sum())], 8 * block)


@case
def shuffle_sum(rng):
    x = floats(rng, 100_003)
    return Launch(40, 256, [x, len(x), total(wide(x).sum())])


@case
def warp_tree_sum(rng):
    x = rng.standard_normal((203, 150))
    return Launch(10, 128, [x, Output(x.sum(1), "float64", atol=1e-10)])


@case
def group_dot(rng):
    x, y = floats(rng, 2, 50_003)
    return Launch(40, (16, 4, 3), [x, y, len(x), total(wide(x) @ y)])


@case
def last_block_sum(rng):
    x, per_row = floats(rng, 12, 10_007), 70
    scratch = np.full((len(x), per_row), np.nan)
    finished = Output(np.zeros(len(x)), "uint32", start=0)  # atomicInc wraps around
    totals = Output(wide(x).sum(1), "float64", atol=1e-9)
    return Launch((per_row, len(x)), 64, [x, scratch, finished, totals])


@case
def argmax(rng):
    x = rng.integers(300, size=(60, 777)).astype(np.float32)  # with ties
    return Launch(len(x), 128, [x, Output(x.argmax(1), "int32")])


@case
def hillis_steele_scan(rng):
    x = floats(rng, 20, 333)
    return Launch(*x.shape, [x, Output(wide(x).cumsum(1), "float32", atol=1e-3)], x[0].nbytes)


@case
def blelloch_scan(rng):
    x = rng.integers(-1000, 1000, (20, 512), np.int32)
    return Launch(len(x), 256, [x, Output(x.cumsum(1) - x, "int32")], x[0].nbytes)


@case
def warp_scan(rng):
    x = rng.integers(-(2**40), 2**40, (20, 1024))
    return Launch(*x.shape, [x, Output(x.cumsum(1), "int64")])


@case
def look_back_scan(rng):
    x = rng.integers(1000, size=40_003, dtype=np.uint32)
    status = np.zeros(blocks(len(x), 128), np.uint64)
    return Launch(len(status), 128, [x, len(x), status, Output(x.cumsum(), "uint32")])


@case
def histogram(rng):
    x = rng.integers(256, size=100_003, dtype=np.uint8)
    counts = Output(np.bincount(x, minlength=256), "uint32", start=0)
    return Launch(20, 100, [x, len(x), counts])


@case
def match_histogram(rng):
    keys = rng.integers(23, size=5003, dtype=np.int32)
    counts = Output(np.bincount(keys, minlength=23), "int32", start=0)
    return Launch(blocks(len(keys), 128), 128, [keys, len(keys), counts])


@case
def bitonic_sort(rng):
    x = floats(rng, 20, 256)
    return Launch(len(x), 128, [x, Output(np.sort(x), "float32")], x[0].nbytes)


@case
def radix_split(rng):
    keys, bit = rng.integers(2**32, size=(20, 320), dtype=np.uint32), int(rng.integers(32))
    order = np.argsort(keys >> bit & 1, kind="stable")
    return Launch(*keys.shape, [keys, bit, Output(np.take_along_axis(keys, order, 1), "uint32")])


@case
def compact(rng):
    x = floats(rng, 30, 1001)
    kept = np.take_along_axis(x, np.argsort(x <= 0, kind="stable"), 1).clip(min=0)
    outputs = [Output(kept, "float32", start=0), Output((x > 0).sum(1), "int32")]
    return Launch(len(x), 192, [x, *outputs])


@case
def softmax(rng):
    x = 3 * floats(rng, 60, 1001) + 100  # too large for a float's exp
    powers = np.exp(wide(x))
    y = Output(powers / powers.sum(1, keepdims=True), "float32", rtol=1e-4)
    return Launch(len(x), 256, [x, y])


@case
def layer_norm(rng):
    def exact_in_bfloat16(x):
        return (x.view(np.uint32) & 0xFFFF0000).view(np.float32)

    x, gain = exact_in_bfloat16(floats(rng, 30, 515) + 2), exact_in_bfloat16(floats(rng, 515))
    deviations = wide(x) - wide(x).mean(1, keepdims=True)
    normal = deviations / np.sqrt(wide(x).var(1, keepdims=True) + 1e-5)
    y = Output(normal * gain, "float32", atol=1e-4, rtol=2**-7)  # two roundings to 8 bits
    return Launch(len(x), 128, [x, gain, y], 2 * len(gain))


@case
def n_body(rng):
    bodies, softening, block = rng.random((500, 4), np.float32), 0.125, 45
    apart = wide(bodies)[None, :, :3] - bodies[:, None, :3]
    pull = bodies[:, 3] * ((apart**2).sum(2) + softening) ** -1.5
    accelerations = Output((pull[..., None] * apart).sum(1), "float32", atol=1e-2)
    arguments = [bodies, len(bodies), softening, accelerations]
    return Launch(blocks(len(bodies), block), block, arguments, 16 * block)


@case
def spmv(rng):
    count, block = 301, 168  # the last warp of each block is not full
    present = rng.random((count, 200)) < rng.random((count, 1)) ** 4
    matrix, x = present * rng.standard_normal(present.shape), rng.standard_normal(200)
    starts = np.append(0, present.sum(1).cumsum()).astype(np.int32)
    columns = present.nonzero()[1].astype(np.int32)
    y = Output(matrix @ x, "float64", atol=1e-10)
    return Launch(blocks(8 * count, block), block, [count, starts, columns, matrix[present], x, y])
