"""Each check catches a planted fault, and passes a twin that differs only there.

In a kernel's text, `<<fault|twin>>` gives the two versions.
"""

import re
import resource

import numpy as np
import pytest

import tile.sim
from tile.errors import TileError, TileWarning

COPY = """asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" :: \
"r"(unsigned(__cvta_generic_to_shared({}))), "l"({}) : "memory");"""
WAIT = 'asm volatile("cp.async.wait_group {};" ::: "memory");'
FENCE = 'asm volatile("fence.{}.gpu;" ::: "memory")'
FLAG = "(volatile int *)(out + 1)"

CASES = {
    "global overrun": (
        "out[t + <<193|192>>] = 1;",
        r"mine.py:1 .*out-of-bounds access in thread 63 of block \(0, 0, 0\): 4-byte write at "
        r"offset 1024 of argument 0 \(1024 bytes\)",
    ),
    "global underrun": ("out[64 + t] = out[t - <<1|0>>];", r"thread 0 .* read .* offset -4 of"),
    "null pointer": ("*(<<(int *)(long)out[0]|out>> + t) = 1;", r"0x0, which is in no buffer"),
    "overrun towards the next shared array": (
        """__shared__ int a[64], b[64];
        a[t] = b[t] = t; __syncthreads();
        out[t] = a[t + <<1|0>>] + b[63 - t];""",
        r"mine.py:3 .*out-of-bounds .* thread 63 .* offset 256 of '\w+' \(256 bytes of shared",
    ),
    "dynamic shared overrun": (
        "extern __shared__ int s[]; s[t + <<1|0>>] = t;",
        r"offset 256 of dynamic shared memory \(256 bytes\)",
    ),
    "overrun from an array that names its bytes": (
        """extern __shared__ int a_bytes_0_to_256[], rest[];
        a_bytes_0_to_256[t + <<1|0>>] = t; __syncthreads(); out[t] = rest[t];""",
        r"mine.py:2 .*out-of-bounds .* thread 63 .* offset 256 of 'a' \(256 bytes",
    ),
    **{
        f"{name} on a word that was never written": (
            f"__shared__ unsigned s[64]; <<|s[t] = 0;>> out[t] = {call};",
            r"uninitialised shared memory in thread 0 ",
        )
        for name, call in [
            ("an atomic", "atomicOr(s + t, 1)"),
            ("a swap", "atomicCAS(s + t, ~0u, 1)"),
            ("a swap that fails, and a read", "atomicCAS(s + t, 7, 1) + s[t]"),
        ]
    },
    "a widened load uses a byte that was not written": (
        """extern __shared__ char bytes[]; bytes[4 * t] = bytes[4 * t + 2] = 1;
        asm volatile(".pragma \\"used_bytes_mask <<0x7|0x5>>\\"; ld.shared.b32 %0, [%1];"
        : "=r"(out[t]) : "r"(unsigned(__cvta_generic_to_shared(bytes + 4 * t))) : "memory");""",
        r"uninitialised shared memory in thread 0 .* 1-byte read at offset 1 ",
    ),
    "local overrun": (
        "volatile int a[4]; a[t % <<5|4>>] = t; out[t] = a[out[t]];",
        r"out-of-bounds access in thread 4 .* local memory \(16 bytes\)",
    ),
    "misaligned vector": (
        'asm volatile("st.v2.b32 [%0], {1, 2};" :: "l"(out + 2 * t + <<1|2>>));',
        r"misaligned access in thread 0 .* offset 4 .* not aligned to 8 bytes",
    ),
    "read after write": (
        """__shared__ int s[64];
        s[t] = t;
        <<|__syncthreads();>>
        out[t] = s[(t + 32) % 64];""",
        r"mine.py:2 .*race on shared memory in thread 32 .*\n  /mine.py:4 .* read by thread 0 of",
    ),
    "write after read, in the next trip": (
        """__shared__ int s[64];
        for (int i = 0; i < out[255] + 2; ++i) {
          s[t] = t + i + 1; __syncthreads();
          out[t] += s[63 - t]; <<|__syncthreads();>>
        }""",
        r"mine.py:3 .*race on shared memory|\n  /mine.py:3 ",
    ),
    "a warp is not in lockstep": (
        """__shared__ int s[64];
        s[t] = t; <<|__syncwarp();>> out[t] = s[t ^ 1];""",
        r"race on shared memory in thread 0 .*\n.* write by thread 1 of",
    ),
    "a warp barrier orders only its members": (
        """__shared__ int s[64];
        s[t] = t; __syncwarp(t & 16 ? 0xffff0000 : 0xffff); out[t] = s[t ^ <<16|8>>];""",
        r"race on shared memory",
    ),
    "a shuffle orders no memory": (
        """__shared__ int s[64];
        s[t] = t; <<|__syncwarp();>> out[t] = s[__shfl_xor_sync(~0u, t, 1)];""",
        r"race on shared memory",
    ),
    "a named barrier orders only its warps": (
        """__shared__ int s[64];
        s[t] = t;
        asm volatile("bar.sync %0, <<32|64>>;" :: "r"(<<1 + t / 32|1>>) : "memory");
        out[t] = s[63 - t];""",
        r"race on shared memory",
    ),
    "arriving publishes but does not wait": (
        """__shared__ int s[64];
        s[t] = t;
        if (t < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
        else asm volatile("bar.sync 1, 64;" ::: "memory");
        if (t / 32 == <<0|1>>) out[t] = s[63 - t];""",
        r"race on shared memory",
    ),
    "a warp may prime the barrier at which it then waits": (
        """if (t < 32) {
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("<<bar.arrive|bar.sync>> 1, 64;" ::: "memory");
        }""",
        r"repeated arrival in threads 0",
    ),
    "a warp that has only arrived may not know that the barrier ended": (
        """for (int i = 0; i < 2; ++i) {
            if (t < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
            else asm volatile("bar.sync 1, 64;" ::: "memory");
            <<__syncwarp()|__syncthreads()>>;
        }""",
        r"repeated arrival in threads 0",
    ),
    "stores of different values": (
        "out[0] = <<t|7>>;",
        r"race on global memory in thread 1 .*\n.* write by thread 0 ",
    ),
    "an equal store does not excuse an earlier read": (
        "int old = <<t == 0 ? out[0] : 0|0>>; out[0] = 7; out[1 + t] = old;",
        r"race on global memory",
    ),
    "neighbouring bytes": (
        "((char *)out)[t / <<2|1>>] = t + 1;",
        r"race on global memory in thread 1 .* 1-byte write at offset 0",
    ),
    "a narrow store into a wide load": (
        "out[64 + t] = out[t] + 1; ((char *)out)[(t ^ <<32|0>>) * 4 + 3] = 1;",
        r"race on global memory",
    ),
    "blocks that write one place": (
        "if (t == 0) out[<<0|blockIdx.x>>] = blockIdx.x + 1;",
        r"thread 0 of block \(1, 0, 0\).*\n.*thread 0 of block \(0, 0, 0\)",
    ),
    "a write to what other blocks read": (
        """int x = out[t];
        out[<<blockIdx.x == 2 ? t : |>>64 + 64 * blockIdx.x + t] = x + 1;""",
        r"race on global memory in thread 0 of block \(2, 0, 0\)",
    ),
    "a plain update among atomics": (
        "if (t == 40) <<out[0] += 1|atomicAdd(out, 1)>>; else atomicAdd(out, 1);",
        r"race on global memory",
    ),
    "block-scoped atomics across blocks": (
        "<<atomicAdd_block|atomicAdd>>(out, 1);",
        r"race on global memory in thread 0 of block \(1, 0, 0\)",
    ),
    **{
        f"a flag with {name}": (
            f"""if (t == 0 && blockIdx.x == 1) {{ out[0] = 5; {release}; *{FLAG} = 1; }}
            if (t == 0 && blockIdx.x == 0) {{ while (!*{FLAG}); {acquire}; out[2] = *out; }}""",
            r"mine.py:2 .*race on global memory .*\n  /mine.py:1 ",
        )
        for name, release, acquire in [
            ("no fence before it", "<<|__threadfence()>>", "__threadfence()"),
            (
                "no fence after it",
                "__threadfence()",
                '<<asm volatile("":::"memory")|__threadfence()>>',
            ),
            ("an acquire before it", FENCE.format("<<acquire|release>>"), FENCE.format("acquire")),
            ("a release after it", FENCE.format("release"), FENCE.format("<<release|acquire>>")),
            ("a block's fence", "__threadfence<<_block|>>()", "__threadfence()"),
        ]
    },
    "uninitialised shared memory": (
        """__shared__ int s[64];
        if (t < <<63|64>>) s[t] = t;
        __syncthreads();
        out[t] = s[63 - t];""",
        r"mine.py:4 .*uninitialised shared memory in thread 0 .* offset 252",
    ),
    "shared memory from the block before": (
        """__shared__ int s[64];
        if (blockIdx.x < <<1|9>>) s[t] = t;
        __syncthreads();
        out[blockIdx.x * 64 + t] = s[63 - t];""",
        r"uninitialised shared memory in thread \d+ of block \(1, 0, 0\)",
    ),
    "a weakened wait": (
        f"""__shared__ int s[128];
        {COPY.format("s + t", "out + t")}
        {COPY.format("s + 64 + t", "out + t")}
        {WAIT.format("<<2|1>>")} out[64 + t] = s[t];""",
        r"mine.py:4 .*asynchronous copy used before its wait in thread 0 .*\n  /mine.py:2 ",
    ),
    "a wait without a barrier": (
        f"""__shared__ int s[64];
        {COPY.format("s + t", "out + t")}
        <<__syncthreads();|>> {WAIT.format(0)} <<|__syncthreads();>>
        out[64 + t] = s[t ^ 1];""",
        r"mine.py:4 .*race on shared memory.*\n  /mine.py:2 ",
    ),
    "a copy over what is being read": (
        f"""__shared__ int s[64];
        s[t] = t + 1; __syncthreads();
        out[64 + t] = s[t ^ 1]; <<|__syncthreads();>>
        {COPY.format("s + t", "out + t")} {WAIT.format(0)}""",
        r"mine.py:4 .*race on shared memory.*\n  /mine.py:3 ",
    ),
    "a barrier that some threads skip": (
        """if (t < <<48|out[255] + 64>>) __syncthreads();
        out[t] = 1;""",
        r"mine.py:1 .*divergent barrier: threads 48-63 of block \(0, 0, 0\) skipped it",
    ),
    "a barrier in each arm": (
        """if (t < <<32|out[255] + 64>>) { out[t] = 1; __syncthreads(); out[64 + t] = 2; }
        else { atomicAdd(out + 200, 1); __syncthreads(); atomicAdd(out + 201, t); }""",
        r"divergent barrier in threads 32-63 .* meets threads 0-31 .* at /mine.py:1",
    ),
    "a barrier for more threads than come": (
        'asm volatile("bar.sync 1, <<96|64>>;");',
        r"deadlock.*\n  /mine.py:1 .*threads 0-63 of block \(0, 0, 0\) waiting",
    ),
    "a shuffle that waits for lanes at a barrier": (
        """if (t < 16) out[t] = __shfl_xor_sync(<<~0u|0xffff>>, t, 1);
        __syncthreads();""",
        r"deadlock.*\n  /mine.py:1 .*threads 0-15 .*\n  /mine.py:2 .*threads 16-63 ",
    ),
    "shuffles of two kinds": (
        """if (t % 2) out[t] = __shfl_up_sync(~0u, t, 1);
        else out[t] = <<__shfl_down_sync|__shfl_up_sync>>(~0u, atomicAdd(out + 99, 1), 1);""",
        r"deadlock.*\n  /mine.py:. .*shfl.sync.(up|down).*\n  /mine.py:. .*shfl.sync.(?!\1)",
    ),
    "a mask that leaves out its own lane": (
        "out[t] = __ballot_sync(<<0xffff|~0u>>, t);",
        r"wrong member mask in thread 16 ",
    ),
    "a matrix instruction in half a warp": (
        """if (t >= <<48|32>>) return;
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(out[t]) : "r"(t));""",
        r"mine.py:2 .*divergent warp instruction in threads 32-47 ",
    ),
    "a runaway loop": (
        "for (unsigned i = t; i != 1000; i += <<2|1>>) out[t] += i;",
        r"runaway loop.* 100000 instructions(?s:.*)mine.py:1 .*threads 1, 3, 5",
    ),
    "blocks that wait for a flag that nobody sets": (
        f"if (blockIdx.x == <<3|2>>) *{FLAG} = 1; while (!*{FLAG});",
        r"runaway loop.*\n  /mine.py:1 .* of block \(0, 0, 0\)",
    ),
    "a failed assertion": (
        "assert(t != <<37|64>>);",
        r"assertion failed in thread 37 of block \(0, 0, 0\): /mine.py:1: t != 37",
    ),
    "a trap": ("if (t == <<5|64>>) __trap();", r"mine.py:1 .*trap in thread 5 "),
}


