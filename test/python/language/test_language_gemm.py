"""The operands and options of T.gemm."""

import numpy as np
import pytest

import tile
import tile.language as T

A = np.random.default_rng(0).integers(-9, 10, (16, 32)).astype(np.float32)


def test_gemm_with_transposes_slices_and_a_run_time_clear(target):
    @tile.jit
    def gram(X: T.Tensor(A.shape, T.float32), restart: T.int32):
        Rows, Columns = T.empty((16, 16), T.float32), T.empty((32, 32), T.float32)
        with T.Kernel(1):
            stages = T.alloc_shared((2, 16, 32), T.float32)
            rows = T.alloc_fragment((16, 16), T.float32)
            columns = T.alloc_fragment((32, 32), T.float32)
            T.fill(rows, 1000)
            for k in T.Pipelined(3, num_stages=2):
                x = stages[k % 2, :, :]
                T.copy(X, x)
                T.gemm(x, x, rows, transpose_B=True, clear_accum=k == restart)
                T.gemm(x, x, columns, transpose_A=True, clear_accum=True)
            T.copy(rows, Rows)
            T.copy(columns, Columns)
        return Columns, Rows

    columns, rows = gram(A, 1)
    np.testing.assert_array_equal(rows, 2 * A @ A.T)
    np.testing.assert_array_equal(columns, A.T @ A)
    np.testing.assert_array_equal(gram(A, -1)[1], 1000 + 3 * A @ A.T)


@pytest.mark.parametrize("rows", [16, 12])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("home", ["fragment", "shared", "tensor"])
def test_clear_accum_discards_what_any_accumulator_held(target, home, dtype, rows):
    @tile.jit
    def gram(X: T.Tensor((rows, 32), T.float16), Y: T.Tensor((2, rows, rows), dtype), at: T.int32):
        with T.Kernel(1, threads=64):
            x = T.alloc_shared((rows, 32), T.float16)
            T.copy(X, x)
            for part in range(2):
                c = Y[part, :, :]
                if home != "tensor":
                    c = getattr(T, f"alloc_{home}")((rows, rows), dtype)
                    T.copy(Y[part, :, :], c)
                for k in T.serial(3):
                    T.gemm(x, x, c, transpose_B=True, clear_accum=k == at, wg_wait=-1)
                T.gemm(x, x, c, transpose_B=True, clear_accum=part == 1)
                if home != "tensor":
                    T.copy(c, Y[part, :, :])

    x = (A[:rows] % 3).astype(np.float16)
    for at, start, count in ((1, np.nan, 3), (-1, 0, 4)):
        y = np.full((2, rows, rows), start, dtype)
        gram(x, y, at)
        np.testing.assert_array_equal(y, [count * x @ x.T, x @ x.T])


def test_clear_accum_zeroes_c_before_it_is_read_as_a(target):
    @tile.jit
    def square(X: T.Tensor((16, 16), T.float32), clears: T.bool):
        with T.Kernel(1, threads=32):
            x = T.alloc_shared((16, 16), T.float32)
            T.copy(X, x)
            T.gemm(x, x, x, clear_accum=clears)
            T.copy(x, X)

    for clears in (False, True):
        x = A[:, :16].copy()
        expected = (x + x @ x) * (not clears)
        square(x, clears)
        np.testing.assert_array_equal(x, expected)


def test_a_clear_accum_that_each_thread_holds_keeps_tensor_cores(target):
    @tile.jit
    def gram(X: T.Tensor(A.shape, T.float32), Flags: T.Tensor((64,), T.int32)):
        Y = T.empty((16, 16), T.float32)
        with T.Kernel(1, threads=64):
            c = T.alloc_fragment((16, 16), T.float32)
            T.fill(c, 1000)
            T.gemm(X, X, c, transpose_B=True, clear_accum=Flags[T.get_thread_binding()] != 0)
            T.copy(c, Y)
        return Y

    for flag in (0, 1):
        flags = np.full(64, flag, np.int32)
        np.testing.assert_array_equal(gram(A, flags), A @ A.T + 1000 * (1 - flag))
    if target in ("cuda", "nvvm"):
        assert "mma.sync" in gram.compile(A, flags).get_kernel_source()
