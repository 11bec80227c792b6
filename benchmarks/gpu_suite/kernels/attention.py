"""Flash attention, its gradients, and a step of decoding."""

import math

import tilelang.language as T

BY_ROWS = T.GemmWarpPolicy.FullRow
LOG2_E = math.log2(math.e)


def attention(H, S, D, TILE_Q, TILE_K, STAGES, CAUSAL, THREADS=128):
    scale = LOG2_E / math.sqrt(D)

    @T.prim_func
    def attention(
        Q: T.Tensor((H, S, D), T.float16),
        K: T.Tensor((H, S, D), T.float16),
        V: T.Tensor((H, S, D), T.float16),
        Out: T.Tensor((H, S, D), T.float16),
    ):
        with T.Kernel(S // TILE_Q, H, threads=THREADS) as (bx, h):
            queries = T.alloc_shared((TILE_Q, D), T.float16)
            keys = T.alloc_shared((TILE_K, D), T.float16)
            values = T.alloc_shared((TILE_K, D), T.float16)
            scores = T.alloc_fragment((TILE_Q, TILE_K), T.float32)
            weights = T.alloc_fragment((TILE_Q, TILE_K), T.float16)
            total = T.alloc_fragment((TILE_Q, D), T.float32)
            peak = T.alloc_fragment((TILE_Q,), T.float32)
            old_peak = T.alloc_fragment((TILE_Q,), T.float32)
            fade = T.alloc_fragment((TILE_Q,), T.float32)
            mass = T.alloc_fragment((TILE_Q,), T.float32)
            tile_mass = T.alloc_fragment((TILE_Q,), T.float32)

            T.copy(Q[h, bx * TILE_Q, 0], queries)
            T.fill(peak, -T.infinity(T.float32))
            T.clear(mass)
            T.clear(total)
            steps = T.ceildiv(T.min((bx + 1) * TILE_Q, S), TILE_K) if CAUSAL else S // TILE_K
            for k in T.Pipelined(steps, num_stages=STAGES):
                T.copy(K[h, k * TILE_K, 0], keys)
                if CAUSAL:
                    for i, j in T.Parallel(TILE_Q, TILE_K):
                        visible = k * TILE_K + j <= bx * TILE_Q + i
                        scores[i, j] = T.if_then_else(visible, 0, -T.infinity(T.float32))
                else:
                    T.clear(scores)
                T.gemm(queries, keys, scores, transpose_B=True, policy=BY_ROWS)
                T.copy(peak, old_peak)
                T.reduce_max(scores, peak, dim=1, clear=False)
                for i in T.Parallel(TILE_Q):
                    fade[i] = T.exp2(old_peak[i] * scale - peak[i] * scale)
                for i, j in T.Parallel(TILE_Q, TILE_K):
                    scores[i, j] = T.exp2(scores[i, j] * scale - peak[i] * scale)
                T.reduce_sum(scores, tile_mass, dim=1)
                for i in T.Parallel(TILE_Q):
                    mass[i] = mass[i] * fade[i] + tile_mass[i]
                T.copy(scores, weights)
                for i, j in T.Parallel(TILE_Q, D):
                    total[i, j] *= fade[i]
                T.copy(V[h, k * TILE_K, 0], values)
                T.gemm(weights, values, total, policy=BY_ROWS)
            for i, j in T.Parallel(TILE_Q, D):
                total[i, j] /= mass[i]
            T.copy(total, Out[h, bx * TILE_Q, 0])

    return attention


def attention_dq(H, S, D, TILE_Q, TILE_K, STAGES, THREADS=128):
    scale = 1 / math.sqrt(D)

    @T.prim_func
    def attention_dq(
        Q: T.Tensor((H, S, D), T.float16),
        K: T.Tensor((H, S, D), T.float16),
        V: T.Tensor((H, S, D), T.float16),
        dOut: T.Tensor((H, S, D), T.float16),
        Lse: T.Tensor((H, S), T.float32),
        Delta: T.Tensor((H, S), T.float32),
        dQ: T.Tensor((H, S, D), T.float16),
    ):
        with T.Kernel(S // TILE_Q, H, threads=THREADS) as (bx, h):
            queries = T.alloc_shared((TILE_Q, D), T.float16)
            upstream = T.alloc_shared((TILE_Q, D), T.float16)
            keys = T.alloc_shared((TILE_K, D), T.float16)
            values = T.alloc_shared((TILE_K, D), T.float16)
            lse = T.alloc_fragment((TILE_Q,), T.float32)
            delta = T.alloc_fragment((TILE_Q,), T.float32)
            scores = T.alloc_fragment((TILE_Q, TILE_K), T.float32)
            d_weights = T.alloc_fragment((TILE_Q, TILE_K), T.float32)
            d_scores = T.alloc_fragment((TILE_Q, TILE_K), T.float16)
            total = T.alloc_fragment((TILE_Q, D), T.float32)

            T.copy(Q[h, bx * TILE_Q, 0], queries)
            T.copy(dOut[h, bx * TILE_Q, 0], upstream)
            T.copy(Lse[h, bx * TILE_Q], lse)
            T.copy(Delta[h, bx * TILE_Q], delta)
            T.clear(total)
            for k in T.Pipelined(S // TILE_K, num_stages=STAGES):
                T.copy(K[h, k * TILE_K, 0], keys)
                T.copy(V[h, k * TILE_K, 0], values)
                T.clear(scores)
                T.gemm(queries, keys, scores, transpose_B=True, policy=BY_ROWS)
                T.clear(d_weights)
                T.gemm(upstream, values, d_weights, transpose_B=True, policy=BY_ROWS)
                for i, j in T.Parallel(TILE_Q, TILE_K):
                    weight = T.exp2(scores[i, j] * (scale * LOG2_E) - lse[i])
                    d_scores[i, j] = weight * (d_weights[i, j] - delta[i])
                T.gemm(d_scores, keys, total, policy=BY_ROWS)
            for i, j in T.Parallel(TILE_Q, D):
                total[i, j] *= scale
            T.copy(total, dQ[h, bx * TILE_Q, 0])

    return attention_dq


def attention_dkv(H, S, D, TILE_Q, TILE_K, STAGES, THREADS=128):
    scale = 1 / math.sqrt(D)

    @T.prim_func
    def attention_dkv(
        Q: T.Tensor((H, S, D), T.float16),
        K: T.Tensor((H, S, D), T.float16),
        V: T.Tensor((H, S, D), T.float16),
        dOut: T.Tensor((H, S, D), T.float16),
        Lse: T.Tensor((H, S), T.float32),
        Delta: T.Tensor((H, S), T.float32),
        dK: T.Tensor((H, S, D), T.float16),
        dV: T.Tensor((H, S, D), T.float16),
    ):
        # Rows are keys here, and columns are queries.
        with T.Kernel(S // TILE_K, H, threads=THREADS) as (bx, h):
            keys = T.alloc_shared((TILE_K, D), T.float16)
            values = T.alloc_shared((TILE_K, D), T.float16)
            queries = T.alloc_shared((TILE_Q, D), T.float16)
            upstream = T.alloc_shared((TILE_Q, D), T.float16)
            lse = T.alloc_shared((TILE_Q,), T.float32)
            delta = T.alloc_shared((TILE_Q,), T.float32)
            scores = T.alloc_fragment((TILE_K, TILE_Q), T.float32)
            weights = T.alloc_fragment((TILE_K, TILE_Q), T.float16)
            d_weights = T.alloc_fragment((TILE_K, TILE_Q), T.float32)
            d_scores = T.alloc_fragment((TILE_K, TILE_Q), T.float16)
            d_keys = T.alloc_fragment((TILE_K, D), T.float32)
            d_values = T.alloc_fragment((TILE_K, D), T.float32)

            T.copy(K[h, bx * TILE_K, 0], keys)
            T.copy(V[h, bx * TILE_K, 0], values)
            T.clear(d_keys)
            T.clear(d_values)
            for k in T.Pipelined(S // TILE_Q, num_stages=STAGES):
                T.copy(Q[h, k * TILE_Q, 0], queries)
                T.copy(dOut[h, k * TILE_Q, 0], upstream)
                T.copy(Lse[h, k * TILE_Q], lse)
                T.copy(Delta[h, k * TILE_Q], delta)
                T.clear(scores)
                T.gemm(keys, queries, scores, transpose_B=True, policy=BY_ROWS)
                for i, j in T.Parallel(TILE_K, TILE_Q):
                    scores[i, j] = T.exp2(scores[i, j] * (scale * LOG2_E) - lse[j])
                T.copy(scores, weights)
                T.gemm(weights, upstream, d_values, policy=BY_ROWS)
                T.clear(d_weights)
                T.gemm(values, upstream, d_weights, transpose_B=True, policy=BY_ROWS)
                for i, j in T.Parallel(TILE_K, TILE_Q):
                    d_scores[i, j] = scores[i, j] * (d_weights[i, j] - delta[j])
                T.gemm(d_scores, queries, d_keys, policy=BY_ROWS)
            for i, j in T.Parallel(TILE_K, D):
                d_keys[i, j] *= scale
            T.copy(d_keys, dK[h, bx * TILE_K, 0])
            T.copy(d_values, dV[h, bx * TILE_K, 0])

    return attention_dkv


def paged_decode(B, H, PAGES, G, D, PAGE, STAGES):
    """A block attends with the G queries that share a head. A sequence has at most PAGES."""
    scale = LOG2_E / math.sqrt(D)

    @T.prim_func
    def paged_decode(
        Q: T.Tensor((B, H, G, D), T.float16),
        Keys: T.Tensor((B * PAGES, PAGE, H, D), T.float16),
        Values: T.Tensor((B * PAGES, PAGE, H, D), T.float16),
        Table: T.Tensor((B, PAGES), T.int32),
        Lengths: T.Tensor((B,), T.int32),
        Out: T.Tensor((B, H, G, D), T.float16),
    ):
        with T.Kernel(H, B, threads=128) as (h, b):
            queries = T.alloc_shared((G, D), T.float16)
            keys = T.alloc_shared((PAGE, D), T.float16)
            values = T.alloc_shared((PAGE, D), T.float16)
            weights = T.alloc_shared((G, PAGE), T.float16)
            scores = T.alloc_fragment((G, PAGE), T.float32)
            total = T.alloc_fragment((G, D), T.float32)
            peak = T.alloc_fragment((G,), T.float32)
            fade = T.alloc_fragment((G,), T.float32)
            mass = T.alloc_fragment((G,), T.float32)
            page_mass = T.alloc_fragment((G,), T.float32)

            T.copy(Q[b, h, :, :], queries)
            T.fill(peak, -T.infinity(T.float32))
            T.clear(mass)
            T.clear(total)
            length = Lengths[b]
            for p in T.Pipelined(T.ceildiv(length, PAGE), num_stages=STAGES):
                T.copy(Keys[Table[b, p], :, h, :], keys)
                T.clear(scores)
                T.gemm(queries, keys, scores, transpose_B=True)
                for i, j in T.Parallel(G, PAGE):
                    scores[i, j] = T.if_then_else(
                        p * PAGE + j < length, scores[i, j] * scale, -T.infinity(T.float32)
                    )
                T.copy(peak, fade)
                T.reduce_max(scores, peak, dim=1, clear=False)
                for i in T.Parallel(G):
                    fade[i] = T.exp2(fade[i] - peak[i])
                for i, j in T.Parallel(G, PAGE):
                    scores[i, j] = T.exp2(scores[i, j] - peak[i])
                T.reduce_sum(scores, page_mass, dim=1)
                for i in T.Parallel(G):
                    mass[i] = mass[i] * fade[i] + page_mass[i]
                T.copy(scores, weights)
                for i, j in T.Parallel(G, D):
                    total[i, j] *= fade[i]
                T.copy(Values[Table[b, p], :, h, :], values)
                T.gemm(weights, values, total)
            for i, j in T.Parallel(G, D):
                total[i, j] /= mass[i]
            T.copy(total, Out[b, h, :, :])

    return paged_decode
