"""What `torch.cuda` and `torch.accelerator` tell the script: devices, streams, events and memory.

All work is done by the time its call returns, so streams and events have nothing to wait for.
"""

import collections
import contextlib
import functools
import itertools
import sys
import threading
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from tile.no_gpu import graphs
from tile.no_gpu.places import GPU, check_index, is_script, names_gpu, torch
from tile.runtime.cuda_devices import describe_pretended_gpu
from tile.target import CUDA_DEVICE

_current = threading.local()


def _constant(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


class Event:
    def __init__(self, *args: object, **kwargs: object) -> None:
        self._time: float | None = None

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        if self._time is None or end._time is None:
            raise ValueError("both events must be recorded before the time between them is read")
        return (end._time - self._time) * 1e3

    wait = synchronize = _constant(None)
    query = _constant(True)


class Stream(torch.Stream):  # type: ignore[misc]
    _handles = itertools.count()

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        return super().__new__(cls, next(cls._handles), GPU.index, CUDA_DEVICE)

    def __init__(self, device: object = None, priority: int = 0, **options: object) -> None:
        self.priority, self.cuda_stream = priority, self.stream_id

    def record_event(self, event: Event | None = None) -> Event:
        (event := event or Event()).record(self)
        return event

    def __enter__(self) -> "Stream":
        _streams().append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _streams().pop()

    wait_event = wait_stream = synchronize = _constant(None)
    query = _constant(True)
    is_capturing = staticmethod(graphs.is_capturing)
    priority_range = staticmethod(_constant((0, -3)))


_DEFAULT_STREAM = Stream()


def _streams() -> list[Stream]:
    """This thread's current stream comes last."""
    streams: list[Stream] = vars(_current).setdefault("streams", [_DEFAULT_STREAM])
    return streams


def _set_stream(stream: Stream) -> None:
    _streams()[-1] = stream


def _get_device_properties(device: Any = None) -> Any:
    check_index(device)
    gpu = describe_pretended_gpu()
    return SimpleNamespace(
        **gpu._asdict(),
        max_threads_per_block=1024,
        regs_per_multiprocessor=64 << 10,
        is_integrated=0,
        is_multi_gpu_board=0,
        gcnArchName=gpu.name,
        uuid="00000000-0000-0000-0000-000000000000",
    )


def _get_device_capability(device: Any = None) -> tuple[int, int]:
    gpu = _get_device_properties(device)
    return gpu.major, gpu.minor


def _choose_device(device: Any) -> Any:
    """Serves as a function, and for `with`."""
    if names_gpu(device):
        check_index(device)
    return contextlib.nullcontext()


def _seed(seed: int) -> None:
    """The CPU's generator draws for the GPU too."""
    torch.default_generator.manual_seed(seed)


_ANSWERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("is_available", "is_bf16_supported", "is_tf32_supported"), _constant(True)),
    "is_initialized": _constant(True),
    "device_count": _constant(1),
    **dict.fromkeys(("current_device", "current_device_index", "current_device_idx"), _constant(0)),
    "current_accelerator": _constant(torch.device("cuda")),
    **dict.fromkeys(("set_device", "set_device_index", "device", "device_index"), _choose_device),
    "device_of": _constant(contextlib.nullcontext()),
    "get_device_properties": _get_device_properties,
    "get_device_capability": _get_device_capability,
    "get_device_name": lambda device=None: _get_device_properties(device).name,
    **dict.fromkeys(("init", "synchronize", "empty_cache", "ipc_collect"), _constant(None)),
    "default_stream": _constant(_DEFAULT_STREAM),
    "current_stream": lambda device=None: _streams()[-1],
    "stream": lambda stream: stream or contextlib.nullcontext(),
    "set_stream": _set_stream,
    "is_current_stream_capturing": graphs.is_capturing,
    "CUDAGraph": graphs.Graph,
    "graph": graphs.capture,
    "graph_pool_handle": _constant(None),
    "make_graphed_callables": lambda callables, *args, **kwargs: callables,
    **dict.fromkeys(("manual_seed", "manual_seed_all"), _seed),
    "initial_seed": torch.initial_seed,
    "get_rng_state": lambda device=None: torch.get_rng_state(),
    "set_rng_state": lambda new_state, device=None: torch.set_rng_state(new_state),
    "get_rng_state_all": lambda: [torch.get_rng_state()],
    "set_rng_state_all": lambda new_states: torch.set_rng_state(*new_states),
    # None of the GPU's memory is ever in use.
    **dict.fromkeys(("memory_allocated", "max_memory_allocated"), _constant(0)),
    **dict.fromkeys(("memory_reserved", "max_memory_reserved"), _constant(0)),
    **dict.fromkeys(("reset_peak_memory_stats", "reset_max_memory_allocated"), _constant(None)),
    "set_per_process_memory_fraction": _constant(None),
    "memory_stats": lambda device=None: collections.defaultdict(int),
    **dict.fromkeys(
        ("mem_get_info", "get_memory_info"),
        lambda device=None: (_get_device_properties(device).total_memory,) * 2,
    ),
}


