"""`tile.sim.launch`: its arguments, its counters, and PTX that it must refuse."""

import random
import re
import weakref
from pathlib import Path

import numpy as np
import pytest

import tile.language as T
import tile.sim
from tile import TileError
from tile.sim.memory import Buffer


def module(body, parameters=".param .u64 out"):
    """The body begins on line 9, with the thread in %t and the first argument in %out."""
    return f""".version 8.0
.target sm_80
.address_size 64
.shared .align 16 .b8 tile[8192];
.entry test({parameters}) {{
  .reg .b32 %t, %r<5>; .reg .b64 %out, %at; .reg .pred %p;
  mov.u32 %t, %tid.x;
  ld.param.u64 %out, [out];
  {body}
  ret;
}}"""


def run(body, block=32, grid=1):
    return tile.sim.launch(module(body), "test", grid, block, [np.zeros(2048, np.int32)])


def test_instructions_are_counted_once_per_warp():
    assert run("").instructions == 3
    assert run("", block=65, grid=2).instructions == 3 * 3 * 2
    assert tile.sim.last_report().instructions == 18


@pytest.mark.parametrize(
    ("body", "block", "lanes", "longest", "shortest"),
    [
        ("", 64, 3 * 64, 3, 3),
        ("", 40, 3 * 40, 3, 3),
        ("setp.lt.u32 %p, %t, 5; @%p mov.u32 %t, 0;", 64, 4 * 64 + 5, 5, 5),
        ("setp.ge.u32 %p, %t, 16; @%p ret; mov.u32 %t, 0;", 128, 4 * 128 + 2 * 16, 6, 4),
        ("setp.ge.u32 %p, %t, 40; @%p bra end; mov.u32 %t, 0; end:", 96, 5 * 96 + 40, 6, 5),
        # Thread t goes round t + 1 times.
        (
            "again: sub.s32 %t, %t, 1; setp.ge.s32 %p, %t, 0; @%p bra again;",
            64,
            3 * 64 + 3 * sum(range(1, 65)),
            3 + 3 * 64,
            3 + 3 * 32,
        ),
    ],
)
def test_lanes_and_warps(body, block, lanes, longest, shortest):
    report = run(body, block, grid=3)
    assert (report.active_lanes, report.warps) == (3 * lanes, 3 * -(-block // 32))
    assert (report.longest_warp, report.shortest_warp) == (longest, shortest)


@pytest.mark.parametrize(
    ("body", "barriers"),
    [
        ("bar.warp.sync 0xffffffff;", 0),
        ("bar.sync 0; bar.sync 0;", 2),
        ("setp.lt.u32 %p, %t, 5; bar.red.popc.u32 %r0, 0, %p;", 1),
        ("shr.u32 %r0, %t, 6; bar.sync %r0, 64;", 2),
        ("setp.lt.u32 %p, %t, 64; @%p bar.arrive 1, 128; @!%p bar.sync 1, 128;", 1),
    ],
)
def test_barriers_are_counted_once_per_block(body, barriers):
    assert run(body, block=128, grid=3).barriers == 3 * barriers


def test_accesses_of_32_bytes():
    words = np.arange(32 * 8, dtype=np.int32).reshape(32, 8)
    expected = words[:, [1, 0, 3, 2, 5, 4, 7, 6]]
    body = """.reg .b32 %w<8>; .reg .b64 %d<4>;
        mad.wide.u32 %at, %t, 32, %out;
        ld.global.v8.b32 {%w0, %w1, %w2, %w3, %w4, %w5, %w6, %w7}, [%at];
        st.global.v8.b32 [%at], {%w7, %w6, %w5, %w4, %w3, %w2, %w1, %w0};
        ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%at];
        st.global.v4.b64 [%at], {%d3, %d2, %d1, %d0};"""
    ptx = module(body).replace("sm_80", "sm_100")
    assert tile.sim.launch(ptx, "test", 1, 32, [words]).global_sectors == 4 * 32
    np.testing.assert_array_equal(words, expected)


def test_a_report_covers_every_launch_of_a_call():
    @tile.jit(target="nvvm")
    def two_kernels(X):
        X: T.Tensor((256,), T.float32)
        with T.Kernel(2, threads=128) as block:
            for i in T.Parallel(128):
                X[block * 128 + i] = T.sin(X[block * 128 + i])
        with T.Kernel(1, threads=32):
            X[T.get_thread_binding()] = 0

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_SIMULATE", "1")
        two_kernels(np.ones(256, np.float32))
    report = tile.sim.last_report()
    assert report.warps == 9
    assert report.shortest_warp < report.longest_warp
    assert report.instructions == 8 * report.longest_warp + report.shortest_warp


def test_lanes_meet_again_after_an_arm_that_is_out_of_line():
    body = """setp.lt.u32 %p, %t, 5;
        @%p bra rare;
      join:
        add.u32 %t, %t, 1; add.u32 %t, %t, 1;
        ret;
      rare:
        mov.u32 %t, 0;
        bra join;"""
    assert run(body).instructions == 2 + 2 + 2 + 3


@pytest.mark.parametrize(
    ("access", "stride", "wavefronts", "ideal"),
    [
        ("st.shared.b32 [%r0], 0", 4, 1, 1),
        ("st.shared.b32 [%r0], 0", 0, 1, 1),
        ("st.shared.b32 [%r0], 0", 8, 2, 1),
        ("st.shared.b32 [%r0], 0", 128, 32, 1),
        ("st.shared.b32 [%r0], 0", 132, 1, 1),
        ("st.shared.b8 [%r0], 0", 1, 1, 1),
        ("st.shared.b64 [%r0], 0", 8, 2, 2),
        ("st.shared.b64 [%r0], 0", 16, 4, 2),
        ("st.shared.v4.b32 [%r0], {0, 0, 0, 0}", 16, 4, 4),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r0]", 128, 32, 4),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r0]", 144, 4, 4),
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r0]", 64, 4, 1),
    ],
)
def test_shared_wavefronts(access, stride, wavefronts, ideal):
    with tile.sim.options(uninitialized="ignore"):
        report = run(f"mov.u32 %r0, tile; mad.lo.u32 %r0, %t, {stride}, %r0; {access};")
    assert (report.shared_wavefronts, report.shared_wavefronts_ideal) == (wavefronts, ideal)
    assert report.global_sectors == 0


