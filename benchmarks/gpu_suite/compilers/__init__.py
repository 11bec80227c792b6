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
from gpu_suite.workload import Workload
from gpu_suite.workloads import ALL_WORKLOADS

TARGETS = ("cuda", "nvvm")
PEERS = ("TileLang", "Triton")
#: For Hopper's workloads, Triton also has descriptors, which the host or the device makes.
HOPPER_PEERS = (*PEERS, "Triton TMA", "Triton device TMA")
_MODULES = {
    **dict.fromkeys(TARGETS, "with_tile"),
    "TileLang": "with_tilelang",
    **dict.fromkeys(["Triton", "Triton TMA"], "with_triton"),
    "Triton device TMA": "with_triton_device_maps",
}


def _package(peer: str) -> str:
    return peer.partition(" ")[0]


def _workload(compiler: str, name: str) -> Workload:
    work = ALL_WORKLOADS[name]
    return work.with_descriptors if compiler.endswith("TMA") else work


def _module(compiler: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{_MODULES[compiler]}")


@functools.cache
def _process(package: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _with_plain_errors(function: Callable[..., Any], *arguments: object) -> Any:
    """TileLang's errors cannot be pickled."""
    try:
        return function(*arguments)
    except Exception:
        raise RuntimeError(traceback.format_exc(limit=-4)) from None


def _ask(peer: str, function: Callable[..., Any], *arguments: object) -> Any:
    return _process(_package(peer)).submit(_with_plain_errors, function, peer, *arguments).result()


@functools.cache
def toolkit_version() -> str:
    return subprocess.check_output(["nvcc", "--version"], text=True)


def _build_here(peer: str, name: str, size: str, arch: str, store: Store) -> dict[str, Any]:
    return asdict(_module(peer).build(_workload(peer, name), size, arch, store))


def build(peer: str, name: str, size: str, arch: str, store: Store) -> Build:
    work, package = _workload(peer, name), _package(peer)
    kernels = "kernels" if peer == "TileLang" else "triton_kernels"
    drivers = dict.fromkeys(f"compilers/{_MODULES[each]}" for each in (package, peer))
    sources = source_of(f"{kernels}/__init__", f"{kernels}/{work.module}", *drivers)
    versions = importlib.metadata.version(package), toolkit_version()
    key = name, work.constants(size), work.pass_configs, work.triton_stages, arch, sources, versions
    return Build(**store.remember(key, lambda: _ask(peer, _build_here, name, size, arch, store)))


def _time_here(compiler: str, name: str, arch: str) -> float:
    work = _workload(compiler, name)
    target = f"{compiler} -arch={arch}" if compiler in TARGETS else arch
    lower = functools.partial(_module(compiler).lower, work, "large", target)
    return min(timeit.repeat(lower, timer=time.process_time, repeat=3, number=1))


def seconds_to_compile(compiler: str, name: str, arch: str) -> float:
    """CPU time in a warm process with no cache, the best of three."""
    if compiler in TARGETS:
        return _time_here(compiler, name, arch)
    return _ask(compiler, _time_here, name, arch)
