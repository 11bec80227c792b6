"""Traces a function's body into a `PrimFunc`, which prints it as tile IR."""

from __future__ import annotations

import contextlib
import copy
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from tile import _core
from tile.errors import TileError
from tile.tracing import syntax
from tile.tracing.buffers import Buffer
from tile.tracing.builder import Builder
from tile.tracing.diagnostics import Location, refusal_for, upholding_refusals
from tile.tracing.doubts import Doubts
from tile.tracing.dtypes import DType
from tile.tracing.expr import Value
from tile.tracing.loans import Loans
from tile.tracing.scopes import Operation
from tile.tracing.signature import Constants, ConstantsFound, Parameter, Signature, TensorType
from tile.tracing.source import Source
from tile.tracing.statements import Frame

# The key in `attrs` of the CUDA sources that the author asked to include.
IMPORTED_SOURCES = "pragma_import_c"


class PrimFunc:
    """A traced program.

    `params` holds its parameters and then its `T.empty` tensors. Each has a `name` and a `dtype`,
    and tensors a `shape`.
    """

    def __init__(self, source: Source, builder: Builder, results: Sequence[Buffer]) -> None:
        signature = builder.state(Signature)
        self.location = source.location
        self._inputs = [
            (p.declared, p.location) for p in signature.parameters if p.declared is not None
        ]
        self._results = results
        self._counts_unnamed_threads_at = builder.counts_unnamed_threads_at
        self.params: list[Buffer | Value] = [*(p for p, _ in self._inputs), *signature.outputs]
        self.buffer_map = {param: param for param in self.params if isinstance(param, Buffer)}
        self._operations = [*builder.prologue.operations, *builder.function.operations]
        self._open_launches = builder.open_launches
        self.attrs: dict[str, Any] = {"global_symbol": source.name, **builder.attrs}
        if results:
            outputs = signature.outputs
            self.attrs["tilelang_out_idx"] = [outputs.index(r) - len(outputs) for r in results]

    @property
    def name(self) -> str:
        """What the program's symbols are named after."""
        return str(self.attrs["global_symbol"])

    @property
    def body(self) -> str:
        """The operations of the function."""
        return "".join(f"{operation}\n" for operation in self._operations)

    @property
    def input_names(self) -> list[str]:
        """The names of the parameters that the author declared."""
        return [param.name for param, _ in self._inputs]

    def with_attr(self, key: str, value: object) -> PrimFunc:
        """A copy with one attribute set."""
        other = copy.copy(self)
        other.attrs = {**self.attrs, key: value}
        return other

    def mlir(
        self, out_idx: Sequence[int] | None = None, fast_math: bool = False, for_cpu: bool = False
    ) -> str:
        """The program as IR with locations. `out_idx` holds the positions of the results.

        A program that is `for_cpu` may not depend on a number of threads that it has not named.
        """
        if for_cpu and (location := self._counts_unnamed_threads_at):
            message = "this counts the threads, which the launch leaves open; name them there"
            raise TileError(location.report("error", message))
        checked = self._open_launches if for_cpu else []
        body = "".join(
            f"{operation.spell('tile.any_threads') if operation in checked else operation}\n"
            for operation in self._operations
        )
        positions = {index: position for position, index in enumerate(out_idx or ())}
        for param, location in (self._inputs[index] for index in positions):
            if not isinstance(param, Buffer):
                message = f"out_idx selects {param.name}, which is not a tensor"
                raise TileError(location.report("error", message))
        arguments = ", ".join(
            _argument(param, location, positions.get(index))
            for index, (param, location) in enumerate(self._inputs)
        )
        types = ", ".join(result.type for result in self._results)
        values = ", ".join(result.ssa for result in self._results)
        end = Operation(f"return {values} : {types}" if values else "return", self.location)
        attributes = "tile.program, tile.fast_math" if fast_math else "tile.program"
        function = (
            f"func.func @{syntax.string(self.name)}({arguments}) -> ({types}) "
            f"attributes {{{attributes}}} {{\n{body}{end}\n}}"
        )
        text = f"{Operation(function, self.location)}\n"
        sources = self.attrs.get(IMPORTED_SOURCES)
        if not (sources and self.calls_foreign_code):
            return text
        source = syntax.string("\n".join(sources))
        return f"module attributes {{tile.source = {source}}} {{\n{text}}}\n"

    @property
    def calls_foreign_code(self) -> bool:
        """Whether it calls a function that only CUDA source can define."""
        return "tile.call_extern " in self.body

    def script(self) -> str:
        """The program as readable IR, which `tile-opt` reads."""
        return str(_core.print_ir(self.mlir()))

    __str__ = script

    def show(self) -> None:
        """Prints `script()`."""
        print(self.script())

    def __repr__(self) -> str:
        return f"<PrimFunc {self.name}({', '.join(param.name for param in self.params)})>"


