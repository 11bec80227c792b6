"""Targets, and the ways that people spell them."""

import json
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

from tile import _core, env
from tile.errors import TileValueError
from tile.unsupported import Placeholder

_KINDS = ("c", "llvm", "cuda", "nvvm")
_FIELDS = {"arch": "arch", "cpu": "cpu", "mcpu": "cpu"}
# TVM's descriptions of a target carry these. They say nothing that the kind and arch do not.
_IGNORED = ("host", "keys", "max_num_threads", "max_threads_per_block", "tag", "thread_warp_size")

CPU_DEVICE = 1
CUDA_DEVICE = 2

DEFAULT_ARCH = f"sm_{min(_core.architectures())}"
# With and without the instructions that only GPUs of compute capability 9.0 have.
HOPPER, PLAIN_HOPPER = "sm_90a", "sm_90"


class Target(NamedTuple):
    """What to compile for. With no `arch` it is sm_80, and with no `cpu` it is portable.

    `disable` names features of sm_90a to leave unused, with commas between them.
    """

    kind: str
    arch: str = ""
    cpu: str = ""
    disable: str = ""

    @property
    def is_gpu(self) -> bool:
        return self.kind in ("cuda", "nvvm")

    def for_this_machine(self, inputs: tuple[Any, ...] = ()) -> "Target":
        """The target for code that will run here: on the GPU of `inputs`, or the current one."""
        if self.is_gpu and _stand_ins:
            return _stand_ins[-1].for_this_machine()
        if not self.is_gpu:
            return self._replace(cpu=self.cpu or "native")
        if self.arch or env.simulate():
            return self._replace(arch=self.arch or pretended_arch())
        from tile.runtime.cuda_devices import find_arch

        return self._replace(arch=find_arch(inputs, self.kind))

    def for_call(self, inputs: tuple[Any, ...]) -> "Target":
        """The same, except that a GPU which cannot run sm_90a gets the code of sm_90."""
        target = self.for_this_machine(inputs)
        if target.arch != HOPPER or env.simulate():
            return target
        from tile.runtime.cuda_devices import find_gpu

        gpu = find_gpu(inputs)
        return target._replace(arch=PLAIN_HOPPER) if gpu and gpu.capability != 90 else target

    def varies_by_gpu(self) -> bool:
        """Whether `for_call` depends on which GPU holds the inputs."""
        if not self.is_gpu or self.arch not in ("", HOPPER) or _stand_ins or env.simulate():
            return False
        from tile.runtime.cuda_devices import are_mixed

        return are_mixed()

    def __str__(self) -> str:
        options = {"arch": self.arch, "mcpu": self.cpu, "disable": self.disable}
        return " ".join([self.kind, *(f"-{k}={v}" for k, v in options.items() if v)])

    def with_arch(self) -> "Target":
        """A GPU target names its architecture, even if that is the default."""
        return self._replace(arch=self.arch or DEFAULT_ARCH) if self.is_gpu else self

    def without(self, features: Iterable[str]) -> "Target":
        """Disables `features` too. Their order and any repeats make no difference."""
        names = {name.strip() for name in (*self.disable.split(","), *features)}
        return self._replace(disable=",".join(sorted(names - {""})))


class _Kind(str):
    @property
    def name(self) -> str:
        return str(self)


