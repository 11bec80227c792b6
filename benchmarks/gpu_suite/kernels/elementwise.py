"""Kernels in which each result comes from a few elements at the same place."""

import tilelang.language as T

BETA1, BETA2, EPS, DECAY = 0.9, 0.95, 1e-8, 0.1


def add(N, BLOCK):
    @T.prim_func
    def add(
        A: T.Tensor((N,), T.float16), B: T.Tensor((N,), T.float16), C: T.Tensor((N,), T.float16)
    ):
        with T.Kernel(T.ceildiv(N, BLOCK), threads=128) as bx:
            for i in T.Parallel(BLOCK):
                C[bx * BLOCK + i] = A[bx * BLOCK + i] + B[bx * BLOCK + i]

    return add


def scale_add(N, BLOCK):
    n = T.dynamic("n")

    @T.prim_func
    def scale_add(
        A: T.Tensor((n,), T.float32),
        B: T.Tensor((n,), T.float32),
        alpha: T.float32,
        C: T.Tensor((n,), T.float32),
    ):
        with T.Kernel(T.ceildiv(n, BLOCK), threads=128) as bx:
            for i in T.Parallel(BLOCK):
                C[bx * BLOCK + i] = alpha * A[bx * BLOCK + i] + B[bx * BLOCK + i]

    return scale_add


def axpy(N, BLOCK):
    @T.prim_func
    def axpy(alpha: T.float32, X: T.Tensor((N,), T.float32), Y: T.Tensor((N,), T.float32)):
        with T.Kernel(T.ceildiv(N, BLOCK), threads=128) as bx:
            for i in T.Parallel(BLOCK):
                Y[bx * BLOCK + i] += alpha * X[bx * BLOCK + i]

    return axpy


def cast(M, N, ROWS, COLUMNS):
    @T.prim_func
    def cast(X: T.Tensor((M, N), T.float32), Y: T.Tensor((M, N), T.bfloat16)):
        with T.Kernel(T.ceildiv(N, COLUMNS), T.ceildiv(M, ROWS), threads=128) as (bx, by):
            piece = T.alloc_fragment((ROWS, COLUMNS), T.float32)
            T.copy(X[by * ROWS, bx * COLUMNS], piece)
            T.copy(piece, Y[by * ROWS, bx * COLUMNS])

    return cast


def bias_gelu(M, N, ROWS, COLUMNS):
    @T.prim_func
    def bias_gelu(
        X: T.Tensor((M, N), T.float16),
        Scale: T.Tensor((M,), T.float32),
        Bias: T.Tensor((N,), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(T.ceildiv(N, COLUMNS), T.ceildiv(M, ROWS), threads=128) as (bx, by):
            for i, j in T.Parallel(ROWS, COLUMNS):
                row, column = by * ROWS + i, bx * COLUMNS + j
                z = T.cast(X[row, column], T.float32) * Scale[row] + T.cast(Bias[column], T.float32)
                Y[row, column] = 0.5 * z * (1 + T.tanh(0.7978845608 * (z + 0.044715 * z * z * z)))

    return bias_gelu


def swiglu(M, N, BLOCK):
    tokens = T.dynamic("tokens")

    @T.prim_func
    def swiglu(
        Gate: T.Tensor((tokens, N), T.bfloat16),
        Up: T.Tensor((tokens, N), T.bfloat16),
        Y: T.Tensor((tokens, N), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(N, BLOCK), tokens, threads=128) as (bx, row):
            for j in T.Parallel(BLOCK):
                gate = T.cast(Gate[row, bx * BLOCK + j], T.float32)
                up = T.cast(Up[row, bx * BLOCK + j], T.float32)
                Y[row, bx * BLOCK + j] = gate / (1 + T.exp(-gate)) * up

    return swiglu


def adamw(N, BLOCK):
    """One step, in place. The caller folds the moments' corrections into the rate."""

    @T.prim_func
    def adamw(
        Param: T.Tensor((N,), T.float32),
        Grad: T.Tensor((N,), T.bfloat16),
        Mean: T.Tensor((N,), T.float32),
        Square: T.Tensor((N,), T.float32),
        rate: T.float32,
    ):
        with T.Kernel(T.ceildiv(N, BLOCK), threads=128) as bx:
            p = T.alloc_fragment((BLOCK,), T.float32)
            g = T.alloc_fragment((BLOCK,), T.float32)
            m = T.alloc_fragment((BLOCK,), T.float32)
            v = T.alloc_fragment((BLOCK,), T.float32)

            T.copy(Param[bx * BLOCK], p)
            T.copy(Grad[bx * BLOCK], g)
            T.copy(Mean[bx * BLOCK], m)
            T.copy(Square[bx * BLOCK], v)
            for i in T.Parallel(BLOCK):
                m[i] = BETA1 * m[i] + (1 - BETA1) * g[i]
                v[i] = BETA2 * v[i] + (1 - BETA2) * g[i] * g[i]
                p[i] -= rate * (m[i] / (T.sqrt(v[i]) + EPS) + DECAY * p[i])
            T.copy(p, Param[bx * BLOCK])
            T.copy(m, Mean[bx * BLOCK])
            T.copy(v, Square[bx * BLOCK])

    return adamw


def rope(S, H, D, ROWS):
    half = D // 2

    @T.prim_func
    def rope(
        X: T.Tensor((S, H, D), T.bfloat16),
        Cos: T.Tensor((S, half), T.float32),
        Sin: T.Tensor((S, half), T.float32),
        Y: T.Tensor((S, H, D), T.bfloat16),
    ):
        with T.Kernel(H, T.ceildiv(S, ROWS), threads=128) as (h, by):
            for i, j in T.Parallel(ROWS, half):
                token = by * ROWS + i
                re = T.cast(X[token, h, j], T.float32)
                im = T.cast(X[token, h, j + half], T.float32)
                Y[token, h, j] = re * Cos[token, j] - im * Sin[token, j]
                Y[token, h, j + half] = re * Sin[token, j] + im * Cos[token, j]

    return rope
