"""Every combiner at every type, most of which no machine has an instruction for."""

import ml_dtypes
import numpy as np
import pytest
from elementwise import TYPES, assert_same

import tile
import tile.language as T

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


@pytest.mark.parametrize("target", ["llvm", "nvvm", "cuda"])
@pytest.mark.parametrize("in_tile", [True, False])
@pytest.mark.parametrize("dtype", ["int16", "float16", "float8_e5m2"])
def test_elements_of_a_view_share_words_with_atomics_on_bytes(target, dtype, in_tile, monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    size = T.dtype(dtype).bytes

    @T.prim_func
    def interleave(X: T.Tensor((63 * size,), "uint8"), Old: T.Tensor((32,), dtype)):
        with T.Kernel(1, threads=64):
            raw = T.alloc_shared((63 * size,), "uint8") if in_tile else X
            T.copy(X, raw)
            elements = T.view(raw, (63,), dtype)
            for i in T.Parallel(63):
                if i % 2 == 0:
                    Old[i // 2] = elements[i]
                    elements[i] = -3
                else:
                    T.atomic_add(raw[i * size], 5)
            T.copy(raw, X)

    x = np.arange(63 * size, dtype=np.uint8)
    expected, old = x.copy(), np.zeros(32, getattr(ml_dtypes, dtype, dtype))
    expected_old = x.view(old.dtype)[::2].copy()
    expected.view(old.dtype)[::2] = -3
    expected[size :: 2 * size] += 5
    tile.compile(interleave, target=target)(x, old)
    assert (x.tobytes(), old.tobytes()) == (expected.tobytes(), expected_old.tobytes())
