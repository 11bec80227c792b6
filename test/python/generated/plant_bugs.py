"""Shows that the random programs can fail, by putting one bug at a time into the compiler.

    python test/python/generated/plant_bugs.py
    python test/python/generated/plant_bugs.py tracing    # only in files whose path holds this

It edits this checkout and rebuilds it, and undoes both. Run nothing else there meanwhile.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import fuzz

ROOT = Path(__file__).parents[3]
SEEDS = 120


class Bug(NamedTuple):
    name: str
    target: str
    file: str
    right: str
    wrong: str

    @property
    def is_python(self):
        return self.file.endswith(".py")

    @property
    def path(self):
        return ROOT / ("python/tile" if self.is_python else "lib/Tile") / self.file

    @property
    def search(self):
        """The arguments with which `fuzz.py` should find it."""
        kinds = fuzz.PYTHON_MIXTURE if self.is_python else fuzz.MIXTURE
        return "--targets", self.target, "--kinds", *kinds


BUGS = [
    Bug(
        "the vectoriser stores the lanes that are masked off",
        "llvm",
        "CPU/Vectorize/Vectorize.cpp",
        "buildWrite(b, value, buffer, offset, mask);",
        "buildWrite(b, value, buffer, offset, Value());",
    ),
    Bug(
        "barrier placement forgets a loop's previous trip",
        "nvvm",
        "Transforms/InsertBarriers.cpp",
        "if (isa<scf::IfOp, PartitionOp>(op))\n    return pending;",
        "if (isa<scf::IfOp, PartitionOp, scf::ForOp>(op))\n    return pending;",
    ),
    Bug(
        "a tensor that threads share is `restrict`",
        "nvvm",
        "Analysis/Exclusive.cpp",
        "(synchronizes && written.contains(tensor))",
        "(synchronizes && false)",
    ),
    Bug(
        "two parallel loops of one layout are taken to give an element to one thread",
        "nvvm",
        "Analysis/Hazards.cpp",
        "return a.isReplicated() ||",
        "return true ||",
    ),
    Bug(
        "the trips of a loop are taken to touch different elements",
        "nvvm",
        "Analysis/Hazards.cpp",
        "haveSameOwner(analysis, first, trip, later, trip, isShared)",
        "getScope(first.storage) == Scope::Global",
    ),
    Bug(
        "atomics whose order matters get no barrier",
        "nvvm",
        "Analysis/Hazards.cpp",
        "if (!getLoop(lhs) && !getLoop(rhs))",
        "if (true)",
    ),
    Bug(
        "the pipeliner leaves one more copy in flight",
        "nvvm",
        "GPU/NVIDIA/LowerRings.cpp",
        "AsyncWaitOp::create(b, stages - 2);",
        "AsyncWaitOp::create(b, stages - 1);",
    ),
    Bug(
        "a load sees the stores between it and its first use",
        "llvm",
        "tracing/builder.py",
        "self.version += 1\n        return self._add(text, None)",
        "return self._add(text, None)",
    ),
    Bug(
        "a load sees a later atomic whose result is used",
        "llvm",
        "tracing/builder.py",
        "self.version += 1\n        self.accesses += 1",
        "self.accesses += 1",
    ),
]


def build(*bugs):
    if not all(bug.is_python for bug in bugs):
        subprocess.run(["ninja", "--quiet", "-C", ROOT / "build", "_core"], check=True)


def failures(search):
    """The first line of each."""
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "--no-shrink"]
    command += [*search, "--seeds", "0", str(SEEDS)]
    environment = {**os.environ, "TILE_SIMULATE": "1"}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout
    return [line for line in output.splitlines() if line.startswith("seed ")]


def is_found(bug):
    source = bug.path.read_text()
    try:
        bug.path.write_text(source.replace(bug.right, bug.wrong))
        build(bug)
        found = failures(bug.search)
    finally:
        bug.path.write_text(source)
        build(bug)
    print(
        f"{bug.name}: {len(found)} of {SEEDS} programs fail", *found[:1], sep="\n    ", flush=True
    )
    return bool(found)


def main():
    bugs = [bug for bug in BUGS if "".join(sys.argv[1:]) in bug.file]
    if not bugs:
        sys.exit("no bug is planted in such a file")
    for bug in bugs:
        if bug.path.read_text().count(bug.right) != 1:
            sys.exit(f"cannot plant '{bug.name}': {bug.file} must hold {bug.right!r} once")
    build(*bugs)
    if any(map(failures, {bug.search for bug in bugs})):
        sys.exit("programs fail before any bug is planted")
    return int(not all([is_found(bug) for bug in bugs]))  # noqa: C419 (each must run)


if __name__ == "__main__":
    sys.exit(main())
