"""Builds a shared library that TVM-FFI loads, and that needs nothing of ours."""

from __future__ import annotations

from string import Template
from typing import TYPE_CHECKING

from tile.errors import TileError
from tile.runtime import cc

if TYPE_CHECKING:
    from tile.artifact import CompiledArtifact

# The entry reports through `TileFail`, which here hands its message to the loader. Every value
# after the format is a long long.
_FAIL = r"""
#include <stdint.h>

void TVMFFIErrorSetRaisedFromCStr(const char *kind, const char *message) __attribute__((weak));

int32_t TileFail(const char *format, ...) {
  static const char *const kinds[] = {"int", "uint", "float", 0, "bfloat", "complex", "bool"};
  char message[2048];
  int used = 0, room = sizeof message - 64;
  __builtin_va_list values;
  __builtin_va_start(values, format);
  while (*format && used < room) {
    if (__builtin_strncmp(format, "%lld", 4) == 0) {
      used += __builtin_sprintf(message + used, "%lld", __builtin_va_arg(values, long long));
      format += 4;
    } else if (__builtin_strncmp(format, "{dtype}", 7) == 0) {
      long long dtype = __builtin_va_arg(values, long long);
      int code = dtype & 255, bits = dtype >> 8 & 255;
      used += code < 7 && kinds[code]
                  ? __builtin_sprintf(message + used, "%s%d", kinds[code], bits)
                  : __builtin_sprintf(message + used, "DLPack type %d of %d bits", code, bits);
      format += 7;
    } else {
      format += format[0] == '%' && format[1] == '%';
      message[used++] = *format++;
    }
  }
  __builtin_va_end(values);
  message[used] = 0;
  if (TVMFFIErrorSetRaisedFromCStr)
    TVMFFIErrorSetRaisedFromCStr("RuntimeError", message);
  return -1;
}
"""

# One instruction that the CPU lacks would end the loader's process.
_ENTRY = Template(r"""
int32_t TileUncheckedEntry(void *self, void *args, int32_t count, void *result);

int32_t $entry(void *self, void *args, int32_t count, void *result) {
  if (!($tests))
    return TileFail("$name: this CPU lacks some of the instructions that it was exported for: "
                    "$features");
  return TileUncheckedEntry(self, args, count, result);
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
    # Never for `native`, which would let the compiler use more than is checked.
    return cc.build_library(source, "generic", features, host=_FAIL + checked)
