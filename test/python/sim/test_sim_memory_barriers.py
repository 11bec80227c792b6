"""Memory barriers, and the protocol of bulk copies: planted faults and their correct twins."""

import numpy as np
import pytest
from bulk_ptx import ARRIVE, COMMIT, EXPECT, FENCE, LOAD, STORE, fails, init, only, run, wait

import tile.sim

READ = "ld.shared.u32 %r0, [%own];"
WRITE = "st.shared.u32 [%own], %t;"
# A probe that fails lets every other warp run first, and orders nothing.
DELAY = "@%w1 mbarrier.test_wait.parity.shared::cta.b64 %p2, [empty], 0;"


def load(expected=256, offset=0):
    return f"@%p0 {EXPECT} [full], {expected};\n@%p0 {LOAD} [tile], [%data+{offset}], 256, [full];"


def ring(trips, release):
    """Warp 0 loads `trips` tiles of 128 bytes through one stage, and warp 1 sums them."""
    producer = f"""mov.u32 %r1, 0; mov.u64 %d0, %data;
        next: not.b32 %r2, %r1; and.b32 %r2, %r2, 1; {wait("empty", "%r2")}
        {EXPECT} [full], 128;
        {LOAD} [tile+128], [%d0], 128, [full]; // here
        add.u64 %d0, %d0, 128; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, {trips}; @%p1 bra next;"""
    consumer = f"""mov.u32 %r1, 0; mov.u32 %r3, 0;
        next: and.b32 %r2, %r1, 1; {wait("full", "%r2")}
        {f"{ARRIVE} [empty];" if release == "early" else ""}
        {READ} // here
        {f"{ARRIVE} [empty];" if release == "late" else ""}
        add.u32 %r3, %r3, %r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, {trips}; @%p1 bra next;
        st.global.u32 [%mine+3840], %r3;"""
    return f"{init(empty=32)}\n{only('%p0', producer)}\n{only('%w1', consumer)}"


def test_a_ring_passes_tiles_from_a_producer_to_a_consumer():
    data = np.arange(1024, dtype=np.int32)
    run(ring(9, "late"), data, block=64)
    assert np.array_equal(data[-32:], data[: 9 * 32].reshape(9, 32).sum(0))


def test_a_stage_released_before_it_is_read():
    fails(ring(9, "early"), "race on shared memory|used before its wait", block=64)


