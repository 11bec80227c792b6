"""`kernels.norms` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import at, by_rows, load_float, span


@by_rows
@triton.jit
def softmax(X, Y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr):
    top = tl.program_id(0) * ROWS
    rows = tl.load(at(X, top, 0, ROWS, N, N))
    weights = tl.exp(rows - tl.max(rows, 1)[:, None])
    tl.store(at(Y, top, 0, ROWS, N, N), weights / tl.sum(weights, 1)[:, None])


@by_rows
@triton.jit
def layer_norm(X, Gain, Shift, Y, N: tl.constexpr, ROWS: tl.constexpr):
    row, j = span(ROWS)[:, None], tl.arange(0, N)[None, :]
    x = load_float(X + row * N + j)
    x -= tl.sum(x, 1)[:, None] / N
    factor = tl.rsqrt(tl.sum(x * x, 1) / N + 1e-5)[:, None]
    tl.store(Y + row * N + j, x * factor * load_float(Gain + j) + load_float(Shift + j))


@by_rows
@triton.jit
def rms_norm(X, Gain, Y, N: tl.constexpr, ROWS: tl.constexpr):
    row, j = span(ROWS)[:, None], tl.arange(0, N)[None, :]
    x = load_float(X + row * N + j)
    factor = tl.rsqrt(tl.sum(x * x, 1) / N + 1e-5)[:, None]
    tl.store(Y + row * N + j, x * factor * load_float(Gain + j))


@by_rows
@triton.jit
def rms_norm_looping(X, Gain, Y, N: tl.constexpr, ROWS: tl.constexpr, CHUNK: tl.constexpr):
    row, j = span(ROWS)[:, None], tl.arange(0, CHUNK)[None, :]
    squares = tl.zeros((ROWS, CHUNK), tl.float32)
    for left in range(0, N, CHUNK):
        x = load_float(X + row * N + left + j)
        squares += x * x
    factor = tl.rsqrt(tl.sum(squares, 1) / N + 1e-5)[:, None]
    for left in range(0, N, CHUNK):
        x = load_float(X + row * N + left + j)
        tl.store(Y + row * N + left + j, x * factor * load_float(Gain + left + j))


@by_rows
@triton.jit
def cross_entropy(
    Logits, Labels, Loss, dLogits, N: tl.constexpr, ROWS: tl.constexpr, CHUNK: tl.constexpr
):
    rows, j = span(ROWS), tl.arange(0, CHUNK)[None, :]
    first, labels = rows[:, None] * N + j, tl.load(Labels + rows)
    lse = tl.full((ROWS,), -float("inf"), tl.float32)
    for left in range(0, N, CHUNK):
        x = load_float(Logits + first + left)
        peak = tl.maximum(lse, tl.max(x, 1))
        lse = peak + tl.log(tl.sum(tl.exp(x - peak[:, None]), 1) + tl.exp(lse - peak))
    tl.store(Loss + rows, lse - load_float(Logits + rows * N + labels))
    for left in range(0, N, CHUNK):
        wanted = tl.where(left + j == labels[:, None], 1.0, 0.0)
        x = load_float(Logits + first + left)
        tl.store(dLogits + first + left, tl.exp(x - lse[:, None]) - wanted)
