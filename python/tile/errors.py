"""What Tile raises and warns with."""

from collections.abc import Sequence


class TileError(RuntimeError):
    """A refusal, at compile time or call time.

    Where a line of a kernel is to blame, the text holds `file.py:LINE` and quotes it.
    """


class TileValueError(TileError, ValueError):
    """A refusal that TileLang raises as a `ValueError`, such as a wrong count of arguments."""


class MissingValues(TileError):
    """A function cannot be traced without the compile-time values that `names` lists."""

    names: Sequence[str] = ()


class TileWarning(UserWarning):
    """Something in a kernel that compiles, but is probably a mistake."""
