"""The maths library, within CUDA's error bounds of references that are computed another way."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

INF, NAN = math.inf, math.nan
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459230781640628620899")


def each(function):
    return lambda x: np.array([float(function(float(value))) for value in x])


def exact_erfcx(x):
    """From the series of exp(x^2) erf(x) near zero, and Laplace's continued fraction beyond."""
    with localcontext(prec=70):
        x = Decimal(x)
        if x > 4:
            tail = x
            for k in range(120, 0, -1):
                tail = x + k / (2 * tail)
            return 1 / (tail * PI.sqrt())
        term = total = x
        for k in range(1, 200):
            term *= 2 * x * x / (2 * k + 1)
            total += term
        return (x * x).exp() - 2 * total / PI.sqrt()


def exact_normcdf(x):
    with localcontext(prec=70):
        z = -Decimal(x) / Decimal(2).sqrt()
        return exact_erfcx(z) * (-z * z).exp() / 2


def bisect(increasing, targets, low, high):
    low, high = np.full(len(targets), low), np.full(len(targets), high)
    for _ in range(80):
        middle = (low + high) / 2
        below = each(increasing)(middle) < targets
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return high


def erfcinv(q):
    return bisect(lambda x: -math.erfc(x), -q, 0.0, 28.0)


def erfinv(p):
    size = np.abs(p)
    return np.sign(p) * np.where(size < 0.5, bisect(math.erf, size, 0.0, 1.0), erfcinv(1 - size))


def sinpi(x):
    return (-1) ** round(x) * math.sin(math.pi * (x - round(x)))


def cospi(x):
    return (-1) ** round(x) * math.sin(math.pi * (0.5 - abs(x - round(x))))


def bessel_i(order, x):
    half = Fraction(x) / 2
    factorial = math.factorial
    return sum(half ** (2 * k + order) / (factorial(k) * factorial(k + order)) for k in range(40))


# The argument (x in -4..4, u in -1..1, p in 0.01..30, q in 0..0.4), the reference, and the ulps.
UNARY = {
    "acos": ("u", np.arccos, 3),
    "asin": ("u", np.arcsin, 3),
    "asinh": ("x", np.arcsinh, 3),
    "atan": ("x", np.arctan, 2),
    "atanh": ("u", np.arctanh, 3),
    "cbrt": ("x", np.cbrt, 4),
    "ceil": ("x", np.ceil, 0),
    "cos": ("x", np.cos, 2),
    "cosh": ("x", np.cosh, 2),
    "cospi": ("p", each(cospi), 2),
    "cyl_bessel_i0": ("x", each(lambda x: bessel_i(0, x)), 6),
    "cyl_bessel_i1": ("x", each(lambda x: bessel_i(1, x)), 6),
    "erf": ("x", each(math.erf), 2),
    "erfc": ("x", each(math.erfc), 5),
    "erfcinv": ("q", erfcinv, 6),
    "erfcx": ("p", each(exact_erfcx), 4),
    "erfinv": ("u", erfinv, 5),
    "exp": ("x", np.exp, 2),
    "exp10": ("x", lambda x: 10**x, 2),
    "exp2": ("x", np.exp2, 2),
    "expm1": ("u", np.expm1, 1),
    "fabs": ("x", np.abs, 0),
    "floor": ("x", np.floor, 0),
    "log": ("p", np.log, 1),
    "log10": ("p", np.log10, 2),
    "log1p": ("u", np.log1p, 1),
    "log2": ("p", np.log2, 1),
    "logb": ("p", lambda x: np.frexp(x)[1] - 1.0, 0),
    "normcdf": ("x", each(exact_normcdf), 5),
    "normcdfinv": ("q", each(NormalDist().inv_cdf), 10),
    "rcbrt": ("x", lambda x: 1 / np.cbrt(x.astype(np.longdouble)), 1),
    "rint": ("x", np.rint, 0),
    "rsqrt": ("p", lambda x: x**-0.5, 2),
    "sin": ("x", np.sin, 2),
    "sinh": ("x", np.sinh, 3),
    "sinpi": ("p", each(sinpi), 2),
    "sqrt": ("p", np.sqrt, 0),
    "tan": ("x", np.tan, 4),
    "tanh": ("x", np.tanh, 2),
    "tgamma": ("q", each(math.gamma), 12),
    "trunc": ("x", np.trunc, 0),
}


def assert_within_ulps(got, want, ulps, what):
    """Allows two more in double precision, for the reference's own error."""
    slack = 2 if ulps and got.dtype == np.float64 else 0.5
    error = np.abs(got - want) / np.spacing(np.abs(want).astype(got.dtype))
    assert error.max() <= ulps + slack, what


