"""Pairwise reductions beside NumPy's, on data whose formula is exact in float32."""

import os

import numpy as np
import pytest

import jitney as jt

from support.libraries import library

DTYPES = ["float32", "float64", "float16", "bfloat16"]
EXPONENTIAL = [
    "LogSumExp",
    "LogSumExp+weight",
    "SumSoftMaxWeight+weight",
    "SoftMax+weight",
    "Max_SumShiftExp",
    "Max_SumShiftExpWeight+weight",
]
EXTREMES = ["Min", "Max", "ArgMin", "ArgMax", "Min_ArgMin", "Max_ArgMax"]
REDUCTIONS = ["Sum", *EXTREMES, "KMin", "ArgKMin", "KMin_ArgKMin", *EXPONENTIAL]
ONE_OF_EACH_KIND = ["Sum", "Min_ArgMin", "KMin_ArgKMin", "LogSumExp+weight"]
TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 1e-3, "bfloat16": 8e-3}


class Schedule:
    def __init__(self, name):
        self.name = name
        self.library = library("torch-gpu" if name == "gpu" else "numpy")
        # Each kernel takes the host's compiler a second or two, so the CPU gets a sample.
        self.exhaustive = name == "gpu" or bool(os.environ.get("JITNEY_TEST_ALL"))

    def choose(self, cases, turn=0):
        """All of them, or one that differs between the CPU's two schedules."""
        cases = list(cases)
        return cases if self.exhaustive else [cases[(turn + (self.name == "lanes")) % len(cases)]]

    def sample(self, case, loops=(), lanes=()):
        """Skips a case that is not in this schedule's sample."""
        if not self.exhaustive and case not in (loops if self.name == "loops" else lanes):
            pytest.skip("runs on a GPU, or with JITNEY_TEST_ALL=1")

    def place(self, arrays):
        return [self.library.make(array) for array in arrays]

    def read(self, result):
        if isinstance(result, tuple):
            return tuple(map(self.read, result))
        return self.library.to_numpy(result)

    def run(self, genred, *arrays, **options):
        return self.read(genred(*self.place(arrays), **options))


def cast(array, dtype):
    if dtype == "bfloat16":
        from ml_dtypes import bfloat16 as dtype
    with np.errstate(over="ignore"):
        return np.asarray(array).astype(dtype)


def least(f, k):
    """The k least along axis -2. NaN never counts; unfilled places hold infinity and index 0."""
    filler = np.full((*f.shape[:-2], k, f.shape[-1]), np.inf)
    f = np.concatenate([np.where(np.isnan(f), np.inf, f), filler], -2)
    order = np.argsort(f, -2, kind="stable")[..., :k, :]
    values = np.take_along_axis(f, order, -2)
    return values, np.where(values == np.inf, 0, order)


def reduce_densely(name, f, weight=1.0, k=None, keep=True):
    """Reduces f, of the shape (..., rows, columns, dim), over the columns that `keep` marks."""
    if name == "Sum":
        return np.where(keep, f, 0).sum(-2)
    if name in EXTREMES or "KMin" in name:
        sign = -1 if "Max" in name else 1
        values, indices = least(np.where(keep, sign * f, np.inf), k or 1)
        shape = values.shape[:-1] if f.shape[-1] == 1 else values.shape
        shape = shape if k else values[..., 0, :].shape
        values, indices = sign * values.reshape(shape), indices.reshape(shape)
        return (values, indices) if "_" in name else indices if "Arg" in name else values
    with np.errstate(all="ignore"):
        f = np.where(keep, f, -np.inf)
        top = f.max(-2, keepdims=True, initial=-np.inf)
        terms = np.exp(f - np.where(np.isfinite(top), top, 0))
        top, sums = top[..., 0, :], (terms * weight).sum(-2)
        if name == "LogSumExp":
            return top + np.log(sums)
        return sums / terms.sum(-2) if "SoftMax" in name else np.concatenate([top, sums], -1)


