"""Runs a configuration so that what it fails to write cannot pass for a result."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tile import _core
from tile.autotuner.isolation import find_fault
from tile.autotuner.tolerance import typical_size
from tile.kernel import JITKernel
from tile.profiler.compare import as_numbers
from tile.profiler.profiler import Outcome, Profiler, copy_inputs
from tile.tensors import as_array, dtype_name, fill_bytes, have_same_bytes, is_torch, strides_of

# Outputs start as each of these bytes in turn: NaN, -1 or true, and then zero.
_POISONS = 0xFF, 0x00
# An argument may be read before it is written, so its poison is a harmless number.
_HARMLESS = 0.75
# A change below this share of the typical one may have been rounded away by another configuration.
_FAINT = 0.1


class Rejected(Exception):
    """Why a configuration cannot be chosen."""


class Coverage(NamedTuple):
    """The elements of a tensor that a configuration left alone, and that it clearly wrote."""

    skipped: Any
    written: Any


def _is_float(tensor: Any) -> bool:
    return "float" in dtype_name(as_array(tensor))


def poison_arguments(
    kernel: JITKernel, inputs: Sequence[Any], positions: Sequence[int]
) -> list[Any] | None:
    """A copy of `inputs` whose tensors at `positions` hold one number, if any may."""
    # An integer may be a lock, which the kernel would wait on for ever.
    may_wait = "scf.while" in kernel.artifact.request.ir
    chosen = [i for i in positions if _is_float(inputs[i]) or not may_wait]
    copies = copy_inputs(inputs, chosen)
    for position in chosen:
        copies[position][...] = _HARMLESS if _is_float(inputs[position]) else 1
    return copies if chosen else None


def enliven(inputs: Sequence[Any], written: Sequence[int]) -> list[Any]:
    """`inputs`, with random floats for those that hold only zeros, which would hide any fault."""
    tensors = (i for i, x in enumerate(inputs) if i not in written and getattr(x, "ndim", 0) > 0)
    blank = [i for i in tensors if _is_float(inputs[i]) and not (as_array(inputs[i]) != 0).any()]
    copies, random = copy_inputs(inputs, blank), np.random.default_rng(0)
    for position in blank:
        tensor = copies[position]
        # An element that a stride of 0 repeats can take only one value.
        if 0 not in strides_of(tensor):
            values = random.random(tensor.shape, np.float32)
            tensor[...] = tensor.new_tensor(values) if is_torch(tensor) else values
    return copies


def run(profiler: Profiler, inputs: Sequence[Any], poison: int, timeout: float | None) -> Outcome:
    """With a `timeout`, it first makes sure that this process would survive."""
    kernel = profiler.func
    token = _core.output_hook.set(lambda output: fill_bytes(output, poison))
    try:
        # A GPU cannot be used after a fork, and its faults do not end the process.
        if timeout is not None and not kernel.target.is_gpu:
            call, copies = kernel.adapter, copy_inputs(inputs, profiler.written)
            if fault := find_fault(lambda: call(*copies), timeout):
                raise Rejected(fault)
        return Outcome(kernel, inputs, profiler.written)
    except (RuntimeError, MemoryError) as error:
        raise Rejected(f"it failed to run: {error}") from None
    finally:
        _core.output_hook.reset(token)


def _cover_output(poisoned: Any, zeroed: Any) -> Coverage:
    if have_same_bytes(poisoned, zeroed):
        return Coverage(np.zeros(zeroed.shape, bool), np.ones(zeroed.shape, bool))
    poisoned, zeroed = as_numbers(poisoned), as_numbers(zeroed)
    skipped = (zeroed == 0) & (np.isnan(poisoned) if poisoned.dtype.kind == "f" else poisoned != 0)
    return Coverage(skipped, ~skipped)


def _cover_argument(before: Any, after: Any) -> Coverage:
    before, after = as_numbers(before), as_numbers(after)
    skipped = (before == after) | (np.isnan(before) & np.isnan(after))
    if before.dtype.kind != "f":
        return Coverage(skipped, ~skipped)
    with np.errstate(all="ignore"):
        change = np.asarray(np.abs(after - before))
    return Coverage(skipped, ~skipped & ~(change < _FAINT * typical_size(change)))


class Trial:
    """The `outcomes` of a kernel on `inputs`, one for each poison. Raises `Rejected`.

    `coverage` has an entry for each output and each argument that is written, by name.
    """

    def __init__(self, profiler: Profiler, inputs: Sequence[Any], timeout: float) -> None:
        signature = profiler.func.artifact.signature
        first = run(profiler, inputs, _POISONS[0], timeout)
        self.outcomes = [first]
        if signature.outputs:
            self.outcomes.append(run(profiler, inputs, _POISONS[1], None))
        names = [signature.parameters[index].name for index in signature.outputs]
        covered = map(_cover_output, first.results, self.outcomes[-1].results)
        self.coverage = dict(zip(names, covered, strict=True))

        # The caller's tensors may hold the right values already, or zeros that stay zeros.
        runs = [(inputs, first)]
        if (poisoned := poison_arguments(profiler.func, inputs, profiler.written)) is not None:
            with suppress(Rejected):
                runs.append((poisoned, run(profiler, poisoned, _POISONS[0], timeout)))
        for i in profiler.written:
            each = [_cover_argument(before[i], after.inputs[i]) for before, after in runs]
            written = each[0].written | each[-1].written
            # Zeros over the caller's zeros, beside other results, are optional, as a mask's are.
            if (result := as_numbers(first.inputs[i])).any():
                written = written & ((result != 0) | (as_numbers(inputs[i]) != 0))
            self.coverage[signature.inputs[i].name] = Coverage(
                each[0].skipped & each[-1].skipped, written
            )
