"""Memory that a kernel does not name is left alone, and what it reads first is zero."""

import numpy as np
import pytest

import tile
import tile.language as T

X16 = np.arange(1, 17, dtype=np.int32)


def run(body, shape, *, blocks=1, n=3):
    """Calls the macro `body` on X16, on an output that starts as -1, and on a run-time `n`."""

    @tile.jit
    def kernel(X: T.Tensor((16,), T.int32), Out: T.Tensor(shape, T.int32), n: T.int32):
        with T.Kernel(blocks, threads=32):
            body(X, Out, n)

    out = np.full(shape, -1, np.int32)
    kernel(X16.copy(), out, n)
    return out


@pytest.mark.parametrize("n", [-2, 3, 11])
def test_nothing_is_written_past_the_end_of_a_slice(target, n):
    @T.macro
    def body(X, Out, n):
        shared, fragment = T.alloc_shared((8,), T.int32), T.alloc_fragment((8,), T.int32)
        other = T.alloc_shared((16,), T.int32)
        T.copy(X[0], shared)
        T.copy(X[0], fragment)
        T.copy(shared, Out[0, 2:5])
        T.copy(fragment, Out[1, 2 : 2 + n])
        T.copy(X[:8], Out[2, 2 : 2 + n])
        T.atomic_max(Out[3, 2 : 2 + n], shared)
        T.atomic_max(Out[4, 2 : 2 + n], shared, memory_order="release")
        T.fill(other, -1)
        T.copy(fragment, other[2 : 2 + n])
        T.copy(other, Out[5, :])
        T.cummax(T.reshape(shared, (1, 8)), Out[6, 2 : 2 + n], dim=1)

    expected = np.full((7, 16), -1)
    expected[0, 2:5] = X16[:3]
    count = np.clip(n, 0, 8)
    expected[1:, 2 : 2 + count] = X16[:count]
    np.testing.assert_array_equal(run(body, (7, 16), n=n), expected)


@pytest.mark.parametrize("n", [-2, 3, 11])
def test_nothing_is_read_past_the_end_of_a_slice(target, n):
    @T.macro
    def body(X, Out, n):
        shared, fragment = T.alloc_shared((8,), T.int32), T.alloc_fragment((8,), T.int32)
        narrow = T.alloc_shared((8,), T.uint4)
        T.copy(X[2:5], fragment)
        T.copy(fragment, Out[0, :])
        T.copy(X[2 : 2 + n], shared)
        T.copy(shared, Out[1, :])
        T.copy(X[2 : 2 + n], narrow)
        T.copy(narrow, Out[2, :])
        T.copy(X[2:10], shared)
        T.copy(shared[:n], fragment)
        T.copy(fragment, Out[3, :])
        T.fill(shared, -1)
        T.atomic_max(shared, X[2 : 2 + n])
        T.copy(shared, Out[4, :])

    expected = np.zeros((5, 8))
    expected[4] = -1
    expected[0, :3] = X16[2:5]
    count = np.clip(n, 0, 8)
    expected[1:, :count] = X16[2 : 2 + count]
    np.testing.assert_array_equal(run(body, (5, 8), n=n), expected)


@pytest.mark.parametrize(("down", "right"), [(0, 5), (0, -5), (1, -5), (-1, 0)])
def test_moves_of_any_size_within_a_tensor_read_first(target, down, right):
    @tile.jit
    def kernel(X, dy: T.int32, dx: T.int32):
        m, n = T.dynamic("m, n")
        X: T.Tensor((m, n), T.int32)
        with T.Kernel(1, threads=32):
            T.copy(X[1 : m - 1, 5 : n - 5], X[1 + dy : m - 1 + dy, 5 + dx : n - 5 + dx])

    expected = np.arange(5 * 2200, dtype=np.int32).reshape(5, 2200)
    kernel(x := expected.copy(), down, right)
    expected[1 + down : 4 + down, 5 + right : 2195 + right] = expected[1:4, 5:2195].copy()
    np.testing.assert_array_equal(x, expected)


