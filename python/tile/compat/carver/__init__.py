"""Of TileLang's `carver`, only what describes the GPU."""
