"""The two styles of tile.jit, its specialisations, and the places where kernels may be written."""

from __future__ import annotations

import linecache
import subprocess
import sys

import numpy as np
import pytest

import tile
import tile.language as T

ONES = np.ones(4, np.float32)
SCALE = 2


@pytest.fixture
def compiled(monkeypatch):
    """Replaces the compiler by a list of the programs that it is given."""
    programs = []

    def record(program, **options):
        programs.append(program)
        return lambda *arguments: (program, arguments)

    monkeypatch.setattr(sys.modules["tile.jit"], "JITKernel", record)
    return programs


@tile.jit
def scale(A, shift: T.float32, factor=1):
    N = T.const("N")
    A: T.Tensor((N,), T.float32)
    B = T.empty((N,), T.float32)
    with T.Kernel(1):
        for i in T.Parallel(N):
            B[i] = A[i] * factor * SCALE + shift
    return B


def test_an_eager_call_runs(cpu):
    np.testing.assert_array_equal(scale(ONES, 0.5, factor=3), ONES * 6.5)
    np.testing.assert_array_equal(scale.compile(N=4)(ONES, 1), ONES * 3)


def test_a_lazy_call_gives_a_kernel_named_after_the_function(cpu):
    @tile.jit(out_idx=[-1, 1])
    def split(dtype, sign):
        n = T.dynamic("n")

        @T.prim_func
        def main(A: T.Tensor((n + 1,), dtype), B: T.Tensor((n,), dtype), C: T.Tensor(n, dtype)):
            with T.Kernel(n, threads=1) as i:
                B[i], C[i] = A[i], sign * A[i + 1]

        return main

    assert split.get_tir("int32", -1).name == "split"
    c, b = split("int32", -1)(np.arange(4, dtype=np.int32))
    assert (b.tolist(), c.tolist()) == ([0, 1, 2], [-1, -2, -3])


def test_only_sizes_and_compile_time_arguments_specialise(compiled):
    kernel = tile.jit(scale.func)
    kernel(ONES, 1.0)
    _, arguments = kernel(shift=2.0, factor=1, A=ONES)
    assert len(compiled) == 1
    assert arguments == (ONES, 2.0)
    kernel(ONES[:3], 1.0)
    assert [program.params[0].shape for program in compiled] == [(4,), (3,)]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((ONES,), {}, "missing the argument 'shift'"),
        ((ONES, 1, 2, 3), {}, "too many"),
        ((ONES, 1), {"shift": 1}, "multiple values"),
        ((ONES, 1), {"facter": 1}, "no parameter or T.const named 'facter'"),
        ((np.ones((2, 2)), 1), {}, "A must be a tensor of rank 1, but has rank 2"),
        (([1.0], 1), {}, r"A must be a tensor of rank 1, but is \[1.0\]"),
    ],
)
def test_bad_calls(compiled, arguments, keywords, message):
    with pytest.raises(tile.TileError, match=message):
        tile.jit(scale.func)(*arguments, **keywords)


def test_a_traced_program_describes_itself():
    program = scale.get_tir(N=16)
    assert [(p.name, p.dtype) for p in program.params] == [
        (n, "float32") for n in ("A", "shift", "B")
    ]
    assert program.attrs == {"global_symbol": "scale", "tilelang_out_idx": [-1]}
    assert "func.func @scale(%A: memref<16xf32>, %shift: f32)" in str(program)


def test_methods(cpu):
    class Layer:
        def __init__(self, bias):
            self.bias = bias

        @T.macro
        def shift(self, x):
            return x + self.bias

        @tile.jit
        def forward(self, A: T.Tensor((4,), T.float32)):
            with T.Kernel(4, threads=1) as i:
                A[i] = self.shift(A[i])

    a = ONES.copy()
    Layer(1).forward(a)
    Layer(10).forward(a)
    np.testing.assert_array_equal(a, ONES * 12)


def test_a_notebook_cell_with_awkward_names(monkeypatch):
    cell = (
        "@T.prim_func\n"
        "def 核(输入: T.Tensor((4,), 'int32'), int: T.uint8):\n"
        "\twith T.Kernel(4, threads=1) as 块:\n"
        "\t\t输入[块] = int\n"
    )
    name = '<cell "1" {0} \\>'
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    namespace = {"T": T}
    exec(compile(cell, name, "exec"), namespace)

    out = np.zeros(4, np.int32)
    tile.compile(namespace["核"], target="llvm")(out, 200)
    assert out.tolist() == [200] * 4


def test_a_function_without_source():
    with pytest.raises(tile.TileError, match="cannot read the source of main"):
        exec("@T.prim_func\ndef main(): pass", {"T": T})


def test_tilelang_imports_resolve_without_torch():
    script = """
import sys, tile, tile.compat
tile.compat.install()
import tilelang, tilelang.language as T, tilelang.testing, tilelang.math
from tilelang import language, jit, PassConfigKey
from tilelang.jit import JITKernel, JITImpl
from tilelang.layout import make_swizzled_layout
from tilelang.engine.param import KernelParam
assert tilelang is tile and T is language is tile.language and tilelang.jit is jit and callable(jit)
assert (tilelang.cdiv(7, 2), tilelang.math.next_power_of_2(17)) == (4, 32)
assert PassConfigKey.TL_ENABLE_FAST_MATH == "tl.enable_fast_math"
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_annotations_may_be_strings_and_are_checked(refused):
    dtype = "float16"

    @T.prim_func
    def main(a: dtype, b: "T.int8", c):  # noqa: UP037
        c: dtype

    assert [param.dtype for param in main.params] == ["float16", "int8", "float16"]
    with refused("NameError: name 'rows'"):

        @T.prim_func
        def other(A: T.Tensor((rows,), dtype)):  # here  # noqa: F821
            pass
