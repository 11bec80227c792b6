"""The functions of CUDA that `T.call_extern` has on every target."""

from __future__ import annotations

import functools
import inspect
import itertools
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from tile.language import atomics, bits, maths, rounding, scalars, threads, vectors, votes, wide
from tile.tracing import control
from tile.tracing.arithmetic import binary, float_function, select
from tile.tracing.builder import current
from tile.tracing.conversion import bitcast, cast, unify
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32, FLOAT64, INT32, INT64, UINT32, DType
from tile.tracing.expr import Const, Expr
from tile.tracing.vectors import Vector, lanewise


class Intrinsic(NamedTuple):
    """A function, and the dtypes to which C would convert its arguments.

    Among those, `any` keeps a value's own dtype, and `promoted` too unless it is a short integer.
    With none, the function takes what it is given.
    """

    function: Callable[..., Any]
    parameters: str = ""

    def __call__(self, name: str, *arguments: object) -> Any:
        dtypes = self.parameters.split()
        if not dtypes:
            try:
                inspect.signature(self.function).bind(*arguments)
            except TypeError:
                raise refusal(f"{name} does not take {len(arguments)} arguments") from None
            return self.function(*arguments)
        if len(dtypes) != len(arguments):
            raise refusal(f"{name} takes {len(dtypes)} arguments, but got {len(arguments)}")
        return self.function(*map(_convert, arguments, dtypes))


def _convert(argument: object, dtype: str) -> Expr:
    value = vectors.as_value(argument)
    if dtype == "any":
        return value
    if dtype == "promoted":
        is_short = not value.dtype.is_float and value.dtype.bits < 32 and value.dtype.lanes == 1
        return cast(value, INT32) if is_short else value
    wanted = DType(dtype)
    # A function of scalars applies to each lane of a vector.
    lanes = max(wanted.lanes, value.dtype.lanes)
    return cast(argument if lanes == 1 else value, wanted.with_lanes(lanes))


_Entries = Iterator[tuple[str, Intrinsic]]


def _repeat(dtype: str, count: int) -> str:
    return " ".join([dtype] * count)


def _integers() -> _Entries:
    for suffix, word in (("", "uint32"), ("ll", "uint64")):
        yield f"__popc{suffix}", Intrinsic(scalars.popcount, word)
        yield f"__clz{suffix}", Intrinsic(scalars.clz, word)
        yield f"__ffs{suffix}", Intrinsic(bits.__ffs, word)
        yield f"__brev{suffix}", Intrinsic(bits.reverse, word)
    words = _repeat("uint32", 3)
    yield "__fns", Intrinsic(bits.__fns, "uint32 uint32 int32")
    yield "__byte_perm", Intrinsic(bits.permute_bytes, words)
    for end in ("l", "r", "lc", "rc"):
        shift = partial(bits.funnel_shift, "l" in end, "c" in end)
        yield f"__funnelshift_{end}", Intrinsic(shift, words)
    for u in ("", "u"):
        pair = _repeat(f"{u}int32", 2)
        yield f"__{u}mulhi", Intrinsic(bits.multiply_high, pair)
        yield f"__{u}mul64hi", Intrinsic(bits.multiply_high, _repeat(f"{u}int64", 2))
        yield f"__{u}mul24", Intrinsic(bits.multiply_24, pair)
        yield f"__{u}rhadd", Intrinsic(partial(bits.average, 1), pair)
        yield f"__{u}sad", Intrinsic(bits.add_distance, f"{pair} uint32")
    yield "__uhadd", Intrinsic(partial(bits.average, 0), "uint32 uint32")
    for name, count, first in (("4a", 4, 0), ("2a_lo", 2, 0), ("2a_hi", 2, 2)):
        yield f"__dp{name}", Intrinsic(partial(bits.dot, count, first), "any any any")
    for name in ("min", "max"):
        yield name, Intrinsic(partial(binary, name), "promoted promoted")
    for name, dtype in (("abs", "promoted"), ("labs", "int64"), ("llabs", "int64")):
        yield name, Intrinsic(abs, dtype)


