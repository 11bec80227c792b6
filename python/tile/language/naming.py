"""Gives a function that another function made the name that its callers know."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def named(name: str, doc: str) -> Callable[[_Function], _Function]:
    """Python quotes that name when a call has the wrong arguments."""

    def rename(function: _Function) -> _Function:
        function.__name__ = function.__qualname__ = name
        function.__doc__ = doc
        return function

    return rename
