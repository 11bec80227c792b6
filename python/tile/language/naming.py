"""Gives functions and their parameters the names that their callers know."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def named(name: str, doc: str) -> Callable[[_Function], _Function]:
    """For a function that another made. Python quotes the name when a call is wrong."""

    def rename(function: _Function) -> _Function:
        function.__name__ = function.__qualname__ = name
        function.__doc__ = doc
        return function

    return rename


def also_takes(**aliases: str) -> Callable[[_Function], _Function]:
    """Accepts other keywords for a function's parameters: `also_takes(lhs="a")`."""

    def extend(function: _Function) -> _Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            for alias, name in aliases.items():
                if alias in kwargs and name not in kwargs:
                    kwargs[name] = kwargs.pop(alias)
            return function(*args, **kwargs)

        return cast(_Function, call)

    return extend
