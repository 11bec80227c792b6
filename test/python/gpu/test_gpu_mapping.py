"""Tile programs on the simulator, with every check on: their results, and what they cost."""

import re

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T
import tile.sim

Policy = T.GemmWarpPolicy


@pytest.fixture(autouse=True)
def simulate(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "nvvm")


def whole_numbers(shape, dtype="float32"):
    dtype = getattr(ml_dtypes, dtype, dtype)
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def assert_ideal():
    report = tile.sim.last_report()
    assert report.shared_wavefronts == report.shared_wavefronts_ideal
    assert report.global_sectors == report.global_sectors_ideal


def matmul(
    sizes,
    tiles,
    dtype="float16",
    out="float32",
    flips=(False, False),
    threads=128,
    stages=2,
    policy=Policy.Square,
):
    def shapes(m, n, k):
        return (k, m) if flips[0] else (m, k), (n, k) if flips[1] else (k, n)

    (M, N, K), (tm, tn, tk) = sizes, tiles
    sums = "int32" if "int" in dtype else "float32"

    @T.prim_func
    def main(
        A: T.Tensor(shapes(*sizes)[0], dtype),
        B: T.Tensor(shapes(*sizes)[1], dtype),
        C: T.Tensor((M, N), out),
    ):
        with T.Kernel(T.ceildiv(M, tm), T.ceildiv(N, tn), threads=threads) as (i, j):
            a = T.alloc_shared(shapes(*tiles)[0], dtype)
            b = T.alloc_shared(shapes(*tiles)[1], dtype)
            c = T.alloc_fragment((tm, tn), sums)
            T.clear(c)
            for k in T.Pipelined(T.ceildiv(K, tk), num_stages=stages):
                left, right = shapes(i * tm, j * tn, k * tk)
                T.copy(A[left], a)
                T.copy(B[right], b)
                T.gemm(a, b, c, *flips, policy)
            T.copy(c, C[i * tm, j * tn])

    def check(kernel, sizes=sizes):
        a, b = (whole_numbers(shape, dtype) for shape in shapes(*sizes))
        left, right = (x.T if flip else x for x, flip in zip((a, b), flips, strict=True))
        expected = left.astype(np.float64) @ right.astype(np.float64)
        np.testing.assert_array_equal(kernel(a, b), expected.astype(out))

    return main, check


def run_matmul(*args, target="nvvm", **options):
    program, check = matmul(*args, **options)
    kernel = tile.compile(program, out_idx=-1, target=target)
    check(kernel)
    return kernel.get_ptx()


