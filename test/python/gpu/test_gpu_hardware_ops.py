"""Both back ends turn the hardware ops of hand-written mapped IR into code that agrees."""

import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

TOOLS = Path(__file__).parents[3] / "build" / "bin"
BACK_ENDS = {
    "cuda": (["--tile-convert-to-emitc"], "--tile-to-cuda"),
    "nvvm": (["--tile-convert-to-llvm", "--tile-convert-to-nvvm"], "--tile-to-ptx"),
}
DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "i8": np.int8,
    "ui8": np.uint8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}
NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def run_tool(name, *flags, text):
    command = [TOOLS / name, *flags]
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(params=BACK_ENDS)
def run(request, gpu):
    """Runs `body` in one block, with `%t` for the thread, `%c4` for 4, and `!X` for a type."""

    def run_body(body, threads=32, arch="sm_80", **arrays):
        constants = sorted(set(re.findall(r"%c(\d+)", body)))
        mapped = f"""
            #local = #tile.scope<local>
            #shared = #tile.scope<shared>
            {" ".join(f"!{name} = memref<?x{NAMES[x.dtype]}>" for name, x in arrays.items())}
            module attributes {{gpu.container_module}} {{ gpu.module @kernels {{
              gpu.func @test({", ".join(f"%{name}: !{name}" for name in arrays)}) kernel {{
                {" ".join(f"%c{n} = arith.constant {n} : i32" for n in constants)}
                %id = gpu.thread_id x
                %t = arith.index_cast %id : index to i32
                {body}
                gpu.return
            }} }} }}"""
        passes, printer = BACK_ENDS[request.param]
        target = f"--tile-set-target=target={request.param} arch={arch}"
        flags = [
            target,
            "--tile-erase-float8",
            "--tile-expand-shuffles",
            "--tile-check-mapped",
            *passes,
        ]
        code = run_tool("tile-translate", printer, text=run_tool("tile-opt", *flags, text=mapped))
        if request.param == "cuda":
            code = gpu.compile(code, arch)
        assert ".local" not in code
        gpu.run(code, *arrays.values(), block=(threads, 1, 1), shared=4096)

    return run_body


