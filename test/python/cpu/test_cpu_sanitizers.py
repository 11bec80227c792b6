"""The C that is emitted for the cases is clean under AddressSanitizer and UBSan."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.one_target

HERE = Path(__file__).parent
CC = [sys.executable, "-S", str(HERE / "separate_tiles.py"), "clang-22", "-shared-libasan"]
CC += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

RUN_CASES = """
import os, runpy, sys, tile.compat

del os.environ["LD_PRELOAD"]  # The C compiler has no use for it.
tile.compat.install()
for path in sys.argv[1:]:
    print(path, flush=True)
    case = runpy.run_path(path)
    if "REFUSED" not in case:
        case["check"]()
"""

OVERFLOW = """
import numpy as np
import tile
import tile.language as T

@tile.jit
def overflow(X: T.Tensor((512,), T.int32), at: T.int32):
    with T.Kernel(1):
        first, second = T.alloc_shared((512,), T.int32), T.alloc_shared((512,), T.int32)
        T.copy(X, first)
        T.copy(X, second)
        for i in T.Parallel(512):
            X[i] = first[at] + second[511 - i]

def check():
    # A false promise, without which the index would be guarded.
    ir = str(overflow.get_tir()).replace("] : memref<512xi32, #", "] in_bounds : memref<512xi32, #")
    tile.compile(ir)(np.zeros(512, np.int32), 530)
"""


def run_sanitized(cases):
    name = f"libclang_rt.asan-{os.uname().machine}.so"
    runtime = subprocess.check_output(["clang-22", f"-print-file-name={name}"], text=True).strip()
    settings = {
        "CC": shlex.join(CC),
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0",
        "TILE_DEFAULT_TARGET": "c",
    }
    command = [sys.executable, "-c", RUN_CASES, *cases]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def test_the_cases_are_clean():
    cases = sorted(HERE.parent.glob("cases/*/*.py"))
    done = run_sanitized(cases)
    assert done.returncode == 0, done.stdout + done.stderr
    assert cases[-1].name in done.stdout


def test_an_overflow_from_one_tile_into_the_next_would_be_seen(tmp_path):
    case = tmp_path / "overflow.py"
    case.write_text(OVERFLOW)
    assert "stack-buffer-overflow" in run_sanitized([case]).stderr
