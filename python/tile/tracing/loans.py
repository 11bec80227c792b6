"""Keeps a variable that has no name in the one list, dict or object that it was put in.

Copying a list of numbers copies their values. So while plain Python has the run of such a holder,
as in `list(counts)`, it finds readings there, and the variables return when the statement ends.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, TypeGuard

from tile.tracing import contents
from tile.tracing.buffers import Buffer, Variable
from tile.tracing.diagnostics import refusal


class Loans:
    """The unnamed variables of one trace."""

    def __init__(self) -> None:
        # For each, by its storage: its holder and its key there, once those have been seen.
        self.places: dict[Buffer, tuple[object, Hashable] | None] = {}
        # The holders that have readings now, and the variable of each reading. Both go by address.
        self._holders: dict[int, object] = {}
        self._readings: dict[int, tuple[Variable, Variable]] = {}

    def original(self, value: Any) -> Any:
        """The variable that `value` stands in for, or else `value`."""
        return self._readings.get(id(value), (None, value))[1]

    def claim(self, holder: object, key: Hashable, value: object, name: str) -> None:
        """Notes where `value` is. If it is a variable, no other place may have it."""
        if not _is_variable(value) or value.buffer not in self.places:
            return
        place, self.places[value.buffer] = self.places[value.buffer], (holder, key)
        is_elsewhere = place and not (place[0] is holder and place[1] == key)
        if place and is_elsewhere and self._held(place[0]).get(place[1]) is value:
            raise refusal(
                f"'{name}' holds a T.alloc_var that another item or attribute holds too, so a "
                "store would change both; make one for each, as a comprehension does"
            )

    def lend(self, holder: object, name: str) -> None:
        """Replaces the variables in `holder` by what they hold now."""
        if isinstance(holder, FunctionType | Iterator):
            return
        for key, value in contents.state_of(holder)[0].items():
            variable = self.original(value)
            self.claim(holder, key, variable, name)
            is_stale = variable is value or not value.moment.scope.is_open
            if is_stale and _is_variable(variable) and contents.can_put(holder, key):
                contents.put(holder, key, reading := variable.now())
                self._holders[id(holder)] = holder
                self._readings[id(reading)] = reading, variable

    def recall(self) -> None:
        """Puts the variables back, wherever in their holders the readings have been moved."""
        for holder in self._holders.values():
            state = contents.state_of(holder)[0]
            for key, value in state.items():
                variable = self.original(value)
                place = variable is not value and self.places.get(variable.buffer)
                if not place or place[0] is not holder:
                    continue
                if place[1] == key or self.original(state.get(place[1])) is not variable:
                    contents.put(holder, key, variable)
                    self.places[variable.buffer] = holder, key
        self._holders.clear()
        self._readings.clear()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Encloses a store to the variables, or a macro, whose own lists end with it."""
        holders, older = [*self._holders.values()], {*self.places}
        self.recall()
        yield
        self.places.update(dict.fromkeys(self.places.keys() - older))
        for holder in holders:
            self.lend(holder, "an argument")

    def _held(self, holder: object) -> contents.State:
        return {key: self.original(value) for key, value in contents.state_of(holder)[0].items()}


def _is_variable(value: object) -> TypeGuard[Variable]:
    return type(value) is Variable and not value.moment
