"""Indivisible updates of an element, or of each element of a region."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tile.language.collectives import copy_elements, points
from tile.language.naming import named
from tile.tracing import control
from tile.tracing.buffers import Buffer, Element, Region, Variable, as_region, consecutive
from tile.tracing.diagnostics import refusal
from tile.tracing.edges import indices_exist, reads_exist
from tile.tracing.expr import Expr
from tile.tracing.windows import emit_copy, pair

_ORDERS: dict[str | None, str] = {
    None: "",
    "relaxed": "",
    "consume": " order(acquire)",
    **{order: f" order({order})" for order in ("acquire", "release", "acq_rel", "seq_cst")},
}


def _order(memory_order: str | None) -> str:
    if memory_order not in _ORDERS:
        raise refusal(f"{memory_order!r} is not a memory order")
    return _ORDERS[memory_order]


def _update(combiner: str, element: Element, value: object, options: str) -> None:
    with control.when(reads_exist(combiner, element, value)):
        element.update(combiner, value, options)


def _update_region(combiner: str, dst: object, value: object, order: str) -> None:
    def write(element: Element, operand: object) -> None:
        _update(combiner, element, operand, order)

    if isinstance(value, Variable) or not isinstance(value, Buffer | Region | Element):
        dest = as_region(dst, "dst")
        for point in points([dest.shape[dim] for dim in dest.long_dims], dest):
            write(dest.element(point), value)
        return
    source, dest = pair(value, dst, f"T.atomic_{combiner}")
    # A copy reads zeros outside its source, which only a sum ignores.
    has_zeros = combiner in ("max", "min") and source.buffer.space == "global"
    if order or has_zeros or source.buffer.encoding or dest.buffer.encoding:
        copy_elements(source, dest, write)
        return
    emit_copy(source, dest, [f"atomic({combiner})"])


def _is_whole(dst: object) -> bool:
    """Whether it is a region that the block's threads share, rather than an element."""
    return isinstance(dst, Buffer | Region) and as_region(dst, "dst").buffer.space != "local"


def _atomic(combiner: str, summary: str) -> Callable[..., Any]:
    doc = f"{summary}, indivisibly. Regions pair as in `T.copy`."

    @named(f"atomic_{combiner}", f"{doc} With `return_prev`, gives the element's previous value.")
    def atomic(
        dst: object,
        value: object,
        memory_order: str | None = None,
        return_prev: bool = False,
        use_tma: bool = False,
        annotations: object = None,
    ) -> Expr | None:
        order = _order(memory_order)
        if not isinstance(value, Buffer | Region) and not (dest := as_region(dst, "dst")).long_dims:
            element = dest.element(())
            if return_prev:
                inside = reads_exist(combiner, element, value)
                return control.if_chosen(lambda: element.update(combiner, value, order), inside)
            is_once = combiner == "add" and _is_whole(dst)
            _update(combiner, element, value, order + " by(block)" * is_once)
        elif return_prev:
            raise refusal("return_prev needs one element, not a region")
        else:
            regions = [x for x in (dst, value) if isinstance(x, Region | Element)]
            corners = [index for x in regions for index in as_region(x, "a region").origin]
            with control.when(indices_exist(corners)):
                _update_region(combiner, dst, value, order)
        return None

    return atomic


atomic_add = _atomic("add", "Adds `value` to `dst`")
atomic_max = _atomic("max", "Raises `dst` to `value`")
atomic_min = _atomic("min", "Lowers `dst` to `value`")
atomic_or = _atomic("or", "Sets the bits of `value` in `dst`")


def _point(operand: object, what: str) -> Element:
    region = as_region(operand, what)
    if region.long_dims:
        raise refusal(f"{what} must be one element, but is {region!r}")
    return region.element(())


def atomic_load(src: object, memory_order: str = "seq_cst") -> Expr:
    """Reads an element that other blocks may be writing."""
    element = _point(src, "src")
    # An update that changes nothing.
    combiner, neutral = ("max", math.nan) if element.dtype.is_float else ("or", 0)
    return control.if_chosen(lambda: element.update(combiner, neutral, _order(memory_order)))


def atomic_store(dst: object, src: object, memory_order: str = "seq_cst") -> None:
    """Writes an element that other blocks may be reading."""
    _update("exchange", _point(dst, "dst"), src, _order(memory_order))


def _vector_add(count: int) -> Callable[..., Region | None]:
    doc = f"Adds {count} consecutive elements from `value` on to those from `dst` on."

    @named(f"atomic_addx{count}", doc)
    def add(dst: object, value: object, return_prev: bool = False) -> Region | None:
        pairs = zip(consecutive(dst, count, "dst"), consecutive(value, count, "value"), strict=True)
        if not return_prev:
            for target, source in pairs:
                _update("add", target, source, "")
            return None
        held = Buffer((count,), as_region(dst, "dst").dtype, "local").define("tile.alloc")
        for lane, (target, source) in enumerate(pairs):
            held[lane] = atomic_add(target, source, return_prev=True)
        return as_region(held, "the previous values")

    return add


atomic_addx2, atomic_addx4 = _vector_add(2), _vector_add(4)
