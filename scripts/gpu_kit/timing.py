"""`time`: the benchmark's kernels beside their peers, and beside what the GPU can do at best."""

import statistics
import time
from collections.abc import Sequence

from gpu_kit import journal, summary
from gpu_kit.installation import Installation, read_manifest
from gpu_kit.journal import Record
from gpu_kit.lineup import BASELINE, FEATURES, OURS, PEERS, VARIANTS
from gpu_kit.supervisor import Job, Supervisor

#: The share of the time that compiling may take. What it leaves is compiled when it is measured.
_FOR_COMPILING = 0.45
#: Each holds a few GB of the GPU's memory.
_MOST_AT_ONCE = 12


def names() -> list[str]:
    return read_manifest()["kernels"]


def run(
    supervisor: Supervisor, installed: Installation, names: list[str], at_once: int, deadline: float
) -> None:
    patience, now = installed.patience(75), time.monotonic()
    jobs = [
        Job(f"compile: {n}", installed.module("contest", "compile", n), patience) for n in names
    ]
    supervisor.run(jobs, min(at_once, _MOST_AT_ONCE), now + _FOR_COMPILING * (deadline - now))
    measure = Job("measure", installed.module("contest", "measure", *names), patience)
    supervisor.run([measure], 1, deadline)
    if any(
        r["job"] == measure.name and r["outcome"] in journal.BROKEN for r in supervisor.report()
    ):
        salvage = Job("salvage", installed.module("contest", "salvage", *names), patience)
        supervisor.run([salvage], 1, deadline)


def _describe_limits(limits: dict[str, float]) -> str:
    units = {
        "copy": (1e3, "A copy moves {:.0f} GB/s, reads and writes together."),
        "float16": (1e6, "cuBLAS does {:.0f} TFLOP/s in float16."),
        "int8": (1e6, "It does {:.0f} TOP/s in int8."),
        "float8": (1e6, "It does {:.0f} TFLOP/s in float8."),
        "nothing": (1, "Two events with nothing between them are {:.1f} µs apart."),
    }
    return " ".join(
        text.format(limits[k] / unit) for k, (unit, text) in units.items() if k in limits
    )


def _least_microseconds(result: Record, limits: dict[str, float]) -> float:
    """0 if a limit is not known."""
    needs = {"copy": result["bytes"], result["rate"]: result["operations"]}
    needs = {limit: amount for limit, amount in needs.items() if amount}
    if not needs.keys() <= limits.keys():
        return 0
    return max(amount / limits[limit] for limit, amount in needs.items())


def _speed(result: Record, ours: str, peers: Sequence[str]) -> float | None:
    """The best of the peers' times over ours, if both were timed."""
    medians = {label: median for label, (_, median, _) in result["microseconds"].items()}
    theirs = [medians[peer] for peer in peers if peer in medians]
    return min(theirs) / medians[ours] if theirs and ours in medians else None


def _labels(results: list[Record]) -> list[str]:
    """Everyone who was timed, after those who always take part."""
    timed = (label for result in results for label in result["microseconds"])
    return list(dict.fromkeys([*OURS, *PEERS, *timed]))


def _format_speeds(results: list[Record], peers: Sequence[str]) -> str:
    """The geometric mean for each of our targets."""
    speeds = ([s for r in results if (s := _speed(r, ours, peers))] for ours in OURS)
    return " / ".join(f"{statistics.geometric_mean(s):.2f}" if s else "-" for s in speeds)


def _speed_table(results: list[Record]) -> str:
    groups: dict[str, list[Record]] = {}
    for result in results:
        kind = "on tensor cores" if result["operations"] else "others"
        kind = "with Hopper's tiles" if result.get("is_for_hopper") else kind
        groups.setdefault(f"{result['size']}, {kind}", []).append(result)
    every = _labels(results)[len(OURS) :]
    columns = {peer: [peer] for peer in every} | {"The best of them": every}
    rows = (
        [f"{name} ({len(group)})", *(_format_speeds(group, peers) for peers in columns.values())]
        for name, group in sorted(groups.items())
    )
    title = "The peer's time over Tile's, cuda / nvvm: the geometric mean over the kernels."
    return f"{title}\n\n{summary.table(['Size, kernels', *columns], rows)}" * bool(groups)


