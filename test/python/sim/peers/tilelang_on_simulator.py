"""Runs the `check()` of TileLang files with TileLang's own CUDA, on the simulator.

Runs in the peers' environment, with Tile on the path. It prints a line for each file, and exits
with the number that failed.
"""

import argparse
import functools
import runpy
import sys
import traceback
from pathlib import Path

import launches
import ml_dtypes  # noqa: F401 (gives NumPy the names of the narrow floats)
import numpy as np
import tilelang
from tilelang_lowering import NotCompiled, compile_to_ptx, describe_launches, evaluate, lower
from tvm import tirx

import tile.sim


class SimulatedKernel:
    """Stands in for the kernel object that TileLang would load onto a GPU."""

    def __init__(self, arch, func, out_idx, pass_configs, **_):
        self.func = func
        indices = [out_idx] if isinstance(out_idx, int) else out_idx or []
        self.outputs = [index % len(func.params) for index in indices]
        self.lowered = lower(func, arch, pass_configs)
        fast_math = (pass_configs or {}).get(tilelang.PassConfigKey.TL_ENABLE_FAST_MATH, False)
        self.ptx = compile_to_ptx(self.lowered.kernel_source, arch, bool(fast_math))

    def __call__(self, *args):
        values = self.bind(args)
        for launch in describe_launches(self.lowered, values):
            launches.run(launch | {"ptx": self.ptx}, values)
        results = [values[self.buffer(index).data.name] for index in self.outputs]
        return results[0] if len(results) == 1 else results or None

    def buffer(self, index):
        return self.func.buffer_map.get(self.func.params[index])

    def bind(self, args):
        """Maps the names of parameters and sizes to their values, allocating the outputs."""
        values = {}
        inputs = [index for index in range(len(self.func.params)) if index not in self.outputs]
        for index, arg in zip(inputs, args, strict=True):
            buffer = self.buffer(index)
            if buffer is None:
                values[self.func.params[index].name] = arg
                continue
            values[buffer.data.name] = arg
            steps = [stride // arg.itemsize for stride in arg.strides]
            for size, value in zip([*buffer.shape, *buffer.strides], [*arg.shape, *steps]):  # noqa: B905
                if isinstance(size, tirx.Var):
                    values[size.name] = value
        for buffer in map(self.buffer, self.outputs):
            shape = [evaluate(size, values) for size in buffer.shape]
            dtype = str(buffer.dtype) + "fn" * (buffer.dtype == "float8_e4m3")
            values[buffer.data.name] = np.empty(shape, dtype)
        return values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--arch", default="sm_80")
    parser.add_argument("--races", default="error", choices=["error", "warn", "ignore"])
    args = parser.parse_args()
    sys.modules["tilelang.jit"].cached = functools.partial(SimulatedKernel, args.arch)
    failures = 0
    for path in args.files:
        try:
            with tile.sim.options(races=args.races):
                runpy.run_path(str(path))["check"]()
            verdict = "ok"
        except NotCompiled as error:
            verdict = f"not compiled by TileLang: {str(error).strip().splitlines()[-1]}"
        except Exception:
            failures += 1
            verdict = "FAILED\n" + traceback.format_exc(limit=-2)
        print(f"{path.stem}: {verdict}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
