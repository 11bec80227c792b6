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


def test_four_bit_tensors_with_dynamic_sizes_and_strides(target):
    @tile.jit
    def widen(Page):
        n, pitch = T.dynamic("n, pitch")
        Page: T.StridedTensor((3, n), (pitch, 1), T.int4)
        Wide, Same = T.empty((3, n), T.int32), T.empty((3, n), T.int4)
        with T.Kernel(3, threads=32) as row:
            T.copy(Page[row, :], Wide[row, :])
            T.copy(Page[row, :], Same[row, :])
        return Wide, Same

    values = rng.integers(-8, 8, (3, 22), np.int8)
    wide, same = widen(pack(values)[:, :7])
    np.testing.assert_array_equal(wide, values[:, :14])
    np.testing.assert_array_equal(same, pack(values)[:, :7])


def test_a_call_with_half_a_byte_in_each_row_is_refused(cpu):
    @tile.jit
    def narrow(X):
        n = T.dynamic("n")
        X: T.Tensor((n,), T.int32)
        Low = T.empty((n,), T.uint4)
        with T.Kernel(1, threads=32):
            T.copy(X, Low)
        return Low

    assert narrow(np.int32([1, 2])).tolist() == [0x21]
    with pytest.raises(tile.TileError, match="Low is a tensor of uint4, which needs an even last"):
        narrow(np.int32([1, 2, 3]))


@pytest.mark.parametrize("dtype", ["int4", "float4_e2m1fn"])
def test_of_two_threads_stores_to_four_bits_the_later_counts(target, dtype):
    @tile.jit
    def overwrite(Q: T.Tensor((4,), dtype)):
        with T.Kernel(1, threads=64):
            tx = T.get_thread_binding()
            if tx == 40:
                Q[0] = 2
            if tx == 0:
                Q[0] = tx == 0
            for trip in T.serial(2):
                if tx == 63 - 60 * trip:
                    Q[3] = 4 - trip

    overwrite(q := np.zeros(2, np.uint8))
    np.testing.assert_array_equal(q, pack(np.int8([1, 0, 0, 3]).astype(getattr(ml_dtypes, dtype))))


@pytest.mark.parametrize("dtype", ["int4", "float4_e2m1fn"])
def test_threads_copy_their_own_rows_of_four_bits_over_each_others(target, dtype):
    @tile.jit
    def rotate(X: T.Tensor((64, 6), dtype), Y: T.Tensor((64, 6), dtype)):
        with T.Kernel(1, threads=64):
            tx = T.get_thread_binding()
            row = T.alloc_local((6,), dtype)
            T.copy(X[tx, :], row)
            Y[63 - tx, 3] = 1
            for trip in T.serial(3):
                T.copy(row, Y[(tx + 20 * trip) % 64, :])
            Y[tx, 0] = 0

    x = rng.integers(0, 256, (64, 3), np.uint8)
    rotate(x, y := np.zeros_like(x))
    np.testing.assert_array_equal(y, np.roll(x, 40, 0) & [0xF0, 0xFF, 0xFF])


def test_a_packed_tile_is_set_partly_by_bytes_and_partly_by_halves(target):
    @tile.jit
    def assemble(X: T.Tensor((8, 16), T.int4)):
        Y = T.empty((8, 8), T.uint8)
        with T.Kernel(1, threads=32):
            raw = T.alloc_shared((8, 8), T.uint8)
            codes = T.view(raw, (8, 16), T.int4)
            T.copy(X[0:4, :], codes[0:4, :])
            for i, j in T.Parallel(4, 16):
                codes[4 + i, j] = X[4 + i, j]
            T.copy(raw, Y)
        return Y

    x = rng.integers(0, 256, (8, 8), np.uint8)
    np.testing.assert_array_equal(assemble(x), x)


def test_a_sum_in_four_bits_is_refused(refused):
    @T.prim_func
    def total(X: T.Tensor((2, 8), T.int32)):
        with T.Kernel(1, threads=32):
            sums = T.alloc_fragment((2,), T.int4)
            T.reduce_sum(X, sums, dim=1)  # here

    with refused("accumulating in int4 is not supported"):
        tile.compile(total, target="llvm")


def test_a_view_shows_a_tile_of_four_bits_packed(target):
    @tile.jit
    def words(X: T.Tensor((16,), T.int32)):
        Words = T.empty((2,), T.uint32)
        with T.Kernel(1, threads=32):
            codes = T.alloc_shared((16,), T.uint4)
            for i in T.Parallel(16):
                codes[i] = X[i]
            T.copy(T.view(codes, (2,), T.uint32), Words)
        return Words

    assert words(np.arange(16, dtype=np.int32)).tolist() == [0x76543210, 0xFEDCBA98]


