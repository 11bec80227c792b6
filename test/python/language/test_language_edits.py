"""What a kernel is built from when its file changes after the import."""

from __future__ import annotations

import importlib
import sys

import pytest

import tile

BUILDER = """
import tile, tile.language as T
{decorator}
def build(n):
    @T.prim_func
    def main(A: T.Tensor((n,), "float32")):
        with T.Kernel(1):
            T.fill(A, 111.0)
    return main
{more}
"""


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Imports `BUILDER`, and then edits its file."""
    monkeypatch.syspath_prepend(tmp_path)

    def load(decorator="", more=""):
        text, file = BUILDER.format(decorator=decorator, more=more), tmp_path / "edited_kernels.py"
        file.write_text(text)
        module = importlib.import_module("edited_kernels")
        file.write_text("\n" + text.replace("111.0", "222.0"))
        return module

    yield load
    del sys.modules["edited_kernels"]


def test_an_edit_counts_only_after_a_reload(edited):
    module = edited(decorator="@tile.jit")
    before = module.build
    assert "1.110000e+02" in before.get_tir(1).script()
    assert "2.220000e+02" in importlib.reload(module).build.get_tir(1).script()
    assert "1.110000e+02" in before.get_tir(2).script()


def test_one_decorator_keeps_the_whole_file(edited):
    assert "1.110000e+02" in edited(more="@T.macro\ndef other(): pass").build(1).script()


def test_an_edit_before_the_first_kernel_is_refused(edited):
    with pytest.raises(tile.TileError, match=r"kernels.py:5: .* changed since main was imported"):
        edited().build(1)


def test_a_generated_file_that_exec_runs_is_not_taken_for_edited(tmp_path):
    # It inherits this module's postponed annotations, which its text does not ask for.
    text, file, names = BUILDER.format(decorator="", more=""), tmp_path / "generated.py", {}
    file.write_text(text)
    exec(compile(text, file, "exec"), names)
    assert "1.110000e+02" in names["build"](1).script()
