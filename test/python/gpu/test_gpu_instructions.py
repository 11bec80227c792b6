"""Single PTX instructions against exact arithmetic, NumPy and ml_dtypes."""

import functools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
INTEGERS = {
    f"{kind}{bits}": np.dtype(f"{letter}{bits // 8}")
    for kind, letter in ("si", "uu")
    for bits in (8, 16, 32, 64)
}
ROUNDINGS = ("rn", "rz", "rm", "rp")


def apply(gpu, instruction, result, *operands, target="sm_80"):
    """Runs `instruction d, a, b, ...` once for each element. Bools are predicates."""
    out = np.zeros(len(operands[0]), result)
    arrays = [out, *map(np.ascontiguousarray, operands)]
    before, after = [], []
    for i, array in enumerate(arrays):
        bits = 8 * array.itemsize
        name = f"%byte{i}" if array.dtype == bool else f"%v{i}"
        before.append(f".reg .b{max(bits, 16)} {name}; .reg .b64 %at{i};")
        before.append(f"ld.param.u64 %at{i}, [p{i}]; mad.wide.u32 %at{i}, %i, {bits // 8}, %at{i};")
        if i > 0:
            before.append(f"ld.b{bits} {name}, [%at{i}];")
        else:
            after.append(f"st.b{bits} [%at0], {name};")
        if array.dtype == bool:
            before.append(f".reg .pred %v{i}; setp.ne.b16 %v{i}, {name}, 0;")
            after.insert(0, f"selp.b16 {name}, 1, 0, %v{i};")
    if " " not in instruction:
        instruction += " " + ", ".join(f"%v{i}" for i in range(len(arrays)))
    ptx = f"""
        .version 8.1
        .target {target}
        .address_size 64
        .entry test({", ".join(f".param .u64 p{i}" for i in range(len(arrays)))}) {{
          .reg .b32 %i;
          mov.u32 %i, %tid.x;
          {" ".join(before)}
          {instruction};
          {" ".join(after)}
        }}"""
    gpu.run(ptx, *arrays, block=(len(out), 1, 1))
    return out


