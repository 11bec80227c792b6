"""Installs the kit in a scratch folder, and leaves the Python that runs it as it was."""

import json
import os
import shutil
import site
import subprocess
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parents[1]
HOPPER = "sm_90a"


def tilelang_code(kit: Path, name: str, size: str, is_hopper: bool) -> Path:
    """Without a suffix. The .json file is a Build, and Hopper's code is in a .cubin beside it."""
    return kit / "tilelang-code" / f"{name}-{size}-{HOPPER if is_hopper else 'portable'}"


def read_manifest() -> dict[str, Any]:
    return json.loads((KIT / "manifest.json").read_text())


@dataclass(frozen=True)
class Installation:
    folder: Path
    #: Whether the simulator stands in for the GPU's driver.
    is_rehearsal: bool

    @property
    def python(self) -> Path:
        return self.folder / "environment/bin/python"

    @property
    def source(self) -> Path:
        """The tests and examples, laid out as in a checkout."""
        return self.folder / "source"

    def patience(self, seconds: float) -> float:
        """A machine that rehearses may be slow, and runs every kernel on its CPU."""
        return seconds * (10 if self.is_rehearsal else 1)

    def module(self, name: str, *arguments: str) -> list[str | Path]:
        """The command that runs one of the kit's modules."""
        return [
            self.python,
            "-m",
            f"gpu_kit.{name}",
            *arguments,
            *["--rehearse"] * self.is_rehearsal,
        ]

    def install(self) -> None:
        """Also sets the variables that the jobs inherit."""
        for name in [name for name in os.environ if name.startswith("TILE_")]:
            del os.environ[name]
        venv.create(self.python.parents[1], symlinks=True)
        (packages,) = self.python.parents[1].glob("lib/*/site-packages")
        # It borrows this Python's packages: torch, pytest and pip among them.
        borrowed = [*site.getsitepackages(), site.getusersitepackages()]
        lines = [f"import site; site.addsitedir({folder!r})" for folder in borrowed]
        (packages / "kit.pth").write_text("\n".join([str(KIT), *lines, ""]))
        pip = [self.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        pip += ["--no-index", "--find-links", KIT / "wheels"]
        (wheel,) = (KIT / "wheels").glob("tile_mlir-*.whl")
        subprocess.run([*pip, "--no-deps", "--ignore-installed", wheel], check=True)
        subprocess.run([*pip, "ml_dtypes>=0.5"], check=True)

        shutil.copytree(KIT / "source", self.source)
        (self.source / "build").symlink_to(packages / "tile")
        os.environ["PATH"] = f"{self.python.parent}:{os.environ['PATH']}"
        os.environ["PYTHONUNBUFFERED"] = os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        # The jobs already fill the processors.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
        for owner in ("TILE", "TRITON", "TORCHINDUCTOR", "CUPY"):
            os.environ[f"{owner}_CACHE_DIR"] = str(self.folder / "caches" / owner.lower())
        if self.is_rehearsal:
            # A copy has memory and a device of its own, apart from those that Tile simulates.
            shutil.copy(packages / "tile/lib/libTileSim.so", self.folder / "libcuda.so.1")
            paths = str(self.folder), os.environ.get("LD_LIBRARY_PATH")
            os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
