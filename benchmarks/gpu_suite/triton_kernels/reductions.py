"""`kernels.reductions` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import at, by_blocks, by_rows, launched, load_float, span


@by_rows
@triton.jit
def row_sum(X, Y, N: tl.constexpr, ROWS: tl.constexpr, CHUNK: tl.constexpr):
    partial = tl.zeros((ROWS, CHUNK), tl.float32)
    for left in range(0, N, CHUNK):
        partial += tl.load(at(X, tl.program_id(0) * ROWS, left, ROWS, CHUNK, N))
    tl.store(Y + span(ROWS), tl.sum(partial, 1))


@launched(lambda N, COLUMNS, **_: (N // COLUMNS,))
@triton.jit
def column_sum(X, Y, M: tl.constexpr, N: tl.constexpr, COLUMNS: tl.constexpr, CHUNK: tl.constexpr):
    partial = tl.zeros((CHUNK, COLUMNS), tl.float32)
    for top in range(0, M, CHUNK):
        partial += load_float(at(X, top, tl.program_id(0) * COLUMNS, CHUNK, COLUMNS, N))
    tl.store(Y + span(COLUMNS), tl.sum(partial, 0))


@by_blocks
@triton.jit
def sum_of_squares(X, Total, BLOCK: tl.constexpr):
    x = tl.load(X + span(BLOCK))
    tl.atomic_add(Total, tl.sum(x * x, 0), sem="relaxed")


@by_rows
@triton.jit
def argmax(X, Y, N: tl.constexpr, ROWS: tl.constexpr):
    tl.store(Y + span(ROWS), tl.argmax(tl.load(at(X, tl.program_id(0) * ROWS, 0, ROWS, N, N)), 1))


@by_rows
@triton.jit
def cumsum(X, Y, N: tl.constexpr, ROWS: tl.constexpr, CHUNK: tl.constexpr):
    top, carry = tl.program_id(0) * ROWS, tl.zeros((ROWS,), tl.float32)
    for left in range(0, N, CHUNK):
        sums = carry[:, None] + tl.cumsum(tl.load(at(X, top, left, ROWS, CHUNK, N)), 1)
        tl.store(at(Y, top, left, ROWS, CHUNK, N), sums)
        # Triton 3.6 crashes on adding each chunk's sum to the carry.
        carry = tl.sum(tl.where(tl.arange(0, CHUNK)[None, :] == CHUNK - 1, sums, 0.0), 1)


@launched(lambda B, N, COLUMNS, **_: (N // COLUMNS, B))
@triton.jit
def linear_scan(Decay, X, Y, S: tl.constexpr, N: tl.constexpr, COLUMNS: tl.constexpr):
    state = tl.zeros((COLUMNS,), tl.float32)
    for t in range(S):
        i = (tl.program_id(1) * S + t) * N + span(COLUMNS)
        state = state * load_float(Decay + i) + load_float(X + i)
        tl.store(Y + i, state)