@pytest.mark.parametrize(
    ("access", "stride", "sectors", "ideal"),
    [
        ("ld.global.b32 %r0, [%at]", 4, 4, 4),
        ("ld.global.b32 %r0, [%at + 4]", 4, 5, 4),
        ("ld.global.b32 %r0, [%at]", 0, 1, 1),
        ("ld.global.b32 %r0, [%at]", 8, 8, 4),
        ("st.b32 [%at], 1", 128, 32, 4),
        ("ld.global.b16 %r0, [%at]", 2, 2, 2),
        ("ld.global.v4.b32 {%r1, %r2, %r3, %r4}, [%at]", 16, 16, 16),
        ("setp.lt.u32 %p, %t, 9; @%p ld.global.b32 %r0, [%at]", 4, 2, 2),
    ],
)
def test_global_sectors(access, stride, sectors, ideal):
    report = run(f"mad.wide.u32 %at, %t, {stride}, %out; {access};")
    assert (report.global_sectors, report.global_sectors_ideal) == (sectors, ideal)
    assert report.shared_wavefronts == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("tex.1d.v4.s32.s32 %t, %t;", "unknown instruction 'tex.1d.v4.s32.s32'"),
        ("add.fancy.s32 %t, %t, 1;", "'add.fancy.s32' has the unknown modifier '.fancy'"),
        ("add.b32 %t, %t, 1;", "'add.b32' is known only with one of these modifiers: u16"),
        ("add.s32 %t, %t;", "'add.s32' has too few operands"),
        ("add.s32 %t, %t, 1, 2;", "'add.s32' takes 3 operands, not 4"),
        ("add.s64 %at, %t, 1;", "'add.s64' needs a 64-bit register, which '%t' is not"),
        ("mov.u32 %r5, 0;", "'mov.u32' uses the unknown name '%r5'"),
        ("mov.u32 %t, %clock;", "'mov.u32' uses the unknown name '%clock'"),
        ("{ inner: } bra inner;", "'bra' uses the unknown name 'inner'"),
        ("cvt.f32.s32 %t, %t;", "'cvt.f32.s32' needs one of the roundings"),
        ("call test;", "the call to 'test' is recursive"),
        ("call malloc, ();", "'call' needs 'malloc', which is not a function of the module"),
        ("mov.u32 %t, 12x;", "expected a number, but found '12x'"),
        ("mov.u32 %t, #1;", "unexpected byte 0x23"),
        ("\0", "unexpected byte 0x00"),
        (".texref t;", "unknown directive '.texref'"),
    ],
)
def test_refuses_by_name_and_line(body, message):
    with pytest.raises(TileError, match=re.escape(f"PTX line 9: {message}")):
        run(body)


