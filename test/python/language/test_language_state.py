"""Python's own state in run-time loops and branches: right, or refused at the author's line."""

import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import inspect
import io
import itertools
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import tile
import tile.language as T

size = T.dynamic("size")
STEP = 1
TALLY = 0
SQUARES = {}
TABLES = {}


def program(body):
    @T.prim_func
    def main(X: T.Tensor((size,), T.int32), n: T.int32):
        with T.Kernel(1, threads=1):
            body(X, n)

    return main


def run(body):
    """What X holds after `body`, from 0 to 7 and with n = 3."""
    x = np.arange(8, dtype=np.int32)
    tile.compile(program(body))(x, 3)
    return x.tolist()


@dataclasses.dataclass(slots=True)
class Counter:
    count: object = 0

    def next(self):
        self.count += 1
        return self.count


def tally():
    global TALLY
    TALLY += 1
    return TALLY


def square(k):
    return SQUARES.setdefault(k, (k * k,))[0]


def count_in_table(key):
    entry = TABLES.setdefault(key, [0])
    entry[0] += 1
    return entry[0]


def is_first(key):
    mark = object()
    return TABLES.setdefault(key, mark) is mark


def share_a_variable():
    variable = T.alloc_var(T.int32)
    return [variable], Counter(variable)


def cleared_once():
    if "tile" not in TABLES:
        TABLES["tile"] = T.alloc_local((1,), T.int32)
        TABLES["tile"][0] = 0
    return TABLES["tile"]


def swap(state, value):
    old, state.count = state.count, value
    return 0 if old is None else old


def step():
    return STEP


def draw():
    return np.random.randint(9)


def evens(n):
    for k in T.serial(n):
        yield 2 * k


# In each of these, the comment marks the line that is refused, and quotes the message.


def sum_in_a_name(X, n):
    total = 0
    for i in range(n):
        total += X[i]  # refused: reads 'total' and then rebinds it


def parameter(X, n):
    for i in T.Parallel(4):
        X[i] = n
        n = 2  # refused: reads 'n' and then rebinds it


def carried_in_parallel(X, n):
    total = X[0]
    for _ in range(n):
        for i in T.Parallel(4):
            total += X[i]  # refused: cannot be rebound in a T.Parallel


def carried_to_a_variable(X, n):
    total = X[0]
    for i in range(n):
        X[i] = total
        total = T.alloc_var(T.int32)  # refused: cannot be rebound to anything else


def read_by_a_closure_before_a_branch(X, n):
    value = X[0]

    def put(i):
        X[i] = value

    for i in range(n):
        put(i)
        value = X[i] + 1  # refused: reads 'value' and then rebinds it


def carried_to_another_dtype(X, n):
    total = X[0]
    for _ in range(n):
        total += 1
        total *= 0.5  # refused: carries 'total' as int32, so it cannot be rebound to float32


def another_dtype_from_a_branch(X, n):
    value = X[0]
    if n > 0:
        value = 0.5
    X[0] = value  # refused: 'value' is used outside its scope


def carried_to_a_number_that_does_not_fit(X, n):
    value = T.uint32(X[0])
    for i in range(n):
        X[i] = value > 0
        value = -1  # refused: carries 'value' as uint32, so it cannot be rebound to int32


def carried_by_an_inner_loop_alone(X, n):
    total = 0
    for i in range(n):
        X[i] = total
        total = T.int32(0)
        for j in range(i):
            total += X[j]  # refused: reads 'total' and then rebinds it


def carried_from_an_arm_that_resets(X, n):
    total = 0
    for i in range(n):
        if i > 1:
            total = T.int32(0)
        if X[i] > 0:
            total = 5  # refused: reads 'total' and then rebinds it
        X[i] = total


def caught_in_a_helper(X, n):
    def at_least_two(value):
        try:
            return max(value, 2)  # refused: plain Python cannot branch
        except Exception:
            return value

    X[0] = at_least_two(n)


def caught_in_the_body(X, n):
    total = 0
    for i in range(n):
        with contextlib.suppress(Exception):
            total += X[i]  # refused: reads 'total' and then rebinds it


def swapped_tiles(X, n):
    a, b = T.alloc_shared((4,), T.int32), T.alloc_shared((4,), T.int32)
    for _ in range(3):
        a, b = b, a  # refused: reads 'a' and then rebinds it


