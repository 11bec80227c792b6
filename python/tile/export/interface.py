"""One operator's C functions, and the tables behind them."""

import hashlib
import json
from collections.abc import Sequence

from tile.errors import TileValueError
from tile.export import build_files, rules
from tile.export.operators import Variant
from tile.export.program import Parameter, Program, to_json
from tile.export.syntax import Names, dlpack_dtype, listed, quote, scalar_type, scalar_value

SUFFIXES = ("", "GetWorkspaceSize", "InferShape", "InferDtype", "Executor")
# What a DLTensor and a TileValue take in an executor.
_TENSOR_WORDS, _SCALAR_WORDS = 6, 2


def _array(element: str, items: Sequence[str]) -> str:
    return f"({element}[]){{{', '.join(items)}}}" if items else "NULL"


def _outline(program: Program) -> list[str]:
    """What all variants must agree on."""
    return [
        f"{p.name}: {p.dtype if p.role == 'scalar' else f'{p.role} of rank {len(p.shape)}'}"
        for p in program.given
    ]


class Interface:
    def __init__(self, name: str, variants: Sequence[Variant], programs: Sequence[Program]) -> None:
        self.name = name
        self.programs = programs
        self._variants = list(zip(variants, programs, strict=True))
        self._table = f"TILE_{name}_operator"
        self._check_agreement()
        names = Names(["workspace_size", "executor", "given", f"{name}Executor"])
        self._parameters = [(p, names.claim(p.name)) for p in programs[0].given]

    def _check_agreement(self) -> None:
        first = _outline(self.programs[0])
        outputs: dict[tuple[str, ...], list[str]] = {}
        for number, program in enumerate(self.programs):
            if _outline(program) != first:
                raise TileValueError(
                    f"the variants of {self.name} must have the same parameters, but variant 0 has "
                    f"{first} and variant {number} has {_outline(program)}"
                )
            dtypes = [str(p.dtype) for p in program.given if p.role == "output"]
            inputs = tuple(p.dtype for p in program.given if p.is_input)
            if outputs.setdefault(inputs, dtypes) != dtypes:
                raise TileValueError(
                    f"the inputs' dtypes must decide those of {self.name}'s outputs, but its "
                    f"variants give both {outputs[inputs]} and {dtypes}"
                )

    def prototype(self) -> dict[str, object]:
        def merge(values: Sequence[object]) -> object:
            return values[0] if all(value == values[0] for value in values) else None

        def describe(forms: Sequence[Parameter]) -> dict[str, object]:
            """What `forms` agree on, and null elsewhere."""
            first = forms[0]
            entry = {
                "name": first.name,
                "role": first.role,
                "dtype": merge([p.dtype for p in forms]),
            }
            if first.role != "scalar":
                shapes = zip(*(map(to_json, p.shape) for p in forms), strict=True)
                entry["shape"] = [merge(sizes) for sizes in shapes]
            if any(p.strides for p in forms):
                entry["strides"] = merge([list(map(to_json, p.strides)) for p in forms])
            return entry

        columns = zip(*(program.given for program in self.programs), strict=True)
        variants = [
            {
                "target": str(program.target),
                "when": variant.when,
                "tuned_for": variant.tuned_for
                and {name: list(map(int, shape)) for name, shape in variant.tuned_for.items()},
                "parameters": [describe([p]) for p in program.parameters],
            }
            for variant, program in self._variants
        ]
        parameters = [describe(column) for column in columns]
        return {"name": self.name, "parameters": parameters, "variants": variants}

    def _signatures(self) -> dict[str, list[str]]:
        plan, shapes, dtypes = [], [], []
        for parameter, name in self._parameters:
            is_scalar = parameter.role == "scalar"
            plan.append(
                f"{scalar_type(parameter.dtype)} {name}" if is_scalar else f"const DLTensor *{name}"
            )
            if parameter.role != "output":
                shapes.append(plan[-1])
            if parameter.is_input:
                dtypes.append(f"DLDataType {name}")
        for parameter, name in self._parameters:
            if parameter.role == "output":
                shapes.append(f"int64_t *{name}")
                dtypes.append(f"DLDataType *{name}")
        executor = f"{self.name}Executor"
        return {
            "InferShape": shapes or ["void"],
            "InferDtype": dtypes or ["void"],
            "GetWorkspaceSize": [*plan, "size_t *workspace_size", f"{executor} *executor"],
            "": [
                "void *workspace",
                "size_t workspace_size",
                f"{executor} executor",
                "void *stream",
            ],
        }

    def declarations(self) -> str:
        lines = [f"// {self.name}"]
        words = 1
        for position, (parameter, name) in enumerate(self._parameters):
            dtypes = " or ".join(dict.fromkeys(p.given[position].dtype for p in self.programs))
            rank = len(parameter.shape)
            is_scalar = parameter.role == "scalar"
            lines.append(
                f"//   {name}: {parameter.role}, {dtypes}" + f", rank {rank}" * (not is_scalar)
            )
            words += _SCALAR_WORDS if is_scalar else _TENSOR_WORDS + 2 * rank
        lines.append(
            f"\ntypedef struct {{\n  int32_t variant;\n  int64_t state[{words}];\n"
            f"}} {self.name}Executor;\n"
        )
        for suffix, parameters in self._signatures().items():
            lines.append(listed(f"TILE_API TileStatus {self.name}{suffix}(", parameters, ");"))
        return "\n".join(lines)

    def _define_variant(self, variant: Variant, program: Program) -> tuple[list[str], str]:
        """What the variant needs, and its entry in the operator's table."""
        symbol = program.symbol
        lines = build_files.declare_entries(program)
        fields = [f".count = {len(program.parameters)}", f".run = __tvm_ffi_{symbol}"]
        fields += [f".{entry} = {symbol}_{entry}" for entry in ("check", "shapes")]
        if program.parameters:
            lines.append(f"static const TileParameter {symbol}_parameters[] = {{")
            for p in program.parameters:
                role, rank = f"TILE_{p.role.upper()}", str(len(p.shape))
                lines.append(
                    listed("    {", [quote(p.name), role, dlpack_dtype(p.dtype), rank], "},")
                )
            lines.append("};")
            fields.append(f".parameters = {symbol}_parameters")

        def add_function(result: str, field: str, expression: str) -> None:
            lines.append(f"static {result} {symbol}_{field}(const TileValue *given) {{")
            lines.append(
                "  (void)given;\n" * ("given" not in expression) + f"  return {expression};\n}}"
            )
            fields.append(f".{field} = {symbol}_{field}")

        if variant.when is not None:
            add_function("bool", "rule", rules.rule_to_c(variant.when, program))
            fields.append(f".rule_text = {quote(variant.when)}")
        if variant.tuned_for is not None:
            add_function("double", "distance", rules.distance_to_c(variant.tuned_for, program))
        if program.target.is_gpu:
            fields.append(f".program = &{symbol}_program")
        if program.features:
            fields.append(f".suits_cpu = {symbol}_suits_cpu")
        return lines, listed("    {", fields, "},")

    def _bodies(self) -> dict[str, list[str]]:
        def given(has_outputs: bool) -> str:
            values = [
                scalar_value(p.dtype, name)
                if p.role == "scalar"
                else f"TileTensorValue({name if has_outputs or p.is_input else 'NULL'})"
                for p, name in self._parameters
            ]
            return listed("  TileValue given[] = {", values or ["{0}"], "};")

        def call(function: str, *arguments: str) -> str:
            return listed(f"  return {function}(", [f"&{self._table}", *arguments], ");")

        inputs = [name for p, name in self._parameters if p.is_input]
        outputs = [name for p, name in self._parameters if p.role == "output"]
        executor = (
            f"executor ? {part} : NULL" for part in ("&executor->variant", "executor->state")
        )
        state = ("executor.variant", "executor.state")
        return {
            "InferShape": [
                given(False),
                call("TileInferShapes", "given", _array("int64_t *", outputs)),
            ],
            "InferDtype": [
                call(
                    "TileInferDtypes", _array("DLDataType", inputs), _array("DLDataType *", outputs)
                )
            ],
            "GetWorkspaceSize": [
                given(True),
                call("TilePlan", "given", "workspace_size", *executor),
            ],
            "": [call("TileExecute", *state, "workspace", "workspace_size", "stream")],
        }

    def definitions(self) -> str:
        defined = [self._define_variant(*pair) for pair in self._variants]
        parts = ["\n".join(lines) for lines, _ in defined]
        entries = "\n".join(entry for _, entry in defined)
        parts.append(f"static const TileVariant TILE_{self.name}_variants[] = {{\n{entries}\n}};")
        digest = hashlib.sha256(json.dumps(self.prototype()).encode()).hexdigest()
        fields = [quote(self.name), f"0x1{digest[:14]}", f"TILE_{self.name}_variants"]
        opening = f"static const TileOperator {self._table} = {{"
        parts.append(listed(opening, [*fields, str(len(defined))], "};"))
        bodies = self._bodies()
        for suffix, parameters in self._signatures().items():
            opening = listed(f"TileStatus {self.name}{suffix}(", parameters, ") {")
            parts.append("\n".join([opening, *bodies[suffix], "}"]))
        return "\n\n".join(parts)