def test_a_reduction_ends_with_its_slices_and_reads_first(target):
    @T.macro
    def body(X, Out, n):
        square = T.alloc_shared((4, 4), T.int32)
        T.copy(T.reshape(X, (4, 4)), square)
        T.reduce_sum(square, Out[4, 0:n], dim=1)
        T.reduce_sum(square[0:n, :], square[0:n, 0], dim=1)
        T.copy(square, Out[0, 0])

    expected = X16.reshape(4, 4).copy()
    expected[:3, 0] = sums = expected[:3].sum(1)
    np.testing.assert_array_equal(run(body, (5, 4)), [*expected, [*sums, -1]])


def test_copies_of_four_bits_end_with_their_slice_and_read_first(target):
    @tile.jit
    def kernel(X: T.Tensor((3, 16), T.uint4), n: T.int32):
        with T.Kernel(1, threads=32):
            nines = T.alloc_shared((8,), T.uint4)
            T.fill(nines, 9)
            T.copy(nines, X[0, 2 : 2 + n])
            T.copy(X[1, 0:8], X[1, 2:10])
            T.copy(X[2, 0:8], X[2, n : n + 8])

    def pack(values):
        return (values[:, ::2] | values[:, 1::2] << 4).astype(np.uint8)

    expected = np.tile(X16 - 1, (3, 1))
    kernel(x := pack(expected), 3)
    expected[0, 2:5] = 9
    expected[1, 2:10] = expected[2, 3:11] = X16[:8] - 1
    np.testing.assert_array_equal(x, pack(expected))


@pytest.mark.parametrize("n", [-3, 3])
def test_moves_within_a_tile_read_first(target, n):
    @T.macro
    def body(X, Out, n):
        line, square = T.alloc_shared((16,), T.int32), T.alloc_shared((4, 4), T.int32)
        own = T.alloc_local((16,), T.int32)
        T.copy(X, line)
        T.copy(line[4:12], line[4 + n : 12 + n])
        T.copy(line, Out[0, :])
        T.copy(X, own)
        T.copy(own[4:12], own[4 + n : 12 + n])
        if T.get_thread_binding() == 0:
            T.copy(own, Out[1, :])
        T.copy(T.reshape(X, (4, 4)), square)
        T.transpose(square, square)
        T.copy(T.reshape(square, (16,)), Out[2, :])

    moved = X16.copy()
    moved[4 + n : 12 + n] = X16[4:12]
    expected = [moved, moved, X16.reshape(4, 4).T.ravel()]
    np.testing.assert_array_equal(run(body, (3, 16), n=n), expected)


@pytest.mark.parametrize(
    "part", [slice(-6, 14), slice(-6, -2), slice(-6, None), slice(3, -9), slice(-20, -18)], ids=str
)
def test_slices_count_from_the_end_as_in_python(part):
    @T.macro
    def body(X, Out, n):
        T.fill(Out[0, part], 7)
        T.fill(Out[1, -6 : 10 + n], 7)
        Out[2, 2:5][-1] = 7

    expected = np.full((3, 16), -1)
    expected[0, part] = expected[1, -6:13] = expected[2, 4] = 7
    np.testing.assert_array_equal(run(body, (3, 16)), expected)


def test_an_index_counts_from_the_end_in_a_loop_of_any_length():
    @T.macro
    def body(X, Out, n):
        for i in T.Parallel(n):
            Out[0, i] = X[-2 - i]
        for k in T.serial(-1, -4, -1):
            Out[1, -1 - k] = X[k]
        for k in T.serial(1):
            T.copy(X[-3 * (k + 1) : -3 * k], Out[2, :])

    np.testing.assert_array_equal(run(body, (3, 3)), [[15, 14, 13], [16, 15, 14], [14, 15, 16]])


