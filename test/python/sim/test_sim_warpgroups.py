"""The protocol of `wgmma` and `setmaxnreg`: each check has a planted fault and a correct twin."""

import re

import numpy as np
import pytest

import tile.sim
from tile import TileError, TileWarning
from tile.runtime import cuda_nvrtc, cuda_toolkit


def wgmma(d="{%d0, %d1, %d2, %d3}", a="%desc", shape="m64n8k16.f32.f16.f16"):
    immediates = "1, 1" + (", 0" * (1 + (a == "%desc")) if "k16" in shape else "")
    return f"wgmma.mma_async.sync.aligned.{shape} {d}, {a}, %desc, 1, {immediates};"


# Each warp's STORE covers 16 rows of A. B is the first 8 of warp 0's.
STEPS = {
    "STORE": "st.shared.v4.b32 [%own], {%t, %t, %t, %t};",
    "REWRITE": "st.shared.b32 [%own], 7;",
    "LOAD": "ld.shared.b32 %r, [%own];",
    "COPY": "cp.async.cg.shared.global [%own], [%in], 16;",
    "LANDED": "cp.async.wait_all;",
    "STMATRIX": "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%own], {%t, %t, %t, %t};",
    "PROXY": "fence.proxy.async.shared::cta;",
    "SYNC": "bar.sync 0;",
    "FENCE": "wgmma.fence.sync.aligned;",
    "MMA": wgmma(),
    "MMA_E": wgmma(d="{%e0, %e1, %e2, %e3}"),
    "MMA_A": wgmma(a="{%a0, %a1, %a2, %a3}"),
    "MMA_E_A": wgmma(d="{%e0, %e1, %e2, %e3}", a="{%a0, %a1, %a2, %a3}"),
    "MMA_E_FROM_D": wgmma(d="{%e0, %e1, %e2, %e3}", a="{%d0, %d1, %d2, %d3}"),
    "MMA_SWAPPED": wgmma(d="{%d1, %d0, %d2, %d3}"),
    "MMA_K8": wgmma(shape="m64n8k8.f32.tf32.tf32"),
    "COMMIT": "wgmma.commit_group.sync.aligned;",
    "WAIT0": "wgmma.wait_group.sync.aligned 0;",
    "WAIT1": "wgmma.wait_group.sync.aligned 1;",
    "READ_D": "add.f32 %r, %d1, %d1;",
    "READ_E": "add.f32 %r, %e1, %e1;",
    "READ_A": "add.u32 %r, %a2, 1;",
    "SCALE_D": "add.f32 %d1, %d1, %d1;",
    "CLEAR_D": "mov.b32 %d1, 0;",
    "WRITE_A": "add.u32 %a2, %t, 1;",
    "D_TO_E": " ".join(f"mov.b32 %e{i}, %d{i};" for i in range(4)),
    "E_TO_D": " ".join(f"mov.b32 %d{i}, %e{i};" for i in range(4)),
    "EXIT": "ret;",
    "ARRIVE": "bar.arrive 1, 160;",
    "AWAIT": "bar.sync 1, 160;",
    "PROXY_ALL": "fence.proxy.async;",
    "PROXY_CLUSTER": "fence.proxy.async.shared::cluster;",
    "PROXY_GLOBAL": "fence.proxy.async.global;",
    "SHIFT": "@%warp3 add.u64 %desc, %desc, 1;",
    "FAR": "add.u64 %desc, %desc, 8;",
}
STEPS |= {
    f"{action.upper()}{count}": f"setmaxnreg.{action}.sync.aligned.u32 {count};"
    for action in ("inc", "dec")
    for count in range(16, 272, 4)
}
FIRST_LINE = 12
READY = "STORE PROXY SYNC"


