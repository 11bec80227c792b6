"""Warps and blocks that wait for each other give the same results on every target."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest

import tile
import tile.language as T


def numbers(shape, dtype="int32"):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected)


# Barriers that count their threads


@pytest.mark.filterwarnings("error")
def test_a_consumer_may_come_first(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=96):
            passed, t = T.alloc_shared((32,), T.int32), T.get_thread_binding()
            if t < 32:
                T.sync_threads(3, 64)
                Y[t] = passed[31 - t]
            if t >= 64:
                passed[t - 64] = X[t - 64] * 2
                T.sync_threads(3, 64)

    x, y = numbers(32), np.zeros(32, np.int32)
    kernel(x, y)
    assert_same(y, 2 * x[::-1])


def test_loops_of_different_shapes_around_a_gemm(target):
    @tile.jit
    def kernel(A: T.Tensor((6, 32, 32), T.float16), pairs: T.int32):
        Out = T.empty((32, 32), T.float32)
        with T.Kernel(1, threads=192):
            a, total = T.alloc_shared((32, 32), T.float16), T.alloc_fragment((32, 32), T.float32)
            t = T.get_thread_binding()
            if t >= 128:
                step = T.alloc_var(T.int32)
                while step < 2 * pairs:
                    T.copy(A[step, :, :], a)
                    T.sync_threads(1, 192)
                    T.sync_threads(2, 192)
                    step += 1
            if t < 128:
                T.clear(total)
                for _ in T.serial(pairs):
                    for _ in T.serial(2):
                        T.sync_threads(1, 192)
                        T.gemm(a, a, total)
                        T.sync_threads(2, 192)
                T.copy(total, Out)
        return Out

    a = numbers((6, 32, 32), "float32")
    for pairs in (0, 3):
        assert_same(kernel(a.astype("f2"), pairs), (a @ a)[: 2 * pairs].sum(0))


def test_barriers_under_conditions_on_data(target):
    @tile.jit
    def kernel(X: T.Tensor((3, 8, 64), T.int32), Wanted: T.Tensor((3, 8), T.int32)):
        Out = T.empty((3, 64), T.int32)
        with T.Kernel(3, threads=128) as bx:
            row, t = T.alloc_shared((64,), T.int32), T.get_thread_binding()
            if t < 64:
                for k in T.serial(8):
                    if Wanted[bx, k] > 0:
                        T.copy(X[bx, k, :], row)
                        T.sync_threads(1, 128)
                        T.sync_threads(2, 128)
            else:
                count, total = T.alloc_var(T.int32), T.alloc_var(T.int32)
                for k in T.serial(8):
                    count += T.if_then_else(Wanted[bx, k] > 0, 1, 0)
                for _ in T.serial(count):
                    T.sync_threads(1, 128)
                    total = 2 * total + row[127 - t]
                    T.sync_threads(2, 128)
                Out[bx, t - 64] = total
        return Out

    x, wanted = numbers((3, 8, 64)), numbers((3, 8))
    kept = [rows[picks > 0] for rows, picks in zip(x, wanted, strict=True)]
    assert_same(kernel(x, wanted), [2 ** np.arange(len(r))[::-1] @ r[:, ::-1] for r in kept])


@pytest.mark.parametrize("form", ["prologue", "condition"])
def test_a_producer_a_trip_ahead_in_a_loop_that_all_threads_run(target, form):
    @tile.jit
    def kernel(X: T.Tensor((5, 32), T.int32)):
        Y = T.empty((5, 32), T.int32)
        with T.Kernel(1, threads=64):
            ring, t = T.alloc_shared((2, 32), T.int32), T.get_thread_binding()
            if form == "prologue" and t < 32:
                ring[0, t] = X[0, t]
                T.sync_threads(1, 64)
            lead = 1 if form == "prologue" else -1
            for k in T.serial(5 if form == "prologue" else 6):
                if t >= 32 and k < 5:
                    T.sync_threads(1, 64)
                    Y[k, t - 32] = ring[k % 2, 63 - t]
                if t < 32 and k + lead >= 0 and k + lead < 5:
                    ring[(k + lead) % 2, t] = X[k + lead, t]
                    T.sync_threads(1, 64)
        return Y

    x = numbers((5, 32))
    assert_same(kernel(x), x[:, ::-1])


def test_a_handoff_that_ends_in_each_trip_is_ordered_before_the_next(target):
    @tile.jit
    def kernel(X: T.Tensor((4, 32), T.int32)):
        Y = T.empty((4, 32), T.int32)
        with T.Kernel(1, threads=64):
            passed, t = T.alloc_shared((32,), T.int32), T.get_thread_binding()
            for k in T.serial(4):
                if t >= 32:
                    passed[t - 32] = X[k, t - 32]
                    T.sync_threads(1, 64)
                if t < 32:
                    T.sync_threads(1, 64)
                    Y[k, t] = passed[31 - t]
        return Y

    x = numbers((4, 32))
    assert_same(kernel(x), x[:, ::-1])


def test_a_role_in_several_statements_still_gets_its_own_barriers(target):
    @tile.jit
    def kernel(X: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=96):
            first, second = T.alloc_shared((64,), T.int32), T.alloc_shared((64,), T.int32)
            late = T.alloc_shared((32,), T.int32)
            t = T.get_thread_binding()
            if t == 64 + t % 32:
                late[t - 64] = t
                T.sync_threads(1, 96)
                X[t - 64] = second[t - 64] + second[t - 32] + late[95 - t]
            if t < 64:
                first[t] = X[t]
            if t >= 64:
                T.sync_warp()
            if t // 32 < 2:
                second[t] = first[63 - t] * 3
                T.sync_threads(1, 96)

    x = numbers(64)
    expected = (3 * x[::-1]).reshape(2, 32).sum(0) + np.arange(95, 63, -1)
    kernel(x)
    assert_same(x[:32], expected)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_a_relay_through_an_elif_in_any_order(target, order):
    @tile.jit
    def kernel(A: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=96):
            lane, warp = T.get_lane_idx(), T.get_warp_idx()
            first, second = T.alloc_shared((32,), T.int32), T.alloc_shared((32,), T.int32)
            T.clear(first)
            T.clear(second)
            if warp == order[0]:
                T.sync_threads(2, 64)
                T.copy(second, A)
            elif warp == order[1]:
                T.sync_threads(1, 64)
                second[lane] = first[lane ^ 1] * 3
                second[lane] += second[31 - lane]
                T.sync_threads(2, 64)
            else:
                T.copy(A, first)
                T.sync_threads(1, 64)

    a = numbers(32)
    tripled = a[np.arange(32) ^ 1] * 3
    kernel(a)
    assert_same(a, tripled + tripled[::-1])


@pytest.mark.parametrize("roles", ["alternate", "data"])
def test_roles_that_are_no_range_of_warps(target, roles):
    @tile.jit
    def kernel(Sends: T.Tensor((4,), T.int32), X: T.Tensor((3, 64), T.int32)):
        Y = T.empty((3, 64), T.int32)
        with T.Kernel(1, threads=128):
            passed, warp = T.alloc_shared((64,), T.int32), T.get_warp_idx()
            rank = warp // 2 * 32 + T.get_lane_idx()
            T.clear(passed)
            if (warp % 2 if roles == "alternate" else Sends[warp]) == 0:
                for k in T.serial(3):
                    T.sync_threads(1, 128)
                    Y[k, rank] = passed[63 - rank]
                    T.sync_threads(2, 128)
            else:
                for k in T.serial(3):
                    passed[rank] = X[k, rank]
                    T.sync_threads(1, 128)
                    T.sync_threads(2, 128)
        return Y

    x = numbers((3, 64))
    assert_same(kernel(np.int32([1, 0, 0, 1]), x), x[:, ::-1])


def test_warps_meet_at_one_barrier_on_different_trips(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32)):
        with T.Kernel(1, threads=64):
            passed, lane, warp = T.alloc_shared((32,), T.int32), T.get_lane_idx(), T.get_warp_idx()
            for trip in T.serial(2):
                if warp == 1 and trip == 1:
                    passed[lane] = X[lane]
                if warp == trip:
                    T.sync_threads(1, 64)
                if warp == 0 and trip == 0:
                    Y[lane] = passed[31 - lane]

    x, y = numbers(32), np.zeros(32, np.int32)
    kernel(x, y)
    assert_same(y, x[::-1])


def test_the_halves_of_a_warp_meet_from_different_branches(cpu):
    @tile.jit
    def kernel(X: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            s, t = T.alloc_shared((64,), T.int32), T.get_thread_binding()
            if t < 48:
                s[t] = X[t]
                T.sync_threads(1, 64)
                X[t] = s[63 - t]
            else:
                s[t] = -X[t]
                T.sync_threads(1, 64)
                X[t] = s[63 - t] + 100

    x, t = numbers(64), np.arange(64)
    expected = np.where(t < 48, x, -x)[::-1] + 100 * (t >= 48)
    kernel(x)
    assert_same(x, expected)


def test_roles_reduce_pipeline_and_count_among_themselves(target):
    @tile.jit
    def kernel(X: T.Tensor((2, 4, 16, 64), T.float32)):
        Y = T.empty((2, 16), T.float32)
        with T.Kernel(1, threads=256):
            sums = T.alloc_shared((16,), T.float32)
            for step in T.serial(2):
                with T.ws(0):
                    T.sync_threads(1, 256)
                    positive = T.syncthreads_count(sums[T.get_thread_binding() % 16] > 0)
                    for i in T.Parallel(16):
                        Y[step, i] = sums[i] + positive
                with T.ws(1):
                    x, part = T.alloc_shared((16, 64), "float32"), T.alloc_fragment(16, "float32")
                    T.clear(part)
                    for k in T.Pipelined(4, num_stages=2):
                        T.copy(X[step, k, :, :], x)
                        T.reduce_sum(x, part, clear=False)
                    T.copy(part, sums)
                    T.sync_threads(1, 256)
        return Y

    x = numbers((2, 4, 16, 64), "float32")
    sums = x.sum((1, 3))
    assert_same(kernel(x), sums + 8 * (sums > 0).sum(1, keepdims=True))


def test_a_role_may_vote_shuffle_and_end_early(target):
    @tile.jit
    def kernel(X: T.Tensor((64,), T.int32), n: T.int32):
        Y = T.empty((32,), T.int32)
        with T.Kernel(1, threads=(32, 3)):
            lane, warp = T.get_thread_binding(0), T.get_thread_binding(1)
            s = T.alloc_shared((64,), T.int32)
            T.clear(s)
            if warp == 0:
                T.sync_threads(1, 96)
                Y[lane] = T.warp_reduce_sum(s[lane]) + s[32 + lane]
                T.thread_return()
            t = (warp - 1) * 32 + lane
            for k in T.serial(t % n):
                s[t] += X[(t + k) % 64]
                if k == 1:
                    T.sync_warp()
            if t < n:
                for i in T.Parallel(64):
                    s[i] *= 2
            T.sync_threads(1, 96)
        return Y

    x = numbers(64)
    s = 2 * np.array([x[(t + np.arange(t % 4)) % 64].sum() for t in range(64)])
    assert_same(kernel(x, 4), s[:32].sum() + s[32:])


def test_barrier_zero_may_count_fewer_threads_than_the_block_has(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32), Y: T.Tensor((96,), T.int32)):
        with T.Kernel(1, threads=96):
            first, second = T.alloc_shared((32,), T.int32), T.alloc_shared((32,), T.int32)
            t = T.get_thread_binding()
            if t >= 64:
                T.sync_threads(0, 64)
                second[t - 64] = first[95 - t]
            elif t >= 32:
                first[t - 32] = X[t - 32]
                T.sync_threads(0, 64)
            Y[t] = second[t % 32]

    x, y = numbers(32), np.zeros(96, np.int32)
    kernel(x, y)
    assert_same(y, np.tile(x[::-1], 3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("writers", [64, 96])
def test_roles_that_overlap_are_ordered_while_a_third_waits(target, writers):
    @tile.jit
    def kernel(X: T.Tensor((256,), T.int32), Y: T.Tensor((256,), T.int32)):
        with T.Kernel(1, threads=128):
            first, second = T.alloc_shared((256,), T.int32), T.alloc_shared((256,), T.int32)
            t = T.get_thread_binding()
            if t >= 96:
                T.sync_threads(1, 96)
                T.copy(second, Y)
            if t < writers:
                T.copy(X, first)
            if t >= 32 and t < 96:
                for i in T.Parallel(256):
                    second[i] = first[255 - i]
                T.sync_threads(1, 96)

    x, y = numbers(256), np.zeros(256, np.int32)
    kernel(x, y)
    assert_same(y, x[::-1])


@pytest.mark.parametrize("signals", ["inside", "afterwards"])
def test_the_branches_of_one_role_are_ordered(target, signals):
    @tile.jit
    def kernel(X: T.Tensor((2,), T.int32)):
        with T.Kernel(1, threads=256):
            passed, t = T.alloc_shared((1,), T.int32), T.get_thread_binding()
            if t >= 128:
                T.sync_threads(1, 256)
            if t < 128:
                if signals == "inside":
                    T.sync_threads(1, 256)
                if t == 64:
                    passed[0] = X[0]
                if t == 0:
                    X[1] = passed[0]
            if signals == "afterwards" and t < 128:
                T.sync_threads(1, 256)

    x = np.int32([77, 0])
    kernel(x)
    assert_same(x, 77)


@pytest.mark.parametrize("roles", ["alternate", "block"])
@pytest.mark.parametrize("name", ["llvm", "nvvm"])
def test_a_tile_operation_needs_a_role_that_is_a_range(refused, roles, name):
    @T.prim_func
    def main(X: T.Tensor((256,), T.int32)):
        with T.Kernel(2, threads=128) as bx:
            passed = T.alloc_shared((256,), T.int32)
            if T.get_warp_idx() % 2 == (0 if roles == "alternate" else bx):
                T.copy(X, passed)  # here
                T.sync_threads(1, 128)
            else:
                T.sync_threads(1, 128)
                T.atomic_add(X[0], passed[1])

    with refused("the role must be a range of whole warps"):
        tile.lower(main, target=name)


# Fragments that roles share


def test_a_fragment_passes_to_a_role_that_comes_first(target):
    @tile.jit
    def kernel(X: T.Tensor((3, 256), T.int32), Y: T.Tensor((3, 256), T.int32)):
        with T.Kernel(1, threads=256):
            row = T.alloc_fragment((256,), T.int32)
            with T.ws(1):
                for k in T.serial(3):
                    T.sync_threads(1, 256)
                    T.copy(row, Y[k, :])
                    T.sync_threads(2, 256)
            with T.ws(0):
                for k in T.serial(3):
                    T.copy(X[k, :], row)
                    T.sync_threads(1, 256)
                    T.sync_threads(2, 256)

    x, y = numbers((3, 256)), np.zeros((3, 256), np.int32)
    kernel(x, y)
    assert_same(y, x)


@pytest.mark.parametrize("producer", [0, 1])
def test_a_role_reads_a_fragment_that_the_block_holds(target, producer):
    @tile.jit
    def kernel(X: T.Tensor((256,), T.int32), Y: T.Tensor((2, 256), T.int32)):
        with T.Kernel(1, threads=256):
            held, passed = T.alloc_fragment((256,), T.int32), T.alloc_shared((256,), T.int32)
            T.copy(X, held)
            for role in (0, 1):
                with T.ws(role):
                    if role == producer:
                        T.copy(held, passed)
                    T.sync_threads(1, 256)
                    if role != producer:
                        for i in T.Parallel(256):
                            Y[0, i] = passed[i] + held[255 - i]
            T.copy(held, Y[1, :])

    x, y = numbers(256), np.zeros((2, 256), np.int32)
    kernel(x, y)
    assert_same(y, [x + x[::-1], x])


def test_a_fragment_that_each_role_takes_for_its_own_is_refused(refused):
    @T.prim_func
    def main(X: T.Tensor((2, 256), T.int32), Y: T.Tensor((2, 256), T.int32)):
        with T.Kernel(1, threads=256):
            row = T.alloc_fragment((256,), T.int32)
            for role in (0, 1):
                with T.ws(role):
                    T.copy(X[role, :], row)  # here
                    T.sync_threads(1, 256)
                    T.copy(row, Y[role, :])

    with refused("two roles both overwrite row"):
        tile.lower(main, target="llvm")


@pytest.mark.parametrize("reader", ["role", "block"])
def test_a_role_sums_halves_in_float32_for_another(target, reader):
    @tile.jit
    def kernel(X: T.Tensor((2, 512), T.float16), Y: T.Tensor((2,), T.float16)):
        with T.Kernel(1, threads=256):
            total = T.alloc_reducer((1,), T.float16)
            T.fill(total, 2048)
            with T.ws(1):
                for k in T.serial(2):
                    for i in T.Parallel(512):
                        total[0] += X[k, i]
                    T.sync_threads(1, 256)
                    T.sync_threads(2, 256)
            with T.ws(0):
                for k in T.serial(2):
                    T.sync_threads(1, 256)
                    if reader == "role":
                        T.copy(total, Y[k : k + 1])
                    T.sync_threads(2, 256)
            T.copy(total, Y[1:])

    y = np.zeros(2, np.float16)
    kernel(np.full((2, 512), 0.5, np.float16), y)
    assert_same(y, [2304 * (reader == "role"), 2560])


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


# T.ws


def test_warp_groups_with_roles(target):
    @tile.jit
    def kernel(A: T.Tensor((2, 3, 64, 64), T.float16)):
        Out = T.empty((2, 64, 64), T.float32)
        with T.Kernel(2, threads=384) as bx:
            a, total = T.alloc_shared((64, 64), T.float16), T.alloc_fragment((64, 64), T.float32)
            with T.ws(1, 2):
                T.clear(total)
            for k in T.serial(3):
                with T.ws(0):
                    T.copy(A[bx, k, :, :], a)
                    T.sync_threads(1, 384)
                with T.ws(1, 2):
                    T.sync_threads(1, 384)
                    T.gemm(a, a, total)
            with T.ws(1, 2):
                T.copy(total, Out[bx, :, :])
        return Out

    a = numbers((2, 3, 64, 64), "float32")
    assert_same(kernel(a.astype("f2")), (a @ a).sum(1))


def test_which_threads_a_warp_group_has(target):
    @tile.jit
    def kernel(Seen: T.Tensor((6, 320), T.int32)):
        with T.Kernel(1, threads=(64, 5)):
            t = T.get_thread_binding(1) * 64 + T.get_thread_binding(0)
            for row, groups in enumerate([(2,), (0, 2), (-1,), (3,)]):
                with T.ws(*groups):
                    Seen[row, t] = 1
            with T.ws(0, 1), T.ws(1, 2):
                Seen[4, t] = t
                T.sync_threads()
                Seen[5, t] = Seen[4, 383 - t]

    seen, t = np.zeros((6, 320), np.int32), np.arange(320)
    kernel(seen)
    group = t // 128
    rows = [group == 2, group != 1, t >= 0, t < 0, t * (group == 1), (383 - t) * (group == 1)]
    assert_same(seen, rows)


def test_warp_groups_under_a_condition_on_the_thread(target):
    @tile.jit
    def kernel(X: T.Tensor((256,), T.int32), Seen: T.Tensor((384,), T.int32)):
        with T.Kernel(1, threads=384):
            passed, t = T.alloc_shared((256,), T.int32), T.get_thread_binding()
            if t < 192:
                with T.ws(1):
                    T.copy(X, passed)
                    for i in T.Parallel(256):
                        X[i] = passed[255 - i]
                    Seen[t] = 1
                with T.ws(2):
                    Seen[t] = 2

    x, seen = numbers(256), np.zeros(384, np.int32)
    kernel(x, seen)
    assert_same(x, numbers(256)[::-1])
    assert_same(seen, np.repeat([0, 0, 1, 0, 0, 0], 64))


def test_a_warp_group_in_a_parallel_loop_is_refused(refused):
    def main(X: T.Tensor((128,), T.int32)):
        with T.Kernel(1):
            for i in T.Parallel(128):
                with T.ws(0):  # here
                    X[i] = 0

    with refused("T.ws cannot be inside T.Parallel"):
        tile.compile(T.prim_func(main))


CARRIED = """
func.func @main(%Out: memref<32xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c32 = arith.constant 32 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %t = tile.thread_id 0
    %passed = tile.alloc : memref<32xi32, #tile.scope<shared>>
    tile.partition warps(1 to 2) role("producer") {
      %lane = arith.subi %t, %c32 : i32
      %last:2 = scf.while (%k = %c0, %x = %lane) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi slt, %k, %c4 : i32
        scf.condition(%more) %k, %x : i32, i32
      } do {
      ^body(%k: i32, %x: i32):
        tile.store %x, %passed[%lane] : memref<32xi32, #tile.scope<shared>>
        tile.barrier id(1) threads(64)
        tile.barrier id(2) threads(64)
        %next = arith.addi %k, %c1 : i32
        %twice = arith.addi %x, %x : i32
        scf.yield %next, %twice : i32, i32
      }
    }
    tile.partition warps(0 to 1) role("consumer") {
      %total = scf.for %k = %c0 to %c4 step %c1 iter_args(%sum = %c0) -> i32 : i32 {
        tile.barrier id(1) threads(64)
        %x = tile.load %passed[%t] : memref<32xi32, #tile.scope<shared>>
        tile.barrier id(2) threads(64)
        %more = arith.addi %sum, %x : i32
        scf.yield %more : i32
      }
      tile.store %total, %Out[%t] : memref<32xi32>
    }
  }
  return
}
"""


def test_partitions_written_as_ir_carry_values_around_their_barriers(target):
    out = np.zeros(32, np.int32)
    tile.compile(CARRIED)(out)
    assert_same(out, 15 * np.arange(32))


# Blocks


@T.macro
def wait_for_all_blocks(Count, goal):
    T.sync_threads()
    if T.get_thread_binding() == 0:
        T.atomic_add(Count[0], 1, memory_order="release")
        while T.atomic_load(Count[0], "acquire") < goal:
            pass
    T.sync_threads()


def test_blocks_keep_their_tiles_across_barriers_of_their_own_making(target):
    n = T.dynamic("n")

    @tile.jit
    def kernel(X: T.Tensor((n, 300), T.float32), Count: T.Tensor((1,), T.int32)):
        with T.Kernel(n, threads=64) as bx:
            row, first = T.alloc_shared((300,), T.float32), T.alloc_var(T.float32, X[bx, 0])
            for step in T.serial(3):
                T.copy(X[(bx + 1) % n, :], row)
                wait_for_all_blocks(Count, (2 * step + 1) * n)
                for i in T.Parallel(300):
                    X[bx, i] = row[i] + first
                wait_for_all_blocks(Count, (2 * step + 2) * n)

    for blocks in (1, 37):
        x = numbers((blocks, 300), "float32")
        expected = x.copy()
        for _ in range(3):
            expected = np.roll(expected, -1, 0) + x[:, :1]
        kernel(x, np.zeros(1, np.int32))
        assert_same(x, expected)


@pytest.mark.parametrize("step", [-1, 1])
def test_each_block_waits_for_its_neighbour(target, step):
    @tile.jit
    def kernel(Sums: T.Tensor((50,), T.int32)):
        with T.Kernel(50, threads=1) as bx:
            before = T.alloc_var(T.int32)
            while before == 0 and bx + step >= 0 and bx + step < 50:
                before = T.atomic_load(Sums[bx + step])
            T.atomic_store(Sums[bx], before + bx + 1)

    sums = np.zeros(50, np.int32)
    kernel(sums)
    assert_same(sums, np.arange(1, 51)[::-step].cumsum()[::-step])


def test_blocks_wait_in_a_parallel_loop_and_vote_on_going_on(target):
    @tile.jit
    def kernel(Ready: T.Tensor((9,), T.int32), Y: T.Tensor((2, 9), T.int32)):
        with T.Kernel(9, threads=32) as bx:
            t, seen = T.get_thread_binding(), T.alloc_shared((9,), T.int32)
            if t == 0:
                T.atomic_store(Ready[bx], bx + 1)
            for i in T.Parallel(9):
                while T.atomic_load(Ready[i]) == 0:
                    pass
                seen[i] = T.atomic_load(Ready[i])
            Y[0, bx] = seen[8 - bx]
            if t == 0:
                T.atomic_add(Y[1, 0], 1)
            while T.syncthreads_or(T.atomic_load(Y[1, 0]) < 9):
                pass

    y = np.zeros((2, 9), np.int32)
    kernel(np.zeros(9, np.int32), y)
    assert_same(y, [np.arange(9, 0, -1), [9] + [0] * 8])


def test_warps_wait_for_a_warp_that_waits_for_other_blocks(target):
    @tile.jit
    def kernel(X: T.Tensor((5,), T.int32), State: T.Tensor((2,), T.int32)):
        Y = T.empty((5, 32), T.int32)
        with T.Kernel(5, threads=64) as bx:
            total, t = T.alloc_shared((1,), T.int32), T.get_thread_binding()
            total[0] = 0
            if t < 32:
                T.sync_threads(1, 64)
                Y[bx, t] = total[0] + t
            else:
                if t == 32:
                    T.atomic_add(State[1], X[bx])
                    T.atomic_add(State[0], 1, memory_order="release")
                    while T.atomic_load(State[0], "acquire") < 5:
                        pass
                    total[0] = T.atomic_load(State[1])
                T.sync_threads(1, 64)
        return Y

    x = numbers(5)
    assert_same(kernel(x, np.zeros(2, np.int32)), [x.sum() + np.arange(32)] * 5)


@pytest.mark.parametrize("cores", [1, 5])
def test_blocks_wait_for_each_other_on_any_number_of_cores(cores):
    tests = "llvm and (their_tiles or neighbour or in_vain)"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", tests]
    subprocess.run(command, env=os.environ | {"TILE_NUM_THREADS": str(cores)}, check=True)


# Deadlocks, which a CPU reports and a GPU does not


@pytest.fixture
def deadlocks(request):
    """Expects a call to fail at the test's line marked `# here`."""
    lines, first = inspect.getsourcelines(request.function)
    number = next(n for n, text in enumerate(lines, first) if "# here" in text)
    return lambda why: pytest.raises(RuntimeError, match=rf"\.py:{number}: deadlock: .*{why}")


