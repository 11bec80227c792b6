"""What is provably wrong is refused at its line, and its valid twin is accepted."""

import re
import runpy
import textwrap

import pytest

import tile

# The kernels here are never run, so most leave their tiles unwritten.
pytestmark = [pytest.mark.one_target, pytest.mark.filterwarnings("ignore:.*is read before")]

HEADER = """\
import tile.language as T

@T.prim_func
def main(A: T.Tensor((32, 32), T.float32), To: T.Tensor((32,), T.int32), n: T.int32):
    with T.Kernel({grid}, threads=64) as bx:
        tx = T.get_thread_binding()
        line, other = T.alloc_shared((32,), T.float32), T.alloc_shared((32,), T.float32)
        wide, tall = T.alloc_shared((16, 32), T.float32), T.alloc_shared((32, 16), T.float32)
        square = T.alloc_fragment((16, 16), T.float32)
"""

# In each kernel, `{wrong|right}` marks where the twins differ.
TWINS = {
    "race.*line": [
        "for i, j in T.Parallel(32, 32):\n  {line[i]|A[i, j]} += 1  # here",
        "for i in T.Parallel(32):\n  line[0] = {i|n}  # here",
        "for i in T.Parallel(32):\n  line[i // 2] = A[0, {i|i // 2}]  # here",
        "for i in T.Parallel(31):\n  line[i] = {line|other}[i + 1]  # here",
        "for i in T.Parallel(16):\n  line[i] = line[i + {15|16}]  # here",
        "for i, j in T.Parallel(4, 4):\n  line[i * {3|4} + j] += 1  # here",
        "for i in T.Parallel(32):\n  if i {<=|==} 1:\n    line[0] += 1  # here",
        "for i in T.{Parallel|serial}(32):\n  line[To[0]] += 1  # here",
        "for i in T.{Parallel|serial}(n):\n  line[0] += 1  # here",
        "for i in T.{Parallel|serial}(To[0]):\n  line[0] += 1  # here",
        "for i in T.Parallel(32):\n  if i {<|==} n:\n    line[0] += 1  # here",
        "for i in T.Parallel(32):\n  line[{0|i}] += 1\n  line[{0|i}] += A[0, i]  # here",
    ],
    "race: threads.*(line|A)": [
        "line[0] = {tx|n}  # here",
        "v = T.alloc_var(T.float32)\nfor i in T.{Parallel|serial}(32):\n  v += A[1, i]\n"
        "A[0, 0] = v  # here",
        "v = T.alloc_var(T.int32)\nfor i in T.Parallel(32):\n  v += i\nA[{0|tx}, 0] = v  # here",
        "A[0, 0] += To[{tx|0}]  # here",
        "line[tx {// 2|% 32}] += other[tx % 32]  # here",
        "if tx {<=|<} 1:\n  line[0] = A[0, tx]  # here",
    ],
    "out of bounds.*line": [
        "line[{32|31}] = 1  # here",
        "A[0, 0] = line[{-33|-32}]  # here",
        "for i in T.Parallel(4):\n  line[i + {32|28}] = 1  # here",
        "for i in T.Parallel({33|32}):\n  line[i] = 1  # here",
        "for i in T.Parallel(32):\n  A[0, i] = line[i{ - 1|}]  # here",
        "for i in T.Parallel(64):\n  if i {<=|<} 32:\n    line[i] = 1  # here",
        "if To[0] > 0:\n  line[tx{| % 32}] = 1  # here",
        "for k in T.serial(n):\n  for j in T.serial(31, {-2|-1}, -1):\n    line[j] = k  # here",
        "for k in T.serial(0, {40|36}, 4):\n  if k > 0:\n    line[k - 4] = 1  # here",
        "for k in T.serial({33|32}):\n  for j in T.serial(k + 1):\n    line[j] = 1  # here",
        "for i in T.Parallel({33|32}):\n  T.atomic_add(line[i], 1)  # here",
    ],
    "out of bounds.*(square|wide|own)": [
        "for i, j in T.Parallel(16, {17|16}):\n  square[i, j] = 1  # here\nT.copy(square, A[0, 0])",
        "for k in T.serial({17|16}):\n  T.copy(A[k, :], wide[k, :])  # here",
        "own = T.alloc_local(4, T.int32)\nfor k in T.serial({5|4}):\n  own[k] = k  # here",
    ],
    "ambiguous.*add the size.*guard": [
        "for i in T.Parallel({1|2}):\n  line[i] = A[i - 1, 0]  # here",
        "for i in T.Parallel(4):\n  A[0, {i - 4|i - 4 + 32}] = 1  # here",
        "for k in T.serial({0|1}, -1, -1):\n  line[k] = A[k - 1, 0]  # here",
        "A[tx, 0] = To[{tx - 64|-1 - tx}]  # here",
        "for k in T.serial({1|2}):\n  T.copy(A[k - 1, :], line)  # here",
        "for k in T.serial({1|2}):\n  T.copy(A[0, (k - 1) * 32], line)  # here",
        "for k in T.serial({1|2}):\n  T.fill(A[0, 0 : k - 1], 0)  # here",
    ],
    "line|wide|tall|square": [
        "T.copy(wide, {tall|A[0, 0]})  # here",
        "T.copy(A[0, {0:31|0:32}], {line[0:20]|line})  # here",
        "T.gemm(wide, wide, square{|, transpose_B=True})  # here",
        "T.gemm({tall, wide|wide, tall}, square)  # here",
        "T.reduce_sum(wide, line, dim={1|0})  # here",
        "T.reduce_max(tall, line, dim={2|-1})  # here",
    ],
    "value": [
        "if n > 0:\n  value = A[0, 0]\n{|  }line[0] = value  # here",
        "for k in T.serial(n):\n  value = A[k, 0]\n{|  }line[0] = value  # here",
    ],
    "barrier": [
        "if tx < {32|64}:\n  T.sync_threads()  # here",
        "if {tx|n} % 2 == 0:\n  T.sync_threads()  # here",
        "if tx < 32:\n  T.sync_threads(1, {64|32})  # here",
        "for k in T.serial({tx|n}):\n  T.sync_threads()  # here",
    ],
}

