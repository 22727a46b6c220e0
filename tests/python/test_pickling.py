"""Pickles, deep copies and Dask's tokens. test_pickled_sources.py covers headers."""

import copy
import ctypes
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import jitney as jt
import jitney.keops.numpy

from support.children import run_probe, run_python
from support.genred import ALIASES, GAUSSIAN, dense_gaussian, gaussian, inputs
from support.libraries import LIBRARIES, library
from support.standin_gpu import variables_for

SHAPES = """
__global__ void shapes(long* out) {
    extern __shared__ long staged[];
    if (threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y) return;
    staged[0] = SEED;
    out[0] = staged[0], out[1] = gridDim.x, out[2] = gridDim.y;
    out[3] = blockDim.x, out[4] = blockDim.y;
}"""
LINE = """
__constant__ double coef[2] = {1, 0};
__device__ long calls;
__device__ const long limit = 5;
template <class T> __global__ void line(T* x) { x[0] = coef[0] * x[0] + coef[1]; calls++; }
__global__ void count(long* out) { out[0] = calls; }
"""
SAMPLE = Path(__file__).with_name("pickles") / "version-1.pickle"


def pickled(x, protocol=None):
    return pickle.loads(pickle.dumps(x, protocol))


def through_a_message(x):
    """As Dask sends it: the arrays' buffers apart, and at odd addresses."""
    buffers = []
    head = pickle.dumps(x, 5, buffer_callback=buffers.append)
    return pickle.loads(head, buffers=[memoryview(bytearray(b"-" + b.raw()))[1:] for b in buffers])


@pytest.fixture(params=[pickled, copy.deepcopy, through_a_message], ids=lambda f: f.__name__)
def clone(request):
    return request.param


def shapes():
    return jt.kernel(SHAPES, options=["-D", "SEED=7"])


def seen_by(launch):
    out = np.zeros(5, "int64")
    launch(out)
    return out.tolist()


def line_module(device="cpu"):
    module = jt.module(LINE)
    module["line<double>"]
    module.variable("coef", device).copy_from([3, 4])
    return module


def applied(line, value, device="cpu"):
    x = jt.asarray(np.array([value]), device)
    line[1, 1](x)
    return x.numpy()[0]


def test_kernels_and_launchers_keep_their_options_and_shapes(clone):
    assert seen_by(clone(shapes())[2, 3, None, 8]) == [7, 2, 1, 3, 1]
    assert seen_by(clone(shapes()[(2, 3), (4, 5), None, 8])) == [7, 2, 3, 4, 5]
    assert seen_by(clone(shapes().forall(100, 32, shared=8))) == [7, 4, 1, 32, 1]
    chosen = shapes().forall(1000, shared=8)
    assert seen_by(clone(chosen)) == seen_by(chosen)


def test_a_kernel_keeps_its_name_and_device(clone):
    assert applied(clone(jt.kernel(LINE, "line<double>")), 2.0) == 2
    with pytest.raises(jt.ArgumentError, match="device-unknown"):
        clone(jt.kernel("__global__ void k() {}", device="abacus"))[1, 1]()


def test_a_launcher_with_a_stream_is_refused():
    with pytest.raises(jt.ArgumentError, match="pickle-refused"):
        pickle.dumps(shapes()[1, 1, 0])


def test_a_module_takes_its_variables_along_and_its_kernels_share_them(clone, device):
    original = line_module(device)
    original.variable("limit", device)
    module, line, count = clone((original, original["line<double>"], original["count"]))
    assert applied(line, 2.0, device) == 10
    module.variable("coef", device).copy_from([1, 1])
    assert applied(line, 2.0, device) == 3
    assert applied(count, 0, device) == 2
    assert (
        applied(original["count"], 0, device),
        applied(original["line<double>"], 2.0, device),
    ) == (0, 10)


def test_a_kernel_outlives_its_module_and_takes_the_latest_values():
    module = line_module()
    line, coef = module["line<double>"], module.variable("coef", "cpu")
    del module
    coef.copy_from([5, 6])
    assert applied(pickled(pickled(line)), 2.0) == 16


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "bfloat16", "complex128", "i1,f8"])
@pytest.mark.parametrize("shape", [(), (0, 3), (4, 6)])
def test_an_array_comes_back_as_a_copy(clone, device, dtype, shape, rng):
    if dtype == "bfloat16":
        pytest.importorskip("ml_dtypes")
    source = rng.integers(2, size=shape).astype(np.dtype(dtype, align=True))
    source = source[::-1, ::2] if shape else np.array(source)
    original = jt.asarray(source, device)
    twin = clone(original)
    assert (twin.shape, twin.dtype, twin.device) == (source.shape, source.dtype, original.device)
    assert (twin.numpy() == source).all()
    twin.copy_from(np.zeros_like(source))
    assert (original.numpy() == source).all()


