"""When a jit function is traced again, and when it is compiled again."""

from __future__ import annotations

import abc
import argparse
import collections
import configparser
import dataclasses
import enum
import functools
import gc
import itertools
import math
import operator
import os
import random
import sys
import threading
import types
import typing
import weakref

import numpy as np
import pytest

import tile
import tile.language as T

SCALE = 1
ROWS = T.dynamic("rows")


@pytest.fixture(autouse=True)
def counts(monkeypatch):
    """Counts traces and compilations. A kernel gives the number that its program notes."""
    counts = collections.Counter()
    module = sys.modules["tile.jit"]
    trace = module.JITImpl._trace

    def count_trace(self, call):
        counts["traces"] += 1
        return trace(self, call)

    def build(program, **options):
        counts["kernels"] += 1
        return lambda *_: program.attrs["noted"]

    monkeypatch.setattr(module.JITImpl, "_trace", count_trace)
    monkeypatch.setattr(module, "JITKernel", build)
    monkeypatch.setitem(globals(), "SCALE", 1)
    monkeypatch.setenv("TILE_TEST_SCALE", "1")
    return counts


@T.macro
def note(A, value):
    T.func_attr({"noted": value})
    with T.Kernel(1):
        A[0] = value


def capturing(read):
    @tile.jit
    def kernel(A: T.Tensor((1,), "float32")):
        note(A, read())

    return lambda: kernel(None)


def taking(read):
    @tile.jit
    def kernel(A: T.Tensor((1,), "float32"), given):
        note(A, given())

    return lambda: kernel(None, read)


# Each case gives a function that returns 1, and one that makes it return 2.
FOLLOWED, UNKNOWN = [], []


def set_scale():
    globals()["SCALE"] = 2


def setting(value, name="x", to=2):
    return lambda: setattr(value, name, to)


def plain_object():
    class Plain:
        pass

    value = Plain()
    value.x = 1
    return value


@FOLLOWED.append
def closure():
    x = 1

    def change():
        nonlocal x
        x = 2

    return lambda: x, change


def registering(test):
    class Wide(abc.ABC):  # noqa: B024
        pass

    value = plain_object()
    return lambda: 1 + test(value, Wide), lambda: Wide.register(type(value))


@FOLLOWED.append
def registered_instance():
    return registering(isinstance)


@FOLLOWED.append
def registered_subclass():
    return registering(lambda value, kind: issubclass(type(value), kind))


@FOLLOWED.append
def registered_mapping():
    value = plain_object()

    def read():
        match value:
            case {}:
                return 2
        return 1

    return read, lambda: collections.abc.Mapping.register(type(value))


@FOLLOWED.append
def global_in_a_macro():
    @T.macro
    def read():
        return SCALE

    return read, set_scale


@FOLLOWED.append
def nested_containers():
    table = {"a": [0, (collections.deque([1]),)]}
    return lambda: table["a"][1][0][0], lambda: table["a"][1][0].appendleft(2)


@FOLLOWED.append
def order_of_a_dict():
    table = collections.OrderedDict({1: 0, 2: 0})
    return lambda: next(iter(table)), lambda: table.move_to_end(1)


@FOLLOWED.append
def set_of_flags():
    flags = {"a"}
    return lambda: len(flags), lambda: flags.add("b")


@FOLLOWED.append
def bound_method_of_a_dict():
    table = {}
    get = table.get
    return lambda: get("x", 1), lambda: table.update(x=2)


@FOLLOWED.append
def namespace():
    value = types.SimpleNamespace(x=1)
    return lambda: value.x, setting(value)


@FOLLOWED.append
def parsed_arguments():
    value = argparse.Namespace(x=1)
    return lambda: value.x, setting(value)


@FOLLOWED.append
def object_with_other_things():
    value = plain_object()
    value.lock, value.data = threading.Lock(), np.zeros(100_000)
    return lambda: value.x, setting(value)


@FOLLOWED.append
def replaced_dict():
    value = plain_object()
    return lambda: value.x, setting(value, "__dict__", {"x": 2})


@FOLLOWED.append
def replaced_class():
    value = type("One", (), {"x": 1})()
    return lambda: value.x, setting(value, "__class__", type("Two", (), {"x": 2}))


@FOLLOWED.append
def instance_hides_its_class():
    value = type("One", (), {"x": 1})()
    return lambda: value.x, setting(value)


@FOLLOWED.append
def attribute_of_a_base():
    base = type("Base", (abc.ABC,), {"x": 1})
    derived = type("Derived", (base,), {})
    return lambda: derived.x, setting(base)


@FOLLOWED.append
def attribute_of_a_metaclass():
    meta = type("Meta", (type,), {"x": 1})
    kind = meta("Kind", (), {})
    return lambda: kind.x, setting(meta)


