"""Runs jobs so that no failure, crash or hung kernel costs more than its own task.

Most errors leave a CUDA context unusable, and a hung kernel ends only with its process. So a job is
a process that writes to the journal as it goes, and that is started again, to do the tasks that are
left, for as long as it gets further.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_kit import journal
from gpu_kit.journal import Journal, Reader, Record

#: The task that stands for whatever a job does outside its tasks.
PROCESS = "(process)"
_LOGGED_BYTES = 20_000
_POLL_SECONDS, _REPORT_SECONDS = 0.05, 2


@dataclass(frozen=True)
class Job:
    name: str
    command: Sequence[str | Path]
    #: How long it may go without starting or ending a task.
    patience: float = 60


class _Process:
    def __init__(self, job: Job, reader: Reader, path: Path, folder: Path) -> None:
        self.job, self._reader, self._journal = job, reader, Journal(path, job.name)
        self._started, self._output = time.time(), tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            job.command,
            cwd=folder,
            env={**os.environ, **self._journal.environment},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def _records(self, *outcomes: str) -> list[Record]:
        """This process's own, with one of `outcomes` if any are given."""
        records = self._reader.jobs.get(self.job.name, {}).values()
        own = [record for record in records if record["at"] >= self._started]
        return [record for record in own if not outcomes or record["outcome"] in outcomes]

    def find_end(self) -> str | None:
        """What becomes of the task in hand, if the process is over."""
        if self._child.poll() is not None:
            return journal.CRASHED
        latest = max((record["at"] for record in self._records()), default=self._started)
        return journal.HUNG if time.time() - latest > self.job.patience else None

    def end(self, outcome: str, log: Path) -> bool:
        """Stops it and its children. Returns whether the job should be started again."""
        status = self._child.poll()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        # A process can be stuck in the driver, beyond any signal.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        with self._output as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOGGED_BYTES))
            output = file.read().decode(errors="replace")
        with log.open("a") as file:
            file.write(f"===== {self.job.name}: exit status {status}\n{output}\n")

        self._reader.refresh()
        message = f"exit status {status}\n" * (status is not None) + output[-2000:]
        lost = [record["task"] for record in self._records(journal.RUNNING)]
        got_further = len(self._records()) > len(self._records(journal.PLANNED))
        if status != 0 and not lost and not self._records(journal.FAILED):
            lost = [PROCESS]
        for task in lost:
            self._journal.write(task, outcome, message=message)
        tasks = self._reader.refresh().jobs.get(self.job.name, {}).values()
        return got_further and any(task["outcome"] == journal.PLANNED for task in tasks)


class Supervisor:
    """Writes NAME.jsonl, NAME.log, and NAME.md with what `summarise` makes of the records."""

    def __init__(self, stem: Path, folder: Path, summarise: Callable[[list[Record]], str]) -> None:
        self._folder, self._summarise = folder, summarise
        self.journal, self._log, self.summary = map(stem.with_suffix, (".jsonl", ".log", ".md"))
        stem.parent.mkdir(parents=True, exist_ok=True)
        for path in self.journal, self._log:
            path.write_text("")
        self._reader = Reader(self.journal)

    def report(self) -> list[Record]:
        records = self._reader.refresh().records
        self.summary.write_text(self._summarise(records))
        return records

    def run(self, jobs: Sequence[Job], at_once: int, deadline: float) -> None:
        """Returns by `deadline`, a time of `time.monotonic`."""
        waiting, running, reported = deque(jobs), list[_Process](), 0.0
        try:
            while (waiting or running) and time.monotonic() < deadline:
                while waiting and len(running) < at_once:
                    job = waiting.popleft()
                    running.append(_Process(job, self._reader, self.journal, self._folder))
                time.sleep(_POLL_SECONDS)
                self._reader.refresh()
                for process in list(running):
                    if outcome := process.find_end():
                        running.remove(process)
                        if process.end(outcome, self._log):
                            waiting.append(process.job)
                if time.monotonic() - reported > _REPORT_SECONDS:
                    reported = time.monotonic()
                    self.report()
        finally:
            for process in running:
                process.end(journal.CUT_SHORT, self._log)
            for job in waiting:
                if job.name not in self._reader.jobs:
                    Journal(self.journal, job.name).write(PROCESS, journal.PLANNED)
            self.report()
