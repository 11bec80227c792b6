"""Short vectors, arithmetic on pairs, and wide loads and stores."""

import re

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of the narrow floats)
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_arithmetic_on_pairs(target, dtype):
    @tile.jit
    def kernel(X: T.Tensor((3, 64), dtype)):
        Y = T.empty((8, 64), dtype)
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            at = T.Ramp(t * 2, 1, 2)
            a, b = X[0, at], T.dtype(f"{dtype}x2")(X[1, t * 2], X[1, t * 2 + 1])
            for row, function in enumerate([T.add2, T.sub2, T.mul2, T.max2, T.min2]):
                Y[row, at] = function(a, b)
            Y[5, t * 2 : t * 2 + 2] = T.fma2(a, b, X[2, t * 2 : t * 2 + 2])
            Y[6, at] = T.if_then_else(t < 16, T.abs2(a), -b)
            Y[7, at] = T.shfl_xor(T.Shuffle([a, b], [3, 0]), 1)
        return Y

    x = rng.standard_normal((3, 64)).astype(dtype)
    a, b, c = x.astype(np.float64)
    chosen = np.where(np.arange(64) < 32, abs(a), -b)
    swapped = np.stack([b[1::2], a[::2]], 1)[np.arange(32) ^ 1].ravel()
    exact = [a + b, a - b, a * b, np.maximum(a, b), np.minimum(a, b), a * b + c, chosen, swapped]
    np.testing.assert_array_equal(kernel(x), np.array(exact).astype(dtype))


@pytest.mark.parametrize("vector", ["float16x2", "float32x2", "float32x4", "int8x4", "int8x16"])
def test_tiles_variables_and_views_of_vectors(target, vector):
    dtype, lanes = vector.split("x")[0], T.dtype(vector).lanes

    @tile.jit
    def kernel(X: T.Tensor((4, 32 * lanes), dtype)):
        Y = T.empty((2, 32 * lanes), dtype)
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            rows = T.alloc_shared((4, 32), vector)
            T.copy(T.view(X, (4, 32), vector), rows)
            total = T.alloc_var(vector)
            for row in T.serial(4):
                total += rows[row, 31 - t]
            before = total
            total = total + total
            held = T.alloc_local((2,), vector)
            T.clear(held)
            held[1] = before
            T.view(Y, (2, 32), vector)[0, t] = total
            for lane in T.unroll(lanes):
                Y[1, t * lanes + lane] = T.view(held, (2, lanes), dtype)[1, lane]
        return Y

    x = rng.integers(-9, 9, (4, 32 * lanes)).astype(dtype)
    total = x.sum(0).reshape(32, lanes)[::-1].ravel()
    np.testing.assert_array_equal(kernel(x), [2 * total, total])


def test_casts_convert_each_lane_and_reinterpreting_keeps_the_bits(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.uint32)):
        Y, Z = T.empty((32, 2), T.float32), T.empty((32, 8), T.int32)
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            Y[t, :] = T.cast(T.reinterpret(X[t], T.bfloat16x2), T.float32x2)
            Z[t, :] = T.reinterpret(T.reinterpret(X[t], T.uint8x4), T.int4x8)
        return Y, Z

    halves = rng.standard_normal((32, 2)).astype("bfloat16")
    words = halves.view(np.uint32)
    y, z = kernel(words.ravel())
    np.testing.assert_array_equal(y, halves.astype(np.float32))
    np.testing.assert_array_equal(z, words.view(np.int32) << np.arange(28, -4, -4, np.int32) >> 28)