class TargetObject(Target):
    """A target that also answers as TVM's do: `target.kind.name`, `target.attrs["arch"]`.

    Inside `with target:`, it is the target of the kernels that name none.
    """

    def __new__(cls, target: "TargetLike", host: object = None) -> Any:
        """The `host` is always this machine. Another vendor's target is refused where used."""
        kind = "" if isinstance(target, Target) else _read(target)[0]
        if kind and kind not in _KINDS:
            return Placeholder("tvm.target", f"Target({kind!r})")
        return cls.of(parse_target(target) or Target(kind))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (Target(*self),)

    @classmethod
    def of(cls, target: Target) -> "TargetObject":
        return cls._make((_Kind(target.kind), *target[1:]))

    @staticmethod
    def current(allow_none: bool = True) -> Target | None:
        """That of the innermost `with`."""
        if not (scoped_targets.get() or allow_none):
            raise TileValueError("no target is current; use `with Target(...)`")
        return next(reversed(scoped_targets.get()), None)

    def __enter__(self) -> "TargetObject":
        scoped_targets.set((*scoped_targets.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        scoped_targets.set(scoped_targets.get()[:-1])

    @property
    def attrs(self) -> dict[str, object]:
        # A kernel means the same on a CPU, so warps have 32 threads there too.
        arch = {"arch": self.arch or DEFAULT_ARCH} if self.is_gpu else {}
        return {"thread_warp_size": 32, **arch}


TargetLike: TypeAlias = Target | str | Mapping[str, object]

# Those of the `with` blocks that are open, from the outermost.
scoped_targets: ContextVar[tuple[Target, ...]] = ContextVar("scoped_targets", default=())
_stand_ins: list[Target] = []
_pretended_archs = [""]


def check_arch(arch: str) -> str:
    """Refuses an architecture that cannot be pretended. An empty one means the default."""
    known = [
        f"sm_{capability}{suffix}"
        for capability, each in _core.architectures().items()
        for suffix in ("", "a")[: 1 + each.has_specific_target]
    ]
    if arch and arch not in known:
        raise TileValueError(f"unknown arch {arch!r}; use one of {', '.join(known)}")
    return arch


def pretend_arch(arch: str) -> None:
    """From now on, a process without a GPU takes itself to have one of this architecture."""
    _pretended_archs.append(arch)


def pretended_arch() -> str:
    """Empty unless one was chosen."""
    return _pretended_archs[-1]


def replace_gpu_targets(stand_in: Target) -> None:
    """From now on, compiles for a CPU whatever asks to run on a GPU."""
    _stand_ins.append(stand_in)


def _read_text(text: str) -> Mapping[str, object]:
    if text.startswith("{"):
        try:
            return dict(json.loads(text))
        except ValueError as error:
            raise TileValueError(f"target JSON is invalid: {error}") from None
    kind, *words = text.split() or ["auto"]
    options = {}
    for word in words:
        name, _, value = word.lstrip("-").partition("=")
        if not value:
            raise TileValueError(f"target options look like -arch=sm_90, but one is {word!r}")
        options[name] = value
    return {**options, "kind": kind}


def read_features(given: object) -> list[str]:
    """A collection of names, or one string with commas between them."""
    return list(map(str, given)) if isinstance(given, list | tuple | set) else str(given).split(",")


def _read(target: str | Mapping[str, object]) -> tuple[str, Mapping[str, object]]:
    """A target's kind, and all that it says."""
    spec = _read_text(target.strip()) if isinstance(target, str) else target
    if not isinstance(spec, Mapping) or "kind" not in spec:
        raise TileValueError(f"a target is a string or an object with kind, but got {target!r}")
    return str(spec["kind"]).strip().lower(), spec


def parse_target(target: TargetLike) -> Target | None:
    """Reads `cuda -arch=sm_90`, `c cpu=native`, a dict or its JSON. `auto` gives None."""
    if isinstance(target, Target):
        return target
    kind, spec = _read(target)
    if kind == "auto":
        return None
    if kind not in _KINDS:
        raise TileValueError(f"unknown target {kind!r}; use c, llvm, cuda or nvvm")

    fields = {}
    for name, value in spec.items():
        if name in _FIELDS:
            fields[_FIELDS[name]] = str(value)
        elif name not in ("kind", "disable") and name not in _IGNORED:
            raise TileValueError(f"unknown target option {name!r}; use arch, cpu or disable")
    return Target(kind, **fields).without(read_features(spec.get("disable", "")))


def describe_default() -> object:
    """Equal wherever the kernels that name no target get the same one."""
    return TargetObject.current() or env.default_target()


def choose_target(target: TargetLike | None) -> Target | None:
    """The given target, that of a `with`, or the environment's. None leaves it to the arguments."""
    chosen = (None if target is None else parse_target(target)) or TargetObject.current()
    if chosen is None and (default := env.default_target()):
        try:
            return parse_target(default)
        except TileValueError as error:
            raise TileValueError(f"TILE_DEFAULT_TARGET: {error}") from None
    return chosen


def target_for_device(device: int) -> Target:
    """The default for a DLPack device type. The CPU's entry refuses any unknown device by name."""
    return Target("cuda" if device == CUDA_DEVICE else "llvm")
