"""Finds the programs in a folder, and reads the plan that says how to run them."""

import ast
import configparser
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tile.errors import TileError
from tile.unsupported import replacement_for_hardware

_LANGUAGE_MODULES = ("tilelang.language", "tilelang.cuda.language", "tile.language")
_KEYS = ("args", "call", "keywords", "absent", "expect", "reject", "skip")


class Program(NamedTuple):
    """A file that launches kernels. The fields from `args` on are the plan's."""

    path: Path
    name: str
    # Why it is not counted, if it is not.
    excluded: str
    args: list[str]
    call: str
    keywords: str
    absent: list[str]
    expect: str
    reject: str


def read_plan(path: Path | None) -> configparser.ConfigParser:
    plan = configparser.ConfigParser(interpolation=None, delimiters="=", comment_prefixes="#")
    try:
        plan.read_string(path.read_text(encoding="utf-8-sig") if path else "", str(path))
    except (OSError, UnicodeError, configparser.Error) as error:
        raise TileError(f"cannot read the plan: {error}") from None
    for name, section in plan.items():
        for key in section.keys() - _KEYS:
            raise TileError(f"{path}: [{name}] has the key {key}; there are {', '.join(_KEYS)}")
    return plan


def _language_names(tree: ast.Module) -> tuple[set[str], str]:
    """The names that a file takes from the language, and the module that it takes them from."""
    aliases = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (prefix + alias.name).startswith("tile") and alias.name.endswith("language"):
                    aliases[alias.asname or alias.name] = prefix + alias.name
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    names = {node.attr for node in attributes if ast.unparse(node.value) in aliases}
    return names, next(iter(aliases.values()), "")


def find_programs(folder: Path, plan: configparser.ConfigParser) -> Iterator[Program]:
    for path in sorted(folder.rglob("*.py")):
        name = path.relative_to(folder).as_posix()
        try:
            names, module = _language_names(ast.parse(path.read_bytes()))
        except (SyntaxError, ValueError):
            # Running it will report what is wrong.
            names, module = (
                {"Kernel"} if b"Kernel(" in path.read_bytes() else set(),
                "tile.language",
            )
        if not any(used.endswith("Kernel") for used in names):
            continue
        entry = plan[name] if name in plan else plan[plan.default_section]
        excluded = entry.get("skip", "")
        if module not in _LANGUAGE_MODULES:
            excluded = "is written for another vendor's hardware"
        elif any(map(replacement_for_hardware, names)):
            excluded = "needs names for explicit hardware"
        texts = {key: entry.get(key, "") for key in ("call", "keywords", "expect", "reject")}
        arguments, absent = shlex.split(entry.get("args", "")), entry.get("absent", "").split()
        yield Program(path, name, excluded, arguments, absent=absent, **texts)
