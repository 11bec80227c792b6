"""Loads by TMA, in rings and outside them, against NumPy on the simulator."""

import re

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("simulated")

LOAD = "cp.async.bulk.tensor"
ONE_PARTITION = "specialize,tma-store"


def build(func, target="nvvm", disable=ONE_PARTITION, **options):
    return tile.compile(func, target=f"{target} -arch=sm_90a -disable={disable}", **options)


def uses_tma(kernel):
    return any(
        LOAD in line and "mbarrier" in line for line in kernel.get_kernel_source().splitlines()
    )


def integers(seed, shape, dtype="float16"):
    return np.random.default_rng(seed).integers(1, 5, shape).astype(dtype)


def window(x, origin, extents):
    """The box of `x` from `origin` on, with zeros outside `x`."""
    result = np.zeros(extents, x.dtype)
    inside = [
        (max(start, 0), min(start + extent, size))
        for start, extent, size in zip(map(int, origin), extents, x.shape, strict=True)
    ]
    if all(low < high for low, high in inside):
        place = [
            slice(low - int(start), high - int(start))
            for (low, high), start in zip(inside, origin, strict=True)
        ]
        result[tuple(place)] = x[tuple(slice(*span) for span in inside)]
    return result


def boxes(shape, extents, dtype, stages, trips, index="int32", threads=64, **hints):
    """Copies out the boxes whose origins a table gives, with the last counted in 16 bytes."""
    kept = tuple(extent for extent in extents if extent != 1)
    lanes = 16 // np.dtype(dtype).itemsize

    @T.prim_func
    def main(
        X: T.Tensor(shape, dtype),
        At: T.Tensor((trips, len(shape)), index),
        Y: T.Tensor((trips, *kept), dtype),
    ):
        with T.Kernel(1, threads=threads):
            box = T.alloc_shared(kept, dtype)
            for k in T.Pipelined(trips, num_stages=stages):
                origin = [At[k, dim] for dim in range(len(shape))]
                origin[-1] *= lanes
                place = [slice(at, at + n) for at, n in zip(origin, extents, strict=True)]
                T.copy(X[tuple(place)], box, **hints)
                T.copy(box, Y[(k, *[slice(None)] * len(kept))])

    return main


def check_boxes(kernel, x, at, extents):
    origins = at.copy()
    origins[:, -1] *= 16 // x.itemsize
    found = kernel(x, at)
    expected = np.stack([window(x, origin, extents) for origin in origins])
    np.testing.assert_array_equal(found, expected.reshape(found.shape))


# Every swizzle and none, every size of element, ranks 1 to 5, and tiles of several boxes.
BOXES = [
    ((70, 136), (16, 64), "float16"),
    ((70, 136), (24, 160), "float16"),
    ((33, 48), (8, 96), "int8"),
    ((40, 44), (8, 12), "float32"),
    ((21, 10), (16, 16), "float64"),
    ((9, 72), (4, 48), "int16"),
    ((3, 600), (3, 320), "int32"),
    ((1000,), (768,), "float32"),
    ((400, 32), (264, 16), "float16"),
    ((2, 37, 3, 64), (1, 16, 1, 64), "float16"),
    ((5, 20, 32), (2, 8, 32), "float32"),
    ((3, 12, 40), (2, 8, 64), "float32"),
    ((2, 3, 2, 9, 32), (2, 1, 1, 8, 32), "uint8"),
]