@pytest.mark.parametrize(
    ("dtype", "bits"), [("float32", 32), ("int8", 64), ("float16", 128), ("float64", 256)]
)
def test_wide_accesses_move_bits_under_a_predicate(target, dtype, bits):
    count = bits // T.dtype(dtype).bits
    load, store = getattr(T, f"ldg{bits}"), getattr(T, f"stg{bits}")

    @tile.jit
    def kernel(X: T.Tensor((32, count), dtype), Y: T.Tensor((bits * 2, 2), T.uint8)):
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            # The rows of Y are shorter than an access.
            store(Y[t * (bits // 16), 0], load(X[31 - t, :], pred=t % 3 != 0), pred=t < 30)

    x = rng.integers(1, 100, (32, bits // 8), np.uint8)
    y = np.full((bits * 2, 2), 255, np.uint8)
    kernel(x.view(dtype), y)
    expected = x[::-1].copy()
    expected[::3], expected[30:] = 0, 255
    np.testing.assert_array_equal(y.ravel(), expected.ravel())


def test_a_wide_access_is_one_instruction_on_a_gpu(target):
    @tile.jit
    def kernel(X: T.Tensor((512,), T.float16)):
        Y = T.empty((512,), T.float16)
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            staged = T.alloc_shared((512,), T.float16)
            T.sts128(staged[t * 8], T.ldg128(X[t * 8]))
            T.stg128(Y[t * 8], T.lds128(staged[(63 - t) * 8]))
        return Y

    x = rng.standard_normal(512).astype(np.float16)
    np.testing.assert_array_equal(kernel(x), x.reshape(64, 8)[::-1].ravel())
    if target in ("cuda", "nvvm"):
        aligned = kernel.compile(x).get_ptx().split(".entry")[1]
        accesses = re.findall(r"\b(?:ld|st)\.(?:global|shared)\S*", aligned)
        assert len(accesses) == 4
        assert all(re.search(r"v4\.\w32|v2\.\w64", access) for access in accesses)


MISUSES = {
    "cannot combine vectors of 2 and 4 lanes": lambda X: X[T.Ramp(0, 1, 2)] + T.Broadcast(1, 4),
    "expects one of float16x2.*but got float32": lambda X: T.add2(X[0], X[1]),
    "expects lanes from 0 to 1": lambda X: T.extract_lane(X[0:2], 2),
    "cannot convert 2 lanes to float32": lambda X: T.float32(T.Broadcast(X[0], 2)),
    r"cannot reinterpret float32x2 \(64 bits\)": lambda X: T.reinterpret(X[0:2], T.int32),
    "expects a value of 64 bits": lambda X: T.stg64(X[0], X[1]),
    "expects a place in a shared tile": lambda X: T.lds32(X[0]),
    "an atomic cannot update": lambda X: T.atomic_add(T.view(X, (4,), T.float32x2)[0], 1),
    "holds vectors": lambda X: T.cumsum(T.alloc_shared((4,), T.float32x2)),
    "takes no vector": lambda X: T.warp_reduce_sum(T.Broadcast(X[0], 2)),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuses_are_refused(message):
    with pytest.raises(tile.TileError, match=message):

        @T.prim_func
        def main(X: T.Tensor((8,), T.float32)):
            with T.Kernel(1):
                MISUSES[message](X)


def test_a_wide_access_may_run_into_the_next_row_but_not_start_there(target):
    n = T.dynamic("n")

    @T.prim_func
    def main(X: T.Tensor((8, 2), T.int32), Y: T.Tensor((2, n), T.int32)):
        with T.Kernel(1, threads=4):
            t = T.get_thread_binding()
            T.stg128(Y[0, t * 4], T.ldg128(X[0, 0]))

    y = np.zeros((2, 8), np.int32)
    tile.compile(main)(np.arange(1, 17, dtype=np.int32).reshape(8, 2), y)
    assert y.tolist() == [[1, 2, 3, 4] * 2, [0] * 8]


def test_a_pointer_with_an_offset_keeps_vectors_and_safe_values(cpu):
    @T.prim_func
    def main(X: T.Tensor((2, 8), T.int32), Y: T.Tensor((8,), T.int32)):
        pairs = T.view(X, (2, 4), T.int32x2)
        with T.Kernel(1, threads=1):
            T.annotate_safe_value({X: 7})
            T.stg128(Y[0], T.ldg128(T.access_ptr(pairs, offset=6)))
            T.stg128(Y[4], T.ldg128(T.access_ptr(X, offset=16)))

    y = tile.compile(main, out_idx=[1])(np.arange(16, dtype=np.int32).reshape(2, 8))
    assert y.tolist() == [12, 13, 14, 15, 7, 7, 7, 7]


def test_each_lane_may_choose_for_itself(cpu):
    @T.prim_func
    def main(X: T.Tensor((4,), T.int32)):
        with T.Kernel(1, threads=1):
            v = X[T.Ramp(0, 1, 4)]
            X[0:4] = T.if_then_else(v > 2, v * 2, -v)

    x = np.int32([1, 5, 2, 3])
    tile.compile(main)(x)
    assert x.tolist() == [-1, 10, -2, 6]
