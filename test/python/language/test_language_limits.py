"""Each limit of docs/limits.md: a program at it compiles, and one beyond it is refused."""

import itertools
import subprocess

import numpy as np
import pytest
from cpu_levels import AVX2, targets

import tile
import tile.language as T
from tile import _core

Vector = T.Tensor((128,), T.int32)


def program(body, *grid):
    @T.prim_func
    def main(A: Vector, n: T.int32):
        with T.Kernel(*grid or [1], threads=128):
            body(A, n, T.get_thread_binding())

    return main


def rank(count):
    @T.macro
    def body(A, n, x):
        held = T.alloc_shared((1,) * (count - 1) + (128,), T.int32)
        T.copy(A[:], held)
        A[x] = held[[0] * (count - 1) + [127 - x]]

    return program(body)


def parallel_rank(count):
    @T.macro
    def body(A, n, x):
        for point in T.Parallel(*[1] * count):
            A[point[0]] = n

    return program(body)


def nesting(count):
    @T.macro
    def body(A, n, x):
        for point in T.grid(*[n] * count):
            A[x] += point[0]

    return program(body)


def exits(count):
    @T.macro
    def body(A, n, x):
        for value in list(range(count)):
            if x + n == value:
                T.thread_return()
        A[x] = 1

    return program(body)


def parameters(count):
    scalars = ", ".join(f"%x{n}: i32" for n in range(count))
    return f"func.func @f({scalars}) attributes {{tile.program}} {{ return }}"


def elements(count):
    return f"func.func @f(%A: memref<{count}xi8>) attributes {{tile.program}} {{ return }}"


def tile_bytes(count):
    return program(lambda A, n, x: T.alloc_shared((count,), T.int8))


def threads(count):
    return f"func.func @f() {{ tile.kernel (%b) in (1) threads({count}) {{}} return }}"


def grid_rank(count):
    return program(lambda A, n, x: None, *[2] * count)


def blocks(count):
    return program(lambda A, n, x: None, count, 2**32)


def local_bytes(count):
    @T.macro
    def body(A, n, x):
        own = T.alloc_local((count,), T.int8)
        own[n] = 1
        A[x] = own[x]

    return program(body)


LIMITS = {
    rank: (64, "at most 64 dimensions"),
    parallel_rank: (64, "at most 64 dimensions"),
    nesting: (128, "at most 128 loops and branches"),
    exits: (128, "at most 128 early exits"),
    parameters: (256, "at most 256 parameters"),
    elements: (2**47, r"at most 2\^47 elements"),
    tile_bytes: (2**30, "at most 1 GiB"),
    threads: (1024, "1 to 1024 threads"),
    grid_rank: (3, "3 dimensions"),
    blocks: (2**31 - 1, r"at most 2\^63 - 1 points"),
    local_bytes: (512 * 1024, "a GPU allows at most 524288"),
}


@pytest.mark.parametrize("make", LIMITS)
def test_a_limit(make):
    most, message = LIMITS[make]
    for target in ["cuda"] if make is local_bytes else ["c", "cuda"]:
        assert tile.lower(make(most), target=target).host_source
        with pytest.raises(tile.TileError, match=rf"(limits.py|<ir>):\d+.*{message}"):
            tile.lower(make(most + 1), target=target)


def test_endless_unrolling(refused):
    @T.macro
    def body(A, n, x):
        for value in itertools.count():
            A[x] = value  # here

    with refused("at most 100,000 operations"):
        program(body)


def test_an_endless_expression(refused, monkeypatch):
    monkeypatch.setattr("tile.tracing.builder.MOST_UNWRITTEN_EXPRESSIONS", 1000)

    @T.macro
    def body(A, n, x):
        A[x] = sum(A[at] for at in itertools.count())  # here

    with refused("at most 100,000 operations"):
        program(body)


def test_too_many_operations_in_ir():
    body = "".join(f'%{n} = tile.symbol "n" : i32\n' for n in range(100_000))
    with pytest.raises(tile.TileError, match="at most 100000 operations"):
        tile.lower(f"func.func @f() attributes {{tile.program}} {{\n{body}return }}", target="c")


@pytest.mark.parametrize(
    ("start", "step", "limit"),
    [
        ("", "[", "brackets can nest at most 1024 deep"),
        ("", "tuple<", "brackets can nest at most 1024 deep"),
        ("", "tuple<() -> i1, ", "brackets can nest at most 1024 deep"),
        ("affine_map<(i) -> (", "-", "an expression can have at most 1024 operators"),
        ("affine_map<(i) -> (i", " floordiv 3", "an expression can have at most 1024 operators"),
        ("affine_set<(i)[n] : (i", " mod n", "an expression can have at most 1024 operators"),
    ],
)
def test_text_that_would_overflow_the_parser(start, step, limit):
    text = f"// ]]\nmodule attributes {{a.b = {start}{step * 100_000}"
    message = f":2: error: {limit}"
    with pytest.raises(tile.TileError, match=message):
        tile.lower(text, target="c")
    for command in (["tile-opt"], ["tile-translate", "--tile-to-c"]):
        command[0] = _core.runtime_library().parents[1] / "bin" / command[0]
        assert message in subprocess.run(command, input=text, capture_output=True, text=True).stderr


