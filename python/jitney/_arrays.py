"""Making arrays."""

import numbers
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, cast

from jitney import _core, _dtypes
from jitney._errors import ArgumentError

Shape = SupportsIndex | Iterable[SupportsIndex]


def asarray(x: Any, device: str | None = None) -> _core.Array:
    """Any library's array as an `Array`: the same memory if it is on `device`, else a copy."""
    if isinstance(x, list | tuple | numbers.Number):
        x = _dtypes.array_of_numbers(x)
    array = x if isinstance(x, _core.Array) else _core.wrap(x, _dtypes.fields_of(x))
    return array if device is None else _core.move(array, device)


def empty(shape: Shape, dtype: Any = "float64", device: str | None = None) -> _core.Array:
    """An uninitialised array on `device`: by default the first GPU, else the CPU."""
    return _core.allocate(_shape(shape), *_dtypes.parse(dtype), device, False)


def zeros(shape: Shape, dtype: Any = "float64", device: str | None = None) -> _core.Array:
    """An array of zeros on `device`: by default the first GPU, else the CPU."""
    return _core.allocate(_shape(shape), *_dtypes.parse(dtype), device, True)


def from_pointer(
    address: SupportsIndex,
    shape: Shape,
    dtype: Any,
    device: str | None = None,
    owner: object = None,
) -> _core.Array:
    """Foreign memory in C order. `owner` is kept alive for as long as the memory is in use."""
    if not isinstance(address, SupportsIndex) or not 0 <= operator.index(address) < 2**64:
        raise ArgumentError(
            f"{address!r:.80} is not an address", "argument-address", "pass it as an int"
        )
    any_index = ":" not in str(device)
    return _core.from_pointer(
        operator.index(address), _shape(shape), *_dtypes.parse(dtype), device, any_index, owner
    )


def _shape(shape: Shape) -> tuple[SupportsIndex, ...]:
    if isinstance(shape, Iterable) and getattr(shape, "ndim", None) != 0:
        return tuple(shape)
    return (cast("SupportsIndex", shape),)
