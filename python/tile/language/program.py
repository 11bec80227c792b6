"""Functions, their parameters and their launches."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tile.errors import TileError
from tile.language.externs import import_source
from tile.language.storage import view
from tile.tracing import control
from tile.tracing.buffers import Buffer
from tile.tracing.builder import current
from tile.tracing.conversion import as_index, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32, INT64, UINT64, DType
from tile.tracing.expr import Expr, Symbol
from tile.tracing.macro import Macro
from tile.tracing.program import PrimFunc, trace
from tile.tracing.shapes import as_shape
from tile.tracing.signature import Parameter, Signature, TensorType
from tile.tracing.source import Source


def _ends_with_dtype(arguments: Sequence[object]) -> bool:
    """Tells `(shape, dtype)` and `(M, N, dtype)` from a bare `(M, N)`."""
    return isinstance(arguments[0], Sequence) or isinstance(arguments[-1], str | type)


class TensorAnnotation:
    """`T.Tensor(shape, dtype)` or `T.Tensor[shape, dtype]`: a contiguous row-major tensor."""

    def __call__(
        self,
        shape: object,
        dtype: object = "float32",
        data: Buffer | None = None,
        *,
        strides: object = None,
        scope: str | None = None,
    ) -> Any:
        """With `data=A.data`, it is `T.view(A, shape, dtype)` instead. `scope` only documents."""
        if data is None:
            return TensorType(shape, dtype, strides)
        return view(data, shape, dtype, strides)

    def from_ptr(
        self, pointer_var: object, shape: object, dtype: object = "float32", strides: object = None
    ) -> Any:
        """An older spelling of `T.make_tensor`."""
        return make_tensor(pointer_var, shape, dtype, strides)

    def __getitem__(self, key: Any) -> Any:
        return self(*key) if isinstance(key, tuple) and _ends_with_dtype(key) else self(key)


class StridedTensorAnnotation:
    """`T.StridedTensor(shape, strides, dtype)`: a tensor with these strides, in elements."""

    def __call__(self, shape: object, strides: object, dtype: object = "float32") -> TensorType:
        return TensorType(shape, dtype, strides)

    def __getitem__(self, key: Any) -> TensorType:
        return self(*key)


class ptr:
    """Marks a tensor parameter whose type the body gives, as by `T.make_tensor`.

    As the dtype of a tensor it is int64, and each element is an address.
    """


Tensor = TensorAnnotation()
StridedTensor = StridedTensorAnnotation()


def run_time_parameters(source: Source) -> dict[str, object]:
    """The parameters that the signature or the body annotates as a tensor or a dtype."""
    annotations = {}
    for name in source.signature.parameters:
        annotation = source.annotation(name)
        marks_tensor = isinstance(annotation, TensorAnnotation | StridedTensorAnnotation)
        if isinstance(annotation, TensorType | DType) or marks_tensor or annotation is ptr:
            annotations[name] = annotation
        elif name in source.annotated_in_body:
            annotations[name] = ptr
    return annotations


def prim_func(func: Callable[..., Any] | None = None) -> Any:
    """Traces a function at once, into a `PrimFunc`. Each parameter needs a type or a default."""
    if func is None:
        return prim_func
    source = Source(func)
    annotations = run_time_parameters(source)
    parameters = source.signature.parameters.values()
    defaults = {p.name: p.default for p in parameters if p.default is not inspect.Parameter.empty}
    untyped = [p.name for p in parameters if p.name not in annotations and p.name not in defaults]
    if not untyped:
        traced: PrimFunc = trace(source, annotations, defaults)
        untyped = [name for name in annotations if name not in traced.input_names]
    if untyped:
        message = f"the parameter {untyped[0]} needs a type: T.Tensor(shape, dtype), or a dtype"
        raise TileError(source.locate_parameter(untyped[0]).report("error", message))
    return traced


def macro(func: Callable[..., Any] | None = None) -> Any:
    """Makes a function whose statements are traced into each kernel that calls it."""
    return macro if func is None else Macro(func)


def _one_or_each(names: str, make: Callable[[str], object]) -> Any:
    values = tuple(map(make, names.replace(",", " ").split()))
    if not values:
        raise refusal("expects at least one name")
    return values if len(values) > 1 or "," in names else values[0]


def _size_dtype(dtype: object) -> DType:
    if DType(dtype) not in (INT32, INT64):
        raise refusal(f"a size must be int32 or int64, but is {dtype}")
    return DType(dtype)


def dynamic(name: str, dtype: object = "int32") -> Any:
    """Sizes that each call solves from its arguments, with no new compilation: `"m, n"`."""
    return _one_or_each(name, lambda one: Symbol(one, _size_dtype(dtype)))


def const(name: str, dtype: object = "int32") -> Any:
    """Sizes or strides that an eager function reads from its arguments, and compiles in."""
    constants = current().state(Signature).constants
    if constants is None:
        raise refusal("T.const works only in an eager @tile.jit function")
    return _one_or_each(name, lambda one: constants.get(one, _size_dtype(dtype)))


def make_tensor(
    ptr: object, shape: object, dtype: object = "float32", strides: object = None
) -> Any:
    """Gives a `T.ptr` parameter its type, or takes an address, and returns the tensor."""
    if not isinstance(ptr, Parameter):
        return make_tensor_from_addr(ptr, shape, dtype, strides)
    return current().state(Signature).declare(ptr, TensorType(shape, dtype, strides))


def make_tensor_from_addr(
    addr: object,
    shape: object,
    dtype: object = "float32",
    strides: object = None,
    storage_scope: str = "global",
) -> Buffer:
    """The tensor that starts at an address, such as an element of a tensor of `T.ptr`."""
    if not isinstance(addr, Expr) or addr.dtype not in (INT64, UINT64):
        raise refusal(f"expects a T.ptr parameter or a 64-bit address, but got {addr!r}")
    if storage_scope != "global":
        raise refusal(f"an address in the scope {storage_scope!r} is not supported; use T.view")
    layout = TensorType(shape, dtype, strides)
    start = current().evaluate(cast(addr, INT64))
    tensor = Buffer(layout.shape, layout.dtype, "global", layout.strides)
    return tensor.define(f"tile.tensor_at {start.ssa}")


def empty(*shape: Any, dtype: object = None) -> Buffer:
    """An uninitialised output, which the function must return: `T.empty((M, N), T.float16)`."""
    sizes = list(shape)
    if dtype is None and len(sizes) > 1 and _ends_with_dtype(sizes):
        dtype = sizes.pop()
    output = alloc_global(sizes[0] if len(sizes) == 1 else sizes, dtype or "float32")
    current().state(Signature).outputs.append(output)
    return output


def alloc_global(shape: object, dtype: object, scope: str = "global") -> Buffer:
    """An uninitialised tensor that lasts for one call, and that all its launches see."""
    if scope != "global":
        raise refusal(f"a tensor of the scope {scope!r} is not supported; use T.alloc_shared")
    buffer = Buffer(as_shape(shape), DType(dtype), "global")
    return buffer.define("tile.empty", home=current().function)


def Kernel(
    *grid: object,
    threads: object = None,
    prelude: str | None = None,
    is_cpu: bool = False,
    cluster_dims: object = None,
) -> control.Kernel:
    """Launches a grid of blocks, of 128 threads each by default: `with T.Kernel(m, n) as (i, j)`.

    `threads` may have up to three dimensions. With `is_cpu`, a block has one thread.
    """
    import_source(prelude or None)
    if cluster_dims is not None:
        raise refusal("clusters of blocks are not supported; leave out cluster_dims")
    names_threads = threads is not None or is_cpu
    if threads is None:
        threads = 1 if is_cpu else 128
    shape = threads if isinstance(threads, Sequence) else [threads]
    extents = [as_index(extent, "the extent of a grid") for extent in grid or (1,)]
    counts = [as_static(count, "the number of threads") for count in shape]
    if not all(map(INT32.holds, counts)):
        raise refusal(f"expects 1 to 1024 threads in a block, but got {threads}")
    return control.Kernel(extents, counts, names_threads)


def func_attr(attrs: Mapping[str, object]) -> None:
    """Adds to the function's `attrs`."""
    current().attrs.update(attrs)


def annotate_pass_configs(configs: Mapping[str, object]) -> None:
    """Sets the function's own `pass_configs`, which those given to `jit` or `compile` override."""
    current().attrs["tilelang_pass_configs"] = dict(configs)


def annotate_compile_flags(flags: str | Sequence[str]) -> None:
    """Sets the function's own `compile_flags`, which those given to `jit` or `compile` follow."""
    current().attrs["tilelang_compile_flags"] = [flags] if isinstance(flags, str) else list(flags)
