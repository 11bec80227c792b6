"""The simulator names an access that leaves its shared tile, though it lands in another."""

import numpy as np
import pytest

import tile
import tile.language as T

TARGETS = ["nvvm", "cuda", "cuda -arch=sm_120"]


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")


def between_two_tiles(access, dtype, size):
    @T.prim_func
    def main(At: T.Tensor((size,), T.int32), Y: T.Tensor((3, size), dtype)):
        with T.Kernel(1, threads=64):
            first = T.alloc_shared((size,), dtype)
            middle = T.alloc_shared((size,), dtype)
            last = T.alloc_shared((size,), dtype)
            for each in (first, middle, last):
                T.fill(each, 1)
            for i in T.Parallel(size):
                if access == "read":
                    first[i] = middle[At[i]] + last[i]
                elif access == "write":
                    middle[At[i]] = 2
                else:
                    T.atomic_add(middle[At[i]], 1)
            for row, each in enumerate((first, middle, last)):
                T.copy(each, Y[row, :])

    return main


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("access", "dtype", "size", "code"),
    [
        ("read", "float32", 64, "first[i] = middle"),
        ("write", "int8", 19, "middle[At[i]] = 2"),
        ("update", "int32", 64, "T.atomic_add"),
        ("update", "int8", 19, "T.atomic_add"),
    ],
)
def test_an_overrun_is_named(target, access, dtype, size, code):
    kernel = tile.compile(between_two_tiles(access, dtype, size), out_idx=1, target=target)
    at, width = np.arange(size, dtype=np.int32), np.dtype(dtype).itemsize
    assert kernel(at).sum(1).tolist() == [
        size * n for n in ((2, 1, 1), (1, 2, 1))[access != "read"]
    ]
    with open(__file__) as file:
        line = 1 + [code in text for text in file].index(True)
    for wrong in (size + 1, -4, size + 17):
        at[5] = wrong
        message = (
            rf"tiles.py:{line} .*out-of-bounds access in thread \d+ .* "
            rf"offset {wrong * width} of 'middle' \({size * width} bytes"
        )
        with pytest.raises(tile.TileError, match=message):
            kernel(at)


@pytest.mark.parametrize("target", TARGETS)
def test_bytes_that_atomics_share_may_be_set_to_all_ones(target):
    """That is what unwritten memory holds on the simulator, so storing it changes nothing."""

    @T.prim_func
    def main(Y: T.Tensor((7,), T.int8)):
        with T.Kernel(1, threads=32):
            held = T.alloc_shared((7,), T.int8)
            T.fill(held, -1)
            T.atomic_add(held[0], 1)
            T.copy(held, Y)

    assert tile.compile(main, out_idx=0, target=target)().tolist() == [31] + [-1] * 6


@pytest.mark.parametrize("target", TARGETS)
def test_staged_and_reused_tiles_keep_their_bounds(target):
    """The lookups give arrays of their own to tiles that `cp.async` and `ldmatrix` use too."""

    @T.prim_func
    def main(
        A: T.Tensor((64, 128), T.float16),
        At: T.Tensor((64,), T.int32),
        Y: T.Tensor((64, 64), T.float32),
    ):
        with T.Kernel(1, threads=128):
            factor = T.alloc_shared((64, 32), T.float16)
            total = T.alloc_fragment((64, 64), T.float32)
            T.clear(total)
            for k in T.Pipelined(4, num_stages=3):
                T.copy(A[0, k * 32], factor)
                T.gemm(factor, factor, total, transpose_B=True)
                for i, j in T.Parallel(64, 64):
                    total[i, j] += factor[At[i], 0]
            staged = T.alloc_shared((64, 64), T.float32)
            T.copy(total, staged)
            for i, j in T.Parallel(64, 64):
                Y[i, j] = staged[At[i], j]

    kernel = tile.compile(main, out_idx=2, target=target)
    source = kernel.get_kernel_source()
    assert all(
        word in source for word in ("factor_bytes_0_", "staged_bytes_0_", "ldmatrix", "async")
    )
    a, at = np.random.default_rng(0).integers(-3, 4, (64, 128)), np.arange(63, -1, -1, np.int32)
    expected = (a @ a.T + a[at, ::32].sum(1, keepdims=True))[at]
    np.testing.assert_array_equal(kernel(a.astype(np.float16), at), expected)
    with pytest.raises(tile.TileError, match=r"out-of-bounds .* of 'factor'"):
        kernel(a.astype(np.float16), at - 1)
