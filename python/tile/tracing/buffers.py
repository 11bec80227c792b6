"""Buffers, and what indexing one gives: an element, or a region of it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, NoReturn

from tile.tracing import facts, syntax
from tile.tracing.arithmetic import select, widen, widen_digit
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_index, as_size, cast, is_scalar
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Expr, Load
from tile.tracing.scopes import Operation, Scope
from tile.tracing.shapes import (
    Size,
    as_shape,
    dynamic_sizes,
    format_shape,
    is_long,
    is_one,
    row_major_strides,
)
from tile.tracing.subscripts import resolve, resolve_range
from tile.tracing.vectors import Vector, from_lanes, is_vector, lanes_of, split

__all__ = [
    "Buffer",
    "Element",
    "Encoding",
    "Pointer",
    "Region",
    "Space",
    "Variable",
    "as_region",
    "as_shape",
    "consecutive",
]

Space = Literal["global", "shared", "fragment", "local"]

_TILELANG_SCOPES = {"shared": "shared.dyn", "fragment": "local.fragment"}

# Assigning to a slice is a short vector store, of which each element is written out.
_LONGEST_SLICE_STORE = 256


class Store(NamedTuple):
    """An assignment to a variable, the regions that were open around it, and the one before."""

    value: Expr
    scopes: tuple[Scope, ...]
    earlier: Store | None


class Encoding:
    """How one buffer is read and written."""

    # Completes "the buffer ...", in a refusal.
    description: str

    @property
    def applies(self) -> bool:
        """Whether it holds for the statement being traced."""
        return True

    def locate(self, indices: Sequence[Expr]) -> Element:
        """The stored element."""
        raise NotImplementedError

    def load(self, indices: Sequence[Expr]) -> Expr:
        return self.locate(indices)

    def store(self, indices: Sequence[Expr], value: Expr) -> None:
        self.locate(indices).store(value)


class Buffer:
    """A global tensor or a tile."""

    def __init__(
        self,
        shape: tuple[Size, ...],
        dtype: DType,
        space: Space,
        strides: tuple[Size, ...] | None = None,
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.space = space
        self.is_contiguous = strides is None
        self.strides = row_major_strides(shape) if strides is None else strides
        self.name = ""
        self.ssa = ""
        # The buffer that this is a view of, or itself.
        self.storage = self
        self.home: Scope = current().function
        self.definition: Operation | None = None
        # The launch that used it last.
        self.used_in: object = None
        # For a variable that nothing else has written since, its last assignment.
        self.last_store: Store | None = None
        self.encodings: list[Encoding] = []
        # Whether int32 may not count its elements. The host entry checks sizes that are int32.
        self.is_long = any(map(is_long, [*shape, math.prod(n for n in shape if type(n) is int)]))
        current().has_long_tensor |= self.is_long

    @property
    def encoding(self) -> Encoding | None:
        """How the elements are reached here, if not by plain loads and stores."""
        return next((each for each in reversed(self.encodings) if each.applies), None)

    def unencoded(self) -> Buffer:
        """The storage as the IR has it."""
        plain = object.__new__(Buffer)
        vars(plain).update(vars(self))
        plain.encodings = []
        return plain

    @property
    def type(self) -> str:
        """The buffer's type in the IR."""
        strides, space = (None if self.is_contiguous else self.strides), self.space
        parts = [syntax.shaped(self.shape, self.dtype)]
        if strides is not None:
            parts.append(f"strided<[{', '.join(map(syntax.size, strides))}]>")
        if space != "global":
            parts.append(f"#tile.scope<{space}>")
        return f"memref<{', '.join(parts)}>"

    def __repr__(self) -> str:
        return f"{self.name or 'a buffer'} ({format_shape(self.shape)} {self.dtype})"

    @property
    def data(self) -> Buffer:
        """The storage, for `T.Tensor(shape, dtype, data)`."""
        return self

    def scope(self) -> str:
        """TileLang's name for where the buffer lives."""
        return _TILELANG_SCOPES.get(self.space, self.space)

    def access_ptr(
        self,
        access_mask: object = "r",
        ptr_type: object = "handle",
        content_lanes: object = 1,
        offset: object = 0,
        extent: object = None,
    ) -> Pointer:
        """The address of the element `offset`, counted in row-major order."""
        return Pointer(self, as_region(self, "a buffer").origin, offset)

    def define(self, operation: str, source_type: str = "", home: Scope | None = None) -> Buffer:
        """Writes the operation that makes this buffer, in `home` or the innermost region."""
        builder = current()
        self.home = home or builder.scope
        with builder.within(self.home):
            sizes = syntax.clause("sizes", builder.evaluate_all(dynamic_sizes(self.shape)))
            if not self.is_contiguous:
                sizes += syntax.clause("strides", builder.evaluate_all(dynamic_sizes(self.strides)))
            types = f"{source_type} to {self.type}" if source_type else self.type
            self.ssa, self.definition = builder.define(f"{operation}{sizes} : {types}")
        return self

    def use(self) -> str:
        """The buffer's name in the IR, for an operation that accesses it here."""
        builder = current()
        self.used_in = builder.require_kernel(f"an access to {self.name or 'a buffer'}")
        self.home.check_open(self.name)
        return self.ssa

    def index(self, dim: int, position: object) -> Expr:
        """A position that counts from the start, in a type that reaches all of the dimension."""
        index, size = as_index(position), self.shape[dim]
        index = widen_digit(index) if self.is_long else index
        return widen(index) if is_long(size) else index

    def __getitem__(self, key: Any) -> Any:
        keys = tuple(key) if isinstance(key, tuple | list) else (key,)
        if len(keys) != len(self.shape):
            raise refusal(
                f"expects one index for each dimension, but {self!r} has {len(self.shape)} "
                f"and got {len(keys)}"
            )
        if not any(isinstance(key, slice) for key in keys):
            if any(map(is_vector, keys)):
                return Elements([Element(self, lane) for lane in split(keys)])
            return Element(self, keys)
        ranges = [resolve_range(key, size) for key, size in zip(keys, self.shape, strict=True)]
        return Region(self, [start for start, _ in ranges], [extent for _, extent in ranges])

    def __setitem__(self, key: Any, value: object) -> None:
        self[key].store(value)

    def __iter__(self) -> NoReturn:
        raise refusal(f"cannot iterate over {self!r}; loop over its indices")

    def __copy__(self, memo: object = None) -> NoReturn:
        raise refusal(f"Python cannot copy {self!r}; allocate another, and use T.copy")

    __deepcopy__ = __copy__


