"""GEMMs by warpgroups on sm_90a, on the simulator with every check on."""

import random
import re
import subprocess
from dataclasses import dataclass

import hopper_code
import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T
from tile import TileError
from tile.runtime import cuda_sass

BYTES = {"float16": 2, "bfloat16": 2, "float32": 4, "int8": 1, "uint8": 1}
BYTES |= {"float8_e4m3fn": 1, "float8_e5m2": 1}
#: The types that A and B may mix. The first counts twice, since it has the most forms.
FAMILIES = [["float16"], ["bfloat16"], ["float16"], ["float32"], ["int8", "uint8"]]
FAMILIES.append(["float8_e4m3fn", "float8_e5m2"])

pytestmark = pytest.mark.usefixtures("simulated")


def whole_numbers(shape, dtype, seed=0):
    low = 0 if dtype == "uint8" else -3
    values = np.random.default_rng([seed, *shape]).integers(low, 4, shape)
    return values.astype(getattr(ml_dtypes, dtype, dtype))


def build(program, target="nvvm", **options):
    return tile.compile(program, out_idx=-1, target=f"{target} -arch=sm_90a", **options)


def forms(kernel):
    """The shapes of the kernel's `wgmma`."""
    return set(re.findall(r"wgmma\.mma_async\.sync\.aligned\.(\w+)", kernel.get_ptx()))


@dataclass
class Gemm:
    """C = the sum of `trips` GEMMs of m x n x k.

    An operand is a whole shared tile, a `slice` of one with `margin` more rows and columns before
    it, one `layer` of two, a fragment, or a shared tile that a `loop` computes.
    """

    m: int = 64
    n: int = 64
    k: int = 64
    dtypes: tuple[str, str] = ("float16", "float16")
    flips: tuple[bool, bool] = (False, True)
    scopes: tuple[str, str] = ("shared", "shared")
    margin: tuple[int, int] = (8, 64)
    threads: int = 128
    stages: int = 2
    trips: int = 3
    clears: bool = False
    policy: T.GemmWarpPolicy = T.GemmWarpPolicy.Square

    def shapes(self, m, n, k):
        return (k, m) if self.flips[0] else (m, k), (n, k) if self.flips[1] else (k, n)

    def allocate(self, side):
        (rows, columns), scope = self.shapes(self.m, self.n, self.k)[side], self.scopes[side]
        if scope == "fragment":
            return T.alloc_fragment((rows, columns), self.dtypes[side])
        shape = {
            "slice": (self.margin[0] + rows, self.margin[1] + columns),
            "layer": (2, rows, columns),
        }.get(scope, (rows, columns))
        return T.alloc_shared(shape, self.dtypes[side])

    def region(self, side, held, trip):
        if self.scopes[side] == "slice":
            return held[self.margin[0] :, self.margin[1] :]
        return held[trip % 2, :, :] if self.scopes[side] == "layer" else held

    def program(self):
        left, right = self.shapes(self.m, self.n, self.k)
        sums = "int32" if "int" in self.dtypes[0] else "float32"

        @T.macro
        def fill(side, X, held, trip):
            if self.scopes[side] == "loop":
                for i, j in T.Parallel(*held.shape):
                    held[i, j] = T.cast(X[trip, i, j], "float32") * 2
            else:
                T.copy(X[trip, :, :], self.region(side, held, trip))

        @T.prim_func
        def main(
            A: T.Tensor((self.trips, *left), self.dtypes[0]),
            B: T.Tensor((self.trips, *right), self.dtypes[1]),
            C: T.Tensor((self.m, self.n), sums),
        ):
            with T.Kernel(1, threads=self.threads):
                a = self.allocate(0)
                b = self.allocate(1)
                c = T.alloc_fragment((self.m, self.n), sums)
                if not self.clears:
                    T.clear(c)
                for trip in T.Pipelined(self.trips, num_stages=self.stages):
                    fill(0, A, a, trip)
                    fill(1, B, b, trip)
                    T.gemm(
                        self.region(0, a, trip),
                        self.region(1, b, trip),
                        c,
                        *self.flips,
                        self.policy,
                        clear_accum=trip == 0 if self.clears else False,
                    )
                T.copy(c, C)

        return main

    def run(self, target="nvvm", **options):
        kernel = build(self.program(), target, **options)
        shapes = self.shapes(self.m, self.n, self.k)
        given = [whole_numbers((self.trips, *shapes[i]), self.dtypes[i], i) for i in (0, 1)]
        a, b = (
            (x.swapaxes(1, 2) if flip else x).astype(np.float64) * (2 if scope == "loop" else 1)
            for x, flip, scope in zip(given, self.flips, self.scopes, strict=True)
        )
        np.testing.assert_array_equal(kernel(*given), (a @ b).sum(0))
        return kernel


