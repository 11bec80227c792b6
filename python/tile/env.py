"""The environment variables that the package reads.

`TILE_NUM_THREADS` is not here: the runtime library reads it, with or without Python.
"""

import os
from pathlib import Path

from tile.errors import TileValueError

DEFAULT_TARGET = "TILE_DEFAULT_TARGET"

_DEFAULT_CACHE_MB = 512


def default_target() -> str | None:
    """`TILE_DEFAULT_TARGET`: the target of kernels that name none."""
    return os.environ.get(DEFAULT_TARGET, "").strip() or None


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").strip() not in ("", "0")


def simulate() -> bool:
    """`TILE_SIMULATE`: whether CUDA targets take host arrays and run on the simulator."""
    return _is_set("TILE_SIMULATE")


def verify_each() -> bool:
    """`TILE_VERIFY_EACH`: whether to verify the IR after each pass, to find a bug in Tile."""
    return _is_set("TILE_VERIFY_EACH")


def cache_folder() -> Path:
    """`TILE_CACHE_DIR`, or else `tile` in `XDG_CACHE_HOME` or `~/.cache`."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = os.path.expanduser(os.environ.get("TILE_CACHE_DIR") or f"{caches}/tile")
    # A container's user may have no home, and a folder named `~` is a trap to remove.
    return Path(f"/tmp/tile-cache-{os.geteuid()}" if folder.startswith("~/") else folder)


def cache_limit() -> int:
    """`TILE_CACHE_MB`, in bytes. 0 turns the cache off."""
    text = os.environ.get("TILE_CACHE_MB", "").strip()
    try:
        if (limit := int(float(text or _DEFAULT_CACHE_MB) * 1e6)) >= 0:
            return limit
    except (ValueError, OverflowError):
        pass
    raise TileValueError(f"TILE_CACHE_MB must be a number of megabytes, but is {text!r}")


def c_compiler() -> str | None:
    """`CC`: the command, with any flags, that builds target `c`."""
    return os.environ.get("CC", "").strip() or None


def cuda_homes() -> list[str]:
    """`CUDA_HOME` and `CUDA_PATH`: CUDA toolkits to prefer to any other."""
    return [home for name in ("CUDA_HOME", "CUDA_PATH") if (home := os.environ.get(name))]
