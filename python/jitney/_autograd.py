"""PyTorch's gradients of the group operations. Imported only once a tensor asks for one.

The extension has already computed each result, and these functions record where it came from. A
backward pass is made of differentiable operations on all rows at once, none of which waits.
"""

import dataclasses
import functools
import importlib
from typing import Any

from jitney import _core
from jitney._errors import ArgumentError
from jitney._torch_exit import wait_for_autograd_at_exit

torch: Any = importlib.import_module("torch")
Tensor = Any

wait_for_autograd_at_exit()


class _Recorded(torch.autograd.Function):  # type: ignore[misc]
    """Makes `result` an output. `rule(gradient, *saved)` gives the gradient of each input."""

    @staticmethod
    def forward(ctx: Any, work: tuple[Any, ...], *_inputs: Tensor) -> Tensor:
        result, ctx.rule, saved = work
        ctx.save_for_backward(*saved)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        return None, *ctx.rule(gradient, *ctx.saved_tensors)


def _refusal(message: str) -> ArgumentError:
    return ArgumentError(
        message, "torch-requires-grad", "detach the tensors, or call it under torch.no_grad()"
    )


def refuse_tangents(tensors: tuple[Tensor, ...]) -> None:
    if any(torch.autograd.forward_ad.unpack_dual(x).tangent is not None for x in tensors):
        raise _refusal("a tensor has a tangent, but the group operations have no forward mode")


def _along(vector: Tensor, like: Tensor) -> Tensor:
    return vector.view(-1, *[1] * (like.ndim - 1))


@dataclasses.dataclass
class _Pieces:
    """A reduction as its backward pass sees it. Rows are the pieces', laid end to end."""

    layout: _core.Ragged  # over no memory, so the data can be freed
    skipna: bool
    ddof: float

    def of(self, rows: Tensor) -> _core.Ragged:
        return _core.packed_like(self.layout, rows)

    @functools.cached_property
    def lengths(self) -> Tensor:
        return self.layout.count()

    @functools.cached_property
    def ends(self) -> Tensor:
        return self.lengths.cumsum(0)

    def row_numbers(self) -> Tensor:
        return torch.arange(self.layout.rows, device=self.ends.device)

    @functools.cached_property
    def owners(self) -> Tensor:
        """Each row's piece. Unlike repeat_interleave, a search does not mind uneven pieces."""
        return torch.searchsorted(self.ends[:-1], self.row_numbers(), right=True)

    def spread(self, each: Tensor) -> Tensor:
        return each.index_select(0, self.owners)

    def counts(self, like: Tensor, rows: Tensor) -> Tensor:
        counts = self.of(rows).count(skipna=True) if self.skipna else _along(self.lengths, like)
        return counts.to(torch.promote_types(like.dtype, torch.float32))

    def kept(self, gradient: Tensor, rows: Tensor) -> Tensor:
        return gradient.masked_fill(rows.isnan(), 0) if self.skipna else gradient


def _sum(pieces: _Pieces, gradient: Tensor, rows: Tensor) -> Tensor:
    return pieces.kept(pieces.spread(gradient), rows)


def _mean(pieces: _Pieces, gradient: Tensor, rows: Tensor) -> Tensor:
    share = gradient / pieces.counts(gradient, rows).clamp(min=1)
    return _sum(pieces, share.to(gradient.dtype), rows)


def _var(pieces: _Pieces, gradient: Tensor, rows: Tensor) -> Tensor:
    counts = pieces.counts(gradient, rows)
    freedom = (counts - pieces.ddof).clamp(min=0).masked_fill(counts == 0, 1)
    deviations = pieces.kept(rows - pieces.spread(pieces.of(rows).mean(skipna=pieces.skipna)), rows)
    return pieces.kept(pieces.spread(2 * gradient / freedom) * deviations, rows).to(rows.dtype)


def _std(pieces: _Pieces, gradient: Tensor, rows: Tensor) -> Tensor:
    spread = pieces.of(rows).std(ddof=pieces.ddof, skipna=pieces.skipna)
    flat = (spread == 0) | (pieces.counts(gradient, rows) == 0)  # PyTorch's gradient is 0 there
    return _var(pieces, (gradient / (2 * spread.masked_fill(flat, 1))).masked_fill(flat, 0), rows)


