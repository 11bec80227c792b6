"""The text of operations, and the regions that hold it."""

from __future__ import annotations

import bisect
import operator
from typing import Literal

from tile.errors import TileError
from tile.tracing import facts, syntax
from tile.tracing.diagnostics import Location, refusal

ScopeKind = Literal["function", "T.Kernel", "T.Parallel", "layout", "loop", "if", "merged"]


_VERSION = operator.attrgetter("version")


class Operation:
    """The text of one operation. Its result gets a name if the author binds it to one."""

    def __init__(self, text: str, location: Location, version: int = 0) -> None:
        self.text = text
        self.version = version
        self.location = location
        self.name = ""
        # Those that follow the text.
        self.attributes: list[str] = []

    def spell(self, *more_attributes: str) -> str:
        """The operation as IR."""
        attributes = ", ".join([*more_attributes, *self.attributes])
        text = f"{self.text} {{{attributes}}}" if attributes else self.text
        return f"{text} {syntax.location(self.location, self.name)}"

    __str__ = spell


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
        self.condition: facts.Node | None = None
        # Whether constants and loop bounds show that what is traced next never runs.
        self.is_dead = False
        # For a loop, whether constants show that it has a trip.
        self.always_runs = False
        # If the IR turned out not to need it, the region that has its operations instead.
        self.host: Scope | None = None
        self._guests: list[Scope] = []
        # While it may yet be merged, what is wrong if it is a loop after all.
        self.objections: list[TileError] | None = None

    def __str__(self) -> str:
        return "".join(f"{operation}\n" for operation in self.operations)

    @property
    def region(self) -> Scope:
        """Where its operations stand."""
        return self.host.region if self.host else self

    def add(self, operation: Operation) -> None:
        """Puts an operation at the end of its version."""
        bisect.insort(self.operations, operation, key=_VERSION)

    def end(self) -> None:
        """Ends the life of what is defined here."""
        self.is_open = False
        for guest in self._guests:
            guest.end()

    def merge_into(self, host: Scope) -> None:
        """Makes it part of `host`, because it runs just once after all."""
        self.kind, self.host = "merged", host
        host._guests.append(self)
        for operation in self.operations:
            host.add(operation)

    def check_open(self, name: str) -> None:
        """Refuses a use of `name`, which was defined here, after the region's end."""
        if self.is_open:
            return
        advice = "" if self.kind == "T.Kernel" else "; declare it earlier, a scalar by T.alloc_var"
        subject = f"'{name}'" if name else "a value"
        raise refusal(
            f"{subject} is used outside its scope: it is bound only inside the {self.region.kind} "
            f"at line {self.location.line}{advice}"
        )
