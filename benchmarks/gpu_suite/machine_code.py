"""The machine code that a compiler makes of a large problem. Nothing is run."""

from gpu_suite import compilers, sass
from gpu_suite.compilers import with_tile
from gpu_suite.sass import MachineCode
from gpu_suite.store import Store, source_of
from gpu_suite.workload import Workload
from gpu_suite.workloads import ALL_WORKLOADS


def find(compiler: str, name: str, store: Store, disable: str = "") -> MachineCode:
    """`disable` has the features of sm_90a that Tile is to leave unused."""
    work = ALL_WORKLOADS[name]
    if compiler in compilers.TARGETS:
        target = f"{compiler} -arch={work.arch}" + f" -disable={disable}" * bool(disable)
        ptx, entry = with_tile.find_ptx(with_tile.compile(work, "large", target), store)
    else:
        build = compilers.build(compiler, name, "large", work.arch, store)
        ptx, entry = build.ptx, build.entry
    key = "SASS", ptx, work.arch, compilers.toolkit_version(), source_of("sass")
    return MachineCode(*store.remember(key, lambda: sass.disassemble(ptx, entry, work.arch)))


def count_trips(work: Workload, code: MachineCode) -> int:
    """How many trips of the loop that was written make one of the main loop, which is unrolled.

    It is found from the work on tensor cores, since compilers differ in their instructions' shapes.
    """
    warps = work.tiles.get("THREADS", 128) // 32
    return max(1, round(warps * sass.count_operations(code.main_loop) / work.trip_operations))