def integers(dtype, seed, count=200):
    """Extremes, small numbers and random ones, in a random order."""
    rng, limits = np.random.default_rng(seed), np.iinfo(dtype)
    special = np.array([limits.min, limits.max, 0, 1, limits.max // 2 + 1] * 8, dtype)
    random = rng.integers(limits.min, limits.max, count - len(special), dtype)
    random[::2] >>= rng.integers(0, limits.bits, len(random[::2])).astype(dtype)
    return rng.permutation(np.concatenate([special, random]))


def floats(dtype, seed, count=300):
    """Finite numbers of every magnitude; many have few bits set, which makes ties."""
    rng, size = np.random.default_rng(seed), np.dtype(dtype).itemsize
    bits = rng.integers(0, 2 ** (8 * size), count, f"u{size}")
    bits[::3] = rng.standard_normal(len(bits[::3])).astype(dtype).view(bits.dtype)
    drop = rng.integers(0, ml_dtypes.finfo(dtype).nmant, len(bits[::2])).astype(bits.dtype)
    bits[::2] = bits[::2] >> drop << drop
    with np.errstate(invalid="ignore"):
        return np.where(np.isfinite(bits.view(dtype)), bits.view(dtype), dtype(1))


def rounded(value, dtype, rounding):
    """An exact rational rounded to a float type, by the definition."""
    info, magnitude = ml_dtypes.finfo(dtype), abs(value)
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > magnitude
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    to_integer = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[rounding]
    result, sign = to_integer(value / step) * step, -1 if value < 0 else 1
    if abs(result) <= Fraction(float(info.max)):
        return float(result)
    overflows = rounding in ("rn", "rp" if sign > 0 else "rm")
    return sign * (math.inf if overflows else float(info.max))


def exact(array):
    return [Fraction(x if isinstance(x, int) else float(x)) for x in array.tolist()]


def wrapped(values, dtype):
    size = np.dtype(dtype).itemsize
    return np.array([value % 2 ** (8 * size) for value in values], f"u{size}").view(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.astype(np.float64), np.asarray(expected, np.float64))


INTEGER_OPERATIONS = {
    "add": lambda a, b, bits: a + b,
    "sub": lambda a, b, bits: a - b,
    "mul.lo": lambda a, b, bits: a * b,
    "mul.hi": lambda a, b, bits: a * b >> bits,
    "min": lambda a, b, bits: min(a, b),
    "max": lambda a, b, bits: max(a, b),
    "div": lambda a, b, bits: math.trunc(Fraction(a, b)),
    "rem": lambda a, b, bits: a - b * math.trunc(Fraction(a, b)),
}


@pytest.mark.parametrize("type", ["s16", "u16", "s32", "u32", "s64", "u64"])
def test_integer_arithmetic(gpu, type):
    dtype = INTEGERS[type]
    a, b = integers(dtype, 1), integers(dtype, 2)
    b[b == 0] = 3
    for name, operation in INTEGER_OPERATIONS.items():
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        expected = wrapped([operation(x, y, 8 * dtype.itemsize) for x, y in pairs], dtype)
        np.testing.assert_array_equal(apply(gpu, f"{name}.{type}", dtype, a, b), expected, name)
    for name, relation in {"lt": np.less, "ge": np.greater_equal, "ne": np.not_equal}.items():
        np.testing.assert_array_equal(apply(gpu, f"setp.{name}.{type}", bool, a, b), relation(a, b))


@pytest.mark.parametrize(
    ("instruction", "result", "operands", "expected"),
    [
        ("mul.wide.s32", "s64", "s32:-3 s32:0x7fffffff", -3 * 0x7FFFFFFF),
        ("mad.wide.u16", "u32", "u16:0xffff u16:0xffff u32:1", 0xFFFE0002),
        ("mad.hi.u32", "u32", "u32:0x80000000 u32:6 u32:4", 7),
        ("mul24.lo.s32", "s32", "s32:0x1ffffff s32:5", -5),
        ("add.sat.s32", "s32", "s32:0x7fffffff s32:9", 0x7FFFFFFF),
        ("abs.s16", "s16", "s16:-7", 7),
        ("sad.s32", "s32", "s32:-2 s32:5 s32:100", 107),
        ("dp4a.s32.u32", "s32", "u32:0xff020304 u32:0xff010101 s32:1", -255 + 9 + 1),
        ("dp2a.hi.u32.s32", "s32", "u32:0x00020003 u32:0xff040000 s32:0", 10),
        ("shl.b32", "u32", "u32:3 u32:32", 0),
        ("shr.s32", "s32", "s32:-8 u32:99", -1),
        ("shr.u16", "u16", "u16:0x8000 u32:15", 1),
        ("shf.l.wrap.b32", "u32", "u32:0xa0000000 u32:1 u32:36", 0x1A),
        ("shf.r.clamp.b32", "u32", "u32:5 u32:9 u32:40", 9),
        ("bfe.s32", "s32", "s32:0x0f00 u32:8 u32:4", -1),
        ("bfe.u32", "u32", "u32:0xf0000000 u32:30 u32:8", 3),
        ("bfe.s32", "s32", "s32:-0x80000000 u32:30 u32:8", -2),
        ("bfi.b32", "u32", "u32:0xab u32:0xffffffff u32:8 u32:4", 0xFFFFFBFF),
        ("bfind.s32", "s32", "s32:-5", 2),
        ("bfind.shiftamt.u32", "s32", "u32:0", -1),
        ("fns.b32", "s32", "u32:0xaaaaaaaa u32:2 s32:-1", 1),
        ("fns.b32", "s32", "u32:0xaaaaaaaa u32:3 s32:2", 5),
        ("fns.b32", "s32", "u32:0xaaaaaaaa u32:2 s32:0", -1),
        ("brev.b32", "u32", "u32:3", 0xC0000000),
        ("clz.b64", "u32", "u64:1", 63),
        ("popc.b32", "u32", "u32:0xf00f", 8),
        ("bmsk.wrap.b32", "u32", "u32:33 u32:2", 6),
        ("szext.wrap.s32", "s32", "s32:0x1f u32:5", -1),
        ("prmt.b32", "u32", "u32:0x33221180 u32:0x77665544 u32:0x8714", 0xFF771144),
        ("lop3.b32 %v0, %v1, %v2, %v3, 0xea", "u32", "u32:0xf0 u32:0x3c u32:1", 0x31),
        ("mov.b32 %v0, {%v1, %v2}", "u32", "u16:1 u16:2", 0x20001),
        ("mov.b32 {_, %v0}, %v1", "u16", "u32:0x20001", 2),
        ("add.cc.u32 %v0, %v1, %v1; addc.u32 %v0, 4, 0", "u32", "u32:0x80000000", 5),
        ("sub.cc.u64 %v0, 0, %v1; subc.u64 %v0, 4, 0", "u64", "u64:1", 3),
        ("mad.lo.cc.u32 %v0, %v1, 1, 1; madc.hi.u32 %v0, %v1, 4, 0", "u32", "u32:0xffffffff", 4),
        ("set.lt.f16x2.f16x2", "u32", "u32:0x3c004000 u32:0x40003c00", 0x3C000000),
        ("set.ne.u32.f32", "u32", "u32:0 u32:0x3f800000", 0xFFFFFFFF),
        ("cvt.rna.tf32.f32", "u32", "u32:0x3f801000", 0x3F802000),
        ("cvt.rn.relu.f16x2.f32", "u32", "u32:0x3f800000 u32:0xbf800000", 0x3C000000),
        ("cvt.rn.satfinite.f16.f32", "u16", "u32:0xff800000", 0xFBFF),
        ("cvt.sat.f32.f32", "u32", "u32:0x7fc00000", 0),
        ("add.ftz.f32", "u32", "u32:1 u32:1", 0),
        ("add.rm.f32", "u32", "u32:0x3f800000 u32:0xbf800000", 0x80000000),
        ("min.f32", "u32", "u32:0 u32:0x80000000", 0x80000000),
        ("max.f32", "u32", "u32:0x7fc00000 u32:0x3f800000", 0x3F800000),
        ("max.NaN.f16", "u16", "u16:0x7e00 u16:0x3c00", 0x7FFF),
        ("copysign.f32", "u32", "u32:0x80000000 u32:0x3f800000", 0xBF800000),
        # 3 * 87 is a tie in bfloat16, which an addend far below a double's precision breaks.
        ("fma.rn.bf16", "u16", "u16:0x4040 u16:0x42ae u16:0x0d80", 0x4383),
    ],
)
def test_worked_example(gpu, instruction, result, operands, expected):
    typed = [operand.split(":") for operand in operands.split()]
    arrays = [np.array([int(value, 0)], INTEGERS[type]) for type, value in typed]
    assert apply(gpu, instruction, INTEGERS[result], *arrays).item() == expected


@pytest.fixture
def newest(gpu):
    """`apply`, for instructions that only the latest architectures have."""
    if not gpu.simulated:
        pytest.skip("this GPU may be older than sm_100")
    return functools.partial(apply, gpu, target="sm_100")


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("type", ["f16", "bf16", "f32"])
def test_mixed_and_paired_floats_round_once(newest, type, rounding):
    a, b, c = floats(FLOATS[type], 1), floats(FLOATS[type], 2), floats(np.float32, 3)
    rows = list(zip(exact(a), exact(b), exact(c), strict=True))
    for name, operands, values in [
        ("add", (a, c), [x + z for x, _, z in rows]),
        ("sub", (a, c), [x - z for x, _, z in rows]),
        ("fma", (a, b, c), [x * y + z for x, y, z in rows]),
        *[("mul", (a, b), [x * y for x, y, _ in rows])] * (type == "f32"),
    ]:
        if type == "f32":
            pairs = (operand.view(np.uint64) for operand in operands)
            actual = newest(f"{name}.{rounding}.f32x2", np.uint64, *pairs).view(np.float32)
        else:
            actual = newest(f"{name}.{rounding}.f32.{type}", np.float32, *operands)
        assert_same(actual, [rounded(value, np.float32, rounding) for value in values])


def test_extremes_of_three(newest):
    operands = np.array([floats(np.float32, seed) for seed in (1, 2, 3)])
    operands[2, ::5] = np.nan
    assert_same(newest("max.f32", np.float32, *operands), np.nanmax(operands, 0))
    assert_same(newest("min.NaN.f32", np.float32, *operands), np.min(operands, 0))
    assert_same(newest("min.abs.f32", np.float32, *operands), np.nanmin(abs(operands), 0))


@pytest.mark.parametrize("type", ["s16", "u16"])
def test_pairs_of_integers(newest, type):
    a, b = integers(INTEGERS[type], 1), integers(INTEGERS[type], 2)
    results = {"add": a + b, "min": np.minimum(a, b), "max": np.maximum(a, b)}
    if type == "s16":
        results["min.relu"] = np.maximum(results["min"], 0)
    for name, expected in results.items():
        actual = newest(f"{name}.{type}x2", np.uint32, a.view(np.uint32), b.view(np.uint32))
        np.testing.assert_array_equal(actual.view(a.dtype), expected, name)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("type", ["f32", "f64"])
def test_float_arithmetic_rounds_once(gpu, type, rounding):
    dtype = FLOATS[type]
    a, b, c = (floats(dtype, seed) for seed in (1, 2, 3))
    b[b == 0] = 3
    rows = list(zip(exact(a), exact(b), exact(c), strict=True))
    for name, operands, values in [
        ("add", (a, b), [x + y for x, y, _ in rows]),
        ("mul", (a, b), [x * y for x, y, _ in rows]),
        ("div", (a, b), [x / y for x, y, _ in rows]),
        ("fma", (a, b, c), [x * y + z for x, y, z in rows]),
    ]:
        actual = apply(gpu, f"{name}.{rounding}.{type}", dtype, *operands)
        assert_same(actual, [rounded(value, dtype, rounding) for value in values])


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_packed_fma_rounds_each_half_once(gpu, type):
    dtype = FLOATS[type]
    a, b, c = (floats(dtype, seed, 1200) for seed in (1, 2, 3))
    actual = apply(gpu, f"fma.rn.{type}x2", np.uint32, *(x.view(np.uint32) for x in (a, b, c)))
    rows = zip(exact(a), exact(b), exact(c), strict=True)
    assert_same(actual.view(dtype), [rounded(x * y + z, dtype, "rn") for x, y, z in rows])


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("pair", ["f16.f32", "f16.f64", "f32.f64", "f32.s64", "f64.u64", "f16.s32"])
def test_conversion_to_float(gpu, pair, rounding):
    to, source = pair.split(".")
    values = floats(FLOATS[source], 4) if source in FLOATS else integers(INTEGERS[source], 4)
    actual = apply(gpu, f"cvt.{rounding}.{pair}", FLOATS[to], values)
    assert_same(actual, [rounded(value, FLOATS[to], rounding) for value in exact(values)])


@pytest.mark.parametrize("rounding", ["rn", "rz"])
def test_conversion_to_bfloat16(gpu, rounding):
    values, dtype = floats(np.float32, 5), FLOATS["bf16"]
    actual = apply(gpu, f"cvt.{rounding}.bf16.f32", dtype, values)
    assert_same(actual, [rounded(value, dtype, rounding) for value in exact(values)])


@pytest.mark.parametrize("to", ["s8", "u16", "s32", "u32", "s64", "u64"])
def test_conversion_to_integer_saturates(gpu, to):
    dtype, values = INTEGERS[to], floats(np.float32, 6)
    limits = np.iinfo(dtype)
    for name, whole in {"rni": round, "rzi": int, "rmi": math.floor, "rpi": math.ceil}.items():
        expected = [min(max(whole(x), limits.min), limits.max) for x in exact(values)]
        assert apply(gpu, f"cvt.{name}.{to}.f32", dtype, values).tolist() == expected
    if to != "s64":
        wide = integers(np.int64, 7)
        expected = [min(max(x, limits.min), limits.max) for x in wide.tolist()]
        assert apply(gpu, f"cvt.sat.{to}.s64", dtype, wide).tolist() == expected


@pytest.mark.parametrize(
    ("name", "dtype"), [("e4m3", ml_dtypes.float8_e4m3fn), ("e5m2", ml_dtypes.float8_e5m2)]
)
def test_fp8_conversions(gpu, name, dtype):
    if not gpu.simulated and int(gpu.driver.arch(0)[3:]) < 89:
        pytest.skip("this GPU has no fp8")
    codes = np.arange(256, dtype=np.uint8)
    widened = apply(gpu, f"cvt.rn.f16x2.{name}x2", "u4", codes.view("u2"), target="sm_89")
    assert_same(widened.view(np.float16), codes.view(dtype))

    values, largest = floats(np.float16, 8, 1000).astype(np.float32), ml_dtypes.finfo(dtype).max
    instruction = f"cvt.rn.satfinite.{name}x2.f32"
    narrowed = apply(gpu, instruction, "u2", values[1::2], values[::2], target="sm_89")
    assert_same(
        narrowed.view(dtype), np.clip(values, -float(largest), float(largest)).astype(dtype)
    )


def test_float_comparisons_with_nan(gpu):
    grid = np.meshgrid(*[np.array([-1, 0, 2, np.nan], np.float32)] * 2)
    a, b = (axis.ravel() for axis in grid)
    unordered = np.isnan(a + b)
    relations = {"eq": a == b, "ne": (a != b) & ~unordered, "lt": a < b, "ge": a >= b}
    relations |= {f"{name}u": holds | unordered for name, holds in relations.items()}
    for name, expected in {**relations, "num": ~unordered, "nan": unordered}.items():
        np.testing.assert_array_equal(apply(gpu, f"setp.{name}.f32", bool, a, b), expected, name)
    actual = apply(gpu, "setp.lt.xor.f32 _|%v0, %v1, %v2, !%v3", bool, a, b, a > 0)
    np.testing.assert_array_equal(actual, ~(a < b) ^ ~(a > 0))


def test_approximations(gpu):
    x = np.linspace(0.1, 3, 64, dtype=np.float32)
    functions = {"ex2": np.exp2, "lg2": np.log2, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
    functions |= {"sqrt": np.sqrt, "rcp": np.reciprocal, "rsqrt": lambda x: x**-0.5}
    for name, function in functions.items():
        actual = apply(gpu, f"{name}.approx.f32", np.float32, x)
        # These are the errors that the PTX ISA allows.
        rtol = 2**-11 if name == "tanh" else 2**-21
        np.testing.assert_allclose(actual, function(x.astype(float)), rtol, 2**-20, err_msg=name)
