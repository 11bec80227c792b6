"""Clusters: their launch, their barrier, other blocks' shared memory, and multicast."""

import ctypes

import numpy as np
import pytest
from bulk_ptx import CLUSTER_SYNC, EXPECT, FENCE, LOAD, fails, init, kernel, only, run, wait

import tile.sim
from tile.sim.launching import _loaded
from tile.sim.library import CLUSTER_SIZE, LaunchAttribute, LaunchConfig, find_device, library

PAIR = {"grid": 2, "cluster": 2}
PEER = "xor.b32 %r7, %rank, 1; mapa.shared::cluster.u32 %r6, %own, %r7;"
PEER_BARRIER = "xor.b32 %r7, %rank, 1; mov.u32 %r5, full; mapa.shared::cluster.u32 %r5, %r5, %r7;"
RELAXED_SYNC = "barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;"
KEEP = "mov.u32 %r1, %ctaid.x; mad.wide.u32 %d1, %r1, 128, %mine; st.global.u32 [%d1+2048], %r0;"


def test_special_registers():
    names = [f"{name}.{axis}" for name in ("clusterid", "cluster_ctaid") for axis in "xyz"]
    names += ["cluster_ctarank", "cluster_nctarank", "nclusterid.y", "cluster_nctaid.z"]
    body = """mov.u32 %r0, %ctaid.z; mov.u32 %r1, %ctaid.y; mad.lo.u32 %r0, %r0, 3, %r1;
        mov.u32 %r1, %ctaid.x; mad.lo.u32 %r0, %r0, 4, %r1; mad.wide.u32 %d0, %r0, 40, %data;"""
    for i, name in enumerate(names):
        body += f"mov.u32 %r0, %{name}; st.global.u32 [%d0+{4 * i}], %r0;"
    out = np.zeros((4, 3, 4, 10), np.int32)
    run(body, out, grid=(4, 3, 4), cluster=(2, 1, 2), block=1)
    for z, y, x in np.ndindex(4, 3, 4):
        inner = [x % 2, 0, z % 2, x % 2 + z % 2 * 2]
        assert list(out[z, y, x]) == [x // 2, y, z // 2, *inner, 4, 3, 2]


@pytest.mark.parametrize(
    "read",
    [
        "ld.shared::cluster.u32 %r0, [%r6];",
        "atom.relaxed.cluster.shared::cluster.add.u32 %r0, [%r6], 1;",
        "cvt.u64.u32 %d0, %own; cvta.shared.u64 %d0, %d0; mapa.u64 %d0, %d0, %r7; "
        "getctarank.u64 %r1, %d0; setp.eq.u32 %p1, %r1, %r7; @%p1 ld.u32 %r0, [%d0];",
        "cvt.u64.u32 %d0, %own; cvta.shared.u64 %d0, %d0; cvta.to.shared::cluster.u64 %d0, %d0; "
        "mapa.shared::cluster.u64 %d0, %d0, %r7; ld.shared::cluster.u32 %r0, [%d0];",
    ],
)
def test_blocks_read_each_other(read):
    data = np.zeros(1024, np.int32)
    write = "mov.u32 %r0, %ctaid.x; st.shared.u32 [%own], %r0;"
    run(f"{PEER} {write} {CLUSTER_SYNC} {read} {KEEP} {CLUSTER_SYNC}", data, grid=4, cluster=2)
    assert np.array_equal(data[512:640], np.repeat([1, 0, 3, 2], 32))


def multicast(mask, before=CLUSTER_SYNC):
    """Each block of a pair loads half of the tile for both."""
    return f"""{init()} {before} mov.b16 %h, {mask}; @%p0 {EXPECT} [full], 128;
        mov.u32 %r1, tile; mad.lo.u32 %r1, %rank, 64, %r1; mad.wide.u32 %d0, %rank, 64, %data;
        @%p0 {LOAD}.multicast::cluster [%r1], [%d0], 64, [full], %h;
        {wait("full", 0)} ld.shared.u32 %r0, [%own]; {KEEP}"""


def test_multicast_fills_every_block_and_reads_once():
    data = np.arange(1024, dtype=np.int32)
    report = run(multicast(3), data, **PAIR)
    assert np.array_equal(data[512:576], np.tile(data[:32], 2))
    assert report.global_sectors == 4 + 8


def test_a_copy_between_blocks():
    copy = "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
    body = f"""{PEER} {PEER_BARRIER} st.shared.u32 [%own], %rank; {FENCE} {init()} {CLUSTER_SYNC}
        @%p0 {EXPECT} [full], 128; @%p0 {copy} [%r6+128], [tile], 128, [%r5];
        {wait("full", 0)} ld.shared.u32 %r0, [%own+128]; {KEEP}"""
    data = np.zeros(1024, np.int32)
    run(body + CLUSTER_SYNC, data, **PAIR)
    assert np.array_equal(data[512:576], np.repeat([1, 0], 32))
    fails(body, "exits while a bulk copy may still read", **PAIR)


# Each case: the error, a body with `{}` in it, and what goes there in the fault and in its twin.
FAULTS = {
    "not started": (
        r"may not have started.*block \(1, 0, 0\)",
        f"{PEER} {{}}\nst.shared::cluster.u32 [%r6], 1; // here\n{CLUSTER_SYNC}",
        "",
        RELAXED_SYNC,
    ),
    "exited": (
        "access to a block that has exited",
        f"{PEER} {CLUSTER_SYNC} @%b0 bra done; {init(32)} mbarrier.arrive.shared.b64 _, [full];"
        f" mbarrier.test_wait.parity.shared.b64 %p1, [empty], 0;\n"
        "st.shared::cluster.u32 [%r6], 1; // here\ndone: {}\nret; // here",
        "",
        CLUSTER_SYNC,
    ),
    "may exit": (
        "exits while another block may still access its shared memory",
        f"{PEER} {CLUSTER_SYNC}\n@%b1 st.shared::cluster.u32 [%r6], 1; // here\n{{}}\nret; // here",
        "",
        CLUSTER_SYNC,
    ),
    "race": (
        "race on shared memory",
        f"{PEER}\nst.shared.u32 [%own], 1; // here\n{{}}\n"
        f"ld.shared::cluster.u32 %r0, [%r6]; // here\n{CLUSTER_SYNC}",
        RELAXED_SYNC,
        CLUSTER_SYNC,
    ),
    "init not released": (
        "memory barrier used before its init",
        f"{PEER_BARRIER}\n{init(32)} // here\n{{}} {RELAXED_SYNC}\n"
        f"mbarrier.arrive.shared::cluster.b64 _, [%r5]; // here\n{wait('full', 0)}",
        "",
        "fence.mbarrier_init.release.cluster;",
    ),
    "the init's fence releases nothing else": (
        "race on shared memory",
        f"{PEER}\nst.shared.u32 [%own], 1; // here\n{init()} {{}} {RELAXED_SYNC}\n"
        f"ld.shared::cluster.u32 %r0, [%r6]; // here\n{CLUSTER_SYNC}",
        "fence.mbarrier_init.release.cluster;",
        "fence.acq_rel.cluster;",
    ),
    "arrival that nobody waits for": (
        "exits while another block may still access its shared memory",
        f"{PEER_BARRIER} {init(32)} {CLUSTER_SYNC}\n"
        "@%b1 mbarrier.arrive.shared::cluster.b64 _, [%r5]; // here\n{}\nret; // here",
        "",
        only("%b0", wait("full", 0)),
    ),
    "multicast over bytes that the other block reads": (
        "race on shared memory|used before its wait",
        multicast(
            3, f"st.shared.u32 [%own], 0; {CLUSTER_SYNC}\nld.shared.u32 %r0, [%own]; // here\n{{}}"
        ),
        "bar.sync 0;",
        CLUSTER_SYNC,
    ),
    "multicast to too few": ("deadlock|wrong expected bytes", multicast("{}"), "1", "3"),
    "multicast to too many": (
        "must name some of the cluster's 2 blocks",
        multicast("{}"),
        "7",
        "3",
    ),
    "no such rank": (
        "a cluster of 2 blocks has no rank 2",
        f"{CLUSTER_SYNC} mapa.shared::cluster.u32 %r6, %own, {{}};\n"
        f"st.shared::cluster.u32 [%r6], 1; // here\n{CLUSTER_SYNC}",
        "2",
        "1",
    ),
    "another block's address as one's own": (
        "needs .shared::cluster",
        f"{PEER} {CLUSTER_SYNC}\nst.shared::{{}}.u32 [%r6], 1; // here\n{CLUSTER_SYNC}",
        "cta",
        "cluster",
    ),
    "wait without an arrival": (
        "no arrival before it",
        "{}\nbarrier.cluster.wait; // here",
        "",
        "barrier.cluster.arrive;",
    ),
    "two arrivals": (
        "a second arrival",
        "barrier.cluster.arrive; {}\nbarrier.cluster.arrive; // here\nbarrier.cluster.wait;",
        "",
        "barrier.cluster.wait;",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_named(name):
    message, body, fault, _ = FAULTS[name]
    fails(body.replace("{}", fault), message, **PAIR)


@pytest.mark.parametrize("name", FAULTS)
def test_its_twin_passes(name):
    _, body, _, twin = FAULTS[name]
    run(body.replace("{}", twin), **PAIR)


@pytest.mark.parametrize(
    ("directives", "grid", "cluster", "outcome"),
    [
        ("", 2, None, 1),
        (".explicitcluster .reqnctapercluster 2, 1, 1", 4, None, 2),
        (".explicitcluster", 8, 8, 8),
        (".explicitcluster", 4, None, "needs a cluster size"),
        (".reqnctapercluster 2", 4, 4, r"requires a cluster of \(2, 1, 1\)"),
        (".maxclusterrank 2", 4, 4, "exceeds 2 blocks"),
        ("", 16, 16, "exceeds 8 blocks"),
        ("", 3, 2, "not made of whole clusters"),
    ],
)
def test_the_size_of_a_cluster(directives, grid, cluster, outcome):
    ptx = kernel("mov.u32 %r0, %cluster_nctarank; st.global.u32 [%data], %r0;", None, directives)
    out = np.zeros(1, np.int32)
    if isinstance(outcome, str):
        with pytest.raises(tile.TileError, match=outcome):
            tile.sim.launch(ptx, "test", grid, 1, [out], cluster=cluster)
    else:
        tile.sim.launch(ptx, "test", grid, 1, [out], cluster=cluster)
        assert out[0] == outcome


def test_occupancy_follows_shared_memory_and_the_number_of_multiprocessors():
    driver, count, shared_bytes = library(), ctypes.c_int(), 100 << 10
    attribute = LaunchAttribute(CLUSTER_SIZE, (2, 1, 1))
    config = LaunchConfig((2, 1, 1), (128, 1, 1), shared_bytes, None, ctypes.pointer(attribute), 1)

    def ask(function, *arguments):
        assert function(ctypes.byref(count), *arguments) == 0
        return count.value

    with _loaded(kernel(""), "test") as function, tile.sim.options(multiprocessors=3):
        assert ask(driver.cuDeviceGetAttribute, 16, find_device("sm_90a")) == 3
        blocks = driver.cuOccupancyMaxActiveBlocksPerMultiprocessor
        assert ask(blocks, function, 512, ctypes.c_size_t(0)) == 4
        assert ask(blocks, function, 128, ctypes.c_size_t(shared_bytes)) == 0
        driver.cuFuncSetAttribute(function, 8, shared_bytes)
        assert ask(blocks, function, 128, ctypes.c_size_t(shared_bytes)) == 2
        assert ask(driver.cuOccupancyMaxActiveClusters, function, ctypes.byref(config)) == 3
