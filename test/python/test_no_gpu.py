"""The GPU that `tile run --no-gpu` pretends to have. It changes a process for good."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")
def test_a_suite_that_expects_a_gpu_passes():
    code = "import sys; from tile.tools.cli import main; sys.exit(main())"
    suite = Path(__file__).with_name("pretended_gpu.py")
    command = f"run --no-gpu --arch sm_90a -m pytest -q --noconftest --tb=short {suite}".split()
    result = subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
