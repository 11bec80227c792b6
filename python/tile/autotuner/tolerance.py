"""How far a configuration's results may be from the right ones."""

import re
from typing import Any

import numpy as np

from tile.autotuner.options import Options
from tile.kernel import JITKernel
from tile.profiler.compare import as_numbers, assert_close
from tile.tensors import as_array, dtype_name

# The relative error that a computation in each type may gather.
_ERRORS = {"float64": 1e-7, "float32": 1e-3, "float16": 1e-2, "bfloat16": 3e-2}
# A result in one of these may be rounded the other way, which is one step.
_STEPS = {"float8_e4m3fn": 1 / 8, "float8_e5m2": 1 / 4}
# The gap between the smallest numbers, where that is wider than float32's smallest normal one.
_GAPS = {"float16": 2.0**-24, "float8_e4m3fn": 2.0**-9, "float8_e5m2": 2.0**-16}
_IR_FLOAT = re.compile(r"[x< ](f64|f32|f16|bf16|f8E\w+)[,>)\s]")
_IR_NAMES = {"f64": "float64", "f32": "float32", "f16": "float16"}

# This share of elements may exceed the tolerance by up to `_SLACK` times, short of a gross error.
_SHARE, _SLACK, _GROSS = 0.01, 8, 0.25
# Rounding errs both ways, so the median error may be only this share of the tolerance.
_BIAS = 1 / 3
# What cancellation may leave of a value that is really zero, as a share of `atol`.
_NOISE = 1e-3
_SAMPLE = 1024


def find_working_error(kernel: JITKernel) -> float:
    """That of the narrowest float anywhere in the program, or 0 if it has only integers."""
    ir = kernel.artifact.request.ir
    names = {_IR_NAMES.get(name, "bfloat16") for name in _IR_FLOAT.findall(ir)}
    # Tensor cores keep as many bits of a float32 operand as float16 has.
    if kernel.target.is_gpu and "precision(tf32)" in ir:
        names.add("float16")
    return max((_ERRORS[name] for name in names), default=0)


def typical_size(values: Any) -> float:
    """A value counts once, so neither many zeros nor a mask of -1e30 decides it."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)].astype(np.float64))
    if sizes.size > _SAMPLE:
        sizes = np.random.default_rng(0).choice(sizes, _SAMPLE)
    return float(np.quantile(np.unique(sizes), 0.75, method="lower")) if sizes.size else 0.0


def _check_bias(name: str, ours: Any, theirs: Any, most: float) -> None:
    """Finds a fault that moves every element a little, as a sum that drops its last terms does."""
    counted = np.isfinite(ours) & np.isfinite(theirs) & (theirs != 0)
    if counted.any():
        bias = float(np.median(ours[counted].astype(np.float64) / theirs[counted])) - 1
        if abs(bias) > most:
            raise AssertionError(f"{name} is off by {bias:+.2%} in the median")


def _check_zeros(name: str, ours: Any, theirs: Any, least: float) -> None:
    """Finds elements that were left out, though they are too small for `atol` to show it."""
    lost = np.count_nonzero((ours == 0) & (np.abs(theirs) > least))
    if lost > 1 + _SHARE * ours.size:
        raise AssertionError(f"{name} has {lost} zeros where other numbers were expected")


def check(name: str, ours: Any, theirs: Any, working_error: float, options: Options) -> None:
    """Raises `AssertionError` unless they agree. What `options` sets replaces what is derived."""
    dtype, other = (dtype_name(as_array(value)) for value in (ours, theirs))
    ours, theirs = as_numbers(ours), as_numbers(theirs)
    rtol, atol, share = options.rtol, options.atol, options.max_mismatched_ratio
    if ours.dtype.kind == "f":
        if rtol is None:
            rtol = max(working_error, _STEPS.get(dtype, 0), _ERRORS.get(other, 0))
        if atol is None:
            atol = max(rtol * typical_size(theirs), _GAPS.get(dtype, 2.0**-126))
        slack = min(_SLACK, max(1, _GROSS / rtol)) if rtol else 1
        widest = rtol * slack, atol * slack
    else:
        rtol, atol = rtol or 0, atol or 0
        # A quantised float may be rounded the other way.
        is_quantised = working_error > 0 and dtype in ("int8", "uint8")
        widest = rtol, max(atol, is_quantised)
    assert_close(ours, theirs, rtol, atol, _SHARE if share is None else share, name)
    if share is None:
        assert_close(ours, theirs, *widest, name=name)
    if ours.dtype.kind == "f" and options.rtol is None and options.atol is None:
        _check_bias(name, ours, theirs, max(_BIAS * rtol, _STEPS.get(dtype, 0)))
        # Below this, a narrow float on the way may have underflowed.
        gap = _GAPS.get(dtype, _GAPS["float16"] * (working_error >= _ERRORS["float16"]))
        _check_zeros(name, ours, theirs, max(_SLACK * gap, _NOISE * atol))
