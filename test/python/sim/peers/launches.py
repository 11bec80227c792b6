"""Runs a launch that a peer's script has described.

It has `ptx`, `entry`, `grid`, `block`, `shared_bytes` and `parameters`, each of which is one of:
  {"tensor": NAME}, where a NAME of None is a null pointer
  {"number": VALUE, "dtype": DTYPE}
  {"tensor": NAME, "map": FIELDS}
FIELDS are a type, a rank, four lists that begin with the innermost dimension (sizes, strides in
bytes, the box, element strides), and then the interleave, the swizzle, the promotion and the fill.
"""

import numpy as np

import tile.sim

#: By their numbers in CUDA's driver.
SWIZZLES = (0, 32, 64, 128)
ELEMENTS = {0: "uint8", 3: "int32", 6: "float16", 7: "float32", 9: "bfloat16", 11: "tfloat32"}


def _tensor_map(array, fields):
    element, rank, *lists, interleave, swizzle, _, fill = fields
    sizes, strides, box, steps = (lists[i * rank : (i + 1) * rank][::-1] for i in range(4))
    assert not interleave and not fill
    view = np.ndarray(sizes, array.dtype, array.view(np.uint8), strides=strides)
    options = {"swizzle": SWIZZLES[swizzle], "element": ELEMENTS[element]}
    return tile.sim.tensor_map(view, box, element_strides=steps, **options)


def run(launch, tensors):
    def argument(parameter):
        if "number" in parameter:
            return np.dtype(parameter["dtype"]).type(parameter["number"])
        array = parameter["tensor"] and tensors[parameter["tensor"]]
        return _tensor_map(array, parameter["map"]) if "map" in parameter else array

    where = (launch[key] for key in ("ptx", "entry", "grid", "block"))
    return tile.sim.launch(*where, [*map(argument, launch["parameters"])], launch["shared_bytes"])
