"""Runs a kernel's body once as Python and writes down what it does as tile IR.

`rewrite` turns the body's statements into calls on a `statements.Frame`. Operators and the names
of `tile.language` build the expression trees of `expr`, which the `builder` writes out when a
statement uses them. `program` wraps the text in a function.

Imports point one way, and nothing here imports the language. `x + y` and `T.float32(x)` are methods
of types that the arithmetic is itself built from, so `arithmetic` and `conversion` supply them.
"""

from tile.tracing import arithmetic as arithmetic
