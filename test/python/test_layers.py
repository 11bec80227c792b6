"""The package's dependencies point one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python/tile"

# A module or a folder imports only from the rows above its own.
LAYERS = [
    "_core errors hooks purity tensors",
    "env files formulas tracing transform",
    "askers",
    "unsupported",
    "target",
    "request signature keys",
    "binary cache language layout sim supply",
    "math runtime",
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
# The same for the modules of `tracing`.
TRACING = [
    "libraries limits liveness mentions mistakes",
    "diagnostics",
    "dtypes rewrite",
    "facts source syntax",
    "scopes",
    "expr",
    "vectors",
    "conversion launch provenance",
    "builder shapes",
    "arithmetic",
    "__init__ layouts subscripts",
    "buffers",
    "carriers edges signature",
    "bindings encodings",
    "contents",
    "doubts loans",
    "objects plain",
    "control.branches control.choices control.exits control.spaces",
    "control.launches control.loops",
    "control",
    "conditions windows",
    "statements",
    "macro program",
]
# The only imports that point up. Each is a method that TileLang's users expect on an earlier type,
# or that asks the machine, and is imported when it is called or only for its type.
CALLS_UP = {
    ("kernel", "autotuner"),
    ("kernel", "profiler"),
    ("runtime", "artifact"),
    ("target", "runtime"),
}


def list_imports(folder):
    """For each module under `folder`, those under it that it imports, and whether at its top.

    Imports inside functions count, and so do those that only a type checker runs.
    """
    package = ".".join(folder.relative_to(PACKAGE.parent).parts) + "."
    for path in folder.rglob("*.py"):
        module = ".".join(path.relative_to(folder).with_suffix("").parts)
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (prefix + alias.name for alias in node.names):
                    if name.startswith(package):
                        yield module, name.removeprefix(package), node in tree.body


def find_upward_imports(folder, layers):
    """Each import of a part whose row is not above the importer's, and whether it is at the top."""
    rows = {name: row for row, names in enumerate(layers) for name in names.split()}

    def part_of(module):
        """The longest start of a name such as `cache.key.digest` that has a row."""
        parts = [part for part in rows if f"{module}.".startswith(f"{part}.")]
        assert parts, f"give {module} a row"
        return max(parts, key=len)

    pairs = ((part_of(a), part_of(b), is_at_top) for a, b, is_at_top in list_imports(folder))
    return {(a, b, is_at_top) for a, b, is_at_top in pairs if a != b and rows[b] >= rows[a]}


def test_no_module_imports_from_a_later_layer():
    assert find_upward_imports(PACKAGE, LAYERS) == {(*pair, False) for pair in CALLS_UP}


def test_no_module_of_the_tracer_imports_a_later_one():
    assert not find_upward_imports(PACKAGE / "tracing", TRACING)
