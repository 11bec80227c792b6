"""The operator package: several operators behind a two-phase C API, in one library."""

import json
import os
import re
from collections.abc import Iterable, Sequence

from tile.errors import TileValueError
from tile.export import build_files
from tile.export.folder import FORMAT, write_folder
from tile.export.interface import SUFFIXES, Interface
from tile.export.operators import Operator
from tile.export.program import Program
from tile.export.syntax import Names, header, listed, quote
from tile.forms import request_for
from tile.target import TargetLike

_GUIDE = """\
// Operators exported by Tile. operators.json describes their shapes.
//
// OpInferShape and OpInferDtype write each output's shape or dtype, unless its pointer is null.
//   They read no data, and need no device.
// OpGetWorkspaceSize checks the tensors, chooses a variant and fills in the executor. That is a
//   plain value: it holds a copy of the descriptors, and may be copied, reused or dropped.
// Op runs on the executor's tensors. The workspace is on their device, at any alignment. `stream`
//   is a stream of that device's primary CUDA context, or null; a CPU ignores it.
//
// Any thread may call any function at any time."""


def _c_name(name: str) -> str:
    """`rms_norm` becomes `RmsNorm`, which no C library has."""
    camel = "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", name))
    identifier = Names().claim(camel)
    return identifier if identifier[0].isupper() else f"Op_{identifier}"


def _compile(package: str, operators: Sequence[Operator], target: TargetLike) -> list[Interface]:
    interfaces = []
    owners: dict[str, int] = {}
    for position, operator in enumerate(operators):
        name = _c_name(operator.name)
        for symbol in (name + suffix for suffix in SUFFIXES):
            if owners.setdefault(symbol, position) != position:
                rival = operators[owners[symbol]].name
                raise TileValueError(f"operators {rival} and {operator.name} both need {symbol}")
        programs = [
            Program(
                request_for(variant.kernel, variant.arguments),
                variant.target or target,
                f"{package}_{name}_{number}",
                name,
            )
            for number, variant in enumerate(operator.variants)
        ]
        interfaces.append(Interface(name, operator.variants, programs))
    return interfaces


def _write_interfaces(name: str, interfaces: Sequence[Interface]) -> dict[str, str]:
    last_error = f"const char *{name}_last_error(void)"
    declarations = [
        f"#define TILE_{name}_FORMAT {FORMAT}",
        f"/// Why this thread's last call failed.\nTILE_API {last_error};",
        *(interface.declarations() for interface in interfaces),
    ]
    tables = [f"&TILE_{interface.name}_operator" for interface in interfaces]
    definitions = [
        '#include "operators.h"\n#include "operator.h"',
        f"{last_error} {{ return TileLastError(); }}",
        *(interface.definitions() for interface in interfaces),
        listed("const TileOperator *const TileOperators[] = {", [*tables, "NULL"], "};") + "\n",
    ]
    guard, includes = f"TILE_{name}_OPERATORS_H", ['"tile_tensor.h"']
    return {
        f"include/{name}/operators.h": header(guard, _GUIDE, includes, "\n\n".join(declarations)),
        f"include/{name}/tile_tensor.h": build_files.read("tile_tensor.h"),
        "host/operators.c": "\n\n".join(definitions),
    }


def write_package(
    name: str,
    operators: Iterable[Operator],
    folder: str | os.PathLike[str],
    target: TargetLike = "c",
    version: str = "1.0.0",
) -> list[str]:
    """Writes the sources of a package, and returns its operators' names in C."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise TileValueError(f"a package's name is a letter, then letters, digits or _: {name!r}")
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", version):
        raise TileValueError(f"a package's version looks like 1.2.0, but is {version!r}")
    interfaces = _compile(name, list(operators), target)
    programs = [program for interface in interfaces for program in interface.programs]
    if len({program.target.kind for program in programs}) != 1:
        raise TileValueError("a package holds at least one operator, and all are for c or for cuda")
    is_gpu = programs[0].target.is_gpu

    constants = {
        "TILE_PACKAGE": quote(name),
        "TILE_VARIANT_COUNT": str(len(programs)),
        "TILE_MAX_PARAMETERS": str(1 + max(len(program.parameters) for program in programs)),
        "TILE_MAX_DIMS": str(1 + max(sum(len(p.shape) for p in v.parameters) for v in programs)),
    }
    files = build_files.sources(name, programs, constants) | _write_interfaces(name, interfaces)
    files |= build_files.host_files("operator.h", "operator.c")
    cmake = build_files.libraries(name, version, programs, list(files), "host/operators.c")
    onnx = ""
    if not is_gpu:
        files |= build_files.host_files("onnx_abi.h", "onnx.c")
        onnx = build_files.read("onnx.cmake.in", NAME=name)
    files["CMakeLists.txt"] = cmake + build_files.read("package.cmake.in", NAME=name, ONNX=onnx)
    files["build.sh"] = build_files.read("build.sh.in")
    prototypes = {
        "format": FORMAT,
        "package": name,
        "version": version,
        "device": "cuda" if is_gpu else "cpu",
        "operators": [interface.prototype() for interface in interfaces],
    }
    files["operators.json"] = json.dumps(prototypes, indent=2, ensure_ascii=False) + "\n"
    write_folder(folder, files)
    return [interface.name for interface in interfaces]
