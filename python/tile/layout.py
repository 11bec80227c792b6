"""Layouts: where each element of a buffer lies, and which thread holds it.

A tensor's layout shows in the bytes that the caller sees, and a fragment's or a loop's wherever the
code depends on its thread. Those are honoured. No kernel can tell how a shared tile is laid out, so
the compiler chooses that itself.
"""

from __future__ import annotations

from tile.tracing.buffers import as_region
from tile.tracing.diagnostics import refusal
from tile.tracing.layouts import Fragment, Layout
from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)


def make_linear_layout(buffer: object) -> Layout:
    """The row-major layout."""
    return Layout(as_region(buffer, "buffer").buffer.shape, lambda *indices: indices)


def make_fully_replicated_layout_fragment(buffer: object, threads: int) -> Fragment:
    """Gives every element to every thread."""
    shape = as_region(buffer, "buffer").buffer.shape
    if threads == 1:
        return Fragment(shape, forward_thread_fn=lambda *indices: 0)
    return Fragment(shape, forward_thread_fn=lambda *indices: indices[-1], replicate=threads)


def make_swizzled_layout(buffer: object, *options: object, **keywords: object) -> Layout:
    """Asks that a shared tile's columns be spread over the banks, as the compiler sees fit."""
    region = as_region(buffer, "buffer")
    if region.buffer.space == "global":
        raise refusal("a swizzled layout is not supported on a tensor, only on a shared tile")
    return make_linear_layout(region)


make_full_bank_swizzled_layout = make_half_bank_swizzled_layout = make_swizzled_layout
make_quarter_bank_swizzled_layout = make_volta_swizzled_layout = make_swizzled_layout
make_mma_swizzle_layout = make_wgmma_swizzled_layout = make_swizzled_layout

__all__ = ["Fragment", "Layout"]
__all__ += [name for name in globals() if name.startswith("make_")]
