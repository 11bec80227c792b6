"""The compiler, under the names that TileLang gives it."""

from tile.compat.engine import param
from tile.compiler import lower
from tile.unsupported import placeholders

__all__ = ["lower", "param"]
__getattr__ = placeholders(__name__)
