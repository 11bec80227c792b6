"""`check`: the tests that reach a GPU, as `scripts/test --gpu` runs them."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpu_kit import journal, summary
from gpu_kit.installation import Installation
from gpu_kit.journal import Journal, Record
from gpu_kit.supervisor import PROCESS, Job, Supervisor


class _Suite(NamedTuple):
    #: For pytest, in test/python.
    arguments: list[str]
    #: How many processes share it.
    shards: int
    patience: float = 60
    #: The tool of compute-sanitizer to run under.
    sanitizer: str = ""


_ON_A_GPU = ["-k", "cuda or nvvm"]
_LIBRARIES = ["gpu/test_gpu_torch.py", "gpu/test_gpu_cupy.py"]
_OWN_ARCHITECTURE = "gpu/test_gpu_at_hand.py"
_SAMPLE = (
    "dynamic_axpy or copy_unaligned_tail or histogram or row_norms or cumsum or transpose "
    "or matmul_dynamic_m or matmul_int4_dequant or flash_attention_forward or paged_gqa_decode"
)
_LEFT_OUT = [*_LIBRARIES, _OWN_ARCHITECTURE, "gpu/test_gpu_architectures.py"]

#: In the order that they start.
_SUITES = {
    "cases": _Suite(["test_cases.py::test_case", *_ON_A_GPU], 3),
    "cases for this GPU": _Suite([_OWN_ARCHITECTURE], 3),
    "torch and CuPy": _Suite(_LIBRARIES, 3, patience=150),
    "export": _Suite(["export", "-k", "cuda"], 1, patience=120),
    **{
        tool: _Suite([_OWN_ARCHITECTURE, "-k", _SAMPLE], 1, patience=120, sanitizer=tool)
        for tool in ("memcheck", "racecheck", "synccheck")
    },
    "launches and instructions": _Suite(["gpu", *(f"--ignore={path}" for path in _LEFT_OUT)], 6),
    "language": _Suite(["language", *_ON_A_GPU], 4),
    "numerics": _Suite(["numerics", *_ON_A_GPU], 4),
    "random programs": _Suite(["generated/test_generated.py::test_generated_program"], 4),
}


def names() -> list[str]:
    return list(_SUITES)


def _find_sanitizer() -> str | None:
    return shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )


def _jobs(name: str, installed: Installation, at_once: int, results: Path) -> Iterator[Job]:
    suite, command = _SUITES[name], list[str | Path]()
    if suite.sanitizer and not installed.is_rehearsal:
        if not (program := _find_sanitizer()):
            Journal(results, name).write(PROCESS, journal.SKIPPED, message="no compute-sanitizer")
            return
        command += [program, "--tool", suite.sanitizer, "--error-exitcode", "1"]
        command += ["--print-limit", "20", "--launch-timeout", "0"]
    command += [installed.python, "-m", "pytest", "--gpu", "-p", "gpu_kit.pytest_plugin"]
    command += ["-q", "--tb=short", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
    command += ["--rehearse"] * installed.is_rehearsal
    shards = min(suite.shards, at_once)
    for shard in range(shards):
        own = [f"--shard={shard}/{shards}", f"--basetemp={installed.folder}/{name}-{shard}"]
        patience = installed.patience(suite.patience)
        yield Job(f"{name}: {shard}", [*command, *own, *suite.arguments], patience)


def run(
    supervisor: Supervisor, installed: Installation, names: list[str], at_once: int, deadline: float
) -> None:
    jobs = [job for name in names for job in _jobs(name, installed, at_once, supervisor.journal)]
    supervisor.run(jobs, at_once, deadline)


def _agreement(records: list[Record]) -> str:
    compared = [record for record in records if "same_bytes" in record]
    other = [r["task"].rpartition("::")[2] for r in compared if not r["same_bytes"]]
    places = ", ".join(other[:10]) + ", and more" * (len(other) > 10)
    text = f"The device had the simulator's bytes in {len(compared) - len(other)} of "
    return f"{text}{len(compared)} tests." + f" It had others in {places}." * bool(other)


def _skips(records: list[Record]) -> str:
    reasons = Counter(r["message"] for r in records if r["outcome"] == journal.SKIPPED)
    return "\n".join(f"- {count} times {reason[:120]}" for reason, count in reasons.most_common())


def summarise(records: list[Record]) -> str:
    parts = summary.about, summary.faults, _skips, _agreement, summary.outcomes
    return summary.join(*(part(records) for part in parts))
