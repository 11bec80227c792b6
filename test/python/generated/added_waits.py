"""Waits that change no result, but make a CPU run a generated program as coroutines."""

import re

FLAG = ["flag_ = T.alloc_shared((1,), 'int32')", "flag_[0] = 0"]
THREAD = "T.get_warp_idx() * 32 + T.get_lane_idx()"


def barrier(lines, threads):
    """Groups of up to 64 threads."""
    size = 2 if threads >= 128 else 1
    for group in range(2 * (threads >= 64)):
        yield f"if T.get_warp_idx() // {size} == {group}:"
        yield f"    T.sync_threads(9, {64 * size})"
    yield from lines


def flag(lines, threads):
    """Groups of a warp."""
    if threads > 32:
        yield from FLAG
        yield f"if {THREAD} == 0:"
        yield "    while T.atomic_load(flag_[0]) == 0: pass"
        yield f"if {THREAD} == {threads - 1}:"
        yield "    T.atomic_store(flag_[0], 1)"
    yield from lines


def lock(lines, threads):
    """Groups of one thread, which cannot exchange values within a warp."""
    if any(re.search(r"shfl|warp_reduce|ballot|(any|all)_sync", line) for line in lines):
        yield from flag(lines, threads)
        return
    yield from FLAG
    yield "while T.atomic_or(flag_[0], 1, memory_order='acquire', return_prev=True) != 0: pass"
    yield "T.atomic_store(flag_[0], 0)"
    yield from lines


def suspension(lines, threads):
    """The whole block gives way to the others, before each statement of the kernel."""
    yield from FLAG
    for line in lines:
        if not line.startswith((" ", "else", "elif")):
            yield f"if {THREAD} == 0:"
            yield "    T.atomic_store(flag_[0], 0)"
            yield "    while T.atomic_or(flag_[0], 1, return_prev=True) == 0: pass"
        yield line


KINDS = [barrier, flag, lock, suspension]
