"""Compiles random kernels, and compares their results with plain Python's for the same text.

    python test/python/generated/fuzz.py --targets llvm c --seeds 0 10000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets cuda nvvm --seeds 0 2000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets "cuda -arch=sm_120"

A program that fails is shrunk, and printed.
"""

import argparse
import contextlib
import copy
import functools
import importlib
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import plain_python
from grid_programs import GridProgram
from program_writer import NEEDED
from tensor_programs import TensorProgram
from thread_programs import ThreadProgram
from tile_programs import TileProgram

import tile
import tile.runtime.cuda

SCALARS = (3, 0)
HANG_SECONDS = 60
KINDS = {
    "tiles": TileProgram,
    "threads": ThreadProgram,
    "tensors": TensorProgram,
    "grids": GridProgram,
}
# Its length is prime, so that a choice of target by the seed meets every kind.
MIXTURE = ["threads", "tiles", "tensors"] * 4 + ["grids"]


def generate(seed, kinds=MIXTURE):
    program = KINDS[kinds[seed % len(kinds)]](seed)
    program.is_dynamic = program.chance(0.25)
    return program


def is_packed(dtype):
    return dtype.endswith("int4")


def kernel_text(program):
    def declare(name, shape, dtype):
        sizes = [str(size) for size in shape]
        if program.is_dynamic and name in program.inputs and not is_packed(dtype):
            sizes = [f"T.dynamic('{name}{dim}')" for dim in range(len(shape))]
        return f"{name}: T.Tensor([{', '.join(sizes)}], '{dtype}')"

    tensors = program.inputs | program.outputs
    parameters = [
        declare(name, *tensors[name]) for name in tensors if name not in program.allocated
    ]
    lines = [
        "import tile.language as T",
        "def among(first, last):",
        "    return T.And(T.get_thread_binding() >= first, T.get_thread_binding() < last)",
        *["@T.prim_func"] * (not program.allocated),
        f"def main({', '.join(parameters)}, n: T.int32):",
        *(f"    {name} = T.empty{tensors[name]}" for name in program.allocated),
        *(f"    {name} = T.alloc_global{type}" for name, type in program.workspace.items()),
        f"    with T.Kernel({program.blocks}, threads={program.threads}) as bx:",
        *(" " * 8 + line for line in program.lines if line.strip() != "yield"),
        *[f"    return {', '.join(program.allocated)}"] * bool(program.allocated),
    ]
    return "\n".join(lines)


def make_values(program):
    rng = np.random.default_rng(0)
    values = {
        name: plain_python.wrap(rng.integers(-20, 21, shape), dtype)
        for name, (shape, dtype) in program.inputs.items()
    }
    return values | {name: np.zeros(shape, int) for name, (shape, _) in program.outputs.items()}


def encode(values, dtype):
    """The tensor that holds `values`."""
    if is_packed(dtype):
        return (values[..., ::2] & 15 | values[..., 1::2] << 4).astype(np.uint8)
    return values.astype(dtype)


def call(kernel, program, start, n, in_place):
    """Gives every tensor after the call, or None if the kernel may not run in place."""
    types = program.inputs | program.outputs
    passed = [name for name in types if name not in program.allocated]
    tensors = {name: encode(start[name], types[name][1]) for name in passed}
    if in_place:
        source, dest = program.in_place
        tensors[dest] = tensors[source]
    try:
        results = kernel(*tensors.values(), n)
    except tile.TileError as error:
        if in_place and "overlap" in str(error):
            return None
        raise
    results = [results] if len(program.allocated) == 1 else results or []
    return tensors | dict(zip(program.allocated, results, strict=True))


def check(program, targets):
    """Raises if a target refuses the program or gives another result."""
    start, types = make_values(program), program.inputs | program.outputs
    calls = [(n, False) for n in SCALARS[: 1 if program.is_elementwise else None]]
    if program.in_place and program.in_place[1] not in program.allocated:
        calls.append((SCALARS[0], True))
    model = functools.cache(functools.partial(plain_python.run, program, start))

    def compare(function, target):
        kernel = (tile.jit if program.allocated else tile.compile)(function, target=target)
        for n, in_place in calls:
            for name, tensor in (call(kernel, program, start, n, in_place) or {}).items():
                expected = model(n, in_place)[name]
                if is_packed(dtype := types[name][1]):
                    expected = encode(expected, dtype)
                assert np.array_equal(tensor.astype(np.float64), expected), (
                    f"{name} is wrong on {target}, for n={n}{', in place' * in_place}"
                )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(kernel_text(program))
        function = runpy.run_path(str(path))["main"]
        for target in targets:
            try:
                compare(function, target)
            except tile.TileError as error:
                # A few programs need more shared memory than sm_120 has. sm_100 has enough.
                if "of shared memory, but a block on sm_120" not in str(error):
                    raise
                compare(function, target.replace("sm_120", "sm_100"))


def describe_failure(program, targets):
    try:
        check(program, targets)
    except (AssertionError, tile.TileError) as error:
        return f"{type(error).__name__}: {error}"
    return None


def describe_failure_or_die(program, targets):
    signal.alarm(HANG_SECONDS)
    try:
        return describe_failure(program, targets)
    finally:
        signal.alarm(0)


class Worker:
    """Checks programs in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, targets):
        self.targets, self.pool = targets, None

    def failure_of(self, program):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return self.pool.submit(describe_failure_or_die, program, self.targets).result()
        except BrokenProcessPool:
            self.pool = None
            return "Crash: the compiler or the kernel hung, or ended its process"


def shrink(program, failure, worker):
    """Drops each statement without which the program fails in the same way."""

    def indent(line):
        return len(line) - len(line.lstrip())

    for start in reversed(range(program.prologue, len(program.lines))):
        lines, end = program.lines, start + 1
        if lines[start].endswith(("yield", NEEDED)):
            continue
        while end < len(lines) and indent(lines[end]) > indent(lines[start]):
            end += 1
        shorter = copy.copy(program)
        shorter.lines = lines[:start] + lines[end:]
        with contextlib.suppress(NameError, SyntaxError):
            if (worker.failure_of(shorter) or "").partition(":")[0] == failure.partition(":")[0]:
                program = shorter
    return program


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--targets", nargs="+", default=["llvm"])
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 100], metavar=("FIRST", "LIMIT"))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=MIXTURE)
    parser.add_argument("--no-shrink", action="store_true", help="only list the failures")
    parser.add_argument("--gpu", action="store_true", help="repeat simulated calls on a real GPU")
    args = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1]))
    if args.gpu:
        tile.runtime.cuda.SimulatedCall = importlib.import_module("real_gpu").BothCall
    os.environ["TILE_NUM_THREADS"] = "1"
    tile.disable_cache()
    worker, seeds, failures = Worker(args.targets), range(*args.seeds), 0
    for seed in seeds:
        program = generate(seed, args.kinds)
        if failure := worker.failure_of(program):
            failures += 1
            print(f"seed {seed}: {failure}", flush=True)
            if not args.no_shrink:
                program = shrink(program, failure, worker)
                print(kernel_text(program), flush=True)
    if worker.pool:
        worker.pool.shutdown()
    print(f"{len(seeds) - failures} of {len(seeds)} programs agree on {', '.join(args.targets)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
