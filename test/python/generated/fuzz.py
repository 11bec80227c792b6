"""Compiles random kernels, and compares their results with plain Python's for the same text.

    python test/python/generated/fuzz.py --targets llvm c --seeds 0 10000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets cuda nvvm --seeds 0 2000
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets "cuda -arch=sm_120"
    TILE_SIMULATE=1 python test/python/generated/fuzz.py --targets "nvvm -arch=sm_90a" --ptxas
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

sys.path.append(str(Path(__file__).parents[1]))

import added_waits
import array_model
import hopper_code
import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import plain_python
import stand_in
from gemm_programs import GemmProgram
from grid_programs import GridProgram
from mutate_python import judge_refusal
from program_writer import NEEDED
from python_programs import DoubtfulProgram, PythonProgram
from tensor_programs import TensorProgram
from thread_programs import ThreadProgram
from tile_programs import TileProgram

import tile
import tile.runtime.cuda
import tile.sim
from tile.target import HOPPER

SCALARS = (3, 0)
HANG_SECONDS = 60
KINDS = {
    "tiles": TileProgram,
    "threads": ThreadProgram,
    "tensors": TensorProgram,
    "grids": GridProgram,
    "gemms": GemmProgram,
    "python": PythonProgram,
    "doubtful": DoubtfulProgram,
}
# Its length is prime, so that a choice of target by the seed meets every kind.
MIXTURE = ["threads", "tiles", "tensors"] * 4 + ["grids"]
HOPPER_MIXTURE = ["gemms", "threads", "gemms", "tiles", "gemms", "tensors"] * 2 + ["grids"]
PYTHON_MIXTURE = ["python", "python", "doubtful"]
#: What a kernel's PTX shows of its use of sm_90a.
INSTRUCTIONS = {
    "WGMMA": r"wgmma\.mma_async",
    "TMA loads": r"cp\.async\.bulk\.tensor\.\dd\.shared",
    "TMA stores": r"async\.bulk\.tensor\.\dd\.global",
    "multicast": r"multicast::cluster",
}
PRODUCER, PERSISTENT, FALLBACK = "a producer partition", "persistent blocks", "a fallback"
EITHER = "WGMMA or TMA"


def generate(seed, kinds=MIXTURE):
    program = KINDS[kinds[seed % len(kinds)]](seed)
    program.is_dynamic = program.chance(0.25)
    program.waits = None
    return program


def is_packed(dtype):
    return dtype.endswith("int4")


def kernel_text(program):
    def declare(name, shape, dtype):
        if name in program.storage:
            return f"{name}: {program.storage[name].declare(dtype)}"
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
        f"    with T.Kernel({program.blocks}, threads={program.threads}) as {program.block_names}:",
        *(" " * 8 + line for line in body),
        *[f"    return {', '.join(program.allocated)}"] * bool(program.allocated),
    ]
    return "\n".join(lines)


def make_values(program):
    rng, most = np.random.default_rng(0), program.magnitude

    def draw(shape, dtype):
        if program.has_stand_in and "float" in dtype:
            return rng.normal(0, 3, shape)
        return plain_python.wrap(rng.integers(-most, most + 1, shape), dtype)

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
    tensors |= {name: storage.place(tensors[name]) for name, storage in program.storage.items()}
    if in_place:
        source, dest = program.in_place
        tensors[dest] = tensors[source]
    try:
        with tile.sim.options(multiprocessors=program.multiprocessors):
            results = kernel(*tensors.values(), n)
    except tile.TileError as error:
        if in_place and "overlap" in str(error):
            return None
        raise
    for name, storage in program.storage.items():
        memory, expected = tensors[name].base, storage.place(tensors[name]).base
        assert memory.tobytes() == expected.tobytes(), f"what lies around {name} is overwritten"
    results = [results] if len(program.allocated) == 1 else results or []
    return tensors | dict(zip(program.allocated, results, strict=True))


class Meaningless(Exception):
    """Plain Python cannot run the program, as when shrinking has dropped a line that it needs."""


def run_model(program, start, n, in_place):
    try:
        if program.has_stand_in:
            return stand_in.run(program, kernel_text(program), start, n)
        model = array_model if program.has_array_model else plain_python
        return model.run(program, start, n, in_place)
    except Exception as error:
        raise Meaningless(repr(error)) from error


def find_features(program, modules):
    """What the latest call used of sm_90a. A second module means that it needed a fallback."""
    found = {name for name, pattern in INSTRUCTIONS.items() if re.search(pattern, modules[0])}
    if len(modules) > 1:
        found = found & {"WGMMA"} | {FALLBACK}
    elif bounds := re.search(r"\.(?:max|req)ntid ([\d, ]+)", modules[0]):
        threads = np.prod([int(extent) for extent in bounds[1].split(",")])
        found |= {PRODUCER} if threads > np.prod(program.threads) else set()
        warps = program.count_blocks() * -(-threads // 32)
        found |= {PERSISTENT} if tile.sim.last_report().warps < warps else set()
    return found | {EITHER} if found & set(INSTRUCTIONS) else found


def check(program, targets, runs_ptxas=False):
    """Raises unless every target gives the model's result, or tracing refuses where it may."""
    start, types = make_values(program), program.inputs | program.outputs
    calls = [(n, False) for n in SCALARS[: 1 if program.is_elementwise else None]]
    if program.in_place and program.in_place[1] not in program.allocated:
        calls.append((SCALARS[0], True))
    model = functools.cache(functools.partial(run_model, program, start))
    model(*calls[0])

    features = set()

    def compare(function, target):
        is_hopper = HOPPER in target
        if is_hopper and program.disabled:
            target += f" -disable={','.join(program.disabled)}"
        kernel = (tile.jit if program.allocated else tile.compile)(function, target=target)
        with hopper_code.loaded_modules() as modules:
            for n, in_place in calls:
                tensors = call(kernel, program, start, n, in_place) or {}
                for name, tensor in tensors.items():
                    expected = model(n, in_place)[name]
                    if is_packed(dtype := types[name][1]):
                        expected = encode(expected, dtype)
                    assert np.array_equal(tensor.astype(np.float64), expected), (
                        f"{name} is wrong on {target}, for n={n}{', in place' * in_place}"
                    )
                if is_hopper and modules and not in_place:
                    features.update(find_features(program, modules))
        for ptx in modules * (is_hopper and runs_ptxas):
            hopper_code.check_with_ptxas(ptx)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(kernel_text(program))
        try:
            function = runpy.run_path(str(path))["main"]
        except tile.TileError as error:
            if not program.may_be_refused:
                raise
            judge_refusal(error, path)
            return Outcome("refused", str(error))
        for target in targets:
            try:
                compare(function, target)
            except tile.TileError as error:
                # A few programs need more shared memory than sm_120 has. sm_100 has enough.
                if "of shared memory, but a block on sm_120" not in str(error):
                    raise
                compare(function, target.replace("sm_120", "sm_100"))
    return Outcome("right", features=frozenset(features))


