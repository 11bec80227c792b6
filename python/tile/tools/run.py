"""`tile run`: runs a script or a module that was written for TileLang, as it is."""

import argparse
import os
import runpy
import sys
import traceback
import warnings
from collections.abc import Iterable
from typing import Any

from tile.artifact import observers
from tile.errors import TileError, TileWarning
from tile.hooks import in_each_thread
from tile.request import Request
from tile.scripts import prepare, run_script
from tile.target import DEFAULT_ARCH, Target, check_arch, parse_target, pretend_arch

_OUR_FRAMES = __name__, run_script.__module__, "runpy"

_SEVERITY = {"choices": ("ignore", "warn", "error")}
_NUMBER = {"type": int, "metavar": "N"}
# The keywords of `tile.sim.options`, as flags.
_SIMULATOR: dict[str, dict[str, Any]] = {
    "races": {**_SEVERITY, "help": "what a data race is; an error by default"},
    "uninitialized": {**_SEVERITY, "help": "the same for reading uninitialised shared memory"},
    "instruction_budget": {**_NUMBER, "help": "the instructions that one block may run"},
    "multiprocessors": {**_NUMBER, "help": "how many the GPU has"},
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tile run",
        usage="%(prog)s [--no-gpu | --simulate] [OPTION ...] (SCRIPT | -m MODULE) [ARGUMENT ...]",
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
        "--explain",
        action="store_true",
        help="at the end, report on each kernel that was compiled, as `tile explain` does",
    )
    simulator = parser.add_argument_group("with --simulate")
    for name, settings in _SIMULATOR.items():
        simulator.add_argument(f"--{name.replace('_', '-')}", **settings)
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
    try:
        # The number of multiprocessors is read from the simulator's card for an architecture.
        default = DEFAULT_ARCH if options.multiprocessors else ""
        return check_arch(options.arch or target.arch or default)
    except TileError as error:
        parser.error(str(error))


def _set_simulator(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    given = {name: value for name in _SIMULATOR if (value := vars(options)[name]) is not None}
    if not given:
        return
    if not options.simulate:
        parser.error(f"--{next(iter(given)).replace('_', '-')} needs --simulate")
    from tile.sim.session import set_options

    try:
        in_each_thread(lambda: set_options(**given))
    except TileError as error:
        parser.error(str(error))


def _explain(compiled: Iterable[tuple[Request, Target]], arch: str | None) -> None:
    """With an `arch`, a kernel that the CPU ran in that GPU's place is explained for the GPU."""
    from tile.explain import make_report, summarise

    for request, target in compiled:
        shown = Target("cuda", arch) if arch and not target.is_gpu else target
        try:
            with warnings.catch_warnings():
                # The program has been given them.
                warnings.simplefilter("ignore", TileWarning)
                text = summarise(make_report(request, shown))
        except TileError as error:
            text = f"A kernel is refused for {shown}:\n{error}\n"
        print(f"\n{text}", end="", file=sys.stderr)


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
    _set_simulator(parser, options)
    prepare(target, options.no_gpu or options.simulate)
    compiled: dict[tuple[Request, Target], None] = {}
    if options.explain:
        # The entry for misaligned tensors is not a kernel of its own.
        observers.append(
            lambda request, target: compiled.setdefault(
                (request._replace(assume_aligned=True), target)
            )
        )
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
    finally:
        # Only here is it neither captured by a test runner nor timed by a benchmark.
        if options.explain:
            _explain(list(compiled), options.arch)
    return 0
