"""Compiles a workload's Triton kernel, with no GPU."""

import os
import tempfile
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.runtime.jit import mangle_type

from gpu_suite import triton_kernels
from gpu_suite.build import Build
from gpu_suite.store import Store
from gpu_suite.workload import Arguments, Workload

# The time is to PTX, and every compiler's PTX goes through the same ptxas later.
CUDABackend.make_cubin = lambda *_: b""


def _arguments(work: Workload, size: str) -> Arguments:
    return work.make_inputs(size, "meta") | work.outputs(size)


def lower(work: Workload, size: str, arch: str) -> tuple[str, Any]:
    launch, arguments = triton_kernels.find(work, size), _arguments(work, size)
    signature = dict(zip(launch.kernel.arg_names, map(mangle_type, arguments.values())))  # noqa: B905
    signature |= dict.fromkeys(launch.constants, "constexpr")
    # Triton pipelines only the loads that it knows to be aligned, as it does at a real launch.
    tensors = (i for i, x in enumerate(arguments.values()) if torch.is_tensor(x))
    aligned = {(i,): [["tt.divisibility", 16]] for i in tensors}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        compiled = triton.compile(
            triton.compiler.ASTSource(launch.kernel, signature, launch.constants, aligned),
            target=GPUTarget("cuda", int(arch.removeprefix("sm_")), 32),
            options=launch.options,
        )
        return compiled.asm["ptx"], compiled.metadata


def build(work: Workload, size: str, arch: str, store: Store) -> Build:
    ptx, metadata = lower(work, size, arch)
    parameters = [
        {"tensor": name} if torch.is_tensor(x) else {"number": name, "dtype": "float32"}
        for name, x in _arguments(work, size).items()
    ]
    # It appends two pointers to scratch memory.
    parameters += [{"tensor": None}] * 2
    grid, block = list(triton_kernels.find(work, size).grid), [32 * metadata.num_warps]
    return Build(ptx, metadata.name, grid, block, metadata.shared, parameters)
