"""Votes and reductions among the lanes of a warp or the threads of a block."""

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of the narrow floats)
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


@T.macro
def ask(Out, at, x):
    Out[at, 0] = T.ballot(x > 50)
    Out[at, 1] = T.any_sync(x > 95)
    Out[at, 2] = T.all_sync(x > 4)
    Out[at, 3] = T.warp_reduce_sum(x)
    Out[at, 4] = T.warp_reduce_sum(T.float32(x))
    Out[at, 5] = T.warp_reduce_min(T.int64(x) << 32) >> 32
    Out[at, 6] = T.warp_reduce_max(-T.float16(x))


def answers(x, is_present):
    """What `ask` gives each thread, and -1 for one that is absent."""
    out = np.full((len(x), 7), -1, np.int64)
    for first in range(0, len(x), 32):
        lanes = np.flatnonzero(is_present[first : first + 32])
        if lanes.size:
            own = x[first + lanes]
            votes = [(1 << lanes[own > 50]).sum(), (own > 95).any(), (own > 4).all()]
            out[first + lanes] = [*votes, own.sum(), own.sum(), own.min(), -own.min()]
    return out


@pytest.mark.parametrize(("threads", "staying"), [(32, 20), (64, 64), (50, 50), (96, 37)])
def test_a_lane_that_has_left_or_never_started_takes_no_part(target, threads, staying):
    @tile.jit
    def kernel(X: T.Tensor((threads,), T.int32), Out: T.Tensor((threads, 7), T.int64)):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            if t >= staying:
                T.thread_return()
            ask(Out, t, X[t])

    x, out = rng.integers(1, 100, threads, np.int32), np.full((threads, 7), -1, np.int64)
    x[staying:] = np.resize([0, 99], threads - staying)
    kernel(x, out)
    np.testing.assert_array_equal(out, answers(x, np.arange(threads) < staying))


@pytest.mark.parametrize("waits", [False, True])
def test_each_arm_of_a_branch_has_its_own_lanes(target, waits):
    @tile.jit
    def kernel(X: T.Tensor((64,), T.int32), Out: T.Tensor((64, 7), T.int64)):
        with T.Kernel(1, threads=(8, 8)):
            t = T.get_thread_binding(1) * 8 + T.get_thread_binding(0)
            if X[t] % 5 == 0:
                T.thread_return()
            if waits:
                T.sync_threads()
            if X[t] % 3 == 0:
                ask(Out, t, X[t])
            else:
                ask(Out, t, X[t] + 1)

    x, out = rng.integers(1, 100, 64, np.int32), np.full((64, 7), -1, np.int64)
    kernel(x, out)
    first = answers(x, (x % 5 != 0) & (x % 3 == 0))
    second = answers(x + 1, (x % 5 != 0) & (x % 3 != 0))
    np.testing.assert_array_equal(out, np.where((x % 3 == 0)[:, None], first, second))


@pytest.mark.parametrize("loop", ["for", "break", "parallel"])
def test_each_trip_of_a_loop_has_its_own_lanes(target, loop):
    @tile.jit
    def kernel(X: T.Tensor((192,), T.int32), Out: T.Tensor((192, 7), T.int64), n: T.int32):
        with T.Kernel(1, threads=64):
            if loop == "for":
                for at in range(T.get_thread_binding(), n, 64):
                    ask(Out, at, X[at])
            elif loop == "break":
                for trip in range(3):
                    at = trip * 64 + T.get_thread_binding()
                    if at >= n:
                        break
                    ask(Out, at, X[at])
            else:
                for at in T.Parallel(n):
                    ask(Out, at, X[at])

    x, out = rng.integers(1, 100, 192, np.int32), np.full((192, 7), -1, np.int64)
    kernel(x, out, 139)
    np.testing.assert_array_equal(out, answers(x, np.arange(192) < 139))


