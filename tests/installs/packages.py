"""The real packages under test. Each set is installed on first use, and kept for later runs in
JITNEY_TEST_INSTALLS, by default jitney-test-installs in the user's cache folder.

As a program, this installs the sets that are named, or all that the tests will need."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

CONDA = {
    # What cuda-toolkit 12.2 gives such a build: NVTX's library, but not cuda-nvtx-dev.
    "cuda-12.2": "cuda-version=12.2 cuda-nvcc cuda-cudart-dev cuda-nvrtc cuda-nvtx cmake make",
    "cuda-12.9": "cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-nvrtc cuda-nvtx-dev",
    "libtorch": "--no-deps libtorch=2.4.0=cpu_generic*",
    "pycuda": "pycuda=2025.1.2 python=3.12",
    "python-3.6": "python=3.6",
    "python-3.14": "python=3.14",
    "glibc-2.28": "gcc_impl_linux-64=14 sysroot_linux-64=2.28 python=3.12",
    "gcc-14": "gxx_impl_linux-64=14",
    "gcc-7": "gcc_impl_linux-64=7.5 sysroot_linux-64=2.28",
    "aarch64": "gcc_impl_linux-aarch64=14 sysroot_linux-aarch64=2.28 qemu-execve-aarch64",
    "aarch64-c++": "gxx_impl_linux-aarch64=14 sysroot_linux-aarch64=2.28 qemu-execve-aarch64",
    "rocm": "hip-runtime-amd=6.3.3",
}
ONLY_WITH_TEST_ALL = {"python-3.14", "glibc-2.28", "aarch64-c++"}

WHEELS = {
    "wheels-13": " ".join(
        f"nvidia-{name}==13.0.*"
        for name in ["cuda-nvcc", "nvvm", "cuda-crt", "cuda-runtime", "cuda-nvrtc", "nvtx"]
    ),
}

AARCH64_WHEELS = {
    "aarch64-nvrtc": " ".join(f"nvidia-cuda-{n}==13.0.*" for n in ["nvrtc", "runtime", "crt"]),
}


def cache_folder():
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(
        os.environ.get("JITNEY_TEST_INSTALLS") or default / "jitney-test-installs"
    ).resolve()


def install_conda(prefix, specs):
    assert shutil.which("micromamba"), "make test-installs needs micromamba on PATH"
    variables = {"MAMBA_ROOT_PREFIX": str(prefix.parent / "mamba"), "MAMBA_REGISTER_ENVS": "false"}
    command = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*command, "--prefix", prefix, *specs], env=os.environ | variables, check=True)


def install_wheels(prefix, specs):
    subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    subprocess.run([prefix / "bin/pip", "install", "--quiet", *specs], check=True)


def unpack_aarch64_wheels(prefix, specs):
    options = ["--platform=manylinux2014_aarch64", "--only-binary=:all:", "--target", prefix]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", *options, *specs], check=True
    )


KINDS = [(CONDA, install_conda), (WHEELS, install_wheels), (AARCH64_WHEELS, unpack_aarch64_wheels)]


@functools.cache
def installed(name):
    """The prefix that holds that set. Tests leave it as it is."""
    ((specs, install),) = [(sets[name], install) for sets, install in KINDS if name in sets]
    prefix = cache_folder() / name
    stamp = prefix / "installed-for-jitney"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != specs:
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix, specs.split())
            stamp.write_text(specs)
    return prefix


def conda_target(name):
    return installed(name) / "targets/x86_64-linux"


def wheel_toolkit():
    (root,) = installed("wheels-13").glob("lib/python*/site-packages/nvidia/cu13")
    return root


if __name__ == "__main__":
    unused = ONLY_WITH_TEST_ALL if os.environ.get("JITNEY_TEST_ALL", "0") in ("", "0") else ()
    for name in sys.argv[1:] or [name for name in CONDA | WHEELS if name not in unused]:
        installed(name)
