"""Everyday kernels keep their threads busy, and wait for nothing that they need not."""

import re

import numpy as np
import pytest

import tile
import tile.language as T
import tile.sim

pytestmark = pytest.mark.parametrize("target", ["cuda", "nvvm"])


@pytest.fixture(autouse=True)
def simulate(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")


def numbers(shape, dtype="float32"):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(dtype)


def add(n, dtype, block, threads=128):
    @T.prim_func
    def main(A: T.Tensor((n,), dtype), B: T.Tensor((n,), dtype), C: T.Tensor((n,), dtype)):
        with T.Kernel(T.ceildiv(n, block), threads=threads) as bx:
            for i in T.Parallel(block):
                C[bx * block + i] = A[bx * block + i] + B[bx * block + i]

    return main


@pytest.mark.parametrize(
    "dtype, block",
    [
        ("float16", 1024),
        ("float16", 128),
        ("int8", 256),
        ("float32", 2048),
        ("float16", 768),
        ("int8", 384),
    ],
)
def test_a_large_add_uses_every_lane_of_every_warp(target, dtype, block):
    a = numbers(3 << 16, dtype)
    c = tile.compile(add(a.size, dtype, block), out_idx=[2], target=target)(a, a)
    np.testing.assert_array_equal(c, a + a)
    report = tile.sim.last_report()
    threads = a.size // block * 128
    assert report.active_lanes >= 0.9 * threads * report.longest_warp


@pytest.mark.parametrize("n", [8192, 8000, T.dynamic("n")], ids=str)
def test_an_add_that_may_run_in_place_loads_before_it_stores(target, n):
    kernel = tile.compile(add(n, "float32", 2048), target=target)
    a = numbers(n if isinstance(n, int) else 4099)
    expected = a + a
    kernel(a, a, a)
    np.testing.assert_array_equal(a, expected)
    if isinstance(n, int):
        assert order_of_accesses(kernel) == "l" * 8 + "s" * 4


@pytest.mark.parametrize("rows, columns", [(1, 20000), (70, 100), (T.dynamic("m"), 1030)], ids=str)
def test_a_long_loop_in_place_runs_in_batches(target, rows, columns):
    @tile.jit(target=target)
    def kernel(X: T.Tensor((rows, columns), T.float32), Keep: T.Tensor((columns,), T.int32)):
        with T.Kernel(1, threads=64):
            for i, j in T.Parallel(rows, columns):
                if Keep[j] > 0:
                    X[i, j] = X[i, j] * 2 + i

    x, keep = numbers((rows if isinstance(rows, int) else 9, columns)), numbers(columns, "int32")
    expected = np.where(keep > 0, x * 2 + np.arange(len(x))[:, None], x)
    kernel(x, keep)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_norm_in_chunks_has_no_barrier(target, in_place):
    @T.prim_func
    def main(X: T.Tensor((16, 500), T.float32), Y: T.Tensor((16, 500), T.float32)):
        with T.Kernel(2) as bx:
            piece, sums = (T.alloc_fragment((8, 128), T.float32) for _ in range(2))
            total = T.alloc_fragment((8,), T.float32)
            T.clear(sums)
            for c in range(4):
                T.copy(X[bx * 8, c * 128], piece)
                for i, j in T.Parallel(8, 128):
                    sums[i, j] += piece[i, j]
            T.reduce_sum(sums, total)
            for c in range(4):
                T.copy(X[bx * 8, c * 128], piece)
                for i, j in T.Parallel(8, 128):
                    piece[i, j] -= total[i] / 512
                T.copy(piece, Y[bx * 8, c * 128])

    x = numbers((16, 500))
    expected = x - x.sum(1, keepdims=True) / 512
    kernel = tile.compile(main, out_idx=[] if in_place else [1], target=target)
    y = kernel(x, x) if in_place else kernel(x)
    np.testing.assert_array_equal(x if in_place else y, expected)
    assert tile.sim.last_report().barriers == 0
    assert "div." not in kernel.get_ptx()


def test_a_loop_of_atomics_has_no_barrier(target):
    @tile.jit(target=target)
    def kernel(Bins: T.Tensor((8, 128), T.int32), Counts: T.Tensor((9,), T.int32)):
        with T.Kernel(1):
            for k in range(8):
                for i in T.Parallel(128):
                    T.atomic_add(Counts[Bins[k, i]], 1)

    bins, counts = numbers((8, 128), "int32") + 4, np.zeros(9, np.int32)
    kernel(bins, counts)
    np.testing.assert_array_equal(counts, np.bincount(bins.ravel()))
    assert tile.sim.last_report().barriers == 0


def test_ptxas_is_not_asked_to_spill_for_more_blocks(target):
    assert ".minnctapersm 1" in tile.compile(add(128, "float32", 128), target=target).get_ptx()


@pytest.mark.parametrize("rows", [1, 4])
def test_squares_are_summed_by_fused_multiply_adds(target, rows):
    @tile.jit(target=target)
    def kernel(X: T.Tensor((rows, 512), T.float32)):
        Y = T.empty((rows,), T.float32)
        with T.Kernel(1):
            x, squares = (T.alloc_fragment((rows, 512), T.float32) for _ in range(2))
            total = T.alloc_fragment((rows,), T.float32)
            T.copy(X, x)
            for i, j in T.Parallel(rows, 512):
                squares[i, j] = x[i, j] * x[i, j]
            T.reduce_sum(squares, total)
            T.copy(total, Y)
        return Y

    x = numbers((rows, 512))
    np.testing.assert_array_equal(kernel(x), (x * x).sum(1))
    assert "mul.rn.f32" not in kernel.compile().get_ptx()


def test_bytes_index_a_codebook_and_tanh_keeps_lanes_together(target):
    @tile.jit(target=target)
    def kernel(Codes: T.Tensor((2048,), T.uint8), Book: T.Tensor((256,), T.float32)):
        Y = T.empty((2048,), T.float32)
        with T.Kernel(1):
            for i in T.Parallel(2048):
                Y[i] = T.tanh(Book[T.int32(Codes[i])])
        return Y

    codes = np.random.default_rng(0).integers(0, 256, 2048, np.uint8)
    book = np.linspace(-2, 2, 256, dtype=np.float32)
    np.testing.assert_allclose(kernel(codes, book), np.tanh(book[codes]), atol=3e-7)
    report = tile.sim.last_report()
    assert report.active_lanes == 128 * report.longest_warp
    assert kernel.compile().get_ptx().count("prmt") == 16


@pytest.mark.parametrize("shape, threads", [((12, 3, 80), 512), ((3, 28, 28), 256)], ids=str)
def test_a_loop_that_no_layout_fits_is_flattened(target, shape, threads):
    @tile.jit(target=target)
    def kernel(X: T.Tensor(shape, T.float32)):
        with T.Kernel(1, threads=threads):
            for i, j, k in T.Parallel(*shape):
                X[i, j, k] = X[i, j, k] * 2 + (i * 7 + j * 3 + k)

    x = numbers(shape)
    expected = x * 2 + np.tensordot([7, 3, 1], np.indices(shape), 1)
    kernel(x)
    np.testing.assert_array_equal(x, expected)
    report = tile.sim.last_report()
    assert report.active_lanes >= 0.9 * 32 * report.instructions
    assert report.shortest_warp >= 0.6 * report.longest_warp


@pytest.mark.parametrize("form", ["for", "while"])
@pytest.mark.parametrize("step", [128, 64, 32])
def test_a_grid_stride_loop_waits_only_if_its_threads_meet(target, form, step):
    n = T.dynamic("n")

    @tile.jit(target=target)
    def kernel(X: T.Tensor((n,), T.int32)):
        with T.Kernel(1, threads=64):
            first = T.get_thread_binding()
            if form == "for":
                for i in T.serial(first, n, step):
                    X[i] += 1
            else:
                at = T.alloc_var(T.int32, init=first)
                while at < n:
                    X[at] += 1
                    at += step

    x, expected = np.zeros((2, 500), np.int32)
    for first in range(64):
        expected[first::step] += 1
    kernel(x)
    np.testing.assert_array_equal(x, expected)
    assert (tile.sim.last_report().barriers > 0) == (step < 64)


def order_of_accesses(kernel):
    """As `lls` for two wide loads and a wide store. Narrow ones are capitals."""
    found = re.findall(r"\b([ls])[dt]\.global(?:\.nc)?(\.v4)?", kernel.get_ptx())
    return "".join(letter if is_wide else letter.upper() for letter, is_wide in found)


@pytest.mark.parametrize("length", [1024, 1000])
def test_a_momentum_that_is_read_back_stays_in_registers(target, length):
    @T.prim_func
    def main(M: T.Tensor((length,), T.float32), P: T.Tensor((1024,), T.float32)):
        with T.Kernel(1):
            for i in T.Parallel(1024):
                M[i] = M[i] * 2 + 1
                P[i] -= M[i]

    kernel, m, p = tile.compile(main, target=target), numbers(length), np.zeros(1024, np.float32)
    expected = m * 2 + 1
    kernel(m, p)
    np.testing.assert_array_equal(m, expected)
    np.testing.assert_array_equal(p, -np.pad(expected, (0, 1024 - length)))
    assert order_of_accesses(kernel) == "llllssss"


@pytest.mark.parametrize("depends", [False, True])
def test_a_vectorized_loop_joins_its_parallel_loop_if_it_can(target, depends):
    @T.prim_func
    def main(X: T.Tensor((256, 4), T.float32)):
        with T.Kernel(1):
            for i in T.Parallel(256):
                for v in T.vectorized(4):
                    X[i, v] += X[i, (v + 3) % 4 if depends else v]

    kernel, x = tile.compile(main, target=target), numbers((256, 4))
    expected = np.cumsum(x, 1) + x[:, 3:] if depends else 2 * x
    kernel(x)
    np.testing.assert_array_equal(x, expected)
    assert depends or order_of_accesses(kernel) == "llss"