def test_a_barrier_that_too_few_threads_reach_is_reported(cpu, deadlocks):
    @tile.jit
    def kernel(Out: T.Tensor((1,), T.int32), trips: T.int32):
        with T.Kernel(1, threads=64):
            if T.get_thread_binding() < 32:
                T.sync_threads(1, 64)
            else:
                for _ in T.serial(trips):
                    T.sync_threads(1, 64)  # here
                Out[0] = trips

    out = np.zeros(1, np.int32)
    with deadlocks("64 threads at barrier 1"):
        kernel(out, 2)
    kernel(out, 1)
    assert_same(out, 1)


def test_a_flag_that_is_never_set_is_reported(cpu, deadlocks):
    @tile.jit
    def kernel(Spins: T.Tensor((1,), T.int32), value: T.int32):
        with T.Kernel(2, threads=96):
            flag, seen = T.alloc_shared((1,), T.int32), T.alloc_shared((1,), T.int32)
            t = T.get_thread_binding()
            flag[0], seen[0] = 0, 0
            if t < 64:
                while seen[0] == 0:  # here
                    T.atomic_add(Spins[0], 1)
                    if t == 0:
                        seen[0] = T.atomic_load(flag[0])
            if t == 64:
                T.atomic_store(flag[0], value)

    kernel(np.zeros(1, np.int32), 1)
    with deadlocks("for a change to flag"):
        kernel(np.zeros(1, np.int32), 0)


