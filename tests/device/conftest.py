import numpy as np
import pytest

import jitney as jt

C_TYPES = {
    "int32": "int",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float32": "float",
    "float64": "double",
    "complex64": "jt::complex<float>",
    "complex128": "jt::complex<double>",
}


@pytest.fixture
def evaluate(device):
    """Computes C++ expressions of the named arrays' elements, all in one kernel.

    Returns each expression's values, converted to `dtype`, by the expression's text.
    """

    def run(expressions, dtype, header="", **inputs):
        expressions = list(expressions)
        count = len(next(iter(inputs.values())))
        types = {name: C_TYPES[values.dtype.name] for name, values in inputs.items()}
        parameters = "".join(f", const {kind}* all_{name}" for name, kind in types.items())
        loads = "".join(f"{kind} {name} = all_{name}[i];\n" for name, kind in types.items())
        stores = "".join(f"out[{k * count} + i] = ({e});\n" for k, e in enumerate(expressions))
        source = f"""{header}
            __global__ void run({C_TYPES[np.dtype(dtype).name]}* out{parameters}) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i >= {count}) return;
                {loads}{stores}
            }}"""
        out = jt.zeros((len(expressions), count), dtype, device=device)
        arrays = [jt.asarray(np.ascontiguousarray(x), device=device) for x in inputs.values()]
        jt.kernel(source, "run").forall(count)(out, *arrays)
        return dict(zip(expressions, out.numpy(), strict=True))

    return run
