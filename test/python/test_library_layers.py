"""The C++ libraries include only what lies below them, and link what they include."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# The one library that lies in the folder of another.
NVIDIA = "GPU/NVIDIA/IR"
# Lowest first, as docs/architecture.md gives them. Folders of one level are independent.
LEVELS = [
    ["Runtime", "Sim"],
    ["IR"],
    ["Machine"],
    [NVIDIA],
    ["Analysis", "Target"],
    ["Utils"],
    ["Checks", "Transforms"],
    ["Host"],
    ["CPU", "GPU", "Linalg", "Numerics"],
    ["Conversion"],
    ["Pipelines"],
    ["CAPI", "Driver", "Plugin"],
]
LEVEL = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
# They declare a calling convention, and need no library.
INTERFACES = {"Tile/Export.h", "Tile/Runtime/ABI.h", "Tile/Runtime/CudaAPI.h"}
LIBRARY_OF_FOLDER = {"Conversion": "TileTo(EmitC|LLVM)", NVIDIA: "TileNVIDIA"}
LIBRARY_OF_HEADER = {
    "Tile/Target/LLVM.h": "TileTargetLLVM",
    "Tile/Target/Source.h": "TileTargetSource",
    "Tile/Target/SourceOpInterface.cpp.inc": "TileTargetSource",
    "Tile/Target/SourceOpInterface.h": "TileTargetSource",
    "Tile/Target/SourceSyntax.h": "TileTargetSource",
}


def includes(*folders):
    """Each header in quotes, with a file under `folders` that includes it."""
    return {
        header: path.relative_to(ROOT)
        for folder in folders
        for path in [*folder.rglob("*.h"), *folder.rglob("*.c"), *folder.rglob("*.cpp")]
        if (NVIDIA in path.as_posix()) == (NVIDIA in folder.as_posix())
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        if header not in INTERFACES
    }


def owner(header):
    if header.startswith(f"Tile/{NVIDIA}/"):
        return NVIDIA
    return header.split("/")[1] if header.startswith("Tile/") else None


def test_every_folder_has_a_level():
    folders = {path.name for path in (ROOT / "lib/Tile").iterdir() if path.is_dir()}
    assert {*folders, NVIDIA} == set(LEVEL)


@pytest.mark.parametrize("folder", LEVEL)
def test_includes_point_down(folder):
    found = includes(ROOT / "lib/Tile" / folder, ROOT / "include/Tile" / folder)
    assert found
    for header, path in found.items():
        assert ".." not in header, f"{path} reaches into another folder for {header}"
        if owner(header) not in (None, folder):
            assert LEVEL[owner(header)] < LEVEL[folder], f"{path} includes {header}"
        if LEVEL[folder] == 0:
            assert not header.startswith(("mlir/", "llvm/")), f"{path} includes {header}"


LIBRARIES = [
    path
    for path in sorted((ROOT / "lib/Tile").rglob("CMakeLists.txt"))
    if "add_tile_library" in path.read_text()
]


@pytest.mark.parametrize("path", LIBRARIES, ids=lambda path: path.parent.name)
def test_a_library_links_what_it_includes(path):
    declared = path.read_text()
    for header, source in includes(path.parent).items():
        if folder := owner(header):
            library = LIBRARY_OF_HEADER.get(header, LIBRARY_OF_FOLDER.get(folder, "Tile" + folder))
            assert re.search(rf"\b{library}\b", declared), f"{source} needs {library}"
