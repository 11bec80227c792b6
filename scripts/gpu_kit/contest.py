"""The jobs of `time`: `python -m gpu_kit.contest compile|measure NAME...`.

Many can compile at once, which fills the disk caches and finds the kernels that crash or hang. One
then measures, with the machine to itself.
"""

import functools
import sys
from collections.abc import Callable

import torch
from gpu_suite.workloads import WORKLOADS

from gpu_kit import journal, machine
from gpu_kit.contestants import Contestant
from gpu_kit.journal import Journal, Reader, Record
from gpu_kit.stopwatch import time_on_device, time_on_host
from gpu_kit.timing import CONTESTANTS

_BROKEN = journal.FAILED, journal.CRASHED, journal.HUNG
_LIMITS = "nothing", "copy", "float16", "int8"


class Contest:
    def __init__(self) -> None:
        self._machine, self._journal = machine.find(), Journal.inherited()
        self._reader = Reader(self._journal.path)
        self._contestant = functools.cache(functools.partial(Contestant, machine=self._machine))

    def _do(self, tasks: dict[str, Callable[[], Record | None]]) -> None:
        left = self._journal.plan(tasks)
        for task in filter(left.__contains__, tasks):
            if not self._journal.attempt(task, tasks[task]):
                # If the failure has spoilt the context, this ends the process.
                self._machine.synchronize()

    def _labels(self, name: str, size: str) -> list[str]:
        """The contestants that nothing has been found wrong with."""
        broken = {r["task"] for r in self._reader.refresh().records if r["outcome"] in _BROKEN}
        return [label for label in CONTESTANTS if f"{name} {size} {label}" not in broken]

    def _run_once(self, label: str, name: str, size: str) -> None:
        inputs = WORKLOADS[name].make_inputs(size, self._machine.device)
        self._contestant(label, name, size).results(inputs)
        self._machine.synchronize()

    def _check(self, label: str, name: str, size: str) -> None:
        # With inputs of its own, it cannot find another's right results in recycled memory.
        work, seed = WORKLOADS[name], 1 + CONTESTANTS.index(label)
        inputs = work.make_inputs(size, self._machine.device, seed)
        expected = work.expect(inputs)
        work.check(self._contestant(label, name, size).results(inputs), expected)

    def _time(self, name: str, size: str) -> Record:
        work = WORKLOADS[name]
        inputs, constants = work.make_inputs(size, self._machine.device), work.constants(size)
        calls = {
            label: functools.partial(self._contestant(label, name, size).call, *inputs.values())
            for label in self._labels(name, size)
        }
        found = {
            "kernel": name,
            "size": size,
            "library": work.library,
            "bytes": work.bytes_moved(size),
            "operations": work.operations(**constants) if work.operations else 0,
            "rate": work.operands,
            "microseconds": time_on_device(calls, self._machine),
        }
        if size == "small":
            # Its launcher here is the kit's, not its own.
            calls.pop("TileLang", None)
            found["host_microseconds"] = time_on_host(calls, self._machine)
        return found

    def _find_limit(self, limit: str) -> Record:
        """Bytes or operations for each microsecond, on random data; or an empty interval's time."""
        size, count = self._machine.product_size, self._machine.copied_bytes
        with torch.device(self._machine.device):
            amount, call = 0, lambda: None
            if limit == "copy":
                source, copy = torch.randn(2, count // 4)
                amount, call = 2 * count, lambda: copy.copy_(source)
            elif limit == "float16":
                a, b = torch.randn(2, size, size).half()
                amount, call = 2 * size**3, lambda: a @ b
            elif limit == "int8":
                a, b = torch.randint(-128, 128, (2, size, size), dtype=torch.int8)
                amount, call = 2 * size**3, lambda: torch._int_mm(a, b.T)
        _, median, _ = time_on_device({limit: call}, self._machine)[limit]
        return {"limit": limit, "value": amount / median if amount else median}

    def compile(self, names: list[str]) -> None:
        self._do(
            {
                f"{name} {size} {label}": functools.partial(self._run_once, label, name, size)
                for name in names
                for size in reversed(self._machine.sizes)
                for label in CONTESTANTS
            }
        )

    def measure(self, names: list[str]) -> None:
        tasks = {f"limit {each}": functools.partial(self._find_limit, each) for each in _LIMITS}
        for size in self._machine.sizes:
            for name in names:
                for label in self._labels(name, size):
                    tasks[f"{name} {size} {label}"] = functools.partial(
                        self._check, label, name, size
                    )
                tasks[f"{name} {size}"] = functools.partial(self._time, name, size)
        self._do(tasks)


if __name__ == "__main__":
    getattr(Contest(), sys.argv[1])([name for name in sys.argv[2:] if name in WORKLOADS])