def test_an_array_needs_no_numpy_and_no_protocol_in_particular():
    run_python("""
        import array, pickle, sys
        sys.modules["numpy"] = None
        import jitney as jt
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            twin = pickle.loads(pickle.dumps(jt.asarray(array.array("f", [1, 2])), protocol))
            out = array.array("f", [0, 0])
            jt.asarray(out).copy_from(twin)
            assert out.tolist() == [1, 2]
    """)


def pieces_of(ragged):
    return [jt.asarray(piece).numpy().tolist() for piece in ragged]


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize("layout", ["pieces", "offsets", "stops", "lengths"])
def test_a_ragged_keeps_its_pieces_in_any_layout(clone, name, layout, rng):
    make, data = library(name).make, rng.normal(size=(9, 2)).astype("float32")
    starts, stops = np.array([1, 4, 4], "int32"), np.array([4, 4, 8], "int32")
    original = {
        "pieces": lambda: jt.Ragged([make(data[1:4]), make(data[4:8])]),
        "offsets": lambda: jt.Ragged.from_offsets(make(data), [1, 4, 4, 8]),
        "stops": lambda: jt.Ragged.from_starts(make(data), make(starts[::-1]), make(stops[::-1])),
        "lengths": lambda: jt.Ragged.from_starts(make(data), make(starts), lengths=[5, 0, 2]),
    }[layout]()
    twin = clone(original)
    assert pieces_of(twin) == pieces_of(original)
    # JAX unpickles any array onto its default device, and a Ragged must stay with those beside it.
    beside = clone(make(data)) if name.startswith("jax") else original[0]
    assert jt.asarray(twin[0]).device == jt.asarray(beside).device
    assert [hasattr(twin, part) for part in ("data", "offsets", "order")] == [
        layout != "pieces",
        layout == "offsets",
        False,
    ]


def test_pieces_stay_together_where_a_library_unpickles_onto_another_device(build_dir):
    program = f"""
        from support.standin_gpu import StandIn
        standin = StandIn({str(build_dir)!r}, "cuda")
        import pickle, numpy as np

        class LikeJax(np.ndarray):
            def __reduce_ex__(self, protocol):
                return jt.asarray, (np.array(self), "cuda:1")

        stays, moves = np.arange(2.0), np.arange(3.0).view(LikeJax)
        for pieces, device in ([stays, moves], "cpu"), ([moves, stays], "cuda:1"):
            twin = [jt.asarray(piece) for piece in pickle.loads(pickle.dumps(jt.Ragged(pieces)))]
            assert [piece.device for piece in twin] == [device] * 2
            assert [piece.numpy().tolist() for piece in twin] == [x.tolist() for x in pieces]
    """
    run_probe(program, **variables_for(build_dir, ["cuda"]))


def test_a_ragged_holds_what_was_recorded_and_no_address(clone):
    starts, data = np.array([0, 2]), (ctypes.c_double * 4)(1, 2, 3, 4)
    ragged = jt.Ragged.from_starts(data, starts, starts + 2)
    starts[:] = 1
    twin = clone(ragged)
    data[0] = 9
    assert pieces_of(twin) == [[1, 2], [3, 4]]
    assert copy.copy(ragged)[0].numpy()[0] == 9
    assert len(clone(jt.Ragged([]))) == len(clone(jt.Ragged.from_starts(data, [], []))) == 0


@pytest.mark.parametrize("name", LIBRARIES)
def test_groups_keep_their_order(clone, name, rng):
    make = library(name).make
    keys, values = rng.integers(5, size=20, dtype="int32"), rng.normal(size=20).astype("float32")
    _, groups = jt.group_by(make(keys), make(values))
    twin = clone(clone(groups))
    assert pieces_of(twin) == pieces_of(groups)
    assert (jt.asarray(twin.order).numpy() == keys.argsort(kind="stable")).all()
    assert (jt.asarray(twin.ungroup()).numpy() == values).all()
    if not name.startswith("numba"):
        assert type(twin.order) is type(groups.order)


