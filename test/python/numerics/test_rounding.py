"""Arithmetic and conversions in each direction of rounding, against exact fractions."""

import itertools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T

MODES = ["rn", "rz", "ru", "rd"]
OPERATIONS = {
    "add": (lambda a, b, c, mode: T.ieee_add(a, b, mode), lambda a, b, c: a + b),
    "sub": (lambda a, b, c, mode: T.ieee_sub(a, b, mode), lambda a, b, c: a - b),
    "mul": (lambda a, b, c, mode: T.ieee_mul(a, b, mode), lambda a, b, c: a * b),
    "div": (lambda a, b, c, mode: T.ieee_fdiv(a, b, mode), lambda a, b, c: a / b),
    "rcp": (lambda a, b, c, mode: T.ieee_frcp(a, mode), lambda a, b, c: 1 / a),
    "sqrt": (lambda a, b, c, mode: T.ieee_fsqrt(a, mode), lambda a, b, c: root(a)),
    "fma": (T.ieee_fmaf, lambda a, b, c: a * b + c),
}


@pytest.fixture(params=["c", "llvm", "llvm -cpu=generic", "cuda", "nvvm"])
def target(request, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    return request.param


def root(x):
    """Exact, or else strictly between the same two floats as the root."""
    if not isinstance(x, Fraction):
        return np.sqrt(x)
    scaled = x * 4**1200
    whole = math.isqrt(int(scaled))
    return (whole + Fraction(whole * whole != scaled, 2)) / 2**1200


def rounded(exact, dtype, mode):
    """A fraction other than zero as a float of `dtype`."""
    info, size = ml_dtypes.finfo(dtype), abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    grows = mode == ("ru" if exact > 0 else "rd")
    result = (round if mode == "rn" else math.ceil if grows else math.floor)(size / unit) * unit
    if result > float(info.max):
        result = math.inf if grows or mode == "rn" else info.max
    return float(result) if exact > 0 else -float(result)


def expect(name, values, dtype, mode):
    compute, (a, b, c) = OPERATIONS[name][1], (np.float64(value) for value in values)
    used = (a, b, c)[: {"rcp": 1, "sqrt": 1, "fma": 3}.get(name, 2)]
    try:
        if name == "sqrt" and a < 0:
            return math.nan
        exact = compute(*map(Fraction, used), *[0] * (3 - len(used)))
    except (ValueError, OverflowError, ZeroDivisionError):
        # The product of finite numbers cannot overflow in an fma.
        return c if name == "fma" and np.isfinite([a, b]).all() else compute(a, b, c)
    if exact:
        return rounded(exact, dtype, mode)
    if mode == "rd" and name in ("add", "sub", "fma"):
        return -compute(-a, b if name == "fma" else -b, -c)
    return compute(a, b, c)


def operands(dtype):
    """Special values, any bits, and terms that nearly cancel at each end of the range."""
    rng, info = np.random.default_rng(1), ml_dtypes.finfo(dtype)
    special = [0.0, -0.0, 1, -3, info.max, -info.max, info.smallest_subnormal, np.inf, np.nan]
    rows = [np.array([*itertools.product(special, special, special[:3] + special[5:8])], float).T]
    rows.append(rng.integers(0, 256, (3, 60 * info.bits // 8), np.uint8).view(dtype).astype(float))
    for scale in (1.0, float(info.tiny) * 4, float(info.tiny) * 2.0**info.nmant, info.max / 2):
        a, b = rng.uniform(-2, 2, (2, 48)).astype(dtype).astype(float)
        a[::2], b[::3] = np.round(a[::2] * 8) / 8, 1 + float(info.eps)
        a = (a * float(scale)).astype(dtype).astype(float)
        shrink = 2.0 ** -rng.choice([0, 0, 1, 2, info.nmant, 2 * info.nmant, 5 * info.nmant], 48)
        rows.append([a, b, -a * b * shrink])
    # The product is a tie, which only the last term breaks.
    rows.append([[1.5] * 2, [1 + float(info.eps)] * 2, [-float(info.tiny), float(info.tiny)]])
    return np.ascontiguousarray(np.concatenate(rows, axis=1).astype(dtype))


EXPECTED = {}


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_each_operation_rounds_once_in_its_direction(target, dtype):
    forms = [*itertools.product(OPERATIONS, MODES if np.dtype(dtype).itemsize > 2 else ["rn"])]
    with np.errstate(all="ignore"):
        x = operands(np.dtype(dtype))
        if dtype not in EXPECTED:
            table = [[expect(name, row, x.dtype, mode) for row in x.T] for name, mode in forms]
            EXPECTED[dtype] = np.array(table)
    count = x.shape[1]

    @tile.jit(target=target, pass_configs={tile.PassConfigKey.TL_ENABLE_FAST_MATH: True})
    def kernel(X: T.Tensor((3, count), dtype)):
        Y = T.empty((len(forms), count), dtype)
        with T.Kernel(T.ceildiv(count, 128)) as block:
            for i in T.Parallel(128):
                at = block * 128 + i
                for row, (name, mode) in enumerate(forms):
                    Y[row, at] = OPERATIONS[name][0](X[0, at], X[1, at], X[2, at], mode)
        return Y

    for form, got, want in zip(forms, kernel(x).astype(float), EXPECTED[dtype], strict=True):
        agree = (got.view("u8") == want.view("u8")) | (np.isnan(got) & np.isnan(want))
        assert agree.all(), (form, x.T[~agree][:3], got[~agree][:3], want[~agree][:3])


def test_a_product_is_not_fused_into_a_sum_on_either_side(target):
    @tile.jit(target=target)
    def kernel(X: T.Tensor((3, 64), T.float32)):
        Y = T.empty((2, 64), T.float32)
        with T.Kernel(1, threads=64):
            for i in T.Parallel(64):
                Y[0, i] = T.ieee_mul(X[0, i], X[1, i]) + X[2, i]
                Y[1, i] = T.ieee_add(X[0, i] * X[1, i], X[2, i])
        return Y

    a, b = np.random.default_rng(2).standard_normal((2, 64), np.float32)
    assert not kernel(np.stack([a, b, -(a * b)])).any()


def test_the_reciprocal_root_is_the_nearest_float(target):
    @tile.jit(target=target)
    def kernel(X: T.Tensor((256,), T.float32)):
        Y = T.empty((256,), T.float32)
        with T.Kernel(1):
            for i in T.Parallel(256):
                Y[i] = T.ieee_frsqrt(X[i])
        return Y

    x = np.random.default_rng(3).integers(1, 0x7F800000, 256, np.int32).view(np.float32)
    expected = [rounded(1 / root(Fraction(float(each))), x.dtype, "rn") for each in x]
    np.testing.assert_array_equal(kernel(x), expected)


C_NAMES = {"float16": "half", "float32": "float", "float64": "double", "int32": "int"}
C_NAMES |= {"int64": "ll", "uint64": "ull", "uint32": "uint", "bfloat16": "bfloat16"}
CONVERSIONS = {
    "float32": ["float16", "bfloat16", "int32", "uint32", "int64"],
    "float64": ["float32", "int32"],
    "int32": ["float32", "float16"],
    "int64": ["float32", "float64", "float16"],
    "uint64": ["float32", "float64"],
}


def converted(number, source, dtype, mode):
    if "int" not in dtype:
        is_plain = number and math.isfinite(number)
        return rounded(Fraction(number), np.dtype(dtype), mode) if is_plain else number
    info = np.iinfo(dtype)
    if math.isnan(number):
        return info.min if "64" in source + dtype else 0
    whole = dict(zip(MODES, (round, math.trunc, math.ceil, math.floor), strict=True))[mode]
    return whole(min(max(number, info.min), info.max))


@pytest.mark.parametrize("source", CONVERSIONS)
def test_conversions_round_in_the_direction_of_their_name(target, source):
    forms = [*itertools.product(CONVERSIONS[source], MODES)]

    @tile.jit(target=target)
    def kernel(X: T.Tensor((128,), source)):
        Y = T.empty((len(forms), 128), T.float64)
        with T.Kernel(1):
            for i in T.Parallel(128):
                for row, (dtype, mode) in enumerate(forms):
                    name = f"__{C_NAMES[source]}2{C_NAMES[dtype]}_{mode}"
                    Y[row, i] = T.call_extern(dtype, name, X[i])
        return Y

    rng = np.random.default_rng(4)
    x = rng.integers(0, 256, 128 * np.dtype(source).itemsize, np.uint8).view(source)
    if "int" in source:
        x[:64] >>= rng.integers(0, 32, 64).astype(source)
        x[:3] = 0, np.iinfo(source).min, np.iinfo(source).max
    else:
        x[:64] = rng.integers(-(2**14), 2**14, 64) / 2.0 ** rng.integers(0, 4, 64)
        x[:5] = 0, np.inf, -np.inf, np.nan, 65520
    expected = [[float(converted(n, source, *form)) for n in x.tolist()] for form in forms]
    np.testing.assert_array_equal(kernel(x), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: T.ieee_add(1.0, 2.0, "up"), "must be one of rn, rz, ru, rd, but is 'up'"),
        (lambda: T.ieee_add(T.float16(1), 2, "rz"), "cannot round float16 by 'rz'"),
        (lambda: T.ieee_frsqrt(T.float64(2)), "does not take float64"),
    ],
)
def test_what_has_no_such_rounding_is_refused(call, message):
    with pytest.raises(tile.TileError, match=message):
        call()


def test_a_tiny_term_decides_a_tie_in_a_plain_fma(target):
    @T.prim_func
    def main(X: T.Tensor((3, 2), T.bfloat16), Y: T.Tensor((2,), T.bfloat16)):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(2):
                Y[i] = T.fma(X[0, i], X[1, i], X[2, i])

    # 7 * 37 lies halfway between two values.
    x = np.array([[7, 7], [37, 37], [-(2.0**-100), 2.0**-100]], ml_dtypes.bfloat16)
    assert tile.compile(main, out_idx=[1], target=target)(x).tolist() == [258, 260]
