"""Finds the fastest configuration of a kernel that gives right results."""

from tile.autotuner.decorator import AutoTuneImpl, autotune
from tile.autotuner.inputs import get_autotune_inputs, set_autotune_inputs
from tile.autotuner.options import feature_choices
from tile.autotuner.record import TuningRecord, stored_records
from tile.autotuner.tuner import AutoTuner, AutotuneResult
from tile.jit import jit
from tile.unsupported import placeholders

__getattr__ = placeholders(__name__)

__all__ = [
    "AutoTuneImpl",
    "AutoTuner",
    "AutotuneResult",
    "TuningRecord",
    "autotune",
    "feature_choices",
    "get_autotune_inputs",
    "jit",
    "set_autotune_inputs",
    "stored_records",
]
