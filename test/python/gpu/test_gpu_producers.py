"""Kernels that get a producer on sm_90a: their results, and who waits for whom."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import tile
import tile.language as T

pytestmark = pytest.mark.usefixtures("simulated")
HALF, FLOAT = T.float16, T.float32


@pytest.fixture(params=["nvvm", "nvvm -disable=wgmma", "cuda"])
def hopper(request):
    if request.param == "cuda" and not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit")
    return f"{request.param} -arch=sm_90a"


def integers(*shape, seed=0):
    """Small enough that every sum here is exact."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(np.float16)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def build(program, target, has_producer=True):
    kernel = tile.compile(program, out_idx=[-1], target=target)
    # Only a producer's consumers arrive without expecting bytes.
    source = kernel.get_kernel_source()
    assert (
        bool(re.search(r"shfl\S*sync", source) and "mbarrier.arrive.shared" in source)
        == has_producer
    )
    return kernel


def assemble(source, path):
    """What ptxas says, which must be no complaint."""
    if not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit")
    path.write_text(source)
    command = ["nvcc", "-gencode=arch=compute_90a,code=sm_90a", "-cubin", "-Xptxas=-v", path]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0 and not re.search(r"C75\d\d", done.stderr), done.stderr
    return done.stderr


def matmul(m, n, threads, stages=3, depth=32):
    k = T.dynamic("k")

    @T.prim_func
    def main(A: T.Tensor((m, k), HALF), B: T.Tensor((k, n), HALF), C: T.Tensor((m, n), FLOAT)):
        with T.Kernel(1, threads=threads):
            a, b = T.alloc_shared((m, depth), HALF), T.alloc_shared((depth, n), HALF)
            c = T.alloc_fragment((m, n), FLOAT)
            T.clear(c)
            for step in T.Pipelined(T.ceildiv(k, depth), num_stages=stages):
                T.copy(A[0, step * depth], a)
                T.copy(B[step * depth, 0], b)
                T.gemm(a, b, c)
            T.copy(c, C)

    return main


@pytest.mark.parametrize("threads, stages", [(64, 2), (128, 3), (256, 4)])
def test_fewer_and_more_trips_than_stages(hopper, threads, stages):
    kernel = build(matmul(128, 32, threads, stages), hopper)
    for k in (8, 72, 296):
        a, b = integers(128, k), integers(k, 32, seed=1)
        np.testing.assert_array_equal(kernel(a, b), product(a, b))


@pytest.mark.parametrize(
    "m, n, threads, depth, blocks",
    [
        (128, 128, 128, 32, 2),
        (128, 256, 256, 64, 1),
        (128, 96, 256, 64, 2),
        (192, 128, 384, 128, 1),
        (256, 128, 512, 64, 1),
    ],
)
def test_the_roles_share_out_the_registers_of_the_launch(
    target, tmp_path, m, n, threads, depth, blocks
):
    """`setmaxnreg` would wait for ever for registers that the block was not launched with."""
    program = matmul(m, n, threads, stages=2 if depth == 128 else 3, depth=depth)
    kernel = build(program, f"{target} -arch=sm_90a")
    a, b = integers(m, 264), integers(264, n, seed=1)
    np.testing.assert_array_equal(kernel(a, b), product(a, b))
    source = kernel.get_kernel_source()
    log = assemble(source, tmp_path / ("kernel.cu" if target == "cuda" else "kernel.ptx"))
    spilled, used = re.search(
        r"for main_kernel\n.* (\d+) bytes spill stores.*\n.*Used (\d+) registers", log
    ).groups()
    producer, consumer = (
        int(re.search(rf"(?:setmaxnreg\.{way}\S+\s+|{way}rease_registers_to<)(\d+)", source)[1])
        for way in ("dec", "inc")
    )
    assert spilled == "0"
    assert producer * 128 + consumer * threads == int(used) * (threads + 128)
    assert 65536 // (int(used) * (threads + 128)) == blocks