class Element(Load):
    """`A[i, j]`. As an expression it is a load, but it also names a place."""

    # If it was taken from a slice: that, and how far along which of its dimensions it lies.
    within: tuple[Region, dict[int, Expr]] | None = None

    def __init__(self, buffer: Buffer, subscripts: Sequence[object], *, wraps: bool = True) -> None:
        """Unless it `wraps`, a negative subscript lies before the start."""
        self.buffer = buffer
        self.subscripts = [as_index(subscript) for subscript in subscripts]
        positions = map(resolve, self.subscripts, buffer.shape) if wraps else self.subscripts
        self.indices = [buffer.index(dim, at) for dim, at in enumerate(positions)]
        self.encoding = buffer.encoding
        moment = current().moment()
        self.last_store = buffer.last_store
        self.scopes = tuple(current().scopes) if self.last_store else ()
        if self.encoding:
            super().__init__(buffer.dtype, "decode", [self.encoding.load(self.indices)], "", moment)
        else:
            template = f"tile.load {self.place(0)} : {buffer.type}"
            super().__init__(buffer.dtype, f"load {buffer.ssa}", self.indices, template, moment)
        self.reads = self.reads or bool(self.indices)
        # Only global tensors are checked, so an index into a tile may be a fault.
        self.is_risky |= buffer.space != "global" and not all(
            index.bounds[0] >= 0 and index.bounds[1] < as_expr(size).bounds[0]
            for index, size in zip(self.indices, buffer.shape, strict=True)
        )

    def place(self, first: int) -> str:
        """The template `%A[{n}, {n + 1}...]`, for indices that start at operand `first`."""
        slots = (syntax.integer(f"{{{n}}}", i.dtype) for n, i in enumerate(self.indices, first))
        return f"{self.buffer.ssa}[{', '.join(slots)}]"

    def check_usable(self) -> None:
        self.buffer.use()

    def update(self, combiner: str, value: object, order: str = "") -> Expr:
        """Makes an indivisible update, and gives the previous value."""
        if self.encoding:
            return self.encoding.locate(self.indices).update(combiner, value, order)
        builder = current()
        self.check_usable()
        template = f"tile.atomic {combiner} {{0}}, {self.place(1)}{order} : {self.buffer.type}"
        previous = builder.perform(self.dtype, [cast(value, self.dtype), *self.indices], template)
        self.buffer.last_store = None
        return previous

    def store(self, value: object) -> None:
        """Writes `value`, cast to the buffer's dtype."""
        builder = current()
        self.check_usable()
        if self.encoding:
            self.encoding.store(self.indices, cast(value, self.dtype))
            return
        operands = builder.evaluate_all([cast(value, self.dtype), *self.indices])
        template = f"tile.store {{0}}, {self.place(1)} : {self.buffer.type}"
        builder.emit(template.format(*(operand.ssa for operand in operands)))
        if self.buffer.space == "local" and not self.buffer.shape:
            scopes = builder.scopes[: builder.scopes.index(builder.scope) + 1]
            self.buffer.last_store = Store(operands[0], tuple(scopes), self.buffer.last_store)

    def __repr__(self) -> str:
        return f"an element of {self.buffer!r}"


