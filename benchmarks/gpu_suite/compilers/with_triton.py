"""Compiles a workload's Triton kernel, with no GPU."""

import os
import tempfile
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST
from triton.runtime.jit import mangle_type

from gpu_suite import triton_kernels
from gpu_suite.build import Build
from gpu_suite.store import Store
from gpu_suite.workload import Arguments, Workload

# The time is to PTX, and every compiler's PTX goes through the same ptxas later.
CUDABackend.make_cubin = lambda *_: b""
#: The newest that ptxas 13.0 reads.
_PTX_VERSION = 90
_L2_PROMOTION_128_BYTES = 2
#: Triton pipelines only the loads that it knows to be aligned, as it does at a real launch.
ALIGNED = [["tt.divisibility", 16]]


def find_arguments(work: Workload, size: str) -> Arguments:
    return work.make_inputs(size, "meta") | work.outputs(size)


def compile_source(source: Any, arch: str, options: dict[str, int]) -> tuple[str, Any]:
    target = GPUTarget("cuda", int(arch.removeprefix("sm_").rstrip("a")), 32)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        compiled = triton.compile(source, target, options | {"ptx_version": _PTX_VERSION})
        return compiled.asm["ptx"], compiled.metadata


def lower(work: Workload, size: str, arch: str) -> tuple[str, Any]:
    launch, arguments = triton_kernels.find(work, size), find_arguments(work, size)
    signature = dict(zip(launch.kernel.arg_names, map(mangle_type, arguments.values())))  # noqa: B905
    for name, box in launch.boxes.items():
        signature[name] = f"tensordesc<{signature[name].removeprefix('*')}{box}>"
    signature |= dict.fromkeys(launch.constants, "constexpr")
    pointers = (i for i, type in enumerate(signature.values()) if type.startswith("*"))
    aligned = {(i,): ALIGNED for i in pointers}
    source = triton.compiler.ASTSource(launch.kernel, signature, launch.constants, aligned)
    return compile_source(source, arch, launch.options)


def _describe_descriptor(name: str, tensor: torch.Tensor, meta: Any) -> list[dict[str, Any]]:
    """A tensor map as Triton's launcher encodes it, and then the sizes and the strides."""
    fields = [TMA_DTYPE_DEVICE_TO_HOST[meta["elem_type"]], tensor.ndim, *tensor.shape[::-1]]
    fields += [step * tensor.itemsize for step in tensor.stride()[::-1]]
    fields += [*meta["block_size"][::-1], *[1] * tensor.ndim]
    return [
        {"tensor": name, "map": [*fields, 0, meta["swizzle"], _L2_PROMOTION_128_BYTES, 0]},
        *({"number": size, "dtype": "int32"} for size in tensor.shape),
        *({"number": step, "dtype": "int64"} for step in tensor.stride()),
    ]


def build(work: Workload, size: str, arch: str, store: Store) -> Build:
    (ptx, metadata), launch = lower(work, size, arch), triton_kernels.find(work, size)
    parameters: list[dict[str, Any]] = []
    descriptors = iter(metadata.tensordesc_meta or [])
    for name, x in find_arguments(work, size).items():
        if name in launch.boxes:
            parameters += _describe_descriptor(name, x, next(descriptors))
        elif torch.is_tensor(x):
            parameters.append({"tensor": name})
        else:
            parameters.append({"number": name, "dtype": "float32"})
    # It appends two pointers to scratch memory.
    parameters += [{"tensor": None}] * 2
    block = [32 * metadata.num_warps]
    return Build(ptx, metadata.name, list(launch.grid), block, metadata.shared, parameters)
