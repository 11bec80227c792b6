"""Runs the TileLang programs under cases/, each of which checks its own results."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import hopper_code
import pytest
from cpu_levels import AVX2, runnable

import tile.compat
import tile.sim

CASES = sorted(Path(__file__).with_name("cases").glob("*/*.py"))
HOPPER_CASES = [
    path
    for path in CASES
    if re.search(r"T\.(gemm|Pipelined)", text := path.read_text()) and "REFUSED" not in text
]
STRICT = ["-Wall", "-Wextra", "-Werror"]

# Each target, with its C compiler.
BUILDS = {
    "llvm": None,
    "llvm cpu=x86-64-v3": None,
    "llvm cpu=generic": None,
    "c": "clang-22",
    "c cpu=x86-64-v3": "gcc",
    "c cpu=generic": "gcc",
    "cuda": None,
    "nvvm": None,
}


def each_case(*folders):
    paths = [path for path in CASES if not folders or path.parent.name in folders]
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def load(path):
    tile.compat.install()
    return runpy.run_path(str(path))


def run_tool(name, *arguments, text):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *arguments], input=text, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("target", BUILDS)
@each_case()
def test_case(path, target, monkeypatch):
    if AVX2 in target and not runnable(AVX2):
        pytest.skip("this machine lacks AVX2")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", target)
    monkeypatch.setenv("TILE_SIMULATE", "1")
    if compiler := BUILDS[target]:
        monkeypatch.setenv("CC", " ".join([compiler, *STRICT]))
    case = load(path)
    if "REFUSED" not in case:
        case["check"]()
        return

    with pytest.raises(tile.TileError) as refusal:
        case["check"]()
    message = str(refusal.value)
    assert re.search(case["REFUSED"], message.replace(path.stem, ""), re.IGNORECASE)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if "# refused here" in line:
            assert re.search(rf"{path.name}:{number}\b", message)


@pytest.mark.parametrize("kind", ["cuda", "nvvm"])
@pytest.mark.parametrize("path", HOPPER_CASES, ids=lambda path: path.stem)
def test_case_on_hopper(path, kind, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", f"{kind} -arch=sm_90a")
    monkeypatch.setenv("TILE_SIMULATE", "1")
    # With so few multiprocessors, a persistent block takes several tiles.
    with hopper_code.loaded_modules() as modules, tile.sim.options(multiprocessors=2):
        load(path)["check"]()
    assert modules
    if not shutil.which("ptxas"):
        pytest.skip("ptxas is not installed")
    for ptx in modules:
        hopper_code.check_with_ptxas(ptx)


@each_case("basic", "threads", "tiles")
def test_portable_c_compiles_for_aarch64(path, tmp_path):
    source = tile.lower(load(path)["program"](), target="c").kernel_source
    flags = ["--target=aarch64-linux-gnu", "-ffreestanding", "-std=c11", *STRICT]
    run_tool("clang-22", *flags, "-c", "-xc", "-", "-o", tmp_path / "kernel.o", text=source)


@each_case("basic")
def test_nvidias_tools_accept(path, tmp_path):
    program, cubin = load(path)["program"](), tmp_path / "kernel.cubin"
    source = tile.lower(program, target="cuda").kernel_source
    run_tool("nvcc", "-arch=sm_80", "-cubin", "-x", "cu", "-", "-o", cubin, text=source)
    ptx = tile.lower(program, target="nvvm").ptx
    run_tool("ptxas", "-arch=sm_80", "-", "-o", cubin, text=ptx)
