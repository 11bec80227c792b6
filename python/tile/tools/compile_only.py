"""Writes a kernel's source, with no GPU, driver or C compiler.

python -I -m tile.tools.compile_only --output_file out.c kernel.py
tile compile --target cuda -D N=4096 -o - kernel.py
"""

import argparse
import sys
import warnings
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from tile import _core
from tile.artifact import CompiledArtifact
from tile.errors import TileError, TileValueError, TileWarning
from tile.request import Program, make_request
from tile.target import Target, TargetLike, parse_target
from tile.tools.defines import add_defines, parse_define
from tile.tools.inputs import describe_error, discover_prim_func, load_example, read_request
from tile.tools.output import Output

__all__ = [
    "DEFAULT_TARGET",
    "cli_main",
    "compile_kernel_source",
    "cuda_codegen_available",
    "discover_prim_func",
    "load_example",
    "resolve_target",
]

DEFAULT_TARGET = "c"

_EMITTERS: dict[str, Callable[[CompiledArtifact], str]] = {
    "source": lambda artifact: artifact.kernel_source,
    "host": lambda artifact: artifact.host_source,
    "ptx": lambda artifact: artifact.ptx,
    "ir": lambda artifact: _core.print_ir(artifact.request.ir),
    "mapped": lambda artifact: artifact.mapped_ir,
    "lowered": lambda artifact: artifact.lowered_ir,
}


def cuda_codegen_available() -> bool:
    """Every build can write CUDA."""
    return True


def _explicit_target(target: TargetLike) -> Target:
    parsed = parse_target(target)
    if parsed is None:
        raise TileValueError("target must be explicit; do not use auto")
    return parsed.with_arch()


def resolve_target(target: TargetLike) -> str | dict[str, str]:
    """`target` with nothing left to the machine: a bare kind, or a dict with its options."""
    fields = {name: value for name, value in _explicit_target(target)._asdict().items() if value}
    return fields if len(fields) > 1 else str(fields["kind"])


def compile_kernel_source(
    func: Program, target: TargetLike = DEFAULT_TARGET, *, line_directives: bool = True
) -> str:
    """The source of the kernels of `func`, which is a prim_func or tile IR."""
    request = make_request(func)._replace(line_directives=line_directives)
    return CompiledArtifact(request, _explicit_target(target)).kernel_source


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise TileError(message)


def _make_parser() -> _Parser:
    parser = _Parser(prog="tile compile", description=__doc__ and __doc__.splitlines()[0])
    add = parser.add_argument
    add("input_file", help="a Python file, which is imported, or a .mlir file of tile IR")
    add("-o", "--output_file", required=True, help="where to write; - is standard output")
    add("--target", default=DEFAULT_TARGET, help="c (the default), cuda, 'cuda -arch=sm_90', ...")
    add("--kernel", metavar="NAME", help="the kernel to compile; by default the file's first")
    add_defines(parser)
    add("--emit", default="source", help=f"one of {', '.join(_EMITTERS)}; by default source")
    add(
        "--no_line_directives",
        "--no-line-directives",
        dest="line_directives",
        action="store_false",
        help="leave out the #line directives that map statements to the input",
    )
    return parser


def _find_suffixes(options: argparse.Namespace) -> Collection[str]:
    """Of the files that this command could have written before."""
    if options.emit not in ("ir", "mapped", "lowered"):
        return ".c", ".cu", ".ll", ".ptx", ".s"
    # IR is an input too. Only a Python file as the input shows that the two were not swapped.
    given = Path(options.input_file)
    return (".mlir",) if given.suffix == ".py" and given.exists() else ()


def _compile(options: argparse.Namespace) -> str:
    target = _explicit_target(options.target)
    if options.emit not in _EMITTERS:
        raise TileError(f"--emit takes one of {', '.join(_EMITTERS)}, but got {options.emit!r}")
    defines = dict(map(parse_define, options.defines))
    # What the input prints must not end up in the source.
    with redirect_stdout(sys.stderr if options.output_file == "-" else sys.stdout):
        request = read_request(options.input_file, options.kernel, defines)
    request = request._replace(line_directives=options.line_directives)
    return _EMITTERS[options.emit](CompiledArtifact(request, target))


def cli_main(argv: list[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    file = ""
    try:
        options, unknown = _make_parser().parse_known_args(argv)
        file = options.input_file
        output = Output(options.output_file, [file, *unknown], _find_suffixes(options))
        if unknown:
            raise TileError(f"unrecognized arguments: {' '.join(unknown)}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TileWarning)
            text = _compile(options)
        output.write(text)
    except (Exception, KeyboardInterrupt) as error:
        print(f"tile compile-only error: {describe_error(error, file)}", file=sys.stderr)
        return 1
    for warning in caught:
        print(f"tile compile-only warning: {warning.message}", file=sys.stderr)
    return 0


explain = describe_error

if __name__ == "__main__":
    sys.exit(cli_main())
