"""Prints, asserts and assumptions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tile.language.scalars import index_to_coordinates
from tile.language.threads import get_block_binding, get_thread_bindings
from tile.tracing import control, syntax
from tile.tracing.buffers import Buffer, Element, Region, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, FLOAT64, INT64
from tile.tracing.expr import Const, Expr, Symbol, Value

# What TileLang's lines call each dtype.
_C_NAMES = {
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
    "float16": "half_t",
    "bfloat16": "bfloat16_t",
    "float32": "float",
    "float64": "double",
}


def _literal(text: object) -> str:
    return str(text).replace("%", "%%").replace("\0", " ")


def _line(message: str, details: str = "", values: Sequence[Expr] = ()) -> None:
    builder = current()
    places = [*map(get_block_binding, range(3)), *get_thread_bindings(), *values]
    operands = builder.evaluate_all(cast(v, FLOAT64 if v.dtype.is_float else INT64) for v in places)
    where = "BlockIdx=(%lld, %lld, %lld), ThreadIdx=(%lld, %lld, %lld)"
    text = syntax.string(f"msg='{_literal(message)}' {where}{details}\n")
    names = ", ".join(operand.ssa for operand in operands)
    types = ", ".join(operand.dtype.mlir for operand in operands)
    builder.emit(f"tile.print {text}({names} : {types})")


def _value(message: str, value: Expr, details: str = "", values: Sequence[Expr] = ()) -> None:
    dtype = value.dtype
    details = f": {details}dtype={_C_NAMES.get(dtype, dtype)} value="
    if not dtype.is_bool:
        conversion = "%f" if dtype.is_float else "%llu" if dtype.is_unsigned else "%lld"
        _line(message, details + conversion, [*values, value])
        return
    holds = current().evaluate(value)
    for word, condition in (("true", holds), ("false", ~holds)):
        with control.when(condition):
            _line(message, details + word, values)


def print(obj: object = None, msg: str = "", warp_group_id: int = 0, warp_id: int = 0) -> None:
    """Prints a message, a scalar or each element of a buffer, in every thread that gets here.

    A shared tile or a fragment is printed once, by the first thread of the chosen warp.
    """
    kernel = current().require_kernel("T.print")
    if obj is None or isinstance(obj, str):
        _line(" ".join(filter(None, (obj, msg))))
    elif not isinstance(obj, Buffer | Region):
        name = obj.buffer.name if isinstance(obj, Element) else getattr(obj, "name", "")
        _value(msg or f"expr<{name or as_expr(obj).dtype}>", as_expr(obj))
    else:
        region = as_region(obj, "obj")
        name = region.buffer.name
        prints = as_expr(True)
        if region.buffer.space in ("shared", "fragment"):
            prints = kernel.thread_number() == 128 * warp_group_id + 32 * warp_id
        with control.when(prints):
            for index in control.Serial(math.prod(region.shape)):
                element = region[tuple(index_to_coordinates(index, region.shape))]
                details = f"buffer={_literal(name)}, index=%lld, "
                _value(msg or f"buffer<{name}, {region.dtype}>", element, details, [index])


def device_assert(condition: object, msg: str = "", no_stack_info: bool = False) -> None:
    """Fails the call if `condition` is false in any thread that gets here."""
    control.require(condition, f"assertion failed: {msg}".removesuffix(": "))


def _is_known_at_launch(condition: Expr) -> bool:
    pending, seen = [condition], set()
    while pending:
        expr = pending.pop()
        if isinstance(expr, Value):
            if expr.scope is not current().function:
                return False
        elif expr.is_data or not (expr.parts or isinstance(expr, Const | Symbol)):
            return False
        elif expr.digest not in seen:
            seen.add(expr.digest)
            pending += expr.parts
    return True


def assume(cond: object) -> None:
    """States something that always holds. If it is only about the arguments, each call checks."""
    builder, condition = current(), cast(cond, BOOL)
    is_reached = all(scope.kind in ("function", "T.Kernel") for scope in builder.scopes)
    if not is_reached or (builder.kernel and builder.kernel.has_exit):
        return
    if isinstance(condition, Const):
        if not condition:
            raise refusal("this assumption is false")
    elif _is_known_at_launch(condition):
        with builder.within(builder.function):
            control.require(condition, "the arguments break this assumption")
