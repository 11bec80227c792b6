"""The page of `tile explain`, in headless Chromium."""

import os
import shutil
from pathlib import Path

import pytest

if not os.environ.get("TILE_TEST_ALL"):
    pytest.skip("the browser runs under scripts/test --all", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright

SLOW = Path(__file__).parents[3] / "examples/slow_kernels.py"
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, explain, tmp_path):
    """Afterwards, the page must have raised no error and asked for nothing but itself."""
    page, path = browser.new_page(viewport={"width": 1400, "height": 900}), tmp_path / "page.html"
    page.set_default_timeout(PATIENCE_MS)
    events = []
    page.on("pageerror", lambda error: events.append(error.stack))
    page.on("console", lambda message: events.append(message.text))
    page.on("request", lambda request: events.append(request.url))

    def load(*arguments):
        explain(*arguments, "-o", path)
        page.goto(path.as_uri())
        return page

    yield load
    page.close()
    assert events == [path.as_uri()]


def point_at(figure, row, column, columns):
    canvas = figure.locator("canvas")
    side = canvas.bounding_box()["width"] / columns
    canvas.hover(position={"x": (column + 0.5) * side, "y": (row + 0.5) * side})
    return figure.locator("output")


def test_lines_passes_and_pictures(open_page):
    page = open_page(SLOW, "--kernel", "symmetric_product")
    python, ir, cuda, ptx = page.locator(".pane").all()
    expect(page.locator(".banners")).to_contain_text("goes through shared memory")

    python.get_by_text("clear_accum=True").hover()
    for pane, text in ((ir, "tile.gemm"), (cuda, "mma"), (ptx, "mma.sync")):
        assert text in "".join(pane.locator(".lit").all_text_contents())
    expect(page.locator("#detail")).to_contain_text("tensor cores")
    ptx.get_by_text("st.global").first.click()
    expect(python.locator(".lit")).to_contain_text("Y[i, j] =")

    page.get_by_role("link", name="Remarks").click()
    expect(page.locator("#remarks")).to_contain_text("Wavefronts")

    page.get_by_role("link", name="Passes").click()
    page.get_by_role("button", name="tile-gpu-allocate-shared").click()
    added = page.locator("#passes .added").all_text_contents()
    assert added and all("offset(" in line for line in added)
    assert page.locator("#passes .removed").count() == len(added)

    # The PTX ISA gives row r and column c of a sum to lane 4 * r + c // 2.
    page.get_by_role("link", name="Fragments").click()
    readout = point_at(page.locator("#fragments figure").first, 3, 5, 64)
    expect(readout).to_have_text("product[3, 5]: thread 14 (warp 0, lane 14), register 1")

    page.get_by_role("link", name="Shared memory").click()
    expect(page.locator(".timeline div").first).to_have_text("a, 4,096 bytes")
    # A row has 64 bytes, and the swizzle moves row 2 by 16.
    readout = point_at(page.locator("#shared figure").first, 2, 0, 32)
    expect(readout).to_contain_text("bank 4")


def test_the_authors_text_stays_text(open_page, write_kernel):
    comment = "# </script><!--<script><img src=x> $data &amp; \u2028 é"
    name = "<b>a&'é\".py"
    path = write_kernel(
        "X: T.Tensor((128,), 'float32')",
        "for i in T.Parallel(128):",
        f"    X[i] = X[i] * X[i]  {comment}",
        name=name,
    )
    page = open_page(path)
    python, *others = page.locator(".pane").all()
    line = python.locator("[data-number='7']")
    assert line.text_content().endswith(comment)
    assert python.locator(".title").text_content().endswith(name)
    assert page.locator("img").count() == 0
    line.hover()
    assert all(pane.locator(".lit").count() for pane in others)


def test_a_cpu_page(open_page):
    page = open_page(SLOW, "--target", "c")
    assert page.locator("nav a").all_text_contents() == ["Code", "Remarks", "Passes"]
    expect(page.locator("#detail")).to_contain_text("strided")
    assert page.locator(".pane").last.locator(".lit").count()


def test_the_schedule_and_the_panels(open_page):
    sizes = (f"-D{size}" for size in ("heads=2", "length=128", "dim=128", "dtype=float16"))
    page = open_page(SLOW.with_name("attention.py"), "--target", "cuda -arch=sm_90a", *sizes)
    page.get_by_role("link", name="Schedule").click()
    for text in ("the producer", "keys, in 2 stages", "wgmma m64n64k16"):
        expect(page.locator("#schedule")).to_contain_text(text)
    page.get_by_role("link", name="Remarks").click()
    expect(page.locator("#remarks")).to_contain_text("K is read by TMA")
    page.get_by_role("link", name="Shared memory").click()
    keys = page.locator("#shared figure").filter(has=page.get_by_role("heading", name="keys"))
    expect(point_at(keys, 1, 64, columns=128)).to_contain_text("bank 4, panel 1")
