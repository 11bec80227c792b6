"""The types in which reductions, scans and reducers combine their elements."""

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of the narrow floats)
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


def sixteenths(shape, dtype):
    """Numbers whose sums float32 holds exactly, and no narrower float does."""
    return (rng.integers(1, 16, shape) / 16).astype(dtype)


def rounded(exact, dtype):
    return exact.astype(dtype).astype(np.float64)


def reduced(reduce, x, dtype, start=None, allocate=T.alloc_fragment):
    """Reduces each row of `x` to `dtype`."""

    @tile.jit
    def kernel(X: T.Tensor(x.shape, x.dtype), Out: T.Tensor(x.shape[:1], dtype)):
        with T.Kernel(1, threads=64):
            rows, result = allocate(x.shape, x.dtype), allocate(x.shape[:1], dtype)
            T.copy(X, rows)
            T.copy(Out, result)
            reduce(rows, result, clear=start is None)
            T.copy(result, Out)

    out = np.full(len(x), start or 0, dtype)
    kernel(x, out)
    return out.tolist()


@pytest.mark.parametrize(
    ("source", "dtype", "start", "allocate"),
    [
        ("bfloat16", "bfloat16", None, T.alloc_fragment),
        ("float16", "float16", 3, T.alloc_shared),
        ("float8_e4m3fn", "float8_e5m2", 3, T.alloc_local),
    ],
)
def test_a_narrow_sum_is_rounded_once(target, source, dtype, start, allocate):
    x = sixteenths((3, 700), source)
    expected = rounded(x.astype(np.float64).sum(1) + (start or 0), dtype)
    np.testing.assert_array_equal(reduced(T.reduce_sum, x, dtype, start, allocate), expected)


def test_wide_terms_are_not_rounded_to_a_narrow_sum(target):
    assert reduced(T.reduce_sum, np.float32([[1000.25, -1000]]), "bfloat16") == [0.25]


def test_a_narrow_sum_into_a_slice_of_run_time_length(target):
    @tile.jit
    def kernel(X: T.Tensor((600, 4), T.bfloat16), Out: T.Tensor((4,), T.bfloat16), n: T.int32):
        with T.Kernel(1, threads=32):
            T.reduce_sum(X[:, 0:n], Out[0:n], dim=0, clear=False)

    x, out = sixteenths((600, 4), "bfloat16"), np.full(4, 8, "bfloat16")
    kernel(x, out, 3)
    expected = rounded(x.astype(np.float64).sum(0) + 8, "bfloat16")
    np.testing.assert_array_equal(out.astype(np.float64), [*expected[:3], 8])


@pytest.mark.parametrize(("source", "dim"), [("bfloat16", 0), ("bfloat16", 1), ("float32", 1)])
def test_each_narrow_running_sum_is_rounded_once(target, source, dim):
    shape = (2, 600) if dim else (600, 2)

    @tile.jit
    def kernel(X: T.Tensor(shape, source)):
        Out = T.empty(shape, T.bfloat16)
        with T.Kernel(1, threads=64):
            terms, sums = T.alloc_fragment(shape, source), T.alloc_shared(shape, T.bfloat16)
            T.copy(X, terms)
            T.cumsum(terms, sums, dim)
            T.copy(sums, Out)
        return Out

    x = (sixteenths(shape, "float32") + 2**-10).astype(source)
    expected = rounded(x.astype(np.float64).cumsum(dim), "bfloat16")
    np.testing.assert_array_equal(kernel(x).astype(np.float64), expected)


