"""Where TileLang keeps `T.GemmWarpPolicy`."""

from tile.language import GemmWarpPolicy

__all__ = ["GemmWarpPolicy"]
