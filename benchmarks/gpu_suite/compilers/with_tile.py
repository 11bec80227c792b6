"""Compiles a workload with Tile."""

import tile
import tile.compat
from gpu_suite.store import Store
from gpu_suite.workload import Arguments, Workload
from tile.runtime import describe_outside_compiler

tile.compat.install()


def lower(work: Workload, size: str, target: str) -> str:
    return tile.lower(work.trace(size), target, pass_configs=work.pass_configs).kernel_source


def compile(work: Workload, size: str, target: str) -> tile.JITKernel:
    """The kernel allocates its outputs, which are its last parameters."""
    out_idx = list(range(-len(work.outputs(size)), 0)) or None
    return tile.compile(work.trace(size), out_idx, target, pass_configs=work.pass_configs)


def describe_code(kernel: tile.JITKernel) -> list[object]:
    """All that decides what the kernel does."""
    outside = describe_outside_compiler(kernel.target)
    return [kernel.kernel_source, kernel.host_source, str(kernel.target), outside]


def find_ptx(kernel: tile.JITKernel, store: Store) -> tuple[str, str]:
    """The module, and the kernel's entry in it."""
    ptx = store.remember(["PTX", describe_code(kernel)], kernel.get_ptx)
    return ptx, f"{kernel.artifact.signature.name}_kernel"


def call(work: Workload, kernel: tile.JITKernel, inputs: Arguments) -> Arguments:
    """Gives the inputs and the outputs."""
    return work.with_outputs(inputs, kernel(*inputs.values()))
