"""The address of an element, as `T.access_ptr` gives it."""

from __future__ import annotations

import math

from tile.tracing.buffers import Buffer, Region
from tile.tracing.conversion import as_index
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Expr


class Pointer:
    """A place in a buffer: an element, and then `offset` more in row-major order."""

    def __init__(self, buffer: Buffer, origin: list[Expr], offset: object = 0) -> None:
        self.buffer = buffer
        self.origin = origin
        self.offset = as_index(offset)

    def __repr__(self) -> str:
        return f"a pointer into {self.buffer!r}"

    def run(self, count: int) -> Region:
        """The `count` elements from here on, which start at a multiple of `count`."""
        buffer, origin = self.buffer, list(self.origin)
        if not buffer.shape:
            raise refusal(f"{buffer!r} has no consecutive elements")
        if len(origin) == 1 or self.offset.bounds == (0, 0):
            origin[-1] += self.offset
            return Region(buffer, origin, [*[1] * (len(origin) - 1), count])
        if not buffer.is_contiguous:
            raise refusal(f"cannot offset {self!r}, which has strides of its own; index it")
        place = self.offset
        for index, stride in zip(origin, buffer.strides, strict=True):
            place += index * stride
        if not isinstance(buffer.shape[-1], int) or buffer.shape[-1] % count:
            # The run may cross the end of a row.
            flat = Buffer((math.prod(buffer.shape),), buffer.dtype, buffer.space)
            flat.storage = buffer.storage
            return Region(flat.define(f"tile.view {buffer.use()}", buffer.type), [place], [count])
        for dim in range(len(origin) - 1, 0, -1):
            origin[dim], place = place % buffer.shape[dim], place // buffer.shape[dim]
        return Region(buffer, [place, *origin[1:]], [*[1] * (len(origin) - 1), count])
