"""Seeded edits to MLIR text. They know a little of its form, so that many results still verify."""

import re

NUMBERS = [0, 1, -1, 2, 3, 5, 31, 33, 100, 1024, 65537, 2**31 - 1, 2**32, 2**62]
FAMILIES = [
    r"i1 i8 i16 i32 i64 ui8 ui32 si32 i4 ui4 i128 index",
    r"f16 bf16 f32 f64 f8E4M3FN f8E5M2 f4E2M1FN tf32 f80",
    r"shared fragment local",
    r"c cuda llvm nvvm",
    r"sm_80 sm_90 sm_1",
    r"add max min and or xor exchange",
    r"true false",
]
ATTRIBUTES = [
    *("tile.unroll", "tile.host", "tile.helper", "tile.program", "tile.size"),
    *("tile.packed", "tile.written", "tile.workspace", "tile.result = 1"),
    *("tile.align = 3", "tile.in_place = array<i32: 9>", "tile.panel = -7", 'tile.panel = "a"'),
]
WRAPPERS = [
    "tile.parallel (%around) in (3) {",
    "tile.block %around {",
    "%always = arith.constant true\nscf.if %always {",
    "%who = tile.thread_id 0\n%odd = arith.trunci %who : i32 to i1\nscf.if %odd {",
    "%n0 = arith.constant 0 : i32\n%n3 = arith.constant 3 : i32\n"
    "tile.pipelined %around = %n0 to %n3 stages(2) : i32 {",
]
# Ops of one group have the same syntax.
OPS = [
    "arith.addi arith.subi arith.muli arith.divsi arith.remui arith.shli arith.andi arith.maxui "
    "arith.floordivsi arith.ceildivui math.ipowi",
    "arith.addf arith.mulf arith.divf arith.remf arith.maxnumf arith.minimumf math.powf math.atan2",
    "arith.negf math.exp math.exp2 math.absf math.sqrt math.cbrt math.round math.erfc math.log2",
    "arith.extsi arith.extui arith.trunci arith.index_cast arith.index_castui arith.bitcast",
    "arith.sitofp arith.uitofp arith.bitcast",
    "arith.fptosi arith.fptoui arith.bitcast",
]
VALUE = r"%[\w.]+(?:#\d+)?"
SHAPED = r"(?:memref|vector|!tile\.slice)<(?:[^<>]|<[^<>]*>)*>"


def splice(text, match, new):
    return text[: match.start()] + str(new) + text[match.end() :]


def find(text, pattern, rng):
    """Raises IndexError if there is no match."""
    return rng.choice(list(re.finditer(pattern, text)))


def replace_number(text, rng):
    number = find(text, r"(?:(?<![\w%#.])|(?<=\dx))\d+(?![\d.])", rng)
    return splice(text, number, rng.choice([*NUMBERS, int(number[0]) + 1, int(number[0]) * 2]))


def swap_word(text, rng, families, count):
    pattern = r"(?:(?<![\w%@.])|(?<=[\d?]x))({})(?![\w.])"
    word = find(text, pattern.format("|".join(" ".join(families).split())), rng)
    new = rng.choice(next(f.split() for f in families if word[0] in f.split()))
    return splice(text, word, new) if count == 1 else re.sub(pattern.format(word[0]), new, text)


def replace_word(text, rng):
    return swap_word(text, rng, FAMILIES, 1)


def replace_word_everywhere(text, rng):
    return swap_word(text, rng, FAMILIES, None)


def replace_op(text, rng):
    return swap_word(text, rng, OPS, 1)


def replace_type_everywhere(text, rng):
    old = find(text, SHAPED, rng)[0]
    resized = rng.choice([re.sub(r"(?<=<)\d+", "?", old), re.sub(r"(?<=<)(\d+x)", "", old)])
    new = rng.choice([replace_number(old, rng), replace_word(old, rng), resized])
    return text.replace(old, new)


def replace_operand(text, rng):
    use = find(text, VALUE, rng)
    return splice(text, use, rng.choice(re.findall(VALUE, text[: use.start()])[-30:]))


def add_attribute(text, rng):
    place = find(text, r"(?<=\{)(?=tile\.)|(?<=\})$|(?<=tile\.alloc)|(?<=>)(?=, %|\) )", rng)
    new = rng.choice(ATTRIBUTES)
    return splice(text, place, f"{new}, " if text[place.start() - 1] == "{" else f" {{{new}}}")


def drop_attribute(text, rng):
    entry = r"tile\.\w+(?: = (?:#[\w.]+(?:<[^>]*>)?|array<[^>]*>|[^,}]+))?"
    return splice(text, find(text, rf"(?<=\{{){entry}(?:, )?|, {entry}(?=[,}}])", rng), "")


def take_statement(text, rng):
    """The lines before an op, its own, and those after it."""
    lines = text.split("\n")
    start = end = rng.randrange(len(lines))
    depth = 0
    while end == start or depth > 0:
        depth += lines[end].count("{") - lines[end].count("}")
        end += 1
    return lines[:start], lines[start:end], lines[end:]


def drop_statement(text, rng):
    before, _, after = take_statement(text, rng)
    return "\n".join(before + after)


def move_statement(text, rng):
    before, own, after = take_statement(text, rng)
    lines = before + rng.choice([own, []]) + after
    at = max(len(before) + rng.randint(-6, 12), 0)
    return "\n".join(lines[:at] + own + lines[at:])


def wrap_statement(text, rng):
    before, own, after = take_statement(text, rng)
    return "\n".join([*before, rng.choice(WRAPPERS), *own, "}", *after])


def unwrap_statement(text, rng):
    before, own, after = take_statement(text, rng)
    return "\n".join(before + own[1:-1] + after)


EDITS = [
    *(replace_number, replace_word, replace_word_everywhere, replace_op, replace_type_everywhere),
    *(replace_operand, add_attribute, drop_attribute),
    *(drop_statement, move_statement, wrap_statement, unwrap_statement),
]


def mutate(text, rng):
    while True:
        try:
            mutant = rng.choice(EDITS)(text, rng)
        except IndexError:
            continue  # The edit found no place.
        if mutant != text:
            return mutant
