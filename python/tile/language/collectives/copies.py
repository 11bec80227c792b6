"""Copies and fills."""

from __future__ import annotations

from collections.abc import Mapping

from tile.language.collectives.elements import copy_region, is_permuted, points
from tile.tracing.buffers import Element, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import cast
from tile.tracing.windows import pair, unpadded, window

# TileLang names these in a keyword, and numbers them in `annotations`.
_EVICTIONS = {"normal": ("evict_normal", 0), "first": ("evict_first", 1), "last": ("evict_last", 2)}


def copy_hints(annotations: object, **keywords: object) -> list[str]:
    """The clauses of `tile.copy` for TileLang's hints. One that it has none for is left out."""
    given = keywords | (dict(annotations) if isinstance(annotations, Mapping) else {})
    known = {name: value for name, value in given.items() if isinstance(value, int | str)}
    instruction, width = known.get("prefer_instruction"), known.get("coalesced_width")
    clauses = []
    if instruction == "cp_async":
        clauses.append("async")
    if known.get("disable_tma") or instruction in ("cp_async", "sync"):
        clauses.append("no_tma")
    policy = known.get("eviction_policy")
    clauses += [f"evict({when})" for when, names in _EVICTIONS.items() if policy in names]
    if isinstance(width, int) and 0 < width < 2**31:
        clauses.append(f"vector_width({width:d})")
    return clauses


def copy(
    src: object,
    dst: object,
    *,
    coalesced_width: object = None,
    disable_tma: bool = False,
    eviction_policy: object = None,
    prefer_instruction: object = None,
    loop_layout: object = None,
    annotations: object = None,
) -> None:
    """Copies between buffers, slices or points, casting each element.

    A point such as `A[i, j]` is the origin of a region with the other side's extents. Elements
    outside the source read as zero, and those outside the destination are dropped.
    """
    if isinstance(src, Element) and isinstance(dst, Element):
        dst.store(src)
        return
    hints = copy_hints(
        annotations,
        coalesced_width=coalesced_width,
        disable_tma=disable_tma,
        eviction_policy=eviction_policy,
        prefer_instruction=prefer_instruction,
    )
    copy_region(*pair(src, dst, "T.copy"), hints)


def async_copy(
    src: object,
    dst: object,
    *,
    coalesced_width: object = None,
    annotations: object = None,
    loop_layout: object = None,
) -> None:
    """`T.copy`, which need only be complete after `T.ptx_wait_group`. Here it is so at once."""
    copy(
        src,
        dst,
        coalesced_width=coalesced_width,
        prefer_instruction="cp_async",
        annotations=annotations,
    )


def fill(buffer: object, value: object, annotations: object = None) -> None:
    """Sets every element of a buffer or a slice to `value`."""
    region = as_region(buffer, "what is filled")
    if isinstance(buffer, Element):
        buffer.store(value)
        return
    if is_permuted(region):
        held = cast(value, region.dtype)
        for offsets in points(region.long_shape, region):
            region.element(offsets).store(held)
        return
    dest = window(unpadded(region), None if region.is_whole else region.long_dims or None)
    builder = current()
    element = builder.evaluate(cast(value, region.dtype))
    builder.emit(f"tile.fill {dest.ssa}, {element.ssa} : {dest.type}")


def clear(buffer: object, annotations: object = None) -> None:
    """Sets every element of a buffer or a slice to zero."""
    fill(buffer, 0)
