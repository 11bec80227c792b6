"""The `tile.jit` decorator, which traces and compiles a function once for each specialisation."""

from __future__ import annotations

import ast
import enum
import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from types import MethodType, ModuleType
from typing import Any, NamedTuple

from tile import compiler
from tile._core import call_key, find_device
from tile.compiler import JITKernel
from tile.dispatch import Shortcut, Shortcuts
from tile.env import DEFAULT_TARGET
from tile.errors import MissingValues, TileError
from tile.keys import Reads, Surroundings
from tile.language.program import run_time_parameters
from tile.request import make_request
from tile.target import describe_default, scoped_targets
from tile.tracing.diagnostics import missing_values, refusal
from tile.tracing.program import PrimFunc, trace
from tile.tracing.signature import Constants, Measure
from tile.tracing.source import Source

__all__ = ["JITImpl", "JITKernel", "jit"]

MISSING = inspect.Parameter.empty

# Beyond this, keys vary too much to be worth their memory. Kernels are still found by their IR.
_MOST_KEYS = 4096


class Call(NamedTuple):
    """The arguments of one call by name, with their defaults."""

    run_time: dict[str, Any]
    compile_time: dict[str, Any]
    # Keywords that name no parameter: the values of `T.const`s.
    constants: dict[str, Any]
    # The parameters that the caller did not leave to their defaults, and the call as written.
    given: frozenset[str]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Built(NamedTuple):
    """A kernel, with the program that it is of and where that program's `T.const`s are read."""

    kernel: JITKernel
    program: PrimFunc
    measures: list[Measure]


class _Family(NamedTuple):
    """The kernels that differ only in the sizes which `T.const` reads from the arguments."""

    measures: list[Measure]
    # For each, the parameters that it takes. One that the body gave no type is not among them.
    kernels: dict[Hashable, tuple[JITKernel, list[str]]]


