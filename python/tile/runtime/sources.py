"""The C of libTileRuntime, for libraries that carry a copy instead of linking it."""

import re
from collections.abc import Mapping

from tile import _core
from tile.errors import TileError

ERRORS = ("Error.c", "Error.h")
# A copy for a CPU may need this too, because host entries take a TileCudaContext on every target.
CUDA_INTERFACE = ("Cuda.h",)
CUDA = ("CudaLaunch.c", "CudaAPI.h")

_EXPORT_H = """\
// The runtime's functions are private to the library that holds this copy of them.

#ifndef TILE_EXPORT
{prelude}#define TILE_EXPORT __attribute__((visibility("hidden")))
#endif
"""


def _read(name: str) -> str:
    path = _core.runtime_library().parent / "../share/runtime" / name
    try:
        text = path.read_text("utf-8")
    except OSError:
        raise TileError(f"this installation lacks {path}; install Tile again") from None
    return re.sub(r'(?m)^#include "(?:\w+/)+', '#include "', text)


def copy(names: tuple[str, ...], prelude: str = "") -> dict[str, str]:
    """The text of each file, for one folder. Each reads `prelude` before it declares a function."""
    return {name: _read(name) for name in names} | {"Export.h": _EXPORT_H.format(prelude=prelude)}


def list_functions(files: Mapping[str, str]) -> tuple[str, ...]:
    """Those that the headers of a copy declare."""
    return tuple(re.findall(r"(?m)^TILE_EXPORT [^(]*?(\w+)\(", "\n".join(files.values())))
