"""Trees with only the few files that show a fault, as someone might copy them into a bug report."""

import json
import subprocess

import pytest

from support.children import environment
from support.machines import Image

CUDA = "/usr/local/cuda"
LIBRARIES = "/usr/lib/x86_64-linux-gnu"


@pytest.fixture
def tree(tmp_path):
    return Image(tmp_path / "tree")


@pytest.fixture
def doctor(jitney_program):
    def run(*options, **variables):
        command = [jitney_program, "doctor", "--json", "--skip-tools", *options]
        child = subprocess.run(
            command, env=environment(**variables), capture_output=True, text=True, timeout=120
        )
        assert child.stdout, child.stderr
        return json.loads(child.stdout)

    return run


def script(tree, path, line):
    tree.write(path, f"#!/bin/sh\n{line}\n", 0o755)


def nvcc(tree, root, version):
    script(tree, f"{root}/bin/nvcc", f"echo 'release {version}, V{version}.89'")


def driver(tree, module, library):
    tree.write("/proc/driver/nvidia/version", f"NVRM version: Kernel Module  {module}  Tue\n")
    if library:
        tree.library(LIBRARIES, "libcuda", library, "1")


def errors(report):
    return [item["cause"] for item in report["findings"] if item["severity"] == "error"]


def finding(report, cause):
    return next(item for item in report["findings"] if item["cause"] == cause)


@pytest.mark.parametrize(
    ("module", "library", "expected"),
    [
        ("550.54.14", "550.54.14", []),
        ("535.54.03", "550.54.14", ["driver-library-mismatch"]),
        ("470.42.01", "470.42.01", ["driver-too-old"]),
        ("550.54.14", None, ["driver-missing"]),
    ],
)
def test_a_loaded_module_is_checked_without_a_list_of_cards(
    doctor, tree, module, library, expected
):
    driver(tree, module, library)
    nvcc(tree, CUDA, "12.4")
    assert errors(doctor("--root", tree)) == expected


def test_a_jetson_without_the_loaders_settings_has_its_driver(doctor, tree):
    tree.write("/etc/nv_tegra_release", "# R32 (release), REVISION: 4.3, GCID: 1\n")
    tree.write("/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1", "x")
    tree.write("/home/me/.bashrc", f"export PATH={CUDA}/bin:$PATH\n")
    nvcc(tree, CUDA, "10.2")
    report = doctor("--root", tree, "--for", "pycuda")
    assert errors(report) == []
    assert ".bashrc" in finding(report, "nvcc-not-on-path")["evidence"]
    assert "jitney env --install --for pycuda\n" in finding(report, "nvcc-not-on-path")["fix"]
    assert "sudo apt install g++-8" in finding(report, "host-compiler-missing")["fix"]


def test_wsl_without_device_files_shows_a_linux_driver(doctor, tree):
    tree.write("/usr/lib/wsl/lib/libcuda.so.1", "x")
    assert errors(doctor("--root", tree)) == []
    tree.library(LIBRARIES, "libcuda", "535.54.03", "1")
    assert errors(doctor("--root", tree)) == ["driver-library-mismatch"]


@pytest.mark.parametrize("line", ["echo 'gcc (Debian 14.2.0-8) 14.2.0'", 'exec gcc-14 "$@"'])
def test_a_script_tells_which_gcc_it_is(doctor, tree, line):
    nvcc(tree, "/usr", "12.2")
    script(tree, "/usr/bin/gcc", line)
    report = doctor("--root", tree)
    assert errors(report) == ["host-compiler-unsupported"]
    assert "gcc 14" in report["findings"][0]["summary"]


def test_a_shadowing_nvcc_is_not_to_be_completed(doctor, tree):
    nvcc(tree, "/usr", "9.1")
    nvcc(tree, CUDA, "10.1")
    script(tree, "/usr/bin/g++", "exec g++-7")
    script(tree, "/usr/bin/gcc", "exec gcc-7")
    causes = [item["cause"] for item in doctor("--root", tree)["findings"]]
    assert causes == ["nvcc-shadowed", "host-compiler-unsupported"]


def test_rocm_is_known_by_its_version_file_and_hipcc(doctor, tree):
    tree.write("/opt/rocm/.info/version", "6.2.0-66\n")
    assert [toolkit["version"] for toolkit in doctor("--root", tree)["toolkits"]] == ["6.2.0"]
    script(tree, "/opt/rocm/bin/hipcc", "")
    tree.write("/sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 90006\n")
    assert errors(doctor("--root", tree, "--for", "cupy")) == ["optional-module-not-built"]
    tree.headers("/opt/rocm/include", "hipcub/hipcub.hpp", "rocprim/rocprim.hpp")
    assert errors(doctor("--root", tree, "--for", "cupy")) == []


