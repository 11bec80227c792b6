"""Guesses from a function's text which names an `if` or a loop rebinds for later code to read.

A wrong guess costs a refusal or a needless variable, and never a wrong result.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class _Block:
    """Statements that run in turn, so that one's assignment is seen by the rest."""

    end = math.inf


class _Mention(NamedTuple):
    position: int
    # For an assignment, the block that it stands in.
    block: _Block | None


class Liveness:
    """The uses of names in one function, which are noted in the order of evaluation."""

    def __init__(self) -> None:
        self.position = 0
        self._blocks = [_Block()]
        self._mentions: dict[str, list[_Mention]] = collections.defaultdict(list)
        self._assigned: dict[int, str] = {}

    def note(self, name: str, *, assigns: bool = False) -> None:
        self._mentions[name].append(_Mention(self.position, self._blocks[-1] if assigns else None))
        if assigns:
            self._assigned[self.position] = name
        self.position += 1

    @contextmanager
    def block(self) -> Iterator[None]:
        """Encloses the statements of one body."""
        self._blocks.append(_Block())
        yield
        self._blocks.pop().end = self.position

    def carried(self, span: range, *, is_loop: bool) -> list[str]:
        """The names that the statement at `span` assigns, and that may be read next."""
        assigned = {name for position, name in self._assigned.items() if position in span}
        return sorted(
            name
            for name in assigned
            if self._is_read(name, range(span.stop, self.position))
            or (is_loop and self._is_read(name, span))
        )

    def _is_read(self, name: str, span: range) -> bool:
        """Whether something in `span` may read what the name held at its start."""
        hidden_until = 0.0
        for position, block in self._mentions[name]:
            if position in span:
                if block:
                    hidden_until = max(hidden_until, block.end)
                elif position >= hidden_until:
                    return True
        return False
