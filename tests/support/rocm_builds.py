"""Just enough of PyTorch, CuPy and JAX to hold arrays on a stand-in GPU, in a child process.

Each says and refuses what the real library's source does on ROCm: "cuda" in every name, device type
10 in DLPack, and no stream numbered 1 or 2.
"""

import contextlib
import ctypes as c
import sys
import types
from types import SimpleNamespace

import numpy as np

new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
capsule_address = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
EXTENTS = c.POINTER(c.c_int64)


class DLManagedTensor(c.Structure):
    _fields_ = (
        *(("data", c.c_void_p), ("memory", c.c_int32), ("index", c.c_int32), ("rank", c.c_int32)),
        *(("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16)),
        *(("shape", EXTENTS), ("strides", EXTENTS), ("byte_offset", c.c_uint64)),
        *(("manager", c.c_void_p), ("deleter", c.c_void_p)),
    )


class Buffer:
    """The stand-in's memory is the host's, so `values` shows it at once."""

    def __init__(self, gpu, index, shape, dtype):
        self.gpu, self.index, self.dtype = gpu, index, np.dtype(dtype)
        shape = np.broadcast_shapes(shape)
        count = int(np.prod(shape))
        self.address = gpu.allocate(index, count * self.dtype.itemsize) if count else 0
        memory = (c.c_char * (count * self.dtype.itemsize)).from_address(self.address or 8)
        self.values = np.frombuffer(memory, self.dtype).reshape(shape)
        self.values[...] = 0
        extents = c.c_int64 * len(shape)
        strides = extents(*(stride // self.dtype.itemsize for stride in self.values.strides))
        kind = "iuf".index(self.dtype.kind), 8 * self.dtype.itemsize, 1
        place = self.address, gpu.dlpack_type, index
        self.described = DLManagedTensor(*place, len(shape), *kind, extents(*shape), strides)

    def capsule(self):
        return new_capsule(c.addressof(self.described), b"dltensor", None)

    def interface(self, **more):
        form = {"shape": self.values.shape, "typestr": self.dtype.str}
        return {**form, "data": (self.address, False), "version": 2, **more}


class Exporter:
    """DLPack alone. `asked` lists the streams that consumers have named."""

    def __init__(self, buffer):
        self.buffer, self.asked = buffer, []

    def __dlpack_device__(self):
        return self.buffer.gpu.dlpack_type, self.buffer.index

    def __dlpack__(self, *, stream=None, max_version=None, copy=None):
        assert stream not in ((1, 2) if self.buffer.gpu.kind == "hip" else (0,))
        self.asked.append(stream)
        return self.buffer.capsule()


def take(array, stream):
    """What a consumer of DLPack finds."""
    capsule = array.__dlpack__(stream=stream)
    found = DLManagedTensor.from_address(capsule_address(capsule, b"dltensor"))
    place = found.memory, found.index
    assert place == array.__dlpack_device__()
    return SimpleNamespace(place=place, address=found.data, source=array)


def module(name, **members):
    made = sys.modules[name] = types.ModuleType(name)
    vars(made).update(members)
    return made


class Current:
    """A library's current device, and its current stream on each."""

    def __init__(self):
        self.index, self.streams = 0, {}

    def stream(self, index):
        return self.streams.get(self.index if index in (None, -1) else index, 0)

    @contextlib.contextmanager
    def device(self, index):
        before, self.index = self.index, index
        yield
        self.index = before


class TorchDevice(SimpleNamespace):
    def __hash__(self):
        return self.index

    def __str__(self):
        return f"cuda:{self.index}"


class TorchTensor(Exporter):
    requires_grad, is_cuda, is_nested, version = False, True, False, 0
    device = property(lambda self: TorchDevice(type="cuda", index=self.buffer.index))
    shape = property(lambda self: self.buffer.values.shape)
    dtype = property(lambda self: self.buffer.dtype.name)
    __cuda_array_interface__ = property(lambda self: self.buffer.interface())

    def detach(self):
        return TorchTensor(self.buffer)

    def is_set_to(self, other):
        return self.buffer is other.buffer

    def data_ptr(self):
        return self.buffer.address

    def untyped_storage(self):
        return range(self.buffer.values.nbytes)

    def is_neg(self):
        return False

    is_inference = is_neg


def exchange_table(gpu, current):
    """DLPack's, which PyTorch has from 2.10."""

    @c.PYFUNCTYPE(c.c_int, c.py_object, c.c_void_p)
    def view(tensor, out):
        c.memmove(out, c.addressof(tensor.buffer.described), DLManagedTensor.manager.offset)
        return 0

    @c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))
    def current_stream(memory, index, out):
        out[0] = current.stream(index) if memory == gpu.dlpack_type else 0
        return 0

    functions = [c.cast(function, c.c_void_p) for function in (view, current_stream)]
    current.table = (c.c_void_p * 7)(1, 0, 0, 0, 0, *functions), view, current_stream
    return new_capsule(c.addressof(current.table[0]), b"dlpack_exchange_api", None)


def install_torch(gpu, has_table=True):
    current = Current()

    class Stream(SimpleNamespace):
        pass

    def bump(*tensors):
        for tensor in tensors:
            tensor.version += 1

    def empty(*extents, dtype, device):
        shape = extents[0] if isinstance(extents[0], tuple) else extents
        return TorchTensor(Buffer(gpu, device.index, shape, dtype))

    if has_table:
        TorchTensor.__dlpack_c_exchange_api__ = exchange_table(gpu, current)
    module("torch.utils.dlpack", to_dlpack=lambda tensor: tensor.buffer.capsule())
    return module(
        "torch",
        current=current,
        make=lambda *form: TorchTensor(Buffer(gpu, *form)),
        Tensor=TorchTensor,
        version=SimpleNamespace(hip="6.3.42131" if gpu.kind == "hip" else None),
        empty=empty,
        **{name: name for name in ("float32", "int64")},
        is_grad_enabled=lambda: True,
        autograd=SimpleNamespace(
            forward_ad=SimpleNamespace(_current_level=-1),
            graph=SimpleNamespace(increment_version=bump),
        ),
        _C=SimpleNamespace(
            _are_functorch_transforms_active=lambda: False,
            _increment_version=lambda tensors: bump(*tensors),
        ),
        cuda=module(
            "torch.cuda",
            Stream=Stream,
            is_initialized=lambda: True,
            current_device=lambda: current.index,
            current_stream=lambda index=None: Stream(cuda_stream=current.stream(index)),
        ),
    )


def install_cupy(gpu):
    current = Current()

    class Stream(SimpleNamespace):
        pass

    class MemoryPointer(Exporter):
        ptr = property(lambda self: self.buffer.address)
        device_id = property(lambda self: self.buffer.index)

    class Array(Exporter):
        """On ROCm it has no CUDA Array Interface."""

        def __init__(self, shape, dtype):
            super().__init__(Buffer(gpu, current.index, shape, dtype))

        data = property(lambda self: MemoryPointer(self.buffer))
        size = property(lambda self: self.buffer.values.size)
        shape = property(lambda self: self.buffer.values.shape)
        strides = property(lambda self: self.buffer.values.strides)
        dtype = property(lambda self: self.buffer.dtype)
        _c_contiguous = property(lambda self: True)

    def make(index, shape, dtype):
        with current.device(index):
            return Array(shape, dtype)

    cuda = module(
        "cupy.cuda",
        Stream=Stream,
        Device=current.device,
        MemoryPointer=MemoryPointer,
        get_current_stream=lambda index=-1: Stream(ptr=current.stream(index)),
        runtime=SimpleNamespace(is_hip=gpu.kind == "hip", getDevice=lambda: current.index),
    )
    return module("cupy", current=current, make=make, ndarray=Array, cuda=cuda)


def install_jax(gpu):
    """It has no current stream, and names one of its own when it takes an array in."""
    streams = [gpu.new_stream(index) for index in range(gpu.count)]

    class Array(Exporter):
        shape = property(lambda self: self.buffer.values.shape)
        dtype = property(lambda self: self.buffer.dtype)

        def devices(self):
            return {self.buffer.index}

    return module(
        "jax",
        streams=streams,
        make=lambda *form: Array(Buffer(gpu, *form)),
        Array=Array,
        dtypes=SimpleNamespace(canonicalize_dtype=np.dtype),
        numpy=SimpleNamespace(from_dlpack=lambda array, device: take(array, streams[device])),
    )
