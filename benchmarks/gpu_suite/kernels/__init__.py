"""The kernels that both TileLang and Tile compile. Each function takes sizes, and gives a program.

A kernel with a dynamic size ignores the size that it is given. None is tuned for either compiler.
"""
