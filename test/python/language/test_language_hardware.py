"""Explicit hardware gives the same results on every target, and is the real thing on sm_90a."""

import re

import numpy as np
import pytest
from hopper_code import check_with_ptxas, loaded_modules

import tile
import tile.language as T
from tile.runtime import cuda_toolkit

HALF, FLOAT = T.float16, T.float32
HOPPER = "nvvm -arch=sm_90a"


def use(monkeypatch, target):
    if target.startswith(("cuda", "nvvm")):
        try:
            cuda_toolkit.find_nvrtc()
        except tile.TileError as error:
            pytest.skip(str(error))
        monkeypatch.setenv("TILE_SIMULATE", "1")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", target)


@pytest.fixture(params=["llvm", "nvvm", HOPPER])
def machine(request, monkeypatch):
    """A CPU, an sm_80 and an sm_90a. Gives a check of the instructions that the last has run."""
    use(monkeypatch, request.param)
    with loaded_modules() as modules:

        def expect(*instructions, absent=()):
            if request.param == HOPPER:
                assert not [each for each in instructions if not re.search(each, modules[-1])]
                assert not [each for each in absent if re.search(each, modules[-1])]
                check_with_ptxas(modules[-1])

        yield expect


def integers(*shape, seed=0):
    """Small enough that every sum here is exact."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(np.float16)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def specialised_matmul(registers=(24, 240)):
    k = T.dynamic("k")

    @T.prim_func
    def main(
        A: T.Tensor((128, k), HALF), B: T.Tensor((k, 64), HALF), C: T.Tensor((128, 64), FLOAT)
    ):
        with T.Kernel(1, threads=384):
            a, b = T.alloc_shared((2, 128, 32), HALF), T.alloc_shared((2, 32, 64), HALF)
            c, staged = T.alloc_fragment((128, 64), FLOAT), T.alloc_shared((128, 64), FLOAT)
            full, empty = T.alloc_barrier([128, 128]), T.alloc_barrier([256, 256])
            if T.get_thread_binding() < 256:
                T.inc_max_nreg(registers[1])
                T.clear(c)
                for s in T.serial(T.ceildiv(k, 32)):
                    T.barrier_wait(full[s % 2], s // 2 % 2)
                    T.wgmma_gemm(a[s % 2, :, :], b[s % 2, :, :], c)
                    if s > 0:
                        T.wait_wgmma(1)
                        T.barrier_arrive(empty[(s - 1) % 2])
                T.wait_wgmma(0)
                T.copy(c, staged)
                T.fence_proxy_async()
                T.tma_copy(staged, C)
                T.tma_store_wait()
            else:
                T.dec_max_nreg(registers[0])
                for s in T.serial(T.ceildiv(k, 32)):
                    T.barrier_wait(empty[s % 2], s // 2 % 2 ^ 1)
                    T.tma_copy(A[0, s * 32], a[s % 2, :, :], barrier=full[s % 2])
                    T.tma_copy(B[s * 32, 0], b[s % 2, :, :], barrier=full[s % 2])
                    T.barrier_arrive(full[s % 2])

    return tile.compile(main, out_idx=[2])


def check_matmul(kernel, k):
    a, b = integers(128, k), integers(k, 64, seed=1)
    np.testing.assert_array_equal(kernel(a, b), product(a, b))


@pytest.mark.filterwarnings("error")
def test_a_specialised_matmul(machine):
    kernel = specialised_matmul()
    check_matmul(kernel, 168)
    machine(
        *("setmaxnreg.dec", "setmaxnreg.inc", "mbarrier.expect_tx", r"wgmma.wait_group\S*\s+1"),
        *(r"cp.async.bulk.tensor.2d.shared", r"cp.async.bulk.tensor.2d.global"),
    )
    # No tensor map describes rows of 70 bytes.
    check_matmul(kernel, 35)
    machine("_no_tma")


@pytest.mark.parametrize("target", ["c", "cuda", "cuda -arch=sm_90a"])
def test_source_targets(monkeypatch, target):
    use(monkeypatch, target)
    check_matmul(specialised_matmul(), 96)


@pytest.mark.parametrize("registers", [(40, 240), (24, 244), (200, 24)])
def test_register_counts_that_cannot_be_met_are_dropped(monkeypatch, registers):
    use(monkeypatch, HOPPER)
    with loaded_modules() as modules:
        check_matmul(specialised_matmul(registers), 32)
    assert "setmaxnreg" not in modules[-1]


@pytest.mark.parametrize("leader", [0, 69])
def test_one_thread_loads_and_arrives(machine, leader):
    @tile.jit
    def kernel(X: T.Tensor((3, 8, 64), HALF)):
        Y = T.empty((8, 64), FLOAT)
        with T.Kernel(1, threads=128):
            x, total = T.alloc_shared((8, 64), HALF), T.alloc_fragment((8, 64), FLOAT)
            full = T.alloc_barrier(1)
            T.clear(total)
            for s in T.serial(3):
                if T.get_thread_binding() == leader:
                    T.tma_copy(X[s, :, :], x, barrier=full)
                    T.barrier_arrive(full)
                T.barrier_wait(full, s % 2)
                for i, j in T.Parallel(8, 64):
                    total[i, j] += x[i, j]
                T.sync_threads()
            T.copy(total, Y)
        return Y

    x = integers(3, 8, 64)
    np.testing.assert_array_equal(kernel(x), x.sum(0))
    machine("cp.async.bulk.tensor")


def test_threads_do_a_copy_that_converts(machine):
    @tile.jit
    def kernel(X: T.Tensor((8, 64), HALF)):
        Y = T.empty((8, 64), FLOAT)
        with T.Kernel(1, threads=256):
            x, full = T.alloc_shared((8, 64), FLOAT), T.alloc_barrier(1)
            with T.ws(0):
                T.barrier_wait(full, 0)
                T.copy(x, Y)
            with T.ws(1):
                T.tma_copy(X, x, barrier=full)
                if T.shuffle_elect(128):
                    T.barrier_arrive(full)
        return Y

    x = integers(8, 64)
    np.testing.assert_array_equal(kernel(x), x)
    machine(absent=["cp.async.bulk.tensor"])


def test_each_warp_has_a_barrier_and_a_count_of_its_own(machine):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.int32)):
        Y = T.empty((32,), T.int32)
        with T.Kernel(1, threads=128):
            passed, ready = T.alloc_shared((32,), T.int32), T.alloc_barrier([32, 32, 32, 1])
            warp, lane = T.get_warp_idx(), T.get_lane_idx()
            if T.get_thread_binding() == 0:
                T.barrier_arrive(ready[3])
            T.barrier_wait(ready[warp], 0)
            if warp == 3:
                passed[lane] = X[lane]
                T.barrier_arrive(ready[2])
            elif warp == 0:
                Y[lane] = passed[lane]
            else:
                passed[lane] = passed[lane] * 10 + warp
                T.barrier_arrive(ready[warp - 1])
        return Y

    x = np.arange(32, dtype=np.int32)
    np.testing.assert_array_equal(kernel(x), x * 100 + 21)


def test_a_lane_waits_for_another_of_its_warp(machine):
    @tile.jit
    def kernel(X: T.Tensor((4, 4), T.int32), Y: T.Tensor((4, 4), T.int32)):
        with T.Kernel(1, threads=32):
            passed, ready = T.alloc_shared((4, 4), T.int32), T.alloc_barrier(1)
            if T.get_thread_binding() == 3:
                T.barrier_wait(ready, 0)
                for i, j in T.grid(4, 4):
                    Y[i, j] = passed[j, i]
            if T.get_thread_binding() == 7:
                for i, j in T.grid(4, 4):
                    passed[i, j] = X[i, j]
                T.barrier_arrive(ready)

    x, y = np.arange(16, dtype=np.int32).reshape(4, 4), np.zeros((4, 4), np.int32)
    kernel(x, y)
    np.testing.assert_array_equal(y, x.T)


def test_warpgroups_take_turns_at_named_barriers(machine):
    @tile.jit
    def kernel(X: T.Tensor((128,), T.int32)):
        with T.Kernel(1, threads=256):
            t = T.get_thread_binding()
            with T.ws(0):
                for _ in T.serial(3):
                    T.sync_threads(1, 256)
                    X[t] = X[t] * 2
                    T.named_barrier_arrive(2, 256)
            with T.ws(1):
                for _ in T.serial(3):
                    T.named_barrier_arrive(1, 256)
                    T.sync_threads(2, 256)
                    X[255 - t] = X[255 - t] + 1

    x = np.arange(128, dtype=np.int32)
    kernel(x)
    np.testing.assert_array_equal(x, np.arange(128) * 8 + 7)
    machine("barrier.arrive")


def test_roles_meet_at_a_plain_barrier_and_count_in_variables(machine):
    @tile.jit
    def kernel(A: T.Tensor((3, 64, 16), HALF), B: T.Tensor((16, 64), HALF)):
        C = T.empty((64, 64), FLOAT)
        with T.Kernel(1, threads=160):
            a, b = T.alloc_shared((3, 64, 16), HALF), T.alloc_shared((16, 64), HALF)
            c, full = T.alloc_fragment((64, 64), FLOAT), T.alloc_barrier([32] * 3)
            trip = T.alloc_var(T.int32)
            if T.get_thread_binding() < 128:
                T.clear(c)
                T.sync_threads()
                for _ in T.serial(3):
                    T.barrier_wait(full[trip % 3], 0)
                    T.gemm(a[trip % 3, :, :], b, c)
                    trip += 1
                T.copy(c, C)
            else:
                T.copy(B, b)
                T.sync_threads()
                for s in T.serial(3):
                    T.tma_copy(A[s, :, :], a[trip % 3, :, :], barrier=full[trip % 3])
                    T.barrier_arrive(full[trip % 3])
                    trip += 2
        return C

    a, b = integers(3, 64, 16), integers(16, 64, seed=1)
    np.testing.assert_array_equal(kernel(a, b), product(a.sum(0), b))
    machine("wgmma", "cp.async.bulk.tensor")


def test_a_gather_by_cp_async_feeds_a_gemm(machine):
    @tile.jit
    def kernel(
        A: T.Tensor((64, 16), HALF), B: T.Tensor((40, 16), HALF), Rows: T.Tensor((64,), "int32")
    ):
        C = T.empty((64, 64), FLOAT)
        with T.Kernel(1, threads=256):
            a, b = T.alloc_shared((64, 16), HALF), T.alloc_shared((64, 16), HALF)
            c, full = T.alloc_fragment((64, 64), FLOAT), T.alloc_barrier(128)
            t = T.get_thread_binding()
            if t < 128:
                T.copy(A, a)
                T.barrier_wait(full, 0)
                T.wgmma_gemm(a, b, c, transpose_B=True, clear_accum=True)
                T.wait_wgmma(0)
                T.copy(c, C)
            else:
                row, column = (t - 128) // 2, t % 2 * 8
                T.ptx_cp_async(
                    T.access_ptr(b[row, column], "w", 8),
                    T.access_ptr(B[Rows[row], column], "r", 8),
                    8,
                    predicate=row != 5,
                )
                T.cp_async_barrier_noinc(full)
        return C

    a, b, rows = integers(64, 16), integers(40, 16, seed=1), np.arange(64, dtype=np.int32) * 7 % 40
    gathered = b[rows]
    gathered[5] = 0
    np.testing.assert_array_equal(kernel(a, b, rows), product(a, gathered.T))
    machine(r"cp.async.c[ag]", "cp.async.mbarrier.arrive.noinc", "fence.proxy.async", "wgmma")


@pytest.mark.parametrize("width", [8, 6])
def test_flat_pointers_and_groups_of_copies(machine, width):
    @tile.jit
    def kernel(X: T.Tensor((32, width), FLOAT)):
        Y = T.empty((32, width), FLOAT)
        with T.Kernel(1, threads=32):
            x = T.alloc_shared((32, width), FLOAT)
            for i in T.Parallel(8 * width):
                kind = T.type_annotation(FLOAT)
                source = T.tvm_access_ptr(kind, X.data, 32 * width - 4 - 4 * i, 4, 1)
                T.ptx_cp_async(x.access_ptr("w", offset=4 * i), source, 4)
            T.ptx_commit_group()
            T.ptx_wait_group(0)
            T.copy(x, Y)
        return Y

    x = np.arange(32 * width, dtype=np.float32).reshape(32, width)
    np.testing.assert_array_equal(kernel(x), x.reshape(-1, 4)[::-1].reshape(x.shape))
    machine(r"cp.async.c[ag]", "cp.async.wait_group")


def test_a_warp_multiplies_into_tensor_memory(machine):
    @tile.jit
    def kernel(A: T.Tensor((32, 48), HALF), B: T.Tensor((48, 32), HALF)):
        C = T.empty((32, 32), FLOAT)
        with T.Kernel(1, threads=128):
            a, b = T.alloc_shared((32, 16), HALF), T.alloc_shared((16, 32), HALF)
            c = T.alloc_tmem((32, 32), FLOAT)
            full, empty, done = T.alloc_barrier(32), T.alloc_barrier(1), T.alloc_barrier(1)
            if T.get_warp_idx() == 0:
                for s in T.serial(3):
                    T.barrier_wait(empty, s % 2 ^ 1)
                    T.tma_copy(A[0, s * 16], a, barrier=full)
                    T.tma_copy(B[s * 16, 0], b, barrier=full)
                    T.barrier_arrive(full)
            elif T.get_warp_idx() == 1:
                for s in T.serial(3):
                    T.barrier_wait(full, s % 2)
                    T.tcgen05_gemm(a, b, c, clear_accum=s == 0, mbar=empty)
                T.tcgen05_mma_arrive(done)
            T.barrier_wait(done, 0)
            T.copy(c, C)
        return C

    a, b = integers(32, 48), integers(48, 32, seed=1)
    np.testing.assert_array_equal(kernel(a, b), product(a, b))


@pytest.mark.parametrize("waits", [False, True])
def test_explicit_names_beside_a_pipeline(machine, waits):
    @tile.jit
    def kernel(A: T.Tensor((128, 128), HALF), B: T.Tensor((128, 64), HALF)):
        C = T.empty((128, 64), FLOAT)
        with T.Kernel(2, threads=128) as bx:
            a, b = T.alloc_shared((64, 32), HALF), T.alloc_shared((32, 64), HALF)
            c, staged = T.alloc_fragment((64, 64), FLOAT), T.alloc_shared((64, 64), FLOAT)
            T.clear(c)
            for s in T.Pipelined(4, num_stages=2):
                T.copy(A[bx * 64, s * 32], a)
                T.copy(B[s * 32, 0], b)
                T.wgmma_gemm(a, b, c)
                T.wait_wgmma(0)
            T.copy(c, staged)
            T.tma_copy(staged, C[bx * 64, 0])
            if waits:
                T.tma_store_wait(read=False)
        return C

    a, b = integers(128, 128), integers(128, 64, seed=1)
    np.testing.assert_array_equal(kernel(a, b), product(a, b))
    machine("wgmma", "cp.async.bulk.tensor.2d.global")


# Misuse


def test_a_wait_that_cannot_end_is_a_deadlock(cpu):
    @tile.jit
    def kernel(X: T.Tensor((1,), T.int32)):
        with T.Kernel(1, threads=256):
            full = T.alloc_barrier(256)
            with T.ws(0):
                T.barrier_arrive(full)
            with T.ws(1):
                T.barrier_wait(full, 0)
                X[0] = 1

    line = test_a_wait_that_cannot_end_is_a_deadlock.__code__.co_firstlineno + 8
    message = f":{line}: deadlock: this line waits for a phase of full, which takes 256 arrivals"
    with pytest.raises(tile.TileError, match=message):
        kernel(np.zeros(1, np.int32))


def test_an_index_outside_the_barriers_fails_the_call(cpu):
    @tile.jit
    def kernel(n: T.int32):
        with T.Kernel(1, threads=32):
            full = T.alloc_barrier([32, 32])
            T.barrier_arrive(full[n])

    kernel(1)
    with pytest.raises(tile.TileError, match="this index is outside the 2 barriers of full"):
        kernel(2)


def test_a_copy_needs_the_warps_that_are_waiting_for_it(refused):
    @tile.jit
    def kernel(X: T.Tensor((64,), FLOAT), Y: T.Tensor((64,), FLOAT)):
        with T.Kernel(1, threads=128):
            x, full = T.alloc_shared((64,), FLOAT), T.alloc_barrier(64)
            if T.get_warp_idx() % 2 == 0:
                T.barrier_wait(full, 0)
                Y[T.get_warp_idx() * 16 + T.get_lane_idx()] = x[T.get_lane_idx()]
            else:
                T.copy(X, x)  # here
                T.barrier_arrive(full)

    x, y = np.zeros((2, 64), np.float32)
    program = kernel.get_tir(x, y)
    with pytest.warns(tile.TileWarning, match="waiting for a signal cannot reach"):
        on_cpu = tile.compile(program, target="llvm")
    with pytest.raises(tile.TileError, match="deadlock"):
        on_cpu(x, y)
    with refused("must be a range of whole warps"):
        tile.compile(program, target="nvvm")


def in_parallel_loop(X, x, full):
    for _ in T.Parallel(4):
        T.barrier_arrive(full)


MISUSES = {
    "arrive_count must be from 1": lambda X, x, full: T.alloc_barrier(0),
    "expects a barrier from T.alloc_barrier": lambda X, x, full: T.barrier_wait(x[0], 0),
    "there is no barrier 2 in full": lambda X, x, full: T.barrier_arrive(full[2]),
    "can only arrive and wait": lambda X, x, full: T.clear(full),
    "needs barrier=": lambda X, x, full: T.tma_copy(X, x),
    "between a tensor and a shared tile": lambda X, x, full: T.tma_copy(x, x, barrier=full),
    "would never arrive": lambda X, x, full: T.mbarrier_expect_tx(full, 16),
    "cannot ask for clusters": lambda X, x, full: T.mbarrier_arrive(full, 1),
    "takes two pointers": lambda X, x, full: T.ptx_cp_async(x, X, 4),
    "at most 16 bytes": lambda X, x, full: T.ptx_cp_async(T.access_ptr(x), T.access_ptr(X), 8),
    "from a tensor to a": lambda X, x, full: T.ptx_cp_async(T.access_ptr(X), T.access_ptr(x), 4),
    "whole warps": lambda X, x, full: T.named_barrier_arrive(1, 48),
    "inside a parallel loop": T.macro(in_parallel_loop),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_is_refused_at_its_line(message):
    @tile.jit(target="llvm")
    def kernel(X: T.Tensor((64,), FLOAT)):
        with T.Kernel(1, threads=64):
            x = T.alloc_shared((64,), FLOAT)
            full = T.alloc_barrier([64, 64])
            MISUSES[message](X, x, full)

    with pytest.raises(tile.TileError, match=rf"(?s)test_language_hardware.py:\d+.*{message}"):
        kernel(np.zeros(64, np.float32))
