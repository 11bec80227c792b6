"""Shows what the compiler did to a kernel, and what makes it slow. It needs no GPU."""

import argparse
import sys
import warnings
from contextlib import redirect_stdout

from tile.errors import TileWarning
from tile.explain import make_report, summarise, write_page
from tile.target import Target, choose_target
from tile.tools.defines import add_defines, parse_define
from tile.tools.inputs import describe_error, read_kernel
from tile.tools.output import Output


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tile explain", description=__doc__)
    add = parser.add_argument
    add("input_file", help="a Python file, which is imported, or a .mlir file of tile IR")
    add("-o", "--output_file", metavar="PAGE", help="also write a page of HTML")
    add("--all", action="store_true", help="print every remark, not only the slow ones")
    add("--target", help="by default the kernel's own, TILE_DEFAULT_TARGET or else cuda")
    add("--kernel", metavar="NAME", help="the kernel to explain; by default the file's first")
    add_defines(parser)
    add(
        "--size",
        dest="sizes",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="a dynamic size or a scalar argument, for the simulator",
    )
    return parser


def _run(options: argparse.Namespace) -> None:
    file = options.input_file
    page = None if options.output_file is None else Output(options.output_file, [file], [".html"])
    sizes = dict(parse_define(size, "--size") for size in options.sizes)
    defines = dict(map(parse_define, options.defines))
    with redirect_stdout(sys.stderr):
        _, request, own_target = read_kernel(file, options.kernel, defines, is_lenient=True)
    target = choose_target(options.target or own_target) or Target("cuda")
    report = make_report(request, target.for_this_machine(), sizes, page is not None, file)
    if page:
        page.write(write_page(report))
    if options.output_file != "-":
        Output("-", []).write(summarise(report, options.all))


def cli_main(argv: list[str] | None = None) -> int:
    options = _make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TileWarning)
            _run(options)
    except Exception as error:
        print(f"tile explain error: {describe_error(error, options.input_file)}", file=sys.stderr)
        return 1
    for warning in caught:
        print(warning.message, file=sys.stderr)
    return 0
