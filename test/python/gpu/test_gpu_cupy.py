"""Kernels on CuPy's arrays. Only a real GPU can run these."""

import gc

import numpy as np
import pytest
from call_kernels import copy

import tile
from tile.runtime.cuda_devices import list_gpus

VALUES = np.arange(1, 1001, dtype=np.float32)
# It takes long enough for the host to get ahead of the GPU.
FILL_LATE = """
    extern "C" __global__ void fill_late(float *x) {
      for (long long start = clock64(); clock64() - start < 200000000;) {}
      x[threadIdx.x] = 7;
    }"""


@pytest.fixture
def cupy():
    if not list_gpus() or "simulator" in list_gpus()[0].name:
        pytest.skip("needs a GPU")
    return pytest.importorskip("cupy", reason="needs a GPU, and CuPy")


def test_outputs_are_cupys(cupy, target):
    y = tile.compile(copy(), out_idx=-1, target=target)(cupy.asarray(VALUES))
    assert isinstance(y, cupy.ndarray)
    np.testing.assert_array_equal(y.get(), VALUES)


def test_misaligned_views(cupy, target):
    x, y = cupy.asarray(VALUES), cupy.zeros(1003, np.float32)
    tile.compile(copy(), target=target)(x[1:], y[3:-1])
    np.testing.assert_array_equal(y.get(), np.pad(VALUES[1:], (3, 1)))


def test_managed_memory(cupy, target):
    x = cupy.ndarray(VALUES.shape, VALUES.dtype, cupy.cuda.malloc_managed(VALUES.nbytes))
    x.set(VALUES)
    y = tile.compile(copy(), out_idx=-1, target=target)(x)
    np.testing.assert_array_equal(y.get(), VALUES)


def test_a_call_waits_its_turn_in_the_current_stream(cupy, target):
    kernel = tile.compile(copy(), out_idx=-1, target=target)
    x = kernel(cupy.asarray(VALUES))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        cupy.RawKernel(FILL_LATE, "fill_late")((1,), (1000,), (x,))
        assert kernel(x).get().tolist() == [7] * 1000


def test_a_graph_outlives_the_kernel_that_it_captured(cupy, target):
    kernel, x, y = tile.compile(copy(), target=target), *cupy.zeros((2, 1000), np.float32)
    kernel(x, y)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        kernel(x, y)
        graph = stream.end_capture()
        del kernel
        gc.collect()
        x.set(VALUES)
        graph.launch(stream)
        np.testing.assert_array_equal(y.get(), VALUES)


def test_a_torch_tensor_beside_an_array(cupy, target):
    torch = pytest.importorskip("torch")
    kernel, x = tile.compile(copy(), target=target), cupy.asarray(VALUES)
    y = torch.zeros(1000, device="cuda")
    kernel(x, y)
    assert y.tolist() == VALUES.tolist()
