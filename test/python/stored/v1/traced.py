"""The kernels that `traced_*.mlir` were traced from. No test runs this file."""

import tile.language as T


def four_bits():
    @T.prim_func
    def four_bits(
        A: T.Tensor((16, 64), T.int4),
        B: T.Tensor((16, 64), T.int4),
        U: T.Tensor((64,), T.uint4),
        X: T.Tensor((64,), T.float32),
        C: T.Tensor((16, 16), T.int32),
        Values: T.Tensor((64,), T.float32),
        Copied: T.Tensor((64,), T.float4_e2m1fn),
        Stored: T.Tensor((64,), T.int4),
    ):
        with T.Kernel(1, threads=32):
            a, b = T.alloc_shared((16, 64), T.int4), T.alloc_shared((16, 64), T.int4)
            c = T.alloc_fragment((16, 16), T.int32)
            T.copy(A, a)
            T.copy(B, b)
            T.gemm(a, b, c, transpose_B=True, clear_accum=True)
            T.copy(c, C)
            T.copy(U, Values)
            narrow = T.alloc_fragment((64,), T.float4_e2m1fn)
            T.copy(X, narrow)
            T.copy(narrow, Copied)
            for i in T.Parallel(64):
                Stored[i] = X[i]

    return four_bits


def layouts():
    @T.prim_func
    def layouts(
        A: T.Tensor((16, 8), T.float32),
        Permuted: T.Tensor((16, 8), T.float32),
        Owners: T.Tensor((16, 8), T.int32),
        Sums: T.Tensor((32,), T.float32),
        Corner: T.Tensor((4, 4), T.float32),
    ):
        with T.Kernel(1, threads=32):
            digits = T.Fragment((16, 8), forward_thread_fn=lambda i, j: j // 2 * 8 + i % 8)
            skewed = T.Fragment((16, 8), forward_thread_fn=lambda i, j: (i * 5 + j * 3) % 32)
            held = T.alloc_fragment((16, 8), T.float32)
            T.annotate_layout({held: digits})
            T.annotate_layout({Permuted: T.Layout((16, 8), lambda i, j: [j // 2, i, j % 2])})
            tx = T.get_thread_binding()
            T.copy(A, held)
            T.copy(held, Permuted)
            own = T.alloc_var(T.float32)
            for i, j in T.Parallel(16, 8):
                own += held[i, j]
            Sums[tx] = own
            for i, j in T.Parallel(16, 8, loop_layout=skewed):
                Owners[i, j] = tx
        with T.Kernel(1, threads=32):
            T.annotate_safe_value({A: -1})
            corner = T.alloc_shared((4, 4), T.float32)
            T.copy(A[14, 6], corner)
            T.copy(corner, Corner)

    return layouts


def reducers():
    @T.prim_func
    def reducers(
        X: T.Tensor((4, 64), T.float32),
        Sums: T.Tensor((4,), T.bfloat16),
        Peaks: T.Tensor((4,), T.float32),
        Votes: T.Tensor((7, 64), T.int64),
    ):
        with T.Kernel(1, threads=64):
            sums = T.alloc_reducer((4,), T.bfloat16)
            peaks = T.alloc_reducer((4,), T.float32, op="max")
            T.fill(sums, 0)
            T.fill(peaks, -1000)
            for i, j in T.Parallel(4, 64):
                sums[i] += X[i, j]
                peaks[i] = T.max(peaks[i], X[i, j])
            T.finalize_reducer(sums)
            T.finalize_reducer(peaks)
            T.copy(sums, Sums)
            T.copy(peaks, Peaks)
            tx = T.get_thread_binding()
            holds = X[0, tx] > 0
            Votes[0, tx] = T.ballot(holds)
            Votes[1, tx] = T.any_sync(tx == 40)
            Votes[2, tx] = T.all_sync(tx != 40)
            Votes[3, tx] = T.syncthreads_count(holds)
            Votes[4, tx] = T.syncthreads_or(tx == 40)
            Votes[5, tx] = T.syncthreads_and(tx != 40)
            Votes[6, tx] = T.warp_reduce_sum(X[0, tx])

    return reducers


def matmul():
    m, k = T.dynamic("m"), T.dynamic("k")

    @T.prim_func
    def matmul(
        A: T.Tensor((m, k), T.float16),
        B: T.Tensor((k, 32), T.float16),
        C: T.Tensor((m, 32), T.float32),
    ):
        with T.Kernel(T.ceildiv(m, 32), threads=64) as bx:
            a, b = T.alloc_shared((32, 16), T.float16), T.alloc_shared((16, 32), T.float16)
            c = T.alloc_fragment((32, 32), T.float32)
            T.fill(c, 5)
            for step in T.Pipelined(T.ceildiv(k, 16), num_stages=3):
                T.copy(A[bx * 32, step * 16], a)
                T.copy(B[step * 16, 0], b)
                T.gemm(a, b, c, clear_accum=step == 0)
            T.copy(c, C[bx * 32, 0])

    return matmul


def partitions():
    @T.prim_func
    def partitions(
        A: T.Tensor((5, 16, 16), T.float32), n: T.int32, C: T.Tensor((16, 16), T.float32)
    ):
        with T.Kernel(1, threads=160):
            a, c = T.alloc_shared((16, 16), T.float32), T.alloc_fragment((16, 16), T.float32)
            if T.get_thread_binding() < 128:
                T.clear(c)
                for _ in T.serial(n):
                    T.sync_threads(1, 160)
                    T.gemm(a, a, c)
                    T.sync_threads(2, 160)
                T.copy(c, C)
            else:
                for k in T.serial(n):
                    T.copy(A[k, :, :], a)
                    T.sync_threads(1, 160)
                    T.sync_threads(2, 160)

    return partitions