def name_in_a_while_condition(X, n):
    left = 3
    while (left := left - 1) > n:  # refused: reads 'left' and then rebinds it
        X[0] = left


def name_from_a_while_condition(X, n):
    while (value := X[0]) < n:
        X[0] += 1
    X[1] = value  # refused: it is bound only inside the loop


def name_that_a_macro_captures(X, n):
    at = 0

    @T.macro
    def clear():
        X[at] = 0

    for _ in range(n):
        clear()
        at = 1  # refused: reads 'at' and then rebinds it


def name_after_a_loop_that_may_not_run(X, n):
    at = 0
    for _ in range(n):
        at = 1
    X[at] = 0  # refused: 'at' is used outside its scope


def name_after_a_break(X, n):
    at = 0
    for _ in range(4):
        if n > 0:
            break
        at = 1
    X[at] = 0  # refused: 'at' is used outside its scope


def name_from_an_arm_in_a_closure(X, n):
    at = 0

    def clear():
        X[at] = 0  # refused: 'at' is used outside its scope

    if n > 0:
        at = 1
    clear()


def name_from_an_operand(X, n):
    at = 0
    X[1] = n > 0 and (at := 1)
    X[at] = 0  # refused: 'at' is used outside its scope


def name_that_only_an_arm_resets(X, n):
    at = 0
    for i in range(n):
        if i > 1:
            at = 0
        X[at] = i
        at = 1  # refused: reads 'at' and then rebinds it


def item(X, n):
    table = {"row": [0, 0]}
    for i in range(n):
        table["row"][-1] += X[i]  # refused: reads 'table['row'][1]' and then rebinds it
    X[0] = table["row"][1]


def item_that_a_function_read(X, n):
    items = [0, 0]
    for i in range(n):
        X[i] = sum(items)
        items[0] = 1  # refused: reads 'items[0]' and then rebinds it


def item_after_a_branch(X, n):
    items = [0, 0]
    alias = (items,)
    if n > 0:
        items[0] = 1
    X[0] = items[1]
    X[1] = sum(*alias)  # refused: 'items[0]' is used outside its scope


def attribute_after_a_branch(X, n):
    state = Counter()
    if n > 0:
        state.count = 1
    X[0] = state.count  # refused: 'state.count' is used outside its scope


def appended(X, n):
    kept = []
    for i in range(n):
        kept.append(i)  # refused: changes what 'kept' holds once
    X[0] = len(kept)


def appended_after_a_read(X, n):
    kept = [0]
    for i in range(n):
        X[i] = kept[-1]
        kept.append(1)  # refused: changes what 'kept' holds once


def popped_in_an_arm(X, n):
    stack = [1, 2]
    X[0] = stack.pop() if n > 0 else 0  # refused: changes what 'stack' holds once


def method(X, n):
    step = Counter().next
    for i in range(n):
        X[i] = step()  # refused: changes what 'step' holds once


def method_and_then_a_read(X, n):
    counter = Counter()
    for i in range(n):
        X[i] = counter.next() + counter.count  # refused: changes what 'counter' holds once


def first_attribute(X, n):
    class Total:
        sum = 0

        def add(self, value):
            self.sum += value

    total = Total()
    for _ in range(n):
        total.add(n)  # refused: changes what 'total' holds once
    X[0] = total.sum


def global_of_a_helper(X, n):
    for i in range(n):
        X[i] = tally()  # refused: changes what 'tally' holds once


def nonlocal_of_a_macro(X, n):
    at = 0

    @T.macro
    def advance():
        nonlocal at
        at = 1

    if n > 0:
        advance()  # refused: changes what 'advance' holds once


def iterator(X, n):
    numbers = map(abs, itertools.count())
    for i in range(n):
        X[i] = next(numbers)  # refused: changes what 'numbers' holds once


def array(X, n):
    counts = np.zeros(1, np.int32)
    for _ in range(n):
        counts[0] += 1  # refused: changes what 'counts' holds once


def large_array(X, n):
    counts = np.zeros(100_000, np.int32)
    for _ in range(n):
        counts[-1] += 1  # refused: changes what 'counts' holds once


def last_of_many_objects(X, n):
    counters = [Counter() for _ in range(1500)]
    for i in range(n):
        X[i] = max(map(Counter.next, reversed(counters[1400:])))  # refused: what 'counters' holds