class JITImpl:
    """A function under `tile.jit`.

    A lazy one returns a `T.prim_func`, and calling it gives a kernel. An eager one holds the
    launches itself, and calling it runs them.
    """

    def __init__(
        self, func: Callable[..., Any], debug_root_path: str | None, **options: Any
    ) -> None:
        functools.update_wrapper(self, func)
        self.func = func
        self.options = options
        self.out_idx = options.get("out_idx")
        self.target = options.get("target")
        self.target_host = options.get("target_host")
        self.execution_backend = options.get("execution_backend")
        self.verbose = options.get("verbose")
        self.pass_configs = options.get("pass_configs")
        self.compile_flags = options.get("compile_flags")
        self.debug_root_path = debug_root_path
        self.signature = inspect.signature(func)
        self._source = Source(func)
        is_eager = _is_eager(self._source)
        self.mode = "eager" if is_eager else "lazy"
        self._annotations = run_time_parameters(self._source) if is_eager else {}
        self._surroundings = Surroundings(self._source if is_eager else func)
        self._kernels: dict[Hashable, JITKernel] = {}
        self._families: dict[Hashable, _Family] = {}
        self._shortcuts = Shortcuts(self.signature, self._annotations, frozenset())

        parameters = self.signature.parameters.values()
        self._defaults = {p.name: p.default for p in parameters}
        self._is_simple = all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
        self._takes_any_keyword = any(p.kind is p.VAR_KEYWORD for p in parameters)

    @property
    def run_time_names(self) -> list[str]:
        """The parameters of an eager function that are handed to its kernel."""
        return list(self._annotations)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name where that finds it, as functions are pickled. Kernels stay behind."""
        module = sys.modules.get(self.func.__module__)
        name = self.func.__qualname__
        if self.func.__module__ != "__main__" and getattr(module, name, None) is self:
            return name
        return functools.partial(JITImpl, **self.options), (self.func, self.debug_root_path)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        known = self._shortcuts
        key = call_key(args, kwargs, known.roles, known.keyword_roles, DEFAULT_TARGET)
        shortcut = known.found.get((self._surroundings.look()[1], key))
        # A call's key says nothing of `with Target(...)`, so there are no shortcuts inside one.
        if shortcut is None or scoped_targets.get():
            shortcut = self._find_shortcut(args, kwargs)
        return shortcut(args, kwargs)

    def _find_shortcut(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Shortcut:
        call = self._bind(args, kwargs)
        state, reads = self._look(call)
        kernel, names, measures, is_remembered = self._specialise(call, state, reads)
        is_eager = self.mode == "eager"
        for name in names if is_eager else ():
            if name not in call.run_time:
                raise self._refusal(f"is missing the argument '{name}'")

        known = self._shortcuts
        if not (measured := known.measured | {m.parameter for m in measures}) <= known.measured:
            known = self._shortcuts = Shortcuts(self.signature, self._annotations, measured)
        settings = (*call.compile_time.values(), *call.constants.values())
        shortcut: Shortcut = (
            known.make(kernel, names, len(args), self._defaults) if is_eager else lambda *_: kernel
        )
        # A shortcut keeps its settings alive, which must not be done to a model or its tensors.
        if not is_remembered or (reads.can_change and not all(map(_is_lasting, settings))):
            return shortcut

        def checked(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            chosen = shortcut if reads.is_current() else self._find_shortcut(args, kwargs)
            return chosen(args, kwargs)

        key = call_key(args, kwargs, known.roles, known.keyword_roles, DEFAULT_TARGET)
        if key is not None and not scoped_targets.get():
            known.add((state, key), checked if reads.can_change else shortcut, settings)
        return shortcut

    def get_tir(self, *args: Any, **kwargs: Any) -> PrimFunc:
        """The traced program. An eager function's tensors may be left out for `M=1024`."""
        return self._trace(self._bind(args, kwargs))[0]

    def compile(self, *args: Any, **kwargs: Any) -> JITKernel:
        """The kernel for these arguments, which are those of `get_tir`, without running it."""
        call = self._bind(args, kwargs)
        return self._specialise(call, *self._look(call))[0]

    def get_kernel_source(self, *args: Any, **kwargs: Any) -> str:
        """The source of the kernel for these arguments."""
        return self.compile(*args, **kwargs).get_kernel_source()

    def par_compile(
        self, configs: Iterable[Any], num_workers: int | None = None, ignore_error: bool = False
    ) -> list[JITKernel | None]:
        """The kernel for each config, which is a tuple of arguments or a dict of keywords."""
        programs = [
            self.get_tir(**c) if isinstance(c, Mapping) else self.get_tir(*c) for c in configs
        ]
        return compiler.par_compile(
            programs, num_workers=num_workers, ignore_error=ignore_error, **self.options
        )

    def _refusal(self, message: str) -> Exception:
        return refusal(f"{self._source.name} {message}")

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        constants, written, kwargs = {}, kwargs, dict(kwargs)
        if kwargs and self.mode == "eager" and not self._takes_any_keyword:
            constants = {name: kwargs.pop(name) for name in sorted(kwargs.keys() - self._defaults)}
        values = dict(self._defaults)
        given = dict(zip(values, args, strict=False), **kwargs)
        is_valid = len(given) == len(args) + len(kwargs) and given.keys() <= values.keys()
        if not (self._is_simple and is_valid):
            try:
                bound = self.signature.bind_partial(*args, **kwargs)
            except TypeError as error:
                raise self._refusal(f"cannot take these arguments: {error}") from None
            given = dict(bound.arguments)
            bound.apply_defaults()
            values.update(bound.arguments)
        values.update(given)
        run_time = {}
        for name in self._annotations:
            if (value := values.pop(name)) is not MISSING:
                run_time[name] = value
        return Call(run_time, values, constants, frozenset(given), args, written)

    def _look(self, call: Call) -> tuple[int | None, Reads]:
        """The state of the function's surroundings, and what else the call's trace can read."""
        around, state = self._surroundings.look()
        if state is None:
            return None, around
        values = call.compile_time
        # A decorator below `jit` may do anything with the arguments, under any name.
        if call.constants or self.func is not self._source.function:
            values = {"": (*values.items(), *call.constants.items())}
        return state, Reads(values, around)

    def _key(self, call: Call, state: int | None, reads: Reads) -> Hashable | None:
        """What decides a call's kernel, besides its `T.const`s. None if that is not all known."""
        return None if reads.unknown else (describe_default(), state, *reads.facts)

    def _specialise(
        self, call: Call, state: int | None, reads: Reads
    ) -> tuple[JITKernel, list[str], list[Measure], bool]:
        """The kernel, its inputs and its measures, and whether the call's key stands for it."""
        key = self._key(call, state, reads)
        family = self._families.get(key)
        if family is not None:
            found = family.kernels.get(_sizes(family.measures, call))
            if found is not None:
                return *found, family.measures, True

        if reads.unknown and self.verbose:
            remark = f"{self._source.name} is traced at each call, as it can read {reads.unknown}"
            print(self._source.location.report("remark", remark), file=sys.stderr)
        kernel, program, measures = self._build(call)
        # If the trace or another thread has changed anything, nobody knows what the trace saw.
        if key is None or key != self._key(call, *self._look(call)):
            return kernel, program.input_names, measures, False
        family = self._families.get(key)
        if family is None or family.measures != measures:
            if len(self._families) >= _MOST_KEYS:
                self._families.clear()
            family = self._families[key] = _Family(measures, {})
        found = family.kernels.setdefault(_sizes(measures, call), (kernel, program.input_names))
        return *found, measures, True

    def _build(self, call: Call) -> Built:
        program, measures = self._trace(call)
        key = identify(program)
        if key not in self._kernels:
            inputs = tuple(call.run_time.values())
            kernel = JITKernel(program, **self.options, device=find_device(inputs), inputs=inputs)
            self._write_debug_files(program, kernel)
            self._kernels.setdefault(key, kernel)
        return Built(self._kernels[key], program, measures)

    def _trace(self, call: Call) -> tuple[PrimFunc, list[Measure]]:
        if names := [name for name, value in call.compile_time.items() if value is MISSING]:
            raise missing_values(f"{self._source.name} is missing the argument '{names[0]}'", names)
        if self.mode == "lazy":
            return self._build_lazily(call), []
        constants = Constants(call.constants, call.run_time)
        try:
            program = trace(self._source, self._annotations, call.compile_time, constants)
        except TileError as error:
            # With no tensor to read them from, the missing constants are the first fault.
            if not (call.run_time or isinstance(error, MissingValues)):
                constants.check_found()
            raise
        for name in call.constants.keys() - constants.asked:
            raise self._refusal(f"has no parameter or T.const named '{name}'")
        return program, constants.measures

    def _build_lazily(self, call: Call) -> PrimFunc:
        self._source.refuse_generator()
        bound = inspect.BoundArguments(self.signature, call.compile_time)
        program = self.func(*bound.args, **bound.kwargs)
        if not isinstance(program, PrimFunc):
            raise self._refusal(f"must return a T.prim_func, but returned {program!r}")
        is_anonymous = program.name == "main"
        return program.with_attr("global_symbol", self._source.name) if is_anonymous else program

    def _write_debug_files(self, program: PrimFunc, kernel: JITKernel) -> None:
        if self.debug_root_path is not None:
            folder = Path(self.debug_root_path)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{self._source.name}.mlir").write_text(program.script())
            (folder / f"{self._source.name}.c").write_text(kernel.get_kernel_source())


