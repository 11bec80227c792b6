"""Collects the operations of the function being traced, region by region."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal

from tile.tracing import syntax
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Access, Choice, Const, Expr, Op, Symbol, Value
from tile.tracing.limits import MOST_OPERATIONS

if TYPE_CHECKING:
    from tile.tracing.control import Kernel, Parallel
    from tile.tracing.signature import Signature

ScopeKind = Literal["function", "T.Kernel", "T.Parallel", "loop", "if"]


class Operation:
    """The text of one operation. Its result gets a name if the author binds it to one."""

    def __init__(self, text: str, location: Location) -> None:
        self.text = text
        self.location = location
        self.name = ""

    def __str__(self) -> str:
        return f"{self.text} {syntax.location(self.location, self.name)}"


class Scope:
    """A region of the IR. What is defined in it can be used only while it is open."""

    def __init__(self, kind: ScopeKind, location: Location) -> None:
        self.kind = kind
        self.location = location
        self.operations: list[Operation] = []
        self.is_open = True
        # The labels of `tile.block`s that a `break`, a `continue` or a thread's exit needs.
        self.labels: dict[str, str] = {}
        # The `with` statement that opened it, where what stands inside needs to know.
        self.statement: object = None
        # For an arm of an `if`, what holds in it.
        self.condition: Expr | None = None
        # Whether constants and loop bounds show that what is traced next never runs.
        self.is_dead = False

    def __str__(self) -> str:
        return "".join(f"{operation}\n" for operation in self.operations)

    def check_open(self, name: str) -> None:
        """Refuses a use of `name`, which was defined here, after the region's end."""
        if self.is_open:
            return
        advice = "" if self.kind == "T.Kernel" else "; declare it earlier, a scalar by T.alloc_var"
        subject = f"'{name}'" if name else "a value"
        raise refusal(
            f"{subject} is used outside its scope: it is bound only inside the {self.kind} "
            f"at line {self.location.line}{advice}"
        )


_active: ContextVar[Builder] = ContextVar("builder")


def current() -> Builder:
    """The builder of the function being traced."""
    builder = _active.get(None)
    if builder is None:
        raise refusal("this works only inside a @T.prim_func or an eager @tile.jit function")
    return builder


def snapshot(expr: Expr) -> Expr:
    """What `expr` is now, whatever is stored later."""
    return current().evaluate(expr) if expr.is_volatile else expr


