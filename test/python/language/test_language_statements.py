"""What statements mean: branches, loops, names, variables and macros."""

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("cpu")

A = np.random.default_rng(0).integers(-20, 20, 40, dtype=np.int32)


def each(body):
    """Calls the macro `body` on each element of A."""

    @tile.jit
    def kernel(X: T.Tensor(A.shape, T.int32)):
        Out = T.empty(A.shape, T.int32)
        with T.Kernel(1, threads=32):
            for i in T.Parallel(len(A)):
                Out[i] = body(X[i])
        return Out

    return kernel(A).tolist()


def test_conditions():
    @T.macro
    def classify(x):
        kind = T.alloc_var(T.int32)
        if -5 < x <= 5 and not x == 0:  # noqa: SIM201
            kind = 1
        elif x > 15 or x < -15:
            kind = 2 if x > 0 else 3
        elif x % 2:
            kind = 4
        return kind

    expected = np.select(
        [(A > -5) & (A <= 5) & (A != 0), A > 15, A < -15, A % 2 == 1], [1, 2, 3, 4]
    )
    assert each(classify) == expected.tolist()


def test_a_constant_condition_traces_one_arm_and_opens_no_scope():
    divisor = 0

    @T.macro
    def body(x):
        if divisor and 10 // divisor:
            y = x // divisor
        elif T.ceildiv(5, 2) == 3:
            y = x + (divisor or 5)
        return y

    assert each(body) == (A + 5).tolist()


@pytest.mark.parametrize("limits", [(7,), (2, 9, 3), (9, -3, -4), (5, 5), (3, 0)])
def test_ranges(limits):
    @T.macro
    def digits(x):
        total = T.alloc_var(T.int32, init=x)
        for k in range(*limits):
            total = total * 3 + k
        return total

    expected = A.copy()
    for k in range(*limits):
        expected = expected * 3 + k
    assert each(digits) == expected.tolist()


def test_run_time_bounds_and_steps():
    @T.macro
    def total(x):
        result = T.alloc_var(T.int32)
        for k in T.serial(3, x, 2 if x > 3 else -3):
            result += k
        return result

    assert each(total) == [sum(range(3, x, 2 if x > 3 else -3)) for x in A]


def test_while_break_and_continue():
    def plain(x):
        steps = 0
        while x != 0:
            x = int(x / 2)
            if x % 3 == 1:
                continue
            for k in range(5):
                if k > x:
                    break
                steps += 10
            if steps > 60:
                break
            steps += 1
        return steps

    @T.macro
    def traced(start):
        x, steps = T.alloc_var(T.int32, start), T.alloc_var(T.int32)
        while x != 0:
            x = T.truncdiv(x, 2)
            if x % 3 == 1:
                continue
            for k in range(5):
                if k > x:
                    break
                steps += 10
            if steps > 60:
                break
            steps += 1
        return steps

    assert each(traced) == [plain(x) for x in A]


def test_loops_over_python_values_are_unrolled():
    @T.macro
    def horner(x):
        total = 0
        for coefficient in [2, -1, None, 4, 0, 9]:
            if coefficient is None:
                continue
            if coefficient == 0:
                break
            total = total * x + coefficient
        width = 8
        while width > 1:
            total, width = total + width, width // 2
        return total + sum(x for _ in range(1200))

    assert each(horner) == (2 * A * A - A + 4 + 14 + 1200 * A).tolist()


def test_continue_in_parallel():
    @tile.jit
    def zero_odd(X: T.Tensor(A.shape, T.int32)):
        with T.Kernel(1):
            for i in T.Parallel(len(A)):
                if X[i] % 2 == 0:
                    continue
                X[i] = 0

    x = A.copy()
    zero_odd(x)
    np.testing.assert_array_equal(x, np.where(A % 2, 0, A))


def test_names_are_snapshots_and_tuples_read_before_they_write():
    @T.macro
    def body(x):
        a, b = T.alloc_var(T.int32, x), T.alloc_var(T.int32, init=1)
        before = a
        for _ in T.unroll(3):
            a, b = b, a + b
        annotated: T.int8 = before * 100
        return annotated + a * 7 + b

    assert each(body) == (A * 100 + (A + 2) * 7 + 2 * A + 3).tolist()


def test_a_store_to_a_variable_casts():
    @T.macro
    def body(x):
        narrow = T.alloc_var(T.uint8)
        narrow += x
        whole = T.alloc_var(T.int32)
        whole = x * 0.75
        return narrow + whole

    assert each(body) == (A.astype(np.uint8) + (A * 0.75).astype(np.int32)).tolist()


def test_macros_take_scalars_by_value_unless_they_are_refs():
    @T.macro
    def bump(copied, shared: T.Ref, by=1):
        copied += by
        shared += copied

    @T.macro
    def body(x):
        a, b = T.alloc_var(T.int32, x), T.alloc_var(T.int32)
        cells = T.alloc_local((2,), T.int32)
        cells[1] = 1000
        bump(a, b)
        bump(a, cells[1], by=5)
        return a + b + cells[1]

    assert each(body) == (A + (A + 1) + (1000 + A + 5)).tolist()


def test_only_the_chosen_arm_has_its_effects():
    @tile.jit
    def tickets(X: T.Tensor(A.shape, T.int32), Count: T.Tensor((2,), T.int32)):
        Out = T.empty(A.shape, T.int32)
        with T.Kernel(1):
            for i in T.Parallel(len(A)):
                Out[i] = T.if_then_else(X[i] > 0, T.atomic_add(Count[0], 1, return_prev=True), -1)
                if X[i] < 0 and T.atomic_add(Count[1], 1, return_prev=True) < 0:
                    Out[i] = -2
        return Out

    count = np.zeros(2, np.int32)
    out = tickets(A, count)
    assert count.tolist() == [(A > 0).sum(), (A < 0).sum()]
    assert sorted(out[A > 0]) == list(range(count[0]))
    assert set(out[A <= 0]) == {-1}


def test_loops_and_conditions_around_launches():
    @tile.jit
    def kernel(X: T.Tensor(A.shape, T.int32), doubles: T.bool):
        for turn in range(2):
            with T.Kernel(len(A), threads=1) as (i,):
                X[i] += turn + 1
        if doubles:
            with T.Kernel(len(A), threads=1) as i:
                X[i] *= 2
        else:
            with T.Kernel(len(A), threads=1) as i:
                X[i] -= 1

    for doubles, expected in [(True, (A + 3) * 2), (False, A + 2)]:
        x = A.copy()
        kernel(x, doubles)
        np.testing.assert_array_equal(x, expected)


def test_a_with_block_may_spell_a_while_loop(cpu):
    @T.prim_func
    def main(n: T.int32, Y: T.Tensor((1,), T.int32)):
        with T.Kernel(1, threads=1):
            power = T.alloc_var(T.int32, 1)
            with T.While(power < n):
                power *= 2
            Y[0] = power

    assert tile.compile(main, out_idx=[1])(100).tolist() == [128]
