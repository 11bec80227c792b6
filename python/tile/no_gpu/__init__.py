"""Makes torch answer a script as if it had one GPU, while all tensors stay in the CPU's memory.

Only the script sees the GPU. torch, Triton and Tile get the truth, so that none calls a driver and
kernels take the tensors as they are. The other modules here import torch.
"""

import importlib
import os

from tile.hooks import after_import

is_active = False


def install() -> None:
    """Takes effect at once if torch has been imported, and otherwise when it is."""
    global is_active
    if is_active:
        return
    is_active = True
    # References that are written in Triton can run too.
    os.environ.setdefault("TRITON_INTERPRET", "1")
    after_import("torch", _pretend)


def _pretend() -> None:
    for part in ("mode", "callbacks", "queries"):
        importlib.import_module(f"{__name__}.{part}").install()
