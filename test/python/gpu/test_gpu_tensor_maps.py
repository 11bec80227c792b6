"""Tensor maps on sm_90a, and the calls that none can describe."""

import re
import subprocess

import numpy as np
import pytest
from machine import H100, on_machine

import tile
import tile.language as T
import tile.sim
from tile import _core
from tile.artifact import CompiledArtifact

pytestmark = pytest.mark.usefixtures("simulated")
M, N, K, PITCH = (T.dynamic(name) for name in ("m", "n", "k", "pitch"))


@T.prim_func
def matmul(
    A: T.StridedTensor((M, K), (PITCH, 1), "float16"),
    B: T.Tensor((K, N), "float16"),
    C: T.Tensor((M, N), "float32"),
):
    with T.Kernel(T.ceildiv(N, 64), T.ceildiv(M, 64), threads=128) as (bx, by):
        a, b = T.alloc_shared((64, 32), "float16"), T.alloc_shared((32, 64), "float16")
        c = T.alloc_fragment((64, 64), "float32")
        T.clear(c)
        for k in T.Pipelined(T.ceildiv(K, 32), num_stages=2):
            T.copy(A[by * 64, k * 32], a)
            T.copy(B[k * 32, bx * 64], b)
            T.gemm(a, b, c)
        T.copy(c, C[by * 64, bx * 64])


def numbers(*shape, dtype=np.float16):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)


def count_maps(kernel):
    return len(re.findall(r"\.param \.align 64 \.b8 \w+\[128\]", kernel.get_ptx()))


@pytest.fixture
def built(monkeypatch):
    """The artifacts that have been loaded."""
    loaded, adapt = [], CompiledArtifact.adapt
    monkeypatch.setattr(CompiledArtifact, "adapt", lambda self: loaded.append(self) or adapt(self))
    return loaded


def test_the_twin_is_built_and_run_only_for_calls_that_need_it(target, built):
    kernel = tile.compile(matmul, out_idx=-1, target=f"{target} -arch=sm_90a")
    assert count_maps(kernel) >= 2 and "no_tma" not in kernel.get_kernel_source()
    a, b = numbers(70, 48), numbers(48, 72)
    suitable = {
        "ragged": (a, b),
        "padded rows": (a[:, :41], b[:41]),
        "one row, whose stride is odd": (numbers(1, 41), b[:41]),
        "an empty grid": (a[:0], b),
    }
    unsuitable = {
        "odd rows of A": (numbers(70, 41), b[:41]),
        "odd rows of B": (a, numbers(48, 37)),
        "a misaligned pointer": (a[:, 1:41], b[:40]),
        "a stride of zero": (np.broadcast_to(a[0], a.shape), b),
        "empty operands": (a[:, :0], b[:0]),
    }
    reports = []
    for calls, builds in [(suitable, 1), (unsuitable, 2), (suitable, 2)]:
        for name, (x, y) in calls.items():
            np.testing.assert_array_equal(kernel(x, y), x.astype(np.float32) @ y, name)
            assert len(built) == builds, name
            if name == "ragged":
                reports.append(tile.sim.last_report())
    assert reports[0] == reports[1]


def test_odd_rows_of_one_tensor_cost_no_more_sectors_than_on_sm_90():
    a, b, sectors = numbers(64, 100), numbers(100, 64), []
    for arch in ("sm_90", "sm_90a"):
        tile.compile(matmul, out_idx=-1, target=f"nvvm -arch={arch}")(a, b)
        sectors.append(tile.sim.last_report().global_sectors)
    assert sectors[1] <= sectors[0]


