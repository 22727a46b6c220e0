"""Every reduction's values: ordinary ones, ties, NaN and infinities, and the accuracy of sums."""

import itertools

import numpy as np
import pytest

import jitney as jt

from support.folds import DTYPES, ONE_OF_EACH_KIND, REDUCTIONS, Fold, cast

INF, NAN = np.inf, np.nan


def test_keops_installation_check(schedule):
    x, y = np.arange(1.0, 10).reshape(3, 3), np.arange(3.0, 9).reshape(2, 3)
    genred = jt.Genred("SqNorm2(x-y)", ["x = Vi(3)", "y = Vj(3)"])
    assert schedule.run(genred, x, y).tolist() == [[63], [90]]


@pytest.mark.parametrize("scale", ["5", "5.0", "s"])
def test_a_scale_as_an_integer_a_float_or_a_parameter(schedule, scale, rng):
    schedule.sample(scale, loops=["5", "5.0", "s"])
    point = rng.normal(size=(1, 1000)).astype("float32")
    aliases = ["x = Vi(1000)", "y = Vj(1000)", "s = Pm(1)"]
    genred = jt.Genred(f"Exp(-Sum(Abs(x - y)) / {scale})", aliases)
    assert schedule.run(genred, point, point, np.float32([5])).tolist() == [[1]]


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_each_reduction_type_and_axis(schedule, reduction, rng):
    schedule.sample(reduction, loops=REDUCTIONS[::2], lanes=REDUCTIONS[1::2])
    turn = REDUCTIONS.index(reduction)
    for axis, dtype in schedule.choose(itertools.product([0, 1], DTYPES), 5 * turn // 2):
        fold = Fold(reduction, dtype, axis, dim=1 + (turn + axis) % 3)
        for rows, columns in (11, 301), (5, 2), (3, 0), (0, 3), *[(600, 70)] * schedule.exhaustive:
            fold.check(schedule, fold.data(rng, rows, columns))


def awkward_columns(rng, columns):
    """A batch of columns, with the special value at places that open and close tiles."""
    places = [at for at in (0, 1, 8, 16, 64, 256, 1024, columns - 1) if at < columns]
    patterns = []
    for special in -INF, INF, NAN:
        for where in [*places, places[::2], np.s_[:], np.s_[:-1], np.s_[1:], np.s_[: columns // 2]]:
            patterns.append(rng.integers(-3, 4, columns).astype(float))
            patterns[-1][where] = special
    patterns += [rng.choice(values, columns) for values in ([-INF, INF, 0], [-INF, NAN], [2.0])]
    patterns += [rng.choice([-1, 1]) * np.arange(columns) * 64.0, np.full(columns, -1e5)]
    return np.array(patterns)[..., None]


@pytest.mark.parametrize(
    "reduction", [*ONE_OF_EACH_KIND, "Max_ArgMax", "LogSumExp", "SumSoftMaxWeight+weight"]
)
def test_infinities_nan_and_ties(schedule, reduction, rng):
    sample = [*ONE_OF_EACH_KIND, "LogSumExp"]
    schedule.sample(reduction, loops=sample, lanes=sample)
    for dtype in ["float32", "float64"] if schedule.exhaustive else ["float32"]:
        fold = Fold(reduction, dtype)
        for columns in 2, 70, 2100:
            b = cast(awkward_columns(rng, columns), dtype).repeat(fold.dim, -1)
            x, y, p, _, *w = fold.data(rng, 2, columns)
            with np.errstate(invalid="ignore"):
                fold.check(schedule, [x, 0 * y, p, b, *w])


def test_quotients_at_the_ends_of_the_range(schedule):
    a, b = np.float32([[1e-40, 3e38, 1, 0, 5], [3e-41, 2e38, -1, 1e-42, 1e-3]])
    genred = jt.Genred(
        "Concat(a / (b + y), a / (1 + (b + y)))", ["a = Vi(1)", "b = Vi(1)", "y = Vj(1)"], axis=1
    )
    plain, offset = schedule.run(genred, a[:, None], b[:, None], np.zeros((1, 1), "float32")).T
    np.testing.assert_allclose(plain, a.astype(float) / b, 1e-6)
    np.testing.assert_allclose(offset[2:], [INF, 0, 5 / 1.001], 1e-6)


def test_log_sum_exp_of_products_whose_rounding_error_is_large(schedule, rng):
    x, y = (rng.uniform(1e5, 2e5, (count, 1)).astype("float32") for count in (40, 70))
    log_sum_exp = jt.Genred("x * y", ["x = Vi(1)", "y = Vj(1)"], "LogSumExp", axis=1)
    np.testing.assert_allclose(schedule.run(log_sum_exp, x, y), x.astype("f8") * y.max(), 1e-6)


def test_log_sum_exp_of_exponents_that_keep_rising(schedule, rng):
    """The shift may lag, but a row whose one great term is 0 must not pay for that."""
    steps = np.array([1e-4, 1e-2, 0.1, 0.3, 1, 3, 30])[:, None] * rng.random((7, 3000))
    b = steps.cumsum(1)
    b = (b - b[:, -1:]).astype("float32")
    zeros = [np.zeros(shape, "float32") for shape in [(1, 3), (b.shape[1], 3), 1]]
    result = schedule.run(Fold("LogSumExp").genred, *zeros, b[..., None])[:, 0, 0]
    np.testing.assert_allclose(result, np.logaddexp.reduce(b.astype(float), 1), 3e-6, 2e-7)


def test_log_sum_exp_in_figures(schedule):
    rows = [
        [-INF, 0, 0],
        [-INF] * 3,
        [INF, 1, INF],
        [-INF, INF, 0],
        [1e4] * 3,
        [-1e30, -3e38, -INF],
    ]
    zeros = [np.zeros(shape, "float32") for shape in [(1, 3), (3, 3), 1]]
    result = schedule.run(
        Fold("LogSumExp+weight").genred,
        *zeros,
        np.float32(rows)[..., None],
        np.ones((3, 2), "float32"),
    )
    expected = [np.log(2), -INF, INF, INF, 1e4 + np.log(3), -1e30]
    np.testing.assert_allclose(result[:, 0, 0], expected, 1e-6)


@pytest.mark.parametrize("k", [1, 10, 33, 300])
def test_k_minima_of_more_and_fewer_columns_than_k(schedule, k, rng):
    schedule.sample(k, lanes=[33])
    fold = Fold("KMin_ArgKMin", dim=1, k=k)
    for columns in k - 1, k, k + 1, 3000:
        fold.check(schedule, fold.data(rng, 9, columns))


SCHEMES = {
    "direct": {"sum_scheme": "direct_sum"},
    "kahan": {"sum_scheme": "kahan_scheme"},
    "double": {"dtype_acc": "float64"},
}


@pytest.mark.parametrize("reduction", ["Sum", "LogSumExp+weight"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_sum_schemes_agree_on_ordinary_and_infinite_terms(schedule, scheme, reduction, rng):
    schedule.sample(reduction, loops=["Sum"])
    fold = Fold(reduction, **SCHEMES[scheme])
    fold.check(schedule, fold.data(rng, 9, 3000))
    x, y, p, _, *w = fold.data(rng, 2, 70)
    b = cast(awkward_columns(rng, 70), "float32").repeat(fold.dim, -1)
    with np.errstate(invalid="ignore"):
        fold.check(schedule, [x, 0 * y, p, b, *w])


def test_careful_sums_are_more_accurate(schedule, rng):
    """Errors are in units of float32's last place, where rounding the true sum costs 0.5."""
    schedule.sample("Sum", loops=["Sum"])
    b = rng.uniform(0.1, 0.1001, (8, 200_000, 2)).astype("float32")
    zeros = [np.zeros(shape, "float32") for shape in [(1, 3), (b.shape[1], 3), 1]]
    exact = b.sum(1, "float64", keepdims=True)
    error = {}
    for scheme, options in {**SCHEMES, "block": {}}.items():
        sums = schedule.run(Fold("Sum", **options).genred, *zeros, b)
        error[scheme] = np.max(np.abs(sums - exact) / np.spacing(sums))
    assert error["double"] <= 0.5001 and error["kahan"] <= 1.5 and error["block"] <= 64, error
    assert error["kahan"] < error["direct"], error


def test_a_sum_in_double_survives_cancellation(schedule):
    schedule.sample("Sum", loops=["Sum"])
    b = np.float32([2**30, *[1] * 5000, -(2**30)])[:, None].repeat(2, 1)
    zeros = [np.zeros(shape, "float32") for shape in [(1, 3), (len(b), 3), 1]]
    genred = Fold("Sum", **SCHEMES["double"]).genred
    assert schedule.run(genred, *zeros, b).tolist() == [[5000, 5000]]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_terms_are_added_in_float32(schedule, dtype):
    schedule.sample(dtype, loops=["float16"])
    arrays = [np.zeros((1, 3)), np.zeros((8192, 3)), np.zeros(1), np.ones((8192, 2))]
    sums = schedule.run(Fold("Sum", dtype).genred, *(cast(x, dtype) for x in arrays))
    assert sums.astype(float).tolist() == [[8192, 8192]]


@pytest.mark.parametrize("dim", [3, 64])
def test_clouds_far_from_the_origin(schedule, dim, rng):
    """Expanding the square would lose every digit here."""
    schedule.sample(dim, loops=[64], lanes=[3])
    x, y = ((1000 + rng.normal(0, 0.1, (n, dim))).astype("float32") for n in (70, 300))
    y[:70:2] = x[::2]
    squares = ((x[:, None].astype(float) - y) ** 2).sum(-1)
    aliases = [f"x = Vi({dim})", f"y = Vj({dim})"]
    cases = [
        ("Exp(-SqDist(x, y) * 8)", "Sum", np.exp(-8 * squares).sum(1)),
        ("Norm2(x - y)", "Min", np.sqrt(squares.min(1))),
        ("-SqDist(x, y) / 0.01", "LogSumExp", np.logaddexp.reduce(-100 * squares, 1)),
    ]
    for formula, reduction, expected in schedule.choose(cases, dim):
        result = schedule.run(jt.Genred(formula, aliases, reduction, 1), x, y)
        np.testing.assert_allclose(result[:, 0], expected, 2e-5, 2e-5 * (reduction == "LogSumExp"))


@pytest.mark.parametrize("reduction", ["Sum", "LogSumExp+weight"])
def test_the_same_bits_on_every_run(schedule, reduction, rng):
    fold = Fold(reduction)
    for rows, columns in (3, 50_000), (700, 900):
        arrays = [rng.random(x.shape, "float32") for x in fold.data(rng, rows, columns)]
        assert len({schedule.run(fold.genred, *arrays).tobytes() for _ in range(5)}) == 1
