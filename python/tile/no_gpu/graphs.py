"""CUDA graphs, as lists of the torch calls and kernel calls that were made during a capture.

A capture runs each call, since the script needs its results, and then undoes all writes.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tile.no_gpu.places import find_tensors, is_on_gpu, shares_storage, torch
from tile.tracing.diagnostics import refusal

# These wait for the GPU, to bring a value to the host.
_READS = frozenset(("item", "tolist", "numpy", "equal", "__bool__", "__int__", "__float__"))
# These read or change what torch knows of a tensor, and not its elements.
_ON_HOST = frozenset(
    (
        *("__get__", "__set__", "requires_grad_", "resize_", "set_", "as_strided_"),
        *("squeeze_", "unsqueeze_", "t_", "transpose_"),
    )
)


class _Thread(threading.local):
    graph: "Graph | None" = None
    # Whether a recorded call is running. What it calls in turn is replayed with it.
    is_in_call = False


_thread = _Thread()


def is_capturing() -> bool:
    return _thread.graph is not None


class Graph:
    def __init__(self, *args: object, **kwargs: object) -> None:
        self.reset()

    def reset(self) -> None:
        self._calls: list[tuple[Callable[[], Any], list[Any]]] = []
        # Each storage that the capture has used, with what it held before.
        self._saved: dict[int, tuple[Any, Any]] = {}

    def capture_begin(self, *args: object, **kwargs: object) -> None:
        self.reset()
        _thread.graph = self

    def capture_end(self) -> None:
        _thread.graph = None
        with torch._C.DisableTorchFunction():
            for storage, contents in self._saved.values():
                storage.copy_(contents)
        self._saved.clear()

    def _record(self, call: Callable[[], Any], inputs: list[Any]) -> Any:
        with torch._C.DisableTorchFunction():
            for storage in (tensor.untyped_storage() for tensor in inputs):
                if id(storage) not in self._saved:
                    self._saved[id(storage)] = storage, storage.clone()
        result = call()
        # Other calls, such as that of `torch.no_grad()`, do nothing on the GPU.
        if (results := list(find_tensors(result))) or inputs:
            self._calls.append((call, results))
        return result

    def replay(self) -> None:
        with torch.no_grad():
            for call, results in self._calls:
                for kept, fresh in zip(results, find_tensors(call()), strict=True):
                    if not shares_storage(kept, fresh):
                        kept.data.copy_(fresh)

    def pool(self) -> None:
        """Graphs share no memory."""


@contextlib.contextmanager
def capture(graph: Graph, *args: object, **kwargs: object) -> Iterator[None]:
    graph.capture_begin()
    try:
        yield
    finally:
        graph.capture_end()


def run(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls `function`, and adds the call to any graph that is being captured."""
    graph = _thread.graph
    if graph is None or _thread.is_in_call or name in _ON_HOST:
        return function(*args, **kwargs)
    inputs = list(find_tensors((args, kwargs)))
    if name in _READS and any(map(is_on_gpu, inputs)):
        raise RuntimeError("CUDA error: operation not permitted when stream is capturing")
    if name in ("backward", "grad"):
        raise refusal("capturing a backward pass in a CUDA graph needs a real GPU")
    _thread.is_in_call = True
    try:
        return graph._record(functools.partial(function, *args, **kwargs), inputs)
    finally:
        _thread.is_in_call = False
