"""GEMMs that are complete only after a wait: Hopper's, and Blackwell's."""

from __future__ import annotations

from tile.language.collectives.gemms import GemmWarpPolicy, gemm
from tile.language.hardware.barriers import as_barrier, refuse_cluster
from tile.language.storage import alloc_shared
from tile.tracing.buffers import Buffer
from tile.tracing.builder import current
from tile.tracing.conversion import as_static


def wgmma_gemm(
    A: object,
    B: object,
    C: object,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: object = False,
    annotations: object = None,
) -> None:
    """A `T.gemm` that may read its operands until `T.wait_wgmma`."""
    gemm(A, B, C, transpose_A, transpose_B, policy, clear_accum, wg_wait=-1)


def wait_wgmma(id: object) -> None:
    """Waits until at most `id` of these threads' GEMMs are in flight."""
    current().require_kernel("T.wait_wgmma")
    current().emit(f"tile.wait_gemms {max(as_static(id, 'the number of GEMMs'), 0)}")


def warpgroup_wait(num_mma: object) -> None:
    """`T.wait_wgmma`."""
    wait_wgmma(num_mma)


def warpgroup_arrive() -> None:
    """Orders a warpgroup's registers before its next GEMM, as each GEMM does by itself."""


def warpgroup_commit_batch() -> None:
    """Ends a group of GEMMs, as each GEMM does by itself."""


def warpgroup_fence_operand(
    buffer_or_ptr: object, offset: object = 0, num_regs: object = None, dtype: object = None
) -> None:
    """Keeps the uses of an accumulator after its wait, as each wait does by itself."""


def alloc_tmem(shape: object, dtype: object) -> Buffer:
    """Tensor memory, which all of a block's threads reach. It is a shared tile."""
    return alloc_shared(shape, dtype)


def deallocate_tmem(tmem: object) -> None:
    """Frees tensor memory, as its last use does by itself."""


def tcgen05_gemm(
    A: object,
    B: object,
    C: object,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: object = False,
    *,
    mbar: object,
    use_2cta: bool = False,
    annotations: object = None,
) -> None:
    """A `T.gemm`, and then one arrival at `mbar` unless that is None."""
    if use_2cta:
        raise refuse_cluster("use_2cta")
    gemm(A, B, C, transpose_A, transpose_B, policy, clear_accum, mbar=mbar)


def tcgen05_mma_arrive(mbar: object, arrive_2cta: bool = False) -> None:
    """One arrival for all of these threads, once their GEMMs are complete."""
    if arrive_2cta:
        raise refuse_cluster("arrive_2cta")
    current().emit(f"tile.mbarrier_commit {as_barrier(mbar).operand()}")


def tcgen05_before_thread_sync() -> None:
    """Orders tensor memory before a barrier, as each barrier does by itself."""


def tcgen05_after_thread_sync() -> None:
    """Orders tensor memory after a barrier, as each barrier does by itself."""
