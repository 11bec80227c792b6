"""Lets files written for TileLang import Tile under TileLang's names.

The modules in this package exist only because TileLang has them. `tilelang.carver` and
`tile.carver` are both `tile.compat.carver`. Any module that Tile lacks is a placeholder.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from tile import askers
from tile.unsupported import Placeholder, open_module, public_names

_PACKAGE = "tilelang"
# The release whose language Tile follows, for files that ask.
_RELEASE = "0.1.15"

_SHIMS = ("carver", "contrib", "engine", "testing", "tileop", "tvm", "utils")

# TileLang's modules whose contents are elsewhere here. The others have the same name, in this
# package or in `tile`.
_MOVED = {
    "autotuner.capture": "tile.autotuner.inputs",
    "backend.target": "tile.compat.utils.target",
    "cuda.language": "tile.language",
    "cuda.target": "tile.compat.utils.target",
    "dtypes": "tile.language.dtypes",
    "jit.kernel": "tile.kernel",
    "language.v2": "tile.language",
    "language.v2.dtypes": "tile.language.dtypes",
    "layout.swizzle": "tile.layout",
    "metal.target": "tile.compat.utils.target",
    "primitives": "tile.compat.tileop",
    "primitives.gemm": "tile.compat.tileop",
    "primitives.gemm.base": "tile.compat.tileop.base",
    "rocm.target": "tile.compat.utils.target",
    "transform.pass_config": "tile.transform",
    "transform.simplify": "tile.transform",
    "tvm.ir.transform": "tile.transform",
    "tvm.tir": "tile.compat.tvm.tirx",
    "tvm.transform": "tile.transform",
}


class _ShimFinder:
    """Makes a TileLang file work with the package's name replaced, as in `import tile.carver`."""

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        shim = name.removeprefix("tile.")
        return _Alias.add(name, shim).find_spec(name, None) if shim in _SHIMS else None


def add_shims(path: list[str]) -> None:
    """Adds an entry to the package's `path`, so that no other import is affected."""
    path.append(entry := f"{__path__[0]}/<shims>")
    sys.path_importer_cache[entry] = _ShimFinder()


def install() -> None:
    """Makes `import tilelang`, and imports of its submodules, give Tile's.

    Unless TVM is installed, `import tvm` gives the few of its names that kernels use.
    """
    import importlib.util

    _Alias.add(_PACKAGE, "")
    if "tvm" not in sys.modules and importlib.util.find_spec("tvm") is None:
        _Alias.add("tvm", "tvm")
    for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
        del sys.modules[name]
    _register(_PACKAGE, "")
    vars(sys.modules[_PACKAGE])["__version__"] = _RELEASE


def find_module(inner: str) -> Any:
    """What stands for `tilelang.<inner>`: one of Tile's modules, or else a placeholder."""
    package = __name__ if inner.partition(".")[0] in _SHIMS else "tile"
    ours = _MOVED.get(inner, f"{package}.{inner}".rstrip("."))
    try:
        return open_module(importlib.import_module(ours))
    except ModuleNotFoundError as error:
        if not f"{ours}.".startswith(f"{error.name}."):
            raise
    outer, _, name = inner.rpartition(".")
    parent = find_module(outer)
    return Placeholder.of(parent.__name__ if isinstance(parent, ModuleType) else repr(parent), name)


def _add_package(alias: str, module: Any) -> None:
    sys.modules[alias] = module
    for key, value in ("__name__", alias), ("__path__", []), ("__spec__", None):
        vars(module).setdefault(key, value)


def _register(alias: str, inner: str) -> None:
    """Makes `alias` stand for `tilelang.<inner>`, and lets any module under it be imported."""
    _add_package(alias, module := find_module(inner))
    if not isinstance(module, ModuleType):
        return
    # The first import of a submodule rebinds its name in its parent. TileLang has modules such as
    # `jit` and `language.copy`, whose names must stay those of the functions.
    for name in public_names(module.__name__):
        if name.islower() and not isinstance(vars(module).get(name), ModuleType):
            child = f"{inner}.{name}".lstrip(".")
            if child in _MOVED or f"{module.__name__}.{name}" in sys.modules:
                _register(f"{alias}.{name}", child)
            else:
                _add_package(f"{alias}.{name}", Placeholder.of(module.__name__, name))


def _can_do_without(frame: FrameType | None) -> bool:
    """Whether the code that imports a module only looks for it, or has another to try."""
    while frame and str(frame.f_globals.get("__name__")).startswith("importlib"):
        if frame.f_globals["__name__"] == "importlib.util":
            return True
        frame = frame.f_back
    return frame is not None and askers.has_other_import(frame)


class _Alias:
    """Finds and loads a module under another name, as the very module that it is."""

    def __init__(self) -> None:
        self._inner_names: dict[str, str] = {}

    @classmethod
    def add(cls, package: str, inner: str) -> "_Alias":
        """Makes `package`, and each module under it, what stands for `tilelang.<inner>`."""
        finder = next((finder for finder in sys.meta_path if isinstance(finder, cls)), None)
        if finder is None:
            # Ahead of Python's own, which would load a submodule again under its other name.
            sys.meta_path.insert(0, finder := cls())
        finder._inner_names[package] = inner
        return finder

    def _find_inner(self, name: str) -> str | None:
        """None if `name` is no alias."""
        for package, start in self._inner_names.items():
            if name == package or name.startswith(f"{package}."):
                return (start + name.removeprefix(package)).lstrip(".")
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (inner := self._find_inner(name)) is None:
            return None
        if isinstance(find_module(inner), Placeholder) and _can_do_without(sys._getframe(1)):
            return None
        return ModuleSpec(name, self, loader_state=inner)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        _register(module.__name__, module.__spec__.loader_state)
