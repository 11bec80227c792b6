"""Calls of the author's own CUDA."""

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of the narrow floats)
import numpy as np
import pytest

import tile
import tile.language as T

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def simulated_cuda(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "cuda")


KINDS = """
#include <cstdint>
namespace ns {
TL_DEVICE int kind(int) { return 1; }
TL_DEVICE int kind(unsigned) { return 2; }
TL_DEVICE int kind(long long) { return 3; }
TL_DEVICE int kind(half_t) { return 4; }
TL_DEVICE int kind(float) { return 5; }
TL_DEVICE int kind(double) { return 6; }
TL_DEVICE int kind(const bfloat16_t *) { return 7; }
TL_DEVICE int kind(signed char) { return 8; }
TL_DEVICE int kind(bool) { return 9; }
template <int n> TL_DEVICE uint top() { return (uint)n << 28; }
}
__device__ float exp2f(float x, float y) { return x - y; }
"""


def test_arguments_and_results_have_their_exact_types():
    @tile.jit
    def kernel(X: T.Tensor((2,), T.bfloat16), Y: T.Tensor((11,), T.int32)):
        with T.Kernel(1, threads=1, prelude=KINDS):
            given = [1, T.uint32(Y[0]), T.int64(1), T.float16(1), 1.0, T.float64(1), X.data]
            for at, argument in enumerate([*given, T.int8(Y[0]) + T.int8(1), Y[0] > 0]):
                Y[at] = T.call_extern("int32", "ns::kind", argument)
            Y[9] = T.call_extern("int32", "ns::top<8>") >> 28
            Y[10] = T.call_extern("float32", "exp2f", 7.0, 3.0)

    y = np.zeros(11, np.int32)
    kernel(np.zeros(2, "bfloat16"), y)
    assert y.tolist() == [*range(1, 10), -8, 4]


DECODE = """
template <typename In, typename Out>
__device__ void decode(In *codes, Out *values) {
  uint word = *reinterpret_cast<uint *>(codes);
  for (int i = 0; i < 8; ++i)
    values[i] = Out(int(word >> 4 * i & 15));
}
__device__ void count(int *total, int step) { *total += step; }
"""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["uint8", "uint4"])
def test_foreign_code_reads_and_writes_local_tiles_and_variables(dtype):
    width = 32 // T.dtype(dtype).bits

    @tile.jit
    def kernel(X: T.Tensor((32, 2 * width), dtype)):
        Y = T.empty((32, 9), T.float16)
        with T.Kernel(1, threads=32):
            t = T.get_thread_binding()
            codes, values = T.alloc_local((2, width), dtype), T.alloc_local((8,), T.float16)
            for row, column in T.grid(2, width):
                codes[row, column] = X[t, row * width + column]
            T.call_extern("decode", codes[1, :], values.access_ptr("w"), dtype=T.float16)
            total = T.alloc_var(T.int32, 5)
            for step in T.serial(4):
                T.call_extern("handle", "count", T.address_of(total), step)
            Y[t, :8], Y[t, 8] = values[:], total
            T.import_source(DECODE)
        return Y

    x = rng.integers(0, 256, (32, 8), np.uint8)
    digits = x.view(np.uint32)[:, 1:] >> np.arange(0, 32, 4, np.uint32) & 15
    np.testing.assert_array_equal(kernel(x), np.c_[digits, np.full(32, 11)])


ROWS = """
__device__ void add_row(float *total, const half *row) {
  for (int i = 0; i < 64; ++i)
    *total += float(row[i]) * i;
}
__device__ void mark(half *place) { *place = half(3); }
__device__ float halve(float x) { return x / 2; }
"""


@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_a_shared_tile_stays_row_major_and_gets_its_barriers(arch):
    @tile.jit(target=f"cuda -arch={arch}")
    def kernel(A: T.Tensor((64, 192), T.float16), Totals: T.Tensor((64,), T.float32)):
        C = T.empty((64, 64), T.float32)
        with T.Kernel(1, threads=128):
            T.import_source(ROWS)
            t = T.get_thread_binding()
            a, c = T.alloc_shared((64, 64), T.float16), T.alloc_fragment((64, 64), T.float32)
            T.clear(c)
            for k in T.Pipelined(3, num_stages=2):
                T.copy(A[0, k * 64], a)
                if t < 64:
                    T.call_extern("handle", "add_row", T.address_of(Totals[t]), a[63 - t, :])
                if t == 70:
                    T.call_extern("handle", "mark", T.access_ptr(a[9, 17], "w"))
                T.gemm(a, a, c, transpose_B=True)
            for i, j in T.Parallel(64, 64):
                c[i, j] = T.call_extern("float32", "halve", c[i, j])
            T.copy(c, C)
        return C

    a, totals = rng.integers(-2, 3, (64, 192)).astype(np.float16), np.ones(64, np.float32)
    c, exact = kernel(a, totals), a.astype(np.float32)
    np.testing.assert_array_equal(totals, 1 + exact[::-1] @ (np.arange(192) % 64))
    exact[9, 17::64] = 3
    np.testing.assert_array_equal(c, exact @ exact.T / 2)