@pytest.mark.parametrize("step", [-1, 1])
def test_a_semaphore_that_nothing_releases_is_reported(cpu, deadlocks, step):
    @tile.jit
    def kernel(Out: T.Tensor((1,), T.int32), released: T.int32):
        with T.Kernel(1, threads=64):
            count, t = T.alloc_shared((1,), T.int32), T.get_thread_binding()
            count[0] = 0
            if t == 0:
                while T.atomic_add(count[0], step, return_prev=True) == 0:  # here
                    T.atomic_add(count[0], -step)
                Out[0] = 5
            if t == 32:
                T.atomic_add(count[0], -step * released)

    out = np.zeros(1, np.int32)
    kernel(out, 1)
    assert_same(out, 5)
    with deadlocks("for a change to count"):
        kernel(out, 0)


def test_blocks_that_wait_in_vain_are_reported(cpu, deadlocks):
    @tile.jit
    def kernel(Count: T.Tensor((1,), T.int32), blocks: T.int32, goal: T.int32):
        with T.Kernel(blocks, threads=1) as bx:
            assert bx != goal - 100, "this block gives up"
            T.atomic_add(Count[0], 1)
            while T.atomic_load(Count[0]) < goal:  # here
                pass

    kernel(np.zeros(1, np.int32), 90, 90)
    with deadlocks("for a change to Count"):
        kernel(np.zeros(1, np.int32), 90, 91)
    with deadlocks("at most 8192 of this kernel's blocks"):
        kernel(np.zeros(1, np.int32), 1 << 22, (1 << 22) + 100)
    with pytest.raises(RuntimeError, match="this block gives up"):
        kernel(np.zeros(1, np.int32), 90, 150)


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
