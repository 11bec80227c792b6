"""The generated reference is current, and the manual's examples run."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from manual import Reader, first_mismatch

import tile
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


@pytest.fixture
def reader(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return Reader(tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/Rationale.md",
        "docs/autotuning.md",
        "docs/debugging.md",
        "docs/extending.md",
        "docs/gemm.md",
        "docs/language.md",
        "docs/mlir.md",
        "docs/python.md",
        "docs/tutorial.md",
    ],
)
def test_examples_in_the_manual(page, reader):
    reader.read(ROOT / page)
    assert reader.examples


def test_examples_in_the_page_on_torch(reader):
    pytest.importorskip("torch")
    test_examples_in_the_manual("docs/pytorch.md", reader)


@pytest.mark.parametrize(
    ("excerpt", "mismatch"),
    [
        ("%x = load %A\n...\nstore %x, ...", None),
        ("%x = load %A\nstore %x, ...", "store %x, ..."),
        ("%x = load %A\n...\nstore %A, ...", "store %A, ..."),
        ("barrier\n...\n%x = load %A", "%x = load %A"),
        ("%x = load", "%x = load"),
        ("store %x, %c2", None),
        ("store %x, %c3", "store %x, %c3"),
    ],
)
def test_an_excerpt_is_held_to_the_order_and_the_values(excerpt, mismatch):
    output = "%10 = load %1\n  barrier\n  store %10, %c2_i32\n"
    assert first_mismatch(excerpt, output) == mismatch


def test_the_demo_example(capsys):
    runpy.run_path(str(ROOT / "examples/add.py"), run_name="__main__")
    assert "All 64 sums equal NumPy's" in capsys.readouterr().out


def test_the_demo_example_is_one_plain_statement_in_c():
    add = runpy.run_path(str(ROOT / "examples/add.py"))["add"]
    source = tile.lower(add.get_tir(), target="c cpu=generic").kernel_source
    assert "store_half8(&C[i], add_half8(load_half8(&A[i]), load_half8(&B[i])));" in source


def test_the_stub_for_editors_is_current():
    subprocess.run([sys.executable, ROOT / "scripts/stub.py", "--check"], check=True)


def test_the_paths_in_the_guide_to_extending_exist():
    text = (ROOT / "docs/extending.md").read_text()
    paths = re.findall(r"`((?:include|lib|python|test)/\S+)`", text)
    assert paths and not [path for path in paths if not (ROOT / path).exists()]


def test_the_table_of_mapped_ops_is_the_one_that_is_checked():
    command = [ROOT / "build/bin/tile-opt", "--tile-check-mapped=print-rules", "-o", "/dev/null"]
    table = subprocess.run(command, input="", text=True, check=True, capture_output=True).stdout
    page = (ROOT / "docs/mapped-ir.md").read_text()
    assert table and f"\n\n{table}\n" in page, f"docs/mapped-ir.md needs this table:\n{table}"


def test_the_guide_shows_code_that_is_compiled():
    guide = (ROOT / "docs/extending.md").read_text()
    for start, path in [
        ("struct PopcountSource", "test/Unit/Target/DownstreamTest.cpp"),
        ('return Instruction("cp_async_wait"', "lib/Tile/GPU/NVIDIA/IR/Instructions.cpp"),
    ]:
        excerpt = guide[guide.index(start) :].split("```")[0]
        assert "".join(excerpt.split()) in "".join((ROOT / path).read_text().split())
