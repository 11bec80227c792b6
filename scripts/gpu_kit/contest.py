"""The jobs of `time`: `python -m gpu_kit.contest compile|measure|salvage NAME...`.

Many can compile at once, which fills the disk caches and finds the kernels that crash or hang. One
then measures, with the machine to itself. It times a workload's contestants together, so a fault
that shows only then loses all their times, and `salvage` times each of those alone.
"""

import functools
import os
import sys
import traceback
import zlib
from collections.abc import Callable

import torch
from gpu_suite.workloads import ALL_WORKLOADS, HOPPER_WORKLOADS

from gpu_kit import journal, machine
from gpu_kit.contestants import Contestant, find_labels
from gpu_kit.journal import Journal, Reader, Record
from gpu_kit.lineup import BASELINE, VARIANTS
from gpu_kit.stopwatch import time_on_device, time_on_host

Tasks = dict[str, Callable[[], Record | None]]

_LIMITS = "nothing", "copy", "float16", "int8"


class Contest:
    def __init__(self) -> None:
        self._machine, self._journal = machine.find(), Journal.inherited()
        self._reader = Reader(self._journal.path)
        self._contestant = functools.cache(functools.partial(Contestant, machine=self._machine))

    def _do(self, tasks: Tasks) -> None:
        left = self._journal.plan(tasks)
        for task in filter(left.__contains__, tasks):
            if not self._journal.attempt(task, tasks[task]):
                self._leave_if_spoilt()

    def _leave_if_spoilt(self) -> None:
        """The supervisor then starts a process with a new context."""
        try:
            self._machine.synchronize()
        except Exception:
            traceback.print_exc()
            # An orderly exit would wait for a hung kernel.
            os._exit(1)

    def _is_broken(self, task: str) -> bool:
        jobs = self._reader.refresh().jobs.values()
        return any(job[task]["outcome"] in journal.BROKEN for job in jobs if task in job)

    def _sound(self, labels: list[str], name: str, size: str) -> list[str]:
        """The contestants that nothing has been found wrong with."""
        return [label for label in labels if not self._is_broken(f"{name} {size} {label}")]

    def _labels(self, name: str, size: str) -> list[str]:
        return self._sound(find_labels(name, self._machine), name, size)

    def _variants(self, name: str, size: str) -> list[str]:
        is_varied = name in HOPPER_WORKLOADS and size == self._machine.sizes[0]
        return VARIANTS if is_varied else []

    def runnable(self, names: list[str]) -> list[str]:
        known = (name for name in names if name in ALL_WORKLOADS)
        return [name for name in known if self._machine.is_hopper or name not in HOPPER_WORKLOADS]

    def _run_once(self, label: str, name: str, size: str) -> None:
        inputs = ALL_WORKLOADS[name].make_inputs(size, self._machine.device)
        self._contestant(label, name, size).results(inputs)
        self._machine.synchronize()

    def _check(self, label: str, name: str, size: str) -> None:
        # With inputs of its own, it cannot find another's right results in recycled memory.
        work, seed = ALL_WORKLOADS[name], zlib.crc32(label.encode())
        inputs = work.make_inputs(size, self._machine.device, seed)
        expected = work.expect(inputs)
        results = self._contestant(label, name, size).results(inputs)
        self._machine.synchronize()
        work.check(results, expected)

    def _calls(self, labels: list[str], name: str, size: str) -> dict[str, Callable[[], object]]:
        inputs = ALL_WORKLOADS[name].make_inputs(size, self._machine.device)
        return {
            label: functools.partial(self._contestant(label, name, size).call, *inputs.values())
            for label in self._sound(labels, name, size)
        }

    def _time(self, labels: list[str], name: str, size: str) -> Record:
        work, calls = ALL_WORKLOADS[name], self._calls(labels, name, size)
        constants = work.constants(size)
        found = {
            "kernel": name,
            "size": size,
            "is_for_hopper": name in HOPPER_WORKLOADS,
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

    def _time_variant(self, label: str, name: str, size: str) -> Record | None:
        """Beside the baseline if that is sound. A feature with no part in the code has no times."""
        calls = self._calls([BASELINE, label], name, size)
        if label not in calls:
            return None
        sources = {self._contestant(each, name, size).call.kernel_source for each in calls}
        times = time_on_device(calls, self._machine) if len(sources) == len(calls) else {}
        return {"kernel": name, "variant": label, "both_ways": times}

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
            elif limit == "float8":
                (a, b), one = torch.randn(2, size, size).to(torch.float8_e4m3fn), torch.ones(1)
                options = {"out_dtype": torch.bfloat16, "use_fast_accum": True}
                amount, call = 2 * size**3, lambda: torch._scaled_mm(a, b.T, one, one, **options)
        _, median, _ = time_on_device({limit: call}, self._machine)[limit]
        return {"limit": limit, "value": amount / median if amount else median}

    def compile(self, names: list[str]) -> None:
        self._do(
            {
                f"{name} {size} {label}": functools.partial(self._run_once, label, name, size)
                for name in names
                for size in reversed(self._machine.sizes)
                for label in [*self._labels(name, size), *self._variants(name, size)]
            }
        )

    def measure(self, names: list[str]) -> None:
        limits = [*_LIMITS, *["float8"] * self._machine.is_hopper]
        tasks: Tasks = {f"limit {k}": functools.partial(self._find_limit, k) for k in limits}

        def add(words: list[str], method: Callable[..., Record | None], *arguments: object) -> None:
            tasks[" ".join(words)] = functools.partial(method, *arguments)

        for size in self._machine.sizes:
            for name in names:
                for label in (labels := self._labels(name, size)):
                    add([name, size, label], self._check, label, name, size)
                add([name, size], self._time, labels, name, size)
            # These come later, so that the deadline takes them first.
            for name in names:
                for label in self._variants(name, size):
                    if self._sound([label], name, size):
                        add([name, size, label], self._check, label, name, size)
                    add([name, size, label, "timed"], self._time_variant, label, name, size)
        self._do(tasks)

    def salvage(self, names: list[str]) -> None:
        self._do(
            {
                f"{name} {size} {label} alone": functools.partial(self._time, [label], name, size)
                for size in self._machine.sizes
                for name in names
                if self._is_broken(f"{name} {size}")
                for label in self._labels(name, size)
            }
        )


if __name__ == "__main__":
    contest = Contest()
    getattr(contest, sys.argv[1])(contest.runnable(sys.argv[2:]))
