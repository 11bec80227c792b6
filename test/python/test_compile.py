"""`tile.compile` and `tile.lower`: options, forms of output, diagnostics and the C compiler."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from call_kernels import copy
from cpu_levels import AVX512, runnable

import tile
from tile import TileError, _core
from tile.request import make_request
from tile.target import Target

X = np.arange(100, dtype=np.float32)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.delenv("TILE_DEFAULT_TARGET", raising=False)
    monkeypatch.delenv("CC", raising=False)


@pytest.mark.parametrize(
    ("target", "mark"),
    [("c", "int32_t"), ("cuda", "__global__"), ("llvm", "define "), ("nvvm", ".entry")],
)
def test_every_target_can_be_read_with_no_tools(target, mark, monkeypatch):
    monkeypatch.setenv("PATH", "")
    kernel = tile.compile(copy(), out_idx=-1, target=target)
    assert mark in kernel.get_kernel_source()
    assert "__tvm_ffi_" not in kernel.get_kernel_source()
    assert "__tvm_ffi_" in kernel.get_host_source()
    assert "__tvm_ffi_" in kernel.get_kernel_source(kernel_only=False)
    _core.verify(kernel.artifact.mapped_ir)


def test_ptx_follows_the_arch_and_needs_a_gpu_target():
    assert ".target sm_90" in tile.compile(copy(), target="nvvm -arch=sm_90").get_ptx()
    with pytest.raises(TileError, match="has no PTX"):
        tile.compile(copy(), target="c").get_ptx()


def test_code_that_runs_is_native_and_code_to_read_is_portable():
    assert tile.compile(copy()).target == Target("llvm", cpu="native")
    assert tile.compile(copy(), target="c").target == Target("c", cpu="native")
    assert tile.compile(copy(), target="c cpu=generic").target == Target("c", cpu="generic")
    assert tile.lower(copy(), target="c").target == Target("c")


@pytest.mark.parametrize("target", ["c", "llvm"])
def test_code_for_a_better_cpu_is_refused_rather_than_run(target):
    kernel = tile.compile(copy(), out_idx=-1, target=f"{target} cpu=x86-64-v4")
    if runnable(AVX512):
        np.testing.assert_array_equal(kernel(X), X)
    else:
        with pytest.raises(TileError, match="this machine lacks avx"):
            kernel(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out_idx": 2}, "out of range"),
        ({"out_idx": [-3]}, "out of range"),
        ({"out_idx": [1, -1]}, "twice"),
        ({"out_idx": "Y"}, "must be an int"),
        ({"target": "cuda -arch=sm_10"}, "unknown arch 'sm_10'"),
        ({"target": "c cpu=z80"}, "unknown cpu 'z80'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TileError, match=message):
        tile.compile(copy(), **options)


def test_only_programs_compile():
    with pytest.raises(TileError, match="expected a prim_func or tile IR, but got function"):
        tile.compile(copy)


@pytest.mark.parametrize(
    ("options", "is_fast"),
    [
        ({}, False),
        ({"pass_configs": {tile.PassConfigKey.TL_ENABLE_FAST_MATH: True}}, True),
        ({"pass_configs": {"tl.enable_fast_math": False, "tl.disable_tma_lower": True}}, False),
        ({"compile_flags": ["-O3 --use_fast_math"]}, True),
    ],
)
def test_fast_math(options, is_fast):
    assert ("tile.fast_math" in make_request(copy(), **options).ir) == is_fast


def test_line_directives_are_asked_for():
    assert "#line" not in tile.lower(copy(), target="c").kernel_source
    lines = tile.lower(copy(), target="c", pass_configs={"tl.emit_line_directives": True})
    assert 'call_kernels.py"' in lines.kernel_source


def test_printed_ir_compiles():
    y = np.zeros_like(X)
    tile.compile(str(copy()))(X, y)
    np.testing.assert_array_equal(y, X)


def test_diagnostics_quote_the_authors_lines(tmp_path):
    file = tmp_path / "kernel.py"
    file.write_text("def helper():\n    return nothing\n\nhelper()\n")
    ir = f'func.func @f() -> i32 {{ return loc(callsite("{file}":2:5 at "{file}":4:1)) }}'
    with pytest.raises(TileError) as caught:
        _core.verify(ir)
    first, *rest = str(caught.value).splitlines()
    assert first.startswith(f"{file}:2:5: error: ")
    assert rest == ["    return nothing", f"{file}:4:1: note: called from here", "    helper()"]

    file.unlink()
    with pytest.raises(TileError, match=r"kernel\.py:2:5: error: .*\n.*called from here$"):
        _core.verify(ir)


def test_only_target_c_needs_a_compiler(monkeypatch):
    monkeypatch.setenv("PATH", "")
    np.testing.assert_array_equal(tile.compile(copy(), out_idx=-1, target="llvm")(X), X)
    with pytest.raises(TileError, match=r"needs a C compiler.*target llvm"):
        tile.compile(copy(), out_idx=-1, target="c")(X)
    with pytest.raises(TileError, match="needs a C compiler"):
        tile.lower(copy(), target="c", enable_device_compile=True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-compiler", "cannot run the C compiler"),
        ("gcc --no-such-flag", r"(?s)compiler failed.*\n.*no-such-flag"),
        ("gcc '", "CC is not a command"),
    ],
)
def test_a_broken_cc_is_explained(command, message, monkeypatch):
    monkeypatch.setenv("CC", command)
    with pytest.raises(TileError, match=message):
        tile.compile(copy(), out_idx=-1, target="c")(X)


def test_a_c_kernel_leaves_no_file_and_is_unloaded(monkeypatch, tmp_path):
    folder = tmp_path / "a folder; $HOME"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("CC", "gcc -g")
    kernel = tile.compile(copy(), out_idx=-1, target="c")
    np.testing.assert_array_equal(kernel(X), X)
    assert not list(folder.iterdir())
    assert str(folder) in Path("/proc/self/maps").read_text()
    del kernel
    assert str(folder) not in Path("/proc/self/maps").read_text()


def test_a_call_never_imports_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    example = Path(__file__).parents[2] / "examples/add.py"
    script = f"import runpy; runpy.run_path({str(example)!r}, run_name='__main__')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
