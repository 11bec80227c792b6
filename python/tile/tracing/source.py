"""Finds a function's source and surroundings, and makes a traceable function of them."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import functools
import inspect
import itertools
import linecache
import os
import sys
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from tile.errors import TileError
from tile.tracing.diagnostics import FRAME_VARIABLE, Location, refusal, refusal_for
from tile.tracing.dtypes import DType, is_dtype_name
from tile.tracing.mentions import Path, mentions, nested_code
from tile.tracing.rewrite import rewrite

_POSTPONED_ANNOTATIONS = __future__.annotations.compiler_flag
_STARTED = time.time()

# By a code object's address, the text of its file when a kernel in it was first decorated. A
# later edit then cannot reach the kernels that a running process has yet to define.
_texts: dict[int, tuple[str, object]] = {}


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
        self.code = function.__code__
        self._text = _texts[id(self.code)][0]
        self.file = function.__code__.co_filename
        self.location = self.locate(self.tree)
        self._parameters = {n.arg: n for n in ast.walk(self.tree.args) if isinstance(n, ast.arg)}
        self.cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        # A name that only annotations use is in no closure if they are postponed.
        mentioned = {path[0] for path, _ in _annotation_paths(self.tree)} - self.cells.keys()
        for frame in enclosing_frames(function.__code__):
            for name in mentioned.intersection(frame.f_locals):
                self.cells.setdefault(name, CellType(frame.f_locals[name]))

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
        captured = {name: cell.cell_contents for name, cell in self.cells.items() if _is_set(cell)}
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
        captured = tuple(sorted(self.cells.keys() - {FRAME_VARIABLE}))
        code = _compile(self.tree, self.file, captured, _enclosing_class(self.function))
        _keep_text(code, self._text)
        cells = {**self.cells, FRAME_VARIABLE: CellType(frame)}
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
    if id(code) not in _texts:
        linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if _may_be_edited(function) and code not in _compiled(text):
            raise TileError(
                f"{code.co_filename}:{code.co_firstlineno}: error: the file has changed since "
                f"{code.co_name} was imported; reload its module or restart the process"
            )
        _keep_text(code, text)
        for frame in _running_frames():
            if _contains(frame.f_code, code):
                _keep_text(frame.f_code, text)
    text = _texts[id(code)][0] if id(code) in _texts else ""
    tree = _definitions(text).get((code.co_name, code.co_firstlineno))
    if tree is None:
        raise TileError(
            f"{code.co_filename}:{code.co_firstlineno}: error: cannot read the source of "
            f"{code.co_name}; define it with `def`, in a file or a notebook"
        )
    return tree


def _keep_text(outer: CodeType, text: str) -> None:
    """Ties `outer` and the code inside it to `text`, for as long as each lives."""
    for code in nested_code(outer):
        if text and id(code) not in _texts:
            forget = functools.partial(_texts.pop, id(code))
            _texts[id(code)] = text, weakref.ref(code, forget)


def _may_be_edited(function: FunctionType) -> bool:
    """Whether code that differs from its file's shows an edit, and not an import hook's work."""
    file = function.__code__.co_filename
    # Code that `exec` or a notebook ran may have been compiled in parts, or with other flags.
    if function.__globals__.get("__file__") != file:
        return False
    try:
        changed = os.stat(file).st_ctime
    except (OSError, ValueError):
        return False
    return changed > _STARTED or type(function.__globals__.get("__loader__")) is SourceFileLoader


@functools.lru_cache(maxsize=8)
def _compiled(text: str) -> frozenset[CodeType]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return frozenset(nested_code(compile(text, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return frozenset()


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


@functools.lru_cache(maxsize=4096)
def _annotation_paths(tree: ast.AST) -> tuple[tuple[Path, bool], ...]:
    """What the annotations under `tree` read, and for each whether it is part of a call."""
    found: list[tuple[Path, bool]] = []
    for node in _statements(tree):
        if annotation := getattr(node, "annotation", None):
            is_quoted = isinstance(annotation, ast.Constant)
            text = str(annotation.value) if is_quoted else ast.unparse(annotation)
            with contextlib.suppress(SyntaxError, ValueError):
                read = mentions(compile(text, "<annotation>", "eval", dont_inherit=True))
                found += ((path, "(" in text) for path in read.globals + read.locals)
    return tuple(dict.fromkeys(found))


def annotation_paths(function: FunctionType | Source) -> Iterator[tuple[Path, bool]]:
    """What tracing may read for annotations, which Python leaves out of a function's code."""
    if isinstance(function, Source):
        # Those of its parameters were evaluated when it was decorated.
        for statement in function.tree.body:
            yield from _annotation_paths(statement)
    elif str(function.__globals__.get("__name__")).split(".")[0] not in sys.stdlib_module_names:
        with contextlib.suppress(TileError):  # Without its source, it cannot be traced either.
            yield from _annotation_paths(_find_definition(function))


def _running_frames() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(sys._getframe()))


def enclosing_frames(code: CodeType) -> Iterator[FrameType]:
    """The running functions and class bodies in whose text `code` stands, innermost first."""
    frames = (frame for frame in _running_frames() if frame.f_code.co_name != "<module>")
    return (frame for frame in frames if _contains(frame.f_code, code))


def _contains(outer: CodeType, code: CodeType) -> bool:
    is_near = outer is not code and outer.co_filename == code.co_filename
    return is_near and any(inner is code for inner in nested_code(outer))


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
