"""Finds a function's source and surroundings, and makes a traceable function of them."""

from __future__ import annotations
import __future__

import ast
import builtins
import functools
import inspect
import itertools
import linecache
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from tile.errors import TileError
from tile.tracing.diagnostics import FRAME_VARIABLE, Location, refusal, refusal_for
from tile.tracing.dtypes import DType, is_dtype_name
from tile.tracing.rewrite import rewrite

_POSTPONED_ANNOTATIONS = __future__.annotations.compiler_flag


class Source:
    """A Python function as its author wrote it. Make it while the function is being decorated."""

    def __init__(self, function: Callable[..., Any]) -> None:
        function = inspect.unwrap(function)
        if not isinstance(function, FunctionType):
            raise refusal(f"expects a function, but got {function!r}")
        self.function = function
        self.name = function.__name__
        self.signature = inspect.signature(function)
        self.tree = _find_definition(function)
        self.file = function.__code__.co_filename
        self.location = self.locate(self.tree)
        self._parameters = {n.arg: n for n in ast.walk(self.tree.args) if isinstance(n, ast.arg)}
        self._cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        # A name that only annotations use is in no closure if they are postponed.
        self.annotation_names = _annotation_names(self.tree)
        mentioned = self.annotation_names - self._cells.keys()
        for frame in _enclosing_frames(function.__code__):
            for name in mentioned & frame.f_locals.keys():
                self._cells.setdefault(name, CellType(frame.f_locals[name]))

    @functools.cached_property
    def annotated_in_body(self) -> set[str]:
        """The names that the body gives a type but no value, unless that type is Python's own."""
        return {
            node.target.id
            for node in self.own_nodes()
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
            if node.value is None and not hasattr(builtins, getattr(node.annotation, "id", ""))
        }

    def own_nodes(self) -> Iterator[ast.AST]:
        """The body's syntax, with the decorators of nested functions but not their bodies."""
        pending: list[ast.AST] = list(self.tree.body)
        while pending:
            node = pending.pop()
            yield node
            if isinstance(node, ast.FunctionDef):
                pending += node.decorator_list
            else:
                pending += ast.iter_child_nodes(node)

    def refuse_generator(self) -> None:
        """A program's body runs once, and nothing takes what it yields."""
        if inspect.isgeneratorfunction(self.function):
            node = next(n for n in self.own_nodes() if isinstance(n, ast.Yield | ast.YieldFrom))
            message = "a kernel cannot yield; store its results in a tensor"
            raise TileError(self.locate(node).report("error", message))

    def locate(self, node: ast.stmt | ast.expr | ast.arg) -> Location:
        """Where a part of the function stands."""
        return Location(self.file, node.lineno, node.col_offset + 1)

    def locate_parameter(self, name: str) -> Location:
        """Where a parameter stands."""
        return self.locate(self._parameters[name])

    def annotation(self, name: str) -> object:
        """A parameter's annotation, evaluated even if Python postponed it. None if it has none."""
        annotation = self.function.__annotations__.get(name)
        node = self._parameters[name].annotation
        is_postponed = self.function.__code__.co_flags & _POSTPONED_ANNOTATIONS
        if node and (is_postponed or isinstance(node, ast.Constant)):
            annotation = self._evaluate(node)
        return DType(annotation) if is_dtype_name(annotation) else annotation

    def _evaluate(self, annotation: ast.expr) -> object:
        captured = {name: cell.cell_contents for name, cell in self._cells.items() if _is_set(cell)}
        text = str(annotation.value) if isinstance(annotation, ast.Constant) else None
        try:
            code = compile(text or ast.Expression(annotation), self.file, "eval", dont_inherit=True)
            return eval(code, {**self.function.__globals__, **captured})
        except TileError:
            raise
        except Exception as error:
            if isinstance(annotation, ast.Call):
                raise refusal_for(error) from error
            return text  # It only documents, as a type that is imported for type checkers does.

    def traceable(self, frame: object) -> Callable[..., Any]:
        """The rewritten function, which reports its statements to `frame`."""
        code = _compile(
            self.tree, self.file, tuple(sorted(self._cells)), _enclosing_class(self.function)
        )
        cells = {**self._cells, FRAME_VARIABLE: CellType(frame)}
        closure = tuple(cells[name] for name in code.co_freevars)
        return FunctionType(code, self.function.__globals__, self.name, None, closure)


def _enclosing_class(function: FunctionType) -> str:
    """The innermost class around a function, whose name Python puts in its `__private` names."""
    parts = function.__qualname__.split(".")
    classes = [name for name, inner in itertools.pairwise(parts) if "<locals>" not in (name, inner)]
    return classes[-1] if classes and classes[-1].isidentifier() else ""


def _is_set(cell: CellType) -> bool:
    try:
        return cell.cell_contents is cell.cell_contents
    except ValueError:
        return False


def _find_definition(function: FunctionType) -> ast.FunctionDef:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    tree = _definitions(text).get((code.co_name, code.co_firstlineno))
    if tree is None:
        raise TileError(
            f"{code.co_filename}:{code.co_firstlineno}: error: cannot read the source of "
            f"{code.co_name}; define it with `def`, in a file or a notebook"
        )
    return tree


@functools.lru_cache(maxsize=64)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """The functions of a file, by name and by the line of their first decorator."""
    try:
        nodes = _statements(ast.parse(text))
    except SyntaxError:
        return {}
    return {
        (node.name, min([node.lineno, *(d.lineno for d in node.decorator_list)])): node
        for node in nodes
        if isinstance(node, ast.FunctionDef)
    }


def _statements(root: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but several times quicker, because it skips expressions."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += (
            child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)
        )


@functools.lru_cache(maxsize=256)
def _annotation_names(tree: ast.FunctionDef) -> frozenset[str]:
    annotations = (getattr(node, "annotation", None) for node in _statements(tree))
    nodes = (node for annotation in annotations if annotation for node in ast.walk(annotation))
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name))


def _enclosing_frames(code: CodeType) -> Iterator[FrameType]:
    """The running functions and class bodies in whose text `code` stands, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name != "<module>" and _contains(frame.f_code, code):
            yield frame
        frame = frame.f_back


def _contains(outer: CodeType, code: CodeType) -> bool:
    inner = (constant for constant in outer.co_consts if isinstance(constant, CodeType))
    return outer.co_filename == code.co_filename and any(
        child is code or _contains(child, code) for child in inner
    )


@functools.lru_cache(maxsize=256)
def _compile(tree: ast.FunctionDef, file: str, captured: tuple[str, ...], owner: str) -> CodeType:
    """Compiles the rewritten function inside another, so that `captured` are free variables."""
    module = ast.parse(f"def outer({', '.join((FRAME_VARIABLE, *captured))}): pass")
    outer, function = module.body[0], rewrite(tree)
    assert isinstance(outer, ast.FunctionDef)
    # Under its own name the function would capture itself, and not what decorates it.
    function.name = "_tile_traced"
    outer.body = [function]
    if owner:
        module = ast.parse(f"class {owner}: pass")
        assert isinstance(module.body[0], ast.ClassDef)
        module.body[0].body = [outer]
    code: CodeType = compile(module, file, "exec", dont_inherit=True)
    for _ in range(3 if owner else 2):
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code.replace(co_name=tree.name)
