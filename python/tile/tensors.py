"""Reads and copies the tensors of NumPy, torch and other libraries alike."""

import sys
from typing import Any


def is_torch(value: object) -> bool:
    # Whoever has a torch tensor has imported torch.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def strides_of(tensor: Any) -> tuple[Any, ...]:
    """The strides of a NumPy array or a torch tensor, in elements."""
    if hasattr(tensor, "stride"):
        return tuple(tensor.stride())
    return tuple(stride // tensor.itemsize for stride in tensor.strides)


def dtype_name(value: Any) -> str:
    """A tensor's dtype as kernels spell it, or the name of any other value's type."""
    return str(getattr(value, "dtype", type(value).__name__)).removeprefix("torch.")


def fill_bytes(tensor: Any, byte: int) -> None:
    """Sets every byte of a contiguous tensor of NumPy, torch or CuPy."""
    if 0 in tensor.shape:
        return
    data = tensor.reshape(-1).view(sys.modules["torch"].uint8 if is_torch(tensor) else "u1")
    # In a forked process, torch would wait for ever for its threads.
    (data.numpy() if is_torch(data) and data.is_cpu else data)[:] = byte


def have_same_bytes(a: Any, b: Any) -> bool:
    """Whether two tensors of one library are known to be identical. They stay on their device."""
    if type(a) is not type(b) or not hasattr(a, "view") or a.ndim == 0:
        return False
    if (a.dtype, a.shape, getattr(a, "device", 0)) != (b.dtype, b.shape, getattr(b, "device", 0)):
        return False
    byte = sys.modules["torch"].uint8 if is_torch(a) else "u1"
    return bool((a.ravel().view(byte) == b.ravel().view(byte)).all())


def as_array(tensor: Any) -> Any:
    """A torch tensor or a NumPy array as it is, and any other library's as a NumPy view."""
    import numpy as np

    is_foreign = not isinstance(tensor, np.ndarray) and not is_torch(tensor)
    return np.from_dlpack(tensor) if is_foreign and hasattr(tensor, "__dlpack__") else tensor


def duplicate(value: Any) -> Any:
    """A copy of a tensor with the same strides. Anything else stays as it is."""
    import numpy as np

    value = as_array(value)
    if is_torch(value):
        value = value.detach()
        storage = value.new_empty(_span(value.shape, value.stride()))
        storage.copy_(value.as_strided(storage.shape, (1,)))
        return storage.as_strided(value.shape, value.stride())
    if not isinstance(value, np.ndarray):
        return value
    if value.flags.c_contiguous or min(value.strides) < 0:
        return value.copy()
    storage = np.empty(_span(value.shape, value.strides) + value.itemsize, np.uint8)
    copy = np.ndarray(value.shape, value.dtype, storage, strides=value.strides)
    copy[...] = value
    return copy


def _span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    reach = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return 0 if 0 in shape else reach + 1
