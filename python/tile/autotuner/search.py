"""One search: traces every configuration, compiles them in parallel, and times them in turn."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any, NamedTuple

from tile import _core, cache, env
from tile.artifact import CompiledArtifact
from tile.autotuner.inputs import get_autotune_inputs
from tile.autotuner.judge import Judge, is_simulated
from tile.autotuner.options import PASS_CONFIGS, Config, Options
from tile.autotuner.record import TuningRecord, read_stored, to_json
from tile.autotuner.trial import Rejected
from tile.binary import Binary
from tile.cache.key import describe_cpu, digest
from tile.cache.store import TUNING
from tile.errors import TileError
from tile.kernel import JITKernel
from tile.profiler.profiler import runs_on_gpu
from tile.request import Request, make_request
from tile.target import CPU_DEVICE, CUDA_DEVICE, Target, choose_target, target_for_device
from tile.tensors import dtype_name
from tile.tracing.program import PrimFunc

# A failed search quotes this many reasons.
_MOST_QUOTED = 10
# Raised whenever the checks grow stricter, so that what passed the earlier ones is tuned again.
_CHECKS_VERSION = 2


class Problem(NamedTuple):
    """What is tuned."""

    name: str
    # The compile-time arguments that every configuration shares.
    arguments: Mapping[str, Any]
    configs: Sequence[Config]
    # Gives the program for the keywords of a configuration.
    trace: Callable[[Config], PrimFunc]
    # The keywords of `tile.compile`.
    compile_options: Mapping[str, Any]
    # Gives the call's own inputs, where it has any.
    inputs: Callable[[PrimFunc], Sequence[Any] | None] = lambda program: None


def generate(request: Request, target: Target) -> Binary:
    """What an executor runs. Its arguments and its result are plain data."""
    return CompiledArtifact.find(request, target).generate()


def compile_options_of(problem: Problem, config: Config) -> dict[str, Any]:
    options = dict(problem.compile_options)
    options[PASS_CONFIGS] = {
        **(options.get(PASS_CONFIGS) or {}),
        **(config.get(PASS_CONFIGS) or {}),
    }
    return options


def _describe_function(function: Any) -> object:
    code = getattr(function, "__code__", None)
    if code is None:
        return to_json(function)
    return [code.co_code.hex(), code.co_names, to_json(code.co_consts)]


def _describe_input(name: str, value: Any) -> dict[str, Any]:
    shape = list(map(int, getattr(value, "shape", ())))
    return {"name": name, "dtype": dtype_name(value), "shape": shape}


def _describe_parameters(binary: Binary) -> str:
    """Equal for kernels whose results can be compared. Workspace has no part in that."""
    shown = (p for p in binary.signature.parameters if not p.is_workspace)
    return repr([p._replace(is_written=False) for p in shown])


def _describe_machine(target: Target) -> str:
    if not target.is_gpu:
        return f"{describe_cpu()}; {len(os.sched_getaffinity(0))} cores"
    torch = sys.modules.get("torch")
    if env.simulate() or torch is None or not torch.cuda.device_count():
        return "simulator" if env.simulate() else "GPU"
    return str(torch.cuda.get_device_name())


class Search:
    def __init__(self, problem: Problem, options: Options) -> None:
        self._problem, self._options = problem, options
        self._programs: dict[int, PrimFunc] = {}
        self._latencies: dict[int, float] = {}
        self._reasons: dict[int, str] = {}

    def run(self) -> JITKernel:
        """The best kernel, with its `tuning` record. A stored choice is reused."""
        problem, options = self._problem, self._options
        first = next(self._trace_all(), None)
        if first is None:
            raise self._failure()
        self._inputs = get_autotune_inputs()
        if self._inputs is None and options.supply_prog is None:
            own = problem.inputs(self._programs[first])
            self._inputs = None if own is None else list(own)
        chosen = choose_target(problem.compile_options.get("target"))
        if self._inputs is not None:
            self._device = _core.find_device(tuple(self._inputs))
        else:
            self._device = CUDA_DEVICE if runs_on_gpu(chosen) else CPU_DEVICE
        target = chosen or target_for_device(self._device)
        self._target = target.for_this_machine(tuple(self._inputs or ()))

        key = self._make_key(self._programs[first])
        record = read_stored(cache.read(TUNING, key))
        if record is not None and self._is_current(record):
            kernel = self._make_kernel(record.index)
        else:
            kernel, record = self._search()
            cache.write(TUNING, key, f"{problem.name} for {self._target}", record.encode())
        kernel.tuning, kernel.config = record, dict(problem.configs[record.index])
        kernel.latency, kernel.ref_latency = record.latency_ms, record.ref_latency_ms
        return kernel

    def _make_key(self, first: PrimFunc) -> str:
        """It holds no line numbers and no build, so a choice outlives edits and upgrades."""
        options = self._options
        functions = options.ref_prog, options.supply_prog, options.manual_check_prog
        tolerances = options.rtol, options.atol, options.max_mismatched_ratio, options.skip_check
        compiling = {k: v for k, v in self._problem.compile_options.items() if k != "target"}
        return digest(
            {
                "program": digest(first.script()),
                "configs": to_json(self._problem.configs),
                "options": to_json(compiling),
                "inputs": [_describe_input("", value) for value in self._inputs or ()],
                "checks": [*map(_describe_function, functions), to_json(tolerances)],
                "checks_version": _CHECKS_VERSION,
                "target": str(self._target),
                "machine": _describe_machine(self._target),
            }
        )

    def _is_current(self, record: TuningRecord) -> bool:
        """Whether the chosen configuration is still the program that was checked and timed."""
        program = self._trace(record.index) if record.index < len(self._problem.configs) else None
        return program is not None and digest(program.script()) == record.program

    def _trace(self, index: int) -> PrimFunc | None:
        if index not in self._programs and index not in self._reasons:
            keywords = {k: v for k, v in self._problem.configs[index].items() if k != PASS_CONFIGS}
            try:
                program = self._problem.trace(keywords)
                _core.verify(program.mlir())
                self._programs[index] = program
            except Exception as error:
                self._reject(index, f"it failed to trace: {_explain(error)}")
        return self._programs.get(index)

    def _trace_all(self) -> Iterator[int]:
        return (i for i in range(len(self._problem.configs)) if self._trace(i) is not None)

    def _make_kernel(self, index: int, binary: Binary | None = None) -> JITKernel:
        options = compile_options_of(self._problem, self._problem.configs[index])
        program, inputs = self._programs[index], tuple(self._inputs or ())
        return JITKernel(program, **options, device=self._device, inputs=inputs, binary=binary)

    def _compile_all(self, executor: Executor) -> dict[int, Binary]:
        """Everything is compiled before anything is timed, so that timing has the machine."""
        jobs, binaries = {}, {}
        try:
            for index in self._trace_all():
                options = compile_options_of(self._problem, self._problem.configs[index])
                given = map(options.get, ("out_idx", PASS_CONFIGS, "compile_flags", "target"))
                request = make_request(self._programs[index], *given)
                jobs[executor.submit(generate, request, self._target)] = index
            for done, job in enumerate(as_completed(jobs), 1):
                try:
                    binaries[jobs[job]] = job.result()
                except TileError as error:
                    self._reject(jobs[job], f"it failed to compile: {error}")
                if done * 10 // len(jobs) > (done - 1) * 10 // len(jobs):
                    self._say(f"compiled {done} of {len(jobs)}")
        finally:
            for job in jobs:
                job.cancel()
        return binaries

    def _search(self) -> tuple[JITKernel, TuningRecord]:
        problem, options = self._problem, self._options
        self._say(f"trying {len(problem.configs)} configurations for {self._target}")
        with ExitStack() as stack:
            cores = len(os.sched_getaffinity(0))
            executor = options.executor or stack.enter_context(ThreadPoolExecutor(cores))
            binaries = self._compile_all(executor)

        alike: dict[str, dict[int, Binary]] = {}
        for index, binary in sorted(binaries.items()):
            alike.setdefault(_describe_parameters(binary), {})[index] = binary
        chosen = None
        for group in alike.values():
            judge = self._judge_all(group)
            if (best := self._find_best()) is not None and best in group:
                chosen = best, judge
        if chosen is None:
            raise self._failure()

        best, judge = chosen
        if is_simulated(self._target):
            self._say(f"chose {self._label(best)}: the first that is right, as nothing is timed")
        else:
            self._say(f"chose {self._label(best)}: {self._latencies[best]:.4g} ms")
        kernel = self._make_kernel(best, binaries[best])
        return kernel, self._make_record(best, kernel, judge)

    def _judge_all(self, binaries: dict[int, Binary]) -> Judge:
        inputs = (enumerate(binary.signature.inputs) for binary in binaries.values())
        written = sorted({i for each in inputs for i, parameter in each if parameter.is_written})
        first = self._make_kernel(*next(iter(binaries.items())))
        judge = Judge(first, written, self._options, self._inputs)
        for index, binary in binaries.items():
            best = min(self._latencies.values(), default=float("inf"))
            try:
                self._latencies[index] = judge.judge(index, self._make_kernel(index, binary), best)
                self._say(f"{self._label(index)}: {self._latencies[index]:.4g} ms")
            except Rejected as reason:
                self._reject(index, str(reason))
        for index, why in judge.find_doubtful().items():
            del self._latencies[index]
            self._reject(index, why)
        return judge

    def _find_best(self) -> int | None:
        """How long the simulator takes says nothing of a GPU, so there the order decides."""
        if is_simulated(self._target):
            return min(self._latencies, default=None)
        return min(self._latencies, key=self._latencies.__getitem__, default=None)

    def _make_record(self, best: int, kernel: JITKernel, judge: Judge) -> TuningRecord:
        problem = self._problem
        names = (parameter.name for parameter in kernel.artifact.signature.inputs)
        outcomes: dict[int, dict[str, Any]] = {
            **{index: {"latency_ms": latency} for index, latency in self._latencies.items()},
            **{index: {"rejected": reason} for index, reason in self._reasons.items()},
        }
        return TuningRecord(
            kernel=problem.name,
            arguments=to_json(problem.arguments),
            inputs=list(map(_describe_input, names, judge.inputs)),
            target=str(self._target),
            machine=_describe_machine(self._target),
            config=to_json(problem.configs[best]),
            latency_ms=self._latencies[best],
            trials=[{"config": to_json(c), **outcomes[i]} for i, c in enumerate(problem.configs)],
            ref_latency_ms=judge.time_reference(),
            index=best,
            program=digest(self._programs[best].script()),
        )

    def _label(self, index: int) -> str:
        settings = " ".join(f"{k}={v}" for k, v in to_json(self._problem.configs[index]).items())
        return f"[{index + 1}/{len(self._problem.configs)}] {settings}"

    def _say(self, message: str) -> None:
        if self._options.progress:
            print(f"tuning {self._problem.name}: {message}", file=sys.stderr, flush=True)

    def _reject(self, index: int, reason: str) -> None:
        self._reasons[index] = reason
        self._say(f"{self._label(index)}: rejected, because {reason}")

    def _failure(self) -> TileError:
        lines = [f"{self._label(i)}: {reason}" for i, reason in sorted(self._reasons.items())]
        if len(lines) > _MOST_QUOTED:
            lines[_MOST_QUOTED:] = [f"and {len(lines) - _MOST_QUOTED} more"]
        return TileError("\n".join([f"no configuration of {self._problem.name} works:", *lines]))


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, TileError) else f"{type(error).__name__}: {error}"
