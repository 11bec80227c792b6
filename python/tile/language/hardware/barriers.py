"""Memory barriers, and barriers at which threads arrive without waiting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from tile.tracing.buffers import Buffer
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_index, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32, DType
from tile.tracing.expr import Expr

_MOST_ARRIVALS = 2**20 - 1


class Barriers(Buffer):
    """What `T.alloc_barrier` gives. By itself it stands for its first barrier."""

    def __getitem__(self, key: Any) -> Barrier:
        if isinstance(key, tuple | list | slice):
            raise refusal(f"expects the number of one barrier of {self.name or 'these barriers'}")
        return Barrier(self, key)

    def __setitem__(self, key: Any, value: object) -> NoReturn:
        raise refusal("a memory barrier cannot be assigned; threads can only arrive and wait at it")


class Barrier:
    """One memory barrier."""

    def __init__(self, barriers: Barriers, index: object) -> None:
        self.barriers = barriers
        self.index = current().evaluate(cast(as_index(index), INT32))

    def __repr__(self) -> str:
        return f"a barrier of {self.barriers.name or 'a tile'}"

    def operand(self, clause: str = "") -> str:
        """`%full[%stage] clause : type`."""
        index = current().evaluate(self.index).ssa
        return f"{self.barriers.use()}[{index}]{clause} : {self.barriers.type}"


def as_barrier(value: object) -> Barrier:
    """One barrier from `T.alloc_barrier`."""
    if isinstance(value, Barriers):
        return value[0]
    if not isinstance(value, Barrier):
        raise refusal(f"expects a barrier from T.alloc_barrier, but got {value!r}")
    return value


def refuse_cluster(what: str) -> Exception:
    """The error for a feature by which one block of a cluster reaches another."""
    return refusal(f"{what} is not supported, since a kernel cannot ask for clusters")


def alloc_barrier(arrive_count: object) -> Any:
    """A memory barrier whose phases each take this many arrivals, or one for each of a list."""
    builder = current()
    builder.require_kernel("T.alloc_barrier")
    given = arrive_count if isinstance(arrive_count, Sequence) else [arrive_count]
    counts = [as_static(count, "arrive_count") for count in given]
    if not counts or not all(1 <= count <= _MOST_ARRIVALS for count in counts):
        raise refusal(f"arrive_count must be from 1 to {_MOST_ARRIVALS}, but is {arrive_count!r}")
    barriers = Barriers((len(counts),), DType("int64"), "shared").define("tile.alloc")
    builder.emit(f"tile.mbarriers {barriers.ssa} arrivals {counts} : {barriers.type}")
    return barriers


def mbarrier_arrive(mbarrier: object, cta_id: object = None) -> None:
    """Counts this thread as one arrival, without waiting."""
    if cta_id is not None:
        raise refuse_cluster("an arrival at another block's barrier")
    current().emit(f"tile.mbarrier_arrive {as_barrier(mbarrier).operand()}")


def mbarrier_wait_parity(mbarrier: object, parity: object) -> None:
    """Waits for the end of a phase whose number has this low bit. Phases count from 0."""
    barrier = as_barrier(mbarrier)
    lap = current().evaluate(cast(parity, INT32) & 1)
    current().emit(f"tile.mbarrier_wait {barrier.operand(f' parity({lap.ssa})')}")


def mbarrier_expect_tx(mbarrier: object, tx: object) -> None:
    """Makes a phase wait for more bytes, of which there can be none: a copy expects its own."""
    as_barrier(mbarrier)
    if as_expr(tx).bounds != (0, 0):
        raise refusal(
            "these bytes would never arrive, since T.tma_copy expects its own and nothing else "
            "delivers any; leave them out"
        )


def mbarrier_arrive_expect_tx(mbarrier: object, tx: object) -> None:
    """`T.mbarrier_expect_tx`, and then an arrival."""
    mbarrier_expect_tx(mbarrier, tx)
    mbarrier_arrive(mbarrier)


def cp_async_barrier_noinc(barrier: object) -> None:
    """An arrival of this thread, which counts once its `T.ptx_cp_async`s are complete."""
    current().emit(f"tile.mbarrier_arrive {as_barrier(barrier).operand(' after_copies')}")


def named_barrier_arrive(barrier_id: object, thread_count: object) -> None:
    """Counts towards `T.sync_threads(barrier_id, thread_count)`, without waiting."""
    current().require_kernel("T.named_barrier_arrive")
    number, count = as_static(barrier_id, "barrier_id"), as_static(thread_count, "thread_count")
    current().emit(f"tile.barrier id({number}) threads({count}) arrive")


def shuffle_elect(thread_extent: object) -> Expr:
    """True in the first of every `thread_extent` threads, or with 0 in the block's first."""
    extent = as_static(thread_extent, "thread_extent")
    if extent < 0 or extent % 32:
        raise refusal(f"thread_extent must be 0 or whole warps of 32 threads, but is {extent}")
    thread = current().require_kernel("T.shuffle_elect").thread_number()
    return as_expr((thread % extent if extent else thread) == 0)


barrier_arrive, barrier_wait = mbarrier_arrive, mbarrier_wait_parity
