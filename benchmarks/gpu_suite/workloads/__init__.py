"""The benchmark's problems, in modules that match those of `kernels`."""

from gpu_suite.workload import Workload
from gpu_suite.workloads import (
    attention,
    elementwise,
    indexing,
    norms,
    products,
    quantisation,
    reductions,
)

WORKLOADS: dict[str, Workload] = {
    name: work
    for module in (elementwise, indexing, norms, reductions, quantisation, products, attention)
    for name, work in vars(module).items()
    if isinstance(work, Workload)
}
