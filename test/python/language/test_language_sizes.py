"""Arithmetic on sizes is exact, or the call is refused."""

import numpy as np
import pytest

import tile
import tile.language as T

OVERFLOWS = r"test_language_sizes.py:\d+: a size overflows"


def program(grid=lambda m, n, k: 1, value=lambda m, n, k: 1, sizes="int32", scalar="int32"):
    """Each block adds a value to a total."""
    m, n = T.dynamic("m, n", sizes)

    @T.prim_func
    def main(A: T.StridedTensor((m, n), (0, 0), T.int8), k: T.dtype(scalar), Total: T.Tensor(2)):
        with T.Kernel(grid(m, n, k), threads=1):
            T.atomic_add(Total[0], value(m, n, k))

    kernel = tile.compile(main)

    def call(rows, columns, number=0):
        total = np.zeros(2, np.float32)
        kernel(np.broadcast_to(np.int8(1), (rows, columns)), number, total)
        return total[0]

    return call


def test_a_grid_that_would_wrap_is_refused_and_a_long_one_runs(target):
    def grid(m, n, k):
        return T.ceildiv(m * n, 2**28)

    narrow = program(grid)
    assert narrow(2**16, 2**15 - 1) == 8
    for columns in (2**15, 2**16 + 1):
        with pytest.raises(tile.TileError, match=OVERFLOWS):
            narrow(2**16, columns)
    assert program(grid, sizes="int64")(2**16, 2**16 + 1) == 17


