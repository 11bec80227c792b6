"""What bulk copies move, against NumPy, and what the driver and the copy engine refuse."""

import ctypes

import numpy as np
import pytest
from bulk_ptx import COMMIT, EXPECT, FENCE, LOAD, STORE, fails, init, kernel, run, wait

import tile.sim
from tile.sim import tensor_map
from tile.sim.library import find_device, library, primary_context
from tile.sim.memory import Buffer, on_device

DRAIN = f"{COMMIT} cp.async.bulk.wait_group 0;"


def operand(corner):
    return f"[%map, {{{', '.join(map(str, corner[::-1]))}}}]"


def load_box(corner, size, offset=0, spelling="shared::cta.global", hint=""):
    """Copies a box to shared memory, and that as it lies to the data."""
    return f"""{init()} prefetch.tensormap [%map]; mov.u64 %d0, 0; {EXPECT} [full], {size};
        cp.async.bulk.tensor.{len(corner)}d.{spelling}.mbarrier::complete_tx::bytes{hint}
            [tile+{offset}], {operand(corner)}, [full]{", %d0" if hint else ""};
        {wait("full", 0)} {STORE} [%data], [tile+{offset}], {size}; {DRAIN}"""


def fill_tile(size, offset=0):
    return f"""{init()} {EXPECT} [full], {size}; {LOAD} [tile+{offset}], [%data], {size}, [full];
        {wait("full", 0)}"""


def store_box(corner, size, offset=0, reduction=None):
    name, operation = ("cp.reduce", f".{reduction}") if reduction else ("cp", "")
    return f"""{fill_tile(size, offset)}
        {name}.async.bulk.tensor.{len(corner)}d.global.shared::cta{operation}.tile.bulk_group
            {operand(corner)}, [tile+{offset}]; {DRAIN}"""


