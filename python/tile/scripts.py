"""Runs TileLang scripts in this process, for `tile run` and `tile conform`."""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import tile.compat
from tile import no_gpu
from tile.target import Target, replace_gpu_targets


def prepare(target: Target | None, without_gpu: bool) -> None:
    """Sets this process up for TileLang code. Without a GPU, a GPU target means the simulator."""
    tile.compat.install()
    if target:
        os.environ["TILE_DEFAULT_TARGET"] = str(target)
    if target and without_gpu:
        no_gpu.install()
        if target.is_gpu:
            os.environ["TILE_SIMULATE"] = "1"
        else:
            replace_gpu_targets(target)


def run_script(path: str, arguments: list[str], name: str = "__main__") -> dict[str, Any]:
    """Runs a file as Python would, and gives its globals."""
    sys.argv = [path, *arguments]
    sys.path[0] = str(Path(path).resolve().parent)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = file = os.path.abspath(path)
    exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return vars(module)
