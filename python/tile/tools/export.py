"""Writes kernels as a C project that needs no Python, MLIR or LLVM.

tile export -o add examples/add.py
tile export --package my_ops --target cuda -o my_ops examples/export/operators.py
"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from tile.errors import TileError
from tile.export import Operator, Variant, write_package, write_project
from tile.export.program import find_name
from tile.tools.defines import add_defines, parse_define
from tile.tools.inputs import describe_error, find_kernels, load_example, read_request


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tile export", description=__doc__ and __doc__.splitlines()[0]
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="Python, which is imported, or .mlir of tile IR")
    add("-o", "--output", required=True, metavar="FOLDER", help="where to write")
    add("--target", default="c", help="c (the default), 'c -mcpu=x86-64-v3', cuda, ...")
    add("--package", metavar="NAME", help="write an operator package, not a direct-call project")
    add("--package-version", metavar="VERSION", default="1.0.0", help="1.0.0 by default")
    add(
        "--kernel",
        metavar="NAME",
        action="append",
        default=[],
        help="what to export: by default the first kernel, or for a package every Operator, or "
        "every kernel of a file that has none",
    )
    add_defines(parser, "a compile-time argument of each kernel")
    return parser


def _find_operators(
    path: str, options: argparse.Namespace, defines: Mapping[str, object]
) -> dict[str, Operator]:
    """What a file offers, under the names that --kernel takes."""
    if path.lower().endswith(".mlir"):
        request = read_request(path, None, defines)
        name = find_name(request, options.target)
        return {name: Operator(name, request)}
    module = load_example(path)
    operators = {name: v for name, v in vars(module).items() if isinstance(v, Operator)}
    if operators and not options.kernel:
        if defines:
            raise TileError(f"-D cannot change the variants of the Operators in {path}")
        return operators
    kernels = find_kernels(module).items()
    return {name: Operator(name, Variant(kernel, defines)) for name, kernel in kernels} | operators


def _export(options: argparse.Namespace) -> list[str]:
    defines = dict(map(parse_define, options.defines))
    # An input is a program, and may change the working directory.
    folder = Path(options.output).absolute()
    files = [str(Path(file).absolute()) for file in options.files]
    if options.package is None:
        if len(files) > 1 or len(options.kernel) > 1:
            raise TileError("a direct-call project holds one kernel; --package takes several")
        request = read_request(files[0], next(iter(options.kernel), None), defines)
        return [write_project(request, folder, options.target)]

    found = [pair for file in files for pair in _find_operators(file, options, defines).items()]
    known = [name for name, _ in found]
    for name in options.kernel:
        if name not in known:
            raise TileError(f"no kernel or Operator named {name}; there are: {', '.join(known)}")
    operators = [operator for name, operator in found if name in (options.kernel or known)]
    return write_package(
        options.package, operators, folder, options.target, options.package_version
    )


def cli_main(argv: list[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    options = _make_parser().parse_args(argv)
    try:
        functions = _export(options)
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        print(f"tile export error: {describe_error(error)}", file=sys.stderr)
        return 1
    print(f"Wrote {', '.join(functions)} to {options.output}")
    return 0
