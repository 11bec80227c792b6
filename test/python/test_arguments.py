"""Tensors as people have them, and the rules of the packed entry that test_call.py leaves."""

import shlex

import ml_dtypes  # noqa: F401 (it teaches NumPy the names of the 8-bit floats)
import numpy as np
import pytest
from call_kernels import copy
from cpu_levels import AVX512

import tile
import tile.language as T
from tile import TileError
from tile.runtime.cc import find_compiler

m, n = T.dynamic("m, n")


@pytest.fixture(params=["c", "llvm"], scope="module")
def target(request):
    return request.param


@pytest.fixture(params=["numpy", "torch"])
def wrap(request):
    """Gives the same memory as a tensor of each library."""
    return np.asarray if request.param == "numpy" else pytest.importorskip("torch").from_numpy


@pytest.fixture(scope="module")
def negate(target):
    s0, s1 = T.dynamic("s0, s1")

    @T.prim_func
    def negate(X: T.StridedTensor((m, n), (s0, s1), "float32")):
        with T.Kernel(m, T.ceildiv(n, 16), threads=32) as (i, bj):
            for j in T.Parallel(16):
                X[i, bj * 16 + j] = -X[i, bj * 16 + j]

    return tile.compile(negate, target=target)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.T,
        lambda a: a[1::2, 3::3],
        lambda a: a[:, 5:6],
        lambda a: a[:0],
        lambda a: a[:, :0],
    ],
    ids=["transposed", "stepped", "column", "no rows", "no columns"],
)
def test_strided_and_empty_views_are_written_in_place(negate, wrap, view):
    whole = np.arange(1, 401, dtype=np.float32).reshape(10, 40)
    expected = whole.copy()
    view(expected)[...] *= -1
    negate(wrap(view(whole)))
    np.testing.assert_array_equal(whole, expected)


def test_a_reversed_view_is_refused(negate):
    with pytest.raises(TileError, match="the stride of X makes s0 -3"):
        negate(np.ones((2, 3), np.float32)[::-1])


def test_a_stride_of_0_takes_only_a_broadcast_tensor(target):
    @T.prim_func
    def spread(X: T.StridedTensor((m, 8), (0, 1), "float32"), Y: T.Tensor((m, 8), "float32")):
        with T.Kernel(1):
            T.copy(X, Y)

    kernel, x = tile.compile(spread, -1, target), np.arange(32, dtype=np.float32).reshape(4, 8)
    for accepted in (np.broadcast_to(x[1], (4, 8)), x[:1]):
        np.testing.assert_array_equal(kernel(accepted), accepted)
    with pytest.raises(TileError, match="the stride of dimension 0 must be 0, but is 8"):
        kernel(x)


def test_tensors_of_rank_0(target, wrap):
    @T.prim_func
    def square(X: T.Tensor((), "float32"), Y: T.Tensor((), "float32")):
        with T.Kernel(1, threads=1):
            Y[()] = X[()] * X[()]

    y = tile.compile(square, -1, target)(wrap(np.array(3, np.float32)))
    assert (tuple(y.shape), float(y)) == ((), 9)


def test_any_element_may_come_first_but_not_part_of_one(target, wrap):
    kernel = tile.compile(copy(), target=target)
    x = np.arange(2000, dtype=np.float32)
    for start in (1, 2, 7):
        y = np.zeros_like(x)
        kernel(wrap(x[start : start + 1500]), wrap(y[3:1503]))
        np.testing.assert_array_equal(y[3:1503], x[start : start + 1500])
    with pytest.raises(TileError, match="X is misaligned"):
        kernel(wrap(x.view(np.uint8)[1:41].view(np.float32)), wrap(y[:10]))


def test_more_than_2_to_the_31_elements(target, wrap):
    size = T.dynamic("size", "int64")

    @T.prim_func
    def swap_ends(X: T.Tensor((size,), "int8")):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(100):
                X[size - 100 + i] = X[i]

    # Only the pages at its ends are ever touched.
    x = np.zeros(2**31 + 1000, np.int8)
    x[:100] = np.arange(100)
    tile.compile(swap_ends, target=target)(wrap(x))
    assert x[-101:].tolist() == [0, *range(100)]
    with pytest.raises(TileError, match="makes n 2147484648, but it must be from 0 to 2147483647"):
        tile.compile(copy("int8"), target=target)(wrap(x), wrap(x))


@pytest.fixture(scope="module")
def count(target):
    k, unused = T.dynamic("k, unused")

    @T.prim_func
    def count(
        A: T.Tensor((n, unused), "float32"),
        B: T.Tensor((n,), "int32"),
        C: T.Tensor((k + 1,), "float32"),
        X: T.Tensor((k,), "float32"),
        Y: T.Tensor((n,), "float32"),
    ):
        with T.Kernel(n, threads=1) as i:
            Y[i] = X[0] + i

    return tile.compile(count, -1, target)


A, B, C, X = np.ones((3, 5), "f4"), np.ones(3, "i4"), np.ones(3, "f4"), np.ones(2, "f4")


