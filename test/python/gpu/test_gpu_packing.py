"""Pairs of narrow floats, 8-bit float conversions, vector atomics and the order of blocks."""

import re

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T

HALVES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
BYTES = {"float8_e4m3fn": ml_dtypes.float8_e4m3fn, "float8_e5m2": ml_dtypes.float8_e5m2}


@pytest.fixture(params=["cuda", "nvvm"])
def build(request, gpu, monkeypatch):
    """Compiles a program for the simulator."""
    gpu.compile("")  # Skips where there is no toolkit.
    monkeypatch.setenv("TILE_SIMULATE", "1")
    return lambda func, arch="sm_80": tile.compile(func, target=f"{request.param} -arch={arch}")


def elementwise(compute, source, result, count):
    @T.prim_func
    def main(X: T.Tensor((2, count), source), Y: T.Tensor((count,), result)):
        with T.Kernel(T.ceildiv(count, 512), threads=32) as bx:
            for i in T.Parallel(512):
                Y[bx * 512 + i] = compute(X[0, bx * 512 + i], X[1, bx * 512 + i])

    return main


@pytest.mark.parametrize("dtype", HALVES)
def test_arithmetic_on_pairs_rounds_every_step(build, dtype):
    def compute(a, b):
        chosen = T.if_then_else(a < b, a - b, b)
        return T.max(T.abs(-a * b + chosen), a * T.cast(3, dtype))

    kernel = build(elementwise(compute, dtype, dtype, 520))
    x = np.random.default_rng(0).standard_normal((2, 520)).astype(HALVES[dtype])
    y = np.empty_like(x[0])
    kernel(x, y)

    a, b = x
    three = HALVES[dtype](3)
    np.testing.assert_array_equal(y, np.maximum(abs(-a * b + np.where(a < b, a - b, b)), a * three))
    assert re.search(r"max\.b?f16x2", kernel.get_ptx())


@pytest.mark.parametrize("dtype", HALVES)
def test_rounding_to_pairs(build, dtype):
    kernel = build(elementwise(lambda a, b: a + b, "float32", dtype, 512))
    x = np.random.default_rng(1).standard_normal((2, 512), np.float32)
    y = np.empty(512, HALVES[dtype])
    kernel(x, y)
    np.testing.assert_array_equal(y, (x[0] + x[1]).astype(y.dtype))
    assert re.search(r"cvt\.rn\.b?f16x2\.f32", kernel.get_ptx())


def test_trips_that_depend_on_each_other_stay_apart(build):
    @T.prim_func
    def main(X: T.Tensor((9,), "float16")):
        with T.Kernel(1, threads=1):
            held = T.alloc_local((9,), "float16")
            for i in T.unroll(9):
                held[i] = X[i]
            for i in T.unroll(8):
                held[i + 1] = held[i + 1] + held[i]
            for i in T.unroll(9):
                X[i] = held[i]

    x = np.ones(9, np.float16)
    build(main)(x)
    np.testing.assert_array_equal(x, np.arange(1, 10))


@pytest.mark.parametrize("count", [256, 255])
@pytest.mark.parametrize("dtype", BYTES)
def test_float8_instructions(build, dtype, count):
    codes = np.arange(count, dtype=np.uint8).view(BYTES[dtype])
    values = codes.astype(np.float32)
    decode = build(elementwise(lambda a, _: a, dtype, "float32", count), "sm_89")
    decoded = np.empty_like(values)
    decode(np.stack([codes, codes]), decoded)
    np.testing.assert_array_equal(decoded, values)

    encode = build(elementwise(lambda a, _: a, "float32", dtype, count), "sm_89")
    between, encoded = values * np.float32(1.1875), np.empty_like(codes)
    encode(np.stack([between, between]), encoded)
    largest = float(ml_dtypes.finfo(BYTES[dtype]).max)
    expected = between.clip(-largest, largest).astype(codes.dtype)
    np.testing.assert_array_equal(encoded.astype(np.float32), expected.astype(np.float32))
    assert re.search(r"cvt\.rn\.f16x2\.e\dm\dx2", decode.get_ptx())
    assert "cvt.rn.satfinite" in encode.get_ptx()


