"""Turns a kernel into a `torch.library` operator, which autograd and torch's compilers follow."""

from __future__ import annotations

import importlib
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tile.artifact import CompiledArtifact
from tile.errors import TileError, TileValueError
from tile.jit import JITImpl
from tile.kernel import JITKernel
from tile.request import make_request
from tile.runtime import autograd
from tile.signature import Parameter, Signature
from tile.target import Target
from tile.tracing.dtypes import DType

torch: Any = importlib.import_module("torch")

_GRADIENT_PREFIX = re.compile(r"(?:grad|d)_?", re.IGNORECASE)


class _Callee:
    """A compiled kernel, or an eager jit function with its compile-time arguments."""

    def __init__(self, kernel: JITKernel | JITImpl, settings: Mapping[str, Any]) -> None:
        if isinstance(kernel, JITImpl) and kernel.mode == "lazy":
            kernel = kernel(**settings)
        if not isinstance(kernel, JITKernel | JITImpl):
            raise TileValueError(f"expected a kernel or a jit function, but got {kernel!r}")
        self._kernel, self._settings = kernel, settings
        self._signatures: dict[str, Signature] = {}
        if isinstance(kernel, JITKernel):
            self.names = [parameter.name for parameter in kernel.artifact.signature.inputs]
        else:
            self.names = kernel.run_time_names

    def _keywords(self, inputs: Sequence[Any]) -> dict[str, Any]:
        return {**self._settings, **dict(zip(self.names, inputs, strict=False))}

    def __call__(self, inputs: Sequence[Any]) -> Any:
        if isinstance(self._kernel, JITKernel):
            return self._kernel(*inputs)
        return self._kernel(**self._keywords(inputs))

    def signature(self, inputs: Sequence[Any]) -> Signature:
        """Reading a `T.const` from a symbolic shape makes torch specialise on it, as we do."""
        kernel = self._kernel
        if isinstance(kernel, JITKernel):
            return kernel.artifact.signature
        request = make_request(kernel.get_tir(**self._keywords(inputs)), kernel.out_idx)
        if request.ir not in self._signatures:
            artifact = CompiledArtifact.find(request, Target("llvm").for_this_machine())
            self._signatures[request.ir] = artifact.signature
        return self._signatures[request.ir]

    def make_outputs(self, inputs: Sequence[Any], device: Any) -> list[Any]:
        signature = self.signature(inputs)
        dtypes = (getattr(torch, signature.parameters[i].dtype) for i in signature.outputs)
        shapes = signature.output_shapes(inputs)
        return [torch.empty(s, dtype=t, device=device) for s, t in zip(shapes, dtypes, strict=True)]


def _declare(position: int, parameter: Parameter) -> tuple[str, str]:
    """A parameter's type and name in torch's schema language."""
    name, dtype = parameter.name, DType(parameter.dtype)
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        name = f"argument_{position}"
    if parameter.is_tensor:
        return f"Tensor(a{position}!)" if parameter.is_written else "Tensor", name
    return "bool" if dtype.is_bool else "float" if dtype.is_float else "SymInt", name


def _pack(outputs: list[Any]) -> Any:
    return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None


def _unpack(result: Any) -> list[Any]:
    return list(result) if isinstance(result, list | tuple) else [result]


def _define(name: str, callee: _Callee, signature: Signature) -> Any:
    parameters = signature.inputs
    if [parameter.name for parameter in parameters] != callee.names:
        raise TileValueError(f"every run-time parameter of {signature.name} must have a type")
    first_tensor = next((i for i, p in enumerate(parameters) if p.is_tensor), None)
    if first_tensor is None:
        raise TileValueError(f"{signature.name} takes no tensor to tell an operator its device")
    # Torch gives operators any layout, and gradients are often views of one element.
    packed = [p.is_tensor and not p.is_written and not p.strides for p in parameters]

    def run(*inputs: Any) -> Any:
        result = callee([x.contiguous() if p else x for x, p in zip(inputs, packed, strict=True)])
        return tuple(result) if isinstance(result, list) else result

    def infer(*inputs: Any) -> Any:
        return _pack(callee.make_outputs(inputs, inputs[first_tensor].device))

    declared = [_declare(position, parameter) for position, parameter in enumerate(parameters)]
    count = len(signature.outputs)
    returns = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
    schema = f"({', '.join(map(' '.join, declared))}) -> {returns}"
    mutated = [spelled for kind, spelled in declared if "!" in kind]
    op = torch.library.custom_op(name, run, mutates_args=mutated, schema=schema)
    op.register_fake(infer)
    _guard_autograd(op, signature)
    return op


def _guard_autograd(op: Any, signature: Signature) -> None:
    """Torch's own rule for an operator drops tangents, and ignores writes to its arguments."""
    own_rule = torch._library.autograd.make_autograd_impl(op._opoverload, op)
    returns_floats = any(DType(signature.parameters[i].dtype).is_float for i in signature.outputs)
    tensors = [i for i, parameter in enumerate(signature.inputs) if parameter.is_tensor]
    written = [i for i in tensors if signature.inputs[i].is_written]

    def rule(keys: Any, *arguments: Any) -> Any:
        inputs = [arguments[i] for i in tensors]
        if returns_floats:
            autograd.refuse_tangents(signature.name, inputs)
        if written:
            autograd.record_call(signature.name, inputs, [arguments[i] for i in written], ())
        return own_rule(keys, *arguments)

    for key in ("AutogradCPU", "AutogradCUDA"):
        op._lib.impl(op._name, rule, key, with_keyset=True)


