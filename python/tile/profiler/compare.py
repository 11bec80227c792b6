"""Compares results from NumPy and torch."""

from typing import Any

import numpy as np

from tile.tensors import as_array, is_torch


def as_list(results: Any) -> list[Any]:
    """What a function returned, as a list of its results."""
    if results is None:
        return []
    return list(results) if isinstance(results, list | tuple) else [results]


def as_numbers(value: Any) -> Any:
    """A NumPy array. Integers stay exact, and narrow floats become float32, which holds them."""
    value = as_array(value)
    if is_torch(value):
        value = value.detach().cpu()
        is_narrow = value.is_floating_point() and value.element_size() < 4
        value = (value.float() if is_narrow else value).numpy()
    array = np.asarray(value)
    if array.dtype.kind in "biu":
        return array.view(np.uint8) != 0 if array.dtype == bool else array
    return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)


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
    ours, theirs = as_numbers(actual), as_numbers(expected)
    if ours.shape != theirs.shape:
        raise AssertionError(f"{name} has shape {ours.shape}, but {theirs.shape} was expected")
    if ours.dtype.kind == theirs.dtype.kind != "f" and not (rtol or atol):
        wrong = ours != theirs
    else:
        # Integers would wrap as they are subtracted.
        floats = theirs if theirs.dtype.kind == "f" else theirs.astype(np.float64)
        with np.errstate(all="ignore"):
            wrong = ~np.isclose(ours, floats, rtol, atol, equal_nan)
    count = int(np.count_nonzero(wrong))
    if count > int(ours.size * max_mismatched_ratio):
        first = tuple(map(int, np.unravel_index(np.argmax(wrong), ours.shape)))
        raise AssertionError(
            f"{name} differs in {count} of {ours.size} elements (rtol {rtol:g}, atol {atol:g}); "
            f"at {list(first)} it is {ours[first]}, but {theirs[first]} was expected"
        )
