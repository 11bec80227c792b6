"""Compiles random kernels, and compares their results with plain Python's for the same text.

    python test/python/generated/fuzz.py --targets llvm c --seeds 0 10000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets cuda nvvm --seeds 0 2000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets "cuda -arch=sm_120"
    python test/python/generated/fuzz.py --kinds python --seeds 0 20000

A program that fails is shrunk, and printed.
"""

import argparse
import collections
import copy
import functools
import importlib
import multiprocessing
import os
import re
import runpy
import signal
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

import added_waits
import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import plain_python
import stand_in
from grid_programs import GridProgram
from mutate_python import judge_refusal
from program_writer import NEEDED
from python_programs import DoubtfulProgram, PythonProgram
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
    "python": PythonProgram,
    "doubtful": DoubtfulProgram,
}
# Its length is prime, so that a choice of target by the seed meets every kind.
MIXTURE = ["threads", "tiles", "tensors"] * 4 + ["grids"]
PYTHON_MIXTURE = ["python", "python", "doubtful"]


def generate(seed, kinds=MIXTURE):
    program = KINDS[kinds[seed % len(kinds)]](seed)
    program.is_dynamic = program.chance(0.25)
    program.waits = None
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
    body = [line for line in program.lines if line.strip() != "yield"]
    if program.waits is not None:
        add = added_waits.KINDS[program.waits % len(added_waits.KINDS)]
        body = add(body, int(np.prod(program.threads)))
    lines = [
        "import tile.language as T",
        *program.definitions,
        *["@T.prim_func"] * (not program.allocated),
        f"def main({', '.join(parameters)}, n: T.int32):",
        *(f"    {name} = T.empty{tensors[name]}" for name in program.allocated),
        *(f"    {name} = T.alloc_global{type}" for name, type in program.workspace.items()),
        f"    with T.Kernel({program.blocks}, threads={program.threads}) as bx:",
        *(" " * 8 + line for line in body),
        *[f"    return {', '.join(program.allocated)}"] * bool(program.allocated),
    ]
    return "\n".join(lines)


def make_values(program):
    rng = np.random.default_rng(0)

    def draw(shape, dtype):
        if program.has_stand_in and "float" in dtype:
            return rng.normal(0, 3, shape)
        return plain_python.wrap(rng.integers(-20, 21, shape), dtype)

    values = {name: draw(*type) for name, type in program.inputs.items()}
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


class Meaningless(Exception):
    """Plain Python cannot run the program, as when shrinking has dropped a line that it needs."""


def run_model(program, start, n, in_place):
    try:
        if program.has_stand_in:
            return stand_in.run(program, kernel_text(program), start, n)
        return plain_python.run(program, start, n, in_place)
    except Exception as error:
        raise Meaningless(repr(error)) from error


def check(program, targets):
    """Raises unless every target gives the model's result. Gives the refusal, if tracing may."""
    start, types = make_values(program), program.inputs | program.outputs
    calls = [(n, False) for n in SCALARS[: 1 if program.is_elementwise else None]]
    if program.in_place and program.in_place[1] not in program.allocated:
        calls.append((SCALARS[0], True))
    model = functools.cache(functools.partial(run_model, program, start))
    model(*calls[0])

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
        try:
            function = runpy.run_path(str(path))["main"]
        except tile.TileError as error:
            if not program.may_be_refused:
                raise
            judge_refusal(error, path)
            return str(error)
        for target in targets:
            try:
                compare(function, target)
            except tile.TileError as error:
                # A few programs need more shared memory than sm_120 has. sm_100 has enough.
                if "of shared memory, but a block on sm_120" not in str(error):
                    raise
                compare(function, target.replace("sm_120", "sm_100"))
    return None


class Outcome(NamedTuple):
    #: "right", "refused", or the name of a failure.
    kind: str
    message: str = ""

    @property
    def gist(self):
        """What it shares with others of the same cause."""
        reason = self.message.partition("error: ")[2].partition("\n")[0]
        return self.kind, re.sub(r"'\w+'|\w*\d+", "_", reason)


def outcome_or_die(program, targets):
    signal.alarm(HANG_SECONDS)
    try:
        refusal = check(program, targets)
    except Exception as error:
        return Outcome(type(error).__name__, str(error))
    finally:
        signal.alarm(0)
    return Outcome("refused", refusal) if refusal else Outcome("right")


class Worker:
    """Checks programs in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, targets):
        self.targets, self.pool = targets, None

    def outcome_of(self, program):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return self.pool.submit(outcome_or_die, program, self.targets).result()
        except BrokenProcessPool:
            self.pool = None
            return Outcome("Crash", "the compiler or the kernel hung, or ended its process")


def shrink(program, failure, worker, part="lines"):
    """Drops each statement without which the program fails in the same way."""

    def indent(line):
        return len(line) - len(line.lstrip())

    first = program.prologue if part == "lines" else 0
    for start in reversed(range(first, len(getattr(program, part)))):
        lines, end = getattr(program, part), start + 1
        if lines[start].endswith(("yield", NEEDED)):
            continue
        while end < len(lines) and indent(lines[end]) > indent(lines[start]):
            end += 1
        shorter = copy.copy(program)
        setattr(shorter, part, lines[:start] + lines[end:])
        if worker.outcome_of(shorter).gist == failure.gist:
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
        os.environ["TILE_SIMULATE"] = "1"
        tile.runtime.cuda.SimulatedCall = importlib.import_module("real_gpu").BothCall
    os.environ["TILE_NUM_THREADS"] = "1"
    tile.disable_cache()
    warnings.simplefilter("ignore", tile.TileWarning)
    worker, seeds = Worker(args.targets), range(*args.seeds)
    failures, refusals = 0, collections.Counter()
    for seed in seeds:
        program = generate(seed, args.kinds)
        outcome = worker.outcome_of(program)
        if outcome.kind == "refused":
            refusals[outcome.gist[1]] += 1
        elif outcome.kind != "right":
            failures += 1
            print(f"seed {seed}: {outcome.kind}: {outcome.message}", flush=True)
            if not args.no_shrink:
                for part in ("lines", "definitions"):
                    program = shrink(program, outcome, worker, part)
                print(kernel_text(program), flush=True)
    if worker.pool:
        worker.pool.shutdown()
    for reason, count in refusals.most_common():
        print(f"{count:5} refused: {reason}")
    print(
        f"{len(seeds) - failures - refusals.total()} of {len(seeds)} programs agree on "
        f"{', '.join(args.targets)}, {refusals.total()} are refused, and {failures} fail"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
