"""A report as a few lines for a terminal."""

import itertools
from collections import Counter

from tile.explain.report import Report


def _printable(text: str) -> str:
    """The author's text must not steer the terminal."""
    return "".join(c if c.isprintable() else " " if c == "\t" else repr(c)[1:-1] for c in text)


def summarise(report: Report, with_choices: bool = False) -> str:
    """Each kernel's resources and schedule, then the slow remarks, or else all, by line."""
    lines = [f"{report.name}, for {report.target}"]
    for kernel in report.kernels:
        lines.append(f"  {kernel['symbol']}: {', '.join(kernel['facts'])}")
        for place, topic, text in kernel["schedule"]:
            if with_choices or topic != "instructions":
                where = f" at {report.locate(place)}" if place else ""
                lines.append(f"    {topic}{where}: {text}")
    lines.append("")

    shown = [remark for remark in report.remarks if remark.is_slow or with_choices]
    for place, remarks in itertools.groupby(shown, key=lambda remark: remark.place):
        for remark in remarks:
            where = f"{report.locate(place)}: " if place else ""
            kind = "slow" if remark.is_slow else "remark"
            lines.append(f"{where}{kind}: {remark.message} [{remark.topic}]")
        if place and (quoted := report.quote(place)):
            lines.append(f"    {quoted}")
    if not any(remark.is_slow for remark in shown):
        lines.append("Nothing slow was found.")

    lines.append("")
    hidden = Counter(remark.topic for remark in report.remarks if remark not in shown)
    if hidden:
        counts = ", ".join(f"{topic} ({count})" for topic, count in sorted(hidden.items()))
        lines.append(f"--all adds the compiler's choices: {counts}.")
    lines += (line for note in report.notes for line in note.split("\n"))
    return "\n".join(map(_printable, lines)).rstrip() + "\n"
