"""The GPU kit goes on after a failure, a crash or a hang, and writes its results as it goes."""

import ctypes
import importlib
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import tile
import tile.language as T

ROOT = Path(__file__).parents[2]
PATHS = [str(ROOT / "scripts"), str(ROOT / "benchmarks")]

TESTS = """
import os, pathlib, pytest

def test_spoils_its_context():
    os.environ["SPOILT"] = "1"
    raise RuntimeError("an illegal address")

def test_has_a_new_process(record_property):
    assert "SPOILT" not in os.environ
    record_property("same_bytes", True)

def test_crashes():
    print("last words", flush=True)
    os._exit(3)

def test_finds_earlier_results_on_disk():
    assert "an illegal address" in pathlib.Path("check.jsonl").read_text()

def test_skips():
    pytest.skip("needs two GPUs")
"""

HANGS = """
import os, pathlib, subprocess, time
from gpu_kit.journal import Journal

def hang():
    pathlib.Path("child").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
    pathlib.Path("is hung").touch()
    time.sleep(600)

tasks = {"before": dict, "hangs": hang, "after": dict}
left = Journal.inherited().plan(tasks)
for task in filter(left.__contains__, tasks):
    Journal.inherited().attempt(task, tasks[task])
"""


@T.prim_func
def clear(X: T.Tensor((8,), "float32")):
    with T.Kernel(1):
        T.clear(X)


@pytest.fixture
def kit(monkeypatch):
    for path in PATHS:
        monkeypatch.syspath_prepend(path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(PATHS))
    for module in ("check", "timing"):
        importlib.import_module(f"gpu_kit.{module}")
    return sys.modules["gpu_kit"]


@pytest.fixture
def supervise(kit, tmp_path):
    """Runs jobs one at a time, and gives each task's outcome."""

    def run(*jobs, seconds=600):
        supervisor = kit.supervisor.Supervisor(tmp_path / "check", tmp_path, kit.check.summarise)
        supervisor.run(jobs, 1, time.monotonic() + seconds)
        records = supervisor.report()
        return {(r["job"], r["task"].rpartition("::test_")[2]): r["outcome"] for r in records}

    return run


