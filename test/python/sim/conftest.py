"""Fixtures that make PTX at test time: from CUDA source, and with other projects' compilers."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import tile.sim
from tile.runtime import cuda_nvrtc, cuda_toolkit

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def simulate():
    """Runs the body of a CUDA kernel. It begins at /mine.py:1, and `t` is the thread."""
    try:
        cuda_toolkit.find_nvrtc()
    except tile.TileError as error:
        pytest.skip(str(error))

    def run(body, out, grid=1, block=64, shared_bytes=0):
        source = (
            'extern "C" __global__ void test(int *out) { int t = threadIdx.x;\n'
            f'#line 1 "/mine.py"\n{body.strip()}\n}}'
        )
        ptx = cuda_nvrtc.compile_to_ptx(source)
        return tile.sim.launch(ptx, "test", grid, block, [out], shared_bytes)

    return run


@pytest.fixture(scope="session")
def nvcc():
    for folder in [None, *(root / "bin" for root in cuda_toolkit.roots())]:
        if found := shutil.which("nvcc", path=folder):
            return found
    pytest.skip("nvcc is not installed")


@pytest.fixture(scope="session")
def peers():
    """The environment that has Triton and TileLang."""
    folder = Path(os.environ.get("TILE_PEERS", ROOT / ".venv-peers"))
    if not (folder / "bin/python").exists():
        pytest.skip("the peers are not installed: run scripts/setup-peers")
    return folder


@pytest.fixture(scope="session")
def run_peer(peers):
    """Runs a script of peers/ in that environment."""

    def run(script, *args):
        done = subprocess.run(
            [peers / "bin/python", Path(__file__).with_name("peers") / script, *args],
            env={**os.environ, "PYTHONPATH": str(Path(tile.__file__).parents[1])},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
