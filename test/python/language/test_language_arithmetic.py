"""Scalar arithmetic: promotion while tracing, and values against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T
from tile.tracing.expr import Expr

N = 67


def apply(functions, result_dtype, *arrays):
    """One row for each function, applied to the elements of one or two arrays."""

    @tile.jit
    def kernel(A, B):
        n = T.const("n")
        A: T.Tensor((n,), arrays[0].dtype)
        B: T.Tensor((n,), arrays[-1].dtype)
        Out = T.empty((len(functions), n), result_dtype)
        with T.Kernel(1):
            for i in T.Parallel(n):
                for row, function in enumerate(functions):
                    Out[row, i] = function(*(A[i], B[i])[: len(arrays)])
        return Out

    return kernel(arrays[0], arrays[-1])


def of(dtype):
    return Expr(T.dtype(dtype))


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        (of("float16") * 0.5, "float32"),
        (of("float16") * 2, "float16"),
        (of("float16") + of("int64"), "float16"),
        (of("float16") + of("bfloat16"), "float16"),
        (of("bfloat16") + of("float8_e4m3fn"), "bfloat16"),
        (of("float8_e5m2") + of("int32"), "float8_e5m2"),
        (of("float32") + of("float64"), "float64"),
        (np.float64(2) * of("float16"), "float32"),
        (of("uint8") + 1, "int32"),
        (of("uint8") + of("int8"), "uint8"),
        (of("uint32") + of("int64"), "int64"),
        (of("int32") + 2**31, "int64"),
        (of("bool") * of("int8"), "int8"),
        (of("uint32") & 0xFFFFFFFF, "uint32"),
        (of("int32") & 0xFFFFFFFF, "int64"),
        (of("uint8") >> 4, "uint8"),
        (of("int8") << of("int32"), "int32"),
        (of("uint16") << 10, "int32"),
        (T.reinterpret(of("uint16") << 10 | 1, T.float16), "float16"),
        (T.exp(of("float16")), "float16"),
        (T.exp(of("int32")), "float32"),
        (T.pow(of("float16"), 2), "float16"),
        (T.if_then_else(of("bool"), of("float16"), 0.0), "float32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_promotion(expression, dtype):
    assert expression.dtype == dtype


def test_dtypes_are_strings_that_know_their_size():
    assert T.float16 == "float16" == T.dtype(np.float16) == T.dtype(np.dtype("float16"))
    assert (T.int, T.float, T.dtype(ml_dtypes.bfloat16)) == ("int32", "float32", "bfloat16")
    assert (T.bfloat16.bits, T.int64.bytes, T.bool.bytes) == (16, 8, 1)


def test_python_ints_stay_python_ints():
    results = (
        T.ceildiv(7, 2),
        T.max(3, 4),
        T.truncdiv(-7, 2),
        T.floormod(-7, 2),
        T.ceildiv(2**40, 2),
    )
    assert results == (4, 4, -3, 1, 2**39)
    assert {type(result) for result in results} == {int}


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_constants_round_as_numpy_does(dtype):
    rng = np.random.default_rng(0)
    values = np.ldexp(rng.uniform(-1, 1, 2000), rng.integers(-140, 127, 2000)).astype(np.float32)
    with np.errstate(over="ignore"):
        expected = values.astype(dtype).astype(np.float64)
    np.testing.assert_array_equal([float(T.cast(value, dtype)) for value in values], expected)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint8", "uint32", "uint64"])
def test_integer_operators(cpu, dtype):
    rng = np.random.default_rng(1)
    limits = np.iinfo(dtype)
    a = rng.integers(limits.min + 1, limits.max, N, dtype)
    b = (rng.integers(1, 8, N) * rng.choice([-1, 1] if limits.min else [1], N)).astype(dtype)
    shared = [
        lambda x, y: x + y,
        lambda x, y: x - y,
        lambda x, y: x * y,
        lambda x, y: x // y,
        lambda x, y: x % y,
        lambda x, y: (x & y) | (x ^ ~y),
        lambda x, y: x >> abs(y),
        lambda x, y: x << abs(y),
        lambda x, y: -x,
        lambda x, y: x < y,
        lambda x, y: x >= y,
    ]
    out = apply([*shared, T.min, T.max, T.truncmod, T.truncdiv], dtype, a, b)
    expected = [f(a, b) for f in (*shared, np.minimum, np.maximum, np.fmod)]
    expected.append((a - np.fmod(a, b)) // b)
    np.testing.assert_array_equal(out, np.array([row.astype(dtype) for row in expected]))


def test_ceildiv_unsigned_division_and_bit_counts(cpu):
    a = np.arange(-33, 34, dtype=np.int32)
    functions = [
        lambda x: T.ceildiv(x, 4),
        lambda x: T.ceildiv(100, T.abs(x) + 1),
        lambda x: T.cast(x, T.uint32) / 2,
        lambda x: T.pow(x, 3),
        T.popcount,
        T.clz,
    ]
    words = a.astype(np.uint32)
    expected = [(a + 3) // 4, -(-100 // (abs(a) + 1)), words // 2, a**3]
    expected.append([bin(word).count("1") for word in words])
    expected.append([32 - int(word).bit_length() for word in words])
    np.testing.assert_array_equal(apply(functions, T.int64, a), expected)


MATHS = {
    **{f.__name__: f for f in (np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p)},
    **{f.__name__: f for f in (np.sqrt, np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh)},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "exp10": lambda x: 10**x,
}


@pytest.mark.parametrize(
    ("dtype", "rtol"), [("float16", 1e-3), ("float32", 1e-6), ("float64", 1e-14)]
)
def test_maths(cpu, dtype, rtol):
    x = np.random.default_rng(2).uniform(0.05, 0.95, N).astype(dtype)
    out = apply([getattr(T, name) for name in MATHS], dtype, x)
    for row, (name, reference) in zip(out, MATHS.items(), strict=True):
        np.testing.assert_allclose(row, reference(x.astype(np.float64)), rtol=rtol, err_msg=name)


def test_rounding_and_special_values(cpu):
    x = np.array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.4, -7.7, np.inf, -np.inf, np.nan], np.float32)
    pairs = [
        (T.floor, np.floor(x)),
        (T.ceil, np.ceil(x)),
        (T.trunc, np.trunc(x)),
        (T.round, np.rint(x)),
        (lambda v: T.round(v, "ties-away-from-zero"), np.trunc(x + np.copysign(0.5, x))),
        (T.isnan, np.isnan(x)),
        (T.isinf, np.isinf(x)),
        (T.isfinite, np.isfinite(x)),
        (lambda v: T.max(v, 1.0), np.fmax(x, 1)),
        (lambda v: T.min(v, float("nan")), x),
        (lambda v: T.clamp(v, -1, 2), np.clip(x, -1, 2)),
        (lambda v: v != 0.5, x != 0.5),
        (lambda v: T.copysign(3.0, v), np.copysign(3, x)),
        (lambda v: T.pow(v, 2), x * x),
    ]
    out = apply([function for function, _ in pairs], T.float32, x)
    np.testing.assert_array_equal(out, [expected for _, expected in pairs])


def test_literals_take_the_precision_of_their_operation(cpu):
    half = np.linspace(1, 2, N).astype(np.float16)
    out = apply([lambda x: x * 0.1, lambda x: x * 3], T.float32, half)
    np.testing.assert_array_equal(out, [half.astype(np.float32) * np.float32(0.1), half * 3])
    wide = half.astype(np.float64)
    np.testing.assert_array_equal(apply([lambda x: x * 0.1], T.float64, wide), [wide * 0.1])


def test_conversions(cpu):
    x = np.array([0, -0.9, 1.9, -100.5, 2049, 2051, 500, -1e5, 0.001], np.float32)
    with np.errstate(over="ignore"):
        half = x.astype(np.float16)
    pairs = [
        (T.int32, np.trunc(x)),
        (T.bool, x != 0),
        (T.float16, half),
        (T.bfloat16, x.astype(ml_dtypes.bfloat16)),
        (lambda v: T.bfloat16(T.float16(v)), half.astype(np.float32).astype(ml_dtypes.bfloat16)),
        (T.float8_e4m3fn, x.clip(-448, 448).astype(ml_dtypes.float8_e4m3fn)),
        (T.float8_e5m2, x.clip(-57344, 57344).astype(ml_dtypes.float8_e5m2)),
        (lambda v: T.uint8(T.int32(v)), x.astype(np.int32).astype(np.uint8)),
        (lambda v: T.reinterpret(v, T.uint32), x.view(np.uint32)),
        (lambda v: T.reinterpret("float32", T.reinterpret(v, T.int32) & 0x7FFFFFFF), abs(x)),
    ]
    out = apply([function for function, _ in pairs], T.float64, x)
    np.testing.assert_array_equal(out, [expected.astype(np.float64) for _, expected in pairs])


def test_fp8_arithmetic_saturates(cpu):
    x = np.array([1.5, -3, 256, 448], ml_dtypes.float8_e4m3fn)
    out = apply([lambda v: v * v, lambda v: -v, lambda v: v > 2], T.float32, x)
    np.testing.assert_array_equal(out, [[2.25, 9, 448, 448], [-1.5, 3, -256, -448], [0, 0, 1, 1]])


def test_tilelangs_keywords_name_the_same_parameters():
    assert T.clamp(9, min_val=1, max_val=4) == T.clamp(9, lo=1, hi=4) == 4
    assert T.ceildiv(lhs=7, rhs=2) == T.shift_left(y=2, x=1) == 4
    assert T.Select(condition=False, true_value=3, false_value=4) == 4


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float16", "bfloat16", "float32", "float64"])
def test_clamp_keeps_a_nan(target, dtype):
    x = np.resize([np.nan, -3, 0.5, 4, 1], N)
    clamps = [lambda v: T.clamp(v, -1, 2), lambda v: T.clamp(1, v, 2), lambda v: T.clamp(1, 0, v)]
    expected = [np.clip(x, -1, 2), np.clip(1, x, 2), np.clip(1, 0, x)]
    np.testing.assert_array_equal(apply(clamps, T.float32, x.astype(dtype)), expected)


SPECIAL = [0.0, -0.9, 1.0625 + 2**-40, 2.5 + 2**-40, -100.5, 300.0, 1e5, 2.0**31, -1e30, 1e300]


@pytest.mark.parametrize(
    "values",
    [np.array([*SPECIAL, np.inf, -np.inf, np.nan]), np.int64([-1, 300, 2**31, 2**60 + 2**36 + 1])],
    ids=["floats", "integers"],
)
def test_constants_convert_as_loaded_values_do(target, values):
    dtypes = "bool int4 uint4 int8 uint8 int32 uint32 int64 uint64 float4_e2m1fn float8_e4m3fn"
    dtypes = [*dtypes.split(), "float8_e5m2", "bfloat16", "float16", "float32"]

    @tile.jit
    def kernel(X: T.Tensor(values.shape, values.dtype)):
        Out = T.empty((2, len(dtypes), len(values)), T.float64)
        with T.Kernel(1, threads=32):
            for row, dtype in enumerate(dtypes):
                for i in T.Parallel(len(values)):
                    Out[0, row, i] = T.cast(X[i], dtype)
                for i, value in enumerate(values.tolist()):
                    Out[1, row, i] = T.cast(value, dtype)
        return Out

    loaded, constant = kernel(values)
    np.testing.assert_array_equal(constant, loaded)
    if values.dtype == np.float64:
        by_type = dict(zip(dtypes, loaded.tolist(), strict=True))
        assert (by_type["float8_e4m3fn"][2], by_type["float4_e2m1fn"][3]) == (1.125, 3)
        assert by_type["int32"][-3:] == [2**31 - 1, -(2**31), 0]


def test_float8_e5m2_has_an_infinity_of_each_sign(target):
    infinity = T.infinity(T.float8_e5m2)
    functions = [lambda v: infinity, lambda v: -infinity, lambda v: -v, abs]
    x = np.array([np.inf, -np.inf, -2], "float8_e5m2")
    out = apply(functions, T.float8_e5m2, x).astype(np.float32)
    np.testing.assert_array_equal(out, [[np.inf] * 3, [-np.inf] * 3, -x, abs(x)])
    with pytest.raises(tile.TileError, match="int32 has no infinity"):
        T.infinity(T.int32)


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
def test_ceildiv_does_not_overflow(target, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    pairs = [(a, b) for a in (0, 7, most - 1, most, least) for b in (1, 2, 100, most)]
    pairs += [(a, b) for a in range(-4, 5) for b in (-1, -2, -3) if least]
    out = apply(
        [T.ceildiv, lambda a, b: T.ceildiv(a, 100)], dtype, *np.array(pairs, dtype).T.copy()
    )
    assert out.tolist() == [
        [(a + b - 1) // b for a, b in pairs],
        [(a + 99) // 100 for a, _ in pairs],
    ]


@pytest.mark.parametrize("size_dtype", ["int32", "int64"])
def test_a_product_that_wrapped_compares_as_it_is_stored(cpu, size_dtype):
    n = T.dynamic("n", size_dtype)

    @tile.jit
    def kernel(seed: T.int32, Wide: T.Tensor((n,), T.int64)):
        Same = T.empty((4,), T.bool)
        with T.Kernel(1):
            for i in T.Parallel(4):
                h, g = (seed + i) * 1664525, (i + 3) * 2**30
                Wide[i], Wide[i + 4] = h, g
                Same[i] = h == Wide[i] and h <= Wide[i] and h == T.int64(h) and g == Wide[i + 4]
        return Same

    assert kernel(100000, np.zeros(8, np.int64)).all()


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_a_shift_by_the_width_moves_every_bit_out(target, dtype):
    x, n = np.array([5, -5, 5, -5]).astype(dtype), np.array([64, 64, 65, 1000], dtype)
    shifts = [lambda a, b: a << b, lambda a, b: a >> b, lambda a, b: a << 64, lambda a, b: a >> 64]
    signs = [value >> 64 for value in x.tolist()]
    assert apply(shifts, dtype, x, n).tolist() == [[0] * 4, signs] * 2
