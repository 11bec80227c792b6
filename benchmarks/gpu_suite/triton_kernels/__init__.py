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


def launched(grid: Grid) -> Callable[[Any], tuple[Any, Grid]]:
    """Pairs a kernel with what gives its grid from the workload's constants."""
    return lambda kernel: (kernel, grid)


def find(work: Workload, size: str) -> Launch:
    (kernel, grid), given = work.find_in("triton_kernels"), work.constants(size)
    constants = {name: value for name, value in given.items() if name in kernel.arg_names}
    options = {"num_warps": 4, "num_stages": given.get("STAGES", 1)}
    return Launch(kernel, grid(**given), constants, options)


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
