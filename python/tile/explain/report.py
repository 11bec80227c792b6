"""Gathers what the compiler, the simulator and ptxas say about one program."""

import json
import tokenize
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tile import _core
from tile.artifact import CompiledArtifact
from tile.binary import Binary
from tile.errors import TileError
from tile.explain import idleness, listing, resources, sampling, schedule, traffic
from tile.explain.listing import Listing, Place, PtxLine, Remark
from tile.request import IR_FILE, Request
from tile.sim.profile import Profile
from tile.target import Target

# What tensors of integers hold in the second run, in case they are lengths.
_OTHER_INTEGERS = 64


@dataclass
class Report:
    name: str
    target: Target
    remarks: list[Remark]
    listings: list[Listing]
    # As Tile/Driver/Explain.h describes them. Kernels gain `facts`, a list of phrases, and
    # `schedule`, a list of `schedule.Entry`.
    kernels: list[dict[str, Any]]
    passes: list[dict[str, Any]]
    # The lines of each of the author's files, and the name to show for it.
    sources: dict[str, list[str]] = field(default_factory=dict)
    file_names: dict[str, str] = field(default_factory=dict)
    accesses: list[traffic.Traffic] = field(default_factory=list)
    # How the figures were found, and what could not be.
    notes: list[str] = field(default_factory=list)

    def locate(self, place: Place) -> str:
        return f"{self.file_names.get(place.file, place.file)}:{place.line}"

    def quote(self, place: Place) -> str:
        lines = self.sources.get(place.file, [])
        return lines[place.line - 1].strip() if 0 < place.line <= len(lines) else ""


def _read_lines(file: str) -> list[str]:
    try:
        # A kernel that came from a pipe or a terminal cannot be read again.
        if Path(file).is_file():
            with tokenize.open(file) as stream:
                return stream.read().split("\n")
    except (OSError, SyntaxError, ValueError):
        pass
    return []


def _shorten(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file


def _add_sources(report: Report, request: Request, ir_name: str) -> None:
    for file in dict.fromkeys(line.place.file for line in report.listings[0].lines if line.place):
        is_ir = file == IR_FILE
        report.sources[file] = request.ir.split("\n") if is_ir else _read_lines(file)
        report.file_names[file] = ir_name if is_ir else _shorten(file)


def _add_facts(
    report: Report, usages: Mapping[str, resources.Usage], busy: Mapping[str, float]
) -> None:
    for kernel in report.kernels:
        shared = max((tile["offset"] + tile["bytes"] for tile in kernel["shared"]), default=0)
        threads = kernel["threads"] + kernel["extra_threads"]
        facts = [f"{threads} threads", f"{shared:,} bytes of shared memory"]
        kernel["facts"] = facts
        if kernel["symbol"] in busy:
            whose = "the consumer's " if kernel["extra_threads"] else ""
            facts.append(f"{busy[kernel['symbol']]:.0%} of {whose}lanes busy")
        if (usage := usages.get(kernel["symbol"])) is None:
            continue
        facts += [f"{usage.registers} registers", f"{usage.spilled_bytes or 'no'} bytes spilled"]
        occupancy = resources.find_occupancy(report.target.arch, threads, usage.registers, shared)
        facts.append(f"{occupancy.percent}% occupancy, limited by {occupancy.limit}")
        if usage.spilled_bytes:
            most = max([usage.registers, *(p["registers"] or 0 for p in kernel["partitions"])])
            message = (
                f"each thread spills {usage.spilled_bytes} bytes beyond its {most} "
                "registers; smaller fragments or more threads need fewer"
            )
            report.remarks.append(Remark(Place.read(kernel["place"]), "registers", message, True))


def _add_idleness(
    report: Report,
    binary: Binary,
    target: Target,
    profile: Profile,
    ptx: list[PtxLine],
    given: Mapping[str, Any],
) -> None:
    found = idleness.by_line(profile.activity, ptx)
    if found:
        # A made-up size or length may be too small for a block. What it idles changes with it.
        sizes = sampling.choose_sizes(binary.signature, given, 2 * sampling.DEFAULT_SIZE)
        other, fault = sampling.simulate(binary, target, report.kernels, sizes, _OTHER_INTEGERS)
        again = {each.identity for each in idleness.by_line(other.activity, ptx)}
        found = [each for each in found if fault or each.identity in again]
    kernels = {kernel["symbol"]: kernel for kernel in report.kernels}
    remarks = (idleness.describe(each, kernels[each.kernel], report.listings[0]) for each in found)
    report.remarks += filter(None, remarks)


def _add_gpu(report: Report, artifact: CompiledArtifact, given: Mapping[str, Any]) -> None:
    sizes = sampling.choose_sizes(artifact.signature, given)
    usages: dict[str, resources.Usage] = {}
    busy: dict[str, float] = {}
    ptx: list[PtxLine] = []
    try:
        binary = artifact.generate()
        with ThreadPoolExecutor(1) as pool:
            code = artifact.ptx if artifact.target.kind == "cuda" else binary.device_code
            pending = pool.submit(resources.ask_ptxas, code, report.target.arch)
            profile, fault = sampling.simulate(binary, artifact.target, report.kernels, sizes)
            ptx = listing.read_ptx(code, report.sources)
            report.listings.append(listing.list_ptx("PTX", ptx))
            report.accesses = traffic.by_line(profile.traffic, ptx, report.kernels)
            report.remarks += traffic.find_slow_accesses(report.accesses)
            busy = idleness.find_busy_shares(profile.activity, ptx)
            _add_idleness(report, binary, artifact.target, profile, ptx, given)
            values = "".join(f", {name}={value}" for name, value in sizes.items())
            report.notes.append(f"The simulator ran the first blocks, on tensors of ones{values}.")
            if fault:
                report.notes.append(f"It stopped early, so its counts are partial: {fault}")
            usages = pending.result()
        if report.target.kind != artifact.target.kind:
            report.notes.append("Registers are those of LLVM's PTX; NVRTC's may differ.")
    except TileError as error:
        report.notes.append(f"Some figures are missing: {error}")
    _add_facts(report, usages, busy)
    for kernel in report.kernels:
        kernel["schedule"] = schedule.describe(kernel, ptx)


def make_report(
    request: Request,
    target: Target,
    sizes: Mapping[str, Any] | None = None,
    with_passes: bool = False,
    ir_name: str = IR_FILE,
) -> Report:
    """Compiles `request`. `sizes` gives the simulator dynamic sizes and scalar arguments."""
    target = target.with_arch()
    # Both GPU targets have one mapping, and LLVM's PTX needs no toolkit and has exact lines.
    prefers_llvm = target.is_gpu and "tile.call_extern " not in request.ir
    artifact = CompiledArtifact(request, target._replace(kind="nvvm") if prefers_llvm else target)
    found = json.loads(_core.explain(request.ir, *request.restrict(target), with_passes))
    remarks = [
        Remark(Place.read(r["place"]), r["topic"], r["message"], r["missed"])
        for r in found["remarks"]
    ]
    listings = [
        listing.list_ir("Tile IR", found["ir"]),
        listing.list_ir("Mapped IR", found["mapped"]),
        listing.list_source("CUDA" if target.is_gpu else "C", artifact.lower().kernel_source(True)),
    ]
    name = artifact.signature.name
    report = Report(name, target, remarks, listings, found["kernels"], found["passes"])
    _add_sources(report, request, ir_name)
    if target.is_gpu:
        _add_gpu(report, artifact, sizes or {})
    report.remarks = sorted(dict.fromkeys(report.remarks), key=lambda r: r.place or ("", 0))
    return report
