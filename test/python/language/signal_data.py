"""What the tests of signalling kernels share."""

import numpy as np


def numbers(shape, dtype="int32"):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected)
