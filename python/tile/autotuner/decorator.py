"""The `tile.autotune` decorator, which goes above `tile.jit`."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from tile.autotuner.options import PASS_CONFIGS, Config, Options, read_configs
from tile.autotuner.record import to_json
from tile.autotuner.search import Problem, Search, compile_options_of
from tile.errors import TileValueError
from tile.jit import MISSING, Built, Call, JITImpl, identify
from tile.kernel import JITKernel
from tile.keys import Reads
from tile.tracing.program import PrimFunc
from tile.tracing.signature import Measure


def _with_settings(call: Call, settings: Config) -> Call:
    return call._replace(compile_time={**call.compile_time, **settings})


def _keywords(config: Config) -> Config:
    return {name: value for name, value in config.items() if name != PASS_CONFIGS}


class AutoTuneImpl(JITImpl):
    """A jit function that tunes each specialisation, unless the caller sets a tuned parameter.

    One that `do_not_specialize` names is tuned all the same.
    """

    def __init__(
        self, jit_impl: JITImpl, configs: Any, options: Options, do_not_specialize: Iterable[str]
    ) -> None:
        super().__init__(jit_impl.func, jit_impl.debug_root_path, **jit_impl.options)
        self.jit_impl, self.configs = jit_impl, configs
        self._tuning = options
        self._unspecialised = tuple(do_not_specialize)
        for name in self._unspecialised:
            if name not in self.signature.parameters:
                raise TileValueError(f"do_not_specialize names {name!r}, which is no parameter")
        self._choices: dict[Hashable, JITKernel] = {}
        # Each search and a configuration that has won it, as text.
        self._winners: set[tuple[str, str]] = set()
        # The values in those configurations that may change, such as functions, by address.
        self._won_objects: dict[str, object] = {}

    def __reduce__(self) -> str | tuple[Any, ...]:
        if isinstance(name := super().__reduce__(), str):
            return name
        return AutoTuneImpl, (self.jit_impl, self.configs, self._tuning, self._unspecialised)

    def get_tir(self, *args: Any, **kwargs: Any) -> PrimFunc:
        """Does not tune. A tuned parameter with no value takes the first configuration's."""
        call = self._bind(args, kwargs)
        return self._trace(self._fill_in(call, self._read_configs(call)[0]))[0]

    def _look(self, call: Call) -> tuple[int | None, Reads]:
        return super()._look(call._replace(constants={**call.constants, **self._won_objects}))

    def _key(self, call: Call, state: int | None, reads: Reads) -> Hashable | None:
        key = super()._key(call, state, reads)
        return key and (key, call.given.intersection(call.compile_time))

    def _read_configs(self, call: Call) -> list[Config]:
        configs = (
            self.configs(*call.args, **call.kwargs) if callable(self.configs) else self.configs
        )
        found = read_configs(configs, self.func.__name__, call.compile_time)
        if not callable(self.configs):
            # A generator can be read only once.
            self.configs = found
        return found

    def _fill_in(self, call: Call, config: Config) -> Call:
        unset = (n for n, value in call.compile_time.items() if value is MISSING or value is None)
        names = set(unset).intersection(config).difference(call.given)
        return _with_settings(call, {name: config[name] for name in names})

    def _build(self, call: Call) -> Built:
        configs = self._read_configs(call)
        tuned = {name for config in configs for name in config} - {PASS_CONFIGS}
        if tuned.intersection(call.given).difference(self._unspecialised):
            return super()._build(self._fill_in(call, configs[0]))

        measures: list[Measure] = []

        def trace(keywords: Config) -> PrimFunc:
            program, measures[:] = self._trace(_with_settings(call, keywords))
            return program

        def find_inputs(program: PrimFunc) -> list[Any] | None:
            has_all = self.mode == "eager" and call.run_time.keys() >= set(program.input_names)
            return [call.run_time[name] for name in program.input_names] if has_all else None

        shared = {name: value for name, value in call.compile_time.items() if name not in tuned}
        arguments = {**shared, **call.constants}
        # A call with no key comes here each time, and must not be tuned each time.
        search = str(to_json([arguments, configs]))
        for config in (c for c in configs if (search, str(to_json(c))) in self._winners):
            with contextlib.suppress(Exception):  # It need not suit these sizes.
                program = trace(_keywords(config))
                return Built(self._kernels[search, identify(program)], program, measures)

        problem = Problem(self.func.__name__, arguments, configs, trace, self.options, find_inputs)
        if (earlier := self._choices.get(self._choice_key(call))) and earlier.config is not None:
            options = compile_options_of(problem, earlier.config)
            kernel = JITKernel(trace(_keywords(earlier.config)), **options)
            kernel.config, kernel.tuning = earlier.config, earlier.tuning
        else:
            kernel = Search(problem, self._tuning).run()
            if self._unspecialised:
                self._choices[self._choice_key(call)] = kernel
        assert isinstance(kernel.prim_func, PrimFunc) and kernel.config is not None
        self._winners.add((search, str(to_json(kernel.config))))
        for value in _keywords(kernel.config).values():
            if not isinstance(value, int | float | str | None):
                self._won_objects[str(id(value))] = value
        self._kernels[search, identify(kernel.prim_func)] = kernel
        self._write_debug_files(kernel.prim_func, kernel)
        return Built(kernel, kernel.prim_func, measures)

    def _choice_key(self, call: Call) -> Hashable:
        """Equal for calls that differ only in the arguments of `do_not_specialize`."""
        ignored = dict.fromkeys(call.compile_time.keys() & self._unspecialised)
        tensors = (v for name, v in call.run_time.items() if name not in self._unspecialised)
        shapes = tuple(tuple(getattr(value, "shape", ())) for value in tensors)
        call = _with_settings(call, ignored)
        return super()._key(call, *super()._look(call)) or object(), shapes


def autotune(
    func: Callable[..., Any] | None = None,
    *,
    configs: Any,
    do_not_specialize: Iterable[str] | None = None,
    **options: Any,
) -> Any:
    """Makes a jit function choose the fastest of `configs` that gives right results.

    `configs` is a list of dicts of keywords, a dict of lists to combine, or a function of the
    call's arguments that returns either. `options` are the fields of `Options`.
    """
    chosen = Options().updated(**options)
    if func is None:
        return functools.partial(
            autotune, configs=configs, do_not_specialize=do_not_specialize, **options
        )
    if not isinstance(func, JITImpl):
        raise TileValueError(f"@autotune goes above @jit, but was given {func!r}")
    return AutoTuneImpl(func, configs, chosen, do_not_specialize or ())
