"""Builds target `c` with the system's C compiler."""

import functools
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tile import _core, env
from tile.errors import TileError

# Clang makes better vector code than GCC does.
_COMPILERS = ("clang-22", "clang", "cc", "gcc")
# The source states every rounding, so the compiler must fuse nothing of its own accord.
_FLAGS: tuple[str, ...] = (
    "-std=c11",
    "-O2",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fPIC",
    "-shared",
)
# Otherwise Clang deletes a loop that would never end, and the kernel goes on after it.
_FLAGS += ("-fno-finite-loops",)
_WAY_OUT = "or use target llvm, which needs none"


def find_compiler() -> list[str]:
    if not (chosen := env.c_compiler()):
        if found := next(filter(None, map(shutil.which, _COMPILERS)), None):
            return [found]
        raise TileError(f"target c needs a C compiler: install clang or gcc, set CC, {_WAY_OUT}")
    try:
        return shlex.split(chosen)
    except ValueError as error:
        raise TileError(f"CC is not a command: {error}") from None


def _run(command: list[str]) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise TileError(f"cannot run the C compiler ({error}): fix CC, {_WAY_OUT}") from None
    if done.returncode != 0:
        raise TileError(f"the C compiler failed: {shlex.join(command)}\n{done.stderr}".strip())
    return done.stdout


@functools.cache
def _ask_version(compiler: tuple[str, ...], modified: float | None) -> str:
    """`modified` makes a process ask again when the compiler has been replaced."""
    return _run([*compiler, "--version"]).partition("\n")[0]


def describe_compiler() -> str:
    """The command, with its flags, and the version that it reports."""
    compiler = find_compiler()
    program = shutil.which(compiler[0])
    version = _ask_version(tuple(compiler), os.stat(program).st_mtime if program else None)
    return f"{shlex.join([*compiler, *_FLAGS])}: {version}"


def _machine_flags(cpu: str, features: list[str]) -> list[str]:
    """Features are spelled out, because an older compiler may not know the CPU's name."""
    flags = [f"-m{feature}" for feature in features]
    if cpu == "native":
        flags.insert(0, "-march=native" if platform.machine() == "x86_64" else "-mcpu=native")
    if "avx512f" in features:
        flags.append("-mprefer-vector-width=512")
    return flags


def spell_cpu_tests(features: Iterable[str]) -> list[str]:
    """C expressions that all hold on a CPU with `features`."""
    # Every CPU with the others has f16c, which older compilers cannot ask about.
    return [f'__builtin_cpu_supports("{feature}")' for feature in features if feature != "f16c"]


def build_library(
    source: str, cpu: str, features: list[str], host: Mapping[str, str] | None = None
) -> bytes:
    """Compiles `source` to a shared library, which needs our runtime library.

    `host` has host.c and the files that it includes, by name. It takes that library's place, and
    is compiled to run on any CPU.
    """
    compiler = find_compiler()
    runtime = ["-DTILE_RUNTIME", "-Ddprintf=TilePrint", str(_core.runtime_library())]
    with _scratch_folder() as folder:
        if host is not None:
            for name, text in host.items():
                (folder / name).write_text(text, encoding="utf-8")
            runtime = [str(folder / "host.o")]
            flags = [flag for flag in _FLAGS if flag != "-shared"]
            _run([*compiler, *flags, "-c", str(folder / "host.c"), "-o", *runtime])
        code, library = folder / "kernel.c", folder / "kernel.so"
        code.write_text(source, encoding="utf-8")
        # Two kernels may have one name, and each must call its own functions.
        linking = ["-Wl,-Bsymbolic", "-o", str(library), str(code), *runtime, "-lm"]
        _run([*compiler, *_FLAGS, *_machine_flags(cpu, features), *linking])
        return library.read_bytes()


def load_library(library: bytes) -> _core.Library:
    """No file is left behind, so nothing can change the code while it is mapped."""
    with _scratch_folder() as folder:
        (folder / "kernel.so").write_bytes(library)
        return _core.Library(folder / "kernel.so")


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="tile-") as folder:
            yield Path(folder)
    except OSError as error:
        raise TileError(f"target c needs a temporary folder ({error}): set TMPDIR") from None
