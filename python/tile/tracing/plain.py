"""Run-time loops and branches in code that is not rewritten, whose assignments cannot be seen."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from tile.errors import TileError
from tile.tracing import contents
from tile.tracing.bindings import ADVICE, is_same
from tile.tracing.builder import current
from tile.tracing.diagnostics import is_authors, is_rewritten, refusal
from tile.tracing.doubts import Change, Doubts
from tile.tracing.loans import Loans

_ITERATES = ("FOR_ITER", "GET_YIELD_FROM_ITER", "YIELD_FROM", "SEND")
_ENDS_TRIP = ("JUMP", "END_FOR", "POP_TOP", "POP_ITER")
_NEVER_GO_ON = ("RETURN_", "RAISE_", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE")


class PlainCaller:
    """The variables of a plain function at the start of a run-time region."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame
        self._scope = current().scope
        current().state(Loans).recall()  # A reading from before the region would miss its stores.
        is_plain = is_authors(frame) and not is_rewritten(frame.f_code)
        self._names = dict(frame.f_locals) if is_plain else None
        variables = _variables(frame) if is_plain else {}
        drawn = contents.draws(frame.f_code, variables) if variables else []
        roots = [*variables.items(), *((getattr(each, "__name__", ""), each) for each in drawn)]
        meet = current().state(Doubts).meet
        self._held = [
            (name, member, state)
            for name, value in roots
            if contents.may_hold_state(value)
            for member, state, _ in contents.reach(value, name, meet, far=True, large=True)
        ]

    def check(self) -> None:
        """Refuses what the region has changed, if the function can read it from here on."""
        if self._names is None:
            return
        frame, scope = self._frame, self._scope
        doubts = current().state(Doubts)
        for name, holder, before in self._held:
            for key, new in contents.changes(holder, before).items():
                change = Change(holder, key, before.get(key, contents.MISSING), new)
                if not doubts.accept(change, scope, error := self._refusal(name)):
                    raise error
        doubts.undo([each for each in current().scopes if each is not scope])
        for name, value in frame.f_locals.items():
            old = self._names.get(name, object() if scope.kind == "if" else value)
            if not is_same(old, value) and _is_live(frame.f_code, frame.f_lasti, name):
                raise self._refusal(name)

    def _refusal(self, name: str) -> TileError:
        return refusal(
            f"this run-time {self._scope.kind} changes '{name}' once, while tracing, and not "
            f"each time that it runs; mark the function with @T.macro, and {ADVICE}"
        )


def _variables(frame: FrameType) -> dict[str, Any]:
    names, space = frame.f_code.co_names, frame.f_globals
    return {**{name: space[name] for name in names if name in space}, **frame.f_locals}


def watch_loop(trips: Iterator[Any], frame: FrameType) -> Iterator[Any]:
    """The one trip of a run-time loop, for code that is not rewritten and runs in `frame`."""
    if not is_authors(frame):
        return trips
    frames = [frame]
    # A generator's trip includes the body of the loop that takes its values.
    while (
        frame.f_code.co_flags & inspect.CO_GENERATOR and frame.f_back and is_authors(frame.f_back)
    ):
        frame = frame.f_back
        frames.append(frame)
    if not all(map(_is_in_for, frames)):
        raise refuse_wrapped_loop()
    return _watched(trips, frames)


def _is_in_for(frame: FrameType) -> bool:
    """Whether what `frame` is iterating goes straight to a `for` statement or a `yield from`."""
    steps, positions = _steps(frame.f_code)
    at = positions[frame.f_lasti]
    loop = next((step for step in steps[at : at + 2] if step.opname in _ITERATES), None)
    if loop is None or frame.f_code.co_name.startswith("<"):
        return False
    # From Python 3.12 on, a comprehension has no frame of its own. Its last step shows it.
    body = steps[: positions[loop.argval]] if loop.opname == "FOR_ITER" else [loop]
    last = next(step for step in reversed(body) if not step.opname.startswith(_ENDS_TRIP))
    return last.opname not in ("LIST_APPEND", "SET_ADD", "MAP_ADD")


def refuse_wrapped_loop() -> Exception:
    """The refusal of `enumerate(T.serial(n))` and its kin."""
    return refusal(
        "a run-time loop is traced once, so it must stand alone in a `for` statement; compute "
        "from its index, or use `range` with constant bounds here"
    )


def _watched(trips: Iterator[Any], frames: list[FrameType]) -> Iterator[Any]:
    for index in trips:
        callers = [PlainCaller(frame) for frame in frames]
        yield index
        for caller in callers:
            caller.check()


@functools.lru_cache(maxsize=256)
def _steps(code: CodeType) -> tuple[list[dis.Instruction], list[int]]:
    """The instructions, and for each byte of the code the position of its own among them."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    positions: list[int] = []
    for position, step in enumerate(steps):
        positions += [position - 1] * (step.offset - len(positions)) + [position]
    return steps, positions


def _is_live(code: CodeType, offset: int, name: str) -> bool:
    """Whether some path from `offset` reads a variable before it assigns it."""
    if name in code.co_cellvars:
        return True  # A closure may read it.
    steps, positions = _steps(code)
    pending, seen = [positions[offset]], set()
    while pending:
        at = pending.pop()
        if at in seen or at == len(steps):
            continue
        seen.add(at)
        step = steps[at]
        if step.opcode in (*dis.haslocal, *dis.hasfree):
            # One instruction may name two variables, as STORE_FAST_LOAD_FAST does.
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            verbs = [word for word in step.opname.split("_") if word in ("LOAD", "STORE")]
            verb = next((v for v, n in zip(verbs, names, strict=False) if n == name), "")
            if verb == "LOAD":
                return True
            if verb:
                continue
        if step.opcode in (*dis.hasjrel, *dis.hasjabs):
            pending.append(next(n for n, other in enumerate(steps) if other.offset >= step.argval))
        if not step.opname.startswith(_NEVER_GO_ON):
            pending.append(at + 1)
    return False
