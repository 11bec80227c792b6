"""IR that an earlier Tile wrote still opens, and gives the same results.

`v1` holds version 1 of the language as text (`.mlir`), generic text (`.generic.mlir`) and bytecode
(`.mlirbc`). A `.first` file is the first release's trace of a kernel, where that differs. Never
write those files again: they stand for the ones that users keep.
"""

import json
import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tile
from tile import _core

STORED = Path(__file__).parent / "v1"
TILE_OPT = _core.runtime_library().parent.parent / "bin/tile-opt"

# In the order of the stored programs' rows: add, min, max, minimum, maximum; and, or, xor.
FLOAT_COMBINERS = [np.add, np.fmin, np.fmax, np.minimum, np.maximum]
BIT_COMBINERS = [np.bitwise_and, np.bitwise_or, np.bitwise_xor]


def numbers(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).integers(-7, 8, shape).astype(dtype)


def operands(shape):
    """Floats with a NaN, which tells `min` from `minimum`, and integers."""
    x = numbers(shape)
    x.flat[5] = np.nan
    return x, numbers(shape, np.int32) * 2 - 1


def pack(codes):
    codes = codes.view(np.uint8) & 15
    return codes[..., ::2] | codes[..., 1::2] << 4


CHECKS = {}


def stored(check):
    """Makes `check` the test of the program that has its name."""
    CHECKS[check.__name__] = check
    return check


@stored
def buffers(kernel, capfd):
    x, flat = numbers((3, 12))[:, :8], numbers(3, np.int32) * 1001
    old_x, old_flat = x.copy(), flat.copy()
    assert_array_equal(kernel(x, flat, 200, 1.5), old_flat.view(np.uint8))
    assert_array_equal(x, np.pad(3 * old_x[1:], [(0, 1), (0, 0)]))
    assert_array_equal(flat, old_flat % 200)
    with pytest.raises(tile.TileError, match="there are no rows"):
        kernel(x[:0], flat[:0], 200, 1.5)


