"""The whole launch path, on machines with other GPUs and drivers than the simulator's usual one."""

import ctypes
import gc
import io
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout

import numpy as np
import pytest
from call_kernels import copy
from machine import A10, H100, MANAGED, T4, Array, on_machine

import tile
import tile.language as T
from tile.runtime import cuda, cuda_nvrtc
from tile.runtime.cuda_driver import Driver, Program, last_error, runtime
from tile.utils.device import describe_gpu

VALUES = np.arange(1, 301, dtype=np.float32)


def reverse(X, kib):
    n = T.const("n")
    X: T.Tensor((n,), "float32")
    Y = T.empty((n,), "float32")
    with T.Kernel(1):
        staged = T.alloc_shared((kib * 256,), "float32")
        for i in T.Parallel(n):
            staged[kib * 256 - 1 - i] = X[i]
        for i in T.Parallel(n):
            Y[i] = staged[kib * 256 - n + i]
    return Y


@on_machine(A10, H100, T4, H100)
def test_each_gpu_gets_its_own_code_and_shared_memory(machine, target, _):
    array = machine.cupy.ndarray
    kernel = tile.compile(copy(), out_idx=-1, target=target)
    assert kernel.target.arch == "sm_86"
    for device, arch in [(1, "sm_90a"), (0, "sm_86"), (1, "sm_90a")]:
        y = kernel(array(VALUES, device))
        np.testing.assert_array_equal(y.values, VALUES)
        assert (y.device.id, kernel.target.arch) == (device, arch)
    with pytest.raises(tile.TileError, match=r"^Tile needs .* sm_80 .* device 2 .* is sm_75$"):
        kernel(array(VALUES, 2))
    assert [machine.has_context(device) for device in range(4)] == [True, True, False, False]

    large = tile.jit(reverse, target=target)
    np.testing.assert_array_equal(large(array(VALUES, 1), 200).values, VALUES[::-1])
    with pytest.raises(tile.TileError, match=r"shared memory.*sm_86"):
        large(array(VALUES, 0), 200)
    assert describe_gpu(1).shared_memory_per_block_optin == 227 << 10
    assert describe_gpu().minor == 6


@on_machine((88, 99), (110, 227), (150, 128))
def test_gpus_that_no_compiler_knows(machine, target, _):
    kernel = tile.compile(copy(), out_idx=-1, target=target)
    for device, arch in enumerate(["sm_86", "sm_103", "sm_121"]):
        np.testing.assert_array_equal(kernel(machine.cupy.ndarray(VALUES, device)).values, VALUES)
        assert kernel.target.arch == arch


@on_machine(A10)
def test_code_for_a_later_gpu_is_refused_with_both_names(machine, target, _):
    @T.prim_func
    def narrow(X: T.Tensor((300,), "float32"), Y: T.Tensor((300,), "float32")):
        with T.Kernel(1):
            for i in T.Parallel(300):
                Y[i] = T.cast(T.cast(X[i], "float8_e4m3fn"), "float32")

    # Only in making machine code does NVRTC find that an instruction is too new.
    kernel, cuda.Driver = tile.compile(narrow, target=f"{target} -arch=sm_90"), with_cubins
    with pytest.raises(tile.TileError, match=r"compiled for sm_90, but device 0 .* is sm_86"):
        kernel(Array(VALUES), Array(VALUES.copy()))


@on_machine((120, 99))
def test_code_for_one_gpu_alone_is_refused_by_others(machine, target, _):
    ptx = tile.lower(copy(), target=f"{target} -arch=sm_100a").ptx
    where = Program(Driver(), ptx.encode())
    grid = map(ctypes.c_int64, (1, 1, 1))
    assert runtime().TileCudaLaunch(ctypes.byref(where.context()), b"f", *grid, 1, 1, 1, 0, None)
    assert "on sm_120: it was compiled for sm_100a, which runs only on sm_100" in last_error()


def with_cubins():
    driver = Driver()
    driver.takes_cubins = True
    return driver


@on_machine(H100, (150, 227))
def test_a_real_driver_gets_machine_code_where_nvrtc_can_make_it(machine, target, _):
    images, cuda.Driver = [], with_cubins
    cuda.Program = lambda driver, image: images.append(image)
    artifact = tile.lower(copy(), target=target)
    for device in (0, 1):
        cuda.GpuCall(artifact.generate(), artifact.target).program_for(device)
    assert images[0].startswith(b"\x7fELF") == (target == "cuda")
    newest = max(cuda_nvrtc.list_capabilities()) if target == "cuda" else 80
    assert f".target sm_{newest}\n".encode() in images[1]


@on_machine(H100, (120, 99), cuda=12020)
def test_an_old_driver(machine, target, _):
    kernel, array = tile.compile(copy(), out_idx=-1, target=target), machine.cupy.ndarray
    if target == "nvvm":
        np.testing.assert_array_equal(kernel(array(VALUES, 0)).values, VALUES)
        assert kernel.target.arch == "sm_90"
    with pytest.raises(tile.TileError, match=r"driver (is )?for CUDA 12\.2.*update the driver"):
        kernel(array(VALUES, 1))


