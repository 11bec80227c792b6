"""What differs between timing on a GPU and rehearsing it. As a job, it describes the machine."""

import contextlib
import ctypes
import functools
import importlib.metadata
import os
import platform
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch

from gpu_kit.installation import HOPPER, read_manifest
from gpu_kit.journal import Journal
from tile.runtime.cuda_driver import Driver
from tile.sim.library import find_device, library_path
from tile.sim.memory import Buffer, on_device


class Gpu:
    device = "cuda"
    library: Path | None = None
    sizes: tuple[str, ...] = ("large", "small")
    rounds, calls = 30, 100
    #: Of the copy and the products that set the limits. The bytes are also read to empty the cache.
    copied_bytes, product_size = 1 << 30, 8192
    #: That of the device in `library`.
    ordinal = 0
    takes_machine_code = True
    #: The contestants that cannot run here.
    absent: tuple[str, ...] = ()
    #: The seconds after which work on the device is taken to have hung.
    patience = 15

    def __init__(self) -> None:
        # cuBLAS then sums in float32 throughout, as the other contestants do.
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name()

    @property
    def is_hopper(self) -> bool:
        return torch.cuda.get_device_capability() == (9, 0)

    @functools.cached_property
    def driver(self) -> Driver:
        """With the first device's primary context current, which is the one that torch uses."""
        driver, context = Driver(self.library), ctypes.c_void_p()
        driver.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self.ordinal)
        driver.call("cuCtxPushCurrent_v2", context)
        return driver

    def synchronize(self) -> None:
        """Raises TimeoutError for a hung kernel, long before the supervisor would notice it."""
        done, deadline = self.event(), time.monotonic() + self.patience
        done.record()
        while not done.query():
            if time.monotonic() > deadline:
                raise TimeoutError(f"the device is still busy after {self.patience} s")
            time.sleep(0.001)

    def event(self) -> Any:
        return torch.cuda.Event(enable_timing=True)

    def addresses(self, tensors: list[torch.Tensor]) -> AbstractContextManager[list[int]]:
        return contextlib.nullcontext([tensor.data_ptr() for tensor in tensors])

    def prepare_tilelang(self, work: Any, launcher: Any) -> Callable[[dict[str, Any]], Any]:
        return launcher

    def prepare_triton(self, work: Any, size: str) -> Callable[[dict[str, Any]], Any]:
        from gpu_suite import triton_kernels

        kernel, grid, constants, options, boxes = triton_kernels.find(work, size)
        launch = kernel[grid]
        if not boxes:
            return lambda arguments: launch(*arguments.values(), **constants, **options)
        from triton.tools.tensor_descriptor import TensorDescriptor

        def describe_and_launch(arguments: dict[str, Any]) -> None:
            maps = {k: TensorDescriptor.from_tensor(arguments[k], box) for k, box in boxes.items()}
            launch(*(arguments | maps).values(), **constants, **options)

        return describe_and_launch


class _HostEvent:
    def record(self) -> None:
        self.seconds = time.perf_counter()

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: "_HostEvent") -> float:
        return 1000 * (end.seconds - self.seconds)


class Rehearsal(Gpu):
    """Tensors stay on the CPU, where torch computes. Every other kernel runs on the simulator."""

    device, sizes, rounds, calls = "cpu", ("small",), 2, 1
    copied_bytes, product_size = 1 << 20, 64
    library = library_path()
    name, is_hopper = "A rehearsal on the simulator, whose times mean nothing", True
    takes_machine_code, absent = False, ("torch cuDNN",)

    def __init__(self) -> None:
        super().__init__()
        os.environ["TILE_SIMULATE"] = "1"
        self.ordinal = find_device(HOPPER)

    def event(self) -> Any:
        return _HostEvent()

    def addresses(self, tensors: list[torch.Tensor]) -> AbstractContextManager[list[int]]:
        arrays = (tensor.view(torch.uint8).numpy() for tensor in tensors)
        return on_device([Buffer.of(f"tensor {i}", array) for i, array in enumerate(arrays)])

    def prepare_tilelang(self, work: Any, launcher: Any) -> Callable[[dict[str, Any]], Any]:
        from gpu_suite.counts import options_for

        def launch(arguments: dict[str, Any]) -> None:
            with options_for("TileLang", work):
                launcher(arguments)

        return launch

    def prepare_triton(self, work: Any, size: str) -> Callable[[dict[str, Any]], Any]:
        from gpu_suite.compilers import with_triton

        from gpu_kit.launcher import Launcher

        build = with_triton.build(work, size, work.arch, None)
        return Launcher(build, build.ptx.encode(), self.driver, self.addresses)


def find() -> Gpu:
    return Rehearsal() if "--rehearse" in sys.argv else Gpu()


def _describe() -> dict[str, str]:
    machine = find()
    if machine.device == "cuda" and not torch.cuda.is_available():
        raise RuntimeError(f"torch {torch.__version__} sees no GPU; without one, use --rehearse")
    versions = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    found = [f"{name} {versions[name]}" for name in ("torch", "triton") if name in versions]
    software = ", ".join([f"Python {platform.python_version()}", *found, read_manifest()["about"]])
    return {"about": f"{machine.name}. {software}."}


if __name__ == "__main__":
    Journal.inherited().attempt("describe", _describe)