def _argument(param: Buffer | Value, location: Location, position: int | None) -> str:
    attributes = []
    if not param.name.isascii():
        attributes.append(f"tile.name = {syntax.string(param.name)}")
    if position is not None:
        attributes.append(f"tile.result = {position}")
    if isinstance(param, Value) and param.dtype.is_unsigned:
        attributes.append("tile.unsigned")
    spelled = param.type if isinstance(param, Buffer) else param.dtype.mlir
    name = syntax.location(location, param.name)
    return f"{param.ssa}: {spelled} {{{', '.join(attributes)}}} {name}"


class _Trace(Builder):
    """A builder, with what it needs from the modules that come after it."""

    @property
    def is_provisional(self) -> bool:
        return self.state(Signature).is_provisional

    def storing_to_variables(self) -> contextlib.AbstractContextManager[None]:
        return self.state(Loans).suspended()


def trace(
    source: Source,
    annotations: Mapping[str, object],
    compile_time: Mapping[str, object],
    constants: Constants | None = None,
) -> PrimFunc:
    """Traces a body whose run-time parameters have `annotations`, and the rest these values."""
    source.refuse_generator()

    def attempt(doubts: Doubts) -> PrimFunc | TileError:
        builder = _Trace(source.location, Signature(constants), doubts)
        try:
            with builder.activate(), upholding_refusals():
                return _trace_body(source, builder, annotations, compile_time)
        except TileError as error:
            return error
        except Exception as error:
            restated = refusal_for(error)
            restated.__cause__ = error
            return restated
        finally:
            doubts.undo([])

    outcome = None
    while outcome is None:
        with contextlib.suppress(ConstantsFound):
            outcome = attempt(doubts := Doubts())
    last = doubts
    for trial in doubts.trials():
        last.withdraw()
        last, expected, outcome = trial, _text(outcome), attempt(trial)
        if doubts.refusal and _text(outcome) != expected:
            outcome = doubts.refusal
            break
    if isinstance(outcome, TileError):
        last.withdraw()
        raise outcome
    return outcome


def _text(outcome: PrimFunc | TileError) -> str:
    return outcome.body if isinstance(outcome, PrimFunc) else str(outcome)


def _trace_body(
    source: Source,
    builder: Builder,
    annotations: Mapping[str, object],
    compile_time: Mapping[str, object],
) -> PrimFunc:
    signature = builder.state(Signature)
    arguments: dict[str, Any] = dict(compile_time)
    for name, annotation in annotations.items():
        builder.location = source.locate_parameter(name)
        parameter = arguments[name] = Parameter(name, builder.location)
        signature.parameters.append(parameter)
        if isinstance(annotation, TensorType | DType):
            arguments[name] = signature.declare(parameter, annotation)

    call = inspect.BoundArguments(source.signature, arguments)
    frame = Frame(source, signature.results)
    for name, value in arguments.items():
        frame.adopt(name, value)
    results = source.traceable(frame)(*call.args, **call.kwargs)
    builder.close(builder.function)
    return PrimFunc(source, builder, results)