class Elements(Vector):
    """`A[T.Ramp(i, 1, 4)]`: a vector whose lanes are elements, and name their places."""

    parts: tuple[Element, ...]

    def store(self, value: object) -> None:
        """Writes a vector of as many lanes, or a scalar to each."""
        given = value.load() if isinstance(value, Region) else value
        lanes = current().evaluate_all(lanes_of(cast(given, self.dtype)))
        for element, lane in zip(self.parts, lanes, strict=True):
            element.store(lane)


class Variable(Element):
    """An element that a plain name stands for, so that assigning to the name stores.

    The variable itself is read at each use. `now` gives a reading, which names the same place.
    """

    def __init__(self, buffer: Buffer, subscripts: Sequence[object] = ()) -> None:
        super().__init__(buffer, subscripts)
        self.moment = None
        # Only the statement that makes it can give it a name. Any other copies its value.
        self.made_at = current().accesses

    @property
    def is_new(self) -> bool:
        """Whether binding a name to it makes that name the variable."""
        return self.made_at > current().accesses_before

    def is_stored_by(self, value: object) -> bool:
        """Whether assigning `value` to what holds this variable stores, rather than replaces it."""
        is_another = isinstance(value, Variable) and value.is_new
        return is_scalar(value) and not (is_another or self.moment) and self.buffer.home.is_open

    def now(self) -> Variable:
        if self.moment:
            return self
        reading = Variable.__new__(Variable)
        Element.__init__(reading, self.buffer, self.subscripts)
        reading.made_at = 0
        return reading

    def __getitem__(self, key: object) -> Element:
        if as_size(key, "an index") != 0:
            raise refusal("a variable has only the index 0")
        return Element(self.buffer, self.subscripts)

    def __setitem__(self, key: object, value: object) -> None:
        with current().storing_to_variables():
            self[key].store(value)


class Region:
    """`A[i, j : j + 32]`: a box in a buffer, with a start and an extent in every dimension."""

    def __init__(self, buffer: Buffer, starts: Sequence[object], shape: Sequence[Size]) -> None:
        self.buffer = buffer
        self.dtype = buffer.dtype
        self.starts = [as_index(start) for start in starts]
        self.shape = tuple(shape)

    def __repr__(self) -> str:
        if self.is_whole:
            return repr(self.buffer)
        return f"a slice of {self.buffer.name or 'a buffer'} ({format_shape(self.shape)})"

    @property
    def is_whole(self) -> bool:
        """Whether it provably is all of its buffer."""
        return not any(start.terms for start in self.starts) and all(
            facts.constant_difference(as_expr(extent), as_expr(size)) == 0
            for extent, size in zip(self.shape, self.buffer.shape, strict=True)
        )

    @property
    def origin(self) -> list[Expr]:
        """The indices of the first element."""
        return [self.buffer.index(dim, start) for dim, start in enumerate(self.starts)]

    @property
    def long_dims(self) -> list[int]:
        """The dimensions whose extent is not 1."""
        return [dim for dim, extent in enumerate(self.shape) if not is_one(extent)]

    @property
    def long_shape(self) -> list[Size]:
        """The extents that are not 1."""
        return [self.shape[dim] for dim in self.long_dims]

    def element(self, offsets: Sequence[object], dims: Sequence[int] = ()) -> Element:
        """The element at `offsets` from the origin, along `dims` or else the long dimensions."""
        indices = self.origin
        for dim, offset in zip(dims or self.long_dims, offsets, strict=True):
            indices[dim] += offset
        return Element(self.buffer, indices, wraps=False)

    def __getitem__(self, key: Any) -> Element:
        keys = tuple(key) if isinstance(key, tuple) else (key,)
        dims = range(len(keys)) if len(keys) == len(self.shape) else self.long_dims
        if len(keys) != len(dims):
            raise refusal(f"expects one index for each dimension of {self!r}")
        offsets = {dim: resolve(at, self.shape[dim]) for dim, at in zip(dims, keys, strict=True)}
        indices = self.origin
        for dim, offset in offsets.items():
            indices[dim] += offset
            extent = as_expr(self.shape[dim])
            if offset.bounds[0] < 0 or offset.bounds[1] >= extent.bounds[0]:
                # What lies outside the slice is treated as outside the buffer.
                indices[dim] = select((offset >= 0) & (offset < extent), indices[dim], -1)
        element = Element(self.buffer, indices, wraps=False)
        element.within = self, offsets
        return element

    def __setitem__(self, key: Any, value: object) -> None:
        self[key].store(value)

    def __iter__(self) -> NoReturn:
        raise refusal(f"cannot iterate over {self!r}; loop over its indices")

    def _elements(self) -> Iterator[Element]:
        extents = self.long_shape
        if dynamic_sizes(extents) or math.prod(extents) > _LONGEST_SLICE_STORE:
            raise refusal(f"{self!r} is too long to assign; use T.copy or T.fill")
        return map(self.element, itertools.product(*map(range, extents)))

    def load(self) -> Expr:
        """The vector of its elements."""
        return from_lanes([lane for element in self._elements() for lane in lanes_of(element)])

    def store(self, value: object) -> None:
        """Each thread writes a scalar throughout, or a vector or a region of this size."""
        targets = list(self._elements())
        sources: list[Expr]
        if isinstance(value, Region):
            sources = list(value._elements())
        elif is_vector(value) and self.dtype.lanes == 1:
            sources = list(lanes_of(value))
        else:
            sources = [cast(value, self.dtype)] * len(targets)
        if len(sources) != len(targets):
            raise refusal(f"cannot assign {value!r} to {self!r}, which has another shape")
        if self.dtype.lanes == 1:
            sources = list(current().evaluate_all(sources))
        for target, source in zip(targets, sources, strict=True):
            target.store(source)


