"""Reducers, persistent blocks, grid barriers, votes and the rarer atomics."""

import ml_dtypes  # noqa: F401 (gives NumPy bfloat16)
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


def test_reducers_gather_what_parallel_iterations_contribute(target):
    @tile.jit
    def summarise(A):
        A: T.Tensor((6, 100), T.int32)
        Out = T.empty((4, 6), T.int32)
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(6, T.int32, replication="all")
            peak = T.alloc_reducer(6, T.int32, op="max")
            least = T.alloc_reducer(6, T.int32, op="min")
            parity = T.alloc_reducer(6, T.int32, op="bitxor")
            T.clear(total)
            T.reducer_init(peak)
            T.reducer_init(least, -45)
            T.reducer_init(parity)
            for half in range(2):
                for i, j in T.Parallel(6, 50):
                    x = A[i, half * 50 + j]
                    total[i] = total[i] + x - 1
                    peak[i] = T.max(x, peak[i])
                    T.reducer_update(least[i], x)
                    parity[i] ^= x
            T.finalize_reducer(total)
            T.copy(total, Out[0, :])
            for row, reducer in enumerate([peak, least, parity], 1):
                T.finalize_reducer(reducer, Out[row, :])
        return Out

    a = rng.integers(-46, -3, (6, 100), np.int32)
    expected = [(a - 1).sum(1), a.max(1), a.min(1).clip(None, -45), np.bitwise_xor.reduce(a, 1)]
    np.testing.assert_array_equal(summarise(a), expected)


@pytest.mark.parametrize("clears", [True, False])
def test_a_finished_reducer_is_a_plain_fragment_until_it_starts_again(target, clears):
    @tile.jit
    def mean(A):
        A: T.Tensor((2, 64), T.int32)
        Out = T.empty((2,), T.int32)
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(1, T.int32, replication="all")
            for row in [0, 1]:
                if clears:
                    T.clear(total)
                else:
                    total[0] = 0
                total[0] += A[row, T.get_thread_binding()]
                T.finalize_reducer(total)
                total[0] = total[0] + 5
                Out[row] = total[0]
        return Out

    a = rng.integers(0, 100, (2, 64), np.int32)
    np.testing.assert_array_equal(mean(a), a.sum(1) + 5)


@pytest.mark.parametrize("fills", [True, False])
def test_a_finished_reducer_that_is_written_still_adds_once(target, fills):
    @tile.jit
    def kernel(A: T.Tensor((64,), T.int32)):
        Out = T.empty((2,), T.int32)
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(2, T.int32)
            T.clear(total)
            for i in T.Parallel(64):
                total[0] += A[i]
            T.finalize_reducer(total)
            if fills:
                T.fill(total[1:2], 5)
            else:
                total[1] = 5
            total[0] += A[3]
            T.copy(total, Out)
        return Out

    assert kernel(np.arange(64, dtype=np.int32)).tolist() == [2016 + 3, 5]


def with_bias(op, threads, is_shared):
    @T.prim_func
    def kernel(A: T.Tensor((2,), T.int32)):
        with T.Kernel(1, threads=threads):
            total = T.alloc_reducer(1, T.int32, op)
            T.reducer_init(total)
            if is_shared or T.get_thread_binding() == 0:
                T.reducer_update(total[0], A[0])
            T.finalize_reducer(total, A[1:2])

    return kernel


@pytest.mark.parametrize("update", [("sum", 1, True), ("sum", 64, False), ("max", 64, True)])
def test_an_update_outside_a_parallel_loop_that_counts_once(target, update):
    a = np.int32([7, 0])
    tile.compile(with_bias(*update))(a)
    assert a.tolist() == [7, 7]


