"""The problems of `kernels.quantisation`."""

import torch
from torch import Tensor, bfloat16, float16

from gpu_suite.workload import Workload, indices, normal, uniform

_GROUP = 128


def _quantise_fp8(x: Tensor) -> tuple[Tensor, Tensor]:
    groups = x.float().unflatten(1, (-1, _GROUP))
    scales = groups.abs().amax(dim=2).clamp(min=1e-6) / 448
    return (groups / scales[..., None]).clamp(-448, 448).flatten(1).to(torch.float8_e4m3fn), scales


def _quantise_int8(x: Tensor) -> tuple[Tensor, Tensor]:
    scales = x.abs().amax(dim=1).float().clamp(min=1e-6) / 127
    return (x / scales[:, None]).round().to(torch.int8), scales


def dequantise(codes: Tensor, scales: Tensor) -> Tensor:
    """A byte holds two weights, each 8 too large, the first one lowest."""
    weights = torch.stack([codes & 15, codes >> 4], dim=2).to(scales.dtype) - 8
    return (weights.view(*scales.shape, -1) * scales[..., None]).flatten(1)


quantise_fp8 = Workload(
    "quantisation.quantise_fp8",
    lambda M, N, **_: {"X": normal(bfloat16, M, N)},
    _quantise_fp8,
    "Codes Scales",
    small={"M": 32, "N": 1024},
    large={"M": 32768, "N": 7168},
    corner={"M": 32, "N": _GROUP},
    tiles={"ROWS": 32, "GROUP": _GROUP},
    arch="sm_89",
)
quantise_int8 = Workload(
    "quantisation.quantise_int8",
    lambda M, N, **_: {"X": normal(float16, M, N)},
    _quantise_int8,
    "Codes Scales",
    small={"M": 8, "N": 4096},
    large={"M": 49152, "N": 4096},
    corner={"M": 1},
    tiles={"ROWS": 1},
)
dequantise_int4 = Workload(
    "quantisation.dequantise_int4",
    lambda M, N, **_: {
        "Codes": indices(256, M, N // 2, dtype=torch.uint8),
        "Scales": uniform(float16, M, N // _GROUP),
    },
    dequantise,
    "Y",
    small={"M": 32, "N": 1024},
    large={"M": 28672, "N": 8192},
    corner={"M": 32, "N": _GROUP},
    tiles={"ROWS": 32, "GROUP": _GROUP},
)