PLACES = """
__device__ float place() {
  __syncthreads();
  return blockIdx.y * gridDim.x + blockIdx.x + blockDim.x;
}
__device__ float tally(int *count) { return atomicAdd(count, 1) >= 0; }
"""


def test_foreign_code_sees_the_launch_that_the_author_wrote():
    @tile.jit(target="cuda -arch=sm_90a")
    def kernel(A: T.Tensor((192, 256), T.float16)):
        C = T.empty((3, 3, 64, 64), T.float32)
        with T.Kernel(3, 3, threads=128, prelude=PLACES) as (bx, by):
            T.use_swizzle(2)
            a, c = T.alloc_shared((64, 64), T.float16), T.alloc_fragment((64, 64), T.float32)
            T.fill(c, T.call_extern("float32", "place"))
            for k in T.Pipelined(4, num_stages=2):
                T.copy(A[bx * 64, k * 64], a)
                T.gemm(a, a, c, transpose_B=True)
            T.copy(c, C[by, bx, :, :])
        return C

    c = kernel(np.ones((192, 256), np.float16))
    assert (c == np.arange(9).reshape(3, 3, 1, 1) + 128 + 256).all()


def test_an_iteration_calls_once_even_if_it_writes_a_replicated_fragment():
    @tile.jit
    def kernel(Count: T.Tensor((1,), T.int32)):
        Y = T.empty((4, 128), T.float32)
        with T.Kernel(1, threads=128, prelude=PLACES):
            row = T.alloc_fragment((4,), T.float32)
            for i in T.Parallel(4):
                row[i] = T.call_extern("float32", "tally", Count.data) + i
            for i, j in T.Parallel(4, 128):
                Y[i, j] = row[i]
        return Y

    count = np.zeros(1, np.int32)
    assert (kernel(count) == np.arange(1, 5)[:, None]).all()
    assert count[0] == 4


def scaled(name="scale"):
    @T.prim_func
    def main(X: T.Tensor((32,), T.float32)):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(32):
                X[i] = T.call_extern("float32", name, X[i])

    return main


def test_an_included_header_is_read_anew_and_sees_the_definitions(tmp_path):
    for sign in "*+":
        (tmp_path / "own.h").write_text(
            f"__device__ float scale(float x) {{ return x {sign} BY; }}"
        )
        flags = ["-O3", "-DBY=3", f"-I{tmp_path}", "-include", "own.h"]
        x = np.full(32, 2, np.float32)
        tile.compile(scaled(), compile_flags=flags)(x)
        assert (x == (6 if sign == "*" else 5)).all()


@pytest.mark.parametrize("target", ["c", "llvm", "nvvm"])
def test_other_targets_refuse_foreign_code_at_its_line(target):
    message = rf"test_gpu_foreign.py:\d+.*'scale' is foreign CUDA code, which the target {target}"
    with pytest.raises(tile.TileError, match=message):
        tile.compile(scaled(), target=target)


@pytest.mark.parametrize("name", ["f(1); g", "f/*", "a<b>, c<d>", "f\ng", '{0}"', ""])
def test_a_name_cannot_carry_other_text_into_the_source(name):
    with pytest.raises(tile.TileError, match="expects the name of a function"):
        tile.compile(scaled(name))


def test_a_fragment_is_refused():
    with pytest.raises(tile.TileError, match="cannot take the fragment acc"):

        @T.prim_func
        def main():
            with T.Kernel(1):
                acc = T.alloc_fragment((128,), T.float32)
                T.call_extern("handle", "zero", acc.data)


def test_source_that_nothing_calls_stops_no_target():
    @tile.jit(target="llvm")
    def kernel(X: T.Tensor((1,), T.int32)):
        with T.Kernel(1, threads=1, prelude="#include <cute/tensor.hpp>"):
            X[0] = T.call_extern("int32", "__popc", X[0])

    x = np.array([7], np.int32)
    kernel(x)
    assert x[0] == 3
