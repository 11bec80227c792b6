"""Copies: their padding and hints, and the loops that authors write in their place."""

import re

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T

ROWS, COLUMNS, TRIPS = 16, 32, 5


def numbers(shape, dtype="float16"):
    return np.random.default_rng(0).integers(1, 10, shape).astype(dtype)


def through_a_tile(x, fill_tile, *, stages=3, dtype=None, safe=None):
    """A kernel whose trip `k` calls `fill_tile(X, s, k, n)`, and gives the tile as `Y[k]`."""
    dtype = dtype or x.dtype

    @tile.jit
    def kernel(X: T.Tensor(x.shape, x.dtype), n: T.int32):
        Y = T.empty((TRIPS, ROWS, COLUMNS), dtype)
        with T.Kernel(1, threads=32):
            if safe is not None:
                T.annotate_safe_value({X: safe})
            s = T.alloc_shared((ROWS, COLUMNS), dtype)
            for k in T.Pipelined(TRIPS, num_stages=stages):
                fill_tile(X, s, k, n)
                T.copy(s, Y[k, :, :])
        return Y

    return kernel


def copies_asynchronously(kernel, x):
    return bool(re.search(r"cp\.async\.c[ag]", kernel.compile(x, 0).get_ptx()))


@T.macro
def copy_window(X, s, k, n):
    T.copy(X[k * ROWS + n, 0], s)


@pytest.mark.parametrize(("stages", "dtype"), [(0, "float16"), (3, "float16"), (3, "float32")])
@pytest.mark.parametrize("columns", [24, 29])
def test_a_safe_value_pads_each_edge(target, stages, dtype, columns):
    x = numbers((70, columns))
    kernel = through_a_tile(x, copy_window, stages=stages, dtype=dtype, safe=-3)
    padded = np.pad(x, ((3, 7), (0, COLUMNS - columns)), constant_values=-3)
    np.testing.assert_array_equal(kernel(x, -3).reshape(padded.shape), padded)
    if target == "nvvm" and columns == 24:
        assert copies_asynchronously(kernel, x) == (stages == 3 and dtype == "float16")


