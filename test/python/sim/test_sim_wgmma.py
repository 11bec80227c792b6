"""What `wgmma`, `stmatrix` and `elect` compute, by the layouts of the PTX ISA."""

import re

import ml_dtypes
import numpy as np
import pytest

import tile.sim
from tile import TileError

DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32}
DTYPES |= {"s8": np.int8, "u8": np.uint8, "s32": np.int32}
DTYPES |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
SWIZZLE_CODES = {16: 0, 128: 1, 64: 2, 32: 3}
IMAGE_BYTES = 48 << 10


def run(body, image, declaration="smem", **arrays):
    """Runs `body` in one warpgroup, with `image` in shared memory at %base. `{name}` stands for
    the registers that hold the thread's row of that array."""
    before, after, names = [], [], {}
    for name, array in arrays.items():
        count = array.shape[1]
        names[name] = "{" + ", ".join(f"%{name}{i}" for i in range(count)) + "}"
        before.append(f".reg .b32 %{name}<{count}>; .reg .b64 %at_{name};")
        before.append(f"ld.param.u64 %at_{name}, [{name}];")
        before.append(f"mad.wide.u32 %at_{name}, %t, {4 * count}, %at_{name};")
        before += [f"ld.b32 %{name}{i}, [%at_{name} + {4 * i}];" for i in range(count)]
        after += [f"st.b32 [%at_{name} + {4 * i}], %{name}{i};" for i in range(count)]

    def copy(label, move):
        return f"""shl.b32 %i, %t, 4;
          {label}: cvt.u64.u32 %at, %i; add.u64 %at, %at, %image; add.u32 %s, %base, %i; {move}
          add.u32 %i, %i, 2048; setp.lt.u32 %p, %i, {image.nbytes}; @%p bra {label};"""

    words = "{%w0, %w1, %w2, %w3}"
    ptx = f""".version 8.4
        .target sm_90a
        .address_size 64
        .shared .align 4 .b8 odd[12];
        .extern .shared .align 16 .b8 {declaration}[];
        .entry test({", ".join(f".param .u64 {name}" for name in ["image", *arrays])}) {{
          .reg .b32 %t, %i, %s, %base, %w<4>; .reg .b64 %image, %at, %start, %da, %db;
          .reg .pred %p;
          mov.u32 %t, %tid.x; mov.u32 %s, odd; mov.u32 %base, {declaration};
          bfe.u32 %s, %base, 4, 14; cvt.u64.u32 %start, %s;
          ld.param.u64 %image, [image];
          {copy("fill", f"ld.v4.b32 {words}, [%at]; st.shared.v4.b32 [%s], {words};")}
          fence.proxy.async.shared::cta; bar.sync 0;
          {" ".join(before)} {body.format(**names)} {" ".join(after)}
          bar.sync 0;
          {copy("drain", f"ld.shared.v4.b32 {words}, [%s]; st.v4.b32 [%at], {words};")}
        }}"""
    return tile.sim.launch(ptx, "test", 1, 128, [image, *arrays.values()], image.nbytes)