@pytest.mark.parametrize("name", CASES)
def test_fault_is_caught_and_twin_passes(simulate, name):
    text, message = CASES[name]
    grid = 3 if "block" in name or "blockIdx" in text else 1

    def run(version):
        body = re.sub(r"<<(.*?)\|(.*?)>>", version, text)
        with tile.sim.options(instruction_budget=100_000):
            simulate(body, np.zeros(256, np.int32), grid=grid, shared_bytes=256)

    run(r"\2")
    with pytest.raises(TileError, match=message):
        run(r"\1")


def test_threads_may_return_before_a_barrier(simulate):
    out = np.zeros(64, np.int32)
    body = """__shared__ int s[64];
        s[t] = t;
        if (t >= 20) return;
        __syncthreads();
        out[t] = s[63 - t];"""
    simulate(body, out)
    assert out[:20].tolist() == list(range(63, 43, -1))


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;", lambda values: values[np.arange(32) ^ 1]),
        ("redux.sync.add.s32 %0, %1, -1;", np.sum),
        ("match.any.sync.b32 %0, %1, -1;", lambda values: np.int32(1) << np.arange(32, dtype="i")),
        ("{.reg .pred p; setp.lt.s32 p, %1, 9; vote.sync.ballot.b32 %0, p, -1;}", lambda _: 0xAA),
    ],
)
def test_lanes_meet_at_two_copies_of_an_instruction(simulate, instruction, expected):
    out, t = np.zeros(32, np.int32), np.arange(32)
    # The comments keep the compiler from merging the two.
    body = f"""if (t % 2) asm volatile("{instruction} // odd" : "=r"(out[t]) : "r"(t));
        else asm volatile("{instruction} // even" : "=r"(out[t]) : "r"(t + 100));"""
    simulate(body, out, block=32)
    assert (out == expected(np.where(t % 2, t, t + 100))).all()


