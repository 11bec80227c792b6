"""The direct-call project: one kernel as one C function on raw pointers."""

import os
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from tile.export import build_files
from tile.export.folder import write_folder
from tile.export.program import Parameter, Program, find_name, size_name, to_c
from tile.export.syntax import (
    Names,
    dlpack_dtype,
    element_type,
    header,
    listed,
    quote,
    scalar_type,
    scalar_value,
)
from tile.forms import request_for
from tile.formulas import Formula
from tile.target import TargetLike

_EXAMPLE_SIZE = 64
_EXPONENT_BITS = {"float8_e4m3fn": 4, "float8_e5m2": 5, "float16": 5}
_EXPONENT_BITS |= {"bfloat16": 8, "float32": 8, "float64": 11, "float8_e8m0fnu": 8}


class _Call:
    """The public function, its header and its definition."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.name = f"{program.symbol}_call"
        self.is_gpu = program.target.is_gpu
        ours = [f"{program.symbol}_{part}" for part in ("program", "suits_cpu")]
        names = Names([*ours, "stream", "device", "values"])
        self.parameters = [(p, names.claim(p.name)) for p in program.parameters]
        self.sizes = {size: names.claim(size) for size in program.sizes}
        self.names = {("argument", p.name): name for p, name in self.parameters}
        self.names |= {("size", size): name for size, name in self.sizes.items()}

    def spell(self, formulas: list[Formula]) -> str:
        return ", ".join(to_c(formula, self.names) for formula in formulas)

    def declare(self, prefix: str, suffix: str) -> str:
        declared = []
        for parameter, name in self.parameters:
            if parameter.role == "scalar":
                declared.append(f"{scalar_type(parameter.dtype)} {name}")
            else:
                const = "const " if parameter.role == "input" else ""
                declared.append(f"{const}{element_type(parameter.dtype)} *{name}")
        declared += [f"int64_t {name}" for name in self.sizes.values()]
        declared += ["void *stream"] if self.is_gpu else []
        return listed(f"{prefix}int {self.name}(", declared or ["void"], f"){suffix}")

    def header(self) -> str:
        lines = ["/// Returns 0, or -1 with a message for the function below."]
        if self.is_gpu:
            lines += [
                "/// Pointers are on the current CUDA device, and `stream` is a stream of its",
                "/// primary context, or null. The call returns once the kernels are queued.",
            ]
        lines.append("///")
        for parameter, name in self.parameters:
            shape = "" if parameter.role == "scalar" else f" [{self.spell(parameter.shape)}]"
            strides = f" with strides [{self.spell(parameter.strides)}]" * bool(parameter.strides)
            lines.append(f"/// {name}: {parameter.role}, {parameter.dtype}{shape}{strides}")
        visible = '__attribute__((visibility("default")))\n'
        lines += [
            visible + self.declare("", ";"),
            "\n/// Why this thread's last call failed.",
            f"{visible}const char *{self.program.symbol}_last_error(void);",
        ]
        comment = f"// Exported by Tile for {self.program.target.kind}."
        includes = ["<stdbool.h>", "<stdint.h>"]
        return header(f"TILE_{self.name}_H", comment, includes, "\n".join(lines))

    def _value(self, parameter: Parameter, name: str) -> str:
        if parameter.role == "scalar":
            return f"      {scalar_value(parameter.dtype, name)},"
        shape, strides = (
            f"(int64_t[]){{{self.spell(formulas)}}}" if formulas else "NULL"
            for formulas in (parameter.shape, parameter.strides)
        )
        rank, dtype = str(len(parameter.shape)), dlpack_dtype(parameter.dtype)
        fields = [f"(void *){name}", "device", rank, dtype, shape, strides, "0"]
        return listed("      TileTensorValue(&(DLTensor){", fields, "}),")

    def definition(self) -> str:
        symbol = self.program.symbol
        lines = [f'#include "{self.name}.h"', '#include "support.h"', ""]
        lines += [*build_files.declare_entries(self.program), "", self.declare("", " {")]
        if self.program.features:
            message = (
                f"{self.program.name}: this CPU lacks the instructions that it was exported for"
            )
            lines += [
                f"  if (!{symbol}_suits_cpu())",
                f'    return TileFail("%s", {quote(message)});',
            ]
        device = "TileCudaCurrentDevice(TileCudaOpenDriver(NULL))" if self.is_gpu else "0"
        code, stream = (f"&{symbol}_program", "stream") if self.is_gpu else ("NULL", "NULL")
        context = f"(TileCudaContext){{{code}, device.device_id, {stream}}}"
        arguments = [f"__tvm_ffi_{symbol}", context, "values", str(len(self.parameters))]
        lines += [
            f"  DLDevice device = {{TILE_DEVICE, {device}}};",
            "  TileValue values[] = {",
            *([self._value(*pair) for pair in self.parameters] or ["      {0},"]),
            "  };",
            listed("  return TileRun(", arguments, ");"),
            "}\n",
            f"const char *{symbol}_last_error(void) {{ return TileLastError(); }}\n",
        ]
        return "\n".join(lines)


def _choose_sizes(program: Program, names: Mapping[tuple[str, str], str]) -> dict[str, str]:
    """Example sizes, in C. A stride that stands alone is that of a dense tensor."""
    sizes = dict.fromkeys(program.sizes, str(_EXAMPLE_SIZE))
    in_shapes = {size_name(size) for p in program.parameters for size in p.shape}
    for parameter in program.parameters:
        for dim, stride in enumerate(parameter.strides):
            if (name := size_name(stride)) and name not in in_shapes:
                del sizes[name]
                later = [to_c(size, names) for size in parameter.shape[dim + 1 :]]
                sizes[name] = " * ".join(later) or "1"
    return sizes


def _make_buffer(parameter: Parameter, name: str, names: Mapping[tuple[str, str], str]) -> str:
    shape = [to_c(size, names) for size in parameter.shape]
    strides = [to_c(stride, names) for stride in parameter.strides]
    if strides:
        spans = (f"({size} - 1) * {stride}" for size, stride in zip(shape, strides, strict=True))
        count = " + ".join(["(size_t)1", *spans])
    else:
        count = "(size_t)" + (" * ".join(shape) or "1")
    dtype = parameter.dtype
    digits = np.arange(4).astype(getattr(ml_dtypes, dtype, str(dtype))).view(f"u{dtype.bytes}")
    bits = "(uint64_t[]){" + ", ".join(map(hex, digits.tolist())) + "}"
    return listed(f"  Buffer {name} = make_buffer(", [count, str(dtype.bytes), bits], ");")


def _print_buffer(parameter: Parameter, name: str) -> str:
    dtype = parameter.dtype
    exponent = _EXPONENT_BITS.get(dtype, 0)
    is_signed = "true" if (dtype.is_float and not dtype.is_scale) or dtype.is_signed else "false"
    return f"  print_buffer({quote(parameter.name)}, {name}, {is_signed}, {exponent});"


def _write_main(call: _Call) -> str:
    program = call.program
    # With these suffixes, no name can hide a function or meet a macro.
    claimed = Names(["make_buffer", "print_buffer"])
    variables = [
        claimed.claim(p.name + ("_value" if p.role == "scalar" else "_buffer"))
        for p in program.parameters
    ]
    pairs = list(zip(program.parameters, variables, strict=True))
    tensors = [(p, name) for p, name in pairs if p.role != "scalar"]
    names = {("argument", p.name): name for p, name in pairs}
    names |= {("size", size): claimed.claim(f"{size}_size") for size in program.sizes}

    sizes = _choose_sizes(program, names)

    lines = ["  open_device();"] if call.is_gpu else []
    lines += [f"  {scalar_type(p.dtype)} {name} = 1;" for p, name in pairs if p.role == "scalar"]
    lines += [f"  int64_t {names['size', size]} = {value};" for size, value in sizes.items()]
    lines += [_make_buffer(p, name, names) for p, name in tensors]
    arguments = [name if p.role == "scalar" else f"{name}.data" for p, name in pairs]
    arguments += [names["size", size] for size in program.sizes] + ["/*stream=*/NULL"] * call.is_gpu
    lines += [
        "\n" + listed(f"  if ({call.name}(", arguments, ") != 0) {"),
        f'    fprintf(stderr, "%s\\n", {program.symbol}_last_error());',
        "    exit(1);\n  }",
        *(["  check(cuStreamSynchronize(NULL));"] if call.is_gpu else []),
        *(_print_buffer(p, name) for p, name in tensors if p.role in ("output", "inout")),
        *(f"  release({name}.data);" for _, name in tensors),
    ]
    body = "\n".join(lines)
    memory = build_files.read("cuda_memory.c.in" if call.is_gpu else "cpu_memory.c.in")
    if "Tile" in body:
        memory = f'#include "host/support.h" // For arithmetic on sizes.\n\n{memory}'
    return build_files.read("main.c.in", CALL=call.name, MEMORY=memory, BODY=body)


def write_project(
    kernel: Any,
    folder: str | os.PathLike[str],
    target: TargetLike = "c",
    arguments: Mapping[str, object] | None = None,
) -> str:
    """Writes a CMake project that offers `kernel` as a C function, and returns its name.

    `kernel` and its compile-time `arguments` are as for a `Variant`.
    """
    request = request_for(kernel, arguments or {})
    name = find_name(request, target)
    program = Program(request, target, Names().claim(name).rstrip("_") or "kernel", name)
    call = _Call(program)
    files = build_files.sources(call.name, [program], {}) | build_files.host_files("tile_tensor.h")
    files[f"include/{call.name}.h"] = call.header()
    files["host/call.c"] = call.definition()
    cmake = build_files.libraries(call.name, "1.0.0", [program], list(files), "host/call.c")
    files["CMakeLists.txt"] = cmake + build_files.read(
        "direct.cmake.in",
        NAME=call.name,
        PROGRAM=f"{program.symbol}_main",
        DRIVER=" CUDA::cuda_driver" if call.is_gpu else "",
    )
    files["main.c"] = _write_main(call)
    write_folder(folder, files)
    return call.name
