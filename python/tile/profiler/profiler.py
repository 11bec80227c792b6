"""Times and checks one kernel, on given inputs or on made-up ones."""

import functools
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from tile import env
from tile.kernel import JITKernel
from tile.profiler.bench import do_bench
from tile.profiler.compare import as_list, assert_close
from tile.signature import KernelParam
from tile.supply import Supply, TensorSupplyType, wants_torch
from tile.target import Target, choose_target
from tile.tensors import duplicate, is_torch

Function = Callable[..., Any]


def runs_on_gpu(target: Target | None) -> bool:
    """Whether made-up inputs belong on a GPU. With no target, they do if torch has one."""
    if env.simulate():
        return False
    if (target := choose_target(target)) is not None:
        return target.is_gpu
    torch = sys.modules.get("torch")
    return torch is not None and torch.cuda.device_count() > 0


class Outcome:
    """What `function` does with copies of `inputs`: the `results`, and the copies afterwards.

    Only the inputs at the positions `written` are copied.
    """

    def __init__(self, function: Function, inputs: Sequence[Any], written: Sequence[int]) -> None:
        self.inputs = copy_inputs(inputs, written)
        self.results = as_list(function(*self.inputs))


def copy_inputs(inputs: Sequence[Any], positions: Sequence[int]) -> list[Any]:
    """`inputs`, with those at `positions` copied, and none that autograd follows.

    A tensor that is passed twice stays one.
    """
    copies = {id(inputs[i]): duplicate(inputs[i]) for i in positions if i < len(inputs)}
    copied = (copies.get(id(value), value) for value in inputs)
    return [x.detach() if is_torch(x) and x.requires_grad else x for x in copied]


def find_changed(inputs: Sequence[Any], outcome: Outcome, positions: Sequence[int]) -> list[int]:
    return [i for i in positions if not _is_same(outcome.inputs[i], inputs[i])]