def test_brackets_in_strings_and_comments_do_not_count():
    brackets = "(" * 2000
    _core.verify(f'// {brackets}\nmodule attributes {{a.b = "\\"{brackets}"}} {{}}')


def test_comparisons_and_signs_in_a_long_list_do_not_add_up():
    sets = ", ".join(["affine_set<(i) : (i - 1 <= 0, -i >= 0)>"] * 2000)
    _core.verify(f"module attributes {{a.b = [{sets}]}} {{}}")


def test_a_chain_of_values_too_long_for_the_usual_stack():
    steps = "".join(f"%{n + 1} = arith.muli %{n}, %{n} : i32\n" for n in range(30_000))
    text = f"""func.func @f(%A: memref<4xi32>, %0: i32) {{
      tile.kernel (%b) in (1) threads(1) {{
        %held = tile.alloc : memref<4xi32, #tile.scope<shared>>
        {steps}
        tile.store %0, %held[%30000] : memref<4xi32, #tile.scope<shared>>
        tile.copy %held to %A : memref<4xi32, #tile.scope<shared>> to memref<4xi32>
      }}
      return
    }}"""
    assert tile.lower(text, target="c").mapped_ir.count("arith.muli") >= 30_000


def test_a_condition_that_uses_its_parts_twice(cpu):
    @T.macro
    def body(A, n, x):
        holds = x < n
        for value in list(range(0, 120, 2)):
            holds = (holds & (x != value)) & (holds & (n != value))
        if holds:
            A[x] = 1

    out = np.zeros(128, np.int32)
    tile.compile(program(body))(out, 9)
    assert np.flatnonzero(out).tolist() == [1, 3, 5, 7]


def test_a_size_that_nothing_shows_is_the_authors_mistake(refused):
    @T.macro
    def body(A, n, x):
        A[x] = T.dynamic("rows")  # here

    with refused("cannot tell rows from the inputs") as caught:
        tile.lower(program(body), target="c")
    assert "bug" not in str(caught.value)


def test_a_sum_far_larger_than_the_registers_uses_no_tensor_cores():
    def compile_product(size):
        @T.macro
        def body(A, n, x):
            factor = T.alloc_shared((size, 16), T.float16)
            total = T.alloc_fragment((size, size), T.float32)
            T.fill(factor, n)
            T.gemm(factor, factor, total, transpose_B=True, clear_accum=True)
            for i, j in T.Parallel(size, size):
                T.atomic_add(A[i], total[i, j])

        return tile.lower(program(body), target="cuda").mapped_ir

    assert "tile_nvidia.mma" in compile_product(512) and "tile_nvidia.mma" not in compile_product(
        1024
    )


# With wider vectors the code is too short to be split.
@pytest.mark.parametrize("target", [*targets("llvm", "generic", AVX2), "nvvm"], indirect=True)
def test_a_kernel_that_llvm_treats_as_long(target):
    steps = 70

    @T.prim_func
    def main(X: T.Tensor((steps, 8, 128), T.float32), Y: T.Tensor((8, 128), T.float32), n: T.int32):
        with T.Kernel(1):
            x, y = (T.alloc_fragment((8, 128), T.float32) for _ in range(2))
            peak = T.alloc_fragment((8,), T.float32)
            T.clear(y)
            for _ in range(n):
                for step in list(range(steps)):
                    T.copy(X[step, :, :], x)
                    T.reduce_max(x, peak)
                    if step % 7 < n:
                        for i, j in T.Parallel(8, 128):
                            y[i, j] += x[i, j] - peak[i]
            T.copy(y, Y)

    x = np.random.default_rng(0).integers(0, 999, (steps, 8, 128)).astype(np.float32)
    kernel = tile.compile(main, out_idx=1)
    expected = 5 * (x - x.max(2, keepdims=True))[np.arange(steps) % 7 < 5].sum(0)
    np.testing.assert_array_equal(kernel(x, 5), expected)
    source = kernel.get_kernel_source()
    if target == "nvvm":
        # A GPU's function stays whole, so that its fragments reach registers.
        assert ".entry" in source and ".func" not in source and ".local" not in source
    else:
        assert source.count("\ndefine internal") > 2
