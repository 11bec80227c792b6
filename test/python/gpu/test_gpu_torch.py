"""Kernels on torch's CUDA tensors. Only a real GPU can run these."""

import gc
import math
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from call_kernels import copy

import tile
import tile.language as T

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

EXAMPLES = Path(__file__).parents[3] / "examples"
# Long enough for the host to get ahead of the GPU.
CYCLES = 200_000_000


@pytest.fixture(params=["cuda", "nvvm"])
def kernel(request, monkeypatch):
    monkeypatch.delenv("TILE_SIMULATE", raising=False)
    return tile.compile(copy(), out_idx=-1, target=request.param)


def test_a_kernel_is_built_for_the_gpu_at_hand(kernel):
    x = torch.randn(1000, device="cuda")
    y = kernel(x)
    assert y.device == x.device and torch.equal(x, y)
    assert kernel.target.arch == "sm_{}{}".format(*torch.cuda.get_device_capability())
    assert kernel(x[:0]).shape == (0,)


def test_a_kernel_without_a_target_follows_its_tensors():
    kernel, x = tile.compile(copy(), out_idx=-1), torch.randn(1000)
    for device in ("cpu", "cuda", "cpu"):
        y = kernel(x.to(device))
        assert y.device.type == device and torch.equal(y.cpu(), x)


def test_tensors_on_two_devices_are_refused():
    with pytest.raises(tile.TileError, match=r"(?i)\bY\b.*cuda"):
        tile.compile(copy())(torch.ones(8, device="cuda"), torch.ones(8))


def test_a_call_waits_its_turn_in_the_current_stream(kernel):
    x = kernel(torch.zeros(1000, device="cuda"))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(CYCLES)
        assert kernel(x.fill_(7)).tolist() == [7] * 1000


def test_a_call_is_captured_in_a_graph(kernel):
    x, graph = kernel(torch.zeros(1000, device="cuda")), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = kernel(x)
    x.fill_(5)
    graph.replay()
    assert y.tolist() == [5] * 1000


def test_a_slice_at_any_offset(kernel):
    x = torch.randn(1000, device="cuda")
    for start in range(5):
        assert torch.equal(kernel(x[start:]), x[start:])


def test_a_graph_outlives_the_kernel_that_it_captured(target):
    kernel, graph = tile.compile(copy("int16"), out_idx=-1, target=target), torch.cuda.CUDAGraph()
    x = kernel(torch.zeros(1000, dtype=torch.int16, device="cuda"))
    with torch.cuda.graph(graph):
        y = kernel(x)
        del kernel
        gc.collect()
    x.fill_(5)
    graph.replay()
    assert y.tolist() == [5] * 1000


def test_a_first_call_is_captured(target):
    # No other test loads a kernel for this type.
    kernel, graph = tile.compile(copy("int64"), out_idx=-1, target=target), torch.cuda.CUDAGraph()
    x = torch.zeros(1000, dtype=torch.int64, device="cuda")
    with torch.cuda.graph(graph):
        y = kernel(x)
    x.fill_(5)
    graph.replay()
    assert y.tolist() == [5] * 1000


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "float32"])
def test_misaligned_views(target, dtype):
    kernel = tile.compile(copy(dtype), target=target)
    x = torch.randint(1, 100, (100_000,), device="cuda").to(getattr(torch, dtype))
    for x_shift, y_shift in [(0, 0), (1, 0), (0, 3), (0, 0)]:
        y = torch.zeros_like(x)
        kernel(x[x_shift:][:99_000], y[y_shift:][:99_000])
        assert torch.equal(y[y_shift:][:99_000], x[x_shift:][:99_000])
        assert y.count_nonzero() == 99_000


def test_calls_from_new_threads(kernel):
    inputs = torch.randn(8, 1024, device="cuda")
    with ThreadPoolExecutor(4) as pool:
        assert torch.equal(torch.stack(list(pool.map(kernel, inputs))), inputs)


def test_the_profiler_times_the_gpu_and_checks_on_it(kernel):
    x = torch.randn(1000, device="cuda")
    profiler = kernel.get_profiler()
    profiler.assert_allclose(torch.clone, input_tensors=[x])
    with pytest.raises(AssertionError):
        profiler.assert_allclose(torch.neg, input_tensors=[x])
    assert profiler.do_bench(input_tensors=[x], warmup=1, rep=1) > 0


def test_tuning_rejects_a_wrong_configuration():
    @tile.autotune(configs={"power": [1, 2, 3]}, ref_prog=torch.square, warmup=1, rep=1)
    @tile.jit
    def square(A, power):
        A: T.Tensor((512,), "float32")
        B = T.empty((512,), "float32")
        with T.Kernel(1):
            for i in T.Parallel(512):
                B[i] = math.prod([A[i]] * power)
        return B

    assert square.compile(torch.randn(512, device="cuda")).config == {"power": 2}


@pytest.mark.parametrize("target", ["cuda", "nvvm"])
@pytest.mark.parametrize("sizes", [(2048, 2048, 2048), (1000, 1001, 999)])
def test_a_product_that_fills_the_gpu(target, sizes, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", target)
    matmul, (m, n, k) = runpy.run_path(str(EXAMPLES / "matmul.py"))["matmul"], sizes
    a, b = (torch.randint(-3, 4, shape, device="cuda").half() for shape in ((m, k), (k, n)))
    assert torch.equal(matmul(a, b), (a.double() @ b.double()).half())


@pytest.mark.parametrize("options", [[], ["--compile"]], ids=["eager", "compiled"])
def test_a_transformer_learns_as_it_does_on_plain_torch(options):
    command = [sys.executable, EXAMPLES / "pytorch/train.py", "--device", "cuda", *options]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    first, last = re.search(r"All 30 losses match, from (\S+) to (\S+),", output).groups()
    assert float(last) < float(first) / 3
