"""Compilers and tools that fail, hang or crash when `jitney doctor` tries them."""

import ast
import shutil

import pytest

from support.doctor import SYSTEM_PATH, Bench, trial, with_cause
from support.vendors import NO_GPUS

TOO_NEW = "#error -- unsupported GNU version! gcc versions later than 12 are not supported!"

# The parts of PyCUDA's compiler that matter here, with its message.
PYCUDA_COMPILER = """
import subprocess
def compile(source, arch):
    try:
        subprocess.check_call(["nvcc", "--version"])
    except OSError as error:
        raise RuntimeError("error invoking 'nvcc --version': %s" % error)
"""

# Enough of PyTorch for its trial, on one row of numbers.
TORCH = """
from . import version
class tensor:
    device = "cpu"
    def __init__(self, rows, device=None): self.row = rows[0]
    def mm(self, identity): return self
    def __add__(self, other): return tensor([[a + b + ERROR for a, b in zip(self.row, other.row)]])
    def __getitem__(self, index): return self
    def tolist(self): return self.row
def eye(size, device): pass
"""


@pytest.fixture
def bench(jitney_program, tmp_path):
    return Bench(jitney_program, tmp_path)


def install_torch(bench, error=0):
    bench.install("torch", f"{TORCH}\nERROR = {error}", "2.4.0")
    (bench.site / "torch/version.py").write_text("__version__ = '2.4.0'\ncuda = None\nhip = None\n")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("sleep 600", "did not finish in 3 s"),
        ("yes", "did not finish in 3 s"),
        ("kill -SEGV $$", "crashed with SIGSEGV"),
        ("echo 'the moon is wrong' >&2; exit 3", "the moon is wrong"),
        (r"printf '\033]0;title\007 \377\000 bytes'; exit 1", "bytes"),
    ],
)
def test_a_broken_nvcc_is_one_finding(bench, script, words):
    report = bench.report("--toolkit", bench.toolkit(script), "--timeout", "3")
    (finding,) = (f for f in with_cause(report, "tool-failed") if "nvcc" in f["summary"])
    assert finding["severity"] == "error"
    assert words in finding["summary"] + finding["evidence"]
    assert "\033" not in finding["evidence"]
    assert not any("CMake" in other["summary"] for other in with_cause(report, "tool-failed"))


def test_a_fix_is_tried_before_it_is_offered(bench):
    good = bench.toolkit("exit 0", "12.9", on_path=False)
    bench.toolkit(f"echo '{TOO_NEW}'; exit 1")
    report = bench.report("--toolkit", good, "--skip-tools", "--for", "keops")
    (finding,) = with_cause(report, "host-compiler-unsupported")
    assert trial(report, "nvcc under jitney exec")["passed"]
    assert f"and works:\njitney exec --for keops --toolkit {good} --python '" in finding["fix"]


def test_a_fix_that_fails_is_not_said_to_work(bench):
    report = bench.report("--toolkit", bench.toolkit(f"echo '{TOO_NEW}'; exit 1"))
    (finding,) = with_cause(report, "host-compiler-unsupported")
    assert not trial(report, "nvcc under jitney exec")["passed"]
    assert "and works" not in finding["fix"]


@pytest.mark.parametrize(
    ("source", "cause", "words"),
    [
        ("import time; time.sleep(600)", "tool-failed", "did not finish"),
        ("import os; os.abort()", "tool-failed", "SIGABRT"),
        ("raise ValueError('a novel fault')", "tool-failed", "a novel fault"),
        ("import cupy.cuda.cub", "optional-module-not-built", "cupy.cuda.cub"),
        ("import ctypes; ctypes.CDLL('libnvrtc.so.7')", "library-not-found", "libnvrtc.so.7"),
        ("raise MemoryError('CUDA error: out of memory')", "device-out-of-memory", "out of memory"),
        ("raise OSError('cc1plus: out of memory')", "tool-failed", "cc1plus"),
    ],
)
def test_a_failing_tool_is_explained(bench, source, cause, words):
    bench.install("cupy", source, cuda="")
    report = bench.report("--for", "cupy", "--timeout", "5")
    assert any(words in f["summary"] + f["evidence"] for f in with_cause(report, cause)), report
    assert not trial(report, "CuPy")["passed"]


def test_a_wrong_result_is_a_fault(bench):
    install_torch(bench, error=1)
    assert "gave [3.0, 5.0, 7.0]" in bench.screen()
    assert bench.status == 1


def test_extensions_are_imported(bench):
    install_torch(bench)
    symbol = "flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    bench.install("flash_attn", f"raise ImportError({symbol!r})")
    bench.install("torchaudio", "")
    report = bench.report()
    assert report["findings"][0]["cause"] == "extension-abi-mismatch"
    assert trial(report, "PyTorch")["passed"] and trial(report, "torchaudio")["passed"]


@pytest.mark.parametrize("options", [["--skip-tools"], ["--for", "jax"]], ids=" ".join)
def test_tools_can_be_left_out(bench, options):
    bench.install("cupy", "raise SystemExit(1)")
    assert "CuPy" not in [trial["name"] for trial in bench.report(*options)["trials"]]


@pytest.mark.parametrize("on_path", [True, False], ids=["terminal", "nowhere"])
def test_pycuda_without_nvcc_in_sight(bench, on_path):
    if shutil.which("nvcc", path=SYSTEM_PATH):
        pytest.skip("this machine has an nvcc on its standard PATH")
    bench.variables |= NO_GPUS  # with one, doctor needs all of PyCUDA, and NVRTC for jitney
    bench.install("pycuda", "", compiler=PYCUDA_COMPILER)
    root = bench.toolkit("exit 0", on_path=on_path)
    report = bench.report("--for", "pycuda", "--toolkit", root)
    assert not trial(report, "PyCUDA from an IDE")["passed"]
    (finding,) = with_cause(report, "nvcc-not-on-path")
    assert trial(report, "PyCUDA")["passed"] == on_path
    assert "jitney env --install" in finding["fix"]
    assert with_cause(report, "toolkit-not-found") == []


def test_the_scripts_are_python_3_6(bench):
    """Each tool's stand-in keeps a copy of the script that imports it."""
    kept = bench.root / "kept"
    kept.mkdir()
    keep = f"import shutil, sys\nshutil.copy(sys.argv[0], {str(kept)!r} + '/' + __name__)"
    names = {"cupy", "numba", "pycuda", "pykeops", "triton", "jax", "torchvision"}
    for name in names:
        bench.install(name, keep)
    install_torch(bench)
    bench.install("numpy", "")
    bench.report()
    assert {path.name for path in kept.iterdir()} == names
    for path in kept.iterdir():
        ast.parse(path.read_text(), feature_version=(3, 6))
