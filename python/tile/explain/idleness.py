"""Finds the lines that leave a block's lanes and warps with nothing to do."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tile.explain.listing import Listing, Place, PtxLine, Remark
from tile.sim.profile import WARP_SIZE, InstructionActivity

# A line is worth a remark if it idles this share of the time of the kernel's lanes.
_LEAST_SHARE = 0.25
_MOST_RUNS = 4
# What the threads that stay busy do, by the first of these ops that the line has.
_REASONS = (
    (r"tile\.(parallel|copy|fill|reduce|scan|gemm)\b", "there is work here for only {}"),
    (r"scf\.(for|while)|tile\.(for|serial|pipelined)\b", "only {} keep going round this loop"),
    (r"scf\.if", "only {} take this branch"),
    ("", "only {} run this line"),
)


class Idleness(NamedTuple):
    """What one line does to a kernel's blocks. Shares are of the time of all their lanes."""

    kernel: str
    # None where the block's last warp is not full.
    place: Place | None
    busy_threads: tuple[int, ...]
    in_busy_warps: float
    in_idle_warps: float

    @property
    def identity(self) -> tuple[object, ...]:
        return self.kernel, self.place, self.busy_threads


def _total_time(activity: Sequence[InstructionActivity], ptx: Sequence[PtxLine]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for entry in activity:
        totals[ptx[entry.ptx_line - 1].kernel] += entry.active_lanes + entry.all_idle_lanes
    return totals


def find_busy_shares(
    activity: Sequence[InstructionActivity], ptx: Sequence[PtxLine]
) -> dict[str, float]:
    active: Counter[str] = Counter()
    for entry in activity:
        active[ptx[entry.ptx_line - 1].kernel] += entry.active_lanes
    return {kernel: active[kernel] / time for kernel, time in _total_time(activity, ptx).items()}


def by_line(activity: Sequence[InstructionActivity], ptx: Sequence[PtxLine]) -> list[Idleness]:
    """Only the lines that are worth a remark."""
    groups = defaultdict(list)
    for entry in activity:
        work = ptx[entry.ptx_line - 1]
        place = (ptx[entry.cause_line - 1].place or work.place) if entry.cause_line else None
        groups[work.kernel, place].append(entry)

    totals, found = _total_time(activity, ptx), []
    for (kernel, place), entries in groups.items():
        lanes = sum(entry.idle_lanes for entry in entries) / totals[kernel]
        warps = sum(entry.idle_warp_lanes for entry in entries) / totals[kernel]
        if lanes + warps >= _LEAST_SHARE:
            worst = max(entries, key=lambda entry: entry.all_idle_lanes)
            found.append(Idleness(kernel, place, worst.threads, lanes, warps))
    return found


def _list_threads(threads: Sequence[int]) -> str:
    groups = itertools.groupby(enumerate(threads), key=lambda pair: pair[1] - pair[0])
    runs = [[thread for _, thread in group] for _, group in groups]
    spelled = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ", ".join(spelled[:_MOST_RUNS] + ["..."] * (len(spelled) > _MOST_RUNS))


def _name_cause(idleness: Idleness, threads: int, ir: Listing) -> str:
    if idleness.place is None:
        return f"a block of {threads} threads leaves part of a warp empty"
    ops = "\n".join(line.text for line in ir.lines if line.place == idleness.place)
    reason = next(reason for pattern, reason in _REASONS if re.search(pattern, ops))
    busy = idleness.busy_threads
    if len(busy) == threads:
        return reason.format("some threads at a time")
    return reason.format(f"{len(busy)} of {threads} threads ({_list_threads(busy)})")


def describe(idleness: Idleness, kernel: Mapping[str, Any], ir: Listing) -> Remark | None:
    threads = kernel["threads"]
    if idleness.place is None and threads % WARP_SIZE == 0:
        return None  # Many lines each idle a few threads, and none is to blame.
    warps = -(-threads // WARP_SIZE)
    idle_warps = warps - len({thread // WARP_SIZE for thread in idleness.busy_threads})
    losses = {
        f"idle warps ({idle_warps} of {warps})"
        if idle_warps
        else "idle warps": idleness.in_idle_warps,
        "idle lanes": idleness.in_busy_warps,
    }
    listed = " and ".join(f"{s:.0%} to {loss}" for loss, s in losses.items() if s >= 0.01)
    message = f"{_name_cause(idleness, threads, ir)}, so the block loses {listed}"
    return Remark(idleness.place or Place.read(kernel["place"]), "idle", message, is_slow=True)
