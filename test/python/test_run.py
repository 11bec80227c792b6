"""`tile run`, on files as people write and save them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tile.tools import run

KERNEL = """\
from __future__ import annotations

import sys

import numpy as np
import tilelang
import tilelang.language as T


def 工厂(大小):
    class 层:
        __偏移 = 3  # 注释 每个元素都加上它

        def 核(self):
            @T.prim_func
            def 加(输入: T.Tensor((大小,), "int32"), 输出: T.Tensor((大小,), "int32")):
                with T.Kernel(1, threads=32):
                    for 位置 in T.Parallel(大小):
                        输出[位置] = 输入[位置] + self.__偏移

            return tilelang.compile(加, out_idx=-1, target="cuda")

    return 层().核()


if __name__ == "__main__":
    核 = 工厂(4)
    print(核(np.arange(4, dtype=np.int32)), 核.target.kind, sys.argv[1:])
"""

SAVED = {
    "plain": KERNEL.encode(),
    "windows": KERNEL.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": KERNEL.replace("    ", "\t").rstrip().encode(),
    "gbk": f"# -*- coding: gbk -*-\n\f\n{KERNEL}".encode("gbk"),
}


def tile_command(*arguments, python=sys.executable, cwd=None):
    code = "import sys; from tile.tools.cli import main; sys.exit(main())"
    environment = {**os.environ, "PYTHONPATH": run.__file__.rpartition("/tile/")[0]}
    command = [python, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_cuda_script_runs_on_the_cpu_however_it_was_saved(tmp_path, content):
    script = tmp_path / "我的 核 (1).py"
    script.write_bytes(content)
    result = tile_command("run", "--no-gpu", script, "--simulate", "a b")
    assert result.stdout == "[3 4 5 6] llvm ['--simulate', 'a b']\n", result.stderr


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_compiler_names_the_line_however_it_was_saved(tmp_path, content):
    script = tmp_path / "我的 核 (1).py"
    script.write_bytes(content.replace(b"] = ", b"* 0] += "))
    line = 1 + content[: content.index(b"] = ")].count(b"\n")
    result = tile_command("run", "--no-gpu", script)
    assert re.search(rf"我的 核 \(1\).py:{line}:\d+: error: data race.* of 输出", result.stderr)


def test_ir_saved_on_windows(tmp_path):
    lines = ["// 注释", "func.func @f(%A: memref<1xi32>) {", "tile.kernel (%b) in (1) threads(1) {"]
    text = "\r\n\t".join([*lines, "tile.store %b, %A[%b] : memref<1xi32>", "}", "return", "}"])
    (tmp_path / "我的 核.MLIR").write_bytes(text.encode("utf-8-sig"))
    result = tile_command("compile", "--target", "c", "-o", "-", tmp_path / "我的 核.MLIR")
    assert "f_kernel(" in result.stdout, result.stderr


def test_it_runs_on_the_simulator(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL.replace('"cuda"', "None"))
    result = tile_command("run", "--simulate", "--target", "nvvm", "-m", "kernel", cwd=tmp_path)
    assert result.stdout == "[3 4 5 6] nvvm []\n", result.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--simulate"], "8.0 163 "),
        (["--simulate", "--arch", "sm_90a"], "9.0 227 sm_90a"),
        (["--simulate", "--target", "nvvm -arch=sm_89"], "8.9 99 sm_89"),
        (["--no-gpu", "--arch", "sm_90a"], "9.0 227 "),
    ],
)
def test_the_pretended_gpu(tmp_path, options, expected):
    report = """
