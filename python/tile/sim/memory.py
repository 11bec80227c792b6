"""Lends host memory to the simulated device."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tile.sim.library import last_error, library

ALLOCATION_ALIGNMENT = 256
_OUTPUT_ALIGNMENT = 64


@dataclass(frozen=True)
class Buffer:
    """The host memory of one strided array."""

    name: str
    first_element: int
    begin: int
    end: int
    allocation: int
    """Where the allocation begins that the array is a view of. A GPU would have aligned it."""
    writable: bool
    owner: object = field(compare=False, repr=False)
    """Keeps the memory alive. A call's workspace has no other holder once the call returns."""

    @staticmethod
    def of(name: str, array: NDArray[Any]) -> "Buffer":
        layout = array.shape, array.strides, array.itemsize
        return Buffer.strided(name, array, array.ctypes.data, *layout, array.flags.writeable)

    @staticmethod
    def strided(
        name: str,
        owner: object,
        first: int,
        shape: Sequence[int],
        byte_strides: Sequence[int],
        item_bytes: int,
        writable: bool,
    ) -> "Buffer":
        reach = [(size - 1) * step for size, step in zip(shape, byte_strides, strict=True)]
        begin = first + sum(min(distance, 0) for distance in reach)
        end = first + sum(max(distance, 0) for distance in reach) + item_bytes
        if 0 in shape:
            begin = end = first
        return Buffer(name, first, begin, end, _allocation(owner) or begin, writable, owner)


def _allocation(array: Any) -> int | None:
    if not isinstance(array, np.ndarray):
        return array.untyped_storage().data_ptr() if hasattr(array, "untyped_storage") else None
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    start, first = int(owner.ctypes.data), int(array.ctypes.data)
    # Tile's outputs begin at the first aligned byte of a padded array of bytes.
    is_output = owner.dtype == np.uint8 and first == start + -start % _OUTPUT_ALIGNMENT
    return first if is_output else start


def overlapping_groups(buffers: Sequence[Buffer]) -> list[list[Buffer]]:
    groups: list[list[Buffer]] = []
    for buffer in sorted(buffers, key=lambda buffer: (buffer.begin, buffer.end)):
        if groups and buffer.begin < max(other.end for other in groups[-1]):
            groups[-1].append(buffer)
        else:
            groups.append([buffer])
    return groups


@contextmanager
def on_device(buffers: Sequence[Buffer]) -> Iterator[list[int]]:
    """Gives the device address of each buffer's first element, valid within the `with` block.

    Buffers that overlap on the host overlap on the device, so that races between them are seen.
    """
    addresses: dict[Buffer, int] = {}
    with ExitStack() as cleanup:
        for group in overlapping_groups(buffers):
            begin = group[0].begin
            base = library().TileSimRegister(
                begin,
                max(buffer.end for buffer in group) - begin,
                (begin - group[0].allocation) % ALLOCATION_ALIGNMENT,
                any(buffer.writable for buffer in group),
                " and ".join(buffer.name for buffer in group).encode(),
            )
            if not base:
                raise last_error()
            cleanup.callback(library().TileSimUnregister, base)
            addresses.update({buffer: base + buffer.first_element - begin for buffer in group})
        yield [addresses[buffer] for buffer in buffers]


@contextmanager
def host_memory() -> Iterator[None]:
    """Lets this thread's kernels follow the host's addresses, which a table of them holds."""
    library().TileSimLendHostMemory(True)
    try:
        yield
    finally:
        library().TileSimLendHostMemory(False)
