"""`tile explain` names the line and the cause, and is quiet where nothing is wrong."""

import re
import subprocess
from pathlib import Path

import pytest

import tile
from tile.explain import listing, resources
from tile.runtime import cuda_sass
from tile.tools.inputs import load_example

EXAMPLES = Path(__file__).parents[3] / "examples"
SLOW = EXAMPLES / "slow_kernels.py"
VECTORS = "X: T.Tensor((n,), 'float32'), Y: T.Tensor((n,), 'float32')"


def slow_lines(summary):
    return re.findall(r"^.*:(\d+): slow: (.*)$", summary, re.MULTILINE)


def line_of(text):
    return str(1 + [text in line for line in SLOW.read_text().split("\n")].index(True))


@pytest.mark.parametrize(
    ("kernel", "target", "code", "cause"),
    [
        ("row_sums", "cuda", "X[bx * THREADS + i, k]", r"X is read uncoalesced.* 8 .*2048 bytes"),
        ("row_sums", "llvm", "X[bx * THREADS + i, k]", r"X is read one element .* strided"),
        ("transpose", "cuda", "staged[lane * pitch", r"staged is read with bank .* 8 .*128 bytes"),
        (
            "symmetric_product",
            "nvvm",
            "product[j, i]",
            r"product goes through shared .* other uses",
        ),
    ],
)
def test_a_slow_kernel_and_its_twin(explain, kernel, target, code, cause):
    arguments = SLOW, "--kernel", kernel, "--target", target
    summary = explain(*arguments)
    blamed = [line for line, message in slow_lines(summary) if re.match(cause, message)]
    assert blamed == [line_of(code)]
    assert code in summary
    twin = explain(*arguments, "-D", "repaired=True")
    assert not slow_lines(twin) and "Nothing slow was found" in twin


def test_a_good_matmul_has_only_choices(explain):
    sizes = "-D", "M=4096", "-D", "N=4096", "-D", "K=256"
    summary = explain(EXAMPLES / "matmul.py", *sizes, "--all")
    assert not slow_lines(summary)
    for phrase in ("tensor cores", "2 trips ahead", "A is read 16 bytes at a time", "a barrier"):
        assert phrase in summary


def test_scattered_writes_and_sizes(explain, write_kernel):
    path = write_kernel(
        f"{VECTORS}, gap: T.int32",
        "for i in T.Parallel(128):",
        "    Y[i * gap] = X[i]",
    )
    assert not slow_lines(explain(path, "--size", "gap=1"))
    summary = explain(path, "--size", "gap=4", "--size", "n=1000")
    [(line, message)] = slow_lines(summary)
    assert line == "7" and re.match(r"Y is written uncoalesced, moving 4 .* 16 bytes", message)
    assert "n=1000, gap=4" in summary
    assert "there are: n, gap" in explain(path, "--size", "m=1", status=1)
    assert "error" in explain(path, "--size", "n=many", status=1)


ROWS = "X: T.Tensor((64, 1024), 'float32'), Lengths: T.Tensor((64,), 'int32')"
ROWS += ", Y: T.Tensor((64, 128), 'float32')"
THREAD = "t = T.get_thread_binding()"
WORK = "X[bx, {0}] = T.exp(T.tanh(X[bx, {0}]))"
IDLE = {
    "a condition": (
        [THREAD, "if t < 16:", f"    {WORK.format('t')}"],
        7,
        r"only 16 of 128 threads \(0-15\) take this branch, so the block loses \d\d% to idle warps "
        r"\(3 of 4\) and \d+% to idle lanes",
    ),
    "whole warps": (
        [THREAD, "if t >= 96:", "    for k in range(8):", f"        {WORK.format('k * 128 + t')}"],
        7,
        r"only 32 of 128 threads \(96-127\) take this branch, .* idle warps \(3 of 4\)",
    ),
    "one lane of each warp": (
        [THREAD, "if t % 32 == 0:", f"    {WORK.format('t')}"],
        7,
        r"only 4 of 128 threads \(0, 32, 64, 96\) take this branch, .* loses \d\d% to idle lanes",
    ),
    "an early return": (
        [THREAD, "if t >= 32:", "    T.thread_return()", WORK.format("t")],
        7,
        r"only 32 of 128 threads \(0-31\) .* idle warps \(3 of 4\)",
    ),
    "a short parallel loop": (
        ["for i in T.Parallel(24):", f"    {WORK.format('i')}"],
        6,
        r"there is work here for only 24 of 128 threads \(0-23\), .* idle warps \(3 of 4\)",
    ),
    "uneven loops": (
        [THREAD, "for k in range(t + 1):", f"    {WORK.format('t')}"],
        7,
        r"only some threads at a time keep going round this loop, .*% to idle warps",
    ),
}


def idle_remarks(summary):
    return [(int(line), text) for line, text in slow_lines(summary) if text.endswith("[idle]")]


@pytest.mark.parametrize("name", IDLE)
def test_idle_threads_are_named(explain, write_kernel, tmp_path, name):
    body, line, cause = IDLE[name]
    page = tmp_path / "page.html"
    summary = explain(write_kernel(ROWS, *body, launch="64, threads=128"), "-o", page)
    [(blamed, message)] = idle_remarks(summary)
    assert blamed == line and re.match(cause, message)
    assert int(re.search(r"(\d+)% of lanes busy", summary)[1]) < 70
    assert message.removesuffix(" [idle]") in page.read_text()


