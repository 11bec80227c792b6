"""Layouts and safe values, where a kernel or its caller can tell."""

import numpy as np
import pytest

import tile
import tile.language as T

A = np.arange(16 * 8, dtype=np.float32).reshape(16, 8)


def test_a_tensors_layout_shows_in_its_bytes_and_lasts_for_one_launch(target):
    @tile.jit
    def shuffle(A):
        A: T.Tensor((16, 8), T.float32)
        B = T.empty((16, 8), T.float32)
        C = T.empty((17, 8), T.float32)
        D = T.empty((16, 8), T.float32)
        layout = T.Layout((16, 8), lambda i, j: [j // 2, i, j % 2])
        with T.Kernel(1, threads=32):
            T.annotate_layout({B: layout})
            T.fill(B, 1)
            T.atomic_add(B, A)
        with T.Kernel(1, threads=32):
            T.annotate_layout({B: layout})
            T.copy(B[0, 0], C)
        with T.Kernel(1, threads=32):
            T.copy(B, D)
        return B, C, D

    b, c, d = shuffle(A)
    np.testing.assert_array_equal(b.ravel(), (A + 1).reshape(16, 4, 2).swapaxes(0, 1).ravel())
    np.testing.assert_array_equal(c, np.pad(A + 1, [(0, 1), (0, 0)]))
    np.testing.assert_array_equal(d, b)


SHUFFLED = np.random.default_rng(0).permutation(128).reshape(16, 8) % 32
THREADS = {
    "digits": lambda i, j: j // 2 * 8 + i % 8,
    "skewed": lambda i, j: (i * 5 + j * 3) % 32,
    "swizzled": lambda i, j: (i ^ j) << 1 | j & 1,
    "table": lambda i, j: SHUFFLED[i, j],
}


@pytest.mark.parametrize("thread", THREADS.values(), ids=THREADS)
def test_a_fragments_layout_says_which_thread_runs_each_iteration(target, thread):
    @tile.jit
    def owners(A):
        A: T.Tensor((16, 8), T.float32)
        Out = T.empty((2, 16, 8), T.float32)
        Sums = T.empty((32,), T.float32)
        with T.Kernel(1, threads=32):
            layout = T.Fragment((16, 8), forward_thread_fn=thread)
            held = T.alloc_fragment((16, 8), T.float32)
            T.annotate_layout({held: layout})
            tx = T.get_thread_binding()
            T.copy(A, held)
            own = T.alloc_var(T.float32)
            for i, j in T.Parallel(16, 8):
                own += held[i, j]
            for i, j in T.Parallel(16, 8, loop_layout=layout):
                Out[0, i, j] = tx
            for i, j in T.Parallel(16, 8):
                Out[1, i, j] = held[i, j] * 2
            Sums[tx] = own
        return Out, Sums

    out, sums = owners(A)
    expected = thread(*np.indices(A.shape))
    np.testing.assert_array_equal(out, [expected, 2 * A])
    np.testing.assert_array_equal(sums, np.bincount(expected.ravel(), A.ravel()))


@T.macro
def transposed(held, own: T.Ref):
    for j, i in T.Parallel(8, 16):
        own += held[i, j]


@T.macro
def with_a_serial_loop(held, own: T.Ref):
    for i, half in T.Parallel(16, 2):
        first = half * 4
        for step in T.serial(4):
            own += held[i, first + step]


@T.macro
def nested(held, own: T.Ref):
    for i in T.Parallel(16):
        for j in T.Parallel(8):
            own += held[i, j]


@T.macro
def nested_after_arithmetic(held, own: T.Ref):
    for i in T.Parallel(16):
        row = 15 - i
        for j in T.Parallel(8):
            own += held[row, j]


@T.macro
def passed_on(held, own: T.Ref):
    doubled = T.alloc_fragment((16, 8), T.float32)
    copied = T.alloc_fragment((16, 8), T.float16)
    for i, j in T.Parallel(16, 8):
        doubled[i, j] = 2 * held[i, j]
    T.copy(doubled, copied)
    for i, j in T.Parallel(16, 8):
        own += copied[i, j] / 2


@T.macro
def in_the_second_warp(held, own: T.Ref):
    if T.get_warp_idx() == 1:
        transposed(held, own)


@pytest.mark.parametrize(
    "add_up",
    [
        transposed,
        with_a_serial_loop,
        nested,
        nested_after_arithmetic,
        passed_on,
        in_the_second_warp,
    ],
)
def test_a_loop_follows_a_fragment_however_it_indexes_it(target, add_up):
    @tile.jit
    def owners(A):
        A: T.Tensor((16, 8), T.float32)
        Sums = T.empty((64,), T.float32)
        with T.Kernel(1, threads=64):
            held = T.alloc_fragment((16, 8), T.float32)
            layout = T.Fragment((16, 8), forward_thread_fn=lambda i, j: j // 4 * 16 + 15 - i)
            T.annotate_layout({held: layout})
            T.copy(A, held)
            own = T.alloc_var(T.float32)
            add_up(held, own)
            Sums[T.get_thread_binding()] = own
        return Sums

    expected = np.zeros((2, 32))
    expected[int(add_up is in_the_second_warp)] = A[::-1].reshape(16, 2, 4).sum(2).T.ravel()
    np.testing.assert_array_equal(owners(A), expected.ravel())


def test_a_shuffle_in_a_loop_that_obeys_a_layout_is_refused(refused):
    layout = T.Fragment((32,), forward_thread_fn=lambda i: 31 - i)

    @T.prim_func
    def swap(A: T.Tensor((32,), "float32")):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(32, loop_layout=layout):  # here
                A[i] = T.shfl_xor(A[i], 1)

    with refused("a shuffle or a vote in a loop that obeys a layout"):
        tile.compile(swap, target="llvm")


def test_a_layout_of_more_threads_than_its_block_is_refused(refused):
    @T.prim_func
    def wide(A: T.Tensor((64,), "float32")):
        with T.Kernel(1, threads=32):
            held = T.alloc_fragment((64,), "float32")
            T.annotate_layout({held: T.Fragment((64,), forward_thread_fn=lambda i: i)})  # here

    with refused("the layout needs 64 threads, but has 32"):
        tile.compile(wide, target="llvm")


def test_layouts_are_replicated_and_repeated(target):
    rows = T.Fragment((4, 4), forward_thread_fn=lambda i, j: j * 4 + i)
    layout = rows.repeat([2, 1], repeat_on_thread=True).replicate(2)

    @tile.jit
    def owners():
        Out = T.empty((8, 4), T.int32)
        with T.Kernel(1, threads=64):
            for i, j in T.Parallel(8, 4, loop_layout=layout):
                Out[i, j] = -1
                if j == 2:
                    continue
                Out[i, j] = T.get_thread_binding()
        return Out

    i, j = np.indices((8, 4))
    np.testing.assert_array_equal(owners(), np.where(j == 2, -1, i // 4 * 16 + j * 4 + i % 4))


def test_a_safe_value_stands_in_outside_a_tensor(target):
    @tile.jit
    def window(A):
        A: T.Tensor((16, 8), T.float32)
        B = T.empty((4, 4), T.float32)
        with T.Kernel(1, threads=32):
            T.annotate_safe_value({A: -1})
            corner = T.alloc_shared((4, 4), T.float32)
            T.copy(A[14, 6], corner)
            T.copy(corner, B)
        return B

    np.testing.assert_array_equal(window(A), np.pad(A[14:, 6:], (0, 2), constant_values=-1))


def test_a_layout_that_does_not_fit_its_tensor_is_refused(refused):
    with refused("a layout of 2x8 elements does not fit A"):

        @T.prim_func
        def padded(A: T.Tensor((12,), "float32")):
            with T.Kernel(1):
                T.annotate_layout({A: T.Layout((12,), lambda i: [i // 8, i % 8])})  # here


def test_a_safe_value_stands_in_outside_a_tensor_of_four_bits(target):
    @tile.jit
    def window(Q: T.Tensor((4,), T.int4)):
        B = T.empty((8,), T.int32)
        with T.Kernel(1, threads=32):
            T.annotate_safe_value({Q: -3})
            part = T.alloc_shared((8,), T.int4)
            T.copy(Q[1], part)
            T.copy(part, B)
        return B

    assert window(np.uint8([0x21, 0xF3])).tolist() == [2, 3, -1, *[-3] * 5]


def test_a_layout_counts_from_the_first_thread_of_its_warp_group(target):
    layout = T.Fragment((128,), forward_thread_fn=lambda i: i ^ 5)

    @tile.jit
    def owners():
        Out = T.empty((128,), T.int32)
        with T.Kernel(1, threads=256), T.ws(1):
            for i in T.Parallel(128, loop_layout=layout):
                Out[i] = T.get_thread_binding()
        return Out

    np.testing.assert_array_equal(owners(), 128 + (np.arange(128) ^ 5))
