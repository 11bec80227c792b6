"""The launch path that generated host code uses, and the search for NVIDIA's compilers."""

import sys

import numpy as np
import pytest

from tile import TileError
from tile.runtime import cuda_driver, cuda_nvrtc, cuda_toolkit

LAST_WORD = """
    .version 8.0
    .target sm_80
    .address_size 64
    .extern .shared .align 4 .b8 dynamic[];
    .entry test(.param .u64 out) {
      .reg .b32 %size, %at;
      .reg .b64 %out;
      mov.u32 %size, %dynamic_smem_size;
      mov.u32 %at, dynamic;
      add.u32 %at, %at, %size;
      st.shared.u32 [%at + -4], %size;
      ld.shared.u32 %size, [%at + -4];
      ld.param.u64 %out, [out];
      st.u32 [%out], %size;
    }"""


@pytest.mark.parametrize("size", [4, 48 * 1024, 48 * 1024 + 4, 96 * 1024])
def test_opts_in_to_large_shared_memory(gpu, size):
    out = np.zeros(1, np.int32)
    gpu.run(LAST_WORD, out, shared=size)
    assert out[0] == size


@pytest.mark.parametrize("grid", [(0, 1, 1), (1, 0, 1), (2**40, 1, 0), (-1, 1, 1)])
def test_an_empty_grid_does_nothing(gpu, grid):
    out = np.zeros(1, np.int32)
    gpu.run(LAST_WORD, out, shared=4, grid=grid)
    assert out[0] == 0


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"shared": 2**20}, "test needs 1048576 bytes of shared memory, but the device has"),
        ({"grid": (2**32 + 1, 1, 1)}, "4294967297 blocks along x, but .* allows 2147483647"),
        ({"grid": (1, 65536, 1)}, "65536 blocks along y, but the device allows 65535"),
        ({"block": (1025, 1, 1)}, "cannot run test: CUDA_ERROR_INVALID_VALUE"),
        ({"entry": "other"}, "cannot load other: CUDA_ERROR_NOT_FOUND"),
        ({"device": 999}, "cannot use CUDA device 999: CUDA_ERROR_INVALID_DEVICE"),
    ],
)
def test_refusals(gpu, how, message):
    with pytest.raises(TileError, match=message):
        gpu.run(LAST_WORD, np.zeros(1, np.int32), **{"shared": 4, **how})


def test_bad_ptx_is_refused_with_its_line(gpu):
    with pytest.raises(TileError, match=r"(?s)CUDA_ERROR_INVALID_PTX.*line 11"):
        gpu.run(LAST_WORD.replace("%at, %at,", "%at %at,"), np.zeros(1, np.int32))


def test_a_missing_driver_points_to_the_simulator(tmp_path):
    with pytest.raises(TileError, match=r"(?s)cannot load the CUDA driver.*TILE_SIMULATE=1"):
        cuda_driver.Driver(tmp_path / "libcuda.so.1")


def test_nvrtc_errors_name_the_authors_line(gpu):
    with pytest.raises(TileError, match=r"(?s)NVRTC failed.*mine\.py\(7\).*missing"):
        gpu.compile('#line 7 "mine.py"\n__global__ void test() { missing(); }')


def test_nvrtc_makes_machine_code(gpu):
    source = 'extern "C" __global__ void test() {}'
    gpu.compile(source)
    assert cuda_nvrtc.compile_to_cubin(source, gpu.driver.arch(0)).startswith(b"\x7fELF")


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.delenv("CUDA_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setattr(cuda_toolkit, "_USUAL_TOOLKIT", tmp_path / "absent")
    monkeypatch.setattr(cuda_driver, "find_cuda_version", lambda: None)
    return tmp_path


def test_says_how_to_get_what_is_missing(bare_machine):
    with pytest.raises(TileError, match=r"cannot find NVRTC.*tile-mlir\[cuda\].*CUDA_HOME"):
        cuda_nvrtc.compile_to_ptx("")
    with pytest.raises(TileError, match=r"cannot find libdevice.*tile-mlir\[cuda\]"):
        cuda_toolkit.find_libdevice()


def test_cuda_home_wins_over_the_extra(bare_machine, monkeypatch):
    def install(root, libraries):
        files = (
            f"{libraries}/libnvrtc.so.13",
            "include/cuda_fp16.h",
            "nvvm/libdevice/libdevice.10.bc",
        )
        for file in files:
            (root / file).parent.mkdir(parents=True)
            (root / file).touch()
        return (root / files[0], root / "include"), root / files[2]

    extra = install(bare_machine / "nvidia/cu13", "lib")
    toolkit = install(bare_machine / "toolkit", "lib64")
    assert (cuda_toolkit.find_nvrtc(), cuda_toolkit.find_libdevice()) == extra
    monkeypatch.setenv("CUDA_HOME", str(bare_machine / "toolkit"))
    assert (cuda_toolkit.find_nvrtc(), cuda_toolkit.find_libdevice()) == toolkit


def touch(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return tuple(root / file for file in files)


def test_nvrtc_is_chosen_by_the_drivers_version(bare_machine, monkeypatch):
    def with_driver(*version):
        monkeypatch.setattr(cuda_driver, "find_cuda_version", lambda: version)
        cuda_toolkit.check_nvrtc_suits_driver()
        return cuda_toolkit.find_nvrtc()

    wheels = bare_machine / "nvidia"
    with pytest.raises(TileError, match=r"cannot find NVRTC.*tile-mlir\[cuda12\]"):
        with_driver(12, 2)
    new, _ = touch(wheels, "cu13/lib/libnvrtc.so.13", "cu13/include/cuda_fp16.h")
    with pytest.raises(TileError, match=r"NVRTC 13 .* needs driver 580 .* CUDA 12\.2: .*cuda12"):
        with_driver(12, 2)
    assert cuda_toolkit.find_nvrtc().library == new

    old, header = touch(wheels, "cuda_nvrtc/lib/libnvrtc.so.12", "cuda_runtime/include/cuda_fp16.h")
    touch(bare_machine / "toolkit", "lib64/libnvrtc.so.11.2", "include/cuda_fp16.h")
    monkeypatch.setenv("CUDA_HOME", str(bare_machine / "toolkit"))
    assert with_driver(12, 2) == (old, header.parent)
    assert with_driver(13, 0).library == with_driver(14, 1).library == new
    assert with_driver(11, 8).major == 11


def test_libdevice_comes_from_triton_or_a_cuda_12_wheel(bare_machine):
    for folder in ("triton/backends/nvidia/lib", "nvidia/cuda_nvcc/nvvm/libdevice"):
        assert touch(bare_machine / folder, "libdevice.10.bc") == (cuda_toolkit.find_libdevice(),)
