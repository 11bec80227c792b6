"""Tensors whose elements are not simply loaded from where their indices say."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tile.tracing.arithmetic import select
from tile.tracing.buffers import Buffer, Element, Encoding, Space
from tile.tracing.builder import current
from tile.tracing.conversion import as_index, bitcast, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import DType
from tile.tracing.edges import is_inside
from tile.tracing.expr import Expr
from tile.tracing.layouts import Layout
from tile.tracing.shapes import Size, as_shape, format_shape
from tile.tracing.vectors import from_lanes, lanes_of


class _Annotated(Encoding):
    """What an annotation says about a tensor, for the rest of its launch."""

    def __init__(self, buffer: Buffer) -> None:
        self._kernel = current().require_kernel("an annotation")
        if buffer.used_in is self._kernel:
            raise refusal(f"{buffer!r} must be annotated before the kernel first uses it")
        if buffer.encoding:
            raise refusal(
                f"annotating {buffer!r} is not supported: it {buffer.encoding.description}"
            )
        self._buffer = buffer.unencoded()

    @property
    def applies(self) -> bool:
        return current().kernel is self._kernel


class Padded(_Annotated):
    """Reads outside the tensor give a value other than zero."""

    description = "has a safe value"

    def __init__(self, buffer: Buffer, value: object) -> None:
        super().__init__(buffer)
        self.value = cast(value, buffer.dtype)

    def locate(self, indices: Sequence[Expr]) -> Element:
        return Element(self._buffer, indices, wraps=False)

    def load(self, indices: Sequence[Expr]) -> Expr:
        return select(is_inside(indices, self._buffer.shape), self.locate(indices), self.value)


class Permuted(_Annotated):
    """Each element lies where a layout puts it, which the caller can see."""

    description = "has a layout of its own"

    def __init__(self, buffer: Buffer, layout: Layout) -> None:
        super().__init__(buffer)
        shape = as_shape(layout.get_output_shape())
        sizes = math.prod(shape), math.prod(buffer.shape)
        differs = all(isinstance(size, int) for size in sizes) and sizes[0] != sizes[1]
        if differs or not buffer.is_contiguous or len(layout.shape) != len(buffer.shape):
            raise refusal(f"a layout of {format_shape(shape)} elements does not fit {buffer!r}")
        self._layout = layout
        self._stored = Buffer(shape, buffer.dtype, "global")
        self._stored.define(f"tile.view {buffer.ssa}", buffer.type, self._kernel.scope)

    def locate(self, indices: Sequence[Expr]) -> Element:
        first, *others = map(as_index, self._layout(*indices))
        outside = self._stored.shape[0]
        return Element(
            self._stored, [select(is_inside(indices, self._buffer.shape), first, outside), *others]
        )


class Packed(Encoding):
    """Each element is a vector, which takes one more dimension of the buffer that is `stored`."""

    description = "holds vectors"

    def __init__(self, stored: Buffer, dtype: DType) -> None:
        self.stored, self._dtype = stored, dtype

    def _parts(self, indices: Sequence[Expr]) -> list[Element]:
        count = self.stored.shape[-1]
        return [Element(self.stored, [*indices, part], wraps=False) for part in range(count)]

    def locate(self, indices: Sequence[Expr]) -> Element:
        raise refusal(f"an atomic cannot update a {self._dtype}; view the buffer as its lanes")

    def load(self, indices: Sequence[Expr]) -> Expr:
        return bitcast(from_lanes(self._parts(indices)), self._dtype)

    def store(self, indices: Sequence[Expr], value: Expr) -> None:
        parts = self._parts(indices)
        words = lanes_of(bitcast(value, self.stored.dtype.with_lanes(len(parts))))
        for part, word in zip(parts, current().evaluate_all(words), strict=True):
            part.store(word)


def define_buffer(
    shape: tuple[Size, ...], dtype: DType, space: Space, define: Callable[[Buffer], Buffer]
) -> Buffer:
    """A buffer of scalars or of vectors. `define` writes the operation that makes its storage."""
    buffer = Buffer(shape, dtype, space)
    if dtype.lanes == 1:
        return define(buffer)
    # In memory a vector moves as few words as it can. In registers its lanes stay apart.
    bits = dtype.bits * dtype.lanes
    is_in_memory = space in ("global", "shared") or dtype.is_sub_byte
    part = DType(f"uint{min(bits, 64)}") if is_in_memory else dtype.with_lanes(1)
    stored = define(Buffer((*shape, bits // part.bits), part, space))
    buffer.ssa, buffer.home, buffer.definition = stored.ssa, stored.home, stored.definition
    buffer.storage = stored.storage
    buffer.encodings.append(Packed(stored, dtype))
    return buffer
