"""Of TileLang's `carver.arch`, only what describes the GPU."""

from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)
