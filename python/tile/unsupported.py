"""Refuses the names that TileLang has and Tile lacks, and those that neither has."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from tile.errors import TileError
from tile.tracing.diagnostics import refusal

# TileLang's names for explicit hardware and embedded source, by how they start, with the name that
# does the same job here.
HARDWARE_NAMES = {
    "copy": ("tma_", "ptx_cp_async", "create_tma_descriptor", "copy_cluster"),
    "gemm": ("wgmma_", "wait_wgmma", "warpgroup_", "tcgen05_"),
    "sync_threads": (
        *("alloc_barrier", "alloc_cluster_barrier", "barrier_", "mbarrier_", "named_barrier_"),
        *("cp_async_barrier", "fence_proxy_async", "pdl_", "cluster_"),
    ),
    "Pipelined": (
        *("WS", "annotate_ws_", "annotate_producer_", "annotate_consumer_"),
        *("set_max_nreg", "inc_max_nreg", "dec_max_nreg", "no_set_max_nreg"),
    ),
    "alloc_fragment": ("alloc_tmem",),
    "Kernel": ("ClusterKernel",),
    "get_block_binding": ("block_rank_in_cluster",),
    "Persistent": ("PersistentTileScheduler", "clc_"),
    "macro": ("call_extern", "call_pure_extern", "import_source"),
    "view": ("access_ptr", "address_of"),
}


class UnsupportedName(TileError, AttributeError):
    """Also an `AttributeError`, so that `hasattr(T, name)` answers."""


class UnsupportedImport(TileError, ImportError):
    """For `from module import name`, where Python would replace an `AttributeError`'s message."""


def replacement_for_hardware(name: str) -> str | None:
    """For one of the language's names for explicit hardware, what to use instead."""
    return next((ours for ours, starts in HARDWARE_NAMES.items() if name.startswith(starts)), None)


def refuse_name(owner: str, name: str, supported: Iterable[str]) -> Exception:
    """The error for `owner.name`, which suggests the nearest of the `supported` names."""
    if name.startswith("__") and name.endswith("__"):
        return AttributeError(name)
    import difflib
    import opcode

    # Nobody imports a shim by the name of its folder.
    owner = owner.replace("tile.compat.", "tile.")
    nearest = difflib.get_close_matches(name, supported, n=1, cutoff=0)
    if owner == "T" and (replacement := replacement_for_hardware(name)):
        nearest = [replacement]
    advice = f"; the nearest supported name is {owner}.{nearest[0]}" if nearest else ""
    # The frame that asked a module's `__getattr__`.
    asker = sys._getframe(1).f_back
    is_import = asker and asker.f_code.co_code[asker.f_lasti] == opcode.opmap["IMPORT_FROM"]
    kind = UnsupportedImport if is_import else UnsupportedName
    return refusal(f"{owner}.{name} is not supported{advice}", kind)


class Placeholder:
    """Stands for a name that may be imported but not used, as many files import what they skip."""

    def __init__(self, owner: str, name: str, supported: Iterable[str] = ()) -> None:
        self._tile_name = owner, name, supported

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise refuse_name(*self._tile_name)

    __call__ = __bool__ = __iter__ = __getitem__ = __mro_entries__ = __index__ = _refuse

    def __getattr__(self, name: str) -> Placeholder:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(".".join(self._tile_name[:2]), name)

    def __repr__(self) -> str:
        return f"<{'.'.join(self._tile_name[:2])}, which is not supported>"


def public_names(module: str) -> list[str]:
    """What a module defines itself, or lists in its `__all__`."""
    names = vars(sys.modules[module])
    own = (name for name, value in names.items() if getattr(value, "__module__", "") == module)
    return [name for name in names.get("__all__", own) if name[0] != "_"]


def find_submodule(module: str, name: str) -> Any:
    """Imports a submodule of a package, or gives None if there is none."""
    if name.startswith("_") or "__path__" not in vars(sys.modules[module]):
        return None
    try:
        return importlib.import_module(f"{module}.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"{module}.{name}":
            raise
    return None


def refusals(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module whose missing names cannot even be imported."""

    def refuse(name: str) -> NoReturn:
        raise refuse_name(module, name, public_names(module))

    return refuse


def placeholders(module: str, borrowed: Mapping[str, str] | None = None) -> Callable[[str], Any]:
    """A `__getattr__` for a module of which Tile has only a part.

    `borrowed` gives the module that has each of some more names, and is imported on their use.
    """

    def find(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if borrowed and name in borrowed:
            return getattr(importlib.import_module(borrowed[name]), name)
        return find_submodule(module, name) or Placeholder(module, name, public_names(module))

    return find
