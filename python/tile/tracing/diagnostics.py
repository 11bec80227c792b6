"""Puts the author's file and line on whatever goes wrong while tracing."""

from __future__ import annotations

import linecache
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

from tile.errors import MissingValues, TileError
from tile.tracing.mistakes import restate

# The variable through which rewritten code reaches the tracer. It also marks that code's frames.
FRAME_VARIABLE = "_tile_frame"
# The method of that variable which rewritten code calls before each statement.
STATEMENT_HOOK = "start_statement"

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"

_refusals: ContextVar[list[TileError] | None] = ContextVar("refusals", default=None)


class Location(NamedTuple):
    """A place in the author's source. Lines and columns count from one."""

    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def report(self, severity: str, message: str) -> str:
        """The message, followed by the line that it is about."""
        source = linecache.getline(self.file, self.line).strip()
        return f"{self}: {severity}: {message}" + (f"\n    {source}" if source else "")


def refusal(message: str, kind: type[TileError] = TileError) -> TileError:
    """An error that blames the author's line now running."""
    return _noted(kind(_explain(message, traceback.walk_stack(sys._getframe()))))


def refusal_at(location: Location, message: str) -> TileError:
    """An error that blames an earlier line."""
    return _noted(TileError(location.report("error", message)))


def _noted(error: TileError) -> TileError:
    # Code may test for a name that Tile lacks, whose refusal is of another type.
    if type(error) is TileError and (refusals := _refusals.get()) is not None:
        refusals.append(error)
    return error


@contextmanager
def upholding_refusals() -> Iterator[None]:
    """Raises again a refusal that the author's code catches, as Python would have had none."""
    refusals: list[TileError] = []
    token = _refusals.set(refusals)
    try:
        yield
    finally:
        _refusals.reset(token)
    for error in refusals:
        if error.__traceback__ and is_authors(error.__traceback__.tb_frame):
            raise error


def missing_values(message: str, names: Sequence[str]) -> TileError:
    """A refusal for want of compile-time values, which a command can ask for by name."""
    error = MissingValues(str(refusal(message)))
    error.names = names
    return error


def refusal_for(error: Exception) -> TileError:
    """An ordinary exception from a kernel's body, as an error at the line that raised it."""
    frames = list(traceback.walk_tb(error.__traceback__))
    at = max((n for n, (frame, _) in enumerate(frames) if is_authors(frame)), default=0)
    message = restate(error, *frames[at], [frame.f_code for frame, _ in frames[at + 1 :]])
    callers = traceback.walk_stack(sys._getframe())
    return TileError(_explain(message, reversed(frames) if is_authors(frames[at][0]) else callers))


def authors_frames() -> Iterator[FrameType]:
    """The running functions of the author's, innermost first, as far as the nearest traced one."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if is_authors(frame):
            yield frame
            if is_rewritten(frame.f_code):
                return


def is_rewritten(code: CodeType) -> bool:
    """Whether it is the body of a kernel or a macro, and not merely something defined in one."""
    return STATEMENT_HOOK in code.co_names and FRAME_VARIABLE in code.co_freevars


def is_authors(frame: FrameType) -> bool:
    """Whether the code is neither Tile's nor Python's."""
    return not (frame.f_code.co_filename.startswith((_PACKAGE, "<frozen")) or _is_standard(frame))


def _is_standard(frame: FrameType) -> bool:
    """Installed packages may lie in the standard library's folder too."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    is_inside = frame.f_code.co_filename.startswith(_STANDARD_LIBRARY)
    return is_inside and package in sys.stdlib_module_names


def _explain(message: str, frames: Iterable[tuple[FrameType, int]]) -> str:
    """Blames the innermost of the author's frames, and notes the kernel lines that led there."""
    reports: dict[Location, str] = {}
    for frame, line in frames:
        code = frame.f_code
        location = Location(code.co_filename, line)
        if code.co_filename.startswith(f"{_PACKAGE}tools{os.sep}"):
            break  # What started one of Tile's commands is not the author's.
        if not is_authors(frame):
            continue
        if not reports:
            reports[location] = location.report("error", message)
        elif FRAME_VARIABLE in code.co_freevars:
            reports.setdefault(location, location.report("note", "called from here"))
    return "\n".join(reports.values()) or message