def run(program, threads=128, directives=""):
    """A word is a step, on a line of its own. `low:STEP` is for the threads of predicate %low."""
    lines = []
    for word in program.split():
        guard, _, step = word.strip("*^").rpartition(":")
        guard = f"@{'!' * guard.startswith('!')}%{guard.lstrip('!')} " if guard else ""
        lines.append(guard + STEPS[step])
    body = "\n".join(lines)
    ptx = f""".version 8.4
        .target sm_90a
        .address_size 64
        .extern .shared .align 16 .b8 smem[];
        .entry test(.param .u64 in) {directives} {{
          .reg .b32 %t, %r, %own, %d<4>, %e<4>, %a<4>; .reg .b64 %in, %desc;
          .reg .pred %low, %warp0, %warp3; mov.u32 %t, %tid.x; ld.param.u64 %in, [in];
          setp.lt.u32 %low, %t, 128; setp.lt.u32 %warp0, %t, 32;
          shr.u32 %r, %t, 5; setp.eq.u32 %warp3, %r, 3;
          mov.u32 %r, smem; and.b32 %own, %t, 127; mad.lo.u32 %own, %own, 16, %r;
          cvt.u64.u32 %desc, %r; shr.u64 %desc, %desc, 4; or.b64 %desc, %desc, 0x1000080000;
          {body}
        }}"""
    tile.sim.launch(ptx, "test", 2, threads, [np.ones(4, np.int32)], 2048)


def check(fault, planted, twin, **options):
    """The message begins at the step marked `*`, and goes on to name the one marked `^`."""
    run(twin, **options)
    with pytest.raises(TileError, match=re.escape(fault)) as caught:
        run(planted, **options)
    named = [int(line) for line in re.findall(r"PTX line (\d+)", str(caught.value))]
    for line, word in enumerate(planted.split(), FIRST_LINE):
        assert "*" not in word or named[0] == line, caught.value
        assert "^" not in word or line in named[1:], caught.value


REWRITTEN = "shared memory rewritten during an asynchronous read"


@pytest.mark.parametrize("write", ["REWRITE", "COPY", "STMATRIX"])
def test_an_operand_is_rewritten_before_the_wait(write):
    check(
        REWRITTEN,
        f"{READY} FENCE ^MMA COMMIT SYNC *{write} WAIT0",
        f"{READY} FENCE MMA COMMIT LOAD WAIT0 {write}",
    )


def test_a_wait_spares_the_latest_groups():
    check(
        REWRITTEN,
        f"{READY} FENCE MMA COMMIT ^MMA COMMIT WAIT1 *REWRITE WAIT0",
        f"{READY} FENCE MMA COMMIT COMMIT WAIT1 REWRITE",
    )


def test_a_wait_does_not_cover_what_is_uncommitted():
    check(
        REWRITTEN,
        f"{READY} FENCE ^MMA WAIT0 *REWRITE COMMIT WAIT0",
        f"{READY} FENCE MMA COMMIT WAIT0 REWRITE",
    )


def test_a_writer_must_follow_the_wait_of_another_warpgroup():
    start = "low:STORE PROXY SYNC FENCE"
    check(
        REWRITTEN,
        f"{start} ^MMA COMMIT SYNC WAIT0 *low:REWRITE",
        f"{start} MMA COMMIT WAIT0 SYNC low:REWRITE",
        threads=256,
    )


def test_one_warps_wait_stands_for_its_warpgroup():
    start = "low:STORE PROXY SYNC low:FENCE"
    check(
        REWRITTEN,
        f"{start} ^low:MMA low:COMMIT warp3:ARRIVE low:WAIT0 !low:AWAIT *!low:REWRITE",
        f"{start} low:MMA low:COMMIT low:WAIT0 warp3:ARRIVE !low:AWAIT !low:REWRITE",
        threads=256,
    )


GEMM, FAULTY_GEMM = "FENCE MMA COMMIT WAIT0", "FENCE *MMA COMMIT WAIT0"