class Profiler:
    """What `kernel.get_profiler()` returns. No method changes the tensors that it is given."""

    def __init__(
        self, kernel: JITKernel, supply_type: TensorSupplyType = TensorSupplyType.Auto
    ) -> None:
        self.func = self.adapter = kernel
        self.supply_type = supply_type
        self.params, self.result_idx = kernel.params, kernel.out_idx
        self._signature = kernel.artifact.signature
        # The positions of the inputs that the kernel changes in place.
        self.written = [i for i, p in enumerate(self._signature.inputs) if p.is_written]

    def __call__(self, *inputs: Any) -> Any:
        return self.func(*inputs)

    def _get_params(self, with_output: bool = False) -> list[KernelParam]:
        return [p for i, p in enumerate(self.params) if with_output or i not in self.result_idx]

    def _get_inputs(
        self,
        with_output: bool = False,
        dynamic_symbolic_constraints: Mapping[str, int] | None = None,
        reference: Function | None = None,
    ) -> list[Any]:
        """The same values each time, in the library that `reference` expects."""
        device: str | None
        if runs_on_gpu(None if self.func.follows_device else self.func.target):
            device = "cuda"
        else:
            device = "cpu" if wants_torch(reference) else None
        shown = [p for p in self._signature.parameters if not p.is_workspace]
        parameters = shown if with_output else self._signature.inputs
        return Supply(self.supply_type, device).inputs(
            parameters, dynamic_symbolic_constraints or {}
        )

    def run_once(self, func: Function | None = None) -> Any:
        """Calls the kernel, or `func`, on made-up inputs."""
        return (func or self.func)(*self._get_inputs(reference=func))

    def do_bench(
        self,
        func: Function | None = None,
        warmup: float = 25,
        rep: float = 100,
        n_warmup: int = 0,
        n_repeat: int = 0,
        input_tensors: Sequence[Any] | None = None,
        dynamic_symbolic_constraints: Mapping[str, int] | None = None,
        **options: Any,
    ) -> Any:
        """The milliseconds that the kernel, or `func`, takes. `options` go to `do_bench`."""
        if input_tensors is None:
            input_tensors = self._get_inputs(False, dynamic_symbolic_constraints, func)
        is_kernel = func is None or func is self.func
        changed = self.written if is_kernel else range(len(input_tensors))
        inputs = copy_inputs(input_tensors, changed)
        originals = {i: duplicate(input_tensors[i]) for i in self.written if i < len(inputs)}

        def restore() -> None:
            """Repeated updates in place would drift to values that take a different time."""
            for position, original in originals.items():
                inputs[position][...] = original

        call = functools.partial(func or self.func, *inputs)
        return do_bench(call, warmup, rep, n_warmup, n_repeat, prepare=restore, **options)

    def pair_up(
        self, inputs: Sequence[Any], ours: Outcome, theirs: Outcome, stated: Collection[int] = ()
    ) -> list[tuple[str, Any, Any]]:
        """Each result of the kernel, by name, with the reference's.

        A reference states what happens to an input by changing it too. For a kernel that returns
        nothing, it may return the new values instead. It is known to write the inputs `stated`.
        """
        names = [self._signature.parameters[index].name for index in self._signature.outputs]
        in_place = {i: self._signature.inputs[i].name for i in self.written}
        results = ours.results
        if not results and theirs.results:
            names, results = list(in_place.values()), [ours.inputs[i] for i in in_place]
        changed = sorted({*stated, *find_changed(inputs, theirs, self.written)} & in_place.keys())
        pairs = [(in_place[i], ours.inputs[i], theirs.inputs[i]) for i in changed]
        return _match(names, results, theirs.results) + pairs

    def _run_both(
        self, reference: Function, inputs: Sequence[Any] | None
    ) -> list[tuple[str, Any, Any]]:
        inputs = self._get_inputs(reference=reference) if inputs is None else inputs
        theirs = Outcome(reference, inputs, range(len(inputs)))
        return self.pair_up(inputs, Outcome(self.func, inputs, self.written), theirs)

    def assert_allclose(
        self,
        reference_program: Function,
        input_tensors: Sequence[Any] | None = None,
        atol: float = 1e-2,
        rtol: float = 1e-2,
        max_mismatched_ratio: float = 0.01,
    ) -> None:
        """Raises `AssertionError` unless the kernel agrees with `reference_program`."""
        for name, ours, theirs in self._run_both(reference_program, input_tensors):
            if theirs is not None:
                assert_close(ours, theirs, rtol, atol, max_mismatched_ratio, name)

    def manual_assert_close(
        self,
        reference_program: Function,
        input_tensors: Sequence[Any] | None = None,
        *,
        manual_check_prog: Function,
    ) -> None:
        """Gives `manual_check_prog` the kernel's results and the reference's, as two lists."""
        pairs = self._run_both(reference_program, input_tensors)
        manual_check_prog([ours for _, ours, _ in pairs], [theirs for _, _, theirs in pairs])

    def assert_consistent(self, repeat: int = 10) -> None:
        """Raises `AssertionError` if the same inputs give different results, as a race would."""
        inputs = self._get_inputs()
        first = Outcome(self.func, inputs, self.written)
        for _ in range(repeat):
            again = Outcome(self.func, inputs, self.written)
            for name, ours, theirs in self.pair_up(inputs, again, first):
                assert_close(ours, theirs, rtol=1e-5, atol=1e-8, name=name)


def _match(names: list[str], ours: list[Any], theirs: list[Any]) -> list[tuple[str, Any, Any]]:
    if len(ours) != len(theirs):
        raise AssertionError(f"the kernel has {len(ours)} results, but the reference {len(theirs)}")
    return list(zip(names, ours, theirs, strict=True))


def _is_same(one: Any, other: Any) -> bool:
    try:
        assert_close(one, other, rtol=0, atol=0)
    except AssertionError:
        return False
    return True
