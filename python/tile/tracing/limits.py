"""Sizes far above real use, at which tracing stops. `Tile/IR/Limits.h` holds the compiler's."""

# NumPy's limit too.
MOST_DIMENSIONS = 64
MOST_OPERATIONS = 100_000
# An expression may spell the same part twice, and it is then written once.
MOST_UNWRITTEN_EXPRESSIONS = 2 * MOST_OPERATIONS
# A `while` on Python values is unrolled, and taken to be endless after this many trips.
MOST_UNROLLED_TRIPS = 10_000
