"""Finds the compiler's form of an author's layout: digits of the thread's number."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

# A thread, and the indices of an element that it holds.
Holder = tuple[int, tuple[int, ...]]

# A radix, and the dimension and stride along which it steps. A stride of zero replicates.
_Digit = tuple[int, int, int]


def spell(holders: Sequence[Holder], count: int, threads: int) -> str:
    """The attribute for `count` elements, whose holders are in row-major order. It may be empty."""
    digits = _find_digits(dict(reversed(holders)), threads)
    if not digits or not _explains(digits, set(holders), count):
        return ""
    spelled = (
        f"{size} x d{dim} * {stride}" if stride else f"{size} x same"
        for size, dim, stride in digits
    )
    return f"{{tile.layout = #tile.layout<{', '.join(spelled)}>}}"


def _find_digits(first: dict[int, tuple[int, ...]], threads: int) -> list[_Digit]:
    """Guesses the digits from the first element of each thread."""
    if first.keys() != set(range(threads)):
        return []
    digits, weight = [], 1
    while weight < threads:
        step = first[weight]
        size = 2
        while size * weight < threads and first[size * weight] == tuple(size * n for n in step):
            size += 1
        digits.append((size, step.index(max(step)), max(step)))
        weight *= size
    return digits if weight == threads else []


def _explains(digits: list[_Digit], holders: set[Holder], count: int) -> bool:
    """Whether the digits make a valid layout that gives each element to just these threads."""
    moving = sorted((dim, stride, size) for size, dim, stride in digits if stride)
    for (dim, stride, size), (next_dim, next_stride, _) in itertools.pairwise(moving):
        if dim == next_dim and next_stride % (stride * size):
            return False
    for thread, point in holders:
        for size, dim, stride in digits:
            thread, digit = divmod(thread, size)
            if stride and point[dim] // stride % size != digit:
                return False
    return len(holders) == count * math.prod(size for size, _, stride in digits if not stride)