@pytest.mark.parametrize("op", ["sum", "bitxor"])
def test_an_update_that_every_thread_would_repeat_is_refused(refused, op):
    @T.prim_func
    def kernel(A: T.Tensor((2,), T.int32)):
        with T.Kernel(1, threads=64):
            total = T.alloc_reducer(1, T.int32, op)
            T.reducer_init(total)
            for k in range(2):
                total[0] = total[0] + A[k] if op == "sum" else total[0] ^ A[k]  # here
            T.finalize_reducer(total, A[1:2])

    with refused("every thread would add this same value to total"):
        tile.lower(kernel, target="c")


def test_a_contribution_may_pass_through_conversions_and_views(target):
    @tile.jit
    def summarise(A):
        A: T.Tensor((8, 24), T.float16)
        Out = T.empty((2, 8), T.float32)
        with T.Kernel(1, threads=64):
            least = T.alloc_reducer(8, T.bfloat16, op="min")
            total = T.alloc_reducer(8, T.float16)
            for i in T.Parallel(8):
                least[i] = 100
                total[i] = i
            square = T.reshape(least, (2, 4))
            for i, j in T.Parallel(8, 24):
                square[i // 4, i % 4] = T.min(square[i // 4, i % 4], A[i, j])
                total[i] = T.cast(total[i] + A[i, j] * 2.0, T.float16)
            T.finalize_reducer(least, Out[0, :])
            T.finalize_reducer(total, Out[1, :])
        return Out

    a = rng.integers(-20, 20, (8, 24)).astype(np.float16)
    np.testing.assert_array_equal(summarise(a), [a.min(1), 2 * a.sum(1) + np.arange(8)])


@pytest.mark.parametrize("branches", [True, False])
def test_a_contribution_that_is_not_understood_is_refused(refused, branches):
    @T.prim_func
    def greatest(A: T.Tensor((8, 24), T.float32)):
        with T.Kernel(1):
            peak = T.alloc_reducer(8, T.float32, op="max")
            T.reducer_init(peak)
            for i, j in T.Parallel(8, 24):
                x = A[i, j]
                if not branches or x > peak[i]:
                    peak[i] = x if branches or x > peak[i] else peak[i]  # here

    with refused("share this element of the reducer peak.*T.reducer_update"):
        tile.lower(greatest, target="c")


def test_a_shuffle_takes_its_mask_first_or_last(target):
    @tile.jit
    def spread(A):
        A: T.Tensor((32,), T.int32)
        Out = T.empty((4, 32), T.int32)
        with T.Kernel(1, threads=32):
            lane = T.get_lane_idx()
            Out[0, lane] = T.shfl_sync(0xFFFFFFFF, A[lane], 16)
            Out[1, lane] = T.shfl_sync(A[lane], 16)
            Out[2, lane] = T.shfl_sync(0xFFFFFFFF, A[lane], lane + 1, 8)
            Out[3, lane] = T.shfl_sync(A[lane], lane + 1, 8, 0xFFFFFFFF)
        return Out

    a = rng.integers(0, 100, 32, np.int32)
    turned = np.roll(a.reshape(4, 8), -1, 1).ravel()
    np.testing.assert_array_equal(spread(a), [[a[16]] * 32] * 2 + [turned] * 2)


def test_persistent_blocks_visit_each_point_once_in_strips(target):
    @tile.jit
    def visit(Count, Owner):
        Count: T.Tensor((3, 7), T.int32)
        Owner: T.Tensor((3, 7), T.int32)
        with T.Kernel(5, threads=1) as block:
            for i, j in T.Persistent([3, 7], 5, block, group_size=4):
                T.atomic_add(Count[i, j], 1)
                Owner[i, j] = block

    count, owner = np.zeros((2, 3, 7), np.int32)
    visit(count, owner)
    i, j = np.indices((3, 7))
    assert (count == 1).all()
    np.testing.assert_array_equal(owner, (j // 4 * 12 + i * 4 + j % 4) % 5)


def test_a_grid_barrier_shows_the_writes_of_others_and_keeps_a_blocks_own_state(target):
    @tile.jit
    def rotate(A):
        n = T.dynamic("n")
        A: T.Tensor((n, 32), T.int32)
        B = T.empty((n, 32), T.int32)
        with T.Kernel(n, threads=32) as block:
            tx = T.get_thread_binding()
            row = T.alloc_fragment((32,), T.int32)
            kept = T.alloc_shared((32,), T.int32)
            T.copy(A[block, :], row)
            T.copy(row, kept)
            first, own = A[block, 0], A[block, tx]
            count = T.alloc_var(T.int32, tx)
            A[block, tx] = 2 * own
            T.sync_grid()
            other = A[(block + 1) % n, tx]
            T.sync_grid()
            T.copy(row, A[block, :])
            B[block, tx] = other + first + own + count + kept[31 - tx]
        return B

    a = rng.integers(0, 1000, (5, 32), np.int32)
    before = a.copy()
    expected = 2 * np.roll(a, -1, 0) + a[:, :1] + a + np.arange(32) + a[:, ::-1]
    np.testing.assert_array_equal(rotate(a), expected)
    np.testing.assert_array_equal(a, before)


def test_grid_barriers_in_loops_of_constant_length(target):
    @tile.jit
    def rotate(A):
        A: T.Tensor((7,), T.int32)
        with T.Kernel(7, threads=2) as block:
            total = T.alloc_var(T.int32)
            for step in range(1, 5, 2):
                for _ in range(2):
                    other = A[(block + step) % 7]
                    total += step
                    T.sync_grid()
                    A[block] = other + total
                    T.sync_grid()

    a = np.arange(7, dtype=np.int32)
    rotate(a)
    np.testing.assert_array_equal(a, np.roll(np.arange(7), -8) + 1 + 2 + 5 + 8)


def test_grid_barriers_in_run_time_loops_and_branches(target):
    @tile.jit
    def rotate(A, steps: T.int32):
        n = T.dynamic("n")
        A: T.Tensor((n, 96), T.int32)
        with T.Kernel(n, threads=64) as block:
            row = T.alloc_fragment((96,), T.int32)
            for step in range(steps):
                T.copy(A[(block + 1) % n, :], row)
                T.sync_grid()
                for i in T.Parallel(96):
                    A[block, 95 - i] = row[i] + step
                if step + 1 < steps:
                    T.sync_grid()

    for blocks, steps in ((1, 2), (5, 0), (7, 3)):
        a = rng.integers(0, 1000, (blocks, 96), np.int32)
        expected = np.roll(a, -steps, 0)[:, :: (-1) ** steps] + sum(range(steps))
        rotate(a, steps)
        np.testing.assert_array_equal(a, expected)
    if target in ("cuda", "nvvm"):
        with pytest.raises(tile.TileError, match=r"the device runs only \d+ of them at once"):
            rotate(np.zeros((10_000, 96), np.int32), 1)


def test_blocks_may_repeat_until_they_agree(target):
    @tile.jit
    def halve(A, Left):
        A: T.Tensor((4,), T.int32)
        Left: T.Tensor((16,), T.int32)
        with T.Kernel(2, 2, threads=32) as (bx, by):
            step = T.alloc_var(T.int32)
            while step < 15:
                if T.get_thread_binding() == 0:
                    A[by * 2 + bx] //= 2
                    T.atomic_add(Left[step], A[by * 2 + bx])
                T.sync_grid()
                if Left[step] == 0:
                    break
                step += 1

    a, left = np.array([1, 20, 5, 0], np.int32), np.zeros(16, np.int32)
    halve(a, left)
    assert left[:6].tolist() == [12, 6, 2, 1, 0, 0]


@pytest.mark.parametrize("who", ["block", "thread", "exit"])
def test_a_grid_barrier_that_some_skip_is_refused(refused, who):
    @T.prim_func
    def steps(n: T.int32):
        with T.Kernel(2) as bx:
            for step in range(n + {"block": bx, "thread": T.get_thread_binding(), "exit": 0}[who]):
                if who == "exit" and step == bx:
                    break
                T.sync_grid()  # here

    with refused("every thread of every block must reach"):
        tile.lower(steps)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32"])
def test_loads_stores_and_vector_adds(target, dtype):
    @tile.jit
    def exchange(A, Sum):
        A: T.Tensor((32, 4), dtype)
        Sum: T.Tensor((6,), dtype)
        B = T.empty((32,), dtype)
        with T.Kernel(1, threads=32):
            tx = T.get_thread_binding()
            T.atomic_addx4(Sum[0], A[tx, 0])
            T.atomic_addx2(Sum[4], A[tx, 2])
            T.atomic_store(B[tx], T.atomic_load(A[31 - tx, 1], "acquire"), "release")
            T.atomic_store(B[tx + 32], 1)
        return B

    a, total = rng.integers(-9, 9, (32, 4)).astype(dtype), np.zeros(6, dtype)
    np.testing.assert_array_equal(exchange(a, total), a[::-1, 1])
    np.testing.assert_array_equal(total, a.sum(0)[[0, 1, 2, 3, 2, 3]])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "bfloat16"])
def test_atomics_that_no_one_instruction_does(target, dtype):
    @tile.jit
    def update(A, Out):
        A: T.Tensor((64,), dtype)
        Out: T.Tensor((8,), dtype)
        with T.Kernel(2, threads=32) as block:
            x = A[block * 32 + T.get_thread_binding()]
            T.atomic_max(Out[0], x)
            T.atomic_min(Out[1], x)
            T.atomic_add(Out[2], 1)
            T.atomic_store(Out[7], T.atomic_load(Out[5]) + 1)

    a, out = rng.integers(-100, 100, 64).astype(dtype), np.full(8, 3).astype(dtype)
    update(a, out)
    assert out.tolist() == [max(*a, 3), min(*a, 3), 67, 3, 3, 3, 3, 4]


def test_votes_and_reductions_over_threads(target):
    @tile.jit
    def combine(A):
        A: T.Tensor((4, 16), T.int32)
        B = T.empty((5, 4, 16), T.int64)
        with T.Kernel(1, threads=(16, 4)):
            x, y = T.thread_binding(0, 16, thread="threadIdx.x"), T.get_thread_binding(1)
            result = T.alloc_local((2,), T.int32)
            with T.attr(T.comm_reducer(lambda a, b: a + b, [0]), "reduce_scope", None):
                T.evaluate(T.tvm_thread_allreduce(T.uint32(1), A[y, x], True, result[0], x))
                T.evaluate(T.tvm_thread_allreduce(T.uint32(1), A[y, x], x > 0, result[1], y))
            B[0, y, x], B[1, y, x] = result[0], result[1]
            B[2, y, x] = T.ballot(A[y, x] > 50)
            B[3, y, x] = T.syncthreads_count(A[y, x] > 50)
            with T.If(T.all_sync(y < 3) == 1):
                with T.Then():
                    B[4, y, x] = 1
                with T.Else():
                    B[4, y, x] = 2
        return B

    a = rng.integers(0, 100, (4, 16), np.int32)
    ballots = ((a > 50).reshape(2, 32) << np.arange(32)).sum(1).repeat(2)[:, None]
    rows, columns = a.sum(1, keepdims=True), a.sum(0) * (np.arange(16) > 0)
    expected = [rows, columns, ballots, (a > 50).sum(), [[1], [1], [2], [2]]]
    np.testing.assert_array_equal(combine(a), np.broadcast_arrays(*expected))


def test_a_vector_add_gives_the_previous_values(target):
    @T.prim_func
    def main(Sum: T.Tensor((4,), T.float32), X: T.Tensor((2,), T.float32), Old: T.Tensor((2,))):
        with T.Kernel(1, threads=1):
            Old[0:2] = T.atomic_addx2(Sum[2:4], X[0:2], return_prev=True)

    total = np.arange(4, dtype=np.float32)
    old = tile.compile(main, out_idx=[2])(total, np.array([10, 20], np.float32))
    assert (old.tolist(), total.tolist()) == ([2, 3], [0, 1, 12, 23])
