"""Stands in for the names that Tile lacks. Naming one never fails; using it does.

Inside a kernel, to name is to use. Code that tests for a name, as `hasattr` does, is told no.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
import typing
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

from tile import askers
from tile.errors import TileError, TileWarning
from tile.tracing.builder import active_builder
from tile.tracing.diagnostics import Location, is_authors, is_rewritten, refusal

# How alike two names must be for one to be suggested: a slip of a letter or two.
_LEAST_LIKENESS = 0.85

# TileLang's names for explicit hardware, by how they start, with the name that
# does the same job here.
HARDWARE_NAMES = {
    "tma_copy": ("tma_", "create_tma_descriptor", "copy_cluster"),
    "gemm": ("wgmma_", "tcgen05_"),
    "alloc_barrier": ("alloc_cluster_barrier",),
    "sync_threads": ("cluster_",),
    "Pipelined": ("WS", "annotate_ws_"),
    "Kernel": ("ClusterKernel",),
    "get_block_binding": ("block_rank_in_cluster",),
    "Persistent": ("PersistentTileScheduler", "clc_"),
}


class UnsupportedName(TileError, AttributeError):
    """Also an `AttributeError`, so that `hasattr(T, name)` answers."""


class UnsupportedImport(TileError, ImportError):
    """For `from module import name`, where Python would replace an `AttributeError`'s message."""


def replacement_for_hardware(name: str) -> str | None:
    """For one of the language's names for explicit hardware, what to use instead."""
    return next((ours for ours, starts in HARDWARE_NAMES.items() if name.startswith(starts)), None)


def spell(module: str) -> str:
    """A module's name as authors write it. Nobody imports a shim by the name of its folder."""
    if module == "tile.language":
        return "T"
    return module.replace("tile.compat.tvm", "tvm").replace("tile.compat.", "tile.")


def _describe(owner: str, name: str, supported: Iterable[str]) -> str:
    import difflib

    nearest = difflib.get_close_matches(name, supported, n=1, cutoff=_LEAST_LIKENESS)
    if owner == "T" and (replacement := replacement_for_hardware(name)):
        nearest = [replacement]
    advice = f"; the nearest supported name is {owner}.{nearest[0]}" if nearest else ""
    return f"{owner}.{name} is not supported{advice}"


def _find_others(refused: str) -> Iterator[str]:
    """A note for each other name that the kernel being traced mentions and Tile lacks."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    while frame and active_builder():
        if is_rewritten(frame.f_code):
            frames.append(frame)
        frame = frame.f_back
    found: dict[str, Location] = {}
    for location, value, name in askers.find_mentions(frames):
        if isinstance(value, ModuleType) and name and f"{value.__name__}.".startswith("tile."):
            if hasattr(value, name):
                continue
            value = Placeholder.of(value.__name__, name)
        if isinstance(value, Placeholder) and repr(value) != refused:
            message = _describe(*value._tile_name)
            found[message] = min(location, found.get(message, location))
    for message, location in sorted(found.items(), key=lambda item: item[1]):
        yield f"{location}: note: also, {message}"


def refuse_name(
    owner: str, name: str, supported: Iterable[str], kind: type[TileError] = UnsupportedName
) -> Exception:
    """The error for `owner.name`. It lists all that the kernel lacks, and suggests close names."""
    error = refusal(_describe(owner, name, supported), kind)
    return kind("\n".join([str(error), *_find_others(f"{owner}.{name}")]))


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class Placeholder:
    """A module, class, dtype, function or decorator that Tile lacks.

    It can be imported, compared, subclassed, applied as a decorator and written in an annotation.
    """

    def __init__(self, owner: str, name: str, supported: Iterable[str] = ()) -> None:
        self._tile_name = owner, name, supported

    @staticmethod
    @functools.cache
    def of(module: str, name: str) -> Placeholder:
        """The one that stands for `name` in `module`."""
        return Placeholder(spell(module), name, public_names(module))

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise refuse_name(*self._tile_name)

    __bool__ = __iter__ = __len__ = __contains__ = __index__ = __float__ = _refuse
    __enter__ = __exit__ = __fspath__ = __setitem__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = __mod__ = __rmod__ = _refuse

    def __call__(self, *args: Any, **kwargs: object) -> Any:
        frame = sys._getframe(1)
        if active_builder() or not askers.is_in_decorator(frame):
            self._refuse()
        if len(args) != 1 or kwargs or not isinstance(args[0], FunctionType | type):
            return self
        # It may have been meant to register a hook, which then never runs.
        message = f"{self!r} is not supported, so nothing can call {args[0].__name__}"
        location = Location(frame.f_code.co_filename, frame.f_lineno)
        warnings.warn(location.report("warning", message), TileWarning, stacklevel=2)
        if isinstance(args[0], type):
            return type(args[0].__name__, (args[0],), {"__new__": self._refuse})
        return functools.wraps(args[0])(lambda *_, **__: self._refuse())

    def __mro_entries__(self, bases: object) -> tuple[type]:
        members = {"__new__": self._refuse, "__init_subclass__": lambda cls, **_: None}
        return (type(self._tile_name[1], (), members),)

    def __subclasscheck__(self, kind: type) -> bool:
        """One of Tile's own values might be of this class in TileLang, so that has no answer."""
        return self._refuse() if kind.__module__.startswith("tile.") else False

    def __instancecheck__(self, value: object) -> bool:
        return self.__subclasscheck__(type(value))

    def __getitem__(self, parameters: object) -> Placeholder:
        return self._refuse() if active_builder() else self

    def __or__(self, other: object) -> Any:
        return typing.Union[self, other]  # noqa: UP007 (this defines that operator)

    __ror__ = __or__

    def __getattr__(self, name: str) -> Any:
        if is_special(name) or name == "_tile_name":
            raise AttributeError(name)
        module = repr(self)
        return _find_nearby(module, name) or _stand_in(module, name, sys._getframe(1))

    def __deepcopy__(self, memo: object) -> Placeholder:
        return self

    def __repr__(self) -> str:
        return ".".join(self._tile_name[:2])


