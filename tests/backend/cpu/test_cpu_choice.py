"""Fibers or a plain loop: the compiled code decides, and either gives the right result."""

import re

import numpy as np
import pytest

import jitney as jt

from support.children import run_python
from support.kernels import shared_module

SWAP = "__shared__ int s[64]; int t = threadIdx.x; s[t] = x[t]; {}; x[t] = s[63 - t];"
FLIP = "x[threadIdx.x] = 63 - x[threadIdx.x];"


def kernel(body, before=""):
    return f"{before}\n__global__ void k(int* x) {{ {body} }}"


SOURCES = {
    "comment": ("plain loop", kernel(f"/* __syncthreads(); */ {FLIP}")),
    "dead branch": ("plain loop", kernel(f"if (sizeof(int) == 1) __syncthreads(); {FLIP}")),
    "unused function": ("plain loop", kernel(FLIP, "__device__ void f() { __syncthreads(); }")),
    "header": ("fibers", kernel(SWAP.format("meet()"), '#include "meet.h"')),
    "pasted macro": ("fibers", kernel(SWAP.format("DO(sync)"), "#define DO(a) __##a##threads()")),
    "noinline function": (
        "fibers",
        kernel(
            SWAP.format("f()"),
            "__device__ __attribute__((noinline)) void f() { __syncthreads(); }",
        ),
    ),
    "recursive function": (
        "fibers",
        kernel(
            SWAP.format("f(blockDim.x / 16)"),
            "__device__ void f(int n) { if (n) { f(n - 1); __syncthreads(); f(n - 1); } }",
        ),
    ),
    "function pointer": (
        "fibers",
        kernel(
            SWAP.format("chosen()"),
            "__device__ void f() { __syncthreads(); } __device__ void (*chosen)() = f;",
        ),
    ),
}


def ways_of_running(source, names):
    program = f"""
        import jitney as jt, numpy as np
        headers = {{"meet.h": "__device__ inline void meet() {{ __syncthreads(); }}"}}
        module = jt.module({source!r}, headers=headers)
        for name in {names!r}:
            x = np.arange(64, dtype="int32")
            module[name][1, 64](x)
            assert x.tolist() == list(range(63, -1, -1)), x
    """
    return re.findall("run as (?:a )?(.*)", run_python(program, JITNEY_LOG=1).stderr)


@pytest.mark.parametrize("place", SOURCES)
def test_a_barrier_counts_only_if_it_is_compiled(place):
    way, source = SOURCES[place]
    assert ways_of_running(source, ["k"]) == [way]


def test_each_kernel_of_a_module_is_judged_alone():
    waits = SWAP.format("__syncthreads()")
    source = "".join(
        f"__global__ void {name}(int* x) {{ {body} }}\n"
        for name, body in [("a", waits), ("b", FLIP), ("twin", waits)]
    )
    assert ways_of_running(source, ["a", "b", "twin"]) == ["fibers", "plain loop", "fibers"]


LAST_INTEGER = """
template <class T> __global__ void seen(long* out, T n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    long* own = out + 4 * i;
    own[0] = n;
    if (i < n) own[1] = 1;
    if (i >= n - n / 2) own[2] = 1;
    n /= 3;
    if (i < n) own[3] = n;
}
__global__ void strided(const int* x, int* out, int n, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i * stride];
}"""


@pytest.mark.parametrize(("name", "bits"), [("int", 32), ("long", 64), ("long long", 64)])
def test_a_plain_loop_gives_every_thread_the_last_integer_unchanged(name, bits):
    seen, i = shared_module(LAST_INTEGER)[f"seen<{name}>"], np.arange(5 * 24)
    most = 2 ** (bits - 1) - 1
    for n in [-most - 1, -7, 0, 1, 23, 24, 25, 48, 119, 120, 121, 300, 2**31 - 1, most]:
        out = np.zeros((len(i), 4), "int64")
        seen[5, 24](out, n)
        half, third = (abs(n) // by * (-1 if n < 0 else 1) for by in (2, 3))
        expected = [np.full(len(i), n), i < n, i >= n - half, (i < third) * third]
        np.testing.assert_array_equal(out, np.transpose(expected), f"{n=}")


@pytest.mark.parametrize("stride", [0, 1, 8, 50])
def test_the_last_integer_may_be_a_stride(rng, stride):
    x, out = rng.integers(1, 1000, 2000, "int32"), np.zeros(40, "int32")
    shared_module(LAST_INTEGER)["strided"][5, 8](x, out, 37, stride)
    assert out.tolist() == [*x[np.arange(37) * stride], 0, 0, 0]


@pytest.mark.parametrize(
    "statement",
    [
        'asm("mov.u32 %0, %%laneid;" : "=r"(*x));',
        'asm volatile("bar.sync 0;");',
        'asm volatile("membar.gl;" ::: "memory");',
        'asm("add.s32 %0, %1, %2;" : "=r"(x[0]) : "r"(x[1]), "r"(x[2]));',
        'float f = *x; asm("ex2.approx.f32 %0, %1;" : "=f"(f) : "f"(f)); *x = f;',
        'asm volatile("ld.global.u32 %0, [%1];" : "=r"(*x) : "l"(x + 1));',
        'short h; asm("mov.b16 %0, 1;" : "=h"(h)); *x = h;',
        'asm("{ .reg .pred p; setp.eq.s32 p, %0, 0; }" :: "r"(*x));',
        "*x = tex2D<int>(cudaTextureObject_t(1), 0.f, 0.f);",
        "k<<<1, 1>>>(x);",
    ],
)
def test_what_a_cpu_cannot_do_is_refused(statement):
    with pytest.raises(jt.CompileError, match="not supported on the CPU back end") as caught:
        jt.kernel(kernel(statement)).compile("cpu")
    assert caught.value.cause == "cpu-unsupported"