@pytest.mark.parametrize(
    ("fault", "planted", "twin"),
    [
        ("race on shared memory", "^STORE PROXY", READY),
        # A warp reads all of B, but only its own rows of A.
        (
            "race on shared",
            "!warp0:STORE PROXY SYNC ^warp0:STORE PROXY",
            "warp0:STORE PROXY SYNC !warp0:STORE PROXY",
        ),
        ("uninitialised shared memory", "!warp3:STORE PROXY SYNC", READY),
        ("asynchronous copy used before its wait", "^COPY PROXY SYNC", "COPY LANDED PROXY SYNC"),
        ("out-of-bounds access", f"{READY} FAR", READY),
        ("missing proxy fence", "^STORE SYNC", "STORE SYNC PROXY"),
        ("missing proxy fence", "PROXY ^STMATRIX SYNC", "STMATRIX PROXY SYNC"),
        ("missing proxy fence", "^COPY PROXY LANDED SYNC", "COPY LANDED SYNC PROXY"),
        ("missing proxy fence", f"{READY} ^REWRITE SYNC", f"{READY} REWRITE PROXY_CLUSTER SYNC"),
        ("missing proxy fence", "^STORE PROXY_GLOBAL SYNC", "STORE PROXY_ALL SYNC"),
        ("missing proxy fence", "^STORE !warp3:PROXY SYNC", READY),
        ("missing proxy fence", "^STORE SYNC warp0:PROXY", "STORE SYNC warp0:PROXY SYNC"),
    ],
)
def test_an_operand_is_read_too_early(fault, planted, twin):
    check(fault, f"{planted} {FAULTY_GEMM}", f"{twin} {GEMM}")


def test_the_options_for_races_cover_the_asynchronous_proxy():
    program = f"STORE SYNC {GEMM}"
    with tile.sim.options(races="ignore"):
        run(program)
    with tile.sim.options(races="warn"), pytest.warns(TileWarning, match="missing proxy fence"):
        run(program)


@pytest.mark.parametrize(
    ("planted", "twin"),
    [
        ("^MMA COMMIT *READ_D", "MMA COMMIT WAIT0 READ_D"),
        ("^MMA COMMIT *CLEAR_D", "MMA COMMIT WAIT0 CLEAR_D"),
        ("^MMA_A COMMIT *WRITE_A", "MMA_A COMMIT READ_A WAIT0 WRITE_A"),
        ("MMA_A COMMIT ^MMA_E_A COMMIT WAIT1 *WRITE_A", "MMA_A COMMIT MMA_E COMMIT WAIT1 WRITE_A"),
        ("MMA COMMIT ^MMA_E COMMIT WAIT1 *READ_E", "MMA COMMIT MMA_E COMMIT WAIT1 READ_D"),
        ("^MMA FENCE *MMA_K8", "MMA MMA COMMIT MMA"),
        ("^MMA FENCE *MMA_SWAPPED", "MMA COMMIT WAIT0 FENCE MMA_SWAPPED"),
        ("^MMA FENCE *MMA_E_FROM_D", "MMA COMMIT WAIT0 FENCE MMA_E_FROM_D"),
        # A move carries the state.
        ("^MMA COMMIT D_TO_E *READ_E", "MMA COMMIT D_TO_E WAIT0 READ_E"),
        ("MMA D_TO_E ^MMA_E E_TO_D *READ_D", "MMA D_TO_E MMA_E E_TO_D MMA"),
    ],
)
def test_a_register_is_used_in_flight(planted, twin):
    programs = (f"{READY} FENCE {steps} COMMIT WAIT0" for steps in (planted, twin))
    check("register used while in flight", *programs)


LOOP_IN_CUDA = r"""
#define D "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
extern "C" __global__ void test(float *out, int trips) {
  __shared__ alignas(16) uint4 ones[128];
  ones[threadIdx.x] = {0x3c003c00, 0x3c003c00, 0x3c003c00, 0x3c003c00};
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  unsigned long long desc = __cvta_generic_to_shared(ones) >> 4 | 0x1000080000;
  float d[4] = {};
  for (int i = 0; i < trips; ++i) {
    asm volatile("wgmma.fence.sync.aligned;");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
                 "{%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;" : D : "l"(desc));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;");
  }
  EARLY;
  asm volatile("wgmma.wait_group.sync.aligned 0;" : D);
  out[threadIdx.x] = d[0] + d[1] + d[2] + d[3];
}"""


def test_a_compiled_loop_leaves_a_group_in_flight():
    try:
        cuda_toolkit.find_nvrtc()
    except TileError as error:
        pytest.skip(str(error))

    def launch(early):
        ptx = cuda_nvrtc.compile_to_ptx(LOOP_IN_CUDA.replace("EARLY", early), "sm_90a")
        out = np.zeros(128, np.float32)
        tile.sim.launch(ptx, "test", 1, 128, [out, np.int32(7)])
        return out

    np.testing.assert_array_equal(launch(""), 7 * 16 * 4)
    with pytest.raises(TileError, match="register used while in flight"):
        launch("d[2] *= 3")


