"""Values that a command takes by name: `-D block=64`."""

import argparse
import ast

from tile.errors import TileError


def add_defines(parser: argparse.ArgumentParser, meaning: str = "a compile-time argument") -> None:
    """`-D NAME=VALUE`, which `parse_define` reads."""
    parser.add_argument(
        "-D",
        dest="defines",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help=f"{meaning}: a Python literal, or else a string",
    )


def parse_define(define: str, flag: str = "-D") -> tuple[str, object]:
    name, equals, value = define.partition("=")
    if not equals or not name.isidentifier():
        raise TileError(f"{flag} takes NAME=VALUE, but got {define!r}")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, value
