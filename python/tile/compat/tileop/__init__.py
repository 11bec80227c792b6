"""TileLang's package of tile operations, of which kernels use only the policy of a product."""

from tile.compat.tileop import base
from tile.compat.tileop.base import GemmWarpPolicy

__all__ = ["GemmWarpPolicy", "base"]
