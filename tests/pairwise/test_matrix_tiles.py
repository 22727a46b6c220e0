"""Long products on the matrix unit: on a GPU, and on the CPU's model of one."""

import numpy as np
import pytest

import jitney as jt

from support.children import run_python
from support.folds import cast, random_ranges, reduce_densely

DIM = 48


@pytest.fixture
def tiles(schedule):
    if schedule.name == "loops":
        pytest.skip("the CPU's own loops have no tiles")
    return schedule


def genred(formula, *more, dim=DIM, axis=1, **options):
    return jt.Genred(formula, [f"x = Vi({dim})", f"y = Vj({dim})", *more], axis=axis, **options)


def exact_distances(x, y):
    return ((x[..., None, :].astype("float64") - y[..., None, :, :]) ** 2).sum(-1)


def distances_as_keops_adds_them(x, y):
    total = np.zeros((len(x), len(y)), "float32")
    for gaps in (x[:, None] - y).T.astype("float64"):
        total = (total + gaps.T**2).astype("float32")
    return total.astype("float64")


def clouds(kind, rng, rows, columns, dim=DIM):
    points = rng.random((rows + columns, dim))
    if kind == "far from the origin":
        points += 1000
    elif kind == "far clusters":
        points += 300 * rng.normal(size=(3, dim))[rng.integers(3, size=len(points))]
    elif kind == "near duplicates":
        points = points[rng.integers(20, size=len(points))] + 1e-4 * rng.normal(size=points.shape)
    elif kind == "every degree of nearness":
        points += rng.uniform(0, 1, (len(points), 1)) * rng.normal(size=dim)
    return np.split(points.astype("float32"), [rows])


KINDS = [
    "a cube",
    "far from the origin",
    "far clusters",
    "near duplicates",
    "every degree of nearness",
]


def softmax_error(result, distances, sharpness, b):
    weights = -sharpness * (distances - distances.min(1, keepdims=True))
    expected = np.exp(weights) @ b / np.exp(weights).sum(1, keepdims=True)
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("exponent", [3, 300])
def test_as_accurate_as_differences(tiles, rng, kind, exponent):
    x, y = clouds(kind, rng, 400, 150)
    b = rng.normal(size=(150, 2)).astype("float32")
    exact = exact_distances(x, y)
    sharpness = np.float32([exponent / np.median(exact.min(1))])
    mean = genred(
        "-g * SqDist(x, y)", "g = Pm(1)", "b = Vj(2)", reduction_op="SoftMax", formula2="b"
    )
    exponents = (-sharpness * distances_as_keops_adds_them(x, y)).astype("float32")
    theirs = reduce_densely("SoftMax", exponents[..., None].astype("float64"), b)
    allowed = max(2 * softmax_error(theirs, exact, sharpness, b), 1e-5)
    assert softmax_error(tiles.run(mean, x, y, sharpness, b), exact, sharpness, b) <= allowed


def each_pair(tiles, formula, x, y, *more, axis=1, aliases=(), **options):
    """The formula's values for up to 32 rows on the reduced side, i along the first axis."""
    picks = np.eye(len(y if axis else x), 32, dtype=x.dtype)
    side = f"picks = V{'ij'[axis]}(32)"
    spread = genred(f"({formula}) * picks", *aliases, side, dim=x.shape[1], axis=axis, **options)
    values = tiles.run(spread, x, y, *more, picks)[:, : len(picks)]
    return values if axis else values.T


@pytest.mark.parametrize("dim", [DIM, 33, 64, 100, 128, 200, 2100])
def test_distances_of_any_length(tiles, rng, dim):
    tiles.sample(dim, lanes=[DIM, 100])
    for kind in KINDS:
        x, y = clouds(kind, rng, 45, 29, dim)
        x[:5] = y[:5]
        values = each_pair(tiles, "SqDist(x, y)", x, y)
        np.testing.assert_allclose(
            values, exact_distances(x, y), rtol=1.5e-7 * dim**0.5, err_msg=kind
        )


def test_long_sparse_points_have_no_error_that_their_pairs_share(tiles, rng):
    tiles.sample(784)
    x, y = (cast(0.3 * (rng.random((count, 784)) < 0.05), "float32") for count in (64, 32))
    errors = each_pair(tiles, "SqDist(x, y)", x, y) / exact_distances(x, y) - 1
    assert abs(errors.mean(1)).max() < 2e-7


