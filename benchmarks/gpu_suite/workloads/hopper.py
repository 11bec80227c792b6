"""The problems on tensor cores, with tiles that suit Hopper: two warpgroups of 64 rows each."""

import functools
from dataclasses import replace

import torch
from torch import Tensor, bfloat16, float16, float32
from torch.nn.attention import SDPBackend, sdpa_kernel

from gpu_suite.workload import Arguments, Workload, indices, normal, uniform
from gpu_suite.workloads import attention, products

ARCH = "sm_90a"


def _gemm(work: Workload, m: int, n: int, k: int, stages: int = 3, **tiles: object) -> Workload:
    return replace(
        work,
        small={"M": 256, "N": 512, "K": 512},
        corner={"M": m, "N": n},
        tiles={"TILE_M": m, "TILE_N": n, "TILE_K": k, "STAGES": stages, "THREADS": 256} | tiles,
        arch=ARCH,
        trip_operations=2 * m * n * k,
    )


def _attention(work: Workload, queries: int, keys: int, gemms: int, **changes: object) -> Workload:
    tiles = {"TILE_Q": queries, "TILE_K": keys, "STAGES": 2, "THREADS": 256}
    return replace(
        work,
        small=work.small | {"D": 128},
        large=work.large | {"D": 128},
        tiles=work.tiles | tiles,
        triton_stages=3,
        arch=ARCH,
        trip_operations=2 * gemms * queries * keys * 128,
        **changes,
    )


def _forward(work: Workload) -> Workload:
    def on(back_end: SDPBackend, *inputs: Tensor) -> Tensor:
        with sdpa_kernel(back_end):
            return work.eager(*inputs)

    rivals = {
        "torch cuDNN": functools.partial(on, SDPBackend.CUDNN_ATTENTION),
        "torch flash": functools.partial(on, SDPBackend.FLASH_ATTENTION),
    }
    return _attention(work, 128, 128, gemms=2, rivals=rivals)


def _decode(queries: int) -> Workload:
    work = attention.paged_decode
    tiles = work.tiles | {"G": queries, "STAGES": 2}
    operations = 4 * queries * tiles["PAGE"] * tiles["D"]
    return replace(work, tiles=tiles, triton_stages=3, arch=ARCH, trip_operations=operations)


def _fp8_inputs(M: int, N: int, K: int, **_: int) -> Arguments:
    operands = {"A": normal(torch.float8_e4m3fn, M, K), "B": normal(torch.float8_e4m3fn, N, K)}
    return operands | {name: uniform(float32, 1) + 0.5 for name in ("ScaleA", "ScaleB")}


def _fp8(is_promoted: bool) -> Workload:
    def eager(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
        if a.dtype == torch.float64:
            return a @ b.T * scale_a * scale_b
        options = {"out_dtype": bfloat16, "use_fast_accum": not is_promoted}
        return torch._scaled_mm(a, b.T, scale_a, scale_b, **options)

    work = replace(
        products.matmul,
        kernel="products.matmul_fp8",
        inputs=_fp8_inputs,
        eager=eager,
        operands="float8",
        fast_math=not is_promoted,
        left_out=("TileLang",) * is_promoted,
    )
    # Promotion takes a second accumulator.
    return _gemm(work, 128, 128 if is_promoted else 256, 128, stages=4 if is_promoted else 3)


def _grouped_inputs(M: int, N: int, K: int, GROUPS: int, TILE_M: int, **_: int) -> Arguments:
    return {
        "X": normal(float16, M, K),
        "W": normal(float16, GROUPS, N, K),
        "Groups": indices(GROUPS, M // TILE_M),
    }


def _grouped(x: Tensor, w: Tensor, groups: Tensor) -> Tensor:
    return (x.unflatten(0, (len(groups), -1)) @ w[groups].mT).flatten(0, 1)


hopper_matmul = _gemm(products.matmul, 128, 256, 64)
hopper_matmul_bf16 = replace(
    _gemm(products.matmul, 128, 256, 64, DTYPE="bfloat16"),
    inputs=lambda M, N, K, **_: {"A": normal(bfloat16, M, K), "B": normal(bfloat16, K, N)},
)
hopper_fp8 = _fp8(is_promoted=False)
hopper_fp8_promoted = _fp8(is_promoted=True)
hopper_int4 = _gemm(products.dequantising_matmul, 128, 128, 64)
hopper_grouped = replace(
    _gemm(products.matmul, 128, 256, 64, GROUPS=4),
    kernel="products.grouped_matmul",
    inputs=_grouped_inputs,
    eager=_grouped,
    results="Y",
    library="",
)
hopper_attention = _forward(attention.attention)
hopper_causal_attention = _forward(attention.causal_attention)
hopper_attention_dq = _attention(
    attention.attention_dq, 128, 64, gemms=3, corner={"H": 1, "queries": 128}
)
hopper_attention_dkv = _attention(
    attention.attention_dkv, 64, 128, gemms=4, corner={"H": 1, "keys": 128}
)
#: Too few queries share a head for WGMMA, whose M is 64.
hopper_decode_16 = _decode(16)
hopper_decode_64 = _decode(64)
