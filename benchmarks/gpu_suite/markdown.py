"""Tables that can be pasted into the manual."""

from collections.abc import Iterable, Sequence


def row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(" ".join(str(c).replace("|", "\\|").split()) for c in cells) + " |"


def heading(columns: Sequence[str]) -> str:
    return f"{row(columns)}\n{'|---' * len(columns)}|"
