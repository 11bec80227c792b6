"""The variables and attributes that a function's code can read, found from its bytecode."""

from __future__ import annotations

import dis
import functools
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

# A variable and the attributes that are read from it in turn, as in `torch.nn.Module`.
Path = tuple[str, ...]

# The attribute that stands for any test of what class a value belongs to.
CLASS_TEST = "__instancecheck__"

_READS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_NAMES_VARIABLE = frozenset((*dis.hasname, *dis.haslocal, *dis.hasfree))


class Mentions(NamedTuple):
    """What code reads, with the code that is nested in it."""

    globals: tuple[Path, ...]
    captured: tuple[Path, ...]
    locals: tuple[Path, ...]
    # The modules of its import statements. A relative one starts with dots.
    imports: tuple[str, ...]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@functools.lru_cache(maxsize=1024)
def mentions(code: CodeType) -> Mentions:
    own = {*code.co_varnames, *code.co_cellvars, ""}
    outer: list[Path] = []
    captured: list[Path] = []
    local: list[Path] = []
    imports: list[str] = []
    for operation, path in _paths(code):
        if operation == "IMPORT_NAME":
            imports += path
        elif operation == "LOAD_GLOBAL" or path[0] not in (*own, *code.co_freevars):
            outer.append(path)
        else:
            (local if path[0] in own else captured).append(path)
    for inner in (mentions(child) for child in code.co_consts if isinstance(child, CodeType)):
        outer += inner.globals
        local += inner.locals
        imports += inner.imports
        for path in inner.captured:
            (local if path[0] in own else captured).append(path)
    return Mentions(_distinct(outer), _distinct(captured), _distinct(local), tuple(imports))


def _distinct(paths: list[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(paths))


def _paths(code: CodeType) -> list[tuple[str, Path]]:
    """Each path, with the operation that starts it. One that starts at no variable starts at ""."""
    found: list[tuple[str, Path]] = []
    constants: list[Any] = []
    # Whether the last path is on top of the stack, whichever way the code came.
    is_open = False
    for instruction in dis.get_instructions(code):
        operation, name = instruction.opname, instruction.argval
        is_open &= not instruction.is_jump_target
        if operation == "EXTENDED_ARG":
            continue
        was_open, is_open = is_open, False
        if operation in _READS_ATTRIBUTE:
            start, path = found.pop() if was_open else (operation, ("",))
            found.append((start, (*path, name)))
            is_open = True
        elif operation == "IMPORT_NAME":
            found.append((operation, ("." * constants[-2] + name,)))
        elif operation == "MATCH_CLASS":
            # It reads attributes that data names.
            found += [("LOAD_ATTR", ("", each)) for each in ("__dict__", CLASS_TEST)]
        elif operation in ("MATCH_SEQUENCE", "MATCH_MAPPING"):
            found.append(("LOAD_ATTR", ("", CLASS_TEST)))
        elif operation in ("LOAD_CONST", "LOAD_SMALL_INT"):
            constants.append(name)
        elif instruction.opcode in _NAMES_VARIABLE and "LOAD" in operation:
            names = name if isinstance(name, tuple) else (name,)
            if is_open := operation != "LOAD_CLOSURE":
                found += [(operation, (each,)) for each in names]
    return found
