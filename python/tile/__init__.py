"""Tile: a compiler for kernels written as operations on tiles."""

from types import ModuleType
from typing import Any

from tile import compat as _compat
from tile.cache import clear_cache, disable_cache, enable_cache, is_cache_enabled
from tile.compiler import JITKernel, compile, lower, par_compile
from tile.errors import TileError, TileWarning
from tile.jit import jit
from tile.math import cdiv, next_power_of_2
from tile.supply import TensorSupplyType
from tile.transform import PassConfigKey
from tile.unsupported import placeholders as _placeholders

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
    "autotune": "tile.autotuner",
    "Profiler": "tile.profiler",
    "torch_op": "tile.torch_ops",
    "DataType": "tile.compat.tvm",
    "dtypes": "tile.language",
    "Fragment": "tile.layout",
    "Layout": "tile.layout",
}

_compat.add_shims(__path__)


def set_log_level(level: int | str) -> None:
    """Sets the level of the `tile` logger, as a number or a name."""
    import logging

    logging.getLogger(__name__).setLevel(level.upper() if isinstance(level, str) else level)


def _find_module(name: str) -> Any:
    """Imports a submodule, such as `tile.testing`, when it or a part of it is first named."""
    module = _compat.find_module(name) if name[0] != "_" else None
    if not isinstance(module, ModuleType):
        raise KeyError(name)
    return module


__getattr__ = _placeholders(__name__, _DEFERRED, _find_module)
