"""Gathers the kit, for scripts/gpu-kit. It runs in the peers' environment."""

import argparse
import importlib.metadata
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from gpu_suite import compilers
from gpu_suite.store import DEFAULT_FOLDER, Store
from gpu_suite.workload import SIZES
from gpu_suite.workloads import ALL_WORKLOADS, HOPPER_WORKLOADS, WORKLOADS

from gpu_kit.installation import HOPPER, tilelang_code
from tile.runtime.cuda_sass import assembled

ROOT = Path(__file__).parents[2]
LARGEST = 45_000_000
#: Where each part of the checkout goes.
_PARTS = {
    "scripts/gpu_kit": "gpu_kit",
    "benchmarks/gpu_suite": "gpu_suite",
    "examples": "source/examples",
    "test": "source/test",
}


def _write_tilelang_code(kit: Path, store: Store) -> None:
    for name, work in ALL_WORKLOADS.items():
        if "TileLang" in work.left_out:
            continue
        print(f"TileLang: {name}", flush=True)
        for size in SIZES:
            for is_hopper, arch in (False, work.arch), (True, HOPPER):
                build = compilers.build("TileLang", name, size, arch, store)
                stem = tilelang_code(kit, name, size, is_hopper)
                stem.parent.mkdir(exist_ok=True)
                if is_hopper:
                    with assembled(build.ptx, arch) as (cubin, _):
                        shutil.copy(cubin, stem.with_suffix(".cubin"))
                    build = replace(build, ptx="")
                stem.with_suffix(".json").write_text(json.dumps(asdict(build)))


def _gather(kit: Path, wheels: Path, store: Store) -> None:
    for part, place in _PARTS.items():
        shutil.copytree(ROOT / part, kit / place, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", kit / "source")
    shutil.copy(ROOT / "LICENSE", kit)
    shutil.move(kit / "gpu_kit/__main__.py", kit)
    shutil.copytree(wheels, kit / "wheels")
    _write_tilelang_code(kit, store)
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    about = f"Tile {commit or 'outside git'}, TileLang {importlib.metadata.version('tilelang')}"
    kernels = [*HOPPER_WORKLOADS, *WORKLOADS]
    (kit / "manifest.json").write_text(json.dumps({"about": about, "kernels": kernels}))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/gpu-kit")
    parser.add_argument("wheels", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_FOLDER)
    args = parser.parse_args()
    args.archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        kit = Path(scratch, "gpu-kit")
        _gather(kit, args.wheels, Store(args.cache))
        with tarfile.open(args.archive, "w:gz") as archive:
            archive.add(kit, kit.name)
    size = args.archive.stat().st_size
    print(f"{args.archive}: {size / 1e6:.1f} MB")
    if size > LARGEST:
        sys.exit(f"that is over the {LARGEST / 1e6:.0f} MB that the kit is promised to be under")


if __name__ == "__main__":
    main()
