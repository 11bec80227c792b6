"""Makes pytest a job of the supervisor: each test is a task, and a failure ends the process."""

import ctypes
from collections.abc import Generator

import pytest

from gpu_kit import journal
from gpu_kit.journal import Journal

_reports: list[pytest.TestReport] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--shard", default="0/1", help="I/N: run every Nth test, from number I")
    parser.addoption("--rehearse", action="store_true", help="make the simulator's device sm_90")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """A test that counts on the device's being sm_80 would fail on most GPUs."""
    if config.getoption("--rehearse"):
        capability_and_shared_bytes = (ctypes.c_int32 * 2)(90, 163 << 10)
        ctypes.CDLL("libcuda.so.1").TileSimSetMachine(13000, capability_and_shared_bytes, 1)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        Journal.inherited().write(report.nodeid, report.outcome, message=_explain(report))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    first, step = map(int, config.getoption("--shard").split("/"))
    left = Journal.inherited().plan(item.nodeid for item in items[first::step])
    items[:] = [item for item in items if item.nodeid in left]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _reports.append(report)


def _explain(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[-1]
    crash = getattr(report.longrepr, "reprcrash", None)
    return crash.message[:2000] if crash else report.longreprtext[-2000:]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    _reports.clear()
    Journal.inherited().write(item.nodeid, journal.RUNNING)
    result = yield
    worst = max(_reports, key=lambda report: (report.failed, report.skipped))
    details = dict(item.user_properties) | {"message": _explain(worst)}
    Journal.inherited().write(item.nodeid, worst.outcome, **details)
    if worst.failed:
        item.session.shouldstop = "the rest need a new CUDA context"
    return result
