"""Lets files written for TileLang import Tile under TileLang's names.

The modules in this package exist only because TileLang has them. `tilelang.carver` is
`tile.compat.carver`. They define no types and hold no state, since `tile.carver` loads them again.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from tile.errors import TileError
from tile.tracing.diagnostics import refusal
from tile.unsupported import placeholders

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
    "dtypes": "tile.language.dtypes",
    "jit.kernel": "tile.kernel",
    "language.v2": "tile.language",
    "language.v2.dtypes": "tile.language.dtypes",
    "layout.swizzle": "tile.layout",
    "primitives": "tile.compat.tileop",
    "primitives.gemm": "tile.compat.tileop",
    "primitives.gemm.base": "tile.compat.tileop.base",
    "transform.pass_config": "tile.transform",
    "tvm.tir": "tile.compat.tvm.tirx",
}

# Files import these for code that they seldom run, so only a use of what they hold is refused.
_LACKING = (
    *("analysis", "ascend", "backend", "carver", "contrib", "cuda", "engine", "intrinsics"),
    *("metal", "quantize", "rocm", "tools", "tvm"),
)


class UnsupportedModule(TileError, ModuleNotFoundError):
    """Also a `ModuleNotFoundError`, for files that try one release's module and then another's."""


def install() -> None:
    """Makes `import tilelang`, and imports of its submodules, give Tile's.

    Unless TVM is installed, `import tvm` gives the few of its names that kernels use.
    """
    _Alias.add(_PACKAGE, "")
    if "tvm" not in sys.modules and importlib.util.find_spec("tvm") is None:
        _Alias.add("tvm", "tvm")
    for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
        del sys.modules[name]
    sys.modules[_PACKAGE] = importlib.import_module("tile")
    vars(sys.modules[_PACKAGE])["__version__"] = _RELEASE
    # Importing a submodule rebinds its name in its parent, and `tile.jit` must stay the decorator.
    # The others here lie under modules that are not packages, which Python would not search.
    for inner in ("jit", "jit.kernel", "layout.swizzle", "transform.pass_config"):
        sys.modules[f"{_PACKAGE}.{inner}"] = find_module(inner) or _missing(inner)


def _missing(inner: str) -> ModuleType:
    raise refusal(f"the module {_PACKAGE}.{inner} is not supported", UnsupportedModule)


def find_module(inner: str) -> ModuleType | None:
    """What stands for `tilelang.<inner>`, if anything does."""
    package = __name__ if inner.partition(".")[0] in _SHIMS else "tile"
    ours = _MOVED.get(inner, f"{package}.{inner}".rstrip("."))
    try:
        return importlib.import_module(ours)
    except ModuleNotFoundError as error:
        if not f"{ours}.".startswith(f"{error.name}."):
            raise
    if inner.partition(".")[0] not in _LACKING:
        return None
    module = sys.modules[ours] = ModuleType(ours)
    vars(module).update(__path__=[], __getattr__=placeholders(ours))
    if "intrinsics" in inner.split("."):
        # Among the emitters is one hint for shared tiles, which ordinary kernels use.
        layout = importlib.import_module("tile.layout")
        vars(module)["make_mma_swizzle_layout"] = layout.make_mma_swizzle_layout
    return module


class _Alias:
    """Finds and loads a module under another name, as the very module that it is."""

    def __init__(self) -> None:
        self._inner_names: dict[str, str] = {}

    @classmethod
    def add(cls, package: str, inner: str) -> None:
        """Makes `package`, and each module under it, what stands for `tilelang.<inner>`."""
        finder = next((finder for finder in sys.meta_path if isinstance(finder, cls)), None)
        if finder is None:
            # Ahead of Python's own, which would load a submodule again under its other name.
            sys.meta_path.insert(0, finder := cls())
        finder._inner_names[package] = inner

    def _find(self, name: str) -> ModuleType | None:
        """None if `name` is no alias."""
        for package, start in self._inner_names.items():
            if name == package or name.startswith(f"{package}."):
                inner = (start + name.removeprefix(package)).lstrip(".")
                return find_module(inner) or _missing(inner)
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if self._find(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self._find(module.__name__) or module
