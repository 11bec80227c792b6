"""Writes random kernels whose text is also plain Python, for `plain_python` to run.

Every value is a small whole number, so that each dtype holds it exactly. A line that says `yield`
marks where all threads are in step. The compiler never sees those, and must find its own barriers.
"""

import random
from contextlib import contextmanager

WIDE_DTYPES = ["int32", "int32", "float32", "float32", "int64", "float64"]
DTYPES = [*WIDE_DTYPES, "int8", "int16", "float16", "float16", "bfloat16"]
BLOCKS = 2
#: Ends a line without which the program would have no one meaning, so that shrinking keeps it.
NEEDED = "  # needed"


class Writer:
    """Indented lines, and integer expressions over the names in scope."""

    blocks, modelled_threads, is_elementwise = BLOCKS, 1, False
    #: Whether `stand_in` runs it instead, on real-valued data.
    has_stand_in = False
    #: Whether `array_model` does.
    has_array_model = False
    #: Inputs lie between this and its negative.
    magnitude = 20
    #: The names of the block's indices. `blocks` has an extent for each.
    block_names = "bx"
    #: The features of sm_90a to leave unused, and how many multiprocessors the device has.
    disabled, multiprocessors = (), None
    #: Whether it has a form that tracing may be unable to express.
    may_be_refused = False

    def __init__(self, seed):
        self.random = random.Random(seed)
        #: The kernel's body, and the functions above the kernel.
        self.lines, self.definitions = [], []
        self.depth = 0
        self.fresh_names = 0
        #: The lines that set everything up, which a shorter program needs too.
        self.prologue = 0
        #: The shape and dtype of each tensor. Outputs start as zeros, and inputs may be written.
        self.inputs, self.outputs, self.workspace = {}, {}, {}
        #: The `Storage` of each tensor that need not be plain, contiguous and aligned.
        self.storage = {}
        #: The outputs that come from `T.empty`. The program writes all of each.
        self.allocated = []
        #: An input and an output that a second call passes as one tensor.
        self.in_place = None

    def count_blocks(self):
        return self.blocks

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, stem):
        self.fresh_names += 1
        return f"{stem}{self.fresh_names}"

    def emit(self, *lines):
        self.lines += ["    " * self.depth + line for line in lines]

    @contextmanager
    def block(self, header, comment=""):
        self.emit(f"{header}:{comment}")
        self.depth += 1
        yield
        self.depth -= 1

    def expression(self, leaf, depth=2):
        if depth == 0 or self.chance(0.2):
            return leaf()
        a, b = self.expression(leaf, depth - 1), self.expression(leaf, depth - 1)
        n = self.pick(2, 3, 4, 7, 8, 16)
        forms = [f"({a} + {b})"] * 3 + [f"({a} - {b})", f"({a} ^ {b})", f"({a} * {n % 5})"]
        forms += [f"({a} // {n})", f"({a} % {n})", f"({a} >> 1)", f"({a} & {n - 1})"]
        forms += [f"T.min({a}, {b})", f"T.max({a}, {b})", f"({a} if {self.test(leaf)} else {b})"]
        return self.pick(*forms)

    def test(self, leaf):
        def comparison():
            lhs = leaf() + self.pick("", "", " % 2", " % 3", f" + {leaf()}")
            rhs = self.pick(leaf(), 0, 1, self.random.randint(0, 40))
            return f"{lhs} {self.pick('<', '<', '<=', '>', '>=', '==', '!=')} {rhs}"

        if self.chance(0.25):
            return f"({comparison()} {self.pick('and', 'or')} {comparison()})"
        return comparison()

    def small(self, leaf):
        return f"{self.expression(leaf)} % 41 - 20"

    def small_in(self, dtype, element):
        """Arithmetic in `dtype` on small elements. No step leaves what int8 holds."""
        a, b, c = (f"T.cast({element()}, '{dtype}')" for _ in range(3))
        two, twenty = (f"T.cast({number}, '{dtype}')" for number in (2, 20))
        forms = [f"{a} + {b} - {c}", f"{a} * {two} + {b}", f"T.abs({a}) - T.max({b}, {c})"]
        forms += [f"T.if_then_else({a} < {b}, {c}, -{a})", f"T.clamp({a}, -{two}, {two}) * {b}"]
        return f"T.clamp({self.pick(*forms)}, -{twenty}, {twenty})"


class BlockWriter(Writer):
    """A program that says what the block does, and leaves the threads to the compiler."""

    def __init__(self, seed):
        super().__init__(seed)
        self.definitions += [
            "def among(first, last):",
            "    return T.And(T.get_thread_binding() >= first, T.get_thread_binding() < last)",
        ]

    def some_threads(self):
        """The meaning is the same whichever threads do it, and some always do."""
        first, last = outer = self.partition
        step = self.pick(32, 32, 1)
        low = self.random.randrange(first, last, step)
        self.partition = (low, min(last, low + step * self.pick(1, 2, 3)))
        with self.block(f"if among{self.partition}"):
            self.statements(self.pick(1, 2))
        self.partition = outer

    def leave_if(self, test):
        with self.block(f"if {test}"):
            self.emit(self.pick("break", "break", "continue"))
