"""The torch function mode that sees each of the script's calls, and keeps track of the GPU.

It turns a GPU that a call asks for into the CPU, marks the results, and answers questions about a
tensor's device. Tensors keep their class, so autograd, operators and DLPack see nothing unusual.
"""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from tile.hooks import in_each_thread
from tile.no_gpu import graphs
from tile.no_gpu.places import (
    GPU,
    check_index,
    find_tensors,
    is_on_gpu,
    is_script,
    module_of,
    names_gpu,
    restore_storage,
    settle,
    shares_storage,
    tag_storage,
    torch,
)

_Tensor = torch.Tensor
_defaults: Any = importlib.import_module("torch.utils._device")

# What a tensor on the GPU answers.
_ANSWERS = {
    _Tensor.device.__get__: GPU,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
    _Tensor.record_stream: None,
}
# These read a device without using it.
_PARSERS = torch.device, torch._C._nn._parse_to
# These return their argument if it suits them.
_CONVERTERS = _Tensor.to, _Tensor.type_as, torch.as_tensor, torch.asarray
# A GPU accumulates these in float32. A CPU may do it in 16 bits, and takes far longer to.
_GEMMS = frozenset(
    (
        *("addmm", "baddbmm", "bmm", "einsum", "linear", "matmul", "__matmul__", "mm", "mv"),
        *("conv1d", "conv2d", "conv3d"),
    )
)
_DIVISIONS = "div", "divide", "true_divide", "__truediv__"

Arguments = tuple[Any, ...]


class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, func: Any, types: object, args: Arguments = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if torch.compiler.is_dynamo_compiling():
            # Dynamo traces this function too. In its graph, every tensor counts as the GPU's.
            func, args, kwargs, _ = _redirect(func, args, kwargs or {})
            return func(*args, **kwargs)
        asker = sys._getframe(1)
        # Another mode, such as that of `with torch.device(...)`, only passes the call on.
        while asker.f_code.co_name == "__torch_function__" and asker.f_back:
            asker = asker.f_back
        return _call(asker, func, args, kwargs or {})


def _is_custom(func: Any) -> bool:
    """A library's operator must get its arguments as they are, whatever it is called."""
    if isinstance(func, torch._ops.OpOverload):
        return bool(func.namespace != "aten")
    is_packet = isinstance(func, torch._ops.OpOverloadPacket)
    return is_packet and not func._qualified_op_name.startswith("aten::")


def _redirect(
    func: Any, args: Arguments, kwargs: dict[str, Any]
) -> tuple[Any, Arguments, dict[str, Any], Any]:
    """The same call for the CPU, and the device that it asks for, if any."""
    if func in _PARSERS or _is_custom(func):
        return func, args, kwargs, None
    kwargs = {key: value for key, value in kwargs.items() if key != "pin_memory"}
    if func is _Tensor.cuda or func is _Tensor.cpu:
        device = kwargs.get("device", args[1] if len(args) > 1 else None)
        kwargs["device"] = "cpu" if func is _Tensor.cpu else "cuda" if device is None else device
        func, args = _Tensor.to, args[:1]
    device = kwargs.get("device")
    if func is _Tensor.to and len(args) > 1 and isinstance(args[1], str | int | torch.device):
        device = args[1]
        args = (args[0], "cpu", *args[2:]) if names_gpu(device) else args
    elif names_gpu(device):
        kwargs["device"] = "cpu"
    return func, args, kwargs, device