def place(image, matrix, start, width, k_major, base_offset=0, k_offset=0):
    """Writes `matrix`, whose columns are K, under a swizzle of `width` bytes, or 16 for none.
    Returns its descriptor. The offsets are padded, so that mixing them up shows."""
    size = matrix.itemsize
    row, k = np.indices(matrix.shape)
    if width == 16:
        leading, stride = 144, 304
        inner = row % 8 * 16 + k * size % 16 if k_major else k % 8 * 16 + row % 8 * size
        offset = inner + row // 8 * stride + k * size // 16 * leading
    elif k_major:
        leading, stride = 16, 1024
        offset = row % 8 * width + row // 8 * stride + k * size + k_offset
    else:
        leading, stride = 2048, 1024
        offset = row * size % width + row * size // width * leading
        offset += k % 8 * width + k // 8 * stride
    offset ^= offset // 128 % (width // 16) * 16
    start += 128 * base_offset
    image.view(matrix.dtype)[(start + offset) // size] = matrix
    fields = [(start + k_offset) // 16, leading // 16 << 16, stride // 16 << 32]
    return sum(fields) | base_offset << 49 | SWIZZLE_CODES[width] << 62


def in_registers(matrix, run):
    """A thread holds `run` adjacent elements of a row, then of the row 8 below, and so across."""
    thread, i = np.indices((128, matrix.size // 128))
    row = thread // 32 * 16 + thread % 32 // 4 + i // run % 2 * 8
    column = i // (2 * run) * 4 * run + thread % 4 * run + i % run
    return np.ascontiguousarray(matrix[row, column]).view(np.uint32)


def random_matrix(rng, shape, name):
    return rng.integers(0 if name == "u8" else -4, 200 if name == "u8" else 5, shape).astype(
        DTYPES[name]
    )


def check(
    types="f32.f16.f16",
    n=16,
    width=128,
    transposed=(0, 0),
    a_in_registers=False,
    scale_d="1",
    scales=(1, 1),
    values=None,
    declaration="smem",
    **placement,
):
    result, left, right = types.split(".")[:3]
    size = np.dtype(DTYPES[left]).itemsize
    k, rng = 32 // size, np.random.default_rng(n)
    a, b = random_matrix(rng, (64, k), left), random_matrix(rng, (n, k), right)
    c = random_matrix(rng, (64, n), result)
    product = a.astype(float) @ b.astype(float).T * scales[0] * scales[1]
    expected = product + (0 if scale_d in ("0", "!%p") else c.astype(float))
    if values:
        a[:], b[:], c[:], expected[:] = values

    image = np.full(IMAGE_BYTES if n > 32 else 16 << 10, 0x7F, np.uint8)
    descriptor_a = place(image, a, 1024, width, not transposed[0], **placement)
    descriptor_b = place(image, b, 10 << 10, width, not transposed[1], **placement)
    operands = ["{d}", "{a}" if a_in_registers else "%da", "%db", scale_d]
    operands += scales if result != "s32" else []
    operands += transposed[a_in_registers:] if size == 2 else []
    body = f"""add.u64 %da, %start, {descriptor_a}; add.u64 %db, %start, {descriptor_b};
        setp.eq.u32 %p, %t, %t;
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{n}k{k}.{types} {", ".join(map(str, operands))};
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"""
    d = in_registers(c, 2)
    report = run(body, image, declaration, d=d, a=in_registers(a, 4 // size))
    np.testing.assert_array_equal(
        d.view(c.dtype), in_registers(expected.astype(c.dtype), 2).view(c.dtype)
    )
    return report


@pytest.mark.parametrize("width", SWIZZLE_CODES)
@pytest.mark.parametrize("transposed", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_swizzles_and_majors(width, transposed):
    check(n=136, width=width, transposed=transposed)


@pytest.mark.parametrize("a_in_registers", [False, True])
@pytest.mark.parametrize(
    "types",
    [
        "f32.f16.f16",
        "f16.f16.f16",
        "f32.bf16.bf16",
        "f32.tf32.tf32",
        "f32.e4m3.e5m2",
        "f16.e5m2.e4m3",
        "s32.s8.u8",
        "s32.u8.s8.satfinite",
    ],
)
def test_types(types, a_in_registers):
    check(types, n=24, width=64, a_in_registers=a_in_registers)


def test_every_n():
    for n in range(8, 257, 8):
        check(n=n, transposed=(0, n // 8 % 2), a_in_registers=n % 3 == 0)


@pytest.mark.parametrize("scale_d", ["0", "1", "%p", "!%p"])
@pytest.mark.parametrize("scales", [(1, -1), (-1, 1), (-1, -1)])
def test_scales(scale_d, scales):
    check(scale_d=scale_d, scales=scales)


@pytest.mark.parametrize(("width", "k_offset"), [(128, 32), (128, 96), (64, 32)])
def test_a_descriptor_may_start_within_a_swizzled_row(width, k_offset):
    check(width=width, k_offset=k_offset)


@pytest.mark.parametrize("width", [32, 64, 128])
def test_base_offset(width):
    check(width=width, base_offset=3)


def test_a_descriptor_may_come_from_a_tiles_own_array():
    check(declaration="all_bytes_0_to_16384")


@pytest.mark.parametrize(
    ("types", "scale_d", "values"),
    [
        ("f32.tf32.tf32", "1", (1 + 2**-10 - 2**-23, 1 + 2**-10, 0, 8 + 2**-7)),
        ("f32.f16.f16", "0", (1, 1, np.nan, 16)),
        ("s32.s8.s8", "1", (1, 1, 2**31 - 1, 31 - 2**31)),
        ("s32.s8.s8.satfinite", "1", (1, 1, 2**31 - 1, 2**31 - 1)),
    ],
)
def test_edges_of_the_arithmetic(types, scale_d, values):
    check(types, scale_d=scale_d, values=values)


@pytest.mark.parametrize("width", SWIZZLE_CODES)
def test_a_warpgroup_reads_each_operand_once(width):
    wide, narrow = check(n=32, width=width), check(n=8, width=width, a_in_registers=True)
    assert wide.shared_wavefronts - narrow.shared_wavefronts == (64 + 32 - 8) * 32 // 128
    assert wide.shared_wavefronts == wide.shared_wavefronts_ideal


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("m64n8k8.f32.f16.f16 {d}, %da, %db, 1, 1, 1, 0, 0", "needs a shape m64nNk16"),
        ("m64n40k32.s32.s8.s8 {d}, %da, %db, 1", "8, 24 or a multiple of 16"),
        ("m64n16k16.f32.f16.f16 {d}, %da, %db, 1, 1, 1, 0, 0", "needs 8 elements in operand 1"),
        ("m64n8k16.f32.f16.bf16 {d}, %da, %db, 1, 1, 1, 0, 0", "one of these modifiers: f16"),
        ("m64n8k16.f32.f16.f16 {d}, %da, %db, 1, 2, 1, 0, 0", "needs 1 or -1 as operand 5"),
        ("m64n8k8.f32.tf32.tf32 {d}, %da, %db, 1, 1, 1, 0, 1", "takes 6 operands, not 8"),
    ],
)
def test_refusals(instruction, message):
    d = np.zeros((128, 4), np.uint32)
    with pytest.raises(TileError, match=re.escape(message)):
        run(f"wgmma.mma_async.sync.aligned.{instruction};", np.zeros(2048, np.uint8), d=d)


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("form", ["m8n8.x{}", "x{}.m8n8", "m8n8.x{}.trans"])
def test_stmatrix(count, form):
    """Thread t names row t of the image."""
    image = np.zeros((4, 4, 8, 8), np.uint16)
    tiles = np.arange(1, 1 + 4 * count * 64, dtype=np.uint16).reshape(4, count, 8, 8)
    registers = tiles.view(np.uint32).reshape(4, count, 32).transpose(0, 2, 1).reshape(128, count)
    body = f"""mad.lo.u32 %s, %t, 16, %base;
        stmatrix.sync.aligned.{form.format(count)}.shared.b16 [%s], {{r}};"""
    run(body, image, r=np.ascontiguousarray(registers))
    expected = tiles.swapaxes(2, 3) if "trans" in form else tiles
    np.testing.assert_array_equal(image[:, :count], expected)
    assert not image[:, count:].any()


def test_elect_chooses_one_lane_of_its_mask():
    out = np.zeros((128, 3), np.uint32)
    body = """elect.sync _|%p, -1; selp.u32 %r0, 1, 0, %p;
        and.b32 %s, %t, 31; setp.lt.u32 %p, %s, 8; @%p bra done;
        elect.sync %r1|%p, 0xffffff00; selp.u32 %r2, 1, 0, %p; done:"""
    run(body, np.zeros(2048, np.uint8), r=out)
    lane = np.arange(128) % 32
    np.testing.assert_array_equal(out.T, [lane == 0, (lane >= 8) * 8, lane == 8])
