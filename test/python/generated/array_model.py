"""Runs the text of a random program in NumPy, with all of a parallel loop's iterations at once.

A thread's index is an array too. Values are whole numbers, rounded as their dtype rounds them.
"""

import contextlib
import itertools
import operator
import re
from functools import partialmethod
from types import SimpleNamespace

import ml_dtypes
import numpy as np
from plain_python import wrap

#: What a tile holds until it is written.
UNSET = -(2**62)


def convert(values, dtype):
    if "float" not in dtype:
        return wrap(values, dtype)
    most = float(ml_dtypes.finfo(dtype).max)
    return np.clip(values, -most, most).astype(dtype).astype(np.int64)


class Point(int):
    """What was read and from where, since that may be the origin of a copy."""

    def __new__(cls, array, at):
        self = super().__new__(cls, Region(array, at).read())
        self.array, self.at = array, at
        return self


class Region:
    """Elements of an array, under the bounds rule. Each index is an array or a number."""

    def __init__(self, array, at):
        at = np.broadcast_arrays(*at)
        tests = [(each >= 0) & (each < n) for each, n in zip(at, array.data.shape, strict=True)]
        self.array, self.inside = array, np.all(tests, axis=0)
        self.at = tuple(each[self.inside] for each in at)

    @classmethod
    def of_slices(cls, array, at):
        spans = [np.arange(each.start, each.stop) for each in at if isinstance(each, slice)]
        grid = iter(np.ix_(*spans))
        return cls(array, [next(grid) if isinstance(each, slice) else each for each in at])

    @classmethod
    def of(cls, side, other=None):
        """A point takes the extents of `other` in its trailing dimensions."""
        if isinstance(side, Array):
            return cls(side, np.indices(side.data.shape))
        if isinstance(side, Point):
            steps = np.indices(cls.of(other).inside.shape)
            return cls(side.array, map(operator.add, side.at, [*[0] * 6, *steps][-len(side.at) :]))
        return side

    def read(self):
        values = np.zeros(self.inside.shape, np.int64)
        values[self.inside] = self.array.data[self.at]
        assert not (values == UNSET).any(), "a tile is read where it is not set"
        return values

    def select(self, values):
        return convert(np.broadcast_to(values, self.inside.shape)[self.inside], self.array.dtype)

    def write(self, values):
        self.array.data[self.at] = self.select(values)


class Array:
    def __init__(self, data, dtype):
        self.data, self.dtype = data, dtype

    def __getitem__(self, at):
        at = at if isinstance(at, tuple) else (at,)
        if any(isinstance(each, slice) for each in at):
            return Region.of_slices(self, at)
        return Region(self, at).read() if any(map(np.ndim, at)) else Point(self, at)

    def __setitem__(self, at, values):
        Region(self, at if isinstance(at, tuple) else (at,)).write(values)


class Target:
    """An array as the first argument of an atomic, which names elements and does not read them."""

    def __init__(self, array):
        self.array = array

    def __getitem__(self, at):
        return Region.of_slices(self.array, at)


def read(side, other=None):
    return Region.of(side, other).read()


class Return(Exception):
    """All the threads of a block leave."""


class Block:
    """The language, for a whole block."""

    max, min, if_then_else = map(staticmethod, (np.maximum, np.minimum, np.where))
    cast, serial, unroll = staticmethod(convert), range, range
    GemmWarpPolicy = SimpleNamespace(Square=0, FullRow=1, FullCol=2)

    def __init__(self, threads):
        self.threads = np.atleast_1d(threads)

    def get_thread_binding(self, dim=0):
        return np.unravel_index(np.arange(self.threads.prod()), self.threads, order="F")[dim]

    def get_thread_extent(self, dim=0):
        return self.threads[dim]

    def syncthreads_count(self, conditions):
        return np.count_nonzero(conditions)

    def sync_threads(self):
        """Each statement ends before the next begins."""

    def use_swizzle(self, panel_size, order):
        """Blocks are independent."""

    def thread_return(self):
        raise Return

    def ceildiv(self, a, b):
        return -(-a // b)

    def exp2(self, exponents):
        return 1 << exponents

    def alloc_shared(self, shape, dtype):
        return Array(np.full(shape, UNSET), dtype)

    alloc_fragment = alloc_shared

    def Pipelined(self, *bounds, num_stages):
        return range(*bounds)

    def Persistent(self, domain, blocks, block):
        return list(itertools.product(*map(range, domain)))[block::blocks]

    def Parallel(self, *extents):
        return [np.indices(extents) if len(extents) > 1 else np.arange(*extents)]

    def fill(self, tile, value):
        Region.of(tile).write(value)

    clear = partialmethod(fill, value=0)

    def copy(self, source, dest, **hints):
        """A tile may be longer than the slice on the other side."""
        values, region = read(source, dest), Region.of(dest, source)
        fitted = np.zeros(region.inside.shape, np.int64)
        common = tuple(map(slice, np.minimum(values.shape, fitted.shape)))
        fitted[common] = values[common]
        region.write(fitted)

    async_copy = copy

    def transpose(self, source, dest):
        Region.of(dest).write(read(source).T)

    def atomic_add(self, dest, values):
        values = read(values) if isinstance(values, Array) else values
        np.add.at(dest.array.data, dest.at, dest.select(values))

    def reduce(self, combine, source, out, dim, clear=True):
        result = combine.reduce(read(source), axis=dim)
        Region.of(out).write(result if clear else combine(read(out), result))

    reduce_sum = partialmethod(reduce, np.add)
    reduce_max = partialmethod(reduce, np.maximum)

    def gemm(self, a, b, c, transpose_A, transpose_B, policy=0, clear_accum=False):
        a, b = read(a).T if transpose_A else read(a), read(b).T if transpose_B else read(b)
        product = (a.astype(float) @ b.astype(float)).astype(np.int64)
        Region.of(c).write(product + (0 if clear_accum else read(c)))


def run(program, tensors, n, in_place=False):
    """The contents of `tensors` after the program. `in_place` passes two of them as one."""
    contents = {name: tensor.astype(np.int64) for name, tensor in tensors.items()}
    if in_place:
        source, dest = program.in_place
        contents[dest] = contents[source]
    scope = {name: Array(data, program.inputs[name][1]) for name, data in contents.items()}
    scope |= program.sizes | {"n": n, "among": lambda first, last: True, "Target": Target}
    scope["T"] = Block(program.threads)
    text = re.sub(r"(?<=atomic_add\()\w+", r"Target(\g<0>)", "\n".join(program.lines))
    body = compile(text, "the program", "exec")
    names = re.findall(r"\w+", program.block_names)
    for block in np.ndindex(eval(f"({program.blocks},)", scope)):
        with contextlib.suppress(Return):
            exec(body, scope | dict(zip(names, block, strict=True)))
    return contents
