"""Random kernels whose threads talk through tensors and workspace."""

from contextlib import contextmanager

from program_writer import NEEDED, BlockWriter

INTEGERS = ["int32", "int32", "int64", "int16", "int8", "uint8", "uint8", "int4", "uint4"]
#: The dtypes of a program's tensors and of its tiles. Any of them holds what another may.
FAMILIES = [
    (["int32"], ["int32"]),
    (INTEGERS, ["int32", "int32", "int8"]),
    (["float32", "float32", "float64", "int32"], ["float32", "int32"]),
    (["float16", "bfloat16"], ["float32", "float16"]),
]
#: No loop makes more trips.
TRIPS = 3


class TensorProgram(BlockWriter):
    """Each block has a part of each tensor, and parallel loops move values about in it.

    Indices are mostly an iteration plus a constant or a multiple of a trip. Those are what
    compilers prove disjoint, so they tempt them to drop a barrier or to keep a stale load.
    """

    def __init__(self, seed):
        super().__init__(seed)
        self.length = length = self.pick(3, 13, 32, 37, 64, 64, 64, 100, 128, 128, 256, 520)
        self.threads = self.pick(length, length, length, 32, 64, 96, 128, 128, 20, 37)
        self.partition = (0, self.threads)
        self.trips = []
        tensor_dtypes, tile_dtypes = self.pick(*FAMILIES)
        self.dtypes = {name: self.pick(*tensor_dtypes) for name in "APQW"}
        if self.chance(0.5):
            self.dtypes["A"] = self.dtypes["Q"]
            self.in_place = ("A", "Q")
        self.width = TRIPS * length + 4 + self.pick(0, 0, 1, 3)
        self.width += self.width % 2 * any(dtype.endswith("t4") for dtype in self.dtypes.values())
        self.is_flat = self.chance(0.4)
        shape = (self.blocks * self.width,) if self.is_flat else (self.blocks, self.width)
        self.inputs = {name: (shape, self.dtypes[name]) for name in "AP"}
        self.outputs = {"Q": (shape, self.dtypes["Q"]), "Seen": (shape, "int32")}
        self.outputs["Tiles"] = (self.blocks, 2, length), "int32"
        self.workspace = {"W": (shape, self.dtypes["W"])}
        self.allocated = [name for name in self.outputs if self.chance(0.5)]
        self.written = self.random.sample("PQW", self.pick(1, 1, 2, 3))
        self.read = self.written + ["A"] * self.chance(0.5)

        self.has_shared = self.chance(0.6)
        for name, scope in (("f", "fragment"), ("s", "shared" if self.has_shared else "fragment")):
            self.dtypes[name] = self.pick(*tile_dtypes)
            self.emit(f"{name} = T.alloc_{scope}(({length},), '{self.dtypes[name]}')")
            self.emit(f"T.copy({self.element('A', self.pick(0, 1))}, {name})")
        for name in ["W", *["Q"] * ("Q" in self.allocated)]:
            with self.block(f"for i in T.Parallel({self.width})"):
                self.emit(f"{self.element(name, 'i')} = i % 7")
        self.prologue = len(self.lines)
        self.statements(self.random.randint(1, 4))
        self.show()

    def show(self):
        """Copies out what the caller could not see, at times in a launch of its own."""
        with self.block(f"for i in T.Parallel({self.length})", NEEDED):
            self.emit(*(f"Tiles[bx, {k}, i] = {name}[i]{NEEDED}" for k, name in enumerate("fs")))
        owner = self.pick("bx", "bx", f"(bx + 1) % {self.blocks}")
        if owner != "bx":
            self.emit(f"T.sync_grid(){NEEDED}")
        at = self.pick("i", f"{self.width - 1} - i")
        with self.block(f"for i in T.Parallel({self.width})", NEEDED):
            self.emit(f"{self.element('Seen', 'i')} = {self.element('W', at, owner)}{NEEDED}")

    def element(self, name, at, owner="bx"):
        if name in "fs":
            return f"{name}[{at}]"
        if self.is_flat:
            return f"{name}[({owner}) * {self.width} + {at}]"
        return f"{name}[{owner}, {at}]"

    def origin(self):
        """Where a run of `length` elements may start. Runs of successive trips may just touch."""
        near = self.pick(0, 0, 1, 1, 2, 4, "n")
        if self.trips and self.chance(0.6):
            length, trip = self.length, self.pick(*self.trips)
            step = self.pick(length, length, length - 1, length // 2, 1)
            trip = self.pick(trip, trip, f"({trip} + 1) % 2", f"({TRIPS - 1} - {trip})")
            return f"{trip} * {step} + {near}"
        return self.pick(near, near, near, self.length, self.width - self.length)

    def distinct(self, origin=None):
        """An index that is another for each iteration."""
        length = self.length
        orders = [f"{length - 1} - i", f"(i + {self.pick(1, 32, 'n', *self.trips)}) % {length}"]
        orders += ["(i ^ 1)"] * (length % 2 == 0)
        if not self.is_flat and self.chance(0.1):
            return f"{self.width - length + 2} + i"  # The last two are outside.
        if origin is not None:
            return f"{origin} + {self.pick('i', *orders)}"
        return f"{self.origin()} + {self.pick(*['i'] * 4, *orders)}"

    def anywhere(self):
        repeats = [f"{self.origin()} + i // {self.pick(2, 8)}", self.origin(), self.width - 1]
        return self.distinct() if self.chance(0.8) else self.pick(*repeats)

    def value(self, owns):
        """Of what its loop writes it reads only the iteration's own element, if `owns` has one."""

        def leaf():
            name = self.pick(*self.read, *self.read, "f", "s")
            if name in owns:
                return f"T.int32({owns[name]})" if owns[name] else "i"
            at = self.pick("i", "i", f"{self.length - 1} - i") if name in "fs" else self.anywhere()
            return f"T.int32({self.element(name, at)})"

        if self.chance(0.25):
            return self.small(leaf)
        return f"({' + '.join(leaf() for _ in range(self.pick(1, 2, 3)))}) % 41 - 20"

    @contextmanager
    def loop(self):
        """Its shape changes which thread has which `i`."""
        rows = self.pick(2, 4, 8)
        if self.length % rows or self.chance(0.75):
            extent = self.pick(*[self.length] * 5, self.length // 2, f"{self.length} - n")
            with self.block(f"for i in T.Parallel({extent})"):
                yield
            return
        columns = self.length // rows
        with self.block(f"for row, column in T.Parallel({rows}, {columns})"):
            i = self.pick(f"row * {columns} + column", f"column * {rows} + row")
            self.emit(f"i = {i}{NEEDED}")
            yield

    def statements(self, count):
        for _ in range(count):
            kinds = [self.gather, self.scatter, self.scatter, self.copy, self.atomics, self.atomics]
            nests = [self.serial, self.serial, self.some_threads, self.stencil, self.prefix_sum]
            self.pick(*kinds, *nests * (self.depth < 2))()

    def gather(self):
        tile = self.pick("f", "s")
        with self.loop():
            self.emit(f"{tile}[i] = {self.value({tile: f'{tile}[i]'})}")

    def scatter(self):
        names = [self.pick(*self.written) for _ in range(self.pick(1, 1, 1, 2, 3))]
        owns = {name: self.element(name, self.distinct()) for name in names}
        with self.loop():
            for name in names:
                with self.block(f"if {self.pick(True, True, True, f'{self.value(owns)} > -9')}"):
                    self.emit(f"{owns[name]} = {self.value(owns)}")

    def copy(self):
        tile, there = self.pick("f", "s"), self.element(self.pick(*self.written), self.origin())
        self.emit(self.pick(f"T.copy({tile}, {there})", f"T.copy({there}, {tile})"))

    def atomics(self):
        """Those of one loop commute. Those of the next loop, or of the next trip, may not."""
        name = self.pick(*self.written, *self.written, "s")
        dtype = self.dtypes[name]
        if dtype.endswith("t4") or (name == "s" and not self.has_shared):
            return self.scatter()
        # A sum must stay exact in every dtype that it may be copied to.
        adds = not any("float16" in each for each in self.dtypes.values())
        kinds, origin = ["max", "min", *["add"] * 2 * adds], self.origin()
        for turn, kind in enumerate(self.random.sample(kinds, self.pick(1, 2, 2))):
            value = f"T.cast({self.value({name: None})}, '{dtype}')"
            keeps_old = self.chance(0.25)
            same = self.distinct(origin) if turn == 0 else f"{origin} + {self.length - 1} - i"
            at = same if keeps_old or self.chance(0.7) else self.anywhere()
            if name == "s":
                at = self.pick(f"{self.length - 1} - i", *["i // 2"] * (not keeps_old))
            call = f"T.atomic_{kind}({self.element(name, at)}, {value}"
            with self.loop():
                if keeps_old and "f[" not in value:
                    self.emit(f"f[i] = {call}, return_prev=True)")
                else:
                    self.emit(f"{call})")

    def serial(self):
        trip = self.fresh("k")
        kind = self.pick("T.serial", "T.serial", "T.unroll", "T.Pipelined")
        count = self.pick(2, TRIPS, *["n"] * (kind != "T.unroll"))
        stages = f", num_stages={self.pick(2, 3)}" * (kind == "T.Pipelined")
        with self.block(f"for {trip} in {kind}({count}{stages})"):
            self.trips.append(trip)
            self.statements(self.pick(0, 1, 1))
            if self.chance(0.25):
                flag = f"T.int32({self.element(self.pick(*self.read), self.origin())})"
                self.leave_if(self.pick(f"{flag} % 3 == 0", f"{trip} + bx == 2"))
            self.statements(self.pick(1, 1, 2))
            self.trips.pop()

    def stencil(self):
        """Every trip reads the same places, which other threads wrote in the last."""
        name, tile = self.pick(*self.written), self.pick("f", "f", "s")
        to, *taps = self.random.sample(range(4), 3)
        total = " + ".join(f"T.int32({self.element(name, f'i + {tap}')})" for tap in taps)
        with self.block(f"for {self.fresh('k')} in T.serial({self.pick(2, 3, 'n')})"):
            with self.block(f"for i in T.Parallel({self.length})"):
                self.emit(f"{tile}[i] = ({total}) % 41 - 20")
            with self.block(f"for i in T.Parallel({self.length})"):
                self.emit(f"{self.element(name, f'i + {to}')} = {tile}[i]")

    def prefix_sum(self):
        name, step = self.pick(*self.written), self.fresh("k")
        own, left = self.element(name, "i"), self.element(name, f"i - (1 << {step})")
        with self.block(f"for {step} in T.serial({(self.length - 1).bit_length()})"):
            with self.block(f"for i in T.Parallel({self.length})"):
                self.emit(f"f[i] = (T.int32({left}) if i >= (1 << {step}) else 0) % 7")
            with self.block(f"for i in T.Parallel({self.length})"):
                self.emit(f"{own} = (T.int32({own}) + T.int32(f[i])) % 7")
