"""A direct-call project builds and runs by itself."""

import ctypes
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest

import tile
import tile.language as T
from tile.export import write_project
from tile.runtime.cuda_devices import find_arch

AWKWARD = Path(__file__).with_name("awkward.py")


def test_the_example_builds_two_libraries_and_a_program(user, target, tmp_path):
    user.export("--target", target, "-o", tmp_path, user.examples / "add.py")
    assert len(list(tmp_path.rglob("CMakeLists.txt"))) == 1
    built = user.build(tmp_path)
    assert user.run(built / "add_main") == "C: 0 2 4 6 0 2 4 6 ...\n"
    assert (built / "libadd_call.a").exists()
    needed = user.run("readelf", "-d", built / "libadd_call.so", built / "add_main")
    assert not any(name in needed for name in ("Tile", "LLVM", "MLIR", "python", "stdc++"))
    if target == "cuda":
        assert "int add_call(const void *A, const void *B, void *C, void *stream);" in (
            (tmp_path / "include/add_call.h").read_text()
        )


def misalign_tensors(path):
    """Has an export's program put each tensor two bytes past the start of its allocation."""
    main = path.read_text()
    for old, new in [
        ("bytes ? bytes : 1));", "bytes + 2));\n  data += 2;"),
        ("cuMemFree((CUdeviceptr)data)", "cuMemFree((CUdeviceptr)data - 2)"),
    ]:
        assert old in main
        main = main.replace(old, new)
    path.write_text(main)


def test_a_product_through_shared_memory(user, target, tmp_path):
    sizes = ["-DM=40", "-DN=64", "-DK=64", "-Dtile_m=32", "-Dtile_n=32"]
    user.export("--target", target, *sizes, "-o", tmp_path, user.examples / "matmul.py")
    # Each row of A sums to 96, and column j of B is all j % 4.
    expected = "C: 0 96 192 288 0 96 192 288 ...\n"
    assert user.run(user.build(tmp_path) / "matmul_main") == expected
    if target == "cuda":
        misalign_tensors(tmp_path / "main.c")
        assert user.run(user.build(tmp_path) / "matmul_main") == expected


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_hopper_with_and_without_tensor_maps(user, tmp_path, pytestconfig):
    if pytestconfig.getoption("--gpu") and find_arch(()) != "sm_90a":
        pytest.skip("needs a GPU that runs sm_90a")
    # The stages take more shared memory than sm_80 has.
    sizes = ["-DM=70", "-DN=64", "-DK=512", "-Dtile_m=64", "-Dtile_n=64", "-Dtile_k=256"]
    source = user.examples / "matmul.py"
    user.export("--target", "cuda -arch=sm_90a", *sizes, "-o", tmp_path, source)
    assert "__grid_constant__" in (tmp_path / "kernel/matmul.cu").read_text()
    expected = "C: 0 768 1536 2304 0 768 1536 2304 ...\n"
    assert user.run(user.build(tmp_path) / "matmul_main") == expected
    misalign_tensors(tmp_path / "main.c")
    assert user.run(user.build(tmp_path) / "matmul_main") == expected


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_hopper_with_persistent_clusters(user, tmp_path, pytestconfig):
    if pytestconfig.getoption("--gpu") and find_arch(()) != "sm_90a":
        pytest.skip("needs a GPU that runs sm_90a")
    sizes = ["-DM=8704", "-DN=256", "-DK=256", "-Dtile_m=128", "-Dtile_n=128", "-Dtile_k=32"]
    source = user.examples / "matmul.py"
    user.export("--target", "cuda -arch=sm_90a", *sizes, "-o", tmp_path, source)
    assert "__cluster_dims__(2, 1, 1)" in (tmp_path / "kernel/matmul.cu").read_text()
    expected = "C: 0 384 768 1152 0 384 768 1152 ...\n"
    assert user.run(user.build(tmp_path) / "matmul_main") == expected


@pytest.mark.filterwarnings("ignore:.*starts as zero")
def test_an_output_that_is_only_added_to_is_zeroed_at_each_call(user, tmp_path):
    @tile.jit
    def total(X: T.Tensor((8, 64), T.int32)):
        Sums = T.empty((64,), T.int32)
        with T.Kernel(8) as row:
            T.atomic_add(Sums, X[row, :])
        return Sums

    write_project(total.get_tir(), tmp_path)
    call = ctypes.CDLL(str(user.build(tmp_path) / "libtotal_call.so")).total_call
    call.argtypes = [ctypes.c_void_p] * 2
    x, sums = np.ones((8, 64), np.int32), np.full(64, 77, np.int32)
    assert call(x.ctypes.data, sums.ctypes.data) == 0
    np.testing.assert_array_equal(sums, 8)


