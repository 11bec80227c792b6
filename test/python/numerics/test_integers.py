"""Integer ops agree with Python's, and none traps."""

import operator

import numpy as np
import pytest
from elementwise import CPUS, GPUS, all_pairs, assert_same, evaluate, on_every_machine, random_bits

every_width = pytest.mark.parametrize("bits", [8, 16, 32, 64])


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def ceiling(a, b):
    return -(-a // b)


DIVISIONS = {
    "arith.divsi": truncated,
    "arith.remsi": lambda a, b: a - b * truncated(a, b),
    "arith.floordivsi": operator.floordiv,
    "tile.mod": operator.mod,
    "arith.ceildivsi": ceiling,
    "arith.divui": operator.floordiv,
    "arith.remui": operator.mod,
    "arith.ceildivui": ceiling,
}


def samples(bits):
    top = 2 ** (bits - 1)
    edges = np.array([*range(-9, 10), 31, 32, 64, -top, 1 - top, top - 2, top - 1], f"int{bits}")
    spread = random_bits(np.random.default_rng(bits), f"i{bits}", 32)
    return np.concatenate([edges, spread >> (np.arange(32) * bits // 40).astype(spread.dtype)])


def assert_matches(name, result, function, *inputs, where=slice(None)):
    """Compares with `function` on Python's integers, wrapped to the result's width."""
    bits = 8 * result.itemsize
    inputs = [x[where].view(f"uint{bits}") if name.endswith("ui") else x[where] for x in inputs]
    rows = zip(*(x.tolist() for x in inputs), strict=True)
    expected = np.array([function(*row) % 2**bits for row in rows], f"uint{bits}")
    assert_same(name, result[where], expected, *inputs)


@on_every_machine
@every_width
def test_division(machine, bits):
    x, y = all_pairs(samples(bits))
    ops = {name: (f"i{bits}", f"{name} %x, %y : i{bits}") for name in DIVISIONS}
    for name, result in evaluate(machine, [x, y], ops).items():
        assert_matches(name, result, DIVISIONS[name], x, y, where=y != 0)


@pytest.mark.parametrize("machine", CPUS + GPUS[:1])
@pytest.mark.parametrize("bits", [8, 32, 64])
def test_division_by_constants(machine, bits):
    x, t = samples(bits), f"i{bits}"
    ops = {
        (name, divisor): (t, f"arith.constant {divisor} : {t}; {name} %x, %_ : {t}")
        for name in DIVISIONS
        for divisor in (-1, 7, -7, 8, -(2 ** (bits - 1)))
    }
    for (name, divisor), result in evaluate(machine, [x], ops).items():
        assert_matches(name, result, DIVISIONS[name], x, np.full_like(x, divisor))


@on_every_machine
@every_width
def test_shifts_counts_and_powers(machine, bits):
    (x, y), t, modulus = all_pairs(samples(bits)), f"i{bits}", 2**bits
    unary = {
        "math.absi": abs,
        "math.ctpop": lambda a: (a % modulus).bit_count(),
        "math.ctlz": lambda a: bits - (a % modulus).bit_length(),
        "math.cttz": lambda a: (a & -a).bit_length() - 1 if a else bits,
    }
    shifts = {
        "arith.shli": operator.lshift,
        "arith.shrsi": operator.rshift,
        "arith.shrui": operator.rshift,
    }
    ops = {name: (t, f"{name} %x : {t}") for name in unary}
    ops |= {name: (t, f"{name} %x, %y : {t}") for name in [*shifts, "math.ipowi"]}
    results = evaluate(machine, [x, y], ops)

    def power(a, b):
        return pow(a, abs(b), modulus) if b >= 0 or abs(a) == 1 else 0

    for name, function in unary.items():
        assert_matches(name, results[name], function, x)
    for name, function in shifts.items():
        assert_matches(name, results[name], function, x, np.minimum(y, bits), where=y >= 0)
    assert_matches("pow", results["math.ipowi"], power, x, y)


@on_every_machine
def test_booleans(machine):
    x, y = all_pairs(np.array([False, True] * 9))
    logic = {"addi": x ^ y, "subi": x ^ y, "muli": x & y, "maxui": x | y, "maxsi": x & y}
    orders = {"eq": x == y, "ne": x != y, "ult": x < y, "ule": x <= y, "slt": x > y, "sle": x >= y}
    ops = {name: ("i1", f"arith.{name} %x, %y : i1") for name in logic}
    ops |= {name: ("i1", f"arith.cmpi {name}, %x, %y : i1") for name in orders}
    ops |= {t: (t, f"arith.uitofp %x : i1 to {t}") for t in ("f32", "bf16", "f8E5M2")}
    expected = logic | orders
    for name, result in evaluate(machine, [x, y], ops).items():
        assert_same(name, result, expected.get(name, x.astype(np.float32)), x, y)