def last_of_many_objects_after_a_branch(X, n):
    rows = [[0] for _ in range(1500)]
    if n > 0:
        rows[-1][0] = 1
    X[0] = sum(map(sum, rows))  # refused: is used outside its scope


def generator_of_the_process(X, n):
    for i in range(n):
        X[i] = random.randint(0, 9)  # refused: changes what 'random.randint' holds once


def generator_of_numpy(X, n):
    for i in range(n):
        X[i] = np.random.randint(9)  # refused: holds once


def generator_of_a_helper(X, n):
    for i in range(n):
        X[i] = draw()  # refused: changes what 'draw' holds once


def new_entry_of_a_global_table(X, n):
    for i in range(n):
        X[i] = count_in_table("new")  # refused: changes what 'count_in_table' holds once


def mark_in_a_global_table(X, n):
    for i in range(n):
        X[i] = is_first("mark")  # refused: changes what 'is_first' holds once


def mark_from_a_branch(X, n):
    marks = {}
    if n > 0:
        marks.setdefault("taken", True)  # refused: changes what 'marks' holds once
    X[0] = len(marks)


def mark_from_an_arm(X, n):
    marks = {}
    X[0] = (marks.setdefault("a", 1) if n > 0 else 0) + len(marks)  # refused: what 'marks' holds


def tile_that_a_helper_clears_once(X, n):
    for i in range(n):
        cleared_once()[0] += X[i]  # refused: changes what 'cleared_once' holds once


def value_of_the_last_trip(X, n):
    state = Counter(None)
    for i in range(n):
        X[i] = swap(state, X[i])  # refused: changes what 'state' holds once


def value_after_the_loop(X, n):
    state = Counter(X[0])
    for i in range(n):
        swap(state, X[i])  # refused: changes what 'state' holds once
    X[0] = state.count


def attribute_of_a_class(X, n):
    class Base:
        step = 1

    class Derived(Base):
        pass

    instance = Derived()
    for i in range(n):
        X[i] = instance.step
        Base.step = 2  # refused: reads 'Base.step' and then rebinds it


def marks_from_two_branches(X, n):
    marks = {}
    if n > 0:
        marks.setdefault("a", True)  # refused: changes what 'marks' holds once
    if n > 9:
        marks.setdefault("b", True)
    X[0] = marks.get("a") == marks.get("b")


def value_from_an_inner_branch(X, n):
    state = Counter()
    for i in range(n):
        setattr(state, "count", X[i])  # noqa: B010
        if i > 0:
            setattr(state, "count", n)  # noqa: B010  # refused: changes what 'state' holds once
        X[i] = state.count


def value_from_an_inner_loop(X, n):
    state = Counter()
    for i in range(n):
        setattr(state, "count", X[i])  # noqa: B010
        for j in range(2):
            X[j] += state.count
            setattr(state, "count", n)  # noqa: B010  # refused: changes what 'state' holds once


def global_that_a_helper_reads(X, n):
    global STEP
    STEP = 1
    for i in range(n):
        X[i] = step()
        STEP = 2  # refused: reads 'STEP' and then rebinds it


def attribute_of_a_module(X, n):
    module = sys.modules[__name__]
    module.STEP = 1
    if n > 0:
        module.STEP = 2
    X[0] = step()  # refused: 'STEP' is used outside its scope


def one_variable_twice(X, n):
    counts = [T.alloc_var(T.int32)] * 2
    counts[0] += 1
    X[0] = counts[1]  # refused: 'counts[1]' holds a T.alloc_var that another item


def one_variable_in_two_holders(X, n):
    counts, counter = share_a_variable()
    for i in range(n):
        X[i] = sum(counts)
        counter.count += 1  # refused: 'counter.count' holds a T.alloc_var that another item


def copy_of_a_variable(X, n):
    counts = [T.alloc_var(T.int32)]
    for count in counts:
        count += 1  # refused: 'count' is a copy of a variable


def copy_of_a_tile(X, n):
    kept = copy.copy(T.alloc_shared((4,), T.int32))  # refused: Python cannot copy
    kept[0] = n


def enumerated(X, n):
    for count, i in enumerate(T.serial(n)):  # refused: must stand alone in a `for`
        X[count] = i


def zipped_generator(X, n):
    for i, value in zip(evens(n), [1, 2], strict=False):  # refused: must stand alone in a `for`
        X[i] = value


