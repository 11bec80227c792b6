"""Threads that wait for a flag give the same results on every target."""

import numpy as np
import pytest
from signal_data import assert_same, numbers

import tile
import tile.language as T

# Flags


@pytest.mark.parametrize("roles", ["alternate", "block"])
def test_pairs_of_warps_order_their_own_lanes(target, roles):
    @tile.jit
    def kernel(X: T.Tensor((2, 5, 32), T.int32), Y: T.Tensor((2, 2, 5, 32), T.int32)):
        with T.Kernel(2, threads=128) as bx:
            lane, pair = T.get_lane_idx(), T.get_warp_idx() // 2
            passed, counts = T.alloc_shared((2, 32), T.int32), T.alloc_shared((2, 2), T.int32)
            T.clear(counts)
            if T.get_warp_idx() % 2 == (0 if roles == "alternate" else bx):
                for k in T.serial(5):
                    while T.atomic_load(counts[pair, 0]) <= k:
                        pass
                    Y[bx, pair, k, lane] = passed[pair, 31 - lane]
                    T.sync_warp()
                    if lane == 0:
                        T.atomic_store(counts[pair, 1], k + 1)
            else:
                for k in T.serial(5):
                    while T.atomic_load(counts[pair, 1]) < k:
                        pass
                    passed[pair, lane] = X[pair, k, lane]
                    T.sync_warp()
                    if lane == 0:
                        T.atomic_store(counts[pair, 0], k + 1)

    x, y = numbers((2, 5, 32)), np.zeros((2, 2, 5, 32), np.int32)
    kernel(x, y)
    assert_same(y, [x[..., ::-1]] * 2)


def test_a_role_that_is_all_branches_still_signals_as_one(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=96):
            passed, flag = T.alloc_shared((32,), T.int32), T.alloc_shared((1,), T.int32)
            t = T.get_thread_binding()
            T.clear(flag)
            if t >= 64:
                while T.atomic_load(flag[0]) == 0:
                    pass
                Y[t - 64] = passed[t - 64]
            if t < 64:
                if t >= 32:
                    passed[t - 32] = X[t - 32]
                if t == 0:
                    T.atomic_store(flag[0], 1)

    x, y = numbers(32), np.zeros(32, np.int32)
    kernel(x, y)
    assert_same(y, x)


def test_one_thread_relays_what_another_waited_for_or_added(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=192):
            passed, flags = T.alloc_shared((32,), T.int32), T.alloc_shared((2,), T.int32)
            t = T.get_thread_binding()
            T.clear(passed)
            T.clear(flags)
            if t < 64:
                while T.atomic_load(flags[1]) == 0:
                    pass
                T.copy(passed, Y)
            elif t < 128:
                if t == 96:
                    while T.atomic_load(flags[0]) == 0:
                        pass
                if t == 64:
                    T.atomic_store(flags[1], 1)
            else:
                T.atomic_add(passed[t % 32], X[t % 32])
                if t == 128:
                    T.atomic_store(flags[0], 1)

    x, y = numbers(32), np.zeros(32, np.int32)
    kernel(x, y)
    assert_same(y, 2 * x)


def test_two_producers_in_one_warp_group_run_side_by_side(target):
    @tile.jit
    def kernel(X: T.Tensor((4, 2, 64), T.int32), Y: T.Tensor((4, 128), T.int32)):
        with T.Kernel(1, threads=256):
            passed, counts = T.alloc_shared((128,), T.int32), T.alloc_shared((2,), T.int32)
            t = T.get_thread_binding()
            T.clear(counts)
            with T.ws(0):
                for half in (0, 1):
                    if t // 64 == half:
                        for k in T.serial(4):
                            while T.atomic_load(counts[1]) < 128 * k:
                                pass
                            passed[t] = X[k, half, t % 64]
                            T.atomic_add(counts[0], 1, memory_order="release")
            with T.ws(1):
                for k in T.serial(4):
                    while T.atomic_load(counts[0]) < 128 * (k + 1):
                        pass
                    Y[k, t - 128] = passed[255 - t]
                    T.atomic_add(counts[1], 1, memory_order="release")

    x, y = numbers((4, 2, 64)), np.zeros((4, 128), np.int32)
    kernel(x, y)
    assert_same(y, x.reshape(4, 128)[:, ::-1])


