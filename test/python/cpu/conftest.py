"""Runs each test here as portable code, as AVX2 and as AVX-512, as far as the host can.

Target `llvm` compiles far sooner than `c` and shares its mapping, so only tests marked `also_c` run
on both. Set TILE_DEFAULT_TARGET to run them all on one target.
"""

import pytest
from cpu_levels import AVX2, AVX512, AVX512_DOT, targets

from tile import env

CPUS = ["generic", AVX2, AVX512]


def pytest_configure(config):
    config.addinivalue_line("markers", "also_c: run on target c as well as on llvm")
    config.addinivalue_line("markers", "also_dot: run with AVX-512's dot products as well")
    config.addinivalue_line("markers", "one_target: run once, since the target makes no difference")


def choose_targets(is_marked):
    if chosen := env.default_target():
        return [chosen]
    if is_marked("one_target"):
        return ["llvm"]
    cpus = CPUS + [AVX512_DOT] * bool(is_marked("also_dot"))
    return targets("llvm", *cpus) + targets("c", *cpus) * bool(is_marked("also_c"))


def pytest_generate_tests(metafunc):
    chosen = choose_targets(metafunc.definition.get_closest_marker)
    metafunc.parametrize("target", chosen, indirect=True)


@pytest.fixture(autouse=True)
def target(request, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", request.param)
    return request.param
