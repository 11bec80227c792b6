"""Blocks that do one tile after another, on a simulated GPU with few multiprocessors."""

import re

import numpy as np
import pytest
from test_gpu_epilogues import (
    DTYPES,
    EPILOGUES,
    activated,
    activation,
    build,
    has,
    matmul,
    matrix,
    operands,
    stores_by_tma,
    through_shared,
)

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("simulated")


@pytest.fixture(autouse=True)
def two_multiprocessors():
    with tile.sim.options(multiprocessors=2):
        yield


def is_persistent(kernel):
    return has(kernel, "%nctaid.x") or has(kernel, "gridDim.x")


def count_warps(kernel):
    return int(re.search(r"\.(?:max|req)ntid (\d+)", kernel.get_kernel_source())[1]) // 32


@pytest.mark.parametrize("seed", range(10))
def test_every_tile_is_done(seed):
    rng = np.random.default_rng(seed)
    epilogue, output, expect = EPILOGUES[seed % len(EPILOGUES)]
    dtype = list(DTYPES)[seed % len(DTYPES)]
    rows, threads = [(64, 128), (128, 256), (32, 64)][rng.integers(3)]
    func = matmul(output(dtype), epilogue, (rows, 32, 16), threads, stages=int(rng.integers(2, 5)))
    disable = ["", "tma-store", "wgmma", "overlap"][seed % 4]
    kernel = build(func, "cuda" if seed % 3 == 0 else "nvvm", disable)
    m, n = rows * int(rng.integers(9, 12)) - 8, 32 * int(rng.integers(3, 6)) - 8
    a, b, product = operands(m, n, 8 * int(rng.integers(1, 8)), seed)
    expected = expect(product, rows)
    c = np.full(expected.shape, 99, DTYPES[dtype])
    kernel(a, b, c)
    np.testing.assert_array_equal(c.astype(np.float32), expected)
    assert is_persistent(kernel)
    assert not has(kernel, "cp.async.bulk.wait_group 0")


def test_a_large_tile_is_stored_in_batches_beside_the_ring(target):
    func = matmul(matrix("float16"), activated, (128, 256, 64), 256, 4, T.GemmWarpPolicy.FullRow)
    kernel = build(func, target)
    a, b, product = operands(264, 264, 64)
    c = np.zeros(product.shape, np.float16)
    kernel(a, b, c)
    np.testing.assert_array_equal(c, activation(product, 128))
    assert is_persistent(kernel)
    assert stores_by_tma(kernel)
    assert tile.sim.last_report().warps == 2 * 12


