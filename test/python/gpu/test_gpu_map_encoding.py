"""What the runtime asks of NVIDIA's driver for a tensor map, as a stub of that driver sees it."""

import ctypes
import subprocess
from ctypes import POINTER, addressof, byref, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path

import pytest

from tile.runtime import cuda_driver

ALL_ONES = 2**64 - 1


class Description(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *((name, c_int32) for name in ("element_bytes", "swizzle_bytes", "rank")),
        *((name, POINTER(c_int64)) for name in ("sizes", "strides", "box")),
    )


class Stub:
    def __init__(self, folder, *flags):
        here, path = Path(__file__).parent, folder / "stub.so"
        include, source = f"-I{here.parents[2]}/include", here / "stub_driver.c"
        subprocess.run(["cc", "-shared", "-fPIC", include, *flags, source, "-o", path], check=True)
        self.library = ctypes.CDLL(str(path))
        self.program = cuda_driver.Program(cuda_driver.Driver(path), b"")

    def launch(self, sizes, strides, box, element_bytes=2, swizzle=0, blocks=1, maps=1):
        arrays = [(c_int64 * len(numbers))(*numbers) for numbers in (sizes, strides, box)]
        tensor = Description(4096, element_bytes, swizzle, len(sizes), *arrays)
        parameters = (c_void_p * 2)(None, addressof(tensor))
        grid = map(c_int64, (blocks, 1, 1))
        return cuda_driver.runtime().TileCudaLaunchWithMaps(
            byref(self.program.context()), b"f", *grid, 32, 1, 1, 0, parameters, 1, maps
        )

    def read(self, name, count=1):
        return list((c_uint64 * count).in_dll(self.library, name))


@pytest.fixture(scope="module")
def stub(tmp_path_factory):
    return Stub(tmp_path_factory.mktemp("stub"), "-DVERSION=13000")


def test_dimensions_are_reversed_and_strides_are_bytes(stub):
    assert stub.launch((5, 7, 60), (1000, 64, 1), (1, 4, 32), 4, swizzle=128) == 0
    expected = [2, 3, 4096, 60, 7, 5, 256, 4000, 32, 4, 1, 1, 1, 1, 0, 3, 2, 0]
    assert stub.read("encoded", len(expected)) == expected


def test_a_dimension_of_one_gets_a_stride_that_the_driver_takes(stub):
    assert stub.launch((1, 1, 9), (-3, 9, 1), (1, 1, 8)) == 0
    assert stub.read("encoded", 8)[6:] == [32, 32]


def test_a_small_map_is_corrected_on_drivers_up_to_13_1(stub, tmp_path):
    later = Stub(tmp_path, "-DVERSION=13020")
    for driver, rows, cleared in [(stub, 1023, 1 << 21), (stub, 1024, 0), (later, 1023, 0)]:
        assert driver.launch((rows, 64), (64, 1), (8, 64)) == 0
        assert driver.read("passed") == [ALL_ONES - cleared]


def test_a_driver_without_maps_fails_only_where_one_is_needed(tmp_path):
    old, tensor = Stub(tmp_path, "-DVERSION=11080", "-DWITHOUT_MAPS"), ((64,), (1,), (8,))
    assert old.launch(*tensor, maps=0) == old.launch(*tensor, blocks=0) == 0
    assert old.launch(*tensor) == -1
    assert "has no function cuTensorMapEncodeTiled" in cuda_driver.last_error()
