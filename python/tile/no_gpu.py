"""Makes torch answer a script that asks for CUDA tensors with tensors on the CPU.

Only the script sees a GPU. torch and Tile still get the truth, so that neither calls a driver.
"""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from tile.kernel import JITKernel
from tile.runtime.cuda_devices import describe_pretended_gpu

is_active = False

_FACTORIES = (
    *("arange", "as_tensor", "asarray", "empty_strided", "eye", "linspace", "logspace", "normal"),
    *("randperm", "tensor", "tril_indices", "triu_indices"),
    *(
        name + suffix
        for name in ("empty", "full", "ones", "rand", "randint", "randn", "zeros")
        for suffix in ("", "_like")
    ),
)
_METHODS = "new_empty", "new_full", "new_ones", "new_tensor", "new_zeros"
# A GPU sums these in float32. A CPU may sum in 16 bits, and takes far longer to.
_PRODUCTS = "addmm", "baddbmm", "bmm", "conv1d", "conv2d", "einsum", "matmul", "mm", "mv"
_IDLE = (
    *("empty_cache", "init", "manual_seed", "manual_seed_all", "reset_peak_memory_stats"),
    *("set_device", "synchronize"),
)


def install() -> None:
    """Takes effect at once if torch has been imported, and otherwise when it is."""
    global is_active
    if is_active:
        return
    is_active = True
    # References that are written in Triton can run too.
    os.environ.setdefault("TRITON_INTERPRET", "1")
    if "torch" in sys.modules:
        _patch(sys.modules["torch"])
    else:
        sys.meta_path.insert(0, _Watcher())


class _Watcher:
    """Waits for the import of torch."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch":
            return None
        finders = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                _patch(module)

            vars(spec.loader)["exec_module"] = execute_and_patch
        return spec


def _is_asked_by_script() -> bool:
    package = sys._getframe(2).f_globals.get("__name__", "").partition(".")[0]
    return package not in ("torch", "tile", "triton")


def _on_cpu(device: Any) -> Any:
    names_gpu = str(device).startswith("cuda") or type(device) is int
    return "cpu" if names_gpu else device


def _redirect(owner: Any, name: str, position: int | None = None) -> None:
    """Replaces a GPU in the keyword `device`, or in the argument at `position`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            kwargs["device"] = _on_cpu(kwargs["device"])
        elif position is not None and len(args) > position and not hasattr(args[position], "shape"):
            args = (*args[:position], _on_cpu(args[position]), *args[position + 1 :])
        kwargs.pop("pin_memory", None)
        return original(*args, **kwargs)

    setattr(owner, name, call)


def _sum_in_float32(torch: Any, owner: Any, name: str) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        dtypes = {value.dtype for value in (*args, *kwargs.values()) if torch.is_tensor(value)}
        if "out" in kwargs or dtypes not in ({torch.float16}, {torch.bfloat16}):
            return original(*args, **kwargs)

        def widen(value: Any) -> Any:
            return value.float() if torch.is_tensor(value) else value

        keywords = {key: widen(value) for key, value in kwargs.items()}
        return original(*map(widen, args), **keywords).to(*dtypes)

    setattr(owner, name, call)


class _Event:
    def __init__(self, *args: object, **kwargs: object) -> None:
        self._time = 0.0

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end: "_Event") -> float:
        return (end._time - self._time) * 1e3


def _constant(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


def _return_torch_tensors(torch: Any) -> None:
    """On a GPU, a kernel that takes no tensor still returns torch's, rather than NumPy's."""
    call = JITKernel.__call__

    def convert(array: Any) -> Any:
        data = torch.from_numpy(array.reshape(-1).view("uint8"))
        return data.view(getattr(torch, array.dtype.name)).reshape(array.shape)

    def call_and_convert(kernel: JITKernel, *inputs: Any) -> Any:
        outputs = call(kernel, *inputs)
        if outputs is None or any(hasattr(value, "__dlpack__") for value in inputs):
            return outputs
        return list(map(convert, outputs)) if isinstance(outputs, list) else convert(outputs)

    setattr(JITKernel, "__call__", call_and_convert)  # noqa: B010 (mypy refuses the assignment)


def _profiling_the_cpu(torch: Any) -> Callable[..., None]:
    start = torch.profiler.profile.__init__

    def start_on_cpu(self: object, **options: Any) -> None:
        start(self, **{**options, "activities": [torch.profiler.ProfilerActivity.CPU]})

    return start_on_cpu


def _patch(torch: Any) -> None:
    tensor, functional = torch.Tensor, torch.nn.functional
    _return_torch_tensors(torch)
    for name in _FACTORIES:
        _redirect(torch, name)
    for name in _METHODS:
        _redirect(tensor, name)
    _redirect(torch, "set_default_device", 0)
    _redirect(tensor, "to", 1)
    _redirect(torch.nn.Module, "to", 1)
    tensor.cuda = tensor.pin_memory = lambda self, *args, **kwargs: self
    tensor.is_cuda = property(lambda self: _is_asked_by_script())

    for name in _PRODUCTS:
        _sum_in_float32(torch, torch, name)
    for name in ("__matmul__", "bmm", "matmul", "mm"):
        _sum_in_float32(torch, tensor, name)
    for name in ("conv1d", "conv2d", "linear"):
        _sum_in_float32(torch, functional, name)

    # A GPU multiplies by the reciprocal of a Python number, and exact references rely on that.
    divide = tensor.__truediv__
    tensor.__truediv__ = lambda x, y: (
        x * (1 / y) if type(y) in (int, float) and y and x.is_floating_point() else divide(x, y)
    )

    generator = torch.Generator

    class Generator(generator):  # type: ignore[misc, valid-type]
        def __new__(cls, device: object = "cpu") -> Any:
            return generator(_on_cpu(device))

    torch.Generator = Generator

    # What the script takes for the GPU's work is the CPU's.
    torch.profiler.profile.__init__ = _profiling_the_cpu(torch)

    gpu = describe_pretended_gpu()
    stream = SimpleNamespace(
        cuda_stream=0, synchronize=_constant(None), wait_stream=_constant(None)
    )
    answers = {
        **dict.fromkeys(_IDLE),
        "current_device": 0,
        **dict.fromkeys(("Stream", "current_stream", "default_stream"), stream),
        **dict.fromkeys(("device", "stream"), contextlib.nullcontext()),
        "get_device_capability": (gpu.major, gpu.minor),
        "get_device_name": gpu.name,
        "get_device_properties": gpu,
        "is_bf16_supported": True,
    }
    vars(torch.cuda).update({name: _constant(answer) for name, answer in answers.items()})
    torch.cuda.is_available = lambda: _is_asked_by_script()
    torch.cuda.device_count = lambda: int(_is_asked_by_script())
    torch.cuda.Event = _Event
    torch.cuda.get_rng_state = lambda device=None: torch.get_rng_state()
    torch.cuda.set_rng_state = lambda state, device=None: torch.set_rng_state(state)
    torch.cuda.profiler.start = torch.cuda.profiler.stop = _constant(None)
