"""The compiler, under the names that TileLang gives it."""

from tile.compat.engine import param
from tile.compiler import lower

__all__ = ["lower", "param"]
