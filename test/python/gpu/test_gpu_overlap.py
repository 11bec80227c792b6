"""GEMMs that stay in flight on sm_90a, on the simulator with every check on."""

import re

import hopper_code
import numpy as np
import pytest

import tile
import tile.language as T
from tile.runtime import cuda_sass

pytestmark = pytest.mark.usefixtures("simulated")

KEYS, WIDTH, MOST = 32, 32, 7


def whole_numbers(seed, *shape):
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(np.float16)


def build(program, target="nvvm", disable=""):
    options = f" -disable={disable}" * bool(disable)
    return tile.compile(program, out_idx=-1, target=f"{target} -arch=sm_90a{options}")


def waits(kernel):
    return [int(n) for n in re.findall(r"wait_group\.sync\.aligned\s+(\d)", kernel.get_ptx())]


def attend(rows, threads, stages=2, first=0):
    """Attention's shape, in whole numbers. Each trip halves or doubles what came before."""

    @T.prim_func
    def main(
        Q: T.Tensor((rows, WIDTH), "float16"),
        K: T.Tensor((MOST * KEYS, WIDTH), "float16"),
        V: T.Tensor((MOST * KEYS, WIDTH), "float16"),
        limit: T.int32,
        Out: T.Tensor((rows, WIDTH), "float32"),
    ):
        with T.Kernel(1, threads=threads):
            q = T.alloc_shared((rows, WIDTH), "float16")
            keys = T.alloc_shared((KEYS, WIDTH), "float16")
            values = T.alloc_shared((KEYS, WIDTH), "float16")
            s = T.alloc_fragment((rows, KEYS), "float32")
            p = T.alloc_fragment((rows, KEYS), "float16")
            peak = T.alloc_fragment((rows,), "float32")
            total = T.alloc_fragment((rows, WIDTH), "float32")
            T.copy(Q, q)
            T.clear(total)
            for k in T.Pipelined(first, limit, num_stages=stages):
                T.copy(K[k * KEYS, 0], keys)
                T.gemm(q, keys, s, transpose_B=True, clear_accum=True)
                T.reduce_max(s, peak, dim=1)
                for i, j in T.Parallel(rows, WIDTH):
                    total[i, j] *= T.if_then_else(peak[i] > 25, 2.0, 0.5)
                for i, j in T.Parallel(rows, KEYS):
                    s[i, j] = s[i, j] - peak[i] + k
                T.copy(s, p)
                T.copy(V[k * KEYS, 0], values)
                T.gemm(p, values, total)
            T.copy(total, Out)

    return main


def check_attend(kernel, rows, limits, first=0):
    q, k, v = (whole_numbers(i, n, WIDTH) for i, n in enumerate([rows, MOST * KEYS, MOST * KEYS]))
    for limit in limits:
        total = np.zeros((rows, WIDTH))
        for trip in range(first, limit):
            keys = slice(trip * KEYS, (trip + 1) * KEYS)
            s = q.astype(float) @ k[keys].T
            peak = s.max(1, keepdims=True)
            total = total * np.where(peak > 25, 2, 0.5) + (s - peak + trip) @ v[keys]
        np.testing.assert_array_equal(kernel(q, k, v, limit), total)


@pytest.mark.parametrize(("groups", "stages", "first"), [(1, 2, 0), (2, 2, 0), (3, 3, 2)])
def test_last_gemm_overlaps_the_next_trip(target, groups, stages, first):
    kernel = build(attend(64 * groups, 128 * groups, stages, first), target)
    assert 1 in waits(kernel)
    assert ("bar.arrive" in kernel.get_ptx()) == (groups > 1)
    check_attend(kernel, 64 * groups, [-1, 0, 1, 2, 3, MOST], first)


@pytest.mark.parametrize("disable", ["ping-pong", "overlap", "specialize", "tma"])
def test_with_a_feature_off(disable):
    kernel = build(attend(128, 256), disable=disable)
    assert "bar.arrive" not in kernel.get_ptx()
    assert (1 in waits(kernel)) == (disable == "ping-pong")
    check_attend(kernel, 128, [0, 1, MOST])


