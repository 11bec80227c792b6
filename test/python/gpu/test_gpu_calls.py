"""Calling compiled kernels of the CUDA targets."""

import ctypes
import runpy
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import tile
import tile.compat
import tile.language as T
import tile.sim
from tile.runtime import cuda, cuda_driver
from tile.target import CUDA_DEVICE

CASES = sorted(Path(__file__).parents[1].glob("cases/basic/*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case_on_the_simulator(case, target, simulated, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", target)
    tile.compat.install()
    runpy.run_path(str(case))["check"]()
    assert tile.sim.last_report().instructions > 0


def double_then_add_one():
    n = T.dynamic("n")

    @T.prim_func
    def program(A: T.Tensor((n,), "float32"), B: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, 64), threads=64) as block:
            for i in T.Parallel(64):
                B[block * 64 + i] = A[block * 64 + i] * 2
        with T.Kernel(T.ceildiv(n, 64), threads=64) as block:
            for i in T.Parallel(64):
                B[block * 64 + i] += 1

    return program


@pytest.mark.parametrize("size", [0, 1, 128])
def test_a_simulated_call_takes_and_returns_host_arrays(target, simulated, size):
    kernel = tile.compile(double_then_add_one(), out_idx=[1], target=target)
    a = np.arange(size, dtype=np.float32)
    np.testing.assert_array_equal(kernel(a), 2 * a + 1)
    # Each of the two kernels reads and writes every element once.
    assert tile.sim.last_report().global_sectors == 4 * -(-size // 8)
    assert ".entry program_kernel" in kernel.get_ptx()


def test_a_race_is_reported_at_the_authors_line(target, simulated):
    @T.prim_func
    def racy(Out: T.Tensor((1,), "int32"), Place: T.Tensor((2,), "int32")):
        with T.Kernel(2, threads=32) as block:
            Out[Place[block]] = block + 1

    line = test_a_race_is_reported_at_the_authors_line.__code__.co_firstlineno + 4
    with pytest.raises(tile.TileError, match=rf"test_gpu_calls.py:{line} .*race on global memory"):
        tile.compile(racy, target=target)(np.zeros(1, np.int32), np.zeros(2, np.int32))


class DeviceArray:
    """Device memory, shared through DLPack as another library's tensor would be."""

    def __init__(self, array, address):
        self.array, self.address = array, address

    def __dlpack_device__(self):
        return CUDA_DEVICE, 0

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint64.from_address(tensor).value = self.address
        ctypes.c_int32.from_address(tensor + 8).value = CUDA_DEVICE
        return capsule


def test_a_call_with_tensors_on_the_device(gpu, target, monkeypatch):
    monkeypatch.delenv("TILE_SIMULATE", raising=False)
    if gpu.simulated:
        monkeypatch.setattr(cuda, "Driver", lambda: gpu.driver)
    kernel = tile.compile(double_then_add_one(), target=target)
    a, b = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)

    with ExitStack() as cleanup:
        gpu.enter(cleanup)
        kernel(*(DeviceArray(array, gpu.lend(array, cleanup).item()) for array in (a, b)))

    np.testing.assert_array_equal(b, 2 * a + 1)
    with pytest.raises(tile.TileError, match=r"(?i)\bA\b.*cuda"):
        kernel(a, b)


def test_the_simulator_refuses_tensors_on_a_device(target, simulated):
    a = np.zeros(4, np.float32)
    with pytest.raises(tile.TileError, match="B is not on the CPU, but TILE_SIMULATE"):
        tile.compile(double_then_add_one(), target=target)(a, DeviceArray(a, 256))


def test_without_a_gpu_a_call_points_to_the_simulator(target, monkeypatch, tmp_path):
    monkeypatch.delenv("TILE_SIMULATE", raising=False)
    monkeypatch.setattr(cuda, "Driver", lambda: cuda_driver.Driver(tmp_path / "libcuda.so.1"))
    with pytest.raises(tile.TileError, match="set TILE_SIMULATE=1"):
        tile.compile(double_then_add_one(), out_idx=[1], target=target)(np.zeros(4, np.float32))
