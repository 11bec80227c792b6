"""Reductions, scans, atomics and per-thread code."""

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("cpu")

A = np.random.default_rng(0).integers(-9, 10, (16, 32)).astype(np.float32)


def reduce_each(x, reductions, shape, dtype=T.float32):
    """Applies each reduction to a tile of `x` and an `out` that starts as 5."""

    @tile.jit
    def kernel(X: T.Tensor(x.shape, x.dtype)):
        Out = T.empty((len(reductions), *shape), dtype)
        with T.Kernel(1):
            source, out = T.alloc_fragment(x.shape, x.dtype), T.alloc_fragment(shape, dtype)
            T.copy(X, source)
            for row, reduction in enumerate(reductions):
                T.fill(out, 5)
                reduction(source, out)
                T.copy(out, Out[(row, *[0] * len(shape))])
        return Out

    return kernel(x)


def test_reductions():
    pairs = [
        (T.reduce_sum, A.sum(1)),
        (T.reduce_max, A.max(1)),
        (T.reduce_min, A.min(1)),
        (T.reduce_absmax, abs(A).max(1)),
        (T.reduce_abssum, abs(A).sum(1)),
        (lambda x, out: T.reduce_sum(x, out, clear=False), A.sum(1) + 5),
        (lambda x, out: T.reduce_min(x[:, 2:4], out, clear=False), A[:, 2:4].min(1, initial=5)),
    ]
    out = reduce_each(A, [reduction for reduction, _ in pairs], (16,))
    np.testing.assert_array_equal(out, [expected for _, expected in pairs])


def test_a_reduction_may_keep_its_dimension_and_sums_in_the_dtype_of_out():
    x = np.full((16, 32), 100, np.int8)
    out = reduce_each(x, [lambda x, out: T.reduce_sum(x, out, dim=0)], (1, 32), T.int32)
    np.testing.assert_array_equal(out, np.full((1, 1, 32), 1600))


def test_nan_is_ignored_unless_it_should_propagate():
    x = A.copy()
    x[3, 7] = np.nan
    reductions = [T.reduce_max, lambda x, out: T.reduce_max(x, out, nan_propagate=True)]
    reductions.append(lambda x, out: T.reduce_min(x, out, annotations={"nan_propagate": True}))
    expected = [np.nanmax(x, 1), x.max(1), x.min(1)]
    np.testing.assert_array_equal(reduce_each(x, reductions, (16,)), expected)


def test_scans():
    scans = [T.cumsum, lambda x, out: T.cumsum(x, out, -1, reverse=True), T.cummax]
    expected = [A.cumsum(0), A[:, ::-1].cumsum(1)[:, ::-1], np.maximum.accumulate(A)]
    np.testing.assert_array_equal(reduce_each(A, scans, A.shape), expected)


def test_atomics_on_points_and_regions():
    @tile.jit
    def kernel(Out: T.Tensor((4, 4), T.int32)):
        with T.Kernel(3, threads=32) as block:
            part = T.alloc_shared((4,), T.int32)
            for i in T.Parallel(4):
                part[i] = i + block
            T.atomic_add(Out[0, 0], 1)
            T.atomic_max(Out[0, 1], T.get_thread_binding())
            T.atomic_min(Out[0, 2], -block, memory_order="seq_cst")
            T.atomic_or(Out[0, 3], 1 << block)
            T.atomic_add(Out[0, 4], 1)
            T.atomic_add(Out[1, 1], part)
            T.atomic_max(Out[2, :], part, memory_order="release")
            T.atomic_add(Out[3, :], 2)

    out = np.zeros((4, 4), np.int32)
    kernel(out)
    assert out.tolist() == [[96, 31, -2, 7], [0, 3, 6, 9], [2, 3, 4, 5], [6, 6, 6, 6]]


def test_thread_indices_shuffles_and_early_exit():
    @tile.jit
    def kernel(Out: T.Tensor((8, 64), T.int32)):
        with T.Kernel(1, threads=(16, 4)):
            me = T.get_thread_binding(1) * T.get_thread_extent(0) + T.get_thread_binding(0)
            Out[0, me] = T.get_warp_idx() * 100 + T.get_lane_idx()
            Out[1, me] = T.shfl_xor(me, 1)
            Out[2, me] = T.shfl_up(me, 2, width=8)
            Out[3, me] = T.shfl_down(me, 3)
            Out[4, me] = T.shfl_sync(me, 5)
            T.sync_warp()
            Out[5, me] = T.warp_reduce_sum(me)
            Out[6, me] = T.warp_reduce_min(me)
            if me % 3 == 0:
                T.thread_return()
            Out[7, me] = 1

    out = np.zeros((8, 64), np.int32)
    kernel(out)
    me = np.arange(64)
    lane, first = me % 32, me // 32 * 32
    expected = [
        me // 32 * 100 + lane,
        me ^ 1,
        np.where(me % 8 >= 2, me - 2, me),
        np.where(lane < 29, me + 3, me),
        first + 5,
        first * 32 + 496,
        first,
        me % 3 != 0,
    ]
    np.testing.assert_array_equal(out, expected)


def test_each_thread_works_on_all_of_its_own_local_tile(target):
    @tile.jit
    def patches(Image):
        Image: T.Tensor((32, 1, 2, 3), T.int32)
        Out = T.empty((32, 3, 2), T.int32)
        with T.Kernel(1, threads=32):
            thread = T.get_thread_binding()
            pixels, turned = T.alloc_local((2, 3), T.int32), T.alloc_local((3, 2), T.int32)
            T.im2col(Image, pixels, thread, 0, kernel=1, stride=1, dilation=1, pad=0)
            T.transpose(pixels, turned)
            T.atomic_add(turned, thread)
            T.copy(turned, Out[thread, :, :])
        return Out

    image = np.arange(32 * 6, dtype=np.int32).reshape(32, 1, 2, 3)
    expected = image[:, 0].swapaxes(1, 2) + np.arange(32)[:, None, None]
    np.testing.assert_array_equal(patches(image), expected)
