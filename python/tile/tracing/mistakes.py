"""Restates Python's exceptions in the language's terms, where they speak of the tracer's own."""

from __future__ import annotations

import inspect
import linecache
import re
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

_WRONG_CALL = re.compile(r"(?:[\w<>]+\.)*?(\w+)(?:\.__\w+__)?\(\) (missing|takes|got) (.*)")
_NOUNS = {
    "Buffer": "a buffer",
    "Region": "a slice",
    "DType": "a dtype",
    "Kernel": "a T.Kernel",
    "Parameter": "a parameter with no type",
    **dict.fromkeys(["Serial", "Parallel", "Grid"], "a loop"),
    **dict.fromkeys(["Element", "Variable", "Value", "Const", "Symbol"], "a scalar"),
    **dict.fromkeys(["Op", "Load", "Choice"], "a scalar"),
}
_CLASS = re.compile(rf"'({'|'.join(_NOUNS)})'( object)?")


def restate(error: Exception, frame: FrameType, line: int, entered: list[CodeType]) -> str:
    """What `error` means at the author's `line`. `entered` is what ran from there on."""
    text = str(error)
    if isinstance(error, RecursionError):
        return "this nests or recurses too deeply for Python"
    called = list(_called_names(frame, line))
    if isinstance(error, TypeError) and (wrong := _WRONG_CALL.fullmatch(text)):
        name, verb, rest = wrong.groups()
        for spelled, function in called:
            if _own_name(function) == name:
                return f"{spelled}({_parameters(function)}) {_complaint(verb, rest)}"
    restated = _CLASS.sub(lambda match: _NOUNS[match[1]], text)
    for spelled, function in called:
        if getattr(inspect.unwrap(function), "__code__", None) in entered:
            return f"{spelled}({_parameters(function)}) cannot take these arguments: {restated}"
    if restated != text:
        return restated
    return f"{type(error).__name__}: {text}".removesuffix(": ")


def _called_names(frame: FrameType, line: int) -> Iterator[tuple[str, Callable[..., Any]]]:
    """What the line calls of Tile's, and how it spells each: `T.max`."""
    text = linecache.getline(frame.f_code.co_filename, line)
    names = {**frame.f_globals, **frame.f_locals}
    for prefix, name in re.findall(r"(?:(\w+)\.)?(\w+)\(", text):
        module = names.get(prefix)
        members = vars(module) if isinstance(module, ModuleType) else {}
        function = (members if prefix else names).get(name)
        if callable(function) and str(getattr(function, "__module__", "")).startswith("tile."):
            yield f"{prefix}.{name}".lstrip("."), function


def _own_name(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _parameters(function: Callable[..., Any]) -> str:
    """The names of those that are required, and `...` for the others."""
    parameters = inspect.signature(function).parameters.values()
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    return ", ".join(required + ["..."] * (len(required) < len(parameters)))


def _complaint(verb: str, rest: str) -> str:
    if verb == "missing":
        return f"is missing {rest.partition(': ')[2]}"
    # Python's count may include a `self`.
    return "got too many arguments" if verb == "takes" else f"got {rest}"
