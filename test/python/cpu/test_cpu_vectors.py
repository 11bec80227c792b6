"""Parallel loops that become vector code: masks, gathers, scatters, inner loops and tails."""

import numpy as np
import pytest
from arrays import assert_same, fenced, whole_numbers, window

import tile
import tile.language as T

LENGTHS = [0, 1, 7, 32, 100, 257]
n = T.dynamic("n")


def for_each_element(compute, dtype="int32", out_dtype=None):
    """The kernel `Out[i] = compute(A, B, i)`, for vectors of any length."""

    @tile.jit
    def kernel(A: T.Tensor((n,), dtype), B: T.Tensor((n,), dtype)):
        Out = T.empty((n,), out_dtype or dtype)
        with T.Kernel(T.ceildiv(n, 96)) as bx:
            for i in T.Parallel(96):
                Out[bx * 96 + i] = compute(A, B, bx * 96 + i)
        return Out

    return kernel


def check_fenced(kernel, reference, dtype="int32", limit=8):
    for length in LENGTHS:
        a, b = whole_numbers((2, length), dtype, limit)
        for side in ("start", "end"):
            assert_same(kernel(fenced(a, side), fenced(b, side)), reference(a, b))


def read(x, indices):
    return np.array([x[i] if 0 <= i < len(x) else 0 for i in indices], np.float64)


INDICES = {
    "before": lambda i, size: i - 3,
    "after": lambda i, size: i + 5,
    "backwards": lambda i, size: size - 2 - i,
    "strided": lambda i, size: i * 3 - 4,
    "repeated": lambda i, size: i // 8,
    "repeated off the grid": lambda i, size: (i - 3) // 8,
    "rotated": lambda i, size: (i + 8) % 16,
    "swapped": lambda i, size: i ^ 1,
    "ring": lambda i, size: (i - 1) % size,
}


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("name", INDICES)
def test_reads_stay_inside_the_tensor(name, dtype):
    index = INDICES[name]
    kernel = for_each_element(lambda A, B, i: A[index(i, n)], dtype)
    check_fenced(kernel, lambda a, b: read(a, [index(i, len(a)) for i in range(len(a))]), dtype)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64"])
def test_gathers(dtype):
    kernel = for_each_element(lambda A, B, i: A[B[i]], dtype)
    check_fenced(kernel, read, dtype, 255 if dtype == "uint8" else 127)


def test_an_index_is_checked_at_its_full_width():
    a, b = np.arange(1, 41), np.arange(40) + np.tile([0, 2**32, -(2**32), 2**62], 10)
    assert_same(for_each_element(lambda A, B, i: A[B[i]], "int64")(a, b), read(a, b))


