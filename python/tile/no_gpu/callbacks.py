"""Keeps the pretence where torch runs the script's code, and where the script calls a kernel.

torch runs it in a backward pass, as a custom operator's implementation, and under `torch.compile`.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from tile.hooks import after_import
from tile.kernel import JITKernel
from tile.no_gpu import graphs
from tile.no_gpu.mode import Mode, resumed
from tile.no_gpu.places import GPU, find_tensors, is_on_gpu, settle, torch

_ANY_DEVICE = "CompositeExplicitAutograd"
_ALL_KEYS = "CPU", "CUDA", _ANY_DEVICE, "Autograd", "CompositeImplicitAutograd"


def _is_for_gpu(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    tensors = list(find_tensors((args, kwargs)))
    return not tensors or any(map(is_on_gpu, tensors))


def _dispatch_by_place() -> None:
    """torch sends every call to an operator's CPU implementation, which here picks by place."""
    register = torch.library.Library.impl
    # By operator, and then by dispatch key.
    known: dict[str, dict[str, Callable[..., Any]]] = {}

    def choose(name: str, /, *args: Any, **kwargs: Any) -> Any:
        key = "CUDA" if _is_for_gpu(args, kwargs) else "CPU"
        found = known[name].get(key) or known[name].get(_ANY_DEVICE)
        if found is None:
            raise NotImplementedError(
                f"Could not run '{name}' with arguments from the '{key}' backend"
            )
        return found(*args, **kwargs)

    @functools.wraps(register)
    def impl(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> Any:
        key = dispatch_key or library.dispatch_key or _ALL_KEYS[-1]
        is_torchs = library.ns in ("aten", "prims") or fn is torch.library.fallthrough_kernel
        if is_torchs or key not in _ALL_KEYS:
            return register(library, op_name, fn, dispatch_key, **options)
        name = op_name if isinstance(op_name, str) else op_name.name()
        name = name if "::" in name else f"{library.ns}::{name}"
        has_chooser = f"{name.replace('::', '/')}/CPU" in torch.library._impls
        if not has_chooser:
            known[name] = {k: v for k, v in known.get(name, {}).items() if k == _ANY_DEVICE}
        fn = known[name][key] = resumed()(fn)
        if key != "CPU":
            register(library, op_name, fn, dispatch_key, **options)
        if key in ("CPU", "CUDA") and not has_chooser:
            # A library that is for one key registers for no other.
            if library.dispatch_key == "CUDA":
                library = vars(library).setdefault("_tile_twin", type(library)(library.ns, "IMPL"))
            register(library, op_name, functools.partial(choose, name), "CPU", **options)
        return None

    torch.library.Library.impl = impl


def _place_outputs() -> None:
    """They are where the inputs are. As on a GPU, they are torch's even if no input is a tensor."""
    call = JITKernel.__call__

    def convert(array: Any) -> Any:
        data = torch.from_numpy(array.reshape(-1).view("uint8"))
        return data.view(getattr(torch, array.dtype.name)).reshape(array.shape)

    def call_and_place(kernel: JITKernel, *inputs: Any) -> Any:
        with torch._C.DisableTorchFunction():
            outputs = call(kernel, *inputs)
            if outputs is not None and not any(hasattr(value, "__dlpack__") for value in inputs):
                is_list = isinstance(outputs, list)
                outputs = list(map(convert, outputs)) if is_list else convert(outputs)
        settle(outputs, _is_for_gpu(inputs, {}))
        return outputs

    def call_and_record(kernel: JITKernel, *inputs: Any) -> Any:
        return graphs.run("", call_and_place, kernel, *inputs)

    setattr(JITKernel, "__call__", call_and_record)  # noqa: B010 (mypy refuses the assignment)


def _pretend_to_dynamo() -> None:
    """It reads a tensor's device by itself, from a fake tensor."""
    variables = importlib.import_module("torch._dynamo.variables")

    def answer(name: str, value: object) -> None:
        original = getattr(variables.TensorVariable, f"method_attr_{name}", None)

        def read(tensor: Any, translator: Any) -> Any:
            package = str(translator.f_globals.get("__name__")).partition(".")[0]
            if tensor.device == torch.device("cpu") and package not in ("torch", "tile"):
                return variables.ConstantVariable.create(value)
            return original and original(tensor, translator)

        setattr(variables.TensorVariable, f"method_attr_{name}", read)

    for name, value in {"device": GPU, "is_cuda": True, "is_cpu": False}.items():
        answer(name, value)
    # After a graph break, it would compile the mode as if that were the script's next function.
    frames = torch._C._dynamo.eval_frame
    if hasattr(frames, "_FrameExecStrategy"):
        never = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
        frames.set_code_exec_strategy(Mode.__torch_function__.__code__, never)


def install() -> None:
    torch.autograd._engine_run_backward = resumed()(torch.autograd._engine_run_backward)
    _dispatch_by_place()
    _place_outputs()
    after_import("torch._dynamo", _pretend_to_dynamo)
