"""What tracing knows about an integer expression: its range, and its form as a sum.

Both come from constants and loop bounds alone, so that no optimisation can change them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from tile.tracing.dtypes import DType

# The least and the greatest value, both included.
Bounds = tuple[float, float]

# A sum of terms, as a coefficient for each term's digest. `3 * i + 2` is {i.digest: 3, ONE: 2}.
Sum = dict[int, int]
ONE = 0

_MOST_TERMS = 32

# How far back an index is followed. It bounds the work on `x = x + x`, repeated.
_DEPTH = 12
ENDLESS = 2**64


class Node(Protocol):
    """What this module reads of an expression."""

    dtype: DType
    kind: str
    digest: int
    bounds: Bounds
    terms: Sum
    is_data: bool

    @property
    def parts(self) -> Sequence[Node]: ...


def bounds_of(kind: str, dtype: DType, parts: Sequence[Node]) -> Bounds:
    """The range of an operation's result. Where it may wrap, that is its type's whole range."""
    found = None if dtype.is_float else _exact_bounds(kind, [part.bounds for part in parts])
    if found and dtype.holds(found[0]) and dtype.holds(found[1]):
        return found
    return dtype.limits


def open_bounds(expr: Node, counters: Mapping[int, float], depth: int = _DEPTH) -> Bounds:
    """The range of an integer if loops, grids and blocks could be any size, and nothing wrapped.

    `counters` has, by digest, the most that certain indices could then be.
    """
    is_leaf = not expr.parts or (expr.kind == "resize" and expr.bounds != expr.parts[0].bounds)
    if is_leaf and (expr.is_data or expr.terms.keys() <= {ONE}):
        return expr.bounds
    if is_leaf or expr.digest in counters or not depth:
        return expr.bounds[0], counters.get(expr.digest, ENDLESS)
    if any(part.dtype.is_float for part in expr.parts):
        return expr.bounds
    parts = [open_bounds(part, counters, depth - 1) for part in expr.parts]
    return _exact_bounds(expr.kind, parts) or expr.dtype.limits


def _exact_bounds(kind: str, parts: list[Bounds]) -> Bounds | None:
    if kind == "resize":
        return parts[0]
    if len(parts) < 2:
        return None
    (a, b), (c, d) = parts[-2:]
    match kind:
        case "add":
            return a + c, b + d
        case "sub":
            return a - d, b - c
        case "mul":
            return _hull(a * c, a * d, b * c, b * d)
        case "floordiv" if c > 0:
            return _hull(a // c, a // d, b // c, b // d)
        case "ceildiv" if c > 0:
            return _hull(-(-a // c), -(-a // d), -(-b // c), -(-b // d))
        case "truncdiv" | "truncmod" if a >= 0 and c > 0:
            return _exact_bounds("floordiv" if kind == "truncdiv" else "mod", parts)
        case "mod" if c > 0:
            return 0, d - 1 if a < 0 else min(b, d - 1)
        case "and" if a >= 0 or c >= 0:
            return int(a == b == c == d == 1), min(high for low, high in parts if low >= 0)
        case "shl" | "shr" if c >= 0:
            powers = 2 ** min(c, 64), 2 ** min(d, 64)
            return _exact_bounds("mul" if kind == "shl" else "floordiv", [(a, b), powers])
        case "min":
            return min(a, c), min(b, d)
        case "max":
            return max(a, c), max(b, d)
        case "select":
            return _hull(a, b, c, d)
        case "or" if min(a, c) >= 0 and max(b, d) <= 1:
            return max(a, c), max(b, d)
        case "xor" if c == d == 1 and a >= 0 and b <= 1:
            return 1 - b, 1 - a
        case "xor" if c == d == -1:
            return -1 - b, -1 - a
        case "or" | "xor" if min(a, c) >= 0:
            return max(a, c) if kind == "or" else 0, 2 ** int(max(b, d)).bit_length() - 1
        case "lt":
            return b < c, a < d
        case "le":
            return b <= c, a <= d
        case "gt":
            return a > d, b > c
        case "ge":
            return a >= d, b >= c
        case "eq":
            return a == b == c == d, a <= d and c <= b
        case "ne" | "nonzero":
            return b < c or d < a, not a == b == c == d
    return None


def _hull(*values: float) -> Bounds:
    return min(values), max(values)


def sum_of(kind: str, parts: Sequence[Node]) -> Sum | None:
    """An integer operation as a sum of its parts' terms, or None if it is a term of its own."""
    if kind == "resize":
        return parts[0].terms
    if kind in ("add", "sub"):
        total = _add(parts[0].terms, parts[1].terms, 1 if kind == "add" else -1)
        return total if len(total) <= _MOST_TERMS else None
    if kind == "xor" and parts[1].bounds == (-1, -1):
        return _add({ONE: -1}, parts[0].terms, -1)
    if kind == "mul":
        for factor, other in (parts, parts[::-1]):
            if factor.terms.keys() <= {ONE}:
                return _add({}, other.terms, factor.terms.get(ONE, 0))
    return None


def constant_difference(a: Node, b: Node) -> int | None:
    """`a - b` if it is always the same, as `(k + 1) * 32 - k * 32` is."""
    difference = _add(a.terms, b.terms, -1)
    return difference.get(ONE, 0) if difference.keys() <= {ONE} else None


def at_last_trip(terms: Sum, counter: Node, limit: Node) -> Sum:
    """A sum's upper bound, with `limit - 1` for `counter`. A constant limit may be any size."""
    factor = terms.get(counter.digest, 0)
    if factor <= 0 or limit.terms.keys() <= {ONE}:
        return terms
    return _add(terms, _add(limit.terms, {ONE: 1, counter.digest: 1}, -1), factor)


def _add(a: Sum, b: Sum, scale: int) -> Sum:
    total = {term: a.get(term, 0) + scale * b.get(term, 0) for term in a.keys() | b.keys()}
    return {term: coefficient for term, coefficient in total.items() if coefficient}
