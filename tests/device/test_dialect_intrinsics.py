"""Bit, packed, conversion and rounding intrinsics, against Python's exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MODES = {"rn": round, "rd": math.floor, "ru": math.ceil, "rz": math.trunc}


def signed(value, bits=32):
    value %= 1 << bits
    return value - (value >> (bits - 1) << bits)


def rounded(exact, mode, dtype):
    """A Fraction, rounded to a number in the normal range of `dtype`."""
    if exact == 0:
        return 0.0
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - np.finfo(dtype).nmant)
    return float(MODES[mode](exact / unit) * unit)


def words(rng, dtype, count=200):
    top = np.iinfo(dtype).max
    edges = np.array([0, 1, top, top // 2, top // 2 + 1, 0x80008080], dtype)
    return rng.permutation(np.append(rng.integers(0, top, count, dtype), edges))


def test_integer_intrinsics(evaluate, rng):
    def permute(x, y, s):
        pool = (y << 32 | x).to_bytes(8, "little")
        return int.from_bytes(bytes(pool[s >> 4 * i & 7] for i in range(4)), "little")

    narrow = {
        "__popc(x)": lambda x, y, z: x.bit_count(),
        "__clz(x)": lambda x, y, z: 32 - x.bit_length(),
        "__ffs(x)": lambda x, y, z: (x & -x).bit_length(),
        "__brev(x)": lambda x, y, z: int(f"{x:032b}"[::-1], 2),
        "__umulhi(x, y)": lambda x, y, z: x * y >> 32,
        "__mulhi(x, y)": lambda x, y, z: signed(x) * signed(y) >> 32,
        "__mul24(x, y)": lambda x, y, z: signed(x, 24) * signed(y, 24),
        "__umul24(x, y)": lambda x, y, z: (x % 2**24) * (y % 2**24),
        "__hadd(int(x), int(y))": lambda x, y, z: (signed(x) + signed(y)) >> 1,
        "__urhadd(x, y)": lambda x, y, z: (x + y + 1) >> 1,
        "__sad(x, y, z)": lambda x, y, z: abs(signed(x) - signed(y)) + z,
        "__usad(x, y, z)": lambda x, y, z: abs(x - y) + z,
        "__byte_perm(x, y, z & 0x7777)": permute,
        "__funnelshift_l(x, y, z)": lambda x, y, z: (y << 32 | x) << z % 32 >> 32,
        "__funnelshift_rc(x, y, z % 40)": lambda x, y, z: (y << 32 | x) >> min(z % 40, 32),
        "__float_as_uint(__int_as_float(x >> 2))": lambda x, y, z: x >> 2,
        "__double2hiint(__hiloint2double(x >> 2, y))": lambda x, y, z: x >> 2,
        "__double2loint(__hiloint2double(x >> 2, y))": lambda x, y, z: y,
    }
    wide = {
        "__popcll(x)": lambda x, y, z: x.bit_count(),
        "__clzll(x)": lambda x, y, z: 64 - x.bit_length(),
        "__ffsll(x)": lambda x, y, z: (x & -x).bit_length(),
        "__brevll(x)": lambda x, y, z: int(f"{x:064b}"[::-1], 2),
        "__umul64hi(x, y)": lambda x, y, z: x * y >> 64,
        "__mul64hi(x, y)": lambda x, y, z: signed(x, 64) * signed(y, 64) >> 64,
    }
    for cases, dtype in ((narrow, np.uint32), (wide, np.uint64)):
        inputs = {name: words(rng, dtype) for name in "xyz"}
        got = evaluate(cases, dtype, **inputs)
        rows = list(zip(*(values.tolist() for values in inputs.values()), strict=True))
        for expression, reference in cases.items():
            want = [reference(*row) & np.iinfo(dtype).max for row in rows]
            assert got[expression].tolist() == want, expression


def test_packed_intrinsics(evaluate, rng):
    x, y = words(rng, np.uint32), words(rng, np.uint32)
    cases = {}
    for lanes, sign, kind in ((2, "s", "i2"), (2, "u", "u2"), (4, "s", "i1"), (4, "u", "u1")):
        a, b = x.view(kind).astype(int), y.view(kind).astype(int)
        low, high = np.iinfo(kind).min, np.iinfo(kind).max
        by_lane = {
            "add": a + b,
            f"add{sign}s": np.clip(a + b, low, high),
            f"sub{sign}s": np.clip(a - b, low, high),
            f"absdiff{sign}": abs(a - b),
            f"max{sign}": np.maximum(a, b),
            f"cmpgt{sign}": -(a > b).astype(int),
            f"setle{sign}": a <= b,
        }
        for name, values in by_lane.items():
            cases[f"__v{name}{lanes}(x, y)"] = values.astype(kind).view(np.uint32)
        cases[f"__vsad{sign}{lanes}(x, y)"] = abs(a - b).reshape(-1, lanes).sum(1)
        if lanes == 4:
            cast = "int" if sign == "s" else "unsigned"
            cases[f"__dp4a({cast}(x), {cast}(y), {cast}(7))"] = (a * b).reshape(-1, 4).sum(1) + 7
    got = evaluate(cases, np.uint32, x=x, y=y)
    for expression, want in cases.items():
        assert_array_equal(got[expression], want.astype(np.uint32), expression)


@pytest.mark.parametrize(("dtype", "name"), [(np.float32, "float"), (np.float64, "double")])
def test_conversions_to_integers_round_and_saturate(evaluate, rng, dtype, name):
    edges = [0.5, 1.5, 2.5, -0.5, -2.5, 2**31, -(2**31), 2**32, 2**63, 2**64, 1e30, -1e30]
    x = np.append(rng.normal(size=200) * 2.0 ** rng.integers(0, 66, 200), edges).astype(dtype)
    targets = {"int": np.int32, "uint": np.uint32, "ll": np.int64, "ull": np.uint64}
    cases = {
        f"__{name}2{target}_{mode}(x)": (to_whole, np.iinfo(kind))
        for target, kind in targets.items()
        for mode, to_whole in MODES.items()
    }
    got = evaluate([*cases, "__float2int_rn(x * NAN)"], np.uint64, x=x)
    for expression, (to_whole, limits) in cases.items():
        want = [min(max(to_whole(v), limits.min), limits.max) % 2**64 for v in x.tolist()]
        assert got[expression].tolist() == want, expression
    assert not got["__float2int_rn(x * NAN)"].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arithmetic_rounds_as_its_name_says(evaluate, rng, dtype):
    p, fma, name = ("__f", "__fmaf", "float") if dtype == np.float32 else ("__d", "__fma", "double")
    n = words(rng, np.uint64, 60)
    x, y, z = rng.normal(size=(3, len(n))).astype(dtype)
    d = rng.normal(size=len(n))
    operations = {
        p + "add_{}(x, y)": lambda x, y, z, n, d: x + y,
        p + "sub_{}(x, y)": lambda x, y, z, n, d: x - y,
        p + "mul_{}(x, y)": lambda x, y, z, n, d: x * y,
        p + "div_{}(x, y)": lambda x, y, z, n, d: x / y,
        p + "rcp_{}(x)": lambda x, y, z, n, d: 1 / x,
        p + "sqrt_{}(abs(x))": lambda x, *_: Fraction(math.isqrt(int(abs(x) * 4**200)), 2**200),
        fma + "_{}(x, y, z)": lambda x, y, z, n, d: x * y + z,
        f"__ull2{name}_{{}}(n)": lambda x, y, z, n, d: n,
        f"__ll2{name}_{{}}(n)": lambda x, y, z, n, d: Fraction(signed(int(n), 64)),
    }
    if dtype == np.float32:
        operations["__double2float_{}(d)"] = lambda x, y, z, n, d: d
    unfused = f"{p}add_rn({p}mul_rn(x, y), z)"
    expressions = [operation.format(mode) for operation in operations for mode in MODES]
    got = evaluate([*expressions, unfused], dtype, x=x, y=y, z=z, n=n, d=d)

    rows = list(zip(*(map(Fraction, v.tolist()) for v in (x, y, z, n, d)), strict=True))
    for operation, exact in operations.items():
        for mode in MODES:
            want = [rounded(exact(*row), mode, dtype) for row in rows]
            assert got[operation.format(mode)].tolist() == want, operation.format(mode)
    assert_array_equal(got[unfused], x * y + z)


@pytest.mark.parametrize("lane", ["s32", "u32", "s16x2", "u16x2"])
def test_three_way_minima_and_maxima(evaluate, rng, lane):
    dtype = np.dtype({"s32": "i4", "u32": "u4", "s16x2": "i2", "u16x2": "u2"}[lane])
    limits = np.iinfo(dtype)
    a, b, c = rng.integers(limits.min // 2, limits.max // 2, (3, 256), dtype)
    expected = {}
    for name, pick in {"max": np.maximum, "min": np.minimum}.items():
        forms = {f"__vi{name}3": pick(pick(a, b), c), f"__viadd{name}": pick(a + b, c)}
        for form, result in forms.items():
            expected[f"{form}_{lane}(x, y, z)"] = result
            if limits.min:
                expected[f"{form}_{lane}_relu(x, y, z)"] = result.clip(0)
        if limits.min:
            expected[f"__vi{name}_{lane}_relu(x, y)"] = pick(a, b).clip(0)
    results = evaluate(expected, "uint32", x=a.view("u4"), y=b.view("u4"), z=c.view("u4"))
    for expression, result in expected.items():
        assert results[expression].view(dtype).tolist() == result.tolist(), expression