def identify(program: PrimFunc) -> Hashable:
    """Equal for the programs of one function that compile to the same kernel."""
    return describe_default(), make_request(program)


def _is_lasting(setting: object) -> bool:
    return setting is None or isinstance(setting, int | float | str | enum.Enum | type | ModuleType)


def _sizes(measures: list[Measure], call: Call) -> Hashable:
    try:
        return tuple([measure.read(call.run_time[measure.parameter]) for measure in measures])
    except (AttributeError, LookupError):
        return None  # Tracing will say what is wrong with the arguments.


def _is_eager(source: Source) -> bool:
    """Whether a function launches kernels itself, rather than returning a program that does."""
    nodes = (node for node in source.own_nodes() if isinstance(node, ast.Name | ast.Attribute))
    names = {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}
    return "prim_func" not in names and ("Kernel" in names or bool(run_time_parameters(source)))


def jit(
    func: Callable[..., Any] | None = None,
    *,
    out_idx: int | list[int] | None = None,
    target: Any = None,
    target_host: Any = None,
    execution_backend: str | None = None,
    verbose: bool | None = None,
    pass_configs: Mapping[str, Any] | None = None,
    compile_flags: list[str] | str | None = None,
    debug_root_path: str | None = None,
) -> Any:
    """Decorates a kernel function, bare or with the keywords of `tile.compile`.

    Each program that is compiled is also written, as IR and as source, under `debug_root_path`.
    """
    decorate = functools.partial(
        JITImpl,
        debug_root_path=debug_root_path,
        out_idx=out_idx,
        target=target,
        target_host=target_host,
        execution_backend=execution_backend,
        verbose=verbose,
        pass_configs=pass_configs,
        compile_flags=compile_flags,
    )
    return decorate if func is None else decorate(func)


# `tile.jit` is this function and not its module, so the module's names are reached through it.
vars(jit).update(JITImpl=JITImpl, JITKernel=JITKernel)
