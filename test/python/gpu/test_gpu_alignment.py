"""Tensors that are aligned only to their elements. The simulator refuses a misaligned access."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from call_kernels import copy

import tile
import tile.language as T
import tile.sim
from tile.artifact import CompiledArtifact

EXAMPLES = Path(__file__).parents[3] / "examples"
pytestmark = pytest.mark.usefixtures("simulated")


def shifted(values, elements):
    """A copy of `values` that starts this many elements into its allocation."""
    view = np.empty(values.size + elements, values.dtype)[elements:].reshape(values.shape)
    view[...] = values
    return view


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_inputs_and_outputs_at_every_offset(target, dtype):
    kernel, values = tile.compile(copy(dtype), target=target), np.arange(1, 601).astype(dtype)
    for x_shift, y_shift in [(1, 0), (0, 1), (0, 0), (2, 3), (4, 8)]:
        y = shifted(np.zeros_like(values), y_shift)
        kernel(shifted(values, x_shift), y)
        np.testing.assert_array_equal(y, values)


def test_aligned_calls_neither_compile_nor_run_the_second_kernel(target, monkeypatch):
    built, adapt = [], CompiledArtifact.adapt
    monkeypatch.setattr(CompiledArtifact, "adapt", lambda self: built.append(self) or adapt(self))
    kernel, x = tile.compile(copy(), out_idx=-1, target=target), np.ones(1024, np.float32)
    reports = []
    for shift, builds in [(0, 1), (1, 2), (0, 2), (3, 2)]:
        np.testing.assert_array_equal(kernel(shifted(x, shift)), x)
        reports.append(tile.sim.last_report())
        assert len(built) == builds
    assert reports[0] == reports[2] != reports[1]
    assert "unaligned" not in kernel.get_kernel_source()


def test_in_place_on_rows_with_a_stride(target):
    stride = T.dynamic("stride")

    @T.prim_func
    def double(
        X: T.StridedTensor((8, 128), (stride, 1), "float32"),
        Y: T.StridedTensor((8, 128), (stride, 1), "float32"),
    ):
        with T.Kernel(1):
            for i, j in T.Parallel(8, 128):
                Y[i, j] = X[i, j] * 2

    whole = np.arange(8 * 136, dtype=np.float32).reshape(8, 136)
    expected = whole.copy()
    expected[:, 3:131] *= 2
    tile.compile(double, target=target)(whole[:, 3:131], whole[:, 3:131])
    np.testing.assert_array_equal(whole, expected)


def test_a_pipelined_product(target, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", target)
    matmul = runpy.run_path(str(EXAMPLES / "matmul.py"))["matmul"]
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((40, 128), (128, 32)))
    assert "cp.async" in matmul.compile(a, b, tile_m=32, tile_n=32).get_ptx()
    c = matmul(shifted(a, 1), shifted(b, 2), tile_m=32, tile_n=32)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_atomics_that_would_be_vectors(target, dtype):
    @T.prim_func
    def accumulate(X: T.Tensor((2, 1024), dtype), Sum: T.Tensor((1024,), dtype)):
        with T.Kernel(2) as row:
            for i in T.Parallel(1024):
                T.atomic_add(Sum[i], X[row, i])

    x = (np.arange(2048) % 7).astype(dtype).reshape(2, 1024)
    total = shifted(np.zeros(1024, dtype), 1)
    tile.compile(accumulate, target=f"{target} -arch=sm_90")(x, total)
    np.testing.assert_array_equal(total, x.sum(0))


def test_less_than_an_elements_alignment_is_refused(target):
    kernel = tile.compile(copy(), out_idx=-1, target=target)
    for _ in range(2):
        with pytest.raises(tile.TileError, match=r"X is misaligned.* of 4 bytes"):
            kernel(np.zeros(1026, np.uint8)[2:].view(np.float32))


@pytest.mark.parametrize("is_compiled", [False, True])
def test_an_operator_takes_the_views_that_autograd_makes(monkeypatch, is_compiled):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "nvvm")
    n = T.dynamic("n")

    @tile.jit
    def triple(X: T.Tensor((n,), "float32")):
        Y = T.empty((n,), "float32")
        with T.Kernel(T.ceildiv(n, 512)) as block:
            for i in T.Parallel(512):
                Y[block * 512 + i] = 3 * X[block * 512 + i]
        return Y

    @tile.jit
    def triple_backward(dY: T.Tensor((n,), "float32")):
        dX = T.empty((n,), "float32")
        with T.Kernel(T.ceildiv(n, 512)) as block:
            for i in T.Parallel(512):
                dX[block * 512 + i] = 3 * dY[block * 512 + i]
        return dX

    op = tile.torch_op(f"alignment::triple_{is_compiled}", triple, backward=triple_backward)

    def loss(x):
        return torch.cat([op(x[:7]), op(x[7:])]).square().sum()

    x = torch.arange(600.0, requires_grad=True)
    (torch.compile(loss, backend="aot_eager") if is_compiled else loss)(x).backward()
    assert torch.equal(x.grad, 18 * x.detach())
