"""Of TileLang's `contrib`, only what describes the GPU."""
