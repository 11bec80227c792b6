"""What test suites ask of torch. test_no_gpu.py runs this file under `tile run --no-gpu`."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tilelang
import tilelang.language as T
import torch
from tilelang.utils.device import describe_gpu, get_current_device
from torch.utils.checkpoint import checkpoint

GPU, CPU = torch.device("cuda:0"), torch.device("cpu")


@tilelang.jit
def double(A):
    A: T.Tensor((4,), T.float32)
    B = T.empty((4,), T.float32)
    with T.Kernel(1):
        for i in T.Parallel(4):
            B[i] = 2 * A[i]
    return B


@tilelang.jit
def clear(A):
    A: T.Tensor((4,), T.float32)
    with T.Kernel(1):
        T.clear(A)


def ones():
    return torch.ones(4, device="cuda")


def reload(tensor, **options):
    torch.save(tensor, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize(
    "make",
    [
        ones,
        lambda: reload(ones()),
        lambda: reload(torch.ones(4), map_location="cuda"),
        lambda: torch.tensor([1], device=0),
        lambda: torch.ones(4).cuda(),
        lambda: torch.ones(4, pin_memory=True).to("cuda:0", torch.half, non_blocking=True),
        lambda: torch.ones(4).to(ones()),
        lambda: torch.ones(4).type_as(ones()),
        lambda: torch.ones(4).type(torch.cuda.HalfTensor),
        lambda: torch.as_tensor(np.ones(4), device="cuda"),
        lambda: torch.from_numpy(np.ones(4)).cuda(),
        lambda: torch.hann_window(4, device=ones().device),
        lambda: torch.cat([ones(), ones()]).sort().values[1:].new_zeros(2) * torch.tensor(2),
        lambda: torch.nn.Linear(2, 2).cuda().weight,
        lambda: torch.nn.Linear(2, 2, device="cuda").to("cuda", torch.half).bias,
        lambda: torch.nn.Linear(2, 2).cuda().half().bias,
        lambda: copy.deepcopy(ones()),
        lambda: double(ones()),
        lambda: ThreadPoolExecutor().submit(ones).result(),
        lambda: tilelang.utils.tensor.get_tensor_supply()(double.compile().params[0]),
    ],
)
def test_on_the_gpu(make):
    x = make()
    assert (x.device, x.is_cuda, x.is_cpu, x.get_device()) == (GPU, True, False, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(4) + 1,
        lambda: ones().cpu(),
        lambda: reload(torch.ones(4)),
        lambda: reload(ones(), map_location="cpu"),
        lambda: ones().to("cpu")[1:],
        lambda: torch.zeros_like(ones(), device="cpu"),
        lambda: torch.ones(4).copy_(ones()),
        lambda: torch.from_numpy(np.ones(4)),
        lambda: torch.nn.Linear(2, 2).weight,
        lambda: torch.nn.Linear(2, 2).cuda().to("cpu").weight,
        lambda: torch.nn.Linear(2, 2).cuda().cpu().weight,
        lambda: double(torch.ones(4)),
    ],
)
def test_on_the_cpu(make):
    x = make()
    assert (x.device, x.is_cuda, x.is_cpu) == (CPU, False, True)


def test_a_move_copies_and_a_kernel_does_not():
    host = torch.ones(4)
    moved = host.cuda()
    back = moved.cpu()
    assert moved.cuda() is moved and type(moved) is torch.Tensor
    clear(moved)
    assert (host.sum(), back.sum(), moved.sum()) == (4, 4, 0)
    with pytest.raises(AssertionError, match="device"):
        torch.testing.assert_close(host, ones())
    torch.testing.assert_close(host, ones(), check_device=False)
    assert torch.empty(4, device="meta").device.type == "meta"
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        host.to("cuda:1")


def test_the_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda and not torch.ones(1, device="cpu").is_cuda
    torch.set_default_device("cuda")
    assert torch.arange(2).device == torch.get_default_device() == GPU
    assert torch.nn.Linear(2, 2).weight.is_cuda and double(torch.ones(4)).is_cuda
    torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


def test_queries():
    assert torch.cuda.is_available() and torch.cuda.device_count() == 1
    assert torch.cuda.get_device_capability(ones().device) == (9, 0) and get_current_device() == 0
    gpu = torch.cuda.get_device_properties(0)
    assert gpu.multi_processor_count == describe_gpu().multi_processor_count == 132
    assert torch.cuda.mem_get_info()[1] == gpu.total_memory > torch.cuda.max_memory_allocated()
    assert not torch.cuda.is_current_stream_capturing()


def test_streams_and_events():
    side, start = torch.cuda.Stream(), torch.cuda.Event(enable_timing=True)
    start.record()
    with torch.cuda.device(0), torch.cuda.stream(side):
        assert torch.cuda.current_stream() is side
        ones().record_stream(side)
    assert torch.cuda.current_stream() == torch.cuda.default_stream() != side
    torch.cuda.current_stream().wait_stream(side)
    assert start.elapsed_time(side.record_event()) > 0


def test_generators():
    generator = torch.Generator(device="cuda").manual_seed(1)
    assert generator.device.type == "cuda" and isinstance(generator, torch.Generator)
    drawn = torch.randn(4, generator=generator, device="cuda")
    torch.cuda.manual_seed(1)
    assert torch.equal(drawn, torch.randn(4, device="cuda"))


def test_rounding_is_a_gpus():
    x = torch.arange(1000.0, device="cuda")
    assert torch.equal(x / 7, x * (1 / 7)) and not torch.equal(x.cpu() / 7, (x / 7).cpu())
    with torch.autocast("cuda"):
        assert (x[None] @ x[:, None]).dtype == torch.half


def test_backward():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return double(x.detach())

        @staticmethod
        def backward(context, gradient):
            assert gradient.is_cuda
            return double(gradient * torch.ones(4, device=gradient.device))

    x = ones().requires_grad_()
    checkpoint(lambda x: Double.apply(x * ones()), x, use_reentrant=False).sum().backward()
    assert x.grad.is_cuda and x.grad.tolist() == [2] * 4


@torch.library.custom_op("pretended::double", mutates_args=(), device_types="cuda")
def double_op(x: torch.Tensor) -> torch.Tensor:
    assert x.is_cuda
    return double(x + torch.zeros(4, device=x.device))


double_op.register_fake(lambda x: torch.empty(4, device=x.device))


def test_an_operator_is_chosen_by_device():
    assert double_op(ones()).tolist() == [2] * 4
    with pytest.raises(NotImplementedError, match="'CPU' backend"):
        double_op(torch.ones(4))
    double_op.register_kernel("cpu")(lambda x: -x)
    assert double_op(torch.ones(4)).sum() == -4 and double_op(ones()).sum() == 8

    torch.library.define("pretended::negate", "(Tensor x) -> Tensor")
    library = torch.library.Library("pretended", "IMPL", "CUDA")
    library.impl("negate", lambda x: -x)
    assert torch.ops.pretended.negate(ones()).device == GPU


def test_an_operator_gets_its_arguments_as_they_are():
    @torch.library.custom_op("pretended::matmul", mutates_args=())
    def matmul(x: torch.Tensor, *, factor: float) -> torch.Tensor:
        assert x.dtype == torch.half
        return x * factor

    @torch.library.custom_op("pretended::zeros", mutates_args=(), device_types="cuda")
    def zeros(device: torch.device) -> torch.Tensor:
        return torch.zeros(4, device=device)

    def keep_device(ctx, inputs, keyword_only_inputs, output):
        ctx.device = inputs[0].device

    matmul.register_autograd(
        lambda ctx, gradient: gradient * (ctx.device == GPU), setup_context=keep_device
    )
    x = ones().half().requires_grad_()
    torch.ops.pretended.matmul(x, factor=1.0).sum().backward()
    assert x.grad.sum() == 4 and zeros(device=GPU).is_cuda


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_torch_compile(backend):
    def function(x):
        if not x.is_cuda or x.device.type != "cuda":
            raise ValueError("expects a tensor on the GPU")
        return double_op(x) + torch.ones(4, device=x.device)

    result = torch.compile(function, backend=backend, fullgraph=True)(ones())
    assert result.is_cuda and result.tolist() == [3] * 4


def test_the_profiler_and_tilelangs_helpers():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        small = torch.tensor([-0.0, -1.0], device="cuda").to(torch.float8_e4m3fn)
    tilelang.utils.tensor.fp8_remove_negative_zeros_(small)
    assert small.view(torch.uint8).tolist() == [0, 0xB8]


def test_a_graph_runs_when_replayed_and_not_when_captured():
    x, total, graph = ones(), torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        assert torch.cuda.is_current_stream_capturing()
        y = double_op(double(x)[:] + 1)
        total[1:] += y[1:]
        clear(x)
        with pytest.raises(RuntimeError, match="not permitted when stream is capturing"):
            y[0].item()
    assert not torch.cuda.is_current_stream_capturing() and (x.sum(), total.sum()) == (4, 0)
    x.fill_(3)
    graph.replay()
    assert (y.tolist(), x.sum()) == ([14] * 4, 0)
    graph.replay()
    assert total.tolist() == [0, 16, 16, 16]
