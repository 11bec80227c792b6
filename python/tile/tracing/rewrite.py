"""Rewrites a function's statements into calls on a `statements.Frame`.

Python lets a library overload operators, but not assignment or control flow. With `f` the frame:

    if x > 0:          branch = f.branch(f.read("x", x) > 0)
        y = x          if branch.then():
                           y = f.assign("y", f.read("x", x))
                       branch.end()

The new code keeps the old line numbers, so that tracebacks point into the author's file.
"""

from __future__ import annotations

import ast
import itertools
import pickle
from ast import copy_location
from collections.abc import Container

from tile.tracing.diagnostics import FRAME_VARIABLE, STATEMENT_HOOK
from tile.tracing.liveness import Liveness

# The functions that evaluate only one of their last two arguments, and their keywords in order.
_SELECTS = ("if_then_else", "Select")
_SELECT_KEYWORDS = (("cond", "condition"), ("t", "true_value"), ("f", "false_value"))

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def rewrite(original: ast.FunctionDef) -> ast.FunctionDef:
    """A traceable copy of `original`, without its decorators, annotations and defaults."""
    function: ast.FunctionDef = pickle.loads(pickle.dumps(original))  # Quicker than `deepcopy`.
    parameters = [node for node in ast.walk(function.args) if isinstance(node, ast.arg)]
    for parameter in parameters:
        parameter.annotation = None
    function.args.defaults = []
    function.args.kw_defaults = [None] * len(function.args.kwonlyargs)
    function.decorator_list, function.returns = [], None
    names = {parameter.arg for parameter in parameters}
    # What is wrong with a body that just ends is blamed on its `def`.
    body = [*function.body, copy_location(ast.Return(None), function)]
    rewriter = _Rewriter(names)
    function.body = rewriter.block(body)
    rewriter.mark_carried()
    return ast.fix_missing_locations(function)


def _as_while(node: ast.stmt) -> ast.stmt:
    """`with T.While(c):` as `while T.While(c):`, since each trip evaluates `c` again."""
    if isinstance(node, ast.With) and len(node.items) == 1 and not node.items[0].optional_vars:
        call = node.items[0].context_expr
        if isinstance(call, ast.Call) and getattr(call.func, "attr", None) == "While":
            return copy_location(ast.While(call, node.body, []), node)
    return node


def _own_names(node: ast.AST) -> set[str]:
    """The variables of a nested function, a lambda or a comprehension."""
    roots = [clause.target for clause in getattr(node, "generators", ())] or [node]
    names, shared = set(), set()
    for part in itertools.chain.from_iterable(map(ast.walk, roots)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, ast.Nonlocal | ast.Global):
            shared.update(part.names)
    return names - shared


def _counts_down(node: ast.BinOp) -> bool:
    """Whether it is spelled like `n - 2 - i`, and not like `-n - 2 - i`."""
    match node:
        case ast.BinOp(ast.BinOp(first, ast.Sub()), ast.Sub()):
            while isinstance(first, ast.BinOp):
                first = first.left
            return not isinstance(first, ast.UnaryOp)
    return False


