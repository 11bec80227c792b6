"""Times calls on the device, and times what they cost the host."""

import statistics
import timeit
from collections.abc import Callable, Mapping
from typing import Any

import torch

from gpu_kit.machine import Gpu

Calls = Mapping[str, Callable[[], Any]]


def time_on_device(calls: Calls, machine: Gpu) -> dict[str, list[float]]:
    """The quartiles of each call in microseconds, between two events and with a cold cache.

    The calls take turns, so that a change of clock speed falls on all alike.
    """
    ballast = torch.ones(machine.copied_bytes // 4, device=machine.device)
    events: dict[str, list[tuple[Any, Any]]] = {label: [] for label in calls}
    for _ in range(1 + machine.rounds):
        for label, call in calls.items():
            start, end = machine.event(), machine.event()
            # Reading leaves nothing in the cache to write back. It also keeps the device busy while
            # Python queues the call, so that the events do not time Python.
            ballast.sum()
            start.record()
            call()
            end.record()
            events[label].append((start, end))
    machine.synchronize()
    times = {k: [1000 * a.elapsed_time(b) for a, b in pairs[1:]] for k, pairs in events.items()}
    return {label: statistics.quantiles(each, method="inclusive") for label, each in times.items()}


def time_on_host(calls: Calls, machine: Gpu) -> dict[str, float]:
    """Microseconds for which each call holds Python up, when nothing waits for its result."""
    number = machine.calls
    return {
        label: 1e6 / number * min(timeit.repeat(call, machine.synchronize, repeat=3, number=number))
        for label, call in calls.items()
    }