def test_a_tile_of_four_bits_and_odd_length_outlasts_a_grid_barrier(target):
    @tile.jit
    def carry(X: T.Tensor((2, 3), T.float32)):
        Y = T.empty((2, 3), T.float32)
        with T.Kernel(2, threads=32) as bx:
            kept = T.alloc_shared((3,), T.float4_e2m1fn)
            T.copy(X[bx, :], kept)
            T.sync_grid()
            T.copy(kept, Y[bx, :])
        return Y

    x = np.float32([[0.3, -2.4, 100], [np.nan, 5, -np.inf]])
    assert carry(x).tolist() == [[0.5, -2, 6], [6, 4, -6]]


SUB_BYTE_IR = """
func.func @pairs(%A: memref<?xi4>, %B: memref<256xui4>) -> memref<4x256xi4> {
  %C = tile.empty : memref<4x256xi4>
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  tile.kernel (%i) in (256) threads(1) {
    %a = tile.load %A[%i] : memref<?xi4>
    %b = tile.load %B[%i] : memref<256xui4>
    %sum = scf.for %k = %c0 to %c3 step %c1 iter_args(%sofar = %a) -> i4 : i32 {
      %next = arith.addi %sofar, %b : i4
      scf.yield %next : i4
    }
    %most = arith.maxsi %sum, %b : i4
    %least = arith.minui %sum, %a : i4
    %real = arith.bitcast %a : i4 to f4E2M1FN
    %whole = arith.fptosi %real : f4E2M1FN to i4
    %byte = arith.extui %b : i4 to i8
    %rounded = arith.sitofp %byte : i8 to f4E2M1FN
    %code = arith.bitcast %rounded : f4E2M1FN to i4
    tile.store %most, %C[%c0, %i] : memref<4x256xi4>
    tile.store %least, %C[%c1, %i] : memref<4x256xi4>
    tile.store %whole, %C[%c2, %i] : memref<4x256xi4>
    tile.store %code, %C[%c3, %i] : memref<4x256xi4>
  }
  return %C : memref<4x256xi4>
}
"""


def test_ir_computes_with_four_bits(target):
    def signed(values):
        return ((values & 15) ^ 8) - 8

    a, b = np.indices((16, 16), np.int8).reshape(2, 256)
    total = (a + 3 * b) & 15
    expected = [
        np.maximum(signed(total), signed(b)),
        np.minimum(total, a),
        a.view(ml_dtypes.float4_e2m1fn).astype(np.float32).astype(np.int8),
        b.astype(np.float32).astype(ml_dtypes.float4_e2m1fn).view(np.int8),
    ]
    kernel = tile.compile(SUB_BYTE_IR, target=target)
    np.testing.assert_array_equal(kernel(pack(a), pack(b)), pack(np.int8(expected)))


def test_ir_copies_four_bit_floats_to_bools(target):
    ir = """
    func.func @nonzero(%Q: memref<16xf4E2M1FN>, %Y: memref<16xi1>) {
      tile.kernel (%bx) in (1) threads(32) {
        tile.copy %Q to %Y : memref<16xf4E2M1FN> to memref<16xi1>
      }
      return
    }"""
    codes = np.arange(16, dtype=np.uint8)
    found = np.zeros(16, bool)
    tile.compile(ir, target=target)(codes[::2] | codes[1::2] << 4, found)
    np.testing.assert_array_equal(found, codes % 8 != 0)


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


@pytest.mark.parametrize("wide", ["float32", "float64", "bfloat16"])
def test_a_scale_is_the_least_power_of_two_that_is_large_enough(target, wide):
    @T.prim_func
    def main(X: T.Tensor((1024,), wide), S: T.Tensor((1024,), T.float8_e8m0fnu)):
        with T.Kernel(2, threads=64) as bx:
            T.copy(X[bx * 512 : bx * 512 + 512], S[bx * 512])

    powers = 2.0 ** np.arange(-127, 128)
    ends = [0, 2.0**-130, np.inf, np.nan]
    x = np.concatenate([powers, -powers * 1.25, powers * 0.75, powers * 1.5, ends])
    codes = np.arange(255)
    raised = np.minimum(codes + 1, 254)
    scales = tile.compile(main, out_idx=[1])(x.astype(getattr(ml_dtypes, wide, wide)))
    assert scales.dtype == ml_dtypes.float8_e8m0fnu
    assert scales.view(np.uint8).tolist() == [*codes, *raised, *codes, *raised, 0, 0, 254, 255]


