"""Runs the text of a random program as plain Python, with a generator for each thread."""

import itertools
import operator
import re
from functools import partialmethod
from types import SimpleNamespace

import numpy as np

_NARROW = {f"int{bits}": (-(2**bits) // 2, 2**bits) for bits in (4, 8, 16)}
_NARROW |= {f"uint{bits}": (0, 2**bits) for bits in (4, 8)}


def wrap(value, dtype):
    """What a narrow integer makes of a number, or of an array. The other dtypes hold them all."""
    least, count = _NARROW.get(dtype, (0, 0))
    return (value - least) % count + least if count else value


class Element(int):
    """What was read and from where, since that may be the origin of a copy or an atomic's place."""

    def __new__(cls, buffer, at):
        self = super().__new__(cls, buffer.data[at] if buffer.holds(at) else 0)
        self.buffer, self.at = buffer, at
        Buffer.misses += not buffer.holds(at)
        return self


class Buffer:
    """Whole numbers under the bounds rule."""

    #: The reads outside a buffer since the latest atomic began.
    misses = 0

    def __init__(self, data, dtype="int64"):
        self.data, self.dtype = np.asarray(data, np.int64), dtype

    def holds(self, at):
        return min(at) >= 0 and all(map(operator.lt, at, self.data.shape))

    def __getitem__(self, at):
        at = at if isinstance(at, tuple) else (at,)
        return self.window(at) if isinstance(at[0], slice) else Element(self, at)

    def window(self, slices):
        """It shares this buffer's elements, unless it reaches past them and so is only read."""
        beyond = [(0, max(0, s.stop - n)) for s, n in zip(slices, self.data.shape, strict=True)]
        data = np.pad(self.data, beyond) if np.any(beyond) else self.data
        return Buffer(data[slices], self.dtype)

    def __setitem__(self, at, value):
        if self.holds(at if isinstance(at, tuple) else (at,)):
            self.data[at] = wrap(value, self.dtype)


class Thread:
    """The language, as one thread sees it. The first thread alone does what a block does once."""

    int32, min, max, abs, serial, unroll = int, min, max, abs, range, range
    GemmWarpPolicy = SimpleNamespace(Square=0, FullRow=1, FullCol=2)

    def __init__(self, index, block):
        self.index, self.block, self.allocations = index, block, itertools.count()

    def get_thread_binding(self):
        return self.index

    def sync_threads(self):
        """The program has a `yield` beside it."""

    def cast(self, value, dtype):
        return wrap(int(value), dtype)

    def clamp(self, value, low, high):
        return min(max(value, low), high)

    def if_then_else(self, condition, value, otherwise):
        return value if condition else otherwise

    def alloc_var(self, dtype, init):
        return init

    def alloc_local(self, shape, dtype):
        return Buffer(np.zeros(shape))

    def alloc_shared(self, shape, dtype):
        return self.block.setdefault(next(self.allocations), Buffer(np.zeros(shape), dtype))

    alloc_fragment = alloc_shared

    def Pipelined(self, *bounds, num_stages=0):
        return range(*bounds)

    def Parallel(self, *extents):
        if self.index > 0:
            return []
        return range(*extents) if len(extents) == 1 else itertools.product(*map(range, extents))

    def begin_atomic(self):
        Buffer.misses = 0
        return self

    def atomic(self, combine, element, value, return_prev=False):
        if Buffer.misses:
            return 0
        element.buffer[element.at] = combine(element, value)
        return int(element)

    atomic_add = partialmethod(atomic, operator.add)
    atomic_max = partialmethod(atomic, max)
    atomic_min = partialmethod(atomic, min)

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
        data[at] = wrap(values[inside], getattr(dest, "buffer", dest).dtype)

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


class Elements:
    """A tensor whose indices are arrays, under the bounds rule."""

    def __init__(self, data):
        self.data = data

    def locate(self, at):
        at = np.broadcast_arrays(*(at if isinstance(at, tuple) else (at,)))
        inside = np.all([each < size for each, size in zip(at, self.data.shape, strict=True)], 0)
        return tuple(each * inside for each in at), inside

    def __getitem__(self, at):
        at, inside = self.locate(at)
        return self.data[at] * inside

    def __setitem__(self, at, value):
        at, inside = self.locate(at)
        self.data[tuple(each[inside] for each in at)] = np.broadcast_to(value, inside.shape)[inside]


class OwnElement:
    """A tile of which each iteration touches only its own element."""

    def __getitem__(self, at):
        return self.value

    def __setitem__(self, at, value):
        self.value = value


class Grid:
    """The language, for all the iterations of all the blocks of an elementwise kernel at once."""

    abs, max, clamp, if_then_else = map(staticmethod, (np.abs, np.maximum, np.clip, np.where))

    def cast(self, value, dtype):
        return value

    def alloc_fragment(self, shape, dtype):
        return OwnElement()

    alloc_shared = alloc_fragment

    def Parallel(self, *extents):
        indices = np.indices(extents).reshape(len(extents), -1)
        return [indices[0] if len(extents) == 1 else indices]


def run_elementwise(program, scope):
    exec("\n".join(program.lines), {**scope, "T": Grid(), "bx": np.arange(program.blocks)[:, None]})


def run_threads(program, scope):
    text = "\n    ".join(["def thread(T, bx):", *program.lines, "yield 'end'"])
    text = re.sub(r"= T\.shfl_(\w+)\(", r"= yield from T.shuffle('\1', ", text)
    text = text.replace("T.atomic_", "T.begin_atomic().atomic_")
    exec(text.replace("T.sync_grid()", "yield 'end'"), scope)
    blocks = []
    for bx in range(program.blocks):
        tiles = {}
        threads = (Thread(index, tiles) for index in range(program.modelled_threads))
        blocks.append(zip(*(scope["thread"](thread, bx) for thread in threads), strict=True))
    for _ in range(1 + text.count("T.sync_grid()")):
        for steps in blocks:
            next(step for step in steps if "end" in step)


def run(program, tensors, n, in_place=False):
    """The contents of `tensors` after the program. `in_place` passes two of them as one."""
    contents = {name: tensor.astype(np.int64) for name, tensor in tensors.items()}
    if in_place:
        source, dest = program.in_place
        contents[dest] = contents[source]
    scope = {"n": n, "among": lambda first, last: True}
    for name, (shape, dtype) in (program.inputs | program.outputs | program.workspace).items():
        data = contents.get(name, np.zeros(shape, np.int64))
        scope[name] = Elements(data) if program.is_elementwise else Buffer(data, dtype)
    (run_elementwise if program.is_elementwise else run_threads)(program, scope)
    return contents
