"""Helpers for the tests of kernels. The `requires_` decorators skip a test under pytest."""

import functools
import importlib.util
import operator
import random
import sys
from collections.abc import Callable
from typing import Any

from tile import no_gpu
from tile.compat.utils.device import describe_gpu
from tile.unsupported import placeholders

Decorator = Callable[[Any], Any]


def set_random_seed(seed: int = 42) -> None:
    """Seeds the generators of Python and NumPy, and that of torch if it has been imported."""
    import numpy

    random.seed(seed)
    numpy.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def main() -> None:
    """Runs the tests of the calling file with pytest, and exits with its status."""
    file = sys._getframe(1).f_code.co_filename
    sys.exit(importlib.import_module("pytest").main([file, *sys.argv[1:]]))


def _requires(holds: bool, what: str) -> Decorator:
    if holds or importlib.util.find_spec("pytest") is None:
        return lambda test: test
    skip: Decorator = importlib.import_module("pytest").mark.skip(reason=f"needs {what}")
    return skip


def requires_cuda(test: Any) -> Any:
    """Needs a GPU, or the stand-in of `tile run`."""
    torch = importlib.util.find_spec("torch") and importlib.import_module("torch")
    return _requires(bool(no_gpu.is_active or (torch and torch.cuda.is_available())), "a GPU")(test)


def requires_rocm(test: Any) -> Any:
    """Needs an AMD GPU, for which Tile has no target."""
    return _requires(False, "an AMD GPU")(test)


def requires_package(*packages: str) -> Decorator:
    return _requires(all(map(importlib.util.find_spec, packages)), ", ".join(packages))


def requires_cuda_compute_version(
    major_version: int, minor_version: int = 0, mode: str = "ge"
) -> Decorator:
    """Needs a GPU whose compute capability is "ge", "gt", "eq", "le" or "lt" this one."""
    gpu = describe_gpu()
    holds = getattr(operator, mode)((gpu.major, gpu.minor), (major_version, minor_version))
    skip = _requires(holds, f"a compute capability {mode} {major_version}.{minor_version}")
    return lambda test: requires_cuda(skip(test))


requires_cuda_compute_version_ge = functools.partial(requires_cuda_compute_version, mode="ge")
requires_cuda_compute_version_gt = functools.partial(requires_cuda_compute_version, mode="gt")
requires_cuda_compute_version_eq = functools.partial(requires_cuda_compute_version, mode="eq")
requires_cuda_compute_version_le = functools.partial(requires_cuda_compute_version, mode="le")
requires_cuda_compute_version_lt = functools.partial(requires_cuda_compute_version, mode="lt")


def _find_requirement(name: str) -> Decorator:
    """Any other `requires_` decorator asks for a machine or a back end that Tile does not have."""
    if not name.startswith("requires_"):
        raise KeyError(name)
    if "cuda" in name.removeprefix("requires_").split("_or_"):
        return requires_cuda
    return _requires(name == "requires_llvm", name.removeprefix("requires_"))


__getattr__ = placeholders(
    __name__, {"torch_assert_close": "tile.compat.utils.tensor"}, _find_requirement
)
