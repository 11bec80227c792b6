"""`kernels.products` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import at, by_rows, launched, load_float, span

by_tiles = launched(lambda M, N, TILE_M, TILE_N, **_: (N // TILE_N, M // TILE_M))


@by_rows
@triton.jit
def gemv(A, X, Y, K: tl.constexpr, ROWS: tl.constexpr, CHUNK: tl.constexpr):
    partial = tl.zeros((ROWS, CHUNK), tl.float32)
    for left in range(0, K, CHUNK):
        matrix = load_float(at(A, tl.program_id(0) * ROWS, left, ROWS, CHUNK, K))
        partial += matrix * load_float(X + left + tl.arange(0, CHUNK))[None, :]
    tl.store(Y + span(ROWS), tl.sum(partial, 1))


@by_tiles
@triton.jit
def matmul(
    A, B, C,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    a, b = at(A, top, 0, TILE_M, TILE_K, K), at(B, 0, left, TILE_K, TILE_N, N)
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for _ in range(K // TILE_K):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += TILE_K
        b += TILE_K * N
    tl.store(at(C, top, left, TILE_M, TILE_N, N), total)


@by_tiles
@triton.jit
def linear_relu(
    X, W, Bias, Y,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, K, TILE_K):
        weights = tl.load(at(W, left, k, TILE_N, TILE_K, K))
        total = tl.dot(tl.load(at(X, top, k, TILE_M, TILE_K, K)), tl.trans(weights), total)
    total += load_float(Bias + span(TILE_N))[None, :]
    tl.store(at(Y, top, left, TILE_M, TILE_N, N), tl.maximum(total, 0.0))


@by_tiles
@triton.jit
def matmul_int8(
    A, B, C,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.int32)
    for k in range(0, K, TILE_K):
        a, b = tl.load(at(A, top, k, TILE_M, TILE_K, K)), tl.load(at(B, left, k, TILE_N, TILE_K, K))
        total = tl.dot(a, tl.trans(b), total, out_dtype=tl.int32)
    tl.store(at(C, top, left, TILE_M, TILE_N, N), total)


@launched(lambda M, N, K, TILE_M, TILE_N, DEPTH, **_: (N // TILE_N, M // TILE_M, K // DEPTH))
@triton.jit
def matmul_split_k(
    A, B, C,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, DEPTH: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for step in range(DEPTH // TILE_K):
        k = tl.program_id(2) * DEPTH + step * TILE_K
        a, b = tl.load(at(A, top, k, TILE_M, TILE_K, K)), tl.load(at(B, k, left, TILE_K, TILE_N, N))
        total = tl.dot(a, b, total)
    tl.atomic_add(at(C, top, left, TILE_M, TILE_N, N), total, sem="relaxed")


@by_tiles
@triton.jit
def dequantising_matmul(
    X, Codes, Scale, Y,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    x, codes = at(X, top, 0, TILE_M, TILE_K, K), at(Codes, left, 0, TILE_N, TILE_K // 2, K // 2)
    scale = Scale + left + tl.arange(0, TILE_N)
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for _ in range(K // TILE_K):
        packed = tl.load(codes).to(tl.int32)
        weights = (tl.interleave(packed & 15, packed >> 4) - 8).to(tl.float16)
        total = tl.dot(tl.load(x), tl.trans(weights * tl.load(scale)[:, None]), total)
        x += TILE_K
        codes += TILE_K // 2
        scale += N
    tl.store(at(Y, top, left, TILE_M, TILE_N, N), total.to(tl.float16))


@triton.jit
def dot_fp8(a, b, total, FAST_MATH: tl.constexpr):
    """`max_num_imprecise_acc` promotes too, but its code reads an accumulator in flight."""
    return tl.dot(a, b, total) if FAST_MATH else total + tl.dot(a, b)


@by_tiles
@triton.jit
def matmul_fp8(
    A, B, ScaleA, ScaleB, C,
    N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr, FAST_MATH: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    a, b = at(A, top, 0, TILE_M, TILE_K, K), at(B, left, 0, TILE_N, TILE_K, K)
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for _ in range(K // TILE_K):
        total = dot_fp8(tl.load(a), tl.load(b).T, total, FAST_MATH)
        a += TILE_K
        b += TILE_K
    tl.store(at(C, top, left, TILE_M, TILE_N, N), total * (tl.load(ScaleA) * tl.load(ScaleB)))


@by_tiles
@triton.jit
def grouped_matmul(
    X, W, Groups, Y,
    N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    x = at(X, top, 0, TILE_M, TILE_K, K)
    w = at(W, tl.load(Groups + tl.program_id(1)) * N + left, 0, TILE_N, TILE_K, K)
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for _ in range(K // TILE_K):
        total = tl.dot(tl.load(x), tl.load(w).T, total)
        x += TILE_K
        w += TILE_K
    tl.store(at(Y, top, left, TILE_M, TILE_N, N), total)
