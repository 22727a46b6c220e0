"""GeomLoss as its users call it: geomloss_cases.py RESULTS SEED DEVICE DTYPE [--dense] CASE...

It runs on whichever pykeops it is given, and pickles what each case computed and who did the work.
All point clouds have three coordinates, so that the cases share formulas.
"""

import pickle
import sys
import time
from functools import partial

import numpy as np


class Inputs:
    def __init__(self, seed, device, dtype, dense):
        self.rng = np.random.default_rng(seed)
        self.device, self.dtype, self.dense = device, dtype, dense

    def tensor(self, values):
        import torch

        return torch.tensor(values.astype(self.dtype), device=self.device, requires_grad=True)

    def points(self, *shape):
        return self.rng.random((*shape, 3))

    def masses(self, *shape, axes=-1):
        """Each measure has mass 1, and some empty places."""
        masses = self.rng.random(shape) * (self.rng.random(shape) > 0.05)
        return masses / masses.sum(axes, keepdims=True)


def with_gradients(result, **inputs):
    import torch

    ramp = torch.linspace(1, 2, result.numel()).to(result).view_as(result)
    gradients = torch.autograd.grad(result, list(inputs.values()), ramp)
    return {"result": result, **dict(zip(inputs, gradients, strict=True))}


def samples(given, loss, backend, batch=(), **options):
    from geomloss import SamplesLoss

    a, x = given.tensor(given.masses(*batch, 300)), given.tensor(given.points(*batch, 300))
    b, y = given.tensor(given.masses(*batch, 211)), given.tensor(given.points(*batch, 211) ** 2)
    if backend == "multiscale":
        options["cluster_scale"] = 0.25 if loss == "sinkhorn" else 0.25 / options["blur"]
    result = SamplesLoss(loss, backend="tensorized" if given.dense else backend, **options)(
        a, x, b, y
    )
    if options.get("potentials"):
        return dict(zip("fg", result, strict=True))
    return with_gradients(result, a=a, x=x, b=b, y=y)


def images(given, shape, **options):
    from geomloss import sinkhorn_divergence

    axes = tuple(range(2, len(shape)))
    a, b = (given.tensor(given.masses(*shape, axes=axes) + 1e-6) for _ in "ab")
    return with_gradients(sinkhorn_divergence(a, b, **options), a=a, b=b)


def barycenter(given):
    from geomloss import ImagesBarycenter

    measures = given.tensor(given.masses(1, 3, 16, 16, axes=(2, 3)) + 1e-6)
    weights = given.tensor(np.array([[0.2, 0.3, 0.5]]))
    result = ImagesBarycenter(measures, weights, scaling_N=3, backward_iterations=2)
    return with_gradients(result, weights=weights)


def solve_sample(given, library, **options):
    from geomloss import _backends, ot

    make = given.tensor if library == "torch" else partial(np.asarray, dtype=given.dtype)
    x, y = make(given.points(300)), make(given.points(211) ** 2)
    _backends.keops_available = not given.dense  # it has no option for this
    solution = ot.solve_sample(x, y, reg=0.05, max_iter=20, **options)
    assert (solution.lazy_density is None) == given.dense
    found = {name: getattr(solution, name) for name in ("potential_a", "marginal_a", "marginal_b")}
    if library == "torch":
        return found | with_gradients(solution.value, x=x, y=y)
    return found | {"result": solution.value}


sinkhorn = partial(samples, loss="sinkhorn", blur=0.05)
CASES = {
    **{
        f"sinkhorn-p{p}-{name}": partial(sinkhorn, p=p, **options)
        for p in (1, 2)
        for name, options in {
            "online": {"backend": "online"},
            "unbalanced": {"backend": "online", "reach": 0.3},
            "potentials": {"backend": "online", "potentials": True, "debias": False},
            "batched": {"backend": "online", "batch": (3,)},
            "multiscale": {"backend": "multiscale"},
            "multiscale-unbalanced": {"backend": "multiscale", "reach": 0.3},
        }.items()
    },
    **{
        f"{loss}-{name}": partial(samples, loss=loss, blur=0.1, **options)
        for loss in ("gaussian", "laplacian", "energy")
        for name, options in {
            "online": {"backend": "online"},
            "potentials": {"backend": "online", "potentials": True},
            "batched": {"backend": "online", "batch": (3,)},
            "multiscale": {"backend": "multiscale", "truncate": 2},
        }.items()
    },
    "images-p1": partial(images, shape=(2, 1, 32, 32), p=1),
    "images-p2": partial(images, shape=(2, 1, 32, 32), p=2),
    "images-unbalanced": partial(images, shape=(1, 1, 32, 32), reach=0.3),
    "images-volumes": partial(images, shape=(1, 1, 8, 8, 8)),
    "images-barycenter": barycenter,
    "solve-torch": partial(solve_sample, library="torch"),
    "solve-numpy": partial(solve_sample, library="numpy"),
    "solve-unbalanced": partial(solve_sample, library="torch", unbalanced=0.5, debias=True),
}


def count_reductions(calls):
    """Appends to `calls` for every reduction that jitney runs."""
    from jitney import Genred

    call = Genred.__call__

    def counted(*args, **options):
        calls.append(None)
        return call(*args, **options)

    Genred.__call__ = counted


def main(path, seed, device, dtype, *names):
    calls, results = [], {}
    if "jitney" in sys.modules:
        count_reductions(calls)
    for name in [name for name in names if name != "--dense"]:
        calls.clear()
        found = CASES[name](Inputs([int(seed), *name.encode()], device, dtype, "--dense" in names))
        arrays = {
            key: x.detach().cpu().numpy() if hasattr(x, "detach") else np.asarray(x)
            for key, x in found.items()
        }
        results[name] = {"arrays": arrays, "jitney_reductions": len(calls)}
    used_keops = any(
        name.startswith("pykeops_cpp_") or name == "pykeops_nvrtc" for name in sys.modules
    )
    with open(path, "wb") as file:
        pickle.dump((used_keops, results), file)
    if "jitney" not in sys.modules and device != "cpu":
        time.sleep(0.2)  # PyTorch may abort if the exit comes just after a backward pass


if __name__ == "__main__":
    main(*sys.argv[1:])
