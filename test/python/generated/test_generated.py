"""Random programs give on every target what plain Python gives for the same text."""

import shutil

import fuzz
import pytest
from cpu_levels import AVX2, AVX512, runnable

CPUS = runnable("generic", AVX2, AVX512)
OTHERS = ["llvm", "c", "cuda", "c cpu=generic", "cuda -arch=sm_120"]


@pytest.mark.parametrize("seed", range(120))
def test_generated_program(seed, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    # The outside compilers are slow, and their targets share a mapping with the others.
    cpu = CPUS[seed // len(OTHERS) % len(CPUS)]
    gpu = "nvvm -arch=sm_120" if seed % 2 else "nvvm"
    fuzz.check(fuzz.generate(seed), [f"llvm cpu={cpu}", gpu, OTHERS[seed % len(OTHERS)]])


@pytest.mark.parametrize("seed", range(24, 48))
def test_generated_program_on_hopper(seed, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    # NVRTC and ptxas are slow, so each sees a share.
    targets = [f"{'nvvm' if seed % 4 else 'cuda'} -arch=sm_90a"]
    targets += {1: ["llvm"], 2: ["nvvm"]}.get(seed % 8, [])
    runs_ptxas = seed % 3 == 0 and bool(shutil.which("ptxas"))
    fuzz.check(fuzz.generate(seed, ["gemms"]), targets, runs_ptxas)


@pytest.mark.parametrize("seed", range(120))
def test_generated_python(seed, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    # Tracing is the same for every target, so most go to the quickest.
    targets = ["llvm", "llvm", "nvvm"] * 5 + ["c", "cuda"]
    fuzz.check(fuzz.generate(seed, fuzz.PYTHON_MIXTURE), [targets[seed % len(targets)]])


@pytest.mark.parametrize("seed", range(52))
def test_generated_program_as_coroutines(seed):
    program = fuzz.generate(seed)
    program.waits = seed
    fuzz.check(program, ["llvm"])
