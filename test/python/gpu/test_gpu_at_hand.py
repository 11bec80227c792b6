"""With `--gpu`, the cases as compiled for the GPU's own architecture. Other tests use sm_80's."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import real_gpu

import tile.compat
from tile.runtime.cuda_devices import find_arch

CASES = [
    path
    for path in sorted(Path(__file__).parents[1].glob("cases/*/*.py"))
    if "REFUSED" not in path.read_text()
]
pytestmark = pytest.mark.skipif("not config.getoption('--gpu')", reason="needs a GPU, and --gpu")


def pytest_generate_tests(metafunc):
    if "path" in metafunc.fixturenames:
        paths = CASES if metafunc.config.getoption("--gpu") else CASES[:1]
        metafunc.parametrize("path", paths, ids=lambda path: path.stem)


def test_case(path, target, simulated, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", f"{target} -arch={find_arch((), target)}")
    tile.compat.install()
    runpy.run_path(str(path))["check"]()
    assert real_gpu.agreements


def test_the_doctor_runs_both_targets():
    command = [Path(sys.executable).with_name("tile"), "doctor"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    found = [line for line in lines if "runs on GPU 0" in line]
    assert len(found) == 2 and all(line.startswith("yes") for line in found), lines
