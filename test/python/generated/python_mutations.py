"""Seeded edits to the kernels in a Python file.

`slip` makes the mistakes that people make. `vary` changes what a kernel computes or how it is
tuned, but no index and nothing that starts a tile, so that the kernel still has one meaning.
"""

import ast
import copy

import tile.language as T
from tile import TileError

DTYPES = [
    *("bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "int4"),
    *("float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float4_e2m1fn"),
]
NUMBERS = [0, 1, -1, 2, 3, 7, 33, 100, 1025, 2**16, 2**31 - 1, 2**31, 2**40, 2**63, 0.5, 1e39]
ODDITIES = ["None", "True", "'text'", "()", "[]", "{}", "(1, 2)", "T", "T.copy", "...", "1j"]
RUN_TIME = ["T.get_thread_binding()", "T.get_block_binding()", "T.dynamic('d')", "T.rng_rand()"]
STATEMENTS = [
    *("break", "continue", "return", "return {0}", "yield {0}", "del {0}", "assert {0}"),
    *("T.sync_threads()", "T.sync_grid()", "T.thread_return()", "T.print({0})", "{0} = {1}"),
    *("{0} += {1}", "{0}[{1}] = {2}", "{0}[:] = {1}", "{0}, {1} = {2}"),
    *("{0} = T.{name}({1})", "T.{name}({0}, {1})", "T.{name}({0}, {1}, {2})"),
]
WRAPPERS = [
    *("if {0}:", "if {0} < {1}:", "if T.get_thread_binding() < 32:", "while {0}:", "with {0}:"),
    *("if T.get_thread_binding() % 3:", "for _ in {0}:", "for _ in range({0}):"),
    *("for _ in T.Parallel(3):", "for _ in T.unroll(3):", "for _ in T.Pipelined(3, num_stages=2):"),
    "with T.Kernel(1):",
]
OPERATORS = ast.operator.__subclasses__()
FAMILIES = [
    ["alloc_shared", "alloc_fragment", "alloc_local"],
    ["Parallel", "Pipelined", "serial", "unroll", "vectorized", "grid"],
    ["reduce_sum", "reduce_max", "reduce_min", "reduce_absmax", "reduce_bitor", "cumsum", "copy"],
    ["atomic_add", "atomic_max", "atomic_or", "copy", "transpose", "fill"],
    DTYPES,
]


def expression(text):
    return ast.parse(text, mode="eval").body


def is_language(node, *names):
    return (
        isinstance(node, ast.Attribute)
        and getattr(node.value, "id", "") == "T"
        and (not names or node.attr in names)
    )


def kernels(tree):
    return [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.decorator_list]


def places(roots, kind):
    """Each node of `kind` under `roots`, with a function that puts another in its place."""
    found = []
    for parent in (node for root in roots for node in ast.walk(root)):
        for field, value in ast.iter_fields(parent):
            owner = value if isinstance(value, list) else vars(parent)
            for key, node in enumerate(value) if owner is value else [(field, value)]:
                if isinstance(node, kind) and field != "decorator_list":
                    found.append((node, lambda new, o=owner, k=key: o.__setitem__(k, new)))
    return found


class Editor:
    def __init__(self, text, rng):
        self.tree, self.rng, self.pick = ast.parse(text), rng, rng.choice
        self.roots = kernels(self.tree)
        self.names = [n.id for n, _ in places(self.roots, ast.Name) if n.id != "T"]

    def node(self, kind, test=lambda node: True, roots=None):
        """Raises IndexError if there is none."""
        return self.pick([p for p in places(roots or self.roots, kind) if test(p[0])])

    def statement(self):
        blocks = [n.body for root in self.roots for n in ast.walk(root) if hasattr(n, "body")]
        return self.pick([(b, i) for b in blocks if isinstance(b, list) for i in range(len(b))])

    def fill(self, template):
        return template.format(*self.rng.sample(self.names, 3), name=self.pick(T.__all__))

    def any_value(self):
        if self.rng.random() < 0.3:
            return copy.deepcopy(self.node(ast.expr)[0])
        return expression(str(self.pick(self.pick([NUMBERS, ODDITIES, RUN_TIME, self.names]))))

    def replace_value(self):
        self.node(ast.expr, lambda n: getattr(n, "id", "") != "T")[1](self.any_value())

    def replace_number(self):
        number = self.node(ast.Constant, lambda n: isinstance(n.value, int))[0]
        number.value = self.pick([*NUMBERS, number.value + 1, number.value * 3])

    def replace_name(self):
        self.node(ast.Name, lambda n: n.id != "T")[0].id = self.pick(self.names)

    def replace_operator(self):
        self.node(ast.operator)[1](self.pick(OPERATORS)())

    def replace_function(self):
        self.node(ast.Attribute, is_language)[0].attr = self.pick(T.__all__)

    def replace_relative(self):
        family = self.pick(FAMILIES)
        self.node(ast.Attribute, lambda n: is_language(n, *family))[0].attr = self.pick(family)

    def edit_list(self):
        node = self.node(ast.Call | ast.Tuple)[0]
        items = node.args if isinstance(node, ast.Call) else node.elts
        at = self.rng.randint(0, len(items))
        items[at : at + self.pick([0, 1])] = self.pick([[], [self.any_value()]])

    def add_keyword(self):
        call = self.node(ast.Call, lambda n: is_language(n.func))[0]
        code = getattr(T, call.func.attr).__code__
        name = self.pick(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        call.keywords = [k for k in call.keywords if k.arg != name]
        call.keywords.append(ast.keyword(name, self.any_value()))

    def drop_statement(self):
        block, at = self.statement()
        block[at] = ast.Pass()

    def copy_statement(self):
        (source, start), (block, at) = self.statement(), self.statement()
        block.insert(at, copy.deepcopy(source[start]))

    def add_statement(self):
        block, at = self.statement()
        block.insert(at + 1, ast.parse(self.fill(self.pick(STATEMENTS))).body[0])

    def wrap_statement(self):
        block, at = self.statement()
        wrapper = ast.parse(self.fill(self.pick(WRAPPERS)) + " pass").body[0]
        wrapper.body, block[at] = [block[at]], wrapper

    def vary_value(self):
        """Adds to, or bounds, what is stored in an element."""

        def is_store(node):
            return isinstance(getattr(node, "targets", [None])[0] or node.target, ast.Subscript)

        store = self.node(ast.Assign | ast.AugAssign, is_store)[0]
        form = self.pick(["({}) + 1", "({}) * 2", "T.abs({})", "T.max({}, 1)", "T.min({}, 2)"])
        store.value = expression(form.format(ast.unparse(store.value)))

    def vary_stages(self):
        option = self.node(ast.keyword, lambda n: n.arg == "num_stages")[0]
        option.value = ast.Constant(self.rng.randint(0, 5))

    def vary_threads(self):
        if "get_thread" in ast.unparse(self.tree):
            raise IndexError
        option = self.node(ast.keyword, lambda n: n.arg == "threads")[0]
        option.value = ast.Constant(self.pick([1, 32, 48, 64, 96, 256]))

    def vary_scope(self):
        scopes = ["alloc_shared", "alloc_fragment"]
        name = self.node(ast.Attribute, lambda n: is_language(n, *scopes))[0]
        name.attr = scopes[name.attr == scopes[0]]

    def vary_repeats(self):
        def is_collective(node):
            call = node.iter if isinstance(node, ast.For) else node.value
            return is_language(getattr(call, "func", None), "Parallel", "gemm", "copy", "cumsum")

        node, replace = self.node(ast.For | ast.Expr, is_collective)
        loop = ast.parse(f"for _ in T.{self.pick(['serial', 'unroll'])}(2): pass").body[0]
        loop.body = [node]
        replace(loop)


def edit(text, rng, edits, count):
    while True:
        editor = Editor(text, rng)
        try:
            for change in rng.choices(edits, k=count):
                change(editor)
            result = ast.unparse(ast.fix_missing_locations(editor.tree))
            compile(result, "", "exec")
        except (IndexError, AttributeError, SyntaxError, TileError):
            continue  # The edit found no place, or Python itself refuses the result.
        return result


def slip(text, rng):
    prefixes = ("replace_", "edit_", "add_", "drop_", "copy_", "wrap_")
    edits = [change for name, change in vars(Editor).items() if name.startswith(prefixes)]
    return edit(text, rng, edits, rng.choice([1, 1, 2]))


def vary(text, rng):
    edits = [change for name, change in vars(Editor).items() if name.startswith("vary_")]
    return edit(text, rng, edits, rng.randint(1, 3))
