"""What a search tries, and how it judges each configuration."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from typing import Any

from tile.errors import TileValueError
from tile.request import DISABLE
from tile.supply import TensorSupplyType

Config = dict[str, Any]

# The key of a configuration that is an option of the compiler and not of the kernel.
PASS_CONFIGS = "pass_configs"


@dataclasses.dataclass(frozen=True)
class Options:
    """The keywords of `tile.autotune`, which docs/autotuning.md describes."""

    warmup: float = 25
    rep: float = 100
    timeout: float = 100
    supply_type: TensorSupplyType = TensorSupplyType.Auto
    ref_prog: Callable[..., Any] | None = None
    supply_prog: Callable[..., Any] | None = None
    rtol: float | None = None
    atol: float | None = None
    max_mismatched_ratio: float | None = None
    skip_check: bool = False
    manual_check_prog: Callable[..., Any] | None = None
    early_stop: bool = False
    early_stop_factor: float = 2.0
    executor: Executor | None = None
    progress: bool = True

    def updated(self, **changes: Any) -> "Options":
        known = [field.name for field in dataclasses.fields(self)]
        for name in changes.keys() - {*known, *_IGNORED}:
            raise TileValueError(f"autotuning has no option {name!r}; it has {', '.join(known)}")
        return dataclasses.replace(self, **{n: v for n, v in changes.items() if n in known})


# TileLang's options that say how it schedules its work, and have no counterpart here.
_IGNORED = (
    "backend",
    "benchmark_devices",
    "benchmark_multi_gpu",
    "cache_input_tensors",
    "enable_grouped_compile",
    "group_compile_size",
    "use_pipeline",
)


def feature_choices(*features: str) -> list[Config]:
    """The `pass_configs` for every way to use or not use these features of sm_90a, all on first.

    By default they are those whose worth depends most on the kernel and its sizes.
    """
    names = features or ("specialize", "ping-pong", "persistent", "multicast")
    subsets = (itertools.combinations(names, count) for count in range(len(names) + 1))
    return [{DISABLE: ",".join(off)} for off in itertools.chain.from_iterable(subsets)]


def read_configs(configs: Any, name: str, parameters: Collection[str] | None) -> list[Config]:
    """A list of dicts, or every combination of a dict of lists. `parameters` are the legal keys."""
    try:
        if isinstance(configs, Mapping):
            grid = itertools.product(*configs.values())
            found = [dict(zip(configs, values, strict=True)) for values in grid]
        else:
            found = [dict(config) for config in configs]
    except (TypeError, ValueError):
        raise TileValueError(
            f"the configs of {name} must be a list of dicts or a dict of lists: {configs!r:.80}"
        ) from None
    if not found:
        raise TileValueError(f"{name} has no configurations to tune")
    for key in (key for config in found for key in config):
        if parameters is not None and key not in parameters and key != PASS_CONFIGS:
            raise TileValueError(f"a configuration sets {key!r}, which {name} does not take")
    return found
