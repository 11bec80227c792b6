"""Writes the tensors of a program as it needs them, in the forms that a copy engine may meet."""

from typing import NamedTuple

import ml_dtypes  # noqa: F401 (it teaches NumPy the narrow floats)
import numpy as np
from program_writer import BlockWriter


class Storage(NamedTuple):
    """How a tensor is declared, and where the caller keeps its elements."""

    #: Numbers and the names of sizes.
    sizes: list
    strides: list
    #: How the signature spells the strides, or None for a plain tensor.
    declared_strides: list | None
    #: The elements between an aligned address and the first.
    offset: int

    def declare(self, dtype):
        def spell(numbers):
            return f"[{', '.join(map(str, numbers))}]"

        if self.declared_strides is None:
            return f"T.Tensor({spell(self.sizes)}, '{dtype}')"
        return f"T.StridedTensor({spell(self.sizes)}, {spell(self.declared_strides)}, '{dtype}')"

    def place(self, values):
        """A view with these values. The other elements of its `base` are ones."""
        memory = np.ones(self.offset + len(values) * self.strides[0] + 1, values.dtype)
        steps = [stride * values.itemsize for stride in self.strides]
        view = np.ndarray(values.shape, values.dtype, memory, self.offset * values.itemsize, steps)
        view[...] = values
        return view


class Axis(NamedTuple):
    """A dimension of a tensor, and a tile's part of it. With no extent, `origin` is an index."""

    size: int | str
    origin: int | str
    extent: int | str | None = None


class Window(NamedTuple):
    """The elements of a tensor that go with a tile."""

    name: str
    axes: list

    def at(self, *steps):
        steps = iter(steps)
        indices = (f"{a.origin}{f' + {next(steps)}' if a.extent else ''}" for a in self.axes)
        return f"{self.name}[{', '.join(indices)}]"

    def __str__(self):
        spans = (f"{a.origin}{f':{a.origin} + {a.extent}' * bool(a.extent)}" for a in self.axes)
        return f"{self.name}[{', '.join(spans)}]"


class WindowWriter(BlockWriter):
    def __init__(self, seed):
        super().__init__(seed)
        #: The value of each named size.
        self.sizes = {}
        # Obstacles compound, so most programs have few. The rest would never reach the fast paths.
        self.oddness = self.pick(0, 0.5, 1, 1, 2, 3)

    def rarely(self, probability):
        return self.chance(probability * self.oddness)

    def size(self, name, tiles, extent, is_dynamic):
        """Names a size that this many tiles cover, perhaps with a ragged edge."""
        short = self.pick(1, 3, 4, 8, extent - 1) if self.rarely(0.1) else self.pick(0, 0, 16, 48)
        self.sizes[name] = tiles * extent - short % extent
        self.definitions.append(
            f"{name} = {f'T.dynamic({name!r})' if is_dynamic else self.sizes[name]}"
        )
        return name

    def tensor(self, stem, sizes, dtype):
        name, shape = self.fresh(stem), [self.sizes.get(size, size) for size in sizes]
        padded, step, declared = list(shape), 1, None
        if is_strided := self.rarely(0.08):
            padded[self.pick(-1, -1, -2)] += self.pick(16, 16, 32, 8, 4, 1)
            step = self.pick(*[1] * 7, 2)
        strides = [step * int(np.prod(padded[dim + 1 :])) for dim in range(len(shape))]
        if is_strided:
            unknown = [f"T.dynamic('{name}_stride{dim}')" for dim in range(len(shape))]
            declared = self.pick(strides, [*unknown[:-1], step], [*unknown[:-1], step], unknown)
        offset = self.pick(1, 2, 4, 8, 16) if self.rarely(0.03) else 0
        self.inputs[name], self.storage[name] = (
            (shape, dtype),
            Storage(sizes, strides, declared, offset),
        )
        return name

    def window(self, stem, axes, dtype, indices=()):
        """A new tensor. Each of `indices` selects in a dimension before or between `axes`."""
        axes, indices = list(axes), list(indices)
        while self.chance(0.25) and len(axes + indices) < 6:
            size = self.pick(1, 2, 2, 3) if len(indices) < 2 else 1
            indices.append(Axis(size, self.pick(size - 1, f"n % {size}")))
        for index in indices:
            last = len(axes) - (not self.rarely(0.02))
            axes.insert(self.pick(0, self.random.randint(0, last)), index)
        return Window(self.tensor(stem, [axis.size for axis in axes], dtype), axes)

    def region(self, window):
        """One side of a copy: slices, or a point where that means the same."""
        count = sum(axis.extent is not None for axis in window.axes)
        if all(isinstance(a.extent, int) for a in window.axes[-count:]) and self.chance(0.5):
            return f"{window.name}[{', '.join(str(axis.origin) for axis in window.axes)}]"
        return str(window)

    def shifted(self, axis):
        """The same for all blocks, so their windows stay apart. `n` is 3 or 0."""
        if not self.rarely(0.06):
            return axis
        shift = self.pick("(n - 4) * 16", "(n - 4) * 16", "(n - 2) * 8", "(n - 4)", 16, 8, 1)
        return axis._replace(origin=f"{axis.origin} + {shift}")

    def shortened(self, axis):
        if not self.rarely(0.02):
            return axis
        return axis._replace(extent=f"T.min({axis.extent}, n * 9 + 5)")
