"""Indexing, views, and the extent rules of T.copy."""

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("cpu")

A = np.arange(1, 61, dtype=np.int32).reshape(6, 10)


def run(body, shape, dtype=T.int32):
    """Calls the macro `body` on A and on an output that starts as -1."""

    @tile.jit
    def kernel(X: T.Tensor(A.shape, T.int32), Out: T.Tensor(shape, dtype)):
        with T.Kernel(1, threads=32):
            body(X, Out)

    out = np.full(shape, -1, dtype)
    kernel(A, out)
    return out


def test_each_dimension_is_checked_and_only_provably_negative_indices_wrap():
    @T.macro
    def body(X, Out):
        for i in T.Parallel(10):
            Out[0, i] = X[1, i - 1]
            Out[1, i] = X[-1, -1 - i]
            Out[2, i] = X[1, i + 5]
            Out[3, i + 5] = 7

    expected = [[0, *A[1, :9]], A[-1, ::-1], [*A[1, 5:], *[0] * 5], [-1] * 5 + [7] * 5, [-1] * 10]
    np.testing.assert_array_equal(run(body, (5, 10)), expected)


def test_a_point_borrows_trailing_extents_and_tails_are_cut():
    @T.macro
    def body(X, Out):
        held = T.alloc_shared((4, 8), T.int32)
        T.copy(X[4, 6], held)
        T.copy(held, Out[1, 0, 1])

    expected = np.full((2, 3, 7), -1)
    expected[1, :, 1:] = np.pad(A[4:, 6:], ((0, 1), (0, 2)))
    np.testing.assert_array_equal(run(body, (2, 3, 7)), expected)


def test_size_one_dimensions_are_dropped_and_dtypes_convert():
    @T.macro
    def body(X, Out):
        column = T.alloc_fragment((1, 6), T.float32)
        T.copy(X[:, 3], column)
        T.copy(column, Out[0, :])
        T.copy(X[-1, -6:], Out[1, :])
        T.copy(X[2, 2], Out[2, 2])

    expected = [A[:, 3], A[-1, -6:], [-1, -1, A[2, 2], -1, -1, -1]]
    np.testing.assert_array_equal(run(body, (3, 6), T.float16), expected)


def test_a_copy_goes_no_further_than_either_slice():
    @T.macro
    def body(X, Out):
        rows = T.alloc_shared((4, 10), T.int32)
        T.copy(X[1:3, :], rows)
        T.copy(rows, Out[0 : X[0, 2], :])

    np.testing.assert_array_equal(run(body, (5, 10)), [*A[1:3], [0] * 10, *[[-1] * 10] * 2])


def test_a_window_before_the_start_reads_zero():
    @T.macro
    def body(X, Out):
        halo = T.alloc_shared((8,), T.int32)
        T.copy(X[0, -2], halo)
        T.copy(halo, Out)

    np.testing.assert_array_equal(run(body, (8,)), [0, 0, *A[0, :6]])


def test_copies_are_cut_at_the_edge_of_a_tile_too():
    @T.macro
    def body(X, Out):
        row, piece = T.alloc_shared((10,), T.int32), T.alloc_fragment((4,), T.int32)
        T.copy(X[0, :], row)
        for k in T.serial(3):
            T.copy(row[k * 4], piece)
            T.copy(piece, Out[k, :])

    np.testing.assert_array_equal(run(body, (3, 4)).ravel(), [*A[0], 0, 0])


def test_a_copy_between_tensors_may_have_a_run_time_extent():
    @T.macro
    def body(X, Out):
        count = X[0, 2]
        T.copy(X[1, 0:count], Out[2 : 2 + count])

    np.testing.assert_array_equal(run(body, (7,)), [-1, -1, *A[1, :3], -1, -1])


def test_fill_and_assignment_to_a_slice():
    @T.macro
    def body(X, Out):
        T.fill(Out[0, 1:3], 9.5)
        if T.get_thread_binding() == 0:
            Out[1, :] = X[2, 4:8]
            Out[1, 1:] = Out[1, :3]

    np.testing.assert_array_equal(run(body, (2, 4)), [[-1, 9, 9, -1], A[2, [4, 4, 5, 6]]])


def test_views_share_storage():
    @T.macro
    def body(X, Out):
        flat = T.alloc_shared((60,), T.int32)
        T.copy(T.reshape(X, (60,)), flat)
        T.copy(T.view(flat, (4, 30), T.int16), Out)

    np.testing.assert_array_equal(run(body, (4, 30), T.int16), A.view(np.int16).reshape(4, 30))


def test_strides_may_be_dynamic_or_compiled_in():
    @tile.jit
    def gather(X, Y):
        pitch = T.dynamic("pitch")
        m, n, step = T.const("m, n, step")
        X: T.StridedTensor((m, n), (pitch, 1), T.int32)
        Y: T.StridedTensor[(m, n), (1, step), T.int32]
        Out = T.empty(m, n, dtype=T.int32)
        with T.Kernel(1):
            for i, j in T.Parallel(m, n):
                Out[i, j] = X[i, j] * 100 + Y[i, j]
        return Out

    x, y = A[::2, 1:5], A[:4, :3].T
    np.testing.assert_array_equal(gather(x, y), x * 100 + y)


def test_launches_share_a_workspace():
    @tile.jit
    def reverse(X):
        n = T.dynamic("n")
        X: T.Tensor((n,), T.int32)
        Out = T.empty((2 * n,), T.int32)
        Scratch = T.alloc_global((n,), T.int32)
        with T.Kernel(n, threads=1) as i:
            Scratch[n - 1 - i] = X[i]
        with T.Kernel(2 * n, threads=1) as i:
            Out[i] = Scratch[i // 2]
        return Out

    np.testing.assert_array_equal(reverse(A[0]), A[0, ::-1].repeat(2))


def test_an_index_past_int32_does_not_wrap():
    @tile.jit
    def tail(Big):
        n = T.const("n")
        Big: T.Tensor((n,), T.int8)
        Out = T.empty((3,), T.int8)
        with T.Kernel(3, threads=1) as block:
            at = block * 2**30 + 5
            if at < n:
                Out[block] = Big[at]
        return Out

    big = np.zeros(2**31 + 8, np.int8)  # Only the pages that are touched take memory.
    big[5 :: 2**30] = [1, 2, 3]
    assert tail(big).tolist() == [1, 2, 3]
