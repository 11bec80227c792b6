"""Loads and effects happen once, where Python evaluates them."""

import numpy as np
import pytest

import tile
import tile.language as T

Cells = T.Tensor((8,), T.int32)
START = [3, 1, 4, 1, 5, 9, 2, 6]


def program(body, threads=1):
    @T.prim_func
    def main(X: Cells):
        with T.Kernel(1, threads=threads):
            body(X)

    return main


def run(body, threads=1):
    """What X holds after `body`."""
    x = np.array(START, np.int32)
    tile.compile(program(body, threads))(x)
    return x.tolist()


def take(X, at=7):
    return T.atomic_add(X[at], 1, return_prev=True)


def swap(X, a, b):
    kept = X[a]
    X[a] = X[b]
    X[b] = kept


@T.macro
def bump(cell: T.Ref):
    cell += 1
    return cell


def test_a_load_in_a_container_or_a_helper_sees_no_later_store(target):
    @T.macro
    def body(X):
        old = {"pair": [X[j] for j in range(2)], "found": (X[X[0]] + 1,)}
        for k in T.serial(4):
            X[k] = old["pair"][0] + k
        X[4] = old["pair"][1] * old["found"][0]
        swap(X, 5, 6)

    assert run(body) == [3, 4, 5, 6, 2, 2, 9, 6]


def test_a_long_chain_of_loads_between_stores():
    def body(X):
        at = X[0]
        for _ in range(1200):
            X[1] = 0
            at = X[at]
        X[2] = at

    assert program(body).mlir().count("tile.load") == 1201


def test_operands_are_read_from_left_to_right(target):
    @T.macro
    def body(X):
        v = T.alloc_var(T.int32, 10)
        X[0] = v + bump(v) * 100 + v
        X[1] = bump(v) - bump(v)
        X[2] = X[3] < bump(X[3]) < bump(X[3])
        X[v - 9] += bump(v)
        X[5] = X[7] - take(X) + X[7]

    assert run(body) == [1121, -1, 1, 3, 19, 7, 2, 7]


def test_a_closure_reads_a_variable_where_it_names_it(target):
    @T.macro
    def body(X):
        v = T.alloc_var(T.int32, 10)

        def step():
            before = v
            bump(v)
            return before

        held = [v]
        X[0], X[1], X[2] = step(), step(), held[0]

    assert run(body)[:3] == [10, 11, 10]


def test_an_atomic_runs_once_however_often_its_result_is_used(target):
    @T.macro
    def body(X):
        slots = [take(X), take(X), take(X)]
        X[0], X[1] = slots[1], slots[1]
        X[2] = slots[0] * 0

    assert run(body) == [7, 7, 0, 1, 5, 9, 2, 9]


@pytest.mark.parametrize("draw", [T.rng_rand, lambda: T.rng_rand_float(dist="normal") * 1000])
def test_a_random_number_is_drawn_once(cpu, draw):
    @T.macro
    def listed(X):
        T.rng_init(1)
        drawn = [draw() for _ in range(3)]
        X[0], X[1], X[2] = drawn[2], drawn[0], drawn[0]
        X[3] = T.if_then_else(X[4] < 0, draw(), 0)
        X[4] = draw()

    @T.macro
    def named(X):
        T.rng_init(1)
        X[1] = X[2] = draw()
        draw()
        X[0], X[3], X[4] = draw(), 0, draw()

    assert run(listed) == run(named)


def test_a_shuffle_runs_where_it_is_written(target):
    @T.macro
    def total(x):
        return T.warp_reduce_sum(x)

    @T.macro
    def body(X):
        lane = T.get_thread_binding()
        sums = [T.warp_reduce_sum(lane), T.if_then_else(lane == 0, total(lane), 0)]
        if lane == 0:
            X[0], X[1] = sums

    assert run(body, threads=32)[:2] == [496, 496]


