"""Random kernels around pipelined GEMMs, for the lowering that sm_90a gets."""

import itertools
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
from gemm_epilogues import EpilogueWriter
from tensor_windows import Axis

OPERANDS = ["float16"] * 5 + ["bfloat16", "bfloat16", "float32", "int8", "int8"]
OPERANDS += ["float8_e4m3fn", "float8_e5m2"]
THREADS = [128] * 6 + [256] * 6 + [384, 512]
ODD_THREADS = [(32, 4), (64, 4), (128, 2), (16, 4, 2), 32, 64, 96, 160, 192, 320]
FEATURES = ["wgmma", "tma", "tma-store", "specialize", "overlap", "ping-pong", "persistent"]
FEATURES += ["multicast"]
#: sm_80 has room for this much, and for what the compiler adds.
SHARED_BYTES = 120 << 10


class Operand(NamedTuple):
    name: str
    is_transposed: bool
    #: The lines that give it a trip's values.
    load: list


class GemmProgram(EpilogueWriter):
    """Each block computes tiles of a product, of attention, or of sums with no GEMM."""

    #: Every dtype holds numbers this small, and a float16 accumulator their sums.
    magnitude = 3
    has_array_model = True

    def __init__(self, seed):
        for attempt in itertools.count():
            super().__init__(f"{seed}, {attempt}")
            self.write()
            if self.shared_bytes <= SHARED_BYTES and self.registers <= self.most_registers:
                break

    def write(self):
        #: Clusters need large tiles, long loops, and a grid that may be large and is surely even.
        self.suits_clusters = self.chance(0.25)
        self.threads = self.pick(*ODD_THREADS if self.rarely(0.1) else THREADS)
        if self.suits_clusters:
            self.threads, self.oddness = 256, self.oddness / 4
        self.thread_count = int(np.prod(self.threads))
        self.most_registers = min(200, 48_000 // self.thread_count)
        self.multiprocessors = self.pick(1, 1, 1, 2, 2, 3, None)
        self.disabled = self.random.sample(FEATURES, self.pick(*[0] * 7, 1, 1, 2, 4))
        self.dtype = self.pick(*OPERANDS)
        self.sums = "int32" if self.dtype == "int8" else "float32"
        self.counters, self.table = ["n", "tm", "tn"], self.fresh("Table")
        self.inputs[self.table] = (64,), "int32"

        groups = max(1, self.thread_count // 128)
        rows = self.pick(64, 128, 64 * groups, 64 * groups, 64 * groups)
        rows = self.pick(16, 32, 48, 96, 192, 256) if self.rarely(0.06) else rows
        columns = self.pick(16, 32, 32, 64, 64, 64, 64, 128, 128, 256, 8, 24, 48, 80, 96, 192)
        if self.suits_clusters:
            rows = columns = 128
            self.multiprocessors = self.pick(2, 2, 4, None)
        with ExitStack() as scopes:
            self.launch(rows, columns, scopes)
            if self.chance(0.5):
                scopes.enter_context(self.ballast())
            self.aside(0.15)
            self.pick(*[self.product] * 6, *[self.attention] * 3, self.stream)()
            self.aside(0.15)

    def launch(self, rows, columns, scopes):
        """Deals out the tiles of the result, as `tm` and `tn`, and any of `self.batches`."""
        most_tiles = max(3, min(12, 40_000 // (rows * columns)))
        shapes = itertools.product((1, 2, 2, 3, 4, 5, 9), (1, 2, 2, 3, 4), (1, 1, 1, 2))
        down, across, layers = self.pick(*(s for s in shapes if np.prod(s) <= most_tiles))
        is_dynamic = self.chance(0.65)
        has_dynamic_columns = is_dynamic and self.chance(0.6)
        if self.suits_clusters:
            down, is_dynamic, has_dynamic_columns = self.pick(2, 2, 4), True, False
        self.size("rows", down, rows, is_dynamic)
        self.size("columns", across, columns, has_dynamic_columns)
        self.m = Axis("rows", f"tm * {rows}", rows)
        self.n = Axis("columns", f"tn * {columns}", columns)
        self.tiles = [Axis(down, "tm"), Axis(across, "tn")]
        self.batches = [Axis(layers, "layer")] * (layers > 1)
        down, across = f"T.ceildiv(rows, {rows})", f"T.ceildiv(columns, {columns})"
        down = f"(2 * T.ceildiv(rows, {2 * rows}))" if self.suits_clusters else down

        grid = self.pick(*[{"tn": across, "tm": down}] * 2, {"tm": down, "tn": across})
        form = self.pick(*["plain"] * 8, "flat", "persistent")
        if form != "plain":
            grid = {"bx": f"{down} * {across}" if form == "flat" else self.pick(1, 2, 3)}
        has_loop = layers > 1 and self.chance(0.4)
        grid = grid | ({"layer": layers} if layers > 1 and not has_loop else {})
        self.block_names = f"({', '.join(grid)})"
        self.blocks = ", ".join(map(str, grid.values()))
        counts = {"tm": self.tiles[0].size, "tn": self.tiles[1].size, "layer": layers}
        counts["bx"] = counts["tm"] * counts["tn"] if form == "flat" else grid.get("bx")
        self.block_count = int(np.prod([counts[name] for name in grid]))
        if self.chance(0.2):
            self.declare(f"T.use_swizzle({self.pick(2, 3, 10)}, {self.pick('row', 'column')!r})")
        if form == "flat":
            self.declare(f"tm, tn = bx // {across}, bx % {across}")
        if form == "persistent":
            loop = f"for tm, tn in T.Persistent([{down}, {across}], {grid['bx']}, bx)"
            scopes.enter_context(self.block(loop))
        elif self.rarely(0.05):
            self.emit(f"if {self.condition()}: T.thread_return()")
        if has_loop:
            scopes.enter_context(self.block(f"for layer in T.serial({layers})"))
        if self.rarely(0.06):
            scopes.enter_context(self.block(f"if not {self.condition()}"))

    def count_blocks(self):
        return self.block_count

    def condition(self, *names):
        """It is the same for all threads, and mostly false."""
        a, b = self.pick(*names or self.counters), self.pick(*self.counters)
        return self.pick(f"({a} + {b}) % 3 == 1", f"{self.table}[{a} + {b} * 5] > 1", f"{a} == 1")

    def k_axis(self, extent=None):
        """The dimension that a new loop steps along."""
        extent = extent or self.pick(32, 64, 64, 128, 128, 128, 256, 96) // self.bytes_of(
            self.dtype
        )
        extent = self.pick(8, 24, 40) if self.rarely(0.02) else extent
        k, trips = self.fresh("k"), self.pick(2, 3, 3, 4, 5, 5, 9 if extent <= 32 else 4)
        trips = self.pick(8, 9) if self.suits_clusters else trips
        return k, Axis(self.size(f"{k}_size", trips, extent, False), f"{k} * {extent}", extent)

    def loop_bounds(self, axis):
        """With whether the loop has a trip 0 in every call."""
        whole, table = f"T.ceildiv({axis.size}, {axis.extent})", f"{self.table}[tm]"
        if self.chance(0.55):
            return self.pick(*[whole] * 5, 1, 2, "n + 1", f"T.min(tm + 1, {whole})"), True
        return self.pick("n", "n", "tm", "tn, n + 1", f"{table} + 1", f"1, {whole}", "n - 1"), False

    @contextmanager
    def pipeline(self, k, bounds, is_plain=False):
        """Only a plain loop is sure to run once, and all of each trip."""
        with ExitStack() as scopes:
            if not is_plain and self.rarely(0.08):
                outer = self.fresh("round")
                loop = self.pick("T.serial(2)", "T.serial(n - 1)", "T.Pipelined(2, num_stages=2)")
                scopes.enter_context(self.block(f"for {outer} in {loop}"))
            if not is_plain and self.rarely(0.04):
                scopes.enter_context(self.block(f"if not {self.condition()}"))
            if isinstance(self.threads, int) and self.threads > 128 and self.rarely(0.03):
                first = self.pick(0, 32, self.threads - 128)
                scopes.enter_context(self.block(f"if among({first}, {first + 128})"))
                self.is_whole_block = False
            scopes.enter_context(
                self.block(f"for {k} in T.Pipelined({bounds}, num_stages={self.stages})")
            )
            if not is_plain:
                self.leave(k)
                if self.rarely(0.1):
                    scopes.enter_context(self.block(f"if not {self.condition(k)}"))
            yield
            self.aside(0.05)
            self.leave(k)
        self.is_whole_block = True

    def leave(self, k):
        if self.rarely(0.03):
            self.leave_if(self.condition(k))

    def number_threads(self):
        """Gives a name for the thread's number, and its own element of a new tensor."""
        t, extents = self.fresh("t"), np.atleast_1d(self.threads)
        steps = np.cumprod([1, *extents[:-1]])
        index = " + ".join(f"T.get_thread_binding({d}) * {n}" for d, n in enumerate(steps))
        self.emit(f"{t} = {index}")
        axes = [*self.batches, *self.tiles, Axis(self.thread_count, t)]
        return t, self.window_of("Marks", axes, "int32").at()

    @contextmanager
    def ballast(self):
        """Fills shared memory as large tiles would, so that few blocks run at once."""
        name, (t, mark) = self.fresh("ballast"), self.number_threads()
        self.emit(f"{name}[{t} * 2] = {t} + tm")
        yield
        self.emit(f"{mark} += {name}[{t} * 2]")
        size = max(1024, (SHARED_BYTES - self.shared_bytes) // 4)
        self.declare(f"{name} = T.alloc_shared(({size},), 'int32')")

    def aside(self, probability):
        """Work of single threads, which must see neither the producer nor its barriers."""
        if not self.is_whole_block or not self.chance(probability):
            return
        count, (t, mark) = self.thread_count, self.number_threads()
        notes, last = self.tile("notes", (count,), "int32"), np.size(self.threads) - 1
        self.emit(
            *self.pick(
                [f"{mark} += {t} + T.get_thread_extent({last})"],
                [f"{notes}[{t}] = {t} + n", f"{mark} += {notes}[{count - 1} - {t}]"],
                [f"{notes}[{t}] = tm", "T.sync_threads()", f"{mark} += {notes}[{t} // 2]"],
                [f"{mark} += T.syncthreads_count({t} % 3 != 1)"],
                [f"T.atomic_add({self.tensor('Count', [2, 5], 'int32')}[1, {t} % 5], {t})"],
                ["T.sync_threads()"],
            )
        )

    def source(self, axes, dtype, k):
        """A window of a new input, which moves with `k` in one way or another."""
        axes = [self.shortened(self.shifted(axis)) for axis in axes]
        if self.rarely(0.1):
            dim = self.pick(0, 1)
            entry = f"{self.table}[{self.pick(k, f'{k} + tm', 'tm', f'tn * 7 + {k}')}]"
            origin = f"({entry} + 2) * {self.pick(16, 16, 32, 5)}"
            axes[dim] = axes[dim]._replace(origin=origin)
        pages = [Axis(3, f"{self.table}[{k}] % 4")] * self.rarely(0.04)
        return self.window("X", axes, dtype, self.batches * self.pick(0, 1) + pages)

    def fetch(self, axes, name, dtype, k):
        """The lines that fill a tile from a new input."""
        shape = tuple(axis.extent for axis in axes)
        window = self.source(axes, "float32" if self.rarely(0.02) else dtype, k)
        loop = f"for i, j in T.Parallel{shape}: {name}[i, j] ="
        if self.rarely(0.08):
            gathered = f"{self.table}[(i + {k}) % 64] * 3 + i"
            return [f"{loop} {window.at(self.pick('i', gathered, gathered), 'j')}"]
        if self.rarely(0.03) and all(isinstance(a.extent, int | None) for a in window.axes):
            return self.copy_in_halves(window, name, shape, is_load=True)
        hint = self.pick("disable_tma=True", "eviction_policy='evict_first'")
        return [f"T.copy({self.region(window)}, {name}{f', {hint}' * self.rarely(0.04)})"]

    def operand(self, axes, k, k_dim, is_invariant=False):
        """A matrix over `axes`, of which `k_dim` is K. It may emit lines before the loop."""
        is_a, has_any_major = k_dim == 1, self.bytes_of(self.dtype) == 2 or self.rarely(0.1)
        is_transposed = self.chance(0.2 if is_a else 0.5) if has_any_major else not is_a
        axes = axes[::-1] if is_transposed else axes
        shape = tuple(axis.extent for axis in axes)
        in_registers = self.chance(0.15) if is_a else self.rarely(0.02)
        scope = "fragment" if in_registers and self.chance(0.4) else "shared"
        name = self.tile("a" if is_a else "b", shape, self.dtype, scope, not is_invariant)
        load = self.fetch(axes, name, self.dtype, k)
        loop = f"for i, j in T.Parallel{shape}:"
        if not is_invariant and self.rarely(0.04):
            self.emit(f"T.fill({name}, 1)")
            load = [f"if not {self.condition(k)}: {load[0]}"] if "for" not in load[0] else load
        elif not is_invariant and self.rarely(0.03):
            self.emit(f"T.fill({name}, 1)")
            self.afterwards.append((name, shape))
        if self.rarely(0.06):
            load.append(f"{loop} {name}[i, j] = T.cast({name}[i, j], 'int32') % 3 - (i + j) % 2")
        if self.rarely(0.06):
            totals = self.tile("totals", shape[:1], self.sums, "fragment")
            self.emit(f"T.clear({totals})")
            load.append(f"T.reduce_sum({name}, {totals}, dim=1, clear=False)")
            self.afterwards.append((totals, shape[:1]))
        if in_registers or self.rarely(0.06):
            scope = "fragment" if in_registers else "shared"
            name, loaded = self.tile("copied", shape, self.dtype, scope), name
            decoded = f"{loop} {name}[i, j] = (T.cast({loaded}[i, j], 'int32') & 3) - 1"
            load.append(self.pick(f"T.copy({loaded}, {name})", decoded))
        return Operand(name, is_transposed, load)

    def gemm(self, a, b, c, clears=False):
        policy = f", T.GemmWarpPolicy.{self.policy}" if self.policy else ""
        options = f"{a.is_transposed}, {b.is_transposed}{policy}"
        shapes = [self.shapes[operand.name] for operand in (a, b)]
        half = shapes[0][not a.is_transposed] // 2
        if clears or not self.rarely(0.06):
            clear = f", clear_accum={clears}" * bool(clears)
            return self.emit(f"T.gemm({a.name}, {b.name}, {c}, {options}{clear})")
        step = self.fresh("half")
        parts = [[f"0:{size}" for size in shape] for shape in shapes]
        span = f"{step} * {half}:{step} * {half} + {half}"
        parts[0][not a.is_transposed] = parts[1][b.is_transposed] = span
        left, right = (f"{o.name}[{', '.join(p)}]" for o, p in zip((a, b), parts, strict=True))
        with self.block(f"for {step} in {self.pick('T.serial', 'T.unroll')}(2)"):
            self.emit(f"T.gemm({left}, {right}, {c}, {options})")

    def begin_loop(self):
        self.stages = self.pick(2, 3) if self.suits_clusters else self.pick(0, 1, 2, 2, 2, 3, 3, 4)
        self.policy = self.pick(None, None, "Square", "FullRow", "FullRow", "FullCol")

    def product(self):
        """One or two loops, each with one or two GEMMs, on one accumulator or two."""
        shape = self.m.extent, self.n.extent
        dtype = "float16" if self.dtype == "float16" and self.chance(0.1) else self.sums
        sums = [self.tile("c", shape, dtype, "fragment") for _ in range(self.pick(1, 1, 1, 1, 2))]
        unset, extent = list(sums), None
        for _ in range(self.pick(1, 1, 1, 1, 2)):
            self.begin_loop()
            k, depth = self.k_axis(self.pick(None, extent))
            extent, (bounds, has_trip) = depth.extent, self.loop_bounds(depth)
            is_plain = has_trip and self.chance(0.4)
            steps = []
            for c in sums * (2 if len(sums) == 1 and self.chance(0.15) else 1):
                if steps and self.chance(0.5):
                    a = steps[0][0]._replace(load=[])
                elif self.chance(0.1):
                    a = self.invariant([self.m, depth._replace(origin="tn * 16")])
                else:
                    a = self.operand([self.m, depth], k, 1)
                b = self.operand([depth, self.n], k, 0)
                clears = self.pick(f"{k} == 0", f"{k} == 0", True) if is_plain and c in unset else 0
                if c in unset:
                    unset.remove(c)
                    self.start(c, clears)
                steps.append((a, b, c, clears or (self.rarely(0.03) and self.condition(k))))
            with self.pipeline(k, bounds, is_plain):
                self.trip(steps, k)
            self.finish_loop()
            self.aside(0.05)
        if len(sums) == 2 and self.chance(0.6):
            self.each(shape, f"{sums[0]}[i, j] -= {sums.pop()}[i, j]")
        if dtype != "float16" and self.chance(0.1):
            sums.append(self.project(sums.pop()))
        for c in sums:
            self.epilogue(c)

    def start(self, c, is_cleared_later):
        if is_cleared_later:
            return
        loaded = self.chance(0.1) and self.window("C", [self.m, self.n], self.dtypes[c])
        self.emit(
            f"T.copy({loaded}, {c})"
            if loaded
            else self.pick(*[f"T.clear({c})"] * 5, f"T.fill({c}, n)")
        )

    def trip(self, steps, k):
        loads_first = self.chance(0.6)
        for a, b, *_ in steps * loads_first:
            self.emit(*self.pick(a.load + b.load, a.load + b.load, b.load + a.load))
        for a, b, c, clears in steps:
            self.emit(*(a.load + b.load) * (not loads_first))
            if not clears and self.rarely(0.04):
                with self.block(f"if not {self.condition(k)}"):
                    self.gemm(a, b, c)
            else:
                self.gemm(a, b, c, clears)
            if self.rarely(0.05):
                self.each(self.shapes[c], f"{c}[i, j] = {k} - {c}[i, j]")
            if self.rarely(0.03):
                self.store(c, [Axis(3, k)])

    def invariant(self, axes):
        """An A that is loaded once."""
        a = self.operand(axes, "n", 1, is_invariant=True)
        self.emit(*a.load)
        return a._replace(load=[])

    def weigh(self, scores, score):
        """Makes an A of small numbers, each of which depends on `score`."""
        shape = self.shapes[scores]
        bits = f"T.cast({score}, 'int32')"
        value = self.pick(f"{bits} % 7 - 3", f"T.exp2(T.cast({bits} & 3, 'float32'))")
        scope = self.pick("fragment", "fragment", "fragment", "shared")
        is_transposed = scope == "shared" and self.bytes_of(self.dtype) == 2 and self.chance(0.4)
        p = self.tile("p", shape[:: -1 if is_transposed else 1], self.dtype, scope)
        if is_transposed or self.chance(0.4):
            self.each(shape, f"{p}[{'j, i' if is_transposed else 'i, j'}] = {value}")
        else:
            self.each(shape, f"{scores}[i, j] = {value}")
            self.emit(f"T.copy({scores}, {p})")
        return Operand(p, is_transposed, [])

    def project(self, c):
        """A GEMM after the loop, whose A comes from the loop's result."""
        a = self.weigh(c, f"{c}[i, j]")
        b = self.operand([Axis(self.n.extent, 0, self.n.extent), self.n], "n", 0, is_invariant=True)
        result = self.tile("c", self.shapes[c], self.sums, "fragment")
        self.emit(*b.load)
        self.gemm(a, b, result, True)
        self.finish_loop()
        return result

    def attention(self):
        """The shape of an online softmax, in whole numbers. The old sum only changes its sign."""
        self.begin_loop()
        rows, head = (
            self.m.extent,
            self.pick(32, 64, 64, 128) // self.pick(1, self.bytes_of(self.dtype)),
        )
        k, keys = self.k_axis(self.pick(32, 32, 64, 64, 128, 96))
        heads = Axis(head, 0, head)
        q = self.invariant([self.m, heads])
        key, value = self.operand([heads, keys], k, 0), self.operand([keys, self.n], k, 0)
        s = self.tile("s", (rows, keys.extent), self.sums, "fragment")
        o = self.tile("o", (rows, self.n.extent), self.sums, "fragment")
        peak, old, total, part = (
            self.tile(stem, (rows,), self.sums, "fragment")
            for stem in ("peak", "old", "total", "part")
        )
        self.emit(f"T.clear({o})", f"T.clear({total})", f"T.fill({peak}, -999)")
        loads_first, has_softmax = self.chance(0.3), self.chance(0.85)
        sign = f"T.if_then_else({peak}[i] > {old}[i], -1, 1)"
        with self.pipeline(k, self.loop_bounds(keys)[0]):
            self.emit(*key.load, *value.load * loads_first)
            mask = f"T.if_then_else({self.m.origin} + i >= {keys.origin} + j, 0, -50)"
            start = self.pick(
                None, f"T.clear({s})", f"for i, j in T.Parallel{self.shapes[s]}: {s}[i, j] = {mask}"
            )
            self.emit(*[start] * bool(start))
            self.gemm(q, key, s, not start)
            if has_softmax:
                self.emit(
                    f"T.copy({peak}, {old})", f"T.reduce_max({s}, {peak}, dim=1, clear=False)"
                )
            p = self.weigh(s, f"{s}[i, j] - {peak}[i]")
            if has_softmax:
                self.emit(f"T.reduce_sum({s}, {part}, dim=1)")
                self.each((rows,), f"{total}[i] = {total}[i] * {sign} + {part}[i]")
                self.each(self.shapes[o], f"{o}[i, j] *= {sign}")
            self.emit(*value.load * (not loads_first))
            self.gemm(p, value, o)
        self.afterwards.append((total, (rows,)))
        self.finish_loop()
        self.each(self.shapes[o], f"{o}[i, j] += {peak}[i] * {int(has_softmax)}")
        self.epilogue(o)

    def stream(self):
        """Threads read what the loop loads, and may store it in each trip."""
        self.begin_loop()
        k, shape = self.fresh("k"), (self.m.extent, self.n.extent)
        x = self.tile("x", shape, self.dtype, is_staged=True)
        c = self.tile("c", shape, self.sums, "fragment")
        window = self.window("X", map(self.shifted, [self.m, self.n]), self.dtype, [Axis(4, k)])
        self.emit(f"T.clear({c})")
        with self.pipeline(k, self.pick(1, 3, 5, "n", "n + 1")):
            self.emit(f"T.{self.pick('copy', 'copy', 'async_copy')}({self.region(window)}, {x})")
            i = self.pick("i", "i", f"{shape[0] - 1} - i")
            self.each(shape, f"{c}[i, j] += T.cast({x}[{i}, j], '{self.sums}') * ({k} + 1)")
            if self.chance(0.4):
                self.store(self.pick(x, c), [Axis(4, k)])
        self.finish_loop()
        self.epilogue(c)

    def finish_loop(self):
        """Stores what the loop left beside its sums, and offers its tiles for reuse."""
        for name, shape in self.afterwards:
            axes = [*self.batches, *self.tiles, *(Axis(size, 0, size) for size in shape)]
            self.emit(f"T.copy({name}, {self.window_of('Left', axes, self.dtypes[name])})")
        self.afterwards = []
        self.spare = list(self.shared)
