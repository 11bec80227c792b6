"""A kernel's registers and spills, as ptxas reports them, and the occupancy that follows."""

import re
from typing import NamedTuple

from tile import _core
from tile.runtime.cuda_sass import assembled

_WARP = 32
# A multiprocessor has four quadrants, each with its own registers.
_QUADRANTS = 4
_REGISTER_UNIT, _SHARED_UNIT = 256, 128


class Usage(NamedTuple):
    """For each thread."""

    registers: int
    spilled_bytes: int
    stack_bytes: int


class Occupancy(NamedTuple):
    """On one multiprocessor."""

    blocks: int
    percent: int
    limit: str


def read_usage(log: str) -> dict[str, Usage]:
    """For each kernel that `ptxas -v` reports on."""
    found = re.findall(
        r"entry function '(.+?)'.*?(\d+) bytes stack frame, (\d+) bytes spill stores"
        r".*?Used (\d+) registers",
        log,
        re.DOTALL,
    )
    return {name: Usage(int(used), int(spill), int(stack)) for name, stack, spill, used in found}


def ask_ptxas(ptx: str, arch: str) -> dict[str, Usage]:
    with assembled(ptx, arch) as (_, log):
        return read_usage(log)


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def find_occupancy(arch: str, threads: int, registers: int, shared_bytes: int) -> Occupancy:
    machine = _core.architectures()[int(arch.removeprefix("sm_").rstrip("a"))]
    reserved = machine.shared_kib * 1024 - machine.shared_limit
    warps = _round_up(threads, _WARP) // _WARP
    warp_registers = _round_up(max(registers, 1) * _WARP, _REGISTER_UNIT)
    block_bytes = _round_up(shared_bytes + reserved, _SHARED_UNIT)
    limits = {
        "warps": machine.warps // warps,
        "blocks": machine.blocks,
        "registers": machine.registers // _QUADRANTS // warp_registers * _QUADRANTS // warps,
        "shared memory": machine.shared_kib * 1024 // block_bytes,
    }
    limit = min(limits, key=limits.__getitem__)
    return Occupancy(limits[limit], round(100 * limits[limit] * warps / machine.warps), limit)