def _device_table(results: list[Record], limits: dict[str, float], size: str) -> str:
    def row(result: Record) -> list[str]:
        least, cells = _least_microseconds(result, limits), dict.fromkeys(labels, "")
        for label, (_, median, _) in result["microseconds"].items():
            cells[label] = f"{median:.1f}" + f" ({100 * least / median:.0f}%)" * bool(least)
        cells["eager"] += f" {result['library']}" * bool(cells["eager"])
        return [result["kernel"], *cells.values(), _format_speeds([result], labels[len(OURS) :])]

    if not (results := [result for result in results if result["size"] == size]):
        return ""
    labels = _labels(results)
    quartiles = (each for result in results for each in result["microseconds"].values())
    spread = statistics.median([(high - low) / median for low, median, high in quartiles] or [0])
    title = f"At the {size} size: the median in µs, and the share of the limit. "
    title += f"The quartiles are typically {spread:.1%} apart."
    columns = ["Kernel", *labels, "Best peer over Tile"]
    return f"{title}\n\n{summary.table(columns, map(row, results))}"


def _host_table(results: list[Record]) -> str:
    costs = [result["host_microseconds"] for result in results if "host_microseconds" in result]
    columns = {
        label: [cost[label] for cost in costs if label in cost] for label in _labels(results)
    }
    columns = {label: found for label, found in columns.items() if found}
    picks = {"Least": min, "Median": statistics.median, "Most": max}
    rows = ([name, *(f"{pick(c):.1f}" for c in columns.values())] for name, pick in picks.items())
    title = "What a call costs Python in µs, over the kernels at their small size."
    return f"{title}\n\n{summary.table(['', *columns], rows)}" * bool(columns)


def _describe_gain(record: Record) -> str:
    medians = {label: median for label, (_, median, _) in record["both_ways"].items()}
    if not medians:
        return "unused"
    without = medians[record["variant"]]
    return f"{without / medians[BASELINE]:.3f}" if BASELINE in medians else f"{without:.1f} µs"


def _feature_table(records: list[Record]) -> str:
    kernels: dict[str, dict[str, str]] = {}
    for record in (record for record in records if "variant" in record):
        cells = kernels.setdefault(record["kernel"], dict.fromkeys(VARIANTS, ""))
        cells[record["variant"]] = _describe_gain(record)
    title = f"On {BASELINE}, the time without a feature over the time with it: above 1, it pays. "
    title += "If the kernel with every feature failed, it is the time without."
    rows = ([kernel, *cells.values()] for kernel, cells in kernels.items())
    return f"{title}\n\n{summary.table(['Kernel', *FEATURES], rows)}" * bool(kernels)


def _gather_results(records: list[Record]) -> list[Record]:
    """One for each kernel and size, though its contestants may have been timed one by one."""
    results: dict[tuple[str, str], Record] = {}
    for record in (record for record in records if "microseconds" in record):
        result = results.setdefault((record["kernel"], record["size"]), dict(record))
        for times in record.keys() & {"microseconds", "host_microseconds"}:
            result[times] = result[times] | record[times]
    return list(results.values())


def summarise(records: list[Record]) -> str:
    limits = {record["limit"]: record["value"] for record in records if "limit" in record}
    results = _gather_results(records)
    return summary.join(
        summary.about(records),
        summary.faults(records),
        _device_table(results, limits, "small"),
        _host_table(results),
        _describe_limits(limits),
        _device_table(results, limits, "large"),
        _speed_table(results),
        _feature_table(records),
        summary.outcomes(records),
    )
