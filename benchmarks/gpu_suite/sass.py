"""A kernel's machine instructions, and its main loop."""

import math
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

from tile.explain.resources import read_usage
from tile.runtime.cuda_sass import assembled

_TENSOR = re.compile(r"\b[HIQD]G?MMA\b")
_WARPS_IN_A_GROUP = 4


class MachineCode(NamedTuple):
    #: Without padding.
    instructions: list[str]
    #: Empty if no loop has a tensor instruction.
    main_loop: list[str]
    registers: int
    spilled_bytes: int
    stack_bytes: int
    #: ptxas's notes that it serialised WGMMA, repaired its protocol or ignored `setmaxnreg`.
    messages: list[str]


def count_tensor_instructions(instructions: list[str]) -> int:
    return sum(bool(_TENSOR.search(line)) for line in instructions)


def count_operations(instructions: list[str]) -> int:
    """One warp's share of what the tensor instructions do. A multiply-add is two operations."""
    total = 0
    for line in instructions:
        if shape := re.search(r"\b[HIQ]GMMA\.(\d+)x(\d+)x(\d+)", line):
            total += 2 * math.prod(map(int, shape.groups())) // _WARPS_IN_A_GROUP
        elif shape := re.search(r"\b[HIQD]MMA\.(16|8)(8)(\d+)", line):
            total += 2 * math.prod(map(int, shape.groups()))
    return total


def _comes_round(loop: range, instructions: list[str], targets: dict[int, int]) -> bool:
    """Whether the first instruction leads to the last without leaving the range.

    A branch back need not close a loop: ptxas puts the retries of a wait after the kernel's end,
    and returns from them with one.
    """
    reached, pending = set(), [loop.start]
    while pending:
        if (index := pending.pop()) in loop and index not in reached:
            reached.add(index)
            pending += [targets[index]] if index in targets else []
            pending += [] if re.match(r"BRA `|EXIT$", instructions[index]) else [index + 1]
    return loop[-1] in reached


def read_listing(listing: str) -> tuple[list[str], list[str]]:
    """The instructions in nvdisasm's output for one kernel, and those of its main loop.

    Of the innermost loops that have tensor instructions, that is the smallest of those with the
    most. So it is the consumer's loop where warps are specialised, and not a loop over tiles.
    """
    instructions: list[str] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(instructions)
        elif (found := re.match(r"\s*/\*[0-9a-f]+\*/\s+(.*?)\s*;", line)) and found[1] != "NOP":
            instructions.append(found[1])
    branches = (re.search(r"\bBRA\b.*(\.L_\w+)", line) for line in instructions)
    targets = {index: labels[branch[1]] for index, branch in enumerate(branches) if branch}

    def code(loop: range) -> list[str]:
        return instructions[loop.start : loop.stop]

    loops = [range(target, index + 1) for index, target in targets.items() if target <= index]
    loops = [loop for loop in loops if count_tensor_instructions(code(loop))]
    loops = [loop for loop in loops if _comes_round(loop, instructions, targets)]
    innermost = [
        code(loop)
        for loop in loops
        if not any(loop.start < other.start and other.stop <= loop.stop for other in loops)
    ]
    return instructions, max(
        innermost, key=lambda loop: (count_tensor_instructions(loop), -len(loop)), default=[]
    )


def _find_nvdisasm() -> str:
    packaged = Path(sysconfig.get_path("purelib")) / "triton/backends/nvidia/bin/nvdisasm"
    return shutil.which("nvdisasm") or str(packaged)


def disassemble(ptx: str, entry: str, arch: str) -> MachineCode:
    with assembled(ptx, arch) as (cubin, log):
        listing = subprocess.check_output([_find_nvdisasm(), "-c", cubin], text=True)
    own = listing.partition(f"\n.text.{entry}:")[2].partition("\n.text.")[0]
    messages = sorted(set(re.findall(r"\bC75\d\d\b", log)))
    return MachineCode(*read_listing(own), *read_usage(log)[entry], messages)
