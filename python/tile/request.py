"""What a caller asks the compiler for, reduced to what decides the code."""

import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tile.errors import TileError, TileValueError
from tile.target import Target, TargetLike, parse_target, read_features
from tile.tracing.program import IMPORTED_SOURCES, PrimFunc

# The file of ops whose IR gives them no location.
IR_FILE = "<ir>"

Program: TypeAlias = PrimFunc | str
OutIdx: TypeAlias = int | Sequence[int] | None
PassConfigs: TypeAlias = Mapping[Any, Any] | None
CompileFlags: TypeAlias = str | Sequence[str] | None

_OUT_IDX = "tilelang_out_idx"
# The features of sm_90a that each of TileLang's switches turns off.
_DISABLED_BY = {
    "tl.disable_tma_lower": ("tma", "tma-store"),
    "tl.disable_warp_specialized": ("specialize",),
    "tl.disable_wgmma": ("wgmma",),
}

#: Names such features directly, as a target's `disable` does.
DISABLE = "tile.disable"


class Request(NamedTuple):
    ir: str
    line_directives: bool = False
    compile_flags: tuple[str, ...] = ()
    out_idx: tuple[int, ...] = ()
    # As JSON.
    pass_configs: str = "{}"
    # Whether a GPU's entry refuses misaligned tensors, and so needs no second set of kernels.
    assume_aligned: bool = True

    def restrict(self, target: Target) -> Target:
        """`target`, less the features that `pass_configs` turn off."""
        if not target.is_gpu:
            return target
        configs = json.loads(self.pass_configs)
        return target.without(read_features(configs.get(DISABLE, ""))).without(
            name for key, names in _DISABLED_BY.items() if configs.get(key) for name in names
        )


def _positions(out_idx: OutIdx, count: int) -> list[int]:
    """`out_idx` as distinct, non-negative positions among `count` parameters."""
    if out_idx is None:
        return []
    try:
        given = [
            operator.index(i) for i in (out_idx if isinstance(out_idx, Sequence) else [out_idx])
        ]
    except TypeError:
        raise TileValueError(f"out_idx must be an int or a list of them: {out_idx!r}") from None
    for index in given:
        if not -count <= index < count:
            raise TileValueError(f"out_idx {index} is out of range for {count} parameters")
    positions = [index % count for index in given]
    if len(set(positions)) < len(positions):
        raise TileValueError(f"out_idx {given} names a parameter twice")
    return positions


def _configs(configs: PassConfigs) -> dict[str, Any]:
    """Keys are strings, or members of `PassConfigKey`."""
    return {str(getattr(key, "value", key)): value for key, value in (configs or {}).items()}


def _flags(flags: CompileFlags) -> list[str]:
    return " ".join([flags] if isinstance(flags, str) else flags or []).split()


def with_outputs(func: PrimFunc, out_idx: OutIdx) -> PrimFunc:
    """The function that is compiled: `func`, or a copy that has `out_idx` as an attribute."""
    count = len(func.params)
    outputs = _positions(out_idx, count)
    if not outputs:
        return func
    if count > len(func.input_names):
        raise TileValueError("out_idx cannot be combined with T.empty, which names the outputs")
    if _positions(func.attrs.get(_OUT_IDX, outputs), count) != outputs:
        raise TileValueError(f"out_idx {out_idx} differs from the function's own {_OUT_IDX}")
    return func.with_attr(_OUT_IDX, list(out_idx) if isinstance(out_idx, Sequence) else [out_idx])


def _sources_in(flags: Sequence[str]) -> list[str]:
    """What `-D` and `-include` put before CUDA source. A header's text goes into the IR."""

    def values(option: str) -> Iterator[str]:
        for word, following in zip(flags, [*flags[1:], ""], strict=True):
            if word.startswith(option):
                yield word.removeprefix(option) or following

    sources = []
    for definition in values("-D"):
        name, has_value, value = definition.partition("=")
        sources.append(f"#define {name} {value if has_value else 1}")
    for header in values("-include"):
        paths = [Path(folder, header) for folder in (".", *values("-I"))]
        found = next((path for path in paths if path.is_file()), None)
        # One that is not found may be CUDA's own.
        sources.append(found.read_text(errors="replace") if found else f"#include <{header}>")
    return sources


def make_request(
    func: Program,
    out_idx: OutIdx = None,
    pass_configs: PassConfigs = None,
    compile_flags: CompileFlags = None,
    target: TargetLike | None = None,
) -> Request:
    """Merges the caller's options with those annotated in `func`, which they override.

    `target` is the one that the caller named, if any.
    """
    if not isinstance(func, PrimFunc | str):
        hint = "; call its get_tir()" if hasattr(func, "get_tir") else ""
        raise TileError(f"expected a prim_func or tile IR, but got {type(func).__name__}{hint}")
    attrs = {} if isinstance(func, str) else func.attrs
    configs = _configs(attrs.get("tilelang_pass_configs")) | _configs(pass_configs)
    flags = (*_flags(attrs.get("tilelang_compile_flags")), *_flags(compile_flags))
    fast_math = bool(configs.get("tl.enable_fast_math")) or any(
        flag.lstrip("-") == "use_fast_math"
        for flag in (*flags, *_flags(configs.get("tl.device_compile_flags")))
    )

    if isinstance(func, str):
        if out_idx is not None or fast_math:
            raise TileValueError("tile IR states its own outputs and maths, as attributes")
        ir, outputs = func, []
    else:
        func = with_outputs(func, out_idx)
        outputs = _positions(func.attrs.get(_OUT_IDX), len(func.params))
        # A `T.empty` tensor is a result already.
        selected = [index for index in outputs if index < len(func.input_names)]
        if flags and func.calls_foreign_code:
            sources = (*_sources_in(flags), *func.attrs.get(IMPORTED_SOURCES, ()))
            func = func.with_attr(IMPORTED_SOURCES, sources)
        named = None if target is None else parse_target(target)
        ir = func.mlir(selected or None, fast_math, for_cpu=bool(named and not named.is_gpu))
    # An object's text may hold its address, which differs between processes.
    spelled = json.dumps(dict(sorted(configs.items())), skipkeys=True, default=lambda _: "...")
    return Request(ir, bool(configs.get("tl.emit_line_directives")), flags, tuple(outputs), spelled)