@FOLLOWED.append
def inherited_slot():
    @dataclasses.dataclass(slots=True)
    class Base:
        x: int

    @dataclasses.dataclass(slots=True)
    class Derived(Base):
        y: int = 0

    value = Derived(1)
    return lambda: value.x, setting(value)


@FOLLOWED.append
def field_read_by_equality():
    kind = dataclasses.make_dataclass("Kind", ["x"])
    left, right = kind(1), kind(1)
    return lambda: 1 if left == right else 2, setting(left)


@FOLLOWED.append
def field_read_by_repr():
    kind = dataclasses.make_dataclass("Kind", ["x"])
    value = kind(kind(1))
    return lambda: int(f"{value}"[-3]), setting(value.x)


@FOLLOWED.append
def name_of_a_class():
    kind = type("A", (), {})
    return lambda: len(kind.__name__), setting(kind, "__name__", "AB")


@FOLLOWED.append
def base_of_a_view():
    view = np.ones(4)[1:]
    return lambda: view.base[0], lambda: view.base.put(0, 2)


@FOLLOWED.append
def field_read_by_format():
    value, text = plain_object(), "{0.x}"
    return lambda: int(text.format(value)), setting(value)


@FOLLOWED.append
def computed_name():
    value, name = plain_object(), "X"
    return lambda: getattr(value, name.lower()), setting(value)


@FOLLOWED.append
def attribute_that_appears():
    value = plain_object()
    return lambda: getattr(value, "y", 1), setting(value, "y")


@FOLLOWED.append
def class_pattern():
    value = types.SimpleNamespace(inner=plain_object())

    def read():
        match value.inner:
            case object(x=found):
                return found

    return read, setting(value.inner)


@FOLLOWED.append
def either_of_two():
    first, second = plain_object(), types.ModuleType("second")
    return lambda: (first if SCALE else second).x, setting(first)


@FOLLOWED.append
def global_behind_a_property():
    value = type("Kind", (), {"x": property(lambda self: SCALE)})()
    return lambda: value.x, set_scale


@FOLLOWED.append
def global_behind_an_operator():
    class Kind:
        def __getitem__(self, key):
            return SCALE

        def first(this):
            return this[0]

    value = Kind()
    return lambda: value.first(), set_scale


@FOLLOWED.append
def global_behind_getattr():
    value = type("Kind", (), {"__getattr__": lambda self, name: SCALE})()
    return lambda: value.x, set_scale


@FOLLOWED.append
def global_behind_a_descriptor():
    descriptor = type("Descriptor", (), {"__get__": lambda *_: SCALE})()
    value = type("Kind", (), {"x": descriptor})()
    return lambda: value.x, set_scale


@FOLLOWED.append
def global_behind_a_constructor():
    class Kind:
        def __init__(self):
            self.x = SCALE

    value = Kind()
    return lambda: type(value)().x, set_scale


@FOLLOWED.append
def global_behind_a_default_factory():
    field = dataclasses.field(default_factory=lambda: SCALE)
    kind = dataclasses.make_dataclass("Kind", [("x", int, field)])
    return lambda: kind().x, set_scale


@FOLLOWED.append
def global_behind_an_enum():
    class Mode(enum.Enum):
        FAST = 1

        @property
        def x(self):
            return SCALE * self.value

    return lambda: Mode.FAST.x, set_scale


@FOLLOWED.append
def value_of_an_enum():
    kind = enum.Enum("Kind", {"ONE": 1, "TWO": 2})
    config = types.SimpleNamespace(mode=kind.ONE)
    return lambda: config.mode.value, setting(config, "mode", kind.TWO)


@FOLLOWED.append
def list_in_an_enum():
    kind = enum.Enum("Kind", {"ONE": [1]})
    return lambda: kind["ONE"].value[0], lambda: kind.ONE.value.insert(0, 2)


@FOLLOWED.append
def method_of_a_library_base():
    class Table(collections.abc.Mapping):
        __iter__ = __len__ = None

        def __getitem__(self, key):
            return SCALE

    table = Table()
    return lambda: table.get("x"), set_scale


@FOLLOWED.append
def dict_with_attributes():
    table = type("Table", (dict,), {"__getattr__": lambda self, name: self[name]})(x=1)
    return lambda: table.x, lambda: table.update(x=2)


@FOLLOWED.append
def type_of_a_tensor():
    config = types.SimpleNamespace(kind=T.Tensor((1, ROWS), "float32"))
    return lambda: config.kind.shape[0], setting(config, "kind", T.Tensor((2, ROWS), "float32"))


@FOLLOWED.append
def own_exception():
    class Odd(ValueError):
        pass

    def read():
        if SCALE < 0:
            raise Odd
        return SCALE

    return read, set_scale


