"""Early exits: `break`, `continue` and the end of a thread."""

from __future__ import annotations

from typing import Literal

from tile.tracing.builder import current
from tile.tracing.diagnostics import refusal
from tile.tracing.scopes import Operation, Scope

Exit = Literal["break", "continue", "T.thread_return"]


def leave(how: Exit) -> None:
    """Leaves the innermost loop or its current trip, or ends the thread."""
    builder = current()
    builder.require_kernel(how)
    targets = ("T.Kernel", "T.Parallel") + (() if how == "T.thread_return" else ("loop",))
    scope = next(scope for scope in reversed(builder.scopes) if scope.kind in targets)
    if scope.kind == "T.Parallel" and how != "continue":
        raise refusal(f"{how} cannot leave T.Parallel, whose iterations have no order")
    if scope.kind == "T.Kernel" and how != "T.thread_return":
        raise refusal(f"{how} must be inside a loop of the kernel")
    builder.emit(f"tile.leave {scope.labels.setdefault(how, builder.new_name())}")
    for inner in reversed(builder.scopes):
        inner.is_dead = True
        if inner.condition is None or inner.condition.bounds != (1, 1):
            break


def body_text(scope: Scope, how: Exit, terminator: str = "") -> str:
    """A region's operations, in a block if any of them leaves it early."""
    text = str(scope)
    if how in scope.labels:
        block = Operation(f"tile.block {scope.labels[how]} {{\n{text}}}", scope.location)
        text = f"{block}\n"
    return text + (f"{Operation(terminator, scope.location)}\n" if terminator else "")
