"""`tile conform`, on a folder with one file for each outcome."""

import re
import subprocess
import sys

PROGRAM = """
import os
import numpy as np
import tilelang
import tilelang.language as T

@tilelang.jit
def double(A):
    n = T.const("n")
    A: T.Tensor((n,), "int32")
    B = T.empty((n,), "int32")
    with T.Kernel(1):
        for i in T.Parallel(n):
            B[i] = 2 * A[i]
    return B

def main(n=8):
    a = np.arange(n, dtype=np.int32)
    assert np.array_equal(double(a), 2 * a)

if __name__ == "__main__":
    main()
"""
CHECK = "assert np.array_equal(double(a), 2 * a)"

# For each file: its change to the program, and its stages on llvm and nvvm.
FILES = {
    "right": (("", ""), "right compiles"),
    "wrong": (("2 * A[i]", "3 * A[i]"), "runs! compiles"),
    "complains": ((CHECK, "double(a); print('mismatch')"), "runs! compiles"),
    "unchecked": ((CHECK, "double(a); print(np.array_equal(a, a))"), "runs compiles"),
    "unknown": (("2 * A[i]", "T.twice(A[i])"), "none! none!"),
    "racy": (("B[i] =", "B[0] ="), "traces! traces!"),
    "crashes": ((CHECK, "os.abort()"), "none! none!"),
    "needs_gpu": ((CHECK, "import fast; x, y = fast.f(a); double(a)"), "runs! compiles"),
    "planned": (("n=8", "n=None"), "right compiles"),
    "hardware": (("2 * A[i]", "T.create_tma_descriptor(A)"), None),
}

PLAN = """
[DEFAULT]
absent = fast
reject = mismatch
[planned.py]
keywords = main(n=4)
"""


def conform(*arguments):
    code = "import sys; from tile.tools.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "conform", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_each_file_gets_its_stage_and_failures_are_grouped(tmp_path):
    folder = tmp_path / "my programs"
    folder.mkdir()
    for name, (change, _) in FILES.items():
        (folder / f"{name}.py").write_text(PROGRAM.replace(*change))
    (folder / "helper.py").write_text("raise SystemExit('this launches nothing')")
    (tmp_path / "plan.ini").write_text(PLAN)

    result = conform(folder, "--target=llvm", "--target=nvvm", "--plan", tmp_path / "plan.ini")
    rows = re.findall(r"^llvm: (\S+) +nvvm: (\S+) +(\w+).py$", result.stdout, re.MULTILINE)
    expected = {name: stages for name, (_, stages) in FILES.items() if stages}
    assert {name: f"{cpu} {gpu}" for cpu, gpu, name in rows} == expected, result.stderr
    assert "2  fails its own check\n         complains.py\n         wrong.py\n" in result.stdout
    assert "1  needs names for explicit hardware\n" in result.stdout
    assert "1  crashed (SIGABRT)\n" in result.stdout
    assert "llvm, of 9 files: traces 7, lowers 6, compiles 6, runs 6, right 2\n" in result.stdout
    assert result.returncode == 1


def test_a_folder_without_programs_is_an_error(tmp_path):
    result = conform(tmp_path, "--target=llvm")
    assert (result.returncode, result.stdout) == (2, "")
    assert "launches a T.Kernel" in result.stderr


def test_files_are_told_of_the_chosen_arch(tmp_path):
    check = "import tilelang.contrib.nvcc as n; assert n.get_target_compute_version() == '9.0'\n"
    (tmp_path / "hopper.py").write_text(check + PROGRAM)
    result = conform(tmp_path, "--target=llvm", "--target=nvvm", "--until=lowers", "--arch=sm_90a")
    assert result.returncode == 0 and "nvvm -arch=sm_90a: lowers" in result.stdout, result.stdout
    assert conform(tmp_path, "--target=llvm").returncode == 1
