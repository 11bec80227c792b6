"""Launches, branches, loops and early exits."""

from tile.tracing.builder import snapshot
from tile.tracing.control.branches import Branch, require, when
from tile.tracing.control.exits import Exit, leave
from tile.tracing.control.launches import Kernel
from tile.tracing.control.loops import Grid, Loop, Parallel, Serial, While

__all__ = [
    "Branch",
    "Exit",
    "Grid",
    "Kernel",
    "Loop",
    "Parallel",
    "Serial",
    "While",
    "leave",
    "require",
    "snapshot",
    "when",
]
