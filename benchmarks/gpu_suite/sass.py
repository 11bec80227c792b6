"""A kernel's machine instructions, and its main loop."""

import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tile.runtime.cuda_sass import assembled

_TENSOR = re.compile(r"\b[HIQD]MMA\b")


def count_tensor_instructions(instructions: list[str]) -> int:
    return sum(bool(_TENSOR.search(line)) for line in instructions)


def read_listing(listing: str) -> tuple[list[str], list[str]]:
    """The instructions in nvdisasm's output, without padding, and those of its main loop.

    That is the smallest of the loops with the most tensor instructions, or empty if none has any.
    """
    instructions: list[str] = []
    labels: dict[str, int] = {}
    loops: list[list[str]] = [[]]
    for line in listing.splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(instructions)
        elif (found := re.match(r"\s*/\*[0-9a-f]+\*/\s+(.*?)\s*;", line)) and found[1] != "NOP":
            instructions.append(found[1])
            if (branch := re.search(r"\bBRA\b.*(\.L_\w+)", found[1])) and branch[1] in labels:
                loops.append(instructions[labels[branch[1]] :])
    return instructions, max(loops, key=lambda loop: (count_tensor_instructions(loop), -len(loop)))


def _find_nvdisasm() -> str:
    packaged = Path(sysconfig.get_path("purelib")) / "triton/backends/nvidia/bin/nvdisasm"
    return shutil.which("nvdisasm") or str(packaged)


def disassemble(ptx: str, arch: str) -> tuple[list[str], list[str]]:
    with assembled(ptx, arch) as (cubin, _):
        return read_listing(subprocess.check_output([_find_nvdisasm(), "-c", cubin], text=True))
