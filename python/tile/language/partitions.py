"""`T.ws`: code that some warp groups run, side by side with the rest."""

from __future__ import annotations

import functools
import math
import operator
import sys

from tile.tracing import control
from tile.tracing.builder import current
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import refusal
from tile.tracing.plain import PlainCaller

_WARP = 32
_WARP_GROUP = 4 * _WARP


class WarpSpecialize:
    """`with T.ws(0):` runs its body in those groups of 128 threads. `T.ws(-1)` is all of them."""

    def __init__(self, *warp_group_idx: object) -> None:
        self._groups = sorted({as_static(group, "a warp group") for group in warp_group_idx})
        if not self._groups or self._groups[0] < -1:
            raise refusal("T.ws takes the numbers of warp groups, from 0, or -1 for all of them")

    def __enter__(self) -> None:
        builder = current()
        kernel = builder.require_kernel("T.ws")
        if any(scope.kind == "T.Parallel" for scope in builder.scopes):
            raise refusal("T.ws cannot be inside T.Parallel, whose iterations belong to no warp")
        threads = math.prod(kernel.thread_extents)
        groups = range(-(-threads // _WARP_GROUP)) if self._groups[0] < 0 else self._groups
        own_group = kernel.thread_number() // _WARP_GROUP
        is_member = functools.reduce(operator.or_, (own_group == group for group in groups))

        around = kernel.partitions[-1] if kernel.partitions else range(-(-threads // _WARP))
        warps = [warp for warp in around if warp * _WARP // _WARP_GROUP in groups]
        self._statement: control.Branch | control.Partition
        if warps and warps[-1] - warps[0] + 1 == len(warps):
            self._statement = control.Partition(range(warps[0], warps[-1] + 1), is_member)
        else:
            # Python runs the body even if no thread does, so the test must not be a constant.
            self._statement = control.Branch(builder.evaluate(is_member))
        self._statement.then()
        self._caller = PlainCaller(sys._getframe(1))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None:
            self._caller.check()
            self._statement.end()


ws = WarpSpecialize
