"""Reads what tests/support/recording/c++ kept of a test run, and compiles it for an AMD GPU."""

import json
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import jitney as jt

from support.code_objects import LANES
from support.sampling import EXHAUSTIVE

ROOT = Path(__file__).resolve().parents[4]
UNIT = re.compile(
    r"""[^\n]*\n(.*?)#line 1 "[^\n]*\n(.*)\n\n#line 1 "<the kernel's name>"\n(.*)""", re.DOTALL
)
INCLUDE = re.compile(r"^#include <[^>]*>\n", re.MULTILINE)
# What would mean something else inside a namespace, beside other sources.
NEEDS_ITS_OWN_FILE = re.compile(r'^\s*#(?!pragma unroll)|extern\s*"C"|namespace|\\\n|\s::', re.M)
MOST_IN_ONE_FILE = 40


@dataclass(frozen=True, order=True)
class Source:
    text: str
    kernels: tuple
    headers: tuple = ()
    options: tuple = ()
    checked: bool = False

    def compile(self, arch):
        module = jt.module(self.text, headers=dict(self.headers), options=self.options)
        for kernel in [module[name] for name in self.kernels]:
            kernel.compile(arch)


def read_text(file):
    return file.read_text(errors="surrogateescape")


def read(folder):
    """None for jitney's own kernels, whose GPU forms differ, and where a header may be gone."""
    preamble, text, exports = UNIT.fullmatch(read_text(folder / "main.cpp")).groups()
    kernels = re.findall(r"__JT_ENTRIES\(\d+, \(&(.*)\)\)\n", exports)
    main, *files = re.split(r"(?<!\\)\s+", read_text(folder / "dependencies").replace("\\\n", ""))[
        1:
    ]
    lasting = (main.removesuffix("main.cpp"), str(ROOT), "/usr/", "/opt/", sys.prefix)
    is_own = "<jitney/builtin/" in text
    if not kernels or is_own or not all(file.startswith(lasting) for file in files if file):
        return None

    arguments = read_text(folder / "arguments").split("\0")
    options = [word for word in arguments if re.match("-D(?!JT_)|-std=gnu..20", word)]
    options += [f"-I{word}" for word in arguments if word.startswith(f"{ROOT}/tests")]
    user = folder / "user"
    headers = {str(f.relative_to(user)): read_text(f) for f in user.rglob("*") if f.is_file()}
    headers.pop("kernel.cu", None)
    return Source(
        preamble + text,
        tuple(kernels),
        tuple(sorted(headers.items())),
        tuple(option.replace("gnu++", "c++") for option in options),
        "-DJT_CHECK" in arguments,
    )


def read_all(records):
    """Each source once, with all the kernels that were asked of it, and a test that used it."""
    kernels, tests = {}, {}
    for folder in sorted(Path(records).iterdir()):
        if source := read(folder):
            key = replace(source, kernels=())
            kernels.setdefault(key, set()).update(source.kernels)
            tests[key] = read_text(folder / "test")
    return {replace(key, kernels=tuple(sorted(kernels[key]))): tests[key] for key in sorted(tests)}


def can_share_a_file(source):
    plain_names = all(name.isidentifier() for name in source.kernels)
    alone = (
        source.headers or source.options or NEEDS_ITS_OWN_FILE.search(INCLUDE.sub("", source.text))
    )
    return plain_names and not alone


def merged(sources):
    """Most of a small compile is the prelude and the link, which this pays once."""
    if len(sources) == 1:
        return sources[0]
    includes = sorted({line for source in sources for line in INCLUDE.findall(source.text)})
    parts = (f"namespace n{i} {{\n{INCLUDE.sub('', s.text)}\n}}\n" for i, s in enumerate(sources))
    kernels = (f"n{i}::{name}" for i, source in enumerate(sources) for name in source.kernels)
    return Source("".join([*includes, *parts]), tuple(kernels))


def batches(sources):
    """Only sources with the same includes share a file, so that none hides another's lack."""
    sharing = {}
    for source in sources:
        key = tuple(INCLUDE.findall(source.text)) if can_share_a_file(source) else source
        sharing.setdefault(key, []).append(source)
    for group in sharing.values():
        for start in range(0, len(group), MOST_IN_ONE_FILE):
            yield group[start : start + MOST_IN_ONE_FILE]


def rejected(sources, target):
    """Each source that does not compile, with its error."""
    try:
        merged(sources).compile(target)
    except jt.Error as error:
        if len(sources) == 1:
            return [(sources[0], error)]
        half = len(sources) // 2
        return rejected(sources[:half], target) + rejected(sources[half:], target)
    return []


def should_compile(source, error):
    """Some tests' kernels call the host's libraries, or fill a stack larger than AMD's."""
    if "stack frame size" in error.message:
        return False
    try:
        source.compile("sm_90")
    except jt.CompileError:
        return False
    return True


def share_of(target, tests):
    """The dialect's tests reach the code that differs between targets, so each target gets those.
    The other sources are dealt out, one target each."""
    if EXHAUSTIVE:
        return list(batches(tests))
    dialect = [source for source, test in tests.items() if test.startswith("tests/device/")]
    others = list(batches(source for source in tests if source not in dialect))
    return [*batches(dialect), *others[list(LANES).index(target) :: len(LANES)]]


def replay(records, target, checked):
    """Prints how many sources compiled, and why any others should have."""
    tests = {
        source: test for source, test in read_all(records).items() if source.checked == checked
    }
    share = share_of(target, tests)
    errors = [pair for batch in share for pair in rejected(batch, target)]
    faults = [
        f"{tests[source]}: {error!s:.2000}"
        for source, error in errors
        if should_compile(source, error)
    ]
    print(json.dumps({"compiled": sum(map(len, share)) - len(errors), "rejected": faults}))