def test_a_named_toolkit_that_is_not_there_is_a_finding(doctor, tree):
    tree.link("/cuda", "cuda")
    report = doctor("--toolkit", tree / "cuda")
    assert errors(report) == ["toolkit-not-found"]
    assert "loop" in report["findings"][0]["evidence"]


def test_an_empty_driver_on_the_library_path_is_to_be_removed(doctor, tree):
    tree.write("/lib/libcuda.so.1")
    report = doctor(LD_LIBRARY_PATH=str(tree / "lib"))
    assert f"rm {tree / 'lib/libcuda.so.1'}" in finding(report, "driver-missing")["fix"]


def test_every_start_up_file_that_supplies_nvcc_is_named(doctor, tree):
    nvcc(tree, CUDA, "12.4")
    for file in ("/etc/profile.d/cuda.sh", "/root/.bashrc"):
        tree.write(file, f"export PATH={CUDA}/bin:$PATH\n")
    report = doctor("--root", tree, "--for", "pycuda")
    evidence = finding(report, "nvcc-not-on-path")["evidence"]
    assert "/etc/profile.d/cuda.sh" in evidence and "/root/.bashrc" in evidence


ENVIRONMENT = "/home/me/miniconda3/envs/torch"
SITE = "/usr/lib/python3.11/site-packages"


@pytest.mark.parametrize(
    ("root", "files"),
    [
        (CUDA, {"version.json": '{"cuda": {"name": "CUDA SDK", "version": "12.4.1"}}'}),
        (CUDA, {"version.txt": "CUDA Version 12.4.89"}),
        (CUDA, {"include/cuda.h": "#define CUDA_VERSION 12040"}),
        (f"{CUDA}-12.4", {"bin/nvcc": "#!/bin/sh"}),
        (ENVIRONMENT, {"bin/nvcc": "#!/bin/sh", "conda-meta/cuda-nvcc-12.4.131-0.json": "{}"}),
        (
            f"{SITE}/nvidia",
            {
                "cuda_nvrtc/lib/libnvrtc.so.12": "x",
                "../nvidia_cuda_nvrtc_cu12-12.4.127.dist-info/RECORD": "",
            },
        ),
    ],
)
def test_any_record_of_its_version_shows_a_toolkit(doctor, tree, root, files):
    for name, content in files.items():
        tree.write(f"{root}/{name}", content, 0o755)
    toolkits = doctor("--root", tree)["toolkits"]
    assert [(toolkit["root"], toolkit["version"]) for toolkit in toolkits] == [(root, "12.4")]


def test_a_header_that_is_there_is_not_called_missing(doctor, tree):
    nvcc(tree, CUDA, "12.4")
    tree.headers(f"{CUDA}/include", "cuda_runtime.h")
    causes = [item["cause"] for item in doctor("--root", tree)["findings"]]
    assert "header-missing" not in causes


def test_an_images_conda_environment_needs_no_path(doctor, tree):
    nvcc(tree, ENVIRONMENT, "12.2")
    tree.folder(f"{ENVIRONMENT}/conda-meta")
    assert errors(doctor("--root", tree, "--for", "torch")) == ["nvtx-missing"]


def test_hipcub_is_not_sought_from_conda(doctor, tree):
    tree.write("/env/lib/libamdhip64.so.6", "x")
    tree.write("/env/conda-meta/hip-runtime-amd-6.3.3-0.json", "{}")
    report = doctor("--root", tree, "--toolkit", "/env", "--for", "cupy")
    assert report["toolkits"][0]["found_by"] == "--toolkit"
    assert "rocm-hip-sdk" in finding(report, "optional-module-not-built")["fix"]


def test_a_fix_serves_the_python_that_was_examined(doctor, tree):
    nvcc(tree, CUDA, "12.4")
    tree.binary("/opt/py/bin/python3.6")
    report = doctor("--root", tree, "--for", "pycuda", "--python", "/opt/py/bin/python3.6")
    assert finding(report, "nvcc-not-on-path")["fix"].count("--python /opt/py/bin/python3.6") == 2


def test_wheels_that_a_variable_names_are_chosen(doctor, tree):
    wheels = f"{SITE}/nvidia/cu13"
    for root, libraries in ((wheels, "lib"), (CUDA, "lib64")):
        nvcc(tree, root, "13.0")
        tree.headers(f"{root}/include", "cuda_runtime.h")
        tree.library(f"{root}/{libraries}", "libcudart", "13", unversioned=root == CUDA)
    report = doctor(CUDA_HOME=str(tree / wheels), CUDA_PATH=str(tree / CUDA))
    nvidias = [item for item in report["toolkits"] if item["vendor"] == "nvidia"]
    assert [item["root"] for item in nvidias if item["chosen"]] == [str(tree / wheels)]