def test_other_spellings_that_are_negative_at_any_size():
    @T.macro
    def body(X, Out, n):
        for i in T.Parallel(3):
            Out[0, i] = X[~i]
            Out[1, i] = X[-(1 << i)]
            Out[2, i] = X[-1 - (i ^ 1)]
            Out[3, i] = X[-1 - T.truncdiv(i, 2)]
        for k in range(-3, 0):
            Out[4, k] = X[k]
        for k in T.serial(-5, -2):
            Out[5, k + 5] = X[k]
        for i in T.Parallel(n):
            Out[6, i] = X[i - n]

    at = [[-1, -2, -3], [-1, -2, -4], [-2, -1, -4], [-1, -1, -2], [-3, -2, -1], [-5, -4, -3]]
    np.testing.assert_array_equal(run(body, (7, 3)), X16[[*at, [-3, -2, -1]]])


@pytest.mark.parametrize("n", [-2, 0, 5])
def test_a_negated_value_means_what_it_does_in_python(target, n):
    @T.macro
    def body(X, Out, n):
        Out[0, 0], Out[0, 1], Out[0, 2], Out[0, 3] = X[-n], X[~n], X[-2 * n], X[-1 - n]
        Out[1, -n] = 7
        T.fill(Out[2, -n:], 7)
        T.fill(Out[3, :-n], 7)
        T.copy(X[-n:], Out[4, :])
        T.copy(X[-n - 3 : -n - 1], Out[5, :2])

    expected = np.full((6, 16), -1)
    expected[0, :4] = X16[[-n, ~n, -2 * n, -1 - n]]
    expected[1, -n] = expected[2, -n:] = expected[3, :-n] = 7
    expected[4, : len(X16[-n:])] = X16[-n:]
    expected[5, :2] = [0, 1] if n < 0 else X16[-n - 3 : -n - 1]
    np.testing.assert_array_equal(run(body, (6, 16), n=n), expected)


def test_a_difference_or_a_sentinel_is_not_a_negated_value():
    @T.macro
    def body(X, Out, n):
        for t in [0, 1, 4]:
            Out[t] = X[t - n]
        Out[2] = X[1 - 2 - n]
        Out[3] = X[n if n > 5 else -1]

    np.testing.assert_array_equal(run(body, (5,)), [0, 0, 0, 0, 2])


@pytest.mark.parametrize("form", range(3))
def test_a_backward_loop_of_one_trip_does_not_wrap(refused, form):
    def body(size):
        @T.macro
        def look_back(X, Out, n):
            for i in range(size):
                t = size - 1 - i
                for j in range(-1, size - 1):
                    if j == t - 1:
                        Out[i] = X[[t - 1, size - 2 - i, j][form]]  # here

        return look_back

    np.testing.assert_array_equal(run(body(3), (3,)), [2, 1, 0])
    with refused("ambiguous"):
        run(body(1), (1,))


@pytest.mark.parametrize("n", [1, 3, 6])
def test_what_is_taken_from_a_slice_stays_in_it(target, n):
    @T.macro
    def body(X, Out, n):
        held = T.alloc_shared((8,), T.int32)
        T.copy(X[0], held)
        T.copy(held, Out[0, 4:8][0])
        T.copy(held, Out[1, 4:8][n])
        T.copy(held, Out[2:4, 15][0])
        for i in T.Parallel(8):
            Out[2, 4:8][i - 1] = 7
            Out[3, i] = X[4:8][i]
        T.atomic_max(Out[4, 4:8][n], 7)
        T.copy(X[4:8][n], held)
        T.copy(held, Out[5, :8])

    expected = np.full((6, 16), -1)
    expected[0, 4:8], expected[2:4, 15] = X16[:4], X16[:2]
    expected[1, 4 + n : 8] = X16[: max(4 - n, 0)]
    expected[2, 4:8] = expected[4, 4:8][n : n + 1] = 7
    expected[3, :8] = np.pad(X16[4:8], (0, 4))
    expected[5, :8] = np.pad(X16[4 + n : 8], (0, 8))[:8]
    np.testing.assert_array_equal(run(body, (6, 16), n=n), expected)


