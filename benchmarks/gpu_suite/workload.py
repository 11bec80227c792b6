"""What a kernel of the benchmark computes, on what, and when its results are right."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

#: A kernel's arguments by name, in order: tensors and numbers.
Arguments = dict[str, Any]
Sizes = dict[str, int]
SIZES = ("small", "large")

#: The error allowed in an element, over its size plus that of a typical element.
_TOLERANCES = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 2e-2}
#: A quotient that is nearly a tie may get either code: the step, as (relative, absolute).
_STEPS = {torch.float8_e4m3fn: (1 / 8, 2**-9), torch.int8: (0, 1)}


@dataclass(frozen=True)
class Workload:
    #: The module and function in `kernels`, as "norms.softmax".
    kernel: str
    #: Makes random inputs, given the constants.
    inputs: Callable[..., Arguments]
    #: The same work in plain torch. It is timed, and on float64 inputs it is the reference.
    eager: Callable[..., Any]
    #: The parameters that `eager` returns. The call allocates those that are not among the inputs.
    results: str
    small: Sizes
    #: These fill an H100, and far exceed its cache unless the work is arithmetic.
    large: Sizes
    #: What changes `large` into the problem that its first block solves. None if blocks differ in
    #: length, so that the first says nothing of the rest.
    corner: Sizes | None
    tiles: Sizes = field(default_factory=dict)
    #: Operations on tensor cores, given the constants.
    operations: Callable[..., float] | None = None
    #: The type of those operations, which decides how many a GPU can do.
    operands: str = "float16"
    #: Bytes that must move, where that is not each input read and each result written.
    traffic: Callable[..., float] | None = None
    #: The vendor's library that does all of `eager`'s arithmetic.
    library: str = ""
    fast_math: bool = False
    #: The oldest architecture that has instructions for its types.
    arch: str = "sm_80"
    #: Replaces the tolerance of the results' types.
    tolerance: float | None = None
    #: A block's operations on tensor cores in one trip of the main loop, as that is written.
    trip_operations: int = 0
    #: Replaces STAGES for Triton, where another number suits its pipeline.
    triton_stages: int = 0
    #: Other ways in torch to do what `eager` does, by name.
    rivals: dict[str, Callable[..., Any]] = field(default_factory=dict)
    #: The peers that cannot be made to do the same work.
    left_out: tuple[str, ...] = ()

    def constants(self, size: str) -> Sizes:
        sizes = self.large | (self.corner or {}) if size == "corner" else getattr(self, size)
        return sizes | self.tiles

    @property
    def pass_configs(self) -> dict[str, bool]:
        return {"tl.enable_fast_math": self.fast_math}

    @property
    def module(self) -> str:
        return self.kernel.partition(".")[0]

    @property
    def with_descriptors(self) -> "Workload":
        """The same problem, whose Triton kernel loads and stores with TMA."""
        return replace(self, kernel=f"tma.{self.kernel.partition('.')[2]}")

    def find_in(self, package: str) -> Any:
        module = importlib.import_module(f"gpu_suite.{package}.{self.module}")
        return getattr(module, self.kernel.partition(".")[2])

    def trace(self, size: str) -> Any:
        """With whichever compiler answers to `import tilelang`."""
        return self.find_in("kernels")(**self.constants(size))

    def make_inputs(self, size: str, device: str, seed: int = 0) -> Arguments:
        torch.manual_seed(seed)
        with torch.device(device):
            return self.inputs(**self.constants(size))

    def name_results(self, returned: Any) -> Arguments:
        return dict(zip(self.results.split(), _as_list(returned), strict=True))

    def output_names(self, inputs: Arguments) -> list[str]:
        return [name for name in self.results.split() if name not in inputs]

    def outputs(self, size: str) -> Arguments:
        """The shapes and types of what a call allocates, as tensors with no data."""
        inputs = self.make_inputs(size, "meta")
        names = self.output_names(inputs)
        results = self.name_results(self.eager(*inputs.values())) if names else {}
        return {name: results[name] for name in names}

    def bytes_moved(self, size: str) -> float:
        if self.traffic:
            return self.traffic(**self.constants(size))
        inputs = self.make_inputs(size, "meta")
        every = inputs | self.outputs(size)
        moved = [*inputs.values(), *(every[name] for name in self.results.split())]
        return sum(x.nbytes for x in moved if torch.is_tensor(x))

    def with_outputs(self, inputs: Arguments, returned: Any) -> Arguments:
        return inputs | dict(zip(self.output_names(inputs), _as_list(returned), strict=True))

    def expect(self, inputs: Arguments) -> Arguments:
        """Leaves `inputs` as they are."""

        def widen(x: torch.Tensor) -> torch.Tensor:
            return x.to(torch.float64 if x.is_floating_point() else x.dtype, copy=True)

        return self.name_results(self.eager(*map_tensors(widen, inputs).values()))

    def check(self, results: Arguments, expected: Arguments) -> None:
        for name, want in expected.items():
            got, want = results[name], want.double()
            if got.shape != want.shape:
                raise ValueError(f"{name} has shape {tuple(got.shape)}, not {tuple(want.shape)}")
            share = _TOLERANCES.get(got.dtype, 0) if self.tolerance is None else self.tolerance
            relative, absolute = _STEPS.get(got.dtype, (share, share * want.square().mean().sqrt()))
            wrong = ~((got.double() - want).abs() <= relative * want.abs() + absolute)
            if count := int(wrong.sum()):
                first = int(wrong.flatten().byte().argmax())
                found, right = (x.flatten()[first].item() for x in (got.double(), want))
                raise ValueError(
                    f"{count} of {want.numel()} elements of {name} are wrong; "
                    f"number {first} is {found}, not {right}"
                )


def _as_list(returned: Any) -> Sequence[Any]:
    return [returned] if torch.is_tensor(returned) else returned or []


def map_tensors(change: Callable[[torch.Tensor], Any], arguments: Arguments) -> Arguments:
    return {name: change(x) if torch.is_tensor(x) else x for name, x in arguments.items()}


def normal(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.randn(shape).to(dtype)


def uniform(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.rand(shape).to(dtype)


def indices(limit: int, *shape: int, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    return torch.randint(limit, shape, dtype=dtype)
