"""Matrix multiplication."""

from __future__ import annotations

import enum
from typing import Literal

from tile.language.hardware.barriers import as_barrier
from tile.tracing.buffers import Region, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, FLOAT32
from tile.tracing.expr import Const
from tile.tracing.windows import window


class GemmWarpPolicy(enum.IntEnum):
    """How the warps of a block divide a GEMM: evenly, by rows or by columns. It is a hint."""

    Square = 0
    FullRow = 1
    FullCol = 2


_POLICIES = ("", " policy(full_row)", " policy(full_col)")
_MOST_IN_FLIGHT = 2**31 - 1


def gemm(
    A: object,
    B: object,
    C: object,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: object = False,
    k_pack: int = 1,
    mbar: object = None,
    annotations: object = None,
    *,
    wg_wait: int = 0,
    precision: Literal["tf32", "exact"] = "tf32",
) -> None:
    """`C += A @ B`. With `transpose_B`, B is N by K. `clear_accum` zeroes C first.

    A GPU keeps 11 bits of each float32 operand, unless `precision` is "exact". `policy` and
    `wg_wait` are hints. A memory barrier in `mbar` gets one arrival afterwards.
    """
    if precision not in ("tf32", "exact"):
        raise refusal(f"precision must be 'tf32' or 'exact', but is {precision!r}")
    barrier = None if mbar is None else as_barrier(mbar)
    regions = [as_region(A, "A"), as_region(B, "B"), as_region(C, "C")]
    clears = cast(clear_accum, BOOL)
    clearing = ""
    if not isinstance(clears, Const) or clears.value:
        clearing = f" clear_accum({current().evaluate(clears).ssa})"
    a, b, c = (window(region, _matrix_dims(region)) for region in regions)
    options = " transpose_a" * bool(transpose_A) + " transpose_b" * bool(transpose_B)
    options += " precision(tf32)" * (regions[0].dtype == FLOAT32 and precision == "tf32")
    options += _POLICIES[GemmWarpPolicy(policy)] + clearing
    if isinstance(wg_wait, int) and wg_wait:
        options += f" wg_wait({max(-1, min(int(wg_wait), _MOST_IN_FLIGHT))})"
    current().emit(f"tile.gemm {a.ssa}, {b.ssa}, {c.ssa}{options} : {a.type}, {b.type}, {c.type}")
    if barrier:
        current().emit(f"tile.mbarrier_commit {barrier.operand()}")


def _matrix_dims(region: Region) -> list[int] | None:
    """The two dimensions that hold a matrix, or None for the verifier to refuse."""
    rank = len(region.shape)
    if len(region.long_dims) == 2:
        return region.long_dims
    if rank >= 2 and all(dim >= rank - 2 for dim in region.long_dims):
        return [rank - 2, rank - 1]
    return None