def test_calling_the_shared_library(user, tmp_path):
    source = user.examples / "export/operators.py"
    cpu = "c -mcpu=native" if platform.machine() == "x86_64" else "c"
    user.export("--kernel", "centre", "-D", "rows=4", "--target", cpu, "-o", tmp_path, source)
    library = ctypes.CDLL(str(user.build(tmp_path) / "libcentre_call.so"))
    library.centre_last_error.restype = ctypes.c_char_p
    pointer, size = ctypes.c_void_p, ctypes.c_int64
    library.centre_call.argtypes = [pointer, ctypes.c_float, pointer, pointer, size, size]

    x = np.random.default_rng(0).integers(-9, 9, (300, 128)).astype(np.float32)
    means, y = np.empty(300, np.float32), np.empty_like(x)
    assert library.centre_call(x.ctypes.data, 2, means.ctypes.data, y.ctypes.data, *x.shape) == 0
    np.testing.assert_array_equal(y, (x - x.mean(1, keepdims=True)) * 2)
    assert library.centre_call(x.ctypes.data, 2, None, y.ctypes.data, *x.shape) == -1
    assert library.centre_last_error() == b"centre: Means has no data"


def test_awkward_names_in_a_project(user, target, tmp_path):
    user.export("--target", target, "-o", tmp_path, AWKWARD)
    # half[i] - 数据[i, 1] + 10, where both count 0, 1, 2, 3 through memory.
    assert user.run(user.build(tmp_path) / "int_main") == "executor: 9 11 9 11 9 11 9 11 ...\n"
    user.run("c++", "-fsyntax-only", "-include", "complex.h", tmp_path / "include/int_call.h")


def test_awkward_names_in_a_package(user, tmp_path):
    assert "Int, Op_u6570u636e" in user.export("--package", "int", "-o", tmp_path, AWKWARD)
    built = user.build(tmp_path)
    (tmp_path / "client.cpp").write_text("""
        #include <int/operators.h>
        int main() {
          size_t size;
          Op_u6570u636eExecutor executor;
          return Op_u6570u636eGetWorkspaceSize(&size, &executor) ||
                 Op_u6570u636e(nullptr, size, executor, nullptr);
        }
    """)
    flags = [f"-I{tmp_path}/include", built / "libint.so", f"-Wl,-rpath,{built}"]
    user.run("c++", tmp_path / "client.cpp", *flags, "-o", tmp_path / "client")
    user.run(tmp_path / "client")


def test_any_text_stays_text(user, tmp_path):
    text = '*/ "%s %n ??/ @NAME@ ${x} \\\n#error 数据'
    spelled = '"' + "".join(f"\\{byte:02x}" for byte in text.encode()) + '"'
    (tmp_path / "in.mlir").write_text(f"""
        func.func @{spelled}(%a: memref<?xf32> loc({spelled})) {{
          %n = tile.symbol {spelled} : i32
          tile.bind %a sizes(%n) : memref<?xf32>
          tile.kernel (%bx) in (1) threads(32) {{
            %one = arith.constant 1.0 : f32
            tile.store %one, %a[%bx] : memref<?xf32>
          }}
          return
        }}""")
    name = user.export("-o", tmp_path, tmp_path / "in.mlir").split()[1]
    built = user.build(tmp_path)
    assert user.run(built / name.replace("_call", "_main")) == f"{text}: 1 1 2 3 0 1 2 3 ...\n"
    library = ctypes.CDLL(str(built / f"lib{name}.so"))
    assert library[name](None, ctypes.c_int64(4)) == -1
    last_error = library[name.replace("_call", "_last_error")]
    last_error.restype = ctypes.c_char_p
    assert last_error().decode() == f"{text}: {text} has no data".replace("{", "_")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--target", "llvm"], "its target is c or cuda"),
        (["--kernel", "a", "--kernel", "b"], "--package takes several"),
        (["--package", "a b"], "a package's name is a letter"),
        (["--package", "p", "--package-version", "1.x"], "looks like 1.2.0"),
        (["--package", "p", "--kernel", "sub"], "no kernel or Operator named sub; there are: add"),
    ],
)
def test_bad_commands_write_nothing(user, tmp_path, arguments, message):
    folder = tmp_path / "out"
    assert message in user.export(*arguments, "-o", folder, user.examples / "add.py", status=1)
    assert not folder.exists()


def test_blocks_that_wait_for_each_other_need_no_threads(user, tmp_path):
    @T.prim_func
    def gather(Count: T.Tensor((2,), T.int32)):
        with T.Kernel(40, threads=1):
            T.atomic_add(Count[0], 1)
            while T.atomic_load(Count[0]) < 40:
                pass
            T.atomic_add(Count[1], 2)

    write_project(gather, tmp_path)
    call = ctypes.CDLL(str(user.build(tmp_path) / "libgather_call.so")).gather_call
    count = np.int32([0, 0])
    assert call(ctypes.c_void_p(count.ctypes.data)) == 0
    assert count.tolist() == [40, 80]
    count[0] = -1
    assert call(ctypes.c_void_p(count.ctypes.data)) != 0


def test_the_program_prints_scales(user, tmp_path):
    @tile.jit(target="c")
    def scales():
        S = T.empty((3,), T.float8_e8m0fnu)
        with T.Kernel(1, threads=1):
            S[0], S[1], S[2] = 0, 0.5, 8
        return S

    write_project(scales.get_tir(), tmp_path)
    assert user.run(user.build(tmp_path) / "scales_main") == "S: 5.87747e-39 0.5 8\n"
