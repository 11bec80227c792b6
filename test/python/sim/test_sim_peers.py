"""PTX that Tile did not write gives the right numbers, with every check on.

Without this, a mistake that the compiler and the simulator share would pass unseen.
"""

import json
import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tile.sim

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def triton(run_peer):
    kernels = json.loads(run_peer("triton_kernels.py"))

    def launch(name, grid, *args, edit=lambda ptx: ptx):
        kernel = kernels[name]
        # Triton appends two scratch pointers.
        args = [*args, None, None]
        ptx = edit(kernel["ptx"])
        return tile.sim.launch(ptx, kernel["entry"], grid, 128, args, kernel["shared_bytes"])

    return launch


def normal(seed, *shape, dtype=np.float16):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def test_triton_softmax(triton):
    x = normal(0, 5, 400, dtype=np.float32)
    y = np.zeros_like(x)
    triton("softmax", 5, x, y, np.int32(400))
    np.testing.assert_allclose(y, softmax(x.astype(float)), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "tile_size", "input", "output"),
    [
        ("matmul_f16", 128, np.float16, np.float16),
        ("matmul_f16_sum_f16", 64, np.float16, np.float16),
        ("matmul_bf16", 64, ml_dtypes.bfloat16, np.float32),
        ("matmul_tf32", 64, np.float32, np.float32),
        ("matmul_s8", 64, np.int8, np.int32),
    ],
)
def test_triton_matmul(triton, name, tile_size, input, output):
    # Small integers make every product and sum exact, in each of the types.
    rng = np.random.default_rng(1)
    a, b = rng.integers(-3, 4, (128, 192)), rng.integers(-3, 4, (192, 256))
    c = np.zeros((128, 256), output)
    grid = 128 // tile_size, 256 // tile_size
    triton(name, grid, a.astype(input), b.astype(input), c, np.int32(256), np.int32(192))
    np.testing.assert_array_equal(c, a @ b)


def test_triton_attention(triton):
    q, k, v = (normal(seed, 2, 192, 64) for seed in (2, 3, 4))
    out = np.zeros_like(q)
    triton("attention", (3, 2), q, k, v, out, np.float32(0.125), np.int32(192))
    scores = q.astype(float) @ k.astype(float).transpose(0, 2, 1) * 0.125
    expected = softmax(np.where(np.tri(192, dtype=bool), scores, -np.inf)) @ v.astype(float)
    np.testing.assert_allclose(out, expected, rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"wait_group\s+(\d+)", lambda m: f"wait_group {int(m[1]) + 1}", "before its wait"),
        (r"(wait_group\s+\d+;[^;]*?)bar.sync\s+0;", r"\1", "before its wait|race on shared"),
    ],
)
def test_faults_planted_in_tritons_pipeline(triton, pattern, replacement, message):
    def plant(ptx):
        faulty, count = re.subn(pattern, replacement, ptx)
        assert count
        return faulty

    a, b, c = normal(5, 128, 256), normal(6, 256, 128), np.zeros((128, 128), np.float16)
    with pytest.raises(tile.TileError, match=rf"triton_kernels.py:\d+ .*({message})"):
        triton("matmul_f16", 1, a, b, c, np.int32(128), np.int32(256), edit=plant)


def test_cub(nvcc, tmp_path):
    output = tmp_path / "cub.ptx"
    source = HERE / "peers" / "cub_kernels.cu"
    subprocess.run([nvcc, "-ptx", "-arch=sm_80", "-lineinfo", source, "-o", output], check=True)
    values = np.random.default_rng(7).integers(-1000, 1000, (3, 512))

    for entry, dtype, expected in [
        ("reduce", np.float32, values.sum(1)),
        ("scan", np.int64, values.cumsum(1)),
        ("sort", np.int32, np.sort(values)),
    ]:
        out = np.zeros(expected.shape, dtype)
        tile.sim.launch(output.read_text(), entry, 3, 128, [values.astype(dtype), out])
        np.testing.assert_array_equal(out, expected)


def test_tilelang(run_peer, nvcc):
    """Each file takes nvcc several seconds. The script accepts any others."""
    names = ["matmul_int8", "flash_attention_backward"]
    paths = [HERE.parent / "cases/tiles" / f"{name}.py" for name in names]
    output = run_peer("tilelang_on_simulator.py", *paths)
    assert [line for line in output.splitlines() if "TileLang" not in line] == [
        f"{name}: ok" for name in names
    ]
