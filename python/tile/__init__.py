"""Tile: a compiler for kernels written as operations on tiles."""

import importlib
import os
from typing import Any

from tile.cache import clear_cache, disable_cache, enable_cache, is_cache_enabled
from tile.compiler import JITKernel, compile, lower, par_compile
from tile.errors import TileError, TileWarning
from tile.jit import jit
from tile.math import cdiv, next_power_of_2
from tile.supply import TensorSupplyType
from tile.transform import PassConfigKey
from tile.unsupported import find_submodule as _find_submodule
from tile.unsupported import refuse_name as _refuse_name

__all__ = [
    "JITKernel",
    "PassConfigKey",
    "TensorSupplyType",
    "TileError",
    "TileWarning",
    "cdiv",
    "clear_cache",
    "compile",
    "disable_cache",
    "enable_cache",
    "is_cache_enabled",
    "jit",
    "lower",
    "next_power_of_2",
    "par_compile",
    "set_log_level",
]

# Names whose modules would slow every start, and where they are.
_DEFERRED = {
    "autotune": "autotuner",
    "Profiler": "profiler",
    "torch_op": "torch_ops",
    "DataType": "compat.tvm",
    "dtypes": "language",
    "Fragment": "layout",
    "Layout": "layout",
}

# A TileLang file also works with the package's name replaced, as in `import tile.carver`.
__path__.append(os.path.join(__path__[0], "compat"))


def set_log_level(level: int | str) -> None:
    """Sets the level of the `tile` logger, as a number or a name."""
    import logging

    logging.getLogger(__name__).setLevel(level.upper() if isinstance(level, str) else level)


def __getattr__(name: str) -> Any:
    """Imports a submodule, such as `tile.testing`, when it or a part of it is first named."""
    if name in _DEFERRED:
        return getattr(importlib.import_module(f"{__name__}.{_DEFERRED[name]}"), name)
    compat = importlib.import_module(f"{__name__}.compat").__name__
    if module := _find_submodule(compat, name) or _find_submodule(__name__, name):
        return module
    raise _refuse_name(__name__, name, [*__all__, *_DEFERRED])
