"""The options that this thread's simulations run under, and what they report."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from tile.errors import TileError, TileWarning
from tile.sim.library import Counts, Options, library

Severity = Literal["ignore", "warn", "error"]
_SEVERITIES = ("ignore", "warn", "error")

_latest = threading.local()


@dataclass(frozen=True)
class Report:
    """Counts of what a simulation did. None of them is a time."""

    instructions: int
    shared_wavefronts: int
    shared_wavefronts_ideal: int
    global_sectors: int
    global_sectors_ideal: int
    active_lanes: int
    warps: int
    longest_warp: int
    shortest_warp: int
    barriers: int


def last_report() -> Report:
    """The report of this thread's latest `launch` or simulated call, over all its kernels."""
    report: Report | None = getattr(_latest, "report", None)
    if report is None:
        raise TileError("there is no report: this thread ran no simulation, or its last one failed")
    return report


@contextmanager
def reporting() -> Iterator[None]:
    """Makes the launches inside one simulation, with one report."""
    _latest.report = None
    counts = Counts()
    library().TileSimTakeReport(counts)
    try:
        yield
    finally:
        messages = list(iter(library().TileSimTakeWarning, None))
    library().TileSimTakeReport(counts)
    _latest.report = Report(*counts)
    for message in messages:
        warnings.warn(message.decode(errors="replace"), TileWarning, stacklevel=4)


def set_options(
    races: Severity | None = None,
    uninitialized: Severity | None = None,
    instruction_budget: int | None = None,
    multiprocessors: int | None = None,
) -> Options:
    """Changes this thread's `options` for good, and gives the earlier ones."""
    before = Options()
    library().TileSimGetOptions(before)
    wanted = Options.from_buffer_copy(before)
    for name, severity in (("races", races), ("uninitialized", uninitialized)):
        if severity is None:
            continue
        if severity not in _SEVERITIES:
            raise TileError(f"{name} must be one of {_SEVERITIES}, not {severity!r}")
        setattr(wanted, name, _SEVERITIES.index(severity))
    if instruction_budget is not None:
        if not isinstance(instruction_budget, int) or not 0 < instruction_budget < 2**64:
            raise TileError(
                f"instruction_budget must be a positive 64-bit integer, not {instruction_budget!r}"
            )
        wanted.instruction_budget = instruction_budget
    if multiprocessors is not None:
        if not isinstance(multiprocessors, int) or not 0 < multiprocessors < 2**16:
            raise TileError(f"multiprocessors must be from 1 to 65535, not {multiprocessors!r}")
        wanted.multiprocessors = multiprocessors

    library().TileSimSetOptions(wanted)
    return before


@contextmanager
def options(
    *,
    races: Severity | None = None,
    uninitialized: Severity | None = None,
    instruction_budget: int | None = None,
    multiprocessors: int | None = None,
) -> Iterator[None]:
    """Changes the checks for this thread within a `with` block.

    Races and reads of `uninitialized` shared memory are errors by default. The warps of one block
    may execute `instruction_budget` instructions in all. A device with few `multiprocessors` makes
    each block of a persistent kernel take several tiles.
    """
    before = set_options(races, uninitialized, instruction_budget, multiprocessors)
    try:
        yield
    finally:
        library().TileSimSetOptions(before)
