"""`tile run`: runs a script or a module that was written for TileLang, as it is."""

import argparse
import os
import runpy
import sys
import traceback

from tile import _core
from tile.errors import TileError
from tile.scripts import prepare, run_script
from tile.target import Target, parse_target, pretend_arch

_OUR_FRAMES = __name__, run_script.__module__, "runpy"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tile run",
        usage="%(prog)s [--no-gpu | --simulate] [--arch A] [--target T] (SCRIPT | -m MODULE) "
        "[ARGUMENT ...]",
        description="Runs a script or a module, in which `import tilelang` gives Tile.",
        allow_abbrev=False,
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--no-gpu", action="store_true", help="run CUDA kernels and tensors on the CPU"
    )
    where.add_argument("--simulate", action="store_true", help="run CUDA kernels on the simulator")
    parser.add_argument(
        "--arch",
        metavar="A",
        help="the GPU to pretend to have, such as sm_90a; by default the target's, or else sm_80",
    )
    parser.add_argument("--target", metavar="T", help="the target of kernels that name none")
    parser.add_argument(
        "-m", dest="module", nargs=argparse.REMAINDER, help="a module, and its arguments"
    )
    parser.add_argument("script", nargs=argparse.REMAINDER, help="a file, and its arguments")
    return parser


def _choose_target(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Target | None:
    try:
        target = parse_target(options.target or "auto")
    except TileError as error:
        parser.error(str(error))
    if not (options.no_gpu or options.simulate):
        return target
    if target and target.is_gpu != options.simulate:
        parser.error("--no-gpu takes the target c or llvm, and --simulate cuda or nvvm")
    return target or Target("cuda" if options.simulate else "llvm")


def _choose_arch(
    parser: argparse.ArgumentParser, options: argparse.Namespace, target: Target | None
) -> str:
    """That of the pretended GPU. Empty for the default one, or for none."""
    if not (target and (options.no_gpu or options.simulate)):
        if options.arch is not None:
            parser.error("--arch needs --no-gpu or --simulate")
        return ""
    known = [
        f"sm_{capability}{suffix}"
        for capability, each in _core.architectures().items()
        for suffix in ("", "a")[: 1 + each.has_specific_target]
    ]
    arch: str = options.arch or target.arch
    if arch and arch not in known:
        parser.error(f"unknown arch {arch!r}; use one of {', '.join(known)}")
    return arch


def _print_error(error: Exception) -> None:
    """As Python would, from the program's first frame. A refusal is shown without Tile's frames."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in _OUR_FRAMES:
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    if isinstance(error, TileError):
        package = os.path.dirname(os.path.dirname(__file__)) + os.sep
        report.stack[:] = [
            entry for entry in report.stack if not entry.filename.startswith(package)
        ]
    sys.stderr.writelines(report.format())


def cli_main(argv: list[str]) -> int:
    """Returns 1 if the program raises. Its own `SystemExit` passes through."""
    parser = _parser()
    options = parser.parse_args(argv)
    # argparse hands what follows a `--` to the positional argument.
    command = (options.module or []) + options.script
    if not command:
        parser.error("expects a script, or -m and a module")
    if options.module is None and not os.path.isfile(command[0]):
        parser.error(f"cannot open {command[0]}: no such file")
    target = _choose_target(parser, options)
    pretend_arch(_choose_arch(parser, options, target))
    prepare(target, options.no_gpu or options.simulate)
    try:
        if options.module is None:
            run_script(command[0], command[1:])
        else:
            sys.argv, sys.path[0] = command, os.getcwd()
            package, dot, inner = command[0].partition(".")
            module = f"tile{dot}{inner}" if package == "tilelang" else command[0]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
    except Exception as error:
        _print_error(error)
        return 1
    return 0
