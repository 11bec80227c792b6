"""Writes expressions whose meaning depends on Python's order of evaluation.

They come from templates, in which `$int`, `$real` and `$test` stand for expressions,
and `$same` for one of the template's own kind.
Reals are float32 with full significands. Each step rounds once on every target, since no inexact
product meets a sum.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from program_writer import Writer

COLUMNS = 4
DTYPE = {"int": "int32", "real": "float32"}
EITHER = [
    *["($same + $same)", "($same - $same)"] * 3,
    "($same * 2 - $same)",
    "T.min($same, $same)",
    "T.max($same, $same)",
    "T.abs($same)",
]
FORMS = {
    "int": [
        *EITHER,
        "($int ^ $int)",
        "($int // 3)",
        "($int % 7)",
        "T.ceildiv($int, $int % 3 + 1)",
        "T.int32($real * 4)",
    ],
    "real": [
        *EITHER,
        "($real / 3)",
        "($real + 0.1)",
        "T.clamp($real * $real, -9.0, 9.0)",
        "T.sqrt(T.abs($real))",
        "T.float32(T.cast($real, 'bfloat16'))",
    ],
    "test": ["$int < $int", "$int % 2 == 0", "$int > 0", "$real < $real", "$real > 0.1"],
}
#: An undecorated helper cannot branch.
BRANCHING_FORMS = {
    "int": ["($int if $test else $int)"] * 3,
    "real": ["($real if $test else $real)"] * 3,
    "test": [
        "($test and $test)",
        "($test or $test)",
        "(not $test)",
        "-9 < $int < $int",
        "$int % 4 in (0, 3)",
    ],
}
LISTS = [
    "[$same, $same]",
    "($same, $same)",
    "[$same, $same, $same]",
    "[$same for _ in range(2)]",
    "([$same] * 2)",
]
SCALAR_SORTS = ("value", "carried", "fixed", "variable")
LIST_SORTS = ("list", "variables")


@dataclass
class Name:
    text: str
    #: "int" or "real".
    kind: str
    #: "value", "carried" for one that run-time loops and branches rebind too, "fixed" for one that
    #: nothing rebinds, "variable", "list", "variables" for a list of those, or "closure".
    sort: str
    #: How many run-time loops and branches were open when it was bound.
    level: int


@dataclass
class Array:
    """A tensor or a tile of `COLUMNS` columns."""

    name: str
    dtype: str
    #: The first of the block's rows.
    first: str = "0"
    #: "tensor", "shared", "fragment", "input" if it is only read, or "local" if it is one row.
    space: str = "tensor"

    @property
    def kind(self):
        return "int" if "int" in self.dtype else "real"

    @property
    def is_wide(self):
        return self.dtype in DTYPE.values()

    def row(self, offset):
        return " + ".join(term for term in (self.first, str(offset)) if term != "0") or "0"


class ExpressionWriter(Writer):
    def __init__(self, seed):
        super().__init__(seed)
        self.names, self.arrays, self.level = [], [], 0
        #: The row that this thread or iteration has to itself. Without one, it writes no element.
        self.row = None
        #: Names below this level belong to the block, rather than to the iteration.
        self.own_level = 0
        self.is_plain = self.is_pure = False

    @contextmanager
    def setting(self, **changes):
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(before)

    def visible(self, kind, *sorts, level=0):
        return [n for n in self.names if n.kind == kind and n.sort in sorts and n.level >= level]

    def recent(self, names):
        return self.pick(*names, *names[-2:] * 2)

    def scalar(self, name):
        return name.text + f"[{self.pick(0, 1, -1)}]" * (name.sort in LIST_SORTS)

    def fill(self, template, kind=None, depth=1):
        def expand(match):
            return self.value(kind if match[1] == "same" else match[1], depth)

        return re.sub(r"\$(\w+)", expand, template)

    def value(self, kind, depth=1):
        if kind != "test" and (depth <= 0 or self.chance(0.3)):
            return self.leaf(kind, depth)
        if kind != "test" and self.chance(0.1):
            return self.compound(kind, depth - 1)
        branching = BRANCHING_FORMS[kind] * (depth > 0 and not self.is_plain)
        return self.fill(self.pick(*FORMS[kind], *branching), kind, depth - 1)

    def compound(self, kind, depth):
        forms = ["sum({})", "{}[1]", "{}[::-1][0]", "T.max(*{}[:2])", "sum(e * 2 for e in {})"]
        if self.chance(0.7):
            return self.pick(*forms).format(self.sequence(kind, depth))
        if self.chance(0.5):
            forms = ["{'a': $same, 'b': $same}['a']", "(lambda a, b: a - b + a)($same, $same)"]
            return self.fill(self.pick(*forms), kind, depth)
        # Python evaluates both arms of this, and a kernel only one.
        with self.setting(is_pure=True):
            return self.fill("T.if_then_else($test, $same, $same)", kind, depth)

    def sequence(self, kind, depth=0):
        """A list or a tuple of at least two."""
        lists, arrays = self.visible(kind, *LIST_SORTS), self.arrays_of(kind)
        if lists and self.chance(0.3):
            item = self.fill(self.pick("e + $same", "$same - e", "e * 2"), kind, depth)
            return f"[{item} for e in {self.recent(lists).text}[:3]]"
        if arrays and self.chance(0.4):
            return f"[{self.load(self.pick(*arrays), 'c')} for c in range({self.pick(2, 2, 4)})]"
        return self.fill(self.pick(*LISTS), kind, depth)

    def column(self, depth=0):
        """Mostly one of the first two, so that loads and stores meet."""
        if depth >= 0 and self.chance(0.2):
            return f"{self.leaf('int', depth - 1)} % {self.pick(2, COLUMNS)}"
        return str(self.pick(0, 0, 0, 0, 1, 1, 2, -1))

    def arrays_of(self, kind):
        return [array for array in self.arrays if array.kind == kind]

    def shareable(self, kind):
        """The arrays that an atomic or a function can work on."""
        return [a for a in self.arrays_of(kind) if a.is_wide and a.space in ("tensor", "shared")]

    def element(self, array, column):
        if array.space == "local":
            return f"{array.name}[{column}]"
        return f"{array.name}[{array.row(self.row or self.pick(0, 0, 1))}, {column}]"

    def load(self, array, column):
        element = self.element(array, column)
        return element if array.is_wide else f"T.{DTYPE[array.kind]}({element})"

    def leaf(self, kind, depth=0):
        can_act = self.row and depth >= 0 and not self.is_pure and self.shareable(kind)
        if can_act and self.chance(0.2):
            if self.chance(0.35):
                return self.atomic(kind, ", return_prev=True")
            return self.call(kind)
        names = self.visible(kind, *SCALAR_SORTS, *LIST_SORTS)
        if names and self.chance(0.5):
            return self.scalar(self.recent(names))
        if self.chance(0.1):
            return self.pick("1", "2", "5") if kind == "int" else "T.float32(0.7)"
        if arrays := self.arrays_of(kind):
            return self.load(self.pick(*arrays), self.column(depth))
        other = self.load(self.pick(*self.arrays), self.column(depth))
        return f"T.{DTYPE[kind]}({other})"

    def atomic(self, kind, options=""):
        place = self.element(self.pick(*self.shareable(kind)), self.column())
        operation = self.pick("add", "add", "add", "max", "min")
        return f"T.atomic_{operation}({place}, {self.leaf(kind, self.pick(-1, -1, 0))}{options})"