@pytest.mark.parametrize(
    ("reduce", "row", "dtype", "start", "expected"),
    [
        (T.reduce_absmax, np.int8([3, -1, -128, 4]), "uint8", None, 128),
        (T.reduce_absmax, np.float32([3, -9.5, np.nan, 4]), "uint32", None, 9),
        (T.reduce_absmax, np.uint8([3, 200, 1, 4]), "int32", 5, 200),
        (lambda x, y, clear: T.reduce_abssum(x, y), np.int8([3, -1, -128]), "uint16", None, 132),
        (T.reduce_sum, np.float32([0.5, 0.5, 0.5, 0.75]), "int32", 2**30 + 1, 2**30 + 3),
        (T.reduce_min, np.int64([5, 2**63 - 1, 7, 9]), "int32", None, 5),
        (T.reduce_max, np.int32([-1, 3, -7, 2]), "uint32", 1, 3),
        (T.reduce_min, np.float32([3, np.nan, 2.5, 4]), "int32", None, 2),
    ],
)
def test_only_the_result_is_cast_to_an_integer(target, reduce, row, dtype, start, expected):
    assert reduced(reduce, row[None], dtype, start) == [expected]


@pytest.mark.parametrize("threads", [32, 128])
def test_a_narrow_sum_over_threads_is_rounded_once(target, threads):
    @tile.jit
    def kernel(X: T.Tensor((threads,), T.bfloat16)):
        with T.Kernel(1, threads=threads):
            tx, total = T.get_thread_binding(), T.alloc_local((1,), T.bfloat16)
            with T.attr(T.comm_reducer(lambda x, y: x + y, [T.bfloat16(0)]), "reduce_scope"):
                T.tvm_thread_allreduce(1, X[tx], True, total[0], tx)
            X[tx] = total[0]

    x = np.zeros(threads, "bfloat16")
    x[[0, 16, 8, 4, 2]] = 256, 1, 1, 1, 1
    kernel(x)
    np.testing.assert_array_equal(x.astype(np.float32), 260)


def test_a_maximum_that_was_never_started_is_refused(refused):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.float32)):
        with T.Kernel(1, threads=32):
            peak = T.alloc_reducer((1,), T.float32, op="max")
            for i in T.Parallel(32):
                peak[0] = T.max(peak[0], X[i])  # here

    with refused("peak has not been started"):
        tile.lower(kernel.get_tir(), target="c")


def test_a_narrow_sum_over_a_warp_is_rounded_once(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.bfloat16)):
        with T.Kernel(1, threads=32):
            X[T.get_lane_idx()] = T.warp_reduce_sum(X[T.get_lane_idx()])

    x = np.zeros(32, "bfloat16")
    x[[0, 16, 8, 4, 2]] = 256, 1, 1, 1, 1
    kernel(x)
    np.testing.assert_array_equal(x.astype(np.float32), 260)


@pytest.mark.parametrize("allocate", [T.alloc_shared, T.alloc_local])
def test_a_narrow_product_is_rounded_once(target, allocate):
    @tile.jit
    def kernel(X: T.Tensor((2, 400), T.bfloat16)):
        Out = T.empty((2, 2), T.bfloat16)
        with T.Kernel(1, threads=32):
            x, c = allocate((2, 400), T.bfloat16), allocate((2, 2), T.bfloat16)
            T.copy(X, x)
            T.fill(c, 3)
            T.gemm(x, x, c, transpose_B=True)
            T.copy(c, Out)
        return Out

    x = sixteenths((2, 400), "float64")
    out = kernel(x.astype("bfloat16")).astype(np.float64)
    np.testing.assert_array_equal(out, rounded(x @ x.T + 3, "bfloat16"))


