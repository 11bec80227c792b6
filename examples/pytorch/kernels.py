"""Causal attention and RMS normalisation with their gradients, and AdamW, as torch operators."""

import functools
import math

import torch

import tile
import tile.language as T

ROWS = 16
TILE = 32
EPS = 1e-6
BETAS, ADAM_EPS, DECAY = (0.9, 0.95), 1e-8, 0.1

# Torch's float32 products keep every bit of their factors, on a GPU too.
gemm = functools.partial(T.gemm, precision="exact")


@tile.jit
def rms_norm(X, Gain):
    m, n = T.dynamic("m"), T.const("n")
    X: T.Tensor((m, n), T.float32)
    Gain: T.Tensor((n,), T.float32)
    Y = T.empty((m, n), T.float32)
    Scale = T.empty((m,), T.float32)

    with T.Kernel(T.ceildiv(m, ROWS), threads=128) as bx:
        squares = T.alloc_fragment((ROWS, n), T.float32)
        scale = T.alloc_fragment((ROWS,), T.float32)
        for i, j in T.Parallel(ROWS, n):
            squares[i, j] = X[bx * ROWS + i, j] * X[bx * ROWS + i, j]
        T.reduce_sum(squares, scale, dim=1)
        for i in T.Parallel(ROWS):
            scale[i] = T.rsqrt(scale[i] / n + EPS)
        for i, j in T.Parallel(ROWS, n):
            Y[bx * ROWS + i, j] = X[bx * ROWS + i, j] * scale[i] * Gain[j]
        T.copy(scale, Scale[bx * ROWS])
    return Y, Scale


@tile.jit
def rms_norm_backward(dY, X, Gain, Scale):
    m, n = T.dynamic("m"), T.const("n")
    dY: T.Tensor((m, n), T.float32)
    X: T.Tensor((m, n), T.float32)
    Gain: T.Tensor((n,), T.float32)
    Scale: T.Tensor((m,), T.float32)
    dX = T.empty((m, n), T.float32)
    dGain = T.empty((n,), T.float32)

    with T.Kernel(T.ceildiv(m, ROWS), threads=128) as bx:
        products = T.alloc_fragment((ROWS, n), T.float32)
        along = T.alloc_fragment((ROWS,), T.float32)
        for i, j in T.Parallel(ROWS, n):
            products[i, j] = dY[bx * ROWS + i, j] * Gain[j] * X[bx * ROWS + i, j]
        T.reduce_sum(products, along, dim=1)
        for i, j in T.Parallel(ROWS, n):
            row = bx * ROWS + i
            s = Scale[row]
            dX[row, j] = s * (dY[row, j] * Gain[j] - X[row, j] * s * s * along[i] / n)

    with T.Kernel(T.ceildiv(n, TILE), threads=TILE) as bx:
        total = T.alloc_fragment((TILE,), T.float32)
        T.clear(total)
        for row in range(m):
            for j in T.Parallel(TILE):
                total[j] += dY[row, bx * TILE + j] * X[row, bx * TILE + j] * Scale[row]
        T.copy(total, dGain[bx * TILE])
    return dX, dGain


@T.macro
def score(queries, keys, scores, q_tile, k_tile):
    """The scaled products of a tile of queries and one of keys, with the future masked."""
    gemm(queries, keys, scores, transpose_B=True, clear_accum=True)
    for i, j in T.Parallel(TILE, TILE):
        is_seen = k_tile * TILE + j <= q_tile * TILE + i
        scaled = scores[i, j] / math.sqrt(queries.shape[1])
        scores[i, j] = T.if_then_else(is_seen, scaled, -T.infinity(T.float32))


@tile.jit
def attention(Q, K, V):
    heads, length, dim = T.dynamic("heads"), T.dynamic("length"), T.const("dim")
    Q: T.Tensor((heads, length, dim), T.float32)
    K: T.Tensor((heads, length, dim), T.float32)
    V: T.Tensor((heads, length, dim), T.float32)
    Out = T.empty((heads, length, dim), T.float32)
    LogMass = T.empty((heads, length), T.float32)

    with T.Kernel(T.ceildiv(length, TILE), heads, threads=128) as (bq, head):
        queries = T.alloc_shared((TILE, dim), T.float32)
        keys = T.alloc_shared((TILE, dim), T.float32)
        values = T.alloc_shared((TILE, dim), T.float32)
        scores = T.alloc_fragment((TILE, TILE), T.float32)
        mixed = T.alloc_fragment((TILE, dim), T.float32)
        peak = T.alloc_fragment((TILE,), T.float32)
        fade = T.alloc_fragment((TILE,), T.float32)
        mass = T.alloc_fragment((TILE,), T.float32)

        T.copy(Q[head, bq * TILE, 0], queries)
        T.clear(mixed)
        T.clear(mass)
        T.fill(peak, -T.infinity(T.float32))
        for bk in T.Pipelined(bq + 1, num_stages=2):
            T.copy(K[head, bk * TILE, 0], keys)
            T.copy(V[head, bk * TILE, 0], values)
            score(queries, keys, scores, bq, bk)
            T.copy(peak, fade)
            T.reduce_max(scores, peak, dim=1, clear=False)
            for i in T.Parallel(TILE):
                fade[i] = T.exp(fade[i] - peak[i])
                mass[i] *= fade[i]
            for i, j in T.Parallel(TILE, TILE):
                scores[i, j] = T.exp(scores[i, j] - peak[i])
            T.reduce_sum(scores, mass, dim=1, clear=False)
            for i, d in T.Parallel(TILE, dim):
                mixed[i, d] *= fade[i]
            gemm(scores, values, mixed)
        for i, d in T.Parallel(TILE, dim):
            Out[head, bq * TILE + i, d] = mixed[i, d] / mass[i]
        for i in T.Parallel(TILE):
            LogMass[head, bq * TILE + i] = peak[i] + T.log(mass[i])
    return Out, LogMass


