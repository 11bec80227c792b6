"""`kernels.elementwise` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import by_blocks, launched, load_float, span

by_tiles = launched(lambda M, N, ROWS, COLUMNS: (N // COLUMNS, M // ROWS))


@by_blocks
@triton.jit
def add(A, B, C, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(C + i, tl.load(A + i) + tl.load(B + i))


@by_blocks
@triton.jit
def scale_add(A, B, alpha, C, N: tl.constexpr, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(C + i, alpha * tl.load(A + i, i < N) + tl.load(B + i, i < N), i < N)


@by_blocks
@triton.jit
def axpy(alpha, X, Y, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(Y + i, tl.load(Y + i) + alpha * tl.load(X + i))


@by_tiles
@triton.jit
def cast(X, Y, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    i = span(ROWS, 1)[:, None] * N + span(COLUMNS)[None, :]
    tl.store(Y + i, tl.load(X + i))


@by_tiles
@triton.jit
def bias_gelu(X, Scale, Bias, Y, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row, column = span(ROWS, 1)[:, None], span(COLUMNS)[None, :]
    z = load_float(X + row * N + column) * tl.load(Scale + row) + load_float(Bias + column)
    # 1 + tanh(u) is twice the sigmoid of 2u.
    tl.store(Y + row * N + column, z * tl.sigmoid(1.5957691216 * (z + 0.044715 * z * z * z)))


@launched(lambda M, N, BLOCK: (N // BLOCK, M))
@triton.jit
def swiglu(Gate, Up, Y, N: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(1) * N + span(BLOCK)
    gate = load_float(Gate + i)
    tl.store(Y + i, gate * tl.sigmoid(gate) * load_float(Up + i))


@by_blocks
@triton.jit
def adamw(Param, Grad, Mean, Square, rate, BLOCK: tl.constexpr):
    i = span(BLOCK)
    p, g = tl.load(Param + i), load_float(Grad + i)
    m = 0.9 * tl.load(Mean + i) + 0.1 * g
    v = 0.95 * tl.load(Square + i) + 0.05 * g * g
    tl.store(Param + i, p - rate * (m / (tl.sqrt(v) + 1e-8) + 0.1 * p))
    tl.store(Mean + i, m)
    tl.store(Square + i, v)


@launched(lambda S, H, ROWS, **_: (H, S // ROWS))
@triton.jit
def rope(X, Cos, Sin, Y, H: tl.constexpr, D: tl.constexpr, ROWS: tl.constexpr):
    token, j = span(ROWS, 1)[:, None], tl.arange(0, D // 2)[None, :]
    i = (token * H + tl.program_id(0)) * D + j
    re, im = load_float(X + i), load_float(X + i + D // 2)
    cos, sin = tl.load(Cos + token * (D // 2) + j), tl.load(Sin + token * (D // 2) + j)
    tl.store(Y + i, re * cos - im * sin)
    tl.store(Y + i + D // 2, re * sin + im * cos)
