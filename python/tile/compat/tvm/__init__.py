"""The few of TVM's names that TileLang kernels use."""

from tile.compat.tvm import tirx
from tile.tracing.dtypes import DType as DataType
from tile.unsupported import placeholders

__all__ = ["DataType", "tir", "tirx"]
__getattr__ = placeholders(__name__)

tir = tirx
