"""Helpers, under the names that TileLang gives them."""

from tile.unsupported import placeholders

__getattr__ = placeholders(
    __name__,
    dict.fromkeys(
        ("TensorSupplyType", "map_torch_type", "torch_assert_close"), "tile.compat.utils.tensor"
    ),
)
