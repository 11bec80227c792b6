"""Compiles random kernels, and compares their results with plain Python's for the same text.

    python test/python/generated/fuzz.py --targets llvm c --seeds 0 10000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets cuda nvvm --seeds 0 2000

A program that fails is shrunk, and printed.
"""

import argparse
import contextlib
import copy
import importlib
import multiprocessing
import os
import runpy
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import plain_python
from program_writer import BLOCKS
from thread_programs import ThreadProgram
from tile_programs import TileProgram

import tile
import tile.runtime.cuda

SCALARS = (3, 0)


def generate(seed):
    program = (ThreadProgram if seed % 3 == 0 else TileProgram)(seed)
    program.is_dynamic = program.chance(0.25)
    return program


def kernel_text(program, tensors):
    def declare(name, tensor):
        sizes = [str(size) for size in tensor.shape]
        if program.is_dynamic and name in program.inputs:
            sizes = [f"T.dynamic('{name}{dim}')" for dim in range(tensor.ndim)]
        return f"{name}: T.Tensor([{', '.join(sizes)}], '{tensor.dtype}')"

    header = [
        "import tile.language as T",
        "def among(first, last):",
        "    return T.And(T.get_thread_binding() >= first, T.get_thread_binding() < last)",
        "@T.prim_func",
        f"def main({', '.join(declare(*item) for item in tensors.items())}, n: T.int32):",
        f"    with T.Kernel({BLOCKS}, threads={program.threads}) as bx:",
    ]
    body = [" " * 8 + line for line in program.lines if line.strip() != "yield"]
    return "\n".join(header + body)


def make_tensors(program):
    rng = np.random.default_rng(0)
    tensors = {name: np.zeros(*output) for name, output in program.outputs.items()}
    for name, (shape, dtype) in program.inputs.items():
        tensors[name] = rng.integers(-20, 21, shape).astype(dtype)
    return tensors


def check(program, targets):
    """Raises if a target refuses the program or gives another result."""
    start = make_tensors(program)
    expected = {n: plain_python.run(program, start, n) for n in SCALARS}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(kernel_text(program, start))
        function = runpy.run_path(str(path))["main"]
    for target in targets:
        kernel = tile.compile(function, target=target)
        for n in SCALARS:
            tensors = {name: tensor.copy() for name, tensor in start.items()}
            kernel(*tensors.values(), n)
            for name, tensor in tensors.items():
                assert np.array_equal(tensor.astype(np.float64), expected[n][name]), (
                    f"{name} is wrong on {target}, for n={n}"
                )


def describe_failure(program, targets):
    try:
        check(program, targets)
    except (AssertionError, tile.TileError) as error:
        return f"{type(error).__name__}: {error}"
    return None


class Worker:
    """Checks programs in another process, so that a crash is a failure like any other."""

    def __init__(self, targets):
        self.targets, self.pool = targets, None

    def failure_of(self, program):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return self.pool.submit(describe_failure, program, self.targets).result()
        except BrokenProcessPool:
            self.pool = None
            return "Crash: the compiler or the kernel ended its process"


def shrink(program, failure, worker):
    """Drops each statement without which the program fails in the same way."""

    def indent(line):
        return len(line) - len(line.lstrip())

    for start in reversed(range(program.prologue, len(program.lines))):
        lines, end = program.lines, start + 1
        if any(word in lines[start] for word in ("yield", "T.copy(F[", "T.reshape")):
            continue  # Without these the program would have no one meaning.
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
        program = generate(seed)
        if failure := worker.failure_of(program):
            failures += 1
            print(f"seed {seed}: {failure}", flush=True)
            if not args.no_shrink:
                program = shrink(program, failure, worker)
                print(kernel_text(program, make_tensors(program)), flush=True)
    if worker.pool:
        worker.pool.shutdown()
    print(f"{len(seeds) - failures} of {len(seeds)} programs agree on {', '.join(args.targets)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