@pytest.mark.parametrize(
    ("dtype", "arch", "instruction"),
    [
        ("float16", "sm_80", "red.global.add.noftz.f16x2"),
        ("bfloat16", "sm_90", "red.global.add.noftz.v4.bf16x2"),
        ("float32", "sm_90", "red.global.add.v4.f32"),
    ],
)
def test_vector_atomics(build, dtype, arch, instruction):
    count = T.dynamic("count")

    @T.prim_func
    def main(X: T.Tensor((3, 256), dtype), Sum: T.Tensor((count,), dtype)):
        with T.Kernel(3, threads=32) as bx:
            for i in T.Parallel(256):
                T.atomic_add(Sum[i], X[bx, i])

    kernel = build(main, arch)
    x = np.random.default_rng(2).integers(-9, 9, (3, 256)).astype(HALVES.get(dtype, dtype))
    for length in (256, 101):
        total = np.ones(length, x.dtype)
        kernel(x, total)
        np.testing.assert_array_equal(total, 1 + x.sum(axis=0)[:length])
    assert instruction in kernel.get_ptx()


@pytest.mark.parametrize("dim", [0, 1, 2])
@pytest.mark.parametrize("rises", [True, False])
def test_the_longest_blocks_start_first(build, dim, rises, pytestconfig):
    grid = T.dynamic("x, y, z")

    @T.prim_func
    def main(
        Turn: T.Tensor(grid, "int32"),
        Clock: T.Tensor((1,), "int32"),
        Sum: T.Tensor((*grid, 16, 8), "float32"),
    ):
        with T.Kernel(*grid, threads=32) as (bx, by, bz):
            ones = T.alloc_shared((16, 8), "float16")
            total = T.alloc_fragment((16, 8), "float32")
            T.fill(ones, 1)
            T.clear(total)
            at = (bx, by, bz)[dim]
            for _ in range(0 if rises else at, T.ceildiv(2 * at + 1, 2) if rises else grid[dim]):
                T.gemm(ones, ones[:8, :], total)
            T.copy(total, Sum[bx, by, bz, :, :])
            if T.get_thread_binding() == 0:
                Turn[bx, by, bz] = T.atomic_add(Clock[0], 1, return_prev=True)

    kernel = build(main)
    for shape in [(1, 1, 1), (3, 2, 4), (7, 6, 6)]:
        turn, total = np.full(shape, -1, np.int32), np.zeros((*shape, 16, 8), np.float32)
        kernel(turn, np.zeros(1, np.int32), total)
        trips = np.indices(shape)[dim] + 1 if rises else shape[dim] - np.indices(shape)[dim]
        assert (total == 8 * trips[..., None, None]).all()
        assert sorted(turn.flat) == list(range(turn.size))
        if not pytestconfig.getoption("--gpu"):
            last_panel = trips.flat[np.argsort(turn, axis=None)][-32 * shape[dim] :]
            assert list(last_panel) == sorted(last_panel, reverse=True)


@pytest.mark.parametrize(("panel", "order"), [(2, "row"), (3, "column"), (1 << 30, "row")])
def test_panels_cover_any_grid_once(build, panel, order, pytestconfig):
    rows, columns = T.dynamic("rows"), T.dynamic("columns")

    @T.prim_func
    def main(Turn: T.Tensor((2, rows, columns), "int32"), Clock: T.Tensor((1,), "int32")):
        with T.Kernel(columns, rows, 2, threads=1) as (bx, by, bz):
            T.use_swizzle(panel, order)
            Turn[bz, by, bx] = T.atomic_add(Clock[0], 1, return_prev=True)

    kernel = build(main)
    for shape in [(1, 1), (1, 5), (4, 1), (5, 4), (6, 7)]:
        turn = np.full((2, *shape), -1, np.int32)
        kernel(turn, np.zeros(1, np.int32))
        assert sorted(turn.flat) == list(range(turn.size))

        # Only the simulator runs blocks in the order that they start, which shows the panels.
        if pytestconfig.getoption("--gpu"):
            continue
        y, x = np.indices(shape).reshape(2, -1)
        keys = (y, x, y // panel) if order == "row" else (x, y, x // panel)
        for layer in turn:
            np.testing.assert_array_equal(np.argsort(layer, axis=None), np.lexsort(keys))
