"""Blocks that wait for each other finish, and on a CPU a deadlock fails the call."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
from signal_data import assert_same, numbers

import tile
import tile.language as T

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
