"""What tracing refuses, each at the author's line."""

import pytest

import tile
import tile.language as T

Vector = T.Tensor((8,), T.float32)


def trace(body):
    @T.prim_func
    def main(A: Vector, n: T.int32):
        with T.Kernel(1):
            body(A, n)

    return main


MISTAKES = {
    "ambiguous": lambda A, n: n / 2,
    "only integers": lambda A, n: A[0] // 2,
    "use T.pow": lambda A, n: A[0] ** 2,
    "nearest supported name is .*float16": lambda A, n: tile.language.dtypes.flaot16,
    "division by zero": lambda A, n: n % 0,
    "takes bools": lambda A, n: T.And(n, n > 0),
    "cannot branch on a run-time value": lambda A, n: min(n, 4),
    "compile-time number": lambda A, n: [1, 2][n],
    "one index for each dimension": lambda A, n: A[0, 0],
    "must be an integer": lambda A, n: A[0.5],
    "cannot have a step": lambda A, n: A[::2],
    "known at compile time": lambda A, n: T.alloc_fragment((n,), T.float32),
    "dtype 'float17' is not supported": lambda A, n: T.alloc_shared((4,), "float17"),
    "cannot reinterpret": lambda A, n: T.reinterpret(n, T.float16),
    "step cannot be zero": lambda A, n: T.serial(0, n, 0),
    "do not match": lambda A, n: T.copy(A, T.alloc_shared((16,), T.float32)),
    r"slice of A \(6\)": lambda A, n: T.copy(A[0:6], T.alloc_shared((4,), T.float32)),
    "shapes in T.copy": lambda A, n: T.copy(A[0:4], T.alloc_shared((4, 4), T.float32)),
    "no dimension 1": lambda A, n: T.reduce_sum(A, A, dim=1),
    "return_prev": lambda A, n: T.atomic_add(A, A, return_prev=True),
    "only in an eager": lambda A, n: T.const("N"),
    "inside a loop": lambda A, n: T.loop_break(),
    "not supported; the nearest supported name is T.reduce_sum": lambda A, n: T.reduce_summ,
    "T.copy_cluster is not supported": lambda A, n: T.copy_cluster(A, A),
    "variable of the scope 'shared'": lambda A, n: T.alloc_var(T.int32, "shared"),
    "tensor of the scope 'shared'": lambda A, n: T.alloc_global(4, T.int32, "shared"),
    "view with strides": lambda A, n: T.view(A, (8,), strides=(2,)),
    "barrier_id must be known": lambda A, n: T.sync_threads(n, 32),
    "AttributeError: .*Free": lambda A, n: T.GemmWarpPolicy.Free,
    r"T.copy\(src, dst, ...\) is missing 'dst'": lambda A, n: T.copy(A),
    r"T.max\(a, b\) is missing 'b'": lambda A, n: T.max(n),
    r"T.exp\(x\) got too many arguments": lambda A, n: T.exp(n, n),
    r"T.float32\(...\) got too many arguments": lambda A, n: T.float32(n, n),
    r"T.abs\(x\) got an unexpected keyword argument 'dim'": lambda A, n: T.abs(n, dim=0),
    "T.index_to_coordinates.* cannot take these": lambda A, n: T.index_to_coordinates(n, 4),
    "error: a buffer is not callable": lambda A, n: A(0),
    "error: a scalar is not subscriptable": lambda A, n: n[0],
    "1 to 1024 threads": lambda A, n: T.Kernel(1, threads=2**31),
    "num_stages must fit": lambda A, n: T.Pipelined(n, num_stages=2**31),
    "an index must fit int64": lambda A, n: A[2**64 - 1],
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_in_expressions(message):
    with pytest.raises(tile.TileError, match=message) as caught:
        trace(MISTAKES[message])
    assert f"{__file__}:{MISTAKES[message].__code__.co_firstlineno}: error:" in str(caught.value)
    assert "note: called from here\n    body(A, n)" in str(caught.value)


def test_hasattr_still_answers():
    assert not hasattr(T, "copy_cluster")


def test_a_python_exception_is_chained(refused):
    @T.macro
    def body(A, n):
        A[0] = {}["missing"]  # here

    with refused("KeyError: 'missing'") as caught:
        trace(body)
    assert isinstance(caught.value.__cause__, KeyError)


def test_yield(refused):
    def main(A: Vector):
        with T.Kernel(1):
            yield A[0]  # here

    for decorate in (T.prim_func, lambda function: tile.jit(function).get_tir()):
        with refused("a kernel cannot yield"):
            decorate(main)


def test_a_generator_that_nothing_runs(refused):
    @T.macro
    def steps(A):
        A[0] = 1
        yield

    @T.macro
    def body(A, n):
        steps(A)  # here

    with refused("does nothing alone"):
        trace(body)


def test_endless_recursion(refused):
    @T.macro
    def body(A, n):
        body(A, n)  # here

    with refused("recurses too deeply"):
        trace(body)


def test_a_number_bound_under_a_run_time_if(refused):
    @T.macro
    def body(A, n):
        scale = 1
        if n > 0:
            scale = 2
        A[0] = scale  # here

    with refused("'scale' is used outside its scope.*T.alloc_var"):
        trace(body)


def test_a_tile_belongs_to_its_launch(refused):
    with refused("'held' is used outside its scope"):

        @T.prim_func
        def main(A: Vector):
            with T.Kernel(1):
                held = T.alloc_shared((8,), T.float32)
            with T.Kernel(1):
                T.copy(held, A)  # here


def test_an_access_outside_a_launch(refused):
    with refused("must be inside `with T.Kernel"):

        @T.prim_func
        def main(A: Vector):
            A[0] = 1  # here


def test_break_in_parallel(refused):
    @T.macro
    def body(A, n):
        for i in T.Parallel(8):
            if i > n:
                break  # here

    with refused("break cannot leave T.Parallel"):
        trace(body)


def test_a_run_time_break_of_an_unrolled_loop(refused):
    @T.macro
    def body(A, n):
        for i in [1, 2]:
            if i > n:
                break  # here

    with refused("loop over Python values"):
        trace(body)


def test_an_endless_loop(refused):
    @T.macro
    def body(A, n):
        limit = A[0]
        while limit < n:  # here
            A[0] += 1

    with refused("could never end"):
        trace(body)


def test_return_from_run_time_control_flow(refused):
    @T.macro
    def body(A, n):
        if n > 0:
            return 1  # here

    with refused("cannot return from a run-time"):
        trace(body)


def test_a_constant_assert(refused):
    @T.macro
    def body(A, n):
        assert A.shape[0] == 4, "four, please"  # here

    with refused("assertion failed: four, please"):
        trace(body)


def test_a_parameter_without_a_type(refused):
    with refused("B needs a type"):

        @T.prim_func
        def main(A: Vector, B):  # here
            pass


def test_an_output_that_is_not_returned(refused):
    @tile.jit
    def kernel(A: Vector):
        B, _ = T.empty(8), T.empty(8)
        return B  # here

    with refused("must be returned once"):
        kernel.get_tir()


def test_returning_an_input(refused):
    @tile.jit
    def kernel(A: Vector):
        return A  # here

    with refused("only tensors from T.empty"):
        kernel.get_tir()


def test_a_constant_that_no_shape_shows(refused):
    @tile.jit
    def kernel(A):
        N = T.const("N")
        A: T.Tensor((2 * N,), T.float32)
        with T.Kernel(N):  # here
            pass

    with refused("T.const N has no value"):
        kernel.get_tir()


def test_the_verifier_speaks_of_the_same_lines(refused):
    @T.macro
    def body(A, n):
        wide = T.alloc_shared((4, 8), T.float32)
        T.gemm(wide, wide, wide)  # here

    with refused("agree on K, but wide is 4x8"):
        str(trace(body))