@stored
def types(kernel, capfd):
    x = np.float32([0, -3.7, 1.0625, 200.3, 300.5, 40000, -40000, 2.5])
    wide, out = np.float64([0, 1.06, -2.3, 500, -1e5, 17, 0.3, 1e9]), np.zeros((19, 8))
    kernel(x, wide, out)

    def saturate(values, dtype):
        largest = float(ml_dtypes.finfo(dtype).max)
        return values.clip(-largest, largest).astype(dtype)

    integers = [np.iinfo(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
    float8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
    expected = [x != 0, *(np.trunc(x).clip(float(i.min), float(i.max)) for i in integers)]
    expected += [x.astype(dtype) for dtype in (np.float16, ml_dtypes.bfloat16, np.float32, float)]
    expected += [saturate(values, dtype) for values in (x, wide, wide) for dtype in float8]
    assert_array_equal(out, [row.astype(float) for row in expected])


@stored
def reduce(kernel, capfd):
    x, n = operands((4, 32))
    y, m = np.zeros((5, 4), np.float32), np.full((5, 4), 9, np.int32)
    kernel(x, n, y, m)
    assert_array_equal(y, [f.reduce(x, 1) for f in FLOAT_COMBINERS])
    assert_array_equal(m, [*(f.reduce(n, 1) for f in BIT_COMBINERS), abs(n).max(1), n.sum(1) + 9])


@stored
def scan(kernel, capfd):
    x, n = operands((4, 32))
    y, m = np.zeros((5, 4, 32), np.float32), np.zeros((4, 4, 32), np.int32)
    kernel(x, n, y, m)
    assert_array_equal(y, [f.accumulate(x, 1) for f in FLOAT_COMBINERS])
    assert_array_equal(m, [*(f.accumulate(n, 1) for f in BIT_COMBINERS), n[::-1].cumsum(0)[::-1]])


@stored
def atomic_copy(kernel, capfd):
    x, n = operands((4, 32))
    y, m = np.full((5, 4, 32), 2, np.float32), np.full((3, 4, 32), 6, np.int32)
    kernel(x, n, y, m)
    assert_array_equal(y, [f(x, 2) for f in FLOAT_COMBINERS])
    assert_array_equal(m, [f(n, 6) for f in BIT_COMBINERS])


@stored
def atomic(kernel, capfd):
    x, n = operands(32)
    y, m = np.full((5, 32), 2, np.float32), np.full((5, 32), 6, np.int32)
    counts = np.zeros(4, np.int32)
    m[4] = 0
    kernel(x, n, y, m, counts)
    assert_array_equal(y, [f(x, 2) for f in FLOAT_COMBINERS])
    assert_array_equal(m, [*(f(n, 6) for f in BIT_COMBINERS), n, np.full(32, 6)])
    assert_array_equal(counts, [32, 1, 3, sum(range(32))])


@stored
def gemm(kernel, capfd):
    a, b = numbers((32, 96)), numbers((96, 32), seed=1)
    steps = list(zip(np.hsplit(a, 3), np.vsplit(b, 3), strict=True))
    transposed = [sum(p.T @ q for p, q in steps), sum(p @ q.T for p, q in steps)]
    assert_array_equal(kernel(a, b), np.add([a @ b, *transposed], 1))
    a[0, 0] = 4097  # More bits than TF32 has.
    assert_array_equal(kernel(a, b)[0], a @ b + 1)


@stored
def threads(kernel, capfd):
    t = np.arange(128)
    x, lane = (t * 7 + 1).astype(np.int32), t % 16
    sources = [t - lane + 3, t - 3 * (lane >= 3), t + 3 * (lane < 13), t ^ 3]
    sources += [t ^ 127, t ^ np.where(t < 64, 63, 31)]
    last = np.minimum(lane, 6)
    powers = [1 << max(i - 1, 0).bit_length() for i in range(128)]
    assert_array_equal(kernel(x), [*x[sources], last * (last + 1) // 2, powers])


@stored
def grid(kernel, capfd):
    roots = np.arange(128, dtype=np.float32).reshape(16, 8)
    x, blocks = roots**2, np.full((2, 3, 5, 2), -1, np.int32)
    kernel(x, blocks, 20000.5)
    assert_allclose(x, roots, rtol=1e-6)
    depth, row, column = np.indices((2, 3, 5))
    assert_array_equal(blocks, np.stack([row * 5 + column, depth], -1))
    assert capfd.readouterr().out == f"-1 {2**64 - 1} 20000.500000 100%\n"
    with pytest.raises(tile.TileError, match="over the limit"):
        kernel(x, blocks, 100.0)


@stored
def traced_four_bits(kernel, capfd):
    a, b = numbers((2, 16, 64), np.int8)
    u, x = np.arange(64, dtype=np.uint8) % 16, np.arange(-32, 32, dtype=np.float32) / 4.5
    c, values = np.full((16, 16), 9, np.int32), np.zeros(64, np.float32)
    copied, truncated = np.full((2, 32), 0x55, np.uint8)
    kernel(pack(a), pack(b).view(np.int8), pack(u), x, c, values, copied, truncated)
    assert_array_equal(c, a.astype(int) @ b.T)
    assert_array_equal(values, u)
    assert_array_equal(copied, pack(x.astype(ml_dtypes.float4_e2m1fn)))
    assert_array_equal(truncated, pack(x.astype(np.int8)))


@stored
def traced_layouts(kernel, capfd):
    a = np.arange(128, dtype=np.float32).reshape(16, 8)
    permuted, owners = np.zeros_like(a), np.zeros((16, 8), np.int32)
    sums, corner = np.zeros(32, np.float32), np.zeros((4, 4), np.float32)
    kernel(a, permuted, owners, sums, corner)
    i, j = np.indices(a.shape)
    assert_array_equal(permuted.ravel(), a.reshape(16, 4, 2).swapaxes(0, 1).ravel())
    assert_array_equal(owners, (i * 5 + j * 3) % 32)
    assert_array_equal(sums, np.bincount((j // 2 * 8 + i % 8).ravel(), a.ravel()))
    assert_array_equal(corner, np.pad(a[14:, 6:], (0, 2), constant_values=-1))


@stored
def traced_reducers(kernel, capfd):
    x = numbers((4, 64)) * np.float32([[1], [3], [5], [7]])
    sums, peaks = np.zeros(4, ml_dtypes.bfloat16), np.zeros(4, np.float32)
    votes = np.zeros((7, 64), np.int64)
    kernel(x, sums, peaks, votes)
    assert_array_equal(sums, x.sum(1).astype(sums.dtype))
    assert_array_equal(peaks, x.max(1))
    warps = x[0].reshape(2, 32)
    ballots, count = (warps > 0) @ (1 << np.arange(32)), (warps > 0).sum()
    each_warp = [ballots, [0, 1], [1, 0], [count, count], [1, 1], [0, 0], warps.sum(1)]
    assert_array_equal(votes, np.repeat(each_warp, 32, axis=1))


@stored
def traced_matmul(kernel, capfd):
    a, b = numbers((37, 56), np.float16), numbers((56, 32), np.float16, seed=1)
    c = np.zeros((37, 32), np.float32)
    kernel(a, b, c)
    assert_array_equal(c, a.astype(int) @ b.astype(int))


@stored
def traced_partitions(kernel, capfd):
    a, c = numbers((5, 16, 16)), np.zeros((16, 16), np.float32)
    kernel(a, 4, c)
    assert_array_equal(c, (a @ a)[:4].sum(0))


def read(path):
    """The IR of a file in any form, as today's text."""
    result = subprocess.run([TILE_OPT, path], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("target", ["llvm", "nvvm"])
@pytest.mark.parametrize("name", CHECKS)
def test_stored_ir_gives_the_same_results(name, target, capfd, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    forms = list(STORED.glob(f"{name}.*"))
    assert {path.suffix for path in forms} == {".mlir", ".mlirbc"}
    # Forms that read as the same IR are run once.
    for ir in set(map(read, forms)):
        CHECKS[name](tile.compile(ir, target=target), capfd)


def test_every_stored_program_is_run():
    assert {path.name.split(".")[0] for path in STORED.glob("*.mlir*")} == set(CHECKS)


def test_the_stored_programs_hold_every_op_attribute_and_case():
    """`ops.json` is what TableGen made of version 1: ops, their attributes, and enums' numbers."""
    text = "".join(path.read_text() for path in STORED.glob("*.generic.mlir"))
    missing = []
    for op, attributes in json.loads((STORED / "ops.json").read_text()).items():
        uses = re.findall(rf'"{op}"\(.*', text)
        missing += [op] * (not uses)
        for attribute, cases in attributes.items():
            # Only a single atomic can exchange.
            forms = [
                f"{attribute} = {number} : i32"
                for case, number in cases.items()
                if case != "exchange" or op == "tile.atomic"
            ]
            missing += [
                f"{op} {form}"
                for form in forms or [attribute]
                if not any(re.search(rf"[{{ ]{form}\b", use) for use in uses)
            ]
    assert not missing


def test_the_stored_programs_hold_every_type_and_discardable_attribute():
    text = "".join(path.read_text() for path in STORED.glob("*.mlir"))
    discardable = "program fast_math exported name unsigned packed result unroll any_threads once"
    discardable += " if_uniform panel layout target"
    elements = "i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 f16 bf16 f32 f64 f8E4M3FN f8E5M2"
    forms = [rf"[{{ ]tile\.{name}\b" for name in discardable.split()]
    forms += [rf"memref<\S*x{element}\b" for element in elements.split()]
    forms += [f"#tile.scope<{scope}>" for scope in ("shared", "fragment", "local")]
    forms += ["!tile.label", r"!tile.slice<\d", r"!tile.slice<\?", r"memref<\?", r"strided<\[\?"]
    forms += [": index", ": i64", r"x d\d \* \d", "x same", '"once"', '"refused"']
    assert not [form for form in forms if not re.search(form, text)]
