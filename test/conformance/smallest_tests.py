"""Runs each test function of a repository once, at its smallest size, and groups the failures.

    cd TileOPs
    PYTHONPATH=src:. tile run --no-gpu --arch sm_90a .../smallest_tests.py results.jsonl \
        tests/ops tests/kernels

Each function runs in a forked process. Those that the results file already holds are not run again.
The order is shuffled, so a run that stops early is a fair sample.
"""

import argparse
import collections
import hashlib
import importlib
import json
import math
import os
import re
import resource
import signal
import sys
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from tile import artifact

PASSED, SKIPPED = "passed", "skipped"


def measure(value):
    """The product of the whole numbers in a test's parameters."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return math.prod(map(measure, value))
    return max(value, 1) if type(value) is int else 1


def rank(item):
    """Cases that are expected to fail, or that tune, come last whatever their size."""
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    is_marked = any(map(item.get_closest_marker, ("skip", "xfail")))
    return is_marked, bool(parameters.get("tune")), measure(parameters)


def find_cause(message):
    """The first line of a message, without what differs between tests."""
    line = message.strip().partition("\n")[0]
    line = re.sub(r"\S+\.py:\d+(:\d+)?: error: ", "", line)
    return re.sub(r"(?<![\w.])\d[\d.e+-]*", "N", line)[:150]


def cpu_seconds():
    return sum(os.times()[:4])


def run_here(item, report):
    """`report` is given what is known so far, in case the process is then killed."""
    artifact.observers.append(lambda *_: report(compiles=True))
    for step in runtestprotocol(item, log=False):
        if step.failed:
            crash = getattr(step.longrepr, "reprcrash", None)
            message = crash.message if crash else str(step.longrepr)
            return report(cause=find_cause(message), message=message[:2000], place=str(crash)[:200])
        if step.skipped:
            return report(cause=SKIPPED, message=str(step.longrepr))
    return report(cause=PASSED)


def run_forked(item, seconds):
    reading, writing = os.pipe()
    started = cpu_seconds()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
            # A test that waits for ever takes no CPU time.
            signal.alarm(20 * seconds)
            run_here(item, lambda **facts: os.write(writing, f"{json.dumps(facts)}\n".encode()))
        finally:
            os._exit(0)
    os.close(writing)
    result = {"test": item.nodeid, "compiles": False}
    with open(reading) as pipe:
        for line in pipe:
            result |= json.loads(line)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    is_late = -status in (signal.SIGXCPU, signal.SIGALRM)
    result.setdefault("cause", "out of time" if is_late else f"ended with status {status}")
    return result | {"seconds": round(cpu_seconds() - started, 2)}


class Plugin:
    def __init__(self, options):
        self.options, self.functions = options, {}
        lines = options.results.read_text().splitlines() if options.results.exists() else []
        self.results = {each["test"].partition("[")[0]: each for each in map(json.loads, lines)}

    def is_due(self, name):
        if name not in self.results:
            return not self.options.again
        return self.options.again and re.search(self.options.again, self.results[name]["cause"])

    def pytest_runtestloop(self, session):
        for item in sorted(session.items, key=rank):
            self.functions.setdefault(item.nodeid.partition("[")[0], item)
        # Each process that calls a custom operator, or `torch.compile`, would import these.
        for module in ("torch._dynamo", "torch._inductor.compile_fx"):
            importlib.import_module(module)
        deadline = cpu_seconds() + self.options.budget
        for name in sorted(self.functions, key=lambda name: hashlib.sha1(name.encode()).digest()):
            if self.is_due(name) and cpu_seconds() < deadline:
                self.results[name] = run_forked(self.functions[name], self.options.seconds)
                with self.options.results.open("a") as file:
                    print(json.dumps(self.results[name]), file=file)
        return True

    def summarise(self):
        results = [each for name, each in self.results.items() if name in self.functions]
        causes = collections.defaultdict(list)
        for result in results:
            causes[result["cause"]].append(result["test"])
        compiling = sum(result["compiles"] for result in results)
        print(
            f"Of {len(self.functions)} functions, {len(results)} ran; {compiling} traced a kernel."
        )
        for cause, tests in sorted(causes.items(), key=lambda pair: -len(pair[1])):
            print(f"{len(tests):5} {cause}" + f"\n        {tests[0]}" * (cause != PASSED))
        return int(bool(causes.keys() - {PASSED, SKIPPED}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--seconds", type=int, default=60, help="the CPU time of each function; 60 by default")
    add("--budget", type=float, default=math.inf, help="start none after this much CPU time")
    add("--again", metavar="PATTERN", help="run only the functions whose cause matched this")
    add("results", type=Path, help="a file with a line of JSON for each function")
    add("arguments", nargs=argparse.REMAINDER, help="for pytest")
    plugin = Plugin(options := parser.parse_args())
    fixed = ["-qq", "--tb=short", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
    status = pytest.main([*fixed, *options.arguments], [plugin])
    return plugin.summarise() or status


if __name__ == "__main__":
    sys.exit(main())
