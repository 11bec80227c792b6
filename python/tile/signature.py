"""How to call a compiled program, as the compiler reads it from the IR."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tile import formulas
from tile.formulas import Formula
from tile.tensors import strides_of
from tile.tracing.dtypes import DType


class Parameter(NamedTuple):
    """One argument of the packed entry. A row-major tensor has no `strides`."""

    name: str
    dtype: str
    shape: list[Formula]
    strides: list[Formula]
    is_tensor: bool
    is_written: bool
    is_workspace: bool

    def __str__(self) -> str:
        if not self.is_tensor:
            return f"{self.name}: {self.dtype}"
        shape = ", ".join(map(formulas.spell, self.shape))
        strides = ", ".join(map(formulas.spell, self.strides))
        return f"{self.name}: {self.dtype}[{shape}]" + (strides and f" with strides [{strides}]")


class KernelParam(NamedTuple):
    """A parameter in TileLang's form. A scalar's shape is empty, and a dynamic size is None."""

    name: str
    dtype: DType
    shape: list[int | None]

    @classmethod
    def of(cls, parameter: Parameter) -> "KernelParam":
        shape = [size if isinstance(size, int) else None for size in parameter.shape]
        return cls(parameter.name, DType(parameter.dtype), shape)

    def torch_dtype(self) -> Any:
        return self.dtype.as_torch()

    def is_scalar(self) -> bool:
        return not self.shape

    def is_unsigned(self) -> bool:
        return self.dtype.is_unsigned

    def is_float8(self) -> bool:
        return self.dtype.is_fp8

    def is_boolean(self) -> bool:
        return self.dtype.is_bool


class Signature(NamedTuple):
    """A program's parameters, and the symbols that Tile/Runtime/ABI.h describes."""

    name: str
    parameters: list[Parameter]
    # Positions in `parameters`, in the order that they are returned.
    outputs: list[int]
    packed_entry: str
    shapes_entry: str

    @classmethod
    def read(cls, fields: Sequence[Any]) -> "Signature":
        """From nested sequences, as the compiler and JSON give them."""
        name, parameters, outputs, packed_entry, shapes_entry = fields
        return cls(name, [Parameter(*p) for p in parameters], outputs, packed_entry, shapes_entry)

    @property
    def inputs(self) -> list[Parameter]:
        """What a caller passes."""
        numbered = enumerate(self.parameters)
        return [p for index, p in numbered if not p.is_workspace and index not in self.outputs]

    @property
    def size_names(self) -> list[str]:
        """The dynamic sizes, which a call reads from its tensors."""
        every = (formula for p in self.parameters for formula in (*p.shape, *p.strides))
        found = (leaf for formula in every for leaf in formulas.leaves(formula))
        return list(dict.fromkeys(name for kind, name in found if kind == "size"))

    def output_shapes(self, inputs: Sequence[Any]) -> list[tuple[Any, ...]]:
        """The shapes that a call would return. Only the inputs' shapes and strides are read."""
        values: formulas.Values = {}
        equations: list[tuple[Formula, Any]] = []
        for parameter, given in zip(self.inputs, inputs, strict=True):
            if not parameter.is_tensor:
                values["argument", parameter.name] = given
            elif given is not None:
                equations += zip(parameter.shape, given.shape, strict=False)
                if parameter.strides:
                    equations += zip(parameter.strides, strides_of(given), strict=False)
        formulas.solve(equations, values)
        shapes = (self.parameters[index].shape for index in self.outputs)
        return [tuple(formulas.evaluate(size, values) for size in shape) for shape in shapes]
