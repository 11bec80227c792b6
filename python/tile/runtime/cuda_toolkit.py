"""Finds NVRTC, its headers and libdevice, in a CUDA toolkit or in NVIDIA's wheels."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tile import env
from tile.errors import TileError
from tile.runtime import cuda_driver

_USUAL_TOOLKIT = Path("/usr/local/cuda")

# For each major version of CUDA, the oldest driver that loads its machine code.
_OLDEST_DRIVERS = {12: 525, 13: 580}


class Nvrtc(NamedTuple):
    library: Path
    headers: Path

    @property
    def major(self) -> int:
        """The 12 of libnvrtc.so.12.4."""
        found = re.search(r"\.so\.(\d+)", self.library.name)
        return int(found[1]) if found else 0


def _in_packages(relative: str) -> list[Path]:
    return [Path(folder, relative) for folder in sys.path if folder]


def roots() -> list[Path]:
    """The user's toolkit, CUDA 13's wheels, any toolkit on the machine, then CUDA 12's compiler."""
    roots = [Path(home) for home in env.cuda_homes()]
    roots += _in_packages("nvidia/cu13")
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parent.parent)
    return [*roots, _USUAL_TOOLKIT, *_in_packages("nvidia/cuda_nvcc")]


def _missing(what: str) -> TileError:
    driver = cuda_driver.find_cuda_version()
    extra = "cuda12" if driver and driver[0] == 12 else "cuda"
    return TileError(
        f"cannot find {what}: run `pip install 'tile-mlir[{extra}]'`, or install a CUDA toolkit "
        "and set CUDA_HOME to it"
    )


def _first(root: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in sorted(root.glob(pattern))), None)


def _list_nvrtcs() -> Iterator[Nvrtc]:
    """Each comes with the headers of its own installation, which must match the compiler."""
    # CUDA 12 has a folder for each wheel.
    wheels = [(root / "cuda_nvrtc", root / "cuda_runtime") for root in _in_packages("nvidia")]
    for libraries, headers in [*((root, root) for root in roots()), *wheels]:
        library = _first(libraries, "lib*/libnvrtc.so.*", "lib/*-linux-gnu/libnvrtc.so.*")
        header = _first(headers, "include/cuda_fp16.h", "targets/*/include/cuda_fp16.h")
        if library and header:
            yield Nvrtc(library, header.parent)


def _suits_driver(nvrtc: Nvrtc) -> bool:
    driver = cuda_driver.find_cuda_version()
    return driver is None or nvrtc.major <= driver[0]


def find_nvrtc() -> Nvrtc:
    """The first whose code the driver loads, and from before CUDA 12 only as a last resort.

    If none suits the driver, another still serves for reading and simulating.
    """
    others = []
    for nvrtc in _list_nvrtcs():
        if _suits_driver(nvrtc) and nvrtc.major >= min(_OLDEST_DRIVERS):
            return nvrtc
        others.append(nvrtc)
    if not others:
        raise _missing("NVRTC and the CUDA headers, which compile target cuda")
    return max(others, key=_suits_driver)


def check_nvrtc_suits_driver() -> None:
    nvrtc, driver = find_nvrtc(), cuda_driver.find_cuda_version()
    if driver is None or _suits_driver(nvrtc):
        return
    oldest = _OLDEST_DRIVERS.get(nvrtc.major)
    needed = f"driver {oldest} or later" if oldest else f"a driver for CUDA {nvrtc.major}"
    other = "run `pip install 'tile-mlir[cuda12]'`, use target nvvm, or " * (driver[0] == 12)
    raise TileError(
        f"NVRTC {nvrtc.major} ({nvrtc.library}) needs {needed}, but this driver is for CUDA "
        f"{driver[0]}.{driver[1]}: {other}update the driver"
    )


def find_libdevice() -> Path:
    # Torch installs none of NVIDIA's wheels that have it, but does install Triton.
    folders = [root / "nvvm/libdevice" for root in roots()]
    for folder in [*folders, *_in_packages("triton/backends/nvidia/lib")]:
        if found := _first(folder, "libdevice.*.bc"):
            return found
    raise _missing("libdevice, which holds the maths functions of target nvvm")
