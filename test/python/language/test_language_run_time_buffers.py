"""Buffers that are settled at run time: tensors at addresses, and shared tiles of dynamic shape."""

import numpy as np
import pytest

import tile
import tile.language as T


def table_of(*arrays):
    return np.array([array.ctypes.data for array in arrays], np.int64)


def test_ragged_tensors_at_addresses_follow_the_bounds_rule(target):
    @T.prim_func
    def main(Table: T.Tensor((3,), T.ptr), Lengths: T.Tensor((3,), T.int32)):
        with T.Kernel(3, threads=32) as bx:
            row = T.make_tensor(Table[bx], (Lengths[bx],), T.float32)
            held = T.alloc_fragment((64,), T.float32)
            T.copy(row[0], held)
            for i in T.Parallel(64):
                row[i] = held[i] * 2 + row[i + 64]

    lengths = np.array([5, 64, 70], np.int32)
    rows = np.arange(240, dtype=np.float32).reshape(3, 80)
    expected = rows.copy()
    for row, length in zip(expected, lengths, strict=True):
        row[: min(length, 64)] *= 2
    expected[2, :6] += expected[2, 64:70]
    tile.compile(main)(table_of(*rows), lengths)
    np.testing.assert_array_equal(rows, expected)


def test_a_pipelined_gemm_takes_its_operands_from_a_table(target):
    @T.prim_func
    def main(Table: T.Tensor((3, 2), T.ptr), pitch: T.int32, C: T.Tensor((32, 32), T.float32)):
        with T.Kernel(1, threads=64):
            a, b = T.alloc_shared((32, 16), T.float16), T.alloc_shared((16, 32), T.float16)
            c = T.alloc_fragment((32, 32), T.float32)
            T.clear(c)
            for k in T.Pipelined(3, num_stages=2):
                T.copy(T.make_tensor(Table[k, 0], (32, 16), T.float16, strides=(pitch, 1)), a)
                T.copy(T.make_tensor_from_addr(Table[k, 1], (16, 32), T.float16), b)
                T.gemm(a, b, c)
            T.copy(c, C)

    rng = np.random.default_rng(0)
    a = rng.integers(-3, 4, (32, 49)).astype(np.float16)[:, 1:]
    b = rng.integers(-3, 4, (48, 32)).astype(np.float16)
    table = np.stack([table_of(a[:, k:], b[k:]) for k in (0, 16, 32)])
    np.testing.assert_array_equal(tile.compile(main, out_idx=[2])(table, 49), a @ b)


def test_threads_and_iterations_may_each_have_an_address(target):
    @T.prim_func
    def main(Table: T.Tensor((32,), T.ptr), n: T.int32):
        with T.Kernel(1, threads=32):
            tx = T.get_thread_binding()
            T.make_tensor(Table[tx], (40,), T.int32)[0] = tx
            for i in T.Parallel(32):
                row = T.make_tensor(Table[31 - i], (40,), T.int32)
                row[1] = row[0] + 100
            first = T.make_tensor(Table[0] + 8, (n,), T.int32)
            second = T.make_tensor(Table[1] + 8, (n,), T.int32)
            for j in T.serial(tx, n, 32):
                first[j] = second[j] + 1

    rows = np.zeros((32, 40), np.int32)
    tile.compile(main)(table_of(*rows), 38)
    np.testing.assert_array_equal(rows[:, :2], np.arange(32)[:, None] + [0, 100])
    np.testing.assert_array_equal(rows[0, 2:], 1)


def test_two_addresses_may_be_one(target):
    @T.prim_func
    def main(Table: T.Tensor((2,), T.ptr), Y: T.Tensor((64,), T.int32)):
        with T.Kernel(1, threads=64):
            first, second = (T.make_tensor(Table[k], (64,), T.int32) for k in (0, 1))
            for i in T.Parallel(64):
                first[i] = i
            for i in T.Parallel(64):
                Y[i] = second[63 - i]

    x = np.zeros(64, np.int32)
    y = tile.compile(main, out_idx=[1])(table_of(x, x))
    np.testing.assert_array_equal(y, np.arange(64)[::-1])


def test_a_tensor_at_an_address_packs_4_bit_elements(target):
    @T.prim_func
    def main(Table: T.Tensor((1,), T.ptr), Y: T.Tensor((2, 8), T.int32)):
        with T.Kernel(1, threads=32):
            T.copy(T.make_tensor(Table[0], (2, 8), T.uint4), Y)

    packed = (np.arange(8) * 0x22 + 0x10).astype(np.uint8)
    y = tile.compile(main, out_idx=[1])(table_of(packed))
    np.testing.assert_array_equal(y.ravel(), np.arange(16))


def test_an_address_has_64_bits(refused):
    with refused("64-bit address"):

        @T.prim_func
        def main(Table: T.Tensor((1,), T.int32)):
            with T.Kernel(1):
                T.make_tensor(Table[0], (4,), T.int32)  # here


