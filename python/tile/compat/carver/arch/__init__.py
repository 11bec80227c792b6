"""Of TileLang's `carver.arch`, only what describes the GPU."""
