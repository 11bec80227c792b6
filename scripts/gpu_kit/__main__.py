"""Checks or times Tile on this machine's first GPU.

    python gpu-kit check    the tests, a sample of them under compute-sanitizer too
    python gpu-kit time     the benchmark's kernels, beside torch, cuBLAS, Triton and TileLang

Each goes on after a failure or a hung kernel. As it goes it writes COMMAND.md, a summary;
COMMAND.jsonl, every result; and COMMAND.log, what its processes printed.
"""

import argparse
import fnmatch
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from gpu_kit import check, summary, timing
from gpu_kit.installation import Installation
from gpu_kit.supervisor import Job, Supervisor

COMMANDS = {"check": check, "time": timing}


def main() -> int:
    parser = argparse.ArgumentParser(
        "python gpu-kit", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("command", choices=COMMANDS)
    add("--only", nargs="+", metavar="PATTERN", help="some of check's jobs, or of time's kernels")
    add("--results", type=Path, default=Path("gpu-results"), help="default: %(default)s")
    add("--minutes", type=float, default=7.5, help="when to stop (default: %(default)s)")
    add("--rehearse", action="store_true", help="with no GPU: the simulator is the driver")
    args = parser.parse_args()
    command, deadline = COMMANDS[args.command], time.monotonic() + 60 * args.minutes
    names = command.names()
    if unknown := [pattern for pattern in args.only or [] if not fnmatch.filter(names, pattern)]:
        parser.error(f"nothing is named {unknown[0]}; there are: {', '.join(names)}")
    names = [n for n in names if any(fnmatch.fnmatch(n, pattern) for pattern in args.only or "*")]

    # The jobs have sessions of their own, so they would outlive a signal that was not handled.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="gpu-kit-", ignore_cleanup_errors=True) as folder:
        installed = Installation(Path(folder), args.rehearse)
        installed.install()
        stem = args.results.resolve() / args.command
        supervisor = Supervisor(stem, installed.source / "test/python", command.summarise)
        supervisor.run([Job("machine", installed.module("machine"), 120)], 1, deadline)
        if summary.is_success(supervisor.report()):
            command.run(
                supervisor, installed, names, min(16, len(os.sched_getaffinity(0))), deadline
            )
    print(supervisor.summary.read_text())
    return not summary.is_success(supervisor.report())


if __name__ == "__main__":
    sys.exit(main())