def _cumsum(pieces: _Pieces, gradient: Tensor, rows: Tensor) -> Tensor:
    mirror = pieces.spread(2 * pieces.ends - pieces.lengths - 1) - pieces.row_numbers()
    mirror.clamp_(min=0)  # after a bad key, no piece has any of the rows
    backwards = pieces.of(pieces.kept(gradient, rows).index_select(0, mirror)).cumsum().data
    return pieces.kept(backwards.index_select(0, mirror), rows)


def _extreme(pieces: _Pieces, gradient: Tensor, chosen: Tensor) -> Tensor:
    spare = pieces.layout.rows  # takes the gradients of pieces that have no extreme
    at = (chosen + _along(pieces.ends - pieces.lengths, chosen)).masked_fill(chosen < 0, spare)
    return gradient.new_zeros((spare + 1, *gradient.shape[1:])).scatter(0, at, gradient)[:spare]


_RULES = {
    "sum": _sum,
    "mean": _mean,
    "var": _var,
    "std": _std,
    "cumsum": _cumsum,
    "min": _extreme,
    "max": _extreme,
}


def _gathered(ragged: _core.Ragged, data: Tensor, starts: Any) -> Tensor:
    """The rows of pieces that lie anywhere in `data`, end to end."""
    pieces = _Pieces(_core.packed_like(ragged, data.new_empty(1).expand(ragged.rows)), False, 0)
    starts = starts if isinstance(starts, torch.Tensor) else torch.from_dlpack(starts)
    shifts = starts.to(torch.int64) - (pieces.ends - pieces.lengths)
    return data.index_select(0, pieces.spread(shifts) + pieces.row_numbers())


def _inputs_of(ragged: _core.Ragged, arrays: tuple[Any, ...], first: int) -> tuple[Tensor, ...]:
    """The tensors whose rows, laid end to end, are the pieces'."""
    is_packed = hasattr(ragged, "data")
    given, recorded = (arrays[:1], [ragged.data]) if is_packed else (arrays, ragged)
    if not all(isinstance(array, torch.Tensor) for array in given):
        raise _refusal("a tensor requires gradients, but not all the Ragged's arrays are tensors")
    if any(array is not then for array, then in zip(given, recorded, strict=True)):
        raise _refusal("a tensor requires gradients, but has other memory than the Ragged recorded")
    if is_packed and first < 0:
        return (_gathered(ragged, *arrays[:2]),)
    if is_packed and ragged.rows != len(given[0]):
        return (given[0].narrow(0, first, ragged.rows),)
    return given


def track_reduction(
    ragged: _core.Ragged,
    arrays: tuple[Any, ...],
    first: int,
    result: Tensor,
    name: str,
    skipna: int,
    ddof: float,
) -> None:
    if name not in _RULES:
        raise _refusal(f"a tensor requires gradients, but {name} has none")
    inputs = _inputs_of(ragged, arrays, first)
    lengths = [len(tensor) for tensor in inputs]
    layout = _core.packed_like(ragged, result.new_empty(1).expand(ragged.rows))
    saved: tuple[Tensor, ...] = inputs if skipna or name in ("var", "std") else ()
    if name in ("min", "max"):
        saved = (getattr(ragged, f"arg{name}")(skipna=bool(skipna)),)

    def rule(gradient: Tensor, *saved: Tensor) -> tuple[Tensor, ...]:
        joined = torch.cat(saved) if len(saved) > 1 else saved[0] if saved else None
        rows = _RULES[name](_Pieces(layout, bool(skipna), ddof), gradient, joined)
        return tuple(rows.split(lengths)) if len(lengths) > 1 else (rows,)

    _Recorded.apply((result, rule, saved), *inputs)


def track_grouping(grouped: Tensor, table: Tensor, order: Tensor) -> None:
    def rule(gradient: Tensor, order: Tensor) -> tuple[Tensor]:
        return (gradient.new_empty(gradient.shape).index_copy(0, order, gradient),)

    _check_tensor(table)
    _Recorded.apply((grouped, rule, (order,)), table)


def track_ungrouping(table: Tensor, grouped: Tensor, order: Any) -> None:
    def rule(gradient: Tensor, order: Tensor) -> tuple[Tensor]:
        return (gradient.index_select(0, order),)

    _check_tensor(grouped)
    order = order if isinstance(order, torch.Tensor) else torch.from_dlpack(order)
    _Recorded.apply((table, rule, (order,)), grouped)


def _check_tensor(array: Any) -> None:
    if not isinstance(array, torch.Tensor):
        raise _refusal("a jitney.Array views a tensor that requires gradients, and carries none")