def test_tests_go_on_after_a_failure_and_a_crash(kit, supervise, tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-s", "-p", "gpu_kit.pytest_plugin"]
    outcomes = supervise(kit.supervisor.Job("some", command, patience=600))
    assert {task: outcome for (_, task), outcome in outcomes.items()} == {
        "spoils_its_context": "failed",
        "has_a_new_process": "passed",
        "crashes": "crashed",
        "finds_earlier_results_on_disk": "passed",
        "skips": "skipped",
    }
    summary = (tmp_path / "check.md").read_text()
    for part in ("an illegal address", "exit status 3", "needs two GPUs", "bytes in 1 of 1 tests"):
        assert part in summary
    assert "last words" in (tmp_path / "check.log").read_text()


def skip_ahead_once_hung(kit, monkeypatch, folder, clock):
    """Makes one of the supervisor's clocks jump when the job hangs, so that nothing waits."""
    marker, clocks = folder / "is hung", SimpleNamespace(**vars(time))

    def read():
        jump = marker.exists()
        if jump and clock == "time":
            marker.unlink()
        return getattr(time, clock)() + 10_000 * jump

    setattr(clocks, clock, read)
    monkeypatch.setattr(kit.supervisor, "time", clocks)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_a_hung_task_is_ended_with_its_children(kit, supervise, tmp_path, monkeypatch):
    skip_ahead_once_hung(kit, monkeypatch, tmp_path, "time")
    outcomes = supervise(kit.supervisor.Job("job", [sys.executable, "-c", HANGS], patience=600))
    assert list(outcomes.values()) == ["passed", "hung", "passed"]
    while is_running((tmp_path / "child").read_text()):
        time.sleep(0.01)


def test_the_deadline_leaves_a_record_of_what_was_not_done(kit, supervise, tmp_path, monkeypatch):
    skip_ahead_once_hung(kit, monkeypatch, tmp_path, "monotonic")
    jobs = (kit.supervisor.Job(name, [sys.executable, "-c", HANGS], 600) for name in "ab")
    assert list(supervise(*jobs).values()) == ["passed", "cut short", "not run", "not run"]


@pytest.mark.parametrize("tasks", [[], ["fine"]])
def test_a_process_that_fails_outside_its_tasks(kit, supervise, tasks):
    """That is how compute-sanitizer reports what it found."""
    script = "from gpu_kit.journal import Journal\n"
    script += f"for task in {tasks}: Journal.inherited().attempt(task, dict)\nraise SystemExit(1)"
    outcomes = supervise(kit.supervisor.Job("job", [sys.executable, "-c", script], 600))
    assert list(outcomes.values()) == ["passed"] * len(tasks) + ["crashed"]


def test_a_time_is_shown_with_its_share_of_the_tighter_limit(kit):
    def record(**fields):
        return {"job": "measure", "task": "", "outcome": "passed", **fields}

    def result(kernel, operations):
        fields = {"size": "large", "library": "", "bytes": 3e8, "rate": "float16"}
        times = {"cuda": [390, 400, 410], "Triton": [500] * 3, "eager": [300] * 3}
        return record(kernel=kernel, operations=operations, microseconds=times, **fields)

    limits = [record(limit="copy", value=3e6), record(limit="float16", value=8e8)]
    text = kit.timing.summarise([*limits, result("moves", 0), result("multiplies", 1.6e11)])
    assert "| moves | 400.0 (25%) |" in text and "| multiplies | 400.0 (50%) |" in text
    assert "| large, others (1) | - / - | 1.25 / - | 0.75 / - | - / - | 0.75 / - |" in text
    assert "3000 GB/s" in text and "800 TFLOP/s" in text


# The contest, among contestants that only pretend to have compiled a kernel.
CONTEST = """
import sys
from gpu_kit import contest, machine

class Pretender:
    def __init__(self, label, name, size, machine):
        self.label, self.call = label, self
        self.kernel_source = "" if label in ("cuda", "cuda -disable=multicast") else label

    def __call__(self, a, b):
        if self.label == "nvvm":
            raise RuntimeError("it fails only when it is timed")

    def results(self, inputs):
        if self.label == "cuda -disable=tma":
            machine._HostEvent.query = lambda _: False
        return {"C": (inputs["A"].float() @ inputs["B"].float()).half() + ("wgmma" in self.label)}

contest.ALL_WORKLOADS["hopper_matmul"].small.update(M=8, N=8, K=8)
contest.Contestant, machine.Gpu.patience = Pretender, 0
getattr(contest.Contest(), sys.argv[1])(["hopper_matmul"])
"""


def test_a_faulty_contestant_loses_only_its_own_time(kit, tmp_path):
    pytest.importorskip("torch")
    installed = SimpleNamespace(
        patience=lambda seconds: 600,
        module=lambda _, job, *names: [sys.executable, "-c", CONTEST, job, "--rehearse"],
    )
    supervisor = kit.supervisor.Supervisor(tmp_path / "time", tmp_path, kit.timing.summarise)
    kit.timing.run(supervisor, installed, [], 1, time.monotonic() + 600)
    faults = {r["task"]: r["message"] for r in supervisor.report() if r["outcome"] != "passed"}
    assert {task.removeprefix("hopper_matmul small") for task in faults} == {
        *("", " nvvm alone", " cuda -disable=wgmma", " cuda -disable=tma")
    }
    assert "are wrong" in faults["hopper_matmul small cuda -disable=wgmma"]
    assert "still busy" in faults["hopper_matmul small cuda -disable=tma"]

    rows = re.findall(r"\| hopper_matmul \|(.*)\|", supervisor.summary.read_text())
    times, gains = ([cell.strip() for cell in row.split("|")] for row in rows)
    assert [bool(cell) for cell in times] == [True, False, *[True] * 6]
    assert gains[:2] == ["", ""] and all(map(float, gains[2:-1])) and gains[-1] == "unused"


def test_a_variant_has_its_time_when_the_whole_kernel_failed(kit):
    variant = "cuda -disable=wgmma"
    record = {"job": "measure", "task": "", "outcome": "passed", "kernel": "k", "variant": variant}
    assert "| k | 2.0 µs |" in kit.timing.summarise([record | {"both_ways": {variant: [1, 2, 3]}}])


def test_every_feature_is_timed_both_ways(kit):
    def features(target):
        return set(tile.lower(clear, target).lower().features())

    assert features("nvvm -arch=sm_90a") - features("nvvm -arch=sm_90") == {*kit.lineup.FEATURES}


# With the toolkit's own declaration, it writes its arguments in place of a tensor map.
ENCODER = r"""
#include <cuda.h>
#include <stdio.h>
CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
    const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  if ((size_t)map % _Alignof(CUtensorMap))
    return CUDA_ERROR_INVALID_VALUE;
  sprintf((char *)map, "%d %u %p, %lu %lu %lu, %lu %lu, %u %u %u, %u %u %u, %d %d %d %d", type,
          rank, address, sizes[0], sizes[1], sizes[2], strides[0], strides[1], box[0], box[1],
          box[2], steps[0], steps[1], steps[2], interleave, swizzle, promotion, fill);
  return CUDA_SUCCESS;
}"""


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_a_tensor_map_reaches_the_driver_as_its_header_declares(kit, tmp_path):
    pytest.importorskip("torch")
    launcher, library = importlib.import_module("gpu_kit.launcher"), tmp_path / "encoder.so"
    headers = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    command = ["cc", "-shared", "-fPIC", f"-I{headers}", "-xc", "-", "-o", library]
    subprocess.run(command, input=ENCODER, text=True, check=True)
    driver = SimpleNamespace(call=lambda name, *given: ctypes.CDLL(str(library))[name](*given))

    fields = [6, 3, 64, 512, 7, 2, 128, 2**36, 32, 16, 1, 1, 2, 4, 0, 3, 2, 1]
    text = launcher.encode_tensor_map(driver, 2**40, fields).tobytes().rstrip(b"\0").decode()
    assert text == f"6 3 {2**40:#x}, 64 512 7, 128 {2**36}, 32 16 1, 1 2 4, 0 3 2 1"
