"""Random programs give on every target what plain Python gives for the same text."""

import fuzz
import pytest
from plant_bugs import BUGS


@pytest.mark.parametrize("seed", range(120))
def test_generated_program(seed, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    # The outside compilers are slow, and their targets share a mapping with the others.
    targets = ["llvm", "nvvm", ["llvm cpu=generic", "c", "cuda", "c cpu=generic"][seed % 4]]
    fuzz.check(fuzz.generate(seed), targets)


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.file)
def test_a_bug_can_still_be_planted(bug):
    assert bug.path.read_text().count(bug.right) == 1
