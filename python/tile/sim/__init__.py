"""Runs PTX without a GPU, checks it and counts what it does. See docs/simulator.md."""

from tile.sim.launching import launch
from tile.sim.session import Report, last_report, options
from tile.sim.tensor_maps import TensorMap, tensor_map

__all__ = ["Report", "TensorMap", "last_report", "launch", "options", "tensor_map"]
