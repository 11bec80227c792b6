"""Random kernels that lean on Python: lists, helpers, macros, rebinding and slices."""

from contextlib import contextmanager
from typing import NamedTuple

import doubtful_forms
from program_writer import BLOCKS, NEEDED
from python_expressions import (
    COLUMNS,
    DTYPE,
    LIST_SORTS,
    SCALAR_SORTS,
    Array,
    ExpressionWriter,
    Name,
)

NARROW = ["int8", "uint8", "int16", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
#: Authors use a name again once they are done with it.
NAMES = ["x", "y", "z", "w", "p", "q"]


class Function(NamedTuple):
    """It takes an array, a row and a number of its kind, and returns such a number."""

    name: str
    kind: str
    #: Whether it works on one row, rather than on all of the block's.
    has_row: bool
    has_reference: bool


class PythonProgram(ExpressionWriter):
    """The body is that of a block, of each of its threads, or of a block with one thread."""

    has_stand_in = True
    #: The chance that a statement has a form which tracing may be unable to express.
    daring = 0.004

    def __init__(self, seed):
        super().__init__(seed)
        self.rows = self.pick(5, 5, 6, 8, 16)
        self.functions, self.in_function, self.in_loop = [], False, False
        shape = (BLOCKS * self.rows, COLUMNS)
        self.arrays = [
            Array("A", self.pick("int32", "int8", "uint8"), "base", "input"),
            Array("F", self.pick("float32", "float16", "bfloat16"), "base", "input"),
            Array("S", "int32", "base"),
            Array("R", "float32", "base"),
            Array("Narrow", self.pick(*NARROW), "base"),
        ]
        self.inputs = {array.name: (shape, array.dtype) for array in self.arrays}
        self.arrays += self.arrays[2:4] * 2
        self.seen = {kind: Array(f"{kind.title()}s", DTYPE[kind], "base") for kind in DTYPE}
        self.outputs = {array.name: (shape, array.dtype) for array in self.seen.values()}
        self.names = [Name(name, "int", "fixed", 0) for name in ("n", "bx")]
        self.emit(f"base = bx * {self.rows}")

        body = self.pick("block", "block", "threads", "one thread")
        self.is_block = body != "threads"
        self.threads = {"block": self.pick(32, 64, 128), "threads": self.rows}.get(body, 1)
        self.row = {"threads": "tx", "one thread": "0"}.get(body)
        if not self.is_block:
            self.modelled_threads = self.threads
            self.emit("tx = T.get_thread_binding()")
        tiles = [self.tile_type() for _ in range(self.pick(0, 1, 2) * self.is_block)]
        self.has_twins = len(tiles) == 1 and self.chance(0.4)
        self.tiles = list(map(self.tile, "st", tiles * (1 + self.has_twins)))
        self.prologue = len(self.lines)
        with self.scope():
            self.statements(self.random.randint(2, 5))
        for tile in self.tiles:
            self.outputs[name := f"Last_{tile.name}"] = shape, tile.dtype
            self.emit(f"T.copy({tile.name}, {name}[base : base + {self.rows}, :])")

    def tile_type(self):
        dtype = self.pick("int32", "int32", "float32", "float32", "float16")
        return {"dtype": dtype, "space": self.pick("shared", "shared", "fragment")}

    def tile(self, name, type):
        tile = Array(name, **type)
        self.emit(f"{name} = T.alloc_{tile.space}(({self.rows}, {COLUMNS}), '{tile.dtype}')")
        self.emit(f"T.copy({self.pick('A', 'F')}[base : base + {self.rows}, :], {name})")
        self.arrays += [tile] * 2
        return tile

    # Names

    def kind(self):
        return self.pick(*self.arrays).kind

    def unused(self):
        taken = {name.text for name in self.names}
        return next((name for name in NAMES if name not in taken), None) or self.fresh("x")

    def declare(self, kind, sort="value"):
        """The stand-in knows a variable by its name."""
        text = self.fresh("v") if sort == "variable" else self.unused()
        self.names.append(Name(text, kind, sort, self.level))
        return text

    @contextmanager
    def scope(self, **changes):
        """At its end, whatever was bound in it is written out."""
        with self.setting(names=list(self.names), arrays=list(self.arrays), **changes):
            count = len(self.names)
            yield
            self.show(self.names[count:])

    def total(self, kind, names):
        forms = dict.fromkeys(LIST_SORTS, "{0}[0] * 2 - {0}[-1]") | {"closure": "{}()"}
        return " + ".join(forms.get(n.sort, "{}").format(n.text) for n in names if n.kind == kind)

    def show(self, names):
        for kind, array in self.seen.items():
            if total := self.total(kind, names):
                if self.row:
                    self.emit(f"{self.element(array, self.column(-1))} += {total}")
                    continue
                with self.block(f"for i in T.Parallel({self.rows})"), self.setting(row="i"):
                    self.emit(f"{self.element(array, self.column(-1))} += {total}")

    @contextmanager
    def run_time(self, header, **changes):
        with self.block(header), self.scope(level=self.level + 1, **changes):
            yield

    # Statements

    def statements(self, count):
        for _ in range(count):
            if self.chance(self.daring) and not self.is_plain:
                self.doubtful()
                continue
            kinds = [self.bind, self.bind, self.bind_list, self.bind_list, self.assign, self.assign]
            if self.row:
                kinds += [self.store] * 5 + [self.exchange, self.act, self.act]
            if self.is_block:
                kinds += [self.copy] * 3 + [self.fill_slice, self.keep_slice, self.block_call]
                kinds += [self.reduce] * (not self.in_function)
                kinds += [self.swap_tiles] * (self.has_twins and self.level == 0)
            if not self.is_plain:
                kinds += [self.variable, self.variable] + [self.accumulate] * 2 * (self.depth < 3)
                kinds += [self.local, self.closure] * bool(self.row and not self.in_function)
                if self.is_block and self.depth < 3:
                    kinds += [self.parallel] * (1 if self.row else 9)
                kinds += [self.branch, self.serial, self.repeat] * (self.depth < 2)
                kinds += [self.leave] * self.in_loop
            self.pick(*kinds, *[self.unrolled] * (self.depth < 2))()

    def bind(self):
        kind = self.kind()
        if self.chance(0.8):
            value = self.value(kind, self.pick(0, 1, 1))
            return self.emit(f"{self.declare(kind)} = {value}")
        is_tuple = self.chance(0.5)
        values = self.fill("$same, $same", kind, 0) if is_tuple else f"{self.sequence(kind)}[:2]"
        self.emit(f"{self.declare(kind)}, {self.declare(kind)} = {values}")

    def bind_list(self):
        values = self.sequence(kind := self.kind())
        values = values if values.startswith("[") else f"list({values})"
        self.emit(f"{self.declare(kind, 'list')} = {values}")

    def variable(self):
        value = self.value(kind := self.kind(), 0)
        new = f"T.alloc_var('{DTYPE[kind]}', {value})"
        if self.chance(0.25):
            return self.emit(f"{self.declare(kind, 'variables')} = [{new} for _ in range(2)]")
        self.emit(f"{self.declare(kind, 'variable')} = {new}")

    def local(self):
        array = Array(self.fresh("mine"), DTYPE[self.kind()], space="local")
        self.emit(f"{array.name} = T.alloc_local(({COLUMNS},), '{array.dtype}')")
        self.emit(f"T.fill({array.name}, {self.value(array.kind, 0)}){NEEDED}")
        self.arrays += [array] * 3

    def assignable(self, kind):
        lasting = self.visible(kind, "carried", "variable", "variables", level=self.own_level)
        return lasting + self.visible(kind, "value", "list", level=self.level)

    def update(self, name):
        if name.sort == "list" and self.chance(0.3):
            return self.emit(f"{name.text}.append({self.value(name.kind, 0)})")
        # A name that is given a Python number is no longer carried.
        may_replace = name.sort != "carried" or name.level < self.level
        forms = ["{0} += {1}", "{0} -= {1}", "{0} = {1} - {0}", *["{0} = {1}"] * may_replace]
        self.emit(self.pick(*forms).format(self.scalar(name), self.value(name.kind)))

    def assign(self):
        names = self.assignable(self.kind())
        return self.update(self.recent(names)) if names else self.bind()

    def writable(self):
        return [array for array in self.arrays if array.space != "input"]

    def store(self):
        array = self.pick(*self.writable())
        place = self.element(array, self.column())
        if array.is_wide:
            value = self.value(array.kind, self.pick(1, 1, 2))
            return self.emit(f"{place} {self.pick('=', '=', '+=', '-=')} {value}")
        self.emit(f"{place} = {self.for_narrow()}")

    def for_narrow(self):
        """It may be out of range."""
        values = ["$real", "T.clamp($real, -9.0, 9.0) * 64", "$int", "($int % 41 - 20) * 16"]
        return self.fill(self.pick(*values * 2, "300", "-300.7", "0.1", "-1"))

    def exchange(self):
        """A tuple assignment, each of whose targets may depend on the one before."""
        array = self.pick(*(array for array in self.writable() if array.is_wide))
        names = self.assignable(array.kind)
        first = self.element(array, self.column(-1))
        second = self.element(array, self.column())
        if names and self.chance(0.6):
            first = self.scalar(self.recent(names))
        added = self.fill(self.pick("", " + $same"), array.kind, 0)
        self.emit(f"{first}, {second} = {second}, {first}{added}")

    def act(self):
        """A call for its effect alone."""
        kind = self.pick(*(kind for kind in DTYPE if self.shareable(kind)))
        self.emit(self.call(kind) if self.chance(0.7) else self.atomic(kind))

    # Control flow

    def parallel(self):
        changes = {"row": "i", "is_block": False, "in_loop": False, "own_level": self.level + 1}
        with self.run_time(f"for i in T.Parallel({self.rows})", **changes):
            self.arrays = [array for array in self.arrays if array.space != "local"]
            self.names.append(Name("i", "int", "fixed", self.level))
            self.statements(self.pick(1, 2, 3, 4))

    def branch(self):
        for header in [f"if {self.value('test')}", "else"][: self.pick(1, 2)]:
            with self.run_time(header):
                self.statements(self.pick(1, 2))

    def accumulate(self):
        array = self.pick(*self.arrays)
        value = self.load(array, self.column())
        self.emit(f"{self.declare(array.kind, 'carried')} = {value}")
        self.change_at_run_time(self.names[-1])

    def change_at_run_time(self, name):
        is_loop = self.chance(0.6)
        header = self.serial_header("_") if is_loop else f"if {self.value('test', 0)}"
        with self.run_time(header, in_loop=is_loop or self.in_loop):
            self.statements(self.pick(0, 1))
            self.update(name)
            self.statements(self.pick(0, 0, 1))

    @property
    def count(self):
        return "r % 3" if self.in_function else "n"

    def serial_header(self, counter):
        bounds = self.fill(self.pick("2", "3", "$int % 3", "2, 0, -1", self.count), depth=0)
        loops = ["range({})", "T.serial({})"] * 2 + ["T.unroll({})"] * bounds.isdigit()
        loops += ["T.Pipelined({}, num_stages=2)"] * (self.is_block and "," not in bounds)
        return f"for {counter} in {self.pick(*loops).format(bounds)}"

    def serial(self):
        with self.run_time(self.serial_header(k := self.fresh("k")), in_loop=True):
            self.names.insert(0, Name(k, "int", "fixed", self.level))
            self.statements(self.pick(1, 2, 3))

    def repeat(self):
        trips = self.fresh("v")
        self.emit(f"{trips} = T.alloc_var('int32')")
        form = self.pick("{} < $int % 4", "{} < 3 and $test", "$test and {} < 2")
        with self.run_time(f"while {self.fill(form.format(trips), depth=0)}", in_loop=True):
            self.emit(f"{trips} += 1{NEEDED}")
            self.names.append(Name(trips, "int", "fixed", self.level))
            self.statements(self.pick(1, 2))

    def leave(self):
        with self.block(f"if {self.value('test')}"):
            self.emit(self.pick("break", "continue"))

    def unrolled(self):
        """A loop over Python values, in which names and lists can change."""
        values = self.sequence(kind := self.kind())
        with self.setting(names=list(self.names), arrays=list(self.arrays), in_loop=False):
            item, k = self.declare(kind), self.declare("int", "fixed")
            loop = self.pick("enumerate({}[:2])", "zip(range(2), {})", "zip((3, 1), {})")
            with self.block(f"for {k}, {item} in {loop.format(values)}"):
                self.statements(self.pick(1, 2))

    # Functions

    def define(self, kind, has_row):
        is_macro = self.chance(0.5)
        name = self.fresh("macro" if is_macro else "helper")
        function = Function(name, kind, has_row, is_macro and has_row and self.chance(0.4))
        array = Array("X", DTYPE[kind], "r")
        state = {"lines": [], "depth": 0, "level": 0, "own_level": 0, "names": []}
        state |= {"arrays": [array], "seen": {kind: array}, "row": "0" if has_row else None}
        state |= {"is_block": not has_row, "is_plain": not is_macro, "in_function": True}
        with self.setting(**state, tiles=[], has_twins=False, in_loop=False):
            parameters = ["X", "r", self.declare(kind)]
            if function.has_reference:
                parameters.append(f"{self.declare(kind, 'variable')}: T.Ref")
            with self.block("@T.macro\n" * is_macro + f"def {name}({', '.join(parameters)})"):
                self.statements(self.pick(0, 1, 1, 2))
                self.pick(*([self.store] if has_row else [self.copy, self.fill_slice]))()
                kept = self.pick(None, self.total(kind, self.names[1:]))
                self.emit(f"return {kept or self.value(kind, self.pick(0, 1))}")
            self.definitions += self.lines
        self.functions.append(function)
        return function

    def call(self, kind, has_row=True):
        closures = self.visible(kind, "closure", level=self.own_level)
        if closures and has_row and self.chance(0.5):
            return f"{self.recent(closures).text}()"
        known = [f for f in self.functions if (f.kind, f.has_row) == (kind, has_row)]
        if self.in_function and not (known and self.chance(0.5)):
            return self.atomic(kind, ", return_prev=True") if has_row else self.leaf(kind)
        is_old = known and (self.in_function or self.chance(0.6))
        function = self.pick(*known) if is_old else self.define(kind, has_row)
        array, argument = self.pick(*self.shareable(kind)), self.leaf(kind, self.pick(-1, -1, 0))
        arguments = [array.name, array.row(self.row if has_row else 0), argument]
        if function.has_reference:
            variables = [name.text for name in self.visible(kind, "variable", level=self.own_level)]
            arguments.append(self.pick(self.element(array, self.column(-1)), *variables * 3))
        elif self.chance(0.15):
            arguments[1:] = f"x={arguments[2]}", f"r={arguments[1]}"
        return f"{function.name}({', '.join(arguments)})"

    def block_call(self):
        kind = self.pick(*(kind for kind in DTYPE if self.shareable(kind)))
        value = self.call(kind, has_row=False)
        self.emit(f"{self.declare(kind)} = {value}")

    def closure(self):
        """It reads the names around it when it is called."""
        kind, name = self.kind(), self.fresh("f")
        with self.setting(is_plain=True):
            value = self.value(kind)
            if self.chance(0.5):
                self.emit(f"{name} = lambda: {value}")
            else:
                with self.block(f"def {name}()"):
                    self.store()
                    self.emit(f"return {value}")
        self.names.append(Name(name, kind, "closure", self.level))

    # Slices

    def below(self, limit):
        """A number that can be written twice. It may be a constant."""
        names = self.visible("int", *SCALAR_SORTS)
        if names and self.chance(0.5):
            return f"{self.recent(names).text} % {limit}"
        return self.loaded_below(limit)

    def loaded_below(self, limit):
        array = self.pick(*self.arrays)
        value = f"T.int32({self.element(array, self.column())})"
        self.emit(f"{(name := self.fresh('at'))} = {value} % {limit}")
        return name

    def some_rows(self, array, count):
        """At most three."""
        if array in self.tiles and isinstance(count, int) and self.chance(0.2):
            return f"{array.name}[{self.pick(f'-{count}:', f'-4:{self.rows - 4 + count}')}, :]"
        start = array.row(self.below(3) if self.chance(0.7) else self.pick(0, 1))
        return f"{array.name}[{start} : {start} + {count}, :]"

    def whole(self, arrays):
        return self.pick(*(array for array in arrays if array.space != "local"))

    def copy(self):
        """The two sides may overlap."""
        source, dest = self.whole(self.arrays), self.whole(self.writable())
        if (source in self.tiles) != (dest in self.tiles) and self.chance(0.4):
            # All of a tile, and a shorter slice of a tensor.
            tensor = dest if source in self.tiles else source
            rows = self.some_rows(tensor, self.loaded_below(4) if self.chance(0.7) else 2)
            sides = (rows if side is tensor else side.name for side in (source, dest))
            return self.emit(f"T.copy({', '.join(sides)})")
        count = self.below(4) if self.chance(0.4) else self.pick(2, 3)
        self.emit(f"T.copy({self.some_rows(source, count)}, {self.some_rows(dest, count)})")

    def fill_slice(self):
        array = self.whole(self.writable())
        if self.chance(0.5):
            rows = self.some_rows(array, self.pick(2, 3))
        else:  # It may be empty.
            start, stop = array.row(self.below(3)), array.row(self.loaded_below(5))
            rows = f"{array.name}[{start} : {stop}, :]"
        value = self.value(array.kind) if array.is_wide else self.for_narrow()
        self.emit(f"T.fill({rows}, {value})")

    def keep_slice(self):
        """A slice keeps its bounds, and not its contents."""
        name, dest = self.fresh("parts"), self.whole(self.writable())
        sides = [self.some_rows(array, 2) for array in (self.whole(self.arrays), dest)]
        self.emit(f"{name} = [{', '.join(sides)}]")
        self.pick(self.assign, self.fill_slice)()
        self.emit(f"T.copy(*{name})")

    def reduce(self):
        """Sums of 8-bit numbers are exact in float32, whatever their order."""
        tile, out, operation = self.fresh("g"), self.fresh("h"), self.pick("sum", "max", "absmax")
        types = [("int8", "uint8" if operation == "absmax" else "int32")]
        types += [("float8_e4m3fn", dtype) for dtype in ("bfloat16", "float16")]
        (dtype, out_dtype), source = self.pick(*types), self.whole(self.arrays)
        dest = self.whole(self.writable())
        self.emit(
            f"{tile} = T.alloc_fragment(({self.rows}, {COLUMNS}), '{dtype}')",
            f"{out} = T.alloc_fragment(({COLUMNS},), '{out_dtype}')",
            f"T.copy({source.name}[{source.first} : {source.row(self.rows)}, :], {tile}){NEEDED}",
            f"T.reduce_{operation}({tile}, {out}, dim=0){NEEDED}",
            f"T.copy({out}, {dest.name}[{dest.row(self.pick(0, 1))}, :])",
        )

    def swap_tiles(self):
        self.emit("s, t = t, s")

    # What tracing may be unable to express

    def doubtful(self):
        self.may_be_refused = True
        forms = [self.carry] + [self.from_template] * 2 * bool(self.row and self.shareable("int"))
        forms += [self.carry_tiles] * (self.is_block and self.has_twins)
        self.pick(*forms)()

    def carry(self):
        """Changes a name or a list in a run-time loop or branch."""
        self.pick(self.bind, self.bind_list)()
        self.change_at_run_time(self.names[-1])

    def carry_tiles(self):
        with self.run_time(self.serial_header("_")):
            self.pick(self.copy, self.parallel)()
            self.swap_tiles()

    def from_template(self):
        template = self.pick(*doubtful_forms.STATEMENTS)
        for name, lines in doubtful_forms.DEFINITIONS.items():
            if f"{name}(" in template and lines[0] not in self.definitions:
                self.definitions += lines
        names = {stem: self.fresh(stem) for stem in "xyk"}
        place = self.element(self.pick(*self.shareable("int")), 0)
        loop = self.serial_header(names["k"])
        text = template.format(**names, loop=loop, place=place, n=self.count)
        self.emit(*self.fill(text, depth=0).split("\n"))
        self.names.append(Name(names["x"], "int", "value", self.level))


class DoubtfulProgram(PythonProgram):
    """Most have a form that may be refused."""

    daring = 0.2
