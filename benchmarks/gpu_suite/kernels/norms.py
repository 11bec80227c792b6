"""Kernels that reduce each row, and then use the result along it."""

import tilelang.language as T

EPS = 1e-5


def softmax(M, N, ROWS):
    @T.prim_func
    def softmax(X: T.Tensor((M, N), T.float32), Y: T.Tensor((M, N), T.float32)):
        with T.Kernel(M // ROWS, threads=128) as bx:
            rows = T.alloc_fragment((ROWS, N), T.float32)
            peak = T.alloc_fragment((ROWS,), T.float32)
            mass = T.alloc_fragment((ROWS,), T.float32)

            T.copy(X[bx * ROWS, 0], rows)
            T.reduce_max(rows, peak, dim=1)
            for i, j in T.Parallel(ROWS, N):
                rows[i, j] = T.exp(rows[i, j] - peak[i])
            T.reduce_sum(rows, mass, dim=1)
            for i, j in T.Parallel(ROWS, N):
                rows[i, j] /= mass[i]
            T.copy(rows, Y[bx * ROWS, 0])

    return softmax


def layer_norm(M, N, ROWS):
    @T.prim_func
    def layer_norm(
        X: T.Tensor((M, N), T.float16),
        Gain: T.Tensor((N,), T.float16),
        Shift: T.Tensor((N,), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            x = T.alloc_fragment((ROWS, N), T.float32)
            squares = T.alloc_fragment((ROWS, N), T.float32)
            total = T.alloc_fragment((ROWS,), T.float32)
            spread = T.alloc_fragment((ROWS,), T.float32)

            T.copy(X[bx * ROWS, 0], x)
            T.reduce_sum(x, total, dim=1)
            for i, j in T.Parallel(ROWS, N):
                x[i, j] -= total[i] / N
                squares[i, j] = x[i, j] * x[i, j]
            T.reduce_sum(squares, spread, dim=1)
            for i, j in T.Parallel(ROWS, N):
                x[i, j] = x[i, j] * T.rsqrt(spread[i] / N + EPS) * Gain[j] + Shift[j]
            T.copy(x, Y[bx * ROWS, 0])

    return layer_norm


def rms_norm(M, N, ROWS):
    @T.prim_func
    def rms_norm(
        X: T.Tensor((M, N), T.bfloat16),
        Gain: T.Tensor((N,), T.bfloat16),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            x = T.alloc_fragment((ROWS, N), T.float32)
            squares = T.alloc_fragment((ROWS, N), T.float32)
            factor = T.alloc_fragment((ROWS,), T.float32)

            T.copy(X[bx * ROWS, 0], x)
            for i, j in T.Parallel(ROWS, N):
                squares[i, j] = x[i, j] * x[i, j]
            T.reduce_sum(squares, factor, dim=1)
            for i in T.Parallel(ROWS):
                factor[i] = T.rsqrt(factor[i] / N + EPS)
            for i, j in T.Parallel(ROWS, N):
                x[i, j] *= factor[i] * T.cast(Gain[j], T.float32)
            T.copy(x, Y[bx * ROWS, 0])

    return rms_norm


def rms_norm_looping(M, N, ROWS, CHUNK):
    @T.prim_func
    def rms_norm_looping(
        X: T.Tensor((M, N), T.bfloat16),
        Gain: T.Tensor((N,), T.bfloat16),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            piece = T.alloc_fragment((ROWS, CHUNK), T.float32)
            squares = T.alloc_fragment((ROWS, CHUNK), T.float32)
            factor = T.alloc_fragment((ROWS,), T.float32)

            T.clear(squares)
            for c in T.serial(T.ceildiv(N, CHUNK)):
                T.copy(X[bx * ROWS, c * CHUNK], piece)
                for i, j in T.Parallel(ROWS, CHUNK):
                    squares[i, j] += piece[i, j] * piece[i, j]
            T.reduce_sum(squares, factor, dim=1)
            for i in T.Parallel(ROWS):
                factor[i] = T.rsqrt(factor[i] / N + EPS)

            for c in T.serial(T.ceildiv(N, CHUNK)):
                T.copy(X[bx * ROWS, c * CHUNK], piece)
                for i, j in T.Parallel(ROWS, CHUNK):
                    piece[i, j] *= factor[i] * T.cast(Gain[c * CHUNK + j], T.float32)
                T.copy(piece, Y[bx * ROWS, c * CHUNK])

    return rms_norm_looping


def cross_entropy(M, N, ROWS, CHUNK):
    """The loss and its gradient. CHUNK divides N."""

    @T.prim_func
    def cross_entropy(
        Logits: T.Tensor((M, N), T.float16),
        Labels: T.Tensor((M,), T.int32),
        Loss: T.Tensor((M,), T.float32),
        dLogits: T.Tensor((M, N), T.float32),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            piece = T.alloc_fragment((ROWS, CHUNK), T.float32)
            peak = T.alloc_fragment((ROWS,), T.float32)
            mass = T.alloc_fragment((ROWS,), T.float32)
            lse = T.alloc_fragment((ROWS,), T.float32)
            top = bx * ROWS

            T.fill(lse, -T.infinity(T.float32))
            for c in T.serial(N // CHUNK):
                T.copy(Logits[top, c * CHUNK], piece)
                T.copy(lse, peak)
                T.reduce_max(piece, peak, dim=1, clear=False)
                for i, j in T.Parallel(ROWS, CHUNK):
                    piece[i, j] = T.exp(piece[i, j] - peak[i])
                T.reduce_sum(piece, mass, dim=1)
                for i in T.Parallel(ROWS):
                    lse[i] = peak[i] + T.log(mass[i] + T.exp(lse[i] - peak[i]))

            for i in T.Parallel(ROWS):
                Loss[top + i] = lse[i] - T.cast(Logits[top + i, Labels[top + i]], T.float32)

            for c in T.serial(N // CHUNK):
                T.copy(Logits[top, c * CHUNK], piece)
                for i, j in T.Parallel(ROWS, CHUNK):
                    wanted = T.if_then_else(c * CHUNK + j == Labels[top + i], 1.0, 0.0)
                    piece[i, j] = T.exp(piece[i, j] - lse[i]) - wanted
                T.copy(piece, dLogits[top, c * CHUNK])

    return cross_entropy
