"""Accepts a run-time region's change to an older object, if the program does not depend on it.

A memo, a lazy attribute and a scratch attribute are such changes. Nothing tells them from state
while they are made, so the body is traced again. The first trace undoes each where its region ends,
and the last starts with them all. Those between start with some, so that of any two changes each is
tried without the other. All must give the same program, and none may change anything else.
"""

from __future__ import annotations

import collections
from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

from tile.errors import TileError
from tile.tracing import contents
from tile.tracing.buffers import Buffer, Region
from tile.tracing.builder import current
from tile.tracing.contents import MISSING
from tile.tracing.expr import Const, Expr, Symbol
from tile.tracing.scopes import Scope


class Change(NamedTuple):
    """An item or an attribute that went from `old` to `new`."""

    holder: object
    key: Hashable
    old: object
    new: object

    def undo(self) -> None:
        contents.put(self.holder, self.key, self.old)


class Doubts:
    """The doubtful changes of one trace. A later trace starts with some `groups` of the `first`."""

    def __init__(self, first: Doubts | None = None, groups: Container[int] = ()) -> None:
        self._first, self._given_groups = first, groups
        # What to raise if the program does depend on them.
        self.refusal: TileError | None = None
        # Each object by its address, and a label that its twins in the other traces have too.
        self._met: dict[int, tuple[object, Hashable]] = {}
        self._counts: collections.Counter[Hashable] = collections.Counter()
        # By label and key, each new value and its group. A kernel runs all of a group or none.
        self._changes: dict[Hashable, dict[Hashable, tuple[object, int]]] = {}
        self._groups: dict[tuple[Scope, int], int] = {}
        # What is to be undone: where a region ends, and unless this trace is the one that counts.
        self._pending: list[tuple[Scope, Change]] = []
        self._given: list[Change] = []

    def trials(self) -> Iterator[Doubts]:
        """One for each later trace."""
        groups = range(len(self._groups))
        for bit in range(max(groups, default=0).bit_length()):
            for side in (0, 1):
                yield Doubts(self, {group for group in groups if group >> bit & 1 == side})
        if groups:
            yield Doubts(self, groups)

    def meet(self, holder: object, name: str) -> None:
        """Notes an object, and gives it the changes that this trace starts with."""
        if id(holder) in self._met:
            return
        kind = name, type(holder).__qualname__
        self._counts[kind] += 1
        label: Hashable = kind, self._counts[kind]
        if self._first:
            label = self._first._met.get(id(holder), (holder, label))[1]
            for key, (new, group) in self._first._changes.get(label, {}).items():
                if group in self._given_groups and contents.can_put(holder, key):
                    old = contents.state_of(holder)[0].get(key, MISSING)
                    contents.put(holder, key, new)
                    self._given.append(Change(holder, key, old, new))
        self._met[id(holder)] = holder, label

    def accept(self, change: Change, region: Scope, refusal: TileError) -> bool:
        """Whether a change that `region` made may stand for now."""
        holder, key, old, new = change
        label = self._met[id(holder)][1]
        # A run-time value of another trace cannot be used, so it shows if anything tries to. One
        # from a region around this one can.
        is_scratch = _is_of_the_trace(new) and not any(
            scope is not region
            for scope, earlier in self._pending
            if earlier.holder is holder and earlier.key == key
        )
        is_harmless = is_scratch or old is MISSING or (old is None and new is not MISSING)
        if self._first:
            known = self._first._changes.get(label, {})
            if key not in known:
                return False
            if known[key][1] in self._given_groups:
                earlier = (*self._given, *(each for _, each in self._pending))
                is_unusable = _is_of_the_trace(old) and any(old is each.new for each in earlier)
                is_harmless = is_scratch and is_unusable
        if not (is_harmless and contents.can_put(holder, key)):
            return False
        self.refusal = self.refusal or refusal
        group = self._groups.setdefault((region, current().version), len(self._groups))
        self._changes.setdefault(label, {}).setdefault(key, (new, group))
        self._pending.append((region, change))
        return True

    def undo(self, open_scopes: list[Scope]) -> None:
        """Undoes the changes of the regions that have ended."""
        for at in reversed(range(len(self._pending))):
            if self._pending[at][0] not in open_scopes:
                self._pending.pop(at)[1].undo()

    def withdraw(self) -> None:
        """Takes back the changes that the trace started with."""
        while self._given:
            self._given.pop().undo()


def _is_of_the_trace(value: object) -> bool:
    return isinstance(value, Expr | Buffer | Region) and not isinstance(value, Const | Symbol)
