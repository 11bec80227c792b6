"""Whole-tile operations, which the threads of a block do together, once."""

from tile.language.collectives.copies import (
    async_copy,
    clear,
    copy,
    fill,
)
from tile.language.collectives.elements import copy_elements, detach, points
from tile.language.collectives.gemms import GemmWarpPolicy, gemm
from tile.language.collectives.reductions import (
    cummax,
    cumsum,
    reduce,
    reduce_absmax,
    reduce_abssum,
    reduce_bitand,
    reduce_bitor,
    reduce_bitxor,
    reduce_max,
    reduce_min,
    reduce_sum,
)

__all__ = [
    "GemmWarpPolicy",
    "async_copy",
    "clear",
    "copy",
    "copy_elements",
    "cummax",
    "cumsum",
    "detach",
    "fill",
    "gemm",
    "points",
    "reduce",
    "reduce_absmax",
    "reduce_abssum",
    "reduce_bitand",
    "reduce_bitor",
    "reduce_bitxor",
    "reduce_max",
    "reduce_min",
    "reduce_sum",
]
