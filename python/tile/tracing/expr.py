"""Scalar expressions.

An expression is a tree that stands for a value, and no IR is written until a statement uses it. So
`A[i, j]` can be a load, the origin of a copy or the target of an atomic, and a shape can be built
from `T.dynamic` before there is any function to put it in.

The value never depends on when that is. A load remembers the moment at which Python made it, and is
written there. What has an effect is no tree: it is written at once.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, ClassVar, NamedTuple, NoReturn, Protocol

from tile.tracing import facts
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import DType
from tile.tracing.scopes import Operation, Scope

_serial_numbers = itertools.count()


class Moment(NamedTuple):
    """A point of the trace, with all that writing an operation there depends on."""

    version: int
    scope: Scope
    location: Location
    is_in_kernel: bool
    guard: Expr | None


class Trace(Protocol):
    """What expressions need of the builder."""

    @property
    def is_provisional(self) -> bool: ...
    def count_expression(self) -> None: ...
    def moment(self) -> Moment: ...


active_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


class Operators(NamedTuple):
    """What Python's operators mean on expressions."""

    binary: Callable[[str, object, object], Expr]
    compare: Callable[[str, object, object], Expr]
    negate: Callable[[Expr], Expr]
    absolute: Callable[[Expr], Expr]


def _operator(kind: str, *, reflected: bool = False) -> Callable[[Expr, Any], Expr]:
    def apply(self: Expr, other: object) -> Expr:
        binary = self.operators.binary
        return binary(kind, other, self) if reflected else binary(kind, self, other)

    return apply


def _comparison(kind: str) -> Callable[[Expr, Any], Any]:
    def apply(self: Expr, other: object) -> Any:
        if other is None or isinstance(other, str | tuple | list):
            return NotImplemented
        return self.operators.compare(kind, self, other)

    return apply


