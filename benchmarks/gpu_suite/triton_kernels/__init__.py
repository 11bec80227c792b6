"""The kernels of `kernels` in Triton, on the same tiles and with every size a constant."""

from collections.abc import Callable
from typing import Any, NamedTuple

import triton
import triton.language as tl

from gpu_suite.workload import Workload

Grid = Callable[..., tuple[int, ...]]


class Launch(NamedTuple):
    """The kernel takes a workload's inputs, its outputs, and then the constants."""

    kernel: Any
    grid: tuple[int, ...]
    constants: dict[str, int]
    options: dict[str, int]
    #: For each tensor that it takes as a descriptor, the tile that a load or a store moves.
    boxes: dict[str, list[int]]


class Kernel(NamedTuple):
    function: Any
    grid: Grid
    boxes: dict[str, str]


def launched(grid: Grid) -> Callable[[Any], Kernel]:
    """Pairs a kernel with what gives its grid from the workload's constants."""
    return lambda function: Kernel(function, grid, {})


def described(**boxes: str) -> Callable[[Kernel], Kernel]:
    """Names the tensors that a kernel takes as descriptors. A box is written as "1 TILE_K/2"."""
    return lambda kernel: kernel._replace(boxes=boxes)


def find(work: Workload, size: str) -> Launch:
    kernel, grid, boxes = work.find_in("triton_kernels")
    given = work.constants(size) | {"FAST_MATH": work.fast_math}
    constants = {name: value for name, value in given.items() if name in kernel.arg_names}
    stages = work.triton_stages or given.get("STAGES", 1)
    options = {"num_warps": given.get("THREADS", 128) // 32, "num_stages": stages}

    def length(text: str) -> int:
        whole, _, divisor = text.partition("/")
        return int(given.get(whole, whole)) // int(divisor or 1)

    lengths = {name: list(map(length, box.split())) for name, box in boxes.items()}
    return Launch(kernel, grid(**work.constants(size)), constants, options, lengths)


by_blocks = launched(lambda N, BLOCK, **_: (triton.cdiv(N, BLOCK),))
by_rows = launched(lambda M, ROWS, **_: (M // ROWS,))


@triton.jit
def span(LENGTH: tl.constexpr, AXIS: tl.constexpr = 0):
    """The indices that this program has along one axis of the grid."""
    return tl.program_id(AXIS) * LENGTH + tl.arange(0, LENGTH)


@triton.jit
def at(tensor, top, left, ROWS: tl.constexpr, COLUMNS: tl.constexpr, PITCH: tl.constexpr):
    """The addresses of a tile of a row-major matrix."""
    rows, columns = top + tl.arange(0, ROWS), left + tl.arange(0, COLUMNS)
    return tensor + rows[:, None] * PITCH + columns[None, :]


@triton.jit
def load_float(addresses):
    return tl.load(addresses).to(tl.float32)
