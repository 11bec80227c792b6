"""Products of a matrix with a vector or another matrix."""

import tilelang.language as T


def gemv(M, K, ROWS, CHUNK):
    @T.prim_func
    def gemv(
        A: T.Tensor((M, K), T.float16),
        X: T.Tensor((K,), T.float16),
        Y: T.Tensor((M,), T.float16),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            matrix = T.alloc_shared((ROWS, CHUNK), T.float16)
            vector = T.alloc_shared((CHUNK,), T.float16)
            partial = T.alloc_fragment((ROWS, CHUNK), T.float32)
            total = T.alloc_fragment((ROWS,), T.float32)

            T.clear(partial)
            for c in T.serial(T.ceildiv(K, CHUNK)):
                T.copy(A[bx * ROWS, c * CHUNK], matrix)
                T.copy(X[c * CHUNK], vector)
                for i, j in T.Parallel(ROWS, CHUNK):
                    partial[i, j] += T.cast(matrix[i, j], T.float32) * T.cast(vector[j], T.float32)
            T.reduce_sum(partial, total, dim=1)
            T.copy(total, Y[bx * ROWS])

    return gemv


def matmul(M, N, K, TILE_M, TILE_N, TILE_K, STAGES, THREADS=128, DTYPE="float16"):
    @T.prim_func
    def matmul(A: T.Tensor((M, K), DTYPE), B: T.Tensor((K, N), DTYPE), C: T.Tensor((M, N), DTYPE)):
        with T.Kernel(N // TILE_N, M // TILE_M, threads=THREADS) as (bx, by):
            left = T.alloc_shared((TILE_M, TILE_K), DTYPE)
            right = T.alloc_shared((TILE_K, TILE_N), DTYPE)
            total = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            T.clear(total)
            for k in T.Pipelined(K // TILE_K, num_stages=STAGES):
                T.copy(A[by * TILE_M, k * TILE_K], left)
                T.copy(B[k * TILE_K, bx * TILE_N], right)
                T.gemm(left, right, total)
            T.copy(total, C[by * TILE_M, bx * TILE_N])

    return matmul


def linear_relu(M, N, K, TILE_M, TILE_N, TILE_K, STAGES):
    tokens = T.dynamic("tokens")

    @T.prim_func
    def linear_relu(
        X: T.Tensor((tokens, K), T.bfloat16),
        W: T.Tensor((N, K), T.bfloat16),
        Bias: T.Tensor((N,), T.bfloat16),
        Y: T.Tensor((tokens, N), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(N, TILE_N), T.ceildiv(tokens, TILE_M), threads=128) as (bx, by):
            inputs = T.alloc_shared((TILE_M, TILE_K), T.bfloat16)
            weights = T.alloc_shared((TILE_N, TILE_K), T.bfloat16)
            total = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            T.clear(total)
            for k in T.Pipelined(T.ceildiv(K, TILE_K), num_stages=STAGES):
                T.copy(X[by * TILE_M, k * TILE_K], inputs)
                T.copy(W[bx * TILE_N, k * TILE_K], weights)
                T.gemm(inputs, weights, total, transpose_B=True)
            for i, j in T.Parallel(TILE_M, TILE_N):
                total[i, j] = T.max(total[i, j] + Bias[bx * TILE_N + j], 0)
            T.copy(total, Y[by * TILE_M, bx * TILE_N])

    return linear_relu


def matmul_int8(M, N, K, TILE_M, TILE_N, TILE_K, STAGES):
    @T.prim_func
    def matmul_int8(
        A: T.Tensor((M, K), T.int8), B: T.Tensor((N, K), T.int8), C: T.Tensor((M, N), T.int32)
    ):
        with T.Kernel(N // TILE_N, M // TILE_M, threads=128) as (bx, by):
            left = T.alloc_shared((TILE_M, TILE_K), T.int8)
            right = T.alloc_shared((TILE_N, TILE_K), T.int8)
            total = T.alloc_fragment((TILE_M, TILE_N), T.int32)

            T.clear(total)
            for k in T.Pipelined(K // TILE_K, num_stages=STAGES):
                T.copy(A[by * TILE_M, k * TILE_K], left)
                T.copy(B[bx * TILE_N, k * TILE_K], right)
                T.gemm(left, right, total, transpose_B=True)
            T.copy(total, C[by * TILE_M, bx * TILE_N])

    return matmul_int8


def matmul_split_k(M, N, K, TILE_M, TILE_N, TILE_K, DEPTH, STAGES):
    """C += A @ B. A block takes DEPTH of K."""

    @T.prim_func
    def matmul_split_k(
        A: T.Tensor((M, K), T.float16),
        B: T.Tensor((K, N), T.float16),
        C: T.Tensor((M, N), T.float32),
    ):
        with T.Kernel(N // TILE_N, M // TILE_M, K // DEPTH, threads=128) as (bx, by, bz):
            left = T.alloc_shared((TILE_M, TILE_K), T.float16)
            right = T.alloc_shared((TILE_K, TILE_N), T.float16)
            partial = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            T.clear(partial)
            for k in T.Pipelined(DEPTH // TILE_K, num_stages=STAGES):
                T.copy(A[by * TILE_M, bz * DEPTH + k * TILE_K], left)
                T.copy(B[bz * DEPTH + k * TILE_K, bx * TILE_N], right)
                T.gemm(left, right, partial)
            T.atomic_add(C[by * TILE_M, bx * TILE_N], partial)

    return matmul_split_k


def dequantising_matmul(M, N, K, TILE_M, TILE_N, TILE_K, STAGES, THREADS=128):
    @T.prim_func
    def dequantising_matmul(
        X: T.Tensor((M, K), T.float16),
        Codes: T.Tensor((N, K // 2), T.uint8),
        Scale: T.Tensor((K // TILE_K, N), T.float16),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(N // TILE_N, M // TILE_M, threads=THREADS) as (bx, by):
            inputs = T.alloc_shared((TILE_M, TILE_K), T.float16)
            packed = T.alloc_shared((TILE_N, TILE_K // 2), T.uint8)
            weights = T.alloc_shared((TILE_N, TILE_K), T.float16)
            total = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            T.clear(total)
            for k in T.Pipelined(K // TILE_K, num_stages=STAGES):
                T.copy(X[by * TILE_M, k * TILE_K], inputs)
                T.copy(Codes[bx * TILE_N, k * (TILE_K // 2)], packed)
                for i, j in T.Parallel(TILE_N, TILE_K):
                    code = (T.cast(packed[i, j // 2], T.int32) >> (4 * (j % 2))) & 15
                    weights[i, j] = T.cast(code - 8, T.float16) * Scale[k, bx * TILE_N + i]
                T.gemm(inputs, weights, total, transpose_B=True)
            T.copy(total, Y[by * TILE_M, bx * TILE_N])

    return dequantising_matmul


def matmul_fp8(M, N, K, TILE_M, TILE_N, TILE_K, STAGES, THREADS):
    @T.prim_func
    def matmul_fp8(
        A: T.Tensor((M, K), T.float8_e4m3fn),
        B: T.Tensor((N, K), T.float8_e4m3fn),
        ScaleA: T.Tensor((1,), T.float32),
        ScaleB: T.Tensor((1,), T.float32),
        C: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(N // TILE_N, M // TILE_M, threads=THREADS) as (bx, by):
            left = T.alloc_shared((TILE_M, TILE_K), T.float8_e4m3fn)
            right = T.alloc_shared((TILE_N, TILE_K), T.float8_e4m3fn)
            total = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            T.clear(total)
            for k in T.Pipelined(K // TILE_K, num_stages=STAGES):
                T.copy(A[by * TILE_M, k * TILE_K], left)
                T.copy(B[bx * TILE_N, k * TILE_K], right)
                T.gemm(left, right, total, transpose_B=True)
            for i, j in T.Parallel(TILE_M, TILE_N):
                total[i, j] *= ScaleA[0] * ScaleB[0]
            T.copy(total, C[by * TILE_M, bx * TILE_N])

    return matmul_fp8


def grouped_matmul(M, N, K, GROUPS, TILE_M, TILE_N, TILE_K, STAGES, THREADS):
    """Each tile of rows has the weights of its group, as in a mixture of experts."""

    @T.prim_func
    def grouped_matmul(
        X: T.Tensor((M, K), T.float16),
        W: T.Tensor((GROUPS, N, K), T.float16),
        Groups: T.Tensor((M // TILE_M,), T.int32),
        Y: T.Tensor((M, N), T.float16),
    ):
        with T.Kernel(N // TILE_N, M // TILE_M, threads=THREADS) as (bx, by):
            inputs = T.alloc_shared((TILE_M, TILE_K), T.float16)
            weights = T.alloc_shared((TILE_N, TILE_K), T.float16)
            total = T.alloc_fragment((TILE_M, TILE_N), T.float32)

            group = Groups[by]
            T.clear(total)
            for k in T.Pipelined(K // TILE_K, num_stages=STAGES):
                T.copy(X[by * TILE_M, k * TILE_K], inputs)
                T.copy(W[group, bx * TILE_N, k * TILE_K], weights)
                T.gemm(inputs, weights, total, transpose_B=True)
            T.copy(total, Y[by * TILE_M, bx * TILE_N])

    return grouped_matmul
