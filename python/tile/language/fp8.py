"""Which 8-bit floats the machine has. CPUs and NVIDIA GPUs have the same."""

from typing import Any

from tile.errors import TileValueError
from tile.tracing.dtypes import DType
from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)


def determine_fp8_type(fp8_format: str = "e4m3", device: object = None) -> DType:
    """The dtype for the format "e4m3" or "e5m2"."""
    if fp8_format not in ("e4m3", "e5m2"):
        raise TileValueError(f'fp8_format must be "e4m3" or "e5m2", but is {fp8_format!r}')
    return DType(f"float8_{fp8_format}")


def determine_torch_fp8_type(fp8_format: str = "e4m3", device: object = None) -> Any:
    """The same, as torch's dtype."""
    return determine_fp8_type(fp8_format).as_torch()
