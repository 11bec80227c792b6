"""`tile conform`: reports how far each TileLang program in a folder gets, on each target."""

import argparse
import contextlib
import fnmatch
import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from tile.conformance import build, report, script, survey
from tile.conformance.outcome import Outcome, Stage, isolated
from tile.errors import TileError
from tile.target import Target, check_arch, parse_target, pretend_arch

# Imported once, rather than in each forked process.
_SLOW_IMPORTS = "torch", "torch._dynamo", "torch.distributed.tensor", "triton.language", "einops"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tile conform",
        description="Runs every file under FOLDER that launches a kernel, so read them first.",
    )
    add = parser.add_argument
    add("folder", type=Path)
    add("--target", action="append", metavar="T", help="repeatable; llvm and cuda by default")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--simulate", action="store_true", help="also run GPU targets, on the simulator")
    where("--gpu", action="store_true", help="also run GPU targets, on this machine's GPU")
    add("--arch", metavar="A", help="the GPU that files are told of, and that of GPU targets")
    add("--until", choices=("lowers", "compiles"), default="compiles", help="for other GPU targets")
    add("--plan", type=Path, metavar="FILE", help="smaller sizes and other settings for each file")
    add("--only", action="append", metavar="GLOB", help="repeatable; the files to try")
    add("--seconds", type=int, default=120, help="the CPU time of each step; 120 by default")
    add("--output", type=Path, metavar="DIR", help="keeps each file's IR and logs here")
    add("--again", action="store_true", help="repeats only the steps that failed in --output")
    return parser


class _Trial:
    """The steps of one file."""

    def __init__(self, program: survey.Program, options: argparse.Namespace, root: Path) -> None:
        self._program, self._options = program, options
        self._folder = root / program.name
        self._folder.mkdir(parents=True, exist_ok=True)
        self._reuses = options.again

    def _step(self, name: str, work: Callable[[Path], Outcome], fallback: Stage) -> Outcome:
        log = self._folder / f"{name}.log"
        return isolated(lambda: work(log), log, self._options.seconds, fallback, self._reuses)

    def _programs(self) -> list[Path]:
        return sorted(self._folder.glob("*.mlir"))

    def _run(self, target: Target, is_first: bool) -> Outcome:
        def work(log: Path) -> Outcome:
            if is_first:
                for stale in (*self._programs(), *self._folder.glob("*.json")):
                    stale.unlink()
            return script.run_file(self._program, target, self._folder, log, is_first, on_gpu)

        on_gpu = self._options.gpu and target.is_gpu
        return self._step(f"run {target}{' on a GPU' * on_gpu}", work, Stage.none)

    def _build(self, target: Target, until: Stage) -> Outcome:
        def work(log: Path) -> Outcome:
            return build.build(self._programs(), target, until)

        return self._step(f"{until.name} {target}", work, Stage.traces)

    def run(self, targets: list[Target]) -> dict[str, Outcome]:
        # The programs that a file traces are found by running it once, and not on the simulator.
        quick = (target for target in targets if self._options.gpu or not target.is_gpu)
        first = next(quick, Target("llvm"))
        traced = self._run(first, True)
        outcomes = {}
        for target in targets:
            runs = self._options.simulate or self._options.gpu or not target.is_gpu
            outcome = traced
            if traced.stage and runs and target != first:
                outcome = self._run(target, False)
            if traced.stage and (not runs or outcome.stage < Stage.runs):
                built = self._build(target, Stage.compiles if runs else Stage[self._options.until])
                outcome = (
                    outcome._replace(stage=built.stage) if runs and not built.failure else built
                )
            outcomes[str(target)] = outcome
        return outcomes


def _conform(options: argparse.Namespace, root: Path) -> int:
    parsed = (parse_target(text) for text in options.target or ("llvm", "cuda"))
    targets = [target or Target("llvm") for target in parsed]
    if options.gpu and options.arch:
        raise TileError("--arch is for a pretended GPU, and cannot go with --gpu")
    arch = check_arch(options.arch or "")
    targets = [each._replace(arch=each.arch or arch) if each.is_gpu else each for each in targets]
    pretend_arch(arch)
    if not options.folder.is_dir():
        raise TileError(f"{options.folder} is not a folder")
    for target in targets:
        if target.is_gpu and options.until == "compiles":
            build.find_tool(target)
    programs = [
        program
        for program in survey.find_programs(
            options.folder.resolve(), survey.read_plan(options.plan)
        )
        if any(fnmatch.fnmatch(program.name, pattern) for pattern in options.only or "*")
    ]
    if not programs:
        raise TileError(f"no file under {options.folder} launches a T.Kernel")

    # Some files import their neighbours through the folder's own name.
    sys.path.append(str(options.folder.resolve().parent))
    # Compiling references would take longer than everything else, and show nothing about Tile.
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    # A search whose result is stored would call no kernel.
    os.environ["TILE_CACHE_MB"] = "0"
    if options.gpu:
        # Asking CUDA whether there is a GPU would spoil it for the forked processes.
        os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    else:
        os.environ.setdefault("TRITON_INTERPRET", "1")
    if any(b"torch" in program.path.read_bytes() for program in programs):
        for module in _SLOW_IMPORTS:
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
    results = {}
    for program in programs:
        if not program.excluded:
            results[program.name] = _Trial(program, options, root).run(targets)
            print(report.format_row(program.name, results[program.name]), flush=True)
    excluded = {program.name: program.excluded for program in programs if program.excluded}
    print(report.summarise(results, list(map(str, targets)), excluded))
    if options.again:
        print("Steps that passed before were not repeated, so these counts may span builds.")
    outcomes = (outcome for each in results.values() for outcome in each.values())
    return int(any(outcome.failure and not outcome.lacks for outcome in outcomes))


def cli_main(argv: list[str]) -> int:
    """Returns 1 if a file that is counted fails, and 2 if nothing could be tried."""
    options = _parser().parse_args(argv)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _conform(options, (options.output or Path(scratch)).resolve())
    except (TileError, OSError) as error:
        print(f"tile conform: error: {error}", file=sys.stderr)
        return 2
