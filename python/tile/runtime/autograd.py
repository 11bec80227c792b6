"""Tells torch's autograd of a call that has no gradient, so that no path through it is dropped.

Only code that has been given a torch tensor imports this.
"""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import Any

from tile.errors import TileError

torch: Any = importlib.import_module("torch")
forward_ad = torch.autograd.forward_ad
is_grad_enabled = torch.is_grad_enabled


def _bump_each(tensors: Sequence[Any]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)


# The public function wraps this one in Python, and before torch 2.5 it takes one tensor.
bump_versions = torch._C._increment_version if torch.__version__ >= "2.5" else _bump_each


@dataclasses.dataclass(eq=False)
class _Call:
    name: str


class NoGradient(torch.autograd.Function):  # type: ignore[misc]
    """Makes `result` depend on `sources`, by a step that raises if it is differentiated."""

    @staticmethod
    def forward(result: Any, call: _Call, *sources: Any) -> Any:
        return result

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.mark_dirty(inputs[0])
        ctx.tile_call = inputs[1]

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        raise TileError(
            f"backward reached a call of {ctx.tile_call.name}, which has no gradient; give it "
            "one with tile.torch_op or a torch.autograd.Function, or detach its inputs"
        )


def _is_parameter(tensor: Any) -> bool:
    """Whether `tensor` is a leaf that requires grad, or a view of one."""
    base = tensor if tensor._base is None else tensor._base
    return bool(tensor.requires_grad and (tensor.is_leaf or base.is_leaf))


def _outside(tensors: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    return [tensor for tensor in tensors if not any(tensor is other for other in others)]


def _is_recorded(results: Sequence[Any], sources: Sequence[Any]) -> bool:
    """Whether one earlier call said it all, so that a loop over its buffers grows no graph."""
    calls = {getattr(result.grad_fn, "tile_call", None) for result in results}
    if len(calls) > 1 or None in calls:
        return False
    edges = map(torch.autograd.graph.get_gradient_edge, _outside(sources, results))
    return all((e.node, e.output_nr) in results[0].grad_fn.next_functions for e in edges)


def refuse_tangents(name: str, inputs: Sequence[Any]) -> None:
    duals = map(forward_ad.unpack_dual, inputs if forward_ad._current_level >= 0 else ())
    if any(dual.tangent is not None for dual in duals):
        raise TileError(
            f"{name} has no forward derivative, but an input has a tangent; give it a jvp with a "
            "torch.autograd.Function, or detach its inputs"
        )


def record_call(
    name: str, inputs: Sequence[Any], written: Sequence[Any], outputs: Sequence[Any]
) -> None:
    """Comes before the kernel `name` runs. `written` are among `inputs`; `outputs` are new."""
    results = [tensor for tensor in (*written, *outputs) if tensor.is_floating_point()]
    if not results:
        return
    refuse_tangents(name, inputs)
    sources = [tensor for tensor in inputs if tensor.requires_grad]
    if not (sources and is_grad_enabled()):
        return
    # A leaf can have no history. An optimiser's step needs none, since it only updates.
    leaves = list(filter(_is_parameter, results))
    if leaves and _outside(sources, written):
        raise TileError(
            f"{name} writes a leaf that requires grad, from another tensor that does, and "
            "autograd cannot follow that; call it under torch.no_grad()"
        )
    results, call = _outside(results, leaves), _Call(name)
    try:
        if results and not _is_recorded(results, sources):
            for result in results:
                NoGradient.apply(result, call, *sources)
    except RuntimeError as error:
        raise TileError(
            f"{name} has an input that requires grad, and writes a tensor that autograd cannot "
            "give a history, such as an inference tensor or one of the views from chunk, split or "
            "a loop over rows; call it under torch.no_grad(), or take the view by indexing"
        ) from error