@pytest.mark.parametrize("width", [8, 32, 96])
def test_a_reduction_over_an_index_leaves_out_absent_threads(target, width):
    @tile.jit
    def kernel(X: T.Tensor((96 // width, width), T.int32)):
        with T.Kernel(1, threads=(width, 96 // width)):
            x, y = T.get_thread_binding(0), T.get_thread_binding(1)
            least = T.alloc_local((1,), T.int32)
            if X[y, x] % 3 != 0:
                with T.attr(T.comm_reducer(T.min, [1000]), "reduce_scope"):
                    T.tvm_thread_allreduce(1, X[y, x], True, least[0], x)
                X[y, x] = least[0]

    x = rng.integers(1, 100, (96 // width, width), np.int32)
    expected = np.where(x % 3, x.min(1, where=x % 3 != 0, initial=1000, keepdims=True), x)
    kernel(x)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("lanes", [32, 5])
def test_an_absent_lane_changes_no_nan_and_no_sign(target, lanes):
    @tile.jit
    def kernel(X: T.Tensor((2, 32), T.float32)):
        with T.Kernel(1, threads=32):
            lane = T.get_lane_idx()
            if lane < lanes:
                X[0, lane] = T.warp_reduce_max(X[0, lane])
                X[1, lane] = T.warp_reduce_sum(X[1, lane])

    x = np.float32([[np.nan] * 32, [-0.0] * 32])
    kernel(x)
    assert np.isnan(x[0]).all()
    assert np.signbit(x[1]).all()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint32", "uint64", "float8_e4m3fn", "bool"])
def test_a_reduction_keeps_the_order_of_its_dtype(target, dtype):
    @tile.jit
    def kernel(X: T.Tensor((32,), dtype)):
        Out = T.empty((2,), dtype)
        with T.Kernel(1, threads=32):
            x = X[T.get_lane_idx()]
            least, peak = T.warp_reduce_min(x), T.warp_reduce_max(x)
            if T.get_lane_idx() == 7:
                Out[0], Out[1] = least, peak
        return Out

    x = np.arange(-15, 17).astype(dtype)
    assert kernel(x).tolist() == [min(x.tolist()), max(x.tolist())]


@pytest.mark.parametrize(("threads", "staying"), [(128, 128), (128, 64), (80, 45)])
def test_a_block_votes_without_the_threads_that_have_left(target, threads, staying):
    @tile.jit
    def kernel(X: T.Tensor((3, threads), T.int32), Out: T.Tensor((3, threads, 4), T.int32)):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            if t >= staying:
                T.thread_return()
            for row in range(3):
                Out[row, t, 0] = T.syncthreads_count(X[row, t])
                Out[row, t, 1] = T.syncthreads_or(X[row, t])
                Out[row, t, 2] = T.syncthreads_and(X[row, t])
                Out[row, t, 3] = T.syncthreads_count(True)

    present = np.arange(threads) < staying
    x = np.int32([present, ~present, rng.integers(0, 2, threads)])
    out = np.zeros((3, threads, 4), np.int32)
    kernel(x, out)
    for own, got in zip(x[:, :staying], out[:, :staying], strict=True):
        assert (got == [own.sum(), own.any(), own.all(), staying]).all()


def test_a_vote_on_a_shared_condition_counts_every_thread(target):
    @tile.jit
    def kernel(X: T.Tensor((1,), T.int32)):
        with T.Kernel(1, threads=96):
            X[0] = T.syncthreads_count(X[0] > 0)

    x = np.int32([1])
    kernel(x)
    assert x[0] == 96


def test_a_block_vote_that_some_threads_never_reach_is_refused(refused):
    @T.prim_func
    def kernel(X: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            if t < 32:
                X[t] = T.syncthreads_or(X[t])  # here

    with refused("waits for all 64 threads of the block, but thread 32 never"):
        tile.lower(kernel, target="c")


def test_a_block_vote_in_a_parallel_loop_is_refused(refused):
    with refused("cannot be in a parallel loop"):

        @T.prim_func
        def kernel(X: T.Tensor((64,), T.int32)):
            with T.Kernel(1, threads=64):
                for i in T.Parallel(64):
                    X[i] = T.syncthreads_or(X[i])  # here

        tile.lower(kernel, target="c")


@pytest.mark.parametrize(("dtype", "instruction"), [("int32", "redux"), ("float32", "shfl")])
def test_a_tile_reduces_across_its_lanes_in_one_statement(dtype, instruction):
    @T.prim_func
    def kernel(X: T.Tensor((4, 256), dtype), Out: T.Tensor((4,), dtype)):
        with T.Kernel(1, threads=128):
            rows, sums = T.alloc_fragment((4, 256), dtype), T.alloc_fragment((4,), dtype)
            T.copy(X, rows)
            T.reduce_sum(rows, sums)
            T.copy(sums, Out)

    source = tile.lower(kernel, target="cuda").kernel_source
    assert source.count("__shfl_xor_sync") == (instruction == "shfl")
    assert source.count("__reduce_add_sync") == (instruction == "redux")
