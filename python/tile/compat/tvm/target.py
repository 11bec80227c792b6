"""TVM's targets. `with Target("cuda"):` chooses the target of the kernels that name none."""

from tile.target import TargetObject as Target

__all__ = ["Target"]
