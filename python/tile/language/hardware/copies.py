"""Copies that are complete only after a wait: by the copy engine, and by single threads."""

from __future__ import annotations

from tile.language.collectives.copies import copy_hints
from tile.language.hardware.barriers import as_barrier, refuse_cluster
from tile.tracing.buffers import Buffer, Pointer, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, DType
from tile.tracing.windows import common_windows, pair, window


def tma_copy(
    src: object,
    dst: object,
    *,
    barrier: object = None,
    cluster_mask: object = None,
    leader_scope_threads: object = None,
    eviction_policy: object = None,
    annotations: object = None,
) -> None:
    """Starts a `T.copy` between a tensor and a shared tile.

    A load holds up the current phase of `barrier`, and is no arrival there. A store may read its
    tile until `T.tma_store_wait`.
    """
    if cluster_mask is not None:
        raise refuse_cluster("cluster_mask")
    source, dest = pair(src, dst, "T.tma_copy")
    if {source.buffer.space, dest.buffer.space} != {"global", "shared"}:
        raise refusal(
            f"T.tma_copy goes between a tensor and a shared tile, not from {source!r} to {dest!r}"
        )
    clauses = [h for h in copy_hints(annotations, eviction_policy=eviction_policy) if "evict" in h]
    if dest.buffer.space == "shared":
        if barrier is None:
            raise refusal("a load by T.tma_copy needs barrier=, from T.alloc_barrier")
        clauses.insert(0, f"on {as_barrier(barrier).operand()}")
    a, b = common_windows(source, dest)
    current().emit(f"tile.tma_copy {a.ssa} to {b.ssa} {' '.join(clauses)} : {a.type} to {b.type}")


def tma_store_arrive() -> None:
    """Ends a group of stores, as each `T.tma_copy` does by itself."""


def tma_store_wait(count: object = 0, read: bool = True) -> None:
    """Waits until earlier stores have read their tiles, or without `read` until they have landed.

    It waits for all of them, however many `count` would leave in flight.
    """
    current().require_kernel("T.tma_store_wait")
    current().emit("tile.tma_store_wait" + " read" * bool(read))


def access_ptr(
    base: object,
    access_type: object = "r",
    *extents: object,
    offset: object = 0,
    extent: object = None,
    ignore_last_ndim: int = 0,
) -> Pointer:
    """The address of an element, or of the first of a buffer or a slice."""
    if ignore_last_ndim:
        raise refusal("T.access_ptr with ignore_last_ndim is not supported; index the element")
    region = as_region(base, "what T.access_ptr points to")
    return Pointer(region.buffer, region.origin, offset)


def address_of(obj: object) -> Pointer:
    """`T.access_ptr(obj)`."""
    return access_ptr(obj)


def type_annotation(dtype: object) -> DType:
    """The element type of a `T.tvm_access_ptr`."""
    return DType(dtype)


def tvm_access_ptr(
    ptype: object, data: object, offset: object, extent: object, rw_mask: object
) -> Pointer:
    """The address of the element `offset` of a buffer's `data`, counted in row-major order."""
    if not isinstance(data, Buffer):
        raise refusal(f"expects the data of a buffer, but got {data!r}")
    if DType(ptype).bits != data.dtype.bits:
        raise refusal(f"cannot point to {data!r} as {DType(ptype)}; use T.view")
    return access_ptr(data, offset=offset)


def ptx_cp_async(
    dst_access_ptr: object, src_access_ptr: object, num_elems: object, predicate: object = None
) -> None:
    """Starts this thread's copy of a few elements, from a tensor to a shared tile.

    Where `predicate` is false it writes zeros.
    """
    if not isinstance(dst_access_ptr, Pointer) or not isinstance(src_access_ptr, Pointer):
        raise refusal("T.ptx_cp_async takes two pointers, from T.access_ptr")
    count = as_static(num_elems, "num_elems")
    if not 0 < count * dst_access_ptr.buffer.dtype.bits <= 128:
        raise refusal(f"T.ptx_cp_async copies at most 16 bytes, not {count} elements")
    builder = current()
    runs = src_access_ptr.run(count), dst_access_ptr.run(count)
    a, b = (window(run, [len(run.shape) - 1]) for run in runs)
    inside = "" if predicate is None else f" if({builder.evaluate(cast(predicate, BOOL)).ssa})"
    builder.emit(f"tile.cp_async {a.ssa} to {b.ssa}{inside} : {a.type} to {b.type}")


def ptx_commit_group() -> None:
    """Ends this thread's current group of asynchronous copies."""
    current().require_kernel("T.ptx_commit_group")
    current().emit("tile.cp_async_commit")


def ptx_wait_group(num: object) -> None:
    """Waits until at most `num` of this thread's groups of asynchronous copies are incomplete."""
    current().require_kernel("T.ptx_wait_group")
    # Waiting for all of them is right for any number.
    current().emit(f"tile.cp_async_wait {max(num, 0) if isinstance(num, int) else 0:d}")