# The same, for a grid of `n` blocks.
GRID_TWINS = [
    "for j in T.Parallel(32):\n  A[{0|bx}, j] += 1  # here",
    "for j in T.Parallel(32):\n  if bx * 32 + j < n:\n    A[{0|bx}, j] += 1  # here",
    "for k in T.serial(4):\n  if tx == 0:\n    A[{0|bx}, 0] += To[k]  # here",
    "A[0, 0] = {bx|n}  # here",
    "A[bx {% 8|+ 8}, 0] = To[bx]  # here",
    "A[bx, 0] = A[bx + 1, {0|1}]  # here",
    "for j in T.Parallel(8):\n  A[0, bx * {4|8} + j] = To[j]  # here",
    "T.fill(A[0, :], {bx|1})  # here",
    "T.copy(A[{bx + 1|bx}, :], line)\nT.copy(line, A[bx, :])  # here",
    "T.copy(To[bx], line)\nT.{copy(line, A[0, :])|atomic_add(A[0, :], line)}  # here",
    "T.copy(A[16, {bx|0}], wide)\nT.gemm(wide, wide, square, False, True, clear_accum=True)\n"
    "T.copy(square, A[0, 0])  # here",
    "s = T.alloc_var(T.float32)\nfor k in T.serial(n):\n  s += A[{bx|0} + 1, k]\n"
    "A[0, 0] = s  # here",
    "if tx == 0:\n  {pass|while T.atomic_load(To[0]) != bx: pass}\n  A[0, 0] += 1  # here\n"
    "  {pass|T.atomic_store(To[0], bx + 1)}",
]

