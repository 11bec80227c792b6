"""Edits IR at random, and runs it through each pass alone and through tile-translate.

    python test/python/generated/mutate_ir.py --seeds 0 40

The IR comes from the lit tests, and from every stage of the lowering of test/python/cases. A seed
is one batch of mutants. Each run must end in a diagnostic, or in IR that parses back and verifies.
What the checks accept, the rest of the lowering must too. Failing inputs are saved in --keep.
"""

import argparse
import collections
import os
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import ir_mutations

import tile.compat
from tile import _core

BIN = _core.runtime_library().parents[1] / "bin"
TESTS = Path(__file__).parents[2]
SPLIT = "\n// -----\n"
TARGETS = {"c": "c", "cuda": "cuda", "llvm": "llvmir", "nvvm": "ptx"}
# Hundreds of times what a batch takes, so that only a hang gets there.
LIMITS = ["prlimit", "--cpu=60", f"--data={4 << 30}", "--core=0"]
ENVIRONMENT = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
# Beyond this, IR costs more time and shows nothing more.
MOST_CHARACTERS = 30_000


def run(tool, text, *flags):
    command = [*LIMITS, BIN / tool, *flags]
    options = {"capture_output": True, "errors": "replace", "env": ENVIRONMENT}
    return subprocess.run(command, input=text, **options)


