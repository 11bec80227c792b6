"""Describes an array to the simulated copy engine, for `launch`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tile.errors import TileError
from tile.sim.library import library

_MAP_BYTES = 128
_SWIZZLES = (0, 32, 64, 128)
# In the order of CUtensorMapDataType.
_ELEMENTS = {
    "uint8": 1,
    "uint16": 2,
    "uint32": 4,
    "int32": 4,
    "uint64": 8,
    "int64": 8,
    "float16": 2,
    "float32": 4,
    "float64": 8,
    "bfloat16": 2,
    "float32_ftz": 4,
    "tfloat32": 4,
    "tfloat32_ftz": 4,
}


@dataclass(frozen=True, eq=False)
class TensorMap:
    """What `tensor_map` was given. A launch encodes it, once the array has a device address."""

    array: NDArray[Any]
    box: tuple[int, ...]
    swizzle: int
    element_strides: tuple[int, ...]
    element: str
    fill_nan: bool

    def encode(self, address: int) -> NDArray[np.uint8]:
        """The map's 128 bytes. Raises TileError for what the driver refuses."""
        padded = np.zeros(2 * _MAP_BYTES, np.uint8)
        encoded = padded[-padded.ctypes.data % _MAP_BYTES :][:_MAP_BYTES]
        lists: list[NDArray[Any]] = [
            np.array(self.array.shape[::-1], np.int64),
            np.array(self.array.strides[-2::-1], np.int64),
            np.array(self.box[::-1]).astype(np.uint32),
            np.array(self.element_strides[::-1]).astype(np.uint32),
        ]
        library().cuTensorMapEncodeTiled(
            encoded.ctypes.data,
            list(_ELEMENTS).index(self.element),
            self.array.ndim,
            address,
            *(numbers.ctypes.data for numbers in lists),
            0,
            _SWIZZLES.index(self.swizzle),
            0,
            self.fill_nan,
        )
        return encoded


def tensor_map(
    array: NDArray[Any],
    box: Sequence[int],
    *,
    swizzle: int = 0,
    element_strides: Sequence[int] | None = None,
    element: str | None = None,
    fill_nan: bool = False,
) -> TensorMap:
    """An argument of `launch` that lets bulk copies move boxes of `array`.

    `box` and `element_strides` follow the array's axes, so they are in the opposite order to a
    copy's coordinates. `swizzle` is 0, 32, 64 or 128 bytes. `element` overrides the array's dtype
    with one of the same size, such as "bfloat16" or "tfloat32".
    """
    if not isinstance(array, np.ndarray) or array.strides[-1:] != (array.itemsize,):
        raise TileError("a tensor map needs a NumPy array whose last axis is contiguous")
    steps = (1,) * array.ndim if element_strides is None else tuple(element_strides)
    if len(box) != array.ndim or len(steps) != array.ndim:
        raise TileError(f"box and element_strides must have the array's {array.ndim} dimensions")
    if swizzle not in _SWIZZLES:
        raise TileError(f"swizzle must be one of {_SWIZZLES}, not {swizzle!r}")
    if element is None:
        element = array.dtype.name if array.dtype.name in _ELEMENTS else f"uint{8 * array.itemsize}"
    if _ELEMENTS.get(element) != array.itemsize:
        raise TileError(f"a tensor map has no element {element!r} of {array.itemsize} bytes")
    return TensorMap(array, tuple(box), swizzle, steps, element, fill_nan)
