"""From a traced function, or tile IR, to source or to something callable."""

import os
from collections.abc import Iterable
from typing import Any

from tile.artifact import CompiledArtifact
from tile.errors import TileError
from tile.kernel import JITKernel
from tile.request import CompileFlags, OutIdx, PassConfigs, Program, make_request
from tile.target import CPU_DEVICE, TargetLike, choose_target, scoped_targets, target_for_device
from tile.transform import PassContext

__all__ = ["CompiledArtifact", "JITKernel", "compile", "lower", "par_compile"]


def compile(
    func: Program,
    out_idx: OutIdx = None,
    target: TargetLike | None = None,
    execution_backend: str | None = None,
    target_host: TargetLike | None = None,
    verbose: bool | None = None,
    pass_configs: PassConfigs = None,
    compile_flags: CompileFlags = None,
) -> JITKernel:
    """Checks `func` and compiles it to run on this machine.

    `out_idx` selects parameters that the kernel allocates and returns. `verbose` prints the
    compiler's remarks. There is one way to call a kernel, and the host is this machine, so
    `execution_backend` and `target_host` change nothing.
    """
    return JITKernel(
        func, out_idx, execution_backend, target, target_host, verbose, pass_configs, compile_flags
    )


def par_compile(
    funcs: Iterable[Program],
    *arguments: Any,
    num_workers: int | None = None,
    ignore_error: bool = False,
    **options: Any,
) -> list[JITKernel | None]:
    """Compiles each function as `compile` would, and builds its machine code, on threads.

    With `ignore_error`, one that is refused gives None.
    """
    from concurrent.futures import ThreadPoolExecutor

    targets = scoped_targets.get()

    def build(func: Program) -> JITKernel | None:
        scoped_targets.set(targets)
        try:
            kernel = compile(func, *arguments, **options)
            kernel.artifact.generate()
        except TileError:
            if ignore_error:
                return None
            raise
        return kernel

    with ThreadPoolExecutor(num_workers or len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(build, funcs))


def lower(
    func: Program,
    target: TargetLike | None = None,
    target_host: TargetLike | None = None,
    *,
    enable_host_codegen: bool = False,
    enable_device_compile: bool = False,
    pass_configs: PassConfigs = None,
) -> CompiledArtifact:
    """Checks `func` and compiles it to be read. It needs no device, driver or C compiler.

    A CPU target is portable unless it names a `cpu`. Sources are made when first read; the two
    `enable` flags make the host source, and machine code or PTX, at once. `pass_configs` add to
    those of a `PassContext`.
    """
    pass_configs = {**PassContext.current().config, **(pass_configs or {})}
    chosen = choose_target(target) or target_for_device(CPU_DEVICE)
    artifact = CompiledArtifact(
        make_request(func, pass_configs=pass_configs, target=target), chosen
    )
    if enable_host_codegen:
        _ = artifact.host_source
    if enable_device_compile:
        _ = artifact.ptx if chosen.is_gpu else artifact.generate()
    return artifact
