"""Launches, branches, loops and early exits."""

from tile.tracing.control.branches import Branch, Partition, require, when
from tile.tracing.control.choices import Fork, check_arms, if_chosen
from tile.tracing.control.exits import Exit, leave
from tile.tracing.control.launches import Kernel
from tile.tracing.control.loops import Grid, Loop, Parallel, Serial, While

__all__ = [
    "Branch",
    "Exit",
    "Fork",
    "Grid",
    "Kernel",
    "Loop",
    "Parallel",
    "Partition",
    "Serial",
    "While",
    "check_arms",
    "if_chosen",
    "leave",
    "require",
    "when",
]
