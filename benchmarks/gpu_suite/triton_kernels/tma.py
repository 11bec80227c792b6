"""The kernels of Hopper's workloads in Triton, with descriptors in place of pointers."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import described, launched, span
from gpu_suite.triton_kernels.attention import LOG2_E, by_keys, by_queries
from gpu_suite.triton_kernels.products import by_tiles, dot_fp8

_QUERIES, _KEYS = "1 TILE_Q D", "1 TILE_K D"


@described(A="TILE_M TILE_K", B="TILE_K TILE_N", C="TILE_M TILE_N")
@by_tiles
@triton.jit
def matmul(
    A, B, C, K: tl.constexpr, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, K, TILE_K):
        total = tl.dot(A.load([top, k]), B.load([k, left]), total)
    C.store([top, left], total.to(C.dtype))


@described(A="TILE_M TILE_K", B="TILE_N TILE_K", C="TILE_M TILE_N")
@by_tiles
@triton.jit
def matmul_fp8(
    A, B, ScaleA, ScaleB, C,
    K: tl.constexpr, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
    FAST_MATH: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, K, TILE_K):
        total = dot_fp8(A.load([top, k]), B.load([left, k]).T, total, FAST_MATH)
    C.store([top, left], (total * (tl.load(ScaleA) * tl.load(ScaleB))).to(C.dtype))


@described(X="TILE_M TILE_K", W="1 TILE_N TILE_K", Y="TILE_M TILE_N")
@by_tiles
@triton.jit
def grouped_matmul(
    X, W, Groups, Y,
    K: tl.constexpr, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    group = tl.load(Groups + tl.program_id(1))
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, K, TILE_K):
        total = tl.dot(X.load([top, k]), W.load([group, left, k]).reshape(TILE_N, TILE_K).T, total)
    Y.store([top, left], total.to(Y.dtype))


@described(X="TILE_M TILE_K", Codes="TILE_N TILE_K/2", Y="TILE_M TILE_N")
@by_tiles
@triton.jit
def dequantising_matmul(
    X, Codes, Scale, Y,
    N: tl.constexpr, K: tl.constexpr,
    TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(1) * TILE_M, tl.program_id(0) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(K // TILE_K):
        packed = Codes.load([left, k * (TILE_K // 2)]).to(tl.int32)
        weights = (tl.interleave(packed & 15, packed >> 4) - 8).to(tl.float16)
        weights *= tl.load(Scale + k * N + span(TILE_N))[:, None]
        total = tl.dot(X.load([top, k * TILE_K]), weights.T, total)
    Y.store([top, left], total.to(Y.dtype))


@triton.jit
def load_rows(tensor, top):
    """From this program's head."""
    rows = tensor.load([tl.program_id(1), top, 0])
    return rows.reshape(rows.shape[1], rows.shape[2])


@triton.jit
def store_rows(tensor, top, rows):
    tensor.store([tl.program_id(1), top, 0], rows.to(tensor.dtype)[None, :, :])


@described(Q=_QUERIES, K=_KEYS, V=_KEYS, Out=_QUERIES)
@by_queries
@triton.jit
def attention(
    Q, K, V, Out,
    S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
    CAUSAL: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = LOG2_E / D**0.5
    top = tl.program_id(0) * TILE_Q
    queries = load_rows(Q, top)
    peak = tl.full((TILE_Q,), -float("inf"), tl.float32)
    mass = tl.zeros((TILE_Q,), tl.float32)
    total = tl.zeros((TILE_Q, D), tl.float32)
    for k in range(0, top + TILE_Q if CAUSAL else S, TILE_K):
        scores = tl.dot(queries, load_rows(K, k).T)
        if CAUSAL:
            visible = k + tl.arange(0, TILE_K)[None, :] <= span(TILE_Q)[:, None]
            scores = tl.where(visible, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1) * scale)
        weights = tl.exp2(scores * scale - new_peak[:, None])
        fade = tl.exp2(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), load_rows(V, k), total * fade[:, None])
        peak = new_peak
    store_rows(Out, top, total / mass[:, None])