def _answer_script(owner: Any, name: str, answer: Callable[..., Any]) -> None:
    if (original := getattr(owner, name, None)) is None:
        return

    def choose(asker: Any) -> Any:
        return answer if is_script(asker) else original

    def function(*args: Any, **kwargs: Any) -> Any:
        return choose(sys._getframe(1))(*args, **kwargs)

    if isinstance(original, type):
        # It stays a class, for annotations and subclasses. The script gets no instance of it.
        def make(cls: type, *args: Any, **kwargs: Any) -> Any:
            return choose(sys._getframe(1))(*args, **kwargs)

        setattr(owner, name, type(name, (), {"__new__": make, "__module__": original.__module__}))
    else:
        setattr(owner, name, functools.wraps(original)(function))


def _pretend_generators() -> None:
    real = torch.Generator

    class OnGPU(real):  # type: ignore[misc, valid-type]
        device = property(lambda self: GPU)

    class Kind(type(real)):  # type: ignore[misc]
        def __call__(cls, device: object = "cpu") -> Any:
            return OnGPU() if names_gpu(device) else real(device)

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

    torch.Generator = Kind("Generator", (real,), {"__module__": "torch"})
    torch.cuda.default_generators = (torch.default_generator,)


def _use_the_cpus(kind: Any, adjust: Callable[..., tuple[tuple[Any, ...], dict[str, Any]]]) -> None:
    """Makes the class `kind` take the arguments that `adjust` turns its own into."""
    start = kind.__init__

    @functools.wraps(start)
    def start_adjusted(self: object, *args: Any, **kwargs: Any) -> None:
        args, kwargs = adjust(*args, **kwargs)
        start(self, *args, **kwargs)

    kind.__init__ = start_adjusted


def _adjust_profile(**options: Any) -> Any:
    return (), {**options, "activities": [torch.profiler.ProfilerActivity.CPU]}


def _adjust_autocast(device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if device_type == "cuda":
        device_type, dtype = "cpu", dtype or torch.float16
    return (device_type, dtype, *args), kwargs


def install() -> None:
    for name, answer in _ANSWERS.items():
        _answer_script(torch.cuda, name, answer)
        _answer_script(getattr(torch, "accelerator", None), name, answer)
    for name in ("range_push", "range_pop", "mark"):
        _answer_script(torch.cuda.nvtx, name, _constant(0))
    for name in ("start", "stop"):
        _answer_script(torch.cuda.profiler, name, _constant(None))
    _answer_script(torch._C, "_cuda_getCurrentRawStream", lambda _: _streams()[-1].cuda_stream)
    default = torch.get_default_device
    _answer_script(torch, "get_default_device", lambda: _find_default_device() or default())
    torch.cuda.Stream, torch.cuda.Event = Stream, Event
    _pretend_generators()
    _use_the_cpus(torch.profiler.profile, _adjust_profile)
    _use_the_cpus(torch.autocast, _adjust_autocast)


def _find_default_device() -> Any:
    return GPU if names_gpu(torch.utils._device.CURRENT_DEVICE) else None
