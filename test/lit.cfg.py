"""Configures the lit tests. Run them with `lit build/test`."""

# ruff: noqa: F821 - lit defines `config`.

import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

config.name = "Tile"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs", "Unit", "python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.tile_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.tile_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
# glibc then spoils all freed memory, so that a use of it fails every time.
config.environment["GLIBC_TUNABLES"] = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"

for tool in ("gcc", "nvcc", "ptxas"):
    if shutil.which(tool):
        config.available_features.add(tool)

config.available_features.add(platform.machine())
if (cpuinfo := Path("/proc/cpuinfo")).exists():
    flags = set(cpuinfo.read_text().split())
    config.available_features.update(flags & {"avx2", "avx512_bf16", "avx512_vnni"})

config.substitutions += [
    ("%python", sys.executable),
    ("%strict", "-std=c11 -Wall -Wextra -Werror"),
    ("%sanitize", "-fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all"),
]
