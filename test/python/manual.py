"""Runs the examples on a page of the manual. CONTRIBUTING.md describes the kinds of block."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path


def pattern_of_line(line, names):
    """`names` has the values that earlier lines bound, and gains those that this one binds."""
    parts = []
    for token in re.split(r"(\.\.\.|%\w+|\s+)", line):
        if re.fullmatch(r"%c\d+", token):
            parts.append(rf"{token}_\w+")
        elif token.startswith("%") and len(token) > 1:
            group = f"value_{token[1:]}"
            parts.append(f"(?P={group})" if token in names else f"(?P<{group}>%[\\w#-]+)")
            parts.append(r"(?!\w)")
            names.add(token)
        else:
            parts.append(".*?" if token == "..." else " +" if token.isspace() else re.escape(token))
    return f"^ *{''.join(parts)} *\n"


def first_mismatch(excerpt, output):
    """The first line of `excerpt` that `output` lacks at that place, or None."""
    kept = (line for line in output.splitlines() if line.strip() and "arith.constant" not in line)
    lines = "".join(f"{line.expandtabs()}\n" for line in kept)
    pattern, names = "", set()
    for line in filter(None, map(str.strip, excerpt.splitlines())):
        pattern += r"(?:.*\n)*?" if line == "..." else pattern_of_line(line, names)
        if not re.search(pattern, lines, re.MULTILINE):
            return line
    return None


class Reader:
    """Does what a page says, in `folder`."""

    def __init__(self, folder):
        self.folder, self.functions, self.program, self.examples = folder, "", "", 0

    def check(self, command, excerpt):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", self.functions + command],
            cwd=self.folder,
            env={**os.environ, "PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, f"`{command}` failed:\n{done.stdout}"
        line = first_mismatch(excerpt, done.stdout)
        assert line is None, f"`{command}` does not print `{line}` there:\n{done.stdout}"
        self.examples += 1

    def read_block(self, language, text):
        first, _, rest = text.partition("\n")
        if language == "python":
            self.program += f"{text}\n"
            self.examples += 1
        elif language == "sh" and "() {" in first:
            self.functions += text
        elif language == "mlir" and first.startswith("// $ "):
            self.check(first.removeprefix("// $ "), rest)
        elif language == "mlir" and re.fullmatch(r"// \w+\.mlir", first):
            (self.folder / first.removeprefix("// ")).write_text(text)
        elif language == "console":
            for command, excerpt in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", text):
                self.check(command, excerpt)

    def read(self, page):
        for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text()):
            self.read_block(language, text)
        (self.folder / "page.py").write_text(self.program)
        runpy.run_path(str(self.folder / "page.py"))
