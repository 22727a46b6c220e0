"""Pickles, which hold source and data and never a handle.

Users store them, so their form is permanent: each is a call of `load`, under this module's name,
with a version, a kind and that kind's fields. To change the fields, raise VERSION and go on reading
the old ones.
"""

import array
import importlib
import operator
from collections.abc import Callable
from typing import Any

from jitney import _core
from jitney._alignment import aligned
from jitney._arrays import asarray, empty, from_pointer
from jitney._dtypes import fields_of
from jitney._errors import ArgumentError
from jitney._exports import for_host
from jitney._foreign import is_instance

VERSION = 1

# Their own pickles hold data. Another library's might hold an address.
_TRUSTED_ARRAYS = (
    ("numpy", "ndarray"),
    ("torch", "Tensor"),
    ("cupy", "ndarray"),
    ("jax", "Array"),
    ("jitney", "Array"),
)


def recipe(kind: str | type, *fields: Any) -> tuple[Any, ...]:
    """A result for __reduce__. A class as the kind is made by its `_restore(*fields)`."""
    return load, (VERSION, kind, *fields)


def load(version: int, kind: Any, *fields: Any) -> Any:
    if version > VERSION:
        raise ArgumentError(
            f"the pickle has version {version}, and jitney {_core.version} reads up to {VERSION}",
            "pickle-version",
            "install the same release of jitney here as where the pickle was made",
        )
    return (_LOADERS[kind] if isinstance(kind, str) else kind._restore)(*fields)


def reduce(x: Any) -> tuple[Any, ...]:
    """__reduce__ of the extension's types."""
    return recipe(*_DESCRIBERS[type(x)](x))


def token(x: Any) -> Any:
    """__dask_tokenize__: it depends on what the pickle holds, and not on how that is laid out."""
    return importlib.import_module("dask.base").normalize_token(_by_value(x.__reduce__()[1:]))


def other_attributes(x: Any, *left_out: str) -> dict[str, Any]:
    return {name: value for name, value in vars(x).items() if name not in left_out}


def _by_value(x: Any) -> Any:
    """Dask knows NumPy's arrays, but a tensor's pickle differs with its address."""
    if isinstance(x, tuple | list):
        return [_by_value(item) for item in x]
    if isinstance(x, dict):
        return {key: _by_value(value) for key, value in x.items()}
    if is_instance(x, "torch", "Tensor"):
        return "torch", x.requires_grad, asarray(x.detach().resolve_conj().resolve_neg())
    return x


def _describe_source(source: "_core._Source") -> dict[str, Any]:
    text, path, options, include_dirs, headers = source
    return {
        "text": text,
        "path": path,
        "options": options,
        "include_dirs": include_dirs,
        "headers": dict(zip(headers[::2], headers[1::2], strict=True)),
    }


def _load_source(source: dict[str, Any]) -> "_core._Source":
    headers = tuple(part for header in source["headers"].items() for part in header)
    return source["text"], source["path"], source["options"], source["include_dirs"], headers


def _describe_kernel(kernel: _core.Kernel) -> tuple[Any, ...]:
    name, origin, device = _core.kernel_parts(kernel)
    if isinstance(origin, _core.Module):
        return "kernel of module", origin, name
    return "kernel", _describe_source(origin), name, device


def _load_kernel(source: dict[str, Any], name: str | None, device: str | None) -> _core.Kernel:
    return _core.make_kernel(_load_source(source), name, device)


def _describe_module(module: _core.Module) -> tuple[Any, ...]:
    parts = _core.module_parts(module)
    if isinstance(parts, _core.Module):
        return "same module", parts
    source, device, instances, variables = parts
    values = {name_and_device: _bytes_of(x) for name_and_device, x in sorted(variables.items())}
    return "module", _describe_source(source), device, sorted(instances) if values else [], values


def _load_module(
    source: dict[str, Any],
    device: str | None,
    instances: list[str],
    values: dict[tuple[str, str], bytearray],
) -> _core.Module:
    module = _core.make_module(_load_source(source), device)
    for name in instances:  # first, so that the variables need not move
        module[name]
    for name_and_device, data in values.items():
        _fill(module.variable(*name_and_device), data)
    return module


