"""The problems that the peers compile for sm_90a. Their environment and the tests' both read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Matmul:
    """C = A @ B."""

    #: How the peer is to load: see its script.
    style: str
    #: M, N and K of a block.
    tile: tuple[int, int, int]
    #: The dimension that is contiguous in A, in B and in C.
    majors: str = "KNN"
    operands: str = "float16"
    accumulator: str = "float32"
    result: str = "float16"
    threads: int = 128
    is_a_in_registers: bool = False

    @property
    def size(self):
        """Every dimension is ragged, and K goes round a ring of three stages more than once."""
        m, n, k = self.tile
        return m + 48, n + 16, 5 * k - 16

    def stored(self, m, n, k):
        """The shapes in memory of an A, a B and a C of these sizes."""
        shapes = zip([(m, k), (k, n), (m, n)], self.majors, "KNN", strict=True)
        return [shape if major == usual else shape[::-1] for shape, major, usual in shapes]

    @property
    def tensors(self):
        dtypes = self.operands, self.operands, self.result
        return dict(zip("ABC", zip(self.stored(*self.size), dtypes, strict=True), strict=True))


@dataclass(frozen=True)
class Attention:
    """Causal, with square tiles."""

    style: str
    tile: int
    head: int
    threads: int
    heads: int = 2

    @property
    def length(self):
        return 3 * self.tile - 24

    @property
    def tensors(self):
        shape = self.heads, self.length, self.head
        return dict.fromkeys(["Q", "K", "V", "Out"], (shape, "float16"))


_BF16 = {"operands": "bfloat16", "result": "float32"}
_TF32 = {"majors": "KKN", "operands": "float32", "result": "float32"}
_E4M3 = {"majors": "KKN", "operands": "float8_e4m3fn", "result": "float32"}
_E5M2 = _E4M3 | {"operands": "float8_e5m2"}
_INT8 = {"majors": "KKN", "operands": "int8", "accumulator": "int32", "result": "int32"}

TRITON = {
    "pointers": Matmul("pointers", (128, 256, 64), threads=256),
    "pointers_mk": Matmul("pointers", (64, 32, 32), "MKN", **_BF16),
    "pointers_attention": Attention("pointers", 64, 64, 128),
    "descriptors": Matmul("descriptors", (128, 256, 64), threads=256),
    "kk_32": Matmul("descriptors", (64, 64, 16), "KKM"),
    "kk_64": Matmul("descriptors", (64, 32, 32), "KKN", accumulator="float16"),
    "mn_32": Matmul("descriptors", (64, 16, 32), "MNN"),
    "mn_64": Matmul("descriptors", (128, 32, 64), "MNM", **_BF16),
    "kn_none": Matmul("descriptors", (64, 8, 32)),
    "registers": Matmul("descriptors", (64, 64, 32), "MKN", is_a_in_registers=True),
    "tf32": Matmul("descriptors", (64, 64, 32), **_TF32),
    "tf32_registers": Matmul("descriptors", (64, 32, 16), **_TF32, is_a_in_registers=True),
    "e4m3": Matmul("descriptors", (64, 64, 128), **_E4M3),
    "e5m2_registers": Matmul("descriptors", (64, 32, 64), **_E5M2, is_a_in_registers=True),
    "int8": Matmul("descriptors", (64, 64, 32), **_INT8),
    "int8_registers": Matmul("descriptors", (64, 32, 64), **_INT8, is_a_in_registers=True),
    "cluster": Matmul("cluster", (128, 128, 64)),
    "attention": Attention("descriptors", 128, 128, 256),
}

TILELANG = {
    "specialised": Matmul("specialised", (128, 256, 64), threads=256),
    "specialised_attention": Attention("specialised", 128, 128, 256),
    "plain": Matmul("plain", (128, 128, 64), "MKN", **_BF16),
    "plain_attention": Attention("plain", 64, 64, 128),
    "kk_32": Matmul("specialised", (64, 48, 16), "KKN"),
    "mn_64": Matmul("specialised", (64, 96, 32), "MNN"),
    "kn_32": Matmul("specialised", (64, 48, 32), is_a_in_registers=True),
    "tf32": Matmul("specialised", (64, 32, 32), **_TF32),
    "e4m3": Matmul("specialised", (64, 64, 64), **_E4M3),
    "int8": Matmul("specialised", (64, 64, 128), **_INT8),
}