def _stops_by_zero(loop: ast.expr) -> bool:
    """Whether it is spelled like `range(a, 0)` or `range(a, -b)`."""
    match loop:
        case ast.Call(args=[_, ast.Constant(0) | ast.UnaryOp(ast.USub()), *_]):
            return True
    return False


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _store(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _method(receiver: str, name: str, *arguments: ast.expr | str | int) -> ast.Call:
    operands = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
    return ast.Call(ast.Attribute(_load(receiver), name, ast.Load()), operands, [])


def _hook(name: str, *arguments: ast.expr | str | int) -> ast.Call:
    return _method(FRAME_VARIABLE, name, *arguments)


def _deferred(value: ast.expr) -> ast.Lambda:
    nothing = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
    return ast.Lambda(nothing, value)


def _only_if(test: ast.expr, value: ast.expr) -> ast.expr:
    return ast.IfExp(test, value, ast.Constant(None))


def _mark(statement: ast.stmt) -> ast.Call:
    return _hook(STATEMENT_HOOK, statement.lineno, statement.col_offset + 1)


class _Expressions(ast.NodeTransformer):
    """Shows the frame each use of a name, an item or an attribute. The rest is plain Python."""

    def __init__(self) -> None:
        # The names that are not the frame's here.
        self.hidden: set[str] = set()
        self.liveness = Liveness()

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return node
        self.liveness.note(node.id)
        hook = "use" if node.id in self.hidden else "read"
        return copy_location(_hook(hook, node.id, node), node)

    def visit_Subscript(self, node: ast.Subscript | ast.Attribute, is_last: bool = True) -> ast.AST:
        holder = node.value
        if isinstance(node.ctx, ast.Del):
            return self.generic_visit(node)
        if isinstance(holder, ast.Name):
            self.liveness.note(holder.id)
            hook = "enter_value" if holder.id in self.hidden else "enter"
            node.value = copy_location(_hook(hook, holder.id, holder, is_last), holder)
        elif isinstance(holder, ast.Subscript | ast.Attribute):
            self.visit_Subscript(holder, is_last=False)
            node.value = copy_location(_hook("enter_value", "", holder, is_last), holder)
        else:
            node.value = self.visit(holder)
        if isinstance(node, ast.Subscript):
            node.slice = self.visit(node.slice)
        return node

    visit_Attribute = visit_Subscript

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match node:
            case ast.Call(ast.Name("len") as function, [ast.Name(held) as holder], []) if (
                held not in self.hidden
            ):
                return copy_location(_hook("measure", function, held, holder), node)
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        self.generic_visit(node)
        keywords = zip(node.keywords, _SELECT_KEYWORDS[len(node.args) :], strict=False)
        if (
            name in _SELECTS
            and len(node.args) + len(node.keywords) == len(_SELECT_KEYWORDS)
            and not any(isinstance(argument, ast.Starred) for argument in node.args)
            and all(keyword.arg in spellings for keyword, spellings in keywords)
        ):
            hooks = iter(("guard", "guard_otherwise", "unguard"))
            node.func = copy_location(_hook("select", node.func), node.func)
            node.args = [copy_location(_hook(next(hooks), each), each) for each in node.args]
            for keyword in node.keywords:
                keyword.value = copy_location(_hook(next(hooks), keyword.value), keyword.value)
        return node

    def visit_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> ast.AST:
        arguments = node.args
        arguments.defaults = [self.visit(each) for each in arguments.defaults]
        arguments.kw_defaults = [each and self.visit(each) for each in arguments.kw_defaults]
        inner = _Expressions() if isinstance(node, ast.FunctionDef) else type(self)()
        inner.hidden = self.hidden | _own_names(node)
        if isinstance(node, ast.FunctionDef):
            node.body = [inner.visit(statement) for statement in node.body]
        else:
            node.body = inner.visit(node.body)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | list[ast.AST]:
        return self.visit_Lambda(node)

    def visit_ListComp(self, node: _Comprehension) -> ast.expr:
        # Its first iterable belongs to the scope around it.
        first, outer = self.visit(node.generators[0].iter), self.hidden
        node.generators[0].iter, self.hidden = ast.Constant(None), outer | _own_names(node)
        self.generic_visit(node)
        node.generators[0].iter, self.hidden = first, outer
        return node

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    # A pattern must keep its dotted names.
    visit_MatchValue = visit_MatchClass = visit_MatchMapping = visit_ClassDef
    visit_AsyncFunctionDef = visit_ClassDef


class _Rewriter(_Expressions):
    def __init__(self, parameters: Container[str] = ()) -> None:
        super().__init__()
        self.parameters = parameters
        self.loops: list[str] = []
        self.temporaries = 0
        # For each `if` and loop: its mark, where its uses of names lie, and whether it is a loop.
        self.compounds: list[tuple[ast.Call, range, bool]] = []

    def mark_carried(self) -> None:
        """Tells each `if` and loop which names may need a carrier."""
        for mark, span, is_loop in self.compounds:
            mark.args += map(ast.Constant, self.liveness.carried(span, is_loop=is_loop))

    def temporary(self) -> str:
        self.temporaries += 1
        return f"_tile_{self.temporaries}"

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        with self.liveness.block():
            return [part for statement in statements for part in self.statement(statement)]

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        node = _as_while(node)
        mark, start = _mark(node), self.liveness.position
        # Python blames the last line of a call that spans several, so span only the first.
        first_line = copy_location(ast.Pass(), node)
        first_line.end_lineno, first_line.end_col_offset = node.lineno, node.col_offset
        rewritten = self.visit(node)
        if isinstance(node, ast.If | ast.For | ast.While):
            span = range(start, self.liveness.position)
            self.compounds.append((mark, span, not isinstance(node, ast.If)))
        parts = rewritten if isinstance(rewritten, list) else [rewritten]
        return [copy_location(part, first_line) for part in (ast.Expr(mark), *parts)]

    def assign(self, target: ast.expr, value: ast.expr, hook: str = "assign") -> list[ast.stmt]:
        """Statements that give `value` to `target`. Names go through the frame's `hook`."""
        if isinstance(target, ast.Name):
            self.liveness.note(target.id, assigns=True)
            return [_store(target.id, _hook(hook, target.id, value))]
        if not isinstance(target, ast.Tuple | ast.List):
            return [ast.Assign([self.visit(target)], value)]
        holders: list[ast.expr] = []
        statements: list[ast.stmt] = []
        for element in target.elts:
            name = self.temporary()
            holders.append(ast.Name(name, ast.Store()))
            if isinstance(element, ast.Starred):
                holders[-1], element = ast.Starred(holders[-1], ast.Store()), element.value
            statements += self.assign(element, _load(name), hook)
        return [ast.Assign([ast.Tuple(holders, ast.Store())], _hook("unpack", value)), *statements]

    # Statements

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.AST]:
        """A nested definition is plain Python, or is rewritten by its own decorator."""
        return [
            self.visit_Lambda(node),
            _store(node.name, _hook("bind", node.name, _load(node.name))),
        ]

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.Expr(_hook("discard", self.visit(node.value)))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        value = self.visit(node.value)
        if len(node.targets) == 1:
            return self.assign(node.targets[0], value)
        name = self.temporary()
        statements = [_store(name, _hook("snapshot", value))]
        for target in node.targets:
            statements += self.assign(target, _load(name))
        return statements

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        if node.value is not None:
            return self.assign(node.target, self.visit(node.value))
        if not isinstance(node.target, ast.Name) or node.target.id not in self.parameters:
            return []
        name = node.target.id
        return [_store(name, _hook("declare", name, _load(name), self.visit(node.annotation)))]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        if not isinstance(node.target, ast.Name):
            self.generic_visit(node)
            return [node]
        name = self.temporary()
        return [
            _store(name, self.visit(copy_location(_load(node.target.id), node))),
            ast.AugAssign(ast.Name(name, ast.Store()), node.op, self.visit(node.value)),
            *self.assign(node.target, _load(name)),
        ]

    def visit_Nonlocal(self, node: ast.Nonlocal) -> list[ast.stmt]:
        return [node, *(ast.Expr(_hook("share", name, _load(name))) for name in node.names)]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        message = self.visit(node.msg) if node.msg else ast.Constant("")
        return ast.Expr(_hook("check", self.test(node.test), _deferred(message)))

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        value = self.visit(node.value) if node.value else ast.Constant(None)
        return ast.Return(_hook("finish", value))

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        branch = self.temporary()
        statements = [
            _store(branch, _hook("branch", self.test(node.test))),
            ast.If(_method(branch, "then"), self.block(node.body), []),
        ]
        if node.orelse:
            statements.append(ast.If(_method(branch, "otherwise"), self.block(node.orelse), []))
        return [*statements, ast.Expr(_method(branch, "end"))]

    def visit_With(self, node: ast.With) -> ast.stmt:
        item, *others = node.items
        name = self.temporary()
        body = self.assign(item.optional_vars, _load(name), "bind") if item.optional_vars else []
        body += self.block(
            [copy_location(ast.With(others, node.body), node)] if others else node.body
        )
        entered = ast.withitem(self.visit(item.context_expr), ast.Name(name, ast.Store()))
        return ast.With([entered], body)

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        for handler in node.handlers:
            handler.body = self.block(handler.body)
        blocks = (self.block(block) for block in (node.body, node.orelse, node.finalbody))
        node.body, node.orelse, node.finalbody = blocks
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        node.subject = self.visit(node.subject)
        for case in node.cases:
            case.body = self.block(case.body)
        return node

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        is_range = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", "") == "range"
        stays_negative = _stops_by_zero(node.iter)
        iterable = self.visit(node.iter)
        if is_range:
            iterable.func = copy_location(_hook("resolve_range", iterable.func), iterable)
        return self.loop(node, _hook("loop", iterable, stays_negative))

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        binds = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test))
        return self.loop(node, _hook("repeat", isinstance(node.test, ast.Constant), binds))

    def loop(self, node: ast.For | ast.While, trips: ast.expr) -> list[ast.stmt]:
        loop, index = self.temporary(), self.temporary()
        self.loops.append(loop)
        if isinstance(node, ast.For):
            body = self.assign(node.target, _load(index), "bind_index") + self.block(node.body)
        else:
            holds = _method(loop, "holds", self.test(node.test))
            body = [ast.Expr(_mark(node)), ast.If(holds, self.block(node.body), [])]
        self.loops.pop()
        orelse = self.block(node.orelse)
        if orelse:
            orelse.insert(0, ast.Expr(_method(loop, "check_else")))
        return [
            _store(loop, trips),
            ast.For(ast.Name(index, ast.Store()), _load(loop), body, orelse),
        ]

    def visit_Break(self, node: ast.Break | ast.Continue) -> ast.stmt:
        keyword = "break" if isinstance(node, ast.Break) else "continue"
        return ast.If(_method(self.loops[-1], "leave", keyword), [node], [])

    visit_Continue = visit_Break

    # Expressions

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        name, node.value = node.target.id, self.visit(node.value)
        if name not in self.hidden:
            self.liveness.note(name, assigns=True)
            node.value = copy_location(_hook("assign", name, node.value), node)
        return copy_location(_hook("use", name, node), node)

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            return self.visit_BoolOp(node, is_test=True)
        rewritten: ast.expr = self.visit(node)
        return rewritten

    def visit_BoolOp(self, node: ast.BoolOp, is_test: bool = False) -> ast.expr:
        kind = "and" if isinstance(node.op, ast.And) else "or"
        result, *others = map(self.test if is_test else self.visit, node.values)
        for value in others:
            # Only the last operand of an `and` can be its result and be true.
            is_truth = is_test or (kind == "and" and value is not others[-1])
            result = _logical(kind, result, value, is_truth)
        return copy_location(result, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return copy_location(_hook("negate", self.test(node.operand)), node)
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        counts_down = _counts_down(node)
        self.generic_visit(node)
        if counts_down:
            return copy_location(_hook("count_down", node.left, node.right), node)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        first = _only_if(_hook("then", self.test(node.test)), self.visit(node.body))
        second = _only_if(_hook("otherwise", first), self.visit(node.orelse))
        return copy_location(_hook("choose", second), node)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        lefts = [node.left, *(_hook("kept") for _ in node.ops[1:])]
        rights = [*(_hook("keep", each) for each in node.comparators[:-1]), node.comparators[-1]]
        *others, result = map(_comparison, lefts, node.ops, rights)
        for comparison in reversed(others):
            result = _logical("and", comparison, result, is_test=False)
        return copy_location(result, node)


def _logical(kind: str, left: ast.expr, right: ast.expr, is_test: bool) -> ast.expr:
    return _hook("logical", kind, _only_if(_hook("goes_on", kind, left), right), is_test)


def _comparison(left: ast.expr, kind: ast.cmpop, right: ast.expr) -> ast.expr:
    if not isinstance(kind, ast.In | ast.NotIn):
        return ast.Compare(left, [kind], [right])
    found = _hook("contains", left, right)
    return found if isinstance(kind, ast.In) else _hook("negate", found)
