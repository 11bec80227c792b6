//===- DLPack.h - Tensors from torch and other libraries --------*- C++ -*-===//

#ifndef TILE_PYTHON_DLPACK_H
#define TILE_PYTHON_DLPACK_H

#include "Tile/Runtime/ABI.h"

#include <nanobind/nanobind.h>

#include <memory_resource>
#include <optional>

namespace tile::python::dlpack {

struct Borrowed {
  /// The cell's flags.
  uint32_t flags = 0;
  /// Keeps the memory alive, where the object alone does not.
  nanobind::object capsule;
  bool isTorch = false;
};

/// A CUDA stream as `__dlpack__` numbers them, in which a tensor must be ready.
using Stream = intptr_t;
/// For a tensor that is only looked at.
inline constexpr Stream unordered = -1;
inline constexpr Stream legacyStream = 1;

struct Consumer {
  /// None for a consumer on the host.
  std::optional<Stream> stream;
  /// Whether the stream is torch's current one, if it is known whose it is.
  std::optional<bool> isTorch;
};

/// Describes `object` in `tensor`, with its shape and strides in `arena`.
/// Returns nothing if it is no DLPack producer, and throws `Unusable` if it is
/// one that declines.
std::optional<Borrowed> describe(nanobind::handle object, TileTensor &tensor,
                                 std::pmr::memory_resource &arena,
                                 Consumer consumer);

} // namespace tile::python::dlpack

#endif // TILE_PYTHON_DLPACK_H
