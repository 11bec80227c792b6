"""Copies and fills."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from tile.tracing import control
from tile.tracing.arithmetic import logical, select
from tile.tracing.buffers import Buffer, Element, Region, Space, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Expr
from tile.tracing.shapes import Size, dynamic_sizes
from tile.tracing.windows import (
    are_level,
    common_windows,
    cut_dims,
    may_overlap,
    overhanging_dims,
    pair,
    window,
)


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
    source, dest = pair(src, dst, "T.copy")
    if needs_loops(source, dest):
        copy_elements(source, dest, Element.store, pads=True)
        return
    a, b = common_windows(source, dest)
    current().emit(f"tile.copy {a.ssa} to {b.ssa} : {a.type} to {b.type}")


def async_copy(
    src: object,
    dst: object,
    *,
    coalesced_width: object = None,
    annotations: object = None,
    loop_layout: object = None,
) -> None:
    """`T.copy`, which need only be complete after `T.ptx_wait_group`. Here it is so at once."""
    copy(src, dst)


def ptx_commit_group() -> None:
    """Ends a group of `T.async_copy`s."""


def ptx_wait_group(num: object) -> None:
    """Waits until at most `num` groups of `T.async_copy`s are incomplete, which always holds."""


def needs_loops(source: Region, dest: Region) -> bool:
    """Whether `tile.copy` cannot say what a copy means."""
    return any(side.buffer.encoding for side in (source, dest))


def detach(source: Region, dest: Region) -> Region:
    """For loops that write `dest`: `source`, or a copy of it if they could change it."""
    if not may_overlap(source, dest):
        return source
    sides = zip(source.shape, source.buffer.shape, strict=True)
    largest = tuple(max(n, 1) if isinstance(n, int) else size for n, size in sides)
    if dynamic_sizes(largest):
        raise refusal(f"cannot move {source!r}, whose size has no bound; go through a tile")
    space: Space = "local" if source.buffer.space == "local" else "fragment"
    tile = Buffer(largest, source.dtype, space).define("tile.alloc")
    staged = Region(tile, [0] * len(largest), source.shape)
    copy(source, staged)
    return staged


def points(extents: Sequence[Size], *regions: Region) -> Iterator[Sequence[Expr]]:
    """Loops over a box: each thread by itself if it works on a local tile, or else together."""
    is_own = any(region.buffer.space == "local" for region in regions)
    for point in (control.Grid if is_own else control.Parallel)(extents or [1]):
        yield (point if len(extents) > 1 else [point])[: len(extents)]


def copy_elements(
    source: Region, dest: Region, write: Callable[[Element, Expr], None], *, pads: bool = False
) -> None:
    """A copy spelled out as loops. If it `pads`, it writes all of a `dest` of fixed size."""
    if not are_level(source, dest):
        source = detach(source, dest)
    sides = zip(source.long_shape, dest.long_shape, strict=True)
    extents = [want if pads and isinstance(want, int) else have for have, want in sides]
    for offsets in points(extents, source, dest):
        with control.when(_is_inside(dest, offsets, extents)):
            read, is_read = source.element(offsets), _is_inside(source, offsets, extents)
            write(dest.element(offsets), select(is_read, read, cast(0, read.dtype)))


def _is_inside(region: Region, offsets: Sequence[Expr], extents: Sequence[Size]) -> Expr:
    """Whether a point of a loop over `extents` lies in `region`, and in its tile."""
    inside = as_expr(True)
    for n in cut_dims(region, extents):
        inside = logical("and", inside, offsets[n] < region.long_shape[n])
    for dim in overhanging_dims(region):
        index = region.origin[dim] + offsets[region.long_dims.index(dim)]
        inside = logical("and", inside, (index >= 0) & (index < region.buffer.shape[dim]))
    return inside


def fill(buffer: object, value: object, annotations: object = None) -> None:
    """Sets every element of a buffer or a slice to `value`."""
    region = as_region(buffer, "what is filled")
    if isinstance(buffer, Element):
        buffer.store(value)
        return
    if region.buffer.encoding:
        held = cast(value, region.dtype)
        for offsets in points(region.long_shape, region):
            region.element(offsets).store(held)
        return
    dest = window(region, None if region.is_whole else region.long_dims or None)
    builder = current()
    element = builder.evaluate(cast(value, region.dtype))
    builder.emit(f"tile.fill {dest.ssa}, {element.ssa} : {dest.type}")


def clear(buffer: object, annotations: object = None) -> None:
    """Sets every element of a buffer or a slice to zero."""
    fill(buffer, 0)
