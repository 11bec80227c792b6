"""The problems of `kernels.elementwise`."""

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32

from gpu_suite.workload import Workload, normal, uniform

_VECTORS = {"small": {"N": 1 << 15}, "large": {"N": 1 << 26}, "corner": {"N": 1024}}
_MATRICES = {"small": {"M": 32, "N": 1024}, "large": {"M": 16384, "N": 8192}}


def _adamw(p: Tensor, grad: Tensor, m: Tensor, v: Tensor, rate: float) -> tuple[Tensor, ...]:
    g = grad.to(p.dtype)
    m.lerp_(g, 1 - 0.9)
    v.mul_(0.95).addcmul_(g, g, value=1 - 0.95)
    return p.mul_(1 - rate * 0.1).addcdiv_(m, v.sqrt().add_(1e-8), value=-rate), m, v


def _rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    (re, im), cos, sin = x.chunk(2, dim=-1), cos[:, None], sin[:, None]
    return torch.cat([re * cos - im * sin, re * sin + im * cos], dim=-1).to(x.dtype)


add = Workload(
    "elementwise.add",
    lambda N, **_: {"A": normal(float16, N), "B": normal(float16, N)},
    lambda a, b: a + b,
    "C",
    **_VECTORS,
    tiles={"BLOCK": 1024},
)
scale_add = Workload(
    "elementwise.scale_add",
    lambda N, **_: {"A": normal(float32, N), "B": normal(float32, N), "alpha": 2.5},
    lambda a, b, alpha: torch.add(b, a, alpha=alpha),
    "C",
    small={"N": 30_001},
    large={"N": 60_000_001},
    corner={"N": 1024},
    tiles={"BLOCK": 1024},
)
axpy = Workload(
    "elementwise.axpy",
    lambda N, **_: {"alpha": 0.75, "X": normal(float32, N), "Y": normal(float32, N)},
    lambda alpha, x, y: y.add_(x, alpha=alpha),
    "Y",
    **_VECTORS,
    tiles={"BLOCK": 1024},
)
cast = Workload(
    "elementwise.cast",
    lambda M, N, **_: {"X": normal(float32, M, N)},
    lambda x: x.to(bfloat16),
    "Y",
    **_MATRICES,
    corner={"M": 32, "N": 128},
    tiles={"ROWS": 32, "COLUMNS": 128},
)
bias_gelu = Workload(
    "elementwise.bias_gelu",
    lambda M, N, **_: {
        "X": normal(float16, M, N),
        "Scale": uniform(float32, M),
        "Bias": normal(float16, N),
    },
    lambda x, scale, bias: F.gelu(x * scale[:, None] + bias, approximate="tanh").to(x.dtype),
    "Y",
    **_MATRICES,
    corner={"M": 16, "N": 128},
    tiles={"ROWS": 16, "COLUMNS": 128},
)
swiglu = Workload(
    "elementwise.swiglu",
    lambda M, N, **_: {"Gate": normal(bfloat16, M, N), "Up": normal(bfloat16, M, N)},
    lambda gate, up: F.silu(gate) * up,
    "Y",
    small={"M": 3, "N": 14336},
    large={"M": 8191, "N": 14336},
    corner={"M": 1, "N": 1024},
    tiles={"BLOCK": 1024},
)
adamw = Workload(
    "elementwise.adamw",
    lambda N, **_: {
        "Param": normal(float32, N),
        "Grad": normal(bfloat16, N),
        "Mean": normal(float32, N),
        "Square": uniform(float32, N) + 0.01,
        "rate": 0.0625,
    },
    _adamw,
    "Param Mean Square",
    **_VECTORS,
    tiles={"BLOCK": 1024},
)
rope = Workload(
    "elementwise.rope",
    lambda S, H, D, **_: {
        "X": normal(bfloat16, S, H, D),
        "Cos": normal(float32, S, D // 2).cos(),
        "Sin": normal(float32, S, D // 2).sin(),
    },
    _rope,
    "Y",
    small={"S": 32, "H": 8, "D": 128},
    large={"S": 32768, "H": 32, "D": 128},
    corner={"S": 16, "H": 1},
    tiles={"ROWS": 16},
)
