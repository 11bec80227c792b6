"""Calls of CUDA's functions by name, and CUDA source of the author's own."""

from __future__ import annotations

import re
from typing import Any

from tile.language import intrinsics, maths, rounding, scalars, vectors
from tile.language.storage import view
from tile.language.wide import as_pointer, flat_offset
from tile.tracing import control, syntax
from tile.tracing.buffers import Buffer, Pointer, Region
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import UINT8, DType
from tile.tracing.encodings import Packed
from tile.tracing.expr import Expr
from tile.tracing.program import IMPORTED_SOURCES

_NO_RESULT = ("handle", "void", "")
_NAMESPACES = re.compile(r"^(::)?((cuda::)?std::)?")


def import_source(source: str | None = None) -> None:
    """Adds CUDA source to the program's, to define functions for `T.call_extern`."""
    if source is None:
        return
    if not isinstance(source, str) or "\0" in source:
        raise refusal(f"expects the text of CUDA source, but got {source!r}")
    attrs = current().attrs
    attrs[IMPORTED_SOURCES] = tuple(dict.fromkeys((*attrs.get(IMPORTED_SOURCES, ()), source)))


def _is_defined_by_author(name: str) -> bool:
    definition = re.compile(rf"[\w>][\s*&]+{re.escape(name)}\s*\([^;{{}}()]*\)[\s\w]*\{{")
    return any(map(definition.search, current().attrs.get(IMPORTED_SOURCES, ())))


def _result_type(dtype: object) -> DType | None:
    is_none = dtype is None or str(getattr(dtype, "__name__", dtype)) in (*_NO_RESULT, "ptr")
    return None if is_none else DType(dtype)


def _as_result(value: object, dtype: DType | None) -> Any:
    """A statement may name any dtype, as `T.call_extern("int32", "__syncthreads")` does."""
    return None if dtype is None or value is None else cast(value, dtype)


def call_extern(*arguments: object, dtype: object = None, span: object = None) -> Any:
    """`T.call_extern(dtype, name, *args)` calls a function of CUDA. "handle" means no result.

    CUDA's own intrinsics work on every target. Any other function needs the target `cuda`.
    """
    if dtype is None and arguments:
        dtype, arguments = arguments[0], arguments[1:]
    if not arguments or not isinstance(name := arguments[0], str):
        raise refusal("expects a dtype, the name of a function, and then its arguments")
    result = _result_type(dtype)
    known = intrinsics.table().get(_NAMESPACES.sub("", name))
    if known is None or _is_defined_by_author(name):
        return _call_foreign(name, arguments[1:], result)
    return _as_result(known(name, *arguments[1:]), result)


def call_pure_extern(*arguments: object, dtype: object = None, span: object = None) -> Any:
    """`T.call_extern`, of a function that has no effects."""
    return call_extern(*arguments, dtype=dtype)


def call_intrin(
    dtype: object, func_name: Any, *args: object, annotations: object = None, span: object = None
) -> Any:
    """Calls one of TVM's or TileLang's operators on scalars by name, such as "tirx.exp"."""
    spelled = func_name if isinstance(func_name, str) else getattr(func_name, "name", None)
    prefix, _, name = str(spelled).rpartition(".")
    if name in ("call_extern", "call_pure_extern"):
        return call_extern(dtype, *args)
    if prefix in ("tl", "tir", "tirx"):
        for module in (maths, rounding, vectors, scalars):
            function = getattr(module, name, None)
            if name[:1] != "_" and getattr(function, "__module__", "") == module.__name__:
                return _as_result(getattr(module, name)(*args), _result_type(dtype))
        for cuda_name in (name, f"__{name}", f"{name}f"):
            if known := intrinsics.table().get(cuda_name):
                return _as_result(known(cuda_name, *args), _result_type(dtype))
    raise refusal(f"T.call_intrin of {spelled or func_name!r} is not supported")


def _check_passable(name: str, dtype: DType) -> DType:
    if dtype.is_only_stored or dtype.lanes > 1:
        raise refusal(f"{name} cannot take or give a {dtype}; reinterpret it, or pass a pointer")
    return dtype


def _locate(pointer: Pointer) -> tuple[Buffer, DType, Expr]:
    """A buffer, the type in which foreign code sees it, and an offset that counts in that."""
    buffer, offset = pointer.buffer, flat_offset(pointer)
    dtype = buffer.dtype
    if buffer.space == "fragment":
        raise refusal(
            f"foreign code cannot take the fragment {buffer!r}, whose layout the compiler "
            "chooses; copy it to a local or a shared tile"
        )
    if isinstance(buffer.encoding, Packed):
        buffer, offset, dtype = buffer.encoding.stored, offset * dtype.lanes, dtype.with_lanes(1)
    elif buffer.encoding:
        raise refusal(f"foreign code cannot take {buffer!r}, which {buffer.encoding.description}")
    if buffer.dtype.is_sub_byte:
        # Only a view as another dtype makes a tile keep two elements in a byte.
        buffer = view(buffer, (*buffer.shape[:-1], buffer.shape[-1] // 2), UINT8)
    if dtype.is_only_stored or dtype.is_bool:
        return buffer, UINT8, offset // (8 // dtype.bits)
    return buffer, dtype, offset


def _call_foreign(name: str, arguments: tuple[object, ...], result: DType | None) -> Expr | None:
    builder = current()
    builder.require_kernel(f"a call of {name}")
    parts: list[Expr] = []
    operands, operand_types, argument_types = [], [], []
    for argument in arguments:
        if isinstance(argument, Pointer | Buffer | Region):
            buffer, dtype, value = _locate(as_pointer(argument))
            operands.append(buffer.use())
            operand_types.append(buffer.type)
            buffer.last_store = None
        else:
            value = as_expr(argument)
            dtype = _check_passable(name, value.dtype)
        operands.append(f"{{{len(parts)}}}")
        operand_types.append(value.dtype.mlir)
        argument_types.append(dtype.mlir_element)
        parts.append(value)
    callee = syntax.string(name).replace("{", "{{").replace("}", "}}")
    template = (
        f"tile.call_extern {callee}({', '.join(operands)}) as [{', '.join(argument_types)}] "
        f": ({', '.join(operand_types)}) -> "
    )
    if result is None:
        builder.emit(f"{template}()".format(*(part.ssa for part in builder.evaluate_all(parts))))
        return None
    given = _check_passable(name, result)
    return control.if_chosen(lambda: builder.perform(given, parts, template + given.mlir))