@FOLLOWED.append
def list_in_a_named_tuple():
    value = typing.NamedTuple("Kind", [("x", list)])([1])
    return lambda: value.x[0], lambda: value.x.insert(0, 2)


@FOLLOWED.append
def module_attribute():
    module = types.ModuleType("settings")
    module.inner = types.ModuleType("settings.inner")
    module.inner.x = 1
    return lambda: module.inner.x, setting(module.inner)


@FOLLOWED.append
def module_in_a_list():
    modules = [types.ModuleType("settings")]
    modules[0].x = 1
    return lambda: modules[0].x, setting(modules[0])


@FOLLOWED.append
def import_in_a_function():
    def read():
        from test_language_keys import SCALE

        return SCALE

    return read, set_scale


@FOLLOWED.append
def replaced_code():
    def read():
        return 1

    return read, setting(read, "__code__", (lambda: 2).__code__)


@FOLLOWED.append
def replaced_default():
    def read(*, x=1):
        return x

    return read, lambda: read.__kwdefaults__.update(x=2)


@FOLLOWED.append
def attribute_of_a_function():
    def read():
        return read.x

    read.x = 1
    return read, setting(read)


@FOLLOWED.append
def partial_function():
    values = [1]
    return functools.partial(max, values), lambda: values.append(2)


@FOLLOWED.append
def small_array():
    array = np.ones(4, np.float32)
    return lambda: math.floor(np.sqrt(array[3]) * np.float32(1)), lambda: array.fill(4)


@FOLLOWED.append
def environment():
    change = functools.partial(os.environ.update, TILE_TEST_SCALE="2")
    return lambda: int(os.getenv("TILE_TEST_SCALE", "1")), change


@UNKNOWN.append
def large_array():
    array = np.ones(50_000)
    return lambda: float(array.max()), lambda: array.put(49_999, 2)


@UNKNOWN.append
def library_object():
    parser = configparser.ConfigParser()
    parser["model"] = {"x": "1"}
    return lambda: parser.getint("model", "x"), lambda: parser.set("model", "x", "2")


@UNKNOWN.append
def thread_local():
    value = type("Local", (threading.local,), {})()
    value.x = 1
    return lambda: value.x, setting(value)


@UNKNOWN.append
def result_of_a_cache():
    get = functools.cache(plain_object)
    return lambda: get().x, setting(get())


@UNKNOWN.append
def weak_reference():
    value = plain_object()
    reference = weakref.ref(value)
    return lambda: reference().x, setting(value)


@UNKNOWN.append
def attribute_getter():
    value = plain_object()
    return lambda: operator.attrgetter("x")(value), setting(value)


@UNKNOWN.append
def global_by_name():
    return lambda: globals()["scale".upper()], set_scale


@UNKNOWN.append
def evaluated_text():
    return lambda: eval("scale".upper()), set_scale


@pytest.mark.parametrize("make", [capturing, taking])
@pytest.mark.parametrize("case", FOLLOWED + UNKNOWN)
def test_a_change_is_seen(counts, case, make):
    read, change = case()
    kernel = make(read)
    assert [kernel(), kernel(), kernel()] == [1, 1, 1]
    change()
    assert [kernel(), kernel(), kernel()] == [2, 2, 2]
    assert counts == {"kernels": 2, "traces": 2 if case in FOLLOWED else 6}


def test_what_has_a_state_of_its_own_is_read_at_each_call(tmp_path):
    numbers, log, file = itertools.count(), [], tmp_path / "scale"
    counting = capturing(lambda: next(numbers))
    logging = capturing(lambda: log.append(0) or len(log))
    drawing = capturing(lambda: random.random())
    reading = capturing(lambda: int(file.read_text()))
    for number in range(3):
        file.write_text(str(number))
        assert (counting(), logging(), reading()) == (number, number + 1, number)
    assert drawing() != drawing()


def test_a_change_during_a_trace_counts_for_the_next_call():
    settings = {"x": 1}
    kernel = capturing(lambda: (settings["x"], settings.update(x=2))[0])
    assert [kernel(), kernel()] == [1, 2]
    settings["x"] = 1
    assert [kernel(), kernel()] == [1, 2]


def test_an_earlier_state_needs_no_trace(counts):
    settings = plain_object()
    kernel = capturing(lambda: settings.x)
    for step in range(6):
        settings.x, settings.step = step % 2, step
        assert kernel() == step % 2
    assert counts == {"kernels": 2, "traces": 2}


@tile.jit
def field_of(A: T.Tensor((ROWS,), "float32"), config):
    note(A, config.x)


def test_settings_count_by_value(counts):
    kind = dataclasses.make_dataclass("Kind", ["x"], frozen=True, slots=True)
    kernel = tile.jit(field_of.func)
    values = [-1, -2, 1, 1.0, True, 0.0, -0.0, math.nan]
    for value in values * 2:
        assert float(kernel(None, kind(value))).hex() == float(value).hex()
    assert counts["traces"] == len(values)


