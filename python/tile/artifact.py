"""One program compiled for one target, in three steps: lower, generate and adapt."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable
from typing import TypeVar

from tile import _core, cache, env, runtime
from tile.binary import Binary
from tile.cache.key import digest, key_fields
from tile.cache.store import KERNEL
from tile.errors import TileError, TileWarning
from tile.request import Request
from tile.signature import KernelParam, Signature
from tile.target import Target

__all__ = ["CompiledArtifact", "KernelParam"]

_T = TypeVar("_T")

# Each is told of every program that is compiled, or found in a cache, and may yet be refused.
observers: list[Callable[[Request, Target], None]] = []


class CompiledArtifact:
    """A program that has been checked. Each of its forms is made on first use.

    Given the `binary` of an earlier compilation, it is lowered again only if something is read.
    """

    def __init__(
        self, request: Request, target: Target, verbose: bool = False, binary: Binary | None = None
    ) -> None:
        self.request = request
        self.target = target
        self.binary = binary
        self._verbose = verbose
        self._compilation: _core.Compilation | None = None
        self._warnings: list[str] = []
        for observer in observers:
            observer(request, target)
        if binary is None:
            self.lower()
        else:
            self._warn(binary.warnings)

    @classmethod
    def find(
        cls, request: Request, target: Target, verbose: bool = False, offered: Binary | None = None
    ) -> CompiledArtifact:
        """Starts from `offered` if it suits this process, or else from the disk cache."""
        # Remarks come only from compiling.
        if verbose:
            return cls(request, target, verbose)
        key = digest(key_fields(request, target))
        if offered is not None and offered.key == key:
            return cls(request, target, binary=offered)
        stored = cache.read(KERNEL, key)
        return cls(request, target, binary=Binary.decode(stored) if stored else None)

    def lower(self) -> _core.Compilation:
        """Checks the program and maps it to the target's machine."""
        compilation = self._compilation
        if compilation is None:
            request = self.request
            compilation = _core.Compilation(
                request.ir,
                *request.restrict(self.target),
                self._verbose,
                request.assume_aligned,
                env.verify_each(),
            )
            self._compilation = compilation
            self._report(compilation, None)
        return compilation

    def generate(self) -> Binary:
        """Builds machine code, and stores it in the disk cache."""
        if self.binary is None:
            key, compilation = digest(self.key_fields), self.lower()
            code = self._report(compilation, runtime.generate(compilation, self.target))
            self.binary = Binary(key, self.signature, compilation.features(), self._warnings, *code)
            label = f"{self.binary.signature.name} for {self.target}"
            cache.write(KERNEL, key, label, self.binary.encode())
            # It takes far more memory than the code, and most kernels are never read.
            self._compilation = None
        return self.binary

    def adapt(self) -> runtime.Call:
        """Loads the machine code, and gives a function from a tuple of inputs to the outputs."""
        return runtime.adapt(self.generate(), self.target)

    def _warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._warnings:
                self._warnings.append(message)
                warnings.warn(message, TileWarning, stacklevel=1)

    def _report(self, compilation: _core.Compilation, result: _T) -> _T:
        """Passes on what the compiler said while it made `result`."""
        self._warn(compilation.take_warnings())
        if self._verbose:
            for remark in compilation.take_remarks():
                print(remark, file=sys.stderr)
        return result

    @property
    def key_fields(self) -> dict[str, str]:
        """What the disk cache tells kernels apart by."""
        return key_fields(self.request, self.target)

    @property
    def signature(self) -> Signature:
        return self.binary.signature if self.binary else Signature.read(self.lower().signature())

    @property
    def params(self) -> list[KernelParam]:
        """Inputs and outputs, in the program's order."""
        return [KernelParam.of(p) for p in self.signature.parameters if not p.is_workspace]

    @property
    def out_idx(self) -> list[int]:
        """The positions in `params` of the outputs, in the order that they are returned."""
        signature = self.signature
        shown = [i for i, p in enumerate(signature.parameters) if not p.is_workspace]
        return [shown.index(output) for output in signature.outputs]

    @property
    def mapped_ir(self) -> str:
        """The IR after the mapping has made every decision."""
        return self.lower().mapped_ir()

    @property
    def lowered_ir(self) -> str:
        """What `tile-opt --tile-lower` prints, with the request's `assume-aligned`."""
        compilation = self.lower()
        return self._report(compilation, compilation.lowered_ir())

    @property
    def kernel_source(self) -> str:
        """C for `c`, CUDA for `cuda`, LLVM IR for `llvm` and PTX for `nvvm`."""
        if self.target.kind == "nvvm":
            return self.ptx
        compilation = self.lower()
        if self.target.kind == "llvm":
            return self._report(compilation, compilation.llvm_ir())
        return self._report(compilation, compilation.kernel_source(self.request.line_directives))

    @property
    def host_source(self) -> str:
        """The entries that check arguments and launch the kernels, as C."""
        compilation = self.lower()
        return self._report(compilation, compilation.host_source(self.request.line_directives))

    @property
    def ptx(self) -> str:
        if not self.target.is_gpu:
            raise TileError(f"target {self.target.kind} has no PTX; use cuda or nvvm")
        from tile.runtime import cuda

        compilation = self.lower()
        code = self._report(compilation, cuda.generate(compilation, self.target))
        return cuda.to_ptx(code, self.target)
