"""The parts that both commands' summaries have."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from gpu_suite import markdown

from gpu_kit import journal
from gpu_kit.journal import Record

_FINE = journal.PASSED, journal.SKIPPED
_FAULTS = *journal.BROKEN, journal.CUT_SHORT
_MOST_FAULTS = 25


def is_success(records: list[Record]) -> bool:
    return all(record["outcome"] in _FINE for record in records)


def table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return "\n".join([markdown.heading(columns), *map(markdown.row, rows)])


def about(records: list[Record]) -> str:
    """What the machine and the kit are."""
    return "\n".join(record["about"] for record in records if "about" in record)


def outcomes(records: list[Record]) -> str:
    """Jobs whose names agree up to a colon are counted together."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        groups[record["job"].partition(":")[0]][record["outcome"]] += 1
    columns = [*_FINE, *_FAULTS, journal.PLANNED]
    rows = ([name, *(counts[each] or "" for each in columns)] for name, counts in groups.items())
    return table(["Job", *columns], rows)


def faults(records: list[Record]) -> str:
    found = [record for record in records if record["outcome"] in _FAULTS]
    lines = [
        f"- {r['job']}, {r['task']} {r['outcome']}: {' '.join(r['message'].split())[:200]}"
        for r in found[:_MOST_FAULTS]
    ]
    if len(found) > _MOST_FAULTS:
        lines.append(f"- and {len(found) - _MOST_FAULTS} more, which the .jsonl file has")
    return "\n".join(lines)


def join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