def test_an_origin_before_its_slice_fails_the_call(cpu):
    @T.macro
    def body(X, Out, n):
        T.copy(X[:4], Out[4:8][n])

    with pytest.raises(tile.TileError, match="this point lies outside a slice of Out"):
        run(body, (8,), n=-1)


@pytest.mark.parametrize("rows", [1, 2])
def test_a_guarded_look_back_works_with_one_row(rows):
    @T.macro
    def body(X, Out, n):
        r = T.get_block_binding()
        Out[r, 0] = X[r - 1] if r > 0 else 0
        Out[r, 1] = T.if_then_else(r == 0, 0, X[r - 1])
        Out[r, 2] = r >= 1 and X[r - 1] > 0
        T.copy(X[r - 1 : r + 1], Out[r, 3:5])
        if r:
            Out[r, 5] = X[r - 1]
        for k in T.serial(r):
            Out[r, 6] = X[r - 1 - k]
        if r == 0:
            T.thread_return()
        Out[r, 7] = X[r - 1]

    expected = [[0, 0, 0, 0, 1, -1, -1, -1], [1, 1, 1, 1, 2, 1, 1, 1]]
    np.testing.assert_array_equal(run(body, (rows, 8), blocks=rows), expected[:rows])


@pytest.mark.parametrize("alloc", [T.alloc_shared, T.alloc_fragment, T.alloc_local])
def test_on_a_cpu_an_index_from_data_stays_in_its_tile(cpu, alloc):
    @tile.jit
    def kernel(At: T.Tensor((32,), T.int64)):
        Out = T.empty((3, 32), T.int32)
        with T.Kernel(1, threads=32):
            tx = T.get_thread_binding()
            table, beside = alloc((2, 4), T.int32), alloc((32,), T.int32)
            T.fill(table, 5)
            T.fill(beside, 6)
            Out[0, tx] = table[0, At[tx]]
            table[0, At[tx]] = 7
            T.atomic_add(table[At[tx], 0], 0)
            Out[1, tx] = table[1, tx % 4]
            Out[2, tx] = beside[tx]
        return Out

    at = np.resize([0, -1, 4, 3, 9, 10**9, -(10**9), 2**32, 2**62], 32)
    expected = [np.where((at >= 0) & (at < 4), 5, 0), [5] * 32, [6] * 32]
    np.testing.assert_array_equal(kernel(at), expected)


def test_a_fragment_takes_its_size_from_the_loops_that_alone_use_it(target):
    @T.macro
    def body(X, Out, n):
        held = T.alloc_fragment((2,), T.int32)
        for i in T.Parallel(16):
            held[i] = X[i]
        for i in T.Parallel(16):
            Out[i] = held[i]

    np.testing.assert_array_equal(run(body, (16,)), X16)


def test_what_is_read_first_starts_as_zero(target):
    @tile.jit
    def kernel(X):
        m, n = T.dynamic("m, n")
        X: T.Tensor((m, n), T.int32)
        Sums, Twice = T.empty((n,), T.int32), T.empty((m, n), T.int32)
        Count, Work = T.empty((), T.int32), T.alloc_global((m,), T.int32)
        with T.Kernel(m, threads=32) as i:
            shared, own = T.alloc_shared((1,), T.int32), T.alloc_local((1,), T.int32)
            own[0] += 1
            if T.get_thread_binding() == 0:
                shared[0] += 1
                T.atomic_add(Count[()], shared[0] + own[0] + Work[i])
            for j in T.Parallel(n):
                T.atomic_add(Sums[j], X[i, j])
                Twice[i, j] += 2 * X[i, j]
        with T.Kernel(1, threads=1):
            Sums[0] = -1
        return Sums, Twice, Count

    x = np.arange(9000, dtype=np.int32).reshape(3, 3000)
    with pytest.warns(tile.TileWarning, match="starts as zero") as warnings:
        results = [[np.array(y) for y in kernel(x)] for _ in range(3)]
    said = "".join(str(warning.message) for warning in warnings)
    assert all(
        f": {name} is" in said for name in ("Sums", "Twice", "Count", "Work", "shared", "own")
    )
    for sums, twice, count in results:
        np.testing.assert_array_equal(sums, [-1, *x.sum(0)[1:]])
        np.testing.assert_array_equal(twice, 2 * x)
        assert count == 6