def test_only_the_chosen_arm_runs_its_statements(target):
    @T.macro
    def body(X):
        X[0] = X[1] + (bump(X[1]) if X[2] > 0 else bump(X[3])) * 10
        if X[2] < 0 and bump(X[4]) > 0:
            X[5] = 0
        if X[2] < 0 or (got := bump(X[6]) + take(X)) < got - 1:
            X[5] = 0
        X[2] = T.if_then_else(X[2] > 0, t=take(X), f=take(X, 3))

    assert run(body) == [21, 2, 7, 1, 5, 9, 3, 8]


def test_a_load_in_an_arm_stays_guarded_when_it_is_used_late(target):
    @T.macro
    def body(X):
        cells = T.alloc_shared((4,), T.int32)
        T.copy(X[:4], cells)
        far = X[5] * 10**8
        held = [cells[far] if far < 4 else cells[0], T.if_then_else(far < 4, cells[far], take(X))]
        T.clear(cells)
        X[0], X[1] = held[0] + cells[0], held[1]

    assert run(body)[:2] == [3, 6]


def test_a_plain_function_cannot_hide_an_effect_in_an_arm(refused):
    def bound_first(X):
        slot = take(X)
        X[0] = T.if_then_else(X[1] < 0, slot, -1)

    def body(X):
        X[0] = T.if_then_else(X[1] < 0, take(X) + 1, -1)  # here

    assert run(bound_first) == [-1, *START[1:7], 7]
    with refused("whatever the condition"):
        program(body)


def test_a_while_condition_is_evaluated_before_each_trip(target):
    @T.macro
    def is_below(cell: T.Ref, limit):
        for _ in range(2):
            cell += 1
        return cell < limit

    @T.macro
    def body(X):
        while is_below(X[0], 10):
            X[1] += 1
        while (slot := take(X)) < 10:
            if slot == 7:
                continue
            X[2] += slot
        left = 3
        while bump(X[3]) is not None and (left := left - 1):
            X[4] += left

    assert run(body) == [11, 4, 27, 4, 8, 9, 2, 11]


def test_a_while_condition_may_work_on_tiles(target):
    @T.macro
    def peak(cells):
        top = T.alloc_fragment((1,), T.int32)
        T.reduce_max(cells, top, dim=0)
        return top[0]

    @T.macro
    def body(X):
        cells = T.alloc_shared((8,), T.int32)
        T.copy(X, cells)
        while peak(cells) > 2:
            for i in T.Parallel(8):
                cells[i] = cells[i] // 2
        T.copy(cells, X)

    assert run(body, threads=64) == [x // 4 for x in START]


def test_an_element_that_only_names_a_place_is_not_loaded():
    @T.macro
    def body(X):
        cells = T.alloc_shared((4,), T.int32)
        places = [X[2], cells[100]]
        T.copy(places[0], cells)
        T.atomic_add(places[0], 1)

    assert "tile.load" not in program(body).mlir()


def test_a_contribution_may_call_a_macro(target):
    @T.macro
    def doubled(x):
        v = T.alloc_var(T.int32, x)
        v += v
        return v

    @T.macro
    def body(X):
        sums = T.alloc_reducer((2,), T.int32)
        T.clear(sums)
        for i in T.Parallel(8):
            sums[i % 2] = sums[i % 2] + doubled(X[i])
        T.finalize_reducer(sums)
        T.copy(sums, X[:2])

    assert run(body, threads=32)[:2] == [2 * sum(START[::2]), 2 * sum(START[1::2])]


def test_and_or_and_in_give_what_python_does(cpu):
    @T.macro
    def body(X):
        X[0] = (3 or 5) + (0 and 7) + (X[0] > 0 and 20)  # noqa: SIM222, SIM223
        X[1] = X[1] in {0, 1}
        X[2] = X[2] not in (4, 5)
        X[3] = 9 in [X[4], X[5]]
        X[4] = X[4] in range(0, 8, 2)
        X[5] = T.int64(3) in {3}
        X[6] = X[6] in range(10**6, -1, -2)

    assert run(body)[:7] == [23, 1, 0, 1, 0, 1, 1]