def test_truncated_ptx_is_refused_with_its_last_line():
    text = module("mad.wide.u32 %at, %t, 4, %out; st.global.b32 [%at], %t;")
    for end in range(text.index(".entry") + 1, len(text)):
        line = text[:end].rstrip().count("\n") + 1
        with pytest.raises(TileError, match=f"^PTX line {line}: "):
            tile.sim.launch(text[:end], "test", 1, 32, [None])


def test_garbled_ptx_runs_or_is_refused_with_a_line():
    rng = random.Random(0)
    text = module("mad.wide.u32 %at, %t, 4, %out; st.global.b32 [%at], %t; bar.sync 0;")
    for _ in range(500):
        at = rng.randrange(text.index("{"), len(text))
        garbled = text[:at] + rng.choice("{}[];,.%@!-019ax \n") + text[at + rng.randrange(3) :]
        try:
            tile.sim.launch(garbled, "test", 1, 32, [np.zeros(32, np.int32)])
        except TileError as error:
            assert re.search(r"PTX line \d+", str(error)), garbled


def test_scalars_null_and_overlapping_arrays():
    body = """ld.param.u64 %at, [other]; ld.param.s16 %r0, [small];
        setp.eq.u64 %p, %at, 0; @%p st.b32 [%out], %r0;
        sub.u64 %at, %at, %out; @!%p st.b32 [%out], %at;"""
    ptx = module(body, ".param .u64 out, .param .u16 small, .param .u64 other")
    out = np.zeros(8, np.int32)
    tile.sim.launch(ptx, "test", 1, 1, [out, np.int16(-3), None])
    assert out[0] == -3
    tile.sim.launch(ptx, "test", 1, 1, [out, np.int16(0), out[5:]])
    assert out[0] == 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"args": []}, "test takes 1 arguments, but 0 were given"),
        ({"args": [np.int32(0)]}, "argument 0 of test must be 8 bytes, not 4"),
        ({"args": [0]}, "argument 0 must be a NumPy array, .* not int"),
        ({"args": [np.zeros(1, object)]}, "dtype object"),
        ({"entry": "other"}, "no entry 'other'; it has 'test'"),
        ({"grid": (1, 65536)}, r"a grid of \(1, 65536, 1\) is empty or exceeds"),
        ({"grid": (1, 1, 1, 1)}, "grid must have one to three dimensions"),
        ({"grid": 2**32}, "grid takes integers from 0"),
        ({"block": (32, 33)}, "or 1024 threads"),
        ({"block": 0}, r"a block of \(0, 1, 1\) is empty"),
        ({"shared_bytes": 164 * 1024}, "exceed the device's limit of 166912"),
        (
            {"ptx": module("").replace(") {", ") .reqntid 64 {")},
            r"requires a block of \(64, 1, 1\)",
        ),
        ({"ptx": module("").replace(") {", ") .maxntid 16 {")}, "allows 16 threads in a block"),
    ],
)
def test_bad_launches(change, message):
    good = {"ptx": module(""), "entry": "test", "grid": 1, "block": 32, "args": [None]}
    tile.sim.launch(**good)
    with pytest.raises(TileError, match=message):
        tile.sim.launch(**good | change)


def test_a_failed_launch_leaves_no_stale_report():
    run("")
    with pytest.raises(TileError, match="trap"):
        run("trap;")
    with pytest.raises(TileError, match="there is no report"):
        tile.sim.last_report()


def test_the_manuals_examples():
    manual = (Path(__file__).parents[3] / "docs" / "simulator.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["out"][::2].tolist() == list(range(32))


def test_a_buffer_keeps_its_memory_alive():
    """`--gpu` reads and writes a call's workspace after the call has let go of it."""
    array = np.zeros(4)
    alive, buffer = weakref.ref(array), Buffer.of("workspace", array)
    del array
    assert alive().ctypes.data == buffer.begin
