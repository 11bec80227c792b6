"""The GPU kit's own code. `pack` writes the kit, and the rest runs from it."""
