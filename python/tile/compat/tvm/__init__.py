"""The few of TVM's names that TileLang kernels use."""

from tile import transform
from tile.compat.tvm import error, ir, target, tirx
from tile.compat.tvm.error import TVMError
from tile.tracing.dtypes import DType as DataType

__all__ = ["DataType", "TVMError", "error", "ir", "target", "tir", "tirx", "transform"]

tir = tirx
