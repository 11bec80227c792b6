"""Counts the traffic and the lanes of each PTX instruction, on a sample of a launch's blocks."""

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from tile.sim.library import Activity, Traffic, library

WARP_SIZE = 32


class InstructionTraffic(NamedTuple):
    """As Tile/Sim/Profile.h describes it."""

    ptx_line: int
    is_shared: bool
    bytes: int
    actual: int
    ideal: int
    step: int
    offset: int
    range: str


class InstructionActivity(NamedTuple):
    """As Tile/Sim/Profile.h describes it."""

    ptx_line: int
    cause_line: int
    active_lanes: int
    idle_lanes: int
    idle_warp_lanes: int
    # A bit for each thread of a block.
    thread_mask: int

    @property
    def all_idle_lanes(self) -> int:
        return self.idle_lanes + self.idle_warp_lanes

    @property
    def threads(self) -> tuple[int, ...]:
        mask = self.thread_mask
        return tuple(thread for thread in range(mask.bit_length()) if mask >> thread & 1)


class Profile(NamedTuple):
    traffic: list[InstructionTraffic]
    activity: list[InstructionActivity]


def _read_activity() -> Iterator[InstructionActivity]:
    entries = ctypes.POINTER(Activity)()
    count = library().TileSimGetActivity(entries)
    for e in entries[:count]:
        lanes = e.active_lanes, e.idle_lanes, round(e.idle_warp_lanes)
        mask = sum(lanes << warp * WARP_SIZE for warp, lanes in enumerate(e.threads))
        yield InstructionActivity(e.ptx_line, e.cause_line, *lanes, mask)


@contextmanager
def profiling(
    sampled_instructions: int, threads: Mapping[str, int] | None = None
) -> Iterator[Profile]:
    """Gives a profile that is filled as the block ends, even if a launch failed.

    Launches inside leave out blocks, so their outputs are incomplete. In the kernels that
    `threads` names, only the warps of that many threads count as active or idle.
    """
    found = Profile([], [])
    library().TileSimBeginProfile(sampled_instructions)
    for kernel, count in (threads or {}).items():
        library().TileSimLimitActivity(kernel.encode(), -(-count // WARP_SIZE))
    try:
        yield found
    finally:
        entries = ctypes.POINTER(Traffic)()
        count = library().TileSimEndProfile(entries)
        for e in entries[:count]:
            numbers = e.ptx_line, e.is_shared, e.bytes, e.count, e.ideal, e.step, e.offset
            found.traffic.append(InstructionTraffic(*numbers, e.range.decode(errors="replace")))
        found.activity.extend(_read_activity())
