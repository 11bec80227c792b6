"""Every combiner at every type, most of which no machine has an instruction for."""

import numpy as np
import pytest
from elementwise import TYPES, assert_same

import tile

UNSIGNED = {f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)}
COMBINERS = {"add": np.add, "min": np.fmin, "max": np.fmax, "exchange": lambda old, x: x}
FOR_FLOATS = {"minimum": np.minimum, "maximum": np.maximum}
FOR_INTEGERS = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
LANES = 32


@pytest.mark.parametrize("target", ["llvm", "c", "nvvm", "cuda"])
@pytest.mark.parametrize(
    "names", [("i8", "ui8", "i16", "ui16"), ("i32", "ui32", "i64"), ("f16", "bf16", "f32", "f64")]
)
def test_neighbours_are_updated_at_once(target, names, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    rng = np.random.default_rng(0)
    parameters, body, arrays, expected = [], [], [], []
    for name in names:
        dtype = np.dtype({**TYPES, **UNSIGNED}[name])
        combiners = COMBINERS | (FOR_INTEGERS if "i" in name else FOR_FLOATS)
        cells, x = (rng.integers(-99, 99, (len(combiners), LANES)).astype(dtype) for _ in "ab")
        if "i" not in name:
            cells[:, 1] = x[:, 2] = np.nan
        rows = [f(*row) for f, *row in zip(combiners.values(), cells, x, strict=True)]
        # Each update returns the old value, which replaces its operand.
        expected += [np.array(rows), cells.copy()]
        arrays += [cells, x]
        buffer = f"memref<{len(combiners)}x{LANES}x{name}>"
        parameters += [f"%C{name}: {buffer}", f"%X{name}: {buffer}"]
        for row, combiner in enumerate(combiners):
            key, order = f"{name}_{row}", ORDERS[len(body) % len(ORDERS)]
            body.append(f"""
                %r{key} = arith.constant {row} : i32
                %x{key} = tile.load %X{name}[%r{key}, %t] : {buffer}
                %old{key} = tile.atomic {combiner} %x{key}, %C{name}[%r{key}, %t] order({order})
                    : {buffer}
                tile.store %old{key}, %X{name}[%r{key}, %t] : {buffer}""")
    program = f"""
        func.func @update({", ".join(parameters)}) {{
          tile.kernel (%b) in (1) threads({LANES}) {{
            %t = tile.thread_id 0
            {"".join(body)}
          }}
          return
        }}"""
    tile.compile(program, target=target)(*arrays)
    for parameter, actual, wanted in zip(parameters, arrays, expected, strict=True):
        assert_same(parameter, actual.ravel(), wanted.ravel())
