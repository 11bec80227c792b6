"""Prints TileLang's launches for sm_90a, as JSON. Runs in the peers' environment.

A problem's style is `specialised`, where a producer warpgroup loads with TMA, or `plain`, where
every warp loads with `cp.async`.
"""

import json
import sys

import tilelang.language as T
from hopper_problems import TILELANG, Matmul
from tilelang_lowering import compile_to_ptx, describe_launches, lower

BY_ROWS = T.GemmWarpPolicy.FullRow


def matmul(problem):
    (m, n, k), (rows, columns, length) = problem.tile, problem.size
    (a, _), (b, _), c = problem.tensors.values()
    # TileLang gives float32 operands to mma.sync.
    operands = T.tfloat32 if problem.operands == "float32" else problem.operands
    a_tile, b_tile, c_tile = problem.stored(m, n, k)
    flip_a, flip_b = problem.majors[0] == "M", problem.majors[1] == "K"

    @T.prim_func
    def main(A: T.Tensor(a, operands), B: T.Tensor(b, operands), C: T.Tensor(*c)):
        with T.Kernel(T.ceildiv(rows, m), T.ceildiv(columns, n), threads=problem.threads) as (x, y):
            left = T.alloc_shared(a_tile, operands)
            right = T.alloc_shared(b_tile, operands)
            held = T.alloc_fragment(a_tile, operands)
            total = T.alloc_fragment(c_tile, problem.accumulator)
            staged = T.alloc_shared(c_tile, problem.result)

            T.clear(total)
            for step in T.Pipelined(T.ceildiv(length, k), num_stages=3):
                T.copy(A[step * k, x * m] if flip_a else A[x * m, step * k], left)
                T.copy(B[y * n, step * k] if flip_b else B[step * k, y * n], right)
                if problem.is_a_in_registers:
                    T.copy(left, held)
                    T.gemm(held, right, total, transpose_A=flip_a, transpose_B=flip_b)
                else:
                    T.gemm(left, right, total, transpose_A=flip_a, transpose_B=flip_b)
            T.copy(total, staged)
            T.copy(staged, C[x * m, y * n])

    return main


def attention(problem):
    tile, head, each = problem.tile, problem.head, problem.tensors["Q"]
    blocks, scale = T.ceildiv(problem.length, tile), head**-0.5

    @T.prim_func
    def main(Q: T.Tensor(*each), K: T.Tensor(*each), V: T.Tensor(*each), Out: T.Tensor(*each)):
        with T.Kernel(blocks, problem.heads, threads=problem.threads) as (x, h):
            queries = T.alloc_shared((tile, head), T.float16)
            keys = T.alloc_shared((tile, head), T.float16)
            values = T.alloc_shared((tile, head), T.float16)
            staged = T.alloc_shared((tile, head), T.float16)
            scores = T.alloc_fragment((tile, tile), T.float32)
            weights = T.alloc_fragment((tile, tile), T.float16)
            total = T.alloc_fragment((tile, head), T.float32)
            peak = T.alloc_fragment((tile,), T.float32)
            decay = T.alloc_fragment((tile,), T.float32)
            mass = T.alloc_fragment((tile,), T.float32)
            added = T.alloc_fragment((tile,), T.float32)

            T.copy(Q[h, x * tile, 0], queries)
            T.fill(peak, -T.infinity(T.float32))
            T.clear(mass)
            T.clear(total)
            for step in T.Pipelined(blocks, num_stages=2):
                T.copy(K[h, step * tile, 0], keys)
                for i, j in T.Parallel(tile, tile):
                    visible = step * tile + j <= x * tile + i
                    scores[i, j] = T.if_then_else(visible, 0, -T.infinity(T.float32))
                T.gemm(queries, keys, scores, transpose_B=True, policy=BY_ROWS)
                T.copy(peak, decay)
                T.reduce_max(scores, peak, dim=1, clear=False)
                for i in T.Parallel(tile):
                    decay[i] = T.exp((decay[i] - peak[i]) * scale)
                for i, j in T.Parallel(tile, tile):
                    scores[i, j] = T.exp((scores[i, j] - peak[i]) * scale)
                T.reduce_sum(scores, added, dim=1)
                for i in T.Parallel(tile):
                    mass[i] = mass[i] * decay[i] + added[i]
                T.copy(scores, weights)
                for i, j in T.Parallel(tile, head):
                    total[i, j] *= decay[i]
                T.copy(V[h, step * tile, 0], values)
                T.gemm(weights, values, total, policy=BY_ROWS)
            for i, j in T.Parallel(tile, head):
                total[i, j] /= mass[i]
            T.copy(total, staged)
            T.copy(staged, Out[h, x * tile, 0])

    return main


def main(names):
    launches, sources = {}, []
    for name in names:
        problem = TILELANG[name]
        program = (matmul if isinstance(problem, Matmul) else attention)(problem)
        pass_configs = {"tl.disable_warp_specialized": problem.style == "plain"}
        lowered = lower(program.with_attr("global_symbol", name), "sm_90a", pass_configs)
        (launches[name],) = describe_launches(lowered, {})
        sources.append(lowered.kernel_source)
    # Most of nvcc's time goes on the headers, so the kernels share a module.
    ptx = compile_to_ptx("\n".join(sources), "sm_90a", fast_math=True)
    return {name: launch | {"ptx": ptx} for name, launch in launches.items()}


if __name__ == "__main__":
    json.dump(main(sys.argv[1:] or TILELANG), sys.stdout)
