"""Integer arithmetic for choosing sizes."""

import operator
from typing import Any, SupportsIndex

from tile.language import ceildiv
from tile.tracing.expr import Expr


def cdiv(a: Any, b: Any) -> Any:
    """`a / b`, rounded up."""
    if isinstance(a, Expr) or isinstance(b, Expr):
        return ceildiv(a, b)
    # The sum of two NumPy integers could wrap too.
    return a // b + (a % b + b - 1) // b


def next_power_of_2(x: SupportsIndex) -> int:
    """The least power of two that is not below `x`."""
    return 1 << max(operator.index(x) - 1, 0).bit_length()
