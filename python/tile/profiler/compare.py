"""Compares results from NumPy and torch."""

from typing import Any

import numpy as np

from tile.tensors import as_array, is_torch


def as_list(results: Any) -> list[Any]:
    """What a function returned, as a list of its results."""
    if results is None:
        return []
    return list(results) if isinstance(results, list | tuple) else [results]


def _as_floats(value: Any) -> Any:
    """Narrow types are compared as float32, which holds them all and halves the memory."""
    value = as_array(value)
    if is_torch(value):
        value = value.detach().cpu()
        value = (value.float() if value.element_size() < 4 else value).numpy()
    array = np.asarray(value)
    is_narrow = array.itemsize < 4 or array.dtype == np.float32
    return array.astype(np.float32 if is_narrow else np.float64, copy=False)


def assert_close(
    actual: Any,
    expected: Any,
    rtol: float = 1e-2,
    atol: float = 1e-2,
    max_mismatched_ratio: float = 0.0,
    name: str = "the result",
    equal_nan: bool = True,
) -> None:
    """Raises `AssertionError` if more than that share of elements is beyond the tolerances."""
    ours, theirs = _as_floats(actual), _as_floats(expected)
    if ours.shape != theirs.shape:
        raise AssertionError(f"{name} has shape {ours.shape}, but {theirs.shape} was expected")
    with np.errstate(all="ignore"):
        wrong = ~np.isclose(ours, theirs, rtol, atol, equal_nan)
    count = int(np.count_nonzero(wrong))
    if count > int(ours.size * max_mismatched_ratio):
        first = tuple(map(int, np.unravel_index(np.argmax(wrong), ours.shape)))
        raise AssertionError(
            f"{name} differs in {count} of {ours.size} elements (rtol {rtol}, atol {atol}); "
            f"at {list(first)} it is {ours[first]}, but {theirs[first]} was expected"
        )
