"""Launches a peer's kernel through CUDA's driver API, with none of the peer's own software."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from ctypes import byref, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np
import torch
from gpu_suite.build import Build, number_for, read_tensor_map
from gpu_suite.workload import Arguments

from tile.runtime.cuda_driver import Driver

_MAX_DYNAMIC_SHARED_BYTES = 8
#: The size of a CUtensorMap, and its alignment.
_MAP_BYTES = 128

Addresses = Callable[[list[torch.Tensor]], AbstractContextManager[list[int]]]


def encode_tensor_map(driver: Driver, address: int, fields: list[int]) -> np.ndarray:
    dtype, sizes, strides, box, steps, *modes = read_tensor_map(fields)
    rank = len(sizes)
    padded = np.zeros(2 * _MAP_BYTES, np.uint8)
    encoded = padded[-padded.ctypes.data % _MAP_BYTES :][:_MAP_BYTES]
    wide, narrow = c_uint64 * rank, c_uint32 * rank
    driver.call(
        "cuTensorMapEncodeTiled",
        *(c_void_p(encoded.ctypes.data), dtype, rank, c_void_p(address)),
        # The driver takes no stride for the innermost dimension.
        *(wide(*sizes), wide(*strides[1:]), narrow(*box), narrow(*steps)),
        *modes,
    )
    return encoded


class Launcher:
    """Calling it queues the kernel in the default stream of the current context."""

    def __init__(self, build: Build, image: bytes, driver: Driver, addresses: Addresses) -> None:
        self._build, self._addresses, self._function = build, addresses, c_void_p()
        self._driver, module = driver, c_void_p()
        driver.call("cuModuleLoadDataEx", byref(module), image, 0, None, None)
        driver.call("cuModuleGetFunction", byref(self._function), module, build.entry.encode())
        driver.call(
            "cuFuncSetAttribute", self._function, _MAX_DYNAMIC_SHARED_BYTES, build.shared_bytes
        )

    def __call__(self, arguments: Arguments) -> None:
        build = self._build
        tensors = {name: x for name, x in arguments.items() if torch.is_tensor(x)}
        with self._addresses(list(tensors.values())) as found:
            addresses = dict(zip(tensors, found, strict=True)) | {None: 0}

            def encode(parameter: dict[str, Any]) -> np.ndarray:
                if "number" in parameter:
                    return np.array(number_for(parameter, arguments))
                if "map" in parameter:
                    address = addresses[parameter["tensor"]]
                    return encode_tensor_map(self._driver, address, parameter["map"])
                return np.array(addresses[parameter["tensor"]], np.uint64)

            values = list(map(encode, build.parameters))
            pointers = (c_void_p * len(values))(*(value.ctypes.data for value in values))
            shape = *(*build.grid, 1, 1)[:3], *(*build.block, 1, 1)[:3]
            self._driver.call(
                "cuLaunchKernel", self._function, *shape, build.shared_bytes, None, pointers, None
            )
