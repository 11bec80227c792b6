"""Loads and stores of 32 to 256 bits, whatever the dtype of the buffer.

Each is a short loop, which a GPU makes one access where it can prove the alignment.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from tile.language.naming import named
from tile.language.storage import alloc_local
from tile.language.vectors import as_value
from tile.tracing import control
from tile.tracing.arithmetic import logical
from tile.tracing.buffers import Buffer, Element, Pointer, Region, Space, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, bitcast, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, UINT32, DType
from tile.tracing.edges import is_inside
from tile.tracing.expr import Expr
from tile.tracing.vectors import from_lanes, lanes_of

_NOUNS = {"global": "a tensor", "shared": "a shared tile"}


def as_pointer(place: object) -> Pointer:
    """A pointer, or one to the start of a buffer, a slice or an element."""
    if isinstance(place, Pointer):
        return place
    region = as_region(place, "what is pointed to")
    return Pointer(region.buffer, region.origin)


def flat_offset(pointer: Pointer) -> Expr:
    """How many elements lie between the start of its buffer and a pointer."""
    buffer = pointer.buffer
    is_small = not buffer.is_long and all(type(n) is int for n in (*buffer.shape, *buffer.strides))
    dtype = DType("int32" if is_small and buffer.is_contiguous else "int64")
    terms = zip(pointer.origin, buffer.strides, strict=True)
    return sum((cast(index, dtype) * stride for index, stride in terms), pointer.offset)


def _consecutive(place: object, bits: int, space: Space, pred: object) -> tuple[Region, object]:
    """The elements in the `bits` from `place` on, and the condition for touching them, if any.

    They may run into the next row, but must start inside their own.
    """
    pointer = as_pointer(place)
    buffer = pointer.buffer
    count = bits // (buffer.dtype.bits * buffer.dtype.lanes)
    if buffer.space != space or not buffer.shape:
        raise refusal(f"expects a place in {_NOUNS[space]}, but got one in {buffer!r}")
    if not count or buffer.dtype.is_bool or (count > 1 and str(buffer.strides[-1]) != "1"):
        raise refusal(f"cannot access {bits} consecutive bits of {buffer!r}")
    row = buffer.shape[-1]
    if buffer.is_contiguous and len(buffer.shape) > 1 and (type(row) is not int or row % count):
        if buffer.encoding:
            raise refusal(f"a wide access may leave its row of {buffer!r}; view it as one row")
        inside = is_inside(pointer.origin, buffer.shape)
        flat = Pointer(buffer, [as_expr(0)] * len(buffer.shape), flat_offset(pointer))
        test = inside if pred is None else logical("and", cast(pred, BOOL), inside)
        return flat.run(count, crosses_rows=True), test
    return pointer.run(count), pred


@contextlib.contextmanager
def _only_if(pred: object) -> Iterator[None]:
    """In an argument of `T.if_then_else`, that must also be the chosen one."""
    builder = current()
    test = cast(True if pred is None else pred, BOOL)
    test = test if builder.guard is None else logical("and", builder.guard, test)
    with builder.guarded(None), control.when(test):
        yield


def _pair_up(run: Region, held: Buffer) -> Iterator[tuple[Element, Element]]:
    for lane in control.Serial(run.shape[-1], unroll=True):
        yield run.element([lane], [len(run.shape) - 1]), held[lane]


def _load(src: object, bits: int, space: Space, pred: object = None) -> Expr:
    run, pred = _consecutive(src, bits, space, pred)
    held = alloc_local(run.shape[-1], run.dtype)
    if pred is not None or current().guard is not None:
        held[:] = 0
    with _only_if(pred):
        for element, register in _pair_up(run, held):
            register.store(element)
    lanes = [lane for at in range(run.shape[-1]) for lane in lanes_of(held[at])]
    return bitcast(from_lanes(lanes), UINT32.with_lanes(bits // 32))


def _store(dst: object, value: object, bits: int, space: Space, pred: object = None) -> None:
    (run, pred), given = _consecutive(dst, bits, space, pred), as_value(value)
    count, each = int(run.shape[-1]), run.dtype.lanes
    if given.dtype.bits * given.dtype.lanes != bits:
        raise refusal(f"expects a value of {bits} bits, but got {given.dtype}")
    lanes = lanes_of(bitcast(given, run.dtype.with_lanes(count * each)))
    held = alloc_local(count, run.dtype)
    for at in range(count):
        held[at] = from_lanes(lanes[at * each : (at + 1) * each])
    with _only_if(pred):
        for element, register in _pair_up(run, held):
            element.store(register)


def _loader(name: str, bits: int, space: Space) -> Callable[..., Expr]:
    dtype = UINT32.with_lanes(bits // 32)
    doc = f"The {bits} bits of {_NOUNS[space]} from `src` on, as a {dtype}. Zero unless `pred`."

    @named(f"{name}{bits}", doc)
    def load(src: object, pred: object = None) -> Expr:
        return _load(src, bits, space, pred)

    return load


def _storer(name: str, bits: int, space: Space) -> Callable[..., None]:
    doc = f"Writes the {bits} bits of `value` to {_NOUNS[space]} from `dst` on, if `pred` holds."

    @named(f"{name}{bits}", doc)
    def store(dst: object, value: object, pred: object = None) -> None:
        _store(dst, value, bits, space, pred)

    return store


ldg32, ldg64, ldg128, ldg256 = (_loader("ldg", bits, "global") for bits in (32, 64, 128, 256))
stg32, stg64, stg128, stg256 = (_storer("stg", bits, "global") for bits in (32, 64, 128, 256))
lds32, lds64, lds128 = (_loader("lds", bits, "shared") for bits in (32, 64, 128))
sts32, sts64, sts128 = (_storer("sts", bits, "shared") for bits in (32, 64, 128))


def pointee(place: object) -> Element:
    """The element at a pointer, or the first of a buffer or a slice."""
    pointer = as_pointer(place)
    run = pointer.run(1) if pointer.buffer.shape else as_region(pointer.buffer, "a variable")
    return run.element(())


def __ldg(load_or_buf: object, index: object = None) -> Expr:
    """An element of a tensor. The compiler decides by itself which cache serves it."""
    if isinstance(load_or_buf, Buffer) and index is not None:
        return as_expr(load_or_buf[index])
    return load_or_buf if isinstance(load_or_buf, Expr) else pointee(load_or_buf)
