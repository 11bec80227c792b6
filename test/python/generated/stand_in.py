"""Runs a kernel's whole file as plain Python, with NumPy arrays and a stand-in for `T`.

Python itself decides the order of evaluation, and what names, lists and calls mean. One thing is
spelled out for it, since it cannot overload `=`: a name such as `v1` is a variable or a `T.Ref`.
"""

import contextlib
import itertools
import operator
import re
from functools import partialmethod

import ml_dtypes
import numpy as np


def convert(values, dtype):
    """What a store or a cast makes of a number, or of an array."""
    values = np.asarray(values)
    if values.dtype.kind not in "iub":
        values = values.astype(np.float32)
    if "int" in dtype and values.dtype.kind == "f":
        values = np.clip(np.trunc(values.astype(float)), np.iinfo(dtype).min, np.iinfo(dtype).max)
    elif dtype.startswith("float8"):
        limit = float(ml_dtypes.finfo(dtype).max)
        values = np.clip(values, -limit, limit)
    return values.astype(dtype)


class Integer(np.int32):
    """What was read. Its `cell` is where from, for an atomic or a `T.Ref`."""


class Real(np.float32):
    """The same for a float."""


class Tensor:
    def __init__(self, data):
        self.data = data

    def __getitem__(self, at):
        part = self.data[at]
        if isinstance(part, np.ndarray):
            return Tensor(part)
        element = (Integer if part.dtype.kind in "iu" else Real)(part)
        element.cell = Tensor(self.data[(*np.index_exp[at], None)])
        return element

    def __setitem__(self, at, value):
        self.data[at] = convert(value, self.data.dtype.name)


class Language:
    """`T`, for one thread of one block."""

    min, max, abs, serial, unroll, Parallel = min, max, abs, range, range, range
    sqrt, Ref = np.sqrt, None
    block = thread = 0

    def prim_func(self, function):
        return function

    macro = prim_func

    def Tensor(self, *type):
        """Only annotates."""

    dynamic = Tensor

    def Kernel(self, blocks, threads):
        return contextlib.nullcontext(self.block)

    def Pipelined(self, *bounds, num_stages):
        return range(*bounds)

    def ceildiv(self, a, b):
        return -(-a // b)

    def get_thread_binding(self):
        return self.thread

    def alloc_shared(self, shape, dtype):
        return Tensor(np.zeros(shape, dtype))

    alloc_fragment = alloc_local = alloc_shared

    def alloc_var(self, dtype, init=0):
        return Tensor(convert([init], dtype))[0]

    def cast(self, value, dtype):
        return self.alloc_var(dtype, value)

    int32 = partialmethod(cast, dtype="int32")
    float32 = partialmethod(cast, dtype="float32")

    def clamp(self, value, low, high):
        return np.clip(value, low, high)

    def if_then_else(self, condition, value, otherwise):
        return value if condition else otherwise

    def atomic(self, combine, element, value, return_prev=False):
        old = element.cell[0]
        element.cell[0] = combine(old, value)
        return old

    atomic_add = partialmethod(atomic, operator.add)
    atomic_max = partialmethod(atomic, max)
    atomic_min = partialmethod(atomic, min)

    def reduce(self, combine, source, out, dim):
        out[...] = combine(source.data.astype(np.float32), axis=dim)

    reduce_sum = partialmethod(reduce, np.sum)
    reduce_max = partialmethod(reduce, np.max)
    reduce_absmax = partialmethod(reduce, lambda values, axis: np.abs(values).max(axis))

    def fill(self, tile, value):
        tile[...] = value

    def copy(self, source, dest):
        values = source.data[: len(dest.data)].copy()
        dest[...] = 0
        dest[: len(values)] = values


@np.errstate(over="ignore")
def run(program, text, tensors, n):
    """The contents of `tensors` after the program, whose file is `text`."""
    types = program.inputs | program.outputs
    arrays = {name: tensors[name].astype(dtype) for name, (_, dtype) in types.items()}
    text = re.sub(r"\bv\d+\b(?! = T\.alloc_var|: T\.Ref)", r"\g<0>.cell[0]", text)
    scope = {"T": (language := Language())}
    exec(text.removeprefix("import tile.language as T"), scope)
    turns = itertools.product(range(program.blocks), range(program.modelled_threads))
    for language.block, language.thread in turns:
        scope["main"](*map(Tensor, arrays.values()), n)
    return {name: array.astype(np.float64) for name, array in arrays.items()}
