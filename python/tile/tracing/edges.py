"""Whether the reads that an atomic depends on lie inside their tensors.

A read that the statement itself makes must lie inside, as in TileLang. One that was given a name
may be a zero that the author counts on, as in `start = Ends[i - 1]` or in a stencil. So it counts
only past the tensor's end, and there only in an index, or if an extreme rests on nothing else.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

from tile.tracing.arithmetic import logical, select
from tile.tracing.buffers import Element
from tile.tracing.conversion import as_expr, cast
from tile.tracing.expr import Choice, Expr, Value
from tile.tracing.shapes import Size


def _always(condition: Expr) -> bool:
    return condition.bounds == (1, 1)


def _join(kind: str, conditions: Iterable[Expr]) -> Expr:
    distinct = {each.digest: each for each in conditions}.values()
    return functools.reduce(functools.partial(logical, kind), distinct, as_expr(kind == "and"))


def _all(conditions: Iterable[Expr]) -> Expr:
    return _join("and", (each for each in conditions if not _always(each)))


def is_inside(indices: Sequence[Expr], shape: Sequence[Size], *, or_before: bool = False) -> Expr:
    """With `or_before`, an index may be negative."""
    tests = []
    for index, size in zip(indices, shape, strict=True):
        if index.bounds[0] < 0 and not or_before:
            tests.append(index >= 0)
        if index.bounds[1] >= as_expr(size).bounds[0]:
            tests.append(index < size)
    return _all(tests)


def _is_choice(expr: Expr) -> bool:
    return isinstance(expr, Choice) or expr.kind == "select"


def _is_tensor_read(expr: Expr) -> TypeGuard[Element]:
    return isinstance(expr, Element) and expr.buffer.space == "global"


def _content(reading: Element) -> Expr:
    """What a variable holds where it is read. A 0 stands for what tracing does not know."""
    content: Expr = cast(0, reading.dtype)
    unknown, overwrites, store = content, [], reading.last_store
    while store and all(s.kind in ("if", "merged") or s in store.scopes for s in reading.scopes):
        ended = next((scope for scope in store.scopes if scope not in reading.scopes), None)
        if ended is None or ended.condition is None:
            content = store.value if ended is None else unknown
            break
        overwrites.append(ended.condition)
        store = store.earlier
    for condition in reversed(overwrites):
        content = select(condition, unknown, content)
    return content


class _Reads:
    """What `roots` are computed from, each with whether it is reached through a name."""

    def __init__(self, roots: Sequence[Expr], *, through_names: bool) -> None:
        self._roots = [(root.now(), False) for root in roots]
        self._through_names = through_names
        self._inputs: dict[tuple[int, bool], list[tuple[Expr, bool]]] = {}

    def _find_inputs(self, expr: Expr, is_named: bool) -> list[tuple[Expr, bool]]:
        is_variable = isinstance(expr, Element) and expr.last_store is not None
        is_name = is_variable or isinstance(expr, Value)
        inputs: Sequence[Expr] = expr.parts
        if is_name and not self._through_names:
            inputs = ()
        elif isinstance(expr, Element):
            inputs = [_content(expr)] if is_variable else expr.indices
        elif isinstance(expr, Value) and expr.origin is not None:
            inputs = [expr.origin]
        elif not expr.is_data:
            inputs = ()
        return [(part, is_named or is_name) for part in inputs]

    def _in_order(self) -> Iterator[tuple[Expr, bool]]:
        """Each after its inputs. A Python `sum` makes a tree too deep for recursion."""
        pending = [(node, False) for node in self._roots]
        while pending:
            (expr, is_named), is_ready = pending.pop()
            if is_ready:
                yield expr, is_named
            elif (id(expr), is_named) not in self._inputs:
                inputs = self._inputs[id(expr), is_named] = self._find_inputs(expr, is_named)
                pending += [((expr, is_named), True), *((node, False) for node in inputs)]

    def all_exist(self) -> Expr:
        """Whether each element that decides a root does."""
        known: dict[tuple[int, bool], Expr] = {}
        for expr, is_named in self._in_order():
            tests = [known[id(part), named] for part, named in self._inputs[id(expr), is_named]]
            if _is_tensor_read(expr):
                tests.append(is_inside(expr.indices, expr.buffer.shape, or_before=is_named))
            elif all(map(_always, tests[1:])):
                pass
            elif _is_choice(expr):
                tests[1:] = [select(expr.parts[0], *tests[1:])]
            elif expr.dtype.is_bool and expr.kind in ("and", "or"):
                decides = expr.parts[0] if expr.kind == "or" else ~expr.parts[0]
                tests[1] = logical("or", decides, tests[1])
            known[id(expr), is_named] = _all(tests)
        return _all(known[id(root), named] for root, named in self._roots)

    def _is_opaque(self, expr: Expr, is_named: bool) -> bool:
        """Whether it may be anything, however its reads fall."""
        if isinstance(expr, Element):
            content = self._inputs[id(expr), is_named] if expr.last_store else []
            return all(_is_choice(part) or not part.is_data for part, _ in content)
        if _is_choice(expr):
            return not expr.parts[0].is_data
        return expr.is_data and not self._inputs[id(expr), is_named]

    def any_exists(self) -> Expr:
        """Whether an element does, or else something other than reads may decide a root."""
        tests = []
        for expr, is_named in self._in_order():
            if _is_tensor_read(expr):
                tests.append(is_inside(expr.indices, expr.buffer.shape, or_before=True))
            elif self._is_opaque(expr, is_named):
                return as_expr(True)
        return as_expr(True) if not tests or any(map(_always, tests)) else _join("or", tests)


def indices_exist(indices: Sequence[Expr]) -> Expr:
    return _Reads(indices, through_names=True).all_exist()


def reads_exist(combiner: str, target: Element, operand: object) -> Expr:
    """False where an update of `target` rests on an element that is not there, and is dropped."""
    tests = [indices_exist(target.indices)]
    if isinstance(operand, Expr):
        operand = operand.now()
        is_sum = combiner in ("add", "or")
        # The zero that a read gives changes no sum.
        is_harmless = is_sum and isinstance(operand, Element) and not operand.encoding
        own = operand.parts if is_harmless else [operand]
        tests.append(_Reads(own, through_names=False).all_exist())
        if not is_sum:
            tests.append(_Reads([operand], through_names=True).any_exists())
    return _all(tests)