def _describe_launcher(launcher: _core._Launcher) -> tuple[Any, ...]:
    kernel, is_forall, grid, block, shared, stream = launcher.parts()
    if stream is not None:
        raise ArgumentError(
            "the launcher names a stream, which exists only in this process",
            "pickle-refused",
            "send the kernel, and give it a stream where it runs",
        )
    if is_forall:
        return "forall", kernel, grid[0], block[0], shared
    return "launcher", kernel, grid, block, shared


# Python takes the function itself from the object that it is bound to.
def _load_forall(kernel: Any, threads: int, block: int, shared: int) -> Any:
    return kernel.forall(threads, block or None, None, shared).__self__


def _load_launcher(kernel: Any, grid: Any, block: Any, shared: int) -> Any:
    return kernel[grid, block, None, shared].__self__


def _viewed_like(like: _core.Array, data: bytearray) -> _core.Array:
    if len(data) != like.nbytes:
        message = f"the pickle holds {len(data)} bytes for {like!r}"
        raise ArgumentError(message, "argument-shape", "make the pickle again")
    address = asarray(data).__array_interface__["data"][0]
    return from_pointer(address, like.shape, like.dtype, "cpu", data)


def _bytes_of(x: _core.Array) -> bytearray:
    data = bytearray(x.nbytes)
    if data:
        _viewed_like(x, data).copy_from(x)
    return data


def _fill(x: _core.Array, data: bytearray) -> _core.Array:
    return x.copy_from(_viewed_like(x, data)) if x.nbytes else x


def _describe_array(x: _core.Array) -> tuple[Any, ...]:
    fields = fields_of(x)
    dtype = str(x.dtype) if fields is None else fields
    return "array", x.shape, dtype, x.device, _bytes_of(x)


def _load_array(shape: tuple[int, ...], dtype: Any, device: str, data: bytearray) -> _core.Array:
    return _fill(empty(shape, dtype, device), data)


def _portable(x: Any) -> Any:
    if not any(is_instance(x, *cls) for cls in _TRUSTED_ARRAYS):
        return for_host(asarray(x))
    # Each view would take its whole storage along, and only a graph's leaves can be copied.
    if is_instance(x, "torch", "Tensor") and (
        not x.is_leaf or x.untyped_storage().nbytes() > x.nbytes
    ):
        return x.detach().clone().requires_grad_(x.requires_grad)
    return x


def _beside(data: Any, x: Any) -> Any:
    """CuPy and JAX unpickle onto their current device, which may not be where the others go."""
    x, device = aligned(x), asarray(data).device
    return x if asarray(x).device == device else asarray(x, device)


def _describe_ragged(ragged: _core.Ragged) -> tuple[Any, ...]:
    if not hasattr(ragged, "data"):
        return "pieces", [_portable(piece) for piece in ragged]
    if not hasattr(ragged, "offsets"):
        return "starts and stops", _portable(ragged.data), _core.ragged_bounds(ragged)
    order = _core.ragged_order(ragged)
    order = None if order is None else _portable(order)
    return "packed", _portable(ragged.data), _portable(ragged.offsets), order


def _load_pieces(pieces: list[Any]) -> _core.Ragged:
    if len(set(map(type, pieces))) > 1:
        pieces = [_beside(pieces[0], piece) for piece in pieces]
    return _core.Ragged([aligned(piece) for piece in pieces])


def _load_starts(data: Any, bounds: bytes) -> _core.Ragged:
    data, numbers = aligned(data), array.array("q", bounds)
    half = len(numbers) // 2
    return _core.Ragged.from_starts(
        data, _beside(data, numbers[:half]), _beside(data, numbers[half:])
    )


def _load_packed(data: Any, offsets: Any, order: Any) -> _core.Ragged:
    data = aligned(data)
    ragged = _core.Ragged.from_offsets(data, _beside(data, offsets))
    if order is not None:
        _core.set_ragged_order(ragged, _beside(data, order))
    return ragged


_DESCRIBERS: dict[type, Callable[[Any], tuple[Any, ...]]] = {
    _core.Kernel: _describe_kernel,
    _core.Module: _describe_module,
    _core._Launcher: _describe_launcher,
    _core.Array: _describe_array,
    _core.Ragged: _describe_ragged,
}
_LOADERS: dict[str, Callable[..., Any]] = {
    "kernel": _load_kernel,
    "kernel of module": operator.getitem,
    "module": _load_module,
    "same module": lambda module: module,
    "forall": _load_forall,
    "launcher": _load_launcher,
    "array": _load_array,
    "pieces": _load_pieces,
    "starts and stops": _load_starts,
    "packed": _load_packed,
}