def test_a_part_that_is_read_but_never_set_starts_as_zero(target):
    @tile.jit
    def kernel(X: T.Tensor((16,), T.int32)):
        Out, Rows = T.empty((4, 4, 6), T.int32), T.empty((2, 16), T.int32)
        Scan, Signed = T.empty((17,), T.int32), T.empty((16,), T.int32)
        Work = T.alloc_global((2,), T.int32)
        with T.Kernel(4, threads=32) as b:
            own, ragged = T.alloc_local((2,), T.int32), T.alloc_shared((6,), T.int32)
            half, even = T.alloc_shared((6,), T.int32), T.alloc_shared((6,), T.int32)
            own[0] = 1
            for _ in range(3):
                own[1] += own[0]
            T.copy(X[:3], half[:3])
            for i in T.Parallel(3):
                even[2 * i] = 1
            for i in T.Parallel(6):
                if b * 6 + i < 20:
                    ragged[i] = 1
            T.copy(half, Out[0, b, :])
            T.copy(even, Out[1, b, :])
            T.copy(ragged, Out[2, b, :])
            T.fill(Out[3, b, :], own[1])
            Work[0] = 1
        with T.Kernel(1, threads=1):
            for i in range(16):
                Rows[0, i] = X[i]
                Rows[1, i] += Work[0] + Work[1]
                Scan[i + 1] = Scan[i] + X[i]
                if X[i] > 8:
                    Signed[i] += 1
                else:
                    Signed[i] -= 1
        return Out, Rows, Scan, Signed

    with pytest.warns(tile.TileWarning, match="starts as zero") as warnings:
        out, rows, scan, signed = kernel(X16)
    said = "".join(str(warning.message) for warning in warnings)
    for name in ("own", "ragged", "half", "even", "Rows", "Scan", "Signed", "Work"):
        assert f": {name} is read" in said
    np.testing.assert_array_equal(
        out[:, 3], [[1, 2, 3, 0, 0, 0], [1, 0] * 3, [1, 1, 0, 0, 0, 0], [3] * 6]
    )
    np.testing.assert_array_equal(rows, [X16, [1] * 16])
    np.testing.assert_array_equal(scan, [0, *X16.cumsum()])
    np.testing.assert_array_equal(signed, [-1] * 8 + [1] * 8)


@pytest.mark.filterwarnings("error")
def test_storage_that_is_set_in_parts_or_whose_rest_is_dropped_is_not_zeroed():
    @T.macro
    def body(X, Out, n):
        padded, parts = T.alloc_shared((8,), T.int32), T.alloc_shared((6,), T.int32)
        carried = T.alloc_local((2,), T.int32)
        T.copy(X[:6], padded[:6])
        T.copy(padded, Out[0, 0])
        for i in T.Parallel(3):
            parts[2 * i] = 1
            parts[2 * i + 1] = 2
        T.copy(parts, Out[1, :])
        carried[0] = 0
        for k in range(6):
            Out[2, k] = carried[k % 2]
            carried[1] = k

    np.testing.assert_array_equal(run(body, (3, 6)), [X16[:6], [1, 2] * 3, [0, 0, 0, 2, 0, 4]])


@pytest.mark.filterwarnings("error")
def test_stores_of_four_bits_and_recurrences_read_nothing_unset():
    @tile.jit
    def kernel(X: T.Tensor((16,), T.int32)):
        Low, Sums = T.empty((16,), T.uint4), T.empty((16,), T.int32)
        with T.Kernel(1, threads=1):
            for k in T.serial(16):
                Low[k] = X[k]
                Sums[k] = Sums[k - 1] + X[k]
        return Low, Sums

    low, sums = kernel(X16)
    np.testing.assert_array_equal(low, X16[::2] | (X16[1::2] & 15) << 4)
    np.testing.assert_array_equal(sums, X16.cumsum())
