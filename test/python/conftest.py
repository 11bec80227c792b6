"""Keeps tests out of the user's cache, and serves `scripts/test`'s `--all` and `--gpu`."""

import os
import re

import pytest
import real_gpu

# The reasons for a skip that no installation can remove.
HARDWARE = re.compile(r"\bGPU\b|this machine lacks")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="repeat each simulated call on a real GPU")


def pytest_configure(config):
    os.environ["TILE_VERIFY_EACH"] = "1"
    if config.getoption("--gpu"):
        real_gpu.install()


@pytest.fixture(autouse=True)
def note_agreement(record_property):
    """A test decides what is right. This only records whether the GPU had the simulator's bytes."""
    real_gpu.agreements.clear()
    yield
    if real_gpu.agreements:
        record_property("same_bytes", all(real_gpu.agreements))


def pytest_terminal_summary(terminalreporter):
    reports = (report for each in terminalreporter.stats.values() for report in each)
    notes = {r.nodeid: dict(r.user_properties) for r in reports if hasattr(r, "user_properties")}
    compared = {name: note["same_bytes"] for name, note in notes.items() if "same_bytes" in note}
    if compared:
        same = sum(compared.values())
        terminalreporter.section(f"the GPU had the simulator's bytes in {same} of {len(compared)}")
        for name in sorted(name for name, is_same in compared.items() if not is_same):
            terminalreporter.line(f"other bytes: {name}")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    """The folder of an empty cache, which child processes use too."""
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "entries"


def refuse_skip(report):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("TILE_TEST_ALL") and not HARDWARE.search(report.longrepr[-1]):
        report.outcome = "failed"
        report.longrepr = f"--all skips only what needs other hardware, but: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))
