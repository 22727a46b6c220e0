"""One side of the pairwise benchmarks: a process for one library. In jitney's, `pykeops` is jitney.

It reads requests and writes replies, each a line of JSON.
"""

import functools
import json
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pairwise_cases import CLUSTERS, FORMULAS, MULTISCALE, NEIGHBOURS, SHARPNESS, Case, Formula

SAMPLED_ROWS = 32
SAMPLED_POINTS = 500
BURST_SECONDS = 0.05
CHUNK_PAIRS = 10**9
MOST_TERMS_FOR_GPU_2D = 10**10  # KeOps keeps a partial sum for every 192 of them

Run = Callable[[], Any]


def exact_row(formula: Formula, x: Tensor, y: Tensor, b: Tensor, result: Tensor) -> list[Tensor]:
    """The result and what it should be. Indices are compared by their distances, for near ties."""
    values = formula.dense(x, y)
    if formula.reduction == "Sum":
        return [result, (values * b).sum(0)]
    if formula.reduction == "LogSumExp":
        return [result, (values + b).logsumexp(0)]
    if formula.reduction == "SumSoftMaxWeight":
        return [result, (values.softmax(0) * b).sum(0)]
    assert len(result.unique()) == len(result), "a neighbour is repeated"
    return [values[result.long(), 0], values[:, 0].topk(len(result), largest=False).values]


def relative_error(result: Tensor, expected: Tensor) -> float:
    return ((result - expected).norm() / expected.norm()).item()


def error_on_sample(formula: Formula, result: Tensor, *arrays: Tensor) -> float:
    """Of the last batch item. Every side takes the same rows."""
    x, y, b, result = (array[-1] if array.dim() == 3 else array for array in (*arrays, result))
    x, y, b = x.double(), y.double(), b.double()
    rows = torch.linspace(0, len(x) - 1, SAMPLED_ROWS).long().tolist()
    found, expected = zip(*(exact_row(formula, x[i], y, b, result[i]) for i in rows), strict=True)
    return relative_error(torch.cat(found), torch.cat(expected))


def through_genred(
    case: Case, x: Tensor, y: Tensor, b: Tensor, backends: list[str]
) -> dict[str, Run]:
    from pykeops.torch import Genred

    formula = FORMULAS[case.name]
    options: dict[str, Any] = {
        "ArgKMin": {"opt_arg": NEIGHBOURS},
        "SumSoftMaxWeight": {"formula2": "b"},
    }
    options = options.get(formula.reduction, {})
    aliases = [f"x = Vi({case.dim})", f"y = Vj({case.dim})"]
    arguments = [x, y]
    if "Arg" not in formula.reduction:
        aliases += [f"b = Vj({case.sides})", "g = Pm(1)"]
        arguments += [b, x.new_full((*x.shape[:-2], 1), SHARPNESS)]
    reduce = Genred(formula.text, aliases, formula.reduction, axis=1, **options)
    return {backend: functools.partial(reduce, *arguments, backend=backend) for backend in backends}


