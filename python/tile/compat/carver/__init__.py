"""Of TileLang's `carver`, only what describes the GPU."""

from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)
