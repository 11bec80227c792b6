"""Loops over a region, for what `tile.copy` and `tile.fill` have no words for.

That is a tensor with a `T.Layout`, whose indices a Python function computes, and some atomics.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from tile.tracing import control
from tile.tracing.arithmetic import logical, select
from tile.tracing.buffers import Buffer, Element, Region, Space
from tile.tracing.conversion import as_expr, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.encodings import Packed, Permuted
from tile.tracing.expr import Expr
from tile.tracing.shapes import Size, dynamic_sizes
from tile.tracing.windows import are_level, cut_dims, emit_copy, may_overlap, overhanging_dims


def is_permuted(region: Region) -> bool:
    """Whether its tensor has a `T.Layout`, or holds vectors: the IR has other elements then."""
    return isinstance(region.buffer.encoding, Permuted | Packed)


def copy_region(source: Region, dest: Region, hints: Sequence[str] = ()) -> None:
    """One `tile.copy` between paired regions, unless a `T.Layout` scatters their elements."""
    if is_permuted(source) or is_permuted(dest):
        copy_elements(source, dest, Element.store, pads=True)
    else:
        emit_copy(source, dest, hints)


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
    copy_region(source, staged)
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
