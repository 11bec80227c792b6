"""The simulated devices, and which targets have which instructions."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest

import tile.language as T
import tile.sim
from tile import TileError
from tile.sim.library import find_device, library, primary_context


def module(target, body=""):
    """The body begins on line 8."""
    return f"""// Not for sm_70.
.version 8.8
.target {target}
.address_size 64
.entry test(.param .u64 out) .maxnreg 64 {{
  .reg .b16 %h; .reg .b32 %r; .reg .b64 %d; .reg .pred %p;
  ld.param.u64 %d, [out]; ret;
{body}
}}"""


@pytest.mark.parametrize(
    ("target", "kib", "multiprocessors"),
    [
        ("sm_75", 163, 108),
        ("sm_80", 163, 108),
        ("sm_86", 99, 82),
        ("sm_89", 99, 128),
        ("sm_90", 227, 132),
        ("sm_90a", 227, 132),
        ("sm_100f", 227, 148),
        ("sm_120", 99, 170),
    ],
)
def test_the_target_chooses_the_device(target, kib, multiprocessors):
    ptx = module(target, "mov.u32 %r, %nsmid; st.b32 [%d], %r;").replace("ret;", "")
    out = np.zeros(1, np.int32)
    tile.sim.launch(ptx, "test", 1, 1, [out], kib << 10)
    assert out[0] == multiprocessors
    with pytest.raises(TileError, match=f"exceed the device's limit of {kib << 10}"):
        tile.sim.launch(ptx, "test", 1, 1, [out], (kib << 10) + 1)


def test_a_kernels_arch_chooses_the_device(monkeypatch):
    @tile.jit(target="nvvm -arch=sm_90")
    def reverse(X):
        X: T.Tensor((50_000,), T.float32)
        with T.Kernel(1, threads=256):
            staged = T.alloc_shared((50_000,), T.float32)
            T.copy(X, staged)
            for i in T.Parallel(50_000):
                X[i] = staged[49_999 - i]

    monkeypatch.setenv("TILE_SIMULATE", "1")
    x = np.arange(50_000, dtype=np.float32)
    reverse(x)
    np.testing.assert_array_equal(x, np.arange(50_000)[::-1])


@pytest.mark.parametrize(
    ("target", "takes", "refuses"),
    [("sm_90a", "sm_90", "sm_80"), ("sm_90a", "sm_90", "sm_100"), ("sm_100f", "sm_103", "sm_120")],
)
def test_a_specific_target_loads_on_no_other_device(target, takes, refuses):
    def load(arch):
        handle = ctypes.c_void_p()
        library().cuCtxPushCurrent_v2(primary_context(find_device(arch)))
        try:
            library().cuModuleLoadDataEx(handle, module(target).encode(), 0, None, None)
            library().cuModuleUnload(handle)
        finally:
            library().cuCtxPopCurrent_v2(None)

    load(takes)
    with pytest.raises(TileError, match=f"PTX for {target} does not run on .* {refuses}"):
        load(refuses)


TARGETS = ["sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a"]
PAIR, FOUR = "{%r, %r}", "{%r, %r, %r, %r}"
FIRST_TARGETS = {
    "sm_80": [
        "cp.async.wait_all",
        "redux.sync.add.u32 %r, %r, -1",
        "fma.rn.bf16 %h, %h, %h, %h",
        "max.f16 %h, %h, %h",
        "cvt.rn.bf16.f32 %h, %r",
        "cvt.f32.bf16 %r, %h",
        "cvt.rna.tf32.f32 %r, %r",
        f"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {FOUR}, {FOUR}, {PAIR}, {FOUR}",
    ],
    "sm_89": [
        "cvt.rn.satfinite.e4m3x2.f32 %h, %r, %r",
        "cvt.rn.f16x2.e5m2x2 %r, %h",
        f"mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32 {FOUR}, {FOUR}, {PAIR}, {FOUR}",
    ],
    "sm_90": [
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r], {%r}",
        "elect.sync %r|%p, -1",
        "fence.proxy.async",
        "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster",
        f"red.global.add.v4.f32 [%d], {FOUR}",
        "red.global.add.noftz.bf16x2 [%d], %r",
        "add.bf16x2 %r, %r, %r",
        "setp.lt.bf16 %p, %h, %h",
        "ex2.approx.ftz.bf16 %h, %h",
        "max.s16x2 %r, %r, %r",
        "max.relu.s32 %r, %r, %r",
        "cvt.rn.bf16.s32 %h, %r",
        "cvt.rn.tf32.f32 %r, %r",
    ],
    "sm_90a": ["wgmma.fence.sync.aligned", "setmaxnreg.dec.sync.aligned.u32 40"],
    "sm_100": [
        "add.f32x2 %d, %d, %d",
        "add.f32.f16 %r, %h, %r",
        "max.f32 %r, %r, %r, %r",
        "st.global.v4.b64 [%d], {%d, %d, %d, %d}",
    ],
}
INSTRUCTIONS = [instruction for group in FIRST_TARGETS.values() for instruction in group]


def is_refused(target, instruction):
    try:
        tile.sim.launch(module(target, f"{instruction};"), "test", 1, 1, [None])
    except TileError as error:
        assert re.match(rf"PTX line 8: '\S+' needs \.target .*, not {target}$", str(error))
        return True
    return False


@pytest.mark.parametrize("first", FIRST_TARGETS)
def test_an_instruction_needs_its_target(first):
    for instruction in FIRST_TARGETS[first]:
        assert not is_refused(first, instruction), instruction
        assert is_refused(TARGETS[TARGETS.index(first) - 1], instruction), instruction


@pytest.mark.skipif(not shutil.which("ptxas"), reason="there is no ptxas")
@pytest.mark.parametrize("target", TARGETS)
def test_ptxas_refuses_the_same(target, tmp_path):
    ptx = module(target, "\n".join(f"{instruction};" for instruction in INSTRUCTIONS))
    command = ["ptxas", f"-arch={target}", "-", "-o", tmp_path / "kernel.cubin"]
    log = subprocess.run(command, input=ptx, capture_output=True, text=True).stderr
    if "Unsupported .version" in log:
        pytest.skip("ptxas is too old")
    theirs = {INSTRUCTIONS[int(line) - 8] for line in re.findall(r"line (\d+); error", log)}
    assert {each for each in INSTRUCTIONS if is_refused(target, each)} == theirs, log
