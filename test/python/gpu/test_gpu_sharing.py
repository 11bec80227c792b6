"""Threads that share a tensor, or a word of one, see each other's writes and nothing more."""

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.parametrize("target", ["llvm", "cuda", "nvvm", "cuda -arch=sm_120"])


@pytest.fixture(autouse=True)
def simulate(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")


def test_a_stencil_in_place(target):
    @tile.jit(target=target)
    def smooth(X: T.Tensor((66,), T.int32)):
        with T.Kernel(1, threads=64):
            sums = T.alloc_fragment((64,), T.int32)
            for _ in T.serial(3):
                for i in T.Parallel(64):
                    sums[i] = X[i] + X[i + 2]
                for i in T.Parallel(64):
                    X[i + 1] = sums[i]

    x = np.arange(1, 67, dtype=np.int32)
    expected = x.copy()
    for _ in range(3):
        expected[1:-1] = expected[:-2] + expected[2:]
    smooth(x)
    np.testing.assert_array_equal(x, expected)


def test_a_prefix_sum_through_workspace(target):
    @tile.jit(target=target)
    def scan(X: T.Tensor((64,), T.int32)):
        W, Y = T.alloc_global((64,), T.int32), T.empty((64,), T.int32)
        with T.Kernel(1, threads=64):
            t = T.get_thread_binding()
            W[t] = X[t]
            for step in T.unroll(6):
                before = W[t - (1 << step)]
                W[t] += before
            Y[t] = W[t]
        return Y

    x = np.arange(64, dtype=np.int32) ** 2
    np.testing.assert_array_equal(scan(x), np.cumsum(x))


@pytest.mark.parametrize("start, size", [(0, 3), (1, 2), (3, 10), (0, 8)])
def test_byte_atomics_stay_inside_their_tensor(target, start, size):
    n = T.dynamic("n")

    @tile.jit(target=target)
    def count(Counts: T.Tensor((n,), T.uint8), Old: T.Tensor((2, 80), T.uint8)):
        with T.Kernel(2, threads=64) as bx:
            for i in T.Parallel(80):
                Old[bx, i] = T.atomic_add(Counts[i % n], 1, return_prev=True)

    counts, old = np.zeros(start + size, np.uint8)[start:], np.zeros((2, 80), np.uint8)
    count(counts, old)
    np.testing.assert_array_equal(counts, 2 * np.bincount(np.arange(80) % size))
    for at in range(size):
        assert sorted(old[:, at::size].ravel()) == list(range(counts[at]))


def test_a_4_bit_tensor_of_odd_length_is_updated_in_place(target):
    @tile.jit(target=target)
    def step(Q: T.Tensor((14,), T.uint4)):
        with T.Kernel(2, threads=7) as bx:
            for i in T.Parallel(7):
                Q[bx * 7 + i] = T.int32(Q[bx * 7 + i]) + 1

    packed = np.arange(7, dtype=np.uint8) * 0x12
    expected = packed + 0x11
    step(packed)
    np.testing.assert_array_equal(packed, expected)


def test_an_address_owes_nothing_to_a_masked_copy_before_it(target):
    @tile.jit(target=target)
    def kernel(X: T.Tensor((8, 20), T.float16), Out: T.Tensor((6, 20), T.float32)):
        with T.Kernel(1, threads=96):
            f = T.alloc_fragment((12, 20), T.float16)
            wide = T.reshape(f, (6, 40))
            c = T.alloc_fragment((6, 20), T.float32)
            T.copy(X[0, 0], f)
            T.clear(c)
            tx = T.get_thread_binding()
            for _ in range(2):
                wide[tx // 40, tx % 40] = 1
                T.gemm(wide[0:6, 0:8], f[1:9, 0:20], c)
                for i, j in T.Parallel(8, 20):
                    f[i, j] = f[i, j] * 2
            T.copy(c, Out)

    x = (np.arange(160) % 7).reshape(8, 20).astype(np.float16)
    f, expected = np.pad(x.astype(np.float32), ((0, 4), (0, 0))), 0
    for _ in range(2):
        f.reshape(-1)[:96] = 1
        expected += f.reshape(6, 40)[:, :8] @ f[1:9]
        f[:8] *= 2
    out = np.zeros((6, 20), np.float32)
    kernel(x, out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("threads", [32, 64, 20])
@pytest.mark.parametrize("counter", ["loop", "variable"])
def test_a_loop_that_some_threads_enter_and_leave_early(target, threads, counter):
    @tile.jit(target=target)
    def kernel(Go: T.Tensor((4,), T.int32), X: T.Tensor((4, 200), T.float32)):
        with T.Kernel(1, threads=96):
            row = T.alloc_var(T.int32)
            if T.get_thread_binding() < threads:
                for r in range(4):
                    if counter == "variable":
                        row = 3 - r
                    if Go[r] == 0:
                        break
                    for j in T.Parallel(200):
                        X[r if counter == "loop" else row, j] += j + r

    x, expected = np.zeros((2, 4, 200), np.float32)
    for r in range(2):
        expected[r if counter == "loop" else 3 - r] = np.arange(200) + r
    kernel(np.array([1, 1, 0, 1], np.int32), x)
    np.testing.assert_array_equal(x, expected)


def test_a_ragged_loop_over_a_shared_tile_in_an_unrolled_loop(target):
    """NVRTC 13.0 uses a register here before it sets it, for sm_120."""

    @tile.jit(target=target)
    def kernel(A: T.Tensor((520,), T.float16), Out: T.Tensor((2, 520), T.int32), n: T.int32):
        with T.Kernel(1, threads=37):
            f, s = T.alloc_shared((520,), T.float16), T.alloc_shared((520,), T.float32)
            T.copy(A, f)
            T.copy(A, s)
            for _ in T.unroll(3):
                for i in T.Parallel(520 - n):
                    s[i] = (T.int32(f[519 - i]) + T.int32(f[i]) + T.int32(A[519])) % 41
            for i in T.Parallel(520):
                Out[0, i] = f[i]
                Out[1, i] = s[i]

    a, out = np.arange(520, dtype=np.float16) % 97, np.zeros((2, 520), np.int32)
    kernel(a, out, 3)
    sums = (a + a[::-1] + a[519]) % 41
    np.testing.assert_array_equal(out, [a, np.where(np.arange(520) < 517, sums, a)])


@pytest.mark.parametrize("scope", ["global", "shared"])
def test_atomics_on_bools(target, scope):
    @tile.jit(target=target)
    def visit(
        Seen: T.Tensor((7,), T.bool), Fresh: T.Tensor((7,), T.bool), Old: T.Tensor((60,), T.bool)
    ):
        with T.Kernel(1, threads=32):
            tile_ = T.alloc_shared((7,), T.bool)
            T.copy(Seen, tile_)
            seen = {"global": Seen, "shared": tile_}[scope]
            for i in T.Parallel(60):
                Old[i] = T.atomic_max(seen[i % 4 * 2], True, return_prev=True)
                T.atomic_min(Fresh[i % 4 * 2], i > 1)
            for i in T.Parallel(7):
                T.atomic_add(seen[i], seen[i])
            T.copy(seen, Seen)

    seen, fresh, old = np.zeros(7, bool), np.ones(7, bool), np.zeros(60, bool)
    visit(seen, fresh, old)
    np.testing.assert_array_equal([seen, fresh], [[1, 0, 1, 0, 1, 0, 1], [0, 1, 0, 1, 1, 1, 1]])
    np.testing.assert_array_equal(old.reshape(15, 4).sum(0), 14)