def draw(seed):
    rng = random.Random(seed)
    family = rng.choice(FAMILIES)
    size = BYTES[family[0]]
    scopes = ["shared", "shared", "slice", "layer", "fragment", "loop"]
    return Gemm(
        m=rng.choice([64, 64, 128, 192]),
        n=rng.choice([8, 16, 24, 32, 40, 64, 96, 128, 192]),
        k=rng.choice([1, 2, 3, 4, 6]) * 32 // size,
        dtypes=(rng.choice(family), rng.choice(family)),
        flips=(rng.random() < 0.4, rng.random() < 0.5) if size == 2 else (False, True),
        scopes=(rng.choice(scopes), rng.choice(scopes)),
        margin=(rng.choice([0, 8, 24]), rng.choice([0, 16, 32, 64, 128]) // size),
        threads=rng.choice([128, 128, 256, 384]),
        stages=rng.choice([0, 2, 3]),
        trips=rng.choice([1, 2, 4]),
        clears=rng.random() < 0.3,
        policy=rng.choice(list(T.GemmWarpPolicy)),
    )


@pytest.mark.parametrize("seed", range(16))
def test_drawn_gemms(seed):
    draw(seed).run()


@pytest.mark.parametrize(
    ("gemm", "form"),
    [
        (Gemm(128, 256, 32, threads=256, flips=(False, False)), "m64n256k16"),
        (Gemm(64, 128, 16, threads=256, flips=(True, False)), "m64n64k16"),
        (Gemm(64, 40, 32, dtypes=("bfloat16",) * 2, scopes=("fragment", "loop")), "m64n40k16"),
        (Gemm(64, 320, 8, dtypes=("float32",) * 2), "m64n160k8"),
        (Gemm(64, 80, 32, dtypes=("int8", "uint8"), clears=True), "m64n80k32"),
        (Gemm(64, 40, 32, dtypes=("int8", "int8")), "m64n8k32"),
        (Gemm(64, 16, 160, dtypes=("float8_e4m3fn", "float8_e5m2")), "m64n16k32"),
    ],
)
def test_widest_instruction(target, gemm, form):
    assert forms(gemm.run(target)) == {form}


@pytest.mark.parametrize("flips", [(False, True), (True, False)])
@pytest.mark.parametrize("margin", [8, 16, 32, 64])
def test_every_panel_width_in_both_majors(flips, margin):
    """The margin decides the width of the panels."""
    gemm = Gemm(flips=flips, scopes=("slice", "slice"), margin=(8, margin), trips=1)
    assert forms(gemm.run()) == {"m64n64k16"}


@pytest.mark.parametrize(
    ("gemm", "reason"),
    [
        (Gemm(m=32), "C is 32x64, not a multiple of 64x8"),
        (Gemm(threads=192), "its threads are not whole warpgroups"),
        (Gemm(dtypes=("int8",) * 2, flips=(False, False)), "K must be the last dimension of B"),
        (Gemm(scopes=("slice", "shared"), margin=(4, 0)), "not whole groups of 8 rows"),
        (Gemm(128, 256, 16, trips=1), "would not fit a thread's registers"),
    ],
)
def test_other_gemms_stay_with_warps(gemm, reason, capfd):
    kernel = gemm.run(verbose=True)
    assert not forms(kernel) and "mma.sync" in kernel.get_ptx()
    assert re.search(f"does not use WGMMA: .*{reason}", capfd.readouterr().err)


def chain(m, threads, prints=False):
    @T.prim_func
    def main(
        Q: T.Tensor((m, 32), "float16"),
        K: T.Tensor((128, 32), "float16"),
        V: T.Tensor((128, 48), "float16"),
        Out: T.Tensor((m, 48), "float32"),
    ):
        with T.Kernel(1, threads=threads):
            q = T.alloc_shared((m, 32), "float16")
            k = T.alloc_shared((64, 32), "float16")
            v = T.alloc_shared((64, 48), "float16")
            scores = T.alloc_fragment((m, 64), "float32")
            p = T.alloc_fragment((m, 64), "float16")
            out = T.alloc_fragment((m, 48), "float32")
            T.copy(Q, q)
            T.clear(out)
            for trip in T.Pipelined(2, num_stages=2):
                T.copy(K[trip * 64, 0], k)
                T.copy(V[trip * 64, 0], v)
                T.clear(scores)
                T.gemm(q, k, scores, transpose_B=True)
                T.copy(scores, p)
                T.gemm(p, v, out)
            if prints:
                T.device_assert(Q[0, 0] < 100)
            T.copy(out, Out)

    given = [whole_numbers(shape, "float16") for shape in ((m, 32), (128, 32), (128, 48))]
    q, k, v = (x.astype(np.float64) for x in given)
    return main, given, q @ k.T @ v


@pytest.mark.parametrize(("m", "threads"), [(128, 128), (128, 256), (64, 256)])
def test_one_gemm_feeds_the_next(target, m, threads):
    program, given, expected = chain(m, threads)
    kernel = build(program, target)
    np.testing.assert_array_equal(kernel(*given), expected)
    ptx = kernel.get_ptx()
    assert "mma.sync" not in ptx
    # Where two warpgroups have the same rows, each needs the other's columns.
    from_registers = re.search(r"wgmma\.mma_async[^;]*\},\s*\{", ptx)
    assert bool(from_registers) == (m == 128)


@pytest.mark.parametrize("prints", [False, True])
def test_ptxas_serialises_nothing(target, prints, tmp_path):
    try:
        ptxas = cuda_sass.find_tool("ptxas")
    except TileError as error:
        pytest.skip(str(error))
    kernel = build(chain(128, 256, prints)[0], target)
    assert bool(forms(kernel)) != prints
    (tmp_path / "kernel.ptx").write_text(kernel.get_ptx())
    command = [ptxas, "-arch=sm_90a", "kernel.ptx"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not re.search(r"C75\d\d", result.stdout + result.stderr)


def test_ptxas_serialises_no_short_loop_of_promoted_sums(target):
    gemm = Gemm(256, 32, 128, dtypes=("float8_e4m3fn",) * 2, threads=512, trips=4, clears=True)
    hopper_code.check_with_ptxas(gemm.run(target).get_ptx())


@pytest.mark.parametrize(("m", "uses_wgmma"), [(64, True), (128, False)])
def test_both_kinds_share_an_accumulator_and_an_operand(m, uses_wgmma):
    @T.prim_func
    def main(
        A: T.Tensor((m, 32), "int8"), B: T.Tensor((32, 32), "int8"), C: T.Tensor((m, 32), "int32")
    ):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((m, 32), "int8")
            b = T.alloc_shared((32, 32), "int8")
            c = T.alloc_fragment((m, 32), "int32")
            T.copy(A, a)
            T.copy(B, b)
            T.gemm(a, b, c, clear_accum=True)
            T.gemm(a, b, c, transpose_B=True)
            T.gemm(a, b, c)
            T.copy(c, C)

    kernel = build(main)
    a, b = whole_numbers((m, 32), "int8"), whole_numbers((32, 32), "int8")
    np.testing.assert_array_equal(kernel(a, b), a.astype(int) @ (2 * b + b.T))
    assert "mma.sync" in kernel.get_ptx() and bool(forms(kernel)) == uses_wgmma


@pytest.mark.parametrize(("first", "uses_wgmma"), [(128, True), (64, False)])
def test_an_authors_partition_reads_what_another_wrote(target, first, uses_wgmma):
    @T.prim_func
    def main(A: T.Tensor((128, 32), "float16"), C: T.Tensor((128, 128), "float32")):
        with T.Kernel(1, threads=first + 256):
            a = T.alloc_shared((128, 32), "float16")
            c = T.alloc_fragment((128, 128), "float32")
            if T.get_thread_binding() < first:
                for i, j in T.Parallel(128, 32):
                    a[i, j] = A[i, j] + 1
                T.sync_threads(1, first + 256)
            else:
                T.sync_threads(1, first + 256)
                T.gemm(a, a, c, transpose_B=True, clear_accum=True)
                T.copy(c, C)

    kernel = build(main, target)
    a = whole_numbers((128, 32), "float16")
    np.testing.assert_array_equal(kernel(a), (a + 1).astype(np.float32) @ (a + 1).T)
    assert bool(forms(kernel)) == uses_wgmma


def test_a_rolled_loop_leaves_the_accumulator_in_registers(target):
    """The loop is too long to unroll, so a tile that it indexes must be in memory."""

    @T.prim_func
    def main(A: T.Tensor((64, 16), "float16"), Sums: T.Tensor((64, 32), "float32")):
        with T.Kernel(1, threads=128):
            a = T.alloc_shared((64, 16), "float16")
            c = T.alloc_fragment((64, 64), "float32")
            sums = T.alloc_shared((64, 32), "float32")
            T.copy(A, a)
            T.clear(sums)
            T.gemm(a, a, c, transpose_B=True, clear_accum=True)
            for i, j, k in T.Parallel(64, 64, 32):
                T.atomic_add(sums[i, k], c[i, j] * k)
            T.copy(sums, Sums)

    kernel = build(main, target)
    a = whole_numbers((64, 16), "float16").astype(np.float32)
    np.testing.assert_array_equal(kernel(a.astype("float16")), np.outer(a @ a.sum(0), range(32)))
    assert forms(kernel)


@pytest.mark.parametrize(
    ("dtype", "mask", "offset", "converts"),
    [
        ("float16", 15, 8, False),
        ("float16", 1023, 0, False),
        ("float16", 1023, 1024, False),
        ("float16", 2047, 0, True),
        ("float16", 15, 2051, True),
        ("bfloat16", 127, 128, False),
        ("bfloat16", 255, 0, True),
    ],
)
def test_small_integers_become_floats_without_a_conversion(target, dtype, mask, offset, converts):
    @T.prim_func
    def main(Codes: T.Tensor((2048,), "int32"), Y: T.Tensor((2048,), dtype)):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(2048):
                Y[i] = T.cast((Codes[i] & mask) - offset, dtype)

    kernel = build(main, target)
    codes = np.arange(2048, dtype=np.int32)
    expected = ((codes & mask) - offset).astype(getattr(ml_dtypes, dtype, dtype))
    np.testing.assert_array_equal(kernel(codes).view(np.uint16), expected.view(np.uint16))
    first_kernel = kernel.get_ptx().split(".entry")[1]
    assert bool(re.search(r"cvt\.rn\.\w+\.[su](16|32)", first_kernel)) == converts


@pytest.mark.parametrize(("dtype", "bits"), [("float16", 4), ("bfloat16", 2)])
def test_dequantised_weights(target, dtype, bits):
    per_byte = 8 // bits

    @T.prim_func
    def main(
        X: T.Tensor((64, 128), dtype),
        Codes: T.Tensor((64, 128 // per_byte), "uint8"),
        Y: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(1, threads=128):
            x = T.alloc_shared((64, 64), dtype)
            packed = T.alloc_shared((64, 64 // per_byte), "uint8")
            weights = T.alloc_shared((64, 64), dtype)
            y = T.alloc_fragment((64, 64), "float32")
            T.clear(y)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(X[0, k * 64], x)
                T.copy(Codes[0, k * (64 // per_byte)], packed)
                for i, j in T.Parallel(64, 64):
                    code = T.cast(packed[i, j // per_byte], "int32") >> bits * (j % per_byte)
                    weights[i, j] = T.cast((code & (1 << bits) - 1) - 2, dtype)
                T.gemm(x, weights, y, transpose_B=True)
            T.copy(y, Y)

    x = whole_numbers((64, 128), dtype)
    codes = np.random.default_rng(0).integers(0, 256, (64, 128 // per_byte), np.uint8)
    fields = codes[..., None] >> bits * np.arange(per_byte) & (1 << bits) - 1
    kernel = build(main, target)
    expected = x.astype(np.float64) @ (fields.reshape(64, 128) - 2).T
    np.testing.assert_array_equal(kernel(x, codes), expected)
    assert forms(kernel) and "prmt" in kernel.get_ptx()


def test_sums_of_8_bit_floats_are_promoted():
    """With 128 registers for C, the scratch fragment covers half of its columns."""
    gemm = Gemm(128, 256, 160, dtypes=("float8_e4m3fn",) * 2, threads=256, trips=2)
    promoted, fast = gemm.run(), gemm.run(compile_flags=["--use_fast_math"])
    assert forms(promoted) == {"m64n128k32"} and re.search(r"add(\.rn)?\.f32", promoted.get_ptx())
    assert forms(fast) == {"m64n256k32"} and not re.search(r"add(\.rn)?\.f32", fast.get_ptx())
