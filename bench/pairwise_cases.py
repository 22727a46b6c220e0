"""What the pairwise benchmarks measure. Points are usually uniform in the unit cube."""

from collections.abc import Callable
from typing import Any, NamedTuple

SHARPNESS = 1.5
NEIGHBOURS = 10


class Formula(NamedTuple):
    text: str  # of the points x and y, the weights b and the sharpness g
    dense: Callable[[Any, Any], Any]  # one row's value for each column, from x and y as tensors
    reduction: str = "Sum"  # for a sum or a softmax, b weighs `dense`; a log-sum-exp adds it


def squared(x: Any, y: Any) -> Any:
    return (x - y).square().sum(-1, keepdim=True)


def manhattan(x: Any, y: Any) -> Any:
    return (x - y).abs().sum(-1, keepdim=True)


def radial(profile: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x, y: profile(SHARPNESS * squared(x, y).sqrt())


def gaussian(x: Any, y: Any) -> Any:
    return (-SHARPNESS * squared(x, y)).exp()


R = "(g * Norm2(x - y))"
FORMULAS = {
    "Gaussian sum": Formula("Exp(-g * SqDist(x, y)) * b", gaussian),
    "Log-sum-exp": Formula(
        "b - g * SqDist(x, y)", lambda x, y: -SHARPNESS * squared(x, y), "LogSumExp"
    ),
    "10 nearest": Formula("SqDist(x, y)", squared, "ArgKMin"),
    "Nearest": Formula("SqDist(x, y)", squared, "ArgMin"),
    "Nearest in L1": Formula("Sum(Abs(x - y))", manhattan, "ArgMin"),
    "Laplacian": Formula(f"Exp(-{R}) * b", radial(lambda r: (-r).exp())),
    "Laplacian in L1": Formula(
        "Exp(-g * Sum(Abs(x - y))) * b", lambda x, y: (-SHARPNESS * manhattan(x, y)).exp()
    ),
    "Matérn 3/2": Formula(
        f"(IntCst(1) + {R}) * Exp(-{R}) * b", radial(lambda r: (1 + r) * (-r).exp())
    ),
    "Matérn 5/2": Formula(
        f"(IntCst(1) + {R} + Square({R}) / IntCst(3)) * Exp(-{R}) * b",
        radial(lambda r: (1 + r + r * r / 3) * (-r).exp()),
    ),
    "Cauchy": Formula(
        "b / (IntCst(1) + g * SqDist(x, y))", lambda x, y: 1 / (1 + SHARPNESS * squared(x, y))
    ),
    "Inverse multiquadric": Formula(
        "Rsqrt(g + SqDist(x, y)) * b", lambda x, y: (SHARPNESS + squared(x, y)).rsqrt()
    ),
    "Energy distance": Formula(f"-{R} * b", radial(lambda r: -r)),
    "Gaussian's gradient": Formula(
        "Exp(-g * SqDist(x, y)) * b * (y - x)", lambda x, y: gaussian(x, y) * (y - x)
    ),
    "Attention": Formula(
        "g * (x | y)", lambda x, y: SHARPNESS * (y @ x)[:, None], "SumSoftMaxWeight"
    ),
}
ONLINE, MULTISCALE = "Online Sinkhorn with gradient", "Multiscale Sinkhorn"
CLUSTERS, SUBSPACE = "three tight clusters", "in a subspace of 8 dimensions"


class Case(NamedTuple):
    name: str  # of a formula, or one of the two losses
    rows: int
    columns: int
    dim: int
    target: float = 1
    dtype: str = "float32"
    batches: int = 1
    sides: int = 1  # right-hand ones: the length of b
    precision: str = "full"
    cloud: str = ""

    def __str__(self) -> str:
        parts = [self.name, f"{self.rows:,} x {self.columns:,}", f"D={self.dim}"]
        parts += [self.dtype] * (self.dtype != "float32")
        parts += [f"{self.batches} batches"] * (self.batches > 1)
        parts += [f"{self.sides} right-hand sides"] * (self.sides > 1)
        parts += [self.cloud] * bool(self.cloud)
        return ", ".join(parts + [self.precision] * (self.precision != "full"))


MAIN = [
    Case("Gaussian sum", 100, 100, 3, target=8),
    Case("Gaussian sum", 10**4, 10**4, 3, target=5),
    Case("Gaussian sum", 10**5, 10**5, 3, target=1.45),
    Case("Gaussian sum", 10**6, 10**6, 3, target=1.3),
    Case("Gaussian sum", 100, 10**7, 3, target=10),
    Case("Gaussian sum", 10**5, 10**5, 16, target=1.5),
    Case("Gaussian sum", 10**5, 10**5, 64, target=4),
    Case("Log-sum-exp", 10**5, 10**5, 3, target=1.7),
    Case("Log-sum-exp", 10**5, 10**5, 64, target=4),
    Case("10 nearest", 10**5, 10**5, 3, target=2),
    Case("10 nearest", 10**4, 10**6, 128, target=8),
]
SINKHORN = [
    Case(ONLINE, 10**4, 10**4, 3, target=2.5),
    Case(ONLINE, 10**5, 10**5, 3, target=1.6),
    Case(ONLINE, 2 * 10**4, 2 * 10**4, 64, target=4),
    Case(MULTISCALE, 10**6, 10**6, 3, target=1.5),
]
IN_TF32 = Case(ONLINE, 2 * 10**4, 2 * 10**4, 64, precision="tf32")
OTHERS = [
    Case("Laplacian", 10**5, 10**5, 3),
    Case("Laplacian in L1", 50_000, 50_000, 10),
    Case("Matérn 3/2", 10**5, 50_000, 3),
    Case("Matérn 5/2", 30_000, 10**5, 5),
    Case("Cauchy", 10**5, 10**5, 2),
    Case("Inverse multiquadric", 70_000, 70_000, 3),
    Case("Energy distance", 20_000, 200_000, 3),
    Case("Gaussian's gradient", 50_000, 50_000, 3),
    Case("Gaussian sum", 50_000, 50_000, 3, dtype="float64"),
    Case("Log-sum-exp", 30_000, 30_000, 3, dtype="float64"),
    Case("Gaussian sum", 1000, 1000, 3, batches=256),
    Case("Log-sum-exp", 5000, 3000, 7, batches=16),
    Case("Gaussian sum", 60_000, 60_000, 7),
    Case("Gaussian sum", 50_000, 50_000, 37),
    Case("Log-sum-exp", 30_000, 30_000, 101),
    Case("Gaussian sum", 10**5, 10**5, 3, sides=16),
    Case("Gaussian sum", 50_000, 50_000, 3, sides=64),
    Case("Attention", 30_000, 30_000, 32, sides=32),
    Case("Nearest", 10**6, 1000, 16),
    Case("Nearest in L1", 50_000, 50_000, 33),
]
# Many pairs are too close for matrix tiles, or the vectors too long for a thread's registers.
HARD = [
    Case("Gaussian sum", 10**5, 10**5, 64, cloud=SUBSPACE),
    Case("Gaussian sum", 10**5, 10**5, 64, cloud=CLUSTERS),
    Case("10 nearest", 10**4, 10**6, 128, cloud=CLUSTERS),
    Case("10 nearest", 10**4, 60_000, 784),
]
ON_CPU = [
    Case("Gaussian sum", 10**4, 10**4, 3, target=3),
    Case("Log-sum-exp", 10**4, 10**4, 3, target=3),
]
