"""Annotations. Most only advise TileLang's scheduler, and Tile makes those choices itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tile.tracing.buffers import Buffer
from tile.tracing.builder import current
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import refusal
from tile.tracing.encodings import Padded, Permuted
from tile.tracing.layouts import Fragment, Layout


def use_swizzle(panel_size: object, order: str = "row", enable: bool = True) -> None:
    """Suggests running the grid in panels of `panel_size` rows, or columns."""
    if order not in ("row", "column", "col"):
        raise refusal(f'order must be "row" or "column", but is {order!r}')
    kernel = current().kernel
    if enable and kernel:
        kernel.panel = as_static(panel_size, "panel_size") * (1 if order == "row" else -1)


def _annotated(buffer: object) -> Buffer:
    if not isinstance(buffer, Buffer):
        raise refusal(f"only a whole buffer can be annotated, not {buffer!r}")
    return buffer


def annotate_layout(layout_map: Mapping[Any, Any]) -> None:
    """Gives buffers layouts, for the rest of the launch. `tile.layout` says what they change."""
    for key, given in layout_map.items():
        buffer = _annotated(key)
        if not callable(given):
            raise refusal(f"expects a T.Layout or a T.Fragment, but got {given!r}")
        layout = given if isinstance(given, Layout) else Layout(buffer.shape, given)
        if buffer.space == "global" and not layout.is_identity:
            buffer.encodings.append(Permuted(buffer, layout))
        elif buffer.space == "fragment":
            _spread(buffer, layout)


def _spread(fragment: Buffer, layout: Layout) -> None:
    if not isinstance(layout, Fragment) or layout.shape != fragment.shape:
        raise refusal(f"{fragment!r} needs a T.Fragment of its shape, but got {layout!r}")
    layout.emit(f"{fragment.use()} : {fragment.type}")


def annotate_safe_value(safe_value_map: Mapping[Any, object]) -> None:
    """Says what reading outside each tensor gives, instead of zero, for the rest of the launch."""
    for key, value in safe_value_map.items():
        buffer = _annotated(key)
        if buffer.space != "global":
            raise refusal(f"only tensors are checked, so {buffer!r} cannot have a safe value")
        buffer.encodings.append(Padded(buffer, value))


def annotate_restrict_buffers(*buffers: object) -> None:
    """Says that these tensors may overlap. Each call checks for that anyway."""


def disable_warp_group_reg_alloc() -> None:
    """Suggests that all warps keep the same number of registers."""


def annotate_min_blocks_per_sm(n: int) -> None:
    """Suggests how many blocks should fit a multiprocessor at once."""


def annotate_l2_hit_ratio(l2_hit_ratio_map: Mapping[object, float]) -> None:
    """Suggests how much of each tensor should stay in the second-level cache."""


def likely(cond: object) -> object:
    """`cond`, which usually holds."""
    return cond