def opt(text, *flags):
    quiet = ["--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]
    return run("tile-opt", text, *quiet, *flags)


def list_passes():
    names = re.findall(
        r"^ +(--(?:tile-|convert-\w+-to-tile)[\w-]*)", opt("", "--list-passes").stdout, re.MULTILINE
    )
    return [name for name in names if name != "--tile-lower"]


def read_lit_tests():
    """Each function or module of the tests, with the aliases that it may need."""
    for path in sorted(TESTS.glob("**/*.mlir")):
        for chunk in path.read_text().split(SPLIT):
            chunk = re.sub(r" *//.*\n", "\n", chunk)
            aliases = "".join(re.findall(r"^[#!].*\n", chunk, re.MULTILINE))
            for top in re.findall(r"^(?:func|module|gpu).*?\n\}", chunk, re.MULTILINE | re.DOTALL):
                yield re.sub(r"\n+", "\n", aliases + top)


def read_stages(rng):
    """One case's IR, and the same after each pass that changes it."""
    cases = [p for p in sorted(TESTS.glob("python/cases/*/*.py")) if "program(" in p.read_text()]
    text = str(runpy.run_path(str(rng.choice(cases)))["program"]())
    flags = ["--mlir-print-ir-after-all", "--mlir-print-ir-after-change"]
    dumps = opt(text, f"--tile-lower=target={rng.choice(list(TARGETS))}", *flags).stderr
    return [text, *re.split(r"// -----// .*\n", dumps)[1:]]


class Campaign:
    def __init__(self, keep):
        self.keep, self.counts = keep, collections.Counter()

    def report(self, symptom, text, flags):
        self.counts["faults"] += 1
        path = self.keep / f"{self.seed}-{self.counts['faults']}.mlir"
        self.keep.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        print(f"{path} {' '.join(flags)}: {symptom}", flush=True)

    def survives(self, done, text, flags):
        if done.returncode not in (0, 1) or "LLVM ERROR" in done.stderr:
            reason = re.search(r"Assertion.*|LLVM ERROR.*|UNREACHABLE.*", done.stderr)
            self.report(reason[0] if reason else f"ended with {done.returncode}", text, flags)
        elif done.returncode == 1 and "error" not in done.stderr:
            self.report("failed without saying why", text, flags)
        else:
            return True
        return False

    def transform(self, texts, *flags):
        """What tile-opt makes of each text, which is empty if it is refused. None is a fault."""
        if not texts:
            return []
        done = opt(SPLIT.join(texts), "--split-input-file", *flags)
        if len(texts) == 1:
            return [done.stdout.strip() if self.survives(done, texts[0], flags) else None]
        outputs = [output.strip() for output in done.stdout.split(SPLIT.strip())]
        if len(outputs) == len(texts) and done.stderr.count("error:") >= outputs.count(""):
            return outputs
        half, faults = len(texts) // 2, self.counts["faults"]
        first = self.transform(texts[:half], *flags)
        # One fault of a pass is enough for a batch, and finding each costs many runs.
        if self.counts["faults"] > faults:
            return first + [None] * (len(texts) - half)
        return first + self.transform(texts[half:], *flags)

    def check(self, texts, *flags):
        """Runs passes without MLIR's verifier, so that its complaints do not pass for theirs."""
        outputs = self.transform(texts, "--verify-each=false", *flags)
        self.counts["runs of a pass"] += len(texts)
        changed = [
            (old, new) for old, new in zip(texts, outputs, strict=True) if new and new != old
        ]
        again = self.transform([new for _, new in changed])
        for (old, new), parsed in zip(changed, again, strict=True):
            if parsed == "":
                self.report("left invalid IR: " + first_error(opt(new).stderr), old, flags)
        return outputs

    def lower(self, texts, target):
        """As Python does, which tells our failures from the author's."""
        flag = f"--tile-lower=target={target}"
        for text, lowered in zip(texts, self.check(texts, flag), strict=True):
            if lowered:
                # Beside a host compiler's code, the result is for that compiler to finish.
                self.translate(lowered, must_succeed="tile.target" in lowered)
            elif lowered == "":
                try:
                    _core.Compilation(text, target, "", "", verify_each=True).lowered_ir()
                except tile.TileError as error:
                    if "a bug in Tile" in str(error):
                        Path(re.search(r"--run-reproducer (\S+)", str(error))[1]).unlink()
                        self.report("our bug: " + first_error(str(error)), text, [flag])

    def translate(self, text, must_succeed=False):
        target = re.search(r"#tile\.target<(?:kind = )?(\w+)", text)
        flag = f"--tile-to-{TARGETS[target[1] if target else 'c']}"
        done = run("tile-translate", text, flag)
        self.counts["translations"] += 1
        if self.survives(done, text, [flag]) and must_succeed and done.returncode:
            self.report("not printed: " + first_error(done.stderr), text, [flag])

    def run_seed(self, seed, tests, passes):
        self.seed, rng = seed, random.Random(seed)
        stages = [text for text in read_stages(rng) if len(text) < MOST_CHARACTERS]
        originals = [*rng.sample(tests, 120), *rng.choices(stages, k=20), *stages[:1] * 10]
        mutants = [ir_mutations.mutate(text, rng) for text in originals for _ in range(3)]
        valid = [text for text in dict.fromkeys(self.transform(mutants)) if text]
        self.counts.update({"mutants": len(mutants), "that verify": len(valid)})
        target = rng.choice(list(TARGETS))
        for flag in passes:
            self.check(valid, flag)
        self.lower([text for text in valid if is_source(text)], target)
        # Each takes a process of its own.
        for text in [text for text in valid if "tile.target" in text][:: len(valid) // 20 + 1]:
            self.translate(text)


def is_source(text):
    """Whether an author could have written `text`: it has none of what lowering adds."""
    # An inner module is a host compiler's, which the lowering leaves alone.
    foreign = r"tile\.target|\n +module"
    return "tile.kernel" in text and not re.search(foreign, text)


def first_error(log):
    return log.partition("error: ")[2].partition("\n")[0]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 1], metavar=("FIRST", "LIMIT"))
    parser.add_argument("--keep", type=Path, default=Path("build/mutants"))
    args = parser.parse_args()
    tile.compat.install()
    campaign, passes = Campaign(args.keep), list_passes()
    tests = [text for text in read_lit_tests() if len(text) < MOST_CHARACTERS]
    for seed in range(*args.seeds):
        campaign.run_seed(seed, tests, passes)
    campaign.counts.update({"passes": len(passes), "faults": 0})
    print(", ".join(f"{count} {what}" for what, count in campaign.counts.items()))
    return 1 if campaign.counts["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
