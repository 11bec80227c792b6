"""The ways to do a workload. Each is a function of its inputs that allocates what it returns."""

import json
from collections.abc import Callable
from typing import Any

import torch
from gpu_suite.build import Build
from gpu_suite.compilers import with_tile
from gpu_suite.workload import Arguments
from gpu_suite.workloads import ALL_WORKLOADS, HOPPER_WORKLOADS

from gpu_kit.installation import HOPPER, KIT, tilelang_code
from gpu_kit.launcher import Launcher
from gpu_kit.lineup import OURS, PEERS
from gpu_kit.machine import Gpu


def _tilelang(name: str, size: str, machine: Gpu) -> Launcher:
    """Machine code for Hopper, and elsewhere PTX for the driver to compile."""
    is_machine_code = machine.is_hopper and machine.takes_machine_code
    stem = tilelang_code(KIT, name, size, is_machine_code)
    build = Build(**json.loads(stem.with_suffix(".json").read_text()))
    image = stem.with_suffix(".cubin").read_bytes() if is_machine_code else build.ptx.encode()
    return Launcher(build, image, machine.driver, machine.addresses)


def find_labels(name: str, machine: Gpu) -> list[str]:
    """Those who are timed together on a workload."""
    work = ALL_WORKLOADS[name]
    labels = [*OURS, *PEERS, *["Triton TMA"] * (name in HOPPER_WORKLOADS), *work.rivals]
    return [label for label in labels if label not in (*work.left_out, *machine.absent)]


class Contestant:
    def __init__(self, label: str, name: str, size: str, machine: Gpu) -> None:
        self._work = work = ALL_WORKLOADS[name]
        plain_torch = {"eager": work.eager, **work.rivals}
        self._is_torch = label in (*plain_torch, "torch.compile")
        if label in plain_torch:
            self.call = plain_torch[label]
        elif label == "torch.compile":
            # It picks among its kernels by timing them, so it must forget a pick on a busy GPU.
            options = {"autotune_local_cache": False}
            self.call = torch.compile(work.eager, dynamic=False, options=options)
        elif label == "TileLang":
            launch = machine.prepare_tilelang(work, _tilelang(name, size, machine))
            self.call = self._allocating(launch, size, machine.device)
        elif label in ("Triton", "Triton TMA"):
            which = work.with_descriptors if label == "Triton TMA" else work
            self.call = self._allocating(machine.prepare_triton(which, size), size, machine.device)
        else:
            target = label + f" -arch={HOPPER}" * (name in HOPPER_WORKLOADS)
            self.call = with_tile.compile(work, size, target)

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
