"""Writes mapped IR with every op, type and width, and a C program that checks its results.

The expected bytes come from Python's own arithmetic. Usage:

    every_op.py LEVEL SHARE OUT.mlir OUT.c

LEVEL is portable, avx2 or avx512. One case in SHARE is kept, chosen by a fixed seed.
"""

import itertools
import math
import operator
import random
import struct
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

FEATURES = {
    "portable": "",
    "avx2": "avx2,f16c,fma",
    "avx512": "avx2,f16c,fma,avx512bw,avx512dq,avx512f,avx512vl,avx512bf16,avx512vnni",
}
INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = {"f16": "e", "f32": "f", "f64": "d"}
REALS = ["f32", "f64"]
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
EQUALITIES = {"eq": operator.eq, "ne": operator.ne}
rng = random.Random(1)


@dataclass
class Case:
    """`body` computes %r from %a, %b and %c, which are read from `inputs`."""

    body: str
    lanes: int
    source: str
    result: str
    inputs: list
    expected: list


def bits(dtype):
    return int(dtype[1:])


def unsigned(x, dtype):
    return x % (1 << bits(dtype))


def signed(x, dtype):
    half = 1 << bits(dtype) - 1
    return unsigned(x + half, dtype) - half


def pack(values, dtype):
    if dtype in FLOATS:
        return struct.pack(f"<{len(values)}{FLOATS[dtype]}", *values)
    return b"".join(unsigned(x, dtype).to_bytes(bits(dtype) // 8, "little") for x in values)


def shaped(dtype, lanes):
    return f"vector<{lanes}x{dtype}>" if lanes else dtype


def draw(dtype, lanes, choices=None):
    """Values that include the type's extremes, and ties."""
    count = max(lanes, 1)
    if choices:
        return rng.choices(choices, k=count)
    if dtype in FLOATS:
        return [
            rng.choice([2.5, -3.5, rng.randint(1, 2047) / rng.choice([16, -16])])
            for _ in range(count)
        ]
    top = 1 << bits(dtype) - 1
    return [rng.choice([-top, top - 1, -1, 3, rng.randrange(-top, top)]) for _ in range(count)]


def lanewise(body, lanes, source, result, function, *choices):
    inputs = [draw(source, lanes, each) for each in choices]
    body = body.replace("$T", shaped(source, lanes)).replace("$R", shaped(result, lanes))
    body = body.replace("$M", shaped("i1", lanes))
    return Case(body, lanes, source, result, inputs, list(map(function, *inputs)))


def truncated(a, b):
    return math.trunc(Fraction(a, b))


def integer_cases(t, lanes):
    def u(x):
        return unsigned(x, t)

    divisors, counts = [1, 3, -7, 100], [0, 1, 5, bits(t) - 1]
    ops = {
        "addi": (operator.add, None),
        "subi": (operator.sub, None),
        "muli": (operator.mul, None),
        "andi": (operator.and_, None),
        "ori": (operator.or_, None),
        "xori": (operator.xor, None),
        "minsi": (min, None),
        "maxsi": (max, None),
        "minui": (lambda a, b: min(u(a), u(b)), None),
        "maxui": (lambda a, b: max(u(a), u(b)), None),
        "divsi": (truncated, divisors),
        "remsi": (lambda a, b: a - truncated(a, b) * b, divisors),
        "divui": (lambda a, b: u(a) // u(b), divisors),
        "remui": (lambda a, b: u(a) % u(b), divisors),
        "shli": (operator.lshift, counts),
        "shrsi": (operator.rshift, counts),
        "shrui": (lambda a, b: u(a) >> b, counts),
    }
    for name, (function, second) in ops.items():
        yield lanewise(f"%r = arith.{name} %a, %b : $T", lanes, t, t, function, None, second)
        # A constant on either side, and a result that is used in a wider type.
        k, j = draw(t, 0, second)[0], draw(t, 0)[0]
        constant = "%k = arith.constant " + ("dense<{}>" if lanes else "{}") + " : $T\n"
        body = constant.format(k) + f"%r = arith.{name} %a, %k : $T"
        yield lanewise(body, lanes, t, t, lambda a, f=function, k=k: f(a, k), None)
        body = constant.format(j) + f"%0 = arith.{name} %k, %a : $T\n%r = arith.shrsi %0, %a : $T"
        yield lanewise(
            body, lanes, t, t, lambda a, f=function, j=j: signed(f(j, a), t) >> a, [1, 5, 7]
        )

    compares = {"s" + name: f for name, f in ORDERS.items()} | EQUALITIES
    compares |= {"u" + name: lambda a, b, f=f: f(u(a), u(b)) for name, f in ORDERS.items()}
    for name, function in compares.items():
        wide = rng.choice(INTEGERS)
        body = f"%0 = arith.cmpi {name}, %a, %b : $T\n%r = arith.extui %0 : $M to $R"
        yield lanewise(body, lanes, t, wide, lambda a, b, f=function: int(f(a, b)), None, None)
    body = """%0 = arith.trunci %a : $T to $M
              %1 = arith.cmpi slt, %a, %b : $T
              %2 = arith.xori %0, %1 : $M
              %r = arith.select %2, %a, %b : $M, $T"""
    yield lanewise(body, lanes, t, t, lambda a, b: a if a % 2 != (a < b) else b, None, None)


def float_cases(t, lanes, level):
    binary = {"addf": operator.add, "subf": operator.sub, "mulf": operator.mul}
    for name, function in (binary | {"divf": operator.truediv}).items():
        yield lanewise(f"%r = arith.{name} %a, %b : $T", lanes, t, t, function, None, None)
    yield lanewise("%r = arith.negf %a : $T", lanes, t, t, operator.neg, None)
    yield lanewise("%r = math.absf %a : $T", lanes, t, t, abs, None)
    yield lanewise("%r = math.sqrt %a : $T", lanes, t, t, math.sqrt, [2.0, 9.0, 0.75])
    if level != "portable":
        rounders = {"floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "roundeven": round}
        for name, function in rounders.items():
            yield lanewise(f"%r = math.{name} %a : $T", lanes, t, t, function, [2.5, -3.5, 7.75])

    # x * x - 1 keeps the last bit of the product only if it is fused.
    step = 2.0 ** -{"f16": 7, "f32": 13, "f64": 28}[t]
    near = ([1 + step], [-1.0])
    yield lanewise(
        "%r = math.fma %a, %a, %b : $T", lanes, t, t, lambda *_: 2 * step + step**2, *near
    )
    body = "%0 = arith.mulf %a, %a : $T\n%r = arith.addf %0, %b : $T"
    yield lanewise(body, lanes, t, t, lambda *_: 2 * step, *near)

    odd = [math.nan, 1.0, 0.0, -0.0, -math.inf]
    tests = {"o" + n: (f, False) for n, f in (ORDERS | EQUALITIES).items()}
    tests |= {"u" + n: (f, True) for n, f in (ORDERS | EQUALITIES).items()}
    tests |= {"ord": (lambda *_: True, False), "uno": (lambda *_: False, True)}
    for name, (function, if_nan) in tests.items():
        body = f"%0 = arith.cmpf {name}, %a, %b : $T\n%r = arith.select %0, %a, %b : $M, $T"

        def choose(a, b, function=function, if_nan=if_nan):
            return a if (if_nan if math.isnan(a) or math.isnan(b) else function(a, b)) else b

        yield lanewise(body, lanes, t, t, choose, odd, odd)


def cast_cases(lanes, level):
    def cast(name, source, result, function, choices=None):
        return lanewise(
            f"%r = arith.{name} %a : $T to $R", lanes, source, result, function, choices
        )

    for narrow, wide in itertools.combinations(INTEGERS, 2):
        yield cast("extsi", narrow, wide, int)
        yield cast("extui", narrow, wide, lambda a, t=narrow: unsigned(a, t))
        yield cast("trunci", wide, narrow, int)
    for integer, real in itertools.product(INTEGERS, REALS):
        yield cast("sitofp", integer, real, float)
        yield cast("uitofp", integer, real, lambda a, t=integer: float(unsigned(a, t)))
        yield cast("fptosi", real, integer, int, [-127.5, 0.75, 99.0])
        yield cast("fptoui", real, integer, int, [1.5 * 2 ** (bits(integer) - 1), 0.75, 99.0])
    for narrow, wide in [("f32", "f64")] + ([] if level == "portable" else [("f16", "f32")]):
        yield cast("extf", narrow, wide, float)
        yield cast("truncf", wide, narrow, float, [1 + 2**-11, 1 + 3 * 2**-11, -300.125])
    for real in FLOATS:
        yield cast(
            "bitcast",
            real,
            "i" + real[1:],
            lambda a, t=real: int.from_bytes(pack([a], t), "little"),
        )


def lane_cases(t, lanes):
    vector, mask = shaped(t, lanes), shaped("i1", lanes)
    a, b = draw(t, lanes), draw(t, lanes)

    def case(body, expected):
        return Case(body, lanes, t, t, [a, b], expected)

    picks = [rng.randrange(2 * lanes) for _ in range(lanes)]
    yield case(
        f"%r = vector.shuffle %a, %b {picks} : {vector}, {vector}", [(a + b)[i] for i in picks]
    )
    upper = list(range(lanes // 2, lanes))
    picks = [rng.randrange(lanes + lanes // 2) for _ in range(lanes)]
    body = f"""%0 = vector.shuffle %a, %a {upper} : {vector}, {vector}
               %r = vector.shuffle %0, %b {picks} : {shaped(t, lanes // 2)}, {vector}"""
    yield case(body, [(a[lanes // 2 :] + b)[i] for i in picks])
    take = f"%0 = vector.extract %a[{lanes - 1}] : {t} from {vector}\n"
    yield case(take + f"%r = vector.broadcast %0 : {t} to {vector}", [a[-1]] * lanes)
    yield case(take + f"%r = vector.insert %0, %b[0] : {t} into {vector}", [a[-1], *b[1:]])

    for on in ([False] * lanes, [True] * lanes, [False] * (lanes - 1) + [True]):
        define = f"%m = arith.constant dense<{str(on).lower()}> : {mask}\n"
        body = f"""%0 = vector.reduction <or>, %m : {mask} into i1
                   %r = arith.select %0, %a, %b : {vector}"""
        yield case(define + body, a if any(on) else b)

    # The first lane is masked off, and lies before the buffer.
    on = [False] + [rng.random() < 0.7 for _ in range(lanes - 1)]
    index = rng.choice(["i32", "i64"])
    order = [-1, *rng.sample(range(lanes), lanes - 1)]
    for offset, places in [(index, range(-1, lanes - 1)), (shaped(index, lanes), order)]:
        value = -1 if offset == index else f"dense<{order}>"
        define = f"""%m = arith.constant dense<{str(on).lower()}> : {mask}
                     %at = arith.constant {value} : {offset}\n"""
        where, buffer = f"[%at : {offset}] mask(%m : {mask})", f"memref<?x{t}>"
        read = f"%r = tile_machine.read %A{where} : {buffer} -> {vector}"
        yield case(define + read, [a[i] if m else 0 for i, m in zip(places, on, strict=True)])
        written = {i: x for i, m, x in zip(places, on, a, strict=True) if m}
        write = f"""tile_machine.write %b, %R[%zero : i32] aligned streaming : {vector}, {buffer}
                    tile_machine.fence
                    tile_machine.write %a, %R{where} : {vector}, {buffer}
                    %r = tile_machine.read %R[%zero : i32] : {buffer} -> {vector}"""
        yield case(define + write, [written.get(i, x) for i, x in enumerate(b)])


def dot_cases(lanes):
    def parts(x, code):
        return struct.unpack(f"<{4 // struct.calcsize(code)}{code}", pack([x], "i32"))

    for kind, left, right in [("i16_pairs", "h", "h"), ("u8_i8_quads", "B", "b")]:

        def dot(a, b, c, left=left, right=right):
            return c + sum(map(operator.mul, parts(a, left), parts(b, right)))

        body = f"%r = tile_machine.dot {kind} %a, %b, %c : $T, $T"
        yield lanewise(body, lanes, "i32", "i32", dot, None, None, None)
    body = "%0 = arith.sitofp %c : $T to $R\n%r = tile_machine.dot bf16_pairs %a, %b, %0 : $T, $R"
    # The pairs (2, -1.5) and (4, 3).
    yield lanewise(
        body, lanes, "i32", "f32", lambda a, b, c: c + 3.5, [0xBFC04000], [0x40404080], [1, 7]
    )


def update_cases(t, on_gpu=False):
    """The atomics that are one instruction. Only a CPU's take an order."""
    orders = ["relaxed"] if on_gpu else ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
    combiners = {}
    if t in INTEGERS and (not on_gpu or bits(t) >= 32):
        combiners = {"add": operator.add, "exchange": lambda _, b: b}
        combiners |= {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
        combiners |= {"min": min, "max": max} if on_gpu else {}
    elif on_gpu and t in FLOATS:
        combiners = {"add": operator.add}
    write = "tile_machine.write %a, %R[%zero : i32] : $T, memref<?x$T>"
    read = "%r = tile_machine.read %R[%zero : i32] : memref<?x$T> -> $T"
    for name, function in combiners.items():
        update = f"update {name} %b, %R[%zero : i32] order({rng.choice(orders)})"
        body = f"{write}\n%0 = tile_machine.{update} : $T, memref<?x$T>\n{read}"
        yield lanewise(body, 0, t, t, function, None, None)
    if t in INTEGERS and (not on_gpu or bits(t) >= 16):
        first = "%0 = tile_machine.atomic_read %R : memref<?x$T> -> $T"
        swap = f"compare_swap %R from %0 to %b order({rng.choice(orders)})"
        body = f"{write}\n{first}\n%1 = tile_machine.{swap} : $T, memref<?x$T>\n{read}"
        yield lanewise(body, 0, t, t, lambda _, b: b, None, None)


def all_cases(level):
    register = {"portable": 128, "avx2": 256, "avx512": 512}[level]
    for t in [*INTEGERS, *FLOATS]:
        full = register // bits(t)
        for lanes in sorted({0, 2, max(full // 2, 2), full, min(2 * full, 64)}):
            if t in INTEGERS:
                yield from integer_cases(t, lanes)
            elif t in REALS:
                yield from float_cases(t, lanes, level)
            yield from lane_cases(t, lanes) if lanes else update_cases(t)
    for lanes in (0, register // 64, register // 32, register // 16):
        yield from cast_cases(lanes, level)
        yield from dot_cases(lanes) if lanes else ()


def gpu_cases():
    """A GPU computes on scalars, float16 among them."""
    for t in INTEGERS:
        yield from integer_cases(t, 0)
    for t in FLOATS:
        yield from float_cases(t, 0, "cuda")
    for t in [*INTEGERS, *FLOATS]:
        yield from update_cases(t, on_gpu=True)
    yield from cast_cases(0, "cuda")
    for real, integer in itertools.product(FLOATS, INTEGERS):
        top = 1 << bits(integer) - 1
        for x, low, high in [(math.nan, 0, 0), (-math.inf, -top, 0), (math.inf, top - 1, -1)]:
            for name, limit in [("fptosi", low), ("fptoui", high)]:
                body = f"%r = arith.{name} %a : $T to $R"
                yield lanewise(body, 0, real, integer, lambda _, limit=limit: limit, [x])


def spell_function(name, case, on_gpu=False):
    source, result = f"memref<?x{case.source}>", f"memref<?x{case.result}>"
    read = shaped(case.source, case.lanes)
    reads = "".join(
        f"%{x} = tile_machine.read %{x.upper()}[%zero : i32] : {source} -> {read}\n"
        for x in "abc"[: len(case.inputs)]
    )
    dialect, marker = ("gpu", "kernel") if on_gpu else ("func", "")
    signature = f"@{name}(%A: {source}, %B: {source}, %C: {source}, %R: {result})"
    return f"""{dialect}.func {signature} {marker} {{
        %zero = arith.constant 0 : i32
        {reads}{case.body}
        tile_machine.write %r, %R[%zero : i32] : {shaped(case.result, case.lanes)}, {result}
        {dialect}.return
    }}\n"""


def spell_bytes(values, dtype):
    return '"' + "".join(f"\\x{byte:02x}" for byte in pack(values, dtype)) + '"'


CHECKER = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

// Each input is a heap block of its exact size, so that a sanitiser sees any stray access.
static void check(const char *name, void (*function)(void *, void *, void *, void *), size_t size,
                  const char *a, const char *b, const char *c, size_t bytes, const char *expected) {
  void *inputs[] = {memcpy(malloc(size), a, size), memcpy(malloc(size), b, size),
                    memcpy(malloc(size), c, size)};
  _Alignas(512) char result[512];
  function(inputs[0], inputs[1], inputs[2], result);
  if (memcmp(result, expected, bytes) != 0)
    failures += printf("%s is wrong\n", name) > 0;
  for (int i = 0; i < 3; ++i)
    free(inputs[i]);
}

int main(void) {
"""


def main(level, share, mlir_path, c_path):
    cases = {f"case_{i}": case for i, case in enumerate(all_cases(level))}
    kept = rng.sample(list(cases), len(cases) // int(share))
    with Path(mlir_path).open("w") as mlir, Path(c_path).open("w") as checker:
        target = f'#tile.target<kind = c, features = "{FEATURES[level]}">'
        mlir.write(f"module attributes {{tile.target = {target}}} {{\n")
        checker.write(CHECKER)
        for name in kept:
            case = cases[name]
            mlir.write(spell_function(name, case))
            inputs = ", ".join(spell_bytes(x, case.source) for x in (case.inputs * 3)[:3])
            checker.write(
                f"  void {name}(void *, void *, void *, void *);\n"
                f'  check("{name}", {name}, {len(pack(case.inputs[0], case.source))}, {inputs}, '
                f"{len(pack(case.expected, case.result))}, "
                f"{spell_bytes(case.expected, case.result)});\n"
            )
        mlir.write("}\n")
        checker.write("  return failures != 0;\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
