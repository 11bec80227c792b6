"""Finds bank conflicts and uncoalesced accesses in the simulator's profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tile.explain.listing import Place, PtxLine, Remark
from tile.sim.profile import InstructionTraffic

# An access is worth a remark if it costs this many times its ideal, and its waste is this share
# of all the kernel's traffic in that memory.
_LEAST_RATIO = 2.0
_LEAST_SHARE = 0.05


class Traffic(NamedTuple):
    """What one line does to one buffer: wavefronts if it is shared, and otherwise sectors."""

    kernel: str
    place: Place | None
    is_shared: bool
    buffer: str
    verb: str
    actual: int
    ideal: int
    is_bulk: bool
    # Of its most wasteful instruction, in bytes. A bulk copy's width is that of a row of its box.
    width: int
    step: int


def _name_tile(tiles: Sequence[Mapping[str, Any]], offset: int, place: Place | None) -> str:
    """Tiles may have the same bytes at different times, so the line decides among them."""
    covering = [t for t in tiles if 0 <= offset - t["offset"] < t["bytes"]]
    used = [t for t in covering if place in map(Place.read, t["users"])]
    return " or ".join(dict.fromkeys(t["name"] for t in used or covering)) or "shared memory"


def _name_verb(instruction: str, is_shared: bool) -> str:
    opcode = next(word for word in instruction.replace("{", " ").split() if word[0] != "@")
    if opcode.startswith(("atom", "red")):
        return "updated"
    if "bulk_group" in opcode:
        return "written"
    return "written" if opcode.startswith("st") or (is_shared and "cp.async" in opcode) else "read"


def by_line(
    counted: Sequence[InstructionTraffic],
    ptx: Sequence[PtxLine],
    kernels: Sequence[Mapping[str, Any]],
) -> list[Traffic]:
    tiles = {kernel["symbol"]: kernel["shared"] for kernel in kernels}
    groups = defaultdict(list)
    for entry in counted:
        text, place, kernel = ptx[entry.ptx_line - 1]
        name = entry.range
        if entry.is_shared:
            name = _name_tile(tiles.get(kernel, ()), entry.offset, place)
        verb = _name_verb(text, entry.is_shared)
        groups[kernel, place, entry.is_shared, name, verb, "cp.async.bulk" in text].append(entry)

    found = []
    for key, entries in groups.items():
        worst = max(entries, key=lambda entry: entry.actual - entry.ideal)
        actual, ideal = sum(e.actual for e in entries), sum(e.ideal for e in entries)
        found.append(Traffic(*key[:-1], actual, ideal, key[-1], worst.bytes, worst.step))
    return sorted(found, key=lambda traffic: traffic.place or ("", 0))


def _describe(traffic: Traffic) -> str:
    step, ratio = abs(traffic.step), f"{traffic.actual / traffic.ideal:.3g}"
    is_strided = step > traffic.width
    cause = f"neighbouring threads are {step} bytes apart" if is_strided else None
    access = f"{traffic.buffer} is {traffic.verb}"
    if traffic.is_shared:
        cause = cause or "threads of a warp want different words of one bank"
        return f"{access} with bank conflicts, in {ratio} times the wavefronts it needs: {cause}"
    if traffic.is_bulk:
        cause = f"the rows of its box have only {traffic.width} bytes"
        return f"{access} by TMA, moving {ratio} times the memory it needs: {cause}"
    cause = f"the access is strided, and {cause}" if cause else "a warp's addresses are scattered"
    return f"{access} uncoalesced, moving {ratio} times the memory it needs: {cause}"


def find_slow_accesses(traffic: Sequence[Traffic]) -> Iterator[Remark]:
    totals: Counter[tuple[str, bool]] = Counter()
    for entry in traffic:
        totals[entry.kernel, entry.is_shared] += entry.actual
    for entry in traffic:
        share = (entry.actual - entry.ideal) / totals[entry.kernel, entry.is_shared]
        if entry.actual >= _LEAST_RATIO * entry.ideal and share >= _LEAST_SHARE:
            topic = "banks" if entry.is_shared else "coalescing"
            yield Remark(entry.place, topic, _describe(entry), is_slow=True)
