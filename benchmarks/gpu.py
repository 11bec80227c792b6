"""Puts Tile's GPU targets beside TileLang and Triton, with no GPU.

    PYTHONPATH=python "$(scripts/setup-peers)" benchmarks/gpu.py [--table TABLE ...] [NAME ...]

It compiles each kernel at a size that fills an H100, and checks and counts its first block on the
simulator. `--table hopper` compares the main loops of the kernels for sm_90a, and `--table loops`
prints them. docs/benchmarks.md explains the tables. To time the kernels, see scripts/gpu-kit.
"""

import argparse
import fnmatch
import functools
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from gpu_suite import compilers, markdown, sass
from gpu_suite.compilers import HOPPER_PEERS, PEERS, TARGETS
from gpu_suite.store import DEFAULT_FOLDER, Store
from gpu_suite.workloads import ALL_WORKLOADS, HOPPER_WORKLOADS, WORKLOADS

#: The most that Tile's longest warp may run, over TileLang's.
LIMIT = 1.1
#: Those of the tables other than `warps`, unless the command names some.
LOOKED_AT_CLOSELY = [
    *("matmul", "dequantising_matmul", "attention", "attention_dq", "attention_dkv"),
    *("softmax", "transpose"),
]
#: The most SASS instructions in a trip of the main loop, where the goal is not the best peer's.
#: CUTLASS's GEMM has 48.
GOALS = {"hopper_matmul": 48, "hopper_matmul_bf16": 48, "hopper_attention": 480}


