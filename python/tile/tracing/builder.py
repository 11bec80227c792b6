"""Collects the operations of the function being traced, region by region.

Operations stand in the order in which Python evaluated them. A load is written only when it is
first used, so it may have to go in before operations that are already there. Versions say where:
each operation that may change memory starts a new one, and a load goes to the end of its own.
"""

from __future__ import annotations

import abc
import typing
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from tile.errors import TileError
from tile.tracing import syntax
from tile.tracing.conversion import cast
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Choice, Const, Expr, Load, Moment, Op, Symbol, Value, active_trace
from tile.tracing.launch import Launch
from tile.tracing.limits import MOST_OPERATIONS, MOST_UNWRITTEN_EXPRESSIONS
from tile.tracing.scopes import Operation, Scope, ScopeKind

_State = TypeVar("_State")


def active_builder() -> Builder | None:
    """The builder of the function being traced, if one is."""
    return typing.cast("Builder | None", active_trace.get())


def current() -> Builder:
    """The builder of the function being traced."""
    builder = active_builder()
    if builder is None:
        raise refusal("this works only inside a @T.prim_func or an eager @tile.jit function")
    return builder


class Builder(abc.ABC):
    """The state of one trace. `states` are those of later modules that are not made on demand."""

    def __init__(self, location: Location, *states: object) -> None:
        self.location = location
        self._states: dict[type, Any] = {type(state): state for state in states}
        self.attrs: dict[str, Any] = {}
        # Whether a tensor has more elements than int32 can count.
        self.has_long_tensor = False
        # Where the author asks how many threads a launch has that names no number.
        self.counts_unnamed_threads_at: Location | None = None
        # The launches that name no number of threads.
        self.open_launches: list[Operation] = []
        self.function = Scope("function", location)
        # Constants and symbols stand at the top of the function, where everything sees them.
        self.prologue = Scope("function", location)
        self.scopes = [self.function]
        # The last launch, and whether the statement being traced is inside it.
        self._launch: Launch | None = None
        self._is_in_kernel = False
        # The conditions of the run-time `if`s around the next launch.
        self.launch_conditions: list[Expr] = []
        # Inside an argument of `T.if_then_else`, when that argument is the chosen one.
        self.guard: Expr | None = None
        # How many loads and effects there have been: so far, and when this statement started.
        self.accesses = self.accesses_before = 0
        # Whether an expression has had an effect that no guard covered.
        self.has_effects = False
        # It grows with each region, and with each operation that may change memory.
        self.version = 0
        self._unwritten = 0
        self._hoisted: dict[int, Value] = {}
        self._symbol_names: set[str] = set()
        self._names = 0
        self._operations = 0

    def state(self, kind: type[_State]) -> _State:
        """The one object of a `kind` that a later module keeps for the length of the trace."""
        state: _State | None = self._states.get(kind)
        return self._states.setdefault(kind, kind()) if state is None else state

    @property
    @abc.abstractmethod
    def is_provisional(self) -> bool:
        """Whether this trace only looks for the values of `T.const`s, and another will follow."""

    @abc.abstractmethod
    def storing_to_variables(self) -> AbstractContextManager[None]:
        """Encloses a store to a variable that a list or an object may hold."""

    @property
    def kernel(self) -> Launch | None:
        """The launch being traced."""
        return self._launch if self._is_in_kernel else None

    @kernel.setter
    def kernel(self, launch: Launch | None) -> None:
        self._launch, self._is_in_kernel = launch, launch is not None

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Makes this the builder that `current` returns."""
        token = active_trace.set(self)
        try:
            yield
        finally:
            active_trace.reset(token)

    @property
    def scope(self) -> Scope:
        """The innermost open region."""
        return self.scopes[-1]

    def open(self, kind: ScopeKind, *, is_arm: bool = False) -> Scope:
        """Starts a region here. The arm of an expression goes on with the same version."""
        self.version += not is_arm
        self.scopes.append(Scope(kind, self.location))
        return self.scope

    def suspend(self, scope: Scope) -> None:
        """Returns to the statement that started a region, whose values stay usable."""
        if self.scope is not scope:
            raise refusal(
                f"plain Python left the {self.scope.kind} at line {self.scope.location.line} "
                "early; mark its function with @T.macro"
            )
        self.scopes.pop()
        self.location = scope.location

    def close(self, scope: Scope) -> None:
        """Ends a region, and returns to the statement that started it."""
        self.suspend(scope)
        scope.end()

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        """Writes to the end of another region for a while."""
        self.scopes.append(scope)
        yield
        self.scopes.pop()

    @contextmanager
    def guarded(self, guard: Expr | None) -> Iterator[None]:
        """Replaces `guard` for a while."""
        outer, self.guard = self.guard, guard
        yield
        self.guard = outer

    def moment(self) -> Moment:
        """The present, for a load."""
        self.accesses += 1
        return Moment(self.version, self.scope, self.location, self._is_in_kernel, self.guard)

    def _go_to(self, moment: Moment) -> Moment:
        """Writes at `moment` from now on, and returns the one that it leaves."""
        left = self.moment()
        self.version, scope, self.location, self._is_in_kernel, self.guard = moment
        self.scopes[-1] = scope.region
        return left

    def require_kernel(self, what: str) -> Launch:
        """The launch being traced, without which `what` is refused."""
        if self.kernel is None:
            raise refusal(f"{what} must be inside `with T.Kernel(...)`")
        return self.kernel

    def new_name(self) -> str:
        """An SSA name that nothing else has."""
        self._names += 1
        return f"%{self._names}"

    def count_expression(self) -> None:
        """Stops an expression that grows too long, before any of it is written."""
        self._unwritten += 1
        if self._unwritten > MOST_UNWRITTEN_EXPRESSIONS:
            raise _too_long()

    def _add(self, text: str, scope: Scope | None) -> Operation:
        self._operations += 1
        self._unwritten = 0
        if self._operations > MOST_OPERATIONS:
            raise _too_long()
        operation = Operation(text, self.location, self.version)
        (scope or self.scope).add(operation)
        return operation

    def emit(self, text: str) -> Operation:
        """Appends an operation that may change memory."""
        self.version += 1
        return self._add(text, None)

    def define(self, text: str, scope: Scope | None = None) -> tuple[str, Operation]:
        """Appends an operation that only has a result, and returns that result's name too."""
        ssa = self.new_name()
        return ssa, self._add(f"{ssa} = {text}", scope)

    def perform(self, dtype: DType, parts: Iterable[Expr], template: str) -> Value:
        """Appends an operation that has both an effect and a result. `template` is as in `Op`."""
        operands = self.evaluate_all(parts)
        self.version += 1
        self.accesses += 1
        ssa, definition = self.define(template.format(*(operand.ssa for operand in operands)))
        value = Value(dtype, ssa, self.scope)
        value.definition, value.is_data = definition, True
        return value

    def argument(self, dtype: DType, scope: Scope) -> Value:
        """A value that a region is entered with."""
        return Value(dtype, self.new_name(), scope)

    def evaluate(self, expr: Expr) -> Value:
        """Writes the IR that computes `expr` here."""
        return self.evaluate_all([expr])[0]

    def evaluate_all(self, exprs: Iterable[Expr]) -> list[Value]:
        """Evaluates the operands of one statement, and what they have in common once."""
        known: dict[int, Value] = {}
        return [self._evaluate(expr.now(), known, self.scope) for expr in exprs]

    def _evaluate(self, root: Expr, known: dict[int, Value], home: Scope) -> Value:
        """`home` is the region of the statement. It differs from `scope` in the arm of a choice."""
        # An explicit stack, because a Python `sum` makes a tree as deep as it is long.
        pending = [root]
        # For each load that is being written at an earlier moment, what to come back to.
        detours: list[tuple[int, Moment, dict[int, Value], Scope]] = []
        while pending:
            expr = pending[-1]
            moment = expr.moment
            if isinstance(expr, Value):
                expr.scope.check_open(expr.name)
                known[expr.digest] = expr
            elif expr.result is not None:
                expr.result.scope.check_open("")
                known[expr.digest] = expr.result
            elif moment and (moment.version != self.version or moment.scope.region is not home):
                moment.scope.region.check_open("")
                # It was to be read only in this arm, and may lie outside its tile otherwise.
                is_arm = expr.is_risky and self.scope is not home and moment.guard is not self.guard
                detours.append((len(pending), self._go_to(moment), known, home))
                known, home = {}, moment.scope.region
                if is_arm and moment.guard is not None:
                    expr.result = self._evaluate(_only_if(moment.guard, expr), known, home)
                continue
            else:
                if expr.digest not in known:
                    needed = expr.parts[:1] if isinstance(expr, Choice) else expr.parts
                    missing = [part for part in needed if part.digest not in known]
                    if missing:
                        pending += reversed(missing)
                        continue
                    known[expr.digest] = self._write(expr, known, home)
                if moment and self.scope is home:
                    expr.result = known[expr.digest]
            if detours and detours[-1][0] == len(pending):
                _, present, known, home = detours.pop()
                self._go_to(present)
                continue
            pending.pop()
        return known[root.digest]

    def _write(self, expr: Expr, known: dict[int, Value], home: Scope) -> Value:
        if isinstance(expr, Const | Symbol):
            return self._hoist(expr)
        if isinstance(expr, Choice):
            return self._write_choice(expr, known, home)
        if expr.dtype.lanes > 1:
            raise refusal(f"expects a scalar, but got a {expr.dtype}; use T.extract_lane")
        assert isinstance(expr, Op)
        operands = [known[part.digest] for part in expr.parts]
        if isinstance(expr, Load):
            expr.check_usable()
        definition: Operation | None
        if expr.template:
            ssa, definition = self.define(expr.template.format(*(v.ssa for v in operands)))
        else:
            ssa, definition = operands[0].ssa, operands[0].definition
        if isinstance(expr, Load):
            value = Value(expr.dtype, ssa, self.scope)
            value.origin = expr
        else:
            pairs = zip(expr.parts, operands, strict=True)
            parts = [part if isinstance(part, Const | Symbol) else v for part, v in pairs]
            value = Value(expr.dtype, ssa, self.scope, expr.kind, parts)
        value.definition, value.bounds, value.is_data = definition, expr.bounds, expr.is_data
        return value

    def _write_choice(self, choice: Choice, known: dict[int, Value], home: Scope) -> Value:
        condition, *arms = choice.parts
        scopes, results = [], []
        for arm, never in zip(arms, ((0, 0), (1, 1)), strict=True):
            scopes.append(self.open("if", is_arm=True))
            scopes[-1].is_dead = condition.bounds == never
            results.append(self._evaluate(arm, dict(known), home))
            self.close(scopes[-1])
        value = self.join(choice, known[condition.digest], scopes, results)
        value.origin = choice
        return value

    def join(self, choice: Choice, test: Value, arms: list[Scope], results: list[Value]) -> Value:
        """Writes `choice`, whose arms have been written to these regions."""
        dtype = choice.dtype.mlir
        for arm, result in zip(arms, results, strict=True):
            self._add(f"scf.yield {result.ssa} : {dtype}", arm)
        regions = " else ".join(f"{{\n{arm}}}" for arm in arms)
        ssa, definition = self.define(f"scf.if {test.ssa} -> {dtype} {regions}")
        value = Value(choice.dtype, ssa, self.scope)
        value.definition, value.bounds, value.is_data = definition, choice.bounds, True
        return value

    def _hoist(self, expr: Const | Symbol) -> Value:
        if expr.digest not in self._hoisted:
            if isinstance(expr, Const):
                ssa, _ = self.define(
                    f"arith.constant {syntax.constant(expr.value, expr.dtype)}", self.prologue
                )
            else:
                # Two symbols that are spelled alike are still two.
                name = expr.name
                while name in self._symbol_names:
                    name += "_"
                self._symbol_names.add(name)
                text = f"tile.symbol {syntax.string(name)} : {expr.dtype.mlir}"
                ssa, definition = self.define(text, self.prologue)
                definition.name = name
            self._hoisted[expr.digest] = Value(expr.dtype, ssa, self.function)
        return self._hoisted[expr.digest]


def _only_if(guard: Expr, value: Expr) -> Expr:
    with current().guarded(None):
        return Choice(guard, value, cast(0, value.dtype))


def _too_long() -> TileError:
    return refusal(
        f"a program can have at most {MOST_OPERATIONS:,} operations; a loop over Python "
        "values is unrolled, so use T.serial inside T.Kernel"
    )