def check_random_boxes(seed, shape, extents, dtype, target, disable=ONE_PARTITION):
    rng = np.random.default_rng(seed)
    stages, trips = 1 + seed % 4, int(rng.integers(4, 8))
    threads = int(rng.choice([16, 32, 80, 128]))
    x = rng.integers(1, 100, shape).astype(dtype)
    scale = np.array([1] * (len(shape) - 1) + [16 // x.itemsize])
    reach = np.array(extents) // 2
    at = rng.integers(-reach, np.array(shape) - reach // 2, (trips, len(shape))) // scale
    func = boxes(shape, extents, dtype, stages, trips, threads=threads)
    kernel = build(func, target, disable, out_idx=2)
    assert uses_tma(kernel)
    check_boxes(kernel, x, at.astype(np.int32), extents)


@pytest.mark.parametrize("seed", range(len(BOXES)))
def test_boxes_from_a_table(seed):
    check_random_boxes(seed, *BOXES[seed], "nvvm")


@pytest.mark.parametrize("seed", [1, 7, 12])
def test_boxes_on_both_back_ends(seed, target):
    check_random_boxes(seed + 1, *BOXES[seed], target)


@pytest.mark.parametrize("seed", range(len(BOXES)))
def test_boxes_with_producers_and_bulk_stores_allowed(seed):
    check_random_boxes(seed + 2, *BOXES[seed], "nvvm", disable="multicast")


@pytest.mark.parametrize(
    ("index", "rows"),
    [
        ("int32", [2**31 - 1, 2**31 - 260, -(2**31), -300, 3]),
        ("int64", [2**32, 2**32 - 4, 2**31 - 1, -(2**32) + 1, 2**40 + 2, -5]),
    ],
)
def test_an_index_that_would_wrap_reads_zeros(index, rows):
    shape, extents = (300, 16), (512, 16)
    kernel = build(boxes(shape, extents, "float16", 2, len(rows), index), out_idx=2)
    assert uses_tma(kernel)
    at = np.array([[row, 0] for row in rows], index)
    check_boxes(kernel, integers(0, shape), at, extents)


def test_an_eviction_policy_becomes_a_cache_hint(target):
    func = boxes((16, 64), (8, 64), "float16", 2, 2, eviction_policy="evict_first")
    kernel = build(func, target, out_idx=2)
    assert "L2::cache_hint" in kernel.get_kernel_source()
    check_boxes(kernel, integers(0, (16, 64)), np.array([[0, 0], [9, 1]], np.int32), (8, 64))


def matmul(stages):
    m, k = T.dynamic("m"), T.dynamic("k")

    @T.prim_func
    def main(
        A: T.Tensor((m, k), "float16"),
        B: T.Tensor((k, 136), "float16"),
        C: T.Tensor((m, 136), "float32"),
    ):
        with T.Kernel(T.ceildiv(m, 64), 2, threads=128) as (row, column):
            a = T.alloc_shared((64, 32), "float16")
            b = T.alloc_shared((32, 128), "float16")
            c = T.alloc_fragment((64, 128), "float32")
            T.clear(c)
            for step in T.Pipelined(T.ceildiv(k, 32), num_stages=stages):
                T.copy(A[row * 64, step * 32], a)
                T.copy(B[step * 32, column * 128], b)
                T.gemm(a, b, c)
            T.copy(c, C[row * 64, column * 128])

    return main


@pytest.mark.parametrize(
    ("stages", "disable"), [(3, ONE_PARTITION), (2, f"{ONE_PARTITION},wgmma"), (0, ONE_PARTITION)]
)
def test_a_matmul_of_any_size(stages, disable, target):
    kernel = build(matmul(stages), target, disable, out_idx=2)
    assert uses_tma(kernel)
    # No tensor map can describe the last two.
    for m, k in [(70, 232), (5, 8), (64, 64), (9, 35), (3, 0)]:
        a, b = integers(m, (m, k)), integers(k, (k, 136))
        np.testing.assert_array_equal(kernel(a, b), a.astype(np.float32) @ b)


@pytest.mark.parametrize("disable", [ONE_PARTITION, f"{ONE_PARTITION},wgmma"])
@pytest.mark.parametrize("stages", [2, 3])
def test_rings_and_lone_loads_in_an_outer_loop(stages, disable):
    """Each job has its own number of trips, and skips some. One producer needs cp.async."""

    @T.prim_func
    def main(
        Trips: T.Tensor((6,), "int32"),
        Q: T.Tensor((6, 64, 32), "float16"),
        K: T.Tensor((7, 32, 32), "float16"),
        V: T.Tensor((7, 32, 32), "float16"),
        Bias: T.Tensor((7, 64, 32), "float32"),
        Y: T.Tensor((6, 64, 32), "float32"),
    ):
        with T.Kernel(1, threads=128):
            q = T.alloc_shared((64, 32), "float16")
            keys = T.alloc_shared((32, 32), "float16")
            values = T.alloc_shared((32, 32), "float16")
            bias = T.alloc_shared((64, 32), "float32")
            y = T.alloc_fragment((64, 32), "float32")
            for job in T.serial(6):
                T.copy(Q[job, :, :], q)
                T.clear(y)
                for k in T.Pipelined(Trips[job], num_stages=stages):
                    T.copy(K[k, :, :], keys)
                    T.copy(Bias[k, :, :], bias, disable_tma=True)
                    T.gemm(q, keys, y)
                    if (job + k) % 3 != 0:
                        T.copy(V[k, :, :], values)
                        T.gemm(q, values, y, transpose_B=True)
                    for i, j in T.Parallel(64, 32):
                        y[i, j] += bias[i, j]
                T.copy(y, Y[job, :, :])

    trips = np.array([1, 0, 7, 2, 4, 3], np.int32)
    q, k, v = integers(0, (6, 64, 32)), integers(1, (7, 32, 32)), integers(2, (7, 32, 32))
    bias = integers(3, (7, 64, 32), "float32")
    expected = np.zeros((6, 64, 32), np.float32)
    for job in range(6):
        for trip in range(trips[job]):
            both = k[trip] + (v[trip].T if (job + trip) % 3 else 0)
            expected[job] += q[job].astype(np.float32) @ both + bias[trip]
    kernel = build(main, disable=disable, out_idx=5)
    assert uses_tma(kernel)
    assert re.search(r"cp\.async\.c[ag]", kernel.get_ptx())
    np.testing.assert_array_equal(kernel(trips, q, k, v, bias), expected)


@pytest.mark.parametrize("has_ring", [False, True])
def test_loads_in_partitions(has_ring):
    """One partition has a loop of its own. The other loads a tile that the whole block reads."""

    @T.prim_func
    def main(X: T.Tensor((5, 8, 64), "float32"), Y: T.Tensor((6, 8, 64), "float32")):
        with T.Kernel(1, threads=128):
            own = T.alloc_shared((8, 64), "float32")
            common = T.alloc_shared((8, 64), "float32")
            if T.get_thread_binding() >= 64:
                for k in T.Pipelined(5, num_stages=2):
                    T.copy(X[k, :, :], own)
                    for i, j in T.Parallel(8, 64):
                        Y[k, i, j] = own[7 - i, 63 - j]
                if not has_ring:
                    T.copy(own[7, :], Y[4, 7, :])
            else:
                for k in T.Pipelined(3, num_stages=2):
                    T.copy(X[k, :, :], common)
            T.copy(common, Y[5, :, :])

    x = np.arange(5 * 8 * 64, dtype=np.float32).reshape(5, 8, 64)
    kernel = build(main, out_idx=1)
    assert uses_tma(kernel)
    expected = np.concatenate([x[:, ::-1, ::-1], x[2:3]])
    if not has_ring:
        expected[4, 7] = x[4, 7]
    np.testing.assert_array_equal(kernel(x), expected)


@pytest.mark.parametrize("disable", [ONE_PARTITION, f"{ONE_PARTITION},wgmma"])
def test_a_load_that_only_some_trips_make_in_a_loop_that_ends_early(disable):
    @T.prim_func
    def main(
        X: T.Tensor((9, 64, 16), "float16"),
        Stop: T.Tensor((9,), "int32"),
        Y: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            rows = T.alloc_shared((64, 16), "float16")
            y = T.alloc_fragment((64, 64), "float32")
            T.clear(y)
            for k in T.Pipelined(9, num_stages=2):
                if k % 3 == 0:
                    T.copy(X[k, :, :], rows)
                if Stop[k] != 0:
                    T.loop_break()
                T.gemm(rows, rows, y, transpose_B=True)
            T.copy(y, Y)

    x = integers(0, (9, 64, 16))
    kernel = build(main, disable=disable, out_idx=2)
    assert uses_tma(kernel)
    for stop in (0, 6, 8):
        used = x[np.arange(stop) // 3 * 3].astype(np.float32)
        found = kernel(x, (np.arange(9) == stop).astype(np.int32))
        np.testing.assert_array_equal(found, np.einsum("tik,tjk->ij", used, used))


def test_a_call_may_be_in_place():
    @T.prim_func
    def main(X: T.Tensor((64, 64), "float32"), Y: T.Tensor((64, 64), "float32")):
        with T.Kernel(2, threads=64) as block:
            rows = T.alloc_shared((8, 64), "float32")
            for k in T.Pipelined(4, num_stages=3):
                T.copy(X[block * 32 + k * 8, 0], rows)
                for i, j in T.Parallel(8, 64):
                    Y[block * 32 + k * 8 + i, j] = rows[i, 63 - j]

    x = np.arange(4096, dtype=np.float32).reshape(64, 64)
    expected = x[:, ::-1].copy()
    kernel = build(main)
    assert uses_tma(kernel)
    kernel(x, x)
    np.testing.assert_array_equal(x, expected)


def test_elements_of_four_bits_are_loaded_through_a_view_of_their_bytes():
    @T.prim_func
    def main(X: T.Tensor((24, 128), "int4"), Y: T.Tensor((24, 64), "uint8")):
        codes = T.view(X, (24, 64), "uint8")
        with T.Kernel(1, threads=64):
            rows = T.alloc_shared((8, 64), "uint8")
            for k in T.Pipelined(3, num_stages=2):
                T.copy(codes[k * 8, 0], rows)
                T.copy(rows, Y[k * 8, 0])

    x = np.random.default_rng(0).integers(0, 256, (24, 64), np.uint8)
    kernel = build(main, out_idx=1)
    assert uses_tma(kernel)
    np.testing.assert_array_equal(kernel(x), x)


def test_a_kernel_that_fills_shared_memory_loads_with_its_threads(capsys):
    @T.prim_func
    def main(X: T.Tensor((8, 32), "float32"), Y: T.Tensor((8, 32), "float32")):
        with T.Kernel(1, threads=128):
            rows = T.alloc_shared((8, 32), "float32")
            rest = T.alloc_shared((226, 256), "float32")
            T.fill(rest, 1)
            for _ in T.Pipelined(2, num_stages=2):
                T.copy(X, rows)
            for i, j in T.Parallel(8, 32):
                Y[i, j] = rows[7 - i, j] + rest[i, j]

    x = integers(0, (8, 32), "float32")
    kernel = build(main, out_idx=1, verbose=True)
    np.testing.assert_array_equal(kernel(x), x[::-1] + 1)
    assert not uses_tma(kernel)
    assert "no room for a memory barrier" in capsys.readouterr().err


def test_a_copy_of_elements_of_four_bits_says_why_it_has_no_tma(capsys):
    @T.prim_func
    def main(X: T.Tensor((24, 128), "int4"), Y: T.Tensor((24, 128), "int8")):
        with T.Kernel(1, threads=64):
            rows = T.alloc_shared((8, 128), "int4")
            for k in T.Pipelined(3, num_stages=2):
                T.copy(X[k * 8, 0], rows)
                T.copy(rows, Y[k * 8, 0])

    assert not uses_tma(build(main, verbose=True))
    assert "does not use TMA: it moves elements of 4 bits" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", ["bool", "uint16"])
def test_a_strided_tensor_to_a_tile_with_a_dimension_of_one(dtype):
    @T.prim_func
    def main(X: T.StridedTensor((20, 29), (48, 1), dtype), Y: T.Tensor((24, 32), dtype)):
        with T.Kernel(1, threads=64):
            rows = T.alloc_shared((1, 8, 32), dtype)
            for k in T.Pipelined(3, num_stages=2):
                T.copy(X[k * 8 : k * 8 + 8, 0:32], rows[0, :, :])
                for i, j in T.Parallel(8, 32):
                    Y[k * 8 + i, j] = rows[0, i, j]

    x = np.random.default_rng(0).integers(0, 3, (20, 48)).astype(dtype)[:, :29]
    kernel = build(main, out_idx=1)
    assert uses_tma(kernel)
    np.testing.assert_array_equal(kernel(x), window(x, (0, 0), (24, 32)))
