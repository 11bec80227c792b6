"""Prints Triton's launches for sm_90a, as JSON. Runs in the peers' environment.

A problem's style is `pointers`, `descriptors` (tensor maps that the host makes), or `cluster`,
which has descriptors and gives each tile to two blocks.
"""

import json
import math
import sys

import triton
import triton.language as tl
from hopper_problems import TRITON, Matmul
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST
from triton.compiler import ASTSource

TYPES = {
    "float16": tl.float16,
    "bfloat16": tl.bfloat16,
    "float32": tl.float32,
    "float8_e4m3fn": tl.float8e4nv,
    "float8_e5m2": tl.float8e5,
    "int8": tl.int8,
    "int32": tl.int32,
}
L2_PROMOTION_128_BYTES = 2


@triton.jit
def locate(tensor, top, left, TILE: tl.constexpr, SIZE: tl.constexpr):
    rows, columns = top + tl.arange(0, TILE[0])[:, None], left + tl.arange(0, TILE[1])[None, :]
    return tensor + rows * SIZE[1] + columns, (rows < SIZE[0]) & (columns < SIZE[1])


@triton.jit
def load(tensor, top, left, TILE: tl.constexpr, SIZE: tl.constexpr, FLIP: tl.constexpr):
    """TILE and SIZE are as the tensor is stored, which is transposed if FLIP."""
    if FLIP:
        top, left = left, top
    if isinstance(tensor, tl.tensor_descriptor):
        tile = tensor.load([top, left])
    else:
        addresses, inside = locate(tensor, top, left, TILE, SIZE)
        tile = tl.load(addresses, inside, 0.0)
    if FLIP:
        tile = tile.T
    return tile


@triton.jit
def matmul(
    A, B, C,
    TILES: tl.constexpr, SIZES: tl.constexpr, FLIPS: tl.constexpr, M: tl.constexpr, N: tl.constexpr,
    K: tl.constexpr, LENGTH: tl.constexpr, ACCUMULATOR: tl.constexpr, IN_REGISTERS: tl.constexpr,
):  # fmt: skip
    top, left = tl.program_id(0) * M, tl.program_id(1) * N
    total = tl.zeros((M, N), ACCUMULATOR)
    for k in range(0, LENGTH, K):
        a = load(A, top, k, TILES[0], SIZES[0], FLIPS[0])
        if IN_REGISTERS:
            # This changes no operand of the tests, but Triton must compute it.
            a = tl.maximum(a.to(tl.float32), -4.0).to(a.dtype)
        b = load(B, k, left, TILES[1], SIZES[1], FLIPS[1])
        total = tl.dot(a, b, total, out_dtype=ACCUMULATOR)
    if FLIPS[2]:
        C.store([left, top], total.to(C.dtype).T)
    elif isinstance(C, tl.tensor_descriptor):
        C.store([top, left], total.to(C.dtype))
    else:
        addresses, inside = locate(C, top, left, TILES[2], SIZES[2])
        tl.store(addresses, total, inside)


@triton.jit
def load_rows(tensor, top, TILE: tl.constexpr, SIZE: tl.constexpr):
    head = tl.program_id(1)
    if isinstance(tensor, tl.tensor_descriptor):
        rows = tensor.load([head, top, 0]).reshape(TILE[0], TILE[1])
    else:
        rows = load(tensor + head * SIZE[0] * SIZE[1], top, 0, TILE, SIZE, False)
    return rows