def test_all_threads_fill_a_tensor_between_a_wait_and_its_answer(target):
    @tile.jit
    def kernel(
        X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32), Z: T.Tensor((64,), "int32")
    ):
        with T.Kernel(1, threads=64):
            passed, count = T.alloc_shared((32,), T.int32), T.alloc_shared((1,), T.int32)
            t = T.get_thread_binding()
            T.clear(count)
            if t < 32:
                while T.atomic_load(count[0]) < 32:
                    pass
                Y[t] = passed[31 - t]
            T.fill(Z, 3)
            if t >= 32:
                passed[t - 32] = X[t - 32]
                T.atomic_add(count[0], 1, memory_order="release")

    x, y = numbers(32), np.zeros(32, np.int32)
    kernel(x, y, np.zeros(64, np.int32))
    assert_same(y, x[::-1])


def test_a_wait_for_the_flag_of_the_next_trip(target):
    @tile.jit
    def kernel(Y: T.Tensor((5,), T.int32)):
        with T.Kernel(1, threads=64):
            flags, t = T.alloc_shared((6,), T.int32), T.get_thread_binding()
            T.clear(flags)
            for k in T.serial(6):
                if t == 0:
                    T.atomic_store(flags[k], k + 1)
                if t == 32 and k < 5:
                    while T.atomic_load(flags[k + 1]) == 0:
                        pass
                    T.atomic_add(Y[k], T.atomic_load(flags[k + 1]))

    y = np.zeros(5, np.int32)
    kernel(y)
    assert_same(y, np.arange(2, 7))


