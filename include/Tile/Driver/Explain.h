//===- Explain.h - What the compiler did to a program -----------*- C++ -*-===//

#ifndef TILE_DRIVER_EXPLAIN_H
#define TILE_DRIVER_EXPLAIN_H

#include "Tile/Driver/Driver.h"

namespace mlir::tile::driver {

/// Maps `ir` as `Compilation` would, and returns a JSON object. In it, a place
/// is `[file, line]` or null.
///
///   remarks   [{place, topic, message, missed}], without repeats
///   ir        {text, places}: the input, with a place for each line
///   mapped    the same, after the mapping
///   kernels   for a GPU, as Tile/GPU/Describe.h gives them, each with a symbol
///   passes    with `withPasses`, [{name, ms, text}]; text only if it changed
TILE_EXPORT std::string explain(const std::string &ir,
                                const std::string &target,
                                const std::string &arch, const std::string &cpu,
                                const std::string &disable, bool withPasses);

} // namespace mlir::tile::driver

#endif // TILE_DRIVER_EXPLAIN_H
