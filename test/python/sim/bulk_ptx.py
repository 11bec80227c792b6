"""Wraps a few lines of sm_90a PTX in a kernel, for the tests of memory barriers and bulk copies."""

import re

import numpy as np
import pytest

import tile.sim

# %p0 is thread 0, %w0 to %w2 are the warps, and %b0 and %b1 are the blocks of a cluster.
_KERNEL = """.version 8.6
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 tile[];
.visible .entry test(.param .u64 data {parameter}) {directives} {{
.shared .align 8 .b64 full;
.shared .align 8 .b64 empty;
.reg .pred %p<4>, %w<3>, %b<2>;
.reg .b16 %h;
.reg .b32 %t, %rank, %warp, %own, %r<8>;
.reg .b64 %data, %mine, %map, %d<4>;
ld.param.u64 %data, [data]; cvta.to.global.u64 %data, %data;
mov.u32 %t, %tid.x; mov.u32 %rank, %cluster_ctarank; shr.u32 %warp, %t, 5;
setp.eq.u32 %p0, %t, 0; setp.eq.u32 %b0, %rank, 0; setp.eq.u32 %b1, %rank, 1;
setp.eq.u32 %w0, %warp, 0; setp.eq.u32 %w1, %warp, 1; setp.eq.u32 %w2, %warp, 2;
mov.u32 %own, tile; mad.lo.u32 %own, %t, 4, %own; mad.wide.u32 %mine, %t, 4, %data;
{prologue}
{body}
}}"""

LOAD = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
STORE = "cp.async.bulk.global.shared::cta.bulk_group"
EXPECT = "mbarrier.arrive.expect_tx.shared::cta.b64 _,"
ARRIVE = "mbarrier.arrive.shared::cta.b64 _,"
COMMIT = "cp.async.bulk.commit_group;"
FENCE = "fence.proxy.async.shared::cta;"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"


def init(full=1, empty=1):
    return (
        f"@%p0 mbarrier.init.shared::cta.b64 [full], {full}; "
        f"@%p0 mbarrier.init.shared::cta.b64 [empty], {empty}; bar.sync 0;"
    )


def wait(barrier, parity):
    return (
        f"{{ again: mbarrier.try_wait.parity.shared::cta.b64 %p3, [{barrier}], {parity}; "
        "@!%p3 bra again; }"
    )


def only(predicate, lines):
    return f"{{ @!{predicate} bra skip;\n{lines}\nskip: }}"


def kernel(body, map_parameter=None, directives=""):
    """With a `map_parameter`, "value" or "pointer", %map is the address of a tensor map."""
    parameter, prologue = {
        None: ("", ""),
        "value": (", .param .align 64 .b8 map[128]", "mov.b64 %d0, map; cvta.param.u64 %map, %d0;"),
        "pointer": (", .param .u64 map", "ld.param.u64 %map, [map];"),
    }[map_parameter]
    return _KERNEL.format(parameter=parameter, prologue=prologue, body=body, directives=directives)


def run(body, data=None, *, tensor=None, by="value", block=32, grid=1, cluster=None, shared=8192):
    data = np.arange(1024, dtype=np.int32) if data is None else data
    args = [data] if tensor is None else [data, tensor]
    ptx = kernel(body, tensor and by)
    return tile.sim.launch(ptx, "test", grid, block, args, shared, cluster)


def fails(body, message, **launch):
    """The error must also name each line that ends in `// here`."""
    with pytest.raises(tile.TileError, match=re.compile(message, re.DOTALL)) as raised:
        run(body, **launch)
    for number, line in enumerate(kernel(body).splitlines(), 1):
        if line.endswith("// here"):
            assert f"PTX line {number} " in str(raised.value), str(raised.value)
