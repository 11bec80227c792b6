"""Compiles a Triton kernel that takes descriptors so that it makes them itself, on the device.

Its main loop is the shortest of Triton's, but every block pays to make its tensor maps, and the
simulator has no instruction for that. So it is only counted, and its Build has no parameters.
"""

import triton
import triton.language as tl
from triton.runtime.jit import mangle_type

from gpu_suite import triton_kernels
from gpu_suite.build import Build
from gpu_suite.compilers.with_triton import ALIGNED, compile_source, find_arguments
from gpu_suite.store import Store
from gpu_suite.workload import Workload


@triton.jit
def _describe(tensor, MAP: tl.constexpr):
    if len(MAP) > 0:
        return tl.make_tensor_descriptor(tensor, MAP[0], MAP[1], MAP[2])
    else:
        return tensor


@triton.jit
def describe_and_call(tensors, KERNEL: tl.constexpr, MAPS: tl.constexpr, CONSTANTS: tl.constexpr):
    arguments = ()
    for i in tl.static_range(len(tensors)):
        arguments += (_describe(tensors[i], MAPS[i]),)
    KERNEL(*arguments, *CONSTANTS)


def build(work: Workload, size: str, arch: str, store: Store) -> Build:
    launch, tensors = triton_kernels.find(work, size), find_arguments(work, size)
    constants = {
        "KERNEL": launch.kernel,
        "MAPS": tuple(
            (tuple(x.shape), x.stride(), tuple(launch.boxes[name])) if name in launch.boxes else ()
            for name, x in tensors.items()
        ),
        "CONSTANTS": tuple(map(launch.constants.get, launch.kernel.arg_names[len(tensors) :])),
    }
    signature = {"tensors": tuple(map(mangle_type, tensors.values()))}
    signature |= dict.fromkeys(constants, "constexpr")
    aligned = {(0, i): ALIGNED for i in range(len(tensors))}
    source = triton.compiler.ASTSource(describe_and_call, signature, constants, aligned)
    ptx, metadata = compile_source(source, arch, launch.options)
    block = [32 * metadata.num_warps]
    return Build(ptx, metadata.name, list(launch.grid), block, metadata.shared, [])
