"""Each pass has a lit test of its own, and a description that shows what it does and needs."""

import re
import subprocess
from pathlib import Path

import pytest

from tile import _core

ROOT = Path(__file__).parents[2]
TILE_OPT = _core.runtime_library().parent.parent / "bin/tile-opt"
FLAG = r"--((?:tile|convert-\w+-to-tile|convert-tile)\b[\w-]*)"
ORDER = r"\b(runs (after|on|before)|only after `--|must follow|needs (`--|no (earlier|other) pass))"
PIPELINES = {"tile-lower", "tile-lower-numerics", "tile-map"}

DESCRIPTIONS = {
    flag: description
    for path in (ROOT / "include/Tile").rglob("Passes.td")
    for definition in re.split(r"^def ", path.read_text(), flags=re.MULTILINE)[1:]
    for flag in re.findall(r'\A\w+\s*:\s*\w+<"([\w-]+)"', definition)
    for description in [" ".join(re.findall(r"description = \[\{(.*?)\}\];", definition, re.S))]
}


@pytest.fixture(scope="module")
def registered():
    """The flags of Tile's passes and pipelines, as `tile-opt` lists them."""
    listed = subprocess.check_output([TILE_OPT, "--help"], text=True)
    return set(re.findall(rf"^ +{FLAG}", listed, re.MULTILINE))


def checked_commands():
    """The flags of each RUN line that succeeds, and whose output or diagnostics are checked."""
    for path in (ROOT / "test").rglob("*.mlir"):
        lines = re.findall(r"^// RUN: (.*)", path.read_text(), re.MULTILINE)
        for command in "\n".join(lines).replace("\\\n", " ").splitlines():
            if not command.startswith("not ") and re.search("FileCheck|verify-diag", command):
                yield re.findall(FLAG, command)


def test_every_pass_is_described(registered):
    assert registered - PIPELINES == set(DESCRIPTIONS)


def test_every_pass_ends_the_command_of_a_lit_test(registered):
    """A pass that only prepares for another has no test of its own output."""
    tested = {flags[-1] for flags in checked_commands() if flags}
    assert not sorted(registered - PIPELINES - tested)


@pytest.mark.parametrize("flag", DESCRIPTIONS)
def test_a_description_shows_an_example_and_what_must_run_first(flag, registered):
    text = DESCRIPTIONS[flag]
    assert len(re.findall(r"```\w", text)) >= 2, "show IR, and then IR or a message"
    assert re.search(ORDER, " ".join(text.lower().split())), 'say "Runs after" or "Needs"'
    assert set(re.findall(FLAG, text)) <= registered
