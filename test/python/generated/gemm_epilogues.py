"""Writes the tiles of a random GEMM kernel, and the ways in which its results reach tensors."""

import numpy as np
from tensor_windows import Axis, Window, WindowWriter

RESULTS = ["float16", "float16", "float16", "bfloat16", "bfloat16", "float32", "float32"]


class EpilogueWriter(WindowWriter):
    """A subclass sets the result's axes `m` and `n`, and any further `batches` of tiles."""

    def __init__(self, seed):
        super().__init__(seed)
        self.shapes, self.dtypes = {}, {}
        #: The shared tiles, and those of them whose values are dead.
        self.shared, self.spare = [], []
        #: The tiles to store once the loop has ended.
        self.afterwards = []
        self.stages, self.shared_bytes, self.registers = 0, 0, 0
        self.is_whole_block = True

    def bytes_of(self, dtype):
        return np.dtype(dtype).itemsize

    def declare(self, line):
        self.lines.insert(self.prologue, line)
        self.prologue += 1

    def tile(self, stem, shape, dtype, scope="shared", is_staged=False):
        size = int(np.prod(shape)) * self.bytes_of(dtype)
        if scope == "fragment":
            self.registers += size // 4 // self.thread_count
        else:
            self.shared_bytes += size * max(1, self.stages * is_staged)
            for name in self.spare:
                if (self.shapes[name], self.dtypes[name]) == (shape, dtype) and self.chance(0.6):
                    self.spare.remove(name)
                    return name
        name = self.fresh(stem)
        self.shapes[name], self.dtypes[name] = shape, dtype
        self.shared += [name] * (scope == "shared")
        self.declare(f"{name} = T.alloc_{scope}({shape}, '{dtype}')")
        return name

    def window_of(self, stem, axes, dtype):
        """A new tensor with exactly these dimensions."""
        return Window(self.tensor(stem, [axis.size for axis in axes], dtype), axes)

    def each(self, shape, statement):
        self.emit(f"for {'i, j' if len(shape) == 2 else 'i'} in T.Parallel{shape}: {statement}")

    def copy_in_halves(self, window, name, shape, is_load):
        cut, lines = self.pick(0, 1), []
        dim = [dim for dim, axis in enumerate(window.axes) if axis.extent][cut]
        half = shape[cut] // 2
        for start in (0, half):
            axes, spans = list(window.axes), [f"0:{size}" for size in shape]
            axes[dim] = Axis(axes[dim].size, f"{axes[dim].origin} + {start}", half)
            spans[cut] = f"{start}:{start + half}"
            sides = [window._replace(axes=axes), f"{name}[{', '.join(spans)}]"]
            lines.append("T.copy({}, {})".format(*sides[:: 1 if is_load else -1]))
        return lines

    def epilogue(self, c):
        shape, dtype = self.shapes[c], self.dtypes[c]
        if self.chance(0.2):
            bias = self.window_of("Bias", [Axis(2, 1), self.n], dtype).at("j")
            self.each(shape, f"{c}[i, j] = T.max({c}[i, j] + {bias}, -40)")
        if self.chance(0.08):
            peaks = self.tile("peaks", shape[:1], dtype, "fragment")
            self.emit(f"T.reduce_max({c}, {peaks}, dim=1)")
            self.each(shape, f"{c}[i, j] -= {peaks}[i]")
        ways = [self.store] * 7 + [self.store_transposed, self.accumulate, self.add_residual]
        for _ in range(self.pick(*[1] * 7, 2)):
            self.pick(*ways)(c)

    def result_dtype(self, c):
        if self.rarely(0.04):
            return "int8" if self.dtypes[c] == "int32" else "float8_e4m3fn"
        return self.pick(*RESULTS, *[self.dtypes[c]] * 3)

    def put(self, c, window, dtype):
        """Copies a tile to a window, directly or through a shared tile."""
        shape, is_whole = self.shapes[c], all(isinstance(a.extent, int | None) for a in window.axes)
        if self.chance(0.45):
            c, source = self.tile("staged", shape, dtype), c
            self.emit(f"T.copy({source}, {c})")
            if self.rarely(0.1):
                self.each(
                    shape, f"{c}[i, j] = T.if_then_else(i == j, tm, T.cast({c}[i, j], 'int32'))"
                )
        if is_whole and self.chance(0.2):
            self.each(shape, f"{window.at('i', 'j')} = {c}[i, j]")
        elif is_whole and self.rarely(0.06):
            self.emit(*self.copy_in_halves(window, c, shape, is_load=False))
        else:
            self.emit(f"T.copy({c}, {self.region(window)})")

    def store(self, c, indices=()):
        dtype, shape = self.result_dtype(c), self.shapes[c]
        axes = [self.shortened(self.shifted(axis)) for axis in (self.m, self.n)]
        window = self.window("Y", axes, dtype, [*self.batches, *indices])
        if self.rarely(0.04):
            self.emit(f"T.fill({window}, 5)")
        if self.rarely(0.05):
            with self.block(f"if not {self.condition()}"):
                self.put(c, window, dtype)
        else:
            self.put(c, window, dtype)
        if not self.rarely(0.12):
            return
        # The block comes back to what it has stored.
        other = self.window("Z", [self.m, self.n], dtype, [*self.batches, *indices])
        way = self.pick("element", "tile", "again", "overwrite")
        if way == "element":
            self.each(shape, f"{other.at('i', 'j')} = {window.at(f'{shape[0] - 1} - i', 'j')}")
        elif way == "tile":
            again = self.tile("again", shape, dtype)
            self.emit(f"T.copy({window}, {again})", f"T.copy({again}, {other})")
        elif way == "again":
            again = self.tile("again", shape, dtype, "fragment")
            self.emit(f"T.copy({other}, {again})")
            self.put(again, window, dtype)
        else:
            self.each(shape[:1], f"{window.at('i', 1)} = i % 7")

    def store_transposed(self, c):
        dtype, shape = self.result_dtype(c), self.shapes[c]
        window = self.window("Y", [self.n, self.m], dtype, self.batches)
        if self.chance(0.3):
            return self.each(shape, f"{window.at('j', 'i')} = {c}[i, j]")
        staged = self.tile("staged", shape[::-1], dtype)
        if self.chance(0.5):
            self.each(shape, f"{staged}[j, i] = {c}[i, j]")
        else:
            self.emit(f"T.transpose({c}, {staged})")
        self.emit(f"T.copy({staged}, {self.region(window)})")

    def accumulate(self, c):
        """Several blocks may add to one window, as in a split K."""
        columns = self.pick(self.n, self.n._replace(origin=0))
        window = self.window("Sums", [self.shifted(self.m), columns], self.sums)
        if self.chance(0.4):
            return self.each(self.shapes[c], f"T.atomic_add({window.at('i', 'j')}, {c}[i, j])")
        if self.chance(0.4):
            c, source = self.tile("staged", self.shapes[c], self.sums), c
            self.emit(f"T.copy({source}, {c})")
        self.emit(f"T.atomic_add({window}, {c})")

    def add_residual(self, c):
        """From the result's own tensor, or from another that one call passes in its place."""
        dtype, shape = self.pick(*RESULTS), self.shapes[c]
        window = residual = self.window("Y", [self.m, self.n], dtype, self.batches)
        if self.chance(0.5):
            residual = window._replace(name=self.fresh("Residual"))
            self.inputs[residual.name] = self.inputs[window.name]
            self.storage[residual.name] = self.storage[window.name]
            self.in_place = residual.name, window.name
        element = residual.at("i", "j")
        if self.chance(0.6):
            old = self.tile("old", shape, dtype, self.pick("shared", "shared", "fragment"))
            self.emit(f"T.{self.pick('copy', 'async_copy')}({self.region(residual)}, {old})")
            element = f"{old}[i, j]"
        self.each(shape, f"{c}[i, j] += T.cast({element}, '{self.dtypes[c]}')")
        self.put(c, window, dtype)
