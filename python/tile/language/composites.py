"""Operations that are loops over simpler ones."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from typing import Any

from tile.language.collectives import detach, points
from tile.tracing import facts
from tile.tracing.buffers import Region, as_region, consecutive
from tile.tracing.conversion import as_expr, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, INT32
from tile.tracing.expr import Expr

_MOST_TESTED_ELEMENTS = 1024


def _matrix(operand: object, what: str) -> tuple[Region, list[int]]:
    """A region whose last two dimensions hold a matrix, and the zeros that index the others."""
    region = as_region(operand, what)
    rank = len(region.shape)
    if rank < 2 or any(dim < rank - 2 for dim in region.long_dims):
        raise refusal(f"{what} must be a matrix, but is {region!r}")
    return region, [0] * (rank - 2)


def _matrices_dims(region: Region, what: str) -> list[int]:
    """The dimensions that number a region's matrices, and then its last two."""
    rank = len(region.shape)
    if rank < 2:
        raise refusal(f"{what} must be a matrix, but is {region!r}")
    return [*(dim for dim in region.long_dims if dim < rank - 2), rank - 2, rank - 1]


def im2col(
    img: object,
    col: object,
    nhw_step: Any,
    c_step: Any,
    kernel: int,
    stride: int,
    dilation: int,
    pad: int,
    eviction_policy: object = None,
    annotations: object = None,
) -> None:
    """Fills `col` with tile (`nhw_step`, `c_step`) of the matrix of an NHWC image's patches.

    The matrix has a row for each output pixel, and a column for each of a patch's elements.
    """
    image, (tile, leading) = as_region(img, "img"), _matrix(col, "col")
    if len(image.shape) != 4 or image.buffer.space != "global" or not image.is_whole:
        raise refusal(f"img must be a whole tensor of rank 4, but is {image!r}")
    _, height, width, channels = image.shape
    rows, columns = (
        (n + 2 * pad - (kernel - 1) * dilation - 1) // stride + 1 for n in (height, width)
    )
    for i, j in points(tile.shape[-2:], tile):
        pixel, tap = nhw_step * tile.shape[-2] + i, c_step * tile.shape[-1] + j
        y = pixel // columns % rows * stride + tap // channels // kernel * dilation - pad
        x = pixel % columns * stride + tap // channels % kernel * dilation - pad
        place = [pixel // (rows * columns), y, x, tap % channels]
        tile[(*leading, i, j)] = image.element(place, range(4))


def transpose(src: object, dst: object, annotations: object = None) -> None:
    """`dst[..., j, i] = src[..., i, j]`. Before the last two, dimensions of size 1 are dropped."""
    source, dest = as_region(src, "src"), as_region(dst, "dst")
    source_dims, dest_dims = _matrices_dims(source, "src"), _matrices_dims(dest, "dst")
    dest_dims[-2:] = dest_dims[:-3:-1]
    extents = [source.shape[dim] for dim in source_dims]
    if len(source_dims) != len(dest_dims) or any(
        facts.constant_difference(as_expr(extent), as_expr(dest.shape[dim])) != 0
        for extent, dim in zip(extents, dest_dims, strict=True)
    ):
        raise refusal(f"{dest!r} is not the shape of the transpose of {source!r}")
    source = detach(source, dest)
    for point in points(extents, source, dest):
        dest.element(point, dest_dims).store(source.element(point, source_dims))


def dp4a(A: object, B: object, C: object) -> None:
    """Adds to the int32 at C the dot product of the four int8 from A on and from B on."""
    a, b, sums = consecutive(A, 4, "A"), consecutive(B, 4, "B"), as_region(C, "C")
    total = sums.element([0] * len(sums.long_dims))
    if (a[0].dtype, b[0].dtype, total.dtype) != ("int8", "int8", "int32"):
        raise refusal("T.dp4a takes int8 factors and an int32 sum")
    total.store(sum((cast(x, INT32) * y for x, y in zip(a, b, strict=True)), total))


def _truths(buffer: object) -> list[Expr]:
    region = as_region(buffer, "buffer")
    extents = [as_static(region.shape[dim], "the extent") for dim in region.long_dims]
    if math.prod(extents) > _MOST_TESTED_ELEMENTS:
        raise refusal(f"{region!r} has over {_MOST_TESTED_ELEMENTS} elements; use T.reduce_max")
    return [cast(region.element(at), BOOL) for at in itertools.product(*map(range, extents))]


def any_of(buffer: object) -> Any:
    """Whether any element of a buffer or a slice is not zero."""
    return functools.reduce(operator.or_, _truths(buffer))


def all_of(buffer: object) -> Any:
    """Whether no element of a buffer or a slice is zero."""
    return functools.reduce(operator.and_, _truths(buffer))
