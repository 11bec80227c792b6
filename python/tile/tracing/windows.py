"""Turns regions into the operands of whole-tile operations, and pairs those of a copy."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from tile.tracing import control, facts, syntax
from tile.tracing.arithmetic import binary
from tile.tracing.buffers import Buffer, Element, Region, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr
from tile.tracing.diagnostics import refusal
from tile.tracing.encodings import Padded
from tile.tracing.expr import Expr
from tile.tracing.shapes import PairedOne, Size, dynamic_sizes, is_one
from tile.tracing.subscripts import resolve

# Of the two sides of a copy, the one nearer to the threads decides how much is copied.
_NEARNESS = {"global": 0, "shared": 1, "fragment": 2, "local": 2}


class Window(NamedTuple):
    """A buffer or a `tile.slice` in the IR."""

    ssa: str
    type: str


def window(region: Region, dims: Sequence[int] | None = None) -> Window:
    """The region as an operand whose dimensions run along `dims`, by default all of them."""
    buffer = region.buffer
    source = buffer.use()
    buffer.last_store = None
    if buffer.encoding:
        raise refusal(f"{buffer!r} {buffer.encoding.description}; copy it to a tile first")
    dims = list(range(len(region.shape)) if dims is None else dims)
    if region.is_whole and len(dims) == len(region.shape):
        return Window(source, buffer.type)
    builder = current()
    shape = [region.shape[dim] for dim in dims]
    operands = builder.evaluate_all([*region.origin, *dynamic_sizes(shape)])
    origin, sizes = operands[: len(region.shape)], operands[len(region.shape) :]
    result = f"!tile.slice<{syntax.shaped(shape, buffer.dtype)}>"
    ssa, _ = builder.define(
        f"tile.slice {source}[{syntax.integers(origin)}] dims {dims}"
        f"{syntax.clause('sizes', sizes)} : {buffer.type} to {result}"
    )
    return Window(ssa, result)


def dims_for(region: Region, shape: Sequence[Size]) -> list[int] | None:
    """Dimensions of `region` that have extent 1 just where `shape` does, and miss no long one."""
    dims: list[int] = []
    dim = len(region.shape) - 1
    for extent in reversed(shape):
        while dim >= 0 and is_one(region.shape[dim]) and not is_one(extent):
            dim -= 1
        if dim < 0 or is_one(region.shape[dim]) != is_one(extent):
            return None
        dims.insert(0, dim)
        dim -= 1
    return dims if set(region.long_dims) <= set(dims) else None


def common_windows(a: Region, b: Region) -> tuple[Window, Window]:
    """Two regions with the same long dimensions, as operands of one shape."""
    # A whole tile is best left unsliced, so its shape is tried first.
    for model in sorted((a, b), key=lambda region: not region.is_whole):
        a_dims, b_dims = dims_for(a, model.shape), dims_for(b, model.shape)
        if model.is_whole and a_dims is not None and b_dims is not None:
            return window(a, a_dims), window(b, b_dims)
    if a.long_dims or not (a.shape and b.shape):
        return window(a, a.long_dims), window(b, b.long_dims)
    return window(a, [len(a.shape) - 1]), window(b, [len(b.shape) - 1])


def unpadded(region: Region) -> Region:
    """The same elements, without their tensor's safe value."""
    if not isinstance(region.buffer.encoding, Padded):
        return region
    return Region(region.buffer.unencoded(), region.starts, region.shape)


def emit_copy(source: Region, dest: Region, clauses: Sequence[str] = ()) -> None:
    """Writes a `tile.copy` between paired regions. The source's safe value is its padding."""
    builder = current()
    a, b = common_windows(unpadded(source), unpadded(dest))
    if isinstance(encoding := source.buffer.encoding, Padded):
        clauses = [f"padding({builder.evaluate(encoding.value).ssa})", *clauses]
    builder.emit(" ".join(["tile.copy", a.ssa, "to", b.ssa, *clauses, ":", a.type, "to", b.type]))


def pair(source: object, dest: object, what: str) -> tuple[Region, Region]:
    """The regions that a copy reads and writes.

    Their long dimensions agree, except that a slice keeps an end that may come sooner.
    """
    a, b = as_region(source, f"the source of {what}"), as_region(dest, f"the destination of {what}")
    mismatch = f"the shapes in {what} do not match: the source is {a!r} and the destination {b!r}"
    if isinstance(source, Element):
        a = _borrow(source, b, mismatch)
    elif isinstance(dest, Element):
        b = _borrow(dest, a, mismatch)

    a, b = _keep_ones(a, b), _keep_ones(b, a)
    both_whole = isinstance(source, Buffer) and isinstance(dest, Buffer)
    if len(a.long_dims) != len(b.long_dims) or (both_whole and len(a.shape) != len(b.shape)):
        raise refusal(mismatch)
    source_decides = _NEARNESS[a.buffer.space] >= _NEARNESS[b.buffer.space]
    a_shape, b_shape = list(a.shape), list(b.shape)
    for i, j in zip(a.long_dims, b.long_dims, strict=True):
        have, want = a_shape[i], b_shape[j]
        if isinstance(have, int) and isinstance(want, int):
            loses_data = want < have and not source_decides
            if loses_data or (both_whole and want != have):
                raise refusal(mismatch)
        if source_decides:
            b_shape[j] = _room_in(b, j, have)
        else:
            a_shape[i] = _room_in(a, i, want)
    return Region(a.buffer, a.starts, a_shape), Region(b.buffer, b.starts, b_shape)


