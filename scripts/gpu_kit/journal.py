"""A file of JSON lines, to which every process of a command adds its results as it gets them.

A line has the name of a `job` and of one of its `task`s. A task has a line when it is planned, when
it starts and when it ends, each with its `outcome` so far. The latest line counts.
"""

import json
import os
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

PLANNED, RUNNING, PASSED, SKIPPED = "not run", "running", "passed", "skipped"
FAILED, CRASHED, HUNG, CUT_SHORT = "failed", "crashed", "hung", "cut short"
UNFINISHED, BROKEN = (PLANNED, RUNNING), (FAILED, CRASHED, HUNG)

_VARIABLE = "GPU_KIT_JOURNAL"


class Reader:
    """Follows a journal as it grows."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0
        self.jobs: dict[str, dict[str, Record]] = {}

    def refresh(self) -> "Reader":
        with self._path.open("rb") as file:
            file.seek(self._offset)
            # The last may still be being written.
            *lines, _ = file.read().split(b"\n")
        for line in lines:
            self._offset += len(line) + 1
            record = json.loads(line)
            self.jobs.setdefault(record["job"], {})[record["task"]] = record
        return self

    @property
    def records(self) -> list[Record]:
        return [record for tasks in self.jobs.values() for record in tasks.values()]


@dataclass(frozen=True)
class Journal:
    """One job's way to write."""

    path: Path
    job: str

    @property
    def environment(self) -> dict[str, str]:
        """What makes `inherited` give this journal in another process."""
        return {_VARIABLE: json.dumps([str(self.path), self.job])}

    @classmethod
    def inherited(cls) -> "Journal":
        path, job = json.loads(os.environ[_VARIABLE])
        return cls(Path(path), job)

    def write(self, task: str, outcome: str, **details: object) -> None:
        record = {"job": self.job, "task": task, "outcome": outcome, "at": time.time(), **details}
        # One unbuffered write in append mode cannot mix with another process's.
        with self.path.open("ab", buffering=0) as file:
            file.write(json.dumps(record).encode() + b"\n")

    def plan(self, tasks: Iterable[str]) -> set[str]:
        """Returns those of `tasks` that no earlier process of this job has ended."""
        known = Reader(self.path).refresh().jobs.get(self.job, {})
        left = set()
        for task in tasks:
            if task not in known:
                self.write(task, PLANNED)
            if task not in known or known[task]["outcome"] in UNFINISHED:
                left.add(task)
        return left

    def attempt(self, task: str, work: Callable[[], Record | None]) -> bool:
        """Records what `work` returns or raises, and tells which it did."""
        self.write(task, RUNNING)
        try:
            details = work() or {}
        except Exception as error:
            traceback.print_exc()
            self.write(task, FAILED, message=f"{type(error).__name__}: {error}"[:2000])
            return False
        self.write(task, PASSED, **details)
        return True
