"""The benchmark's problems, in modules that match those of `kernels`."""

from types import ModuleType

from gpu_suite.workload import Workload
from gpu_suite.workloads import (
    attention,
    elementwise,
    hopper,
    indexing,
    norms,
    products,
    quantisation,
    reductions,
)


def _gather(*modules: ModuleType) -> dict[str, Workload]:
    found = (item for module in modules for item in vars(module).items())
    return {name: work for name, work in found if isinstance(work, Workload)}


#: For any GPU.
WORKLOADS = _gather(elementwise, indexing, norms, reductions, quantisation, products, attention)
HOPPER_WORKLOADS = _gather(hopper)
ALL_WORKLOADS = WORKLOADS | HOPPER_WORKLOADS
