"""Making results in the caller's array library."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

from jitney import _arrays, _core, _dtypes, _vendors
from jitney._errors import ArgumentError

Maker = Callable[[tuple[int, ...]], Any]


class Library(dict[Any, Maker]):
    """Maps a dtype to a function from a shape to an uninitialised array, on one device.

    The extension calls those, so a warm call runs no Python of jitney's.
    """

    # Turns a written array into the user's, given a bound on its elements.
    finish: Callable[[Any, int], Any] | None = None
    uses_legacy_stream = False
    spreads_shape = False  # its functions are quicker with the extents one by one

    def __init__(self, device: str, maker_of: Callable[[Any], Maker]) -> None:
        self.device = device
        self._maker_of = maker_of

    def __missing__(self, dtype: Any) -> Maker:
        maker = self[dtype] = self._maker_of(dtype)
        return maker


class _Own(Library):
    def __init__(self, device: str) -> None:
        super().__init__(
            device, lambda dtype: functools.partial(_arrays.empty, dtype=dtype, device=device)
        )
        self.uses_legacy_stream = device != "cpu"


class Jax(_Own):
    """JAX's arrays cannot be written, so it takes over jitney's once they are."""

    def __init__(self, device: str, jax_device: Any, is_wide: bool) -> None:
        super().__init__(device)
        self._jax_device = jax_device
        self._is_wide = is_wide  # the input has 64 bits, whatever JAX's setting
        self.finish = self._take_over

    def _adopt(self, array: _core.Array) -> Any:
        jnp = sys.modules["jax"].numpy
        if not array.size:  # it has no address
            return jnp.empty(array.shape, array.dtype, device=self._jax_device)
        return jnp.from_dlpack(array, device=self._jax_device)

    def _take_over(self, array: _core.Array, bound: int) -> Any:
        jax = sys.modules["jax"]
        narrow = jax.dtypes.canonicalize_dtype(array.dtype)
        if narrow == array.dtype:
            return self._adopt(array)
        # Outside this block JAX would cut 64-bit integers short without a word.
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            wide = self._adopt(array)
            if self._is_wide:
                return wide
            result = wide.astype(narrow)
            if narrow.kind == "f" or bound < 2**31 or (result == wide).all():
                return result
        raise ArgumentError(
            f"the result does not fit {narrow}, and JAX's 64-bit types are off",
            "argument-range",
            f'call jax.config.update("jax_enable_x64", True), or pass an {array.dtype} out=',
        )


_own = functools.cache(_Own)
_jax = functools.cache(Jax)


def _device_of(array: Any) -> str:
    return _core.wrap(array, None).device


def _numpy_dtype(dtype: Any) -> Any:
    return _dtypes.numpy_dtype(dtype) if isinstance(dtype, str) else dtype


def _through(device: str, empty: Callable[..., Any], **keywords: Any) -> Library:
    """For a function that is called as NumPy's `empty` is."""
    return Library(
        device, lambda dtype: functools.partial(empty, dtype=_numpy_dtype(dtype), **keywords)
    )


@functools.cache
def _host() -> Library:
    try:
        return _through("cpu", importlib.import_module("numpy").empty)
    except ImportError:
        return _own("cpu")


@functools.cache
def _torch(device: Any) -> Library:
    torch = sys.modules["torch"]
    library = Library(
        _vendors.torch_device_name(device),
        lambda name: functools.partial(torch.empty, dtype=getattr(torch, name), device=device),
    )
    library.spreads_shape = True
    return library


@functools.cache
def _cupy(index: int) -> Library:
    cupy = sys.modules["cupy"]
    current_device = cupy.cuda.runtime.getDevice

    def empty(shape: tuple[int, ...], dtype: Any) -> Any:
        if current_device() == index:
            return cupy.ndarray(shape, dtype)
        with cupy.cuda.Device(index):
            return cupy.ndarray(shape, dtype)

    return _through(_vendors.of_cupy().device(index), empty)


def _numba(example: Any) -> Library:
    cuda = sys.modules["numba.cuda"]
    device, stream = _device_of(example), example.stream

    def empty(shape: tuple[int, ...], dtype: Any) -> Any:
        with cuda.gpus[int(device.partition(":")[2])]:
            return cuda.device_array(shape, dtype, stream=stream)

    return _through(device, empty)


def _pycuda(example: Any) -> Library:
    empty = sys.modules["pycuda.gpuarray"].empty
    library = _through(_device_of(example), empty, allocator=example.allocator)
    library.uses_legacy_stream = True
    return library


def _jax_like(example: Any) -> Library:
    return _jax(_device_of(example), next(iter(example.devices())), example.dtype.itemsize == 8)


def _other(example: Any) -> Library:
    device = _device_of(example)
    return _host() if device == "cpu" else _own(device)


_CLASSES: tuple[tuple[str, str, Callable[[Any], Library]], ...] = (
    ("jitney", "Array", lambda example: _own(example.device)),
    ("numpy", "ndarray", lambda _: _host()),
    ("torch", "Tensor", lambda example: _torch(example.device)),
    ("cupy", "ndarray", lambda example: _cupy(example.data.device_id)),
    ("jax", "Array", _jax_like),
    ("numba.cuda.cudadrv.devicearray", "DeviceNDArrayBase", _numba),
    ("pycuda.gpuarray", "GPUArray", _pycuda),
)


@functools.lru_cache(64)
def _finder(cls: type) -> Callable[[Any], Library]:
    for module, name, finder in _CLASSES:
        base = getattr(sys.modules.get(module), name, None)
        if isinstance(base, type) and issubclass(cls, base):
            return finder
    return _other


def library_of(example: Any) -> Library:
    """The library for results that come from `example`, which is None if there is no array."""
    return _host() if example is None else _finder(example.__class__)(example)


def struct_dtype(like: Any, size: int) -> Any:
    fields = _dtypes.fields_of(like)
    return f"V{size}" if fields is None else fields


def check_out_fields(out: Any, source: Any) -> None:
    if (fields := _dtypes.fields_of(out)) is not None:
        _dtypes.check_same_fields(fields, source)
