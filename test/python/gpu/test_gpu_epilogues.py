"""Epilogues on sm_90a, through `stmatrix` and TMA stores, against NumPy on the simulator."""

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("simulated")

DTYPES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}
POLICIES = (T.GemmWarpPolicy.Square, T.GemmWarpPolicy.FullRow, T.GemmWarpPolicy.FullCol)


def build(func, target="nvvm", disable="", **options):
    flags = "-arch=sm_90a" + (disable and f" -disable={disable}")
    return tile.compile(func, target=f"{target} {flags}", **options)


def has(kernel, text):
    return text in kernel.get_kernel_source()


def stores_by_tma(kernel):
    return has(kernel, "global.shared::cta")


def operands(m, n, k, seed=0):
    """Two matrices of small integers, and their product, which every type here holds exactly."""
    rng = np.random.default_rng(seed)
    a, b = (rng.integers(-1, 2, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    return a, b, a.astype(np.float32) @ b.astype(np.float32)


def matmul(output, epilogue, tiles=(64, 64, 16), threads=128, stages=2, policy=POLICIES[0]):
    """A GEMM of dynamic sizes. `output` gives the type of `C` from those sizes."""
    m, n, k = (T.dynamic(name) for name in "mnk")
    tm, tn, tk = tiles

    @T.prim_func
    def main(A: T.Tensor((m, k), "float16"), B: T.Tensor((k, n), "float16"), C: output(m, n)):
        with T.Kernel(T.ceildiv(n, tn), T.ceildiv(m, tm), threads=threads) as (bx, by):
            a, b = T.alloc_shared((tm, tk), "float16"), T.alloc_shared((tk, tn), "float16")
            total = T.alloc_fragment((tm, tn), "float32")
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, tk), num_stages=stages):
                T.copy(A[by * tm, step * tk], a)
                T.copy(B[step * tk, bx * tn], b)
                T.gemm(a, b, total, policy=policy)
            epilogue(total, C, by * tm, bx * tn)

    return main


def matrix(dtype):
    return lambda m, n: T.Tensor((m, n), dtype)


def transposed_matrix(dtype):
    return lambda m, n: T.Tensor((n, m), dtype)


@T.macro
def copied(total, C, top, left):
    T.copy(total, C[top, left])


@T.macro
def through_shared(total, C, top, left):
    staged = T.alloc_shared(total.shape, C.dtype)
    T.copy(total, staged)
    T.copy(staged, C[top, left])


@T.macro
def activated(total, C, top, left):
    for i, j in T.Parallel(*total.shape):
        C[top + i, left + j] = T.max(total[i, j] + (left + j) % 5 - i % 3, 0)


@T.macro
def transposed(total, C, top, left):
    for i, j in T.Parallel(*total.shape):
        C[left + j, top + i] = total[i, j]


@T.macro
def transposed_through_shared(total, C, top, left):
    staged = T.alloc_shared(total.shape[::-1], C.dtype)
    for j, i in T.Parallel(*staged.shape):
        staged[j, i] = total[i, j]
    T.copy(staged, C[left, top])


def activation(product, rows):
    i, j = np.indices(product.shape)
    return np.maximum(product + j % 5 - i % rows % 3, 0)


EPILOGUES = [
    (copied, matrix, lambda product, rows: product),
    (through_shared, matrix, lambda product, rows: product),
    (activated, matrix, activation),
    (transposed, transposed_matrix, lambda product, rows: product.T),
    (transposed_through_shared, transposed_matrix, lambda product, rows: product.T),
]


