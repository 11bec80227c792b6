"""The floating-point functions keep the bounds of docs/numerics.md, and C's special cases."""

import math

import numpy as np
import pytest
from elementwise import (
    TYPES,
    all_pairs,
    assert_same,
    evaluate,
    on_every_cpu,
    on_every_machine,
    random_bits,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Each function's reference, and its largest error in ulp.
APPROXIMATE = {
    "exp": (np.exp, 1.2),
    "exp2": (np.exp2, 1.2),
    "expm1": (np.expm1, 1.7),
    "log": (np.log, 1.0),
    "log2": (np.log2, 2.2),
    "log10": (np.log10, 2.0),
    "log1p": (np.log1p, 1.1),
    "tanh": (np.tanh, 2.7),
    "erf": (np.vectorize(math.erf), 3.5),
    "sin": (np.sin, 2.2),
    "cos": (np.cos, 2.2),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "tan": (np.tan, 2.0),
}


def round_half_away(x):
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


EXACT = {
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "roundeven": np.rint,
    "round": round_half_away,
    "sqrt": np.sqrt,
}
PREDICATES = {"isnan": np.isnan, "isinf": np.isinf, "isfinite": np.isfinite}


def specials(type_name):
    info = np.finfo(TYPES[type_name])
    sizes = [0, 0.5, 1, 1.5, 2, 2.5, 3, 2**23 + 1, 2**24, 2**52, np.inf, np.nan, 0.5 - info.eps / 4]
    sizes += [info.smallest_subnormal, info.smallest_normal, info.max]
    sizes = np.array(sizes, TYPES[type_name])
    return np.concatenate([sizes, -sizes])


def with_neighbours(centres, reach):
    bits = np.float32(centres).view(np.int32)[:, None] + np.arange(-reach, reach + 1, dtype="int32")
    return bits.ravel().view(np.float32)


def sweep(type_name, count=40_000):
    rng = np.random.default_rng(1)
    parts = [rng.uniform(-end, end, count) for end in (1, 5, 160, 70_000)]
    # Where results overflow, underflow or pass through zero.
    edges = [1, -1, 88.722839, -87.336544, -103.97208, 128, -126, -150, 65536]
    parts += [with_neighbours(edges, 300), with_neighbours(np.arange(1, 42_000) * np.pi / 2, 0)]
    parts += [random_bits(rng, type_name, count), np.arange(-40, 40) / 4, specials(type_name)]
    return np.concatenate([part.astype(TYPES[type_name]) for part in parts])


def assert_within(label, actual, exact, bound, *inputs):
    """Zeros, infinities and NaN must be exact."""
    rounded = exact.astype(actual.dtype)
    special = (exact == 0) | ~np.isfinite(rounded)
    assert_same(label, np.where(special, actual, rounded), rounded, *inputs)

    info = np.finfo(actual.dtype)
    ulp = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant)
    error = np.where(special, 0, np.abs(actual - exact) / ulp)
    at = np.argmax(error)
    assert error[at] <= bound, f"{label} of {[x[at] for x in inputs]} is {error[at]} ulp off"


@on_every_cpu
def test_float32_functions_keep_their_bounds(machine):
    x = sweep("f32")
    results = evaluate(machine, [x], {f: ("f32", f"math.{f} %x : f32") for f in APPROXIMATE})
    for name, (reference, bound) in APPROXIMATE.items():
        assert_within(name, results[name], reference(x.astype(np.float64)), bound, x)

    # GELU relies on this, to be zero and never positive far to the left.
    for name in ("erf", "tanh"):
        assert np.nanmax(np.abs(results[name])) == 1
        assert (results[name][x < -10] == -1).all()


@on_every_cpu
def test_float64_functions_are_libm(machine):
    x = sweep("f64", 2000)
    results = evaluate(machine, [x], {f: ("f64", f"math.{f} %x : f64") for f in APPROXIMATE})
    for name, (reference, _) in APPROXIMATE.items():
        assert_within(name, results[name], reference(x), 4, x)


@on_every_cpu
def test_fast_exponentials(machine):
    x = np.float32([*np.linspace(-120, 120, 50_001), -np.inf, -1e30, 1e30, np.inf, np.nan])
    ops = {f: ("f32", f"math.{f} %x : f32") for f in ("exp", "exp2")}
    results = evaluate(machine, [x], ops, "tile.fast_math")
    wide = x.astype(np.float64)
    assert_within("exp2", results["exp2"], np.exp2(wide), 3, x)
    near = ~(np.abs(x) > 10) | (np.abs(x) > 110)
    assert_within("exp", results["exp"][near], np.exp(wide[near]), 12, x[near])


@on_every_machine
@pytest.mark.parametrize("t", ["f32", "f64"])
def test_exact_functions(machine, t):
    x = sweep(t, 5000)
    ops = {name: (t, f"math.{name} %x : {t}") for name in EXACT}
    ops |= {name: ("i1", f"math.{name} %x : {t}") for name in PREDICATES}
    results = evaluate(machine, [x], ops)
    for name, reference in (EXACT | PREDICATES).items():
        assert_same(name, results[name], reference(x), x)


@on_every_cpu
@pytest.mark.parametrize("t", ["f32", "f64"])
def test_functions_of_two_arguments(machine, t):
    rng, count = np.random.default_rng(2), 20_000
    near_one = 1 + rng.uniform(-1, 1, count) * 10 ** rng.uniform(-7, 0, count)
    pairs = [
        all_pairs(specials(t)),
        (random_bits(rng, t, count), random_bits(rng, t, count)),
        (rng.uniform(-20, 20, count), rng.integers(-40, 40, count)),
        (near_one, rng.uniform(-150, 128, count) / np.log2(near_one)),
    ]
    x, y = (np.concatenate(side).astype(TYPES[t]) for side in zip(*pairs, strict=True))
    # Arithmetic makes no signalling NaN, and C lets pow treat one differently.
    x, y = x * 1, y * 1
    names = ["math.powf", "math.copysign", "arith.remf"]
    names += [f"arith.{name}f" for name in ("maxnum", "minnum", "maximum", "minimum")]
    ops = {name: (t, f"{name} %x, %y : {t}") for name in names}
    ops["relu"] = (t, f"arith.constant 0.0 : {t}; arith.maxnumf %x, %_ : {t}")
    ops["cube"] = (t, f"arith.constant 3.0 : {t}; math.powf %x, %_ : {t}")
    results = evaluate(machine, [x, y], ops)

    wide = x.astype(np.float64)
    assert_within("pow", results["math.powf"], wide**y, 0.6 if t == "f32" else 2, x, y)
    assert_within("cube", results["cube"], wide**3, 1.5 if t == "f32" else 2, x)
    assert_same("copysign", results["math.copysign"], np.copysign(x, y), x, y)
    assert_same("fmod", results["arith.remf"], np.fmod(x, y), x, y)

    # Either zero may come out of max and min, but maximum and minimum order the two.
    assert_same("max", results["arith.maxnumf"] + 0, np.fmax(x, y) + 0, x, y)
    assert_same("min", results["arith.minnumf"] + 0, np.fmin(x, y) + 0, x, y)
    assert_same("relu", results["relu"] + 0, np.fmax(x, 0) + 0, x)
    zeros = (x == 0) & (y == 0)
    assert_same(
        "maximum", results["arith.maximumf"], np.where(zeros, x + y, np.maximum(x, y)), x, y
    )
    lowest = np.where(zeros, -(-x - y), np.minimum(x, y))
    assert_same("minimum", results["arith.minimumf"], lowest, x, y)
