"""Describes all that a trace can read, so that the trace is skipped while none of it changes.

The description follows variables, containers, attributes and Python code. Whatever else it meets,
such as a tensor, a file or a clock, is *unknown* unless `purity` lists it, and then there is no
key: the function is traced again, and its kernel is found by its IR.
"""

from __future__ import annotations

import abc
import builtins
import collections
import functools
import itertools
import os
import struct
import sys
import types
from collections.abc import Hashable, Iterable, Mapping
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from tile import purity
from tile._core import is_unchanged
from tile.purity import full_name, is_fixed, traits
from tile.tracing.dtypes import DType
from tile.tracing.macro import Macro
from tile.tracing.mentions import CLASS_TEST, Path, mentions
from tile.tracing.signature import TensorType
from tile.tracing.source import Source, annotation_paths, enclosing_frames

# Beyond these, descriptions would cost more than the traces that they save.
_MOST_FACTS = 100_000
_MOST_STATES = 64

_ABSENT = object()

# Values that never change, and that trace alike if they are equal and of one type.
_PLAIN = frozenset({int, bool, str, bytes, type(None), type(...), type(NotImplemented), DType})
# Values that never change, and the fields in which they hold others.
_WRAPPERS = {
    types.MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.partial: ("func", "args", "keywords"),
    slice: ("start", "stop", "step"),
}

# With one of these, code can read an attribute that it does not name.
_REFLECTIVE = {"getattr", "hasattr", "vars", "dir", "locals", "format", "format_map", "__dict__"}
_REFLECTIVE |= {"__getstate__", "__reduce__", "__reduce_ex__"}
# With one of these, it can read anything at all.
_UNBOUNDED = {"__globals__", "__subclasses__", "__closure__", "__traceback__", "gi_frame"}
_CONSTRUCTORS = frozenset({"__init__", "__new__"})
_LOOKUPS = frozenset({"__getattr__", "__getattribute__"})
# The attributes that fixed code reads from what it is given.
_IMPLIED = frozenset({"keys", "items", "shape", "dtype", "value", "_missing_", "_member_map_"})
# Where a torch module's `__getattr__` looks.
_TORCH_SPACES = ("_parameters", "_buffers", "_modules")

# Routes that name no variable: to a value that is used, and to one whose attributes are only read.
_USED, _PASSED_THROUGH = "", "."


class _Unknown(Exception):
    """Something may change unseen."""


class _Holder(NamedTuple):
    """A value with attributes."""

    value: Any
    # The variables and attributes that lead to it, and its own that have been described.
    routes: frozenset[str]
    done: frozenset[str]


