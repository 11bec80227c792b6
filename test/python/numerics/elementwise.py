"""Runs single ops of tile IR over arrays, on each kind of code."""

import ml_dtypes
import numpy as np
import pytest
from cpu_levels import AVX2, AVX512, runnable

import tile

TYPES = {
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}

# A block of one element gives scalar code.
CPUS = [
    pytest.param((f"{target} cpu={cpu}", block), id=f"{target}-{cpu}-{block}")
    for target in ("llvm", "c")
    for cpu, block in (("native", 256), ("generic", 256), ("generic", 1))
]
# Where the native code is AVX-512, AVX2 would otherwise go untested.
if runnable(AVX512):
    CPUS.append(pytest.param((f"llvm cpu={AVX2}", 256), id=f"llvm-{AVX2}-256"))
# sm_89 converts 8-bit floats in hardware.
GPUS = [
    pytest.param((f"{target} arch={arch}", 256), id=f"{target}-{arch}")
    for target in ("nvvm", "cuda")
    for arch in ("sm_80", "sm_89")
]
on_every_cpu = pytest.mark.parametrize("machine", CPUS)
on_every_machine = pytest.mark.parametrize("machine", CPUS + GPUS)


def evaluate(machine, inputs, ops, attributes=""):
    """Applies each op to the inputs, which it calls %x and %y. One program holds them all.

    `ops` maps a key to the op's result type and its text. The text may be several ops, separated
    by semicolons, of which each can use the result before it as %_.
    """
    target, block = machine
    size = len(inputs[0])
    buffers, body, outputs = [], [], {}

    for name, array in zip("xy", inputs, strict=False):
        buffer = f"memref<{size}x{NAMES[array.dtype]}>"
        buffers.append(f"%in_{name}: {buffer}")
        body.append(f"%{name} = tile.load %in_{name}[%i] : {buffer}")
    for index, (key, (result_type, text)) in enumerate(ops.items()):
        result = ""
        for step, op in enumerate(text.split(";")):
            previous, result = result, f"%r{index}_{step}"
            body.append(f"{result} = {op.replace('%_', previous)}")
        buffer = f"memref<{size}x{result_type}>"
        buffers.append(f"%out{index}: {buffer}")
        body.append(f"tile.store {result}, %out{index}[%i] : {buffer}")
        outputs[key] = np.zeros(size, TYPES[result_type])

    lines = "\n".join(body)
    program = f"""
        func.func @apply({", ".join(buffers)}) attributes {{{attributes}}} {{
          tile.kernel (%b) in ({-(-size // block)}) threads({min(block, 32)}) {{
            tile.parallel (%lane) in ({block}) {{
              %block = arith.constant {block} : i32
              %start = arith.muli %b, %block overflow<nsw> : i32
              %i = arith.addi %start, %lane overflow<nsw> : i32
              {lines}
            }}
          }}
          return
        }}"""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_SIMULATE", "1")
        tile.compile(program, target=target)(*inputs, *outputs.values())
    return outputs


def bits_of(array):
    return array.view(f"uint{8 * array.itemsize}")


def all_values(type_name):
    """Every bit pattern of an 8-bit or 16-bit type."""
    dtype = np.dtype(TYPES[type_name])
    return np.arange(256**dtype.itemsize).astype(f"uint{8 * dtype.itemsize}").view(dtype)


def random_bits(rng, type_name, count):
    """Values with every bit pattern equally likely, and so every exponent."""
    dtype = np.dtype(TYPES[type_name])
    return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def assert_same(label, actual, expected, *inputs):
    """The same bits, except that any NaN matches any other."""
    expected = np.asarray(expected).astype(actual.dtype)
    same = (bits_of(actual) == bits_of(expected)) | ((actual != actual) & (expected != expected))
    at = np.argmin(same)
    arguments = [array[at] for array in inputs]
    assert same.all(), f"{label} of {arguments} is {actual[at]!r}, not {expected[at]!r}"
