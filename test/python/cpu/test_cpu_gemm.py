"""`T.gemm` for every dtype, orientation and awkward shape. The inputs make every sum exact."""

import itertools

import numpy as np
import pytest
from arrays import assert_same, whole_numbers

import tile
import tile.language as T

pytestmark = pytest.mark.also_dot


def check_product(a, b, total_dtype, transpose_a=False, transpose_b=False):
    """Checks `C += a @ b`, with the factors stored as asked."""
    c = whole_numbers((a.shape[0], b.shape[1]), total_dtype, seed=2)
    expected = c.astype(np.float64) + a.astype(np.float64) @ b.astype(np.float64)
    a, b = (a.T if transpose_a else a).copy(), (b.T if transpose_b else b).copy()

    @tile.jit
    def kernel(
        A: T.Tensor(a.shape, a.dtype), B: T.Tensor(b.shape, b.dtype), C: T.Tensor(c.shape, c.dtype)
    ):
        with T.Kernel(1):
            left, right = T.alloc_shared(a.shape, a.dtype), T.alloc_shared(b.shape, b.dtype)
            total = T.alloc_fragment(c.shape, c.dtype)
            T.copy(A, left)
            T.copy(B, right)
            T.copy(C, total)
            T.gemm(left, right, total, transpose_A=transpose_a, transpose_B=transpose_b)
            T.copy(total, C)

    kernel(a, b, c)
    assert_same(c, expected)


DTYPES = [
    ("float32", "float32"),
    ("float64", "float64"),
    ("float16", "float32"),
    ("float16", "float16"),
    ("bfloat16", "float32"),
    ("float8_e4m3fn", "float32"),
    ("float8_e5m2", "float16"),
    ("int8", "int32"),
    ("uint8", "int32"),
    ("int16", "int32"),
    ("int32", "int64"),
]
SHAPES = [(1, 1, 1), (7, 17, 7), (17, 7, 1), (1, 96, 17), (96, 1, 6), (14, 33, 35), (2, 40, 16)]
ORIENTATIONS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("turn", range(2))
@pytest.mark.parametrize(("dtype", "total_dtype"), DTYPES)
def test_dtypes(dtype, total_dtype, turn):
    number = 2 * DTYPES.index((dtype, total_dtype)) + turn
    m, n, k = SHAPES[number % len(SHAPES)]
    a, b = whole_numbers((m, k), dtype, 4), whole_numbers((k, n), dtype, 4, seed=1)
    check_product(a, b, total_dtype, *ORIENTATIONS[number % 4])


@pytest.mark.parametrize(("transpose_a", "transpose_b"), ORIENTATIONS)
@pytest.mark.parametrize(("m", "n", "k"), [(7, 17, 5), (16, 24, 8)])
def test_orientations(m, n, k, transpose_a, transpose_b):
    a, b = whole_numbers((m, k)), whole_numbers((k, n), seed=1)
    check_product(a, b, "float32", transpose_a, transpose_b)


@pytest.mark.parametrize(("transpose_a", "transpose_b"), ORIENTATIONS)
def test_extreme_bytes_do_not_saturate(transpose_a, transpose_b):
    rng = np.random.default_rng(0)
    a, b = (rng.choice(np.int8([-128, 127]), shape) for shape in [(7, 33), (33, 17)])
    a[0], b[:, 0] = -128, -128
    check_product(a, b, "int32", transpose_a, transpose_b)


@pytest.mark.also_c
def test_extreme_unsigned_bytes():
    check_product(np.full((3, 9), 255, np.uint8), np.full((9, 10), 255, np.uint8), "int32")


def test_infinity_and_nan_stay_in_their_own_row_and_column():
    a, b = whole_numbers((7, 5), "bfloat16"), whole_numbers((5, 9), "bfloat16", seed=1)
    a[2, 4], b[4, 8] = np.inf, np.nan
    with np.errstate(invalid="ignore"):
        check_product(a, b, "float32")


@pytest.mark.also_c
def test_slices_at_run_time_origins():
    @tile.jit
    def kernel(A: T.Tensor((2, 12, 20), T.float32), at: T.int32):
        Out = T.empty((12, 20), T.float32)
        with T.Kernel(1):
            stages, c = T.alloc_shared((2, 12, 20), T.float32), T.alloc_shared((12, 20), T.float32)
            T.copy(A, stages)
            T.fill(c, 1)
            for k in T.serial(2):
                left, right = stages[k, 1:8, at : at + 5], stages[1 - k, at : at + 5, 2:13]
                T.gemm(left, right, c[at : at + 7, 3:14])
            T.copy(c, Out)
        return Out

    a = whole_numbers((2, 12, 20))
    for at in (0, 5):
        c = np.ones((12, 20))
        for k in range(2):
            c[at : at + 7, 3:14] += a[k, 1:8, at : at + 5] @ a[1 - k, at : at + 5, 2:13]
        assert_same(kernel(a, at), c)


