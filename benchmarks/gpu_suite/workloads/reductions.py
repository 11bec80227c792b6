"""The problems of `kernels.reductions`."""

import torch
from torch import Tensor, float16, float32

from gpu_suite.workload import Arguments, Workload, normal, uniform


def _matrix(M: int, N: int, **_: int) -> Arguments:
    return {"X": normal(float32, M, N)}


def _linear_scan(decay: Tensor, x: Tensor) -> Tensor:
    """By doubling, since a step at a time would be a launch at a time."""
    a, y, reach = decay.float(), x.float(), 1
    while reach < x.shape[1]:
        y = torch.cat([y[:, :reach], y[:, reach:] + a[:, reach:] * y[:, :-reach]], dim=1)
        a = torch.cat([a[:, :reach], a[:, reach:] * a[:, :-reach]], dim=1)
        reach *= 2
    return y.to(x.dtype)


row_sum = Workload(
    "reductions.row_sum",
    _matrix,
    lambda x: x.sum(dim=1),
    "Y",
    small={"M": 32, "N": 1024},
    large={"M": 16384, "N": 8192},
    corner={"M": 8},
    tiles={"ROWS": 8, "CHUNK": 256},
)
column_sum = Workload(
    "reductions.column_sum",
    lambda M, N, **_: {"X": normal(float16, M, N)},
    lambda x: x.sum(dim=0, dtype=float32),
    "Y",
    small={"M": 128, "N": 256},
    large={"M": 4096, "N": 65536},
    corner={"N": 64},
    tiles={"COLUMNS": 64, "CHUNK": 32},
)
sum_of_squares = Workload(
    "reductions.sum_of_squares",
    lambda N, **_: {"X": normal(float32, N), "Total": uniform(float32, 1)},
    lambda x, total: total.add_(torch.linalg.vector_norm(x).square()),
    "Total",
    small={"N": 1 << 15},
    large={"N": 1 << 27},
    corner={"N": 4096},
    tiles={"BLOCK": 4096},
)
argmax = Workload(
    "reductions.argmax",
    _matrix,
    lambda x: x.argmax(dim=1).int(),
    "Y",
    small={"M": 128, "N": 256},
    large={"M": 524288, "N": 256},
    corner={"M": 16},
    tiles={"ROWS": 16},
)
cumsum = Workload(
    "reductions.cumsum",
    _matrix,
    lambda x: x.cumsum(dim=1),
    "Y",
    small={"M": 32, "N": 1024},
    large={"M": 16384, "N": 4096},
    corner={"M": 8},
    tiles={"ROWS": 8, "CHUNK": 128},
)
linear_scan = Workload(
    "reductions.linear_scan",
    lambda B, S, N, **_: {"Decay": uniform(float16, B, S, N), "X": normal(float16, B, S, N)},
    _linear_scan,
    "Y",
    small={"B": 2, "S": 16, "N": 1024},
    large={"B": 128, "S": 256, "N": 4096},
    corner={"B": 1, "N": 512},
    tiles={"COLUMNS": 512},
)
