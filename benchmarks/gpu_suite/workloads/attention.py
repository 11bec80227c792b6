"""The problems of `kernels.attention`. A corner may have fewer `queries` or `keys` than S."""

import math

import torch
from torch import Tensor, float16
from torch.nn.functional import scaled_dot_product_attention

from gpu_suite.workload import Arguments, Workload, indices, normal

_HEADS = {
    "small": {"H": 1, "S": 512, "D": 64},
    "large": {"H": 32, "S": 4096, "D": 64},
    # Triton's exponentials and quotients are approximate, so the others' may be too.
    "fast_math": True,
    # Weights are rounded to float16 between the products.
    "tolerance": 1e-2,
}
_FORWARD = {"TILE_Q": 128, "TILE_K": 64, "STAGES": 3, "CAUSAL": False}
_BACKWARD = {"TILE_Q": 64, "TILE_K": 64, "STAGES": 2}
#: TileLang fails on a deeper pipeline whose trips are counted at run time.
_ONE_STAGE = {"STAGES": 1}


def _inputs(H: int, S: int, D: int, queries: int = 0, keys: int = 0, **_: int) -> Arguments:
    lengths = {"Q": queries or S, "K": keys or S, "V": keys or S}
    return {name: normal(float16, H, length, D) for name, length in lengths.items()}


def _backward_inputs(**sizes: int) -> Arguments:
    inputs = _inputs(**sizes)
    q, k, v = (x.float() for x in inputs.values())
    d_out, scores = normal(float16, *q.shape), q @ k.mT / math.sqrt(q.shape[-1])
    return inputs | {
        "dOut": d_out,
        "Lse": scores.logsumexp(dim=-1) / math.log(2),
        "Delta": (scores.softmax(dim=-1) @ v * d_out).sum(dim=-1),
    }


def _weights_and_slopes(
    q: Tensor, k: Tensor, v: Tensor, d_out: Tensor, lse: Tensor, delta: Tensor
) -> tuple[Tensor, Tensor]:
    """In the type of `lse`: scores that are rounded to float16 would spoil the gradients."""
    scale, wide = 1 / math.sqrt(q.shape[-1]), lse.dtype
    weights = torch.exp2(q.to(wide) @ k.to(wide).mT * (scale / math.log(2)) - lse[..., None])
    slopes = weights * (d_out.to(wide) @ v.to(wide).mT - delta[..., None]) * scale
    return weights.to(q.dtype), slopes.to(q.dtype)


def _attention_dq(q: Tensor, k: Tensor, *rest: Tensor) -> Tensor:
    return _weights_and_slopes(q, k, *rest)[1] @ k


def _attention_dkv(q: Tensor, k: Tensor, v: Tensor, d_out: Tensor, *rest: Tensor) -> list[Tensor]:
    weights, slopes = _weights_and_slopes(q, k, v, d_out, *rest)
    return [slopes.mT @ q, weights.mT @ d_out]


def _decode_inputs(B: int, H: int, PAGES: int, G: int, D: int, PAGE: int, **_: int) -> Arguments:
    return {
        "Q": normal(float16, B, H, G, D),
        "Keys": normal(float16, B * PAGES, PAGE, H, D),
        "Values": normal(float16, B * PAGES, PAGE, H, D),
        "Table": torch.randperm(B * PAGES).int().view(B, PAGES),
        "Lengths": PAGES * PAGE - indices(PAGE, B),
    }


def _decode(q: Tensor, keys: Tensor, values: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    k, v = (x[table].flatten(1, 2).transpose(1, 2) for x in (keys, values))
    visible = torch.arange(k.shape[2], device=q.device) < lengths[:, None, None, None]
    return scaled_dot_product_attention(q, k, v, visible)


attention = Workload(
    "attention.attention",
    _inputs,
    lambda q, k, v: scaled_dot_product_attention(q[None], k[None], v[None])[0],
    "Out",
    **_HEADS,
    corner={"H": 1, "queries": 128},
    tiles=_FORWARD,
    operations=lambda H, S, D, **_: 4 * H * S * S * D,
)
causal_attention = Workload(
    "attention.attention",
    _inputs,
    lambda q, k, v: scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0],
    "Out",
    **_HEADS,
    corner=None,
    tiles=_FORWARD | _ONE_STAGE | {"CAUSAL": True},
    operations=lambda H, S, D, **_: 2 * H * S * S * D,
)
attention_dq = Workload(
    "attention.attention_dq",
    _backward_inputs,
    _attention_dq,
    "dQ",
    **_HEADS,
    corner={"H": 1, "queries": 64},
    tiles=_BACKWARD,
    operations=lambda H, S, D, **_: 6 * H * S * S * D,
)
attention_dkv = Workload(
    "attention.attention_dkv",
    _backward_inputs,
    _attention_dkv,
    "dK dV",
    **_HEADS,
    corner={"H": 1, "keys": 64},
    tiles=_BACKWARD,
    operations=lambda H, S, D, **_: 8 * H * S * S * D,
)
paged_decode = Workload(
    "attention.paged_decode",
    _decode_inputs,
    _decode,
    "Out",
    small={"B": 2, "H": 2, "PAGES": 4},
    large={"B": 128, "H": 4, "PAGES": 32},
    corner={"B": 1, "H": 1},
    tiles={"G": 16, "D": 128, "PAGE": 64} | _ONE_STAGE,
    fast_math=True,
    tolerance=1e-2,
)
