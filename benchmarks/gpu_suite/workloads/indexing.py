"""The problems of `kernels.indexing`."""

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32

from gpu_suite.workload import Workload, indices, normal


def _histogram(data: Tensor, counts: Tensor) -> Tensor:
    # As one expression, torch.compile would compile it again at each call.
    found = torch.bincount(data, minlength=256)
    return counts.add_(found)


transpose = Workload(
    "indexing.transpose",
    lambda M, N, **_: {"X": normal(float16, M, N)},
    lambda x: x.T.contiguous(),
    "Y",
    small={"M": 128, "N": 256},
    large={"M": 16384, "N": 8192},
    corner={"M": 64, "N": 64},
    tiles={"TILE": 64},
    tolerance=0,
)
embedding = Workload(
    "indexing.embedding",
    lambda M, V, N, **_: {"Tokens": indices(V, M), "Table": normal(bfloat16, V, N)},
    lambda tokens, table: F.embedding(tokens, table),
    "Y",
    small={"M": 32, "V": 100, "N": 1024},
    large={"M": 65536, "V": 128_000, "N": 2048},
    corner={"M": 4, "V": 100},
    tiles={"ROWS": 4},
    traffic=lambda M, N, **_: M * (4 + 4 * N),
    tolerance=0,
)
gather = Workload(
    "indexing.gather",
    lambda N, V, **_: {"Index": indices(V, N), "X": normal(float32, V)},
    lambda index, x: x.index_select(0, index),
    "Y",
    small={"N": 1 << 15, "V": 1000},
    large={"N": 1 << 26, "V": 1 << 20},
    corner={"N": 1024},
    tiles={"BLOCK": 1024},
    tolerance=0,
)
scatter_add = Workload(
    "indexing.scatter_add",
    lambda M, V, N, **_: {
        "Tokens": indices(V, M),
        "X": normal(float32, M, N),
        "Table": normal(float32, V, N),
    },
    lambda tokens, x, table: table.index_add_(0, tokens, x),
    "Table",
    small={"M": 32, "V": 20, "N": 1024},
    large={"M": 131072, "V": 32000, "N": 1024},
    corner={"M": 16, "V": 20},
    tiles={"ROWS": 16},
)
histogram = Workload(
    "indexing.histogram",
    lambda N, **_: {"Data": indices(256, N, dtype=torch.uint8), "Counts": indices(10, 256)},
    _histogram,
    "Counts",
    small={"N": 1 << 15},
    large={"N": 1 << 28},
    corner={"N": 16384},
    tiles={"BLOCK": 16384},
)