def swizzled(box, swizzle, offset):
    """CUTLASS's Swizzle<B, 4, 3>: B bits of the address, from bit 7, flip those from bit 4."""
    units = box.reshape(-1).view(np.uint8).reshape(-1, 16)
    addresses = offset + 16 * np.arange(len(units))
    mask = {0: 0, 32: 0x80, 64: 0x180, 128: 0x380}[swizzle]
    result = np.empty_like(units)
    result[((addresses ^ (addresses & mask) >> 3) - offset) // 16] = units
    return result.reshape(-1).view(box.dtype)


def random_case(rank, swizzle, seed):
    """A view with ragged rows inside a larger array, and a box that hangs over its edges."""
    rng = np.random.default_rng([rank, swizzle, seed])
    dtype = np.dtype(rng.choice(["u1", "u2", "i4", "i8"]))
    unit, row = 16 // dtype.itemsize, (swizzle or 48) // dtype.itemsize
    box = [*rng.integers(2, 12 if rank == 2 else 4, rank - 1), row]
    shape = [*rng.integers(2, 9, rank - 1), rng.integers(row, 2 * row)]
    whole = rng.integers(1, 200, [size + 1 for size in shape[:-1]] + [2 * row]).astype(dtype)
    corner = [rng.integers(-1, size) for size in shape[:-1]]
    corner.append(unit * rng.integers(-1, shape[-1] // unit + 1))
    return whole, tuple(map(slice, shape)), box, corner, 128 * int(rng.integers(8))


CASES = [(r, s, seed) for r in range(1, 6) for s in (0, 32, 64, 128) for seed in range(2)]


@pytest.mark.parametrize(("rank", "swizzle", "seed"), CASES)
def test_a_load_swizzles_and_fills(rank, swizzle, seed):
    whole, view, box, corner, offset = random_case(rank, swizzle, seed)
    padded = np.pad(whole[view], [(1, size) for size in box[:-1]] + [(16, box[-1])])
    starts = [at + 1 for at in corner[:-1]] + [corner[-1] + 16]
    expected = padded[tuple(slice(at, at + size) for at, size in zip(starts, box, strict=True))]
    out = np.zeros(expected.size, whole.dtype)
    tensor = tensor_map(whole[view], box, swizzle=swizzle)
    run(load_box(corner, out.nbytes, offset), out, tensor=tensor, block=1, shared=1 << 15)
    assert np.array_equal(out, swizzled(expected, swizzle, offset))


@pytest.mark.parametrize(("rank", "swizzle", "seed"), CASES)
def test_a_store_unswizzles_and_clips(rank, swizzle, seed):
    whole, view, box, corner, offset = random_case(rank, swizzle, seed)
    corner = [max(at, 0) for at in corner]
    values = np.random.default_rng(seed).integers(200, 256, box).astype(whole.dtype)
    expected = whole.copy()
    part = expected[view][tuple(slice(at, at + n) for at, n in zip(corner, box, strict=True))]
    part[...] = values[tuple(map(slice, part.shape))]
    tensor = tensor_map(whole[view], box, swizzle=swizzle)
    data = swizzled(values, swizzle, offset)
    run(store_box(corner, data.nbytes, offset), data, tensor=tensor, block=1, shared=1 << 15)
    assert np.array_equal(whole, expected)


@pytest.mark.parametrize("by", ["value", "pointer"])
@pytest.mark.parametrize("spelling", ["shared::cta.global", "shared::cluster.global.tile"])
@pytest.mark.parametrize("hint", ["", ".L2::cache_hint"])
def test_spellings_and_sectors(by, spelling, hint):
    array, out = np.arange(512, dtype=np.int32).reshape(16, 32), np.zeros((4, 8), np.int32)
    body = load_box([2, 4], out.nbytes, spelling=spelling, hint=hint)
    report = run(body, out, tensor=tensor_map(array, out.shape), by=by, block=1)
    assert np.array_equal(out, array[2:6, 4:12])
    # Each row of the box straddles two sectors, and the copy to `out` takes four.
    assert (report.global_sectors, report.global_sectors_ideal) == (8 + 4, 4 + 4)


def test_what_a_store_clips_need_not_be_written():
    array = np.zeros((1, 4), np.int32)
    store = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {0, 0}], [tile];"
    body = f"st.shared.u32 [tile], 7; {FENCE} {store} {DRAIN}"
    run(body, tensor=tensor_map(array[:, :1], (2, 4)), block=1)
    assert list(array[0]) == [7, 0, 0, 0]
    fails(body, "uninitialised shared memory", tensor=tensor_map(array[:, :2], (2, 4)), block=1)


def test_element_strides_skip_rows():
    array, out = np.arange(512, dtype=np.int32).reshape(16, 32), np.zeros((3, 4), np.int32)
    tensor = tensor_map(array, (7, 4), element_strides=(3, 1))
    run(load_box([1, 0], out.nbytes), out, tensor=tensor, block=1)
    assert np.array_equal(out, array[1:8:3, :4])


def test_floats_can_be_filled_with_nan_and_rounded_to_tf32():
    array, out = np.float32([1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-10]), np.zeros(4, np.float32)
    tensor = tensor_map(array, [4], element="tfloat32", fill_nan=True)
    run(load_box([0], 16), out, tensor=tensor, block=1)
    np.testing.assert_array_equal(out, [1, 1 + 2**-9, 1 + 2**-10, np.nan])


@pytest.mark.parametrize(
    ("name", "dtype", "combine"),
    [
        ("add", "f4", np.add),
        ("add", "f2", np.add),
        ("add", "u8", np.add),
        ("min", "i4", np.minimum),
        ("max", "f2", np.maximum),
        ("xor", "u4", np.bitwise_xor),
    ],
)
def test_blocks_reduce_into_one_box(name, dtype, combine):
    array, data = np.random.default_rng(0).integers(-50, 50, (2, 4, 16)).astype(dtype)
    array, data = array.copy(), data.copy()
    expected = array.copy()
    for _ in range(3):
        expected[1:] = combine(expected[1:], data[:3])
    body = store_box([1, 0], data.nbytes, reduction=name)
    run(body, data, tensor=tensor_map(array, data.shape), block=1, grid=3)
    assert np.array_equal(array, expected)


def test_a_plain_reduction():
    data = np.arange(8, dtype=np.float32)
    reduce = "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%data+16], [tile], 16;"
    run(f"{fill_tile(16)} {reduce} {DRAIN}", data, block=1)
    assert list(data[4:]) == [4, 6, 8, 10]


SQUARE = np.zeros((64, 64), np.float32)


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (tensor_map(SQUARE[:, 1:], (4, 4)), "the address must be a multiple of 16"),
        (tensor_map(np.zeros((4, 6), "f4"), (4, 4)), "stride of dimension 1 must be a multiple"),
        (tensor_map(SQUARE[::-1], (4, 4)), "stride of dimension 1 must be from 0"),
        (tensor_map(SQUARE[:0], (4, 4)), "size of dimension 1 must be from 1"),
        (tensor_map(SQUARE, (257, 4)), "box of dimension 1 must be from 1 to 256"),
        (tensor_map(SQUARE, (4, 0)), "box of dimension 0 must be from 1 to 256"),
        (tensor_map(SQUARE, (4, 6)), "a row of the box must be a multiple of 16"),
        (tensor_map(SQUARE, (4, 32), swizzle=64), "128 bytes, which exceeds the swizzle's 64"),
        (tensor_map(SQUARE, (4, 4), element_strides=(9, 1)), "must be from 1 to 8"),
        (tensor_map(SQUARE.reshape(2, 2, 2, 2, 2, -1), [4] * 6), "rank must be from 1 to 5"),
        (tensor_map(SQUARE.view("i4"), (4, 4), fill_nan=True), "only floats"),
    ],
)
def test_the_driver_refuses(tensor, message):
    fails("", "invalid tensor map: .*" + message, tensor=tensor)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (load_box([0, 0], 64, offset=64), "not aligned to 128 bytes"),
        (load_box([0, 0], 64, offset=8192), "out-of-bounds access"),
        (load_box([0, 2], 64), "innermost coordinate 2 is at byte 8"),
        (load_box([0], 64), "1 coordinates, but its tensor map has rank 2"),
        ("mov.u64 %map, %data;" + load_box([0, 0], 64), "not one that cuTensorMapEncodeTiled"),
        ("add.u64 %map, %data, 32;" + load_box([0, 0], 64), "aligned to 64 bytes"),
        ("cvta.shared.u64 %map, tile;" + load_box([0, 0], 64), "global or constant memory"),
        (store_box([-1, 0], 64), "a store cannot have a negative coordinate"),
        (store_box([0, 0], 32), "uninitialised shared memory"),
        (store_box([0, 0], 64, reduction="min"), "'min' cannot reduce 'f32'"),
        (fill_tile(24), "a multiple of 16 bytes"),
        (fill_tile(32, offset=8), "not aligned to 16 bytes"),
        ("add.u64 %data, %data, 8;" + fill_tile(32), "not aligned to 16 bytes"),
        (fill_tile(4112), "out-of-bounds access.*argument 0"),
    ],
)
def test_the_copy_engine_refuses(body, message):
    fails(body, message, tensor=tensor_map(SQUARE, (4, 4)), block=1)