# These look wrong, but are not, or are so only for some data.
VALID = [
    "for i in T.Parallel(32):\n  line[To[i]] = i",
    "for i in T.Parallel(32):\n  if A[0, i] > 0:\n    line[0] = i",
    "for i in T.Parallel(32):\n  if i == n:\n    line[0] += 1",
    "for i in T.Parallel(32):\n  line[i] = line[0]",
    "for i in T.Parallel(32):\n  line[i * n] += 1",
    "for i in T.Parallel(T.min(n, 1)):\n  line[0] += 1",
    "if n == 1:\n  for i in T.Parallel(n):\n    line[0] += 1",
    "for i in T.Parallel(n):\n  line[i] = 1",
    "for i in T.Parallel(64):\n  if i < n:\n    line[i] = 1",
    "for i in T.Parallel(64):\n  if To[i] > 0:\n    line[i] = 1",
    "for k in T.serial(64):\n  if To[0] == 0:\n    line[k] = 1\n  To[0] = k // 31",
    "for k in T.serial(64):\n  if k == 32:\n    break\n  line[k] = 1",
    "for k in T.serial(3):\n  T.copy(line[k * 20], other)",
    "for i in T.Parallel(32):\n  line[i] = 1\n  if To[i] > 0:\n    line[0] = A[0, i]",
    "for i in T.Parallel(32):\n  if i > 0:\n    continue\n  line[0] += 1",
    "for i in T.Parallel(16):\n  line[i], line[31 - i] = line[31 - i], line[i]",
    "for i, j in T.Parallel(16, 16):\n  if i < j:\n    square[i, j] = square[j, i]",
    "for i, j in T.Parallel(32, 1):\n  line[i] += 1",
    "for i in T.Parallel(32):\n  A[32, 0] = i",
    "for i in T.Parallel(64):\n  if i < 32:\n    line[i] = 1",
    "for i in T.Parallel(0):\n  line[i + 32] = 1",
    "for k in T.serial(32, 32):\n  line[k] = 1",
    "for k in T.Pipelined(0, num_stages=2):\n  line[k + 32] = 1",
    "if tx >= 64:\n  line[tx - 64] = 1",
    "if tx >= 64 and tx < 96:\n  line[tx - 64] = 1",
    "if tx >= 64 and n > 0:\n  line[tx - 64] = 1",
    "if tx < 64 or n > 0:\n  line[0] = 1\nelse:\n  line[tx - 64] = 1",
    "if tx // 32 == 2:\n  line[tx - 64] = 1",
    "for i in T.Parallel(32):\n  other[i] = line[i] if i < 32 else line[i - 32]",
    "for i in T.Parallel(32):\n  other[i] = line[i + 32] if i + 32 < 32 else 0",
    "x = A[0, tx % 2]\nline[0] = x + T.shfl_xor(x, 1)",
    "if tx < n:\n  T.sync_threads()",
    "if To[tx] > 0:\n  T.sync_threads()",
    "if tx >= 32:\n  T.thread_return()\nT.sync_threads()",
    "for k in T.serial(tx, 128, 64):\n  T.sync_threads()",
    "if tx < 32:\n  T.sync_warp()",
]


def choose(text, side):
    return re.sub(r"\{(.*?)\|(.*?)\}", lambda choices: choices[1 + side], text)


def compile_body(body, path, grid="1"):
    path.write_text(HEADER.format(grid=grid) + textwrap.indent(body, " " * 8))
    return tile.compile(runpy.run_path(str(path))["main"])


@pytest.mark.parametrize(
    ("cause", "text", "grid"),
    [(cause, text, "1") for cause in TWINS for text in TWINS[cause]]
    + [("race: blocks.*A", text, "n") for text in GRID_TWINS],
)
def test_twins(cause, text, grid, tmp_path):
    path = tmp_path / "kernel.py"
    compile_body(choose(text, 1), path, grid)
    with pytest.raises(tile.TileError) as caught:
        compile_body(choose(text, 0), path, grid)
    line = path.read_text().partition("# here")[0].count("\n") + 1
    assert f"kernel.py:{line}:" in str(caught.value).splitlines()[0]
    assert re.search(cause, str(caught.value).splitlines()[0].partition("error:")[2])


def test_a_sum_that_is_never_cleared_draws_a_warning(tmp_path):
    body = "T.copy(A[0, 0], wide)\nT.gemm(wide, wide, square, transpose_B=True)"
    with pytest.warns(tile.TileWarning, match=r"kernel.py:11:.*square is read before"):
        compile_body(body, tmp_path / "kernel.py")


@pytest.mark.parametrize("body", VALID)
def test_what_may_be_right_is_accepted(body, tmp_path):
    assert compile_body(body, tmp_path / "kernel.py").get_kernel_source()
