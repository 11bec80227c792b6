"""Random kernels of parallel loops and tile operations."""

from program_writer import BLOCKS, DTYPES, NEEDED, WIDE_DTYPES, BlockWriter

FACTORS = [
    ("float32", "float32"),
    ("float16", "float32"),
    ("bfloat16", "float32"),
    ("int8", "int32"),
]
#: The tiles whose values fit every dtype.
SMALL = ("x", "y", "z")


class TileProgram(BlockWriter):
    """Chains of parallel loops and tile operations, each of which reads what the others wrote."""

    def __init__(self, seed):
        super().__init__(seed)
        rows, columns = self.pick(1, 3, 4, 8, 17), self.pick(1, 5, 8, 16, 24, 35, 64, 136)
        if self.chance(0.5):  # Shapes that tensor cores take.
            rows, columns = self.pick(16, 16, 32, 48), self.pick(8, 16, 24, 32, 64)
        self.rows, self.columns = rows, columns
        self.threads = self.pick(32, 64, 96, 128, 128, 128, 192, 256, 1024, 20, 37)
        self.partition = (0, self.threads)
        self.counters = ["bx", "n"]
        self.tiles = dict.fromkeys(("x", "y", "z", "wide"), (rows, columns))
        self.tiles |= {"row": (rows,), "column": (columns,), "square": (rows, rows)}
        shape = (BLOCKS * rows - self.pick(0, 1), columns + self.pick(0, 3))
        self.inputs = {"A": (shape, self.pick(*DTYPES))}
        self.outputs = {
            name.upper(): ((BLOCKS, *shape), self.pick(*DTYPES if name in SMALL else WIDE_DTYPES))
            for name, shape in self.tiles.items()
        }
        self.outputs["G"] = (BLOCKS, rows, max(1, columns - self.pick(0, 2))), self.pick(*DTYPES)
        self.outputs["Sums"] = (rows, columns + self.pick(0, 1)), self.pick(*WIDE_DTYPES)
        self.dtypes = {"G": self.outputs["G"][1]}

        factors, sums = self.pick(*FACTORS)
        self.factors = factors
        self.inputs["F"] = ((self.pick(64, 100), self.pick(64, 128, 72, 68, 67)), factors)
        for name, shape in self.tiles.items():
            dtype = {"x": factors, "y": factors, "z": self.pick(*DTYPES)}.get(name, sums)
            self.dtypes[name], scope = dtype, self.pick("shared", "fragment", "fragment")
            self.emit(f"{name} = T.alloc_{scope}({shape}, '{dtype}')")
        self.emit(f"T.copy(A[bx * {rows}, 0], x)", "T.copy(A[bx, 1], y)")
        self.emit(*(f"T.fill({name}, 1)" for name in list(self.tiles)[2:]))
        if self.chance(0.4):
            self.workspace["G"] = self.outputs.pop("G")
            self.emit("T.copy(z, G[bx, 0, 0])")
        self.prologue = len(self.lines)
        self.statements(self.random.randint(2, 6))
        for name, shape in self.tiles.items():
            if self.chance(0.6):
                is_allocated = self.chance(0.3)
                self.allocated += [name.upper()] * is_allocated
                copy = f"T.copy({name}, {name.upper()}[bx{', 0' * len(shape)}])"
                self.emit(copy + NEEDED * is_allocated)

    def statements(self, count):
        for _ in range(count):
            kinds = (
                [self.parallel] * 4
                + [self.collective] * 3
                + [self.vector, self.regroup, self.groups, self.arithmetic, self.arithmetic]
                + [self.part, self.accumulate]
            )
            nests = [self.serial, self.serial, self.product, self.product, self.some_threads]
            self.pick(*kinds, *nests * (self.depth < 2))()

    def factor(self, shape, transposed):
        name, scope = self.fresh("f"), self.pick("shared", "shared", "shared", "fragment")
        shape = shape[::-1] if transposed else shape
        self.emit(f"{name} = T.alloc_{scope}({shape}, '{self.factors}')")
        return name

    def product(self):
        """A pipelined loop that loads factors and multiplies them, as real kernels have."""
        keeps_left = self.chance(0.3)
        depth = self.columns if keeps_left else self.pick(8, 16, 16, 32, 32, 48, 5)
        flips = [not keeps_left and self.chance(0.25), self.chance(0.5)]
        a = "x" if keeps_left else self.factor((self.rows, depth), flips[0])
        b = self.factor((depth, self.columns), flips[1])
        k, policy = self.fresh("k"), self.pick("Square", "Square", "FullRow", "FullCol")
        bounds = self.pick(1, 2, 5, "n", "n + 2", "bx, n + 1")
        with self.block(f"for {k} in T.Pipelined({bounds}, num_stages={self.pick(0, 2, 2, 3, 4)})"):
            self.counters.append(k)
            with self.block(f"if {self.pick(True, True, True, f'({k} + bx) % 3 != 1')}"):
                for tile in [b] if keeps_left else [a, b]:
                    row = self.pick(f"{k} * 16", f"bx * 32 + {k}", f"T.int32(A[{k}, 0]) + 9")
                    column = self.pick(
                        0, f"{k} * 16", f"({k} * 2 - n + 1) * 16", f"{k} * 4", f"{k} + n"
                    )
                    self.emit(f"T.copy(F[{row}, {column}], {tile}){NEEDED}")
                self.statements(self.pick(0, 0, 1))
                self.emit(
                    f"T.gemm({a}, {b}, wide, {flips[0]}, {flips[1]}, T.GemmWarpPolicy.{policy})"
                )
            self.counters.pop()

    def arithmetic(self):
        """A loop in the tiles' own types, which is what packs into pairs and vectors."""
        name = self.pick(*SMALL, "G")
        own = f"{name}[{'bx, ' * (name == 'G')}i, j]"
        others = [f"{tile}[i, j]" for tile in SMALL] + [f"A[bx * {self.rows} + i, j]"]
        dtype = self.pick(self.dtypes[name], self.dtypes["x"], "float32")
        store = f"{own} = {self.small_in(dtype, lambda: self.pick(own, *others))}"
        with self.block(f"for i, j in T.Parallel({self.rows}, {self.columns})"):
            test = self.pick(True, True, f"{self.pick(*others)} > 0", "row[i] > 0", "j > i + n")
            with self.block(f"if {test}"):
                self.emit(store)

    def part(self):
        """Copies a rectangle from one place to another."""
        sizes = [self.pick(size, self.random.randint(1, size)) for size in self.tiles["x"]]

        def somewhere(name):
            starts = (
                self.random.randint(0, a - b) for a, b in zip(self.tiles["x"], sizes, strict=True)
            )
            slices = (f"{start}:{start + size}" for start, size in zip(starts, sizes, strict=True))
            return f"{name}[{', '.join(slices)}]"

        source, dest = self.random.sample(SMALL, 2)
        self.emit(f"T.copy({somewhere(self.pick(source, source, 'A'))}, {somewhere(dest)})")

    def accumulate(self):
        """Both blocks add to one tensor."""
        at = self.pick("i, j", "i, j", "i, j + 1", "0, j", "i, j // 2")
        with self.block(f"for i, j in T.Parallel({self.rows}, {self.columns})"):
            self.emit(f"T.atomic_add(Sums[{at}], {self.pick(*SMALL)}[i, j])")

    def groups(self):
        """Reduces runs of columns, as block-wise quantisation does."""
        size = self.pick(*(n for n in range(1, self.columns + 1) if self.columns % n == 0))
        name, tile, count = self.fresh("g"), self.pick("x", "y", "z"), self.columns // size
        self.emit(f"{name} = T.alloc_fragment(({self.rows}, {count}), 'int32')")
        runs = f"T.reshape({tile}, ({self.rows}, {count}, {size}))"
        self.emit(f"T.reduce_{self.pick('sum', 'max')}({runs}, {name}, dim=2, clear=True){NEEDED}")
        with self.block(f"for i, j in T.Parallel({self.rows}, {self.columns})"):
            self.emit(f"{tile}[i, j] = (T.int32({tile}[i, j]) + {name}[i, j // {size}]) % 17")

    def regroup(self):
        """Loops in which an element of one tile goes with several of another."""
        source, dest = self.random.sample(["x", "y", "z"], 2)
        half = self.columns // 2
        if half == 0 or self.chance(0.3):
            with self.block(f"for i, j in T.Parallel({self.rows}, {self.columns})"):
                other = self.pick(
                    f"{source}[i, j // 2]", f"{source}[i, j // 8]", "row[i]", "column[j]"
                )
                return self.emit(f"{dest}[i, j] = (T.int32({other}) + T.int32(wide[i, j])) % 19")
        with self.block(f"for i, j in T.Parallel({self.rows}, {half})"):
            places = ["j", "2 * j", "2 * j + 1", f"j + {half}"]
            self.emit(f"{dest}[i, {self.pick(*places)}] = {source}[i, {self.pick(*places)}]")

    def serial(self):
        if self.chance(0.3):
            with self.block(f"if {self.test(lambda: self.pick(*self.counters))}"):
                return self.statements(2)
        k = self.fresh("k")
        with self.block(f"for {k} in {self.pick('T.serial', 'T.Pipelined')}({self.pick(2, 'n')})"):
            self.counters.append(k)
            self.statements(self.pick(1, 2, 3))
            if self.chance(0.2):
                self.leave_if(self.test(lambda: self.pick(*self.counters, f"T.int32(A[{k}, 0])")))
                self.statements(1)
            self.counters.pop()

    def collective(self):
        source, other = self.random.sample(["x", "y", "z"], 2)
        k = self.pick(*self.counters)
        reduce = f"T.reduce_{self.pick('sum', 'max', 'min', 'absmax')}"
        clear = f"clear={self.chance(0.6)}"
        self.emit(
            self.pick(
                f"T.copy({source}, {other})",
                f"T.copy(A[bx * {self.rows} - {k} + n, {k} * {self.pick(1, -1, 8)} + n], {source})",
                f"T.copy({source}, G[bx, 0, 0])",
                f"T.copy(G[bx, 0, {self.pick(0, 1)}], {source})",
                f"T.fill({self.pick(*self.tiles)}, {k})",
                f"{reduce}({source}, row, dim=1, {clear})",
                f"T.reduce_{self.pick('max', 'min')}(wide, row, dim=1, {clear})",
                f"{reduce}({source}, column, dim=0, {clear})",
                f"T.cumsum({source}, wide, dim={self.pick(0, 1)}, reverse={self.chance(0.5)})",
                f"T.gemm(x, y, square, transpose_B=True, clear_accum={self.chance(0.5)})",
            )
        )

    def index(self, name, extent, names):
        """Mostly `name` itself, since that is what tempts a compiler to fuse and vectorise."""
        if self.chance(0.6):
            return name
        other = self.pick(*names)
        moved = [f"{name} + 1", f"{name} - {other}", f"{name} * 2", f"{name} // 8", other, 0]
        return self.pick(f"({self.pick(*moved)}) % {extent}", f"{extent - 1} - {name}")

    def leaf(self, names, written, own, i="i", j="j"):
        """Reads anything, except that of `written` it reads only the iteration's `own` element."""
        if self.chance(0.3):
            return self.pick(*names)
        at = [self.index(i, self.rows, names), self.index(j, self.columns, names)]
        name = self.pick("x", "y", "z", "x", "y", "z", "A", "G", *self.tiles)
        if name == written:
            return f"T.int32({own})"
        if name == "A":
            at = [f"bx * {self.rows} + {at[0]} + n - 2", f"{at[1]} + {self.pick(*names)} - n"]
        at = {"row": at[:1], "column": at[1:], "square": [at[0], i], "G": ["bx", *at]}.get(name, at)
        return f"T.int32({name}[{', '.join(at)}])"

    def vector(self):
        name, extent = self.pick(("row", self.rows), ("column", self.columns))
        i, j = ("i", "0") if name == "row" else ("0", "i")
        with self.block(f"for i in T.Parallel({extent})"):
            value = self.small(lambda: self.leaf(["i", *self.counters], name, f"{name}[i]", i, j))
            self.emit(f"{name}[i] = {value}")

    def parallel(self):
        name = self.pick("x", "y", "z", "G")
        j = self.pick(*["j"] * 4, f"{self.columns - 1} - j", f"(j + n) % {self.columns}")
        own = f"{name}[{'bx, ' * (name == 'G')}i, {j}]"
        names = ["i", "j", "j", *self.counters]
        columns = self.pick(*[self.columns] * 5, self.columns // 2 + 1, f"{self.columns} - n")

        def leaf():
            return self.leaf(names, name, own)

        with self.block(f"for i, j in T.Parallel({self.rows}, {columns})"):
            if self.chance(0.15):
                with self.block(f"if {self.test(leaf)}"):
                    self.emit("continue")
            if self.chance(0.25):
                v, k = self.fresh("v"), self.fresh("k")
                self.emit(f"{v} = T.alloc_var('int32', {leaf()})")
                names.append(v)
                with self.block(f"for {k} in range({self.pick(3, 'n', 'j % 3', 'i % 3')})"):
                    names.append(k)
                    with self.block(f"if {self.test(leaf)}"):
                        self.emit(f"{v} = {self.small(leaf)}", *["break"] * self.chance(0.3))
                    names.pop()
            if self.chance(0.65):
                return self.emit(f"{own} = {self.small(leaf)}")
            with self.block(f"if {self.test(leaf)}"):
                self.emit(f"{own} = {self.small(leaf)}")
            if self.chance(0.5):
                with self.block("else"):
                    self.emit(f"{own} = {self.small(leaf)}")
