"""Warps that meet at counted barriers, or in `T.ws`, give the same results on every target."""

import numpy as np
import pytest
from signal_data import assert_same, numbers

import tile
import tile.language as T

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
