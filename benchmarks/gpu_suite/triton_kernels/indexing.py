"""`kernels.indexing` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import at, by_blocks, by_rows, launched, span


@launched(lambda M, N, TILE: (N // TILE, M // TILE))
@triton.jit
def transpose(X, Y, M: tl.constexpr, N: tl.constexpr, TILE: tl.constexpr):
    top, left = tl.program_id(1) * TILE, tl.program_id(0) * TILE
    tile = tl.load(at(X, top, left, TILE, TILE, N))
    tl.store(at(Y, left, top, TILE, TILE, M), tl.trans(tile))


@by_rows
@triton.jit
def embedding(Tokens, Table, Y, N: tl.constexpr, ROWS: tl.constexpr):
    row, j = span(ROWS)[:, None], tl.arange(0, N)[None, :]
    tl.store(Y + row * N + j, tl.load(Table + tl.load(Tokens + row) * N + j))


@by_blocks
@triton.jit
def gather(Index, X, Y, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(Y + i, tl.load(X + tl.load(Index + i)))


@by_rows
@triton.jit
def scatter_add(Tokens, X, Table, N: tl.constexpr, ROWS: tl.constexpr):
    j = tl.arange(0, N)
    for i in range(ROWS):
        row = tl.program_id(0) * ROWS + i
        tl.atomic_add(
            Table + tl.load(Tokens + row) * N + j, tl.load(X + row * N + j), sem="relaxed"
        )


@by_blocks
@triton.jit
def histogram(Data, Counts, BLOCK: tl.constexpr):
    tally = tl.zeros((256,), tl.int32)
    for start in range(0, BLOCK, 1024):
        data = tl.load(Data + tl.program_id(0) * BLOCK + start + tl.arange(0, 1024))
        tally += tl.histogram(data.to(tl.int32), 256)
    tl.atomic_add(Counts + tl.arange(0, 256), tally, sem="relaxed")
