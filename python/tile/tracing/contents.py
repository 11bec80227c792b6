"""What a Python object holds, so that a change to it can be seen whatever code makes it."""

from __future__ import annotations

import collections
import contextlib
import dis
import enum
import functools
import gc
import itertools
import operator
import sys
from collections.abc import Callable, Iterator
from types import (
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from tile import purity
from tile.tracing import libraries
from tile.tracing.bindings import is_same
from tile.tracing.diagnostics import FRAME_VARIABLE
from tile.tracing.mentions import mentions, nested_code

State = dict[Any, Any]
#: Stands for an item or an attribute that is not there.
MISSING = object()

_CONTAINERS = (*purity.CONTAINERS, bytearray)
_CALLABLES = (FunctionType, MethodType, functools.partial, staticmethod, classmethod, property)
_SPACES = (FunctionType, ModuleType, type)
_MACRO = "tile.tracing.macro.Macro"
_LIBRARIES = {"tile", "torch", "numpy", *sys.stdlib_module_names} - {"__main__"}
# The libraries whose objects keep the author's data in their attributes.
_HOLDING_LIBRARIES = ("argparse", "collections", "queue")

#: A kernel may reach a whole model through `self`. Only this many objects are quick to compare.
NEAR_OBJECTS = 1000


def may_hold_state(value: object) -> bool:
    """Whether it can change, or can lead to something that does."""
    kind: type = type(value)
    return _may_hold_state(kind)


@functools.lru_cache(maxsize=1024)
def _may_hold_state(kind: type) -> bool:
    if issubclass(kind, enum.Enum | enum.EnumMeta):
        return False
    if issubclass(kind, (*_CONTAINERS, *_CALLABLES, type, ModuleType, SimpleNamespace, Iterator)):
        return True
    is_special = purity.full_name(kind) == _MACRO or kind is type(len)
    return is_special or bool(libraries.fingerprinter(kind)) or _has_attributes(kind)


def _has_attributes(kind: type) -> bool:
    """Whether the state of its instances lies in their attributes."""
    is_holder = kind is SimpleNamespace or purity.package(kind) in _HOLDING_LIBRARIES
    return is_holder or not is_library(kind)


def is_library(value: object) -> bool:
    """Whether a module, a class or a function keeps nothing that a kernel could count with."""
    return purity.package(value) in _LIBRARIES or getattr(value, "__module__", "") == "builtins"


@functools.lru_cache(maxsize=1024)
def _assigned(code: CodeType) -> set[str]:
    """The globals and closure variables that a function assigns."""
    steps = (step for inner in nested_code(code) for step in dis.get_instructions(inner))
    return {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}


def outer_variables(function: FunctionType) -> State:
    """The globals and closure variables that a function reads or assigns."""
    code, space = function.__code__, function.__globals__
    names = {path[0] for path in mentions(code).globals} | _assigned(code)
    found = {name: space[name] for name in names - {*code.co_cellvars} if name in space}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    found.pop(FRAME_VARIABLE, None)
    return found


def place(function: Any, name: str) -> tuple[object, str]:
    """The cell or the module that has a variable from outside `function`, and its key there."""
    captured, space = function.__code__.co_freevars, function.__globals__
    if name in captured:
        return function.__closure__[captured.index(name)], "cell_contents"
    module = sys.modules.get(space.get("__name__"))
    return module if getattr(module, "__dict__", None) is space else space, name


def draws(code: CodeType, space: dict[str, Any]) -> list[object]:
    """What `code` takes from the modules that draw random numbers, given its variables."""
    found = []
    for name, *attributes in (*mentions(code).globals, *mentions(code).captured):
        value = space.get(name)
        for attribute in attributes:
            module, value = value, vars(value).get(attribute) if type(value) is ModuleType else None
            found += [value] * libraries.can_draw(module)
    return found


def _attributes(value: object) -> State:
    found = dict(getattr(value, "__dict__", ()))
    for base in type(value).__mro__:
        if "__slots__" in vars(base) and not is_library(base):
            slots = (
                name for name, member in vars(base).items() if type(member) is MemberDescriptorType
            )
            found.update((name, getattr(value, name, None)) for name in slots)
    return found


def state_of(value: Any) -> tuple[State, list[object]]:
    """What can change in `value` itself, and what else it leads to."""
    kind = type(value)
    if isinstance(value, _CONTAINERS):
        others: list[object] = [] if kind in _CONTAINERS else [kind]
        if isinstance(value, dict):
            return dict(value), others
        is_set = isinstance(value, set | frozenset)
        return (dict.fromkeys(value) if is_set else dict(enumerate(value))), others
    if isinstance(value, FunctionType):
        if is_library(value):
            return {}, []
        variables, assigned = outer_variables(value), _assigned(value.__code__)
        drawn = draws(value.__code__, variables)
        own = {name: variables.pop(name) for name in assigned if name in variables}
        return own, [*variables.values(), *(value.__defaults__ or ()), *drawn]
    if purity.full_name(kind) == _MACRO:
        return state_of(value.source.function)[0], []  # Its own frame sees what it reads.
    if isinstance(value, GeneratorType):
        frame = value.gi_frame
        return ({**frame.f_locals, 0: frame.f_lasti} if frame else {}), []
    if isinstance(value, itertools.count):
        return {0: repr(value)}, []
    if purity.full_name(kind) == "numpy.ndarray" and value.dtype.hasobject:
        return dict(enumerate(value.flat)), []
    if fingerprint := libraries.fingerprinter(kind):
        return {**({} if is_library(kind) else _attributes(value)), 0: fingerprint(value)}, []
    if isinstance(value, Iterator) and is_library(kind):
        is_adapter = kind.__module__ in ("builtins", "itertools")
        return {0: operator.length_hint(value)}, gc.get_referents(value) if is_adapter else []
    if isinstance(value, type | ModuleType):
        return ({} if is_library(value) else dict(vars(value))), [*getattr(value, "__bases__", ())]
    if _has_attributes(kind):
        return _attributes(value), [kind]
    links = ("__self__", "__func__", "__wrapped__", "func", "fget", "fset")
    linked = (getattr(value, name, None) for name in links)
    return {}, [*linked, *getattr(value, "args", ()), libraries.generator_of(value)]


def reach(
    root: object, name: str, meet: Callable[[object, str], None], *, far: bool, large: bool
) -> Iterator[tuple[object, State, object]]:
    """What `root` leads to, nearest first: each object, its state, and what led to it.

    It includes the data beyond the near objects if `far`, and large arrays if `large`. `meet`
    gets each object before its state is read.
    """
    pending: collections.deque[tuple[object, object]] = collections.deque([(root, None)])
    seen = {id(root)}
    while pending:
        value, parent = pending.popleft()
        if not large and libraries.is_large_array(value):
            continue
        meet(value, name)
        state, others = state_of(value)
        yield value, state, parent
        members = (*state.values(), *others)
        if not any(map(_may_hold_state, set(map(type, members)))):
            continue  # A long table of numbers is passed over quickly.
        for member in members:
            if not may_hold_state(member) or id(member) in seen:
                continue
            # Code leads on to whole packages.
            if len(seen) < NEAR_OBJECTS or (far and not isinstance(member, _SPACES)):
                seen.add(id(member))
                pending.append((member, value))


def changes(value: object, before: State) -> dict[Any, Any]:
    """What `value` now holds where that differs from `before`, but for lazy attributes."""
    after = state_of(value)[0]
    if list(before) == list(after) and all(map(operator.is_, before.values(), after.values())):
        return {}
    keys = [key for key in before if not is_same(before[key], after.get(key, MISSING))]
    keys += [key for key in after if key not in before and not _is_lazy(value, key, after[key])]
    return {key: after.get(key, MISSING) for key in keys}


def can_put(holder: Any, key: object) -> bool:
    """Whether `put` can set this part of a state."""
    if isinstance(holder, list | collections.deque):
        return isinstance(key, int) and key < len(holder)
    is_named = isinstance(key, str) and not isinstance(holder, (*_CONTAINERS, Iterator))
    return is_named or isinstance(holder, dict | set)


def put(holder: Any, key: Any, value: object) -> None:
    """Sets a part of a state, or removes it if `value` is `MISSING`. No author's code runs."""
    if purity.full_name(type(holder)) == _MACRO:
        holder = holder.source.function
    if isinstance(holder, FunctionType):
        holder, key = place(holder, key)
    kind: Any = next(base for base in type(holder).__mro__ if base in purity.NATIVE)
    is_item = kind in _CONTAINERS or issubclass(kind, dict)
    if kind is set:
        (set.discard if value is MISSING else set.add)(holder, key)
    elif value is not MISSING:
        (kind.__setitem__ if is_item else kind.__setattr__)(holder, key, value)
    else:
        with contextlib.suppress(LookupError, AttributeError):
            (kind.__delitem__ if is_item else kind.__delattr__)(holder, key)


def _is_lazy(holder: object, key: object, value: object) -> bool:
    """Whether a new attribute only saves work, as a cached property or an import does."""
    if isinstance(holder, _CONTAINERS) or not isinstance(key, str):
        return False
    is_lazy = isinstance(getattr(type(holder), key, None), functools.cached_property)
    return is_lazy or isinstance(value, ModuleType) or key.startswith("__")