def test_the_threads_of_several_blocks_share_locks(target):
    @tile.jit
    def kernel(X: T.Tensor((3, 64), T.int32), Sums: T.Tensor((2, 4), T.int32)):
        with T.Kernel(3, threads=64) as bx:
            own, t = T.alloc_shared((64,), T.int32), T.get_thread_binding()
            T.copy(X[bx, :], own)
            if t % 4 == 0:
                while T.atomic_or(Sums[1, t // 16], 1, "acquire", return_prev=True) != 0:
                    pass
                Sums[0, t // 16] += own[t]
                T.atomic_store(Sums[1, t // 16], 0, "release")

    x, sums = numbers((3, 64)), np.zeros((2, 4), np.int32)
    kernel(x, sums)
    assert_same(sums[0], x[:, ::4].reshape(3, 4, 4).sum((0, 2)))


def test_each_thread_waits_for_the_row_that_it_depends_on(target):
    @tile.jit
    def kernel(Parents: T.Tensor((192,), T.int32), Done: T.Tensor((192,), T.int32)):
        Depths = T.empty((192,), T.int32)
        with T.Kernel(3, threads=64) as bx:
            row, depth = bx * 64 + T.get_thread_binding(), T.alloc_var(T.int32)
            if Parents[row] < 192:
                while T.atomic_load(Done[Parents[row]]) == 0:
                    pass
                depth = Depths[Parents[row]] + 1
            Depths[row] = depth
            T.atomic_store(Done[row], 1)
        return Depths

    rows = np.arange(192, dtype=np.int32)
    assert_same(kernel(rows + 5, np.zeros(192, np.int32)), (191 - rows) // 5)


@pytest.mark.parametrize("place", ["shared", "tensor"])
def test_a_ring_whose_warps_spin_on_counters(target, place):
    @tile.jit
    def kernel(X: T.Tensor((3, 7, 32), T.int32), Counts: T.Tensor((3, 2), T.int32)):
        Y = T.empty((3, 7, 32), T.int32)
        with T.Kernel(3, threads=64) as bx:
            ring, lane = T.alloc_shared((2, 32), T.int32), T.get_lane_idx()
            counts = T.alloc_shared((3, 2), T.int32) if place == "shared" else Counts
            T.clear(ring)
            if place == "shared":
                T.clear(counts)
            if T.get_warp_idx() == 0:
                for k in T.serial(7):
                    while T.atomic_load(counts[bx, 0], "acquire") <= k:
                        pass
                    Y[bx, k, lane] = ring[k % 2, 31 - lane]
                    T.sync_warp()
                    if lane == 0:
                        T.atomic_store(counts[bx, 1], k + 1, "release")
            else:
                for k in T.serial(7):
                    if lane == 0:
                        while T.atomic_load(counts[bx, 1], "acquire") < k - 1:
                            pass
                    T.sync_warp()
                    T.copy(X[bx, k, :], ring[k % 2, :])
                    T.sync_warp()
                    if lane == 0:
                        T.atomic_add(counts[bx, 0], 1, memory_order="release")
        return Y

    x = numbers((3, 7, 32))
    assert_same(kernel(x, np.zeros((3, 2), np.int32)), x[..., ::-1])


@pytest.mark.parametrize("sender", [1, 32, 69])
def test_one_thread_waits_for_what_a_later_one_computes(target, sender):
    @tile.jit
    def kernel(X: T.Tensor((4,), T.int32), Flag: T.Tensor((1,), T.float32)):
        Y = T.empty((1,), T.int32)
        with T.Kernel(1, threads=70):
            result, t = T.alloc_shared((1,), T.int32), T.get_thread_binding()
            result[0] = 0
            if t == 0:
                while True:
                    if T.atomic_load(Flag[0]) != 0:
                        break
                Y[0] = result[0]
            if t == sender:
                result[0] = X[0] + 100
                T.atomic_store(Flag[0], 0.5)
        return Y

    x = numbers(4)
    assert_same(kernel(x, np.zeros(1, np.float32)), x[0] + 100)


@pytest.mark.parametrize("place", ["shared", "tensor"])
def test_warps_take_turns_from_the_last_to_the_first(target, place):
    @tile.jit
    def kernel(X: T.Tensor((4, 32), T.int32), Turns: T.Tensor((2,), T.int32)):
        Y = T.empty((2, 32), T.int32)
        with T.Kernel(2, threads=128) as bx:
            turns = T.alloc_shared((2,), T.int32) if place == "shared" else Turns
            total = T.alloc_shared((32,), T.int32)
            lane, warp = T.get_lane_idx(), T.get_warp_idx()
            turns[bx] = 3
            T.clear(total)
            while T.atomic_load(turns[bx]) != warp:
                pass
            total[lane] = total[lane] * 10 + X[warp, lane]
            T.sync_warp()
            if lane == 0:
                T.atomic_store(turns[bx], warp - 1)
            T.copy(total, Y[bx, :])
        return Y

    x = numbers((4, 32))
    assert_same(kernel(x, np.zeros(2, np.int32)), [10 ** np.arange(4) @ x] * 2)


@pytest.mark.parametrize("size", [32, 64])
def test_one_thread_of_each_role_handles_the_flag(target, size):
    @tile.jit
    def kernel(X: T.Tensor((size,), T.int32), Y: T.Tensor((size,), T.int32)):
        with T.Kernel(1, threads=2 * size):
            passed, flag = T.alloc_shared((size,), T.int32), T.alloc_shared((1,), T.int32)
            t = T.get_thread_binding()
            flag[0] = 0
            if t < size:
                if t == size - 1:
                    while T.atomic_load(flag[0]) == 0:
                        pass
                Y[t] = passed[size - 1 - t]
            else:
                passed[t - size] = X[t - size]
                if t == size:
                    T.atomic_store(flag[0], 1)

    x, y = numbers(size), np.zeros(size, np.int32)
    kernel(x, y)
    assert_same(y, x[::-1])


@pytest.mark.parametrize("place", ["before", "inside", "last trip"])
def test_all_threads_of_all_blocks_count_themselves_in(target, place):
    @tile.jit
    def kernel(Count: T.Tensor((1,), T.int32)):
        with T.Kernel(3, 2, threads=40):
            is_counted = T.alloc_var(T.int32)
            for trip in T.serial(2):
                if place == "before":
                    T.atomic_add(Count[0], 1)
                is_counted = 0
                goal = 240 * (trip if place == "last trip" else trip + 1)
                while (place == "inside" and is_counted == 0) or T.atomic_load(Count[0]) < goal:
                    if place == "inside" and is_counted == 0:
                        T.atomic_add(Count[0], 1)
                        is_counted = 1
                if place == "last trip":
                    T.atomic_add(Count[0], 1)

    count = np.zeros(1, np.int32)
    kernel(count)
    assert_same(count, 480)


def test_a_thread_waits_for_an_earlier_statement_of_a_later_thread(target):
    @tile.jit
    def kernel(Flag: T.Tensor((2,), T.int32)):
        with T.Kernel(1, threads=64):
            if T.get_thread_binding() == 40:
                T.atomic_store(Flag[0], 1)
            if T.get_thread_binding() == 0:
                while T.atomic_load(Flag[0]) == 0:
                    pass
                Flag[1] = 1

    flag = np.zeros(2, np.int32)
    kernel(flag)
    assert_same(flag, 1)


def test_a_lock_lets_threads_in_one_at_a_time(target):
    @tile.jit
    def kernel(Log: T.Tensor((8,), T.int32)):
        with T.Kernel(1, threads=64):
            lock, used = T.alloc_shared((1,), T.int32), T.alloc_shared((1,), T.int32)
            t = T.get_thread_binding()
            lock[0], used[0] = 0, 0
            if t % 8 == 0:
                while T.atomic_or(lock[0], 1, memory_order="acquire", return_prev=True) != 0:
                    pass
                place = T.alloc_var(T.int32, used[0])
                Log[place] = t
                used[0] = place + 1
                T.atomic_store(lock[0], 0, "release")

    log = np.full(8, -1, np.int32)
    kernel(log)
    assert_same(np.sort(log), np.arange(0, 64, 8))


def test_a_wait_that_gives_up_is_no_deadlock(target):
    @tile.jit
    def kernel(Flag: T.Tensor((2,), T.int32), signals: T.int32):
        with T.Kernel(1, threads=64):
            t, tries = T.get_thread_binding(), T.alloc_var(T.int32)
            if t == 0:
                while T.atomic_load(Flag[0]) == 0 and tries < 3000:
                    tries += 1
                Flag[1] = tries
            if t == 32 and signals > 0:
                T.atomic_store(Flag[0], 1)

    for signals in (0, 1):
        flag = np.zeros(2, np.int32)
        kernel(flag, signals)
        assert (flag[1] == 3000) == (signals == 0)


def test_a_wait_by_plain_reads_is_refused(refused):
    @T.prim_func
    def main(Flag: T.Tensor((1,), T.int32)):
        with T.Kernel(1, threads=64):
            if T.get_thread_binding() == 0:
                while Flag[0] == 0:  # here
                    pass
            if T.get_thread_binding() == 32:
                Flag[0] = 1

    with refused("waits for another thread to change Flag.*T.atomic_load"):
        tile.compile(main, target="llvm")


# Loops that only look like waits


def test_a_bounded_probe_keeps_the_compilers_barriers(target):
    @tile.jit
    def kernel(Y: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            table = T.alloc_shared((128,), T.int32)
            seen = T.alloc_shared((64,), T.int32)
            T.clear(table)
            for probe in range(4):
                if T.atomic_max(table[(2 * t + probe) % 128], 1, return_prev=True) == 0:
                    break
            seen[t] = t
            Y[t] = seen[63 - t]
            T.atomic_add(table[t], 1)

    y = np.zeros(64, np.int32)
    kernel(y)
    assert_same(y, np.arange(64)[::-1])


def test_an_atomic_that_decides_no_exit_keeps_the_compilers_barriers(target):
    @tile.jit
    def kernel(Y: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            levels = T.alloc_shared((65,), T.int32)
            seen = T.alloc_shared((64,), T.int32)
            old = T.alloc_var(T.int32, 0)
            T.fill(levels, 3)
            while levels[0] > 0:
                below = levels[0] - 1
                T.sync_threads()
                old = T.atomic_min(levels[t], below, return_prev=True)
                T.sync_threads()
            seen[t] = t + old
            Y[t] = seen[63 - t]
            T.atomic_min(levels[t + 1], -1)

    y = np.zeros(64, np.int32)
    kernel(y)
    assert_same(y, np.arange(64)[::-1] + 1)


def test_a_probe_for_a_free_slot_keeps_the_compilers_barriers(target):
    @tile.jit
    def kernel(Y: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            table = T.alloc_shared((128,), T.int32)
            seen = T.alloc_shared((64,), T.int32)
            slot = T.alloc_var(T.int32, t // 2)
            T.clear(table)
            while T.atomic_max(table[slot], 1, return_prev=True) != 0:
                slot = (slot + 1) % 128
            seen[t] = t
            Y[t] = seen[63 - t]
            T.atomic_add(table[slot], 1)
            table[64 + t] = 0

    y = np.zeros(64, np.int32)
    kernel(y)
    assert_same(y, np.arange(64)[::-1])
