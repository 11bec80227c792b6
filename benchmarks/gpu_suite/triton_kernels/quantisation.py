"""`kernels.quantisation` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import by_rows, launched, load_float, span

by_groups = launched(lambda M, N, ROWS, GROUP: (N // GROUP, M // ROWS))


@by_groups
@triton.jit
def quantise_fp8(X, Codes, Scales, N: tl.constexpr, ROWS: tl.constexpr, GROUP: tl.constexpr):
    rows = span(ROWS, 1)
    i = rows[:, None] * N + span(GROUP)[None, :]
    x = load_float(X + i)
    scale = tl.maximum(tl.max(tl.abs(x), 1), 1e-6) / 448
    tl.store(Scales + rows * (N // GROUP) + tl.program_id(0), scale)
    tl.store(Codes + i, tl.clamp(x / scale[:, None], -448.0, 448.0).to(tl.float8e4nv))


@by_rows
@triton.jit
def quantise_int8(X, Codes, Scales, N: tl.constexpr, ROWS: tl.constexpr):
    i = span(ROWS)[:, None] * N + tl.arange(0, N)[None, :]
    x = load_float(X + i)
    scale = tl.maximum(tl.max(tl.abs(x), 1), 1e-6) / 127
    tl.store(Scales + span(ROWS), scale)
    tl.store(Codes + i, tl.floor(x / scale[:, None] + 0.5).to(tl.int8))


@by_groups
@triton.jit
def dequantise_int4(Codes, Scales, Y, N: tl.constexpr, ROWS: tl.constexpr, GROUP: tl.constexpr):
    row = span(ROWS, 1)[:, None]
    packed = tl.load(Codes + row * (N // 2) + span(GROUP // 2)[None, :]).to(tl.int32)
    weights = (tl.interleave(packed & 15, packed >> 4) - 8).to(tl.float16)
    scale = tl.load(Scales + row * (N // GROUP) + tl.program_id(0))
    tl.store(Y + row * N + span(GROUP)[None, :], weights * scale)