def test_a_narrow_reducer_is_rounded_once(target):
    @tile.jit
    def kernel(X: T.Tensor((2, 300, 4, 2), T.float32)):
        Out = T.empty((2, 4), T.bfloat16)
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(4, T.bfloat16)
            square = T.reshape(total, (2, 2))
            for part in range(2):
                T.reducer_init(total, 2)
                for step in range(300):
                    if step == 290:
                        break
                    for i, j in T.Parallel(4, 2):
                        total[i] += X[part, step, i, j]
                for i in T.Parallel(4):
                    T.reducer_update(square[i // 2, i % 2], 1)
                T.finalize_reducer(total, Out[part, :])
        return Out

    x = sixteenths((2, 300, 4, 2), "float32") + np.float32([300, -300])
    expected = rounded(x[:, :290].astype(np.float64).sum((1, 3)) + 3, "bfloat16")
    np.testing.assert_array_equal(kernel(x).astype(np.float64), expected)


@pytest.mark.parametrize("in_one_loop", [True, False])
def test_a_narrow_reducer_that_a_loop_or_a_warp_has_to_itself(target, in_one_loop):
    @tile.jit
    def kernel(X: T.Tensor((4, 640), T.bfloat16)):
        Out = T.empty((4,), T.bfloat16)
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(4, T.bfloat16)
            if in_one_loop:
                for i in T.Parallel(4):
                    total[i] = 0
                    for j in range(640):
                        total[i] += X[i, j]
                    Out[i] = total[i]
            elif T.get_thread_binding() >= 32:
                T.reducer_init(total)
                for i, j in T.Parallel(4, 640):
                    total[i] += X[i, j]
                T.finalize_reducer(total, Out)
        return Out

    x = sixteenths((4, 640), "bfloat16")
    expected = rounded(x.astype(np.float64).sum(1), "bfloat16")
    np.testing.assert_array_equal(kernel(x).astype(np.float64), expected)


def test_a_wider_extreme_is_taken_before_the_store_casts_it(target):
    @tile.jit
    def kernel(X: T.Tensor((4,), T.int64)):
        Out = T.empty((2,), T.int32)
        with T.Kernel(1):
            least, peak = T.alloc_reducer(1, T.int32, "min"), T.alloc_reducer(1, T.uint8, "max")
            T.reducer_init(least)
            T.reducer_init(peak)
            for i in T.Parallel(4):
                least[0] = T.min(least[0], X[i])
                peak[0] = T.max(T.max(8 - X[i], peak[0]), -1)
            T.finalize_reducer(least, Out[0:1])
            T.finalize_reducer(peak, Out[1:2])
        return Out

    assert kernel(np.int64([5, 2**63 - 1, 7, 9])).tolist() == [5, 3]


@pytest.mark.parametrize(
    ("op", "update"),
    [("sum", lambda old, x: T.int8(old + x)), ("max", lambda old, x: T.max(old, T.uint32(x)))],
)
def test_an_update_through_a_type_that_changes_the_element_is_refused(refused, op, update):
    @T.prim_func
    def kernel(X: T.Tensor((8,), T.int32)):
        with T.Kernel(1):
            total = T.alloc_reducer(1, T.int32, op)
            T.reducer_init(total)
            for i in T.Parallel(8):
                total[0] = update(total[0], X[i])  # here

    with refused("share this element of the reducer"):
        tile.lower(kernel, target="c")


def test_a_reducer_of_a_type_without_arithmetic_is_refused(refused):
    with refused("a reducer cannot hold float8_e5m2"):

        @T.prim_func
        def kernel():
            with T.Kernel(1):
                T.alloc_reducer(1, T.float8_e5m2)  # here

        tile.lower(kernel, target="c")


@pytest.mark.parametrize("threads", [32, 96])
def test_two_contributions_in_one_loop_and_one_that_reads_its_index(target, threads):
    @T.macro
    def doubled(x):
        twice = T.alloc_var(T.int32, x)
        twice += x
        return twice

    @tile.jit
    def kernel(X: T.Tensor((4, 200), T.int32)):
        Out = T.empty((2, 4), T.int32)
        with T.Kernel(1, threads=threads):
            rows, bins = T.alloc_reducer(4, T.int32), T.alloc_reducer(4, T.int32)
            for i in T.Parallel(4):
                T.reducer_init(rows[i], i)
            T.reducer_init(bins)
            for i, j in T.Parallel(4, 100):
                rows[i] += X[i, j]
                rows[i] -= X[i, 100 + j]
                bins[X[i, j] % 4] = bins[X[i, j] % 4] + doubled(j)
            T.finalize_reducer(rows, Out[0, :])
            T.finalize_reducer(bins, Out[1, :])
        return Out

    x = rng.integers(0, 100, (4, 200), np.int32)
    rows = np.arange(4) + x[:, :100].sum(1) - x[:, 100:].sum(1)
    bins = np.bincount(x[:, :100].ravel() % 4, np.tile(2 * np.arange(100), 4))
    np.testing.assert_array_equal(kernel(x), [rows, bins])