def test_scales_widen_exactly_and_have_constants(target):
    @T.prim_func
    def main(S: T.Tensor((256,), "float8_e8m0fnu"), Y: T.Tensor((2, 260), "float32")):
        with T.Kernel(1, threads=64):
            held = T.alloc_shared((260,), "float8_e8m0fnu")
            T.copy(S[0], held)
            held[257] = 3.0
            held[258] = float("nan")
            held[259] = 0
            for i in T.Parallel(260):
                Y[0, i] = held[i]
                Y[1, i] = -held[i] + held[i] * T.float16(0.5)

    scales = np.arange(256, dtype=np.uint8).view(ml_dtypes.float8_e8m0fnu)
    expected = np.array([*scales.astype(np.float32), 2.0**-127, 4, np.nan, 2.0**-127], np.float32)
    y = tile.compile(main, out_idx=[1])(scales)
    np.testing.assert_array_equal(y, [expected, expected * -0.5])


def test_scales_are_not_reduced(cpu, refused):
    @T.prim_func
    def main(S: T.Tensor((8,), "float8_e8m0fnu"), Y: T.Tensor((1,), "float8_e8m0fnu")):
        with T.Kernel(1):
            T.reduce_max(S, Y)  # here

    with refused("can only be moved and cast"):
        tile.compile(main).get_kernel_source()


def test_4_bit_tensors_may_have_dynamic_widths_and_strides(target):
    m, n, pitch = T.dynamic("m, n, pitch")

    @T.prim_func
    def main(X: T.StridedTensor((m, n), (pitch, 1), "int4"), Y: T.Tensor((m, n), "int4")):
        with T.Kernel(m, T.ceildiv(n, 16), threads=32) as (row, bx):
            held = T.alloc_shared((16,), "int4")
            T.copy(X[row, bx * 16], held)
            T.copy(held, Y[m - 1 - row, bx * 16])

    x = np.arange(60, dtype=np.uint8).reshape(3, 20)[:, 1:12]
    np.testing.assert_array_equal(tile.compile(main, out_idx=[1])(x), x[::-1])


@pytest.mark.parametrize(("block", "interleaved"), [(16, False), (16, True), (32, False)])
def test_a_gemm_scales_each_block_of_k(target, block, interleaved):
    m, n, k = 64, 32, 256
    step = k if interleaved else k // 2
    words = k // block // 4

    @T.prim_func
    def main(
        A: T.Tensor((m, k), "float4_e2m1fn"),
        B: T.Tensor((k, n), "float4_e2m1fn"),
        SA: T.Tensor((m, words), "uint32"),
        SB: T.Tensor((n, words), "uint32"),
        C: T.Tensor((m, n), "float32"),
    ):
        with T.Kernel(1, threads=64):
            a = T.alloc_shared((m, step), "float4_e2m1fn")
            b = T.alloc_shared((step, n), "float4_e2m1fn")
            c = T.alloc_fragment((m, n), "float32")
            for trip in T.Pipelined(k // step, num_stages=2):
                T.copy(A[0, trip * step], a)
                T.copy(B[trip * step, 0], b)
                T.mma_gemm_blockscaled(
                    *(a, b, c, SA, SB),
                    clear_accum=trip == 0,
                    k_start=trip * step,
                    sf_a_granularity_k=block,
                    sf_b_granularity_k=block,
                    sf_layout="blockscaled_chunk_kmajor" if interleaved else None,
                )
            T.copy(c, C)

    def make(rows):
        values = rng.integers(0, 16, (rows, k), np.uint8).view(ml_dtypes.float4_e2m1fn)
        if block == 16:
            scales = rng.choice([0.5, 1, 1.5, 2], (rows, k // 16)).astype(ml_dtypes.float8_e4m3fn)
        else:
            scales = rng.choice([0.5, 1, 4], (rows, k // 32)).astype(ml_dtypes.float8_e8m0fnu)
        packed = scales.view(np.uint32)
        if interleaved:
            packed = packed.reshape(-1, 32, words).transpose(2, 1, 0).reshape(rows, words).copy()
        return (
            values,
            packed,
            values.astype(np.float32) * scales.astype(np.float32).repeat(block, 1),
        )

    (a, sa, real_a), (b, sb, real_b) = make(m), make(n)
    c = tile.compile(main, out_idx=[4])(pack(a), pack(b.T.copy()), sa, sb)
    np.testing.assert_array_equal(c, real_a @ real_b.T)


def test_the_scale_of_a_large_integer_is_large_enough(target):
    @T.prim_func
    def main(X: T.Tensor((2,), T.int32), S: T.Tensor((2,), T.float8_e8m0fnu)):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(2):
                S[i] = X[i]

    scales = tile.compile(main, out_idx=[1])(np.int32([2**24, 2**24 + 1]))
    assert scales.astype(np.float32).tolist() == [2**24, 2**25]
