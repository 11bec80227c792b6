"""Choosing a target, under TileLang's names."""

from tile import env, no_gpu
from tile.compat.utils.device import get_current_device
from tile.target import Target, TargetLike, TargetObject, choose_target


def check_cuda_availability() -> bool:
    """Whether a GPU, real or pretended, would run a CUDA kernel."""
    return env.simulate() or no_gpu.is_active or get_current_device() is not None


def check_hip_availability() -> bool:
    """Whether an AMD GPU would run a kernel. Tile has no target for one."""
    return False


def check_metal_availability() -> bool:
    """Whether an Apple GPU would run a kernel. Tile has no target for one."""
    return False


def determine_target(
    target: TargetLike | None = "auto", return_object: bool = False
) -> Target | str:
    """The target that `target` names. For "auto" it is `cuda` where that can run, else `llvm`."""
    chosen = choose_target(target) or Target("cuda" if check_cuda_availability() else "llvm")
    return TargetObject.of(chosen) if return_object else str(chosen)