def listed_generator(X, n):
    def trips():
        yield from T.serial(n)  # refused: must stand alone in a `for`

    X[0] = len(list(trips()))


def comprehension(X, n):
    X[0] = sum(1 for _ in T.serial(n))  # refused: must stand alone in a `for`


def inner_comprehension(X, n):
    X[0] = len([0 for _ in range(2) for _ in T.serial(n)])  # refused: must stand alone in a `for`


def key(X, n):
    X[0] = {1: 2}.get(n, 0)  # refused: cannot be a key


def plain_set(X, n):
    X[0] = size in {1, 2}  # refused: cannot be a key


def plain_comparison_of_a_size(X, n):
    X[0] = 1 if size == 1 else 2  # refused: plain Python cannot branch


def plain_counter(X, n):
    at = 0
    for _ in T.serial(n):  # refused: changes 'at' once
        X[at] = 0
        at = at + 1


def plain_counter_over_a_generator(X, n):
    def trips():
        yield from T.serial(n)  # refused: changes 'at' once

    at = 0
    for _ in trips():
        at = at + 1
    X[0] = at


def plain_list(X, n):
    at = [0]
    for _ in T.serial(n):  # refused: changes 'at' once
        at[0] += 1


def plain_draw(X, n):
    for i in T.serial(n):  # refused: changes 'random' once
        X[i] = random.random()


def plain_branch(X, n):
    at = 0
    with T.If(n > 0), T.Then():  # refused: changes 'at' once
        at = 1
    X[at] = 0


REFUSED = [
    f for f in globals().values() if inspect.isfunction(f) and "# refused" in inspect.getsource(f)
]


@pytest.mark.parametrize("body", REFUSED, ids=lambda body: body.__name__)
def test_refused(body):
    lines, first = inspect.getsourcelines(body)
    number, line = next(each for each in enumerate(lines, first) if "# refused" in each[1])
    with pytest.raises(tile.TileError) as caught:
        program(body if body.__name__.startswith("plain") else T.macro(body))
    blamed = str(caught.value).splitlines()[0]
    assert f"{__file__}:{number}: error" in blamed
    assert line.partition("# refused: ")[2].strip() in blamed


def refuse_hidden_state(value, step):
    @T.macro
    def body(X, n):
        for i in range(n):
            X[i] = int(step(value))

    with pytest.raises(tile.TileError, match="holds once, while tracing"):
        program(body)