@pytest.mark.parametrize("flips", [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize(
    ("dtype", "instruction"),
    [
        ("float16", "k16.row.col.f32.f16"),
        ("bfloat16", "k16.row.col.f32.bf16"),
        ("float32", "k8.row.col.f32.tf32"),
        ("int8", "k32.row.col.*s8"),
        ("uint8", "k32.row.col.*u8"),
        ("float8_e4m3fn", "k32.row.col.f32.e4m3"),
        ("float8_e5m2", "k32.row.col.f32.e5m2"),
    ],
)
def test_tensor_cores(dtype, instruction, flips):
    ptx = run_matmul((48, 80, 96), (32, 48, 64), dtype, "float64", flips, target="nvvm -arch=sm_89")
    assert re.search(instruction, ptx)


@pytest.mark.parametrize(("precision", "kept"), [("tf32", 1), ("exact", 1 + 2**-11 + 2**-23)])
def test_the_precision_of_float32_factors(precision, kept):
    @T.prim_func
    def main(X: T.Tensor((2, 16, 16), "float32"), C: T.Tensor((16, 16), "float32")):
        with T.Kernel(1, threads=32):
            x = T.alloc_shared((2, 16, 16), "float32")
            c = T.alloc_fragment((16, 16), "float32")
            T.copy(X, x)
            T.gemm(x[0, :, :], x[1, :, :], c, clear_accum=True, precision=precision)
            T.copy(c, C)

    x = np.stack([np.full((16, 16), 1 + 2**-11 + 2**-23), np.eye(16)]).astype(np.float32)
    np.testing.assert_array_equal(tile.compile(main, out_idx=-1)(x), np.float32(kept))


@pytest.mark.parametrize(
    ("tiles", "dtype", "threads"),
    [
        ((1, 96, 16), "float16", 128),
        ((7, 7, 7), "float32", 32),
        ((32, 32, 16), "float16", 100),
        ((16, 16, 32), "float8_e4m3fn", 64),
        ((16, 16, 8), "float64", 64),
    ],
)
def test_other_products_fall_back(tiles, dtype, threads):
    assert "mma" not in run_matmul((20, 100, 40), tiles, dtype, threads=threads)


@pytest.mark.parametrize("policy", [Policy.Square, Policy.FullRow, Policy.FullCol])
@pytest.mark.parametrize(
    ("tiles", "threads"), [((96, 192, 16), 192), ((16, 576, 8), 96), ((32, 24, 32), 1024)]
)
def test_any_tile_and_thread_count(tiles, threads, policy):
    assert "mma" in run_matmul((*tiles[:2], 64), tiles, threads=threads, policy=policy)


@pytest.mark.parametrize("flips", [(False, False), (True, True)])
@pytest.mark.parametrize("tiles", [(64, 64, 32), (64, 96, 48), (32, 128, 64)])
def test_a_matmul_wastes_no_traffic(tiles, flips):
    ptx = run_matmul((*tiles[:2], 192), tiles, out="float16", flips=flips, stages=3)
    assert_ideal()
    assert "cp.async.cg" in ptx and "ld.shared" not in ptx and ".local" not in ptx


@pytest.mark.parametrize("stages", [1, 2, 4])
def test_pipelines_take_any_dynamic_size(stages):
    program, check = matmul(T.dynamic("m, n, k"), (32, 32, 16), stages=stages)
    kernel = tile.compile(program, out_idx=-1)
    for sizes in [(32, 32, 0), (1, 8, 8), (33, 40, 16), (40, 33, 47), (32, 32, 48), (5, 36, 100)]:
        check(kernel, sizes)


def test_stages_that_do_not_fit_are_dropped():
    ptx = run_matmul((16, 256, 256), (16, 256, 64), stages=8, target="nvvm -arch=sm_86")
    assert re.findall(r"cp.async.wait_group\s+(\d+)", ptx) == ["0"] * ptx.count("wait_group") != []


def test_too_much_shared_memory_is_refused_with_each_tile():
    program, _ = matmul((256, 256, 256), (256, 128, 192))
    tile.lower(program, target="cuda -arch=sm_80")
    sizes = r"147456.*101376.*a \(256x192 float16\) takes 98304.*b .* 49152"
    with pytest.raises(tile.TileError, match=r"(?s)test_gpu_mapping.py:\d+.*" + sizes):
        tile.lower(program, target="cuda -arch=sm_86")


def test_dead_tiles_lend_their_bytes():
    @tile.jit
    def kernel(X: T.Tensor((3, 25600), T.float32)):
        with T.Kernel(1, threads=256):
            first, second = (T.alloc_shared((25600,), T.float32) for _ in "ab")
            for row in T.serial(3):
                T.copy(X[row, :], first)
                for i in T.Parallel(25600):
                    X[row, i] = first[25599 - i]
                T.copy(X[row, :], second)
                for i in T.Parallel(25600):
                    X[row, i] = second[(i + 1) % 25600]

    x = whole_numbers((3, 25600))
    expected = np.roll(x[:, ::-1], -1, axis=1)
    kernel(x)
    np.testing.assert_array_equal(x, expected)


def test_one_product_feeds_the_next_in_registers():
    @tile.jit
    def kernel(Q: T.Tensor((64, 32), T.float16), K: T.Tensor((32, 32), T.float16)):
        Out = T.empty((64, 32), T.float32)
        with T.Kernel(1):
            q, k = T.alloc_shared((64, 32), T.float16), T.alloc_shared((32, 32), T.float16)
            scores, out = (T.alloc_fragment((64, 32), T.float32) for _ in "ab")
            weights = T.alloc_fragment((64, 32), T.float16)
            T.copy(Q, q)
            T.copy(K, k)
            T.gemm(q, k, scores, transpose_B=True, clear_accum=True)
            T.copy(scores, weights)
            T.gemm(weights, k, out, clear_accum=True)
            T.copy(out, Out)
        return Out

    q, k = whole_numbers((64, 32)), whole_numbers((32, 32))
    np.testing.assert_array_equal(kernel(q.astype("f2"), k.astype("f2")), q @ k.T @ k)
    assert kernel.compile().get_kernel_source().count("bar.sync") == 1


def test_a_loop_that_fills_a_factor_suits_its_swizzle():
    @tile.jit
    def kernel(X: T.Tensor((128, 64), T.float16), Scale: T.Tensor((128,), T.float16)):
        Y = T.empty((128, 128), T.float32)
        with T.Kernel(1):
            x, scaled = (T.alloc_shared((128, 64), T.float16) for _ in "ab")
            y = T.alloc_fragment((128, 128), T.float32)
            T.copy(X, x)
            for i, j in T.Parallel(128, 64):
                scaled[i, j] = x[i, j] * Scale[i]
            T.gemm(x, scaled, y, transpose_B=True, clear_accum=True)
            T.copy(y, Y)
        return Y

    x, scale = whole_numbers((128, 64)), whole_numbers((128,))
    np.testing.assert_array_equal(kernel(x.astype("f2"), scale.astype("f2")), x @ x.T * scale)
    report = tile.sim.last_report()
    assert report.shared_wavefronts == report.shared_wavefronts_ideal


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("scope", ["shared", "fragment"])
def test_a_transpose_wastes_no_traffic(dtype, scope):
    @tile.jit
    def kernel(X: T.Tensor((64, 128), dtype)):
        Y = T.empty((128, 64), dtype)
        with T.Kernel(2) as bx:
            piece = getattr(T, f"alloc_{scope}")((64, 64), dtype)
            T.copy(X[0, bx * 64], piece)
            for i, j in T.Parallel(64, 64):
                Y[bx * 64 + i, j] = piece[j, i]
        return Y

    x = whole_numbers((64, 128), dtype)
    np.testing.assert_array_equal(kernel(x), x.T)
    assert_ideal()


@pytest.mark.parametrize("threads", [32, 96, 1024, 50])
@pytest.mark.parametrize("shape", [(1, 576), (7, 96), (192, 7), (5, 1)])
def test_reductions_and_scans_of_any_shape(shape, threads):
    rows, columns = shape

    @tile.jit
    def kernel(X: T.Tensor(shape, T.float32)):
        with T.Kernel(1, threads=threads):
            x = T.alloc_fragment(shape, T.float32)
            sums, peaks = (
                T.alloc_fragment((rows,), T.float32),
                T.alloc_shared((columns,), T.float32),
            )
            T.copy(X, x)
            T.reduce_sum(x, sums, dim=1)
            T.reduce_max(x, peaks, dim=0)
            for i, j in T.Parallel(rows, columns):
                x[i, j] += sums[i] - peaks[j]
            T.cumsum(x, dim=1, reverse=True)
            T.copy(x, X)

    x = whole_numbers(shape)
    expected = (x + x.sum(1, keepdims=True) - x.max(0))[:, ::-1].cumsum(1)[:, ::-1]
    kernel(x)
    np.testing.assert_array_equal(x, expected)


def test_a_reduction_into_part_of_a_shared_tile_touches_only_that():
    @tile.jit
    def kernel(X: T.Tensor((8, 64), T.float32), row: T.int32):
        Y = T.empty((8,), T.float32)
        with T.Kernel(1):
            x, sums = T.alloc_fragment((8, 64), T.float32), T.alloc_shared((2, 8), T.float32)
            T.copy(X, x)
            T.reduce_sum(x, sums[row & 1, :], dim=1)
            T.copy(sums[row & 1, :], Y)
        return Y

    x = whole_numbers((8, 64))
    np.testing.assert_array_equal(kernel(x, 1), x.sum(1))
    assert "atom" not in kernel.compile().get_ptx()


@pytest.mark.parametrize(
    ("shape", "threads"), [((4, 8, 32), 128), ((1, 2, 512), 256), ((3, 5, 24), 96), ((2, 3, 7), 50)]
)
def test_groups_of_a_reshaped_fragment(shape, threads):
    rows, groups, size = shape

    @tile.jit
    def kernel(X: T.Tensor((rows, groups * size), T.float32)):
        with T.Kernel(1, threads=threads):
            x, sums = (
                T.alloc_fragment(X.shape, T.float32),
                T.alloc_fragment((rows, groups), T.float32),
            )
            T.copy(X, x)
            T.reduce_sum(T.reshape(x, shape), sums, dim=2)
            for i, j in T.Parallel(rows, groups * size):
                X[i, j] = x[i, j] - sums[i, j // size]

    x = whole_numbers(shape)
    expected = x - x.sum(2, keepdims=True)
    kernel(x.reshape(rows, -1))
    np.testing.assert_array_equal(x, expected)
    if size == 32:
        assert tile.sim.last_report().shared_wavefronts == 0


def test_a_factor_may_be_a_view_of_bytes():
    @tile.jit
    def kernel(X: T.Tensor((16, 32), T.uint8)):
        Y = T.empty((16, 16), T.float32)
        with T.Kernel(1, threads=32):
            raw, y = T.alloc_shared((16, 32), T.uint8), T.alloc_fragment((16, 16), T.float32)
            T.copy(X, raw)
            x = T.view(raw, (16, 16), T.float16)
            T.gemm(x, x, y, clear_accum=True)
            T.copy(y, Y)
        return Y

    x = whole_numbers((16, 16))
    np.testing.assert_array_equal(kernel(x.astype("f2").view(np.uint8)), x @ x)


def test_an_iteration_has_its_effects_once_where_threads_repeat_it():
    @tile.jit
    def kernel(X: T.Tensor((4, 256), T.int32), Seen: T.Tensor((2, 4), T.int32)):
        with T.Kernel(1):
            x, sums = T.alloc_fragment((4, 256), T.int32), T.alloc_fragment((4,), T.int32)
            T.copy(X, x)
            T.reduce_sum(x, sums, dim=1)
            for i in T.Parallel(4):
                sums[i] += 1
                T.atomic_add(Seen[0, i], sums[i])
            for i in T.Parallel(4):
                sums[i] += T.atomic_add(Seen[1, i], 1, return_prev=True)
            for i, j in T.Parallel(4, 256):
                X[i, j] = x[i, j] + sums[i]

    x, seen = whole_numbers((4, 256), "int32"), np.full((2, 4), 10, np.int32)
    sums = x.sum(1) + 1
    expected = x + sums[:, None] + 10
    kernel(x, seen)
    np.testing.assert_array_equal(x, expected)
    np.testing.assert_array_equal(seen, [sums + 10, [11] * 4])


def test_teams_of_warps_meet_at_named_barriers():
    @tile.jit
    def kernel(X: T.Tensor((4, 32, 32), T.float16)):
        Y = T.empty((32, 32), T.float32)
        with T.Kernel(1, threads=192):
            x, total = T.alloc_shared((32, 32), T.float16), T.alloc_fragment((32, 32), T.float32)
            if T.get_thread_binding() < 64:
                for k in T.serial(4):
                    T.copy(X[k, :, :], x)
                    T.sync_threads(1, 192)
                    T.sync_threads(2, 192)
            else:
                T.clear(total)
                for _ in T.serial(4):
                    T.sync_threads(1, 192)
                    T.gemm(x, x, total)
                    T.sync_threads(2, 192)
                T.copy(total, Y)
        return Y

    x = whole_numbers((4, 32, 32))
    np.testing.assert_array_equal(kernel(x.astype("f2")), (x @ x).sum(0))


@pytest.mark.parametrize("count", [0, 1, 40, 128])
def test_collectives_after_some_threads_have_returned(count):
    @tile.jit
    def kernel(X: T.Tensor((200,), T.float32), n: T.int32):
        with T.Kernel(1):
            thread, x = T.get_thread_binding(), T.alloc_shared((200,), T.float32)
            if thread >= n:
                T.thread_return()
            T.copy(X, x)
            X[thread] = x[199 - thread]

    x = whole_numbers((200,))
    expected = np.concatenate([x[::-1][:count], x[count:]])
    kernel(x, count)
    np.testing.assert_array_equal(x, expected)
