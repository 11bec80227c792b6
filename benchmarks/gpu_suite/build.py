"""A peer's kernel for one size, with all that a launch needs."""

from dataclasses import dataclass
from typing import Any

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
    #:   {"tensor": NAME, "map": the integers that describe a tensor map of it}
    parameters: list[dict[str, Any]]


def number_for(parameter: dict[str, Any], arguments: dict[str, Any]) -> np.generic:
    number = parameter["number"]
    return np.dtype(parameter["dtype"]).type(arguments.get(number, number))
