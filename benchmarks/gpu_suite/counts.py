"""Counts what the first block of a large problem does on the simulator, and checks its results.

The kernel is the one compiled for the large size, and its tensors have that size. Only the corner
of them that the first block uses holds data, so the reference is quick to compute. A
workload with no such corner runs whole, at its small size.
"""

import functools
import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

import tile.sim
from gpu_suite import compilers
from gpu_suite.build import Build, number_for, read_tensor_map
from gpu_suite.compilers import with_tile
from gpu_suite.store import Store, source_of
from gpu_suite.workload import Arguments, Workload, map_tensors
from gpu_suite.workloads import ALL_WORKLOADS
from tile.explain.resources import Usage, ask_ptxas
from tile.sim.library import library_path
from tile.sim.profile import profiling


@dataclass(frozen=True)
class Counts:
    report: tile.sim.Report
    usage: Usage

    @property
    def lanes_in_use(self) -> float:
        """1 if every lane of every warp is busy for as long as the longest warp runs."""
        return self.report.active_lanes / (32 * self.report.warps * self.report.longest_warp)


def _corner(tensor: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    return tensor[tuple(map(slice, like.shape))]


def _zeros_like(like: torch.Tensor) -> torch.Tensor:
    """NumPy's take no memory until they are touched."""
    return torch.from_numpy(np.zeros(like.nbytes, np.uint8)).view(like.dtype).view(like.shape)


def _run_first_block(work: Workload, run: Callable[[Arguments], Arguments]) -> dict[str, int]:
    corners = work.make_inputs("corner", "cpu")
    inputs = map_tensors(_zeros_like, work.make_inputs("large", "meta"))
    for name, corner in corners.items():
        if torch.is_tensor(corner):
            _corner(inputs[name], corner).copy_(corner)
    with profiling(sampled_instructions=1):
        results = run(inputs)
    expected = work.expect(corners)
    work.check({name: _corner(results[name], x) for name, x in expected.items()}, expected)
    return asdict(tile.sim.last_report())


def _run_whole(work: Workload, run: Callable[[Arguments], Arguments]) -> dict[str, int]:
    inputs = work.make_inputs("small", "cpu")
    expected = work.expect(inputs)
    work.check(run(inputs), expected)
    return asdict(tile.sim.last_report())


def _tensor_map(memory: np.ndarray, fields: list[int]) -> tile.sim.TensorMap:
    found = read_tensor_map(fields)
    view = np.ndarray(found.sizes[::-1], f"u{found.strides[0]}", memory, 0, found.strides[::-1])
    return tile.sim.tensor_map(view, found.box[::-1], swizzle=(0, 32, 64, 128)[found.swizzle])


def _launch(work: Workload, size: str, build: Build, inputs: Arguments) -> Arguments:
    arguments = inputs | map_tensors(_zeros_like, work.outputs(size))
    arrays = map_tensors(lambda x: x.view(torch.uint8).numpy(), arguments) | {None: None}

    def value(parameter: dict[str, Any]) -> Any:
        if "number" in parameter:
            return number_for(parameter, arguments)
        array = arrays[parameter["tensor"]]
        return _tensor_map(array, parameter["map"]) if "map" in parameter else array

    values = list(map(value, build.parameters))
    tile.sim.launch(build.ptx, build.entry, build.grid, build.block, values, build.shared_bytes)
    return arguments


@functools.cache
def _simulator_version() -> str:
    return hashlib.sha256(library_path().read_bytes()).hexdigest()


def options_for(compiler: str, work: Workload) -> AbstractContextManager[None]:
    """TileLang's code for sm_90a has two races, which docs/simulator.md names."""
    has_races = compiler == "TileLang" and work.arch == "sm_90a"
    return tile.sim.options(races="ignore" if has_races else None)


def count(compiler: str, name: str, store: Store) -> Counts:
    """Nothing is run again unless the generated code, the problem or the simulator has changed."""
    work = ALL_WORKLOADS[name]
    size, measure = ("small", _run_whole) if work.corner is None else ("large", _run_first_block)
    if compiler not in compilers.TARGETS:
        build = compilers.build(compiler, name, size, work.arch, store)
        code, ptx, entry = [asdict(build)], build.ptx, build.entry
        run = functools.partial(_launch, work, size, build)
    else:
        kernel = with_tile.compile(work, size, f"{compiler} -arch={work.arch}")
        code, (ptx, entry) = with_tile.describe_code(kernel), with_tile.find_ptx(kernel, store)
        run = functools.partial(with_tile.call, work, kernel)

    sources = source_of("counts", "workload", f"workloads/{work.module}")
    key = name, code, sources, _simulator_version()
    with options_for(compiler, work):
        report = store.remember(key, lambda: measure(work, run))
    key = "ptxas", ptx, work.arch, compilers.toolkit_version()
    usage = store.remember(key, lambda: ask_ptxas(ptx, work.arch))[entry]
    return Counts(tile.sim.Report(**report), Usage(*usage))
