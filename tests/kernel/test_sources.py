"""Choosing a kernel by name, options, headers, and what a compile error says."""

from pathlib import Path

import pytest

import jitney as jt

from support.kernels import STORE, refused, result_of


def setter(name, value=1, prefix=""):
    return f"{prefix} __global__ void {name}(long* out) {{ *out = {value}; }}\n"


@pytest.fixture(params=["cpu", "sm_90"])
def arch(request):
    if request.param != "cpu":
        request.getfixturevalue("needs_nvrtc")
    return request.param


LONE_KERNELS = {
    "extern-c": setter("k", 7, 'extern "C"'),
    "extern-c-block": f'extern "C" {{ {setter("k", 7)} }}',
    "namespace": f"namespace a::b {{ {setter('k', 7)} }}",
    "anonymous-namespace": f"namespace {{ {setter('k', 7)} }}",
    "static": setter("k", 7, "static"),
    "macro": "#define MAKE(n) __global__ void k##n(long* out) { *out = n; }\nMAKE(7)",
    "conditional": f"#if 0\n{setter('old')}#else\n{setter('k', 7)}#endif",
    "declared-first": "__global__ void k(long*);\n" + setter("k", 7),
    "decoys": f'// {setter("a")}/* {setter("b")} */ #define S "__global__ void c()"\n'
    + setter("k", 7),
    "bounds": "\ufeffvoid __global__ __launch_bounds__(32)\r\nk(long* out) { *out = 7; } // é",
}


@pytest.mark.parametrize("style", LONE_KERNELS)
def test_a_lone_kernel_needs_no_name(style, device):
    assert result_of(jt.kernel(LONE_KERNELS[style]), device) == 7


@pytest.mark.parametrize("style", LONE_KERNELS)
def test_nvrtc_finds_a_lone_kernel(style, compile_with_nvrtc):
    assert b".text." in compile_with_nvrtc(LONE_KERNELS[style])


SEVERAL = f"""
{setter("first", 1)}
namespace inner {{ {setter("first", 2)} }}
{setter("plain", 3, 'extern "C"')}
{setter("sized", "sizeof(T) * N", "template <class T, int N = 1>")}
template <class T> struct Box {{ T items[5]; }};
__global__ void twice(int*) {{}}
__global__ void twice(float*) {{}}
__device__ void helper(long*) {{}}
__device__ long variable;
"""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("first", 1),
        ("::inner::first", 2),
        ("plain", 3),
        ("sized<unsigned short>", 2),
        (" sized< Box<float>, -2 + 5 > ", 60),
    ],
)
def test_a_name_chooses_among_several(name, value, device):
    assert result_of(jt.kernel(SEVERAL, name), device) == value


@pytest.mark.parametrize(
    ("name", "cause", "words"),
    [
        (None, "kernel-ambiguous", ["first", "inner::first", "plain"]),
        ("twice", "kernel-ambiguous", ["twice"]),
        ("frist", "kernel-not-found", ["frist", "first"]),
        ("sized", "kernel-not-found", ["sized"]),
        ("helper", "kernel-not-found", ["helper"]),
        ("variable", "kernel-not-found", ["variable"]),
        ("sized<Missing>", "compile-failed", ["Missing"]),
    ],
)
def test_a_name_that_chooses_no_one_kernel(name, cause, words, arch):
    with refused(cause, *words, kind=jt.CompileError):
        jt.kernel(SEVERAL, name).compile(arch)


def test_a_source_without_a_plain_kernel(arch):
    with refused("kernel-not-found", kind=jt.CompileError):
        jt.kernel("").compile(arch)
    with refused("kernel-ambiguous", kind=jt.CompileError) as caught:
        jt.kernel(setter("k", 1, "template <class T>")).compile(arch)
    assert "<float>" in caught.value.fix


@pytest.mark.parametrize(
    "name",
    ["", "1k", "k()", "k; int x", "k\n#error", "k<int", "k<int>>", 'k<"a">', "k</*>", "k<int>::x",
     "&k", "a b", "k<(>)", "$(ls)", "k" * 5000],
    ids=lambda name: repr(name[:12]),
)  # fmt: skip
def test_a_name_is_only_ever_a_name(name):
    with refused("name-invalid"):
        jt.kernel(STORE, name)
    with refused("name-invalid"):
        jt.module(STORE)[name]
    with refused("name-invalid"):
        jt.module(STORE).variable(name, "cpu")


