"""A peer's kernel for one size, with all that a launch needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Build:
    ptx: str
    entry: str
    grid: list[int]
    block: list[int]
    shared_bytes: int
    #: Each is one of these:
    #:   {"tensor": NAME}, where a NAME of None is a null pointer
    #:   {"number": NAME or VALUE, "dtype": DTYPE}
    #:   {"tensor": NAME, "map": what `read_tensor_map` takes}
    parameters: list[dict[str, Any]]


class TensorMapFields(NamedTuple):
    """As CUDA's driver numbers them. Lists begin with the innermost dimension."""

    dtype: int
    sizes: list[int]
    #: In bytes.
    strides: list[int]
    box: list[int]
    steps: list[int]
    interleave: int
    swizzle: int
    promotion: int
    fill: int


def read_tensor_map(fields: list[int]) -> TensorMapFields:
    """`fields` is as TileLang's host code has it: a type, a rank, four lists and four modes."""
    dtype, rank, *rest = fields
    lists = (rest[i * rank : (i + 1) * rank] for i in range(4))
    return TensorMapFields(dtype, *lists, *rest[4 * rank :])


def number_for(parameter: dict[str, Any], arguments: dict[str, Any]) -> np.generic:
    number = parameter["number"]
    return np.dtype(parameter["dtype"]).type(arguments.get(number, number))
