"""Hints about registers, fences and launches. None changes a result."""

from __future__ import annotations

from tile.tracing.builder import current
from tile.tracing.conversion import as_static


def _emit(what: str, operation: str) -> None:
    current().require_kernel(what)
    current().emit(operation)


def set_max_nreg(reg_count: object, is_inc: object) -> None:
    """Suggests that this warpgroup's threads grow, or shrink, to `reg_count` registers."""
    count = min(max(as_static(reg_count, "reg_count"), 0), 2**31 - 1)
    increase = " increase" * bool(as_static(is_inc, "is_inc"))
    _emit("T.set_max_nreg", f"tile.set_max_registers {count}{increase}")


def inc_max_nreg(reg_count: object) -> None:
    """`T.set_max_nreg(reg_count, 1)`."""
    set_max_nreg(reg_count, 1)


def dec_max_nreg(reg_count: object) -> None:
    """`T.set_max_nreg(reg_count, 0)`."""
    set_max_nreg(reg_count, 0)


def no_set_max_nreg() -> None:
    """Suggests that all warps keep the same number of registers."""


def annotate_producer_reg_dealloc(reg_count: object = 24) -> None:
    """Suggests the registers of a producer that the compiler adds."""


def annotate_consumer_reg_alloc(reg_count: object = 240) -> None:
    """Suggests the registers of the author's threads beside such a producer."""


def fence_proxy_async() -> None:
    """Notes that TMA or WGMMA will read this thread's writes. The compiler places the fences."""
    _emit("T.fence_proxy_async", "tile.fence_proxy_async")


def pdl_sync() -> None:
    """Waits for the kernel before this one, which has always ended."""
    _emit("T.pdl_sync", "tile.pdl")


def pdl_trigger() -> None:
    """Lets the next kernel start, which it does once this one has ended."""
    _emit("T.pdl_trigger", "tile.pdl trigger")