def test_small_integers_have_exact_distances(tiles, rng):
    for levels in 2, 256:
        x, y = (cast(rng.integers(levels, size=(count, DIM)), "float32") for count in (45, 29))
        np.testing.assert_array_equal(each_pair(tiles, "SqDist(x, y)", x, y), exact_distances(x, y))


@pytest.mark.parametrize("precision", ["full", "tf32"])
def test_a_pair_has_the_same_bits_on_either_axis(tiles, rng, precision):
    """Otherwise the weights in a log-sum-exp's gradient would not add up to 1."""
    tiles.sample(precision, lanes=["full"])
    x, y = clouds("every degree of nearness", rng, 32, 27)
    by_rows, by_columns = (
        each_pair(tiles, "SqDist(x, y)", x, y, axis=axis, precision=precision) for axis in (1, 0)
    )
    np.testing.assert_array_equal(by_rows, by_columns)


@pytest.mark.parametrize("dim", [DIM, 100])
def test_gradients_at_a_small_blur(tiles, rng, dim):
    """Each row has one neighbour that counts, so its weight is 1 to within a rounding."""
    tiles.sample(dim, lanes=[100])
    torch = pytest.importorskip("torch")
    x, y = clouds("a cube", rng, 70, 50, dim)
    distances = np.sort(exact_distances(x, y), 1)
    x = x[distances[:, 1] - distances[:, 0] > 0.05]
    nearest = exact_distances(x, y).argmin(1)
    leaves = [torch.as_tensor(array).requires_grad_() for array in tiles.place([x, y])]
    genred("-512 * SqDist(x, y)", dim=dim, reduction_op="LogSumExp")(*leaves).sum().backward()
    by_x, by_y = -1024 * (x.astype("float64") - y[nearest]), np.zeros(y.shape)
    np.add.at(by_y, nearest, -by_x)
    for leaf, expected in zip(leaves, (by_x, by_y), strict=True):
        assert np.linalg.norm(leaf.grad.cpu().numpy() - expected) < 1e-6 * np.linalg.norm(expected)


def test_a_gradients_weights_add_up_beside_a_second_long_sum(tiles, rng):
    tiles.sample("two sums")
    torch = pytest.importorskip("torch")
    arrays = tiles.place([*clouds("a cube", rng, 40, 50, 64), *clouds("a cube", rng, 40, 50, 64)])
    x, y, u, v = map(torch.as_tensor, arrays)
    formula = "300 * (u | v) - 512 * SqDist(x, y)"
    log_sum_exp = genred(formula, "u = Vi(64)", "v = Vj(64)", dim=64, reduction_op="LogSumExp")
    log_sum_exp(x, y, u, v.requires_grad_()).sum().backward()
    np.testing.assert_allclose(v.grad.sum(0).cpu(), 300 * u.sum(0).cpu(), 5e-6)


@pytest.mark.parametrize(("dim", "length"), [(128, 8), (64, 128)])
def test_a_softmax_and_its_gradients_round_alike(tiles, rng, dim, length):
    """Where one neighbour has all the weight, TF32's error in the exponent must cancel."""
    tiles.sample(dim, lanes=[64])
    torch = pytest.importorskip("torch")
    x, y = clouds("a cube", rng, 40, 30, dim)
    distances = np.sort(exact_distances(x, y), 1)
    x = x[distances[:, 1] - distances[:, 0] > 0.1]
    b = rng.random((len(y), length), "float32")
    x_leaf, y_leaf, b_leaf = (torch.as_tensor(a).requires_grad_() for a in tiles.place([x, y, b]))
    softmax = genred(
        "-4096 * SqDist(x, y)",
        f"b = Vj({length})",
        dim=dim,
        reduction_op="SumSoftMaxWeight",
        formula2="b",
        precision="tf32",
    )
    softmax(x_leaf, y_leaf, b_leaf).sum().backward()
    counts = np.bincount(exact_distances(x, y).argmin(1), minlength=len(y))
    np.testing.assert_allclose(b_leaf.grad.cpu(), counts[:, None].repeat(length, 1), 1e-5, 1e-5)
    assert x_leaf.grad.abs().max() < 1  # what is left of terms of 10^5


def unit(points):
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


