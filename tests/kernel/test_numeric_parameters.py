"""Every element type, from every library, by value, by pointer, as jt::array and as jt::ragged."""

import enum
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import jitney as jt

from support.kernels import random_array, refused, shared_module
from support.libraries import LIBRARIES, library

INTEGERS = {
    f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
TYPES = {
    **INTEGERS,
    "bool": "bool",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "complex<double>",
}
SOURCE = """
#include <stdint.h>
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cupy/complex.cuh>
""" + "".join(
    f"""
__global__ void store_{dtype}({T}* out, {T} value) {{ *out = value; }}
__global__ void pointer_{dtype}({T}* out, const {T}* x) {{ out[threadIdx.x] = x[threadIdx.x]; }}
__global__ void array_{dtype}({T}* out, jt::array<const {T}, 2> x) {{
    out[threadIdx.x] = x(threadIdx.x / x.shape[1], threadIdx.x % x.shape[1]);
}}
__global__ void ragged_{dtype}({T}* out, jt::ragged<const {T}, 1> x) {{
    auto at = x.locate(threadIdx.x);
    out[threadIdx.x] = x[at.piece](at.row);
}}"""
    for dtype, T in TYPES.items()
)
thorough = settings(deadline=None, database=None, max_examples=150)


def kernel(form, dtype):
    return shared_module(SOURCE)[f"{form}_{dtype}"]


def passed(value, dtype, device="cpu"):
    """What the kernel sees."""
    out = jt.zeros((), dtype, device)
    kernel("store", dtype)[1, 1](out, value)
    return out.numpy()[()]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", LIBRARIES)
def test_arrays_arrive_whole_in_every_form(name, dtype, rng):
    lib = library(name)
    x = random_array(rng, (5, 7), dtype)
    rows = [lib.make(row) for row in x]
    forms = [
        ("pointer", lib.make(x)),
        ("array", lib.make(x)),
        ("ragged", rows),
        ("ragged", jt.Ragged(rows)),
        ("ragged", jt.Ragged.from_offsets(lib.make(x.ravel()), [0, 3, 3, 20, 35])),
    ]
    for form, argument in forms:
        out = lib.make(np.zeros_like(x)) if lib.writable else jt.zeros(x.shape, dtype, lib.device)
        kernel(form, dtype)[1, x.size](out, argument)
        result = lib.to_numpy(out) if lib.writable else out.numpy()
        assert result.tobytes() == x.tobytes(), form


@pytest.mark.parametrize("wanted", TYPES)
def test_no_other_dtype_will_do(wanted, device):
    out = jt.zeros(1, wanted, device)
    for came in TYPES.keys() - {wanted}:
        line, table = jt.zeros(4, came, device), jt.zeros((2, 2), came, device)
        forms = [
            ("pointer", line),
            ("array", table),
            ("ragged", [line]),
            ("ragged", jt.Ragged([line])),
        ]
        for form, argument in forms:
            with refused("argument-dtype", "argument 2", came, wanted):
                kernel(form, wanted)[1, 1](out, argument)


@pytest.mark.parametrize("dtype", TYPES)
def test_numpy_and_python_scalars_arrive(dtype, device, rng):
    value = random_array(rng, 1, dtype)[0]
    assert passed(value, dtype, device) == value
    assert passed(value.item(), dtype, device) == value
    assert passed(np.array(value), dtype, device) == value


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_fit_to_their_very_limits(dtype, device):
    limits = np.iinfo(dtype)
    for value in (limits.min, limits.max, 0, 1, True):
        assert passed(value, dtype, device) == value
    for value in (limits.min - 1, limits.max + 1, 2**64, -(2**64), 10**400):
        with refused("argument-range", "argument 2", str(limits.max)):
            passed(value, dtype, device)


@thorough
@given(st.sampled_from(sorted(INTEGERS)), st.sampled_from(sorted(INTEGERS)), st.data())
def test_numpy_integers_convert_by_value_not_by_type(came, wanted, data):
    value = data.draw(st.integers(np.iinfo(came).min, np.iinfo(came).max))
    if np.iinfo(wanted).min <= value <= np.iinfo(wanted).max:
        assert passed(np.dtype(came).type(value), wanted) == value
    else:
        with refused("argument-range", str(value)):
            passed(np.dtype(came).type(value), wanted)


@pytest.mark.parametrize("dtype", ["int32", "uint64", "bool"])
@pytest.mark.parametrize("value", [1.0, np.float32(1), np.float16(1), math.nan, 1j, Fraction(1)])
def test_a_float_for_an_integer_is_refused_even_if_whole(value, dtype):
    with refused("argument-type", "argument 2"):
        passed(value, dtype)


@pytest.mark.parametrize("value", [1j, 1 + 0j, np.complex64(1), "1", b"1", None, [1.0], {}])
def test_only_a_real_number_is_a_float(value):
    with refused("argument-type", "argument 2"):
        passed(value, "float32")


def test_a_bool_takes_only_zero_and_one(device):
    assert [passed(x, "bool", device) for x in (0, 1, False, np.True_)] == [0, 1, 0, 1]
    for value in (2, -1, 256):
        with refused("argument-range", "argument 2"):
            passed(value, "bool", device)


def test_subclasses_and_other_real_numbers_convert():
    class Level(enum.IntEnum):
        HIGH = 7

    assert passed(Level.HIGH, "int8") == 7
    assert passed(Fraction(1, 4), "float32") == 0.25
    assert passed(np.longdouble(0.5), "float64") == 0.5
    assert passed(np.True_, "float64") == 1
    assert passed(3, "complex64") == 3


def test_a_time_span_is_not_an_integer():
    with pytest.raises(jt.ArgumentError, match="argument 2"):
        passed(np.timedelta64(5, "s"), "int64")


def test_a_real_number_beyond_any_double_does_not_fit():
    with refused("argument-range", "argument 2"):
        passed(Fraction(10**400), "float64")
    if np.finfo(np.longdouble).maxexp > 1024:
        with refused("argument-range", "argument 2"):
            passed(np.longdouble(10) ** 400, "float64")


def check_rounding(value, dtype):
    with np.errstate(over="ignore"):
        expected = np.float64(value).astype(dtype)
    if math.isfinite(value) and not np.isfinite(expected):
        with refused("argument-range", "argument 2"):
            passed(value, dtype)
    elif math.isnan(value):
        assert np.isnan(passed(value, dtype))
    else:
        assert passed(value, dtype).tobytes() == expected.tobytes(), value


@thorough
@given(st.floats() | st.floats(-7e4, 7e4) | st.floats(-1e-4, 1e-4))
@example(-0.0)
@example(65519.99)
@example(65520.0)
@example(2.0**-25)
@example(5e-324)
@example(3.4028235677973362e38)
@example(3.4028235677973366e38)
def test_floats_round_as_numpy_does_and_never_overflow(value):
    for dtype in ("float16", "float32", "float64"):
        check_rounding(value, dtype)


def test_half_ties_go_to_even(rng):
    bits = np.r_[0:4, 0x3FE:0x402, 0x7BFE, rng.integers(0x7BFF, size=500)].astype(np.uint16)
    ties = (bits.view(np.float16).astype(float) + (bits + 1).view(np.float16).astype(float)) / 2
    for value in np.r_[ties, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]:
        check_rounding(float(value), "float16")


def test_bfloat16_rounds_as_ml_dtypes_does(rng):
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    high = rng.integers(0x7F7F, size=200, dtype=np.uint32) << 16
    for low in (0, 0x7FFF, 0x8000, 0x8001):
        for value in (high | low).view(np.float32):
            assert passed(float(value), "bfloat16") == value.astype(bfloat16)
    with refused("argument-range"):
        passed(3.4e38, "bfloat16")


@thorough
@given(st.integers(-(2**100), 2**100))
def test_integers_of_any_size_convert_to_double(value):
    assert passed(value, "float64") == float(value)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(10**400, "float64"), (2**128, "float32"), (70_000, "float16"), (1e39j, "complex64")],
    ids=["float64", "float32", "float16", "complex64"],
)
def test_a_finite_number_never_becomes_infinite(value, dtype):
    with refused("argument-range", "argument 2"):
        passed(value, dtype)


def test_every_form_compiles_with_nvrtc(compile_with_nvrtc):
    assert b"ragged_bfloat16" in compile_with_nvrtc(SOURCE, "ragged_bfloat16")