@pytest.mark.parametrize(
    "arguments",
    [
        {"source": None},
        {"source": STORE.encode()},
        {"source": STORE + "\0"},
        {"source": STORE + "// \ud800"},
        {"name": 5},
        {"name": "store\0x"},
        {"options": "-DN=1"},
        {"options": [1]},
        {"include_dirs": "include"},
        {"include_dirs": Path("include")},
        {"headers": ["a.h"]},
        {"headers": {"a.h": None}},
        {"headers": {"a.h": Path("a.h")}},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_arguments_of_the_wrong_type(arguments):
    with refused("argument-type"):
        jt.kernel(**{"source": STORE, **arguments})


def test_a_source_that_cannot_be_read(tmp_path):
    (tmp_path / "wide.cu").write_text(STORE, encoding="utf-16")
    for source in (tmp_path / "missing.cu", tmp_path, tmp_path / "wide.cu", "kernel.cu"):
        with refused("source-unreadable", Path(source).name):
            jt.kernel(source)


def test_macros_from_options(device):
    options = ["-DN=4", "-D", "T=short", "--define-macro=F(x)=(x + 100)", "-DON", "-DOFF", "-UOFF"]
    source = "#ifndef OFF\n" + setter("k", "F(N * sizeof(T)) + ON") + "#endif"
    assert result_of(jt.kernel(source, options=options), device) == 109
    assert result_of(jt.kernel(source, options=[*options, "-DN=5"]), device) == 111


def test_rawkernels_usual_options_work_everywhere(arch):
    options = "--std=c++11", "--use_fast_math", "--maxrregcount=32", "-lineinfo", "--fmad=false"
    assert jt.kernel(STORE, options=options).compile(arch).startswith(b"\x7fELF")


@pytest.mark.parametrize(
    "option", ["", "-", "file.cu", "@file", "-D", "-D1=2", "-DA=1\n#error", "-DJT_CHECK"]
)
def test_a_malformed_option(option):
    with refused("option-invalid"):
        jt.kernel(STORE, options=[option])


def test_an_unknown_option_is_named(arch):
    with pytest.raises(jt.Error, match="no-such-option"):
        jt.kernel(STORE, options=["--no-such-option"]).compile(arch)


def test_headers_given_as_text(device):
    headers = {
        "a.h": '#include "util/b.h"\n#define A (B + 1)',
        "util/b.h": '#include "c.h"',
        "util/c.h": "#define B 4",
    }
    source = "#include <a.h>\n" + setter("k", "A")
    assert result_of(jt.kernel(source, headers=headers), device) == 5
    assert result_of(jt.kernel(source, headers=headers | {"util/c.h": "#define B 6"}), device) == 7


def test_a_kernel_that_lives_in_a_header(device):
    assert result_of(jt.kernel('#include "k.cuh"', headers={"k.cuh": setter("k", 9)}), device) == 9


@pytest.mark.parametrize("name", ["", "../a.h", "/a.h", "a/../b.h", 'a".h', "jitney/array.cuh"])
def test_a_headers_name_is_relative_and_the_users_own(name):
    with refused("name-invalid"):
        jt.kernel(STORE, headers={name: ""})


def test_where_headers_are_looked_for(tmp_path, monkeypatch, device):
    files = {
        "src/a.h": 1,
        "one/a.h": 2,
        "one/b.h": 10,
        "two/b.h": 20,
        "two/c.h": 100,
        "three/d.h": 1000,
    }
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"#define {Path(name).stem.upper()} {value}")
    includes = '#include "a.h"\n#include <b.h>\n#include "c.h"\n#include <d.h>\n'
    (tmp_path / "src/k.cu").write_text(includes + setter("k", "A + B + C + D"))

    monkeypatch.chdir(tmp_path)
    k = jt.kernel(Path("src/k.cu"), include_dirs=["one", tmp_path / "two"], options=["-Ithree"])
    monkeypatch.chdir(tmp_path / "two")
    assert result_of(k, device) == 1111


def test_a_missing_header(arch):
    with refused("header-missing", "absent.h", kind=jt.CompileError) as caught:
        jt.kernel('#include "absent.h"\n' + STORE).compile(arch)
    assert "include_dirs" in caught.value.fix


BROKEN = "\n\n__global__ void k(float* x) {\n    x[0] = undeclared;\n}\n"


@pytest.mark.parametrize("place", ["text", "path", "header", "header-file"])
def test_a_compile_error_shows_the_users_file_and_line(place, arch, tmp_path):
    path = tmp_path / "my kernel.cu"
    path.write_text(BROKEN)
    source, headers, file = {
        "text": (BROKEN, None, ""),
        "path": (path, None, str(path)),
        "header": ('#include "dir/mine.h"', {"dir/mine.h": BROKEN}, "dir/mine.h"),
        "header-file": ('#include "my kernel.cu"', None, str(path)),
    }[place]
    k = jt.kernel(source, headers=headers, include_dirs=[tmp_path], options=["-DA=1", "-DB=2"])
    for _ in range(2):
        with refused("compile-failed", "undeclared", kind=jt.CompileError) as caught:
            k.compile(arch)
    message = caught.value.message
    assert f"{file}:4:" in message or f"{file}(4)" in message
    assert "x[0] = undeclared" in message
    assert "__jt_" not in message


def test_a_compile_error_comes_from_the_launch_too(device):
    with refused("compile-failed", "undeclared", kind=jt.CompileError):
        jt.kernel(BROKEN)[1, 1](jt.zeros(1, "float32", device))


def test_an_unclosed_brace_is_not_blamed_on_generated_code(arch):
    with refused("compile-failed", kind=jt.CompileError) as caught:
        jt.kernel("__global__ void k() { if (true) {").compile(arch)
    assert "__jt_" not in caught.value.message


def test_writing_through_a_const_view_does_not_compile(arch):
    with refused("compile-failed", kind=jt.CompileError):
        jt.kernel("__global__ void k(jt::ragged<const int, 1> r) { r[0](0) = 1; }").compile(arch)