class Pointer:
    """A place in a buffer: an element, and then `offset` more in row-major order."""

    def __init__(self, buffer: Buffer, origin: list[Expr], offset: object = 0) -> None:
        self.buffer = buffer
        self.origin = origin
        self.offset = as_index(offset)

    def __repr__(self) -> str:
        return f"a pointer into {self.buffer!r}"

    def run(self, count: int, crosses_rows: bool = False) -> Region:
        """The `count` elements from here on, which start at a multiple of `count`."""
        buffer, origin = self.buffer, list(self.origin)
        if not buffer.shape:
            raise refusal(f"{buffer!r} has no consecutive elements")
        if len(origin) == 1 or (self.offset.bounds == (0, 0) and not crosses_rows):
            origin[-1] += self.offset
            return Region(buffer, origin, [*[1] * (len(origin) - 1), count])
        if not buffer.is_contiguous:
            raise refusal(f"cannot offset {self!r}, which has strides of its own; index it")
        place = self.offset
        for index, stride in zip(origin, buffer.strides, strict=True):
            place += index * stride
        # A view keeps a tile from being swizzled, so that gets one only if the run may cross rows.
        may_cross = not isinstance(row := buffer.shape[-1], int) or row % count != 0
        if may_cross and buffer.encoding:
            raise refusal(f"cannot offset {self!r}, which {buffer.encoding.description}; index it")
        if may_cross or (buffer.space == "global" and not buffer.encoding):
            flat = Buffer((math.prod(buffer.shape),), buffer.dtype, buffer.space)
            flat.storage = buffer.storage
            return Region(flat.define(f"tile.view {buffer.use()}", buffer.type), [place], [count])
        for dim in range(len(origin) - 1, 0, -1):
            origin[dim], place = place % buffer.shape[dim], place // buffer.shape[dim]
        return Region(buffer, [place, *origin[1:]], [*[1] * (len(origin) - 1), count])


def as_region(operand: object, what: str) -> Region:
    """A buffer, a slice or one element, as a region."""
    if isinstance(operand, Region):
        return operand
    if isinstance(operand, Buffer):
        return Region(operand, [0] * len(operand.shape), operand.shape)
    if isinstance(operand, Element):
        return Region(operand.buffer, operand.indices, [1] * len(operand.indices))
    raise refusal(f"{what} must be a buffer or a slice of one, but is {operand!r}")


def consecutive(operand: object, count: int, what: str) -> list[Element]:
    """`count` elements along the last dimension, from the start of a buffer, slice or element."""
    region = as_region(operand, what)
    if not region.shape:
        raise refusal(f"{what} must have {count} consecutive elements, but is {region!r}")
    if isinstance(operand, Region) and region.long_dims[-1:] == [len(region.shape) - 1]:
        return [region[(*[0] * (len(region.shape) - 1), n)] for n in range(count)]
    *row, first = region.origin
    return [Element(region.buffer, [*row, first + n], wraps=False) for n in range(count)]
