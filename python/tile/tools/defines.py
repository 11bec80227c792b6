"""Values that a command takes by name: `-D block=64`."""

import argparse
import ast
import importlib

from tile.errors import TileError
from tile.tracing.dtypes import DType, is_dtype_name


def add_defines(parser: argparse.ArgumentParser, meaning: str = "a compile-time argument") -> None:
    """`-D NAME=VALUE`, which `parse_define` reads."""
    parser.add_argument(
        "-D",
        dest="defines",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help=f"{meaning}: a Python literal, a dtype such as T.float16, or else a string",
    )


def parse_define(define: str, flag: str = "-D") -> tuple[str, object]:
    name, equals, value = define.partition("=")
    if not equals or not name.isidentifier():
        raise TileError(f"{flag} takes NAME=VALUE, but got {define!r}")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, _read_dtype(value)


def _read_dtype(text: str) -> object:
    """A dtype, or else `text`. A bare word that only some read as a dtype, as "half", stays."""
    package, _, name = text.rpartition(".")
    if package == "torch":
        torch = importlib.import_module(package)
        if isinstance(dtype := getattr(torch, name, None), torch.dtype):
            return dtype
    elif package == "T" or (not package and is_dtype_name(name) and DType(name) == name):
        return DType(name)
    return text
