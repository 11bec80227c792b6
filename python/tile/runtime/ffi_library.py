"""Builds a shared library that TVM-FFI loads, and that needs nothing of ours."""

from __future__ import annotations

from string import Template
from typing import TYPE_CHECKING

from tile.errors import TileError
from tile.runtime import cc, sources

if TYPE_CHECKING:
    from tile.artifact import CompiledArtifact

# Hands the message of a failure to the loader. The tests come first, because one instruction that
# the CPU lacks would end the loader's process.
_ENTRY = Template(r"""
#include "Error.c"

void TVMFFIErrorSetRaisedFromCStr(const char *kind, const char *message) __attribute__((weak));
int32_t TileUncheckedEntry(void *self, void *args, int32_t count, void *result);

int32_t $entry(void *self, void *args, int32_t count, void *result) {
  TileClearError();
  if (!($tests))
    TileFail("$name: this CPU lacks some of the instructions that it was exported for: $features");
  else if (TileEnsureError(TileUncheckedEntry(self, args, count, result)) == 0)
    return 0;
  if (TVMFFIErrorSetRaisedFromCStr)
    TVMFFIErrorSetRaisedFromCStr("RuntimeError", TileLastError());
  return -1;
}
""")


def build(artifact: CompiledArtifact) -> bytes:
    """The library's entry takes outputs and workspace as arguments."""
    if artifact.target.is_gpu:
        raise TileError("export_library takes a CPU kernel; for CUDA, use `tile export`")
    compilation = artifact.lower()
    features, entry = compilation.features(), artifact.signature.packed_entry
    checked = _ENTRY.substitute(
        entry=entry,
        name=entry.removeprefix("__tvm_ffi_"),
        tests=" && ".join(cc.spell_cpu_tests(features)) or "1",
        features=", ".join(features),
    )
    source = f"#define {entry} TileUncheckedEntry\n{compilation.whole_source(False)}"
    host = sources.copy(sources.ERRORS) | {"host.c": checked}
    # Never for `native`, which would let the compiler use more than is checked.
    return cc.build_library(source, "generic", features, host)
