"""Naming what Tile lacks never fails; using it does."""

import importlib
import importlib.util
import pickle
import sys

import call_kernels
import numpy as np
import pytest

import tile
import tile.compat
import tile.language as T
from tile import TileError, TileWarning


def refused(pattern):
    return pytest.raises(TileError, match=rf"test_naming.py:\d+: error: .*{pattern}")


@pytest.fixture(autouse=True)
def _as_tilelang():
    before = set(sys.modules)
    tile.compat.install()
    yield
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in ("tilelang", "tvm"):
            del sys.modules[name]


def test_any_module_can_be_imported_and_only_use_fails():
    import tilelang.some.deep.module as deep
    from tilelang.env import SOME_SWITCH
    from tilelang.jit.adapter.utils import match_declare_kernel
    from tilelang.layout.gemm_sp import _private
    from tvm.tirx.stmt_functor import post_order_visit

    for use in (deep.f, match_declare_kernel, _private, post_order_visit):
        with refused("is not supported"):
            use()
    with refused("tile.env.SOME_SWITCH is not supported"):
        bool(SOME_SWITCH)


def test_a_module_does_not_hide_the_function_of_its_name():
    import tilelang.jit.kernel
    from tilelang.language.copy import copy
    from tilelang.language.eager.builder import PrimFunc

    assert copy is T.copy and copy.__name__ == "copy" and PrimFunc is T.PrimFunc
    assert tilelang.jit.__name__ == "jit" and callable(tilelang.jit)


def test_a_class_can_be_subclassed_and_annotate():
    import tvm

    class Counter(tvm.tirx.PyStmtExprVisitor, dict, flavour=1):
        def visit(self, node: tvm.tirx.For | None, all: tvm.ir.Array[int] = tvm.ir.EMPTY): ...

    with refused("tvm.tirx.PyStmtExprVisitor is not supported"):
        Counter()
    assert isinstance(3, tvm.tirx.For | int) and not isinstance("3", tvm.tirx.For)
    with refused("tvm.tirx.SizeVar is not supported"):
        isinstance(T.dynamic("n"), tvm.tirx.SizeVar)


def test_a_decorator_applies_with_a_warning():
    import tvm

    with pytest.warns(TileWarning, match="nothing can call (hook|Pass)") as caught:

        @tvm.register_func("name", override=True)
        def hook(): ...

        @tvm.tirx.functor.mutator
        class Pass: ...

    assert len(caught) == 2 and hook.__name__ == "hook"
    for use in (hook, Pass):
        with refused("tvm.* is not supported"):
            use()


def test_a_dtype_can_be_named():
    table = {T.float3_e1m1: 3, getattr(T, "float5_e2m2"): 5}  # noqa: B009
    assert table[T.float3_e1m1] == 3 and T.float32 not in table
    with refused("dtype T.float3_e1m1 is not supported"):
        T.Tensor((4,), T.float3_e1m1)


def test_code_that_tests_for_a_name_is_told_no():
    import tilelang

    assert not hasattr(T, "novelty") and getattr(tilelang.novelty, "inner", None) is None
    assert importlib.util.find_spec("tilelang.other_novelty") is None
    try:
        chosen = T.novelty
    except AttributeError:
        chosen = None
    try:
        from tilelang.old.place import determine_target
    except ImportError:
        from tilelang.utils.target import determine_target
    try:
        from tilelang.utils.device import do_bench
    except ImportError:
        from tilelang.profiler import do_bench
    assert chosen is None and determine_target("c") == "c" and do_bench is tile.profiler.do_bench


def test_a_refusal_lists_all_that_the_kernel_lacks():
    from tvm.tirx import lacking_import

    def helper(x):
        return T.lacking_in_helper(x)

    @T.macro
    def step(A):
        A[0] = helper(T.reduce_summ(A))

    with pytest.raises(TileError) as caught:

        @T.prim_func
        def main(A: T.Tensor((8,), T.float32)):
            with T.Kernel(1):
                A[0] = T.exact_add(A[0], T.exact_add(A[1], 1))
                step(A)
                lacking_import(A)

    assert [
        line.split(": ", 1)[1] for line in str(caught.value).splitlines() if ".py:" in line
    ] == [
        "error: T.exact_add is not supported",
        "note: also, T.lacking_in_helper is not supported",
        "note: also, T.reduce_summ is not supported; the nearest supported name is T.reduce_sum",
        "note: also, tvm.tirx.lacking_import is not supported",
    ]


def test_a_kernel_may_read_a_table_that_holds_a_placeholder():
    dtypes = {"plain": T.float32, "tiny": T.float3_e1m1}

    @tile.jit
    def fill(A, kind="plain", unused=T.float5_e2m2):
        A: T.Tensor((4,), dtypes[kind])
        with T.Kernel(1):
            T.fill(A, 2)

    fill(data := np.zeros(4, np.float32))
    assert data.tolist() == [2] * 4


def test_a_shim_is_loaded_once():
    for name in ["carver.arch.driver", "engine.param", "testing", "tvm.tirx", "utils.device"]:
        packages = "tile", "tilelang", "tile.compat"
        assert len({importlib.import_module(f"{each}.{name}") for each in packages}) == 1
    assert tile.testing.main and tile.DataType is tile.tvm.DataType


def test_a_with_chooses_the_target(monkeypatch):
    from tvm.target import Target

    monkeypatch.setenv("TILE_DEFAULT_TARGET", "llvm")
    lazy = tile.jit(call_kernels.copy)
    assert lazy().target.kind == "llvm"
    with Target({"kind": "nvvm", "arch": "sm_90"}, host="llvm") as outer:
        with Target("c"):
            assert lazy().target.kind.name == "c"
        assert Target.current() is outer and lazy().target == outer
        assert tile.par_compile([call_kernels.copy()])[0].target == outer
        assert tile.compile(call_kernels.copy(), target="llvm").target.kind == "llvm"
    assert Target.current() is None and lazy().target.kind == "llvm"
    assert pickle.loads(pickle.dumps(outer)) == outer and isinstance(lazy().target, Target)

    metal = Target("metal")
    with pytest.raises(TileError, match=r"Target\('metal'\) is not supported"), metal:
        pass


def test_a_pass_context_configures_lower():
    import tvm

    with tvm.transform.PassContext(config={tile.PassConfigKey.TL_ENABLE_FAST_MATH: True}):
        assert tile.transform.PassContext.current().config["tl.enable_fast_math"]
        assert "tile.fast_math" in tile.lower(call_kernels.copy()).request.ir
    assert "tile.fast_math" not in tile.lower(call_kernels.copy()).request.ir
    with pytest.raises(TileError, match="instruments"), tvm.transform.PassContext(instruments=[1]):
        pass


def test_print_source_code(tmp_path, capsys):
    kernel = tile.compile(call_kernels.copy(), target="c")
    kernel.print_source_code()
    kernel.print_source_code(file=tmp_path / "k.c")
    assert capsys.readouterr().out.strip() == (tmp_path / "k.c").read_text().strip() != ""


def test_a_file_may_ask_for_other_vendors_and_simplify_its_program():
    from tilelang.language.dtypes import _all_dtypes
    from tilelang.rocm.target import check_hip_availability
    from tilelang.transform.simplify import apply_simplify

    assert check_hip_availability() is False and apply_simplify(call_kernels) is call_kernels
    assert {getattr(T, name) for name in _all_dtypes} >= {"float8_e8m0fnu", "int4"}
