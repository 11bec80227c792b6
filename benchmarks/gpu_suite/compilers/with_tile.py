"""Compiles a workload with Tile."""

import tile
import tile.compat
from gpu_suite.workload import Arguments, Workload

tile.compat.install()


def lower(work: Workload, size: str, target: str) -> str:
    return tile.lower(work.trace(size), target, pass_configs=work.pass_configs).kernel_source


def compile(work: Workload, size: str, target: str) -> tile.JITKernel:
    """The kernel allocates its outputs, which are its last parameters."""
    out_idx = list(range(-len(work.outputs(size)), 0)) or None
    return tile.compile(work.trace(size), out_idx, target, pass_configs=work.pass_configs)


def call(work: Workload, kernel: tile.JITKernel, inputs: Arguments) -> Arguments:
    """Gives the inputs and the outputs."""
    return work.with_outputs(inputs, kernel(*inputs.values()))