from tilelang.utils.device import describe_gpu
gpu = describe_gpu()
print(f"{gpu.major}.{gpu.minor}", gpu.shared_memory_per_block_optin >> 10, 工厂(4).target.arch)
"""
    (tmp_path / "kernel.py").write_text(KERNEL.replace('"cuda"', '"nvvm"') + report)
    result = tile_command("run", *options, tmp_path / "kernel.py")
    assert result.stdout.startswith("[3 4 5 6]"), result.stderr
    assert result.stdout.splitlines()[1] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--arch", "sm_90a"], "needs --no-gpu or"),
        (["--no-gpu", "--arch", "sm_80a"], "unknown arch"),
    ],
)
def test_a_gpu_that_cannot_be_pretended(options, message):
    assert message in tile_command("run", *options, __file__).stderr


def test_tilelangs_own_command_runs_as_a_module(tmp_path):
    (tmp_path / "kernel.py").write_text(f"{KERNEL}\n核 = 工厂(4)\n")
    arguments = ["-m", "tilelang.tools.compile_only", "--output_file", "out.c", "kernel.py"]
    result = tile_command("run", *arguments, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "_kernel(" in (tmp_path / "out.c").read_text()


FAILURES = {
    "import sys; sys.exit(7)": (7, ""),
    "import tilelang; tilelang.compyle()": (1, "nearest supported name is tile.compile"),
    "from tilelang.carver.arch.driver import get_num_sm\nget_num_sm()": (1, "driver.get_num_sms"),
    "import tilelang.language as T; T.Kernel(2, cluster_dims=2)": (1, "are not supported"),
    "import tilelang.nothing\ntilelang.nothing.f()": (1, "script.py:2: error: tile.nothing.f is"),
    "from tilelang.carver.template import Matmul\nMatmul()": (1, "script.py:2: error: tile.carver"),
}


@pytest.mark.parametrize("text", FAILURES)
def test_a_script_fails_as_under_python(tmp_path, text):
    (tmp_path / "script.py").write_text(text)
    result = tile_command("run", tmp_path / "script.py")
    status, message = FAILURES[text]
    assert result.returncode == status and message in result.stderr
    assert not re.search(r'File ".*/tile/', result.stderr)


def test_the_command_lists_its_uses_and_its_version():
    assert "check this machine" in tile_command().stderr
    assert re.fullmatch(r"Tile \S+ \(build \w+\)\n", tile_command("--version").stdout)


@pytest.mark.parametrize("command", ["explain", "inspect", "compile -o -"])
def test_an_error_in_ir_names_its_file(tmp_path, command):
    (tmp_path / "bad.mlir").write_text("func.func @f() {\n  tile.barrier\n  return\n}\n")
    assert "bad.mlir:2:3: error" in tile_command(*command.split(), tmp_path / "bad.mlir").stderr


def test_a_script_that_fails_after_its_kernel_is_still_explained(tmp_path):
    kernel = (Path(__file__).parents[2] / "examples/add.py").read_text()
    failure = "raise RuntimeError('no driver')\n"
    for text, status in [(kernel + failure, 0), (failure + kernel, 1)]:
        (tmp_path / "script.py").write_text(text)
        result = tile_command("explain", "--target", "llvm", tmp_path / "script.py")
        assert result.returncode == status and "RuntimeError: no driver" in result.stderr
        assert ("for llvm" in result.stdout) == (status == 0)


SIZED = {
    "lazy": "def sized(M, N, block=4): ...",
    "eager": """def sized(A):
    M, N = T.const("M, N")
    A: T.Tensor((M, N), "float32")
    scale = math.sqrt(N)""",
}


@pytest.mark.parametrize("form", SIZED)
def test_a_command_asks_for_the_values_that_it_lacks(tmp_path, form):
    header = "import math, tile, tile.language as T\n@tile.jit\n"
    (tmp_path / "sized.py").write_text(header + SIZED[form])
    first, last = tile_command("explain", tmp_path / "sized.py").stderr.splitlines()
    assert re.match("tile explain error: (sized is missing|the T.const M has no value)", first)
    assert last == "note: add -D M=... -D N=..."


@pytest.mark.parametrize("arguments", ["", "missing.py", "--no-gpu --target cuda -m this"])
def test_bad_arguments_are_refused(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        run.cli_main(arguments.split())
    assert "tile run: error:" in capsys.readouterr().err


def test_tilelangs_helpers_answer_without_a_gpu(tmp_path):
    (tmp_path / "script.py").write_text("""