def batched(panel=None, order="row", is_causal=False):
    """Each block also notes when it ran, and those of a batch's last rows exit early."""
    batch, m, n = (T.dynamic(name) for name in ("batch", "m", "n"))

    @T.prim_func
    def main(
        A: T.Tensor((batch, m, 32), "float16"),
        B: T.Tensor((32, n), "float16"),
        Rows: T.Tensor((batch,), "int32"),
        C: T.Tensor((batch, m, n), "float32"),
        Clock: T.Tensor((1,), "int32"),
        Times: T.Tensor((batch, m // 64, n // 32), "int32"),
    ):
        with T.Kernel(n // 32, m // 64, batch, threads=128) as (bx, by, bz):
            a, b = T.alloc_shared((64, 16), "float16"), T.alloc_shared((16, 32), "float16")
            total = T.alloc_fragment((64, 32), "float32")
            if panel:
                T.use_swizzle(panel, order=order)
            if by >= Rows[bz]:
                T.thread_return()
            if T.get_thread_binding() == 0:
                Times[bz, by, bx] = T.atomic_add(Clock[0], 1, return_prev=True)
            T.clear(total)
            for step in T.Pipelined(T.min(by + 1, 2) if is_causal else 2, num_stages=2):
                T.copy(A[bz, by * 64 : by * 64 + 64, step * 16 : step * 16 + 16], a)
                T.copy(B[step * 16, bx * 32], b)
                T.gemm(a, b, total)
            T.copy(total, C[bz, by * 64 : by * 64 + 64, bx * 32 : bx * 32 + 32])

    return main


@pytest.mark.parametrize(
    ("panel", "key"),
    [
        ({}, lambda z, y, x: (z, y // 8, x, y)),
        ({"panel": 4}, lambda z, y, x: (z, y // 4, x, y)),
        ({"panel": 2, "order": "column"}, lambda z, y, x: (z, x // 2, y, x)),
    ],
)
def test_the_order_of_three_dimensions_with_early_exits(panel, key):
    kernel = build(batched(**panel))
    a, b, product = operands(3 * 640, 96, 32)
    rows = np.array([10, 0, 3], np.int32)
    c, times = np.zeros((3, 640, 96), np.float32), np.zeros((3, 10, 3), np.int32)
    kernel(a.reshape(3, 640, 32), b, rows, c, np.zeros(1, np.int32), times)
    is_wanted = np.arange(640)[:, None] < 64 * rows[:, None, None]
    np.testing.assert_array_equal(c, product.reshape(c.shape) * is_wanted)

    blocks = tile.sim.last_report().warps // count_warps(kernel)
    tiles = sorted(np.ndindex(times.shape), key=lambda place: key(*place))
    assert 1 < blocks < len(tiles) // 2
    for block in range(blocks):
        own = [times[z, y, x] for z, y, x in tiles[block::blocks] if y < rows[z]]
        assert own == sorted(set(own))


@pytest.mark.parametrize(
    "func",
    [
        lambda: batched(is_causal=True),
        lambda: matmul(matrix("float16"), through_shared, (128, 256, 64), 256, 4),
    ],
    ids=["uneven", "no room"],
)
def test_a_kernel_that_stays_as_it_is(func):
    assert not is_persistent(build(func()))


def test_a_result_that_leaves_through_the_tile_of_an_operand():
    """The next tile's load of `q` must wait until the store has read it."""
    m = T.dynamic("m")

    @T.prim_func
    def main(
        Q: T.Tensor((m, 64), "float16"),
        K: T.Tensor((2, 64, 64), "float16"),
        Out: T.Tensor((m, 64), "float16"),
    ):
        with T.Kernel(T.ceildiv(m, 64), threads=128) as bx:
            q, k = T.alloc_shared((64, 64), "float16"), T.alloc_shared((64, 64), "float16")
            total = T.alloc_fragment((64, 64), "float32")
            T.copy(Q[bx * 64, 0], q)
            T.clear(total)
            for step in T.Pipelined(2, num_stages=2):
                T.copy(K[step, :, :], k)
                T.gemm(q, k, total)
            T.copy(total, q)
            T.copy(q, Out[bx * 64, 0])

    kernel = build(main)
    q, k, product = operands(64 * 40, 64, 64)
    out = np.zeros_like(q)
    kernel(q, np.stack([k, k]), out)
    np.testing.assert_array_equal(out, 2 * product)
    assert stores_by_tma(kernel)
    assert tile.sim.last_report().warps <= 20 * count_warps(kernel)


def test_a_call_with_too_many_tiles_is_refused():
    @T.prim_func
    def main(A: T.Tensor((64, 64), "float16"), C: T.Tensor((64, 64), "float32"), n: T.int32):
        with T.Kernel(n, n, threads=128):
            a, total = T.alloc_shared((64, 64), "float16"), T.alloc_fragment((64, 64), "float32")
            T.clear(total)
            for step in T.Pipelined(2, num_stages=2):
                T.copy(A[step * 64, 0], a)
                T.gemm(a, a, total)
            T.atomic_add(C, total)

    a, c = np.ones((64, 64), np.float16), np.zeros((64, 64), np.float32)
    kernel = build(main)
    with pytest.raises(tile.TileError, match="more than 1073741824 blocks"):
        kernel(a, c, 2**15 + 1)
    for n in (-2, 0, 3):
        kernel(a, c, n)
    np.testing.assert_array_equal(c, 9 * 64)