def _integer_fields() -> _Entries:
    """As in `__vaddss4`: the operation, whether it is signed and saturates, and the count."""

    def mask(test: Callable[[Expr, Expr], Expr]) -> Callable[[Expr, Expr], Expr]:
        return lambda x, y: select(test(x, y), -1, 0)

    either_sign: dict[str, Callable[..., Expr]] = {
        "max": partial(binary, "max"),
        "min": partial(binary, "min"),
        "absdiff": lambda x, y: abs(x - y),
        **{f"cmp{name}": mask(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")},
    }
    for count in (2, 4):
        forms = [(f"cmp{name}", mask(getattr(operator, name)), "") for name in ("eq", "ne")]
        for name, compute in either_sign.items():
            forms += [(name, compute, sign) for sign in "su"]
        for name in ("add", "sub"):
            forms += [(name, getattr(operator, name), kind) for kind in ("", "ss", "us")]
        for name, compute, kind in forms:
            function = partial(bits.on_fields, compute, count, kind[:1] == "s", len(kind) == 2)
            yield f"__v{name}{kind}{count}", Intrinsic(function, "uint32 uint32")


_C_TYPES = {
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "ll": "int64",
    "ull": "uint64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "float": "float32",
    "double": "float64",
}


def _round_to(dtype: DType, mode: str, x: Expr) -> Expr:
    result = rounding.convert(x, dtype, mode)
    if dtype.is_float or 64 not in (dtype.bits, x.dtype.bits):
        return result
    # With 64 bits on either side, a GPU gives NaN as the highest bit alone.
    return select(x != x, Const(1 << dtype.bits - 1, dtype), result)


def _conversions() -> _Entries:
    spelled = {**_C_TYPES, "longlong": "int64"}
    for (old_name, old), (new_name, new) in itertools.permutations(spelled.items(), 2):
        source, dest = DType(old), DType(new)
        if source.bits == dest.bits and source.is_float != dest.is_float:
            yield f"__{old_name}_as_{new_name}", Intrinsic(partial(bitcast, dtype=dest), old)
        if "longlong" in (old_name, new_name) or not (source.is_float or dest.is_float):
            continue
        modes = {f"_{mode}": mode for mode in rounding.MODES}
        for suffix, mode in (modes | {"": "rn"} if dest.is_float else modes).items():
            yield f"__{old_name}2{new_name}{suffix}", Intrinsic(partial(_round_to, dest, mode), old)
    for lane, name in enumerate(("lo", "hi")):
        yield f"__double2{name}int", Intrinsic(partial(_word_of_double, lane), "float64")
    join = Intrinsic(lambda high, low: bitcast(Vector([low, high]), FLOAT64), "int32 int32")
    yield "__hiloint2double", join

    for name, half in (("half", "float16"), ("bfloat16", "bfloat16")):
        pair = DType(f"{half}x2")
        yield f"__floats2{name}2_rn", Intrinsic(pair, "float32 float32")
        yield f"__float22{name}2_rn", Intrinsic(pair, "float32x2")
        yield f"__float2{name}2_rn", Intrinsic(pair, "float32")
        yield f"__{name}2{name}2", Intrinsic(pair, half)
        yield f"__halves2{name}2", Intrinsic(pair, f"{half} {half}")
        yield f"__{name}22float2", Intrinsic(DType("float32x2"), pair)
        for lane, end in enumerate(("low", "high")):
            yield f"__{end}2{name}", Intrinsic(partial(vectors.extract_lane, lane=lane), pair)
    for lane, end in enumerate(("low", "high")):
        yield f"__{end}2float", Intrinsic(partial(vectors.extract_lane, lane=lane), "any")
    packed = Intrinsic(lambda *halves: bitcast(Vector(halves), UINT32), "float16 float16")
    yield "__pack_half2", packed


def _word_of_double(lane: int, x: Expr) -> Expr:
    return vectors.extract_lane(bitcast(x, INT32.with_lanes(2)), lane)


_ROUNDED: dict[str, tuple[Callable[..., Expr], int]] = {
    "add": (rounding.ieee_add, 2),
    "sub": (rounding.ieee_sub, 2),
    "mul": (rounding.ieee_mul, 2),
    "div": (rounding.ieee_fdiv, 2),
    "rcp": (rounding.ieee_frcp, 1),
    "sqrt": (rounding.ieee_fsqrt, 1),
}
_UNARY = (
    "exp exp2 exp10 expm1 log log2 log10 log1p sqrt rsqrt erf sin cos tan asin acos atan sinh cosh "
    "tanh asinh acosh atanh floor ceil trunc nearbyint"
)
_OF_HALVES = "exp exp2 exp10 log log2 log10 sqrt rsqrt sin cos tanh floor ceil trunc"


def _scale(x: Expr, exponent: Expr) -> Expr:
    """A float32 times 2 to the `exponent`, which float64 holds exactly."""
    biased = cast(scalars.clamp(exponent, -400, 400) + 1023, INT64)
    return cast(cast(x, FLOAT64) * bitcast(biased << 52, FLOAT64), FLOAT32)


def _floats() -> _Entries:
    library: dict[str, tuple[Callable[..., Any], int]] = {
        **{name: (getattr(maths, name), 1) for name in _UNARY.split()},
        **{
            name: (partial(float_function, f"math.{name}"), 1) for name in ("cbrt", "erfc", "round")
        },
        **{name: (getattr(maths, name), 2) for name in ("atan2", "copysign", "fmod")},
        "rint": (maths.nearbyint, 1),
        "fabs": (abs, 1),
        "fmin": (partial(binary, "min"), 2),
        "fmax": (partial(binary, "max"), 2),
        "pow": (partial(float_function, "math.powf"), 2),
        "fma": (rounding.ieee_fmaf, 3),
    }
    for name, (function, count) in library.items():
        each = lanewise(function)
        yield f"{name}f", Intrinsic(each, _repeat("float32", count))
        yield name, Intrinsic(partial(_overloaded, each), _repeat("any", count))
    # CUDA's quicker and less exact functions, for which the exact ones will do.
    for name in ("exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "pow"):
        function, count = library[name]
        yield f"__{name}f", Intrinsic(lanewise(function), _repeat("float32", count))
    for name in ("__fdividef", "fdividef"):
        yield name, Intrinsic(operator.truediv, "float32 float32")
    for name in ("ldexpf", "scalbnf"):
        yield name, Intrinsic(_scale, "float32 int32")
    for name in ("isnan", "isinf", "isfinite"):
        yield name, Intrinsic(getattr(maths, name), "any")
    yield "__saturatef", Intrinsic(lambda x: select(x > 0, scalars.min(x, 1), 0), "float32")
    yield "__frsqrt_rn", Intrinsic(rounding.ieee_frsqrt, "float32")

    for mode, (letter, dtype) in itertools.product(
        rounding.MODES, [("f", FLOAT32), ("d", FLOAT64)]
    ):
        for name, (function, count) in _ROUNDED.items():
            rounded = partial(function, rounding_mode=mode)
            yield f"__{letter}{name}_{mode}", Intrinsic(rounded, _repeat(dtype, count))
        fused = Intrinsic(partial(rounding.ieee_fmaf, rounding_mode=mode), _repeat(dtype, 3))
        yield f"__fma{'f' * (dtype == FLOAT32)}_{mode}", fused


def _overloaded(function: Callable[..., Any], *values: Expr) -> Any:
    """As in C++, an integer is taken as a double."""
    return function(*(x if x.dtype.is_float else cast(x, FLOAT64) for x in values))


def _halves() -> _Entries:
    """Each name serves float16 and bfloat16."""

    def add(x: Expr, y: Expr) -> Expr:
        """On integers, `__hadd` is their average."""
        return x + y if x.dtype.is_float else bits.average(0, cast(x, INT32), cast(y, INT32))

    arithmetic: dict[str, tuple[Callable[..., Expr], int]] = {
        "add": (add, 2),
        "sub": (operator.sub, 2),
        "mul": (operator.mul, 2),
        "fma": (rounding.ieee_fmaf, 3),
        "max": (partial(binary, "max"), 2),
        "min": (partial(binary, "min"), 2),
        "abs": (abs, 1),
        "neg": (operator.neg, 1),
    }
    for two in ("", "2"):
        for name, (function, count) in arithmetic.items():
            for suffix in ("", "_rn") if name in ("add", "sub", "mul") else ("",):
                yield f"__h{name}{two}{suffix}", Intrinsic(function, _repeat("any", count))
        yield f"__h{two}div", Intrinsic(rounding.ieee_fdiv, "any any")
        yield f"h{two}rcp", Intrinsic(rounding.ieee_frcp, "any")
        yield f"h{two}rint", Intrinsic(maths.nearbyint, "any")
        for name in _OF_HALVES.split():
            yield f"h{two}{name}", Intrinsic(lanewise(getattr(maths, name)), "any")


def _shuffle(function: Callable[..., Expr]) -> Intrinsic:
    return Intrinsic(lambda mask, value, lane, width=32: function(value, lane, width, mask))


def _match_all(mask: object, value: object, pred: object = None) -> Expr:
    matched = votes.match_all_sync(value, mask)
    if pred is not None:
        wide.pointee(pred).store(matched != 0)
    return matched


def _reduce(kind: str, mask: Expr, value: Expr) -> Expr:
    value = unify(value, 0)[0]
    if kind != "xor" and isinstance(mask, Const) and mask.value == threads.ALL_LANES:
        name = {"add": "sum", "and": "bitand", "or": "bitor"}.get(kind, kind)
        total: Expr = getattr(votes, f"warp_reduce_{name}")(value)
        return total
    # Groups of lanes with masks of their own may come here together.
    present, own, total = cast(votes.activemask(), UINT32), threads.get_lane_idx(), value
    for lane in range(32):
        is_present = (present >> lane) & 1 != 0
        sent = threads.shfl_sync(value, select(is_present, lane, own), mask=present)
        counts = is_present & ((mask >> lane) & 1 != 0) & (own != lane)
        total = select(counts, binary(kind, total, sent), total)
    return total


def _fence(scope: str) -> None:
    current().require_kernel("a fence")
    current().emit(f"tile.memory_fence {scope}")


def _update(combiner: str, place: object, value: object) -> Expr:
    return control.if_chosen(lambda: wide.pointee(place).update(combiner, value))


def _subtract(place: object, value: object) -> Expr:
    return _update("add", place, -cast(value, wide.as_pointer(place).buffer.dtype))


def _threads() -> _Entries:
    yield "__shfl_sync", _shuffle(partial(threads.shuffle, "index"))
    for kind in ("up", "down", "xor"):
        yield f"__shfl_{kind}_sync", _shuffle(partial(threads.shuffle, kind))
    yield "__ballot_sync", Intrinsic(lambda mask, holds: votes.ballot(holds, mask))
    yield "__any_sync", Intrinsic(lambda mask, holds: votes.any_sync(holds, mask))
    yield "__all_sync", Intrinsic(lambda mask, holds: votes.all_sync(holds, mask))
    yield "__match_any_sync", Intrinsic(lambda mask, value: votes.match_any_sync(value, mask))
    yield "__match_all_sync", Intrinsic(_match_all)
    yield "__activemask", Intrinsic(votes.activemask)
    for kind in ("add", "min", "max", "and", "or", "xor"):
        yield f"__reduce_{kind}_sync", Intrinsic(partial(_reduce, kind), "uint32 any")

    yield "__syncwarp", Intrinsic(threads.sync_warp)
    yield "__syncthreads", Intrinsic(partial(threads.sync_threads, None, None))
    for kind in ("count", "and", "or"):
        yield f"__syncthreads_{kind}", Intrinsic(getattr(votes, f"syncthreads_{kind}"))
    for suffix, scope in (("_block", "block"), ("", "device"), ("_system", "system")):
        yield f"__threadfence{suffix}", Intrinsic(partial(_fence, scope))
    # CUDA promises only that a sleep lasts no more than twice as long as was asked.
    yield "__nanosleep", Intrinsic(lambda nanoseconds: None, "uint32")
    yield "__trap", Intrinsic(partial(control.require, False, "__trap was called"))


def _memory() -> _Entries:
    for cache in ("g", "ca", "cg", "cs", "lu"):
        yield f"__ld{cache}", Intrinsic(lambda place: wide.__ldg(place))
    yield "__ldcv", Intrinsic(lambda place: atomics.atomic_load(wide.pointee(place), "relaxed"))
    for cache in ("wb", "cg", "cs", "wt"):
        yield f"__st{cache}", Intrinsic(lambda place, value: wide.pointee(place).store(value))
    for name in ("Add", "Max", "Min", "And", "Or", "Xor"):
        yield f"atomic{name}", Intrinsic(partial(_update, name.lower()))
    yield "atomicExch", Intrinsic(partial(_update, "exchange"))
    yield "atomicSub", Intrinsic(_subtract)


@functools.cache
def table() -> dict[str, Intrinsic]:
    """Every intrinsic, by CUDA's name for it."""
    groups = _integers, _integer_fields, _conversions, _floats, _halves, _threads, _memory
    return {name: intrinsic for group in groups for name, intrinsic in group()}
