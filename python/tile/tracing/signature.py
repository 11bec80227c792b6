"""The parameters and results of the function being traced, and its `T.const` sizes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from tile.tensors import strides_of
from tile.tracing import syntax
from tile.tracing.buffers import Buffer
from tile.tracing.builder import current
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import Location, missing_values, refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Symbol, Value
from tile.tracing.shapes import Size, as_shape, dynamic_sizes, format_shape


class TensorType:
    """What `T.Tensor(...)` says about a parameter."""

    def __init__(self, shape: object, dtype: object, strides: object = None) -> None:
        self.shape = as_shape(shape)
        self.dtype = DType(dtype)
        self.strides = None if strides is None else as_shape(strides)
        if self.strides is not None and len(self.strides) != len(self.shape):
            raise refusal(f"expects a stride for each dimension of {format_shape(self.shape)}")


class Parameter:
    """A run-time parameter. It stands in for its argument until its type is declared."""

    def __init__(self, name: str, location: Location) -> None:
        self.name = name
        self.location = location
        self.declared: Buffer | Value | None = None

    def __repr__(self) -> str:
        return f"the parameter {self.name}, which has no type yet"

    def __getitem__(self, key: object) -> Any:
        raise refusal(f"declare `{self.name}: T.Tensor(shape, dtype)` before indexing it")

    def __setitem__(self, key: object, value: object) -> None:
        self[key]


class Measure(NamedTuple):
    """Where a `T.const` is read from: a size or a stride of an argument."""

    parameter: str
    dim: int
    is_stride: bool
    # How many elements each of the argument's stands for.
    scale: int = 1

    def read(self, argument: Any) -> int:
        """The size, or the stride in elements, of a NumPy array or a torch tensor."""
        if not self.is_stride:
            return int(argument.shape[self.dim]) * self.scale
        return int(strides_of(argument)[self.dim]) * self.scale


class ConstantsFound(BaseException):
    """Ends a trace that has learnt its `T.const` values, so that the next can use them."""


class Constants:
    """The `T.const` values of an eager function: those given, and those its arguments show."""

    def __init__(self, given: Mapping[str, object], arguments: Mapping[str, object]) -> None:
        self.values = dict(given)
        self.arguments = arguments
        self.measures: list[Measure] = []
        self.asked: set[str] = set()
        self.unknown: list[Symbol] = []

    def get(self, name: str, dtype: DType) -> Size:
        """A constant's value, or a symbol that will show where in the shapes it stands."""
        self.asked.add(name)
        if name in self.values:
            return as_static(self.values[name], name)
        self.unknown.append(Symbol(name, dtype))
        return self.unknown[-1]

    def learn(self, name: str, buffer: Buffer) -> None:
        """Reads from the argument `name` the constants that stand alone in its type."""
        argument = self.arguments.get(name)
        if not self.unknown or argument is None:
            return
        shape = getattr(argument, "shape", None)
        if shape is None or len(shape) != len(buffer.shape):
            found = f"has rank {len(shape)}" if shape is not None else f"is {argument!r:.40}"
            raise refusal(f"{name} must be a tensor of rank {len(buffer.shape)}, but {found}")
        for is_stride, sizes in ((False, buffer.shape), (True, buffer.strides)):
            for dim, size in enumerate(sizes):
                if isinstance(size, Symbol) and any(size is other for other in self.unknown):
                    self.unknown = [other for other in self.unknown if other is not size]
                    # Two elements share a byte, which halves the last size and the other strides.
                    is_packed = buffer.dtype.is_sub_byte and (dim == len(sizes) - 1) != is_stride
                    self.measures.append(Measure(name, dim, is_stride, 2 if is_packed else 1))
                    self.values[size.name] = self.measures[-1].read(argument)
        if not self.unknown:
            raise ConstantsFound

    def check_found(self) -> None:
        """Refuses if one still has no value."""
        if self.unknown:
            names = [symbol.name for symbol in self.unknown]
            raise missing_values(
                f"the T.const {names[0]} has no value: it must stand alone as a size or stride "
                f"of a tensor argument, or be passed as {names[0]}=...",
                names,
            )


class Signature:
    """What a function takes and returns."""

    def __init__(self, constants: Constants | None) -> None:
        self.constants = constants
        self.parameters: list[Parameter] = []
        self.outputs: list[Buffer] = []

    def declare(self, parameter: Parameter, annotation: TensorType | DType) -> Buffer | Value:
        """Gives a parameter its type."""
        builder = current()
        if parameter.declared is not None:
            raise refusal(f"the parameter {parameter.name} already has a type")
        parameter.location = builder.location
        if isinstance(annotation, DType):
            parameter.declared = builder.argument(annotation, builder.function)
            parameter.declared.name = parameter.name
            return parameter.declared

        buffer = Buffer(annotation.shape, annotation.dtype, "global", annotation.strides)
        buffer.name, buffer.ssa = parameter.name, builder.new_name()
        parameter.declared = buffer
        if self.constants:
            self.constants.learn(parameter.name, buffer)
        with builder.within(builder.function):
            sizes = builder.evaluate_all(dynamic_sizes(buffer.shape))
            strides = builder.evaluate_all(dynamic_sizes(annotation.strides or ()))
            if sizes or strides:
                clauses = syntax.clause("sizes", sizes) + syntax.clause("strides", strides)
                builder.emit(f"tile.bind {buffer.ssa}{clauses} : {buffer.type}")
        return buffer

    @property
    def is_provisional(self) -> bool:
        """Whether this trace only looks for the values of `T.const`s, and another will follow."""
        return bool(self.constants and self.constants.unknown)

    def check_constants_found(self) -> None:
        """Refuses to go on while a `T.const` has no value."""
        if self.constants:
            self.constants.check_found()

    def results(self, returned: Any) -> list[Buffer]:
        """Checks that a body returned its `T.empty` tensors, each once, and nothing else."""
        self.check_constants_found()
        values = returned if isinstance(returned, tuple | list) else [returned]
        results = [] if returned is None else list(values)
        for result in results:
            if not any(result is output for output in self.outputs):
                raise refusal(f"only tensors from T.empty can be returned, but got {result!r}")
        for output in self.outputs:
            if results.count(output) != 1:
                raise refusal(f"each tensor from T.empty must be returned once, but not {output!r}")
        return results