def test_other_libraries_lists_come_back(clone):
    pa, ak = pytest.importorskip("pyarrow"), pytest.importorskip("awkward")
    lists = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
    for kind in (pa.list_(pa.float64()), pa.list_(pa.float64(), 2), pa.list_view(pa.float64())):
        assert pieces_of(clone(jt.Ragged(pa.array(lists, kind)[1:]))) == lists[1:]
    assert pieces_of(clone(jt.Ragged(ak.Array(lists)[::-1]))) == lists[::-1]


def test_views_of_one_tensor_are_stored_once_and_without_their_history(clone):
    torch = pytest.importorskip("torch")
    whole = torch.arange(100_000.0, requires_grad=True)
    ragged = jt.Ragged((2 * whole).split(1000))
    assert len(pickle.dumps(ragged)) < 2 * whole.nbytes
    twin = clone(ragged)
    assert twin[7].requires_grad
    assert torch.equal(twin[7], 2 * whole[7000:8000])


def test_formulas_keep_their_class_options_and_attributes(clone, rng):
    given = inputs(rng)
    for cls in (jt.Genred, jitney.keops.numpy.Genred):
        original = cls(GAUSSIAN, ALIASES, axis=1, enable_chunks=False)
        original.note = ["mine"]
        twin = clone(original)
        assert (type(twin), vars(twin)) == (cls, vars(original))
        np.testing.assert_allclose(twin(*given), dense_gaussian(*given))
    options = {"opt_arg": 4, "reduction_op": "ArgKMin", "use_fast_math": False}
    nearest = jt.Genred("SqDist(x, y)", ALIASES[:2], **options)
    assert vars(clone(nearest)) == vars(nearest)


def test_a_lazy_tensor_keeps_its_graph_and_which_variable_is_which(clone, rng):
    points, terms = rng.normal(size=(3000, 1)), rng.normal(size=1500).tolist()
    x = jt.LazyTensor(points[:, None, :])
    k = sum(terms, x * x)  # deeper than Python may recurse
    assert len(pickle.dumps(x)) < 1.5 * points.nbytes
    twin_k, twin_x = clone((k, x))
    assert (twin_k.shape, twin_k.formula) == (k.shape, k.formula)
    np.testing.assert_allclose(twin_k.grad(twin_x, 1.0).sum(1), 2 * points)


def test_lazy_tensors_of_every_kind_of_leaf(clone, rng):
    z = rng.normal(size=(2, 4, 1, 3)) + 1j * rng.normal(size=(2, 4, 1, 3))
    y, p = rng.normal(size=(5, 3)), np.array(2.0)
    k = (jt.LazyTensor(z) * jt.Vi(y).t() + jt.LazyTensor([1.0, 2, 3])) * jt.LazyTensor(p)
    waiting = clone(clone(k * jt.Vj(0, 1) * 0.5).sum(2))
    b = rng.normal(size=(5, 1))
    np.testing.assert_allclose(waiting(b), ((z * y + [1, 2, 3]) * b).sum(2))


def everything():
    """Made alike in every process."""
    _, groups = jt.group_by(np.array([2, 1, 2]), np.array([1.0, 2, 3]))
    x = jt.Vi(np.array([[1.0], [2]]))
    with pytest.raises(IndexError) as caught:
        groups[2]
    return {
        "kernel": jt.kernel('#include "a/b.h"', options=["-DSEED=7"], headers={"a/b.h": SHAPES}),
        "launcher": shapes()[(2, 3), (4, 5), None, 8],
        "forall": shapes().forall(100, 32, shared=8),
        "module": (module := line_module()),
        "line": module["line<double>"],
        "array": jt.asarray(np.array([[1, 2, 3]], "int16")),
        "pieces": jt.Ragged([np.ones(1), np.zeros(2)]),
        "starts": jt.Ragged.from_starts(np.arange(5.0), [3, 0], [5, 1]),
        "groups": groups,
        "genred": gaussian(),
        "keops": jitney.keops.numpy.Genred(GAUSSIAN, ALIASES, axis=1),
        "solve": jt.KernelSolve(GAUSSIAN, ALIASES, "b", axis=1),
        "lazy": x * jt.Pm([2.0]) + 0.5,
        "waiting": (x * jt.Vj(0, 1)).sum(1),
        "error": jt.CompileError("message", "compile-failed", "fix"),
        "piece error": caught.value,
    }


