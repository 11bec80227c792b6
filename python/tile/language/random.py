"""Random numbers: Philox4x32-10, giving each thread the stream that cuRAND would."""

from __future__ import annotations

import math
from typing import NamedTuple

from tile.language.maths import cos, log, sin, sqrt
from tile.language.threads import get_block_binding, get_thread_binding, get_thread_extent
from tile.tracing import control
from tile.tracing.buffers import Buffer, Variable
from tile.tracing.builder import current
from tile.tracing.conversion import cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, FLOAT32, FLOAT64, UINT32, UINT64, DType
from tile.tracing.expr import Const, Expr

_GENERATOR = "curandStatePhilox4_32_10_t"
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_ROUNDS = 10


class _Stream(NamedTuple):
    """The variables of one thread's generator."""

    seed: Variable
    sequence: Variable
    # How many words have been drawn.
    position: Variable
    # Normal numbers come in pairs. For each float type: the second, and whether it is still unused.
    spares: dict[DType, tuple[Variable, Variable]]


def _variable(dtype: DType, name: str) -> Variable:
    """A variable that lasts as long as the launch, wherever it is asked for."""
    buffer = Buffer((), dtype, "local")
    buffer.define("tile.alloc", home=current().require_kernel("T.rng_init").scope)
    assert buffer.definition
    buffer.definition.name = f"rng_{name}"
    return Variable(buffer)


def rng_init(
    seed: object, seq: object = None, off: object = 0, generator: str = _GENERATOR
) -> None:
    """Starts this thread at word `off` of stream `seq`, by default its own index in the grid."""
    if generator != _GENERATOR:
        raise refusal(f"the generator {generator} is not supported; there is {_GENERATOR}")
    state = current().require_kernel("T.rng_init").state
    if "rng" not in state:
        words = (_variable(UINT64, name) for name in ("seed", "sequence", "position"))
        spares = {
            t: (_variable(t, "spare"), _variable(BOOL, "has_spare")) for t in (FLOAT32, FLOAT64)
        }
        state["rng"] = _Stream._make((*words, spares))
    if seq is None:
        seq = get_thread_binding() + get_block_binding() * get_thread_extent()
    stream = _stream()
    stream.seed.store(seed)
    stream.sequence.store(seq)
    stream.position.store(off)
    for spare, has_spare in stream.spares.values():
        spare.store(0)
        has_spare.store(False)


def _stream() -> _Stream:
    stream: _Stream | None = current().require_kernel("a random number").state.get("rng")
    if stream is None:
        raise refusal("a random number needs an earlier T.rng_init in its kernel")
    return stream


def _halves(wide: Expr) -> tuple[Expr, Expr]:
    return cast(wide, UINT32), cast(wide >> 32, UINT32)


def rng_rand() -> Expr:
    """The next 32 random bits of this thread's stream."""
    return control.if_chosen(_word)


def _word() -> Expr:
    stream = _stream()
    position = stream.position.update("add", 1)
    a, b, c, d = *_halves(position >> 2), *_halves(stream.sequence)
    key = _halves(stream.seed)
    for _ in range(_ROUNDS):
        low0, high0 = _halves(cast(a, UINT64) * Const(_MULTIPLIERS[0], UINT64))
        low1, high1 = _halves(cast(c, UINT64) * Const(_MULTIPLIERS[1], UINT64))
        a, b, c, d = high1 ^ b ^ key[0], low1, high0 ^ d ^ key[1], low0
        key = key[0] + Const(_KEY_STEPS[0], UINT32), key[1] + Const(_KEY_STEPS[1], UINT32)
    # Masks choose the word, since a branch would repeat the rounds in each arm.
    is_first, is_low = (position & 1) == 0, (position & 2) == 0
    masks = [cast(-cast(test, DType("int32")), UINT32) for test in (is_first, is_low)]
    low, high = b ^ (a ^ b) & masks[0], d ^ (c ^ d) & masks[0]
    return high ^ (low ^ high) & masks[1]


def _uniform(dtype: DType) -> Expr:
    """In (0, 1], with all the digits that `dtype` has."""
    if dtype == FLOAT32:
        return cast(_word(), dtype) * 2.0**-32 + 2.0**-33
    low, high = (cast(_word(), UINT64) for _ in range(2))
    return cast(low ^ high << 21, dtype) * 2.0**-53 + 2.0**-54


def _normal(dtype: DType) -> Expr:
    """By Box and Muller's method."""
    builder = current()
    spare, has_spare = _stream().spares[dtype]
    result = _variable(dtype, "normal")
    result.store(spare)
    with control.when(~has_spare):
        radius = builder.evaluate(sqrt(-2 * log(_uniform(dtype))))
        angle = builder.evaluate(_uniform(dtype) * (2 * math.pi))
        result.store(radius * sin(angle))
        spare.store(radius * cos(angle))
    has_spare.store(~has_spare)
    return builder.evaluate(result)


def rng_rand_float(bit: int = 32, dist: str = "uniform") -> Expr:
    """A float of `bit` bits: "uniform" in (0, 1], or standard "normal"."""
    if bit not in (32, 64) or dist not in ("uniform", "normal"):
        raise refusal('bit must be 32 or 64, and dist "uniform" or "normal"')
    if dist == "normal":
        return control.if_chosen(lambda: _normal(DType(f"float{bit}")))
    if bit == 32:
        return control.if_chosen(lambda: _uniform(FLOAT32))
    return (cast(rng_rand(), FLOAT64) + 1) * 2.0**-32
