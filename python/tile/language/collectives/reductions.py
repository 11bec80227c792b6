"""Reductions and running sums along one dimension."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tile.language.naming import named
from tile.tracing.buffers import Region, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import refusal
from tile.tracing.shapes import Size
from tile.tracing.windows import dims_for, window

# TileLang's name for each way to combine values, and the IR's.
COMBINERS = {
    "sum": "add",
    "max": "max",
    "min": "min",
    "bitand": "and",
    "bitor": "or",
    "bitxor": "xor",
}
_REDUCTIONS = {**COMBINERS, "abssum": "add", "absmax": "max"}
_PROPAGATING = {"max": "maximum", "min": "minimum"}


def _axis(dim: object, region: Region) -> int:
    axis, rank = as_static(dim, "dim"), len(region.shape)
    if not -rank <= axis < rank:
        raise refusal(f"{region!r} has no dimension {axis}")
    return axis % rank


def reduce(
    buffer: object,
    out: object,
    reduce_type: str,
    dim: object,
    clear: object,
    batch: int = 1,
    nan_propagate: bool = False,
    annotations: object = None,
) -> None:
    """`T.reduce_sum` or one of its kin, chosen by name."""
    if reduce_type not in _REDUCTIONS:
        raise refusal(f"reduce_type must be one of {', '.join(_REDUCTIONS)}")
    source, dest = as_region(buffer, "what is reduced"), as_region(out, "out")
    axis = _axis(dim, source)
    dropped: list[Size] = [*source.shape[:axis], *source.shape[axis + 1 :]]
    kept = [*dropped[:axis], 1, *dropped[axis:]]
    shapes = [shape for shape in (kept, dropped) if dims_for(dest, shape) is not None]
    a = window(source)
    b = window(dest, dims_for(dest, shapes[0]) if shapes else None)
    combiner = _REDUCTIONS[reduce_type]
    if isinstance(annotations, Mapping):
        nan_propagate = annotations.get("nan_propagate", nan_propagate)
    if nan_propagate and dest.dtype.is_float:
        combiner = _PROPAGATING.get(combiner, combiner)
    flags = " abs" * reduce_type.startswith("abs") + " accumulate" * (not clear)
    current().emit(
        f"tile.reduce {combiner} {a.ssa} to {b.ssa} dim({axis}){flags} : {a.type} to {b.type}"
    )


def _plain(kind: str, summary: str) -> Callable[..., None]:
    doc = f"{summary} along `dim`. Unless `clear`, `out` joins in."

    @named(f"reduce_{kind}", doc)
    def reduction(
        buffer: object,
        out: object,
        dim: object = -1,
        clear: object = True,
        batch: int = 1,
        annotations: object = None,
    ) -> None:
        reduce(buffer, out, kind, dim, clear)

    return reduction


def _extreme(kind: str, summary: str) -> Callable[..., None]:
    doc = f"{summary} along `dim`, ignoring NaN unless `nan_propagate`."

    @named(f"reduce_{kind}", f"{doc} Unless `clear`, `out` joins in.")
    def reduction(
        buffer: object,
        out: object,
        dim: object = -1,
        clear: object = True,
        batch: int = 1,
        nan_propagate: bool = False,
        annotations: object = None,
    ) -> None:
        reduce(buffer, out, kind, dim, clear, batch, nan_propagate, annotations)

    return reduction


reduce_sum = _plain("sum", "The sum")
reduce_bitand = _plain("bitand", "The bitwise and")
reduce_bitor = _plain("bitor", "The bitwise or")
reduce_bitxor = _plain("bitxor", "The bitwise exclusive or")
reduce_max = _extreme("max", "The greatest element")
reduce_min = _extreme("min", "The least element")
reduce_absmax = _extreme("absmax", "The greatest magnitude")


def reduce_abssum(
    buffer: object, out: object, dim: object = -1, batch: int = 1, annotations: object = None
) -> None:
    """The sum of the magnitudes along `dim`."""
    reduce(buffer, out, "abssum", dim, clear=True)


def _scan(combiner: str, src: object, dst: object, dim: object, reverse: bool) -> None:
    source = as_region(src, "src")
    a = window(source)
    b = a if dst is None else window(as_region(dst, "dst"))
    options = f"dim({_axis(dim, source)})" + " reverse" * bool(reverse)
    current().emit(f"tile.scan {combiner} {a.ssa} to {b.ssa} {options} : {a.type} to {b.type}")


def cumsum(
    src: object,
    dst: object = None,
    dim: object = 0,
    reverse: bool = False,
    annotations: object = None,
) -> None:
    """The inclusive running sum along `dim`, in place unless there is a `dst`."""
    _scan("add", src, dst, dim, reverse)


def cummax(
    src: object,
    dst: object = None,
    dim: object = 0,
    reverse: bool = False,
    annotations: object = None,
) -> None:
    """The inclusive running maximum along `dim`, in place unless there is a `dst`."""
    _scan("max", src, dst, dim, reverse)
