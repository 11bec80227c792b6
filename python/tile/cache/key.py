"""Everything that decides a kernel's machine code, under names that `tile inspect` shows."""

import functools
import os

from tile import _core, runtime
from tile.cache.store import digest as digest
from tile.errors import TileError
from tile.request import Request
from tile.target import Target

# Changes with the layout of a `Binary`.
_FORMAT = 1


@functools.cache
def describe_cpu() -> str:
    return f"{_core.host_cpu()} {','.join(_core.host_features())}"


@functools.cache
def _describe_build() -> str:
    if not (build := _core.build_id()):
        raise TileError("libTile.so has no build ID; link it with --build-id")
    return f"{build}, format {_FORMAT}"


def key_fields(request: Request, target: Target) -> dict[str, str]:
    """Two compilations with the same fields give interchangeable code."""
    try:
        compiler = runtime.describe_outside_compiler(target)
    except TileError as error:
        # Such a kernel can still be read. Building it says what is wrong.
        compiler = f"unavailable: {error}"
    return {
        "ir": digest(request.ir),
        "out_idx": str(list(request.out_idx)),
        "target": str(target),
        # A named CPU is in the target, and a GPU program's host code is portable.
        "cpu": describe_cpu() if target.cpu == "native" else "any",
        "system": f"{os.uname().machine}, {os.confstr('CS_GNU_LIBC_VERSION')}",
        "pass_configs": request.pass_configs,
        "compile_flags": " ".join(request.compile_flags),
        "tensors": "aligned" if request.assume_aligned else "of any alignment",
        "build": _describe_build(),
        "outside_compiler": compiler,
    }
