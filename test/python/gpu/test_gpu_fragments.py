"""Tensor-core fragments, laid out element by element with the formulas of the PTX ISA."""

import ml_dtypes
import numpy as np
import pytest

# Each formula gives the (row, column) of element i in the lane whose groupID is g and whose
# threadID_in_group is t.
HALF_K8 = (lambda g, t, i: (g + 8 * (i >= 2), t * 2 + (i & 1)), lambda g, t, i: (t * 2 + i, g))
HALF_K16 = (
    lambda g, t, i: (g if i < 2 or 4 <= i < 6 else g + 8, t * 2 + (i & 1) + 8 * (i >= 4)),
    lambda g, t, i: (t * 2 + (i & 1) + 8 * (i >= 2), g),
)
TF32_K4 = (lambda g, t, i: (g + 8 * i, t), lambda g, t, i: (t, g))
TF32_K8 = (
    lambda g, t, i: (g if i in (0, 2) else g + 8, t if i in (0, 1) else t + 4),
    lambda g, t, i: (t + 4 * i, g),
)
BYTE_K16 = (lambda g, t, i: (g + 8 * (i >= 4), t * 4 + (i & 3)), lambda g, t, i: (t * 4 + i, g))
BYTE_K32 = (
    lambda g, t, i: (g if i < 4 or 8 <= i < 12 else g + 8, t * 4 + (i & 3) + 16 * (i >= 8)),
    lambda g, t, i: (t * 4 + (i & 3) + 16 * (i >= 4), g),
)
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32}
DTYPES |= {"s8": np.int8, "u8": np.uint8, "s32": np.int32}
DTYPES |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}


def accumulator(g, t, i):
    return g + 8 * (i >= 2), t * 2 + (i & 1)


def spread(matrix, formula):
    """The 32-bit registers of each lane."""
    elements = range(matrix.size // 32)
    lanes = [[matrix[formula(lane >> 2, lane % 4, i)] for i in elements] for lane in range(32)]
    return np.array(lanes, matrix.dtype).view(np.uint32)


def run_warp(gpu, body, **arrays):
    """Runs `body` with row `lane` of each array in registers, which `{name}` stands for."""
    before, after, names = [], [], {}
    for name, array in arrays.items():
        count = array.shape[1]
        names[name] = "{" + ", ".join(f"%{name}{i}" for i in range(count)) + "}"
        before.append(f".reg .b32 %{name}<{count}>; .reg .b64 %at_{name};")
        before.append(f"ld.param.u64 %at_{name}, [{name}];")
        before.append(f"mad.wide.u32 %at_{name}, %lane, {4 * count}, %at_{name};")
        before += [f"ld.b32 %{name}{i}, [%at_{name} + {4 * i}];" for i in range(count)]
        after += [f"st.b32 [%at_{name} + {4 * i}], %{name}{i};" for i in range(count)]
    ptx = f"""
        .version 8.4
        .target {"sm_89" if "e4m3" in body or "e5m2" in body else "sm_80"}
        .address_size 64
        .entry test({", ".join(f".param .u64 {name}" for name in arrays)}) {{
          .reg .b32 %lane;
          mov.u32 %lane, %laneid;
          {" ".join(before)} {body.format(**names)} {" ".join(after)}
        }}"""
    gpu.run(ptx, *arrays.values())


@pytest.mark.parametrize(
    ("k", "types", "formulas"),
    [
        (8, "f32.f16.f16.f32", HALF_K8),
        (16, "f32.f16.f16.f32", HALF_K16),
        (16, "f16.f16.f16.f16", HALF_K16),
        (8, "f32.bf16.bf16.f32", HALF_K8),
        (16, "f32.bf16.bf16.f32", HALF_K16),
        (4, "f32.tf32.tf32.f32", TF32_K4),
        (8, "f32.tf32.tf32.f32", TF32_K8),
        (16, "s32.s8.s8.s32", BYTE_K16),
        (32, "s32.s8.s8.s32", BYTE_K32),
        (32, "s32.u8.s8.s32", BYTE_K32),
        (32, "f32.e4m3.e5m2.f32", BYTE_K32),
    ],
)
def test_mma(gpu, k, types, formulas):
    rng = np.random.default_rng(k)
    shapes = (16, k), (k, 8), (16, 8)
    dtypes = [DTYPES[name] for name in types.split(".")[1:]]
    a, b, c = (rng.integers(-7, 8, s).astype(t) for s, t in zip(shapes, dtypes, strict=True))
    expected = (a.astype(float) @ b.astype(float) + c).astype(c.dtype)

    d = spread(c, accumulator)
    body = f"mma.sync.aligned.m16n8k{k}.row.col.{types} {{d}}, {{a}}, {{b}}, {{d}};"
    run_warp(gpu, body, a=spread(a, formulas[0]), b=spread(b, formulas[1]), d=d)

    np.testing.assert_array_equal(d, spread(expected, accumulator))


def test_tf32_ignores_the_low_bits(gpu):
    a, b = np.full((32, 2), 0x3F801FFF, np.uint32), np.full((32, 1), 0x3F800000, np.uint32)
    d = np.zeros((32, 4), np.uint32)
    body = "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {d}, {a}, {b}, {d};"
    run_warp(gpu, body, a=a, b=b, d=d)
    assert (d.view(np.float32) == 4).all()


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_ldmatrix(gpu, count, transposed):
    rows = np.arange(32 * 8, dtype=np.uint16).reshape(32, 8)
    order = np.random.default_rng(count).permutation(32).astype(np.uint32)
    d = np.zeros((32, count), np.uint32)
    body = f"""
        .shared .align 16 .b8 tile[512];
        .reg .b32 %base, %mine;
        mov.u32 %base, tile;
        mad.lo.u32 %mine, %lane, 16, %base;
        st.shared.v4.b32 [%mine], {{rows}};
        bar.sync 0;
        mad.lo.u32 %mine, %order0, 16, %base;
        ldmatrix.sync.aligned.m8n8.x{count}{".trans" * transposed}.shared.b16 {{d}}, [%mine];"""
    run_warp(gpu, body, rows=rows.view(np.uint32), order=order[:, None].copy(), d=d)

    for i in range(count):
        matrix = rows[order[8 * i : 8 * i + 8]]
        expected = spread(matrix.T if transposed else matrix, accumulator)
        np.testing.assert_array_equal(d[:, i], expected[:, 0])


def test_movmatrix(gpu):
    matrix = np.arange(64, dtype=np.uint16).reshape(8, 8)
    d = spread(matrix, accumulator)
    run_warp(gpu, "movmatrix.sync.aligned.m8n8.trans.b16 %d0, %d0;", d=d)
    np.testing.assert_array_equal(d, spread(matrix.T, accumulator))