def test_a_block_that_is_part_of_a_warp(explain, write_kernel):
    path = write_kernel(ROWS, THREAD, WORK.format("t"), launch="64, threads=8")
    [(line, message)] = idle_remarks(explain(path))
    assert line == 5 and re.match(r"a block of 8 threads .* loses 75% to idle lanes", message)


BUSY = {
    "one thread stores a result": [
        THREAD,
        "for k in range(8):",
        f"    {WORK.format('k * 128 + t')}",
        "if t == 0:",
        "    Lengths[bx] = 1",
    ],
    "warps have roles": [
        THREAD,
        "if t < 64:",
        "    for k in range(8):",
        f"        {WORK.format('k * 64 + t')}",
        "else:",
        "    Y[bx, t] = T.erf(Y[bx, t])",
    ],
    "a length in a tensor": [THREAD, "if t < Lengths[bx]:", f"    {WORK.format('t')}"],
}


@pytest.mark.parametrize("name", BUSY)
def test_busy_threads_draw_no_remark(explain, write_kernel, name):
    summary = explain(write_kernel(ROWS, *BUSY[name], launch="64, threads=128"))
    assert not idle_remarks(summary) and "of lanes busy" in summary


def test_only_a_size_that_was_given_is_blamed(explain, write_kernel):
    body = THREAD, "if bx * 1024 + t < n:", "    Y[bx * 1024 + t] = T.tanh(X[bx * 1024 + t])"
    path = write_kernel(VECTORS, *body, launch="T.ceildiv(n, 1024), threads=1024")
    assert not idle_remarks(explain(path))
    assert idle_remarks(explain(path, "--size", "n=512"))


def test_a_fault_in_the_simulation_is_a_note(explain, write_kernel):
    path = write_kernel(
        "X: T.Tensor((128,), 'int32')",
        "ring = T.alloc_shared((128,), 'int32')",
        "T.copy(X, ring)",
        "for i in T.Parallel(128):",
        "    X[i] = ring[ring[i] * 100000]",
    )
    assert re.search(r"stopped early.*kernel\.py:9", explain(path))


def test_a_kernel_prints_nothing(explain, write_kernel):
    assert "hello" not in explain(write_kernel(VECTORS, "T.print(X[0], 'hello')"))


def test_tile_ir_is_its_own_source(explain, tmp_path):
    path = tmp_path / "slow.mlir"
    path.write_text(str(load_example(SLOW).transpose.get_tir()))
    assert re.search(r"slow\.mlir:\d+: slow: .*bank conflicts.*\n.*tile\.load", explain(path))


def test_bad_input_leaves_no_page(explain, write_kernel, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("stale")
    path = write_kernel(VECTORS, "for i in T.Parallel(128):", "    Y[0] = X[i]")
    assert "kernel.py:7" in explain(path, "-o", page, status=1)
    assert not page.exists()
    assert "must not be the input" in explain(path, "-o", path, status=1)
    assert "cannot read" in explain(tmp_path / "absent.py", status=1)


def test_verbose_prints_remarks(capfd):
    func = load_example(SLOW).transpose.get_tir()
    tile.compile(func, target="nvvm")
    assert not capfd.readouterr().err
    tile.compile(func, target="nvvm", verbose=True)
    assert re.search(r"slow_kernels\.py:\d+.* remark: a barrier", capfd.readouterr().err)


def test_wrapped_statements_keep_their_line():
    source = 'int f() {\n#line 7 "a\\"\\303\\251.py"\n  g(1,\n    2);\n  h();\n}\n'
    places = [line.place for line in listing.list_source("C", source).lines]
    assert places == [None, ('a"é.py', 7), ('a"é.py', 7), ('a"é.py', 9), None]


@pytest.fixture
def toolkit():
    try:
        return Path(cuda_sass.find_tool("ptxas")).resolve().parents[1]
    except tile.TileError as error:
        pytest.skip(str(error))


def test_spills(explain, write_kernel, toolkit):
    path = write_kernel(
        "X: T.Tensor((96, 1024), 'float32')",
        "held = T.alloc_local((96,), 'float32')",
        "for k in T.unroll(96):",
        "    held[k] = X[k, T.get_thread_binding()]",
        "T.sync_threads()",
        "for k in T.unroll(96):",
        "    X[95 - k, T.get_thread_binding()] = held[k]",
        launch="1, threads=1024",
    )
    summary = explain(path)
    assert "64 registers" in summary and "50% occupancy, limited by registers" in summary
    assert re.search(r"kernel\.py:5: slow: each thread spills \d+ bytes", summary)


def test_without_ptxas(explain, monkeypatch):
    monkeypatch.setattr(cuda_sass, "roots", list)
    monkeypatch.setenv("PATH", "")
    summary = explain(SLOW, "--kernel", "transpose")
    assert slow_lines(summary) and "pip install nvidia-cuda-nvcc" in summary


def test_occupancy_agrees_with_the_toolkit(toolkit, tmp_path):
    program = tmp_path / "occupancy"
    source = Path(__file__).with_name("occupancy.cpp")
    subprocess.run(["c++", f"-I{toolkit}/include", source, "-o", program], check=True)
    rows = subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()
    assert len(rows) > 100
    for arch, *numbers in map(str.split, rows):
        *usage, blocks = map(int, numbers)
        assert resources.find_occupancy(arch, *usage).blocks == blocks, (arch, usage)
