"""Generated kernels whose warps signal each other give NumPy's results."""

import runpy

import numpy as np
import pytest
from role_programs import RoleProgram

import tile


@pytest.mark.parametrize("target", ["llvm", "nvvm"])
@pytest.mark.parametrize("seed", range(30))
def test_roles_that_take_turns(seed, target, tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    program, path = RoleProgram(seed), tmp_path / "kernel.py"
    path.write_text(program.write())
    x, *results = program.make_arguments()
    tile.compile(runpy.run_path(str(path))["main"], target=target)(x, *results)
    for found, expected in zip(results, program.expect(), strict=True):
        np.testing.assert_array_equal(found, expected)
