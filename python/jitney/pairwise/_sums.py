"""Sums as PyTorch functions. A sum's derivatives are sums again, so every order works.

Here every argument is (batches..., rows, length), with the same number of axes. A parameter has
one row.
"""

import contextlib
import dataclasses
import importlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from jitney import _core
from jitney._torch_exit import wait_for_autograd_at_exit
from jitney.pairwise._context import Context
from jitney.pairwise._reduction import GRADIENT, TANGENT, Reduction

torch: Any = importlib.import_module("torch")
Tensor = Any
Tensors = Sequence[Tensor]

wait_for_autograd_at_exit()


@dataclasses.dataclass(slots=True)
class Work:
    reduction: Reduction
    context: Context
    # If the result is (m, s): what has the derivatives of s, for which m counts as a constant.
    shifted: Reduction | None = None

    def derive(self, derivation: int, position: int) -> Reduction:
        return (self.shifted or self.reduction).derive(derivation, position)


def readable(tensor: Tensor) -> Tensor:
    """Autograd hands out zeros that have no memory, and negations that are not done yet."""
    if tensor is not None and (tensor._is_zerotensor() or tensor.is_neg()):
        return tensor.clone()
    return tensor


def total(reduction: Reduction, context: Context, arguments: Tensors) -> Tensor:
    """A plain backward pass records nothing, so it saves the cost of `apply`."""
    unwrap = (
        torch._C._functorch.unwrap_if_dead
    )  # a transform's tensors outlive it in torch.func.vjp
    work, tensors = (
        Work(reduction, context),
        tuple(x if x is None else unwrap(x) for x in arguments),
    )
    return Sum.apply(work, *tensors) if _core.needs_autograd(tensors) else run(work, tensors)


def gradient_of(work: Work, position: int, arguments: Tensors) -> Tensor:
    """`arguments` are the reduction's, then m if there is one, then the cotangent."""
    rows = total(work.derive(GRADIENT, position), work.context, arguments)
    return rows.sum_to_size(arguments[position].shape)


def change_of(work: Work, arguments: Tensors, tangents: Tensors) -> Tensor | None:
    changes = [
        total(work.derive(TANGENT, position), work.context, (*arguments, tangent))
        for position, tangent in enumerate(tangents)
        if tangent is not None
    ]
    return sum(changes[1:], changes[0]) if changes else None


def save(ctx: Any, work: Any, *tensors: Tensor) -> None:
    ctx.work = work
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


@contextlib.contextmanager
def primals(ctx: Any) -> Iterator[list[Tensor]]:
    """The saved tensors, for a jvp rule. PyTorch turns forward mode off in one, and so an outer
    torch.func.jvp would take the rule's result for a constant."""
    forward_ad = torch.autograd.forward_ad
    with forward_ad._set_fwd_grad_enabled(True):
        yield [x if x is None else forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]


def one_by_one(function: Any, size: int, in_dims: Sequence[Any], inputs: Sequence[Any]) -> Any:
    """vmap as a loop."""
    pairs = list(zip(inputs, in_dims, strict=True))
    results = [
        function.apply(*(x if axis is None else x.select(axis, item) for x, axis in pairs))
        for item in range(size)
    ]
    if isinstance(results[0], tuple):
        return tuple(map(torch.stack, zip(*results, strict=True))), 0
    return torch.stack(results), 0


def mapped(function: Any, size: int, in_dims: Sequence[Any], work: Work, arguments: Tensors) -> Any:
    if work.context.has_ranges:  # they take no batches
        return one_by_one(function, size, in_dims, (work, *arguments))
    batches = (
        x if x is None else x.unsqueeze(0) if axis is None else x.movedim(axis, 0)
        for x, axis in zip(arguments, in_dims[1:], strict=True)
    )
    return function.apply(work, *batches), 0


def run(work: Work, arguments: Tensors) -> Any:
    return _core.untraced(work.context.run, (work.reduction, tuple(map(readable, arguments))))


class Sum(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(work: Work, *arguments: Tensor) -> Tensor:
        return run(work, arguments)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        work, *arguments = inputs
        if work.shifted:
            m = output[..., :1].detach()
            arguments.append(m.masked_fill(m == -math.inf, math.inf))  # such a row adds nothing
        save(ctx, work, *arguments)

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor, ...]:
        needed = ctx.needs_input_grad[1:]
        if cotangent is None:
            return (None,) * (1 + len(needed))
        arguments = (*ctx.saved_tensors, cotangent[..., 1:] if ctx.work.shifted else cotangent)
        return None, *(
            gradient_of(ctx.work, position, arguments) if is_needed else None
            for position, is_needed in enumerate(needed)
        )

    @staticmethod
    def jvp(ctx: Any, _work: None, *tangents: Tensor) -> Tensor:
        with primals(ctx) as arguments:
            change = change_of(ctx.work, arguments, tangents)
            return torch.nn.functional.pad(change, (1, 0)) if ctx.work.shifted else change

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], work: Work, *arguments: Tensor) -> Any:
        return mapped(Sum, info.batch_size, in_dims, work, arguments)