class Builder:
    """The state of one trace."""

    def __init__(self, location: Location, signature: Signature) -> None:
        self.location = location
        self.signature = signature
        self.attrs: dict[str, Any] = {}
        # Whether a tensor has more elements than int32 can count.
        self.has_long_tensor = False
        self.function = Scope("function", location)
        # Constants and symbols stand at the top of the function, where everything sees them.
        self.prologue = Scope("function", location)
        self.scopes = [self.function]
        self.kernel: Kernel | None = None
        # The `T.Parallel` loops around the statement being traced, outermost first.
        self.parallels: list[Parallel] = []
        # The conditions of the run-time `if`s around the next launch.
        self.launch_conditions: list[Expr] = []
        # How many run-time `and`s, `or`s and ternaries surround the expression being traced.
        self.conditional_depth = 0
        self._hoisted: dict[int, Value] = {}
        self._symbol_names: set[str] = set()
        self._names = 0
        self._operations = 0

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Makes this the builder that `current` returns."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    @property
    def scope(self) -> Scope:
        """The innermost open region."""
        return self.scopes[-1]

    def open(self, kind: ScopeKind) -> Scope:
        """Starts a region at the current statement."""
        self.scopes.append(Scope(kind, self.location))
        return self.scope

    def close(self, scope: Scope) -> None:
        """Ends a region, and returns to the statement that started it."""
        if self.scope is not scope:
            raise refusal(
                f"plain Python left the {self.scope.kind} at line {self.scope.location.line} "
                "early; mark its function with @T.macro"
            )
        self.scopes.pop().is_open = False
        self.location = scope.location

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        """Writes to the end of an outer region for a while."""
        self.scopes.append(scope)
        yield
        self.scopes.pop()

    def require_kernel(self, what: str) -> Kernel:
        """The launch being traced, without which `what` is refused."""
        if self.kernel is None:
            raise refusal(f"{what} must be inside `with T.Kernel(...)`")
        return self.kernel

    def observe_thread(self) -> None:
        """Notes that the statement being traced depends on which thread runs it."""
        for loop in self.parallels:
            loop.observes_threads = True

    def new_name(self) -> str:
        """An SSA name that nothing else has."""
        self._names += 1
        return f"%{self._names}"

    def emit(self, text: str, scope: Scope | None = None) -> Operation:
        """Appends an operation to `scope`, which is the innermost by default."""
        if self.conditional_depth:
            raise refusal("a statement cannot be part of a run-time 'and', 'or' or ternary")
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise refusal(
                f"a program can have at most {MOST_OPERATIONS:,} operations; a loop over Python "
                "values is unrolled, so use T.serial inside T.Kernel"
            )
        operation = Operation(text, self.location)
        (scope or self.scope).operations.append(operation)
        return operation

    def define(self, text: str, scope: Scope | None = None) -> tuple[str, Operation]:
        """Appends an operation that has a result, and returns that result's name too."""
        ssa = self.new_name()
        return ssa, self.emit(f"{ssa} = {text}", scope)

    def argument(self, dtype: DType, scope: Scope) -> Value:
        """A value that a region is entered with."""
        return Value(dtype, self.new_name(), scope)

    def evaluate(self, expr: Expr) -> Value:
        """Writes the IR that computes `expr` here."""
        return self.evaluate_all([expr])[0]

    def evaluate_all(self, exprs: Iterable[Expr]) -> list[Value]:
        """Evaluates the operands of one statement, and what they have in common once."""
        known: dict[int, Value] = {}
        return [self._evaluate(expr, known) for expr in exprs]

    def _evaluate(self, root: Expr, known: dict[int, Value]) -> Value:
        # An explicit stack, because a Python `sum` makes a tree as deep as it is long.
        pending = [root]
        if root.is_per_thread:
            self.observe_thread()
        while pending:
            expr = pending[-1]
            if isinstance(expr, Value):
                expr.scope.check_open(expr.name)
                known[expr.digest] = expr
            elif expr.digest not in known:
                needed = expr.parts[:1] if isinstance(expr, Choice) else expr.parts
                missing = [part for part in needed if part.digest not in known]
                if missing:
                    pending += reversed(missing)
                    continue
                known[expr.digest] = self._write(expr, known)
            pending.pop()
        return known[root.digest]

    def _write(self, expr: Expr, known: dict[int, Value]) -> Value:
        if isinstance(expr, Const | Symbol):
            return self._hoist(expr)
        if isinstance(expr, Choice):
            return self._write_choice(expr, known)
        assert isinstance(expr, Op)
        operands = [known[part.digest] for part in expr.parts]
        if isinstance(expr, Access):
            expr.check_usable(self)
        definition: Operation | None
        if expr.template:
            ssa, definition = self.define(expr.template.format(*(v.ssa for v in operands)))
        else:
            ssa, definition = operands[0].ssa, operands[0].definition
        if isinstance(expr, Access):
            value = Value(expr.dtype, ssa, self.scope)
        else:
            pairs = zip(expr.parts, operands, strict=True)
            parts = [part if isinstance(part, Const | Symbol) else v for part, v in pairs]
            value = Value(expr.dtype, ssa, self.scope, expr.kind, parts)
        value.definition, value.bounds, value.is_data = definition, expr.bounds, expr.is_data
        value.is_per_thread = expr.is_per_thread
        return value

    def _write_choice(self, choice: Choice, known: dict[int, Value]) -> Value:
        condition, *arms = choice.parts
        result_type = choice.dtype.mlir
        regions = []
        for arm, never in zip(arms, ((0, 0), (1, 1)), strict=True):
            scope = self.open("if")
            scope.is_dead = condition.bounds == never
            self.emit(f"scf.yield {self._evaluate(arm, dict(known)).ssa} : {result_type}")
            self.close(scope)
            regions.append(f"{{\n{scope}}}")
        test = known[condition.digest].ssa
        ssa, definition = self.define(f"scf.if {test} -> {result_type} {' else '.join(regions)}")
        value = Value(choice.dtype, ssa, self.scope)
        value.definition, value.bounds, value.is_data = definition, choice.bounds, True
        value.is_per_thread = choice.is_per_thread
        return value

    def _hoist(self, expr: Const | Symbol) -> Value:
        if expr.digest not in self._hoisted:
            if isinstance(expr, Const):
                ssa, _ = self.define(f"arith.constant {syntax.constant(expr)}", self.prologue)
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