@tile.jit
def attention_backward(dOut, Q, K, V, Out, LogMass):
    heads, length, dim = T.dynamic("heads"), T.dynamic("length"), T.const("dim")
    dOut: T.Tensor((heads, length, dim), T.float32)
    Q: T.Tensor((heads, length, dim), T.float32)
    K: T.Tensor((heads, length, dim), T.float32)
    V: T.Tensor((heads, length, dim), T.float32)
    Out: T.Tensor((heads, length, dim), T.float32)
    LogMass: T.Tensor((heads, length), T.float32)
    dQ = T.empty((heads, length, dim), T.float32)
    dK = T.empty((heads, length, dim), T.float32)
    dV = T.empty((heads, length, dim), T.float32)

    # A block owns a head, so it can add to that head's dQ with no atomics.
    with T.Kernel(heads, threads=128) as head:
        queries = T.alloc_shared((TILE, dim), T.float32)
        keys = T.alloc_shared((TILE, dim), T.float32)
        values = T.alloc_shared((TILE, dim), T.float32)
        d_out = T.alloc_shared((TILE, dim), T.float32)
        weights = T.alloc_shared((TILE, TILE), T.float32)
        d_scores = T.alloc_shared((TILE, TILE), T.float32)
        scores = T.alloc_fragment((TILE, TILE), T.float32)
        d_weights = T.alloc_fragment((TILE, TILE), T.float32)
        products = T.alloc_fragment((TILE, dim), T.float32)
        along = T.alloc_fragment((TILE,), T.float32)
        d_queries = T.alloc_fragment((TILE, dim), T.float32)
        d_keys = T.alloc_fragment((TILE, dim), T.float32)
        d_values = T.alloc_fragment((TILE, dim), T.float32)

        for bk in range(T.ceildiv(length, TILE)):
            T.copy(K[head, bk * TILE, 0], keys)
            T.copy(V[head, bk * TILE, 0], values)
            T.clear(d_keys)
            T.clear(d_values)
            for bq in range(bk, T.ceildiv(length, TILE)):
                T.copy(Q[head, bq * TILE, 0], queries)
                T.copy(dOut[head, bq * TILE, 0], d_out)
                for i, d in T.Parallel(TILE, dim):
                    products[i, d] = d_out[i, d] * Out[head, bq * TILE + i, d]
                T.reduce_sum(products, along, dim=1)
                score(queries, keys, scores, bq, bk)
                gemm(d_out, values, d_weights, transpose_B=True, clear_accum=True)
                for i, j in T.Parallel(TILE, TILE):
                    weight = T.exp(scores[i, j] - LogMass[head, bq * TILE + i])
                    weights[i, j] = weight
                    d_scores[i, j] = weight * (d_weights[i, j] - along[i]) / math.sqrt(dim)
                gemm(weights, d_out, d_values, transpose_A=True)
                gemm(d_scores, queries, d_keys, transpose_A=True)
                if bk == 0:
                    T.clear(d_queries)
                else:
                    T.copy(dQ[head, bq * TILE, 0], d_queries)
                gemm(d_scores, keys, d_queries)
                T.copy(d_queries, dQ[head, bq * TILE, 0])
            T.copy(d_keys, dK[head, bk * TILE, 0])
            T.copy(d_values, dV[head, bk * TILE, 0])
    return dQ, dK, dV


@tile.jit
def adamw(Param, Grad, Mean, Square, rate: T.float32, step: T.int32, block=1024):
    n = T.dynamic("n")
    Param: T.Tensor((n,), T.float32)
    Grad: T.Tensor((n,), T.float32)
    Mean: T.Tensor((n,), T.float32)
    Square: T.Tensor((n,), T.float32)

    with T.Kernel(T.ceildiv(n, block), threads=128) as bx:
        mean_weight = 1 - T.pow(T.float32(BETAS[0]), T.float32(step))
        square_weight = 1 - T.pow(T.float32(BETAS[1]), T.float32(step))
        for i in T.Parallel(block):
            at = bx * block + i
            mean = BETAS[0] * Mean[at] + (1 - BETAS[0]) * Grad[at]
            square = BETAS[1] * Square[at] + (1 - BETAS[1]) * Grad[at] * Grad[at]
            direction = mean / mean_weight / (T.sqrt(square / square_weight) + ADAM_EPS)
            Param[at] -= rate * (direction + DECAY * Param[at])
            Mean[at], Square[at] = mean, square


_rows, _heads = torch.empty(1, 64), torch.empty(1, 1, 16)
rms_norm_op = tile.torch_op("example::rms_norm", rms_norm, rms_norm_backward, (_rows, _rows[0]))
attention_op = tile.torch_op("example::attention", attention, attention_backward, [_heads] * 3)
adamw_op = tile.torch_op("example::adamw", adamw)