@pytest.mark.parametrize(
    ("scalar", "grid", "largest", "blocks"),
    [
        ("int32", lambda m, n, k: (k + 2**29 - 1) // 2**29, 3 * 2**29, 3),
        ("uint32", lambda m, n, k: (k * 2) >> 30, 2**31 - 1, 3),
        ("int64", lambda m, n, k: (k << 40) >> 61, 2**23 - 1, 3),
        ("int32", lambda m, n, k: (m << k) // 2**29, 30, 2),
    ],
)
def test_a_grid_from_a_scalar(cpu, scalar, grid, largest, blocks):
    call = program(grid, scalar=scalar)
    assert call(1, 1, largest) == blocks
    with pytest.raises(tile.TileError, match=OVERFLOWS):
        call(1, 1, largest + 1)


@pytest.mark.parametrize(
    "value", [lambda m, n, k: 1.0 * (m * n), lambda m, n, k: T.if_then_else(k < m * n, 6, 0)]
)
def test_a_size_inside_a_kernel_does_not_wrap(cpu, value):
    call = program(value=value)
    assert call(2, 3) == 6
    with pytest.raises(tile.TileError, match=OVERFLOWS):
        call(2**16, 2**16)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (lambda m, n, k: m * n - m * (n - 1), 2**16),
        (lambda m, n, k: T.uint32(m) * 65537 >> 16, 1),
        (lambda m, n, k: (m * 65537 + k) // 2**16, 1),
        (lambda m, n, k: T.if_then_else(m < 100, m * n // 4, 7), 7),
        (lambda m, n, k: T.And(m * n < 2**33, m * n > 2**31), 1),
    ],
    ids=["cancels", "unsigned", "no size", "not chosen", "compared with int64"],
)
def test_a_wrap_that_is_harmless_or_meant_is_not_refused(cpu, value, expected):
    assert program(value=value)(2**16, 2**16) == expected


@pytest.mark.parametrize("cdiv", [T.ceildiv, tile.cdiv])
def test_rounding_a_quotient_up_does_not_wrap(cdiv):
    assert program(value=lambda m, n, k: cdiv(k, 128))(1, 1, 2**31 - 1) == 2**24
    assert tile.cdiv(np.int32(2**31 - 1), 128) == 2**24


def trips(*limits):
    count = T.alloc_var(T.int32, 0)
    for _ in T.serial(*limits):
        count[0] += 1
    return count


def test_a_loop_bound_from_a_scalar_does_not_wrap(cpu):
    call = program(value=lambda m, n, k: trips(T.ceildiv(k * k, 2**28)))
    assert call(1, 1, 2**15) == 4
    with pytest.raises(tile.TileError, match=OVERFLOWS):
        call(1, 1, 2**16)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (lambda start, n: T.min(start + 10**9, n) - start, 2 * 10**9),
        (lambda start, n: T.if_then_else(start + 10**9 <= n, 1, 0), 2),
        (lambda start, n: trips(start, start + 10**9, 10**8), 20),
    ],
)
def test_the_end_of_the_last_chunk_does_not_wrap(cpu, value, expected):
    call = program(
        lambda m, n, k: T.ceildiv(n, 10**9),
        lambda m, n, k: value(T.get_block_binding() * 10**9, n),
    )
    assert call(1, 2 * 10**9) == expected
    with pytest.raises(tile.TileError, match=OVERFLOWS):
        call(1, 2 * 10**9 + 1)


def test_a_hash_of_a_position_may_wrap(cpu):
    def value(m, n, k):
        mixed = (T.get_block_binding() + k) * 1103515245
        return trips(mixed % 4) + (mixed < 0) + (mixed & 7 < n)

    mixed = np.arange(5, 9, dtype=np.int32) * np.int32(1103515245)
    assert program(lambda m, n, k: 4, value)(1, 8, 5) == (mixed % 4 + (mixed < 0) + 1).sum()


def test_only_the_branch_that_runs_counts(cpu):
    n = T.dynamic("n")

    @tile.jit
    def kernel(A: T.StridedTensor((n,), (0,), T.int8), Out: T.Tensor((2,), T.int32)):
        if n < 100:
            with T.Kernel(n * n, T.ceildiv(n * n, 10000), threads=1):
                T.atomic_add(Out[0], n * n // n)
        with T.Kernel(1, threads=1):
            if n >= 100:
                Out[1] = -1
            else:
                Out[1] = n * n // 2

    for size, expected in [(3, [27, 4]), (2**16, [0, -1])]:
        out = np.zeros(2, np.int32)
        kernel(np.broadcast_to(np.int8(1), size), out)
        assert out.tolist() == expected


def test_an_output_whose_size_would_wrap_is_refused(cpu):
    m, n = T.dynamic("m, n")

    @tile.jit
    def flatten(A: T.StridedTensor((m, n), (0, 0), T.int8)):
        Flat = T.empty((m * n,), T.int8)
        with T.Kernel(1):
            T.fill(Flat, 1)
        return Flat

    assert flatten(np.broadcast_to(np.int8(1), (2, 3))).tolist() == [1] * 6
    for columns in (2**15, 2**16):
        with pytest.raises(tile.TileError, match=OVERFLOWS):
            flatten(np.broadcast_to(np.int8(1), (2**16, columns)))


def test_a_flat_position_reaches_all_of_a_long_matrix(cpu):
    rows, columns = 2**16 + 1, 2**16

    @tile.jit
    def kernel(A: T.StridedTensor((rows, columns), (1, 0), T.int32)):
        Out = T.empty((6,), T.int32)
        with T.Kernel(6, threads=1) as block:
            at = block * 2**30 + 5
            Out[block] = A[at // columns, at % columns] if at < rows * columns else -1
        return Out

    numbers = np.broadcast_to(np.arange(rows, dtype=np.int32)[:, None], (rows, columns))
    assert kernel(numbers).tolist() == [*range(0, rows, 2**14), -1]


def degrees_of_freedom(count):
    return 1 if count == 1 else count - 1


def test_plain_python_may_compare_a_constant_size_but_not_a_dynamic_one(cpu):
    @tile.jit
    def kernel(X, declare):
        n = declare("n")
        freedom = degrees_of_freedom(n)
        X: T.Tensor((n,), T.int32)
        with T.Kernel(1):
            T.fill(X, freedom)

    for size, expected in [(1, 1), (3, 2)]:
        kernel(x := np.zeros(size, np.int32), T.const)
        assert x.tolist() == [expected] * size
    with pytest.raises(tile.TileError, match="plain Python cannot branch"):
        kernel(x, T.dynamic)
