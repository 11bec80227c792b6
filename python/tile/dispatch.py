"""Remembers the kernel of each recent call of a jit function, so that a repeat is quick."""

import enum
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from tile.kernel import JITKernel

# Beyond this, calls vary too much for their keys to be worth the memory.
_MOST_SHORTCUTS = 1024

# Does the rest of a call, given its positional and keyword arguments.
Shortcut = Callable[[tuple[Any, ...], dict[str, Any]], Any]


class Role(enum.IntEnum):
    """How an argument counts in `_core.call_key`."""

    # Known when tracing.
    SETTING = 0
    # Only handed to the kernel.
    PASSED = 1
    # Handed to the kernel, and a `T.const` is read from its shape or strides.
    MEASURED = 2


class Shortcuts:
    """Calls by their keys, which hold only for one assignment of roles."""

    def __init__(
        self, signature: inspect.Signature, run_time: Collection[str], measured: frozenset[str]
    ) -> None:
        self.measured = measured
        self.keyword_roles = {
            name: int(Role.MEASURED if name in measured else Role.PASSED) for name in run_time
        }
        self._positional = [
            p.name for p in signature.parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD
        ]
        self.roles = tuple(self.keyword_roles.get(n, int(Role.SETTING)) for n in self._positional)
        self.found: dict[tuple[int | None, bytes | None], Shortcut] = {}

    def add(self, key: tuple[int | None, bytes], shortcut: Shortcut, settings: object) -> None:
        """A key holds `settings` by address, so they are kept alive for as long as it is."""
        if len(self.found) >= _MOST_SHORTCUTS:
            self.found.clear()
        vars(shortcut)["settings"] = settings
        self.found[key] = shortcut

    def make(
        self, kernel: JITKernel, names: list[str], count: int, defaults: Mapping[str, Any]
    ) -> Shortcut:
        """Calls `kernel` on its inputs `names`, for calls with `count` positional arguments."""
        call, given = kernel.__call__, self._positional[:count]
        if names == given:
            return lambda args, _: call(*args)
        if names == given[: len(names)]:
            return lambda args, _: call(*args[: len(names)])
        places = [(given.index(name) if name in given else None, name) for name in names]
        return lambda args, kwargs: call(
            *[kwargs.get(name, defaults[name]) if at is None else args[at] for at, name in places]
        )
