"""The GPU benchmark finds a kernel's main loop in its SASS."""

import importlib
from pathlib import Path

import pytest

GEMM = "HGMMA.64x256x16.F32 R24, gdesc[UR4], R24"

# A producer's loop, and a loop over tiles that has a GEMM before its loop over K and one after.
SPECIALISED = f"""
@P0 BRA `(.L_tile)
.L_produce:
UTMALDG.2D [UR8], [UR4]
@P1 BRA `(.L_produce)
EXIT
.L_tile:
{GEMM}
.L_k:
SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R0
@!P0 BRA `(.L_retry)
.L_ready:
NOP
{GEMM}
BRA.U UP0, `(.L_k)
{GEMM}
@P2 BRA `(.L_tile)
EXIT
.L_retry:
SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R0
@!P0 BRA `(.L_retry)
BRA `(.L_ready)
"""


@pytest.fixture
def sass(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("gpu_suite.sass")


def test_the_main_loop_is_neither_a_retry_nor_the_loop_over_tiles(sass):
    lines = SPECIALISED.strip().splitlines()
    listing = (line if line.endswith(":") else f"  /*00a0*/  {line} ;" for line in lines)
    _, loop = sass.read_listing("\n".join(listing))
    assert [line.split()[0][:5] for line in loop] == ["SYNCS", "@!P0", "HGMMA", "BRA.U"]


@pytest.mark.parametrize(
    "instructions",
    [
        [GEMM],
        ["HGMMA.64x128x16.F32"] * 2,
        ["QGMMA.64x128x32.F32.E4M3.E4M3"],
        ["HMMA.16816.F32"] * 32,
    ],
)
def test_work_is_counted_whatever_the_instructions_shape(sass, instructions):
    assert sass.count_operations([*instructions, "FADD R0, R1, R2"]) == 2 * 16 * 256 * 16