@pytest.mark.also_c
def test_lanes_that_do_not_run_do_not_divide_by_zero():
    @T.macro
    def compute(A, B, i):
        return (A[i] // B[i] if B[i] != 0 else 99) + A[i] % (B[i] * B[i] + T.int32(i < n))

    def reference(a, b):
        return np.where(b != 0, a // np.where(b, b, 1), 99) + a % (b * b + 1)

    check_fenced(for_each_element(compute), reference)


@pytest.mark.also_c
def test_bool_tensors():
    kernel = for_each_element(lambda A, B, i: T.Or(T.And(A[i], T.Not(B[i - 1])), B[i // 2]), "bool")

    def reference(a, b):
        at = np.arange(len(a))
        return a & (read(b, at - 1) == 0) | b[at // 2]

    check_fenced(kernel, reference, "bool", 1)


def test_inner_loops_of_uniform_and_varying_length():
    @T.macro
    def compute(A, B, i):
        taps, total = T.alloc_local((4,), T.int32), T.alloc_var(T.int32)
        for k in T.unroll(4):
            taps[k] = A[i + k]
        if B[i] > 0:
            taps[B[i] % 4] = 50
        for k in T.serial(B[i]):
            total += taps[k % 4]
        return total + taps[i % 4]

    def reference(a, b):
        for i, count in enumerate(b):
            taps = read(a, range(i, i + 4))
            if count > 0:
                taps[count % 4] = 50
            yield taps[np.arange(count) % 4].sum() + taps[i % 4]

    check_fenced(for_each_element(compute), lambda a, b: list(reference(a, b)))


def test_binary_search():
    @T.macro
    def compute(A, B, i):
        low, high = T.alloc_var(T.int32, 0), T.alloc_var(T.int32, n)
        while low < high:
            middle = (low + high) // 2
            if A[middle] < B[i]:
                low = middle + 1
            else:
                high = middle
        return low

    a, b = whole_numbers((2, 150), limit=99)
    a.sort()
    assert_same(for_each_element(compute, "float32", "int32")(a, b), np.searchsorted(a, b))


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32", "float64"])
def test_masked_stores_and_scatters_touch_nothing_else(dtype):
    @tile.jit
    def kernel(A: T.Tensor((n,), dtype), To: T.Tensor((n,), T.int32), Out: T.Tensor((3, n), dtype)):
        with T.Kernel(1):
            for i in T.Parallel(n):
                if To[i] % 3 != 0:
                    Out[0, i - 1] = A[i]
                    Out[1, To[i]] = A[i]
                else:
                    Out[2, n - 2 * i] = A[i]

    for length in LENGTHS:
        a, expected = whole_numbers(length, dtype), np.ones((3, length))
        to = np.random.default_rng(0).permutation(length + 6)[:length].astype(np.int32) - 3
        for i in range(length):
            for row, at in [(0, i - 1), (1, to[i])] if to[i] % 3 else [(2, length - 2 * i)]:
                if 0 <= at < length:
                    expected[row, at] = a[i]
        for side in ("start", "end"):
            out = fenced(np.ones((3, length), dtype), side)
            kernel(fenced(a, side), fenced(to, side), out)
            assert_same(out, expected)


@pytest.mark.also_c
def test_a_stencil_reads_zero_past_each_edge():
    height, width = T.dynamic("height, width")

    @tile.jit
    def kernel(A: T.Tensor((height, width), T.float32), W: T.Tensor((3, 3), T.float32)):
        Out = T.empty((height, width), T.float32)
        with T.Kernel(T.ceildiv(height, 4), T.ceildiv(width, 24)) as (by, bx):
            for i, j in T.Parallel(4, 24):
                y, x = by * 4 + i, bx * 24 + j
                total = T.alloc_var(T.float32)
                for dy, dx in T.grid(3, 3):
                    total += A[y + dy - 1, x + dx - 1] * W[dy, dx]
                Out[y, x] = total
        return Out

    w = whole_numbers((3, 3), seed=1)
    for shape, side in [((1, 1), "end"), ((9, 50), "start"), ((8, 48), "end")]:
        a = whole_numbers(shape)
        expected = sum(window(a, (y - 1, x - 1), shape) * w[y, x] for y, x in np.ndindex(3, 3))
        assert_same(kernel(fenced(a, side), w), expected)


def test_nested_and_triangular_parallel_loops():
    @tile.jit
    def kernel(A: T.Tensor((3, 20, 20), T.float32), Out: T.Tensor((3, 20, 20), T.float32)):
        with T.Kernel(1):
            for b, i in T.Parallel(3, 20):
                for j in T.Parallel(i + b - 1):
                    Out[b, i, j] = A[b, j, i]

    a, out = whole_numbers((3, 20, 20)), np.zeros((3, 20, 20), np.float32)
    kernel(a, out)
    assert_same(out, [np.tril(a[b].T, b - 2) for b in range(3)])


def test_comparisons_of_indices_that_wrap():
    @tile.jit
    def kernel(start: T.int32):
        Out = T.empty((2, 40), T.int64)
        with T.Kernel(1):
            for i in T.Parallel(40):
                Out[0, i] = T.if_then_else(start + i >= 0, start + i, 7)
                Out[1, i] = T.if_then_else(start + i * 3 < 5, 1, T.int64(T.uint32(start + i)))
        return Out

    i = np.arange(40, dtype=np.int32)
    for start in np.int32([2**31 - 12, -(2**31), -12]):
        second = np.where(start + i * 3 < 5, 1, (start + i).astype(np.uint32))
        assert_same(kernel(int(start)), [np.where(start + i >= 0, start + i, 7), second])


@pytest.mark.also_c
@pytest.mark.parametrize("loop", [T.Parallel, T.serial])
@pytest.mark.parametrize(
    "wrap", [lambda j: j % 64, lambda j: j & 63, lambda j: T.int32(T.uint8(j * 4)) // 4]
)
def test_an_index_that_wraps_around_in_a_row(loop, wrap):
    @tile.jit
    def kernel(Out: T.Tensor((17, 64), T.float32), shift: T.int32):
        with T.Kernel(1):
            for i in T.serial(16):
                for j in loop(64):
                    Out[i, wrap(j + shift)] = 5

    out = np.zeros((17, 64), np.float32)
    kernel(out, 3)
    assert (out[:16] == 5).all() and not out[16].any()


@pytest.mark.also_c
@pytest.mark.parametrize(
    "wide, narrow", [("int32", "int8"), ("int32", "int16"), ("int64", "int32"), ("int16", "int8")]
)
def test_a_tail_of_one_narrowed_lane_writes_one_element(wide, narrow):
    @tile.jit
    def kernel(X: T.Tensor((4, 128), wide), Y: T.Tensor((4, 128), narrow)):
        with T.Kernel(1):
            for row, columns in [(0, 9), (1, 17), (2, 33), (3, 65)]:
                for j in T.Parallel(columns):
                    Y[row, j] = X[row, j] + 1

    y = np.full((4, 128), 7, narrow)
    kernel(np.ones((4, 128), wide), y)
    assert_same(y, np.where(np.arange(128) < np.c_[[9, 17, 33, 65]], 2, 7).astype(narrow))


@pytest.mark.also_c
def test_a_copy_whose_tail_is_one_converted_lane():
    @tile.jit
    def kernel(X: T.Tensor((8, 64), T.float32), Y: T.Tensor((8, 64), T.int16)):
        with T.Kernel(1):
            T.copy(X[5:8, 12:61], Y[2:5, 2:51])

    y, expected = np.full((2, 8, 64), 7, np.int16)
    expected[2:5, 2:51] = 1
    kernel(np.ones((8, 64), np.float32), y)
    assert_same(y, expected)
