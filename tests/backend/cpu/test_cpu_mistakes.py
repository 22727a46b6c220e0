"""Kernels that would hang or misbehave on a GPU, and what JITNEY_CHECK adds."""

import functools
import json
import re
from pathlib import Path

import pytest

from support.children import run_python

MISTAKES = Path(__file__).with_name("mistakes.cu")
CAUSES = {
    "split": "barrier-divergence",
    "one_line": "barrier-divergence",
    "uneven_loop": "barrier-divergence",
    "absent_lane": "warp-mask",
    "other_function": "warp-mask",
    "own_lane": "warp-mask",
    "asserts": "kernel-fault",
}


@functools.cache
def outcomes(width, check):
    """Each kernel's error, and how many threads finished a correct launch straight after it."""
    program = f"""
        import jitney as jt, json, numpy as np, pathlib
        module, found = jt.module(pathlib.Path({str(MISTAKES)!r})), {{}}
        for name in {list(CAUSES)}:
            launch, count = module[name][9, (40, 3)], np.zeros(1, "int32")
            try:
                launch(count.copy(), 4)
            except jt.DeviceError as error:
                launch(count, -1)
                found[name] = error.cause, error.message, error.fix, count.item()
        print(json.dumps(found))
    """
    child = run_python(program, JITNEY_CPU_WARP=width, JITNEY_CHECK=check, JITNEY_CPU_THREADS=3)
    return json.loads(child.stdout)


@pytest.mark.parametrize("name", CAUSES)
@pytest.mark.parametrize("check", [None, 1], ids=["plain", "checked"])
@pytest.mark.parametrize("width", [32, 64])
def test_a_mistake_is_named_and_the_next_launch_works(width, check, name):
    cause, message, fix, finished = outcomes(width, check)[name]
    lines = enumerate(MISTAKES.read_text().splitlines(), 1)
    marked = {str(number) for number, line in lines if re.search(f"// {name}(-other)?$", line)}
    assert cause == CAUSES[name]
    assert set(re.findall(r"mistakes\.cu:(\d+)", message)) == marked
    assert "block (4, 0, 0)" in message
    assert "thread (5, 1, 0)" in message
    if name in ("absent_lane", "own_lane"):
        assert f"lane {45 % width}," in message
    assert fix
    assert finished == 9 * 40 * 3


CHECKED = """
__global__ void loop_order(int* turns, int* out) {
    out[blockIdx.x * blockDim.x + atomicAdd(turns + blockIdx.x, 1)] = threadIdx.x;
}
__global__ void fiber_order(int* turns, int* out) {
    __syncthreads();
    out[blockIdx.x * blockDim.x + atomicAdd(turns + blockIdx.x, 1)] = threadIdx.x;
}
__global__ void unwritten(float* out) {
    __shared__ float fixed[2];
    extern __shared__ float sized[];
    out[blockIdx.x * 4 + threadIdx.x] = fixed[threadIdx.x];
    out[blockIdx.x * 4 + 2 + threadIdx.x] = sized[threadIdx.x];
    fixed[threadIdx.x] = sized[threadIdx.x] = 1;
}
__global__ void write_at(int* at) {
    extern __shared__ char bytes[];
    if (blockIdx.x == 1) bytes[*at] = 0;
}"""
PRELUDE = f"""
        import jitney as jt, json, numpy as np
        module = jt.module({CHECKED!r})"""


def orders(name, **variables):
    program = f"""{PRELUDE}
        out = np.zeros((4, 96), "int32")
        module[{name!r}][4, 96](np.zeros(4, "int32"), out)
        print(out.tolist())
    """
    return json.loads(run_python(program, JITNEY_CHECK=1, **variables).stdout)


@pytest.mark.parametrize("name", ["loop_order", "fiber_order"])
def test_the_shuffle_depends_on_the_seed_and_the_block_alone(rng, name):
    seed = rng.integers(2**62)
    first = orders(name, JITNEY_CPU_SEED=seed, JITNEY_CPU_THREADS=1)
    assert first == orders(name, JITNEY_CPU_SEED=seed, JITNEY_CPU_THREADS=3)
    both = first + orders(name, JITNEY_CPU_SEED=seed + 1)
    assert all(sorted(order) == list(range(96)) != order for order in both)
    assert len(set(map(tuple, both))) == len(both)


def test_every_block_finds_its_shared_memory_poisoned():
    program = f"""{PRELUDE}
        out = np.zeros(6 * 4, "float32")
        module["unwritten"][6, 2, None, 8](out)
        print(np.isnan(out).sum())
    """
    assert int(run_python(program, JITNEY_CHECK=1).stdout) == 6 * 4


@pytest.mark.parametrize(("size", "at"), [(100, 99), (100, 100), (0, 0), (100, 4195)])
def test_a_write_past_dynamic_shared_memory_is_reported(size, at):
    program = f"""{PRELUDE}
        try:
            module["write_at"][3, 2, None, {size}](np.array([{at}], "int32"))
        except jt.DeviceError as error:
            print(error.cause, error.message)
    """
    printed = run_python(program, JITNEY_CHECK=1).stdout
    if at < size:
        assert not printed
    else:
        assert printed.startswith("index-out-of-bounds")
        assert f"block (1, 0, 0) wrote byte {at} " in printed