def test_shared_tiles_of_dynamic_shape_lie_beside_each_other(target):
    m, n = T.dynamic("m, n")

    @T.prim_func
    def main(X: T.Tensor((m, n), T.float32), Y: T.Tensor((n, m), T.float32)):
        with T.Kernel(1, threads=64):
            rows = T.alloc_shared((m, n), T.float32)
            columns = T.alloc_shared((n, m), T.float16)
            counts = T.alloc_shared((T.min(n, 8),), T.int32)
            fixed = T.alloc_shared((64,), T.float32)
            T.fill(fixed, 1)
            T.clear(counts)
            T.copy(X, rows)
            T.transpose(rows, columns)
            for _ in T.Parallel(m):
                T.atomic_add(counts[0], 1)
            for j, i in T.Parallel(n, m):
                Y[j, i] = columns[j, i] + fixed[i % 64] + counts[0]

    kernel = tile.compile(main, out_idx=[1])
    for shape in ((1, 1), (3, 5), (40, 36)):
        x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        np.testing.assert_array_equal(kernel(x), x.T + 1 + shape[0])
    with pytest.raises(tile.TileError, match="rows is too large for shared memory"):
        kernel(np.zeros((300, 300), np.float32))


def test_slices_of_a_dynamic_tile_feed_gemms_and_reductions(target):
    k = T.dynamic("k")

    @T.prim_func
    def main(A: T.Tensor((16, k), T.float16), B: T.Tensor((k, 16), T.float16), Y: T.Tensor((16,))):
        with T.Kernel(1, threads=32):
            a, b = T.alloc_shared((16, k), T.float16), T.alloc_shared((k, 16), T.float16)
            c, total = T.alloc_fragment((16, 16), T.float32), T.alloc_fragment((16,), T.float32)
            T.copy(A, a)
            T.copy(B, b)
            T.clear(c)
            for step in T.serial(k // 16):
                T.gemm(a[:, step * 16 : step * 16 + 16], b[step * 16 : step * 16 + 16, :], c)
            T.reduce_sum(a, total, dim=1)
            T.reduce_sum(c, total, dim=1, clear=False)
            T.copy(total, Y)

    kernel = tile.compile(main, out_idx=[2])
    rng = np.random.default_rng(1)
    for size in (32, 35):
        a = rng.integers(-2, 3, (16, size)).astype(np.float16)
        b = rng.integers(-2, 3, (size, 16)).astype(np.float16)
        np.testing.assert_array_equal(kernel(a, b), (a[:, :32] @ b[:32]).sum(1) + a.sum(1))


def test_the_shape_of_a_tile_cannot_be_unbounded_data(target, refused):
    @T.prim_func
    def main(X: T.Tensor((4,), T.int32)):
        with T.Kernel(1, threads=32):
            held = T.alloc_shared((X[0],), T.int32)  # here
            T.fill(held, 1)
            X[1] = held[X[2]]

    with refused("must follow from the program's parameters"):
        tile.compile(main)(np.ones(4, np.int32))


def test_the_view_of_an_unused_tensor_needs_no_sizes(cpu):
    rows = T.dynamic("rows")

    @T.prim_func
    def main(W: T.Tensor((rows + 1, 4), T.float32), Y: T.Tensor((1,), T.int32)):
        words = T.view(W, (rows * 2 + 2,), T.int64)
        with T.Kernel(1, threads=1):
            T.reshape(words, (rows + 1, 2))
            Y[0] = 7

    assert tile.compile(main, out_idx=[1])(None).tolist() == [7]


def test_a_dynamic_tile_that_is_read_first_starts_as_zero(target, cold_cache):
    @T.prim_func
    def main(Y: T.Tensor((2, 8), T.int32), n: T.int32):
        with T.Kernel(2, threads=32) as bx:
            held = T.alloc_shared((n,), T.int32)
            for i in T.Parallel(n):
                held[i] += i
            T.copy(held, Y[bx, 0])

    with pytest.warns(tile.TileWarning, match="held is read before it is written"):
        y = tile.compile(main, out_idx=[0])(8)
    assert y.tolist() == [list(range(8))] * 2


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_flag_may_be_set_through_another_address(target, blocks):
    @T.prim_func
    def main(Table: T.Tensor((2,), T.ptr), Y: T.Tensor((1,), T.int32)):
        with T.Kernel(blocks, threads=64) as bx:
            tx = T.get_thread_binding()
            polled, raised = (T.make_tensor(Table[k], (1,), T.int32) for k in (0, 1))
            if tx == 0 and bx == 0:
                while T.atomic_load(polled[0]) == 0:
                    pass
                Y[0] = 7
            if tx == 32 and bx == blocks - 1:
                T.atomic_store(raised[0], 1)

    flag = np.zeros(1, np.int32)
    assert tile.compile(main, out_idx=[1])(table_of(flag, flag)).tolist() == [7]


@pytest.mark.parametrize("gpu", ["nvvm", "nvvm -arch=sm_90a"])
@pytest.mark.parametrize("target", ["nvvm"], indirect=True)
def test_copies_do_not_run_ahead_of_writes_through_an_address(target, gpu):
    @T.prim_func
    def main(Table: T.Tensor((1,), T.ptr), A: T.Tensor((256, 64), T.float16)):
        with T.Kernel(1, threads=128):
            same = T.make_tensor(Table[0], (256, 64), T.float16)
            a, c = T.alloc_shared((64, 64), T.float16), T.alloc_fragment((64, 64), T.float32)
            for k in T.Pipelined(3, num_stages=3):
                T.copy(A[k * 64, 0], a)
                T.gemm(a, a, c, clear_accum=True)
                T.copy(c, same[k * 64 + 64, 0])

    a = np.zeros((256, 64), np.float16)
    a[:64] = np.eye(64) * 2
    tile.compile(main, target=gpu)(table_of(a), a)
    assert a[::64, 0].tolist() == [2, 4, 16, 256]
