"""half and bfloat16, against a search in the table of all their values."""

from bisect import bisect_left
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HEADER = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
MODES = ("rn", "rd", "ru", "rz")


class Format:
    def __init__(self, word, decode):
        self.word = word
        self.header = f"{HEADER}#define H __ushort_as_{word}\n#define WIDE __{word}2float\n"
        with np.errstate(invalid="ignore"):
            self.values = decode(np.arange(2**16, dtype=np.uint16)).astype(np.float64)
        self.finite = self.values[: np.argmax(np.isinf(self.values))].tolist()
        # Infinity stands where the next value would be.
        self.steps = [*self.finite, 2 * self.finite[-1] - self.finite[-2]]

    def round(self, exact, mode="rn"):
        size = abs(Fraction(exact))
        above = min(bisect_left(self.steps, size), len(self.finite))
        below = above if self.steps[above] == size and above < len(self.finite) else above - 1
        if mode == "rn":
            excess = 2 * size - Fraction(self.steps[below]) - Fraction(self.steps[above])
            up = excess > 0 or (excess == 0 and above % 2 == 0)
        else:
            up = mode == ("rd" if exact < 0 else "ru")
        return self.values[above if up else below] * (-1 if exact < 0 else 1)

    def random_bits(self, rng, count):
        signs = rng.integers(0, 2, count) << 15
        return (rng.integers(1, len(self.finite), count) | signs).astype(np.uint16)


FORMATS = [
    Format("half", lambda bits: bits.view(np.float16)),
    Format("bfloat16", lambda bits: (bits.astype(np.uint32) << 16).view(np.float32)),
]
pytestmark = pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.word)


def test_every_value_widens_and_comes_back(evaluate, form):
    word = form.word
    back = f"WIDE(__float2{word}(WIDE(H(a))))"
    whole = f"__{word}2int_rd(H(a))"
    bits = np.arange(2**16, dtype=np.uint16)
    got = evaluate(["WIDE(H(a))", back, whole], np.float64, form.header, a=bits)
    assert_array_equal(got["WIDE(H(a))"], form.values)
    assert_array_equal(got[back], form.values)
    want = np.clip(np.floor(np.nan_to_num(form.values)), -(2**31), 2**31 - 1)
    assert_array_equal(got[whole], want)


def test_narrowing_rounds_once(evaluate, rng, form):
    # On and just beside the midpoints, where rounding twice goes wrong.
    at = np.append(rng.integers(0, len(form.finite), 150), [0, 1, len(form.finite) - 1])
    middles = (np.take(form.steps, at) + np.take(form.steps, at + 1)) / 2
    d = np.outer(middles, [1, 1 + 2**-40, 1 - 2**-40, 1 + 2**-20, 0.7]).ravel()
    d = np.append(d, [0, 1e-42, 3.4e38]) * rng.choice([-1, 1], len(d) + 3)
    f = d.astype(np.float32)
    n = (2 * rng.integers(128, 256, len(d)) + 1 << rng.integers(0, 54, len(d))) + 1
    n *= rng.choice([-1, 1], len(d))
    word = form.word
    cases = {f"WIDE(__double2{word}(d))": (d, "rn")}
    cases |= {f"WIDE(__float2{word}_{mode}(f))": (f, mode) for mode in MODES}
    cases |= {f"WIDE(__ll2{word}_{mode}(n))": (n, mode) for mode in MODES}
    got = evaluate(cases, np.float64, form.header, d=d, f=f, n=n)
    for expression, (source, mode) in cases.items():
        want = [form.round(value, mode) for value in source.tolist()]
        assert_array_equal(got[expression], want, expression)


def test_arithmetic_is_correctly_rounded(evaluate, rng, form):
    bits = {name: form.random_bits(rng, 400) for name in "abc"}
    pair = f"__halves2{form.word}2"
    exact = {
        "WIDE(H(a) + H(b))": lambda a, b, c: a + b,
        "WIDE(__hsub(H(a), H(b)))": lambda a, b, c: a - b,
        "WIDE(H(a) * H(b))": lambda a, b, c: a * b,
        "WIDE(__hfma(H(a), H(b), H(c)))": lambda a, b, c: a * b + c,
        "WIDE(__hfma_relu(H(a), H(b), H(c)))": lambda a, b, c: max(a * b + c, 0),
        "WIDE(__hmax(H(a), -H(b)))": lambda a, b, c: max(a, -b),
        "WIDE(hfloor(__habs(H(a))))": lambda a, b, c: abs(a) // 1,
        "H(a) < H(b)": lambda a, b, c: int(a < b),
        "__hgeu(H(a), H(0x7fff)) && !__hne(H(a), H(0x7fff))": lambda a, b, c: 1,
        f"__high2float(__hmul2({pair}(H(a), H(b)), {pair}(H(a), H(c))))": lambda a, b, c: b * c,
        f"__low2float(__lowhigh2highlow({pair}(H(a), H(b))))": lambda a, b, c: b,
    }
    root = "WIDE(hsqrt(__habs(H(a))))"
    got = evaluate([*exact, root], np.float64, form.header, **bits)
    rows = list(zip(*(map(Fraction, form.values[v].tolist()) for v in bits.values()), strict=True))
    for expression, reference in exact.items():
        want = [form.round(reference(*row)) for row in rows]
        assert_array_equal(got[expression], want, expression)
    assert_allclose(got[root], np.sqrt(np.abs(form.values[bits["a"]])), rtol=2**-7)