@on_machine(H100, H100)
def test_a_graph_outlives_the_kernel_that_it_captured(machine, target, _):
    outputs = []
    for is_warm, device in [(False, 1), (True, 0)]:
        kernels = [tile.jit(reverse, target=target)]
        x = machine.cupy.ndarray(VALUES.copy(), device)
        if is_warm:
            kernels[0](x, 100)

        def work(stream, kernels=kernels, x=x):
            x.streams.clear()
            outputs.append(kernels.pop()(x, 100))
            assert x.streams[-1] == stream and None not in x.streams
            gc.collect()

        replay = machine.capture(work, device)
        assert not outputs[-1].values.any()
        x.values *= 2
        replay()
        np.testing.assert_array_equal(outputs[-1].values, 2 * VALUES[::-1])
    assert len(cuda._loaded) == 1


@on_machine(H100)
def test_every_tensor_is_made_ready_in_the_launchs_stream(machine, target, _):
    kernel = tile.compile(copy(), target=target)
    x, y = Array(VALUES), Array(np.zeros_like(VALUES))
    kernel(x, y)
    # DLPack's number for the legacy default stream.
    assert y.streams == [1]

    def work(stream):
        x.__cuda_array_interface__ = {"stream": stream}
        kernel(x, y)
        assert y.streams == [1, stream]

    machine.capture(work)


@on_machine(H100)
def test_managed_memory_from_threads_without_a_context(machine, target, _):
    kernel = tile.compile(copy(), target=None if target == "cuda" else target)
    outputs = [Array(np.zeros_like(VALUES), kind=kind) for kind in (MANAGED, 2) * 2]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda y: kernel(Array(VALUES, kind=MANAGED), y), outputs))
    np.testing.assert_array_equal([y.values for y in outputs], [VALUES] * 4)
    assert kernel.target.kind == target


@on_machine(H100, T4, H100)
def test_the_doctor_runs_a_kernel_on_each_model_of_gpu(machine, target, _):
    from tile.tools import doctor

    with redirect_stdout(io.StringIO()) as output:
        doctor.cli_main([])
    lines = re.findall(rf"(?m)^(yes|no) +{target} runs on GPU (\d) .*(sm_\w+)$", output.getvalue())
    assert lines == [("yes", "0", "sm_90a"), ("no", "1", "sm_75")], output.getvalue()


def build_export(folder, kernel=None):
    from tile.export import write_project

    project = folder / "project"
    write_project(kernel or copy(), project, target="cuda")
    subprocess.run(["cmake", "-GNinja", "-S", project, "-B", project / "build"], check=True)
    subprocess.run(["cmake", "--build", project / "build"], check=True)
    library = ctypes.CDLL(str(next(project.glob("build/lib*_call.so"))))
    name = next(project.glob("include/*.h")).stem
    call, last_error = library[name], library[name.replace("_call", "_last_error")]
    call.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p]
    last_error.restype = ctypes.c_char_p
    return call, last_error


only_exports = pytest.mark.parametrize("target", ["cuda"])
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")


@needs_nvcc
@only_exports
@on_machine(T4, H100, cuda=99000)
def test_an_exports_first_call_is_captured(machine, _, folder):
    call, last_error = build_export(folder)
    x, y = Array(VALUES), Array(np.zeros_like(VALUES))

    def work(stream):
        with machine.context(1):
            assert call(x.address, y.address, len(VALUES), stream) == 0, last_error()

    replay = machine.capture(work, 1)
    assert not y.values.any()
    replay()
    np.testing.assert_array_equal(y.values, VALUES)
    assert call(x.address, y.address, len(VALUES), None) == -1
    assert last_error() == b"these kernels need a GPU of sm_80 or later, but device 0 is sm_75"


@needs_nvcc
@only_exports
@on_machine(H100, cuda=11000)
def test_an_export_names_a_driver_that_is_too_old(machine, _, folder):
    call, last_error = build_export(folder)
    assert call(Array(VALUES).address, Array(VALUES.copy()).address, len(VALUES), None) == -1
    assert re.search(rb"built with CUDA 1\d\.\d, but the driver is for CUDA 11\.0", last_error())


@needs_nvcc
@only_exports
@on_machine(A10, H100, cuda=99000)
def test_an_export_is_held_to_the_limits_of_each_device(machine, _, folder):
    n = T.dynamic("n")

    @T.prim_func
    def tall(X: T.Tensor((n,), "float32"), Y: T.Tensor((n,), "float32")):
        with T.Kernel(1, n) as (_bx, by):
            staged = T.alloc_shared((128 * 256,), "float32")
            T.fill(staged, X[by])
            for i in T.Parallel(1):
                Y[by + i] = staged[128 * 256 - 1 - i]

    call, last_error = build_export(folder, tall)
    x, y = Array(np.arange(1, 65537, dtype=np.float32)), Array(np.zeros(65536, np.float32))
    assert call(x.address, y.address, 2, None) == -1
    assert re.search(rb"needs 131072 bytes of shared memory, but .* has 101376", last_error())
    with machine.context(1):
        assert call(x.address, y.address, 2, None) == 0, last_error()
        assert call(x.address, y.address, 65536, None) == -1
    assert b"65536 blocks along y, but the device allows 65535" in last_error()
    assert y.values[:3].tolist() == [1, 2, 0]
