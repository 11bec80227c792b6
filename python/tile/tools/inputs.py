"""Finds the kernel that a command is asked about."""

import ast
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import tile.compat
from tile.errors import MissingValues, TileError, TileWarning
from tile.forms import request_for as request_for
from tile.forms import request_of, trace_kernel
from tile.jit import JITImpl
from tile.kernel import JITKernel
from tile.request import IR_FILE, Program, Request, make_request
from tile.target import TargetLike
from tile.tracing.program import PrimFunc

MODULE_NAME = "tile_compile_only_input"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TileError(f"cannot read {path}: {error.strerror}") from None


def _find_package(file: Path, levels: int) -> str:
    """The package that a file is in, which this makes importable.

    Its relative imports go up `levels`, and so show folders to be packages without `__init__.py`.
    """
    parts: list[str] = []
    for folder in file.parents:
        if len(parts) >= levels and not (folder / "__init__.py").exists():
            break
        parts.insert(0, folder.name)
    if parts and str(folder) not in sys.path:
        sys.path.append(str(folder))
    return ".".join(parts)


def load_example(path: str | Path) -> ModuleType:
    """Imports a file, which may import `tilelang`, its neighbours and its package.

    It is not `__main__`.
    """
    source, file = _read(Path(path)), Path(os.path.abspath(path))
    tile.compat.install()
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(file)
    # The file is run from its text, because cached bytecode can be a second out of date.
    code = compile(source, file, "exec", dont_inherit=True)
    imports = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom))
    levels = max((node.level for node in imports), default=0)
    module.__package__ = package = _find_package(file, levels)
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        if levels:
            # The package may import the file, which must not then run a second time.
            importlib.import_module(package)
            own_name = package if file.stem == "__init__" else f"{package}.{file.stem}"
            if own_name in sys.modules:
                return sys.modules[own_name]
        exec(code, vars(module))
    finally:
        sys.argv = arguments
    return module


def _load_definitions(path: str, name: str | None) -> ModuleType:
    """A file as far as it runs, if that defines the kernel. Scripts go on to use a GPU."""
    sys.modules.pop(MODULE_NAME, None)
    try:
        return load_example(path)
    except Exception as error:
        module = sys.modules.get(MODULE_NAME)
        if module is None or not (name in vars(module) if name else find_kernels(module)):
            raise
        message = f"warning: the file was read only as far as {describe_error(error)}"
        warnings.warn(message, TileWarning, stacklevel=1)
        return module


def find_kernels(module: ModuleType) -> dict[str, Any]:
    return {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, JITImpl | PrimFunc | JITKernel)
    }


def _find_kernel(module: ModuleType, name: str | None) -> Any:
    kernels = find_kernels(module)
    if name is None:
        if not kernels:
            raise TileError(
                f"no @tilelang.jit kernel or PrimFunc found in {module.__file__}; "
                "--kernel can name a function that returns one"
            )
        # The file's own come before any that it imports.
        own = (each for each in kernels.values() if each.__module__ == module.__name__)
        first = next(iter(kernels.values()))
        return next(own, first) if isinstance(first, JITImpl) else first
    if name in kernels or callable(vars(module).get(name)):
        return vars(module)[name]
    known = ", ".join(kernels) or "none"
    raise TileError(f"no kernel named {name} in {module.__file__}; its kernels are: {known}")


def discover_prim_func(module: ModuleType) -> PrimFunc:
    """The module's first kernel, traced with its default arguments."""
    traced: PrimFunc = trace_kernel(_find_kernel(module, None), {})
    return traced


def _trace(kernel: Any, defines: Mapping[str, object]) -> Any:
    try:
        return trace_kernel(kernel, defines)
    except MissingValues as error:
        flags = " ".join(f"-D {name}=..." for name in error.names)
        raise TileError(f"{error}\nnote: add {flags}") from None


def read_kernel(
    path: str, name: str | None, defines: Mapping[str, object], *, is_lenient: bool = False
) -> tuple[Program, Request, TargetLike | None]:
    """A file's kernel, what its decorator would ask the compiler for, and its own target.

    With `is_lenient`, an error after the kernel's definition is only a warning.
    """
    if path.lower().endswith(".mlir"):
        if name or defines:
            raise TileError("--kernel and -D apply to Python files only")
        ir = _read(Path(path)).decode("utf-8-sig", errors="replace")
        return ir, make_request(ir), None
    try:
        module = _load_definitions(path, name) if is_lenient else load_example(path)
        kernel = _find_kernel(module, name)
        traced = _trace(kernel, defines)
    except SystemExit as error:
        raise TileError(f"{path} exited before its kernel was read ({error.code})") from None
    target = kernel.target if isinstance(kernel, JITImpl | JITKernel) else None
    return traced, request_of(kernel, traced), target


def read_request(path: str, name: str | None, defines: Mapping[str, object]) -> Request:
    """A file's kernel, with the options that its decorator would compile it with."""
    return read_kernel(path, name, defines)[1]


def describe_error(error: BaseException, file: str = "") -> str:
    """The error without its traceback, but with the line of the input, `file`, that led to it."""
    if isinstance(error, TileError):
        text = str(error)
        return text.replace(f"{IR_FILE}:", f"{file}:") if file.lower().endswith(".mlir") else text
    if isinstance(error, SyntaxError) and error.lineno:
        return f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == MODULE_NAME:
            return f"{frame.f_code.co_filename}:{line}: {text}"
    return text