@pytest.mark.parametrize(
    "make", [lambda: type("Kind", (), {}), lambda: types.ModuleType("m"), plain_object]
)
def test_a_setting_changes_in_place(counts, make):
    config, kernel = make(), tile.jit(field_of.func)
    for config.x in (1, 1, 2, 2, 1):
        assert kernel(None, config) == config.x
    assert counts["traces"] == 2


def test_a_setting_that_was_captured_too():
    first, second = plain_object(), plain_object()
    default = first

    @tile.jit
    def kernel(A: T.Tensor((1,), "float32"), config):
        note(A, config.x + default.x)

    assert kernel(None, first) == 2
    default, first.x = second, 5
    assert kernel(None, first) == 6


def test_functions_that_differ_only_in_their_annotations(monkeypatch):
    monkeypatch.setattr(sys.modules["tile.jit"], "JITKernel", lambda program, **_: program)

    def make(size):
        def main(A):
            pass

        main.__annotations__["A"] = T.Tensor((size,), "float32")
        return main

    @tile.jit
    def build(function):
        return T.prim_func(function)

    assert [build(make(size)).params[0].shape for size in (1, 2)] == [(1,), (2,)]


def test_a_setting_is_not_kept_alive():
    config = plain_object()
    reference = weakref.ref(config)
    assert field_of(None, config) == 1
    del config
    gc.collect()
    assert reference() is None


def test_what_only_an_annotation_reads_is_seen(monkeypatch):
    monkeypatch.setattr(sys.modules["tile.jit"], "JITKernel", lambda program, **_: program)
    monkeypatch.setitem(globals(), "SIZES", plain_object())

    @tile.jit
    def from_global():
        @T.prim_func
        def main(A: T.Tensor((SIZES.x,), "float32")):  # noqa: F821
            pass

        return main

    @tile.jit
    def from_local():
        @T.prim_func
        def main(A: T.Tensor((size,), "float32")):
            pass

        return main

    @tile.jit
    def in_body(A):
        A: T.Tensor((SIZES.x,), "float32")  # noqa: F821

    def undecorated(A, hint: np.ndarray = None):
        A: T.Tensor((SIZES.x,), "float32")  # noqa: F821

    @tile.jit
    def decorating():
        return T.prim_func(undecorated)

    for size in (1, 2):
        globals()["SIZES"].x = size
        programs = from_global(), from_local(), in_body.compile(), decorating()
        assert [program.params[0].shape for program in programs] == [(size,)] * 4


def test_verbose_says_why_each_call_is_traced(capsys):
    @tile.jit(verbose=True)
    def kernel(A: T.Tensor((1,), "float32")):
        note(A, os.getpid())

    kernel(None)
    assert "kernel is traced at each call, as it can read posix.getpid" in capsys.readouterr().err


def test_a_method_of_a_torch_module(counts):
    torch = pytest.importorskip("torch")

    class Shift(torch.nn.Module):
        def forward(self, x):
            return x + SCALE

    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.shift, self.eps = torch.nn.Linear(2, 2), Shift(), 1

        @tile.jit
        def settings(self, A: T.Tensor((1,), "float32")):
            note(A, self.eps * self.linear.in_features * self.training)

        @tile.jit
        def rows(self, A: T.Tensor((1,), "float32")):
            note(A, self.linear.weight.shape[0])

        @tile.jit
        def data(self, A: T.Tensor((1,), "float32")):
            note(A, self.shift(next(self.parameters()).sum().item()))

    layer = Layer()
    optimiser = torch.optim.SGD(layer.parameters(), lr=1)

    def train(kernel):
        counts.clear()
        for _ in range(3):
            layer.linear(torch.ones(2)).sum().backward()
            optimiser.step()
            yield kernel(None)

    assert (list(train(layer.settings)), counts) == ([2] * 3, {"kernels": 1, "traces": 1})
    assert (list(train(layer.rows)), counts["kernels"]) == ([2] * 3, 1)
    for value in train(layer.data):
        assert value == layer.linear.weight.sum().item() + 1
    layer.eps = 3
    assert layer.settings(None) == 6
    assert layer.eval().settings(None) == 0


@pytest.mark.parametrize("base", [enum.IntEnum, enum.IntFlag])
def test_an_enum_of_integers_is_traced_once(counts, base):
    @tile.jit
    def kernel(A: T.Tensor((ROWS,), "float32"), mode):
        note(A, int(mode))

    kind = base("Kind", {"ONE": 1, "TWO": 2})
    assert [kernel(None, mode) for mode in [kind.ONE, kind.TWO] * 2] == [1, 2] * 2
    assert counts["traces"] == 2
