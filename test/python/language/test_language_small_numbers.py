"""Types of 4 bits, random numbers, and operations that are loops over simpler ones."""

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


def pack(values):
    codes = values.view(np.uint8) & 15
    return codes[..., ::2] | codes[..., 1::2] << 4


@pytest.mark.parametrize("dtype", ["int4", "uint4", "float4_e2m1fn"])
def test_four_bit_tensors_are_packed_and_convert_as_ml_dtypes_does(target, dtype):
    @tile.jit
    def convert(X, Codes):
        N = T.const("N")
        Codes: T.Tensor((2, N), dtype)
        X: T.Tensor((2, N), T.float32)
        Copied, Stored = T.empty((2, N), dtype), T.empty((2, N), dtype)
        Values = T.empty((2, N), T.float32)
        with T.Kernel(2, threads=32) as row:
            narrow = T.alloc_fragment((N,), dtype)
            T.copy(X[row, :], narrow)
            T.copy(narrow, Copied[row, 0])
            T.copy(Codes[row, :], Values[row, :])
            for i in T.Parallel(N):
                Stored[row, i] = X[row, i]
        return Copied, Stored, Values

    x = np.arange(-64, 64, dtype=np.float32).reshape(2, 64) / 8
    x = x if dtype.startswith("float") else np.trunc(x * 3)
    narrow = getattr(ml_dtypes, dtype)
    codes = (np.arange(128, dtype=np.uint8) % 16).reshape(2, 64)
    copied, stored, values = convert(x, pack(codes).view(np.int8))
    expected = pack(x.astype(narrow) if dtype.startswith("float") else x.astype(np.int8))
    np.testing.assert_array_equal([copied, stored], [expected, expected])
    np.testing.assert_array_equal(values, codes.view(narrow).astype(np.float32))


def test_a_product_of_int4_tiles(target):
    @tile.jit
    def product(A, B):
        A: T.Tensor((16, 64), T.int4)
        B: T.Tensor((16, 64), T.int4)
        C = T.empty((16, 16), T.int32)
        with T.Kernel(1, threads=32):
            a, b = T.alloc_shared((16, 64), T.int4), T.alloc_shared((16, 64), T.int4)
            c = T.alloc_fragment((16, 16), T.int32)
            T.async_copy(A, a)
            T.async_copy(B, b)
            T.ptx_commit_group()
            T.ptx_wait_group(0)
            T.gemm(a, b, c, transpose_B=True, clear_accum=True)
            T.copy(c, C)
        return C

    a, b = rng.integers(-8, 8, (2, 16, 64), np.int8)
    np.testing.assert_array_equal(product(pack(a), pack(b)), a.astype(int) @ b.T)


def test_random_bits_are_those_of_philox(target):
    @tile.jit
    def draw(seed: T.uint64, sequence: T.uint64, offset: T.uint64):
        Bits = T.empty((4,), T.uint32)
        with T.Kernel(1, threads=1):
            T.rng_init(seed, sequence, offset)
            for i in range(4):
                Bits[i] = T.rng_rand()
        return Bits

    # What cuRAND gives.
    assert draw(0, 0, 0).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    bits = draw(42 << 40 | 7, 3 << 33 | 5, 1 << 35 | 2)
    assert bits.tolist() == [0xEF1CD11C, 0x86F7E734, 0x1C18DBC6, 0x7A03F744]


@pytest.mark.filterwarnings("error::tile.TileWarning")
def test_random_floats_have_their_distributions(cpu):
    @tile.jit
    def draw():
        Out = T.empty((4, 64, 256), T.float64)
        with T.Kernel(2, threads=32) as block:
            T.rng_init(1)
            row = block * 32 + T.get_thread_binding()
            for i in range(256):
                for kind, bits in enumerate([32, 64]):
                    Out[kind, row, i] = T.rng_rand_float(bits)
                    Out[2 + kind, row, i] = T.rng_rand_float(bits, "normal")
        return Out

    out = draw().reshape(4, -1)
    assert out[:2].min() > 0 and out[:2].max() <= 1 and len(np.unique(out[3])) == out[3].size
    np.testing.assert_allclose(out.mean(1), [0.5, 0.5, 0, 0], atol=0.03)
    np.testing.assert_allclose(out.var(1), [1 / 12, 1 / 12, 1, 1], rtol=0.04)


def test_patches_transposes_and_dot_products(target):
    @tile.jit
    def rearrange(Image):
        Image: T.Tensor((2, 5, 5, 4), T.int8)
        Patches, Dots = T.empty((36, 18), T.int8), T.empty((18,), T.int32)
        with T.Kernel(1, threads=32):
            tx = T.get_thread_binding()
            patches = T.alloc_shared((18, 36), T.int8)
            T.im2col(Image, patches, 0, 0, 3, 2, 1, 1)
            T.transpose(patches, Patches)
            if tx < 18:
                total = T.alloc_var(T.int32, T.any_of(patches[tx, 0:4]))
                T.dp4a(patches[tx, 16], patches[tx, 20], total)
                Dots[tx] = total
        return Patches, Dots

    image = rng.integers(-128, 128, (2, 5, 5, 4), np.int8)
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2]
    expected = np.moveaxis(windows, 3, -1).reshape(18, 36).astype(int)
    patches, dots = rearrange(image)
    np.testing.assert_array_equal(patches, expected.T)
    products = (expected[:, 16:20] * expected[:, 20:24]).sum(1)
    np.testing.assert_array_equal(dots, products + expected[:, :4].any(1))