class Fold:
    """A reduction of (x | y) * p + b, with the weight w. Whatever the axis, x has the result's rows
    and the others the columns. Tests share this formula so as to share its kernels."""

    def __init__(self, reduction, dtype="float32", axis=1, dim=None, k=3, length=3, **options):
        self.name, _, self.weighted = reduction.partition("+")
        self.dtype, self.k = dtype, k if "KMin" in reduction else None
        self.dim = 1 if reduction in EXPONENTIAL else dim or 2
        self.tolerance = TOLERANCES[dtype] if reduction in EXPONENTIAL else 0
        row, column = ("Vi", "Vj") if axis == 1 else ("Vj", "Vi")
        self.length = length
        aliases = [f"x = {row}({length})", f"y = {column}({length})"]
        aliases += ["p = Pm(1)", f"b = {column}({self.dim})"]
        if self.weighted:
            aliases.append(f"w = {column}(2)")
            options["formula2"] = "w"
        self.genred = jt.Genred(
            "(x | y) * p + b", aliases, self.name, axis, opt_arg=self.k, **options
        )

    def data(self, rng, rows, columns, batches=((),) * 5):
        """Multiples of a power of two: sums are exact in any order, and ties are common."""
        x, y, p, b, w = batches
        arrays = [
            rng.integers(-8, 9, (*x, rows, self.length)) / 4,
            rng.integers(-8, 9, (*y, columns, self.length)) / 4,
            rng.choice([0.5, -0.5, 1], (*p, 1)),
            rng.integers(-64, 65, (*b, columns, self.dim)) / 32,
            rng.integers(1, 64, (*w, columns, 2)) / 32,
        ]
        return [cast(array, self.dtype) for array in arrays[: 5 if self.weighted else 4]]

    def expect(self, arrays, keep=True):
        x, y, p, b, *w = (array.astype("float64") for array in arrays)
        f = (x @ y.swapaxes(-1, -2) * p[..., None])[..., None] + b[..., None, :, :]
        weight = w[0][..., None, :, :] if w else 1.0
        f = np.broadcast_arrays(f, weight[..., :1])[0] if w else f
        return reduce_densely(self.name, f, weight, self.k, keep)

    def compare(self, result, expected, note=""):
        if isinstance(expected, tuple):
            for pair in zip(result, expected, strict=True):
                self.compare(*pair, note)
            return
        note = f"{self.name} in {self.dtype}: {note}"
        dtype = "int64" if expected.dtype.kind == "i" else self.dtype
        assert (result.dtype.name, result.shape) == (dtype, expected.shape), note
        expected = expected if self.tolerance else cast(expected, dtype).astype("float64")
        np.testing.assert_allclose(
            result.astype("float64"), expected, self.tolerance, self.tolerance, err_msg=note
        )

    def check(self, schedule, arrays, keep=True, **options):
        result = schedule.run(self.genred, *arrays, **options)
        self.compare(result, self.expect(arrays, keep), [array.shape for array in arrays])


def random_ranges(rng, rows, columns, most_intervals=6):
    """One axis' three arrays, and their mask. Some rows are in no block, some blocks have no rows
    or no intervals, some intervals are empty, and neither blocks nor intervals are in order."""
    cuts = np.sort(rng.integers(rows + 1, size=9))
    blocks = np.stack([cuts[:-1], cuts[1:]], 1)[rng.permutation(8)[:6]]
    blocks = np.concatenate([blocks, [[cuts[3], cuts[3]]]])
    keep, intervals, ends = np.zeros((rows, columns, 1), bool), [], []
    for start, stop in blocks:
        cuts = np.sort(rng.integers(columns + 1, size=2 * rng.integers(most_intervals)))
        for first, last in [*rng.permutation(cuts.reshape(-1, 2)), (columns, columns)]:
            keep[start:stop, first:last] = True
            intervals.append((first, last))
        ends.append(len(intervals))
    return (blocks, np.array(ends), np.array(intervals)), keep
