"""Pairs of blocks that multicast their common operand, on the simulator with every check on."""

import numpy as np
import pytest
from test_gpu_epilogues import build, copied, has, operands, through_shared

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("simulated")


@pytest.fixture(autouse=True)
def one_cluster_at_a_time():
    with tile.sim.options(multiprocessors=2):
        yield


def has_clusters(kernel):
    assert has(kernel, "multicast::cluster") == (
        has(kernel, ".reqnctapercluster 2") or has(kernel, "__cluster_dims__(2")
    )
    return has(kernel, "multicast::cluster")


def matmul(m=None, n=None, tiles=(128, 128, 32), threads=256, stages=3, **options):
    """The sizes that are not given are dynamic."""
    m, n, k = m or T.dynamic("m"), n or T.dynamic("n"), T.dynamic("k")
    tm, tn, tk = tiles
    epilogue, swizzle = options.get("epilogue", copied), options.get("swizzle")

    @T.prim_func
    def main(
        A: T.Tensor((m, k), "float16"),
        B: T.Tensor((k, n), "float16"),
        C: T.Tensor((m, n), "float16"),
    ):
        with T.Kernel(T.ceildiv(n, tn), T.ceildiv(m, tm), threads=threads) as (bx, by):
            a, b = T.alloc_shared((tm, tk), "float16"), T.alloc_shared((tk, tn), "float16")
            total = T.alloc_fragment((tm, tn), "float32")
            if swizzle:
                T.use_swizzle(*swizzle)
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, tk), num_stages=stages):
                T.copy(A[by * tm, step * tk], a)
                T.copy(B[step * tk, bx * tn], b)
                T.gemm(a, b, total)
            epilogue(total, C, by * tm, bx * tn)

    return main


def check(kernel, m, n, k):
    a, b, product = operands(m, n, k)
    c = np.full((m, n), 99, np.float16)
    kernel(a, b, c)
    np.testing.assert_array_equal(c, product)
    return tile.sim.last_report()


@pytest.mark.parametrize("disable", ["", "persistent"])
@pytest.mark.parametrize("even", ["m", "n"])
def test_pairs_along_the_even_dimension(target, even, disable):
    sizes = {"m": 264, "n": 264} | {even: 504}
    kernel = build(matmul(**{even: 504}), target, disable)
    assert has_clusters(kernel)
    report = check(kernel, **sizes, k=136)
    # A multiprocessor holds two blocks of nine warps.
    assert report.warps == 9 * (12 if disable else 4)


def test_the_common_operand_is_read_once():
    paired, alone = (build(matmul(m=256), disable=each) for each in ("", "multicast"))
    assert not has_clusters(alone)
    saved = check(alone, 256, 256, 64).global_sectors - check(paired, 256, 256, 64).global_sectors
    assert saved == 64 * 256 * 2 // 32


@pytest.mark.parametrize("disable", ["", "persistent"])
@pytest.mark.parametrize("swizzle", [(3, "row"), (1, "row"), (2, "column")])
def test_a_swizzled_grid(swizzle, disable):
    kernel = build(matmul(m=768, swizzle=swizzle), disable=disable)
    assert has_clusters(kernel)
    check(kernel, 768, 264, 40)


@pytest.mark.parametrize(
    ("options", "disable"),
    [
        ({"tiles": (128, 128, 64), "stages": 4}, "wgmma"),
        ({}, "overlap"),
        ({"threads": 128, "stages": 2}, "tma-store"),
        ({"tiles": (128, 256, 64), "stages": 4, "epilogue": through_shared}, ""),
        ({"tiles": (192, 160, 48), "threads": 384}, ""),
    ],
)
def test_other_consumers(options, disable):
    m = 2 * options.get("tiles", [128])[0]
    kernel = build(matmul(m=m, **options), disable=disable)
    assert has_clusters(kernel)
    check(kernel, m, 264, 328)


def test_a_call_that_no_map_describes_runs_without_clusters():
    kernel = build(matmul(m=256))
    assert check(kernel, 256, 130, 33).warps == 4 * 8


@pytest.mark.parametrize("sizes", [{}, {"m": 384}], ids=["dynamic", "odd"])
def test_a_grid_that_may_be_odd_has_no_clusters(sizes):
    kernel = build(matmul(**sizes))
    assert not has_clusters(kernel)
    check(kernel, 384, 136, 40)


def two_gemms(is_causal):
    """Attention's two rings. Each batch has its own number of trips, which may be zero."""
    batch, length = T.dynamic("batch"), T.dynamic("length")

    @T.prim_func
    def main(
        Q: T.Tensor((batch, 256, 32), "float16"),
        K: T.Tensor((batch, length, 32), "float16"),
        V: T.Tensor((batch, length, 32), "float16"),
        Trips: T.Tensor((batch,), "int32"),
        Out: T.Tensor((batch, 256, 32), "float32"),
    ):
        with T.Kernel(2, batch, threads=256) as (bx, bz):
            q, k, v = (T.alloc_shared((128, 32), "float16") for _ in range(3))
            scores = T.alloc_fragment((128, 128), "float32")
            weights = T.alloc_fragment((128, 128), "float16")
            total = T.alloc_fragment((128, 32), "float32")
            T.copy(Q[bz, bx * 128 : bx * 128 + 128, :], q)
            T.clear(total)
            for step in T.Pipelined(Trips[bz] + (bx if is_causal else 0), num_stages=2):
                T.copy(K[bz, step * 128 : step * 128 + 128, :], k)
                T.gemm(q, k, scores, transpose_B=True, clear_accum=True)
                T.copy(scores, weights)
                T.copy(V[bz, step * 128 : step * 128 + 128, :], v)
                T.gemm(weights, v, total)
            T.copy(total, Out[bz, bx * 128 : bx * 128 + 128, :])

    return main


def test_two_rings_whose_trips_depend_on_another_coordinate(target):
    kernel = build(two_gemms(is_causal=False), target)
    assert has_clusters(kernel)
    rng = np.random.default_rng(0)
    q, k, v = (rng.integers(-1, 2, (3, rows, 32)).astype(np.float16) for rows in (256, 640, 640))
    trips, o = np.array([5, 0, 1], np.int32), np.ones((3, 256, 32), np.float32)
    kernel(q, k, v, trips, o)
    scores = q.astype(np.float32) @ k.astype(np.float32).transpose(0, 2, 1)
    is_seen = np.arange(640) < 128 * trips[:, None, None]
    np.testing.assert_array_equal(o, (scores * is_seen) @ v.astype(np.float32))


def test_blocks_with_different_trips_are_not_paired():
    assert not has_clusters(build(two_gemms(is_causal=True)))