def test_warpgroups_that_share_rows_take_no_turns():
    kernel = build(attend(64, 256))
    assert "bar.arrive" not in kernel.get_ptx()
    check_attend(kernel, 64, [1, 4])


@pytest.mark.parametrize("is_nested", [True, False])
def test_turns_in_one_loop_after_another(is_nested):
    """The last warpgroup must not pass on a second turn before the first is taken."""

    @T.macro
    def chain(K, q, total, limit):
        keys, values = (T.alloc_shared((KEYS, WIDTH), "float16") for _ in range(2))
        s, p = (T.alloc_fragment((128, KEYS), dtype) for dtype in ("float32", "float16"))
        for k in T.Pipelined(limit, num_stages=2):
            T.copy(K[k * KEYS, 0], keys)
            T.gemm(q, keys, s, transpose_B=True, clear_accum=True)
            T.copy(s, p)
            T.copy(K[k * KEYS, 0], values)
            T.gemm(p, values, total)

    @T.prim_func
    def main(
        Q: T.Tensor((128, WIDTH), "float16"),
        K: T.Tensor((MOST * KEYS, WIDTH), "float16"),
        limit: T.int32,
        Out: T.Tensor((128, WIDTH), "float32"),
    ):
        with T.Kernel(1, threads=256):
            q, total = T.alloc_shared(Q.shape, "float16"), T.alloc_fragment(Q.shape, "float32")
            T.copy(Q, q)
            T.clear(total)
            if is_nested:
                for _ in T.serial(2):
                    chain(K, q, total, limit)
            else:
                chain(K, q, total, limit)
                chain(K, q, total, limit)
            T.copy(total, Out)

    kernel = build(main)
    assert "bar.arrive" in kernel.get_ptx()
    q, k = whole_numbers(0, 128, WIDTH), whole_numbers(1, MOST * KEYS, WIDTH)
    for limit in (1, 3):
        keys = k[: limit * KEYS].astype(float)
        np.testing.assert_array_equal(kernel(q, k, limit), 2 * q @ keys.T @ keys)


def test_an_accumulator_is_scaled_while_another_is_in_flight(target):
    @T.prim_func
    def main(
        K: T.Tensor((MOST * 64, 64), "float16"), limit: T.int32, Out: T.Tensor((64, 64), "float32")
    ):
        with T.Kernel(1, threads=128):
            keys, p = T.alloc_shared((64, 64), "float16"), T.alloc_fragment((64, 64), "float16")
            s, total = (T.alloc_fragment((64, 64), "float32") for _ in range(2))
            T.clear(total)
            for k in T.Pipelined(limit, num_stages=2):
                T.copy(K[k * 64, 0], keys)
                T.gemm(keys, keys, s, transpose_B=True, clear_accum=True)
                T.copy(total, Out)
                for i, j in T.Parallel(64, 64):
                    total[i, j] *= 2
                T.copy(s, p)
                T.gemm(p, keys, total)

    kernel = build(main, target, "tma-store")
    hopper_code.check_with_ptxas(kernel.get_ptx())
    k = whole_numbers(0, MOST * 64, 64)
    first, second = (keys @ keys.T @ keys for keys in k[:128].astype(float).reshape(2, 64, 64))
    np.testing.assert_array_equal(kernel(k, 3), 2 * first + second)


def gate(stages):
    """Two GEMMs in a trip on one A, in a loop that runs twice."""

    @T.prim_func
    def main(
        A: T.Tensor((64, MOST * 32), "float16"),
        B: T.Tensor((2, 64, MOST * 32), "float16"),
        limit: T.int32,
        Out: T.Tensor((2, 64, 32), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 32), "float16")
            up, down = T.alloc_shared((32, 32), "float16"), T.alloc_shared((32, 32), "float16")
            x, y = T.alloc_fragment((64, 32), "float32"), T.alloc_fragment((64, 32), "float32")
            for run in T.serial(2):
                T.clear(x)
                T.clear(y)
                for k in T.Pipelined(limit - run, num_stages=stages):
                    T.copy(A[0, k * 32], a)
                    T.copy(B[run, 0:32, k * 32 : k * 32 + 32], up)
                    T.copy(B[run, 32:64, k * 32 : k * 32 + 32], down)
                    T.gemm(a, up, x, transpose_B=True)
                    T.gemm(a, down, y, transpose_B=True)
                for i, j in T.Parallel(64, 32):
                    Out[run, i, j] = x[i, j] * y[i, j]

    return main


