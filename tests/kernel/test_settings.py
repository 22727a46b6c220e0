"""JITNEY_CHECK, JITNEY_LOG and the CPU back end's variables."""

import numpy as np
import pytest

import jitney as jt

from support.children import run_python
from support.kernels import STORE, refused

SOURCE = """
__global__ void element(jt::array<int, 2> x, long i, long j) { x(i, j) = 1; }
__global__ void chained(jt::array<int, 2> x, long i, long j) { x[i][j] = 1; }
__global__ void piece(long g, long i, jt::ragged<int, 1> r) { r[g](i) = 1; }
__global__ void row(long i, jt::ragged<int, 1> r) {
    auto at = r.locate(i);
    r[at.piece](at.row) = 1;
}
__global__ void unguarded(jt::array<int, 1> x) { x(blockIdx.x * blockDim.x + threadIdx.x) = 1; }
__global__ void arrival(jt::array<int, 1> order, int* next) {
    order(atomicAdd(next, 1)) = threadIdx.x;
}
"""


@pytest.fixture(scope="module")
def checked():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JITNEY_CHECK", "1")
        return jt.module(SOURCE)


def out_of_bounds(*words):
    return refused("index-out-of-bounds", *words, kind=jt.DeviceError)


@pytest.mark.parametrize("name", ["element", "chained"])
def test_a_bad_index_is_reported_and_writes_nothing(checked, name, device):
    x = jt.zeros((3, 4), "int32", device)
    for i, j, index, axis in [(3, 0, 3, 0), (0, 4, 4, 1), (1, -1, -1, 1), (2**40, 0, 2**40, 0)]:
        with out_of_bounds(name, "argument 1", f"index {index}", f"axis {axis}"):
            checked[name][1, 1](x, i, j)
    checked[name][1, 1](x, 2, 3)
    assert np.flatnonzero(x.numpy()).tolist() == [11]


@pytest.mark.parametrize("form", ["list", "Ragged", "packed"])
def test_bad_pieces_and_rows_are_reported(checked, form, device):
    data = jt.zeros(5, "int32", device)
    r = jt.Ragged.from_offsets(data, [0, 2, 5])
    r = {"list": list, "Ragged": jt.Ragged, "packed": lambda x: x}[form](r)
    with out_of_bounds("argument 3", "piece 2"):
        checked["piece"][1, 1](2, 0, r)
    with out_of_bounds("argument 3", "piece 0", "index 2"):
        checked["piece"][1, 1](0, 2, r)
    with out_of_bounds("argument 2", "row 5"):
        checked["row"][1, 1](5, r)
    checked["row"][1, 1](4, r)
    assert data.numpy().tolist() == [0, 0, 0, 0, 1]


def test_the_thread_that_went_too_far_is_named(checked, device):
    with out_of_bounds("index 95", "block (2, 0, 0)", "thread (31, 0, 0)"):
        checked["unguarded"][3, 32](jt.zeros(95, "int32", device))
    with out_of_bounds("piece 0"):
        checked["piece"][1, 1](0, 0, [])


def test_checking_shuffles_the_cpus_threads(checked):
    order = np.zeros(256, "int32")
    checked["arrival"][1, 256](order, np.zeros(1, "int32"))
    assert sorted(order) == list(range(256)) != order.tolist()


def test_checked_kernels_compile_with_nvrtc(checked, needs_nvrtc, monkeypatch):
    monkeypatch.delenv("JITNEY_CHECK", raising=False)
    assert checked["row"].compile("sm_90") != jt.module(SOURCE)["row"].compile("sm_90")


def test_the_log_tells_a_compile_from_a_hit_and_is_otherwise_silent(device, tmp_path):
    program = f"""
        import jitney as jt
        jt.kernel({STORE!r})[1, 1](jt.zeros(1, "int64", {device!r}), 1)
    """
    cold, warm, off, unset = (
        run_python(program, JITNEY_LOG=value, JITNEY_CACHE_DIR=tmp_path)
        for value in (1, 1, 0, None)
    )
    assert "compiled store" in cold.stderr
    assert "cache hit" in warm.stderr
    assert "compiled store" not in warm.stderr
    assert cold.stdout == warm.stdout == off.stderr == unset.stderr == ""


def test_a_compilers_warnings_are_not_printed(capfd, device):
    k = jt.kernel("#warning careful\n" + STORE)
    k[1, 1](jt.zeros(1, "int64", device), 1)
    assert capfd.readouterr() == ("", "")


REPORT = """
    import os, numpy as np, jitney as jt
    out, before = np.zeros(1 << 22, "int64"), len(os.listdir("/proc/self/task"))
    k = jt.kernel('''__global__ void k(long* out) {
        out[blockIdx.x * 256 + threadIdx.x] = jt::warp_size;
    }''')
    try:
        k[len(out) // 256, 256](out)
        print(len(os.listdir("/proc/self/task")) - before + 1, *np.unique(out))
    except jt.SetupError as error:
        print(error.cause, error.message)
"""


@pytest.mark.parametrize(("threads", "warp"), [(1, 64), (5, 32)])
def test_the_cpus_thread_count_and_warp_width(threads, warp):
    child = run_python(REPORT, JITNEY_CPU_THREADS=threads, JITNEY_CPU_WARP=warp)
    assert child.stdout.split() == [str(threads), str(warp)]


@pytest.mark.parametrize(
    "setting", ["JITNEY_CPU_THREADS=0", "JITNEY_CPU_THREADS=many", "JITNEY_CPU_WARP=48"]
)
def test_a_wrong_setting_is_named(setting):
    name, value = setting.split("=")
    assert run_python(REPORT, **{name: value}).stdout.startswith(f"setting-invalid {name}")
