"""What a direct-call project and an operator package share: sources, support code and CMake."""

import re
from collections.abc import Mapping, Sequence
from importlib import resources

from tile.export.program import Program
from tile.runtime import sources as runtime
from tile.runtime.cc import spell_cpu_tests

# These and the runtime's functions are renamed in each export, so that the static libraries of
# several link into one program.
_OPERATOR_SYMBOLS = (
    "TileOperators",
    "TileInferShapes",
    "TileInferDtypes",
    "TilePlan",
    "TileExecute",
    "TileDistance",
)
# They rename what an entry calls, and the compiler holds the entry's own declarations to theirs.
_ENTRY_INCLUDES = '#include "Cuda.h"\n#include "Error.h"\n'


def read(name: str, **fields: str) -> str:
    """One of the files beside this module, with each `@FIELD@` filled in."""
    text = resources.files("tile.export").joinpath("files").joinpath(name).read_text("utf-8")
    return re.sub(r"@([A-Z]+)@", lambda found: fields[found[1]], text)


def host_files(*names: str) -> dict[str, str]:
    return {f"host/{name}": read(name) for name in names}


def sources(name: str, programs: Sequence[Program], constants: Mapping[str, str]) -> dict[str, str]:
    """The generated code, and the support that it calls."""
    is_gpu = programs[0].target.is_gpu
    copied = runtime.ERRORS + runtime.CUDA_INTERFACE + (runtime.CUDA if is_gpu else ())
    support = runtime.copy(copied, prelude='#include "config.h"\n')
    renamed = runtime.list_functions(support) + (_OPERATOR_SYMBOLS if constants else ())
    defines = {symbol: f"TILE_{name}_{symbol.removeprefix('Tile')}" for symbol in renamed}
    defines |= {"TILE_DEVICE": "kDLCUDA" if is_gpu else "kDLCPU", **constants}
    files = host_files("support.h") | {f"host/{path}": text for path, text in support.items()}
    files["host/config.h"] = "// Names of this export's own, so that several link together.\n\n"
    files["host/config.h"] += "".join(f"#define {key} {value}\n" for key, value in defines.items())
    for program in programs:
        files[f"kernel/{program.symbol}.{'cu' if is_gpu else 'c'}"] = program.kernel_source
        files[f"host/{program.symbol}_entry.c"] = f"{_ENTRY_INCLUDES}\n{program.host_source}"
    return files


def declare_entries(program: Program) -> list[str]:
    """Lines of C that declare a program's entries, and define `SYMBOL_program` for a GPU."""
    symbol = program.symbol
    lines = [
        f"TileRunEntry __tvm_ffi_{symbol};",
        f"TileCheckEntry {symbol}_check;",
        f"TileShapesEntry {symbol}_shapes;",
    ]
    if program.target.is_gpu:
        lines += [f'TILE_EMBED({symbol}_{kind}, "{symbol}.{kind}");' for kind in ("cubin", "ptx")]
        fields = f".image = {symbol}_cubin, .fallback = {symbol}_ptx, .toolkit = TILE_CUDA_TOOLKIT"
        lines.append(f"static TileCudaProgram {symbol}_program = {{\n    {fields}}};")
    if program.features:
        body = " &&\n         ".join(spell_cpu_tests(program.features))
        lines.append(f"static bool {symbol}_suits_cpu(void) {{\n  return {body};\n}}")
    return lines


def libraries(
    name: str, version: str, programs: Sequence[Program], files: Sequence[str], embedder: str
) -> str:
    """The start of CMakeLists.txt. `embedder` is the file that holds `declare_entries`."""
    if programs[0].target.is_gpu:
        calls = (f"embed_kernel({p.symbol} {p.target.arch})" for p in programs)
        device = read("cuda.cmake.in", NAME=name, EMBEDDER=embedder, KERNELS="\n".join(calls))
    else:
        device = read("cpu.cmake.in", NAME=name)
    folders = {file.rpartition("/")[0] for file in files if file.endswith(".h")}
    return read(
        "libraries.cmake.in",
        NAME=name,
        VERSION=version,
        SOURCES="\n  ".join(sorted(file for file in files if file.endswith(".c"))),
        INCLUDES=" ".join(sorted(folders)),
        DEVICE=device,
    )