import tilelang, tvm
from tilelang import tvm as same
from tilelang.carver.arch import driver
from tilelang.contrib import nvcc
from tilelang.language.fp8 import determine_fp8_type
from tilelang.primitives.gemm.base import GemmWarpPolicy
from tilelang.testing import torch_assert_close
from tilelang.utils.device import IS_MPS, get_max_dynamic_shared_memory
from tilelang.utils.target import determine_target
from tvm import DataType, tirx

assert tilelang.tileop.base.GemmWarpPolicy is GemmWarpPolicy and tilelang.dtypes.half == "float16"
assert IS_MPS is False and tilelang.utils.torch_assert_close is torch_assert_close
torch_assert_close([1.0], [1.001])
print(same is tvm, DataType("int4").bits, tirx.const(300, "uint8"), determine_fp8_type("e5m2"))
print(nvcc.parse_compute_version(nvcc.get_target_compute_version("cuda -arch=sm_100a")))
print(driver.get_num_sms(), get_max_dynamic_shared_memory())
print(determine_target(), tilelang.__version__)
""")
    result = tile_command("run", "--no-gpu", tmp_path / "script.py")
    assert result.stdout == "True 4 44 float8_e5m2\n(10, 0)\n108 166912\nllvm 0.1.15\n", (
        result.stderr
    )


@pytest.mark.parametrize(
    ("options", "target"), [([], "llvm -mcpu=native"), (["--arch", "sm_89"], "cuda -arch=sm_89")]
)
def test_each_kernel_of_a_test_run_is_explained_once(tmp_path, options, target):
    (tmp_path / "test_it.py").write_text(f"{KERNEL}\ndef test(): 工厂(4), 工厂(4), 工厂(8), 1 / 0")
    result = tile_command("run", "--no-gpu", "--explain", *options, "-m", "pytest", cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.count(f", for {target}\n") == 2, result.stderr


def test_the_simulators_options_have_flags_and_reach_threads(tmp_path):
    (tmp_path / "script.py").write_text("""
import tilelang
from concurrent.futures import ThreadPoolExecutor
from tile.sim.session import set_options

options = ThreadPoolExecutor().submit(set_options).result()
print(tilelang.carver.arch.driver.get_num_sms(), options.instruction_budget, options.races)
""")
    flags = "--simulate", "--multiprocessors=3", "--instruction-budget=7", "--races=warn"
    result = tile_command("run", *flags, tmp_path / "script.py")
    assert result.stdout == "3 7 1\n", result.stderr
    assert "--races needs --simulate" in tile_command("run", "--races", "warn", __file__).stderr


@pytest.mark.parametrize("init", [None, "", "from .ops.fill import fill"])
def test_a_module_of_a_package_is_compiled_with_a_dtype(tmp_path, init):
    (tmp_path / "library/ops").mkdir(parents=True)
    if init is not None:
        (tmp_path / "library/__init__.py").write_text(init)
    (tmp_path / "library/common.py").write_text("import tile\nN = 8\n@tile.jit\ndef other(): ...")
    (tmp_path / "library/ops/fill.py").write_text("""
import tilelang, tilelang.language as T
from ..common import N, other
print("loaded")

@tilelang.jit
def fill(A, dtype, wide, mode):
    assert mode == "half"
    A: T.Tensor((N * wide.bits,), dtype)
    with T.Kernel(1):
        T.fill(A, 1)
""")
    flags = [
        "--emit",
        "ir",
        "-o",
        "-",
        "-D",
        "dtype=T.bfloat16",
        "-D",
        "wide=float32",
        "-D",
        "mode=half",
    ]
    result = tile_command("compile", *flags, "fill.py", cwd=tmp_path / "library/ops")
    assert "memref<256xbf16>" in result.stdout and result.stderr == "loaded\n", result.stderr
