"""The package's dependencies point one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python/tile"

# A module or a folder imports only from the rows above its own.
LAYERS = [
    "_core errors math purity tensors transform",
    "env files formulas tracing",
    "target",
    "request signature unsupported keys",
    "binary cache language layout sim supply",
    "runtime",
    "cache.key",
    "artifact",
    "kernel",
    "compiler dispatch profiler",
    "jit",
    "autotuner explain forms no_gpu torch_ops",
    "compat export",
    "scripts",
    "conformance",
    "tools __init__",
]
ROW = {name: row for row, names in enumerate(LAYERS) for name in names.split()}


def part_of(module):
    """The longest start of a name such as `cache.key.digest` that has a row."""
    parts = [part for part in ROW if f"{module}.".startswith(f"{part}.")]
    assert parts, f"give {module} a row in LAYERS"
    return max(parts, key=len)


def imported_parts(path):
    """Of the imports that run when the file does. One inside a function may close a loop."""
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            yield from (part_of(name[5:]) for name in names if name.startswith("tile."))


def test_no_module_imports_from_a_later_layer():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        part = part_of(".".join(path.relative_to(PACKAGE).with_suffix("").parts))
        wrong += [(path, p) for p in imported_parts(path) if p != part and ROW[p] >= ROW[part]]
    assert not wrong
