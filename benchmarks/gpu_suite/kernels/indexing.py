"""Kernels that move elements: a transpose, gathers and scatters."""

import tilelang.language as T


def transpose(M, N, TILE):
    @T.prim_func
    def transpose(X: T.Tensor((M, N), T.float16), Y: T.Tensor((N, M), T.float16)):
        with T.Kernel(N // TILE, M // TILE, threads=128) as (bx, by):
            staged = T.alloc_shared((TILE, TILE), T.float16)
            T.copy(X[by * TILE, bx * TILE], staged)
            for i, j in T.Parallel(TILE, TILE):
                Y[bx * TILE + i, by * TILE + j] = staged[j, i]

    return transpose


def embedding(M, V, N, ROWS):
    @T.prim_func
    def embedding(
        Tokens: T.Tensor((M,), T.int32),
        Table: T.Tensor((V, N), T.bfloat16),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            for i, j in T.Parallel(ROWS, N):
                Y[bx * ROWS + i, j] = Table[Tokens[bx * ROWS + i], j]

    return embedding


def gather(N, V, BLOCK):
    @T.prim_func
    def gather(
        Index: T.Tensor((N,), T.int32), X: T.Tensor((V,), T.float32), Y: T.Tensor((N,), T.float32)
    ):
        with T.Kernel(T.ceildiv(N, BLOCK), threads=128) as bx:
            for i in T.Parallel(BLOCK):
                Y[bx * BLOCK + i] = X[Index[bx * BLOCK + i]]

    return gather


def scatter_add(M, V, N, ROWS):
    """The gradient of an embedding: a loop of atomics."""

    @T.prim_func
    def scatter_add(
        Tokens: T.Tensor((M,), T.int32),
        X: T.Tensor((M, N), T.float32),
        Table: T.Tensor((V, N), T.float32),
    ):
        with T.Kernel(T.ceildiv(M, ROWS), threads=128) as bx:
            for i in T.serial(ROWS):
                for j in T.Parallel(N):
                    T.atomic_add(Table[Tokens[bx * ROWS + i], j], X[bx * ROWS + i, j])

    return scatter_add


def histogram(N, BLOCK):
    @T.prim_func
    def histogram(Data: T.Tensor((N,), T.uint8), Counts: T.Tensor((256,), T.int32)):
        with T.Kernel(N // BLOCK, threads=128) as bx:
            tally = T.alloc_shared((256,), T.int32)

            T.clear(tally)
            T.sync_threads()
            for i in T.Parallel(BLOCK):
                T.atomic_add(tally[T.cast(Data[bx * BLOCK + i], T.int32)], 1)
            T.sync_threads()
            for i in T.Parallel(256):
                T.atomic_add(Counts[i], tally[i])

    return histogram
