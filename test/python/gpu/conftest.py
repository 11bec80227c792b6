"""The `gpu` fixture: a real GPU where there is one, and the simulator otherwise."""

import functools
import re
from contextlib import ExitStack
from ctypes import byref, c_int32, c_int64, c_void_p

import numpy as np
import pytest
import real_gpu

from tile import TileError, env
from tile.runtime import cuda_driver, cuda_nvrtc, cuda_toolkit
from tile.sim.library import find_device, library_path


class Gpu(real_gpu.Memory):
    """Launches kernels as generated host code does, with memory from the driver."""

    def __init__(self, library):
        self.simulated = library is not None
        self.driver = cuda_driver.Driver(library)
        super().__init__(library or "libcuda.so.1")

    @functools.cache  # noqa: B019 (the object lasts for the session)
    def compile(self, source, arch="sm_80"):
        try:
            cuda_toolkit.find_nvrtc()
        except TileError as error:
            pytest.skip(str(error))
        return cuda_nvrtc.compile_to_ptx(source, arch)

    def run(self, code, *args, grid=(1, 1, 1), block=(32, 1, 1), shared=0, entry="test", device=0):
        """Runs CUDA source or PTX. Arrays are copied to the device and back."""
        ptx = code if ".version" in code else self.compile(code)
        if self.simulated and (specific := re.search(r"\.target (sm_\d+a)", ptx)):
            device = find_device(specific[1])
        program = cuda_driver.Program(self.driver, ptx.encode())
        with ExitStack() as cleanup:
            self.enter(cleanup)
            values = [self.lend(arg, cleanup) for arg in args]
            status = cuda_driver.runtime().TileCudaLaunch(
                byref(program.context(device)),
                entry.encode(),
                *map(c_int64, grid),
                *map(c_int32, block),
                shared,
                (c_void_p * len(values))(*(value.ctypes.data for value in values)),
            )
            if status != 0:
                raise TileError(cuda_driver.last_error())
            self.call("cuStreamSynchronize", None)

    def lend(self, arg, cleanup):
        """A parameter's value. An array stays on the device until `cleanup` copies it back."""
        if not isinstance(arg, np.ndarray):
            return np.array(arg)
        assert arg.flags.c_contiguous
        return np.array(self.mirror(arg.ctypes.data, arg.nbytes, cleanup), np.uint64)


@pytest.fixture(scope="session")
def gpu():
    if not env.simulate():
        try:
            return Gpu(None)
        except TileError:
            pass
    return Gpu(library_path())


@pytest.fixture(params=["cuda", "nvvm"])
def target(request):
    if request.param == "cuda":
        try:
            cuda_toolkit.find_nvrtc()
        except TileError as error:
            pytest.skip(str(error))
    return request.param


@pytest.fixture
def simulated(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
