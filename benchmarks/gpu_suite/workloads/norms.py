"""The problems of `kernels.norms`."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, bfloat16, float16, float32

from gpu_suite.workload import Workload, indices, normal

_ROWS_OF_1024 = {
    "small": {"M": 32, "N": 1024},
    "large": {"M": 131072, "N": 1024},
    "corner": {"M": 4},
    "tiles": {"ROWS": 4},
}


def _cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    logs = logits.float().log_softmax(dim=1)
    wanted = torch.arange(logits.shape[1], device=logits.device) == labels[:, None]
    return F.nll_loss(logs, labels.long(), reduction="none"), logs.exp() - wanted.float()


softmax = Workload(
    "norms.softmax",
    lambda M, N, **_: {"X": normal(float32, M, N)},
    lambda x: x.softmax(dim=1),
    "Y",
    **_ROWS_OF_1024,
    fast_math=True,
    tolerance=1e-5,
)
layer_norm = Workload(
    "norms.layer_norm",
    lambda M, N, **_: {
        "X": normal(float16, M, N),
        "Gain": normal(float16, N),
        "Shift": normal(float16, N),
    },
    lambda x, gain, shift: F.layer_norm(x, gain.shape, gain, shift, 1e-5),
    "Y",
    **_ROWS_OF_1024,
)
rms_norm = Workload(
    "norms.rms_norm",
    lambda M, N, **_: {"X": normal(bfloat16, M, N), "Gain": normal(bfloat16, N)},
    lambda x, gain: F.rms_norm(x, gain.shape, gain, 1e-5),
    "Y",
    small={"M": 8, "N": 4096},
    large={"M": 32768, "N": 4096},
    corner={"M": 1},
    tiles={"ROWS": 1},
)
rms_norm_looping = replace(
    rms_norm, kernel="norms.rms_norm_looping", corner={"M": 8}, tiles={"ROWS": 8, "CHUNK": 128}
)
cross_entropy = Workload(
    "norms.cross_entropy",
    lambda M, N, **_: {"Logits": normal(float16, M, N), "Labels": indices(N, M)},
    _cross_entropy,
    "Loss dLogits",
    small={"M": 16, "N": 2048},
    large={"M": 8192, "N": 32000},
    corner={"M": 8},
    tiles={"ROWS": 8, "CHUNK": 256},
)