@pytest.mark.parametrize("stages", [0, 2])
def test_zeros_follow_the_end_of_a_padded_slice(target, stages):
    @T.macro
    def copy_rows(X, s, k, n):
        T.copy(X[k * ROWS : k * ROWS + n, :], s)

    x = numbers((67, COLUMNS))
    expected = np.pad(x, ((0, 13), (0, 0)), constant_values=-3).reshape(TRIPS, ROWS, COLUMNS)
    expected[:, 11:] = 0
    kernel = through_a_tile(x, copy_rows, stages=stages, safe=-3)
    np.testing.assert_array_equal(kernel(x, 11), expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float8_e5m2", "bfloat16", "float32", "int64"])
def test_a_pipeline_pads_with_any_dtype(target, dtype):
    x = (numbers((70, COLUMNS), "float32") % 2).astype(getattr(ml_dtypes, dtype, dtype))
    y = through_a_tile(x, copy_window, safe=1)(x, 0).reshape(-1, COLUMNS)
    assert (y[:70] == x).all() and (y[70:].astype("float32") == 1).all()


def test_a_padded_tensor_is_filled_and_moved_within_itself(target):
    @tile.jit
    def shift(X: T.Tensor((40,), "int32"), by: T.int32):
        with T.Kernel(1, threads=32):
            T.annotate_safe_value({X: by})
            T.fill(X[36:40], 99)
            T.copy(X[by], X[4:36])

    x = np.arange(40, dtype="int32")
    shift(x, 12)
    assert list(x) == [*range(4), *range(12, 36), *[99] * 4, *[12] * 4, *[99] * 4]


def test_a_safe_value_is_narrowed_with_its_copy(target):
    @tile.jit
    def narrow(X: T.Tensor((6,), "int8")):
        Y = T.empty((8,), "int8")
        with T.Kernel(1, threads=32):
            T.annotate_safe_value({X: 13})
            codes = T.alloc_shared((8,), "int4")
            T.copy(X[0], codes)
            T.copy(codes, Y)
        return Y

    assert list(narrow(np.arange(6, dtype="int8"))) == [*range(6), -3, -3]


@pytest.mark.parametrize(
    ("copy", "hints", "clauses"),
    [
        (T.copy, {}, ""),
        (T.copy, {"disable_tma": True, "coalesced_width": 4}, " no_tma vector_width(4)"),
        (T.copy, {"eviction_policy": "evict_last"}, " evict(last)"),
        (T.copy, {"annotations": {"eviction_policy": 1}}, " evict(first)"),
        (T.copy, {"prefer_instruction": "sync"}, " no_tma"),
        (T.copy, {"coalesced_width": 0, "eviction_policy": "soon"}, ""),
        (T.async_copy, {}, " async no_tma"),
    ],
)
def test_hints_reach_the_ir_and_change_no_result(copy, hints, clauses):
    @T.prim_func
    def hinted(X: T.Tensor((64,), "float32"), Y: T.Tensor((64,), "float32")):
        with T.Kernel(1, threads=32):
            s = T.alloc_shared((64,), "float32")
            copy(X, s, **hints)
            T.copy(s, Y)

    first = next(line for line in hinted.script().splitlines() if "tile.copy" in line)
    assert " ".join(["", *first.split(" : ")[0].split()[4:]]) == clauses
    x, y = numbers(64, "float32"), np.zeros(64, "float32")
    tile.compile(hinted, target="llvm")(x, y)
    np.testing.assert_array_equal(y, x)


@T.macro
def gather(X, s, k, n):
    for i, j in T.Parallel(ROWS, COLUMNS):
        s[i, j] = X[(k * ROWS + i) * 7 % 80, j]


@T.macro
def element_or_zero(X, s, k, n):
    for i, j in T.Parallel(ROWS, COLUMNS):
        s[i, j] = T.if_then_else(i < n, X[k * ROWS + i, j], 0)


@T.macro
def element_or_constant(X, s, k, n):
    for i, j in T.Parallel(ROWS, COLUMNS):
        s[i, j] = T.if_then_else(j < n, X[k * ROWS + i, j], -2)


@T.macro
def constants_or_element(X, s, k, n):
    """The last trips read past the tensor, which gives zero and neither constant."""
    for i, j in T.Parallel(ROWS, COLUMNS):
        s[i, j] = T.if_then_else(i >= n, -2, T.if_then_else(j < n, X[k * ROWS + i + 24, j], -5))


def expect_constants_or_element(x, k, i, j):
    element = np.pad(x, ((0, 24), (0, 0)))[k * ROWS + i + 24, j]
    return np.where(i >= 11, -2, np.where(j < 11, element, -5))


@T.macro
def one_of_two_elements(X, s, k, n):
    for i, j in T.Parallel(ROWS, COLUMNS):
        s[i, j] = T.if_then_else(i < n, X[k * ROWS + i, j], X[k, j])


@T.macro
def two_stores(X, s, k, n):
    for i, j in T.Parallel(ROWS, COLUMNS):
        if i < n:
            s[i, j] = X[k * ROWS + i, j]
        else:
            s[i, j] = -2


@pytest.mark.parametrize(
    ("fill_tile", "reference"),
    [
        (gather, lambda x, k, i, j: x[(k * ROWS + i) * 7 % 80, j]),
        (element_or_zero, lambda x, k, i, j: np.where(i < 11, x[k * ROWS + i, j], 0)),
        (element_or_constant, lambda x, k, i, j: np.where(j < 11, x[k * ROWS + i, j], -2)),
        (constants_or_element, expect_constants_or_element),
        (one_of_two_elements, lambda x, k, i, j: np.where(i < 11, x[k * ROWS + i, j], x[k, j])),
        (two_stores, lambda x, k, i, j: np.where(i < 11, x[k * ROWS + i, j], -2)),
    ],
)
def test_a_loop_that_fills_a_tile_is_a_copy(target, fill_tile, reference):
    x = numbers((80, COLUMNS))
    kernel = through_a_tile(x, fill_tile)
    np.testing.assert_array_equal(kernel(x, 11), reference(x, *np.indices((TRIPS, ROWS, COLUMNS))))
    if target == "nvvm":
        assert copies_asynchronously(kernel, x) == (fill_tile is not one_of_two_elements)


def test_atomics_on_the_bytes_of_a_pipelined_tile(target):
    @T.macro
    def copy_and_add(X, s, k, n):
        T.copy(X[k * ROWS, 0], s)
        for i in T.Parallel(ROWS):
            T.atomic_add(s[i, n], 1)

    x = numbers((80, COLUMNS), "int8")
    added = through_a_tile(x, copy_and_add)(x, 5).reshape(x.shape)
    np.testing.assert_array_equal(added, x + (np.arange(COLUMNS) == 5))


def test_a_run_time_extent_pairs_with_an_extent_of_one(target):
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((n, 4), "int32"), count: T.int32, Y: T.Tensor((3, 4), "int32")):
        with T.Kernel(1, threads=32):
            row, one = T.alloc_shared((1, 4), "int32"), T.alloc_fragment((1,), "int32")
            T.copy(X[1:count, :], row)
            T.copy(row, Y[0 : count - 1, :])
            T.copy(X[1:count, 2], one)
            T.copy(one, Y[2, :count])

    kernel, x = tile.compile(main), np.arange(12, dtype=np.int32).reshape(3, 4)
    for count, first, last in ((3, [4, 5, 6, 7], 6), (1, [-1] * 4, 0)):
        y = np.full((3, 4), -1, np.int32)
        kernel(x, count, y)
        assert y.tolist() == [first, [-1] * 4, [last, -1, -1, -1]]


def test_a_transpose_keeps_the_dimensions_before_the_last_two(target):
    @T.prim_func
    def main(X: T.Tensor((2, 2, 3, 4, 5), "int32"), Y: T.Tensor((2, 3, 5, 4), "int32")):
        with T.Kernel(1, threads=32):
            held = T.alloc_fragment((2, 3, 5, 4), "int32")
            T.transpose(X[:, 1, :, :, :], held)
            T.copy(held, Y)

    x = np.arange(240, dtype=np.int32).reshape(2, 2, 3, 4, 5)
    np.testing.assert_array_equal(tile.compile(main, out_idx=[1])(x), x[:, 1].swapaxes(2, 3))
