"""Macros: functions whose statements are traced into the kernel that calls them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from tile.tracing.buffers import Element, Region, Variable
from tile.tracing.builder import current
from tile.tracing.diagnostics import refusal
from tile.tracing.loans import Loans
from tile.tracing.source import Source
from tile.tracing.statements import Frame


class Ref:
    """Marks a macro's scalar parameter as passed by reference, so that assigning to it stores."""

    def __class_getitem__(cls, dtype: object) -> type[Ref]:
        return cls


class Macro:
    """What `@T.macro` makes of a function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.source = Source(function)
        names = self.source.signature.parameters
        self._references = {name for name in names if self.source.annotation(name) is Ref}
        functools.update_wrapper(self, function)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        builder = current()
        call = self.source.signature.bind(*args, **kwargs)
        call.apply_defaults()
        frame = Frame(self.source)
        for name, value in call.arguments.items():
            if name in self._references and not isinstance(value, Region):
                call.arguments[name] = _reference(name, value)
                frame.adopt(name, call.arguments[name])
            else:
                call.arguments[name] = frame.bind(name, value)
        caller = builder.location, builder.accesses_before
        # Python has called it, whichever argument of a `T.if_then_else` is chosen.
        with builder.guarded(None), builder.state(Loans).suspended():
            result = self.source.traceable(frame)(*call.args, **call.kwargs)
        builder.location, builder.accesses_before = caller
        return result


def _reference(name: str, value: object) -> Variable:
    if not isinstance(value, Element):
        raise refusal(f"the T.Ref parameter {name} needs a variable or an element, not {value!r}")
    variable = Variable(value.buffer, value.subscripts)
    variable.made_at = 0
    return variable
