"""The compiler, under the names that TileLang gives it."""

from tile.compiler import lower
from tile.engine import param
from tile.unsupported import placeholders

__all__ = ["lower", "param"]
__getattr__ = placeholders(__name__)
