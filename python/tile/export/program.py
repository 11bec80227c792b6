"""One program compiled for export, and its sizes in C and in JSON."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from tile import _core, env, formulas
from tile.artifact import CompiledArtifact
from tile.errors import TileValueError
from tile.formulas import Formula
from tile.request import Request
from tile.signature import Signature
from tile.target import Target, TargetLike, parse_target
from tile.tracing.dtypes import DType

Role: TypeAlias = Literal["scalar", "input", "inout", "output", "workspace"]

_INFIX = {"addi": "+", "subi": "-", "muli": "*", "andi": "&", "ori": "|", "xori": "^", "shli": "<<"}
_INFIX |= {"eq": "==", "ne": "!=", "slt": "<", "sle": "<=", "sgt": ">", "sge": ">="}
_C_OPERATIONS = {
    **{name: f"({{}} {sign} {{}})" for name, sign in _INFIX.items()},
    **dict.fromkeys(("shrsi", "shrui"), "({} >> {})"),
    **dict.fromkeys(("floordivsi", "divui"), "TileFloorDiv({}, {})"),
    **dict.fromkeys(("ceildivsi", "ceildivui"), "(-TileFloorDiv(-({}), {}))"),
    **dict.fromkeys(("minsi", "minui"), "TileMin({}, {})"),
    **dict.fromkeys(("maxsi", "maxui"), "TileMax({}, {})"),
    **dict.fromkeys(("mod", "remui"), "TileMod({}, {})"),
    "divsi": "({1} ? {0} / {1} : 0)",
    "remsi": "({1} ? {0} % {1} : 0)",
    "select": "({} ? {} : {})",
}


class Parameter(NamedTuple):
    name: str
    role: Role
    dtype: DType
    shape: list[Formula]
    # Empty for a row-major tensor.
    strides: list[Formula]

    @property
    def is_input(self) -> bool:
        return self.role in ("input", "inout")


def size_name(formula: Formula) -> str | None:
    """The name of a dynamic size that stands alone."""
    return None if isinstance(formula, int) or formula[0] != "size" else str(formula[1])


def to_json(formula: Formula) -> int | str:
    return formula if isinstance(formula, int) else formulas.spell(formula)


def to_c(formula: Formula, names: Mapping[tuple[str, str], str]) -> str:
    """`names` spells each leaf, such as ("size", "n")."""
    if isinstance(formula, int):
        return str(formula)
    if formula[0] in ("size", "argument"):
        return names[formula[0], formula[1]]
    if formula[0] not in _C_OPERATIONS:
        raise TileValueError("a size is too involved for a direct call; export a --package instead")
    return _C_OPERATIONS[formula[0]].format(*(to_c(operand, names) for operand in formula[1:]))


def _source_target(target: TargetLike) -> Target:
    parsed = parse_target(target)
    if parsed is None or parsed.kind not in ("c", "cuda"):
        raise TileValueError(f"an export holds source, so its target is c or cuda, not {target}")
    return parsed.with_arch()


def find_name(request: Request, target: TargetLike) -> str:
    """The author's name for the program."""
    compilation = _core.Compilation(
        request.ir, *_source_target(target), assume_aligned=True, verify_each=env.verify_each()
    )
    return Signature.read(compilation.signature()).name


class Program:
    """Its symbols start with `symbol`, and its messages with `name`."""

    def __init__(self, request: Request, target: TargetLike, symbol: str, name: str) -> None:
        self.symbol, self.name, self.target = symbol, name, _source_target(target)
        ir = _core.prepare_export(request.ir, symbol, name)
        artifact = CompiledArtifact(request._replace(ir=ir, assume_aligned=False), self.target)
        # Those of a CPU, which the export tests for.
        self.features = [] if self.target.is_gpu else artifact.lower().features()
        self.kernel_source, self.host_source = artifact.kernel_source, artifact.host_source

        signature = artifact.signature
        self.sizes = signature.size_names
        self.parameters = []
        for position, p in enumerate(signature.parameters):
            role: Role = "inout" if p.is_written else "input" if p.is_tensor else "scalar"
            if p.is_workspace or position in signature.outputs:
                role = "workspace" if p.is_workspace else "output"
            self.parameters.append(Parameter(p.name, role, DType(p.dtype), p.shape, p.strides))
        self.given = [p for p in self.parameters if p.role != "workspace"]
