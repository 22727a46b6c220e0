"""What test_python_memory.py runs: calls in which each of Python's allocations fails in turn."""

import _testcapi
import array
import ctypes
import gc
import itertools
import traceback
import types

import numpy as np

import jitney as jt

SOURCE = """
__global__ void total(double* out, double scale, jt::array<const double, 1> x,
                      jt::ragged<const double, 1> pieces) {
    *out = scale * x(1);
    for (long g = 0; g < pieces.size(); g++) *out += pieces[g](0);
}"""
ENDED = object()


class Exporter:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Records(np.ndarray):
    """Fields out of order have no buffer format, so the array interface gives the strides.

    NumPy crashes if it cannot allocate that, so it is made beforehand.
    """

    __array_interface__ = None


def unpickled(x):
    """Without the pickle module, which has errors of its own for a lack of memory."""
    load, fields = x.__reduce__()
    return load(*fields)


def refusal(launcher, *arguments):
    """Caught at once, since Python 3.11 can lose an exception that leaves a frame."""
    try:
        launcher(None, 2.0, *arguments)
    except jt.ArgumentError as error:
        return error.cause


def make_cases():
    """Each is a call and its right result."""
    kernel, module = jt.kernel(SOURCE, options=["-DX"]), jt.module(SOURCE, headers={"a.h": ""})
    conv = jt.Genred("x * y", ["x = Vi(1)", "y = Vj(1)"], "Min_ArgMin", axis=1)
    x, keys, offsets = np.arange(1.0, 7), np.array([1, 0, 1, 0, 1, 0]), np.array([0, 2, 6])
    own, pieces, column = jt.asarray(x[::2]), [x[:2], x[2:]], x[:2, None]
    packed, groups = jt.Ragged.from_offsets(x, offsets), jt.group_by(keys, x)[1]
    spans = jt.Ragged.from_starts(jt.asarray(x), [2, 0], [6, 2])
    records = Records((4,), {"a": ("i1", 1), "b": ("i1", 0)}, np.arange(8, dtype="i1"))
    records = records[["a", "b"]][::2]
    records.__array_interface__ = records.view(np.ndarray).__array_interface__
    exporter, many, split = Exporter(own), pieces * 20, [[1, 2], [3, 4, 5, 6]]

    def total(*arguments, launcher=None):
        out = array.array("d", [0])
        (launcher or kernel[1, 1])(out, *arguments)
        return out[0]

    return {
        "launch with a list": (lambda: total(2.0, x[::2], many), 86),
        "launch with a Ragged": (lambda: total(np.float32(2), own, packed), 10),
        "launch with a new Ragged": (lambda: total(np.int8(2), exporter, jt.Ragged(pieces)), 10),
        "forall": (lambda: total(2**70, x, [], launcher=kernel.forall(1, 1, 0)), 2**71),
        "refused reading": (lambda: refusal(kernel[1, 1], x, [x, None]), "argument-type"),
        "refused launch": (lambda: refusal(kernel[1, 1], keys, packed), "argument-dtype"),
        "from_offsets": (lambda: jt.Ragged.from_offsets(x, offsets), split),
        "piece": (lambda: spans[1], [1, 2]),
        "group_by": (lambda: jt.group_by(keys, x), [[0, 1], [[2, 4, 6], [1, 3, 5]]]),
        "ungroup": (lambda: groups.ungroup(), x.tolist()),
        "sum": (lambda: spans.sum(), [18, 3]),
        "sum into out": (lambda: packed.sum(skipna=False, out=np.empty(4)[::2]), [3, 18]),
        "cumsum": (lambda: spans.cumsum(), [[3, 7, 12, 18], [1, 3]]),
        "pairwise": (lambda: conv(column, column), [[[1], [2]], [[0], [0]]]),
        "pairwise in a context": (lambda: conv(column, column, backend="CPU")[0], [[1], [2]]),
        "zeros": (lambda: jt.zeros((1, 2), "int8", "cpu").numpy(), [[0, 0]]),
        "records": (lambda: jt.asarray(records), [[1, 0], [5, 4]]),
        "pickled Array": (lambda: unpickled(own), [1, 3, 5]),
        "pickled Ragged": (lambda: unpickled(spans), split[::-1]),
        "pickled Kernel": (lambda: unpickled(kernel).__reduce__() == kernel.__reduce__(), True),
        "pickled Module": (lambda: repr(unpickled(module)["total"]), "<jitney.Kernel total>"),
        "DLPack export": (lambda: jt.asarray(exporter), [1, 3, 5]),
        "array interface": (lambda: own.__array_interface__["strides"], [16]),
        "Arrow": (lambda: jt._core.from_arrow(*packed.__arrow_c_array__()), split),
    }


def plain(x):
    if isinstance(x, jt.Array):
        x = x.numpy()
    if isinstance(x, np.ndarray):
        x = x.tolist()
    return list(map(plain, x)) if isinstance(x, tuple | list | jt.Ragged) else x


def with_failure(call, index):
    """The call's result or exception, or ENDED if it makes too few allocations."""
    gc.collect()  # empties the free lists, which would hide allocations
    _testcapi.set_nomemory(index, index + 1)
    try:
        outcome = call()
        try:
            object(), object(), object(), object()
        except MemoryError:
            return ENDED
        return outcome
    except Exception as error:
        return error
    finally:
        _testcapi.remove_mem_hooks()


def wrong_outcomes(name, call, right):
    for index in itertools.count():
        outcome = with_failure(call, index)
        if outcome is ENDED:
            assert index, f"{name} allocates nothing"
            return
        if (
            isinstance(outcome, MemoryError)
            or getattr(outcome, "cause", "") == "host-out-of-memory"
        ):
            continue
        if isinstance(outcome, Exception):
            yield f"{name}, allocation {index}: {''.join(traceback.format_exception(outcome))}"
        elif plain(outcome) != right:
            yield f"{name}, allocation {index}: gave {plain(outcome)}"


def nested_code(code):
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from nested_code(constant)


def spare_nested_code():
    """Where Python 3.12 cannot allocate a function, such as a generator expression's, it drops one
    reference too many to the code. These are there to be lost."""
    functions = [x for x in gc.get_objects() if isinstance(x, types.FunctionType)]
    spares = [code for function in functions for code in nested_code(function.__code__)] * 1000
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(spares))


def run():
    """Prints each outcome that is neither right nor a lack of memory."""
    cases = make_cases()
    for name, (call, right) in cases.items():
        assert plain(call()) == right, name
    spare_nested_code()
    gc.collect()
    gc.freeze()  # so that each of the many collections is quick
    for name, case in cases.items():
        for outcome in wrong_outcomes(name, *case):
            print(outcome)
