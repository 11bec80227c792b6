"""Spells names, text, types and calls in C. A user's text enters C only through this module."""

import re
import textwrap
from collections.abc import Iterable

from tile import _core
from tile.tracing.dtypes import DType

# What our headers, and the system headers that a caller may include first, already mean.
_TAKEN = frozenset({"DIR", "FILE", "I", "RegisterCustomOps", "complex", "noreturn", "size_t"})
_OUR_PREFIX = re.compile(r"(Tile|k?DL)[A-Z]")
_DLPACK_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "bool": 6}
_FLOAT8_CODES = {"float8_e4m3fn": 10, "float8_e5m2": 12, "float8_e8m0fnu": 14}


class Names:
    """Hands out identifiers that differ from each other and from `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_TAKEN, *taken}

    def claim(self, name: str) -> str:
        identifier = _core.make_identifier(name)
        if _OUR_PREFIX.match(identifier):
            identifier += "_"
        while identifier in self._taken:
            identifier += "_"
        self._taken.add(identifier)
        return identifier


def quote(text: str) -> str:
    """A string literal. A question mark is escaped because two could start a trigraph."""
    plain = (32 <= byte < 127 and chr(byte) not in '"\\?' for byte in text.encode())
    pairs = zip(text.encode(), plain, strict=True)
    return '"' + "".join(chr(byte) if ok else f"\\{byte:03o}" for byte, ok in pairs) + '"'


def dlpack_dtype(dtype: DType) -> str:
    """The initialiser of a DLDataType."""
    code = _FLOAT8_CODES.get(dtype) or _DLPACK_CODES[dtype.rstrip("0123456789")]
    return f"{{{code}, {dtype.bits}, 1}}"


def element_type(dtype: DType) -> str:
    """`void` for the floats that C lacks."""
    if dtype.is_float:
        return {"float32": "float", "float64": "double"}.get(dtype, "void")
    return "bool" if dtype.is_bool else f"{dtype}_t"


def scalar_type(dtype: DType) -> str:
    return element_type(dtype).replace("void", "float")


def scalar_value(dtype: DType, name: str) -> str:
    """A scalar as a TileValue."""
    kind = "Real" if dtype.is_float else "Unsigned" if dtype == "uint64" else "Integer"
    return f"Tile{kind}({name})"


def listed(opening: str, items: Iterable[str], closing: str) -> str:
    """Items between commas, in lines that break only between them."""
    text = ", ".join(item.replace(" ", "\0") for item in items)
    indent = " " * (len(opening) - len(opening.lstrip()) + 4)
    whole = opening.replace(" ", "\0") + text + closing.replace(" ", "\0")
    lines = textwrap.wrap(
        whole, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")


def header(guard: str, comment: str, includes: Iterable[str], declarations: str) -> str:
    """A header for both C and C++."""
    included = "\n".join(f"#include {name}" for name in includes)
    return f"""{comment}

#ifndef {guard}
#define {guard}

{included}

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}

#ifdef __cplusplus
}}
#endif

#endif
"""
