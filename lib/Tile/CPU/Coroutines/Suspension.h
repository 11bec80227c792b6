//===- Suspension.h - What suspended code and schedulers share --*- C++ -*-===//

#ifndef TILE_LIB_CPU_COROUTINES_SUSPENSION_H
#define TILE_LIB_CPU_COROUTINES_SUSPENSION_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The flag that the kernel's suspensions share, or a new one.
Value getProgressFlag(KernelOp kernel);

/// Sets the flag where `condition` holds. A null one always does.
void noteProgress(KernelBuilder &b, Value flag, Value condition = {});

/// Fails, with a diagnostic, unless the suspensions under `root` share a flag,
/// and have only branches and serial loops around them.
LogicalResult requireResumable(Operation *root);

/// How many rounds without progress show a deadlock among code with this many
/// suspensions. A waiter sees a change within two trips of its loop, and a trip
/// takes at most one round for each suspension.
inline int64_t getPatience(size_t suspensions) {
  return 4 * static_cast<int64_t>(suspensions) + 4;
}

/// The start of a message about the line of `loc`, such as "k.py:7: ".
std::string describePlace(Location loc);

/// The error for a wait that never ends, such as "k.py:7: deadlock: this line
/// waits at barrier 1, and " followed by `cause`.
std::string describeDeadlock(Location loc, StringRef reason,
                             const Twine &cause);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_COROUTINES_SUSPENSION_H
