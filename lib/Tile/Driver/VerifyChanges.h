//===- VerifyChanges.h - Verify only what a pass changed --------*- C++ -*-===//

#ifndef TILE_LIB_DRIVER_VERIFYCHANGES_H
#define TILE_LIB_DRIVER_VERIFYCHANGES_H

#include "mlir/Pass/PassInstrumentation.h"

namespace mlir::tile::driver {

/// Stands in for a pass manager's own verifier, which also runs after the many
/// passes that find nothing to do. The IR must be valid at the start.
std::unique_ptr<PassInstrumentation> createChangeVerifier();

} // namespace mlir::tile::driver

#endif // TILE_LIB_DRIVER_VERIFYCHANGES_H