@triton.jit
def attention(Q, K, V, Out, TILE: tl.constexpr, SIZE: tl.constexpr):
    ROWS: tl.constexpr = TILE[0]
    HEAD: tl.constexpr = TILE[1]
    top, head = tl.program_id(0) * ROWS, tl.program_id(1)
    queries = load_rows(Q, top, TILE, SIZE)
    peak = tl.full((ROWS,), -float("inf"), tl.float32)
    mass = tl.zeros((ROWS,), tl.float32)
    total = tl.zeros((ROWS, HEAD), tl.float32)
    for start in range(0, top + ROWS, ROWS):
        scores = tl.dot(queries, load_rows(K, start, TILE, SIZE).T) * HEAD**-0.5
        visible = start + tl.arange(0, ROWS)[None, :] <= top + tl.arange(0, ROWS)[:, None]
        scores = tl.where(visible, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        mass = mass * decay + tl.sum(weights, axis=1)
        values = load_rows(V, start, TILE, SIZE)
        total = tl.dot(weights.to(tl.float16), values, total * decay[:, None])
        peak = new_peak
    result = (total / mass[:, None]).to(tl.float16)
    if isinstance(Out, tl.tensor_descriptor):
        Out.store([head, top, 0], result.reshape(1, ROWS, HEAD))
    else:
        addresses, inside = locate(Out + head * SIZE[0] * HEAD, top, 0, TILE, SIZE)
        tl.store(addresses, result, inside)


def descriptor_parameters(name, shape, meta):
    """A tensor map as Triton's launcher encodes it, and then the sizes and the strides."""
    steps = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    fields = [TMA_DTYPE_DEVICE_TO_HOST[meta["elem_type"]], len(shape), *shape[::-1]]
    fields += [step * meta["elem_size"] for step in steps[::-1]]
    fields += [*meta["block_size"][::-1], *[1] * len(shape)]
    fields += [0, meta["swizzle"], L2_PROMOTION_128_BYTES, 0]
    return [
        {"tensor": name, "map": fields},
        *({"number": size, "dtype": "int32"} for size in shape),
        *({"number": step, "dtype": "int64"} for step in steps),
    ]


def choose_kernel(problem):
    """The kernel, its grid, the tile of each tensor, and the constants."""
    if isinstance(problem, Matmul):
        tiles, sizes = (tuple(problem.stored(*each)) for each in (problem.tile, problem.size))
        flips = tuple(major != usual for major, usual in zip(problem.majors, "KNN", strict=True))
        constants = [tiles, sizes, flips, *problem.tile, problem.size[2]]
        constants += [TYPES[problem.accumulator], problem.is_a_in_registers]
        return matmul, [*map(triton.cdiv, problem.size[:2], problem.tile)], tiles, constants
    tile, size = (problem.tile, problem.head), (problem.length, problem.head)
    grid = [triton.cdiv(problem.length, problem.tile), problem.heads]
    return attention, grid, [(1, *tile)] * 4, [tile, size]


def describe_launch(problem):
    kernel, grid, tiles, constants = choose_kernel(problem)
    has_pointers, blocks = problem.style == "pointers", 2 if problem.style == "cluster" else 1
    elements = [TYPES[dtype].mangle() for _, dtype in problem.tensors.values()]
    types = [
        f"*{element}" if has_pointers else f"tensordesc<{element}{list(tile)}>"
        for element, tile in zip(elements, tiles, strict=True)
    ]
    source = ASTSource(
        kernel,
        dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True)),
        dict(zip(kernel.arg_names[len(types) :], constants, strict=True)),
        {(i,): [["tt.divisibility", 16]] for i in range(len(types)) if has_pointers},
    )
    options = {"num_warps": problem.threads // 32, "num_stages": 3, "num_ctas": blocks}
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)

    parameters = []
    for index, (name, (shape, _)) in enumerate(problem.tensors.items()):
        if has_pointers:
            parameters.append({"tensor": name})
        else:
            meta = compiled.metadata.tensordesc_meta[index]
            parameters += descriptor_parameters(name, shape, meta)
    return {
        "ptx": compiled.asm["ptx"],
        "entry": compiled.metadata.name,
        "grid": [grid[0] * blocks, grid[1]],
        "block": [problem.threads],
        "shared_bytes": compiled.metadata.shared,
        # Triton appends two scratch pointers.
        "parameters": [*parameters, {"tensor": None}, {"tensor": None}],
    }


if __name__ == "__main__":
    json.dump({name: describe_launch(TRITON[name]) for name in sys.argv[1:] or TRITON}, sys.stdout)
