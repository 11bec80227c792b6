"""The problems of `kernels.products`."""

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32

from gpu_suite.workload import Arguments, Workload, indices, normal, uniform
from gpu_suite.workloads.quantisation import dequantise

_PRODUCT = {
    "small": {"M": 256, "N": 256, "K": 512},
    "large": {"M": 4096, "N": 4096, "K": 4096},
    "corner": {"M": 128, "N": 128},
    "operations": lambda M, N, K, **_: 2 * M * N * K,
}
_TILE = {"TILE_M": 128, "TILE_N": 128}


def _operands(M: int, N: int, K: int, **_: int) -> Arguments:
    return {"A": normal(float16, M, K), "B": normal(float16, K, N)}


def _bytes(*shape: int) -> Tensor:
    return indices(256, *shape, dtype=torch.uint8).view(torch.int8)


gemv = Workload(
    "products.gemv",
    lambda M, K, **_: {"A": normal(float16, M, K), "X": normal(float16, K)},
    lambda a, x: a @ x,
    "Y",
    small={"M": 128, "K": 512},
    large={"M": 28672, "K": 8192},
    corner={"M": 16},
    tiles={"ROWS": 16, "CHUNK": 128},
    library="cuBLAS",
)
matmul = Workload(
    "products.matmul",
    _operands,
    lambda a, b: a @ b,
    "C",
    **_PRODUCT,
    tiles=_TILE | {"TILE_K": 32, "STAGES": 3},
    library="cuBLAS",
)
linear_relu = Workload(
    "products.linear_relu",
    lambda M, N, K, **_: {
        "X": normal(bfloat16, M, K),
        "W": normal(bfloat16, N, K),
        "Bias": 8 * normal(bfloat16, N),
    },
    lambda x, w, bias: F.linear(x, w, bias).relu_(),
    "Y",
    **_PRODUCT,
    tiles=_TILE | {"TILE_K": 64, "STAGES": 2},
    library="cuBLAS",
)
matmul_int8 = Workload(
    "products.matmul_int8",
    lambda M, N, K, **_: {"A": _bytes(M, K), "B": _bytes(N, K)},
    lambda a, b: torch._int_mm(a, b.T),
    "C",
    **_PRODUCT,
    tiles=_TILE | {"TILE_K": 64, "STAGES": 3},
    operands="int8",
    library="cuBLAS",
)
matmul_split_k = Workload(
    "products.matmul_split_k",
    lambda M, N, K, **_: _operands(M, N, K) | {"C": normal(float32, M, N)},
    lambda a, b, c: c.add_(a @ b),
    "C",
    small={"M": 64, "N": 128, "K": 2048},
    large={"M": 512, "N": 512, "K": 65536},
    corner={"M": 64, "N": 64, "K": 1024},
    tiles={"TILE_M": 64, "TILE_N": 64, "TILE_K": 32, "DEPTH": 1024, "STAGES": 2},
    operations=_PRODUCT["operations"],
    library="cuBLAS",
    # That of float16, to which torch rounds the product.
    tolerance=4e-3,
)
dequantising_matmul = Workload(
    "products.dequantising_matmul",
    lambda M, N, K, TILE_K, **_: {
        "X": normal(float16, M, K),
        "Codes": indices(256, N, K // 2, dtype=torch.uint8),
        "Scale": uniform(float16, K // TILE_K, N),
    },
    lambda x, codes, scale: x @ dequantise(codes, scale.T).T,
    "Y",
    **_PRODUCT,
    tiles=_TILE | {"TILE_K": 64, "STAGES": 2},
)
