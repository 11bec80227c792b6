"""Shows a kernel's IR, source, attributes and cache key, without running it."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout

from tile import _core, cache
from tile.artifact import CompiledArtifact
from tile.cache.store import KERNEL, digest
from tile.request import Program
from tile.target import CPU_DEVICE, choose_target, target_for_device
from tile.tools.defines import add_defines, parse_define
from tile.tools.inputs import describe_error, read_kernel
from tile.tools.output import Output


def _table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _attributes(program: Program, artifact: CompiledArtifact) -> Iterator[tuple[str, str, object]]:
    """When each is fixed, its name and its value."""
    traced = {} if isinstance(program, str) else program.attrs
    for name, value in traced.items():
        yield "tracing", name, value

    request, signature = artifact.request, artifact.signature
    if request.out_idx and "tilelang_out_idx" not in traced:
        yield "compiling", "tilelang_out_idx", f"{list(request.out_idx)}, on a copy"
    yield "compiling", "target", artifact.target
    yield "compiling", "pass_configs", request.pass_configs
    yield "compiling", "compile_flags", list(request.compile_flags)

    parameters = signature.parameters
    yield "lowering", "entry", f"{signature.packed_entry}(self, args, num_args, result)"
    yield "lowering", "features", artifact.lower().features()
    yield "lowering", "written", [p.name for p in parameters if p.is_written]
    yield "lowering", "read_only", [p.name for p in parameters if p.is_tensor and not p.is_written]
    yield "lowering", "workspace", [str(p) for p in parameters if p.is_workspace]

    yield "calling", "inputs", [str(p) for p in signature.inputs]
    yield "calling", "outputs", [str(parameters[index]) for index in signature.outputs]
    yield "calling", "dynamic_sizes", signature.size_names


def _report(options: argparse.Namespace) -> str:
    defines = dict(map(parse_define, options.defines))
    with redirect_stdout(sys.stderr):
        program, request, own_target = read_kernel(options.input_file, options.kernel, defines)
    target = choose_target(options.target or own_target) or target_for_device(CPU_DEVICE)
    artifact = CompiledArtifact(request, target.for_this_machine())
    fields = artifact.key_fields
    key = digest(fields)
    state = "cached" if cache.read(KERNEL, key) else "not cached"
    sections = {
        "IR": _core.print_ir(request.ir),
        "Device source": artifact.kernel_source,
        **({"Host source": artifact.host_source} if options.host else {}),
        "Attributes": _table([("fixed by", "name", "value"), *_attributes(program, artifact)]),
        "Cache key": _table([*fields.items(), ("key", f"{key} ({state})")]),
    }
    return "\n".join(f"== {title} ==\n{text.rstrip()}\n" for title, text in sections.items())


def cli_main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tile inspect", description=__doc__)
    add = parser.add_argument
    add("input_file", help="a Python file, which is imported, or a .mlir file of tile IR")
    add("--target", help="by default, what a call on the CPU would use")
    add("--kernel", metavar="NAME", help="the kernel to show; by default the file's first")
    add("--host", action="store_true", help="show the host source too")
    add_defines(parser)
    options = parser.parse_args(argv)
    try:
        Output("-", []).write(_report(options))
    except Exception as error:
        print(f"tile inspect error: {describe_error(error, options.input_file)}", file=sys.stderr)
        return 1
    return 0
