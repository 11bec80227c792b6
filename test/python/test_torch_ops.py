"""`tile.torch_op` under autograd, `opcheck`, `torch.compile` and `torch.export`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from call_kernels import copy

import tile
import tile.language as T
from tile import TileError

torch = pytest.importorskip("torch")

EXAMPLE = Path(__file__).parents[2] / "examples/pytorch/train.py"
n = T.dynamic("n")


@T.prim_func
def pair_products(
    X: T.Tensor((2 * n + 1, 3), "float64"), scale: T.float64, Y: T.Tensor((n, 3), "float64")
):
    with T.Kernel(n, threads=32) as i:
        for j in T.Parallel(3):
            Y[i, j] = X[2 * i, j] * X[2 * i + 1, j] * scale


@tile.jit
def pair_products_backward(X, grad_Y, scale: T.float64):
    X: T.Tensor((2 * n + 1, 3), "float64")
    grad_Y: T.Tensor((n, 3), "float64")
    dX = T.empty((2 * n + 1, 3), "float64")
    with T.Kernel(2 * n + 1, threads=32) as i:
        for j in T.Parallel(3):
            dX[i, j] = X[i ^ 1, j] * grad_Y[i // 2, j] * scale
    return dX


@tile.jit
def count_and_sum(Calls, X, block=4):
    width = T.const("width")
    Calls: T.Tensor((1,), "int32")
    X: T.Tensor((n, width), "float32")
    Sums = T.empty((T.ceildiv(n, block), width), "float32")
    with T.Kernel(T.ceildiv(n, block), threads=1) as bx:
        if bx == 0:
            Calls[0] += 1
        for j in T.Parallel(width):
            Sums[bx, j] = 0
            for i in range(block):
                Sums[bx, j] += X[bx * block + i, j]
    return Sums


def counter():
    return torch.zeros(1, dtype=torch.int32)


pairs = tile.torch_op("tests::pairs", tile.compile(pair_products, -1), pair_products_backward)
sums = tile.torch_op("tests::sums", count_and_sum, None, (counter(), torch.ones(1, 1)), block=2)


def rows(count):
    return torch.rand(count, 3, dtype=torch.float64, requires_grad=True)


def test_opcheck():
    torch.library.opcheck(pairs, (rows(7), 0.5))
    torch.library.opcheck(sums, (counter(), torch.rand(5, 6)))


def test_gradients_match_finite_differences_for_any_layout():
    assert torch.autograd.gradcheck(lambda x: pairs(x, 0.5), rows(5))
    assert torch.autograd.gradcheck(lambda x: pairs(x.T, 2.0).sum(), rows(3))


def test_a_write_is_no_way_round_autograd():
    overwrite = tile.torch_op("tests::overwrite", tile.compile(copy()))
    x = torch.ones(4, requires_grad=True)
    for source, target in [(torch.ones(4), x * 2), (x, torch.zeros(4))]:
        torch.ops.tests.overwrite(source, target)
        with pytest.raises(TileError, match="no gradient"):
            (target + x).sum().backward()
    with torch.no_grad():
        overwrite(torch.zeros(4), x)
    assert (x.is_leaf, x.sum()) == (True, 0)


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_a_gradient_that_the_backward_kernel_does_not_take_is_refused(backend):
    @tile.jit
    def multiples(X: T.Tensor((1,), "float32")):
        A, B, C = (T.empty((1,), "float32") for _ in range(3))
        with T.Kernel(1, threads=1):
            A[0], B[0], C[0] = 2 * X[0], 3 * X[0], 5 * X[0]
        return A, B, C

    @tile.jit
    def backward(dA: T.Tensor((1,), "float32"), dB: T.Tensor((1,), "float32")):
        dX = T.empty((1,), "float32")
        with T.Kernel(1, threads=1):
            dX[0] = 2 * dA[0] + 3 * dB[0]
        return dX

    op = tile.torch_op(f"tests::multiples_{backend}", multiples, backward)

    def slope(loss):
        x = torch.ones(1, requires_grad=True)
        (torch.compile(loss, backend=backend) if backend else loss)(x).backward()
        return x.grad.item()

    assert slope(lambda x: op(x)[1] + op(x)[2].detach()) == 3
    with pytest.raises((TileError, RuntimeError), match="a gradient reaches C"):
        slope(lambda x: sum(op(x)))


def test_a_tangent_is_refused():
    x, forward_ad = rows(5).detach(), torch.autograd.forward_ad
    with pytest.raises(TileError, match="no forward derivative"):
        torch.func.jvp(lambda x: pairs(x, 1.0), (x,), (x,))
    with forward_ad.dual_level(), pytest.raises(TileError, match="no forward derivative"):
        pairs(forward_ad.make_dual(x, x), 1.0)


def test_the_schema_and_shapes_come_from_the_ir():
    schema = "tests::sums(Tensor(a0!) Calls, Tensor X) -> Tensor"
    assert str(torch.ops.tests.sums.default._schema) == schema
    assert pairs(rows(11).to("meta"), 1.0).shape == (5, 3)
    assert sums(counter().to("meta"), torch.empty(7, 9, device="meta")).shape == (4, 9)


class Model(torch.nn.Module):
    def forward(self, calls, x):
        y = pairs(x, 3.0)
        return y, sums(calls, y.detach().float())


def check_model(model, count):
    calls, x = counter(), rows(count)
    y, totals = model(calls, x)
    expected = x[:-1:2] * x[1::2] * 3
    torch.testing.assert_close(y, expected)
    torch.testing.assert_close(totals, torch.stack([t.sum(0) for t in expected.float().split(2)]))
    torch.testing.assert_close(*(torch.autograd.grad(t.sum(), x) for t in (y, expected)))
    assert calls.item() == 1


def test_one_compiled_graph_serves_every_length(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    compiled = torch.compile(Model(), fullgraph=True, dynamic=True)
    check_model(compiled, 15)
    with torch.compiler.set_stance("fail_on_recompile"):
        check_model(compiled, 41)


def test_export_keeps_a_size_dynamic():
    shapes = None, {0: torch.export.Dim.DYNAMIC}
    program = torch.export.export(Model(), (counter(), rows(15)), dynamic_shapes=shapes)
    assert "torch.ops.tests.pairs" in str(program)
    check_model(program.module(), 27)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: ("plain", tile.compile(copy())), "looks like 'library::name'"),
        (lambda: ("tests::bad", copy()), "expected a kernel or a jit function"),
        (lambda: ("tests::bad", count_and_sum), "T.const width has no value"),
        (lambda: ("tests::bad", tile.compile(copy()), pairs), "main writes its argument Y"),
        (
            lambda: ("tests::bad", tile.compile(copy(), -1), pair_products_backward),
            r"takes scale, but may take only the parameters of main \(X, Y\)",
        ),
        (
            lambda: ("tests::bad", tile.compile(copy(), -1), tile.compile(copy(), -1)),
            "returns Y, but may return only the gradients",
        ),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(TileError, match=message):
        tile.torch_op(*arguments())


@pytest.mark.parametrize("processes", ["1", "2"])
def test_a_transformer_learns_as_it_does_on_plain_torch(processes):
    command = [sys.executable, EXAMPLE, "--processes", processes]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    first, last = re.search(r"All 30 losses match, from (\S+) to (\S+),", output).groups()
    assert float(last) < float(first) / 3
