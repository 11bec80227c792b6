"""Ctrl-C during a launch on a CPU. Each test has a process of its own, which an alarm ends."""

import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, threading, time
import numpy as np, pytest
import tile, tile.language as T

@tile.jit
def spin(Flag: T.Tensor((2,), "int32"), blocks=1, prints=False):
    with T.Kernel(blocks, threads=1):
        T.atomic_store(Flag[1], 1)
        while T.atomic_load(Flag[0]) == 0:
            if prints:
                T.print(Flag[0])

@tile.jit
def count(Flag: T.Tensor((2,), "int32"), blocks: T.int32, trips: T.int32):
    with T.Kernel(blocks, blocks, threads=1):
        T.atomic_store(Flag[1], 1)
        for i in range(trips):
            for j in range(trips):
                T.atomic_add(Flag[0], 1)

@tile.jit
def miss(Flag: T.Tensor((2,), "int32")):
    with T.Kernel(1, threads=1):
        T.atomic_store(Flag[1], 1)
        even = T.alloc_var("int32", 2 * Flag[0])
        while even != 7:
            even += 2
        Flag[0] = even

def press(flag, then=lambda: None):
    def when_it_runs():
        while not flag[1]:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)
        then()
    threading.Thread(target=when_it_runs, daemon=True).start()
    return flag

def flags():
    return np.zeros(2, np.int32)

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(120)
"""


@pytest.fixture(params=["c", "llvm"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_DEFAULT_TARGET", request.param)
    monkeypatch.setenv("TILE_NUM_THREADS", "3")

    def run(text):
        (tmp_path / "script.py").write_text(f"{PRELUDE}\nif True:{text}")
        command = [sys.executable, tmp_path / "script.py"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return run


def test_ctrl_c_ends_endless_loops_and_grids_and_leaves_the_threads_usable(run):
    run("""
    for call in [
        spin,
        miss,
        lambda flag: spin(flag, blocks=10_000),
        lambda flag: spin(flag, blocks=10_000, prints=True),
        lambda flag: count(flag, 1, 2**31 - 1),
        lambda flag: count(flag, 2**31 - 1, 0),
    ] * 3:
        with pytest.raises(KeyboardInterrupt):
            call(press(flags()))
        count(total := flags(), 30, 10)
        assert total[0] == 90_000
    """)


def test_a_handler_of_the_programs_own_takes_a_second_ctrl_c(run):
    run("""
    signal.signal(signal.SIGINT, lambda *_: presses.append(1))
    presses, flag = [], flags()
    spin(press(flag, then=lambda: (time.sleep(0.1), flag.fill(1))))
    assert presses == [1]

    flag = flags()
    with pytest.raises(tile.TileError, match="interrupted"):
        spin(press(flag, then=lambda: (time.sleep(0.1), press(flag))))
    """)


def test_ctrl_c_leaves_another_threads_launch_alone(run):
    run("""
    ended, other = [], flags()
    worker = threading.Thread(target=lambda: ended.append(spin(other, blocks=10_000)))
    worker.start()
    while not other[1]:
        time.sleep(0.001)
    with pytest.raises(KeyboardInterrupt):
        spin(press(flags()), blocks=10_000)
    assert worker.is_alive()
    other.fill(1)
    worker.join()
    assert ended == [None]
    """)


def test_ctrl_c_reaches_torchs_threads_and_keeps_the_float_mode(run):
    pytest.importorskip("torch")
    run("""
    import torch
    torch.set_num_threads(2)
    flushes = torch.set_flush_denormal(True)
    with pytest.raises(KeyboardInterrupt):
        spin(torch.from_numpy(press(flags())), blocks=10_000)
    assert (torch.tensor(1e-30) * 1e-10 == 0).item() == flushes
    """)
