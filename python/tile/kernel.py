"""The object that `compile` returns, and that people call."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tile import _core
from tile.artifact import CompiledArtifact
from tile.binary import Binary
from tile.errors import TileError, TileValueError
from tile.files import write_file
from tile.request import (
    CompileFlags,
    OutIdx,
    PassConfigs,
    Program,
    Request,
    make_request,
    with_outputs,
)
from tile.runtime import Call
from tile.signature import KernelParam
from tile.supply import TensorSupplyType
from tile.target import (
    CPU_DEVICE,
    DEFAULT_ARCH,
    Target,
    TargetLike,
    TargetObject,
    choose_target,
    target_for_device,
)

if TYPE_CHECKING:
    from tile.autotuner.record import TuningRecord
    from tile.profiler import Profiler

# What a host entry says of a tensor that only a fallback's kernels can take.
_NEEDS_FALLBACK = re.compile(" is misaligned: | does not suit a tensor map: ")


class JITKernel:
    """A compiled program. Call it with its inputs; it allocates and returns its outputs.

    The parameters are those of `tile.compile`. Machine code is built by the first call, so a kernel
    can be read where it cannot run. With no target, it is compiled for each kind of device that
    its arguments come from, and with no `arch`, for each kind of GPU. `artifact` is the one that
    was needed last.
    """

    execution_backend = "tvm_ffi"

    # Autotuning sets these. Times are in milliseconds.
    config: dict[str, Any] | None = None
    latency: float | None = None
    ref_latency: float | None = None
    tuning: TuningRecord | None = None

    def __init__(
        self,
        func: Program,
        out_idx: OutIdx = None,
        execution_backend: str | None = None,
        target: TargetLike | None = None,
        target_host: TargetLike | None = None,
        verbose: bool | None = None,
        pass_configs: PassConfigs = None,
        compile_flags: CompileFlags = None,
        *,
        device: int = CPU_DEVICE,
        inputs: tuple[Any, ...] = (),
        binary: Binary | None = None,
    ) -> None:
        """The first call is expected on this kind of `device`, and on the GPU of any `inputs`.

        `binary` is code that may suit it.
        """
        request = make_request(func, out_idx, pass_configs, compile_flags, target)
        self.prim_func = func
        self.compiled_func = func if isinstance(func, str) else with_outputs(func, out_idx)
        self.pass_configs, self.compile_flags = pass_configs, compile_flags
        self._verbose = bool(verbose)
        self._chosen = choose_target(target)
        self._start(request, self._target_for(device).for_this_machine(inputs), binary)

    def _start(self, request: Request, target: Target, binary: Binary | None) -> None:
        self.artifact = CompiledArtifact.find(request, target, self._verbose, binary)
        self._loaded: dict[Target, tuple[CompiledArtifact, Call]] = {}
        self._tolerant: set[Target] = set()
        self._call: Call | None = None

    def _target_for(self, device: int) -> Target:
        return self._chosen or target_for_device(device)

    def __call__(self, *inputs: Any) -> Any:
        call = self._call
        if call is not None:
            # An entry refuses another device's tensors before it writes anything, and asking
            # first would cost as much as the call.
            try:
                return call(inputs)
            except TileError as error:
                if self._load(inputs) is call and not self._allow_misaligned(inputs, error):
                    raise
        try:
            return self._load(inputs)(inputs)
        except TileError as error:
            if not self._allow_misaligned(inputs, error):
                raise
        return self._load(inputs)(inputs)

    def _allow_misaligned(self, inputs: tuple[Any, ...], refusal: TileError) -> bool:
        """If it may answer `refusal`, loads an entry that has kernels for any tensors too."""
        target = self._target_for(_core.find_device(inputs)).for_call(inputs)
        if not target.is_gpu or not _NEEDS_FALLBACK.search(str(refusal)):
            return False
        # The answer is yes even if they are loaded, since another thread may just have done that.
        if target not in self._tolerant:
            artifact = self._loaded[target][0]
            request = artifact.request._replace(assume_aligned=False)
            self._loaded[target] = artifact, CompiledArtifact.find(request, target).adapt()
            self._tolerant.add(target)
        return True

    def _load(self, inputs: tuple[Any, ...]) -> Call:
        target = self._target_for(_core.find_device(inputs))
        call = self._adapt(target.for_call(inputs))
        # An entry runs on any GPU, so among different ones each call must choose.
        self._call = None if target.varies_by_gpu() else call
        return call

    def _adapt(self, target: Target) -> Call:
        if target not in self._loaded:
            artifact = self.artifact
            if target != artifact.target:
                artifact = CompiledArtifact.find(artifact.request, target, self._verbose)
            self._loaded.setdefault(target, (artifact, artifact.adapt()))
        self.artifact, call = self._loaded[target]
        return call

    @property
    def adapter(self) -> JITKernel:
        """This kernel, with its machine code built and loaded, so that a call only runs it."""
        self._adapt(self.target)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The program goes as IR. Its code goes too, and is used where it would be the same."""
        artifact = self.artifact
        dropped = ("artifact", "_loaded", "_tolerant", "_call")
        state = {name: value for name, value in vars(self).items() if name not in dropped}
        state["prim_func"] = state["compiled_func"] = artifact.request.ir
        return {**state, "request": artifact.request, "binary": artifact.binary}

    def __setstate__(self, state: dict[str, Any]) -> None:
        request, binary = state.pop("request"), state.pop("binary")
        vars(self).update(state)
        self._start(request, self._target_for(CPU_DEVICE).for_this_machine(), binary)

    def __repr__(self) -> str:
        return f"<JITKernel {self.artifact.signature.name} for {self.target}>"

    @property
    def follows_device(self) -> bool:
        """Whether each call's tensors choose the target."""
        return self._chosen is None

    @property
    def target(self) -> Target:
        return TargetObject.of(self.artifact.target)

    @property
    def params(self) -> list[KernelParam]:
        return self.artifact.params

    @property
    def out_idx(self) -> list[int]:
        return self.artifact.out_idx

    def get_profiler(
        self, tensor_supply_type: TensorSupplyType = TensorSupplyType.Auto
    ) -> Profiler:
        """Something that times and checks this kernel, on inputs that it makes up."""
        from tile.profiler import Profiler

        return Profiler(self, tensor_supply_type)

    def run_once(self, func: Any = None) -> Any:
        """Calls this kernel, or `func`, on made-up inputs."""
        return self.get_profiler().run_once(func)

    def get_tuner_result(self) -> dict[str, Any]:
        if self.config is None:
            raise TileValueError("this kernel was not tuned")
        return {"latency": self.latency, "config": self.config, "ref_latency": self.ref_latency}

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        """C, CUDA, LLVM IR or PTX, as the target has it; then, if asked, the host source."""
        source = self.artifact.kernel_source
        return source if kernel_only else f"{source}\n{self.artifact.host_source}"

    def get_host_source(self) -> str:
        return self.artifact.host_source

    def get_ptx(self) -> str:
        return self.artifact.ptx

    def get_sass(self) -> str:
        """The GPU's own instructions for the target's `arch`. It needs ptxas and nvdisasm."""
        from tile.runtime.cuda_sass import disassemble

        return disassemble(self.get_ptx(), self.target.arch or DEFAULT_ARCH)

    kernel_source = property(get_kernel_source)
    host_source = property(get_host_source)

    def show_source(self, which: str = "kernel") -> None:
        """Prints the `kernel` source, the `host` source or `both`."""
        if which not in ("kernel", "host", "both"):
            raise TileValueError(f"which must be kernel, host or both, but is {which!r}")
        print(self.host_source if which == "host" else self.get_kernel_source(which == "kernel"))

    def print_source_code(self, which: str = "kernel", file: str | Path | None = None) -> None:
        """TileLang's older name for `show_source`, or with a `file` for `export_sources`."""
        if file is None:
            self.show_source(which)
        else:
            self.export_sources(file)

    def show_ptx(self) -> None:
        print(self.get_ptx())

    def show_sass(self) -> None:
        print(self.get_sass())

    def export_sources(
        self, kernel_path: str | Path | None = None, host_path: str | Path | None = None
    ) -> None:
        if kernel_path is None and host_path is None:
            raise TileValueError("export_sources needs a kernel_path, a host_path or both")
        if kernel_path is not None:
            write_file(kernel_path, self.kernel_source)
        if host_path is not None:
            write_file(host_path, self.host_source)

    def export_ptx(self, path: str | Path) -> None:
        write_file(path, self.get_ptx())

    def export_sass(self, path: str | Path) -> None:
        write_file(path, self.get_sass())

    def export_library(self, kernel_file: str | Path) -> None:
        """Writes a shared library of a CPU kernel, which TVM-FFI's `load_module` opens."""
        from tile.runtime.ffi_library import build

        write_file(kernel_file, build(self.artifact))
