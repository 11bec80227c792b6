"""The compile-only command and its API."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tile import TileError, _core
from tile.tools import cli, compile_only

ADD = (Path(__file__).with_name("cases") / "basic/add_half.py").read_text()
SCALE = """
@tilelang.jit(out_idx=[1], pass_configs={"tl.enable_fast_math": True})
def scale(length, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((length,), dtype), Y: T.Tensor((length,), dtype)):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(length):
                Y[i] = X[i] * 3

    return main
"""
COMMAND = [sys.executable, "-I", "-m", "tile.tools.compile_only"]
SOURCE, OUT = Path("kernel.py"), Path("out.c")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    SOURCE.write_text(ADD + SCALE)


def compiled(*flags):
    assert compile_only.cli_main(["--output_file", str(OUT), *flags, str(SOURCE)]) == 0
    return OUT.read_text()


@pytest.fixture
def failure(capsys):
    """Runs a command that must fail, and gives its one diagnostic."""

    def run(*arguments):
        assert compile_only.cli_main(list(map(str, arguments))) == 1
        printed = capsys.readouterr()
        assert not printed.out
        assert printed.err.startswith("tile compile-only error: ")
        assert printed.err.count("tile compile-only") == 1
        assert "Traceback" not in printed.err
        return printed.err

    return run


def test_as_a_process_with_an_empty_environment():
    environment = {"TILE_DEFAULT_TARGET": "cuda", "PATH": ""}
    done = subprocess.run(
        [*COMMAND, "--output_file", OUT, SOURCE], env=environment, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    signature = r"int32_t add_kernel\((const )?half\* A, (const )?half\* B, half\* C\)"
    assert re.search(signature, OUT.read_text())
    assert sorted(Path().iterdir()) == [SOURCE, OUT]


def test_the_installed_command_is_the_same():
    tile = Path(sys.executable).with_name("tile")
    printed = subprocess.check_output([tile, "compile", "-o", "-", SOURCE], text=True)
    assert printed == compiled()
    assert cli.main(["compile", "-o", str(OUT), "absent.py"]) == 1


def test_the_api_gives_the_same_source():
    func = compile_only.discover_prim_func(compile_only.load_example(SOURCE))
    assert compile_only.compile_kernel_source(func) == compiled()
    assert compile_only.compile_kernel_source(func, {"kind": "cuda"}) == compiled("--target=cuda")
    with pytest.raises(TileError, match="do not use auto"):
        compile_only.compile_kernel_source(func, {"kind": "auto"})


@pytest.mark.parametrize(
    ("target", "resolved"),
    [
        ("c", "c"),
        (" llvm ", "llvm"),
        ("c -mcpu=native", {"kind": "c", "cpu": "native"}),
        ("CUDA", {"kind": "cuda", "arch": "sm_80"}),
        ('{"kind": "cuda"}', {"kind": "cuda", "arch": "sm_80"}),
        ("cuda -arch=sm_90", {"kind": "cuda", "arch": "sm_90"}),
        ('{"kind": "cuda", "arch": "sm_90"}', {"kind": "cuda", "arch": "sm_90"}),
    ],
)
def test_resolve_target(target, resolved):
    assert compile_only.resolve_target(target) == resolved


@pytest.mark.parametrize("target", ["auto", " AUTO ", "", '{"kind": "auto"}'])
def test_auto_is_refused(target, failure):
    with pytest.raises(ValueError, match="do not use auto"):
        compile_only.resolve_target(target)
    message = failure("--target", target, "-o", OUT, SOURCE)
    assert message == "tile compile-only error: target must be explicit; do not use auto\n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--target", "cuda"], 'extern "C" __global__'),
        (["--target", "nvvm", "--emit", "ptx"], ".target sm_80"),
        (["--target", "cuda -arch=sm_90", "--emit", "ptx"], ".target sm_90"),
        (["--emit", "host"], "__tvm_ffi_add"),
        (["--emit", "host", "--target", "cuda"], "__tvm_ffi_add"),
        (["--emit", "ir"], "tile.parallel"),
        (["--emit", "mapped"], "tile_machine.write"),
        (["--emit", "lowered"], "emitc."),
    ],
)
def test_what_is_emitted(flags, expected):
    assert expected in compiled(*flags)


def test_emitted_ir_is_an_input():
    ir = compiled("--emit", "ir")
    _core.verify(ir)
    Path("add.mlir").write_text(ir)
    assert compile_only.cli_main(["-o", str(OUT), "add.mlir"]) == 0
    assert "add_kernel" in OUT.read_text()


@pytest.mark.parametrize("target", ["c", "cuda"])
def test_line_directives_point_at_the_statement(target):
    line = ADD.splitlines().index("            C[i] = A[i] + B[i]") + 1
    source = compiled("--target", target)
    assert f'"{SOURCE.absolute()}"' in source
    # A directive numbers the line after it, and the lines go on from there.
    before_store = re.split(r".*\bC\w*\[", source)[0]
    *_, number, lines_since = re.split(r"#line (\d+).*\n", before_store)
    assert int(number) + lines_since.count("\n") == line
    assert "#line" not in compiled("--target", target, "--no-line-directives")


def test_kernel_and_defines_with_the_decorators_options():
    ir = compiled("--kernel", "scale", "-D", "length=96", "-Ddtype=float64", "--emit=ir")
    assert all(part in ir for part in ("@scale", "96xf64", "tile.result", "tile.fast_math"))


def test_a_plain_function_may_build_the_kernel():
    assert compiled("--kernel", "program") == compiled()


@pytest.mark.parametrize("made", ["scale.get_tir(8)", "scale(8)"])
def test_a_traced_or_compiled_kernel_counts_as_the_first(made):
    SOURCE.write_text(f"{ADD}{SCALE}\nmade = {made}\ndel add, scale")
    assert "scale_kernel" in compiled()


def test_the_input_is_a_module_and_its_prints_stay_out_of_the_source(capsys):
    Path("neighbour_of_kernel.py").write_text("GREETING = 'hello'")
    SOURCE.write_text(
        "import argparse, os, neighbour_of_kernel\n"
        "argparse.ArgumentParser().parse_args()\n"
        "print(neighbour_of_kernel.GREETING)\n"
        f"assert __name__ != '__main__'\n{ADD}"
    )
    assert compile_only.cli_main(["-o", "-", str(SOURCE)]) == 0
    printed = capsys.readouterr()
    assert (printed.out, printed.err) == (compiled(), "hello\n")


def test_the_input_may_change_folder(tmp_path):
    SOURCE.write_text(f"import os\nos.mkdir('elsewhere')\nos.chdir('elsewhere')\n{ADD}")
    assert compile_only.cli_main(["-o", str(OUT), str(SOURCE)]) == 0
    assert "add_kernel" in (tmp_path / OUT).read_text()


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("x = 1", [], "no @tilelang.jit kernel or PrimFunc found"),
        ("\ndef broken(:", [], "kernel.py:2: SyntaxError"),
        ("import json\njson.loads('')", [], "kernel.py:2: JSONDecodeError"),
        ("import no_such_module", [], "kernel.py:1: ModuleNotFoundError"),
        ("raise SystemExit(0)", [], "exited before its kernel was read"),
        ("raise KeyboardInterrupt", [], "KeyboardInterrupt"),
        ("\0", [], "null bytes"),
        (ADD.replace("+ B[i]", "+ B[i, i]"), [], "kernel.py:18"),
        (ADD + SCALE, ["--kernel", "nope"], "its kernels are: add, scale"),
        (ADD + SCALE, ["--kernel", "scale"], "length"),
        (ADD, ["-D", "unknown=1"], "unknown"),
        (ADD, ["-D", "N"], "-D takes NAME=VALUE"),
        (ADD, ["--emit", "sass"], "--emit takes one of"),
        (ADD, ["--emit", "ptx"], "target c has no PTX"),
        (ADD, ["--target", "metal"], "unknown target 'metal'"),
        (ADD, ["--target", "cuda -arch=sm_1"], "unknown arch 'sm_1'"),
        (ADD, ["--bogus"], "unrecognized arguments: --bogus"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_failure_leaves_no_output(text, flags, expected, failure):
    SOURCE.write_text(text)
    OUT.write_text("yesterday's")
    assert expected in failure("-o", OUT, SOURCE, *flags)
    assert list(Path().iterdir()) == [SOURCE]


def test_missing_things(failure):
    OUT.write_text("yesterday's")
    assert "cannot read absent.py" in failure("-o", OUT, "absent.py")
    assert not OUT.exists()
    assert "cannot write" in failure("-o", "absent/out.c", SOURCE)
    assert "must not be a folder" in failure("-o", ".", SOURCE)
    assert "required: -o/--output_file" in failure(SOURCE)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("swapped", [False, True])
def test_the_output_is_never_the_input(link, swapped, failure):
    alias = Path("..", Path.cwd().name, SOURCE) if link is None else OUT
    if link:
        link(SOURCE, OUT)
    output, source = (SOURCE, alias) if swapped else (alias, SOURCE)
    assert "must not be the input file" in failure("-o", output, source)
    assert SOURCE.read_text() == alias.read_text() == ADD + SCALE


def test_swapped_arguments_cost_no_kernel(failure):
    assert "must not be a Python file" in failure("-o", SOURCE, OUT)
    assert SOURCE.read_text() == ADD + SCALE


@pytest.mark.parametrize("emit", ["source", "mapped"])
@pytest.mark.parametrize(
    ("mine", "given"),
    [("mine.mlir", "out.c"), ("mine.mlir", "out.mlir"), ("notes.txt", "out.c"), ("mine", "no.py")],
)
def test_a_failure_keeps_what_it_could_not_have_written(mine, given, emit, failure):
    Path(mine).write_text("by hand")
    failure("-o", mine, given, "--emit", emit)
    assert Path(mine).read_text() == "by hand"


@pytest.mark.parametrize(("name", "emit"), [("out.txt", "source"), ("out.mlir", "ir")])
def test_a_failure_removes_what_it_wrote_under_another_name(name, emit, failure):
    assert compile_only.cli_main(["-o", name, str(SOURCE), "--emit", emit]) == 0
    failure("-o", name, SOURCE, "--emit", emit, "--kernel", "nope")
    assert not Path(name).exists()


def test_a_link_is_replaced_and_its_target_kept():
    Path("kept").write_text("kept")
    OUT.symlink_to("kept")
    assert "add_kernel" in compiled()
    assert Path("kept").read_text() == "kept"


def test_a_pipe_is_written_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert compile_only.cli_main(["-o", "pipe", str(SOURCE)]) == 0
    assert os.read(reader, 1 << 16).decode() == compiled()
    os.close(reader)
    assert Path("pipe").is_fifo()


def test_a_descriptors_name_is_written_through():
    with Path("log").open("w") as log:
        assert compile_only.cli_main(["-o", f"/dev/fd/{log.fileno()}", str(SOURCE)]) == 0
    assert Path("log").read_text() == compiled()


def test_a_write_that_fails_halfway_leaves_nothing():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    SOURCE.write_text(f"{ADD}\n{limit}")
    done = subprocess.run([*COMMAND, "-o", OUT, SOURCE], capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(r"tile compile-only error: cannot write .*out\.c: .*\n", done.stderr)
    assert list(Path().iterdir()) == [SOURCE]


def test_a_closed_pipe_is_one_diagnostic():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "-o", "-", SOURCE], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1
    assert done.stderr == b"tile compile-only error: cannot write standard output: Broken pipe\n"
