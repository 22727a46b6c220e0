"""KeOps' six arrays of block-sparse ranges, checked once for as long as they stay the same."""

import contextlib
import sys
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from jitney import _core
from jitney._arrays import asarray
from jitney._errors import ArgumentError
from jitney._foreign import is_instance

_MOST_KEPT = 64


class _Entry(NamedTuple):
    stamps: list[Any]
    ranges: _core.Ranges
    watchers: list[weakref.ref[Any]]  # each drops the entry when its array goes


_kept: dict[tuple[int, ...], _Entry] = {}


class _Contents(NamedTuple):
    dtype: Any
    shape: tuple[int, ...]
    data: bytes

    def as_array(self) -> Any:
        return sys.modules["numpy"].frombuffer(self.data, self.dtype).reshape(self.shape)


def _as_integers(array: Any) -> Any:
    """Numbers that are not whole stay as they are, to be refused."""
    if array.dtype.kind in "iuf" and array.dtype.name not in ("int32", "int64"):
        is_whole = ((abs(array.astype("float64")) < 2.0**63) & (array == array.round())).all()
        return array.astype("int64") if is_whole else array
    return array


def _on_host(array: Any) -> Any:
    is_numpy = type(array) is getattr(sys.modules.get("numpy"), "ndarray", None)
    return array if is_numpy and array.dtype.kind in "iu" else asarray(array).numpy()


def _contents(array: Any) -> _Contents:
    host = _on_host(array)
    return _Contents(host.dtype, host.shape, host.tobytes())


def _stamp(array: Any) -> Any:
    """Something that changes whenever the array does.

    A tensor on the host has a version too, but NumPy may write to its memory without a word.
    """
    if is_instance(array, "torch", "Tensor") and not (array.is_cpu or array.is_inference()):
        return array._version, array.data_ptr(), array.shape, array.stride(), array.dtype
    is_constant = is_instance(array, "jax", "Array") and not is_instance(
        array, "jax.core", "Tracer"
    )
    return None if is_constant else _contents(array)


def _checked(arrays: Sequence[Any]) -> _core.Ranges:
    key, stamps = tuple(map(id, arrays)), list(map(_stamp, arrays))
    entry = _kept.get(key)
    if entry and entry.stamps == stamps:
        return entry.ranges

    pairs = zip(arrays, stamps, strict=True)
    parts = (
        stamp.as_array() if isinstance(stamp, _Contents) else _on_host(x) for x, stamp in pairs
    )
    ranges = _core.Ranges(*map(_as_integers, parts))
    for oldest in list(_kept)[:-_MOST_KEPT]:
        _kept.pop(oldest, None)

    def forget(_: Any, kept: dict[tuple[int, ...], _Entry] = _kept) -> None:
        kept.pop(key, None)

    with contextlib.suppress(TypeError):  # a list takes no weak reference, and is not kept
        _kept[key] = _Entry(stamps, ranges, [weakref.ref(array, forget) for array in arrays])
    return ranges


def _outside_transforms(arrays: Sequence[Any]) -> _core.Ranges:
    """A tensor that was made under torch.func is a wrapper, with no memory of its own."""
    torch = sys.modules["torch"]
    functorch = torch._C._functorch

    def unwrapped(array: Any) -> Any:
        while isinstance(array, torch.Tensor) and functorch.is_gradtrackingtensor(array):
            array = functorch.get_unwrapped(array)
        return array

    with torch._C._DisableFuncTorch():
        return _checked([unwrapped(array) for array in arrays])


def are_given(ranges: Any) -> bool:
    if ranges is None:
        return False
    if not isinstance(ranges, tuple | list) or len(ranges) not in (0, 6):
        raise ArgumentError(
            "ranges is not a tuple of six arrays",
            "argument-type",
            "pass (ranges_i, slices_i, redranges_j, ranges_j, slices_j, redranges_i), or None",
        )
    return len(ranges) == 6


def for_axis(ranges: Sequence[Any], axis: int) -> _core.Ranges:
    arrays = ranges[:3] if axis == 1 else ranges[3:]
    has_tensor = any(is_instance(array, "torch", "Tensor") for array in arrays)
    try:
        return _outside_transforms(arrays) if has_tensor else _checked(arrays)
    except ArgumentError as error:
        names = "ranges_i, slices_i, redranges_j" if axis else "ranges_j, slices_j, redranges_i"
        message = f"in the ranges ({names}): {error.message}"
        raise type(error)(message, error.cause, error.fix) from None
