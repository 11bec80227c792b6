"""Runs a few blocks of a program on the simulator, with made-up inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tile import sim
from tile.binary import Binary
from tile.errors import TileError
from tile.runtime.cuda import SimulatedCall
from tile.signature import Signature
from tile.sim.profile import Profile, profiling
from tile.supply import Supply, TensorSupplyType
from tile.target import Target

DEFAULT_SIZE = 512

_SAMPLED_INSTRUCTIONS = 50_000
_BLOCK_BUDGET = 5_000_000
# A sample is whole blocks. With this many, each persistent block does few tiles.
_MOST_MULTIPROCESSORS = 2**16 - 1


def choose_sizes(
    signature: Signature, given: Mapping[str, Any], default: int = DEFAULT_SIZE
) -> dict[str, Any]:
    """A value for each dynamic size and scalar parameter."""
    sizes: dict[str, Any] = dict.fromkeys(signature.size_names, default)
    for scalar in (p for p in signature.inputs if not p.is_tensor):
        is_count = scalar.dtype.endswith(("int16", "int32", "int64"))
        sizes[scalar.name] = default if is_count else 1
    if unknown := [name for name in given if name not in sizes]:
        known = ", ".join(sizes) or "none"
        raise TileError(f"no dynamic size or scalar is named {unknown[0]}; there are: {known}")
    return sizes | dict(given)


def simulate(
    binary: Binary,
    target: Target,
    kernels: Sequence[Mapping[str, Any]],
    sizes: Mapping[str, Any],
    integers: int = 1,
) -> tuple[Profile, str | None]:
    """What was counted, and why the simulation stopped early, if it did.

    Tensors of integers hold `integers`, and the others ones. Only the author's threads count as
    busy or idle, and not a producer's.
    """
    fault = None
    threads = {kernel["symbol"]: kernel["threads"] for kernel in kernels}
    is_persistent = any(kernel["persistent"] for kernel in kernels)
    with (
        sim.options(
            races="ignore",
            uninitialized="ignore",
            instruction_budget=_BLOCK_BUDGET,
            multiprocessors=_MOST_MULTIPROCESSORS if is_persistent else None,
        ),
        profiling(_SAMPLED_INSTRUCTIONS, threads) as counted,
    ):
        try:
            inputs = Supply(TensorSupplyType.One, None).inputs(binary.signature.inputs, sizes)
            for tensor in inputs:
                if isinstance(tensor, np.ndarray) and tensor.dtype.kind in "iu":
                    tensor[...] = integers
            SimulatedCall(binary, target)(tuple(inputs))
        except (TileError, MemoryError) as error:
            # The driver's code for the fault is followed by the simulator's account of it.
            fault = ": ".join(str(error).split("\n")[:2])
    return counted, fault