# Each case: the error, a body with `{}` in it, and what goes there in the fault and in its twin.
FAULTS = {
    "read before its phase": (
        "asynchronous copy used before its wait.*no wait orders it after this write",
        f"{init()} {load()} // here\nbar.sync 0; {{}}\n{READ} // here\n{wait('full', 0)}",
        "",
        wait("full", 0),
    ),
    "read by a warp that another waited for": (
        "asynchronous copy used before its wait in thread 32",
        f"{init()} {DELAY} {load()} // here\n{only('%w0', wait('full', 0))} {{}}\n{READ} // here",
        "",
        "bar.sync 0;",
    ),
    "read after a wait for the wrong parity": (
        "asynchronous copy used before its wait",
        f"{init(2)} {DELAY} {load()} // here\n{{}}\n{READ} // here\nbar.sync 0; {{}}",
        wait("full", 1),
        f"@%p0 {ARRIVE} [full]; {wait('full', 0)}",
    ),
    "load over bytes that are being read": (
        "race on shared memory.*no barrier orders it with this read",
        f"{init()} {WRITE} bar.sync 0;\n{READ} // here\n{{}} {DELAY}"
        f" setp.eq.u32 %p0, %t, 63; {load()} // here\n{wait('full', 0)}",
        "",
        "bar.sync 0;",
    ),
    "two loads to the same bytes": (
        "asynchronous copy used before its wait",
        f"{init()} {load()} // here\n{{}} @%p0 {EXPECT} [empty], 256;\n"
        f"@%p0 {LOAD} [tile], [%data], 256, [empty]; // here\n{wait('full', 0)} {wait('empty', 0)}",
        "",
        wait("full", 0),
    ),
    "source rewritten during a load": (
        "asynchronous copy used before its wait.*this read",
        f"{init()} {load()} // here\nbar.sync 0; {{}}\nst.global.u32 [%mine], -1; // here\n"
        + wait("full", 0),
        "",
        wait("full", 0),
    ),
    "load of unfenced global bytes": (
        "missing proxy fence",
        f"st.global.u32 [%mine], -1; // here\n{{}} {init()} {load()} // here\n{wait('full', 0)}",
        FENCE,
        "fence.proxy.async.global;",
    ),
    "exit during a load": (
        r"block \(0, 0, 0\) exits while a bulk load is in flight",
        f"{init()} {load()} // here\n{{}}\nret; // here",
        "",
        only("%w1", wait("full", 0)),
    ),
    "rewritten during a store": (
        "rewritten during an asynchronous read",
        f"{WRITE} {FENCE} {init()} {DELAY}\n"
        f"@%p0 {STORE} [%data], [tile], 256; // here\n{COMMIT} {{}}"
        "\nst.shared.u32 [%own], 7; // here\ncp.async.bulk.wait_group 0;",
        "cp.async.bulk.wait_group.read 0;",
        "cp.async.bulk.wait_group.read 0; bar.sync 0;",
    ),
    "rewritten during a spared store": (
        "rewritten during an asynchronous read",
        f"{WRITE} {FENCE} bar.sync 0;\n@%p0 {STORE} [%data], [tile], 256; // here\n{COMMIT} {{}}"
        " cp.async.bulk.wait_group.read 1; bar.sync 0;\nst.shared.u32 [%own], 7; // here",
        "",
        COMMIT,
    ),
    "exit during a store": (
        "exits while a bulk store may still read its shared memory",
        f"{WRITE} {FENCE} bar.sync 0;\n@%p0 {STORE} [%data], [tile], 256; // here\n"
        "{} cp.async.bulk.wait_group.read 0;\nret; // here",
        "",
        COMMIT,
    ),
    "global bytes read before a store's full wait": (
        "asynchronous copy used before its wait.*no wait orders it after this write",
        f"{WRITE} {FENCE} bar.sync 0;\n@%p0 {STORE} [%data+256], [tile], 256; // here\n"
        f"{COMMIT} cp.async.bulk.wait_group{{}} 0; bar.sync 0;\n"
        "ld.global.u32 %r0, [%mine+256]; // here",
        ".read",
        "",
    ),
    "store of unfenced bytes": (
        "missing proxy fence",
        f"{WRITE} // here\n{{}} bar.sync 0;\n@%p0 {STORE} [%data], [tile], 256; // here\n"
        f"{COMMIT} cp.async.bulk.wait_group 0;",
        "",
        FENCE,
    ),
    "too many bytes expected": (
        "deadlock.*lacks 0 of 1 arrivals and 16 of 272 expected bytes",
        f"{init()} {load('{}')} // here\n{wait('full', 0)} // here",
        "272",
        "256",
    ),
    "too few bytes expected": (
        "wrong expected bytes.*expects 240 bytes, but gets 256",
        f"{init()}\n@%p0 {EXPECT} [full], {{}}; // here\n"
        f"@%p0 {LOAD} [tile], [%data], 256, [full]; // here\n{wait('full', 0)}",
        "240",
        "256",
    ),
    "a whole copy not expected": (
        "wrong expected bytes.*phase 0 .* completes without this copy",
        f"{init()} {load('{}')} // here\n@%p0 {LOAD} [tile+256], [%data], 256, [full]; // here\n"
        + wait("full", 0),
        "256",
        "512",
    ),
    "bytes expected beside the arrival": (
        "wrong expected bytes.*may complete before it expects them",
        f"{init()} {DELAY}\n"
        "@%p0 mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [full], 256; // here\n"
        f"@%p0 {LOAD} [tile], [%data], 256, [full]; {{}} setp.eq.u32 %p1, %t, 32;\n"
        f"@%p1 {ARRIVE} [full]; // here\n{wait('full', 0)}",
        "",
        "bar.sync 0;",
    ),
    "bytes expected after the arrival": (
        "wrong expected bytes.*completes without this expectation",
        f"{init()} {{}}\n@%p0 mbarrier.expect_tx.shared::cta.b64 [full], 256; // here\n"
        f"@%p0 {LOAD} [tile], [%data], 256, [full]; @%p0 {ARRIVE} [full]; {wait('full', 0)}",
        f"@%p0 {ARRIVE} [full];",
        "",
    ),
    "too many arrivals at once": (
        "too many arrivals.*32 more.*lacks 16 of 48 arrivals",
        f"{init('{}')} // here\n{ARRIVE} [full]; // here\n{wait('full', 0)}",
        "48",
        "64",
    ),
    "too many arrivals by a whole phase": (
        "too many arrivals.*phase 0 .* completes without this arrival",
        f"{init('{}')}\n@%w0 {ARRIVE} [full]; // here\n@%w1 {ARRIVE} [full]; // here",
        "32",
        "64",
    ),
    "too few arrivals": (
        "deadlock.*lacks 1 of 65 arrivals",
        f"{init('{}')} // here\n{ARRIVE} [full];\n{wait('full', 0)} // here",
        "65",
        "64",
    ),
    "used after an unordered init": (
        "memory barrier used before its init in threads 32-63",
        f"@%p0 mbarrier.init.shared.b64 [full], 32; // here\n{{}}\n@%w1 {ARRIVE} [full]; // here",
        "",
        "bar.sync 0;",
    ),
    "used before a late init": (
        "memory barrier used before its init in threads 0-31.*the init comes later",
        "setp.eq.u32 %p1, %t, 32;\n@%p1 mbarrier.init.shared.b64 [full], 32; // here\n{}\n"
        f"@%w0 {ARRIVE} [full]; // here",
        "",
        "bar.sync 0;",
    ),
    "used after its inval": (
        "there is no barrier at offset 0 of 'full'",
        f"{init(64)} {{}} bar.sync 0;\n{ARRIVE} [full]; // here",
        "@%p0 mbarrier.inval.shared::cta.b64 [full];",
        "",
    ),
    "inval beside a wait": (
        "race on shared memory",
        f"{init()}\n{wait('full', 1)} // here\n{{}} setp.eq.u32 %p1, %t, 63;\n"
        "@%p1 mbarrier.inval.shared::cta.b64 [full]; // here",
        "",
        "bar.sync 0;",
    ),
    "overwritten": (
        "a store has overwritten the barrier",
        f"{init(64)} @%p0 st.shared.u32 [{{}}], 0; bar.sync 0;\n{ARRIVE} [full]; // here",
        "full",
        "tile",
    ),
    "lapped after its wait": (
        "waiter may be lapped.*this completes phase 1",
        f"{init()} @%p0 {ARRIVE} [full]; bar.sync 0;\n{wait('full', 0)} // here\n{{}}"
        f" setp.eq.u32 %p1, %t, 63;\n@%p1 {ARRIVE} [full]; // here",
        "",
        "bar.sync 0;",
    ),
    "lapped before its wait": (
        "waiter may be lapped in threads 32-63.*is in phase 2",
        f"{init()} {DELAY} @%p0 {ARRIVE} [full];\n{wait('full', 0)} // here\n{{}}\n"
        f"@%p0 {ARRIVE} [full]; // here",
        "",
        "bar.sync 0;",
    ),
    "cp.async read before its barrier's phase": (
        "asynchronous copy used before its wait",
        f"{init(64)}\ncp.async.ca.shared.global [%own], [%mine], 4; // here\n"
        "cp.async.mbarrier.arrive.noinc.shared.b64 [full]; bar.sync 0; {}\n"
        "ld.shared.u32 %r0, [tile+132]; // here",
        "",
        wait("full", 0),
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_named(name):
    message, body, fault, _ = FAULTS[name]
    fails(body.replace("{}", fault), message, block=64)


@pytest.mark.parametrize("name", FAULTS)
def test_its_twin_passes(name):
    _, body, _, twin = FAULTS[name]
    run(body.replace("{}", twin, 1).replace("{}", ""), block=64)


def test_faults_of_order_follow_the_option_for_races():
    _, body, fault, _ = FAULTS["exit during a load"]
    with tile.sim.options(races="ignore"):
        run(body.replace("{}", fault))
    with tile.sim.options(races="warn"), pytest.warns(tile.TileWarning, match="in flight"):
        run(body.replace("{}", fault))


def test_an_arrival_releases_and_a_wait_acquires():
    body = f"""{init(32)} {only("%w1", f"{WRITE} {ARRIVE} [full];")}
        {wait("full", 0)} ld.shared.u32 %r0, [tile+252]; st.global.u32 [%mine], %r0;"""
    data = np.zeros(64, np.int32)
    run(body, data, block=64)
    assert (data == 63).all()
    relaxed = body.replace("arrive.", "arrive.relaxed.cta.")
    fails(relaxed, "race on shared memory", block=64)
    run(relaxed.replace(WRITE, WRITE + " fence.acq_rel.cta;"), block=64)


def test_a_long_wait_adds_no_instructions():
    def count(trips):
        delay = f"mov.u32 %r0, {trips}; spin: sub.u32 %r0, %r0, 1; setp.ne.u32 %p1, %r0, 0;"
        worker = only("%w1", f"{delay} @%p1 bra spin; {ARRIVE} [full];")
        return run(f"{init(32)} {worker} {wait('full', 0)}", block=64).shortest_warp

    assert count(1) == count(50_000)


@pytest.mark.parametrize(
    "probe",
    [
        "test_wait.shared.b64 %p1, [full], %d0",
        "try_wait.acquire.cta.shared::cta.b64 %p1, [full], %d0, 1000",
        "test_wait.parity.b64 %p1, [%d1], 0",
        "try_wait.parity.relaxed.cluster.shared::cta.b64 %p1, [full], 0, 1000",
    ],
)
def test_a_probe_fails_until_the_phase_completes(probe):
    record = f"mbarrier.{probe}; selp.u32 %r0, 1, 0, %p1; st.global.u32"
    data = np.full(3, -1, np.int32)
    run(
        f"""{init(5)} mov.u64 %d1, full; cvta.shared.u64 %d1, %d1;
        mbarrier.arrive.noComplete.shared.b64 %d0, [full], 3; {record} [%data], %r0;
        mbarrier.pending_count.b64 %r0, %d0; st.global.u32 [%data+8], %r0;
        mbarrier.expect_tx.shared::cta.b64 [full], 48; {ARRIVE} [full], 2;
        mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [full], 48; {record} [%data+4], %r0;""",
        data,
        block=1,
    )
    assert list(data) == [0, 1, 5]


def test_a_probe_gives_way_to_a_thread_that_polls_a_flag():
    poll = "poll: ld.volatile.shared.u32 %r0, [tile]; setp.eq.u32 %p1, %r0, 0; @%p1 bra poll;"
    probe = "mbarrier.test_wait.parity.shared.b64 %p1, [full], 0; st.volatile.shared.u32 [tile], 1;"
    run(f"st.shared.u32 [tile], 0; {init()} {only('%w0', poll)} {only('%w1', probe)}", block=64)


def test_a_loop_that_counts_its_failed_waits_is_no_deadlock_if_it_gives_up():
    body = f"""{init()} mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.eq.u32 %p1, %r0, {{}};
        @%p1 ret; mbarrier.try_wait.parity.shared.b64 %p1, [full], 0; @!%p1 bra again;"""
    run(body.replace("{}", "1000"))
    with tile.sim.options(instruction_budget=10_000):
        fails(body.replace("{}", "0"), "runaway loop.*lacks 1 of 1 arrivals")


def test_a_dropped_arrival_is_not_expected_again():
    leave = only("%w1", "mbarrier.arrive_drop.shared.b64 _, [full]; ret;")
    phases = " ".join(f"{ARRIVE} [full]; {wait('full', parity)}" for parity in (0, 1))
    run(f"{init(64)} {leave} {phases}", block=64)


@pytest.mark.parametrize("ending", [f"{ARRIVE} [full]; {wait('full', 0)}", "cp.async.wait_all;"])
def test_a_tracked_cp_async_ends_at_either_wait(ending):
    data = np.arange(64, dtype=np.int32)
    run(
        f"""{init(32)} cp.async.ca.shared.global [%own], [%mine+128], 4;
        cp.async.mbarrier.arrive.shared.b64 [full]; {ending} {READ} st.global.u32 [%mine], %r0;""",
        data,
    )
    assert np.array_equal(data[:32], data[32:])
