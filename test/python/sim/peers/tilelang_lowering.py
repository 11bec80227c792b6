"""Lowers a program with TileLang and no GPU, and reads its launches from its host code."""

import subprocess
import tempfile
from pathlib import Path

import tilelang
from tilelang import tvm
from tilelang.contrib import nvcc
from tvm import tirx


class NotCompiled(Exception):
    """TileLang itself refuses the kernel."""


def lower(func, arch, pass_configs):
    target = tvm.target.Target({"kind": "cuda", "arch": arch})
    try:
        with tvm.transform.PassContext(opt_level=3, config=pass_configs), target:
            return tilelang.lower(func, target=target)
    except Exception as error:
        raise NotCompiled(str(error)) from error


def compile_to_ptx(source, arch, fast_math=False):
    command = [nvcc.get_nvcc_compiler(), "-ptx", f"-arch={arch}", "-std=c++20", "-lineinfo"]
    command += ["-I", tilelang.env.TILELANG_TEMPLATE_PATH, "-I", tilelang.env.CUTLASS_INCLUDE_DIR]
    command += ["--use_fast_math"] * fast_math + ["-x", "cu", "-", "-o"]
    # For sm_90a, nvcc reads its output back, so that cannot be a pipe.
    with tempfile.NamedTemporaryFile(suffix=".ptx") as ptx:
        done = subprocess.run([*command, ptx.name], input=source, capture_output=True, text=True)
        if done.returncode:
            raise NotCompiled(done.stderr)
        return Path(ptx.name).read_text()


def evaluate(expression, values):
    """An integer expression over named sizes. Lowering makes new variables of the same names."""
    known = {
        variable: tirx.const(int(values[variable.name]), variable.dtype)
        for variable in tirx.analysis.undefined_vars(expression)
    }
    return int(tvm.arith.Analyzer().simplify(tirx.stmt_functor.substitute(expression, known)))


def describe_launches(lowered, values):
    """Each as `launches.run` takes it, but for its PTX. `values` has the sizes and the scalars."""
    nodes, maps = [], {}
    for host in lowered.host_mod.functions.values():
        tirx.stmt_functor.post_order_visit(host.body, nodes.append)
    kernels = {name.name_hint: f for name, f in lowered.device_mod.functions.items()}

    def describe(parameter, operand):
        if parameter.dtype == "handle":
            return maps.get(operand.name, {"tensor": operand.name})
        return {"number": values[operand.name], "dtype": str(parameter.dtype)}

    for first, *operands in (n.args for n in nodes if isinstance(n, tirx.Call) and n.args):
        callee = getattr(first, "value", None)
        if callee == "__tvm_tensormap_create_tiled":
            handle, dtype, rank, tensor, *rest = operands
            fields = [evaluate(field, values) for field in (dtype, rank, *rest)]
            maps[handle.name] = {"tensor": tensor.name, "map": fields}
        elif callee in kernels:
            kernel = kernels[callee]
            names = map(str, kernel.attrs["tirx.kernel_launch_params"])
            given = zip(names, operands[len(kernel.params) :])  # noqa: B905
            sizes = {key: evaluate(size, values) for key, size in given}
            yield {
                "entry": callee,
                "grid": [sizes.get(f"blockIdx.{axis}", 1) for axis in "xyz"],
                "block": [sizes.get(f"threadIdx.{axis}", 1) for axis in "xyz"],
                "shared_bytes": sizes.get("tirx.use_dyn_shared_memory", 0),
                "parameters": list(map(describe, kernel.params, operands)),
            }