@pytest.mark.parametrize(
    ("value", "step"),
    [
        (random.Random(0), lambda generator: generator.random()),
        (random.SystemRandom(), lambda generator: generator.random()),
        (np.random.default_rng(0), lambda generator: generator.integers(9)),
        (np.random.PCG64(0), lambda generator: generator.random_raw() % 9),
        (np.random.RandomState(0), lambda generator: generator.rand()),
        (io.StringIO("123"), lambda stream: stream.read(1)),
        (collections.UserList([1, 2]), lambda items: items.pop()),
        (np.array([1, None]), lambda items: items.fill(2) is None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_library_object_has_state(value, step):
    refuse_hidden_state(value, step)


def test_torch_objects_have_state():
    torch = pytest.importorskip("torch")
    refuse_hidden_state(torch.zeros(1), lambda counts: counts.add_(1))
    refuse_hidden_state(torch.Generator(), lambda generator: torch.rand(1, generator=generator))
    refuse_hidden_state(9, lambda limit: torch.randint(limit, ()))


def test_library_objects_may_be_read_or_made_in_a_loop(cpu):
    table, log = np.arange(100_000), io.StringIO()

    @T.macro
    def body(X, n):
        for i in range(n):
            print("traced", file=log)
            generator = random.Random(0)
            X[i] = table[-1] + generator.randint(0, 0)
        table[-1] = 5
        X[7] = table[-1] + random.randint(0, 0)

    assert run(body) == [99_999, 99_999, 99_999, 3, 4, 5, 6, 5]


def test_a_copy_of_a_holder_has_the_values_of_its_variables(cpu):
    def python(X, n, make, bump):
        counts = [make(1), make(2)] + [make(3)]  # noqa: RUF005
        state, named = Counter(make(4)), {"a": make(5)}
        history = [list(counts), counts[:], counts + counts, tuple(counts)]
        old_state, old_named = copy.copy(state), copy.deepcopy(named)
        for i in range(n):
            before = counts.copy()
            counts[0] += (sum(counts) if i else 0) + max(len(counts[:]), 1) + sum(counts)
            state.count += counts[0] - before[0]
            named["a"] += 1
        X[0] = sum(each[0] for each in history) + old_state.count + old_named["a"]
        X[1], X[2] = state.count, named["a"]
        for count in list(counts):
            counts[2] += count
        for count in counts:
            counts[2] += count
        X[3] = counts[2]
        counts.reverse()
        for _ in range(n):
            counts[0] += 1
        first, _, last = list(counts), bump(counts), list(counts)
        X[4], X[5] = first[0], last[0]
        state.other = named["b"] = make(6)
        state.other += 1
        X[6], X[7] = state.other, named["b"]

    def bump(counts):
        counts[0] += 100

    class Counter:
        def __init__(self, count):
            self.count = count

    def make(value):
        return T.alloc_var(T.int32, value)

    expected = list(range(8))
    python(expected, 3, int, bump)
    assert run(lambda X, n: T.macro(python)(X, n, make, T.macro(bump))) == expected


def test_a_plain_function_sees_its_stores_to_variables_in_a_list(cpu):
    def add_up(X, n, counts):
        old = counts[0]
        counts[0][0] = 10
        X[6] = counts[0] + old
        for i in T.serial(n):
            counts[0][0] = counts[0] + X[i]
        return counts[0]

    @T.macro
    def body(X, n):
        counts = [T.alloc_var(T.int32, 1)]
        X[7] = add_up(X, n, counts)

    assert run(body)[6:] == [11, 13]


def test_variables_in_containers_are_stored_to(cpu):
    @T.macro
    def body(X, n):
        counts = [T.alloc_var(T.int32, k) for k in range(2)]
        state = SimpleNamespace(inner=Counter(T.alloc_var(T.int32)))
        before = counts[1]
        for i in range(8):
            if X[i] > n:
                counts[0] += 10
                state.inner.count += i
        counts[0], counts[1] = reversed(counts)
        X[0], X[1], X[2], X[3] = *counts, state.inner.count, before

    assert run(body)[:4] == [1, 40, 22, 1]


def test_a_name_with_a_dtype_is_carried(target):
    def python(X, n):
        a, b, last = X[1], X[2], X[7]
        for i in range(n + 2):
            a, b = b, a + b
            if a == 3:
                continue
            if i % 2:
                X[i] = last
            else:
                last = X[i] + a
                X[i] = -last
        while n > 0:
            for _ in range(n):
                b += 1
            n -= 1
        if a > 0:
            a = 100
        elif b > 0:
            a = b
        for i in range(4):
            if i == 1:
                a = 7
            b += a
        for factor in [2, 3]:
            b *= factor
        for i in range(2):
            X[5 + i] = a + b + n
        X[7] = last

    expected = list(range(8))
    python(expected, 3)
    assert run(T.macro(python)) == expected


def test_a_slice_from_a_carried_name_has_a_constant_length():
    @T.macro
    def body(X, n):
        start = X[0]
        for i in range(n):
            start += X[i]
        T.fill(X[start : start + 2], 1)

    assert "!tile.slice<2xi32>" in program(body).mlir()


def test_a_constant_int32_or_bool_is_carried(cpu):
    @T.macro
    def body(X, n):
        a, b = T.int32(0), T.int32(1)
        seen = T.bool(False)
        at = steps = T.int32(0)
        value = X[0]
        assert type(a) is int
        while (value := X[at]) != n:
            at += 1
            steps += value
        for i in range(6):
            X[i] = -a if seen else a
            a, b = b, a + b
            if a == 3:
                seen = True
        X[6], X[7] = at, steps + value

    assert run(body) == [0, 1, 1, 2, -3, -5, 3, 6]


def test_a_kernel_may_test_for_a_name_that_tile_lacks(cpu):
    @T.macro
    def body(X, n):
        try:
            X[0] = T.no_such_function(n)
        except AttributeError:
            X[0] = n

    assert run(body)[0] == 3


def test_a_name_that_needs_no_carrying_has_no_variable():
    @T.macro
    def body(X, n):
        value, steps = X[0], 2
        for factor in [2, 3]:
            value *= factor
        while steps:
            value, steps = value + 1, steps - 1
        for i in range(n):
            X[i] = value
        for i in range(n):
            value = X[i]
            X[i] = value + 1

    assert "tile.alloc" not in program(body).mlir()


def test_plain_python_may_test_a_const_before_its_tensor_is_declared(cpu):
    def step_for(length):
        return 1 if length == 1 else {8: 3}.get(length, 2)

    @tile.jit
    def kernel(X):
        length = T.const("length")
        options = {"step": step_for(length)}
        if length > 100:
            options.update(step=0)
        X: T.Tensor((length,), T.int32)
        with T.Kernel(1, threads=1):
            X[0] = options["step"]

    x = np.zeros(8, np.int32)
    kernel(x)
    assert x[0] == 3


def test_a_log_and_caches_are_no_state():
    log, access = [], enum.IntFlag("Access", "READ WRITE")

    class Config:
        @functools.cached_property
        def width(self):
            return 4

    config = Config()

    @T.macro
    def body(X, n):
        for i in range(n):
            log.append(config.width)
            X[i] = access.READ | access.WRITE

    program(body)
    assert log == [4]


def test_memos_are_no_state(cpu):
    doubles, warned, late = {}, set(), None

    def double(k):
        nonlocal late
        late = late or 1
        warned.add(k)
        return late * doubles.setdefault(k, 2 * k)

    class Lazy:
        _width = None

        @property
        def width(self):
            self._width = self._width or 4
            return self._width

    def plain(X, n):
        for i in T.serial(n):
            X[i] += double(50)

    @T.macro
    def body(X, n):
        lazy, zeros, triples = [Lazy()], collections.defaultdict(int), {}

        def triple(k):
            if k not in triples:
                triples[k] = 3 * k
            return triples[k]

        for i in range(n):
            X[i] = double(3) + lazy[0].width + zeros["a"] + triple(10)
            if i > 0:
                X[i] += (double(4) if n > 0 else double(5)) + triple(10)
        plain(X, n)
        X[7] = double(3) + triple(10)

    assert run(body) == [140, 178, 178, 3, 4, 5, 6, 36]
    assert doubles == {3: 6, 4: 8, 5: 10, 50: 100}


@pytest.mark.parametrize("decorate", [T.macro, lambda step: step], ids=["macro", "plain"])
def test_an_attribute_that_a_method_sets_before_it_reads_is_no_state(cpu, decorate):
    class Doubler:
        @decorate
        def step(self, X, i):
            self.value = X[i] * 2
            X[i] = self.value

    @T.macro
    def body(X, n):
        doubler = Doubler()
        for i in range(n):
            doubler.step(X, i)
            doubler.step(X, i)
        for i in range(n):
            doubler.step(X, i + 4)

    assert run(body) == [0, 4, 8, 3, 8, 10, 12, 7]


def test_a_captured_variable_that_a_helper_reads_is_state():
    at = 0

    def place():
        return at

    @T.macro
    def body(X, n):
        nonlocal at
        for i in range(n):
            X[place()] = i
            at = 1

    with pytest.raises(tile.TileError, match="reads 'at' and then rebinds it"):
        program(body)


def test_a_memo_hides_no_other_mistake():
    @T.macro
    def body(X, n):
        for i in range(n):
            X[i] = square(9)
        X[0] = n / 2

    with pytest.raises(tile.TileError, match="n / 2"):
        program(body)


def test_what_each_trip_sets_before_it_reads_is_accepted(cpu):
    @T.macro
    def body(X, n):
        scratch, scale, last = [0, 0], 2, 0
        for i in range(n):
            scratch[0] = 0
            scratch[0] += X[i]
            scratch[1] = scratch[0] * scale
            scale = 2
            own = Counter()
            own.next()
            terms = [square(4)]
            terms.append(own.next())
            X[i] = sum(scratch) + sum(terms)
        for _ in range(2):
            last = 7
        for _ in range(n):
            for i in T.Parallel(1):
                scale = 2
                X[3 + i] += scale
            scale = 5
        scratch[0] = last
        X[scratch[0]] = -1

    assert run(body) == [18, 21, 24, 9, 4, 5, 6, -1]


def test_plain_functions_and_generators_may_hold_run_time_loops(cpu):
    def scale(X, n):
        for factor in (2, 5):
            for i in T.serial(n):
                value = X[i]
                X[i] = value * factor

    @T.macro
    def body(X, n):
        scale(X, n)
        for i in evens(n):
            X[i] += 1

    assert run(body) == [1, 10, 21, 3, 5, 5, 6, 7]