class Tables:
    """Each method prints one table, in which a row is a kernel."""

    def __init__(self, names: list[str], args: argparse.Namespace) -> None:
        # Importing these makes `tilelang` mean Tile, which the peers' processes must not do.
        from gpu_suite import machine_code
        from gpu_suite.counts import count

        self._names, self._arch, store = names, args.arch, Store(args.cache)
        self._targets = [args.target] if args.target else list(TARGETS)
        self._count = functools.cache(functools.partial(count, store=store))
        find = functools.partial(machine_code.find, store=store, disable=args.disable)
        self._machine_code, self._count_trips = functools.cache(find), machine_code.count_trips
        self.failures: list[str] = []

    def _print(self, columns: list[str], names: list[str], cells: Callable[[str], list]) -> None:
        print(markdown.heading(["Kernel", *columns]))
        for name in self._names or names:
            try:
                print(markdown.row([name, *cells(name)]), flush=True)
            except Exception as error:  # One kernel's failure must not cost the others' rows.
                self.failures.append(f"{name}: {error}")
                print(markdown.row([name, "failed"]), flush=True)
        print()

    def _by_compiler(self, cell: Callable[[str, str], object]) -> None:
        every = [*self._targets, *PEERS]
        self._print(every, LOOKED_AT_CLOSELY, lambda name: [cell(each, name) for each in every])

    def warps(self) -> None:
        verdicts = {}

        def cells(name: str) -> list[str]:
            every = [self._count(compiler, name) for compiler in [*self._targets, "TileLang"]]
            *ours, theirs = (counts.report for counts in every)
            ratios = [report.longest_warp / theirs.longest_warp for report in ours]
            faults = {
                "longer": max(ratios) > LIMIT,
                "more barriers": max(report.barriers for report in ours) > theirs.barriers,
            }
            verdicts[name] = ", ".join(fault for fault, holds in faults.items() if holds)
            columns = [
                (counts.report.longest_warp for counts in every),
                (f"{ratio:.2f}" for ratio in ratios),
                (f"{100 * counts.lanes_in_use:.0f}" for counts in every),
                (counts.report.barriers for counts in every),
                (counts.usage.registers for counts in every),
                (counts.usage.spilled_bytes for counts in every),
            ]
            return [*(" / ".join(map(str, column)) for column in columns), verdicts[name]]

        print(f"Each cell is {' / '.join(self._targets)} / TileLang.\n")
        columns = ["Longest warp", "Ratio", "Lanes in use, %", "Barriers", "Registers"]
        self._print([*columns, "Spilled bytes", "Behind"], list(WORKLOADS), cells)
        behind = [name for name, verdict in verdicts.items() if verdict]
        print(
            f"{len(behind)} of the {len(verdicts)} that ran are over {LIMIT} times TileLang's "
            f"longest warp, or have more barriers{': ' * bool(behind)}{' '.join(behind)}\n"
        )

    def _loop_or_whole(self, compiler: str, name: str) -> list[str]:
        code = self._machine_code(compiler, name)
        return code.main_loop or code.instructions

    def _compilers(self, name: str) -> list[str]:
        left_out = ALL_WORKLOADS[name].left_out
        peers = HOPPER_PEERS if name in HOPPER_WORKLOADS else PEERS
        return [*self._targets, *(peer for peer in peers if peer not in left_out)]

    def hopper(self) -> None:
        every = [*self._targets, *HOPPER_PEERS]

        def cells(name: str) -> list[str]:
            codes = {each: self._machine_code(each, name) for each in self._compilers(name)}
            lengths, tensor = {}, {}
            for each, code in codes.items():
                if not code.main_loop:
                    raise ValueError(f"{each} has no loop with a tensor instruction")
                trips = self._count_trips(HOPPER_WORKLOADS[name], code)
                lengths[each] = round(len(code.main_loop) / trips)
                tensor[each] = sass.count_tensor_instructions(code.main_loop) // trips
            ours, peers = self._targets, [each for each in codes if each not in TARGETS]
            goal = min(GOALS.get(name, sys.maxsize), *map(lengths.get, peers))
            spills = {each: code.spilled_bytes for each, code in codes.items()}
            faults = {
                "longer": max(map(lengths.get, ours)) > goal,
                "spills": any(map(spills.get, ours)) and not all(map(spills.get, peers)),
                "messages": any(codes[each].messages for each in ours),
            }
            registers = {each: code.registers for each, code in codes.items()}
            messages = (
                f"{each}: {' '.join(c.messages)}" for each, c in codes.items() if c.messages
            )
            columns = [
                " / ".join(str(column.get(each, "-")) for each in every)
                for column in (lengths, tensor, registers, spills)
            ]
            behind = (fault for fault, holds in faults.items() if holds)
            return [columns[0], str(goal), *columns[1:], ", ".join(messages), ", ".join(behind)]

        print(f"For a trip of the main loop, on sm_90a. Each cell is {' / '.join(every)}.\n")
        columns = ["SASS instructions", "Goal", "Tensor instructions", "Registers", "Spilled bytes"]
        self._print([*columns, "ptxas says", "Behind"], list(HOPPER_WORKLOADS), cells)

    def loops(self) -> None:
        for name in self._names or LOOKED_AT_CLOSELY:
            for compiler in self._compilers(name):
                code = self._loop_or_whole(compiler, name)
                print(f"{name}, {compiler}: {len(code)} instructions", *code, sep="\n    ")

    def sass(self) -> None:
        def cell(compiler: str, name: str) -> str:
            code = self._loop_or_whole(compiler, name)
            tensor = sass.count_tensor_instructions(code)
            stack = self._machine_code(compiler, name).stack_bytes
            return f"{len(code)}" + f" / {tensor}" * bool(tensor) + f" ({stack})" * bool(stack)

        print("SASS instructions / tensor instructions in the main loop (bytes of stack).\n")
        self._by_compiler(cell)

    def opcodes(self) -> None:
        def cell(compiler: str, name: str) -> str:
            code = self._loop_or_whole(compiler, name)
            words = (line.split()[line.startswith("@")].split(".")[0] for line in code)
            return ", ".join(f"{n} {word}" for word, n in Counter(words).most_common())

        self._by_compiler(cell)

    def _traffic(self, field: str) -> None:
        def cell(compiler: str, name: str) -> str:
            report = self._count(compiler, name).report
            actual, ideal = getattr(report, field), getattr(report, f"{field}_ideal")
            return f"{actual:,}" + f" ({ideal:,})" * (actual != ideal)

        print(f"{field.replace('_', ' ').capitalize()} (the ideal, where it is less).\n")
        self._by_compiler(cell)

    def wavefronts(self) -> None:
        self._traffic("shared_wavefronts")

    def sectors(self) -> None:
        self._traffic("global_sectors")

    def compiling(self) -> None:
        def cell(compiler: str, name: str) -> int:
            arch = self._arch or ALL_WORKLOADS[name].arch
            return round(1000 * compilers.seconds_to_compile(compiler, name, arch))

        print("Milliseconds to CUDA source (cuda, TileLang) or to PTX (nvvm, Triton).\n")
        self._by_compiler(cell)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, choices = parser.add_argument, [name for name in vars(Tables) if name[0] != "_"]
    add("names", nargs="*", metavar="NAME", help=f"patterns for some of {', '.join(ALL_WORKLOADS)}")
    add("--table", action="append", choices=choices, help="may be repeated (warps, or hopper)")
    add("--target", choices=TARGETS, help="leave out Tile's other target")
    add("--arch", help="for the table `compiling`, in place of each kernel's own")
    add("--disable", default="", metavar="FEATURES", help="of sm_90a, for the tables of SASS")
    add("--cache", type=Path, default=DEFAULT_FOLDER, help="where code and counts are kept")
    args = parser.parse_args()
    matches = {pattern: fnmatch.filter(ALL_WORKLOADS, pattern) for pattern in args.names}
    if unknown := [pattern for pattern, found in matches.items() if not found]:
        parser.error(f"no such kernel: {', '.join(unknown)}")

    os.environ["TILE_SIMULATE"] = "1"
    names = list(dict.fromkeys(name for found in matches.values() for name in found))
    tables = Tables(names, args)
    is_hopper = names and set(names) <= HOPPER_WORKLOADS.keys()
    for table in args.table or ["hopper" if is_hopper else "warps"]:
        getattr(tables, table)()
    sys.exit("\n".join(tables.failures) or None)


if __name__ == "__main__":
    main()