@described(Q=_QUERIES, K=_KEYS, V=_KEYS, dOut=_QUERIES, dQ=_QUERIES)
@by_queries
@triton.jit
def attention_dq(
    Q, K, V, dOut, Lse, Delta, dQ,
    S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = 1 / D**0.5
    top, rows = tl.program_id(0) * TILE_Q, tl.program_id(1) * S + span(TILE_Q)
    queries, upstream = load_rows(Q, top), load_rows(dOut, top)
    lse, delta = tl.load(Lse + rows), tl.load(Delta + rows)
    total = tl.zeros((TILE_Q, D), tl.float32)
    for k in range(0, S, TILE_K):
        keys = load_rows(K, k)
        weights = tl.exp2(tl.dot(queries, keys.T) * (scale * LOG2_E) - lse[:, None])
        d_scores = weights * (tl.dot(upstream, load_rows(V, k).T) - delta[:, None])
        total = tl.dot(d_scores.to(tl.float16), keys, total)
    store_rows(dQ, top, total * scale)


@described(Q=_QUERIES, K=_KEYS, V=_KEYS, dOut=_QUERIES, dK=_KEYS, dV=_KEYS)
@by_keys
@triton.jit
def attention_dkv(
    Q, K, V, dOut, Lse, Delta, dK, dV,
    S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = 1 / D**0.5
    top = tl.program_id(0) * TILE_K
    keys, values = load_rows(K, top), load_rows(V, top)
    d_keys, d_values = tl.zeros((TILE_K, D), tl.float32), tl.zeros((TILE_K, D), tl.float32)
    for q in range(0, S, TILE_Q):
        queries, upstream = load_rows(Q, q), load_rows(dOut, q)
        columns = tl.program_id(1) * S + q + tl.arange(0, TILE_Q)
        scores = tl.dot(keys, queries.T)
        weights = tl.exp2(scores * (scale * LOG2_E) - tl.load(Lse + columns)[None, :])
        d_values = tl.dot(weights.to(tl.float16), upstream, d_values)
        d_scores = weights * (tl.dot(values, upstream.T) - tl.load(Delta + columns)[None, :])
        d_keys = tl.dot(d_scores.to(tl.float16), queries, d_keys)
    store_rows(dK, top, d_keys * scale)
    store_rows(dV, top, d_values)


@described(Q="1 1 G D", Keys="1 PAGE 1 D", Values="1 PAGE 1 D", Out="1 1 G D")
@launched(lambda B, H, **_: (H, B))
@triton.jit
def paged_decode(
    Q, Keys, Values, Table, Lengths, Out,
    PAGES: tl.constexpr, G: tl.constexpr, D: tl.constexpr, PAGE: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = LOG2_E / D**0.5
    h, b = tl.program_id(0), tl.program_id(1)
    queries, length = Q.load([b, h, 0, 0]).reshape(G, D), tl.load(Lengths + b)
    peak = tl.full((G,), -float("inf"), tl.float32)
    mass = tl.zeros((G,), tl.float32)
    total = tl.zeros((G, D), tl.float32)
    for p in range(tl.cdiv(length, PAGE)):
        page = tl.load(Table + b * PAGES + p)
        scores = tl.dot(queries, Keys.load([page, 0, h, 0]).reshape(PAGE, D).T) * scale
        scores = tl.where(p * PAGE + tl.arange(0, PAGE)[None, :] < length, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        values = Values.load([page, 0, h, 0]).reshape(PAGE, D)
        total = tl.dot(weights.to(tl.float16), values, total * fade[:, None])
        peak = new_peak
    Out.store([b, h, 0, 0], (total / mass[:, None]).to(Out.dtype).reshape(1, 1, G, D))