@pytest.mark.parametrize(("dtype", "f"), [(np.float32, "f"), (np.float64, "")])
def test_functions_meet_cudas_error_bounds(evaluate, rng, dtype, f):
    n = 100
    inputs = {
        "x": rng.uniform(-4, 4, n),
        "u": rng.uniform(-0.999, 0.999, n),
        "p": rng.uniform(0.01, 30, n),
        "q": 0.4 * rng.uniform(0.01, 1, n) ** 12,
    }
    inputs = {name: values.astype(dtype) for name, values in inputs.items()}
    wide = {name: values.astype(np.float64) for name, values in inputs.items()}
    x, u, p, q = wide.values()
    cases = {
        f"{name}{f}({argument})": (reference(wide[argument]), ulps)
        for name, (argument, reference, ulps) in UNARY.items()
    }
    cases |= {
        f"erfcx{f}(x)": (each(exact_erfcx)(x), 4),
        f"normcdf{f}(-p / 4)": (each(exact_normcdf)(-p / 4), 5),
        f"rhypot{f}(x, p)": (1 / np.hypot(x, p), 2),
        f"norm3d{f}(x, u, p)": (np.sqrt(x * x + u * u + p * p), 3),
        f"rnorm4d{f}(x, u, p, q)": ((x * x + u * u + p * p + q * q) ** -0.5, 2),
        "atan2(x, u)": (np.arctan2(x, u), 3),
        "hypot(x, p)": (np.hypot(x, p), 3),
        "pow(p, x)": (p**x, 4),
        "pow(x, 3)": (x**3, 4),
        "fmod(p, x)": (np.fmod(p, x), 0),
        "copysign(p, x)": (np.copysign(p, x), 0),
        "ldexp(x, 5)": (x * 32, 0),
        "abs(x)": (np.abs(x), 0),
        "min(x, u)": (np.minimum(x, u), 0),
        "max(x, 0.5)": (np.maximum(x, 0.5), 0),
    }
    got = evaluate(cases, dtype, **inputs)
    for expression, (want, ulps) in cases.items():
        assert_within_ulps(got[expression], want, ulps, expression)


def test_special_values(evaluate):
    cases = {
        "erfinv(one)": INF,
        "erfinv(-one)": -INF,
        "erfinv(2 * one)": NAN,
        "erfinv(zero)": 0,
        "erfcinv(zero)": INF,
        "erfcinv(2 * one)": -INF,
        "erfcinv(-one)": NAN,
        "erfcx(one / zero)": 0,
        "erfcx(-30 * one)": INF,
        "normcdf(-one / zero)": 0,
        "normcdf(one / zero)": 1,
        "normcdfinv(zero)": -INF,
        "normcdfinv(one / 2)": 0,
        "sinpi(1e300 * one)": 0,
        "sinpi(-2.5 * one)": -1,
        "cospi(7.5 * one)": 0,
        "cospi(-3 * one)": -1,
        "cospi(one / zero)": NAN,
        "rsqrt(zero)": INF,
        "rcbrt(one / zero)": 0,
        "cyl_bessel_i0(zero)": 1,
        "norm3d(zero / zero, one / zero, one)": INF,
        "isfinite(norm3d(1e300 * one, 1e300, 1e300))": 1,
        "fmin(zero / zero, one)": 1,
        "fmaxf(one, zero / zero)": 1,
        "min(float(zero / zero), 2.0f)": 2,
        "min(-int(one), 5u)": 5,
        "min(int64_t(3 * one), 2L)": 2,
        "__saturatef(zero / zero)": 0,
        "__saturatef(3 * one)": 1,
        "sqrt(int(2 * one))": math.sqrt(2),
        "fmax(float(zero), 0.1)": 0.1,
        "fma(float(one), 2.0f, 0.1)": 2.1,
        "isnan(long(one))": 0,
        "round(2.5 * one)": 3,
        "isnan(NAN * one) && isinf(INFINITY * one) && signbit(-zero)": 1,
        "M_PI": math.pi,
        "M_2_SQRTPI": 2 / math.sqrt(math.pi),
        "FLT_MAX": np.finfo(np.float32).max,
        "FLT_MIN": np.finfo(np.float32).tiny,
        "DBL_MAX": np.finfo(np.float64).max,
        "DBL_EPSILON": np.finfo(np.float64).eps,
        "CUDART_PI_F": np.float32(math.pi),
        "CUDART_LN2": math.log(2),
        "CUDART_INF_F": INF,
    }
    header = "#include <math_constants.h>"
    got = evaluate(cases, np.float64, header, zero=np.zeros(1), one=np.ones(1))
    for expression, want in cases.items():
        assert_array_equal(got[expression], want, expression)


def test_fast_intrinsics_survive_the_real_math_header(evaluate, rng):
    x = rng.uniform(0.1, 1.2, 200).astype(np.float32)
    cases = {
        "__expf(x)": np.exp(x),
        "__exp10f(x)": 10**x,
        "__logf(x)": np.log(x),
        "__log2f(x)": np.log2(x),
        "__log10f(x)": np.log10(x),
        "__sinf(x)": np.sin(x),
        "__cosf(x)": np.cos(x),
        "__tanf(x)": np.tan(x),
        "__powf(x, 2.5f)": x**2.5,
        "__fdividef(3, x)": 3 / x,
        "__frsqrt_rn(x)": x**-0.5,
    }
    got = evaluate(cases, np.float32, "#include <complex>\n#include <math.h>", x=x)
    for expression, want in cases.items():
        assert_allclose(got[expression], want, rtol=1e-5, atol=1e-6, err_msg=expression)
