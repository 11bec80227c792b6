"""Which tensors count as the GPU's, and who is told so.

A tensor's place is a mark on its storage, so views, `.data` and parameters share it. Storage that
torch made out of the script's sight, such as a gradient's, counts as the GPU's.
"""

import importlib
from collections.abc import Iterator
from types import FrameType
from typing import Any

torch: Any = importlib.import_module("torch")

GPU = torch.device("cuda", 0)

_HOLDS_TENSORS = torch.Tensor, list, tuple, dict
_MARK = "_tile_is_on_gpu"
# Modules of torch and Tile that only look at devices on the script's behalf.
_AGENTS = "tile.compat.", "torch.testing._comparison"


def module_of(frame: FrameType) -> str:
    """Code that torch has generated for a graph belongs to torch."""
    if frame.f_code.co_filename.startswith("<eval_with_key>"):
        return "torch.fx.graph_module"
    return str(frame.f_globals.get("__name__"))


def is_script(frame: FrameType) -> bool:
    """Whether the code is to be told of the GPU."""
    module = module_of(frame)
    return module.partition(".")[0] not in ("torch", "tile", "triton") or module.startswith(_AGENTS)


def names_gpu(device: object) -> bool:
    if isinstance(device, torch.device):
        return bool(device.type == "cuda")
    return type(device) is int or (isinstance(device, str) and device.startswith("cuda"))


def check_index(device: Any) -> None:
    """There is one GPU."""
    index = device if isinstance(device, int | None) else torch.device(device).index
    if index and index > 0:
        raise RuntimeError(
            f"CUDA error: invalid device ordinal; one GPU is pretended, not {index + 1}"
        )


def find_tensors(value: object) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, _HOLDS_TENSORS):
                yield from find_tensors(item)


def _holder(tensor: Any) -> Any:
    """Sparse tensors and those of `torch.func` have no storage."""
    try:
        return tensor.untyped_storage()
    except (NotImplementedError, RuntimeError):
        return tensor


def shares_storage(a: Any, b: Any) -> bool:
    return _holder(a) is _holder(b)


def is_on_gpu(tensor: Any) -> bool:
    with torch._C.DisableTorchFunction():
        if not tensor.is_cpu:
            return False
        holder = _holder(tensor)
    place: bool | None = getattr(holder, _MARK, None)
    # What cannot be resized is another library's memory, as from `torch.from_numpy`.
    return (holder is tensor or holder.resizable()) if place is None else place


def settle(value: object, on_gpu: bool) -> None:
    """Gives a place to each tensor in `value` that has none. Storage never changes its place."""
    with torch._C.DisableTorchFunction():
        for tensor in find_tensors(value):
            vars(_holder(tensor)).setdefault(_MARK, on_gpu)


def tag_storage(storage: Any) -> str | None:
    """Where `torch.save` says that a storage was, if that is the GPU."""
    is_marked = getattr(storage, _MARK, False) and storage.device.type == "cpu"
    return str(GPU) if is_marked else None


def restore_storage(storage: Any, location: str) -> Any:
    """Puts what `torch.load` has read at `location`. None leaves another device to torch."""
    if location != "cpu" and not names_gpu(location):
        return None
    setattr(storage, _MARK, location != "cpu")
    return storage