@pytest.fixture
def on_card():
    """Makes a card's context current, for calls that `launch` has no way to make."""
    driver, pushed = library(), []

    def push(arch):
        pushed.append(driver.cuCtxPushCurrent_v2(primary_context(find_device(arch))))
        return driver

    yield push
    for _ in pushed:
        driver.cuCtxPopCurrent_v2(None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arch": "sm_89"}, "need a device of sm_90"),
        ({"misalignment": 32}, "aligned to 64 bytes"),
        ({"element": 13}, "the data type"),
        ({"swizzle": 4}, "the swizzle"),
        ({"promotion": 4}, "the L2 promotion"),
        ({"interleave": 1, "rank": 2}, "rank must be from 3"),
        ({"interleave": 2, "swizzle": 2}, "needs the 32-byte swizzle"),
        ({"interleave": 2, "swizzle": 1, "address": 16}, "multiple of 32"),
        ({"size": 2**32 + 1}, "size of dimension 0"),
        ({"stride": 2**40}, "stride of dimension 1"),
    ],
)
def test_the_driver_refuses_raw_arguments(on_card, change, message):
    def encode(arch="sm_90", misalignment=0, element=7, rank=3, address=256, size=2**32, **rest):
        space = np.zeros(512, np.uint8)
        start = space.ctypes.data + -space.ctypes.data % 128 + misalignment
        lists = np.uint64([size] * 3), np.uint64([rest.get("stride", 64)] * 2), np.uint32([4] * 3)
        modes = [rest.get(name, 0) for name in ("interleave", "swizzle", "promotion", "fill")]
        pointers = [numbers.ctypes.data for numbers in (*lists, lists[-1])]
        on_card(arch).cuTensorMapEncodeTiled(start, element, rank, address, *pointers, *modes)

    encode()
    with pytest.raises(tile.TileError, match=message):
        encode(**change)


def test_a_map_in_constant_memory(on_card):
    driver = on_card("sm_90")
    array, out = np.arange(64, dtype=np.int32), np.zeros(8, np.int32)
    body = "prefetch.const.tensormap [held]; cvta.const.u64 %map, held;" + load_box([4], 32)
    ptx = kernel(body).replace(".visible", ".const .align 64 .b8 held[128]; .visible")
    module, function, held = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
    driver.cuModuleLoadDataEx(module, ptx.encode(), 0, None, None)
    driver.cuModuleGetFunction(function, module, b"test")
    assert driver.cuModuleGetGlobal_v2(ctypes.byref(held), None, module, b"held") == 0
    with on_device([Buffer.of("array", array), Buffer.of("out", out)]) as (source, target):
        encoded = tensor_map(array, [8]).encode(source)
        assert driver.cuMemcpyHtoD_v2(held, encoded.tobytes(), ctypes.c_size_t(128)) == 0
        data = ctypes.c_uint64(target)
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(data))
        driver.cuLaunchKernel(function, *[1] * 6, 128, None, parameters, None)
    driver.cuModuleUnload(module)
    assert np.array_equal(out, array[4:12])


def test_rows_shorter_than_the_swizzle_are_not_guessed_at():
    tensor = tensor_map(SQUARE, (4, 4), swizzle=32)
    fails(load_box([0, 0], 64), "unsupported tensor map", tensor=tensor, block=1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"array": SQUARE.T, "box": (4, 4)},
        {"array": SQUARE, "box": (4,)},
        {"array": SQUARE, "box": (4, 4), "swizzle": 16},
        {"array": SQUARE, "box": (4, 4), "element": "bfloat16"},
    ],
)
def test_tensor_map_checks_its_arguments(arguments):
    with pytest.raises(tile.TileError):
        tile.sim.tensor_map(**arguments)