@pytest.mark.parametrize(
    ("planted", "twin"),
    [
        ("*MMA", "FENCE MMA"),
        ("FENCE ^SCALE_D *MMA", "SCALE_D FENCE MMA"),
        ("FENCE ^WRITE_A *MMA_A", "WRITE_A FENCE READ_A MMA_A"),
        ("FENCE ^SCALE_D D_TO_E *MMA_E", "SCALE_D FENCE D_TO_E MMA_E"),
        (f"{GEMM} ^READ_D *MMA", f"{GEMM} MMA"),
        (f"{GEMM} ^CLEAR_D *MMA", f"{GEMM} FENCE CLEAR_D MMA"),
        ("FENCE ^MMA COMMIT WAIT0 *MMA_K8", f"{GEMM} FENCE MMA_K8"),
        ("FENCE ^MMA COMMIT WAIT0 *MMA_E_FROM_D", f"{GEMM} FENCE MMA_E_FROM_D"),
    ],
)
def test_a_fence_is_missing(planted, twin):
    check("missing wgmma.fence", *(f"{READY} {steps} COMMIT WAIT0" for steps in (planted, twin)))


@pytest.mark.parametrize(
    ("fault", "planted"),
    [
        ("no commit_group has followed", "^MMA WAIT0 *EXIT"),
        ("no wait_group has covered", "^MMA COMMIT *EXIT"),
        ("no wait_group has covered", "MMA COMMIT ^MMA COMMIT WAIT1 *EXIT"),
        ("divergent warpgroup instruction", "^!warp3:MMA *COMMIT WAIT0"),
        ("divergent warpgroup instruction", "warp3:EXIT MMA COMMIT WAIT0"),
        ("divergent warpgroup instruction", "warp0:EXIT MMA COMMIT WAIT0"),
        ("deadlock", "!warp3:MMA SYNC COMMIT WAIT0"),
        ("the descriptor of A differs", "SHIFT *MMA COMMIT WAIT0"),
    ],
)
def test_a_wgmma_is_unfinished_or_divergent(fault, planted):
    check(fault, f"{READY} FENCE {planted}", f"{READY} FENCE MMA COMMIT WAIT0 COMMIT")


def test_a_warpgroup_has_four_warps():
    run("low:FENCE", threads=160)
    with pytest.raises(TileError, match="it needs all of threads 128-255"):
        run("FENCE", threads=160)


@pytest.mark.parametrize(
    ("fault", "planted", "twin"),
    [
        ("pool has 56", "low:DEC40 !low:INC240", "low:DEC24 !low:INC240"),
        # The multiprocessor has 512 registers for each thread of a warpgroup, the block only 504.
        ("deadlock", "low:DEC32 !low:INC240", "low:DEC40 !low:INC232"),
        ("deadlock", "low:INC232 SYNC !low:DEC136", "!low:DEC136 SYNC low:INC232"),
        ("cannot decrease from 168 registers to 176", "*DEC176", "DEC168"),
        (
            "cannot increase from 168 registers to 160",
            "*INC160 INC168",
            "DEC152 SYNC INC160 SYNC INC168",
        ),
        ("needs a multiple of 8 from 24 to 256, not 44", "*DEC44", "DEC48"),
        ("needs a multiple of 8 from 24 to 256, not 16", "*DEC16", "DEC24"),
        ("needs a multiple of 8 from 24 to 256, not 264", "*INC264", "!low:DEC24 low:INC256"),
        ("divergent warpgroup instruction", "warp0:DEC40", "low:DEC40"),
    ],
)
def test_setmaxnreg(fault, planted, twin):
    check(fault, planted, twin, threads=384, directives=".maxntid 384 .minnctapersm 1")


def test_setmaxnreg_needs_the_register_count_at_entry():
    for directives in (".maxnreg 128", ".reqntid 256 .minnctapersm 2"):
        run("low:DEC40 !low:INC216", 256, directives)
        with pytest.raises(TileError, match="deadlock"):
            run("low:DEC40 !low:INC224", 256, directives)
    for directives in ("", ".reqntid 256", ".minnctapersm 1"):
        with pytest.raises(TileError, match="is ignored by ptxas unless"):
            run("low:DEC40 !low:INC216", 256, directives)
