"""Who does what in a kernel: its blocks, partitions and rings, and its tiles' instructions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tile.explain.listing import Place, PtxLine

# The instructions of GEMMs and copies, and what to call the first that a line of PTX matches.
_INSTRUCTIONS = (
    (r"\b(wgmma)\.mma_async\S*\.(m\d+n\d+k\d+)", r"\1 \2"),
    (r"\b(mma\.sync)\S*\.(m\d+n\d+k\d+)", r"\1 \2"),
    (r"\bcp\.async\.bulk\.tensor\S*multicast", "TMA multicast"),
    (r"\bcp\.async\.bulk\.tensor\.\dd\.global", "TMA store"),
    (r"\bcp\.async\.bulk\.tensor", "TMA load"),
    (r"\b(cp\.async)\.c[ag]", r"\1"),
    (r"\b(ldmatrix|stmatrix)\b", r"\1"),
)


class Entry(NamedTuple):
    """`topic` is "blocks", "partition", "ring" or "instructions"."""

    place: Place | None
    topic: str
    text: str


def _join(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def _describe_blocks(kernel: Mapping[str, Any]) -> Iterator[Entry]:
    traits = ["persistent"] if kernel["persistent"] else []
    if kernel["cluster"] > 1:
        traits.append(f"in clusters of {kernel['cluster']}")
    if traits:
        yield Entry(None, "blocks", ", ".join(traits))


def _describe_partition(partition: Mapping[str, Any], is_authors: bool) -> Entry:
    first, last = partition["first"], partition["end"] - 1
    text = f"warp {first}" if first == last else f"warps {first}-{last}"
    if partition["role"]:
        text += f", the {partition['role']}"
    if partition["registers"]:
        text += f", with {partition['registers']} registers a thread"
    return Entry(Place.read(partition["place"]) if is_authors else None, "partition", text)


def _describe_ring(ring: Mapping[str, Any]) -> Entry:
    how = "TMA" if ring["is_bulk"] else "cp.async"
    text = f"{_join(ring['tiles'])}, in {ring['stages']} stages of {ring['stage_bytes']:,} bytes"
    text += f", filled by {how}" + (" from the producer" if ring["has_producer"] else "")
    if ring["multicast"]:
        text += f", which multicasts {_join(ring['multicast'])}"
    return Entry(Place.read(ring["place"]), "ring", text)


def _find_instructions(symbol: str, ptx: Sequence[PtxLine]) -> Iterator[Entry]:
    names: dict[Place, dict[str, None]] = defaultdict(dict)
    for text, place, kernel in ptx:
        if kernel != symbol or place is None:
            continue
        for pattern, name in _INSTRUCTIONS:
            if found := re.search(pattern, text):
                names[place][found.expand(name)] = None
                break
    for place in sorted(names):
        yield Entry(place, "instructions", ", ".join(names[place]))


def describe(kernel: Mapping[str, Any], ptx: Sequence[PtxLine]) -> list[Entry]:
    entries = list(_describe_blocks(kernel))
    for partition in sorted(kernel["partitions"], key=lambda each: each["first"]):
        is_authors = not (kernel["extra_threads"] and partition["role"])
        entries.append(_describe_partition(partition, is_authors))
    entries += map(_describe_ring, kernel["rings"])
    return [*entries, *_find_instructions(kernel["symbol"], ptx)]
