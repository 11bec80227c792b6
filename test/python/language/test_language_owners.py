"""Who does an atomic or holds a fragment: the block, or each of its threads."""

import numpy as np
import pytest

import tile
import tile.language as T

X = np.arange(1, 11, dtype=np.int32)


@pytest.fixture
def run(target):
    """Runs a macro of X and Y in two blocks of 16 threads, and gives Y."""

    def run(body, size, start=0):
        macro = T.macro(body)

        @T.prim_func
        def main(X: T.Tensor((10,), "int32"), Y: T.Tensor((size,), "int32")):
            with T.Kernel(2, threads=16) as bx:
                macro(X, Y, bx, T.get_thread_binding())

        y = np.full(size, start, np.int32)
        tile.compile(main)(X, y)
        return y.tolist()

    return run


def test_an_atomic_on_a_whole_tensor_or_slice_happens_once(run):
    def whole(X, Y, bx, tx):
        T.atomic_add(Y, X[bx])

    def slices(X, Y, bx, tx):
        T.atomic_add(Y[0:1], 5)
        T.atomic_add(Y[1], 5)
        if tx == 3:
            T.atomic_add(Y[2:3], tx)
        for i in T.Parallel(10):
            T.atomic_add(Y[3:4], X[i])

    assert run(whole, 1) == [3]
    assert run(slices, 4) == [10, 160, 6, 110]


def test_threads_that_differ_cannot_do_one_atomic(run):
    def body(X, Y, bx, tx):
        T.atomic_add(Y, X[tx])

    with pytest.raises(tile.TileError, match=r"(?s)happens once for the block.*atomic_add\(Y, X"):
        run(body, 1)


