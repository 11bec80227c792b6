"""A short run of each campaign of docs/testing.md, and proof that each can fail."""

import subprocess
import sys
from pathlib import Path

import mutate_ir
import mutate_python
import pytest


@pytest.mark.parametrize(
    "command",
    [
        "mutate_python.py --seeds 0 60",
        "mutate_python.py --seeds 0 4 --compare",
        "mutate_ir.py --seeds 0 1",
    ],
)
def test_a_campaign_finds_nothing(command, tmp_path):
    script, *arguments = command.split()
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "message",
    [
        "mutant.py:3: error: failed\nThis is a bug in Tile",
        "error: nowhere",
        "mutant.py:3: error: TypeError: max() missing 1 required positional argument: 'b'",
    ],
)
def test_a_bad_refusal_is_a_fault(message):
    with pytest.raises(mutate_python.Fault):
        mutate_python.judge_refusal(Exception(message), Path("mutant.py"))


def test_a_crash_is_a_fault(tmp_path):
    campaign = mutate_ir.Campaign(tmp_path)
    campaign.seed = 0
    assert not campaign.survives(subprocess.CompletedProcess([], -11, "", ""), "the input", [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the input"]