SPELLINGS = {
    "Sum(x * w * y)": lambda x, y, w: (x * w * y).sum(-1),
    "WeightedSqDist(w, x, y)": lambda x, y, w: (w * (x - y) ** 2).sum(-1),
    "SqNorm2((x - y) / w)": lambda x, y, w: (((x - y) / w) ** 2).sum(-1),
    "SqNorm2(y * w - x)": lambda x, y, w: ((y * w - x) ** 2).sum(-1),
    "Normalize(x) | Normalize(y)": lambda x, y, w: (unit(x) * unit(y)).sum(-1),
    "Sum(-Square(x - y) * Sum(x))": lambda x, y, w: -((x - y) ** 2).sum(-1) * x.sum(-1),
}


@pytest.mark.parametrize("formula", SPELLINGS)
def test_other_spellings(tiles, rng, formula):
    tiles.sample(formula, lanes=list(SPELLINGS)[:2])
    x, y = clouds("every degree of nearness", rng, 40, 32)
    for least_weight in (0.5, -1):
        w = rng.uniform(least_weight, 2, DIM).astype("float32")
        expected = SPELLINGS[formula](x[:, None].astype("float64"), y.astype("float64"), w)
        values = each_pair(tiles, formula, x, y, w, aliases=[f"w = Pm({DIM})"])
        np.testing.assert_allclose(values, expected, rtol=1e-5, atol=1e-6 * abs(expected).max())


@pytest.mark.parametrize("formula", ["SqDist(x, y)", "x | y"])
def test_numbers_at_the_ends_of_the_range(tiles, rng, formula):
    tiles.sample(formula, lanes=["SqDist(x, y)"])
    x, y = clouds("a cube", rng, 40, 1)
    x[[0, 7, 8, 9], 3] = np.nan, np.inf, -np.inf, 3e38
    reference = exact_distances if "Dist" in formula else lambda x, y: x.astype("float64") @ y.T
    norms_overflow = [(1e19, 1e17)] if "Dist" in formula else []
    for offset, scale in [(0, 1), (0, 1e-17), (0, 1e17), *norms_overflow]:
        with np.errstate(all="ignore"):
            far_x, far_y = (cast(offset + scale * points, "float32") for points in (x, y))
            expected = cast(reference(far_x, far_y), "float32")
        np.testing.assert_allclose(each_pair(tiles, formula, far_x, far_y), expected, rtol=2e-6)


def of_many_sizes(rng, count):
    """The unit's numbers have five bits of exponent. Every fifth point is unusual."""
    points = rng.normal(size=(count, DIM))
    sizes = 10.0 ** rng.uniform(-12, 6, (count, 1))
    return cast(np.where(np.arange(count)[:, None] % 5 == 3, sizes, 1) * points, "float32")


@pytest.mark.parametrize("formula", ["SqDist(x, y)", "x | y"])
def test_points_and_components_of_very_different_sizes(tiles, rng, formula):
    units = np.float32(2) ** rng.integers(-25, 26, DIM).astype("float32")
    for x, y in [
        (of_many_sizes(rng, 80), of_many_sizes(rng, 32)),
        (of_many_sizes(rng, 80) * units, of_many_sizes(rng, 32) / units),
    ]:
        gaps, products = x[:, None].astype("float64") - y, x[:, None].astype("float64") * y
        terms = gaps**2 if "Dist" in formula else products
        error = abs(each_pair(tiles, formula, x, y) - terms.sum(-1))
        assert (error <= 1e-6 * abs(terms).sum(-1)).all()


@pytest.mark.parametrize("formula", ["SqDist(x, y)", "x | y"])
def test_a_search_among_points_of_very_different_sizes(tiles, rng, formula):
    tiles.sample(formula, lanes=["x | y"])
    x, y = of_many_sizes(rng, 80), of_many_sizes(rng, 320)
    exact = exact_distances(x, y) if "Dist" in formula else x.astype("float64") @ y.T
    for size in (1e9, 0):  # with the huge ones, and without
        kept = np.linalg.norm(y, axis=1) < 10 + size
        values, _ = tiles.run(genred(formula, reduction_op="Max_ArgMax"), x, y[kept])
        np.testing.assert_allclose(values[:, 0], exact[:, kept].max(1), rtol=1e-4)


