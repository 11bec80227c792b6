"""Other compilers' PTX for sm_90a gives the right numbers, with every check on.

A matrix descriptor or a tensor map that Tile and the simulator both misread would pass every other
test. Each test here also asserts that the peer's code has the form that the test is there for.
"""

import json
import re
import subprocess
import warnings
from contextlib import contextmanager, nullcontext
from pathlib import Path

import ml_dtypes  # noqa: F401 (gives NumPy the names of the narrow floats)
import numpy as np
import pytest
from peers import launches
from peers.hopper_problems import TILELANG, TRITON, Attention
from peers.launches import SWIZZLES

import tile.sim

PROBLEMS = {"triton": TRITON, "tilelang": TILELANG}
FLOAT16 = 6
PTX_TYPES = {
    **{"float16": "f16", "bfloat16": "bf16", "float32": "tf32", "int8": "s8"},
    **{"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"},
}
LOAD, STORE = r"cp\.async\.bulk\.tensor\.\dd\.shared", r"cp\.async\.bulk\.tensor\.\dd\.global"
ASYNC_COPY = r"cp\.async\.cg"
STMATRIX, STMATRIX_TRANS = r"stmatrix(?!\S*trans)", r"stmatrix\S*\.trans"


@pytest.fixture(scope="module")
def triton(run_peer):
    return json.loads(run_peer("triton_hopper.py"))


@pytest.fixture(scope="module")
def tilelang(run_peer, nvcc):
    return json.loads(run_peer("tilelang_hopper.py"))


@pytest.fixture(scope="module")
def cute(nvcc, peers, tmp_path_factory):
    (headers,) = peers.glob("lib/*/site-packages/tilelang/3rdparty/cutlass/include")
    source = Path(__file__).with_name("peers") / "cute_multicast.cu"
    output = tmp_path_factory.mktemp("cute") / "multicast.ptx"
    flags = ["-ptx", "-arch=sm_90a", "-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr"]
    subprocess.run([nvcc, *flags, "-lineinfo", "-I", headers, source, "-o", output], check=True)
    return output.read_text()


def code_of(launch):
    return launch["ptx"].partition(f".entry {launch['entry']}(")[2].partition(".entry")[0]


def wgmma_forms(code):
    """Each as its operands' type and their contiguous dimensions, with R for A in registers."""
    forms = set()
    pattern = r"wgmma\.mma_async\S*\.(\w+)\s*\{[^}]*\},\s*(\{)?([^;]*);"
    for dtype, in_registers, operands in re.findall(pattern, code):
        # Only 16-bit types have the last operands, which say whether to transpose.
        a, b = map(int, operands.split(",")[-2:]) if dtype in ("f16", "bf16") else (0, 0)
        forms.add((dtype, ("R" if in_registers else "KM"[a]) + "KN"[b]))
    return forms


def check_matmul(launch, problem):
    # Small integers make every product and sum exact, in each of the types.
    rng = np.random.default_rng(1)
    (a, operands), (b, _), (c, result) = problem.tensors.values()
    a, b, c = rng.integers(-3, 4, a), rng.integers(-3, 4, b), np.full(c, 99, result)
    launches.run(launch, {"A": a.astype(operands), "B": b.astype(operands), "C": c})
    flips = zip((a, b, c), problem.majors, "KNN", strict=True)
    a, b, c = (x if major == usual else x.T for x, major, usual in flips)
    np.testing.assert_array_equal(c, a @ b)


def check_attention(launch, problem):
    shape, dtype = problem.tensors["Q"]
    q, k, v, out = np.random.default_rng(2).standard_normal((4, *shape)).astype(dtype)
    launches.run(launch, {"Q": q, "K": k, "V": v, "Out": out})
    scores = q.astype(float) @ k.astype(float).transpose(0, 2, 1) / problem.head**0.5
    weights = np.exp(scores) * np.tri(problem.length)
    expected = weights / weights.sum(-1, keepdims=True) @ v.astype(float)
    np.testing.assert_allclose(out, expected, rtol=2e-3, atol=1e-3)


#: The swizzle of each of a kernel's tensor maps, and instructions that it has.
EXPECTED = {
    "triton": {
        "pointers": ([], [ASYNC_COPY]),
        "pointers_mk": ([], [ASYNC_COPY]),
        "pointers_attention": ([], [ASYNC_COPY]),
        "descriptors": ([128, 128, 128], [LOAD, STORE, STMATRIX]),
        "kk_32": ([32, 32, 128], [STMATRIX_TRANS]),
        "kk_64": ([64, 64, 64], [r"m64n32k16\.f16"]),
        "mn_32": ([128, 32, 32], []),
        "mn_64": ([128, 64, 128], []),
        "kn_none": ([64, 0, 0], [r"stmatrix\S*\.x2"]),
        "registers": ([128, 64, 128], [r"ldmatrix\S*\.trans"]),
        "tf32": ([128, 128, 128], []),
        "tf32_registers": ([64, 64, 128], []),
        "e4m3": ([128, 128, 128], []),
        "e5m2_registers": ([64, 64, 128], []),
        "int8": ([32, 32, 128], []),
        "int8_registers": ([64, 64, 128], []),
        "cluster": ([128, 128, 128], [r"\.reqnctapercluster 2", r"%cluster_ctarank"]),
        "attention": ([128, 128, 128, 128], [LOAD, STORE, r"tensor\.3d"]),
    },
    "tilelang": {
        "specialised": ([128, 128, 128], [LOAD, STORE, STMATRIX, "setmaxnreg"]),
        "specialised_attention": ([128, 128, 128, 128], [LOAD, STORE, "setmaxnreg"]),
        "plain": ([128], [ASYNC_COPY, STORE]),
        "plain_attention": ([128], [ASYNC_COPY, STORE]),
        "kk_32": ([32, 32, 32], ["m64n48k16"]),
        "mn_64": ([128, 64, 64], ["m64n96k16"]),
        "kn_32": ([0, 32, 32], []),
        "tf32": ([128, 128, 128], []),
        "e4m3": ([64, 64, 128], []),
        "int8": ([128, 128, 128], []),
    },
}


