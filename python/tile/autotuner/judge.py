"""Checks the results of configurations that have the same parameters, and times them."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tile import env
from tile.autotuner import tolerance
from tile.autotuner.options import Options
from tile.autotuner.trial import Coverage, Rejected, Trial, enliven, poison_arguments, run
from tile.kernel import JITKernel
from tile.profiler.compare import as_numbers
from tile.profiler.profiler import Outcome, Profiler, find_changed
from tile.target import Target
from tile.tensors import have_same_bytes

# Each group of configurations that agree keeps one set of results in memory.
_MOST_GROUPS = 4


class _Group(NamedTuple):
    outcome: Outcome
    working_error: float
    members: list[int]


def is_simulated(target: Target) -> bool:
    return target.is_gpu and env.simulate()


def _run_check(check: Callable[..., Any], pairs: list[tuple[str, Any, Any]]) -> None:
    try:
        check([ours for _, ours, _ in pairs], [theirs for _, _, theirs in pairs])
    except Exception as error:
        raise Rejected(f"its check raised {type(error).__name__}: {error}") from None


class Judge:
    """Judges kernels like `first` on `inputs`, or on made-up ones. It never changes them.

    A fault of the caller's, such as a reference that raises, ends the search with its exception.
    """

    def __init__(
        self, first: JITKernel, written: list[int], options: Options, inputs: Sequence[Any] | None
    ) -> None:
        """`written` are the positions of the inputs that any of the kernels writes."""
        self._options, self._positions = options, written
        self._profiler = profiler = self._profile(first)
        if inputs is None and options.supply_prog is not None:
            inputs = options.supply_prog(profiler._get_params())
        if inputs is None:
            inputs = profiler._get_inputs(reference=options.ref_prog)
        self.inputs = list(inputs) if options.skip_check else enliven(list(inputs), written)
        self._expected = None
        if options.ref_prog is not None and not options.skip_check:
            self._expected = Outcome(options.ref_prog, self.inputs, range(len(self.inputs)))
            self._stated = self._find_stated(options.ref_prog, self._expected)
        self._groups: list[_Group] = []
        self._voters: list[int] = []
        self._passed: deque[tuple[Any, Any, float]] = deque(maxlen=_MOST_GROUPS)
        # By tensor, as packed bits: what some configuration writes, and what each does not.
        self._written: dict[str, Any] = {}
        self._skipped: dict[int, dict[str, Any]] = {}

    def _profile(self, kernel: JITKernel) -> Profiler:
        profiler = kernel.get_profiler(self._options.supply_type)
        profiler.written = self._positions
        return profiler

    def _find_stated(self, reference: Callable[..., Any], expected: Outcome) -> set[int]:
        """The arguments that the reference writes, even if only with the values that they had."""
        written = [i for i in self._positions if i < len(self.inputs)]
        stated = find_changed(self.inputs, expected, written)
        unknown = [i for i in written if i not in stated]
        if (poisoned := poison_arguments(self._profiler.func, self.inputs, unknown)) is not None:
            # These are not the caller's values, so the reference may well refuse them.
            with suppress(Exception):
                outcome = Outcome(reference, poisoned, range(len(poisoned)))
                stated += find_changed(poisoned, outcome, unknown)
        # A reference that returns nothing must be about the arguments.
        return set(stated if stated or expected.results else written)

    def time_reference(self) -> float | None:
        reference = self._options.ref_prog
        return None if reference is None else self._time(self._profiler, reference, None)

    def judge(self, index: int, kernel: JITKernel, best: float) -> float:
        """The milliseconds that `kernel` takes, beside the `best` so far. Raises `Rejected`."""
        options = self._options
        profiler = self._profile(kernel)
        if options.skip_check:
            run(profiler, self.inputs, 0, options.timeout)
        elif self._expected is not None:
            trial = Trial(profiler, self.inputs, options.timeout)
            self._check(index, profiler, trial, self._expected)
        else:
            trial = Trial(profiler, self.inputs, options.timeout)
            self._vote(index, kernel, trial.outcomes[0])
            self._note_coverage(index, trial.coverage)
        limit = best * options.early_stop_factor if options.early_stop else None
        return self._time(profiler, None, limit)

    def _time(self, profiler: Profiler, function: Any, limit: float | None) -> float:
        is_moot = function is None and is_simulated(profiler.func.target)
        warmup, rep = (0, 0) if is_moot else (self._options.warmup, self._options.rep)
        return float(
            profiler.do_bench(
                function,
                warmup,
                rep,
                input_tensors=self.inputs,
                return_mode="median",
                early_stop_baseline=limit,
            )
        )

    def _check(self, index: int, profiler: Profiler, trial: Trial, expected: Outcome) -> None:
        working_error = tolerance.find_working_error(profiler.func)
        compared = set()
        try:
            for outcome in trial.outcomes:
                pairs = profiler.pair_up(self.inputs, outcome, expected, self._stated)
                if (check := self._options.manual_check_prog) is not None:
                    _run_check(check, pairs)
                    continue
                for name, ours, theirs in pairs:
                    if theirs is not None:
                        self._compare(name, ours, theirs, working_error)
                        compared.add(name)
        except AssertionError as error:
            raise Rejected(f"it gave wrong results: {error}") from None
        self._note_coverage(index, {n: c for n, c in trial.coverage.items() if n in compared})

    def _compare(self, name: str, ours: Any, theirs: Any, working_error: float) -> None:
        """Most configurations give the same bytes, which are compared with `theirs` only once."""
        for earlier, reference, error in self._passed:
            if reference is theirs and error <= working_error and have_same_bytes(ours, earlier):
                return
        tolerance.check(name, ours, theirs, working_error, self._options)
        self._passed.appendleft((ours, theirs, working_error))

    def _vote(self, index: int, kernel: JITKernel, outcome: Outcome) -> None:
        self._voters.append(index)
        working_error = tolerance.find_working_error(kernel)
        for group in self._groups:
            other, error = group.outcome, max(working_error, group.working_error)
            pairs = zip(outcome.results + outcome.inputs, other.results + other.inputs, strict=True)
            with suppress(AssertionError):
                for ours, theirs in pairs:
                    if ours is not theirs:
                        self._compare("a result", ours, theirs, error)
                return group.members.append(index)
        if len(self._groups) < _MOST_GROUPS:
            self._groups.append(_Group(outcome, working_error, [index]))

    def _note_coverage(self, index: int, coverage: dict[str, Coverage]) -> None:
        self._skipped[index] = {}
        for name, (skipped, written) in coverage.items():
            self._written[name] = self._written.get(name, 0) | np.packbits(written)
            if skipped.any():
                self._skipped[index][name] = np.packbits(skipped)

    def _differs_only_by_zeros(self, group: _Group, other: _Group) -> bool:
        """An output that is added to starts as zero, so no poison shows what a kernel skips."""
        error = max(group.working_error, other.working_error)
        try:
            for pair in zip(group.outcome.results, other.outcome.results, strict=True):
                ours, theirs = map(as_numbers, pair)
                filled = np.where(ours == 0, theirs, ours)
                tolerance.check("a result", filled, theirs, error, self._options)
        except AssertionError:
            return False
        return any((as_numbers(result) == 0).any() for result in group.outcome.results)

    def find_doubtful(self) -> dict[int, str]:
        """The configurations that the others show to be wrong, or leave in doubt, and why."""
        reasons = {}
        ranked = sorted(self._groups, key=lambda group: -len(group.members))
        most = ranked[0].members if ranked else []
        has_majority = 2 * len(most) > len(self._voters)
        whole = (other for other in ranked[1:] if not self._skipped[other.members[0]])
        has_gaps = any(self._differs_only_by_zeros(ranked[0], other) for other in whole)
        for index in self._voters:
            if not has_majority:
                reasons[index] = (
                    "the configurations disagree, and no result has a majority; give a ref_prog"
                )
            elif has_gaps:
                reasons[index] = "most leave zeros where another writes numbers; give a ref_prog"
            elif index not in most:
                reasons[index] = f"its results differ from those that {len(most)} others share"
        # Configurations that skip the same tail agree, and may well be the majority.
        for index, tensors in self._skipped.items():
            for name, skipped in tensors.items():
                if count := int(np.unpackbits(skipped & self._written[name]).sum()):
                    reasons[index] = f"it skips {count} elements of {name} that another one writes"
        return reasons
