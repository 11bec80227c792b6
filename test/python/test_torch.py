"""Torch in, torch out."""

import numpy as np
import pytest
from call_kernels import copy, sum_and_difference

import tile
import tile.language as T
from tile.utils.tensor import get_tensor_supply, torch_assert_close

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "bfloat16", "float32"])
def test_outputs_are_torch_tensors(dtype):
    x = torch.arange(110).to(getattr(torch, dtype))[10:]
    y = tile.compile(copy(dtype), out_idx=-1)(x)
    assert (type(y), y.dtype, y.data_ptr() % 64) == (torch.Tensor, x.dtype, 0)
    assert torch.equal(x, y)


def test_parameters_empty_tensors_and_mixed_libraries():
    kernel = tile.compile(copy())
    y = np.zeros(10, np.float32)
    kernel(torch.nn.Parameter(torch.ones(10)), y)
    assert (y == 1).all()
    assert kernel(torch.empty(0), torch.empty(0)) is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(10, device="meta"),
        lambda: torch.ones(10).to_sparse(),
        lambda: torch.ones(1).expand(10),
        lambda: torch.ones(1, dtype=torch.complex64).conj().imag,
        lambda: torch.ones(10, dtype=torch.float64),
    ],
    ids=["meta", "sparse", "expanded", "negated", "float64"],
)
def test_refusals_name_the_parameter(make):
    with pytest.raises(tile.TileError, match=r"\bX\b"):
        tile.compile(copy(), out_idx=-1)(make())


def view_of_storage(start, size):
    whole = torch.ones(64)
    view = whole[start : start + 10]
    whole.untyped_storage().resize_(size)
    return view


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.ones(20)[10:]


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls):
        return torch.Tensor._make_wrapper_subclass(cls, (10,), strides=(1,), storage_offset=4)

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise NotImplementedError


@pytest.mark.filterwarnings("ignore:Accessing the data pointer")
@pytest.mark.parametrize(
    "make",
    [lambda: view_of_storage(0, 0), lambda: view_of_storage(16, 0), fake, Wrapper],
    ids=["freed", "view of freed", "fake", "wrapper"],
)
def test_a_tensor_without_memory_is_refused(make):
    with pytest.raises(tile.TileError, match="X has no data"):
        tile.compile(copy(), out_idx=-1)(make())


def test_storage_must_hold_the_whole_view():
    kernel = tile.compile(copy(), out_idx=-1)
    assert kernel(view_of_storage(16, 104)).sum() == 10
    with pytest.raises(tile.TileError, match="X needs 104 bytes of storage, but has 100"):
        kernel(view_of_storage(16, 100))


@pytest.fixture(params=["llvm", "nvvm"])
def copies(request, monkeypatch):
    """A kernel that returns its copy, and one that writes it to an argument."""
    monkeypatch.setenv("TILE_SIMULATE", "1")
    return [tile.compile(copy(), out_idx, target=request.param) for out_idx in (-1, None)]


def test_only_a_write_spoils_what_autograd_has_saved(copies):
    w, x, y = torch.ones(4, requires_grad=True), torch.ones(4), torch.ones(8)
    read, written = (w * x).sum(), (w * y[:4]).sum()
    copies[1](x, y[4:])
    read.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        written.backward()


def test_backward_through_a_call_raises(copies):
    returning, writing = copies
    x = torch.ones(4, requires_grad=True)
    buffer, whole, overwritten = torch.zeros(4), torch.zeros(8), x * 2
    writing(x, buffer)
    writing(x, whole[4:])
    writing(torch.ones(4), overwritten)
    for result in (returning(x), buffer, whole, overwritten):
        assert result.sum() == 4
        with pytest.raises(tile.TileError, match="a call of main, which has no gradient"):
            torch.autograd.grad(result.sum() + x.sum(), x)
    (x * returning(x).detach()).sum().backward()
    assert x.grad.tolist() == [1] * 4


def test_a_tangent_is_refused(copies):
    x, forward_ad = torch.ones(4), torch.autograd.forward_ad
    with forward_ad.dual_level(), torch.no_grad():
        assert copies[0](x).sum() == 4
        with pytest.raises(tile.TileError, match="no forward derivative"):
            copies[0](forward_ad.make_dual(x, x))


