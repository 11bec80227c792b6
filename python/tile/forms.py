"""Reduces every form of a kernel to a request: jit functions, programs, compiled kernels and IR."""

from collections.abc import Mapping
from typing import Any

from tile.errors import TileError
from tile.jit import JITImpl
from tile.kernel import JITKernel
from tile.request import Program, Request, make_request
from tile.tracing.program import PrimFunc


def trace_kernel(kernel: Any, defines: Mapping[str, object]) -> Any:
    """The program of `kernel`, with these compile-time arguments."""
    if isinstance(kernel, PrimFunc | JITKernel | str):
        if defines:
            raise TileError(f"the kernel is already traced, so -D cannot set {', '.join(defines)}")
        return kernel.prim_func if isinstance(kernel, JITKernel) else kernel
    return kernel.get_tir(**defines) if isinstance(kernel, JITImpl) else kernel(**defines)


def request_of(kernel: Any, traced: Program) -> Request:
    """`traced`, with the options that the decorator of `kernel` would compile it with."""
    if isinstance(kernel, JITKernel):
        return kernel.artifact.request
    if not isinstance(kernel, JITImpl):
        return make_request(traced)
    options = kernel.out_idx, kernel.pass_configs, kernel.compile_flags, kernel.target
    return make_request(traced, *options)


def request_for(kernel: Any, defines: Mapping[str, object]) -> Request:
    """What to compile for any form of kernel, with these compile-time arguments."""
    if isinstance(kernel, Request):
        return kernel
    return request_of(kernel, trace_kernel(kernel, defines))