def in_chunks(case: Case, x: Tensor, y: Tensor, b: Tensor) -> Tensor:
    """PyTorch's quickest way: one matrix product, and as few passes over it as can be."""
    reduction, norms, results = FORMULAS[case.name].reduction, y.square().sum(1), []
    for rows in x.split(max(1, CHUNK_PAIRS // len(y))):
        if reduction == "ArgKMin":
            results.append(
                torch.addmm(norms, rows, y.T, alpha=-2).topk(NEIGHBOURS, largest=False)[1]
            )
            continue
        own = SHARPNESS * rows.square().sum(1, keepdim=True)
        bias = (b[:, 0] if reduction == "LogSumExp" else 0) - SHARPNESS * norms
        scores = torch.addmm(bias, rows, y.T, alpha=2 * SHARPNESS)
        results.append(
            scores.sub_(own).exp_() @ b if reduction == "Sum" else scores.logsumexp(1, True) - own
        )
    return torch.cat(results)


def shaped(cloud: str, *cubes: Tensor) -> list[Tensor]:
    """Both sets of points get the same clusters, or the same subspace."""
    points = torch.cat(cubes)
    directions = torch.randn_like(points[:8])
    if cloud == CLUSTERS:
        points += 100 * directions[torch.randint(3, (len(points),), device=points.device)]
    else:
        points = points[:, :8] @ directions / 8
    return list(points.split([len(cube) for cube in cubes]))


def loss_and_gradient(loss: Any, x: Tensor, y: Tensor) -> list[Tensor]:
    x = x.detach().requires_grad_()
    value = loss(x, y)
    return [value.detach(), *torch.autograd.grad(value, x)]


class Work:
    def __init__(self, library: str, device: str) -> None:
        self.library, self.device = library, device
        self.run: Run = lambda: None
        self.wait = torch.cuda.synchronize if device == "cuda" else lambda: None

    def prepare(self, seed: int, *fields: Any) -> dict[str, Any]:
        """Gives the error against float64, the setting that was chosen, and values to compare."""
        case = Case(*fields)
        torch.manual_seed(seed)
        batch = (case.batches,) * (case.batches > 1)
        x, y, b = (
            torch.rand(*batch, *shape, device=self.device, dtype=getattr(torch, case.dtype))
            for shape in (
                (case.rows, case.dim),
                (case.columns, case.dim),
                (case.columns, case.sides),
            )
        )
        if case.cloud:
            x, y = shaped(case.cloud, x, y)
        if self.library == "jitney":
            sys.modules["pykeops"].config.precision = case.precision
        return (
            self.prepare_reduction(case, x, y, b)
            if case.name in FORMULAS
            else self.prepare_loss(case, x, y)
        )

    def backends(self, case: Case) -> list[str]:
        """KeOps' GPU_2D serves plain sums only: with others it can end the process."""
        is_plain_sum = FORMULAS[case.name].reduction == "Sum" and case.batches == 1
        fits = case.rows * case.columns * case.sides <= MOST_TERMS_FOR_GPU_2D
        has_choice = self.library == "pykeops" and self.device == "cuda" and is_plain_sum and fits
        return ["GPU_1D", "GPU_2D"] if has_choice else ["auto"]

    def prepare_reduction(self, case: Case, *arrays: Tensor) -> dict[str, Any]:
        runs: dict[str, Run] = {"auto": lambda: in_chunks(case, *arrays)}
        if self.library != "torch":
            runs = through_genred(case, *arrays, self.backends(case))
        errors, times = {}, {}
        for backend, self.run in runs.items():
            errors[backend] = error_on_sample(FORMULAS[case.name], self.run(), *arrays)
            times[backend] = min(self.burst() for _ in range(3)) if len(runs) > 1 else 0
        best = min(times, key=times.__getitem__)
        self.run = runs[best]
        return {"error": errors[best], "setting": best, "values": []}

    def prepare_loss(self, case: Case, x: Tensor, y: Tensor) -> dict[str, Any]:
        """Every row depends on all the others, so float64 checks the loss between two samples."""
        from geomloss import SamplesLoss

        backend = "multiscale" if case.name == MULTISCALE else "online"
        loss = SamplesLoss("sinkhorn", blur=0.05, backend=backend)
        exact = SamplesLoss(
            "sinkhorn", blur=0.05, backend=backend if case.name == MULTISCALE else "tensorized"
        )
        if self.library == "flash_sinkhorn":
            import flash_sinkhorn

            tf32 = case.precision == "tf32"
            loss = flash_sinkhorn.SamplesLoss(
                "sinkhorn", blur=0.05, half_cost=True, debias=True, allow_tf32=tf32
            )
        few = x[:SAMPLED_POINTS], y[:SAMPLED_POINTS]
        expected = loss_and_gradient(exact, *(points.double() for points in few))
        error = max(map(relative_error, loss_and_gradient(loss, *few), expected))
        self.run = lambda: (
            [loss(x, y)] if case.name == MULTISCALE else loss_and_gradient(loss, x, y)
        )
        values = [result.flatten()[: 3 * SAMPLED_POINTS].tolist() for result in self.run()]
        return {"error": error, "setting": "auto", "values": values}

    def count_pairs(self) -> int:
        """Those that one run reduces over, without its gradients'."""
        from pykeops.torch import Genred

        call, pairs = Genred.__call__, 0

        def counted(genred: Any, *arguments: Tensor, ranges: Any = None, **options: Any) -> Any:
            nonlocal pairs
            result = call(genred, *arguments, ranges=ranges, **options)
            if ranges is None:
                pairs += result[..., 0].numel() * arguments[1].shape[-2]
            else:
                blocks, ends, intervals = (array.long() for array in ranges[:3])
                columns = torch.cat([ends.new_zeros(1), intervals.diff()[:, 0].cumsum(0)])[ends]
                pairs += int((blocks.diff()[:, 0] * columns.diff(prepend=ends.new_zeros(1))).sum())
            return result

        Genred.__call__ = counted
        try:
            self.run()
        finally:
            Genred.__call__ = call
        return pairs

    def burst(self) -> float:
        """The median time of as many calls as fit in a burst, each until the device is idle."""
        times: list[float] = []
        self.wait()
        end = time.perf_counter() + BURST_SECONDS
        while (start := time.perf_counter()) < end or not times:
            self.run()
            self.wait()
            times.append(time.perf_counter() - start)
        return statistics.median(times)


def main(library: str, device: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # KeOps prints
    if library != "pykeops":
        import jitney.keops

        jitney.keops.install()
    import pykeops.torch  # GeomLoss would hide a failure

    assert pykeops.torch.__name__.startswith("pykeops") == (library == "pykeops"), (
        f"{pykeops} is not {library}"
    )
    work = Work(library, device)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"result": getattr(work, method)(*arguments)}
        except Exception as error:
            traceback.print_exc()
            work.wait()  # ends this process if the GPU's context is lost
            reply = {"error": repr(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
