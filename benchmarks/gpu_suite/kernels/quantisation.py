"""Conversions to and from narrow codes that share a scale."""

import tilelang.language as T


def quantise_fp8(M, N, ROWS, GROUP):
    @T.prim_func
    def quantise_fp8(
        X: T.Tensor((M, N), T.bfloat16),
        Codes: T.Tensor((M, N), T.float8_e4m3fn),
        Scales: T.Tensor((M, N // GROUP), T.float32),
    ):
        with T.Kernel(N // GROUP, T.ceildiv(M, ROWS), threads=128) as (bx, by):
            x = T.alloc_fragment((ROWS, GROUP), T.float32)
            scale = T.alloc_fragment((ROWS,), T.float32)

            T.copy(X[by * ROWS, bx * GROUP], x)
            T.reduce_absmax(x, scale, dim=1)
            for i in T.Parallel(ROWS):
                scale[i] = T.max(scale[i], 1e-6) / 448
                Scales[by * ROWS + i, bx] = scale[i]
            for i, j in T.Parallel(ROWS, GROUP):
                x[i, j] = T.clamp(x[i, j] / scale[i], -448, 448)
            T.copy(x, Codes[by * ROWS, bx * GROUP])

    return quantise_fp8


def quantise_int8(M, N, ROWS):
    @T.prim_func
    def quantise_int8(
        X: T.Tensor((M, N), T.float16),
        Codes: T.Tensor((M, N), T.int8),
        Scales: T.Tensor((M,), T.float32),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            x = T.alloc_fragment((ROWS, N), T.float32)
            scale = T.alloc_fragment((ROWS,), T.float32)

            T.copy(X[bx * ROWS, 0], x)
            T.reduce_absmax(x, scale, dim=1)
            for i in T.Parallel(ROWS):
                scale[i] = T.max(scale[i], 1e-6) / 127
            T.copy(scale, Scales[bx * ROWS])
            for i, j in T.Parallel(ROWS, N):
                Codes[bx * ROWS + i, j] = T.cast(T.round(x[i, j] / scale[i]), T.int8)

    return quantise_int8


def dequantise_int4(M, N, ROWS, GROUP):
    @T.prim_func
    def dequantise_int4(
        Codes: T.Tensor((M, N // 2), T.uint8),
        Scales: T.Tensor((M, N // GROUP), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(N // GROUP, T.ceildiv(M, ROWS), threads=128) as (bx, by):
            for i, j in T.Parallel(ROWS, GROUP):
                row, column = by * ROWS + i, bx * GROUP + j
                code = (T.cast(Codes[row, column // 2], T.int32) >> (4 * (j % 2))) & 15
                Y[row, column] = T.cast(code - 8, T.float16) * Scales[row, bx]

    return dequantise_int4