def test_a_refused_call_runs_no_kernel_and_a_store_stays_inside_its_row(built):
    @T.prim_func
    def accumulate(
        A: T.Tensor((M, 64), "float16"),
        B: T.Tensor((N, 64), "float16"),
        C: T.Tensor((M, N), "float16"),
        Calls: T.Tensor((1,), "int32"),
    ):
        with T.Kernel(1, threads=1):
            Calls[0] += 1
        with T.Kernel(1, threads=128):
            a, b = T.alloc_shared((64, 64), "float16"), T.alloc_shared((64, 64), "float16")
            c = T.alloc_fragment((64, 64), "float32")
            T.copy(A[0, 0], a)
            T.copy(B[0, 0], b)
            T.gemm(a, b, c, transpose_B=True, clear_accum=True)
            T.copy(c, C[0, 0])

    kernel, calls = tile.compile(accumulate, target="nvvm -arch=sm_90a"), np.zeros(1, np.int32)
    assert "bulk_group" in kernel.get_ptx()
    for count, columns in enumerate((40, 37), start=1):
        a, b, row = numbers(1, 64), numbers(columns, 64), np.full((1, 48), 99, np.float16)
        kernel(a, b, row[:, :columns], calls)
        np.testing.assert_array_equal(row[0], np.append(a @ b.T, [99] * (48 - columns)))
        assert calls[0] == len(built) == count


def test_plain_sm_90_takes_no_maps():
    assert count_maps(tile.compile(matmul, target="nvvm -arch=sm_90")) == 0


def test_the_twin_adds_no_remarks(capsys):
    request, remarks = tile.lower(matmul).request, []
    for assume_aligned in (True, False):
        CompiledArtifact(
            request._replace(assume_aligned=assume_aligned),
            tile.target.Target("nvvm", "sm_90a"),
            verbose=True,
        )
        remarks.append(capsys.readouterr().err)
    assert remarks[0] == remarks[1] != ""


def sum_of_boxes(shape, box, dtype):
    """Adds up the boxes along the diagonal of a tensor whose first size is dynamic."""

    @T.prim_func
    def total(X: T.Tensor((M, *shape[1:]), dtype), Y: T.Tensor(box, dtype)):
        with T.Kernel(1):
            staged, sums = T.alloc_shared(box, dtype), T.alloc_fragment(box, dtype)
            T.clear(sums)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(X[tuple(slice(k * n, (k + 1) * n) for n in box)], staged)
                for at in T.Parallel(*box):
                    sums[at] += staged[at]
            T.copy(sums, Y)

    return total


@pytest.mark.parametrize(
    ("shape", "box", "dtype"),
    [
        ((200,), (128,), "int64"),
        ((12, 48), (8, 32), "int8"),
        ((3, 12, 24), (2, 8, 16), "float16"),
        ((3, 4, 12, 12), (2, 2, 8, 8), "float32"),
        ((3, 2, 3, 12, 12), (2, 1, 2, 8, 8), "int32"),
    ],
)
def test_every_rank_and_element_size(built, shape, box, dtype):
    x = numbers(*shape, dtype=dtype)
    kernel = tile.compile(sum_of_boxes(shape, box, dtype), out_idx=-1, target="nvvm -arch=sm_90a")
    padded = np.pad(x, [(0, 2 * n - size) for n, size in zip(box, shape, strict=True)])
    first, second = (padded[tuple(slice(k * n, (k + 1) * n) for n in box)] for k in (0, 1))
    np.testing.assert_array_equal(kernel(x), first + second)
    assert count_maps(kernel) >= 1 and len(built) == 1


def test_a_view_beside_an_absent_tensor(target, built):
    @T.prim_func
    def total(
        X: T.Tensor((M * 64,), "float32"),
        Unused: T.Tensor((N, 32), "float32"),
        Y: T.Tensor((8, 32), "int32"),
    ):
        with T.Kernel(1):
            rows = T.view(X, (M * 2, 32), "int32")
            staged, sums = T.alloc_shared((8, 32), "int32"), T.alloc_fragment((8, 32), "int32")
            T.clear(sums)
            for k in T.Pipelined(T.ceildiv(M, 4), num_stages=2):
                T.copy(rows[k * 8, 0], staged)
                for i, j in T.Parallel(8, 32):
                    sums[i, j] += staged[i, j]
            T.copy(sums, Y)

    x = np.arange(22 * 32, dtype=np.int32)
    kernel = tile.compile(total, out_idx=-1, target=f"{target} -arch=sm_90a")
    expected = np.pad(x, (0, 64)).reshape(3, 8, 32).sum(0)
    np.testing.assert_array_equal(kernel(x.view(np.float32), None), expected)
    assert count_maps(kernel) >= 1 and len(built) == 1


