"""Runs one file, and watches what it traces, calls and checks.

This changes the process for good, so it belongs in a forked one.
"""

import dis
import functools
import inspect
import linecache
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from tile.artifact import observers
from tile.autotuner.search import Problem, Search
from tile.compat.utils.device import device_synchronize
from tile.conformance.outcome import Outcome, Stage
from tile.conformance.survey import Program
from tile.errors import TileError
from tile.kernel import JITKernel
from tile.profiler import bench
from tile.request import Request
from tile.scripts import prepare, run_script
from tile.target import Target

_ASSERTS = re.compile(r"assert_.*(close|equal|similar).*|.*_assert_close")
_COMPARES = re.compile(r"allclose|equal|array_equal")


class _Absent(ModuleType):
    """A package that a reference needs a GPU for, and whatever comes from it.

    It can be imported and called, so that the file goes on to its kernels.
    """

    # The first that was called. Whatever then goes wrong in the file is put down to it.
    called = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__file__", "__version__"):
            raise AttributeError(name)
        return "0" if name.startswith("__") else _Absent(self.__name__)

    def __call__(self, *args: object, **kwargs: object) -> object:
        if len(args) == 1 and inspect.isfunction(args[0]):
            return args[0]  # As a decorator, it leaves the file's own function as it is.
        _Absent.called = _Absent.called or self.__name__.partition(".")[0]
        return self

    def __iter__(self) -> Iterator["_Absent"]:
        """As many results as the caller is unpacking."""
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        return iter([self] * (count if dis.opname[operation] == "UNPACK_SEQUENCE" else 0))


class _AbsentFinder:
    def __init__(self, packages: Sequence[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, *ignored: object) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] in self._packages
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Absent(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _with_keywords(
    function: Callable[..., Any], fixed: dict[str, Any], /, *args: Any, **kwargs: Any
) -> Any:
    given = inspect.signature(function).bind_partial(*args, **kwargs).arguments
    return function(**{**given, **fixed})


def _hurry() -> None:
    """A search tries only its first configuration, and a benchmark makes one call."""
    start, measure = Search.__init__, bench.do_bench

    def start_with_first(self: Search, problem: Problem, *options: Any) -> None:
        start(self, problem._replace(configs=problem.configs[:1]), *options)

    setattr(Search, "__init__", start_with_first)  # noqa: B010 (mypy refuses the assignment)
    once = functools.partial(_with_keywords, measure, {"_n_warmup": 1, "_n_repeat": 1})
    for name, module in list(sys.modules.items()):
        if name.startswith("tile.") and vars(module).get("do_bench") is measure:
            vars(module)["do_bench"] = once


def _override(namespace: dict[str, Any], line: str) -> None:
    """For `f(N=64)`, makes every call of the file's `f` pass 64 for `N`."""
    name, _, keywords = line.partition("(")
    fixed = eval(f"dict({keywords}", namespace)
    namespace[name] = functools.partial(_with_keywords, namespace[name], fixed)


class _Watch:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.programs: set[str] = set()
        self.has_run = self.has_check = False
        observers.append(self._keep)
        call = JITKernel.__call__

        def call_and_note(kernel: JITKernel, *inputs: Any) -> Any:
            if any(isinstance(value, _Absent) for value in inputs):
                raise ValueError("an input comes from an absent package")
            outputs = call(kernel, *inputs)
            device_synchronize()  # A fault is then put down to the call that made it.
            if not self.has_run:
                self.has_run = True
                sys.setprofile(self._look_for_check)
            return outputs

        setattr(JITKernel, "__call__", call_and_note)  # noqa: B010 (mypy refuses the assignment)

    def _keep(self, request: Request, target: Target) -> None:
        if request.ir not in self.programs:
            self.programs.add(request.ir)
            if self._folder:
                (self._folder / f"{len(self.programs)}.mlir").write_text(request.ir)

    def _look_for_check(self, frame: FrameType, event: str, function: Any) -> None:
        """A check is a call such as `assert_close`, or one such as `allclose` in an `assert`."""
        if event not in ("call", "c_call") or _Absent.called:
            return
        name = frame.f_code.co_name if event == "call" else function.__name__
        caller = frame.f_back if event == "call" else frame
        if caller and _COMPARES.fullmatch(name):
            line = linecache.getline(caller.f_code.co_filename, caller.f_lineno)
            self.has_check = line.lstrip().startswith("assert ")
        if self.has_check or _ASSERTS.fullmatch(name):
            self.has_check = True
            sys.setprofile(None)


def _execute(program: Program) -> None:
    if not (program.call or program.keywords):
        run_script(str(program.path), program.args)
        return
    namespace = run_script(str(program.path), program.args, program.path.stem)
    for line in filter(None, program.keywords.splitlines()):
        _override(namespace, line)
    exec(program.call or "main()", namespace)


def _lacking(stage: Stage, package: str) -> Outcome:
    return Outcome(stage, f"needs the package {package}", package)


def _explain(error: BaseException, watch: _Watch) -> Outcome:
    stage = Stage.runs if watch.has_run else Stage.traces if watch.programs else Stage.none
    if isinstance(error, TileError):
        frames = traceback.walk_tb(error.__traceback__)
        is_from_kernel = any(isinstance(f.f_locals.get("self"), JITKernel) for f, _ in frames)
        return Outcome(min(stage, Stage.traces) if is_from_kernel else Stage.none, str(error))
    if isinstance(error, ModuleNotFoundError) or _Absent.called:
        return _lacking(stage, _Absent.called or str(getattr(error, "name", "")).partition(".")[0])
    if isinstance(error, AssertionError) and watch.has_check:
        return Outcome(stage, f"fails its own check\n{error}", has_check=True)
    return Outcome(stage, f"{type(error).__name__}: {error}", has_check=watch.has_check)


def run_file(
    program: Program, target: Target, folder: Path, log: Path, keeps: bool, on_gpu: bool = False
) -> Outcome:
    """Runs a file in `folder`. With `keeps`, it leaves there each program that is compiled."""
    os.chdir(folder)
    prepare(target, without_gpu=not on_gpu)
    sys.meta_path.insert(0, _AbsentFinder(program.absent))
    _hurry()
    watch = _Watch(folder if keeps else None)
    try:
        _execute(program)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            traceback.print_exc()
            return _explain(error, watch)
    if not watch.has_run:
        return Outcome(Stage.traces) if watch.programs else Outcome(Stage.none, "compiles nothing")

    if _Absent.called and not watch.has_check:
        return _lacking(Stage.runs, _Absent.called)

    sys.stdout.flush()
    printed = log.read_text(errors="replace")
    complaint = program.reject and re.search(program.reject, printed)
    if complaint or not re.search(program.expect, printed):
        said = complaint.group() if complaint else f"it never prints {program.expect}"
        return Outcome(Stage.runs, f"fails its own check\n{said}", has_check=True)
    has_check = watch.has_check or bool(program.expect)
    return Outcome(Stage.right if has_check else Stage.runs, has_check=has_check)