@pytest.mark.parametrize("given", [(A, B, C), (None, B, None), (A, None, None)])
def test_a_tensor_that_is_never_accessed_may_be_none(count, given):
    assert count(*given, X).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None, None, C, X), "A or B must be a tensor, because n is read from it"),
        ((A, B, C, None), "X must be a tensor"),
        ((A, B[:2], None, X), "B has the wrong shape: dimension 0 must be n = 3, but is 2"),
        ((None, B, X, X), "C has the wrong shape"),
        ((None, C, None, X), "B must have dtype int32"),
        ((1, B, None, X), "A must be a tensor"),
    ],
)
def test_what_is_given_beside_none_is_still_checked(count, arguments, message):
    with pytest.raises(TileError, match=message):
        count(*arguments)


@pytest.mark.parametrize("dtype", ["float8_e4m3", "float8_e5m2"])
def test_8_bit_floats_refuse_every_other_format(dtype):
    kernel, own = tile.compile(copy(dtype), -1), str(T.dtype(dtype))
    values = np.arange(100) % 8
    np.testing.assert_array_equal(kernel(values.astype(own)).astype(int), values)
    formats = "e4m3", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz"
    for other in {f"float8_{name}" for name in formats} - {own}:
        with pytest.raises(TileError, match=rf"X .*has (dtype )?{other}\b"):
            kernel(values.astype(other))
    with pytest.raises(TileError, match=f"'{dtype}fnuz' is not supported"):
        copy(f"{dtype}fnuz")


def test_a_masked_array_is_refused_and_other_subclasses_are_not():
    kernel, x = tile.compile(copy(), -1), np.ma.array([1, 2], np.float32, mask=[0, 1])
    with pytest.raises(TileError, match="X is a masked array"):
        kernel(x)
    assert kernel(x.data.view(np.recarray)).tolist() == [1, 2]


def test_shapes_are_inferred_as_the_entry_solves_them():
    @tile.jit
    def shapes(X, Y, extra: T.int32):
        X: T.Tensor((3 * m - 1,), "float32")
        Y: T.Tensor((n, m + n), "float32")
        P = T.empty((T.ceildiv(m, 4), T.max(n - 3, 1), m % 3 + 1), "float32")
        Q = T.empty((T.min(m * n, 9) + extra, n // 2 + 1), "float32")
        with T.Kernel(1, threads=1):
            P[0, 0, 0], Q[0, 0] = X[0], Y[0, 0]
        return Q, P

    kernel = shapes.compile()
    signature = kernel.artifact.signature
    assert signature.size_names == ["m", "n"]
    for rows in range(1, 7):
        for columns in range(1, 7):
            inputs = np.ones(3 * rows - 1, "f4"), np.ones((columns, rows + columns), "f4"), 2
            assert signature.output_shapes(inputs) == [out.shape for out in kernel(*inputs)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A kernel's packed entry, as TVM-FFI calls it."""
    tvm_ffi = pytest.importorskip("tvm_ffi")

    @T.prim_func
    def axpy(
        a: T.float32,
        X: T.Tensor((n,), "float32"),
        Spare: T.Tensor((n,), "int8"),
        Y: T.Tensor((n,), "float32"),
    ):
        with T.Kernel(T.ceildiv(n, 64)) as bx:
            for i in T.Parallel(64):
                Y[bx * 64 + i] += a * X[bx * 64 + i]

    path = tmp_path_factory.mktemp("export") / "new folder" / "axpy.so"
    tile.compile(axpy).export_library(path)
    assert b"libTile" not in path.read_bytes()
    return tvm_ffi.load_module(str(path)).axpy


def test_an_exported_library_checks_the_cpu_first(tmp_path, monkeypatch):
    tvm_ffi = pytest.importorskip("tvm_ffi")
    monkeypatch.setenv("CC", shlex.join([*find_compiler(), "-D__builtin_cpu_supports(name)=0"]))
    tile.compile(copy(), target=f"c cpu={AVX512}").export_library(tmp_path / "copy.so")
    x = np.ones(64, np.float32)
    with pytest.raises(RuntimeError, match=r"main: this CPU lacks .*avx512f"):
        tvm_ffi.load_module(str(tmp_path / "copy.so")).main(x, x.copy())


def test_tvm_ffi_calls_an_exported_library(exported, wrap):
    x, y = np.arange(100, dtype=np.float32), np.ones(100, np.float32)
    assert exported(2, wrap(x), None, wrap(y)) is None
    np.testing.assert_array_equal(y, 2 * x + 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.0, X), r"takes 4 arguments \(a, X, Spare, Y\), but got 2"),
        (("one", X, None, C), "a must be a number"),
        ((1.0, B, None, C), "X must have dtype float32, but has int32"),
        ((1.0, A, None, C), "X must have rank 1"),
        ((1.0, X, None, C), "Y has the wrong shape: dimension 0 must be n = 2, but is 3"),
        ((1.0, A[:, 0], None, C), "X must be contiguous"),
    ],
)
def test_tvm_ffi_raises_the_entrys_refusals(exported, arguments, message):
    with pytest.raises(RuntimeError, match=f"axpy: {message}"):
        exported(*arguments)
