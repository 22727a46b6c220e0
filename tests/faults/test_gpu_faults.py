"""A GPU that is full, a kernel that faults, and exit with work in flight.

Each runs in a process of its own: on a real GPU, and on either stand-in driver, which runs no
kernels. tests/faults/test_gpu.c has the library's side of the first two at every point.
"""

import textwrap

import pytest

from support.children import run_probe
from support.standin_gpu import variables_for

ILLEGAL_ADDRESS = 700

COMMON = """
import numpy as np
from support.kernels import refused

mark = jt.kernel('''
__global__ void mark(jt::ragged<float, 1> r, long rounds) {
    for (long i = 0; i < rounds; i++) *(volatile float*)&r[blockIdx.x](0) = 1;
}''')
"""


@pytest.fixture(params=["real", "cuda", "hip"])
def on_gpu(request, build_dir):
    """Runs a program, in which `gpu` is the device, and `standin` is None on a real one."""
    if request.param == "real":
        kind = request.getfixturevalue("gpu")
        start, variables = f"standin, gpu = None, {kind!r}", {}
    else:
        variables = variables_for(build_dir, [request.param])
        if request.param == "cuda":
            request.getfixturevalue("needs_nvrtc")
        start = (
            "from support.standin_gpu import StandIn\n"
            f"standin = StandIn({str(build_dir)!r}, {request.param!r}, memory_bytes=2**25)\n"
            f"gpu = {request.param!r}"
        )

    def run(program):
        child = run_probe(start + COMMON + textwrap.dedent(program), **variables, JITNEY_LOG=None)
        assert child.stderr == ""
        return child.stdout

    return run


@pytest.mark.parametrize(
    "on_gpu", [pytest.param("real", marks=pytest.mark.fills_gpu), "cuda", "hip"], indirect=True
)
def test_a_full_gpu_refuses_and_recovers(on_gpu):
    on_gpu("""
        def fill():
            arrays, size = [], 2**40
            while size >= 2**21:
                try:
                    arrays.append(jt.empty(size, "uint8", gpu))
                except jt.DeviceError as error:
                    assert error.cause == "device-out-of-memory" and error.fix, error
                    size //= 2
            return arrays

        values = np.random.default_rng().random(2**20, "f")
        kept = jt.asarray(values, gpu)
        mark[1, 1]([jt.zeros(1, "float32", gpu)], 1)
        totals = []
        for _ in range(3):
            arrays = fill()
            totals.append(sum(map(len, arrays)))
            with refused("device-out-of-memory", kind=jt.DeviceError):
                jt.group_by(kept, kept, num_groups=2**24)
            with refused("device-out-of-memory", kind=jt.DeviceError):
                jt.asarray(np.zeros(2**24, "f"), gpu)
            del arrays

        if standin:  # other processes share a real one
            assert len(set(totals)) == 1, totals
        assert np.array_equal(kept.numpy(), values)
        mark[1, 1]([kept], 1)
        assert kept.numpy()[0] == (values[0] if standin else 1)
    """)


def test_a_fault_is_reported_by_every_later_wait_and_the_host_goes_on(on_gpu):
    output = on_gpu(f"""
        x = jt.zeros(4, "float32", gpu)
        pieces = jt.Ragged([x, x])
        mark[2, 1](pieces, 1)
        if standin:
            standin.fault(standin.primary(0), {ILLEGAL_ADDRESS})
        elif gpu == "hip":
            print("AMD's runtime may abort the process")
            sys.exit()
        else:
            jt.kernel("__global__ void wild(float* x) {{ x[1L << 45] = 1; }}")[1, 1](x)

        for call in (jt.synchronize, x.numpy, x.numpy, lambda: (mark[2, 1]([x, x], 1), x.numpy())):
            with refused("kernel-fault", kind=jt.DeviceError):
                call()
        del pieces, x
        assert answer() == 42
    """)
    if output:
        pytest.skip(output)


def test_exit_with_work_in_flight(on_gpu):
    output = on_gpu("""
        import atexit
        from support.standin import Kernel

        class LastUser:
            def __del__(self, mark=mark, x=jt.zeros(1, "float32", gpu), write=os.write):
                mark[1, 1]([x], 1)
                write(1, b"finalised\\n")

        if standin:
            standin.on_kernel(Kernel())  # Python will be gone
        owner = jt.zeros(64, "float32", gpu)
        address = owner.__cuda_array_interface__["data"][0]
        held = jt.from_pointer(address, 64, "float32", "gpu", owner=owner)
        pieces, capsule = jt.Ragged([held, owner]), owner.__dlpack__()
        launched = threading.Event()

        def launch_for_ever():
            while True:
                mark[1, 1]([jt.zeros(8, "float32", gpu)], 1)
                launched.set()
                jt.synchronize()

        mark[2, 1](pieces, 10**7)
        threading.Thread(target=launch_for_ever, daemon=True).start()
        assert launched.wait(200)
        atexit.register(mark[2, 1], [held, held], 10**7)
        sys.last_user = LastUser()
    """)
    assert output == "finalised\n"
