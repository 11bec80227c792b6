"""Generated text in which each line knows the author's line that it came from."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_LINE_DIRECTIVE = re.compile(r'#line (\d+)(?: "(.*)")?$')
_PTX_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"(.*)"', re.MULTILINE)
_PTX_LOC = re.compile(r"\s*\.loc\s+(\d+)\s+(\d+)")
_PTX_ENTRY = re.compile(r"\.entry\s+([\w$]+)")
_GENERATED = "<generated>"


class Place(NamedTuple):
    file: str
    line: int

    @classmethod
    def read(cls, pair: Sequence[Any] | None) -> "Place | None":
        return cls(*pair) if pair else None


class Line(NamedTuple):
    text: str
    place: Place | None


class Listing(NamedTuple):
    title: str
    lines: list[Line]


class Remark(NamedTuple):
    """Something that the compiler decided or the simulator saw. A slow one costs speed."""

    place: Place | None
    topic: str
    message: str
    is_slow: bool


def _unescape(quoted: str) -> str:
    """Reads a file name from a C or PTX string, where an escape stands for one byte."""
    text = quoted.replace(r"\?", "?").encode()
    return os.fsdecode(codecs.decode(text, "unicode_escape").encode("latin-1"))


def list_ir(title: str, printed: Mapping[str, Any]) -> Listing:
    pairs = zip(printed["text"].rstrip().split("\n"), printed["places"], strict=False)
    return Listing(title, [Line(text, Place.read(place)) for text, place in pairs])


def list_source(title: str, source: str) -> Listing:
    """C or CUDA, whose `#line` directives are taken out."""
    lines: list[Line] = []
    file, number, is_continued = _GENERATED, 0, False
    for text in source.rstrip().split("\n"):
        if directive := _LINE_DIRECTIVE.match(text):
            number, is_continued = int(directive[1]), False
            file = file if directive[2] is None else _unescape(directive[2])
            continue
        code = text.strip()
        place = None if file == _GENERATED or not code.strip("}") else Place(file, number)
        lines.append(Line(text, lines[-1].place if is_continued else place))
        is_continued = bool(code) and not code.startswith(("#", "//")) and code[-1] not in ";{}"
        number += 1
    return Listing(title, lines)


class PtxLine(NamedTuple):
    text: str
    place: Place | None
    kernel: str


def read_ptx(ptx: str, sources: Iterable[str]) -> list[PtxLine]:
    """Every line, so that the simulator's line numbers count from 1 in the result."""
    # PTX cannot hold a quote, so the compiler replaced it.
    originals = {file.replace('"', "'"): file for file in sources}
    names = {number: _unescape(name) for number, name in _PTX_FILE.findall(ptx)}
    files = {number: originals.get(name, name) for number, name in names.items()}
    lines: list[PtxLine] = []
    place, kernel = None, ""
    for text in ptx.split("\n"):
        if location := _PTX_LOC.match(text):
            # Line 0 marks code that was merged from several lines.
            number = int(location[2])
            place = Place(files[location[1]], number) if number else None
        elif entry := _PTX_ENTRY.search(text):
            place, kernel = None, entry[1]
        elif text.startswith("}"):
            place = None
        lines.append(PtxLine(text, place, kernel))
    return lines


def list_ptx(title: str, lines: Sequence[PtxLine]) -> Listing:
    noise = ("//", ".loc", ".file", ".section", "$L__tmp", "$L__func")
    kept = (
        line for line in lines if line.text.strip() and not line.text.lstrip().startswith(noise)
    )
    return Listing(title, [Line(line.text.expandtabs(2), line.place) for line in kept])