@pytest.mark.parametrize("m, threads", [(64, 128), (192, 384)])
def test_the_widest_instruction_fits_the_registers_of_the_launch(tmp_path, m, threads):
    source = tile.compile(matmul(m, 256, threads), target="nvvm -arch=sm_90a").get_kernel_source()
    assert "m64n256k16" in source
    assemble(source, tmp_path / "kernel.ptx")


@pytest.mark.parametrize("threads", [(32, 4), (8, 4, 4), (128, 1)])
def test_the_author_sees_no_extra_threads(hopper, threads):
    width, height = threads[:2]

    @T.prim_func
    def main(X: T.Tensor((320, 64), HALF), Y: T.Tensor((3, 128), FLOAT)):
        with T.Kernel(1, threads=threads):
            x, turned = T.alloc_shared((64, 64), HALF), T.alloc_shared((128,), FLOAT)
            total = T.alloc_var(FLOAT, init=0)
            tx, ty, tz = (T.get_thread_binding(dim) for dim in range(3))
            thread = (tz * height + ty) * width + tx
            for step in T.Pipelined(5, num_stages=2):
                T.copy(X[step * 64, 0], x)
                total += x[thread // 2, thread % 64]
            turned[thread] = total
            T.sync_threads()
            Y[0, thread] = turned[127 - thread]
            Y[1, thread] = T.syncthreads_count(thread % 3 == 0)
            Y[2, thread] = -1
            if thread >= 40:
                T.thread_return()
            Y[2, thread] = ty * 1000 + tx

    x, thread = integers(320, 64), np.arange(128)
    y = build(main, hopper)(x)
    np.testing.assert_array_equal(y[0], x.reshape(5, 64, 64).sum(0)[thread // 2, thread % 64][::-1])
    np.testing.assert_array_equal(y[1], 43)
    indices = thread // width % height * 1000 + thread % width
    np.testing.assert_array_equal(y[2], np.where(thread < 40, indices, -1))


def test_the_producer_repeats_loops_conditions_and_indices(hopper):
    @T.prim_func
    def main(
        A: T.Tensor((64, 256), HALF),
        B: T.Tensor((256, 32), HALF),
        Counts: T.Tensor((2, 3), T.int32),
        Pages: T.Tensor((8,), T.int32),
        C: T.Tensor((2, 3, 64, 32), FLOAT),
    ):
        with T.Kernel(2, threads=128) as block:
            a, b = T.alloc_shared((64, 32), HALF), T.alloc_shared((32, 32), HALF)
            c = T.alloc_fragment((64, 32), FLOAT)
            first, part = T.alloc_var(T.int32, init=0), T.alloc_var(T.int32, init=0)
            while part < 3:
                T.clear(c)
                for step in T.Pipelined(Counts[block, part], num_stages=3):
                    if Pages[first + step] >= 0:
                        T.copy(A[0, Pages[first + step] * 32], a)
                        T.copy(B[Pages[first + step] * 32, 0], b)
                        T.gemm(a, b, c)
                T.copy(c, C[block, part, :, :])
                first += Counts[block, part]
                part += 1

    a, b = integers(64, 256), integers(256, 32, seed=1)
    counts = np.array([[4, 0, 4], [1, 5, 2]], np.int32)
    pages = np.array([3, -1, 0, 7, 7, -1, 2, 5], np.int32)
    c = build(main, hopper)(a, b, counts, pages)
    for block, part in np.ndindex(2, 3):
        own = pages[counts[block, :part].sum() :][: counts[block, part]]
        columns = (own[own >= 0, None] * 32 + np.arange(32)).ravel()
        np.testing.assert_array_equal(c[block, part], product(a[:, columns], b[columns]))


def test_several_rings_and_loops_beside_small_copies(hopper):
    @T.prim_func
    def main(
        Q: T.Tensor((64, 32), HALF),
        K: T.Tensor((160, 32), HALF),
        V: T.Tensor((160, 32), HALF),
        Bias: T.Tensor((160,), FLOAT),
        Order: T.Tensor((160,), T.int32),
        Out: T.Tensor((64, 32), FLOAT),
    ):
        with T.Kernel(1, threads=128):
            q, k, v, extra = (T.alloc_shared((rows, 32), HALF) for rows in (64, 32, 32, 32))
            bias = T.alloc_shared((32,), FLOAT)
            s, out = T.alloc_fragment((64, 32), FLOAT), T.alloc_fragment((64, 32), FLOAT)
            p = T.alloc_fragment((64, 32), HALF)
            T.copy(Q, q)
            T.clear(out)
            for step in T.Pipelined(5, num_stages=2):
                T.copy(K[step * 32, 0], k)
                for j in T.Parallel(32):
                    bias[j] = Bias[Order[step * 32 + j]]
                T.gemm(q, k, s, transpose_B=True, clear_accum=True)
                for i, j in T.Parallel(64, 32):
                    p[i, j] = s[i, j] + bias[j]
                T.copy(V[step * 32, 0], v)
                T.gemm(p, v, out)
            for step in T.Pipelined(4, num_stages=3):
                T.copy(V[step * 32, 0], extra)
                T.gemm(q, extra, out)
            T.copy(out, Out)

    q, k, v = integers(64, 32), integers(160, 32, seed=1), integers(160, 32, seed=2)
    bias, order = integers(160, seed=3).astype(np.float32), np.arange(160, dtype=np.int32)[::-1]
    expected = product(product(q, k.T) + bias[order], v)
    expected += product(q, v[:128].reshape(4, 32, 32).sum(0))
    np.testing.assert_array_equal(build(main, hopper)(q, k, v, bias, order.copy()), expected)


def test_the_consumer_writes_a_stage_and_then_reuses_its_bytes(hopper):
    @T.prim_func
    def main(
        A: T.Tensor((64, 160), HALF), B: T.Tensor((160, 32), HALF), C: T.Tensor((32, 64), FLOAT)
    ):
        with T.Kernel(1, threads=128):
            a, b = T.alloc_shared((64, 32), HALF), T.alloc_shared((32, 32), HALF)
            c, staged = T.alloc_fragment((64, 32), FLOAT), T.alloc_shared((64, 32), FLOAT)
            T.clear(c)
            for step in T.Pipelined(5, num_stages=2):
                T.copy(A[0, step * 32], a)
                T.copy(B[step * 32, 0], b)
                for i, j in T.Parallel(32, 32):
                    b[i, j] += step
                T.gemm(a, b, c)
            T.copy(c, staged)
            for j, i in T.Parallel(32, 64):
                C[j, i] = staged[i, j]

    a, b = integers(64, 160), integers(160, 32, seed=1)
    expected = product(a, b + (np.arange(160) // 32)[:, None])
    np.testing.assert_array_equal(build(main, hopper)(a, b), expected.T)


def test_a_stage_is_stored_before_it_is_released(hopper):
    @T.prim_func
    def main(X: T.Tensor((448, 64), HALF), Y: T.Tensor((448, 64), HALF)):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 64), HALF)
            for step in T.Pipelined(7, num_stages=2):
                T.copy(X[step * 64, 0], x)
                T.copy(x, Y[step * 64, 0])

    x = integers(448, 64)
    np.testing.assert_array_equal(build(main, hopper)(x), x)


def test_no_producer_reads_what_the_kernel_has_yet_to_write(hopper):
    @T.prim_func
    def main(X: T.Tensor((192, 64), HALF), Y: T.Tensor((64, 64), FLOAT)):
        with T.Kernel(1, threads=128):
            x, y = T.alloc_shared((64, 64), HALF), T.alloc_fragment((64, 64), FLOAT)
            for i, j in T.Parallel(192, 64):
                X[i, j] += 1
            T.clear(y)
            for step in T.Pipelined(3, num_stages=2):
                T.copy(X[step * 64, 0], x)
                for i, j in T.Parallel(64, 64):
                    y[i, j] += x[i, j]
            T.copy(y, Y)

    x = integers(192, 64)
    expected = (x + 1).reshape(3, 64, 64).sum(0)
    np.testing.assert_array_equal(build(main, hopper, has_producer=False)(x), expected)
