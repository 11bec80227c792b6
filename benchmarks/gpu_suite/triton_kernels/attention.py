"""`kernels.attention` in Triton."""

import triton
import triton.language as tl

from gpu_suite.triton_kernels import at, launched, span

LOG2_E = tl.constexpr(1.4426950408889634)
by_queries = launched(lambda H, S, TILE_Q, **_: (S // TILE_Q, H))
by_keys = launched(lambda H, S, TILE_K, **_: (S // TILE_K, H))


@by_queries
@triton.jit
def attention(
    Q, K, V, Out,
    H: tl.constexpr, S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
    CAUSAL: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = LOG2_E / D**0.5
    first = tl.program_id(1) * S
    top = first + tl.program_id(0) * TILE_Q
    queries = tl.load(at(Q, top, 0, TILE_Q, D, D))
    keys, values = at(K, first, 0, TILE_K, D, D), at(V, first, 0, TILE_K, D, D)
    peak = tl.full((TILE_Q,), -float("inf"), tl.float32)
    mass = tl.zeros((TILE_Q,), tl.float32)
    total = tl.zeros((TILE_Q, D), tl.float32)
    for k in range((tl.program_id(0) + 1) * (TILE_Q // TILE_K) if CAUSAL else S // TILE_K):
        scores = tl.dot(queries, tl.trans(tl.load(keys)))
        if CAUSAL:
            visible = k * TILE_K + tl.arange(0, TILE_K)[None, :] <= span(TILE_Q)[:, None]
            scores = tl.where(visible, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1) * scale)
        weights = tl.exp2(scores * scale - new_peak[:, None])
        fade = tl.exp2(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), tl.load(values), total * fade[:, None])
        peak = new_peak
        keys += TILE_K * D
        values += TILE_K * D
    tl.store(at(Out, top, 0, TILE_Q, D, D), (total / mass[:, None]).to(tl.float16))


@by_queries
@triton.jit
def attention_dq(
    Q, K, V, dOut, Lse, Delta, dQ,
    H: tl.constexpr, S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = 1 / D**0.5
    first = tl.program_id(1) * S
    top = first + tl.program_id(0) * TILE_Q
    queries = tl.load(at(Q, top, 0, TILE_Q, D, D))
    upstream = tl.load(at(dOut, top, 0, TILE_Q, D, D))
    lse = tl.load(Lse + top + tl.arange(0, TILE_Q))
    delta = tl.load(Delta + top + tl.arange(0, TILE_Q))
    k, v = at(K, first, 0, TILE_K, D, D), at(V, first, 0, TILE_K, D, D)
    total = tl.zeros((TILE_Q, D), tl.float32)
    for _ in range(S // TILE_K):
        keys = tl.load(k)
        weights = tl.exp2(tl.dot(queries, tl.trans(keys)) * (scale * LOG2_E) - lse[:, None])
        d_scores = weights * (tl.dot(upstream, tl.trans(tl.load(v))) - delta[:, None])
        total = tl.dot(d_scores.to(tl.float16), keys, total)
        k += TILE_K * D
        v += TILE_K * D
    tl.store(at(dQ, top, 0, TILE_Q, D, D), (total * scale).to(tl.float16))


@by_keys
@triton.jit
def attention_dkv(
    Q, K, V, dOut, Lse, Delta, dK, dV,
    H: tl.constexpr, S: tl.constexpr, D: tl.constexpr, TILE_Q: tl.constexpr, TILE_K: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = 1 / D**0.5
    first = tl.program_id(1) * S
    top = first + tl.program_id(0) * TILE_K
    keys, values = tl.load(at(K, top, 0, TILE_K, D, D)), tl.load(at(V, top, 0, TILE_K, D, D))
    q, d_out = at(Q, first, 0, TILE_Q, D, D), at(dOut, first, 0, TILE_Q, D, D)
    columns = first + tl.arange(0, TILE_Q)
    d_keys, d_values = tl.zeros((TILE_K, D), tl.float32), tl.zeros((TILE_K, D), tl.float32)
    for _ in range(S // TILE_Q):
        queries, upstream = tl.load(q), tl.load(d_out)
        scores = tl.dot(keys, tl.trans(queries))
        weights = tl.exp2(scores * (scale * LOG2_E) - tl.load(Lse + columns)[None, :])
        d_values = tl.dot(weights.to(tl.float16), upstream, d_values)
        d_weights = tl.dot(values, tl.trans(upstream))
        d_scores = weights * (d_weights - tl.load(Delta + columns)[None, :])
        d_keys = tl.dot(d_scores.to(tl.float16), queries, d_keys)
        q += TILE_Q * D
        d_out += TILE_Q * D
        columns += TILE_Q
    tl.store(at(dK, top, 0, TILE_K, D, D), (d_keys * scale).to(tl.float16))
    tl.store(at(dV, top, 0, TILE_K, D, D), d_values.to(tl.float16))


@launched(lambda B, H, **_: (H, B))
@triton.jit
def paged_decode(
    Q, Keys, Values, Table, Lengths, Out,
    H: tl.constexpr, PAGES: tl.constexpr, G: tl.constexpr, D: tl.constexpr, PAGE: tl.constexpr,
):  # fmt: skip
    scale: tl.constexpr = LOG2_E / D**0.5
    h, b = tl.program_id(0), tl.program_id(1)
    queries, length = tl.load(at(Q, (b * H + h) * G, 0, G, D, D)), tl.load(Lengths + b)
    peak = tl.full((G,), -float("inf"), tl.float32)
    mass = tl.zeros((G,), tl.float32)
    total = tl.zeros((G, D), tl.float32)
    for p in range(tl.cdiv(length, PAGE)):
        top = tl.load(Table + b * PAGES + p) * PAGE
        scores = tl.dot(queries, tl.trans(tl.load(at(Keys, top, h * D, PAGE, D, H * D)))) * scale
        scores = tl.where(p * PAGE + tl.arange(0, PAGE)[None, :] < length, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        mass = mass * fade + tl.sum(weights, 1)
        values = tl.load(at(Values, top, h * D, PAGE, D, H * D))
        total = tl.dot(weights.to(tl.float16), values, total * fade[:, None])
        peak = new_peak
    tl.store(at(Out, (b * H + h) * G, 0, G, D, D), total / mass[:, None])