def test_clear_accum_discards_even_nan():
    @tile.jit
    def kernel(A: T.Tensor((3, 9, 9), T.float32), restart: T.int32):
        Out = T.empty((2, 9, 9), T.float32)
        with T.Kernel(1):
            a = T.alloc_shared((9, 9), T.float32)
            last, since = T.alloc_fragment((9, 9), T.float32), T.alloc_fragment((9, 9), T.float32)
            T.fill(last, float("nan"))
            T.fill(since, float("nan"))
            for k in T.Pipelined(3, num_stages=2):
                T.copy(A[k, :, :], a)
                T.gemm(a, a, last, clear_accum=True)
                T.gemm(a, a, since, clear_accum=k == restart)
            T.copy(last, Out[0, :, :])
            T.copy(since, Out[1, :, :])
        return Out

    a = whole_numbers((3, 9, 9))
    assert_same(kernel(a, 1), [a[2] @ a[2], (a @ a)[1:].sum(0)])


def test_factors_are_read_as_they_are_when_the_product_runs():
    @tile.jit
    def kernel(A: T.Tensor((8, 8), T.float32), B: T.Tensor((8, 8), T.float32)):
        Out = T.empty((8, 8), T.float32)
        with T.Kernel(1):
            a, b = T.alloc_shared((8, 8), T.float32), T.alloc_shared((8, 8), T.float32)
            total = T.alloc_fragment((8, 8), T.float32)
            T.copy(A, a)
            T.copy(B, b)
            T.clear(A)
            T.clear(total)
            for k in T.serial(3):
                T.gemm(a, b, total)
                if k == 1:
                    for i in T.Parallel(64):
                        T.reshape(b, (64,))[i] += 1
            T.gemm(total, a, total)
            T.copy(total, Out)
        return Out

    a, b = whole_numbers((2, 8, 8))
    total = a @ (3 * b + 1)
    assert_same(kernel(a.copy(), b), total + total @ a)


def test_a_chain_of_products_feeds_each_into_the_next():
    @tile.jit
    def kernel(A: T.Tensor((10, 10), T.float16), trips: T.int32):
        Out = T.empty((10, 10), T.float32)
        with T.Kernel(1):
            a, power = T.alloc_shared((10, 10), T.float16), T.alloc_shared((10, 10), T.float16)
            total = T.alloc_fragment((10, 10), T.float32)
            T.copy(A, a)
            T.copy(A, power)
            for _ in T.serial(trips):
                T.gemm(a, power, total, clear_accum=True, transpose_A=True)
                T.copy(total, power)
            T.copy(power, Out)
        return Out

    a = whole_numbers((10, 10), "float16", 1)
    for trips in (0, 3):
        assert_same(kernel(a, trips), np.linalg.matrix_power(a.T.astype(float), trips) @ a)


def test_dynamic_sizes_and_strides():
    m, n, k, pitch = T.dynamic("m, n, k, pitch")

    @tile.jit
    def kernel(A: T.StridedTensor((m, k), (pitch, 1), T.float32), B: T.Tensor((n, k), T.float32)):
        C = T.empty((m, n), T.float32)
        with T.Kernel(T.ceildiv(m, 16), T.ceildiv(n, 32)) as (by, bx):
            a, b = T.alloc_shared((16, 8), T.float32), T.alloc_shared((32, 8), T.float32)
            total = T.alloc_fragment((16, 32), T.float32)
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, 8), num_stages=2):
                T.copy(A[by * 16, step * 8], a)
                T.copy(B[bx * 32, step * 8], b)
                T.gemm(a, b, total, transpose_B=True)
            T.copy(total, C[by * 16, bx * 32])
        return C

    for rows, columns, depth in [(1, 1, 1), (33, 65, 17), (16, 32, 8), (5, 3, 0)]:
        a, b = whole_numbers((rows, 40))[:, :depth], whole_numbers((columns, depth), seed=1)
        assert_same(kernel(a, b), a @ b.T)