#: The rule that TileLang 0.1.15 breaks in each style. All four warps of its producer wait for a
#: stage to empty, but only one refills it, so nothing keeps the ring from lapping the other three.
#: Without a producer, it fences `cp.async` in the main loop but not in the trips that drain it.
TILELANGS_FAULTS = {"specialised": "waiter may be lapped", "plain": "missing proxy fence"}


@contextmanager
def only_fault(fault):
    with tile.sim.options(races="warn"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    assert {re.search(r"\): (.*?) in thread", str(each.message))[1] for each in caught} == {fault}


@pytest.mark.parametrize(("peer", "name"), [(p, name) for p in PROBLEMS for name in PROBLEMS[p]])
def test_a_peers_kernel(request, peer, name):
    launch, problem = request.getfixturevalue(peer)[name], PROBLEMS[peer][name]
    code, (swizzles, instructions) = code_of(launch), EXPECTED[peer][name]
    assert [SWIZZLES[each["map"][-3]] for each in launch["parameters"] if "map" in each] == swizzles
    assert [pattern for pattern in instructions if not re.search(pattern, code)] == []
    if isinstance(problem, Attention):
        assert wgmma_forms(code) == {("f16", "KK"), ("f16", "RN")}
    else:
        majors = ("R" if problem.is_a_in_registers else problem.majors[0]) + problem.majors[1]
        assert wgmma_forms(code) == {(PTX_TYPES[problem.operands], majors)}
    with only_fault(TILELANGS_FAULTS[problem.style]) if peer == "tilelang" else nullcontext():
        (check_attention if isinstance(problem, Attention) else check_matmul)(launch, problem)


def run_cute(ptx, entry):
    """Two clusters, whose last rows of A, columns of B and part of K are beyond the tensors."""
    rng = np.random.default_rng(3)
    a, b = rng.integers(-3, 4, (232, 152)), rng.integers(-3, 4, (104, 152))
    tensors, parameters = {"C": np.ones((256, 128), np.float32)}, []
    for name, values, layout in zip("AB", (a, b), entry.split("_"), strict=True):
        tensor = tensors[name] = np.ascontiguousarray(values if layout[0] == "K" else values.T, "e")
        row_bytes = int(layout[1:])
        fields = [FLOAT16, 2, *tensor.shape[::-1], *tensor.strides[::-1], row_bytes // 2, 8, 1, 1]
        swizzle = SWIZZLES.index(0 if row_bytes == 16 else row_bytes)
        parameters.append({"tensor": name, "map": [*fields, 0, swizzle, 0, 0]})
    parameters += [{"tensor": "C"}, {"number": 5, "dtype": "int32"}]
    launch = {"ptx": ptx, "entry": entry, "grid": [4, 2], "block": [256], "shared_bytes": 0}
    launches.run(launch | {"parameters": parameters}, tensors)
    np.testing.assert_array_equal(tensors["C"], np.pad(a @ b.T, [(0, 24), (0, 24)]))


@pytest.mark.parametrize("entry", ["K16_N16", "M16_K16", "M32_N128", "M64_K32"])
def test_cutes_multicast(cute, entry):
    code = code_of({"ptx": cute, "entry": entry})
    assert ".multicast::cluster" in code and "mbarrier.arrive.shared::cluster" in code
    assert wgmma_forms(code) == {("f16", re.sub(r"[\d_]", "", entry))}
    run_cute(cute, entry)


def plant(ptx, pattern, replacement):
    faulty, count = re.subn(pattern, replacement, ptx)
    assert count
    return faulty


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("pointers", r"fence\.proxy\.async\S*;", "", "missing proxy fence"),
        ("descriptors", r"fence\.proxy\.async\S*;", "", "missing proxy fence"),
        ("descriptors", r"(wait_group\.sync\.aligned) 1", r"\1 2", "rewritten during"),
        ("descriptors", r"(wait_group\.sync\.aligned) 0", r"\1 1", "used while in flight"),
        ("descriptors", r"(expect_tx.*), 49152", r"\1, 49136", "wrong expected bytes"),
    ],
)
def test_faults_planted_in_tritons_protocol(triton, name, pattern, replacement, message):
    launch = triton[name] | {"ptx": plant(triton[name]["ptx"], pattern, replacement)}
    with pytest.raises(tile.TileError, match=message):
        check_matmul(launch, TRITON[name])


def test_a_multicast_must_wait_for_the_other_blocks(cute):
    """Each consumer releases a stage only to its own block."""
    faulty = plant(cute, r"(mapa\S*\s+\w+, %r\d+), %r\d+", r"\1, %cluster_ctarank")
    with pytest.raises(tile.TileError, match=r"rewritten during|before its wait|lapped|wrong exp"):
        run_cute(faulty, "K16_N16")