def test_an_atomic_that_reads_outside_a_tensor_is_dropped(run):
    def body(X, Y, bx, tx):
        for i in T.Parallel(8):
            at = bx * 8 + i
            x = X[at]
            odd = T.min(x % 2, 1)
            T.atomic_add(Y[X[at] % 2], 1)
            T.atomic_add(Y[2 + odd], 1)
            T.atomic_add(Y[4], X[at] + 1)
            T.atomic_min(Y[5], X[at])
            T.atomic_min(Y[6], x)
            T.atomic_max(Y[8], T.atomic_add(Y[7 + X[at] // 99], 1, return_prev=True))
        T.atomic_min(Y[9:13], X[8:12])

    assert run(body, 13, start=50) == [55, 55, 55, 55, 115, 1, 1, 60, 59, 9, 10, 50, 50]


def test_that_rule_follows_conditions_names_and_rows(run):
    def body(X, Y, bx, tx):
        row = T.alloc_fragment((2,), "int32")
        T.fill(row, 1)
        for i in T.Parallel(8):
            at = bx * 8 + i
            x = X[at]
            named = 1 if x > 3 else x // 9
            chosen = 2 if at < 4 else 3 + X[at] // 99
            T.atomic_add(Y[named], 1)
            T.atomic_add(Y[chosen], 1)
            T.atomic_min(Y[4], T.abs(x * x))
        for k in range(8):
            start = 5 + X[bx * 8 + k] // 99
            T.atomic_add(Y[start : start + 2], row)

    assert run(body, 7, start=50) == [53, 57, 54, 56, 1, 60, 60]


def test_that_rule_follows_variables_and_branches(run):
    def body(X, Y, bx, tx):
        for i in T.Parallel(8):
            at = bx * 8 + i
            clamped, spilled = X[at] // 5, X[at] // 99 + 2
            if clamped > 1:
                clamped = 1
            if at >= 12:
                spilled = 3
            held = T.alloc_var("int32", X[at] // 99)
            held += 4
            for place in (clamped, spilled, held):
                T.atomic_add(Y[place], 1)

    assert run(body, 5) == [4, 6, 10, 4, 10]


def test_zeros_that_an_author_counts_on_are_kept(run):
    def body(X, Y, bx, tx):
        for i in T.Parallel(2):
            start = X[bx * 2 + i - 1]
            T.atomic_add(Y[start], 1)
            pair = [X[bx * 6 + i * 3 + j] for j in range(3)]
            peak = T.alloc_var("int32")
            for x in pair:
                peak = T.max(peak, x)
            T.atomic_max(Y[4], peak)

    assert run(body, 5) == [1, 1, 1, 1, 10]


def test_an_atomic_whose_author_saw_to_the_edge_is_kept(run):
    def body(X, Y, bx, tx):
        for i in T.Parallel(8):
            at = bx * 8 + i
            x, left = X[at], X[at - 1]
            place = x % 2 if at < 10 else 2
            T.atomic_add(Y[place], 1)
            T.atomic_add(Y[3], T.if_then_else(at < 10, X[at], 100))
            T.atomic_add(Y[4], x - left + 1)

    assert run(body, 5) == [5, 5, 6, 655, 16]


def test_a_fragment_that_only_threads_touch_is_each_ones_own(run):
    def body(X, Y, bx, tx):
        pair = T.alloc_fragment((2,), "int32")
        flag = T.alloc_fragment((1,), "int32")
        T.clear(pair)
        for k in range(2):
            pair[k] += X[tx + k]
        flag[0] = 0
        if pair[0] > 5:
            flag[0] = 100
        Y[bx * 16 + tx] = pair[0] + pair[1] + flag[0]

    assert run(body, 32) == 2 * [3, 5, 7, 9, 11, 113, 115, 117, 119, 110, *[0] * 6]


def test_a_fragment_that_one_thread_writes_is_everyones(run):
    def body(X, Y, bx, tx):
        held = T.alloc_fragment((1,), "int32")
        if tx == 4:
            held[0] = X[tx + bx]
        Y[bx * 16 + tx] = held[0]

    assert run(body, 32) == [5] * 16 + [6] * 16


def with_unnamed_threads(body):
    macro = T.macro(body)

    @T.prim_func
    def main(X: T.Tensor((10,), "int32"), Y: T.Tensor((1,), "int32")):
        with T.Kernel(1, 1):
            T.use_swizzle(2)
            macro(X, Y)

    return main


def each_adds(X, Y):
    T.atomic_add(Y[0], 1)


def each_adds_its_tile(X, Y):
    own = T.alloc_local((1,), "int32")
    T.fill(own, 1)
    T.atomic_add(Y, own)


def counts(X, Y):
    T.fill(Y, T.get_thread_extent())


def sums_its_share(X, Y):
    total = T.alloc_var("int32")
    for i in T.Parallel(10):
        total += X[i]
    T.atomic_max(Y[0], total)


@pytest.mark.parametrize(
    ("body", "usual"),
    [(each_adds, 128), (each_adds_its_tile, 128), (counts, 128), (sums_its_share, 10)],
)
def test_a_program_for_a_cpu_may_not_depend_on_unnamed_threads(body, usual, monkeypatch):
    program, y = with_unnamed_threads(body), np.zeros(1, np.int32)
    for build in (tile.compile, tile.lower):
        with pytest.raises(tile.TileError, match="threads, which the launch leaves open"):
            build(program, target="c")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "llvm")
    tile.compile(program)(X, y)
    assert y == usual


def test_a_program_for_a_cpu_need_not_name_threads_that_do_not_matter():
    def body(X, Y):
        for i in T.Parallel(10):
            T.atomic_add(Y[0], X[i])
        scratch = T.alloc_var("int32")
        for i in T.Parallel(10):
            scratch = 0
            for _ in range(i):
                scratch += 10_000
            T.atomic_add(Y[0], scratch)
        T.atomic_add(Y, 100)
        if T.get_thread_binding() == 0:
            T.atomic_add(Y[0], 1000)

    y = np.zeros(1, np.int32)
    tile.compile(with_unnamed_threads(body), target="llvm")(X, y)
    assert y == 451_155


def test_a_run_time_length_is_taken_to_stay_within_a_blocks_share():
    @T.prim_func
    def main(Y: T.Tensor((4 * 64,), "int32"), count: T.int32):
        with T.Kernel(4, threads=32) as bx:
            for i in T.Parallel(count):
                Y[bx * 64 + i] += 1

    y = np.zeros(4 * 64, np.int32)
    tile.compile(main)(y, 50)
    assert (y.reshape(4, 64) == (np.arange(64) < 50)).all()


def test_a_vector_of_atomics_ends_with_its_slice(run):
    def body(X, Y, bx, tx):
        if tx == 0:
            T.atomic_addx4(Y[1:4], X[0:4])
            T.atomic_addx4(Y[5:9], X[0 : bx + 1])

    assert run(body, 9) == [0, 2, 4, 6, 0, 2, 2, 0, 0]


@pytest.mark.parametrize("way", ["branch", "loop", "exit"])
def test_an_owner_that_may_not_come_is_refused(refused, way):
    @T.prim_func
    def main(Y: T.Tensor((32,), T.int32), n: T.int32):
        with T.Kernel(1, threads=64):
            t, layout = T.get_thread_binding(), T.Fragment((32,), forward_thread_fn=lambda i: i)
            if way == "exit" and t < n:
                T.thread_return()
            for _ in T.serial(t // n if way == "loop" else 1):
                if way != "branch" or t >= n:
                    for i in T.Parallel(32, loop_layout=layout):  # here
                        Y[i] = t

    with refused("which may not reach this loop"):
        tile.lower(main, target="llvm")


def test_a_fragment_that_each_iteration_sets_first_is_its_own(run):
    def body(X, Y, bx, tx):
        pair, total = T.alloc_fragment((2,), "int32"), T.alloc_fragment((1,), "int32")
        T.clear(total)
        for i in T.Parallel(10):
            for k in T.serial(2):
                pair[k] = X[i] * (k + 1)
            if X[i] > 5:
                total[0] = 100
            else:
                total[0] = 0
            for k in T.serial(2):
                total[0] += pair[k]
            Y[bx * 10 + i] = total[0]

    assert run(body, 20) == (X * 3 + (X > 5) * 100).tolist() * 2


@pytest.mark.parametrize("leak", ["in", "out", "round"])
def test_a_fragment_is_no_scratch_if_a_value_can_leak(run, leak):
    def body(X, Y, bx, tx):
        last = T.alloc_fragment((2,), "int32")
        T.clear(last)
        for trip in T.serial(2):
            if leak == "round":
                Y[20 + bx] = last[0]
            for i in T.Parallel(10):
                last[0] = X[i]
                if leak == "in":
                    last[1] += trip + 1
                Y[bx * 10 + i] = last[0]
        if leak == "out":
            Y[20 + bx] = last[0]

    with pytest.raises(tile.TileError, match="data race"):
        run(body, 22)


def column_sums(thread_of, group, nested=False):
    """Adds up the rows of each `group` columns, in a loop that has the layout `thread_of`."""

    @T.prim_func
    def main(X: T.Tensor((4, 32), "int32"), Y: T.Tensor((32 // group,), "int32")):
        with T.Kernel(1, threads=32):
            held = T.alloc_fragment((4, 32), "int32")
            sums = T.alloc_fragment((32 // group,), "int32")
            T.annotate_layout({held: T.Fragment((4, 32), forward_thread_fn=thread_of)})
            T.copy(X, held)
            T.clear(sums)
            if nested:
                for r in T.Parallel(4):
                    for c in T.Parallel(32):
                        sums[c // group] += held[r, c]
            else:
                for r, c in T.Parallel(4, 32):
                    sums[c // group] += held[r, c]
            T.copy(sums, Y)

    x = np.arange(128, dtype=np.int32).reshape(4, 32) ** 2
    y = tile.compile(main, out_idx=[1])(x)
    np.testing.assert_array_equal(y, x.reshape(4, -1, group).sum((0, 2)))


def test_iterations_of_one_thread_may_update_one_element(target):
    column_sums(lambda r, c: 31 - c, 1)
    column_sums(lambda r, c: c, 1, nested=True)
    column_sums(lambda r, c: c // 4, 4)


@pytest.mark.parametrize("thread_of", [lambda r, c: c, lambda r, c: r * 8 + c // 4])
def test_iterations_of_two_threads_may_not(cpu, thread_of):
    with pytest.raises(tile.TileError, match="both update the same element of sums"):
        column_sums(thread_of, 4)


def test_data_may_index_a_scratch_fragment_that_is_set_whole(run):
    def body(X, Y, bx, tx):
        counts = T.alloc_fragment((2,), "int32")
        for i in T.Parallel(10):
            T.clear(counts)
            for k in T.serial(i + 1):
                counts[X[k] % 2] += 1
            Y[bx * 10 + i] = counts[1]

    assert run(body, 20) == np.cumsum(X % 2).tolist() * 2