def _find_differentiated(name: str, among: Collection[str]) -> str | None:
    """The one of `among` whose gradient `name` stands for, as `dX` and `grad_X` do for `X`."""
    prefix = _GRADIENT_PREFIX.match(name)
    return name[prefix.end() :] if prefix and name[prefix.end() :] in among else None


class _Gradient:
    """Connects a backward kernel to a forward one, by the names of their parameters."""

    def __init__(self, forward: Signature, backward: _Callee) -> None:
        self._name = forward.name
        self._inputs = [parameter.name for parameter in forward.inputs]
        self._outputs = [forward.parameters[index].name for index in forward.outputs]
        self._backward = backward
        # For each input of the backward kernel that is a gradient, the output that it is of.
        self._seeds: dict[str, str] = {}
        for name in backward.names:
            if name in self._inputs or name in self._outputs:
                continue
            if (output := _find_differentiated(name, self._outputs)) is None:
                raise TileValueError(
                    f"the backward kernel takes {name}, but may take only the parameters of "
                    f"{self._name} ({', '.join(self._inputs + self._outputs)}) and the gradients "
                    f"of its outputs, such as d{self._outputs[0]}"
                )
            self._seeds[name] = output

    def make_example(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        values = dict(zip(self._inputs + self._outputs, (*inputs, *outputs), strict=True))
        return [values[self._seeds.get(name, name)] for name in self._backward.names]

    def define(self, name: str, example: Sequence[Any]) -> None:
        signature = self._backward.signature(example)
        _refuse_writes(signature, "a backward kernel")
        self._results = []
        for output in (signature.parameters[index].name for index in signature.outputs):
            if (of := _find_differentiated(output, self._inputs)) is None:
                raise TileValueError(
                    f"the backward kernel returns {output}, but may return only the gradients of "
                    f"the inputs of {self._name}, such as d{self._inputs[0]}"
                )
            self._results.append(of)
        self._op = _define(name, self._backward, signature)

    def save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        values = dict(zip(self._inputs + self._outputs, (*inputs, *_unpack(output)), strict=True))
        kept = {name: values[name] for name in self._backward.names if name not in self._seeds}
        ctx.tensor_names = [name for name, value in kept.items() if torch.is_tensor(value)]
        ctx.scalars = {name: value for name, value in kept.items() if not torch.is_tensor(value)}
        ctx.save_for_backward(*(kept[name] for name in ctx.tensor_names))
        # An output that nothing uses then has no gradient, rather than one of zeros.
        ctx.set_materialize_grads(False)
        ctx.seeds = {n: (values[n].shape, values[n].dtype) for n in self._seeds.values()}
        ctx.device = _unpack(output)[0].device

    def run(self, ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        for name, is_needed in zip(self._inputs, ctx.needs_input_grad, strict=False):
            if is_needed and name not in self._results:
                raise TileError(f"{self._name}: the backward kernel gives no gradient for {name}")
        incoming = dict(zip(self._outputs, gradients, strict=True))
        for name, gradient in incoming.items():
            if gradient is None and name in ctx.seeds:
                shape, dtype = ctx.seeds[name]
                incoming[name] = torch.zeros(shape, dtype=dtype, device=ctx.device)
            elif gradient is not None and name not in ctx.seeds:
                raise TileError(
                    f"{self._name}: a gradient reaches {name}, but the backward kernel takes no "
                    f"d{name}; give it one, or detach {name}"
                )
        values = {**ctx.scalars, **dict(zip(ctx.tensor_names, ctx.saved_tensors, strict=True))}
        values.update((name, incoming[output]) for name, output in self._seeds.items())
        results = _unpack(self._op(*(values[name] for name in self._backward.names)))
        return tuple(map(dict(zip(self._results, results, strict=True)).get, self._inputs))


def _refuse_writes(signature: Signature, what: str) -> None:
    written = [parameter.name for parameter in signature.inputs if parameter.is_written]
    if written or not signature.outputs:
        why = f"writes its argument {written[0]}" if written else "returns nothing"
        raise TileValueError(f"{what} must return its results, but {signature.name} {why}")


def _select(kernel: object, settings: Mapping[str, Any]) -> dict[str, Any]:
    taken = kernel.signature.parameters if isinstance(kernel, JITImpl) else ()
    return {name: value for name, value in settings.items() if name in taken}


def torch_op(
    name: str,
    kernel: JITKernel | JITImpl,
    backward: JITKernel | JITImpl | None = None,
    example_inputs: Sequence[Any] = (),
    **settings: Any,
) -> Any:
    """Registers `kernel` as the operator `name`, such as "mine::softmax", and returns it.

    `backward` takes any of the kernel's inputs and outputs under their names, and the gradient of
    an output `Y` as `dY` or `grad_Y`. It returns gradients of inputs, named likewise. A function
    with `T.const` sizes needs `example_inputs` to be traced with; it then takes any shapes.
    `settings` are the compile-time arguments of both functions.
    """
    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII):
        raise TileValueError(f"an operator's name looks like 'library::name', but got {name!r}")
    ours, theirs = _select(kernel, settings), _select(backward, settings)
    for unknown in settings.keys() - ours.keys() - theirs.keys():
        raise TileValueError(f"no jit function of {name} takes {unknown!r}")

    forward = _Callee(kernel, ours)
    signature = forward.signature(example_inputs)
    if backward is None:
        return _define(name, forward, signature)

    _refuse_writes(signature, "a kernel with a backward")
    gradient = _Gradient(signature, _Callee(backward, theirs))
    example = []
    if example_inputs:
        outputs = forward.make_outputs(example_inputs, "meta")
        example = gradient.make_example(example_inputs, outputs)
    gradient.define(f"{name}_backward", example)
    op = _define(name, forward, signature)
    op.register_autograd(gradient.run, setup_context=gradient.save)
    return op
