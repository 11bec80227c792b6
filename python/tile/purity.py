"""Which values never change, and which keep all their state where `keys.Reads` can see it.

Nothing here imports NumPy or torch, so their types are told by name.
"""

from __future__ import annotations

import abc
import builtins
import collections
import enum
import functools
import os
import sys
import typing
from collections.abc import Callable
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

CONTAINERS = (dict, list, tuple, set, frozenset, collections.deque)
# The classes written in C whose instances hold nothing but items, attributes and a plain value.
NATIVE = frozenset({*CONTAINERS, object, type, int, float, str, SimpleNamespace}).union(
    (collections.OrderedDict, collections.defaultdict)
)
TORCH_MODULE = "torch.nn.modules.module.Module"

# Packages whose code computes only from what it is given, but for the names in `_IMPURE`.
_PURE_PACKAGES = {"tile", "math", "cmath", "operator", "_operator", "itertools", "_functools"}
_PURE_PACKAGES |= {"abc", "enum", "typing"}
_IMPURE = {"open", "input", "eval", "exec", "globals", "__import__", "id", "hash"}
_IMPURE |= {"attrgetter", "methodcaller", "get_type_hints"}
_PURE_NAMES = {
    *(f"numpy.{name}" for name in ("array", "asarray", "arange", "prod")),
    *(f"{where}.{name}" for where in ("numpy", "torch") for name in ("dtype", "finfo", "iinfo")),
    *("functools.partial", "inspect._empty", "_warnings.warn"),
}
# Classes with no method that reads an instance's fields.
_INERT = (object, type, abc.ABC, abc.ABCMeta, typing.Generic, ModuleType, FunctionType)

_HEAP_TYPE = 1 << 9
# Beyond this, reading an array at each call costs more than a trace.
MOST_ARRAY_BYTES = 32_768


def full_name(value: Any) -> str:
    return f"{getattr(value, '__module__', None)}.{getattr(value, '__qualname__', None)}"


def package(value: Any) -> str:
    """Where a module, a class or a function comes from."""
    if isinstance(value, ModuleType | FunctionType):
        space = value.__globals__ if isinstance(value, FunctionType) else vars(value)
        return str(space.get("__name__")).partition(".")[0]
    module = str(value.__module__)
    # A class that a call makes may take the module of its metaclass.
    if module in ("abc", "enum", "typing", "builtins"):
        return module if getattr(sys.modules[module], value.__name__, None) is value else ""
    return module.partition(".")[0]


def is_fixed(value: Any) -> bool:
    """Whether it belongs to a library, never changes, and reads only what it is given."""
    kind = type(value)
    if kind is ModuleType:
        return package(value) == "tile"
    if isinstance(value, type | FunctionType | BuiltinFunctionType):
        return value.__name__ not in _IMPURE and (
            package(value) in _PURE_PACKAGES
            or getattr(builtins, value.__name__, None) is value
            or value.__module__ == "collections.abc"
            or value in NATIVE
            or full_name(value) in _PURE_NAMES
            or "numpy.generic" in map(full_name, getattr(value, "__mro__", ()))
        )
    # An `IntEnum` or a `StrEnum` borrows some of these.
    if kind in (MethodDescriptorType, WrapperDescriptorType):
        return value.__objclass__ in (int, float, str) and not value.__name__.startswith("format")
    if full_name(kind) == "numpy.ufunc":
        return getattr(sys.modules["numpy"], value.__name__, None) is value
    return (
        kind.__module__ in ("numpy.dtypes", "typing")
        or full_name(kind) in ("torch.dtype", "_collections._tuplegetter")
        or (isinstance(value, enum.Enum) and is_fixed(kind))
        or (package(kind) == "numpy" and full_name(value) in _PURE_NAMES)
    )


def is_small_array(value: Any) -> bool:
    """Whether it is a NumPy scalar, or an array of few numbers with nothing else to it."""
    kind = type(value)
    is_array = package(kind) in ("numpy", "ml_dtypes") and hasattr(kind, "__array_interface__")
    is_plain = is_array and not hasattr(value, "__dict__") and not value.dtype.hasobject
    return is_plain and value.nbytes <= MOST_ARRAY_BYTES


def is_python(kind: type) -> bool:
    """Whether a `class` statement made it. A class written in C owns methods written in C."""
    owners = (
        getattr(member, "__self__" if type(member) is BuiltinFunctionType else "__objclass__", None)
        for member in vars(kind).values()
        if callable(member) and type(member).__module__ == "builtins"
    )
    return bool(kind.__flags__ & _HEAP_TYPE) and all(owner is not kind for owner in owners)


class Traits(typing.NamedTuple):
    """What holds for all the instances of a class."""

    # Whether their attributes and items are all that they hold.
    is_transparent: bool
    # The classes whose code they run, but for the fixed ones.
    classes: tuple[type, ...]
    # Whether a fixed class gives them methods, which may use them in any way.
    has_fixed_methods: bool
    # Whether a library reads fields that no code mentions, as `repr` and `==` do.
    shows_fields: bool
    is_torch_module: bool


def _find_traits(kind: type) -> Traits:
    bases = kind.__mro__
    classes = tuple(base for base in bases if is_python(base) and not is_fixed(base))
    fixed = [base for base in bases if base not in (*classes, *_INERT)]
    is_transparent = all(base in NATIVE or is_python(base) for base in bases) and not (
        issubclass(kind, type | os._Environ) or any(map(_hides_state, fixed))
    )
    return Traits(
        is_transparent,
        classes,
        any(base is not SimpleNamespace for base in fixed),
        bool(fixed) or hasattr(kind, "__dataclass_fields__"),
        TORCH_MODULE in map(full_name, bases),
    )


traits: Callable[[type], Traits] = functools.lru_cache(maxsize=1024)(_find_traits)


def _hides_state(kind: type) -> bool:
    """Of Tile's objects, only those of the language are data. Others hold caches and code."""
    is_data = kind.__module__.startswith(("tile.tracing", "tile.language", "tile.layout"))
    is_ours = package(kind) == "tile" and not (is_data or issubclass(kind, tuple))
    return is_ours or bool(vars(kind).get("__slots__"))