class Outcome(NamedTuple):
    #: "right", "refused", or the name of a failure.
    kind: str
    message: str = ""
    #: What it used of sm_90a.
    features: frozenset = frozenset()

    @property
    def gist(self):
        """What it shares with others of the same cause."""
        reason = self.message.partition("error: ")[2].partition("\n")[0]
        return self.kind, re.sub(r"'\w+'|\w*\d+", "_", reason)


def outcome_or_die(program, targets, runs_ptxas):
    signal.alarm(HANG_SECONDS)
    try:
        return check(program, targets, runs_ptxas)
    except Exception as error:
        return Outcome(type(error).__name__, str(error))
    finally:
        signal.alarm(0)


class Worker:
    """Checks programs in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, targets, runs_ptxas):
        self.options, self.pool = (targets, runs_ptxas), None

    def outcome_of(self, program):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return self.pool.submit(outcome_or_die, program, *self.options).result()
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
    parser.add_argument("--kinds", nargs="+", choices=KINDS)
    parser.add_argument("--ptxas", action="store_true", help="fail on its messages C7500 to C7599")
    parser.add_argument("--no-shrink", action="store_true", help="only list the failures")
    parser.add_argument("--gpu", action="store_true", help="repeat simulated calls on a real GPU")
    args = parser.parse_args()
    is_hopper = any(HOPPER in target for target in args.targets)
    if args.ptxas and not is_hopper:
        parser.error(f"--ptxas needs a target with -arch={HOPPER}")
    kinds = args.kinds or (HOPPER_MIXTURE if is_hopper else MIXTURE)
    if args.gpu:
        os.environ["TILE_SIMULATE"] = "1"
        tile.runtime.cuda.SimulatedCall = importlib.import_module("real_gpu").BothCall
    os.environ.update(TILE_NUM_THREADS="1", TILE_VERIFY_EACH="1")
    tile.disable_cache()
    warnings.simplefilter("ignore", tile.TileWarning)
    worker, seeds = Worker(args.targets, args.ptxas), range(*args.seeds)
    failures, refusals, uses = 0, collections.Counter(), collections.Counter()
    for seed in seeds:
        program = generate(seed, kinds)
        outcome = worker.outcome_of(program)
        uses.update(outcome.features)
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
    for feature in [EITHER, *INSTRUCTIONS, PRODUCER, PERSISTENT, FALLBACK] * is_hopper:
        print(f"{uses[feature]:5} used {feature}")
    for reason, count in refusals.most_common():
        print(f"{count:5} refused: {reason}")
    print(
        f"{len(seeds) - failures - refusals.total()} of {len(seeds)} programs agree on "
        f"{', '.join(args.targets)}, {refusals.total()} are refused, and {failures} fail"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
