"""The ways to do a workload. Each is a function of its inputs that allocates what it returns."""

import json
from collections.abc import Callable
from typing import Any

import torch
from gpu_suite.build import Build
from gpu_suite.compilers import with_tile
from gpu_suite.workload import Arguments
from gpu_suite.workloads import WORKLOADS

from gpu_kit.installation import KIT, tilelang_code
from gpu_kit.launcher import Launcher
from gpu_kit.machine import Gpu


def _tilelang(name: str, size: str, machine: Gpu) -> Launcher:
    """Machine code for Hopper, and elsewhere PTX for the driver to compile."""
    stem = tilelang_code(KIT, name, size, machine.is_hopper)
    build = Build(**json.loads(stem.with_suffix(".json").read_text()))
    image = stem.with_suffix(".cubin").read_bytes() if machine.is_hopper else build.ptx.encode()
    return Launcher(build, image, machine.driver, machine.addresses)


class Contestant:
    def __init__(self, label: str, name: str, size: str, machine: Gpu) -> None:
        self._work = work = WORKLOADS[name]
        self._is_torch = label in ("eager", "torch.compile")
        if label == "eager":
            self.call = work.eager
        elif label == "torch.compile":
            # It picks among its kernels by timing them, so it must forget a pick on a busy GPU.
            options = {"autotune_local_cache": False}
            self.call = torch.compile(work.eager, dynamic=False, options=options)
        elif label == "TileLang":
            self.call = self._allocating(_tilelang(name, size, machine), size, machine.device)
        elif label == "Triton":
            self.call = self._allocating(machine.prepare_triton(work, size), size, machine.device)
        else:
            self.call = with_tile.compile(work, size, label)

    def _allocating(
        self, launch: Callable[[Arguments], Any], size: str, device: str
    ) -> Callable[..., Any]:
        names, like = list(self._work.make_inputs(size, "meta")), self._work.outputs(size)

        def call(*inputs: Any) -> list[torch.Tensor]:
            outputs = {
                k: torch.empty(x.shape, dtype=x.dtype, device=device) for k, x in like.items()
            }
            launch(dict(zip(names, inputs, strict=True)) | outputs)
            return list(outputs.values())

        return call

    def results(self, inputs: Arguments) -> Arguments:
        returned = self.call(*inputs.values())
        if self._is_torch:
            return self._work.name_results(returned)
        return self._work.with_outputs(inputs, returned)