@on_machine(H100)
def test_a_graph_keeps_the_maps_of_each_launch(machine, target, _):
    kernel = tile.compile(matmul, out_idx=-1, target=f"{target} -arch=sm_90a")
    inputs = [(numbers(rows, 32), numbers(32, 64)) for rows in (64, 24)]
    arrays, outputs = [list(map(machine.cupy.ndarray, pair)) for pair in inputs], []
    replay = machine.capture(lambda _: outputs.extend(kernel(*pair) for pair in arrays))
    inputs[0][0][:] *= 2
    replay()
    for (a, b), c in zip(inputs, outputs, strict=True):
        np.testing.assert_array_equal(c.values, a.astype(np.float32) @ b)


@on_machine(H100, (100, 227), (120, 99))
def test_later_gpus_get_the_code_of_sm_90(machine, target, _):
    kernel = tile.compile(matmul, out_idx=-1, target=f"{target} -arch=sm_90a")
    a, b = numbers(24, 32), numbers(32, 64)
    for device, arch in [(1, "sm_90"), (0, "sm_90a"), (2, "sm_90")]:
        c = kernel(machine.cupy.ndarray(a, device), machine.cupy.ndarray(b, device))
        np.testing.assert_array_equal(c.values, a.astype(np.float32) @ b)
        assert kernel.target.arch == arch


def run_on_kernel(flag, statements):
    """What a pass says of a kernel with these statements, and what it leaves."""
    kernel = f"tile.kernel (%b) in (1) threads(32) {{ {' '.join(statements)} }}"
    tool = _core.runtime_library().parent.parent / "bin/tile-opt"
    command = [tool, "--tile-set-target=target=cuda arch=sm_90a", flag, "--remarks-filter=tile"]
    ir = f"func.func @f(%X: memref<256x32xf32>) {{ {kernel} return }}"
    done = subprocess.run(command, input=ir, capture_output=True, text=True)
    return done.stderr, done.stdout


def test_threads_make_the_copies_beyond_the_limit_on_maps():
    def load(rows):
        box, tile_type = (
            f"!tile.slice<{rows}x32xf32>",
            f"memref<{rows}x32xf32, #tile.scope<shared>>",
        )
        return f"""
            %tile{rows} = tile.alloc : {tile_type}
            %box{rows} = tile.slice %X[%b, %b] dims [0, 1] : memref<256x32xf32> to {box}
            tile_machine.bulk_copy %box{rows} to %tile{rows} : {box} to {tile_type}"""

    said, left = run_on_kernel("--tile-gpu-add-fallback", map(load, range(1, 66)))
    assert left.count("bulk_copy") == 64 and said.count("has too many tensor maps") == 1


def test_more_maps_than_a_launch_takes_are_refused():
    def touch(rows):
        return f"""
            %map{rows} = tile_nvidia.tensor_map %X box [{rows}, 32] : memref<256x32xf32>
            tile_nvidia.prefetch_tensor_map %map{rows}"""

    assert not run_on_kernel("--tile-gpu-outline-kernels", map(touch, range(1, 256)))[0]
    said, _ = run_on_kernel("--tile-gpu-outline-kernels", map(touch, range(1, 257)))
    assert "up to 32768 bytes of parameters, but a GPU allows 32764" in said


def test_a_kernel_that_takes_only_maps_keeps_fast_maths(target):
    @T.prim_func
    def powers(A: T.Tensor((128, 64), "float16"), C: T.Tensor((64, 64), "float16")):
        with T.Kernel(1, threads=128):
            a, c = T.alloc_shared((64, 64), "float16"), T.alloc_fragment((64, 64), "float32")
            T.clear(c)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(A[k * 64, 0], a)
                T.gemm(a, a, c)
            for i, j in T.Parallel(64, 64):
                c[i, j] = T.exp2(c[i, j])
            T.copy(c, C)

    fast = {"tl.enable_fast_math": True}
    kernel = tile.compile(powers, target=f"{target} -arch=sm_90a", pass_configs=fast)
    assert count_maps(kernel) == 2 and "ex2.approx.ftz" in kernel.get_kernel_source()