def _call(asker: FrameType, func: Any, args: Arguments, kwargs: dict[str, Any]) -> Any:
    if func in _ANSWERS and is_script(asker) and is_on_gpu(args[0]):
        return _ANSWERS[func]
    name = "" if _is_custom(func) else getattr(func, "__name__", "")
    if name == "pin_memory":
        return args[0]
    if name == "type" and len(args) > 1 and isinstance(args[1], str | type):
        return _convert_by_name(asker, args[0], args[1])

    func, args, kwargs, device = _redirect(func, args, kwargs)
    if device is None and func in _defaults._device_constructors():
        device = _defaults.CURRENT_DEVICE
        kwargs |= {"device": "cpu"} if names_gpu(device) else {}
    if names_gpu(device):
        check_index(device)
    result = graphs.run(name, _compute, func, name, args, kwargs)
    if not isinstance(result, _Tensor | list | tuple) or isinstance(result, torch.Size):
        return result

    # A library that is told the truth asks for the CPU wherever it means its arguments' device.
    if names_gpu(device) or (device is not None and _can_name_host(asker)):
        on_gpu = names_gpu(device)
    elif len(args) > 1 and (func is _Tensor.to or name == "type_as") and torch.is_tensor(args[1]):
        on_gpu, device = is_on_gpu(args[1]), args[1].device
    else:
        inputs = list(find_tensors((args, kwargs)))
        on_gpu = any(map(is_on_gpu, inputs))
        on_gpu |= _supplies_kernels(asker) and (not inputs or func is _Tensor.to)
        device = None
    if device is not None and func in _CONVERTERS:
        result = _move(result, args[0] if args else None, on_gpu)
    settle(result, on_gpu)
    return result


def _move(result: Any, source: object, on_gpu: bool) -> Any:
    """Copies a conversion's `result`, if it is to change places and is still the memory given."""
    if not result.is_cpu or is_on_gpu(result) == on_gpu:
        return result
    is_shared = shares_storage(result, source) if torch.is_tensor(source) else on_gpu
    return result.clone() if is_shared else result


def _can_name_host(asker: FrameType) -> bool:
    """A module's `to` and `cpu` pass on what the script said."""
    return is_script(asker) or module_of(asker) == "torch.nn.modules.module"


def _supplies_kernels(asker: FrameType) -> bool:
    """Whether it is Tile, or a compiled graph, that makes a tensor from nothing."""
    return module_of(asker).startswith(("tile.", "torch.fx."))


def _convert_by_name(asker: FrameType, tensor: Any, kind: str | type) -> Any:
    """`tensor.type(torch.cuda.HalfTensor)`."""
    name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
    dtype = getattr(torch, name.rpartition(".")[2]).dtype
    return _call(asker, _Tensor.to, (tensor, "cuda" if ".cuda." in name else "cpu", dtype), {})


def _compute(func: Callable[..., Any], name: str, args: Arguments, kwargs: dict[str, Any]) -> Any:
    """Rounds as a GPU does, where exact references rely on that."""
    if name in _DIVISIONS and len(args) == 2 and not kwargs and type(args[1]) in (int, float):
        x, y = args
        if y and torch.is_tensor(x) and x.is_floating_point() and is_on_gpu(x):
            return x * (1 / y)
    if name in _GEMMS and not kwargs.keys() & {"out", "out_dtype"}:
        dtypes = {value.dtype for value in (*args, *kwargs.values()) if torch.is_tensor(value)}
        if dtypes in ({torch.float16}, {torch.bfloat16}):
            keywords = {key: _widen(value) for key, value in kwargs.items()}
            return func(*map(_widen, args), **keywords).to(*dtypes)
    return func(*args, **kwargs)


def _widen(value: Any) -> Any:
    return value.float() if torch.is_tensor(value) else value


@contextlib.contextmanager
def resumed() -> Iterator[None]:
    """torch sets a mode aside while it handles a call, and so for any script that this calls."""
    stack = torch.overrides._get_current_function_mode_stack()
    with contextlib.nullcontext() if any(type(mode) is Mode for mode in stack) else Mode():
        yield


def install() -> None:
    # Ahead of torch's own, which would save each storage as the CPU's and load none as a GPU's.
    torch.serialization.register_package(5, tag_storage, restore_storage)
    in_each_thread(lambda: Mode().__enter__())
