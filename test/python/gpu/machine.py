"""A machine whose CUDA driver is the simulator, and a stand-in for CuPy on it.

The driver is found and set up once in a process, so each test here gets a process of its own.
"""

import ctypes
import functools
import os
import subprocess
import sys
from contextlib import contextmanager
from ctypes import byref, c_int, c_int32, c_uint64, c_ulonglong, c_void_p
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from tile.runtime.cuda_driver import Driver
from tile.sim.library import library, library_path

# A capability, and the KiB of shared memory that a block can have.
T4, A10, H100 = (75, 64), (86, 99), (90, 227)
CUDA, MANAGED = 2, 13


def on_machine(*gpus, cuda=13000):
    """Makes a test of a function that takes a `Machine`, the target and a temporary folder."""

    def decorate(body):
        def test(target, tmp_path):
            (tmp_path / "libcuda.so.1").symlink_to(library_path())
            here, module = Path(__file__).parent, Path(body.__code__.co_filename).stem
            variables = {k: v for k, v in os.environ.items() if k != "TILE_SIMULATE"}
            variables["LD_LIBRARY_PATH"] = f"{tmp_path}:{variables.get('LD_LIBRARY_PATH', '')}"
            script = (
                f"import sys; sys.path[:0] = {[str(here), str(here.parent)]}; import {module}; "
                f"{module}.{body.__name__}.run({target!r}, {str(tmp_path)!r})"
            )
            command = [sys.executable, "-c", script]
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
            if done.returncode != 0:
                pytest.fail(f"status {done.returncode}\n{done.stdout}{done.stderr}", pytrace=False)

        test.run = lambda target, folder: body(Machine(gpus, cuda), target, Path(folder))
        return test

    return decorate


class Array:
    """Device memory that belongs to some library, and notes the streams that it is asked for."""

    def __init__(self, values, device=0, kind=CUDA):
        self.values, self.place, self.streams = values, (kind, device), []
        self.shape = values.shape
        self.address = library().TileSimRegister(values.ctypes.data, values.nbytes, 0, True, b"x")

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.values.__dlpack__()
        get_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        c_uint64.from_address(tensor).value = self.address
        (c_int32 * 2).from_address(tensor + 8)[:] = self.place
        return capsule


class Machine:
    def __init__(self, gpus, cuda):
        devices = [(capability, kib << 10) for capability, kib in gpus]
        fields = (c_int32 * 2 * len(gpus))(*devices)
        assert library().TileSimSetMachine(cuda, fields, len(gpus)) & 0xFF
        self.call = Driver().call
        self.device, self.streams = 0, {}

    def has_context(self, device):
        is_active = c_int()
        self.call("cuDevicePrimaryCtxGetState", device, byref(c_int()), byref(is_active))
        return bool(is_active.value)

    def make(self, function, *arguments):
        handle = c_void_p()
        self.call(function, byref(handle), *arguments)
        return handle

    @contextmanager
    def context(self, device):
        self.call("cuCtxPushCurrent_v2", self.make("cuDevicePrimaryCtxRetain", device))
        yield
        self.make("cuCtxPopCurrent_v2")

    def capture(self, work, device=0):
        """Calls `work` with a new current stream, and returns what replays that stream's graph."""
        graph = c_void_p()
        with self.context(device):
            stream = self.make("cuStreamCreate", 0)
            self.call("cuStreamBeginCapture_v2", stream, 0)
        self.streams[device] = stream.value
        work(stream.value)
        del self.streams[device]
        with self.context(device):
            self.call("cuStreamEndCapture", stream, byref(graph))
            instance = self.make("cuGraphInstantiateWithFlags", graph, c_ulonglong(0))

        def replay():
            with self.context(device):
                self.call("cuGraphLaunch", instance, None)

        return replay

    @functools.cached_property
    def cupy(self):
        """What Tile uses of CuPy, imported. Each device has a current stream of its own."""
        machine = self

        class Device:
            def __init__(self, number=None):
                self.id = machine.device if number is None else number

            def __enter__(self):
                self.previous, machine.device = machine.device, self.id

            def __exit__(self, *_):
                machine.device = self.previous

        class ndarray(Array):
            device = property(lambda self: Device(self.place[1]))

        cupy = sys.modules["cupy"] = ModuleType("cupy")
        cupy.ndarray = ndarray
        cupy.empty = lambda shape, dtype: ndarray(np.zeros(shape, dtype), machine.device)
        cupy.cuda = SimpleNamespace(
            Device=Device,
            get_current_stream=lambda: SimpleNamespace(ptr=self.streams.get(self.device, 0)),
        )
        return cupy