@pytest.mark.parametrize(("stages", "disable"), [(2, ""), (3, "specialize"), (2, "specialize")])
def test_gemms_stay_in_flight_between_trips(stages, disable):
    kernel = build(gate(stages), disable=disable)
    assert 1 in waits(kernel)
    a, b = whole_numbers(0, 64, MOST * 32), whole_numbers(1, 2, 64, MOST * 32)
    for limit in (0, 1, 2, MOST):
        for run, result in enumerate(kernel(a, b, limit)):
            k = max(limit - run, 0) * 32
            both = a[:, :k].astype(float) @ b[run, :, :k].T
            np.testing.assert_array_equal(result, both[:, :32] * both[:, 32:])


def test_ptxas_sees_no_write_in_flight_where_the_loop_is_skipped(target):
    rows, columns = T.dynamic("rows, columns")

    @T.prim_func
    def main(
        A: T.Tensor((64, MOST * 32), "float16"),
        C: T.Tensor((rows, columns), "float32"),
        limit: T.int32,
        Out: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            a, c = T.alloc_shared((64, 32), "float16"), T.alloc_fragment((64, 64), "float32")
            T.copy(C[0, 0], c)
            for k in T.Pipelined(limit, num_stages=3):
                T.copy(A[0, k * 32], a)
                T.gemm(a, a, c, transpose_B=True)
            T.copy(c, Out)

    kernel = build(main, target)
    assert 1 in waits(kernel)
    hopper_code.check_with_ptxas(kernel.get_ptx())
    a, c = whole_numbers(0, 64, MOST * 32), whole_numbers(1, 64, 64).astype(np.float32)
    for limit in (0, 2):
        part = a[:, : limit * 32].astype(float)
        np.testing.assert_array_equal(kernel(a, c, limit), c + part @ part.T)


def test_nvcc_clears_both_accumulators_before_a_gemm_is_in_flight():
    """It unrolls the loop, and one register holds the zero for both."""

    @T.prim_func
    def main(A: T.Tensor((64, 128), "float16"), Out: T.Tensor((64, 24), "float32")):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 32), "float16")
            up, down = T.alloc_shared((24, 32), "float16"), T.alloc_shared((24, 32), "float16")
            x, y = T.alloc_fragment((64, 24), "float32"), T.alloc_fragment((64, 24), "float32")
            T.clear(x)
            T.clear(y)
            for k in T.Pipelined(4, num_stages=0):
                T.copy(A[0, k * 32], a)
                T.copy(A[8, k * 32], up)
                T.copy(A[16, k * 32], down)
                T.gemm(a, up, x, transpose_B=True)
                T.gemm(a, down, y, transpose_B=True)
            for i, j in T.Parallel(64, 24):
                Out[i, j] = x[i, j] * y[i, j]

    hopper_code.check_with_ptxas(tile.lower(main, target="cuda -arch=sm_90a").ptx)


def test_ptxas_keeps_the_work_between_the_waits(target):
    try:
        cuda_sass.find_tool("nvdisasm")
    except tile.TileError as error:
        pytest.skip(str(error))
    sass = cuda_sass.disassemble(build(attend(128, 256), target).get_ptx(), "sm_90a")
    between = re.search(r"DEPBAR.LE gsb0, 0x1(.*?)DEPBAR.LE gsb0, 0x0", sass, re.DOTALL)[1]
    assert between.count("FMNMX") >= KEYS // 2
