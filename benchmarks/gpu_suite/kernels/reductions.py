"""Reductions and scans."""

import tilelang.language as T


def row_sum(M, N, ROWS, CHUNK):
    @T.prim_func
    def row_sum(X: T.Tensor((M, N), T.float32), Y: T.Tensor((M,), T.float32)):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            partial = T.alloc_fragment((ROWS, CHUNK), T.float32)
            total = T.alloc_fragment((ROWS,), T.float32)

            T.clear(partial)
            for c in T.serial(T.ceildiv(N, CHUNK)):
                for i, j in T.Parallel(ROWS, CHUNK):
                    partial[i, j] += X[bx * ROWS + i, c * CHUNK + j]
            T.reduce_sum(partial, total, dim=1)
            T.copy(total, Y[bx * ROWS])

    return row_sum


def column_sum(M, N, COLUMNS, CHUNK):
    @T.prim_func
    def column_sum(X: T.Tensor((M, N), T.float16), Y: T.Tensor((N,), T.float32)):
        with T.Kernel(T.ceildiv(N, COLUMNS), threads=128) as bx:
            piece = T.alloc_fragment((CHUNK, COLUMNS), T.float32)
            partial = T.alloc_fragment((CHUNK, COLUMNS), T.float32)
            total = T.alloc_fragment((COLUMNS,), T.float32)

            T.clear(partial)
            for c in T.serial(T.ceildiv(M, CHUNK)):
                T.copy(X[c * CHUNK, bx * COLUMNS], piece)
                for i, j in T.Parallel(CHUNK, COLUMNS):
                    partial[i, j] += piece[i, j]
            T.reduce_sum(partial, total, dim=0)
            T.copy(total, Y[bx * COLUMNS])

    return column_sum


def sum_of_squares(N, BLOCK):
    """Adds it to Total, as the norm of a model's gradients is gathered."""

    @T.prim_func
    def sum_of_squares(X: T.Tensor((N,), T.float32), Total: T.Tensor((1,), T.float32)):
        with T.Kernel(T.ceildiv(N, BLOCK), threads=128) as bx:
            piece = T.alloc_fragment((BLOCK,), T.float32)
            total = T.alloc_fragment((1,), T.float32)

            T.copy(X[bx * BLOCK], piece)
            for i in T.Parallel(BLOCK):
                piece[i] *= piece[i]
            T.reduce_sum(piece, total, dim=0)
            if T.get_thread_binding() == 0:
                T.atomic_add(Total[0], total[0])

    return sum_of_squares


def argmax(M, N, ROWS):
    @T.prim_func
    def argmax(X: T.Tensor((M, N), T.float32), Y: T.Tensor((M,), T.int32)):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            x = T.alloc_fragment((ROWS, N), T.float32)
            places = T.alloc_fragment((ROWS, N), T.int32)
            peak = T.alloc_fragment((ROWS,), T.float32)
            first = T.alloc_fragment((ROWS,), T.int32)

            T.copy(X[bx * ROWS, 0], x)
            T.reduce_max(x, peak, dim=1)
            for i, j in T.Parallel(ROWS, N):
                places[i, j] = T.if_then_else(x[i, j] == peak[i], j, N)
            T.reduce_min(places, first, dim=1)
            T.copy(first, Y[bx * ROWS])

    return argmax


def cumsum(M, N, ROWS, CHUNK):
    @T.prim_func
    def cumsum(X: T.Tensor((M, N), T.float32), Y: T.Tensor((M, N), T.float32)):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            piece = T.alloc_shared((ROWS, CHUNK), T.float32)
            carry = T.alloc_shared((ROWS,), T.float32)

            T.clear(carry)
            for c in T.serial(T.ceildiv(N, CHUNK)):
                T.copy(X[bx * ROWS, c * CHUNK], piece)
                T.cumsum(piece, dim=1)
                for i, j in T.Parallel(ROWS, CHUNK):
                    Y[bx * ROWS + i, c * CHUNK + j] = carry[i] + piece[i, j]
                for i in T.Parallel(ROWS):
                    carry[i] += piece[i, CHUNK - 1]

    return cumsum


def linear_scan(B, S, N, COLUMNS):
    """The recurrence of a gated linear RNN, one step after another."""

    @T.prim_func
    def linear_scan(
        Decay: T.Tensor((B, S, N), T.float16),
        X: T.Tensor((B, S, N), T.float16),
        Y: T.Tensor((B, S, N), T.float16),
    ):
        with T.Kernel(T.ceildiv(N, COLUMNS), B, threads=128) as (bx, b):
            state = T.alloc_fragment((COLUMNS,), T.float32)

            T.clear(state)
            for t in T.serial(S):
                for j in T.Parallel(COLUMNS):
                    state[j] = state[j] * Decay[b, t, bx * COLUMNS + j] + X[b, t, bx * COLUMNS + j]
                    Y[b, t, bx * COLUMNS + j] = state[j]

    return linear_scan
