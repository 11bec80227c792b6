"""Random elementwise kernels on grids that fill a GPU, where the compiler weighs costs anew."""

from program_writer import DTYPES, NEEDED, Writer


class GridProgram(Writer):
    """An iteration touches only its own elements, so the model runs all of them at once."""

    is_elementwise = True

    def __init__(self, seed):
        super().__init__(seed)
        self.threads = self.pick(64, 96, 128, 128, 128, 256, 256, 1024, 100)
        size = self.pick(128, 256, 384, 1000, 1024, 1024, 2048, 4096)
        count = self.pick(1 << 17, 1 << 17, 1 << 18, 150_000, (1 << 17) + 1, (1 << 17) - 3)
        self.blocks = -(-count // size)
        if self.chance(0.6):
            shape = (count,)
            self.tile, self.names, self.at = (size,), "i", f"bx * {size} + i"
        else:
            rows = self.pick(1, 2, 8)
            shape = (self.blocks * rows - self.pick(0, 1), size // rows - self.pick(0, 0, 2))
            self.tile, self.names, self.at = (rows, size // rows), "i, j", f"bx * {rows} + i, j"
        dtype = self.pick(*DTYPES)
        self.inputs = {"A": (shape, dtype), "B": (shape, self.pick(dtype, *DTYPES))}
        self.outputs = {"C": (shape, dtype), "D": (shape, self.pick(dtype, *DTYPES))}
        self.allocated = ["C"] * self.chance(0.4)
        self.in_place = ("A", "C")

        self.elements = [f"{name}[{self.at}]" for name in "AB"]
        if self.chance(0.3):
            scope = self.pick("fragment", "fragment", "shared")
            self.emit(f"a = T.alloc_{scope}({self.tile}, '{dtype}')")
            with self.block(f"for {self.names} in T.Parallel{self.tile}"):
                self.emit(f"a[{self.names}] = A[{self.at}]")
            self.elements[0] = f"a[{self.names}]"
        self.prologue = len(self.lines)
        names = [*self.random.sample("BD", self.pick(0, 0, 1, 2)), "C"]
        for group in self.pick([names], [[name] for name in names]):
            with self.block(f"for {self.names} in T.Parallel{self.tile}", NEEDED):
                for name in group:
                    value = self.small_in(self.pick(dtype, "float32"), self.element)
                    self.emit(f"{name}[{self.at}] = {value}{NEEDED}")

    def element(self):
        return self.pick(*self.elements, *self.elements, "n", "bx % 5")