def _keep_ones(region: Region, other: Region) -> Region:
    """`region`, with enough of its extents of 1 kept to face the run-time extents of `other`."""
    missing = len(other.long_dims) - len(region.long_dims)
    if not 0 < missing <= len(dynamic_sizes(other.shape)):
        return region
    ones = [dim for dim, extent in enumerate(region.shape) if is_one(extent)]
    for kept in itertools.combinations(reversed(ones), missing):
        facing = dict(zip(sorted([*region.long_dims, *kept]), other.long_shape, strict=True))
        if all(isinstance(facing[dim], Expr) for dim in kept):
            shape = [PairedOne(1) if dim in kept else n for dim, n in enumerate(region.shape)]
            return Region(region.buffer, region.starts, shape)
    return region


def _borrow(point: Element, other: Region, mismatch: str) -> Region:
    """Gives a point the other side's extents, in its trailing dimensions."""
    rank = len(point.within[1] if point.within else point.indices)
    shape = list(other.shape)
    while len(shape) > rank:
        spare = next((dim for dim, extent in enumerate(shape) if is_one(extent)), None)
        if spare is None:
            raise refusal(mismatch)
        del shape[spare]
    shape = [1] * (rank - len(shape)) + shape
    if point.within:
        return _part_of(*point.within, shape)
    starts = map(resolve, point.subscripts, point.buffer.shape, shape)
    return Region(point.buffer, list(starts), shape)


def _part_of(region: Region, offsets: dict[int, Expr], extents: Sequence[Size]) -> Region:
    """The box at `offsets` in a slice, cut off where that ends."""
    starts, shape = list(region.starts), list[Size]([1] * len(region.shape))
    for (dim, offset), extent in zip(offsets.items(), extents, strict=True):
        room = region.shape[dim] - offset
        fits = room.bounds[0] >= as_expr(extent).bounds[1]
        if offset.bounds[0] < 0 or (is_one(extent) and not fits):
            is_inside = (offset >= 0) & (room > 0) if is_one(extent) else offset >= 0
            control.require(is_inside, f"this point lies outside {region!r}")
        starts[dim] += offset
        if not is_one(extent):
            shape[dim] = extent if fits else binary("max", binary("min", room, extent), 0)
    return Region(region.buffer, starts, shape)


def _is_at_least(a: Size, b: Size) -> bool:
    difference = facts.constant_difference(as_expr(a), as_expr(b))
    return difference is not None and difference >= 0


def _room_in(region: Region, dim: int, extent: Size) -> Size:
    """`extent`, or a run-time size at which to stop if a slice may end sooner."""
    room = region.shape[dim]
    ends_with_buffer = _is_at_least(region.starts[dim] + room, region.buffer.shape[dim])
    return extent if ends_with_buffer or _is_at_least(room, extent) else as_expr(room)


def cut_dims(region: Region, extents: Sequence[Size]) -> list[int]:
    """The positions, among its long dimensions, in which a region may be shorter than `extents`."""
    pairs = enumerate(zip(region.long_shape, extents, strict=True))
    return [n for n, (room, extent) in pairs if not _is_at_least(room, extent)]


def may_overlap(a: Region, b: Region) -> bool:
    """Whether two regions may share an element."""
    if a.buffer is not b.buffer:
        return a.buffer.storage is b.buffer.storage
    return not any(
        _is_at_least(first, start + extent)
        for one, other in ((a, b), (b, a))
        for first, start, extent in zip(one.starts, other.starts, other.shape, strict=True)
    )


def are_level(a: Region, b: Region) -> bool:
    """Whether two regions are the same or share nothing, as two rows of a matrix are."""
    if a.buffer is not b.buffer or a.long_dims != b.long_dims:
        return False
    return all(facts.constant_difference(a.starts[dim], b.starts[dim]) == 0 for dim in a.long_dims)


def overhanging_dims(region: Region) -> list[int]:
    """The long dimensions in which a region may cross the edge of a tile, which is unchecked."""
    if region.buffer.space == "global":
        return []
    origin, sizes = region.origin, [as_expr(size).bounds[0] for size in region.buffer.shape]
    ends = [at.bounds[1] + as_expr(n).bounds[1] for at, n in zip(origin, region.shape, strict=True)]
    return [dim for dim in region.long_dims if origin[dim].bounds[0] < 0 or ends[dim] > sizes[dim]]