def by_lane(matrix):
    """Lane 4g + t takes word t of each 16 bytes of rows g and g + 8."""
    words = np.ascontiguousarray(matrix).view(np.uint32)
    lanes = words.reshape(-1, 8, words.shape[1] // 4, 4).transpose(1, 3, 0, 2)
    return lanes.copy().reshape(-1).view(matrix.dtype)


@pytest.mark.parametrize(
    ("left", "right", "depth"),
    [
        ("f16", "f16", 16),
        ("bf16", "bf16", 8),
        ("tf32", "tf32", 8),
        ("tf32", "tf32", 4),
        ("i8", "ui8", 32),
        ("ui8", "i8", 16),
        ("f8E4M3FN", "f8E5M2", 32),
    ],
)
def test_mma(run, left, right, depth):
    rng = np.random.default_rng(depth)
    held = [name.replace("tf32", "f32") for name in (left, right)]
    a, b = (rng.integers(-4, 5, (16, depth)).astype(DTYPES[name]) for name in held)
    total = "i32" if "i8" in left else "f32"
    c = np.zeros((16, 16), DTYPES[total])
    row = depth // 4
    lanes = f"vector<{2 * row}x{held[0].lstrip('u')}>"
    types = [f"memref<2x{row}x{name}, #local>" for name in held]
    sums = f"memref<2x4x{total}, #local>"
    body = f"""
        %a = memref.alloca() {{alignment = 16}} : {types[0]}
        %b = memref.alloca() {{alignment = 16}} : {types[1]}
        %sums = memref.alloca() {{alignment = 16}} : {sums}
        %mine = arith.muli %t, %c{2 * row} : i32
        %x = tile_machine.read %A[%mine : i32] aligned : !A -> {lanes}
        %y = tile_machine.read %B[%mine : i32] aligned : !B -> {lanes}
        tile_machine.write %x, %a[%c0 : i32] aligned : {lanes}, {types[0]}
        tile_machine.write %y, %b[%c0 : i32] aligned : {lanes}, {types[1]}
        %one = arith.constant {"1.0" if total == "f32" else 1} : {total}
        scf.for %i = %c0 to %c8 step %c1 : i32 {{
          tile_machine.write %one, %sums[%i : i32] : {total}, {sums}
        }} {{tile.unroll}}
        scf.for %n = %c0 to %c2 step %c1 : i32 {{
          %column = arith.muli %n, %c{row} : i32
          %pair = arith.muli %n, %c2 : i32
          tile_nvidia.mma %a[%c0] pitch({row}), %b[%column], %sums[%pair] pitch(4) k({depth})
              types({left}, {right}) : {types[0]}, {types[1]}, {sums}
        }} {{tile.unroll}}
        %first = arith.muli %t, %c8 : i32
        scf.for %i = %c0 to %c8 step %c1 : i32 {{
          %sum = tile_machine.read %sums[%i : i32] : {sums} -> {total}
          %at = arith.addi %first, %i : i32
          tile_machine.write %sum, %C[%at : i32] : {total}, !C
        }} {{tile.unroll}}"""
    run(body, arch="sm_89" if "f8" in left else "sm_80", A=by_lane(a), B=by_lane(b), C=c)

    expected = a.astype(float) @ b.astype(float).T + 1
    # From (g, t, row half, column half, element) to rows and columns.
    np.testing.assert_array_equal(
        c.reshape(8, 4, 2, 2, 2).transpose(2, 0, 3, 1, 4).reshape(16, 16), expected
    )


@pytest.mark.parametrize(("count", "transpose", "size"), [(4, False, 16), (2, True, 8), (1, 0, 4)])
def test_copy_and_load_matrix(run, count, transpose, size):
    x = np.arange(1, 257, dtype=np.float16).reshape(32, 8)
    y = np.zeros((32, count, 2), np.float16)
    tile, registers = "memref<32x8xf16, #shared>", "memref<8xf16, #local>"
    body = f"""
        %tile = tile.alloc offset(48) : {tile}
        %registers = memref.alloca() {{alignment = 16}} : {registers}
        %row = arith.muli %t, %c8 : i32
        %inside = arith.cmpi ne, %t, %c5 : i32
        scf.for %i = %c0 to %c8 step %c{size // 2} : i32 {{
          %at = arith.addi %row, %i : i32
          tile_nvidia.async_copy %X[%at : i32] to %tile[%at] bytes({size}) if(%inside) : !X, {tile}
        }} {{tile.unroll}}
        tile_nvidia.async_commit
        tile_nvidia.async_wait 0
        tile.barrier warp
        tile_nvidia.load_matrix %tile[%row] to %registers[%c0] count({count})
            {"transpose" * transpose} : {tile}, {registers}
        %all = tile_machine.read %registers[%c0 : i32] aligned
            : {registers} -> vector<{2 * count}xf16>
        %mine = arith.muli %t, %c{2 * count} : i32
        tile_machine.write %all, %Y[%mine : i32] aligned : vector<{2 * count}xf16>, !Y"""
    run(body, X=x, Y=y)

    x[5] = 0
    for i, matrix in enumerate(x.reshape(4, 8, 8)[:count]):
        np.testing.assert_array_equal(y[:, i].reshape(8, 8), matrix.T if transpose else matrix)


def test_shuffles(run):
    lane = np.arange(32)
    kinds = [
        ("xor", 32, lane ^ 3),
        ("up", 8, np.where(lane % 8 >= 3, lane - 3, lane)),
        ("down", 16, np.where(lane % 16 < 13, lane + 3, lane)),
        ("index", 4, lane | 3),
    ]
    types = ["f16", "bf16", "f32", "f64", "f8E5M2", "i8", "i16", "i32", "i64"]
    rng = np.random.default_rng(0)
    arrays = {f"X{name}": rng.uniform(-99, 99, 32).astype(DTYPES[name]) for name in types}
    arrays["Xi64"] *= 2**33 + 1
    body, expected = ["%all = arith.constant -1 : i32"], {}
    for i, name in enumerate(types):
        kind, width, sources = kinds[i % 4]
        expected[f"X{name}"] = arrays[f"X{name}"][sources]
        body.append(f"""
            %x{i} = tile_machine.read %X{name}[%t : i32] : !X{name} -> {name}
            %y{i} = tile.shuffle {kind} %x{i}, %c3 width({width}) mask(%all) : {name}
            tile_machine.write %y{i}, %X{name}[%t : i32] : {name}, !X{name}""")
    arrays["Flag"], expected["Flag"] = np.zeros(32, np.int32), (lane ^ 3) < 2
    body.append("""
        %flag = arith.cmpi slt, %t, %c2 : i32
        %other = tile.shuffle xor %flag, %c3 width(32) mask(%all) : i1
        %number = arith.extui %other : i1 to i32
        tile_machine.write %number, %Flag[%t : i32] : i32, !Flag""")
    run("".join(body), **arrays)

    for name, array in arrays.items():
        np.testing.assert_array_equal(array, expected[name], name)


def test_named_barriers_votes_and_shared_atomics(run):
    y = np.zeros(96, np.int32)
    total = "memref<1xi32, #shared>"
    body = f"""
        %total = tile.alloc offset(16) : {total}
        tile_machine.write %c0, %total[%c0 : i32] : i32, {total}
        %last = arith.cmpi eq, %t, %c95 : i32
        %anyone = tile_machine.barrier_vote %last
        %mine = arith.extui %anyone : i1 to i32
        %early = arith.cmpi slt, %t, %c64 : i32
        scf.if %early {{
          %old = tile_machine.update add %mine, %total[%c0 : i32] : i32, {total}
          tile.barrier id(1) threads(64)
          %sum = tile_machine.read %total[%c0 : i32] : {total} -> i32
          %nobody = tile_machine.barrier_vote %last id(2) threads(64)
          %result = arith.select %nobody, %c1, %sum : i32
          tile_machine.write %result, %Y[%t : i32] : i32, !Y
        }}
        tile.barrier id(3)"""
    run(body, threads=96, Y=y)
    np.testing.assert_array_equal(y, [64] * 64 + [0] * 32)


@pytest.mark.parametrize(("name", "lanes"), [("f16", 8), ("i8", 2), ("f32", 2), ("f64", 2)])
def test_vectors_through_branches(run, name, lanes):
    x = np.arange(-7, 4 * lanes - 7).astype(DTYPES[name]).reshape(4, lanes)
    y = np.ones_like(x)
    vector = f"vector<{lanes}x{name}>"
    body = f"""
        %at = arith.muli %t, %c{lanes} : i32
        %low = arith.cmpi slt, %t, %c2 : i32
        %read = scf.if %low -> {vector} {{
          %row = tile_machine.read %X[%at : i32] aligned : !X -> {vector}
          scf.yield %row : {vector}
        }} else {{
          %first = tile_machine.read %X[%c0 : i32] : !X -> {name}
          %same = vector.broadcast %first : {name} to {vector}
          scf.yield %same : {vector}
        }}
        %zeros = arith.constant dense<{"0.0" if "f" in name else 0}> : {vector}
        %last = arith.cmpi eq, %t, %c3 : i32
        %chosen = arith.select %last, %zeros, %read : {vector}
        tile_machine.write %chosen, %Y[%at : i32] aligned : {vector}, !Y"""
    run(body, threads=4, X=x, Y=y)
    np.testing.assert_array_equal(y, [x[0], x[1], [-7] * lanes, [0] * lanes])
