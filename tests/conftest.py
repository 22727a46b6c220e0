"""Fixtures for the whole suite. JITNEY_TEST_TOOLKITS lists the CUDA installs to compile with."""

import gc
import os
import pickle
import shutil
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import jitney as jt

from support import gpu_turns
from support.children import run_python
from support.vendors import need_gpu, need_nvidia

SEED = int(os.environ.setdefault("JITNEY_TEST_SEED", str(int.from_bytes(os.urandom(4)))))
TOOLKITS = [path for path in os.environ.get("JITNEY_TEST_TOOLKITS", "").split(":") if path]


def pytest_configure(config):
    config.pluginmanager.register(gpu_turns)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # idle ones spin, on the other workers' cores
    if "JITNEY_TEST_CACHE" not in os.environ:  # workers, and runs that tests start, inherit it
        cache = os.environ["JITNEY_TEST_CACHE"] = tempfile.mkdtemp(prefix="jitney-tests-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    os.environ["JITNEY_CACHE_DIR"] = os.environ["JITNEY_TEST_CACHE"]


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all that the array libraries imported


def pytest_report_header():
    return f"jitney devices: {', '.join(jt.devices())}; repeat with JITNEY_TEST_SEED={SEED}"


@pytest.fixture
def rng(request):
    return np.random.default_rng([SEED, zlib.crc32(request.node.nodeid.encode())])


@pytest.fixture(scope="session")
def gpu():
    """The kind of the machine's first GPU: "cuda" or "hip"."""
    return need_gpu()


@pytest.fixture(scope="session")
def nvidia_gpu():
    return need_nvidia("this test uses NVIDIA's driver, libraries or tools")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def needs_nvrtc():
    try:
        jt.kernel("__global__ void nothing() {}").compile("sm_90")
    except jt.SetupError as error:
        pytest.skip(f"no usable NVRTC: {error.message}")


@pytest.fixture(params=TOOLKITS or [None], ids=lambda path: Path(path).name if path else "found")
def toolkit(request):
    """Each CUDA install to compile with in turn, or None for the one that jitney finds."""
    if request.param is None:
        request.getfixturevalue("needs_nvrtc")
    return request.param


@pytest.fixture
def compile_with_nvrtc(toolkit):
    """compile_with_nvrtc(source, name=None, arch="sm_90") gives a cubin from each NVRTC in turn."""

    def compile_here(source, name=None, arch="sm_90"):
        return jt.kernel(source, name).compile(arch)

    def compile_in_child(source, name=None, arch="sm_90"):
        program = f"""
            import jitney as jt, pickle
            try:
                result = jt.kernel({source!r}, {name!r}).compile({arch!r})
            except jt.Error as error:
                result = error
            print(pickle.dumps(result).hex())
        """
        result = pickle.loads(bytes.fromhex(run_python(program, JITNEY_TOOLKIT=toolkit).stdout))
        if isinstance(result, jt.Error):
            raise result
        return result

    return compile_in_child if toolkit else compile_here


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("JITNEY_BUILD") or Path(jt.__file__).parents[2])


@pytest.fixture(scope="session")
def jitney_program(build_dir):
    program = build_dir / "jitney"
    found = program if program.is_file() else shutil.which("jitney")
    assert found, "the jitney program has not been built"
    return Path(found)
