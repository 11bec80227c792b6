"""Runs the text of a random program as plain Python, with a generator for each thread."""

import itertools
import operator
import re
from functools import partialmethod
from types import SimpleNamespace

import numpy as np
from program_writer import BLOCKS


class Element(int):
    """What was read and from where, since that may be the origin of a copy or an atomic's place."""

    def __new__(cls, buffer, at):
        self = super().__new__(cls, buffer.data[at] if buffer.holds(at) else 0)
        self.buffer, self.at = buffer, at
        return self


class Buffer:
    """Whole numbers under the bounds rule."""

    def __init__(self, data):
        self.data = np.asarray(data, np.int64)

    def holds(self, at):
        return min(at) >= 0 and all(map(operator.lt, at, self.data.shape))

    def __getitem__(self, at):
        at = at if isinstance(at, tuple) else (at,)
        return self.window(at) if isinstance(at[0], slice) else Element(self, at)

    def window(self, slices):
        """It shares this buffer's elements, unless it reaches past them and so is only read."""
        beyond = [(0, max(0, s.stop - n)) for s, n in zip(slices, self.data.shape, strict=True)]
        return Buffer((np.pad(self.data, beyond) if np.any(beyond) else self.data)[slices])

    def __setitem__(self, at, value):
        if self.holds(at if isinstance(at, tuple) else (at,)):
            self.data[at] = value


class Thread:
    """The language, as one thread sees it. The first thread alone does what a block does once."""

    int32, min, max, abs, serial = int, min, max, abs, range
    GemmWarpPolicy = SimpleNamespace(Square=0, FullRow=1, FullCol=2)

    def __init__(self, index, block):
        self.index, self.block, self.allocations = index, block, itertools.count()

    def get_thread_binding(self):
        return self.index

    def cast(self, value, dtype):
        return int(value)

    def clamp(self, value, low, high):
        return min(max(value, low), high)

    def if_then_else(self, condition, value, otherwise):
        return value if condition else otherwise

    def alloc_var(self, dtype, init):
        return init

    def alloc_local(self, shape, dtype):
        return Buffer(np.zeros(shape))

    def alloc_shared(self, shape, dtype):
        return self.block.setdefault(next(self.allocations), Buffer(np.zeros(shape)))

    alloc_fragment = alloc_shared

    def Pipelined(self, *bounds, num_stages=0):
        return range(*bounds)

    def Parallel(self, *extents):
        if self.index > 0:
            return []
        return range(*extents) if len(extents) == 1 else itertools.product(*map(range, extents))

    def atomic_add(self, element, value):
        element.buffer[element.at] = element + value

    def fill(self, tile, value):
        tile.data[...] = value

    def copy(self, source, dest):
        shape = (dest if isinstance(dest, Buffer) else source).data.shape

        def locate(side):
            """The array, and the index of each element that is in it, with a mask of those."""
            data, origin = (
                (side.data, ()) if isinstance(side, Buffer) else (side.buffer.data, side.at)
            )
            steps = [0] * (data.ndim - len(shape)) + list(np.indices(shape))
            at = np.array(np.broadcast_arrays(*steps)).T + (origin or 0)
            inside = ((at >= 0) & (at < data.shape)).all(axis=-1)
            return data, tuple(at[inside].T), inside

        (data, at, inside), values = locate(source), np.zeros(shape[::-1], np.int64)
        values[inside] = data[at]
        data, at, inside = locate(dest)
        data[at] = values[inside]

    def reshape(self, tile, shape):
        return Buffer(tile.data.reshape(shape).copy())

    def reduce(self, prepare, combine, source, out, dim, clear):
        result = combine.reduce(prepare(source.data), axis=dim)
        out.data = result if clear else combine(out.data, result)

    reduce_sum = partialmethod(reduce, np.asarray, np.add)
    reduce_max = partialmethod(reduce, np.asarray, np.maximum)
    reduce_min = partialmethod(reduce, np.asarray, np.minimum)
    reduce_absmax = partialmethod(reduce, np.abs, np.maximum)

    def cumsum(self, source, dest, dim, reverse):
        flipped = (dim,) if reverse else ()
        dest.data = np.flip(np.flip(source.data, flipped).cumsum(dim), flipped)

    def gemm(self, a, b, c, transpose_A=False, transpose_B=False, policy=0, clear_accum=False):
        product = (a.data.T if transpose_A else a.data) @ (b.data.T if transpose_B else b.data)
        c.data = product + (0 if clear_accum else c.data)

    def shuffle(self, kind, value, lane, width):
        self.block["sent", self.index] = value
        yield
        first = self.index - self.index % width
        sources = {"xor": self.index ^ lane, "up": self.index - lane, "down": self.index + lane}
        source = sources.get(kind, first + lane % width)
        return self.block["sent", source if first <= source < first + width else self.index]


def run(program, tensors, n):
    """The contents of `tensors` after the program."""
    text = "\n    ".join(["def thread(T, bx):", *program.lines, "yield"])
    text = re.sub(r"= T\.shfl_(\w+)\(", r"= yield from T.shuffle('\1', ", text)
    buffers = {name: Buffer(tensor.astype(np.int64)) for name, tensor in tensors.items()}
    scope = {**buffers, "n": n, "among": lambda first, last: True}
    exec(text, scope)
    for bx in range(BLOCKS):
        block = {}
        threads = [
            scope["thread"](Thread(index, block), bx) for index in range(program.modelled_threads)
        ]
        for _ in zip(*threads, strict=True):
            pass
    return {name: buffer.data for name, buffer in buffers.items()}
