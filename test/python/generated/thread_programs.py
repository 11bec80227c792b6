"""Random kernels in which each thread has its own code."""

from program_writer import BLOCKS, DTYPES, NEEDED, WIDE_DTYPES, Writer

#: How many more elements than threads there are to talk through.
HALO = 2


class ThreadProgram(Writer):
    """Threads that diverge, and that talk through memory and shuffles where they do not."""

    def __init__(self, seed):
        super().__init__(seed)
        self.threads = self.modelled_threads = threads = self.pick(5, 32, 32, 37, 64, 96)
        self.uniform_names = ["bx", "n", "u"]
        self.names = ["tx", "tx", "a", "b"]
        self.dtypes = {}
        self.inputs = {"A": ((2 * threads - 3,), self.pick(*DTYPES))}
        self.outputs = {
            "Out": ((BLOCKS, 4, threads), self.pick(*DTYPES)),
            "Count": ((4,), self.pick(*WIDE_DTYPES)),
        }

        self.emit("tx = T.get_thread_binding()")
        # The threads talk through s and t, each a shared tile or the block's row of a tensor.
        self.rows = set()
        for name in ("s", "t"):
            dtype = self.dtypes[name] = self.pick(*DTYPES)
            tensors = self.pick(None, None, self.inputs, self.outputs, self.workspace)
            if tensors is None:
                self.emit(f"{name} = T.alloc_shared(({threads + HALO},), '{dtype}')")
            else:
                self.rows.add(name)
                tensors[name] = (BLOCKS, threads + HALO), dtype
                self.allocated += [name] * (tensors is self.outputs and self.chance(0.5))
            with self.block(f"if tx < {HALO}"):
                self.emit(f"{self.element(name, f'{threads} + tx')} = tx")
        self.emit(f"mine = T.alloc_local((3,), '{self.pick(*DTYPES)}')")
        self.emit("a = T.alloc_var('int32', tx)", "b = T.alloc_var('int32', 1)")
        self.emit("u = T.alloc_var('int32', 2)", "mine[0] = 1", "mine[1] = tx", "mine[2] = n")
        s, t = (self.element(name, "tx") for name in "st")
        self.emit(f"{s} = A[tx]", f"{t} = A[tx + bx * 7]", "yield")
        self.prologue = len(self.lines)
        self.together(self.random.randint(3, 7))
        self.emit("Out[bx, 0, tx] = a + u", "Out[bx, 1, tx] = b + T.int32(mine[tx % 3])")
        self.emit(f"Out[bx, 2, tx] = T.int32({s}) - T.int32({t})")

    def element(self, name, at):
        return f"{name}[{'bx, ' * (name in self.rows)}{at}]"

    def beside(self):
        return f"tx + {self.random.randint(0, HALO)}"

    def uniform(self):
        name = self.pick(*self.uniform_names)
        element = self.element(self.pick("s", "t"), f"{name} % {self.threads}")
        return self.pick(name, name, f"T.int32({element})")

    def leaf(self):
        name = self.pick(*self.names, *self.uniform_names)
        wrapped = [f"(tx + {name}) % {self.threads}", f"{name} % {self.threads}"]
        at = self.pick("tx", self.beside(), self.beside(), *wrapped)
        loads = [self.element("s", at), self.element("t", at), f"A[tx + {name} - n]"]
        loads += [f"mine[{self.pick(0, 1, f'{name} % 3')}]"]
        return self.pick(name, f"T.int32({self.pick(*loads)})")

    def together(self, count):
        """Statements that every thread reaches."""
        for _ in range(count):
            kinds = [self.exchange, self.exchange, self.apart, self.apart, self.parallel]
            kinds += [self.snapshot, self.update, self.atomic, self.stencil]
            kinds += [self.shuffle] * (self.threads % 32 == 0)
            self.pick(*kinds, *[self.uniform_flow] * 2 * (self.depth < 2))()
            self.emit("yield")

    def update(self):
        self.emit(f"u = {self.small(self.uniform)}")

    def snapshot(self):
        name = self.fresh("e")
        self.emit(f"{name} = {self.expression(self.leaf, 1)} % 50")
        self.names.append(name)

    def exchange(self):
        step, offset = self.pick(1, 1, 7, -1), self.pick(0, 0, 1, *self.uniform_names)
        value, takes_part = self.fresh("e"), self.fresh("c")
        self.emit(f"{value} = {self.small(self.leaf)}")
        self.emit(f"{takes_part} = {self.pick(True, self.test(self.leaf))}", "yield")
        at = self.pick("tx", self.beside(), f"(tx * {step} + {offset}) % {self.threads}")
        with self.block(f"if {takes_part}"):
            self.emit(f"{self.element(self.pick('s', 't'), at)} = {value}")

    def atomic(self):
        """The compiler orders it with loads and stores, but with other atomics only if asked."""
        name, held = self.pick("s", "t"), self.fresh("e")
        # In a tile, what was read outside a tensor is a plain 0, and drops no atomic.
        value, dtype = f"{held}[0]", self.dtypes[name]
        self.emit(f"{held} = T.alloc_local((1,), '{dtype}'){NEEDED}")
        self.emit(f"{value} = T.cast({self.small(self.leaf)}, '{dtype}')", "yield")
        call = f"T.atomic_{'max' if name == 's' else 'min'}"
        if self.chance(0.3):
            own, wait = self.element(name, self.beside()), f"T.sync_threads(){NEEDED}"
            return self.emit(wait, f"a = T.int32({call}({own}, {value}, return_prev=True))", wait)
        at = self.pick(self.beside(), "tx // 2", self.threads + HALO - 1)
        self.emit(f"{call}({self.element(name, at)}, {value})")

    def stencil(self):
        """Every trip reads the same places, which other threads wrote in the last."""
        name, value = self.pick("s", "t"), self.fresh("e")
        to, *taps = (
            self.element(name, f"tx + {k}") for k in self.random.sample(range(HALO + 1), 3)
        )
        with self.block(f"for {self.fresh('k')} in range({self.pick(2, 3, 'n')})"):
            self.emit(f"{value} = (T.int32({taps[0]}) + T.int32({taps[1]})) % 23", "yield")
            self.emit(f"{to} = {value}", "yield")

    def shuffle(self):
        kind, lane = self.pick("xor", "up", "down", "sync"), self.pick(1, 2, 5, "(u & 7)")
        call = f"T.shfl_{kind}({self.small(self.leaf)}, {lane}, {self.pick(8, 16, 32)})"
        self.emit(f"{self.pick('a', 'b')} = {call}")

    def parallel(self):
        source, dest = self.random.sample(["s", "t"], 2)
        other = self.element(source, self.pick("i", "i + 1", f"(i + u) % {self.threads}"))
        own = self.element(dest, "i")
        with self.block(f"for i in T.Parallel({self.threads - self.pick(0, 2)})"):
            self.emit(f"{own} = (T.int32({other}) + T.int32({own})) % 23")

    def uniform_flow(self):
        k, test = self.fresh("k"), self.fresh("c")
        names, uniform_names = list(self.names), list(self.uniform_names)
        self.emit(f"{test} = {self.test(self.uniform)}", "yield")
        is_loop = self.chance(0.7)
        with self.block(f"for {k} in range({self.pick(2, 3, 'n')})" if is_loop else f"if {test}"):
            self.uniform_names += [k] * is_loop
            self.together(self.pick(1, 2))
            if is_loop and self.chance(0.3):
                with self.block(f"if {self.test(self.uniform)}"):
                    self.emit("yield", self.pick("break", "continue"))
                self.emit("yield")
                self.together(1)
        self.names, self.uniform_names = names, uniform_names

    def apart(self, nesting=0, in_loop=False):
        """A statement that changes only what is the thread's own."""
        kind = self.pick("store", "store", *["if", "for", "while"] * (nesting < 2))
        value, k = self.small(self.leaf), self.fresh("k")
        if kind == "store":
            places = ["a", "b", "mine[0]", f"mine[{self.pick(*self.names)} % 3]", "Out[bx, 3, tx]"]
            count = f"T.atomic_add(Count[{self.pick(0, 'a % 5')}], {value})"
            return self.emit(self.pick(*(f"{place} = {value}" for place in places), count))
        if kind == "while":
            self.emit(f"{k} = T.alloc_var('int32', {self.leaf()} % 4)")
        header = {
            "if": f"if {self.test(self.leaf)}",
            "for": f"for {k} in range({self.pick(0, 'tx % 2')}, {self.pick(3, 'tx % 4', 'n')})",
            "while": f"while {k} > 0",
        }
        in_loop = in_loop or kind != "if"
        with self.block(header[kind]):
            self.emit(*[f"{k} -= 1"] * (kind == "while"))
            self.apart(nesting + 1, in_loop)
            if in_loop and self.chance(0.4):
                with self.block(f"if {self.test(self.leaf)}"):
                    self.emit(self.pick("break", "continue"))
                self.apart(nesting + 1, in_loop)
        if kind == "if" and self.chance(0.5):
            with self.block("else"):
                self.apart(nesting + 1, in_loop)
