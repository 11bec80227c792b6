"""What TileLang's compiler raises, as what Tile's does."""

from tile.errors import TileError

__all__ = ["InternalError", "TVMError"]

InternalError = TVMError = TileError