@pytest.mark.parametrize("dim", [DIM, 128, 150])
def test_nearest_neighbours_are_exact(tiles, rng, dim):
    """Small integers have exact distances and many ties, which go to the lowest index."""
    tiles.sample(dim, lanes=[DIM, 150])
    nearest = genred("SqDist(x, y)", dim=dim, reduction_op="KMin_ArgKMin", opt_arg=5)
    for apart, rows, columns in [
        (0, 140, 300),
        (5000, 40, 300),
        (0, 3, 1500),
        (0, 5, 3),
        (0, 5, 0),
    ]:
        centres = 4000 + apart * rng.integers(2, size=(3, dim))
        x, y = (
            cast(centres[np.arange(n) % 3] + rng.integers(3, size=(n, dim)), "float32")
            for n in (rows, columns)
        )
        expected = reduce_densely("KMin_ArgKMin", exact_distances(x, y)[..., None], k=5)
        for result, wanted in zip(tiles.run(nearest, x, y), expected, strict=True):
            np.testing.assert_array_equal(result, wanted)


def test_the_greatest_inner_product_among_near_ties(tiles, rng):
    """The products differ only in bits that the matrix unit does not read."""
    x = cast(rng.integers(-3, 4, (50, DIM)), "float32")
    y = cast(rng.choice([-1, 1], DIM) * 2**15 + rng.integers(-40, 41, (400, DIM)), "float32")
    y[17, 0] = np.nan
    expected = reduce_densely("Max_ArgMax", (x.astype("float64") @ y.T)[..., None])
    results = tiles.run(genred("x | y", reduction_op="Max_ArgMax"), x, y)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_batches_ranges_shares_and_strides(tiles, rng, dtype):
    tiles.sample(dtype, lanes=["float32"])
    total = genred("Exp(-SqDist(x, y) / 8) * b", "b = Vj(1)")

    def check(x_shape, y_shape, keep=True, width=DIM, part=np.s_[:], **options):
        x, y = (cast(rng.random((*shape, width)), dtype) for shape in (x_shape, y_shape))
        b = cast(rng.random((*y_shape, 1)), dtype)
        terms = np.exp(-exact_distances(x[..., part], y[..., part]) / 8)[..., None]
        expected = reduce_densely("Sum", terms * b[..., None, :, :], keep=keep)
        x, y, b = tiles.place([x, y, b])
        result = tiles.read(total(x[..., part], y[..., part], b, **options))
        np.testing.assert_allclose(result, expected, rtol=2e-6 if dtype == "float32" else 1e-3)

    for rows, columns in [(1, 1), (130, 290), (3, 2100), (4, 0)]:
        check([rows], [columns])
    check([2, 1, 35], [3, 40])
    triple, keep = random_ranges(rng, 300, 200)
    check([300], [200], keep, ranges=(*triple, *random_ranges(rng, 200, 300)[0]))
    if tiles.exhaustive:
        check([40], [40], width=2 * DIM, part=np.s_[::2])
        check([40], [40], width=DIM + 4, part=np.s_[1:-3])
        check([40], [40], width=DIM + 1, part=np.s_[:-1])


def test_tf32_is_used_only_when_asked_for(schedule):
    if schedule.name == "loops":
        pytest.skip("the CPU's own loops have no tiles")
    program = f"""
        import numpy as np, jitney.keops
        jitney.keops.install()
        from pykeops.numpy import Genred
        x, y = np.random.default_rng().random((2, 40, {DIM}), "float32")
        aliases = ["x = Vi({DIM})", "y = Vj({DIM})"]
        def error(**options):
            total = Genred("Square(SqDist(x, y))", aliases, axis=1, **options)
            result = total(x, y[:1], backend={"GPU" if schedule.name == "gpu" else "CPU"!r})[:, 0]
            return abs(result / ((x.astype(float) - y[0]) ** 2).sum(1) ** 2 - 1).max()
        print(error(), error(precision="full"))
    """
    run = run_python(program, JITNEY_KEOPS_PRECISION="tf32", JITNEY_LOG=1, JITNEY_CPU_WARP=32)
    rough, full = map(float, run.stdout.split())
    if schedule.name == "gpu" and "matrix tiles" not in run.stderr:
        pytest.skip("this GPU has no matrix unit")
    assert f"matrix tiles (tf32) for a squared distance of {DIM} terms" in run.stderr
    assert full < 2e-6 < rough < 3e-3


def test_an_unknown_precision_is_refused():
    with pytest.raises(jt.ArgumentError, match='no precision named "fp8"') as caught:
        genred("x | y", precision="fp8")
    assert caught.value.cause == "option-invalid"
