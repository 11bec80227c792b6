"""What the statements of a kernel or a macro mean. Rewritten code calls these."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, ValuesView
from types import GeneratorType
from typing import Any

from tile.tracing import contents, control
from tile.tracing.bindings import Binding
from tile.tracing.buffers import Buffer, Variable
from tile.tracing.builder import current
from tile.tracing.conditions import Conditions, is_run_time
from tile.tracing.conversion import as_expr, as_python
from tile.tracing.diagnostics import FRAME_VARIABLE, Location, refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Const, Expr, Shortfall, Symbol, Value
from tile.tracing.limits import MOST_UNROLLED_TRIPS
from tile.tracing.loans import Loans
from tile.tracing.plain import refuse_wrapped_loop
from tile.tracing.signature import Parameter, Signature, TensorType
from tile.tracing.source import Source
from tile.tracing.vectors import Vector, lanes_of


class Trips:
    """One `for` or `while` statement: a loop of the kernel, or one that Python unrolls."""

    def __init__(self, is_traced: bool) -> None:
        self._is_traced = is_traced
        self._builder = current()
        self._scope = self._builder.scope

    def leave(self, how: control.Exit) -> bool:
        """Traces a `break` or a `continue`, and says whether Python must do it too."""
        if self._is_traced:
            control.leave(how)
            return False
        if self._builder.scope is not self._scope:
            raise refusal(
                f"a run-time condition cannot {how} a loop over Python values; use T.serial"
            )
        return True

    def check_else(self) -> None:
        """Refuses the `else` of a run-time loop."""
        if self._is_traced:
            raise refusal("a run-time loop cannot have an else")


class ForTrips(Trips):
    """A `for` statement."""

    def __init__(self, iterable: Iterable[Any]) -> None:
        super().__init__(isinstance(iterable, control.Loop))
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self._iterable, control.Loop):
            return self._iterable.trace()
        # A generator may hold a run-time loop, but nothing may stand between that and the `for`.
        is_generator = isinstance(self._iterable, GeneratorType)
        return iter(self._iterable) if is_generator else map(self._checked, self._iterable)

    def _checked(self, item: object) -> object:
        if self._builder.scope is not self._scope:
            raise refuse_wrapped_loop()
        return item


class WhileTrips(Trips):
    """A `while` statement. Each trip starts with a call of `holds`."""

    def __init__(self, is_literal: bool, binds: bool) -> None:
        super().__init__(False)
        self._is_literal, self._binds = is_literal, binds
        self._loop: control.While | None = control.While()
        self._has_ended = False

    def __iter__(self) -> Iterator[None]:
        for _ in range(MOST_UNROLLED_TRIPS + 1):
            yield None
            if self._loop:
                self._loop.end()
            if self._loop or self._has_ended:
                return
        raise refusal("this while loop does not end; keep what it counts in a T.alloc_var")

    def holds(self, condition: object) -> bool:
        """Whether to trace the body."""
        is_endless = self._is_literal and condition and self._builder.kernel
        if is_run_time(condition) or is_endless:
            if self._loop is None:
                raise refusal(
                    "this while loop's condition became a run-time value; use T.alloc_var"
                )
            self._loop.start(condition, binds=self._binds)
            self._is_traced = True
            return True
        if self._loop:
            self._loop.cancel()
        self._loop, self._has_ended = None, not condition
        return not self._has_ended


class Frame(Conditions):
    """The names of one call of a kernel's body or of a macro."""

    branch = control.Branch
    repeat = WhileTrips

    def __init__(self, source: Source, finish: Callable[[Any], Any] = lambda value: value) -> None:
        super().__init__()
        self._file = source.file
        self._finish = finish
        self._outer_scopes = len(self._builder.scopes)
        self._bindings: dict[str, Binding] = {}
        # For a macro that is defined in a kernel or a macro, the frame whose names it captures.
        cell = source.cells.get(FRAME_VARIABLE)
        self._parent: Frame | None = cell and cell.cell_contents
        # Code in no frame may read or rebind the names that are not among these.
        self._function, code = source.function, source.code
        is_nested = self._parent and self._parent._builder is self._builder
        self._own = {*code.co_varnames, *code.co_cellvars, *(source.cells if is_nested else ())}
        # The loop indices that are copies of variables, so that assigning to them stores nothing.
        self._copies: set[Binding] = set()

    def start_statement(self, line: int, column: int, *carried: str) -> None:
        """Ends the last statement, and starts one. It may rebind the `carried` names for later."""
        builder = self._builder
        self._watcher.end_statement()
        builder.location = Location(self._file, line, column)
        for name in carried:
            if builder.kernel and name in self._bindings:
                self._bindings[name].prepare(name, builder.scopes)
        builder.accesses_before = builder.accesses

    # Names

    def _find(self, name: str, value: object) -> Binding:
        """The binding of a name that holds `value`, even if nothing here gave it that."""
        if name not in self._own:
            self._watcher.read_outer(self._function, name)
        frame: Frame | None = self
        while frame and frame._builder is self._builder:
            binding = frame._bindings.get(name)
            if binding and binding.value is value:
                return binding
            frame = frame._parent
        old = self._bindings.get(name)
        self._bindings[name] = Binding(value, old.bound_in if old and not old.ended_with else ())
        return self._bindings[name]

    def read(self, name: str, value: Any) -> Any:
        """A use of a name."""
        binding = self._find(name, value)
        return self._watcher.use(binding.read(name, self._builder.scopes), name, binding.bound_in)

    def enter(self, name: str, value: Any, is_last: bool) -> Any:
        """A use of a name in `name[key]` or `name.attribute`."""
        binding = self._find(name, value)
        value = binding.read(name, self._builder.scopes)
        return self._watcher.enter(value, name, binding.bound_in, is_last)

    def measure(self, function: Callable[[Any], Any], name: str, value: Any) -> Any:
        """`len(name)`, which reads no item of a list."""
        return function(
            self.enter(name, value, True) if function is len else self.read(name, value)
        )

    def use(self, name: str, value: Any) -> Any:
        """A use of a name that belongs to a comprehension, a lambda or a nested function."""
        return self._watcher.use(value, name, self._builder.scopes)

    def enter_value(self, name: str, value: Any, is_last: bool) -> Any:
        """Like `enter`, for what is no name of this frame."""
        return self._watcher.enter(value, name, self._builder.scopes, is_last)

    def assign(self, name: str, value: Any) -> Any:
        """`name = value`, which stores if the name is a variable, and binds it otherwise."""
        old = self._bindings.get(name)
        if old and not old.ended_with:
            if isinstance(old.value, Variable) and old.value.is_stored_by(value):
                old.read(name, self._builder.scopes)
                old.value.store(value)
                return old.value
            if old in self._copies:
                raise refusal(f"'{name}' is a copy of a variable; assign to the list's item")
        return self.bind(name, value)

    def bind(self, name: str, value: Any) -> Any:
        """Makes `name` stand for what `value` is now."""
        value = given = self.snapshot(value)
        if isinstance(value, Const):
            value = as_python(value)
        elif isinstance(value, Variable):
            value.made_at = 0
            if not value.moment:
                self._builder.state(Loans).places.pop(value.buffer, None)
            _name(value.buffer, name)
        elif isinstance(value, Buffer | Value):
            _name(value, name)
        scopes = self._builder.scopes
        if contents.may_hold_state(value):
            self._watcher.track(value, name, scopes)
        old = self._bindings.get(name)
        self._bindings[name] = old.rebind(name, value, scopes) if old else Binding(value, scopes)
        if name not in self._own:
            self._watcher.rebind_outer(self._function, name, value)
        if value is not given:
            self._bindings[name].constant = given
        return value

    def bind_index(self, name: str, value: Any) -> Any:
        """The target of a `for`."""
        bound = self.bind(name, value)
        if isinstance(value, Variable) and bound is not value and not value.moment:
            self._copies.add(self._bindings[name])
        return bound

    def adopt(self, name: str, value: object) -> None:
        """Records that `name` stands for `value` itself."""
        self._bindings[name] = Binding(value, self._builder.scopes)

    def share(self, name: str, value: object) -> None:
        """`nonlocal name`."""
        self._bindings[name] = self._find(name, value)

    def snapshot(self, value: Any) -> Any:
        """Writes an expression here, so that it is computed once and can have a name."""
        if not isinstance(value, Expr) or (isinstance(value, Variable) and value.is_new):
            return value
        # Outside kernels, expressions stay trees: shapes and grids are built from them.
        if isinstance(value, Const | Symbol) or not (self._builder.kernel or value.is_data):
            return value
        if value.dtype.lanes > 1:
            return Vector(self._builder.evaluate_all(lanes_of(value)))
        return self._builder.evaluate(value)

    def unpack(self, values: Any) -> Any:
        """The right side of a tuple assignment, all of which is read before any is written."""
        is_plain = isinstance(values, tuple | list | Iterator | ValuesView)
        return [self.snapshot(value) for value in values] if is_plain else values

    def declare(self, name: str, value: Any, annotation: object) -> Any:
        """`name: annotation`, for a parameter."""
        annotation = DType(annotation) if isinstance(annotation, str) else annotation
        if isinstance(value, Parameter) and isinstance(annotation, TensorType | DType):
            return self._builder.state(Signature).declare(value, annotation)
        return value

    # Other statements

    def discard(self, value: object) -> None:
        """An expression that stands alone."""
        if isinstance(value, control.Loop | control.Kernel | GeneratorType):
            raise refusal("this does nothing alone; it belongs in a `for` or a `with`")

    def check(self, condition: object, message: Callable[[], object]) -> None:
        """`assert condition, message`."""
        if is_run_time(condition):
            control.require(condition, f"assertion failed: {message()}".removesuffix(": "))
        elif not condition:
            raise refusal(f"assertion failed: {message()}".removesuffix(": "))

    def finish(self, value: object) -> object:
        """`return value`."""
        if any(scope.kind != "T.Kernel" for scope in self._builder.scopes[self._outer_scopes :]):
            raise refusal(
                "cannot return from a run-time if or loop; keep the result in a T.alloc_var, "
                "or end the thread with T.thread_return()"
            )
        self._watcher.end_statement()
        return self._finish(value)

    def count_down(self, top: Any, steps: Any) -> Any:
        """`top - steps`, where `top` is itself a difference."""
        if type(top) is int and top < 0 and isinstance(steps, Expr) and not steps.dtype.is_float:
            top = Shortfall(top, as_expr(top).dtype)
        return top - steps

    def resolve_range(self, function: object) -> object:
        """In a `for`, `range` means `T.serial`."""
        return control.Serial if function is range else function

    def loop(self, iterable: Any, stays_negative: bool) -> ForTrips:
        """`for ... in iterable`."""
        self._builder.state(Loans).recall()  # Each item is read when its trip starts.
        if isinstance(iterable, Expr) and iterable.kind.startswith("thread "):
            # `for tx in T.thread_binding(...)`: each thread has its one trip.
            return ForTrips([iterable])
        if isinstance(iterable, Expr):
            raise refusal("cannot iterate over a scalar; use range or T.serial")
        if isinstance(iterable, range):
            iterable = control.Serial(iterable.start, iterable.stop, iterable.step)
        if stays_negative and isinstance(iterable, control.Serial):
            iterable.stays_negative = True
        if isinstance(iterable, control.Serial) and self._builder.kernel is None:
            # A loop around launches is unrolled.
            unrolled = iterable.as_range()
            return ForTrips(iterable if unrolled is None else unrolled)
        return ForTrips(iterable)


def _name(value: Buffer | Value, name: str) -> None:
    """Gives a value the first name that the author binds it to."""
    if not value.name and name != "_":
        value.name = name
        if value.definition and not value.definition.name:
            value.definition.name = name
