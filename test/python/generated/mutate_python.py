"""Edits the kernels of test/python/cases at random, and judges what the compiler makes of them.

    python test/python/generated/mutate_python.py --seeds 0 4000
    python test/python/generated/mutate_python.py --seeds 0 200 --compare

A mutant must compile, or be refused at a line of its file in the language's terms. With --compare
the edits keep a kernel's meaning defined, and llvm must agree with nvvm on the simulator.
"""

import argparse
import ast
import collections
import contextlib
import difflib
import os
import random
import re
import resource
import runpy
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import numpy as np
import python_mutations

import tile
import tile.compat

CASES = [
    path
    for path in sorted(Path(__file__).parents[1].glob("cases/*/*.py"))
    if "def program(" in path.read_text()
]
TARGETS = ["c", "cuda", "c", "cuda", "llvm", "nvvm"]
PACKAGE = str(Path(tile.__file__).parent)
# Hundreds of times what a case takes, so that only a hang gets there.
CPU_SECONDS, BYTES = 60, 4 << 30
# How Python speaks of our functions and classes.
INTERNALS = re.compile(
    r"error: \w*(Error|Exception|Iteration)\b.*"
    r"('(Buffer|Region|Element|Variable|Value|Op|Const|Symbol|Parameter|DType|Serial|Kernel)'"
    r"|\(\) (missing|takes|got) )|_tile_|custom op"
)


class Fault(Exception):
    """What no input may lead to."""


def judge_refusal(error, path):
    message = str(error)
    if "a bug in Tile" in message:
        raise Fault(f"our bug: {message}")
    if not re.search(rf"{path.name}:\d+", message):
        raise Fault(f"no line: {message}")
    if INTERNALS.search(message):
        raise Fault(f"Python's words: {message}")


def compile_mutant(path, target):
    try:
        artifact = tile.lower(runpy.run_path(str(path))["program"](), target=target)
        assert artifact.generate() if target == "llvm" else artifact.kernel_source
    except tile.TileError as error:
        judge_refusal(error, path)
        return "refused"
    except Exception as error:
        # The Python around a kernel is the author's own, and fails as Python does.
        if traceback.extract_tb(error.__traceback__)[-1].filename.startswith(PACKAGE):
            raise
        return "failed outside its kernel"
    return "compiled"


def observe(path, target):
    """The arrays that the case's own check looks at, each with its tolerances."""
    seen = []

    def record(actual, _, *message, rtol=0, atol=0, **options):
        seen.append((np.array(actual, np.float64), rtol, atol))

    np.testing.assert_allclose = np.testing.assert_array_equal = record
    os.environ.update(TILE_DEFAULT_TARGET=target, TILE_SIMULATE="1")
    with contextlib.suppress(AssertionError):
        runpy.run_path(str(path))["check"]()
    return seen


def compare_mutant(path, _):
    try:
        results = [observe(path, target) for target in ("nvvm", "llvm")]
    except tile.TileError as error:
        judge_refusal(error, path)
        if "PTX line" in str(error):
            raise Fault(f"the simulator objects: {error}") from error
        return "refused"
    for (first, rtol, atol), (second, *_) in zip(*results, strict=True):
        # An edit may change the size of the results, and rounding errors grow with it.
        scale = np.abs(first[np.isfinite(first)]).max(initial=1)
        if not np.allclose(first, second, rtol, atol * scale, equal_nan=True):
            raise Fault(f"the targets disagree, by {np.nanmax(np.abs(first - second)):.3g}")
    return "agreed" if results[0] else "gave nothing to compare"


def in_child(function, *arguments):
    """What `function` returns in a process of its own, or the fault, which starts with '!'."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
        resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
        try:
            outcome = function(*arguments)
        except Fault as fault:
            outcome = f"!{fault}"
        except BaseException as error:
            outcome = f"!a traceback: {error!r}\n{traceback.format_exc(-3)}"
        os.write(writer, outcome.encode()[:4000])
        os._exit(0)
    os.close(writer)
    status = os.waitpid(child, 0)[1]
    with open(reader, errors="replace") as pipe:
        return pipe.read() if status == 0 else f"!ended by {signal.strsignal(status & 127)}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 100], metavar=("FIRST", "LIMIT"))
    parser.add_argument("--compare", action="store_true")
    args = parser.parse_args()
    mutate = python_mutations.vary if args.compare else python_mutations.slip
    judge = compare_mutant if args.compare else compile_mutant
    warnings.simplefilter("ignore")
    tile.compat.install()
    tile.disable_cache()
    os.environ.update(TILE_NUM_THREADS="1", TILE_VERIFY_EACH="1")
    for target in set(TARGETS):
        compile_mutant(CASES[0], target)  # So that no child imports anything.
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"], path = folder, Path(folder, "mutant.py")
        for seed in range(*args.seeds):
            rng = random.Random(seed)
            case, target = rng.choice(CASES), rng.choice(TARGETS)
            text = ast.unparse(ast.parse(case.read_text()))
            path.write_text(mutant := mutate(text, rng))
            outcome = in_child(judge, path, target)
            if outcome.startswith("!"):
                diff = difflib.unified_diff(text.split("\n"), mutant.split("\n"), n=0)
                print(f"seed {seed}, {case.stem} for {target}: {outcome[1:]}")
                print(*list(diff)[2:12], sep="\n", flush=True)
            counts["faults" if outcome.startswith("!") else outcome] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return 1 if counts["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