class Expr:
    """A scalar that a kernel computes: the operation `kind`, applied to `parts`.

    Two expressions with one `digest` compute the same thing. One with no `kind` equals no other.
    """

    # Set by `arithmetic`, which builds its results from the classes here.
    operators: ClassVar[Operators]

    # Makes a NumPy scalar on the left of an operator defer to the expression.
    __array_ufunc__ = None

    # For what reads memory: when it does, and the result once the IR has it.
    moment: Moment | None = None
    result: Value | None = None

    def __init__(self, dtype: DType, kind: str = "", parts: Sequence[Expr] = ()) -> None:
        self.dtype = dtype
        self.kind = kind
        self.parts = tuple(parts)
        identity = kind or next(_serial_numbers)
        self.digest: int = hash((identity, dtype, *(part.digest for part in parts)))
        self.bounds: facts.Bounds = facts.bounds_of(kind, dtype, parts)
        terms = None if dtype.is_float else facts.sum_of(kind, parts)
        self.terms: facts.Sum = {self.digest: 1} if terms is None else terms
        # Whether it depends on what memory holds, rather than on indices and sizes alone.
        self.is_data: bool = any(part.is_data for part in parts)
        # Whether evaluating it reads a buffer, and whether doing so needlessly could do harm.
        self.reads: bool = any(part.reads for part in parts)
        self.is_risky: bool = any(part.is_risky for part in parts)

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", reflected=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", reflected=True)
    __and__, __rand__ = _operator("and"), _operator("and", reflected=True)
    __or__, __ror__ = _operator("or"), _operator("or", reflected=True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", reflected=True)
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", reflected=True)
    __rshift__, __rrshift__ = _operator("shr"), _operator("shr", reflected=True)
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")
    __eq__, __ne__ = _comparison("eq"), _comparison("ne")

    def __hash__(self) -> int:
        raise refusal(
            "a run-time value cannot be a key or be in a set, because plain Python cannot compare "
            "it; use == or a tensor"
        )

    def __pos__(self) -> Expr:
        return self

    def __neg__(self) -> Expr:
        return self.operators.negate(self)

    def __abs__(self) -> Expr:
        return self.operators.absolute(self)

    def __invert__(self) -> Expr:
        return self ^ Const(-1, DType("int32")).astype(self.dtype)

    def __pow__(self, other: object) -> NoReturn:
        raise refusal("** takes only Python numbers; use T.pow for a run-time value")

    __rpow__ = __pow__

    def __bool__(self) -> bool:
        trace = active_trace.get()
        if self.kind in ("eq", "ne") and trace and trace.is_provisional:
            # It may be about a `T.const`, whose value the next trace will have.
            return self.kind == "ne"
        raise refusal(
            "plain Python cannot branch on a run-time value; use T.min, T.max or T.if_then_else, "
            "or mark the function with @T.macro"
        )

    def __index__(self) -> int:
        raise refusal("expects a compile-time number, but got a run-time value")

    def __repr__(self) -> str:
        return f"<run-time {self.dtype}>"

    def __deepcopy__(self, memo: object) -> Expr:
        return self.now()

    def now(self) -> Expr:
        """The value, which for a variable is what it holds at this moment."""
        return self

    def astype(self, dtype: object) -> Expr:
        """The value converted to `dtype`, as by `T.cast`."""
        converted: Expr = DType(dtype)(self)
        return converted


class Const(Expr):
    """A number with a dtype."""

    def __init__(self, value: float, dtype: DType) -> None:
        self.value = dtype.convert(value)
        super().__init__(dtype, repr(self.value))
        if not dtype.is_float:
            self.bounds = self.value, self.value
            self.terms = {facts.ONE: int(self.value)} if self.value else {}

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        if self.dtype.is_float:
            raise refusal(f"expects an integer, but got {self.value}")
        return int(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


class Minus(Const):
    """The zero from which `-x` subtracts. As an index, that differs from `0 - x`."""


class Shortfall(Const):
    """A negative difference, such as the `n - 2` of `n - 2 - i`, that a size may raise."""


class Symbol(Expr):
    """A size or stride that is solved from the arguments of each call."""

    def __init__(self, name: str, dtype: DType) -> None:
        super().__init__(dtype)
        self.name = name
        self.bounds = 0, dtype.limits[1]

    def __hash__(self) -> int:
        """Outside a trace it names a size, and may be the key under which a kernel is cached."""
        trace = active_trace.get()
        is_final = trace and not trace.is_provisional
        return super().__hash__() if is_final else self.digest

    def __repr__(self) -> str:
        return self.name


class Op(Expr):
    """One operation of the IR. `template` is its text, with `{0}`, `{1}`... for its parts."""

    def __init__(self, dtype: DType, kind: str, parts: Sequence[Expr], template: str) -> None:
        super().__init__(dtype, kind, parts)
        self.template = template
        if trace := active_trace.get():
            trace.count_expression()


class Load(Op):
    """A read of memory as it is at `moment`."""

    def __init__(
        self, dtype: DType, kind: str, parts: Sequence[Expr], template: str, moment: Moment
    ) -> None:
        super().__init__(dtype, f"{kind} @{moment.version}", parts, template)
        self.moment = moment
        self.is_data = True

    def check_usable(self) -> None:
        """Refuses to be evaluated where that has no meaning."""


class Choice(Expr):
    """A condition and two arms, of which only the chosen one is evaluated."""

    def __init__(self, condition: Expr, then: Expr, otherwise: Expr) -> None:
        super().__init__(then.dtype, "select", (condition, then, otherwise))
        if trace := active_trace.get():
            trace.count_expression()
            self.moment = trace.moment()


class Value(Expr):
    """A result that the IR already has, under the name `ssa`, for as long as `scope` is open."""

    def __init__(
        self, dtype: DType, ssa: str, scope: Scope, kind: str = "", parts: Sequence[Expr] = ()
    ) -> None:
        super().__init__(dtype, kind, parts)
        self.ssa = ssa
        self.scope = scope
        self.name = ""
        self.definition: Operation | None = None
        # The load or the choice whose result it is, which has no `parts` here.
        self.origin: Expr | None = None
        # What it stays below, if it is the index of a loop or a block.
        self.limit: Expr | None = None
        # For the result of an effect, the author's frames and lines that asked for it.
        self.callers: Sequence[tuple[FrameType, int]] = ()

    def __iter__(self) -> Iterator[Value]:
        """Lets a lone index be unpacked, as in `with T.Kernel(n) as (bx,)`."""
        return iter((self,))

    def __repr__(self) -> str:
        return self.name or super().__repr__()
