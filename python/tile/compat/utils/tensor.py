"""Making up and comparing torch tensors, under the names that TileLang gives them."""

import importlib
from collections.abc import Callable
from typing import Any

from tile.errors import TileValueError
from tile.profiler.compare import assert_close
from tile.profiler.profiler import runs_on_gpu
from tile.supply import Supply, TensorSupplyType
from tile.tracing.dtypes import DType

__all__ = [
    "TensorSupplyType",
    "fp8_remove_negative_zeros_",
    "get_tensor_supply",
    "is_float8_dtype",
    "map_torch_type",
    "torch_assert_close",
]


def map_torch_type(dtype: object) -> Any:
    importlib.import_module("torch")
    return DType(dtype).as_torch()


def is_float8_dtype(dtype: object) -> bool:
    return "float8" in str(dtype)


def fp8_remove_negative_zeros_(tensor: Any) -> None:
    """Turns each -0 of a torch tensor of 8-bit floats into +0, in place."""
    if not is_float8_dtype(tensor.dtype):
        raise TileValueError(f"expects a tensor of 8-bit floats, but got {tensor.dtype}")
    tensor.view(map_torch_type("uint8")).masked_fill_(tensor.float() == 0, 0)


def get_tensor_supply(
    supply_type: TensorSupplyType = TensorSupplyType.Integer,
) -> Callable[[Any], Any]:
    """A function that makes a torch tensor for one of a kernel's `params`."""
    importlib.import_module("torch")
    supply = Supply(supply_type, "cuda" if runs_on_gpu(None) else "cpu")

    def make(param: Any) -> Any:
        if None in param.shape:
            raise TileValueError(f"cannot make up {param.name}, because its shape is dynamic")
        return supply.tensor(param.shape, DType(param.dtype))

    return make


def torch_assert_close(
    tensor_a: Any,
    tensor_b: Any,
    rtol: float = 1e-2,
    atol: float = 1e-3,
    max_mismatched_ratio: float = 0.001,
    verbose: bool = False,
    equal_nan: bool = True,
    base_name: str = "the first tensor",
    **unchecked: object,
) -> None:
    """Compares shapes and values. TileLang's checks of device, dtype and layout are not made."""
    assert_close(tensor_a, tensor_b, rtol, atol, max_mismatched_ratio, base_name, equal_nan)