def check_everything(things):
    given = inputs(np.random.default_rng(), 5, 5)
    assert seen_by(things["kernel"][2, 3, None, 8]) == [7, 2, 1, 3, 1]
    assert seen_by(things["launcher"]) == [7, 2, 3, 4, 5]
    assert seen_by(things["forall"]) == [7, 4, 1, 32, 1]
    assert applied(things["line"], 2.0) == 10
    assert things["module"].variable("calls", "cpu").numpy() == 1
    assert (things["array"].dtype, things["array"].numpy().tolist()) == ("int16", [[1, 2, 3]])
    assert pieces_of(things["pieces"]) == [[1], [0, 0]]
    assert pieces_of(things["starts"]) == [[3, 4], [0]]
    assert pieces_of(things["groups"]) == [[2], [1, 3]]
    assert things["groups"].ungroup().tolist() == [1, 2, 3]
    for name in ("genred", "keops"):
        np.testing.assert_allclose(things[name](*given), dense_gaussian(*given))
    _, y, b, g = given
    a = things["solve"](y, y, b, g, alpha=1.0, eps=1e-12)
    np.testing.assert_allclose(dense_gaussian(y, y, a, g) + a, b, atol=1e-9)
    assert things["lazy"].sum(1).tolist() == [[2.5], [4.5]]
    assert things["waiting"](np.ones((3, 1))).tolist() == [[3], [6]]
    error = things["error"]
    assert (type(error), error.cause, error.fix) == (jt.CompileError, "compile-failed", "fix")
    assert isinstance(things["piece error"], IndexError)
    return True


def test_the_first_version_of_the_form_is_still_read():
    """The sample is pickle.dumps(everything(), 4) from that version. Never write it again."""
    assert check_everything(pickle.loads(SAMPLE.read_bytes()))


def test_a_later_version_is_refused():
    load, (version, *fields) = shapes().__reduce__()
    with pytest.raises(jt.ArgumentError, match="pickle-version"):
        load(version + 1, *fields)


def test_a_spawned_worker_takes_everything_and_its_errors_come_back():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(check_everything, everything()).result()
        with pytest.raises(jt.ArgumentError) as caught:
            pool.submit(shapes()[1, 1], np.zeros(5)).result()
    assert (caught.value.cause, caught.value.fix) == (
        "argument-dtype",
        "convert the array to int64",
    )


def test_unpickling_loads_no_driver_and_no_dask(build_dir):
    drivers = sorted({str(path.parent) for path in build_dir.glob("tests/**/libcuda.so.1")})
    for_a_gpu = jt.kernel(SHAPES, device="gpu")[1, 1], jt.module(LINE, device="gpu")["count"]
    program = f"""
        import pickle, sys
        pickle.loads({pickle.dumps((everything(), for_a_gpu))!r})
        maps = open("/proc/self/maps").read()
        print(*[name for name in ("libcuda", "libnvrtc", "libamdhip") if name in maps])
        print(*{{"dask", "distributed", "torch"}} & sys.modules.keys())
    """
    variables = {"LD_LIBRARY_PATH": drivers[0]} if drivers else {}
    assert run_python(program, **variables).stdout.split() == []


def tokens_of(things):
    tokenize = pytest.importorskip("dask.base").tokenize
    return {name: tokenize(thing, ensure_deterministic=True) for name, thing in things.items()}


def test_tokens_are_the_same_for_copies_and_in_other_processes(clone):
    tokens = tokens_of(everything())
    assert len(set(tokens.values())) == len(tokens)
    assert tokens == tokens_of(everything()) == tokens_of(clone(everything()))
    if clone is pickled:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            assert pool.submit(tokens_of, everything()).result() == tokens


def test_tokens_follow_the_contents():
    torch = pytest.importorskip("torch")
    module, x = line_module(), torch.ones(3, 1)
    things = {
        "line": module["line<double>"],
        "array": jt.asarray(x),
        "ragged": jt.Ragged([x]),
        "lazy": jt.Vi(x),
    }
    before = tokens_of(things)
    assert before == tokens_of(pickled(things))
    x[1] = 2
    module.variable("coef", "cpu").copy_from([0, 0])
    assert not set(before.values()) & set(tokens_of(things).values())
