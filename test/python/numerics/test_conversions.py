"""Conversions and narrow arithmetic round once, to nearest even."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from elementwise import (
    TYPES,
    all_pairs,
    all_values,
    assert_same,
    evaluate,
    on_every_machine,
    random_bits,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NARROW = ["f16", "bf16", "f8E4M3FN", "f8E5M2"]


def narrowed(x, t):
    """float32 values rounded by NumPy or ml_dtypes, neither of which saturates."""
    largest = float(ml_dtypes.finfo(TYPES[t]).max) if t.startswith("f8") else np.inf
    return np.clip(x, -largest, largest).astype(TYPES[t])


def rounded_exactly(number, t):
    """Any integer or finite float, rounded to the precision of `t` in rational arithmetic."""
    info = ml_dtypes.finfo(TYPES[t])
    exact = Fraction(number)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    ulp = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    return np.copysign(float(round(exact / ulp) * ulp), float(number))


def ties(t):
    """The points halfway between neighbouring values of `t`, as float64."""
    values = np.unique(np.abs(all_values(t).astype(np.float64)))
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])
    middles = (values[1:] + values[:-1]) / 2
    return np.concatenate([middles, -middles])


def with_neighbours(x):
    return np.concatenate([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf)])


@on_every_machine
@pytest.mark.parametrize("t", NARROW)
def test_every_narrow_value_widens(machine, t):
    x = all_values(t)
    ops = {wide: (wide, f"arith.extf %x : {t} to {wide}") for wide in ("f32", "f64")}
    for wide, result in evaluate(machine, [x], ops).items():
        assert_same(wide, result, x.astype(np.float32), x)


@on_every_machine
def test_float32_narrows_at_every_value_and_tie(machine):
    parts = [all_values(t).astype(np.float32) for t in NARROW]
    parts += [with_neighbours(ties(t).astype(np.float32)) for t in NARROW]
    x = np.concatenate([*parts, random_bits(np.random.default_rng(1), "f32", 100_001)])
    ops = {t: (t, f"arith.truncf %x : f32 to {t}") for t in NARROW[:2]}
    ops |= {t: (t, f"tile.saturate %x : f32 to {t}") for t in NARROW[2:]}
    for t, result in evaluate(machine, [x], ops).items():
        assert_same(t, result, narrowed(x, t), x)


@on_every_machine
def test_float64_rounds_once(machine):
    rng = np.random.default_rng(2)
    finite = np.concatenate([with_neighbours(rng.choice(ties(t), 300)) for t in NARROW])
    extreme = np.array([np.inf, -np.inf, np.nan, 1e300, -1e-300])
    x = np.concatenate([finite, extreme])
    results = evaluate(machine, [x], {t: (t, f"arith.truncf %x : f64 to {t}") for t in NARROW})
    for t, result in results.items():
        exact = np.float32([*(rounded_exactly(number, t) for number in finite), *extreme])
        assert_same(t, result, narrowed(exact, t), x)


@on_every_machine
@pytest.mark.parametrize("bits", [8, 32, 64])
def test_integers_round_once(machine, bits):
    middles = [int(tie) for t in NARROW[:2] for tie in ties(t)[::23] if 1 < abs(tie) < 2**bits]
    numbers = [(middle + step) % 2**bits for middle in middles for step in (-1, 0, 1)]
    unsigned = np.array([*numbers, 0, 2**bits - 1, 2 ** (bits - 1)], f"uint{bits}")
    sources = {"s": unsigned.view(f"int{bits}"), "u": unsigned}
    ops = {(s, t): (t, f"arith.{s}itofp %x : i{bits} to {t}") for s in "su" for t in NARROW[:3]}
    for (sign, t), result in evaluate(machine, [sources["s"]], ops).items():
        exact = np.float32([rounded_exactly(number, t) for number in sources[sign].tolist()])
        assert_same(f"{sign}itofp to {t}", result, narrowed(exact, t), sources[sign])


@on_every_machine
@pytest.mark.parametrize("t", ["f16", "f32", "f64"])
def test_floats_saturate_to_integers(machine, t):
    sizes = np.array([0, 0.5, 1.5, np.inf, np.nan, *2.0 ** np.arange(66)]).astype(TYPES[t])
    x = with_neighbours(np.concatenate([sizes, -sizes, sizes - 1]))
    widths = (8, 16, 32, 64)
    ops = {(s, n): (f"i{n}", f"arith.fpto{s}i %x : {t} to i{n}") for s in "su" for n in widths}
    for (sign, bits), result in evaluate(machine, [x], ops).items():
        info = np.iinfo(f"{'u' * (sign == 'u')}int{bits}")
        expected = [0 if np.isnan(v) else int(min(max(v, info.min), info.max)) for v in x.tolist()]
        assert_same(f"fpto{sign}i to i{bits}", result, np.array(expected, info.dtype), x)


@on_every_machine
@pytest.mark.parametrize("t", NARROW)
def test_each_narrow_op_rounds(machine, t):
    x, y = all_pairs(np.random.default_rng(3).permutation(all_values(t))[:256])
    a, b = x.astype(np.float32), y.astype(np.float32)
    basic = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
    ops = {name: (t, f"arith.{name}f %x, %y : {t}") for name in basic}
    ops["chain"] = (t, f"arith.mulf %x, %x : {t}; arith.addf %_, %y : {t}")
    ops["absmax"] = (t, f"math.absf %x : {t}; arith.maxnumf %_, %y : {t}; math.absf %_ : {t}")
    ops["less"] = ("i1", f"arith.cmpf olt, %x, %y : {t}")
    ops["choose"] = (t, f"arith.cmpf olt, %x, %y : {t}; arith.select %_, %x, %y : {t}")
    results = evaluate(machine, [x, y], ops)

    for name, function in basic.items():
        assert_same(name, results[name], narrowed(function(a, b), t), x, y)
    square = narrowed(a * a, t).astype(np.float32)
    assert_same("chain", results["chain"], narrowed(square + b, t), x, y)
    assert_same(
        "absmax", results["absmax"], narrowed(np.abs(np.fmax(np.abs(a * 1), b * 1)), t), x, y
    )
    assert_same("less", results["less"], a < b, x, y)
    assert_same("choose", results["choose"], np.where(a < b, x, y), x, y)
