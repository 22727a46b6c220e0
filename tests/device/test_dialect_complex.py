import numpy as np
import pytest
from numpy.testing import assert_allclose

import jitney as jt

FUNCTIONS = [
    "exp",
    "log",
    "log10",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "conj",
    "real",
    "imag",
    "abs",
]
INVERSES = ["asin", "acos", "atan", "asinh", "acosh", "atanh"]


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_functions_match_numpy(evaluate, rng, dtype):
    def draw(count):
        return rng.normal(size=count) + 1j * rng.normal(size=count)

    # Both sides of each branch cut, and points that are tiny or beside a branch point.
    cuts = [complex(x, y) for x in (-2, 2) for y in (0.0, -0.0)]
    cuts += [complex(z.imag, z.real) for z in cuts]
    inputs = np.concatenate([draw(100), cuts, 1e-6 * draw(10), 1 + 1e-3 * draw(10), [30 + 1j]])
    inputs = {"z": inputs.astype(dtype), "w": draw(len(inputs)).astype(dtype)}
    z, w = (values.astype(np.complex128) for values in inputs.values())
    cases = {f"{name}(z)": getattr(np, name)(z) for name in FUNCTIONS}
    cases |= {f"{name}(z)": getattr(np, f"arc{name[1:]}")(z) for name in INVERSES}
    cases |= {
        "z + w": z + w,
        "z - w": z - w,
        "z * w": z * w,
        "z / w": z / w,
        "(z * 1e25f) / (w * 1e25f)": z / w,
        "2 - z": 2 - z,
        "0.5 / -z": -0.5 / z,
        "decltype(z)(z) *= w": z * w,
        "decltype(z)(z) /= 4": z / 4,
        "arg(z)": np.angle(z),
        "norm(z)": np.abs(z) ** 2,
        "jt::polar(abs(w), arg(w))": w,
        "pow(z, w)": z**w,
        "pow(z, -3)": z**-3,
        "pow(z, 0.5f)": np.sqrt(z),
        "pow(2, w)": 2**w,
        "int(z == z && z != w && z - z == 0)": np.ones(len(z)),
    }
    got = evaluate(cases, dtype, **inputs)
    for expression, want in cases.items():
        # A power magnifies the rounding of the logarithm.
        ulps = 200 if "pow" in expression else 20
        assert_allclose(got[expression], want, rtol=ulps * np.finfo(dtype).eps, err_msg=expression)


@pytest.mark.parametrize(
    ("header", "space"),
    [
        ("cupy/complex.cuh", ""),
        ("pycuda-complex.hpp", "pycuda::"),
        ("thrust/complex.h", "thrust::"),
        ("cuda/std/complex", "cuda::std::"),
        ("complex", "std::"),
    ],
)
def test_other_libraries_complex_types_take_complex_arrays(device, rng, header, space):
    kernel = jt.kernel(f"""
        #include <{header}>
        extern "C" __global__ void turn({space}complex<float>* z) {{
            {space}complex<float> sum, &own = z[threadIdx.x];
            sum += {space}exp(own) * {space}complex<float>(0, 1);
            own = sum + {space}abs(own);
        }}""")
    z = (rng.normal(size=64) + 1j * rng.normal(size=64)).astype(np.complex64)
    on_device = jt.asarray(z.copy(), device=device)
    kernel[1, 64](on_device)
    assert_allclose(on_device.numpy(), np.exp(z) * 1j + np.abs(z), rtol=1e-5, atol=1e-5)


def test_cucomplex(evaluate, rng):
    z, w = rng.normal(size=(2, 50)) + 1j * rng.normal(size=(2, 50))
    header = """
        #include <cuComplex.h>
        #define Z make_cuDoubleComplex(z.real(), z.imag())
        #define W make_cuDoubleComplex(w.real(), w.imag())
        #define BACK(v) jt::complex<double>(cuCreal(v), cuCimag(v))"""
    cases = {
        "BACK(cuCdiv(Z, W))": z / w,
        "BACK(cuCfma(Z, W, cuConj(Z)))": z * w + z.conj(),
        "BACK(cuCsub(Z, W))": z - w,
        "cuCabs(Z)": np.abs(z),
    }
    got = evaluate(cases, np.complex128, header, z=z, w=w)
    for expression, want in cases.items():
        assert_allclose(got[expression], want, rtol=1e-14, atol=1e-14, err_msg=expression)
