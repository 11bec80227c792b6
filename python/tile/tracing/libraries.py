"""The state that libraries keep out of sight: in arrays, random generators and open files.

Nothing here imports NumPy or torch, so their types are told by name.
"""

from __future__ import annotations

import contextlib
import functools
import io
import operator
import pickle
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Any

from tile import purity

# The modules whose functions draw from a generator of the process.
_DRAWING_MODULES = ("random", "numpy.random", "torch")
_TORCH_DRAWS = ("rand", "normal", "bernoulli", "multinomial", "poisson")


def _unread(stream: Any) -> object:
    """What reading a stream changes, and writing to its end does not."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(stream, io.StringIO | io.BytesIO):
            return len(stream.getvalue()) - stream.tell()
        return None if stream.writable() else stream.tell()
    return None


def _array_state(array: Any) -> object:
    return array.flags.writeable and hash(array.tobytes())


def _generator_state(generator: Any) -> object:
    with contextlib.suppress(NotImplementedError):
        return generator.getstate()
    return object()  # The system's never repeats itself.


_FINGERPRINTS: dict[str, Callable[[Any], object]] = {
    "numpy.ndarray": _array_state,
    "array.array": lambda array: hash(array.tobytes()),
    "builtins.memoryview": lambda view: hash(view.tobytes()),
    "torch.Tensor": lambda tensor: tensor.is_inference() or tensor._version,
    "random.Random": _generator_state,
    "numpy.Generator": lambda generator: pickle.dumps(generator.bit_generator.state),
    "numpy.BitGenerator": lambda generator: pickle.dumps(generator.state),
    "numpy.RandomState": lambda generator: pickle.dumps(generator.get_state(legacy=False)),
    "torch.Generator": lambda generator: hash(tuple(generator.get_state().tolist())),
    "_io._IOBase": _unread,
    "_contextvars.ContextVar": operator.methodcaller("get", None),
}


def _find_fingerprinter(kind: type) -> Callable[[Any], object] | None:
    """For a class with hidden state, a function whose result changes when that does."""
    names = (f"{purity.package(base)}.{base.__name__}" for base in kind.__mro__)
    return next((_FINGERPRINTS[name] for name in names if name in _FINGERPRINTS), None)


fingerprinter: Callable[[type], Any] = functools.lru_cache(maxsize=1024)(_find_fingerprinter)


def is_large_array(value: Any) -> bool:
    """Whether its fingerprint costs too much to take at each statement."""
    is_array = fingerprinter(type(value)) is _array_state
    return is_array and value.nbytes > purity.MOST_ARRAY_BYTES and not value.dtype.hasobject


def can_draw(module: object) -> bool:
    """Whether it is a module with functions that draw random numbers."""
    return isinstance(module, ModuleType) and module.__name__ in _DRAWING_MODULES


def generator_of(function: Any) -> object:
    """The generator that one of torch's functions draws from. Other libraries' are methods."""
    if isinstance(function, BuiltinFunctionType) and function.__module__ == "torch":
        return function.__name__.startswith(_TORCH_DRAWS) and sys.modules["torch"].default_generator
    return None
