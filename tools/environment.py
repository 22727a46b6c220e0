"""Prints a Python that has the given packages: this one if it does, else one made in .venv.

With --cuda, a machine that has an NVIDIA driver but no NVRTC also gets NVIDIA's wheels.
"""

import ctypes
import glob
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def is_missing(package: str) -> bool:
    if package == "cmake":
        return not shutil.which("cmake") and not (Path(sys.executable).parent / "cmake").exists()
    return importlib.util.find_spec(package) is None


def cuda_requirements() -> list[str]:
    try:
        driver, version = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    except OSError:
        return []
    driver.cuDriverGetVersion(ctypes.byref(version))
    places = [f"{path}/nvidia/*/lib" for path in sys.path]
    places += [f"{sys.base_prefix}/lib", "/usr/local/cuda*/lib64", "/opt/cuda/lib64", "/usr/lib/*"]
    places += [
        f"{os.environ[name]}/lib*" for name in ("CUDA_HOME", "JITNEY_TOOLKIT") if name in os.environ
    ]
    if version.value < 12000 or any(glob.glob(f"{place}/libnvrtc.so.1[1-9]*") for place in places):
        return []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras: dict[str, list[str]] = project["optional-dependencies"]
    return extras["cuda12" if version.value < 13000 else "cuda13"]


def run(*command: object) -> None:
    if subprocess.run([str(word) for word in command], stdout=sys.stderr).returncode:
        sys.exit(
            "Could not set up .venv. Offline, install the packages first; on Debian and Ubuntu, "
            "the python3-venv package is needed."
        )


def make_venv() -> None:
    """It sees this Python's packages too, even if this is a virtual environment itself."""
    run(sys.executable, "-m", "venv", "--clear", "--system-site-packages", VENV)
    (packages,) = VENV.glob("lib/python*/site-packages")
    (packages / "parent.pth").write_text(sysconfig.get_path("purelib") + "\n")


def main(arguments: list[str]) -> None:
    if not (Path(sysconfig.get_path("include")) / "Python.h").exists():
        sys.exit("Python's C headers are missing. On Debian and Ubuntu, install python3-dev.")
    needed = [name for name in arguments if name != "--cuda" and is_missing(name)]
    needed += cuda_requirements() if "--cuda" in arguments else []
    python = VENV / "bin" / "python"
    if needed and Path(sys.prefix) != VENV:
        if not (VENV / "bin" / "pip").exists():
            make_venv()
        os.execv(python, [str(python), __file__, *arguments])
    if needed:
        run(python, "-m", "pip", "install", "--quiet", *needed)
    print(sys.executable)


if __name__ == "__main__":
    main(sys.argv[1:])