def public_names(module: str) -> list[str]:
    """What a module defines itself, or lists in its `__all__`."""
    if not isinstance(found := sys.modules.get(module), ModuleType):
        return []
    names = vars(found)
    own = (name for name, value in names.items() if getattr(value, "__module__", "") == module)
    return [name for name in names.get("__all__", own) if name[0] != "_"]


def find_submodule(module: str, name: str) -> Any:
    """Imports a submodule of a package, or gives None if there is none."""
    if name.startswith("_") or not vars(sys.modules[module]).get("__path__"):
        return None
    try:
        return importlib.import_module(f"{module}.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"{module}.{name}":
            raise
    return None


def _find_nearby(module: str, name: str) -> Any:
    """What a package around `module` has under `name`, as releases move names between modules."""
    head, _, inner = spell(module).partition(".")
    root = {"T": "tile.language", "tvm": "tile.compat.tvm"}.get(head, head)
    parts = inner.split(".")[:-1]
    packages = [".".join([root, *parts[:count]]) for count in range(len(parts), 0, -1)]
    packages += [each.replace("tile.", "tile.compat.", 1) for each in packages]
    # What the top of a package calls `compile` is not what a module deep inside it does.
    packages += [root] * (head == "T")
    # Among the tensor-core emitters is a hint for shared tiles, which ordinary kernels use.
    if "intrinsics" in inner.split(".") and name.startswith("make_"):
        packages.append(importlib.import_module("tile.layout").__name__)
    return next((vars(sys.modules[p]).get(name) for p in packages if name in public_names(p)), None)


def _stand_in(module: str, name: str, asker: FrameType) -> Placeholder:
    """What `asker` gets for a name that `module` lacks."""
    placeholder = Placeholder.of(module, name)
    is_import = askers.operation(asker) == "IMPORT_FROM"
    is_use = active_builder() and not is_import and asker.f_code.co_name != "<module>"
    if not is_use and askers.only_names(asker):
        return placeholder
    if not is_authors(asker):
        raise AttributeError(f"{placeholder!r} is not supported")
    raise refuse_name(*placeholder._tile_name, UnsupportedImport if is_import else UnsupportedName)


def placeholders(
    module: str, borrowed: Mapping[str, str] | None = None, own: Callable[[str], Any] | None = None
) -> Callable[[str], Any]:
    """A `__getattr__` for a module of which Tile has only a part.

    `borrowed` gives the module that has each of some more names, and is imported on their use.
    `own` is asked first, and raises `KeyError` for a name that it does not have.
    """

    def find(name: str) -> Any:
        if is_special(name):
            raise AttributeError(name)
        if borrowed and name in borrowed:
            return getattr(importlib.import_module(borrowed[name]), name)
        with contextlib.suppress(KeyError):
            if own:
                return own(name)
        if found := find_submodule(module, name):
            return open_module(found) if module.startswith("tile.compat.") else found
        return _find_nearby(module, name) or _stand_in(module, name, sys._getframe(1))

    return find


def open_module(module: ModuleType) -> ModuleType:
    """Gives placeholders to a module of Tile's, and to those under it that are loaded."""
    vars(module).setdefault("__getattr__", placeholders(module.__name__))
    for value in list(vars(module).values()):
        if isinstance(value, ModuleType) and value.__name__.rpartition(".")[0] == module.__name__:
            open_module(value)
    return module
