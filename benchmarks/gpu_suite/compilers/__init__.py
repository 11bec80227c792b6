"""Compiles workloads. Each module has `lower`, which goes from Python to CUDA source or to PTX.

Each peer has a process of its own, because TileLang and Tile answer to the same imports.
"""

import functools
import importlib
import importlib.metadata
import multiprocessing
import subprocess
import time
import timeit
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from types import ModuleType
from typing import Any

from gpu_suite.build import Build
from gpu_suite.store import Store, source_of
from gpu_suite.workloads import WORKLOADS

TARGETS = ("cuda", "nvvm")
PEERS = ("TileLang", "Triton")


def _module(compiler: str) -> ModuleType:
    return importlib.import_module(
        f"{__name__}.with_{compiler.lower() if compiler in PEERS else 'tile'}"
    )


@functools.cache
def _process(peer: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _with_plain_errors(function: Callable[..., Any], *arguments: object) -> Any:
    """TileLang's errors cannot be pickled."""
    try:
        return function(*arguments)
    except Exception:
        raise RuntimeError(traceback.format_exc(limit=-4)) from None


def _ask(peer: str, function: Callable[..., Any], *arguments: object) -> Any:
    return _process(peer).submit(_with_plain_errors, function, peer, *arguments).result()


@functools.cache
def toolkit_version() -> str:
    return subprocess.check_output(["nvcc", "--version"], text=True)


def _build_here(peer: str, name: str, size: str, arch: str, store: Store) -> dict[str, Any]:
    return asdict(_module(peer).build(WORKLOADS[name], size, arch, store))


def build(peer: str, name: str, size: str, arch: str, store: Store) -> Build:
    work = WORKLOADS[name]
    kernels = "kernels" if peer == "TileLang" else "triton_kernels"
    sources = source_of(
        f"{kernels}/__init__", f"{kernels}/{work.module}", f"compilers/with_{peer.lower()}"
    )
    versions = importlib.metadata.version(peer), toolkit_version()
    key = name, work.constants(size), work.pass_configs, arch, sources, versions
    return Build(**store.remember(key, lambda: _ask(peer, _build_here, name, size, arch, store)))


def _time_here(compiler: str, name: str) -> float:
    work = WORKLOADS[name]
    target = f"{compiler} -arch={work.arch}" if compiler in TARGETS else work.arch
    lower = functools.partial(_module(compiler).lower, work, "large", target)
    return min(timeit.repeat(lower, timer=time.process_time, repeat=3, number=1))


def seconds_to_compile(compiler: str, name: str) -> float:
    """CPU time in a warm process with no cache, the best of three."""
    if compiler in TARGETS:
        return _time_here(compiler, name)
    return _ask(compiler, _time_here, name)
