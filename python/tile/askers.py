"""Reads the code that asks for a missing name, to tell a mention from a test for the name.

`hasattr(T, "x")` and `T.x` reach a module's `__getattr__` alike, but only the first can take no for
an answer.
"""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import opcode
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from tile.tracing.diagnostics import Location, is_authors

_PACKAGES = "tile", "tilelang", "tvm"
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


@functools.lru_cache(maxsize=16)
def _parse(text: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []


def _nodes(code: CodeType) -> list[ast.AST]:
    """Those of the whole file. Code without a file has none."""
    return _parse("".join(linecache.getlines(code.co_filename)))


def _spans(first: Any, last: Any, line: int) -> bool:
    return bool(first.lineno <= line <= last.end_lineno)


def operation(frame: FrameType) -> str:
    """The instruction that is running, such as `LOAD_ATTR`."""
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]]


def _handlers(frame: FrameType) -> Iterator[ast.ExceptHandler]:
    for node in _nodes(frame.f_code):
        if isinstance(node, ast.Try) and _spans(node.body[0], node.body[-1], frame.f_lineno):
            yield from node.handlers


def _imported(handler: ast.ExceptHandler) -> Iterator[str]:
    for node in ast.walk(handler):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def has_other_import(frame: FrameType) -> bool:
    """Whether an import stands in a `try` that goes on to where another release has the name."""
    modules = (name for handler in _handlers(frame) for name in _imported(handler))
    return any(name.partition(".")[0] in _PACKAGES for name in modules)


def _is_plain_getattr(frame: FrameType) -> bool:
    """Whether the line calls `getattr`, and tests for no attribute."""
    if "getattr" not in frame.f_code.co_names:
        return False
    calls = {
        (node.func.id, len(node.args))
        for node in _nodes(frame.f_code)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        if node.func.id in ("getattr", "hasattr") and _spans(node, node, frame.f_lineno)
    }
    return calls == {("getattr", 2)}


def only_names(frame: FrameType) -> bool:
    """Whether the author's code asks for an attribute, and has no answer to its absence."""
    if not is_authors(frame):
        return False
    if operation(frame) == "IMPORT_FROM":
        return not has_other_import(frame)
    if operation(frame) not in ("LOAD_ATTR", "LOAD_METHOD") and not _is_plain_getattr(frame):
        return False
    caught = (ast.unparse(handler.type) for handler in _handlers(frame) if handler.type)
    return not any("AttributeError" in names for names in caught)


def is_in_decorator(frame: FrameType) -> bool:
    """Whether the line is among the decorators of a function or a class."""
    # Python 3.10 applies them on the line of the definition itself.
    beyond = sys.version_info < (3, 11)
    return any(
        node.decorator_list[0].lineno <= frame.f_lineno < node.lineno + beyond
        for node in _nodes(frame.f_code)
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.decorator_list
    )


def _definition(code: CodeType, line: int) -> ast.AST | None:
    found = [
        node
        for node in _nodes(code)
        if isinstance(node, _FUNCTIONS) and node.name == code.co_name
        if _spans([*node.decorator_list, node][0], node, line)
    ]
    return found[-1] if found else None


def _closure(function: FunctionType) -> dict[str, object]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            continue
    return values


def find_mentions(frames: list[FrameType]) -> Iterator[tuple[Location, object, str]]:
    """Each variable in the functions of `frames`, and in the functions and macros that they name.

    It comes as its place, its value, and the attribute that is read from it, if any.
    """
    pending: list[tuple[CodeType, int, Mapping[str, object]]] = [
        (frame.f_code, frame.f_lineno, {**frame.f_globals, **frame.f_locals}) for frame in frames
    ]
    seen: set[object] = set()
    while pending:
        code, line, values = pending.pop()
        definition = _definition(code, line)
        for node in ast.walk(definition) if definition else ():
            holder = node.value if isinstance(node, ast.Attribute) else node
            if not (isinstance(holder, ast.Name) and holder.id in values):
                continue
            value, attribute = values[holder.id], getattr(node, "attr", "")
            yield Location(code.co_filename, holder.lineno), value, attribute
            if isinstance(value, ModuleType):
                value = vars(value).get(attribute)
            # A macro wraps its function.
            function = inspect.getattr_static(value, "__wrapped__", value)
            if isinstance(function, FunctionType) and function not in seen:
                seen.add(function)
                if str(function.__module__).partition(".")[0] != "tile":
                    inner, around = function.__code__, function.__globals__ | _closure(function)
                    pending.append((inner, inner.co_firstlineno, around))
