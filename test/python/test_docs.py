"""The generated reference is current, and the manual's examples run."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import tile.language as T

ROOT = Path(__file__).parents[2]


def test_reference_is_current():
    subprocess.run([sys.executable, ROOT / "scripts/reference.py", "--check"], check=True)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [page.relative_to(ROOT) for page in (ROOT / "docs").rglob("*.md")]
    assert not [page for page in pages if f"({page})" not in readme]


def test_the_page_on_the_language_lists_every_name():
    code = re.findall(r"`+([^`]+)`+", (ROOT / "docs/language.md").read_text())
    assert not set(T.__all__) - set(re.findall(r"\w+", " ".join(code)))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([^):#]+\.md)?(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/autotuning.md",
        "docs/debugging.md",
        "docs/extending.md",
        "docs/language.md",
        "docs/python.md",
        "docs/tutorial.md",
    ],
)
def test_examples_in_the_manual(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    runpy.run_path(str(tmp_path / "manual.py"))


def test_examples_in_the_page_on_torch(tmp_path):
    pytest.importorskip("torch")
    test_examples_in_the_manual("docs/pytorch.md", tmp_path)


def test_the_demo_example(capsys):
    runpy.run_path(str(ROOT / "examples/add.py"), run_name="__main__")
    assert "All 64 sums equal NumPy's" in capsys.readouterr().out


def test_the_stub_for_editors_is_current():
    subprocess.run([sys.executable, ROOT / "scripts/stub.py", "--check"], check=True)


def test_the_paths_in_the_guide_to_extending_exist():
    text = (ROOT / "docs/extending.md").read_text()
    paths = re.findall(r"`((?:include|lib|python|test)/\S+)`", text)
    assert paths and not [path for path in paths if not (ROOT / path).exists()]


def test_the_transcripts_of_debugging():
    """`...` stands for any lines."""
    text = "".join(
        re.findall(r"```console\n(.*?)```", (ROOT / "docs/debugging.md").read_text(), re.S)
    )
    transcripts = re.findall(r"^\$ (tile explain .*)\n((?:[^$].*\n)*)", text, re.MULTILINE)
    assert transcripts
    for command, shown in transcripts:
        script = "import sys, tile.tools.cli; sys.exit(tile.tools.cli.main())"
        arguments = [sys.executable, "-c", script, *command.split()[1:]]
        printed = subprocess.check_output(arguments, cwd=ROOT, text=True)
        assert all(part in printed for part in shown.split("...\n"))
