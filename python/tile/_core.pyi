"""The compiler and the call path, in C++. Every refusal is a `tile.TileError`."""

from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tile.signature import Signature

def verify(ir: str) -> None:
    """Refuses `ir` unless it parses and verifies."""

def print_ir(ir: str, locations: bool = False) -> str:
    """`ir` in its custom syntax, with values named as their author named them."""

def prepare_export(ir: str, symbol: str, name: str) -> str:
    """`ir` with symbols that start with `symbol`, messages with `name`, and every host entry."""

def explain(ir: str, target: str, arch: str, cpu: str, disable: str, with_passes: bool) -> str:
    """What the mapping does to `ir`, in the JSON that Tile/Driver/Explain.h describes."""

def make_identifier(name: str) -> str:
    """`name` as an identifier that is free in C, C++ and CUDA."""

class Architecture:
    """A GPU, as Tile/GPU/NVIDIA/IR/Architectures.h describes it."""

    @property
    def capability(self) -> int: ...
    @property
    def warps(self) -> int: ...
    @property
    def blocks(self) -> int: ...
    @property
    def shared_kib(self) -> int: ...
    @property
    def shared_limit(self) -> int: ...
    @property
    def has_specific_target(self) -> bool: ...
    @property
    def registers(self) -> int: ...

def architectures() -> dict[int, Architecture]:
    """By capability, such as 89 for sm_89, from the oldest, which is the default."""

class Compilation:
    """One program on its way to one target, as Tile/Driver/Compilation.h describes."""

    def __init__(
        self,
        ir: str,
        target: str,
        arch: str,
        cpu: str,
        disable: str = "",
        with_remarks: bool = False,
        assume_aligned: bool = False,
        verify_each: bool = False,
    ) -> None: ...
    def signature(self) -> tuple[Any, ...]:
        """What `Signature.read` takes."""

    def features(self) -> list[str]: ...
    def mapped_ir(self) -> str: ...
    def lowered_ir(self) -> str: ...
    def kernel_source(self, line_directives: bool) -> str: ...
    def host_source(self, line_directives: bool) -> str: ...
    def whole_source(self, line_directives: bool) -> str: ...
    def llvm_ir(self) -> str: ...
    def ptx(self, libdevice: str = "") -> str: ...
    def object(self) -> bytes: ...
    def take_warnings(self) -> list[str]: ...
    def take_remarks(self) -> list[str]: ...

class Library:
    """A shared library, unloaded when this object goes."""

    def __init__(self, path: Path) -> None: ...
    def lookup(self, symbol: str) -> int: ...

class LoadedObject:
    """What `Compilation.object` gave, loaded until this object goes."""

    def __init__(self, object: bytes) -> None: ...
    def lookup(self, symbol: str) -> int: ...

# While it is set, each output and workspace is given to it before the kernel runs.
output_hook: ContextVar[Callable[[Any], object]]

class Entry:
    """A program's packed entry, ready to call.

    `code` holds the entry. Outputs and workspace are NumPy arrays if `on_host` and every input
    tensor is one. Otherwise they come from the function that `find_allocator(like, shape, dtype)`
    returns, or are NumPy arrays after all if that is None. `like` is the first input from another
    library, or None. The answer is reused while its type and device and the shape stay the same.
    """

    def __init__(
        self,
        signature: Signature,
        code: LoadedObject | Library,
        find_allocator: Callable[[Any, tuple[int, ...], str], Callable[[], Any] | None],
        on_host: bool,
    ) -> None: ...
    def call(self, inputs: tuple[Any, ...], /) -> Any:
        """Returns None, the one output, or a list."""

    def call_on_device(
        self,
        inputs: tuple[Any, ...],
        context: int,
        lend: Callable[[list[tuple[Any, ...]]], list[int]] | None = None,
    ) -> Any:
        """As `call`, but the entry gets `context`, a TileCudaContext, as its `self`.

        The first tensor must be ready in the context's stream. `__dlpack__` makes the others so.

        With `lend`, tensors must be on the host, and the entry sees them on a CUDA device at the
        addresses that `lend` returns. It is given the arguments of `tile.sim.memory.Buffer.strided`
        for each tensor, outputs included.
        """

def call_key(
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    roles: tuple[int, ...],
    keyword_roles: dict[str, int],
    variable: str,
    /,
) -> bytes | None:
    """What can decide a call's kernel: its arguments, by their roles, and an environment variable.

    Numbers, strings and tuples count by value, and other settings by identity. An argument with no
    role is a setting. The key is None if a measured argument is no tensor.
    """

def is_unchanged(watched: list[tuple[Any, ...]], absent: object, /) -> bool:
    """Whether each `(place, names, values, are_fields)` still holds those very values.

    The names are an object's fields, or keys of a dict or of a class's own dict. `absent` stands
    for no value. With no names, the values are all the items: of a dict, its keys and then values.
    """

def host_cpu() -> str: ...
def host_features() -> list[str]: ...
def build_id() -> str:
    """The linker's hash of libTile.so."""

def find_device(arguments: tuple[Any, ...]) -> int:
    """The DLPack device type of the first tensor, or else the CPU's. Managed memory is CUDA's."""

def runtime_library() -> Path:
    """The libTileRuntime.so that this process has loaded."""