class Reads:
    """What a trace can read. Equal `facts` mean equal traces, unless something is `unknown`.

    Of an object, a class or a module, the attributes count that any of the code found mentions.
    Its operators count too if it is *used*, that is, if code does more than read its attributes.
    """

    def __init__(self, values: Mapping[str, object], base: Reads | None = None) -> None:
        """Describes a function, or else the arguments of the function that `base` describes."""
        self.facts: list[Any] = []
        self.unknown: str | None = None
        self._base = base
        self._watched: list[tuple[Any, ...]] = []
        self._arrays: list[tuple[Any, Hashable]] = []
        self._has_repeats = False
        # It changes when a class is registered with an abstract one, and so may `isinstance`.
        self._registrations: object = None
        self._has_code = base is not None
        # The attributes that are mentioned, and the routes to values that are used.
        self._names: frozenset[str] = base._names if base else _LOOKUPS
        self._used: frozenset[str] = base._used if base else frozenset({_USED})
        # Both go by address. Each value is kept, with its number, so that no other takes that.
        self._seen: dict[int, tuple[int, object]] = dict(base._seen) if base else {}
        self._holders: dict[int, _Holder] = dict(base._holders) if base else {}
        try:
            for name, value in values.items():
                self.facts.append(name)
                self._add(value, name)
            # An attribute may hold code, which mentions more attributes.
            while sum(map(self._add_attributes, list(self._holders))):
                pass
            if CLASS_TEST in self._names and not (base and CLASS_TEST in base._names):
                self._registrations = abc.get_cache_token()
                self.facts.append(self._registrations)
        except _Unknown as error:
            self.unknown = str(error)
        except Exception as error:
            self.unknown = f"something that cannot be followed ({error!r})"

    @property
    def can_change(self) -> bool:
        return bool(self._watched or self._arrays or self._has_repeats or self._registrations)

    def is_current(self) -> bool:
        """Whether every place that was read still holds the very same object."""
        return (
            is_unchanged(self._watched, _ABSENT)
            and (not self._arrays or all(_contents(a) == before for a, before in self._arrays))
            and (self._registrations is None or self._registrations == abc.get_cache_token())
            and (self._base is None or self._base.is_current())
        )

    # Places, which are watched from when they are read

    def _read(self, space: Any, names: tuple[str, ...]) -> tuple[Any, ...]:
        """What a dict, or a class's own dict, holds."""
        get = vars(space).get if isinstance(space, type) else dict.get.__get__(space)
        values = tuple(map(get, names, itertools.repeat(_ABSENT)))
        self._watched.append((space, names, values, False))
        return values

    def _read_fields(self, value: object, *names: str) -> tuple[Any, ...]:
        """What an object holds outside its dict."""
        values = tuple([_field(value, name) for name in names])
        self._watched.append((value, names, values, True))
        return values

    def _read_items(self, container: Any) -> tuple[Any, ...]:
        """Those of a dict, or of a class's own dict, are its keys and then its values."""
        if isinstance(container, type):
            items = *vars(container), *vars(container).values()
        else:
            kind: Any = next(base for base in type(container).__mro__ if base in purity.NATIVE)
            values = kind.values(container) if issubclass(kind, dict) else ()
            items = *kind.__iter__(container), *values
        self._watched.append((container, None, items, False))
        return items

    def _read_global(self, function: FunctionType, name: str) -> object:
        (value,) = self._read(function.__globals__, (name,))
        return self._read(vars(builtins), (name,))[0] if value is _ABSENT else value

    # Values

    def _add(self, value: Any, route: str = _USED) -> None:
        """Describes a value, which the variable or attribute `route` holds."""
        kind, facts = type(value), self.facts
        if len(facts) > _MOST_FACTS:
            raise _Unknown("too many values")
        # Python's equality alone confuses 1 with 1.0 and True, and 0.0 with -0.0.
        if kind in _PLAIN or value is _ABSENT:
            facts += kind, value
        elif kind is float:
            facts += kind, struct.pack("d", value)
        elif kind is tuple:
            facts.append(kind)
            self._add_all(value)
        elif seen := self._seen.get(id(value)):
            facts += "again", seen[0]
            self._has_repeats = True
            if holder := self._holders.get(id(value)):
                self._holders[id(value)] = _Holder(value, holder.routes | {route}, holder.done)
        else:
            self._seen[id(value)] = len(self._seen), value
            facts.append(kind)
            self._add_new(value, kind, route)

    def _add_all(self, values: tuple[object, ...]) -> None:
        self.facts.append(len(values))
        for value in values:
            self._add(value)

    def _add_new(self, value: Any, kind: Any, route: str) -> None:
        if kind in (dict, list, set, frozenset):
            self._add_all(self._read_items(value))
        elif kind is Macro or kind is Source:
            source = value.source if kind is Macro else value
            self._add_code(source)
            self._add_all(tuple(p.default for p in source.signature.parameters.values()))
        elif kind is FunctionType and not (self._has_code and is_fixed(value)):
            self._add_function(value, route)
        elif kind in _WRAPPERS:
            self._names |= _CONSTRUCTORS if kind is classmethod else frozenset()
            self._add_all(tuple(getattr(value, field) for field in _WRAPPERS[kind]))
        elif kind is types.BuiltinMethodType and not isinstance(value.__self__, ModuleType | None):
            self._mention(("", value.__name__))
            self._add_all((value.__name__, value.__self__))
        elif (not traits(kind).classes or isinstance(value, type)) and is_fixed(value):
            self.facts += id(value), value
            if (name := getattr(value, "__name__", "")) in _REFLECTIVE or value is type:
                self._mention(("", "__class__" if value is type else name))
            elif name in ("isinstance", "issubclass"):
                self._mention(("", CLASS_TEST))
        elif traits(kind).is_transparent:
            self._add_instance(value, route)
        elif kind is ModuleType or (isinstance(value, type) and _is_followed(value)):
            self.facts += id(value), value, *self._read_fields(value, "__name__")
            self._hold(value, route)
        elif value is os.environ:
            self._add_all(self._read_items(vars(value)["_data"]))
        elif kind in (complex, range) or full_name(kind) in ("torch.device", "torch.Size"):
            self.facts.append(repr(value))
        elif purity.is_small_array(value):
            self.facts.append(contents := _contents(value))
            if kind.__name__ in ("ndarray", "void"):
                self._arrays.append((value, contents))
                self._add(value.base)
        else:
            raise _Unknown(full_name(value if hasattr(value, "__qualname__") else kind))

    def _add_instance(self, value: Any, route: str) -> None:
        self._hold(value, route)
        self._read_fields(value, "__class__", "__dict__")
        if isinstance(value, purity.CONTAINERS):
            self._add_all(self._read_items(value))
        if isinstance(value, collections.defaultdict):
            self._add_all(self._read_fields(value, "default_factory"))
        for kind in (int, float, str):
            if isinstance(value, kind):
                self.facts.append(kind.__repr__(value))

    # Code

    def _add_function(self, function: FunctionType, route: str) -> None:
        fields = (
            "__code__",
            "__annotations__",
            "__defaults__",
            "__kwdefaults__",
            "__name__",
            "__doc__",
        )
        _, annotations, *others = self._read_fields(function, *fields)
        self._add_code(function)
        # `T.prim_func` may yet be given the function.
        declared = (each for each in annotations.values() if isinstance(each, TensorType | str))
        self._add_all((*declared, *others))
        self._hold(function, route)

    def _add_code(self, written: FunctionType | Source) -> None:
        """Describes what a function's code and annotations take from outside it."""
        if isinstance(written, Source):
            function, code, cells = written.function, written.code, written.cells
        else:
            function, code = written, written.__code__
            cells = dict(zip(code.co_freevars, written.__closure__ or (), strict=True))
        self.facts += id(code), code
        found, annotated = mentions(code), list(annotation_paths(written))
        takes_the_arguments, self._has_code = not self._has_code, True
        own = (*code.co_varnames, *code.co_cellvars)
        for path in (*found.locals, *(path for path, _ in annotated if path[0] in own)):
            if path[1:] or takes_the_arguments:
                self._mention(path)
        for path in found.captured:
            self._add_path(self._read_fields(cells[path[0]], "cell_contents")[0], path)
        for path in found.globals:
            self._add_path(self._read_global(function, path[0]), path)
        for path, is_in_call in annotated:
            if (name := path[0]) in cells:
                (value,) = self._read_fields(cells[name], "cell_contents")
            elif name in own or not any(name in frame.f_locals for frame in enclosing_frames(code)):
                value = self._read_global(function, name)
            else:
                raise _Unknown(f"{name}, a local variable that only an annotation mentions")
            self._add_path(value, path, may_be_hint=not is_in_call)
        for name in found.imports:
            modules = self._read(sys.modules, (name, name.partition(".")[0]))
            if _ABSENT in modules:
                raise _Unknown(f"the module {name}")
            self._add_all(modules)

    def _add_path(self, value: object, path: Path, may_be_hint: bool = False) -> None:
        """Describes the value of `path[0]`. Of a module, only what the path leads to counts."""
        while type(value) is ModuleType and path[1:]:
            if is_fixed(value):
                path = path[:1]
            elif (inner := self._read(vars(value), path[1:2])[0]) is _ABSENT:
                break
            else:
                value, path = inner, path[1:]
        if path[1:]:
            self._mention(path)
            self._add(value, _PASSED_THROUGH)
        elif may_be_hint and isinstance(value, type):
            self.facts += id(value), value
        else:
            self._add(value)

    def _mention(self, path: Path) -> None:
        attributes = set(path[1:])
        for name in attributes & _UNBOUNDED:
            raise _Unknown(name)
        if "__getattribute__" in attributes:
            attributes.add("getattr")
        if "__class__" in attributes:
            attributes |= _CONSTRUCTORS
        self._names |= attributes
        self._used |= {path[-1]}

    # Attributes

    def _hold(self, value: object, route: str) -> None:
        route = _USED if traits(type(value)).has_fixed_methods else route
        self._holders[id(value)] = _Holder(value, frozenset({route}), frozenset())

    def _add_attributes(self, address: int) -> bool:
        """Describes those of a holder's attributes that have come to count. Tells if any had."""
        value, routes, done = self._holders[address]
        names = self._names
        # No attribute has one of these names. They record how far the value has been read.
        depth = "<named>" if routes.isdisjoint(self._used) else "<used>"
        depth = depth if names.isdisjoint(_REFLECTIVE) else "<all>"
        if depth in done and names <= done:
            return False
        kind = traits(type(value))
        spaces: list[Any] = list(kind.classes)
        if isinstance(value, type):
            spaces += traits(value).classes
        elif (own := _field(value, "__dict__")) is not _ABSENT:
            spaces += own, *(self._read(own, _TORCH_SPACES) if kind.is_torch_module else ())
        if depth not in done and depth != "<named>":
            implied = _IMPLIED.union(self._implied_names(value, spaces, depth == "<all>"))
            names, self._used = names | implied, self._used | implied
        self._holders[address] = _Holder(value, routes, names | done | {depth})
        new = tuple(sorted(names - done))
        for space in spaces:
            for name, member in zip(new, self._read(space, new), strict=True):
                if member is not _ABSENT:
                    self._add_member(value, space, name, member)
        return True

    def _implied_names(self, value: Any, spaces: list[Any], reads_all: bool) -> Iterable[str]:
        """What Python or a library reads from a value that is used."""
        for space in spaces:
            items, is_class = self._read_items(space), isinstance(space, type)
            for name, member in zip(items, items[len(items) // 2 :], strict=False):
                if name.startswith("__") and name.endswith("__"):
                    is_operator = is_class and (callable(member) or hasattr(member, "__get__"))
                    counts = is_operator and (isinstance(value, type) or name not in _CONSTRUCTORS)
                else:
                    is_field = not is_class or type(member) is MemberDescriptorType
                    counts = reads_all or (is_field and traits(type(value)).shows_fields)
                if counts and name != "_abc_impl":
                    yield name

    def _add_member(self, value: Any, space: Any, name: str, member: Any) -> None:
        is_class = isinstance(space, type)
        if is_class and type(member) is MemberDescriptorType:
            member = None if isinstance(value, type) else self._read_fields(value, name)[0]
        elif is_class and _is_boilerplate(space, name, member):
            return
        elif is_class and _uses_receiver(member):
            self._add(value)
        self.facts += name, space if is_class else None
        self._add(member, name)


def _field(value: object, name: str) -> Any:
    try:
        return object.__getattribute__(value, name)
    except (AttributeError, ValueError):
        return _ABSENT


def _contents(array: Any) -> Hashable:
    return array.dtype, array.shape, array.strides, array.tobytes()


def _is_followed(kind: type) -> bool:
    return all(is_fixed(base) or purity.is_python(base) for base in kind.__mro__)


def _is_boilerplate(owner: type, name: str, member: object) -> bool:
    """Whether a method only reads fields that are described already."""
    if name == "__getattr__":
        return full_name(owner) == purity.TORCH_MODULE
    if type(member) is types.GetSetDescriptorType:
        return True
    if "__dataclass_fields__" not in vars(owner) or type(member) is not FunctionType:
        return False
    file = getattr(member, "__wrapped__", member).__code__.co_filename
    is_generated = file == "<string>" or purity.package(member) == "dataclasses"
    return name != "__init__" and is_generated and name.startswith("__")


def _uses_receiver(member: Any) -> bool:
    """Whether a class's member may do more with its instance than to read attributes."""
    if isinstance(member, property | Macro):
        member = member.fget if isinstance(member, property) else member.source.function
    if not isinstance(member, FunctionType):
        return hasattr(type(member), "__get__") and not isinstance(member, staticmethod)
    code = member.__code__
    return not code.co_argcount or code.co_varnames[:1] in mentions(code).locals


class Surroundings:
    """What a function reads besides its arguments, and a number for each state of that."""

    def __init__(self, function: object) -> None:
        self._function = function
        self._states: dict[Hashable, int] = {}
        self._numbers = itertools.count()
        # Replaced whole, so that other threads never see half of one.
        self._last: tuple[Reads, int | None] | None = None

    def look(self) -> tuple[Reads, int | None]:
        """The present state and its number, if it is known. Quick when nothing has changed."""
        last = self._last
        if last is not None and last[0].is_current():
            return last
        reads, number = Reads({_USED: self._function}), None
        if reads.unknown is None:
            if len(self._states) > _MOST_STATES:
                self._states.clear()
            number = self._states.setdefault(tuple(reads.facts), next(self._numbers))
        self._last = reads, number
        return reads, number
