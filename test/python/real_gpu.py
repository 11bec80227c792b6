"""Repeats each simulated call on a real GPU, whose results are then the ones that are checked.

The simulator goes first, so a kernel that it refuses never reaches the GPU. Nor does one that
was compiled for a later architecture, or for sm_90a if the GPU is another.
"""

import ctypes
import os
import sys
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p

from tile import _core
from tile.runtime import cuda
from tile.runtime.tensors import find_allocator
from tile.sim.memory import ALLOCATION_ALIGNMENT, Buffer, overlapping_groups
from tile.target import HOPPER

#: For each call so far, whether the GPU wrote the same bytes as the simulator.
agreements = []


class Memory:
    """Device memory through CUDA's driver API, in the first device's primary context."""

    def __init__(self, library="libcuda.so.1"):
        self.api, self.context = ctypes.CDLL(str(library)), c_void_p()
        self.call("cuDevicePrimaryCtxRetain", byref(self.context), 0)

    def call(self, name, *args):
        status = getattr(self.api, name)(*args)
        assert status == 0, f"{name} failed with CUDA error {status}"

    def enter(self, cleanup):
        self.call("cuCtxPushCurrent_v2", self.context)
        cleanup.callback(self.call, "cuCtxPopCurrent_v2", byref(c_void_p()))

    def mirror(self, host, size, cleanup, offset=0, writable=True):
        """The device address of a copy of host memory, which `cleanup` copies back."""
        allocation = c_uint64()
        self.call("cuMemAlloc_v2", byref(allocation), c_size_t(max(offset + size, 1)))
        cleanup.callback(self.call, "cuMemFree_v2", allocation)
        address, host, size = c_uint64(allocation.value + offset), c_void_p(host), c_size_t(size)
        self.call("cuMemcpyHtoD_v2", address, host, size)
        if writable:
            cleanup.callback(self.call, "cuMemcpyDtoH_v2", host, address, size)
        return address.value


@contextmanager
def muted():
    """What a kernel prints must appear once."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as nothing:
        os.dup2(nothing.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


def contents(buffers):
    return [ctypes.string_at(b.begin, b.end - b.begin) if is_output(b) else b"" for b in buffers]


def is_output(buffer):
    """Beyond this size, `string_at` cannot read."""
    return buffer.writable and buffer.end - buffer.begin < 2**31


def capability(arch):
    return int(arch.removeprefix("sm_").rstrip("af"))


class BothCall(cuda.SimulatedCall):
    library = "libcuda.so.1"

    def __init__(self, binary, target):
        super().__init__(binary, target)
        arch, own = target.with_arch().arch, cuda.Driver().gpus[0].capability
        self.is_foreign = capability(arch) != own if arch == HOPPER else capability(arch) > own
        self.on_gpu, self.memory = cuda.GpuCall(binary, target), Memory(self.library)
        code = _core.LoadedObject(binary.host_code)
        self.entry = _core.Entry(binary.signature, code, find_allocator, on_host=True)

    def lend(self, buffers):
        self.buffers, self.before = buffers, contents(buffers)
        return super().lend(buffers)

    def __call__(self, inputs):
        try:
            return super().__call__(inputs) if self.is_foreign else self.call_both(inputs)
        finally:
            self.buffers = self.before = None

    def call_both(self, inputs):
        with muted():
            outputs = super().__call__(inputs)
        simulated = contents(self.buffers)
        del outputs

        with ExitStack() as cleanup:

            def lend(tensors):
                self.buffers = [Buffer.strided(*tensor) for tensor in tensors]
                for buffer, data in zip(self.buffers, self.before, strict=True):
                    ctypes.memmove(buffer.begin, data, len(data))
                return self.to_device(cleanup)

            self.memory.enter(cleanup)
            context = self.on_gpu.program_for(0).context()
            outputs = self.entry.call_on_device(inputs, ctypes.addressof(context), lend)
            self.memory.call("cuStreamSynchronize", None)
        ctypes.CDLL(None).fflush(None)
        agreements.append(contents(self.buffers) == simulated)
        return outputs

    def to_device(self, cleanup):
        """Buffers overlap, and are misaligned, as on the simulator."""
        addresses = {}
        for group in overlapping_groups(self.buffers):
            begin, end = group[0].begin, max(buffer.end for buffer in group)
            offset = (begin - group[0].allocation) % ALLOCATION_ALIGNMENT
            writable = any(buffer.writable for buffer in group)
            base = self.memory.mirror(begin, end - begin, cleanup, offset, writable)
            addresses |= {buffer: base + buffer.first_element - begin for buffer in group}
        return [addresses[buffer] for buffer in self.buffers]


def install():
    cuda.Driver()  # With no GPU, this says so at once.
    cuda.SimulatedCall = BothCall