def check_random_epilogue(seed, target, disable):
    """Returns the kernel, and whether its results have 16 bits."""
    rng = np.random.default_rng(seed)
    epilogue, output, expect = EPILOGUES[seed % len(EPILOGUES)]
    dtype = list(DTYPES)[seed % len(DTYPES)]
    rows, threads = [(16, 32), (32, 64), (64, 128), (128, 128), (128, 256)][rng.integers(5)]
    columns = int(rng.choice([16, 32, 48, 64, 96, 128]))
    func = matmul(
        output(dtype), epilogue, (rows, columns, 16), threads, policy=POLICIES[rng.integers(3)]
    )
    kernel = build(func, target, disable)
    m, n = (8 * int(rng.integers(1, extent // 4 + 2)) for extent in (rows, columns))
    a, b, product = operands(m, n, 24, seed)
    expected = expect(product, rows)
    c = np.full(expected.shape, 99, DTYPES[dtype])
    kernel(a, b, c)
    np.testing.assert_array_equal(c.astype(np.float32), expected)
    return kernel, dtype != "float32"


@pytest.mark.parametrize("seed", range(15))
def test_accumulators_reach_shared_memory_by_stmatrix(seed):
    seed = [1, 4][seed % 2] + len(EPILOGUES) * seed
    kernel, is_narrow = check_random_epilogue(seed, "nvvm", "tma-store" + ",wgmma" * (seed % 4 < 2))
    assert has(kernel, "stmatrix") == is_narrow
    assert not stores_by_tma(kernel)


def test_stmatrix_has_no_bank_conflicts(target):
    for epilogue in (through_shared, transposed_through_shared):
        kernel = build(matmul(matrix("float16"), epilogue), target, "tma-store")
        a, b, product = operands(64, 64, 16)
        c = np.zeros((64, 64), np.float16)
        kernel(a, b, c)
        np.testing.assert_array_equal(c, product if epilogue is through_shared else product.T)
        report = tile.sim.last_report()
        assert has(kernel, "stmatrix")
        assert report.shared_wavefronts == report.shared_wavefronts_ideal


@pytest.mark.parametrize("seed", range(20))
def test_results_are_stored_by_tma(seed):
    target = "cuda" if seed % 7 == 0 else "nvvm"
    disable = ["", "wgmma", "specialize", "tma"][seed % 4]
    kernel, is_narrow = check_random_epilogue(seed, target, disable)
    assert stores_by_tma(kernel)
    assert has(kernel, "stmatrix") == is_narrow


@pytest.mark.parametrize("shape", [(1, 21), (5, 21), (1, 24), (70, 72)])
def test_a_store_leaves_the_bytes_beyond_a_row_alone(shape):
    """The copy engine clips a row only at multiples of 16 bytes."""
    m, n = shape
    a, b, product = operands(m, 72, 16)
    rows, columns, pitch = (T.dynamic(name) for name in ("rows", "columns", "pitch"))
    dense = T.Tensor((rows, columns), "float16")
    strided = T.StridedTensor((rows, columns), (pitch, 1), "float16")

    whole = np.full(m * n + 8, 99, np.float16)
    kernel = build(matmul(lambda *_: dense, copied))
    kernel(a, b, whole[: m * n].reshape(m, n))
    assert stores_by_tma(kernel)
    np.testing.assert_array_equal(whole, [*product[:, :n].ravel(), *[99] * 8])

    whole = np.full((m, 80), 99, np.float16)
    build(matmul(lambda *_: strided, copied))(a, b, whole[:, :n])
    np.testing.assert_array_equal(whole[:, :n], product[:, :n])
    assert (whole[:, n:] == 99).all()


def test_a_box_of_a_tensor_of_higher_rank(target):
    @T.macro
    def into_heads(total, C, top, left):
        T.copy(total, C[1, top : top + 64, left // 64, :])

    kernel = build(matmul(lambda m, n: T.Tensor((2, m, 2, 64), "float16"), into_heads), target)
    a, b, product = operands(75, 128, 16)
    c = np.zeros((2, 75, 2, 64), np.float16)
    kernel(a, b, c)
    assert stores_by_tma(kernel)
    np.testing.assert_array_equal(c.reshape(2, 75, 128), [0 * product, product])


def test_boxes_at_loaded_indices():
    """A store may have no negative coordinate."""

    def scatter(is_row):
        @T.prim_func
        def main(
            A: T.Tensor((64, 64), "float16"),
            At: T.Tensor((3,), "int64"),
            C: T.Tensor((3, 64, 64), "float32"),
        ):
            with T.Kernel(3, threads=128) as bx:
                a, total = (
                    T.alloc_shared((64, 64), "float16"),
                    T.alloc_fragment((64, 64), "float32"),
                )
                T.copy(A, a)
                T.gemm(a, a, total, clear_accum=True)
                at = At[bx]
                for i, j in T.Parallel(64, 64):
                    C[bx if is_row else at, at + i if is_row else i, j] = total[i, j]

        return build(main)

    a = operands(64, 64, 64)[0]
    product = a.astype(np.float32) @ a
    c, kernel = np.zeros((3, 64, 64), np.float32), scatter(is_row=False)
    kernel(a, np.array([-5, 1, 2**32]), c)
    np.testing.assert_array_equal(c, [0 * product, product, 0 * product])
    assert stores_by_tma(kernel)

    c, kernel = np.zeros((3, 64, 64), np.float32), scatter(is_row=True)
    kernel(a, np.array([-8, 0, 64]), c)
    np.testing.assert_array_equal(c, [np.pad(product[8:], ((0, 8), (0, 0))), product, 0 * product])
    assert not stores_by_tma(kernel)


@T.macro
def added(total, C, top, left):
    for i, j in T.Parallel(64, 64):
        C[top + i, left + j] += total[i, j]


@T.macro
def read_back(total, C, top, left):
    T.copy(total, C[top, left])
    T.copy(C[top, left], total)
    for i, j in T.Parallel(64, 64):
        C[top + i, left + j] = total[i, j] * 2


@T.macro
def patched(total, C, top, left):
    T.copy(total, C[top, left])
    for j in T.Parallel(64):
        C[top, left + j] = 7


@T.macro
def stored_again(total, C, top, left):
    for trip in T.serial(3):
        for i, j in T.Parallel(64, 64):
            C[top + i, left + j] = total[i, j] + trip


@T.macro
def stored_twice(total, C, top, left):
    T.copy(total, C[top, left])
    for i, j in T.Parallel(64, 64):
        C[top + i, left + j] = -total[i, j]


@pytest.mark.parametrize(
    ("epilogue", "expect", "by_tma"),
    [
        (added, lambda product: product + 1, True),
        (stored_again, lambda product: product + 2, True),
        (stored_twice, lambda product: -product, True),
        (read_back, lambda product: 2 * product, False),
        (patched, lambda product: np.vstack([np.full(128, 7), product[1:]]), False),
    ],
)
def test_other_accesses_to_the_tensor(epilogue, expect, by_tma):
    kernel = build(matmul(matrix("float16"), epilogue))
    a, b, product = operands(64, 128, 16)
    c = np.ones((64, 128), np.float16)
    kernel(a, b, c)
    np.testing.assert_array_equal(c, expect(product))
    assert stores_by_tma(kernel) == by_tma


@pytest.mark.parametrize(
    ("tiles", "threads", "stages", "dtype"),
    [
        ((128, 256, 64), 256, 4, "float16"),
        ((128, 256, 64), 256, 4, "float32"),
        ((128, 128, 64), 128, 7, "float16"),
    ],
)
def test_staging_costs_the_pipeline_no_stage(tiles, threads, stages, dtype, capfd):
    kernel = build(matmul(matrix(dtype), activated, tiles, threads, stages), verbose=True)
    assert f"{stages - 1} trips ahead" in capfd.readouterr().err
    a, b, product = operands(136, tiles[1] - 8, 64)
    c = np.zeros(product.shape, dtype)
    kernel(a, b, c)
    np.testing.assert_array_equal(c, activation(product, tiles[0]))
    assert stores_by_tma(kernel)


@pytest.mark.parametrize("disable", ["", "specialize", "tma,wgmma"])
def test_a_store_in_each_trip_of_a_pipeline(disable):
    @T.prim_func
    def main(
        A: T.Tensor((64, 80), "float16"),
        B: T.Tensor((80, 64), "float16"),
        Sums: T.Tensor((5, 64, 64), "float16"),
    ):
        with T.Kernel(1, threads=128):
            a, b = T.alloc_shared((64, 16), "float16"), T.alloc_shared((16, 64), "float16")
            total = T.alloc_fragment((64, 64), "float32")
            T.clear(total)
            for step in T.Pipelined(5, num_stages=2):
                T.copy(A[0, step * 16], a)
                T.copy(B[step * 16, 0], b)
                T.gemm(a, b, total)
                T.copy(total, Sums[step, :, :])

    kernel = build(main, disable=disable)
    a, b, _ = operands(64, 64, 80)
    sums = np.zeros((5, 64, 64), np.float16)
    kernel(a, b, sums)
    np.testing.assert_array_equal(sums, [a[:, :k] @ b[:k] for k in range(16, 81, 16)])
    assert stores_by_tma(kernel)
    assert not has(kernel, "cp.async.bulk.wait_group 0")


def test_two_results_of_one_loop_share_the_room():
    @T.macro
    def both_ways(total, C, top, left):
        for i, j in T.Parallel(*total.shape):
            C[0, top + i, left + j] = total[i, j]
            C[1, left + j, top + i] = -total[i, j]

    def output(m, n):
        return T.Tensor((2, m, n), "float16")

    kernel = build(matmul(output, both_ways, (128, 256, 64), 256, 4))
    a, b, product = operands(136, 136, 16)
    c = np.zeros((2, 136, 136), np.float16)
    kernel(a, b, c)
    np.testing.assert_array_equal(c, [product, -product.T])
    assert stores_by_tma(kernel)
