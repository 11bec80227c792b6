"""Compiles a workload with TileLang, and reads from its host code how to launch it."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import tilelang
from tilelang import tvm
from tvm import tirx

from gpu_suite.build import Build
from gpu_suite.compilers import toolkit_version
from gpu_suite.store import Store
from gpu_suite.workload import Workload

_AXES = [f"{index}.{axis}" for index in ("blockIdx", "threadIdx") for axis in "xyz"]
_SHARED = "tirx.use_dyn_shared_memory"


def lower(work: Workload, size: str, arch: str) -> Any:
    target = tvm.target.Target({"kind": "cuda", "arch": arch})
    with tvm.transform.PassContext(opt_level=3, config=work.pass_configs), target:
        return tilelang.lower(work.trace(size), target=target)


def _to_ptx(source: str, arch: str, fast_math: bool, store: Store) -> str:
    """With the flags that TileLang gives nvcc."""
    command = ["nvcc", "-ptx", f"-arch={arch}", "-std=c++20", *["--use_fast_math"] * fast_math]
    key = source, command[:], tilelang.__version__, toolkit_version()
    command += [f"-I{tilelang.env.TILELANG_TEMPLATE_PATH}", f"-I{tilelang.env.CUTLASS_INCLUDE_DIR}"]

    def run() -> str:
        with tempfile.NamedTemporaryFile(suffix=".ptx") as ptx:
            arguments = ["-w", "-x", "cu", "-", "-o", ptx.name]
            subprocess.run(command + arguments, input=source, text=True, check=True)
            return Path(ptx.name).read_text()

    return store.remember(key, run)


def _dynamic_sizes(work: Workload, size: str) -> dict[str, int]:
    inputs = work.make_inputs(size, "meta")
    return {
        extent.name: given
        for buffer in work.trace(size).buffer_map.values()
        if buffer.name in inputs
        for extent, given in zip(buffer.shape, inputs[buffer.name].shape, strict=True)
        if isinstance(extent, tirx.Var)
    }


def _host_calls(lowered: Any, callee: str) -> list[list[Any]]:
    nodes: list[Any] = []
    for host in lowered.host_mod.functions.values():
        tirx.stmt_functor.post_order_visit(host.body, nodes.append)
    calls = (list(node.args) for node in nodes if isinstance(node, tirx.Call) and node.args)
    return [operands for first, *operands in calls if getattr(first, "value", None) == callee]


def build(work: Workload, size: str, arch: str, store: Store) -> Build:
    lowered, sizes = lower(work, size, arch), _dynamic_sizes(work, size)

    def evaluate(expression: Any) -> int:
        unknowns = tirx.analysis.undefined_vars(expression)
        values = {each: tirx.const(sizes[each.name], each.dtype) for each in unknowns}
        return int(tvm.arith.Analyzer().simplify(tirx.stmt_functor.substitute(expression, values)))

    maps = {
        handle.name: {"tensor": tensor.name, "map": [*map(evaluate, [dtype, rank, *rest])]}
        for handle, dtype, rank, tensor, *rest in _host_calls(
            lowered, "__tvm_tensormap_create_tiled"
        )
    }

    def describe(parameter: Any, operand: Any) -> dict[str, Any]:
        if parameter.dtype == "handle":
            return maps.get(operand.name, {"tensor": operand.name})
        return {"number": sizes.get(operand.name, operand.name), "dtype": str(parameter.dtype)}

    ((symbol, kernel),) = lowered.device_mod.functions.items()
    (operands,) = _host_calls(lowered, symbol.name_hint)
    names, count = map(str, kernel.attrs["tirx.kernel_launch_params"]), len(kernel.params)
    launch = dict(zip(names, map(evaluate, operands[count:]), strict=True))
    if unknown := launch.keys() - {*_AXES, _SHARED}:
        raise ValueError(f"TileLang launches {work.kernel} with {unknown}, which a Build lacks")
    shape = [launch.get(axis, 1) for axis in _AXES]
    return Build(
        _to_ptx(lowered.kernel_source, arch, work.fast_math, store),
        symbol.name_hint,
        shape[:3],
        shape[3:],
        launch.get(_SHARED, 0),
        list(map(describe, kernel.params, operands)),
    )
