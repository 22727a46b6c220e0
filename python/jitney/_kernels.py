"""Making kernels and modules."""

import contextlib
import os
from collections.abc import Iterable, Mapping

from jitney import _core
from jitney._errors import ArgumentError

PathLike = str | os.PathLike[str]


def kernel(
    source: PathLike,
    name: str | None = None,
    *,
    options: Iterable[str] = (),
    include_dirs: Iterable[PathLike] = (),
    headers: Mapping[str, str] | None = None,
    device: str | None = None,
) -> _core.Kernel:
    """A kernel from CUDA C++17 text or a `Path`. It is compiled for each device at first use.

    `name` chooses among several kernels, or gives a template instance such as "scale<float>".
    `headers` maps include names to text. `device` is where to run when no argument is an array.
    """
    return _core.make_kernel(_source(source, options, include_dirs, headers), name, device)


def module(
    source: PathLike,
    *,
    options: Iterable[str] = (),
    include_dirs: Iterable[PathLike] = (),
    headers: Mapping[str, str] | None = None,
    device: str | None = None,
) -> _core.Module:
    """Kernels that share `__device__` and `__constant__` variables. Takes what `kernel` does."""
    return _core.make_module(_source(source, options, include_dirs, headers), device)


def _source(
    source: PathLike,
    options: Iterable[str],
    include_dirs: Iterable[PathLike],
    headers: Mapping[str, str] | None,
) -> "_core._Source":
    if headers is not None and not isinstance(headers, Mapping):
        raise ArgumentError(f"headers is {headers!r:.80}", "argument-type", "map names to text")
    encoded = _encode(source, "the source")
    is_path = isinstance(source, os.PathLike)
    if not is_path and encoded.endswith((b".cu", b".cuh", b".cpp")) and b"\n" not in encoded:
        raise ArgumentError(
            f"the source is the text {source!r}, which looks like a file's name",
            "source-unreadable",
            "pass a pathlib.Path to read a file",
        )
    return (
        None if is_path else encoded,
        encoded if is_path else None,
        _encode_all(options, "options"),
        _encode_all(include_dirs, "include_dirs"),
        tuple(
            _encode(part, "a header's name or text", paths=False)
            for header in (headers or {}).items()
            for part in header
        ),
    )


def _encode(text: object, what: str, paths: bool = True) -> bytes:
    if paths and isinstance(text, os.PathLike):
        text = os.fsdecode(text)
    if isinstance(text, str) and "\0" not in text:
        with contextlib.suppress(UnicodeEncodeError):
            return text.encode(errors="surrogateescape")
    raise ArgumentError(f"{what} is {text!r:.80}", "argument-type", "pass a str of plain text")


def _encode_all(items: Iterable[object], what: str) -> tuple[bytes, ...]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ArgumentError(f"{what} is {items!r:.80}", "argument-type", "pass a list or a tuple")
    return tuple(_encode(item, f"an item of {what}") for item in items)
