"""Times kernels and checks them against a reference."""

from tile.profiler.bench import do_bench
from tile.profiler.compare import assert_close
from tile.profiler.profiler import Profiler
from tile.supply import TensorSupplyType
from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)

__all__ = ["Profiler", "TensorSupplyType", "assert_close", "do_bench"]
