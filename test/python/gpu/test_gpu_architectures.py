"""ptxas accepts each case's kernels: for one architecture in turn, or with `--all` for all."""

import functools
import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import tile.compat
import tile.language as T
from tile.artifact import CompiledArtifact

ARCHITECTURES = ["sm_80", "sm_86", "sm_89", "sm_90"]
CASES = [
    path
    for path in sorted(Path(__file__).parents[1].glob("cases/*/*.py"))
    if "REFUSED" not in path.read_text()
]
BUILDS = [
    pytest.param(path, kind, arch, id=f"{path.stem}-{kind}-{arch}")
    for number, path in enumerate(CASES)
    for shift, kind in [(0, "cuda"), (2, "nvvm")]
    for turn, arch in enumerate(ARCHITECTURES)
    if os.environ.get("TILE_TEST_ALL") or turn == (number + shift) % len(ARCHITECTURES)
]


@functools.cache
def programs_of(path):
    """The IR of a case's program, or else of whatever its check runs."""
    tile.compat.install()
    case = runpy.run_path(str(path))
    if "program" in case:
        return [str(case["program"]())]
    programs, adapt = [], CompiledArtifact.adapt
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            CompiledArtifact, "adapt", lambda self: programs.append(self.request.ir) or adapt(self)
        )
        case["check"]()
    assert programs
    return programs


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas is not installed")
@pytest.mark.parametrize(("path", "kind", "arch"), BUILDS)
def test_ptxas_accepts(path, kind, arch, tmp_path):
    for program in programs_of(path):
        ptx = tile.lower(program, target=f"{kind} -arch={arch}").ptx
        assert f".target {arch}" in ptx
        command = ["ptxas", f"-arch={arch}", "-", "-o", tmp_path / "kernel.cubin"]
        done = subprocess.run(command, input=ptx, text=True, capture_output=True)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas is not installed")
@pytest.mark.parametrize("arch", ["sm_89", "sm_90"])
@pytest.mark.parametrize(("factors", "version"), [("float16", "8.1"), ("float8_e4m3fn", "8.4")])
def test_ptx_is_no_newer_than_its_instructions(arch, factors, version, tmp_path):
    @T.prim_func
    def product(X: T.Tensor((64, 64), "float8_e4m3fn"), Sum: T.Tensor((64, 64), "float32")):
        with T.Kernel(1):
            x, total = T.alloc_shared((64, 64), factors), T.alloc_fragment((64, 64), "float32")
            T.copy(X, x)
            T.gemm(x, x, total, transpose_B=True, clear_accum=True)
            T.atomic_add(Sum, total)

    ptx = tile.lower(product, target=f"nvvm -arch={arch}").ptx
    assert f".version {version}\n" in ptx
    command = ["ptxas", f"-arch={arch}", "-", "-o", tmp_path / "kernel.cubin"]
    subprocess.run(command, input=ptx, text=True, check=True)
