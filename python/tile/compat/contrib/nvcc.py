"""Compute capabilities, under TileLang's names."""

from tile.compat.utils.device import describe_gpu
from tile.errors import TileValueError
from tile.target import TargetLike, choose_target


def get_target_compute_version(target: TargetLike | None = None) -> str:
    """The target's compute capability, such as "8.0", or else the GPU's."""
    chosen = choose_target(target)
    if chosen and chosen.arch:
        digits = chosen.arch.removeprefix("sm_").rstrip("af")
        return f"{digits[:-1]}.{digits[-1]}"
    gpu = describe_gpu()
    return f"{gpu.major}.{gpu.minor}"


def parse_compute_version(compute_version: str) -> tuple[int, int]:
    """Turns "8.0" into (8, 0)."""
    major, _, minor = compute_version.partition(".")
    if not (major.isdigit() and minor.isdigit()):
        raise TileValueError(f"a compute version looks like 8.0, but is {compute_version!r}")
    return int(major), int(minor)