def test_each_thread_may_read_a_value_that_all_store(simulate):
    out = np.zeros(65, np.int32)
    simulate('out[64] = 7; asm volatile("" ::: "memory"); out[t] = out[64];', out)
    assert (out == 7).all()


@pytest.mark.parametrize(
    ("option", "body", "message"),
    [
        ("uninitialized", "extern __shared__ int s[]; out[t] = s[t];", "uninitialised shared"),
        ("races", "out[0] = t;", "race on global memory"),
    ],
)
def test_an_error_can_become_one_warning(simulate, option, body, message):
    out = np.zeros(64, np.int32)
    with tile.sim.options(**{option: "warn"}), pytest.warns(TileWarning, match=message) as caught:
        simulate(body, out, shared_bytes=256)
    assert len(caught) == 1
    with tile.sim.options(**{option: "ignore"}):
        simulate(body, out, shared_bytes=256)
    with pytest.raises(TileError, match=message):
        simulate(body, out, shared_bytes=256)


def test_read_only_arrays_are_not_written(simulate):
    out = np.zeros(64, np.int32)
    out.flags.writeable = False
    with pytest.raises(TileError, match="write to read-only memory"):
        simulate("out[t] = 1;", out)
    assert not out.any()


def test_a_view_is_as_misaligned_as_on_a_gpu(simulate):
    body = "((int4 *)out)[t] = make_int4(1, 2, 3, 4);"
    simulate(body, np.zeros(260, np.int32)[4:])
    with pytest.raises(TileError, match="misaligned access"):
        simulate(body, np.zeros(260, np.int32)[1:])


def test_memory_grows_with_what_is_touched(simulate):
    huge = np.zeros(2**30, np.int32)
    simulate("out[t] = 0;", huge)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    simulate("out[(long(t) << 24) + 5] = t;", huge)
    assert huge[5 :: 2**24].tolist() == list(range(64))
    # In KiB. The array itself may take a huge page for each store.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 256 * 1024
