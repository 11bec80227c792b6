"""What the GPU mapping moves or deals out keeps its meaning."""

import numpy as np
import pytest

import tile
import tile.language as T

X = np.random.default_rng(0).integers(-4, 5, (32, 32)).astype(np.float32)


@pytest.fixture(autouse=True)
def simulate(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")


@pytest.mark.parametrize("uses_fragment", [True, False])
def test_a_narrow_store_under_a_condition(uses_fragment):
    @tile.jit(target="nvvm")
    def kernel(A: T.Tensor((32, 32), T.float16), P: T.Tensor((32, 32), T.float16)):
        with T.Kernel(1):
            a, c = T.alloc_shared((32, 32), T.float16), T.alloc_fragment((32, 32), T.float32)
            T.copy(A, a)
            T.gemm(a, a, c, clear_accum=True)
            for i, j in T.Parallel(32, 32):
                if (c[i, j] if uses_fragment else A[j, i]) > 0:
                    P[i, j] = c[i, j]

    out = np.full((32, 32), 9, np.float16)
    kernel(X.astype(np.float16), out)
    np.testing.assert_array_equal(out, np.where((X @ X if uses_fragment else X.T) > 0, X @ X, 9))


@pytest.mark.parametrize("rewrite", ["never", "after", "in a loop"])
def test_a_pipelined_copy_in_place_that_may_write_an_element_twice(rewrite):
    passes = 2 if rewrite == "in a loop" else 1

    @tile.jit(target="nvvm")
    def kernel(
        A: T.Tensor((32, 32), T.float32),
        B: T.Tensor((32, 32), T.float32),
        Out: T.Tensor((32, 32), T.float32),
    ):
        with T.Kernel(1):
            for k in T.Pipelined(4, num_stages=2):
                s = T.alloc_shared((8, 32), T.float32)
                for i in T.Parallel(8):
                    for _ in T.serial(passes):
                        for j in T.serial(32):
                            s[i, j] = A[k * 8 + i, j]
                    if rewrite == "after":
                        s[i, 0] = B[0, 0]
                T.copy(s, Out[k * 8, 0])

    expected, out = X.copy(), X.copy()
    if rewrite == "after":
        expected[:, 0] = 7
    kernel(out, np.full_like(X, 7), out)
    np.testing.assert_array_equal(out, expected)
    assert ("cp.async" in kernel.compile().get_ptx()) == (rewrite == "never")


@pytest.mark.parametrize("target", ["llvm", "nvvm"])
def test_a_nest_of_parallel_loops_is_dealt_out_as_one(target):
    @tile.jit(target=target)
    def kernel(A: T.Tensor((32, 32), T.float32)):
        with T.Kernel(1, threads=128):
            thread = T.get_thread_binding()
            for i in T.Parallel(32):
                for j in T.Parallel(32):
                    A[i, j] = T.warp_reduce_sum(A[i, j]) + thread

    out = X.copy()
    kernel(out)
    np.testing.assert_array_equal(
        out, X.sum(1, keepdims=True) + np.arange(1024).reshape(32, 32) % 128
    )
