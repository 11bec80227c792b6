"""Per-thread code means on a CPU what it means on a GPU: indices, storage and control flow."""

import numpy as np
import pytest
from arrays import assert_same, whole_numbers

import tile
import tile.language as T


@pytest.mark.parametrize("threads", [(1, 1, 1), (33, 1, 1), (5, 7, 1), (8, 4, 3), (1, 1, 40)])
def test_thread_indices(threads):
    X, Y, Z = threads

    @tile.jit
    def kernel():
        Out = T.empty((2, Z, Y, X, 3), T.int32)
        with T.Kernel(2, threads=threads) as bx:
            x, y, z = T.get_thread_bindings()
            names = T.alloc_shared((Z, Y, X), T.int32)
            names[z, y, x] = ((bx * Z + z) * Y + y) * X + x
            Out[bx, z, y, x, 0] = names[Z - 1 - z, Y - 1 - y, X - 1 - x]
            Out[bx, z, y, x, 1] = T.get_lane_idx()
            Out[bx, z, y, x, 2] = T.get_warp_idx()
        return Out

    number = np.arange(X * Y * Z)
    expected = [[number[::-1] + bx * number.size, number % 32, number // 32] for bx in range(2)]
    assert_same(kernel().reshape(2, -1, 3), np.transpose(expected, (0, 2, 1)))


@pytest.mark.also_c
def test_local_arrays_and_their_views_last_across_barriers():
    @tile.jit
    def kernel(A: T.Tensor((45, 8), T.uint8)):
        Out = T.empty((45, 3), T.int64)
        with T.Kernel(1, threads=45):
            tx = T.get_thread_binding()
            mine = T.alloc_local((8,), T.uint8)
            words, pairs = T.view(mine, (2,), T.uint32), T.reshape(mine, (4, 2))
            plain = T.alloc_local((2, 4), T.int32)
            T.copy(A[tx, :], mine)
            for k in T.unroll(8):
                plain[k // 4, k % 4] = mine[k] * 2
            T.sync_threads()
            Out[tx, 0] = words[1]
            Out[tx, 1] = pairs[tx % 4, 1]
            Out[tx, 2] = plain[tx % 2, tx % 3]
        return Out

    a, tx = whole_numbers((45, 8), "uint8", 255), np.arange(45)
    expected = [a.view(np.uint32)[:, 1], a[tx, tx % 4 * 2 + 1], a[tx, tx % 2 * 4 + tx % 3] * 2.0]
    assert_same(kernel(a).T, expected)


def test_tile_operations_on_local_arrays_are_per_thread():
    @tile.jit
    def kernel(A: T.Tensor((20, 3, 4), T.float32)):
        Out = T.empty((20, 3), T.float32)
        with T.Kernel(1, threads=20):
            tx = T.get_thread_binding()
            mine, square = T.alloc_local((3, 4), T.float32), T.alloc_local((3, 3), T.float32)
            sums = T.alloc_local((3,), T.float32)
            T.copy(A[tx, :, :], mine)
            T.fill(square, tx)
            T.gemm(mine, mine, square, transpose_B=True)
            T.cumsum(square, dim=0)
            T.reduce_sum(square, sums, dim=1)
            T.copy(sums, Out[tx, :])
        return Out

    a = whole_numbers((20, 3, 4))
    square = a @ a.transpose(0, 2, 1) + np.arange(20)[:, None, None]
    assert_same(kernel(a), square.cumsum(1).sum(2))


@pytest.mark.also_c
def test_barriers_are_implied_within_and_across_trips():
    @tile.jit
    def kernel(A: T.Tensor((50,), T.int32), trips: T.int32):
        with T.Kernel(1, threads=50):
            tx = T.get_thread_binding()
            ring = T.alloc_shared((50,), T.int32)
            ring[tx] = A[tx]
            for _ in T.serial(trips):
                ring[tx] = ring[(tx + 1) % 50] * 2 - ring[(tx + 49) % 50]
            A[49 - tx] = ring[tx]

    for trips in (0, 1, 5):
        a = whole_numbers(50, "int32")
        ring = a.copy()
        for _ in range(trips):
            ring = np.roll(ring, -1) * 2 - np.roll(ring, 1)
        kernel(a, trips)
        assert_same(a, ring[::-1])


def test_a_scan_and_a_tree_reduction_driven_by_variables():
    @tile.jit
    def kernel(A: T.Tensor((3, 64), T.int32)):
        Scan, Total = T.empty((3, 64), T.int32), T.empty((3,), T.int32)
        with T.Kernel(3, threads=64) as bx:
            tx = T.get_thread_binding()
            s = T.alloc_shared((64,), T.int32)
            s[tx] = A[bx, tx]
            distance = T.alloc_var(T.int32, 1)
            while distance < 64:
                before = T.if_then_else(tx >= distance, s[tx - distance], 0)
                T.sync_threads()
                s[tx] += before
                distance *= 2
            Scan[bx, tx] = s[tx]
            for level in T.serial(6):
                if tx < 32 >> level:
                    s[tx] += s[tx + (32 >> level)]
            if tx == 0:
                Total[bx] = s[0]
        return Scan, Total

    a = whole_numbers((3, 64), "int32")
    scan, total = kernel(a)
    assert_same(scan, a.cumsum(1))
    assert_same(total, a.cumsum(1).sum(1))


@pytest.mark.also_c
def test_bitonic_sort():
    @tile.jit
    def kernel(A: T.Tensor((128,), T.float32)):
        with T.Kernel(1, threads=128):
            tx = T.get_thread_binding()
            s = T.alloc_shared((128,), T.float32)
            T.copy(A, s)
            for stage in T.serial(1, 8):
                for step in T.serial(stage - 1, -1, -1):
                    partner = tx ^ (1 << step)
                    if partner > tx and (s[tx] > s[partner]) == ((tx >> stage) % 2 == 0):
                        s[tx], s[partner] = s[partner], s[tx]
                    T.sync_threads()
            T.copy(s, A)

    a = whole_numbers(128, limit=999)
    expected = np.sort(a)
    kernel(a)
    assert_same(a, expected)


def test_threads_that_have_left_do_no_more_and_are_not_waited_for():
    @tile.jit
    def kernel(Out: T.Tensor((2, 70), T.int32), n: T.int32):
        with T.Kernel(2, threads=70) as bx:
            tx = T.get_thread_binding()
            s = T.alloc_shared((70,), T.int32)
            if tx >= n or bx * 50 > n:
                T.thread_return()
            s[tx] = tx + 100
            T.sync_threads()
            Out[bx, tx] = s[n - 1 - tx]
            for trip in T.serial(4):
                if tx % 5 == trip:
                    T.thread_return()
                T.sync_threads()
                Out[bx, tx] += 1000

    for n in (0, 41, 70):
        out, tx = np.zeros((2, 70), np.int32), np.arange(70)
        kernel(out, n)
        row = np.where(tx < n, n - 1 - tx + 100 + tx % 5 * 1000, 0)
        assert_same(out, [row, row * (n >= 50)])


@pytest.mark.also_c
def test_each_thread_leaves_its_loops_when_it_will():
    @tile.jit
    def kernel():
        Out = T.empty((2, 37), T.int32)
        with T.Kernel(1, threads=37):
            tx = T.get_thread_binding()
            x, steps, total = (T.alloc_var(T.int32, start) for start in (tx + 1, 0, 0))
            while x != 1:
                steps += 1
                if x % 2 == 0:
                    x //= 2
                    continue
                if steps > 30:
                    break
                x = 3 * x + 1
            for k in T.serial(tx, -1, -3):
                if k % 4 == 1:
                    continue
                total += k
            Out[0, tx], Out[1, tx] = steps, total
        return Out

    def count_steps(x, steps=0):
        while x != 1 and not (x % 2 and steps >= 30):
            x, steps = x // 2 if x % 2 == 0 else 3 * x + 1, steps + 1
        return steps + (x != 1)

    totals = [sum(k for k in range(tx, -1, -3) if k % 4 != 1) for tx in range(37)]
    assert_same(kernel(), [[count_steps(tx + 1) for tx in range(37)], totals])


def test_tile_operations_under_a_condition_on_the_thread():
    @tile.jit
    def kernel(A: T.Tensor((3, 16, 16), T.float32), never: T.int32):
        Out = T.empty((16, 16), T.float32)
        with T.Kernel(1, threads=256):
            tx = T.get_thread_binding()
            a, total = T.alloc_shared((16, 16), T.float32), T.alloc_fragment((16, 16), T.float32)
            if tx < 128:
                T.clear(total)
            for step in T.serial(3):
                if tx >= 128:
                    T.copy(A[step, :, :], a)
                T.sync_threads()
                if tx < 128:
                    T.gemm(a, a, total)
                    for i, j in T.Parallel(16, 16):
                        total[i, j] += 1
                if tx > never:
                    T.clear(total)
                T.sync_threads()
            if tx < 128:
                T.copy(total, Out)
        return Out

    a = whole_numbers((3, 16, 16))
    assert_same(kernel(a, 256), (a @ a + 1).sum(0))


def test_a_variable_written_in_a_parallel_loop_belongs_to_its_thread():
    @tile.jit
    def kernel(A: T.Tensor((7, 45), T.int32), Total: T.Tensor((1,), T.int32)):
        Out = T.empty((7, 45), T.int32)
        with T.Kernel(1, threads=32):
            temporary, partial = T.alloc_var(T.int32), T.alloc_var(T.int32, 1)
            for i, j in T.Parallel(7, 45):
                temporary = A[i, j]
                if temporary < 0:
                    temporary *= -2
                Out[i, j] = temporary
                partial += temporary
            T.atomic_add(Total[0], partial)
        return Out

    a, total = whole_numbers((7, 45), "int32"), np.zeros(1, np.int32)
    expected = np.where(a < 0, a * -2, a)
    assert_same(kernel(a, total), expected)
    assert_same(total, [expected.sum() + 32])


@pytest.mark.also_c
def test_a_parallel_loop_is_shared_by_the_threads_that_reach_it():
    @tile.jit
    def kernel():
        Owner = T.empty((3, 40), T.int32)
        with T.Kernel(1, threads=96):
            tx = T.get_thread_binding()
            for warp in T.serial(3):
                if tx // 32 == warp:
                    for i in T.Parallel(40):
                        Owner[warp, i] = tx
        return Owner

    assert_same(kernel(), np.arange(3)[:, None] * 32 + np.arange(40) % 32)


def test_threads_and_fragments_meet_through_tiles():
    @tile.jit
    def kernel(A: T.Tensor((2, 96), T.float32)):
        Out = T.empty((2, 96), T.float32)
        with T.Kernel(2, threads=96) as bx:
            tx = T.get_thread_binding()
            s, peak = T.alloc_shared((96,), T.float32), T.alloc_fragment((1,), T.float32)
            mine = A[bx, tx] * 3
            s[tx] = mine
            T.reduce_max(s, peak, dim=0)
            for i in T.Parallel(96):
                s[i] -= peak[0]
            Out[bx, tx] = s[95 - tx] + mine * peak[0]
        return Out

    a = whole_numbers((2, 96), limit=50)
    peak = 3 * a.max(1, keepdims=True)
    assert_same(kernel(a), 3 * a[:, ::-1] - peak + 3 * a * peak)


def test_a_block_sees_its_own_writes_to_a_tensor():
    @tile.jit
    def kernel(A: T.Tensor((3, 40), T.int32)):
        with T.Kernel(3, threads=40) as bx:
            tx = T.get_thread_binding()
            A[bx, tx] = A[bx, 39 - tx] + tx
            for i in T.Parallel(40):
                A[bx, i] *= 2
            A[bx, tx] -= A[bx, 0]

    a = whole_numbers((3, 40), "int32")
    doubled = (a[:, ::-1] + np.arange(40)) * 2
    kernel(a)
    assert_same(a, doubled - doubled[:, :1])


def test_groups_of_threads_wait_at_barriers_of_their_own():
    @tile.jit
    def kernel():
        Out = T.empty((128,), T.int32)
        with T.Kernel(1, threads=128):
            tx = T.get_thread_binding()
            s = T.alloc_shared((128,), T.int32)
            if tx < 64:
                s[tx] = tx
                T.sync_threads(1, 64)
                Out[tx] = s[63 - tx]
            else:
                s[tx] = -tx
                T.sync_warp()
                Out[tx] = s[tx ^ 31]
        return Out

    assert_same(kernel(), [63 - tx if tx < 64 else -(tx ^ 31) for tx in range(128)])


def test_a_group_uses_its_barrier_again_in_a_loop_that_data_ends():
    @tile.jit
    def kernel(Stop: T.Tensor((4,), T.int32)):
        Out = T.empty((64,), T.int32)
        with T.Kernel(1, threads=128):
            tx = T.get_thread_binding()
            s = T.alloc_shared((64,), T.int32)
            left = T.alloc_var(T.int32, 1)
            if tx < 64:
                s[tx] = tx
                T.sync_threads(1, 64)
            for k in T.serial(4):
                if left <= 0:
                    break
                if tx < 64:
                    following = s[(tx + 1) % 64]
                    T.sync_threads(1, 64)
                    s[tx] = following
                    T.sync_threads(1, 64)
                left -= Stop[k]
            T.copy(s, Out)
        return Out

    assert_same(kernel(np.int32([0, 0, 1, 0])), np.roll(np.arange(64), -3))


@pytest.mark.also_c
def test_a_producer_and_a_consumer_take_turns():
    @tile.jit
    def kernel(A: T.Tensor((5, 16, 16), T.float32), n: T.int32):
        Out = T.empty((16, 16), T.float32)
        with T.Kernel(1, threads=160):
            a, total = T.alloc_shared((16, 16), T.float32), T.alloc_fragment((16, 16), T.float32)
            if T.get_thread_binding() < 128:
                T.clear(total)
                for _ in T.serial(T.ceildiv(n, 2)):
                    T.sync_threads(1, 160)
                    T.gemm(a, a, total)
                    T.sync_threads(2, 160)
                T.copy(total, Out)
            else:
                for k in T.serial(T.ceildiv(n, 2)):
                    T.copy(A[k, :, :], a)
                    T.sync_threads(1, 160)
                    T.sync_threads(2, 160)
        return Out

    a = whole_numbers((5, 16, 16))
    for n in (0, 7):
        assert_same(kernel(a, n), (a @ a)[: (n + 1) // 2].sum(0))


def test_a_relay_through_three_branches():
    @tile.jit
    def kernel(A: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=96):
            lane, warp = T.get_lane_idx(), T.get_warp_idx()
            first, second = T.alloc_shared((32,), T.int32), T.alloc_shared((32,), T.int32)
            if warp == 0:
                old = A[lane]
                T.sync_threads(2, 64)
                A[lane] = second[31 - lane] - old
            elif warp == 1:
                T.sync_threads(1, 64)
                second[lane] = first[lane ^ 1] * 3
                T.sync_threads(2, 64)
            if warp == 2:
                first[lane] = A[lane] + 1
                T.sync_threads(1, 64)

    a = whole_numbers(32, "int32")
    expected = ((a + 1)[np.arange(32) ^ 1] * 3)[::-1] - a
    kernel(a)
    assert_same(a, expected)


UNIFORM_RESULTS = """
func.func @main(%Out: memref<2x8xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(8) {
    %tx = tile.thread_id 0
    %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %c0) -> i32 : i32 {
      tile.store %sum, %Out[%c0, %tx] : memref<2x8xi32>
      %more = arith.addi %sum, %k : i32
      scf.yield %more : i32
    }
    %is_long = arith.cmpi sgt, %n, %c1 : i32
    %count = scf.if %is_long -> i32 {
      tile.store %tx, %Out[%c1, %tx] : memref<2x8xi32>
      scf.yield %total : i32
    } else {
      scf.yield %c1 : i32
    }
    tile.parallel (%i) in (%count) {
      tile.store %n, %Out[%c1, %i] : memref<2x8xi32>
    }
  }
  return
}
"""


def test_loops_and_branches_around_threads_may_have_uniform_results():
    out = np.zeros((2, 8), np.int32)
    tile.compile(UNIFORM_RESULTS)(out, 4)
    assert_same(out, [[3] * 8, [4] * 6 + [6, 7]])
