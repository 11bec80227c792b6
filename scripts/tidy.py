"""Runs clang-tidy on the build's sources, or on those named, skipping any that passed before.

A result is remembered under a hash of the command, the checks, and the text of the file and of
every header of ours that it includes. Ninja knows those headers, so build first.

Most of a run goes into walking MLIR's headers, so a folder's files are checked together, as one
file that includes them all.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "tile-clang-tidy")
SOURCES = (".c", ".cpp")
TIDY = "clang-tidy-22"
CONFIG = ROOT / ".clang-tidy"
PRIVATE_NAME = re.compile(
    r"^(?:(?:static|constexpr|const|thread_local)\b[^(=;{]*?(\w+)(?:\(|\[|;| =)"
    r"|(?:struct|class|enum class|enum|using) (\w+) [:{=])",
    re.MULTILINE,
)


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_includes():
    """For each compiled source, itself and the files under ROOT that it read."""
    includes = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        paths = [os.path.normpath(BUILD / line.strip()) for line in record.splitlines()[1:]]
        files = sorted(Path(path) for path in paths if path.startswith(f"{ROOT}/"))
        includes.update((file, files) for file in files if file.suffix in SOURCES)
    return includes


@cache
def digest(file):
    # A precompiled header differs in each build, and holds only upstream's headers.
    skipped = file.suffix == ".pch" or file.name.startswith("cmake_pch") or not file.exists()
    return "" if skipped else hashlib.sha256(file.read_bytes()).hexdigest()


def read_flags():
    """For each source, its compiler's arguments, without those that name files of its own."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = tuple(words[1 : words.index("-o")])
    return flags


def make_batches(sources, flags):
    """Groups the sources that have one folder and one set of flags, and no name in common."""
    batches = []
    for source in sources:
        kind = source.parent, flags[source]
        names = {a or b for a, b in PRIVATE_NAME.findall(source.read_text())}
        batch = next((b for b in batches if b[0] == kind and not b[1] & names), None)
        if not batch:
            batches.append(batch := (kind, set(), []))
        batch[1].update(names)
        batch[2].append(source)
    return sorted((files for _, _, files in batches), key=len, reverse=True)


def check(batch, flags):
    """Prints the findings, and returns the files that are known to have none."""
    with tempfile.NamedTemporaryFile("w", suffix=batch[0].suffix) as whole:
        whole.writelines(f'#include "{source}"\n' for source in batch)
        whole.flush()
        command = [TIDY, "--quiet", f"--config-file={CONFIG}", whole.name, "--", *flags]
        done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if done.returncode == 0:
        return batch
    if len(batch) > 1 and "[clang-diagnostic-error]" in done.stdout:
        # Files that compile alone may still clash.
        half = len(batch) // 2
        return check(batch[:half], flags) + check(batch[half:], flags)
    print(done.stdout or done.stderr, flush=True)
    return []


def main():
    flags, includes = read_flags(), read_includes()
    ours = [ROOT / folder for folder in ("lib", "python", "test", "tools")]
    sources = [Path(name).resolve() for name in sys.argv[1:]] or [
        source
        for source in flags
        if source.suffix in SOURCES and any(map(source.is_relative_to, ours))
    ]
    version = output_of(TIDY, "--version").splitlines()[0]
    PASSED.mkdir(parents=True, exist_ok=True)

    def get_stamp(source):
        command = shlex.join(flags[source]).replace(str(ROOT), "")
        key = [version, command, *map(digest, [CONFIG, *includes.get(source, [])])]
        return PASSED / hashlib.sha256("\n".join(key).encode()).hexdigest()

    stamps = {source: get_stamp(source) for source in sources if source in includes}
    failed = {source for source in sources if not (source in stamps and stamps[source].exists())}

    def run(batch):
        for source in check(batch, flags[batch[0]]):
            failed.remove(source)
            if source in stamps:
                stamps[source].touch()

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, make_batches(sorted(failed), flags)))
    print(f"clang-tidy: {len(sources) - len(failed)} of {len(sources)} files passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
