"""The three steps of compiling, what a kernel shows of them, and `tile inspect`."""

import numpy as np
import pytest
from call_kernels import copy

import tile
from tile import TileError
from tile.tools.cli import main
from tile.tools.inputs import load_example

X = np.arange(8, dtype=np.float32)

SOURCE = """
import tilelang
import tilelang.language as T

print("noise")

@tilelang.jit(out_idx=[-1], target="c", compile_flags=["-O3"])
def shift(width=8):
    n = T.dynamic("n")

    @T.prim_func
    def main(A: T.Tensor((n + 1, width), "float32"), B: T.Tensor((n, width), "float32")):
        with T.Kernel(n) as i:
            T.copy(A[i + 1, :], B[i, :])

    return main
"""


def test_lower_generate_and_adapt_can_be_taken_one_by_one(cold_cache):
    artifact = tile.compile(copy(), -1).artifact
    assert "tile_machine.launch" in artifact.mapped_ir
    assert artifact.binary is None
    assert artifact.generate().host_code.startswith(b"\x7fELF")
    np.testing.assert_array_equal(artifact.adapt()((X,)), X)


def test_out_idx_appears_only_on_the_copy_that_is_compiled():
    options = {
        "out_idx": [-1],
        "target": "c",
        "execution_backend": "tvm_ffi",
        "pass_configs": {"tl.enable_fast_math": True},
        "compile_flags": ["-O3"],
    }
    function = tile.jit(**options)(copy)
    assert {name: getattr(function, name) for name in options} == options
    kernel = function()
    assert function.get_tir().attrs == kernel.prim_func.attrs == {"global_symbol": "copy"}
    assert kernel.compiled_func.attrs["tilelang_out_idx"] == [-1]
    np.testing.assert_array_equal(tile.compile(kernel.compiled_func)(X), X)
    with pytest.raises(TileError, match="differs from the function's own"):
        tile.compile(kernel.compiled_func, out_idx=0)


def test_sources_are_shown_and_exported(tmp_path, capsys):
    kernel = tile.compile(copy(), target="nvvm")
    kernel.export_sources(tmp_path / "kernel.ptx", tmp_path / "new" / "host.c")
    kernel.export_ptx(tmp_path / "again.ptx")
    assert (tmp_path / "kernel.ptx").read_text() == (tmp_path / "again.ptx").read_text()
    kernel.show_source("host")
    assert capsys.readouterr().out == (tmp_path / "new" / "host.c").read_text() + "\n"
    with pytest.raises(TileError, match="cannot write"):
        kernel.export_ptx(tmp_path)
    with pytest.raises(TileError, match="takes a CPU kernel"):
        kernel.export_library(tmp_path / "kernel.so")


def test_sass():
    try:
        sass = tile.compile(copy(), target="nvvm").get_sass()
    except TileError as error:
        if "cannot find" not in str(error):
            raise
        pytest.skip(str(error))
    assert "STG.E" in sass


def test_par_compile_builds_each_and_can_pass_over_refusals():
    programs = [copy("int32"), "not IR", copy()]
    first, refused, last = tile.par_compile(programs, out_idx=-1, ignore_error=True)
    assert (first.artifact.binary.signature.parameters[0].dtype, refused) == ("int32", None)
    np.testing.assert_array_equal(last(X), X)
    with pytest.raises(TileError):
        tile.par_compile(programs)


@pytest.fixture
def inspect(tmp_path, capsys, cold_cache):
    """Runs the command on SOURCE, and gives each section's text with single spaces."""
    (tmp_path / "shift.py").write_text(SOURCE)

    def run(*options):
        capsys.readouterr()
        assert main(["inspect", str(tmp_path / "shift.py"), *options]) == 0
        before, *parts = ("\n" + capsys.readouterr().out).split("\n== ")
        assert not before
        return {title: " ".join(t.split()) for title, t in (p.split(" ==\n") for p in parts)}

    return run


def test_inspect_shows_every_stage(inspect):
    sections = inspect("-D", "width=4", "--target", "cuda", "--host")
    assert "memref<?x4xf32>" in sections["IR"]
    assert "__global__" in sections["Device source"]
    assert "__tvm_ffi_shift" in sections["Host source"]
    for row in (
        "tracing global_symbol shift",
        "compiling tilelang_out_idx [1], on a copy",
        "lowering written ['B']",
        "calling inputs ['A: float32[(n + 1), 4]']",
    ):
        assert row in sections["Attributes"]
    for field in ("out_idx [1]", "target cuda", "compile_flags -O3", "build ", "outside_compiler"):
        assert field in sections["Cache key"]


def test_inspect_shows_the_key_that_a_call_uses(inspect, tmp_path, cold_cache):
    assert inspect()["Cache key"].endswith("(not cached)")
    load_example(tmp_path / "shift.py").shift()(np.ones((3, 8), np.float32))
    (entry,) = cold_cache.iterdir()
    assert inspect()["Cache key"].endswith(f"key {entry.stem} (cached)")


def test_inspect_explains_a_bad_file(tmp_path, capsys):
    (tmp_path / "bad.py").write_text("x = 1\nundefined\n")
    assert main(["inspect", str(tmp_path / "bad.py")]) == 1
    assert "bad.py:2: NameError" in capsys.readouterr().err