def test_parameters_serve_where_autograd_does_not_look(copies):
    returning, writing = copies

    class Copy(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = torch.empty_like(x)
            writing(x, y)
            ctx.save_for_backward(x, y)
            return y

        @staticmethod
        def backward(ctx, gradient):
            assert torch.equal(*ctx.saved_tensors)
            return returning(gradient.contiguous())

        @staticmethod
        def jvp(ctx, tangent):
            return returning(tangent)

    w, forward_ad = torch.nn.Parameter(torch.ones(4)), torch.autograd.forward_ad
    Copy.apply(w).sum().backward()
    assert w.grad.tolist() == [1] * 4
    with forward_ad.dual_level():
        dual = Copy.apply(forward_ad.make_dual(w, torch.full((4,), 3.0)))
        assert forward_ad.unpack_dual(dual).tangent.tolist() == [3] * 4
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            y = returning(w)
            writing(w, y)
            assert not y.requires_grad


def test_a_view_that_can_have_no_history_is_refused_by_name(copies):
    w, buffer = torch.nn.Parameter(torch.ones(4)), torch.zeros(8)
    with pytest.raises(tile.TileError, match=r"views from chunk.* under torch.no_grad"):
        copies[1](w, buffer.chunk(2)[0])
    assert not buffer.any()


def test_a_leaf_may_be_updated_but_not_derived(copies):
    w = torch.nn.Parameter(torch.ones(4))
    copies[1](torch.zeros(4), w)
    assert (w.is_leaf, w.sum()) == (True, 0)
    with pytest.raises(tile.TileError, match="writes a leaf that requires grad"):
        copies[1](torch.ones(4, requires_grad=True), w)
    assert w.sum() == 0


def test_a_loop_over_the_same_buffers_grows_no_graph():
    kernel = tile.compile(sum_and_difference())
    total, a, difference, b = (torch.ones(4, 8) for _ in range(4))
    kernel(total, a.requires_grad_(), difference, b)
    nodes = total.grad_fn, difference.grad_fn
    kernel(total, a, difference, b)
    assert (total.grad_fn, difference.grad_fn) == nodes
    kernel(total, a, difference, b.requires_grad_())
    with pytest.raises(tile.TileError, match="no gradient"):
        torch.autograd.grad((total + b).sum(), b)


def test_a_direct_call_under_torch_compile():
    kernel, x = tile.compile(copy(), -1), torch.ones(4, requires_grad=True)
    y = torch.compile(lambda x: kernel(x * 2) + x, backend="eager")(x)
    assert y.tolist() == [3] * 4
    with pytest.raises(tile.TileError, match="no gradient"):
        y.sum().backward()


def test_a_reference_written_for_torch_is_given_torch_tensors():
    profiler = tile.compile(sum_and_difference(), out_idx=[0, 2]).get_profiler()
    profiler.assert_allclose(lambda a, b: (torch.add(a, b), a.sub(b)))
    profiler.assert_allclose(lambda a, b: (np.add(a, b), a.astype("float64") - b))
    assert profiler.do_bench(lambda a, b: a.add_(b), n_warmup=1, n_repeat=1) > 0

    made = get_tensor_supply(tile.TensorSupplyType.One)(profiler.params[0])
    torch_assert_close(made.bfloat16(), torch.ones(4, 8))
    with pytest.raises(AssertionError, match="differs in 32 of 32"):
        torch_assert_close(made, made * 2)


def test_tuning_updates_a_strided_parameter_once(cold_cache):
    @tile.autotune(configs={"rows": [1, 2]}, ref_prog=lambda w: w.mul_(2), warmup=0, rep=1)
    @tile.jit
    def double(W: T.StridedTensor((4, 3), (1, 8), "bfloat16"), rows):
        with T.Kernel(4 // rows) as bx:
            for i, j in T.Parallel(rows, 3):
                W[bx * rows + i, j] *= 2

    whole = torch.nn.Parameter(torch.ones(3, 8, dtype=torch.bfloat16))
    double(whole[:, :4].T)
    assert whole.tolist() == [[2] * 4 + [1] * 4] * 3
    assert all("latency_ms" in trial for trial in double.compile().tuning.trials)
