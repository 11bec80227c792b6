"""Combining a value from each thread of a warp or a block, and giving all of them the result."""

from __future__ import annotations

from collections.abc import Callable

from tile.language.collectives.reductions import COMBINERS
from tile.language.naming import named
from tile.language.threads import ALL_LANES, among_lanes
from tile.tracing import control
from tile.tracing.arithmetic import select
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, bitcast, cast
from tile.tracing.dtypes import BOOL, FLOAT32, INT32, UINT32, UINT64, DType
from tile.tracing.expr import Const, Expr


def _warp_vote(kind: str, dtype: DType, predicate: object, mask: object) -> Expr:
    holds, members = cast(predicate, BOOL), cast(mask, UINT32)
    if isinstance(members, Const) and members.value == ALL_LANES:
        return among_lanes("a vote", dtype, [holds], f"tile.warp_vote {kind} {{0}}")
    found = _warp_vote("ballot", UINT32, ~holds if kind == "all" else holds, ALL_LANES) & members
    answer: Expr = {"ballot": found, "any": found != 0, "all": found == 0}[kind]
    return answer


def ballot(predicate: object, mask: object = ALL_LANES) -> Expr:
    """A bit for each lane of the warp that gets here, and in which `predicate` holds."""
    return cast(_warp_vote("ballot", UINT32, predicate, mask), UINT64)


def any_sync(predicate: object, mask: object = ALL_LANES) -> Expr:
    """1 if `predicate` holds in any lane of the warp that gets here, and 0 otherwise."""
    return cast(_warp_vote("any", BOOL, predicate, mask), INT32)


def all_sync(predicate: object, mask: object = ALL_LANES) -> Expr:
    """1 if `predicate` holds in every lane of the warp that gets here, and 0 otherwise."""
    return cast(_warp_vote("all", BOOL, predicate, mask), INT32)


def activemask() -> Expr:
    """A bit for each lane of the warp that gets here."""
    return ballot(True)


def match_any_sync(value: object, mask: object = ALL_LANES) -> Expr:
    """A bit for each lane of `mask` that gets here, and has the same bits in `value`."""
    key = as_expr(value)
    bits = key.dtype.bits * key.dtype.lanes
    key = cast(bitcast(key, DType(f"uint{bits}")), UINT64 if bits == 64 else UINT32)
    peers = among_lanes("a vote", UINT32, [key], f"tile.warp_match {{0}} : {key.dtype.mlir}")
    return peers & cast(mask, UINT32)


def match_all_sync(value: object, mask: object = ALL_LANES) -> Expr:
    """`mask` if all of its lanes that get here have one `value`, and 0 otherwise."""
    agree = match_any_sync(value, mask) == _warp_vote("ballot", UINT32, True, mask)
    return select(agree, cast(mask, UINT32), 0)


def _block_vote(kind: str, dtype: DType, predicate: object) -> Expr:
    builder = current()
    builder.require_kernel("a vote")
    parts, template = [cast(predicate, BOOL)], f"tile.block_vote {kind} {{0}}"
    vote = control.if_chosen(lambda: builder.perform(dtype, parts, template))
    return cast(vote, INT32)


def syncthreads_count(predicate: object) -> Expr:
    """Waits for the block's threads, and counts those in which `predicate` holds."""
    return _block_vote("count", INT32, predicate)


def syncthreads_or(predicate: object) -> Expr:
    """Waits for the block's threads, and gives 1 if `predicate` holds in any."""
    return _block_vote("any", BOOL, predicate)


def syncthreads_and(predicate: object) -> Expr:
    """Waits for the block's threads, and gives 1 if `predicate` holds in all."""
    return _block_vote("all", BOOL, predicate)


def _warp_reduction(kind: str, summary: str) -> Callable[[object], Expr]:
    doc = f"{summary} of `value` over the lanes of the warp that get here, given to each."

    @named(f"warp_reduce_{kind}", doc)
    def reduction(value: object) -> Expr:
        own = as_expr(value)
        if own.dtype.is_sub_byte:
            return cast(reduction(cast(own, FLOAT32 if own.dtype.is_float else INT32)), own.dtype)
        if kind == "sum" and own.dtype.is_bool:
            own = cast(own, INT32)
        sign = " unsigned" * own.dtype.is_unsigned
        template = f"tile.warp_reduce {COMBINERS[kind]} {{0}}{sign} : {own.dtype.mlir}"
        return among_lanes("a warp's reduction", own.dtype, [own], template)

    return reduction


warp_reduce_sum = _warp_reduction("sum", "The sum")
warp_reduce_max = _warp_reduction("max", "The maximum")
warp_reduce_min = _warp_reduction("min", "The minimum")
warp_reduce_bitand = _warp_reduction("bitand", "The bitwise and")
warp_reduce_bitor = _warp_reduction("bitor", "The bitwise or")
