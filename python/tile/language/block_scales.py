"""GEMMs whose operands have a scale for each block of K."""

from __future__ import annotations

from tile.language.collectives import points
from tile.language.collectives.gemms import GemmWarpPolicy, gemm
from tile.language.storage import alloc_shared
from tile.tracing.buffers import Buffer, Region, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_index, as_static, bitcast, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32, UINT8, DType
from tile.tracing.expr import Expr

_LAYOUTS = ("rowmajor", "blockscaled_chunk_kmajor")
# By how many elements of K share a scale: NVIDIA's format, and the microscaling one.
_SCALE_TYPES = {16: DType("float8_e4m3fn"), 32: DType("float8_e8m0fnu")}
_SCALES_IN_WORD = 4
_INTERLEAVED_ROWS = 32


def _matrix(operand: object, what: str) -> tuple[Region, list[int]]:
    """A region of static shape, and its two dimensions that hold a matrix."""
    region = as_region(operand, what)
    rank = len(region.shape)
    dims = region.long_dims if len(region.long_dims) == 2 else [rank - 2, rank - 1]
    if rank < 2 or not set(region.long_dims) <= set(dims):
        raise refusal(f"{what} must be a matrix, but is {region!r}")
    return region, dims


class _Scales:
    """The scales of an operand of `rows` by K, four in each word."""

    def __init__(self, words: object, what: str, block: int, rows: int, layout: str) -> None:
        self._words, self._dims = _matrix(words, what)
        self._block, self._rows, self._is_interleaved = block, rows, layout != "rowmajor"
        if self._words.dtype not in ("uint32", "int32") or self._words.shape[self._dims[0]] != rows:
            raise refusal(f"{what} must have {rows} rows of 32-bit words, but is {self._words!r}")
        if block not in _SCALE_TYPES:
            raise refusal(f"a scale of {what} must cover 16 or 32 elements of K, not {block}")
        if self._is_interleaved and rows % _INTERLEAVED_ROWS:
            raise refusal(f"the layout {layout} needs a multiple of 32 rows, but got {rows}")

    def read(self, row: Expr, k: Expr) -> Expr:
        number = k // self._block
        column = number // _SCALES_IN_WORD
        if self._is_interleaved:
            groups = self._rows // _INTERLEAVED_ROWS
            place = column * self._rows + row % _INTERLEAVED_ROWS * groups
            place += row // _INTERLEAVED_ROWS
            width = self._words.shape[self._dims[1]]
            row, column = place // width, place % width
        word = self._words.element([row, column], self._dims)
        code = cast(word >> number % _SCALES_IN_WORD * 8, UINT8)
        dtype = _SCALE_TYPES[self._block]
        # Such a scale has no sign, so its highest bit is not read.
        return cast(bitcast(code if dtype.is_scale else code & 0x7F, dtype), FLOAT32)


def _apply_scales(
    operand: object, words: object, what: str, k_first: bool, block: int, k_start: Expr, layout: str
) -> Buffer:
    """A tile of the operand times its scales, with K last. bfloat16 holds each product exactly."""
    matrix, dims = _matrix(operand, what)
    if matrix.dtype != "float4_e2m1fn" and not (matrix.dtype.is_fp8 and block == 32):
        raise refusal(
            f"{what} must be float4_e2m1fn, or an 8-bit float with scales for each 32 elements, "
            f"but is {matrix!r}"
        )
    dims = dims[::-1] if k_first else dims
    shape = [as_static(matrix.shape[dim], f"the shape of {what}") for dim in dims]
    scales = _Scales(words, f"SF{what}", block, shape[0], layout)
    scaled = alloc_shared(shape, "bfloat16")
    assert scaled.definition
    scaled.definition.name = f"scaled_{what}"
    for row, k in points(shape):
        scaled[row, k] = matrix.element([row, k], dims) * scales.read(row, k_start + k)
    return scaled


def mma_gemm_blockscaled(
    A: object,
    B: object,
    C: object,
    SFA: object,
    SFB: object,
    transpose_A: bool = False,
    transpose_B: bool = False,
    policy: GemmWarpPolicy = GemmWarpPolicy.Square,
    clear_accum: object = False,
    *,
    k_start: object,
    sf_a_granularity_k: int,
    sf_b_granularity_k: int,
    sf_layout: str | None = None,
) -> None:
    """`T.gemm`, with each 16 or 32 elements along K of each operand multiplied by a scale.

    SFA and SFB have a row for each row and column of C, and four scales in each word. In the
    "rowmajor" layout, the operands start at element `k_start` of those rows.
    """
    layout = sf_layout or _LAYOUTS[0]
    if layout not in _LAYOUTS:
        raise refusal(f"sf_layout must be one of {_LAYOUTS}, but is {sf_layout!r}")
    start = current().evaluate(as_index(k_start)) if layout == "rowmajor" else as_index(0)
    a = _apply_scales(A, SFA, "A", transpose_A, sf_a_granularity_k, start, layout)
    b = _apply_scales(B, SFB, "B", not transpose_B, sf_b_granularity_k, start, layout)
    gemm(a, b, C, transpose_B=True, policy=policy, clear_accum=clear_accum)
