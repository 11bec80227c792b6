//===- Remarks.h - Tell the author what a pass decided ----------*- C++ -*-===//

#ifndef TILE_UTILS_REMARKS_H
#define TILE_UTILS_REMARKS_H

#include "mlir/IR/Location.h"

#include <functional>

namespace mlir::tile {

/// These go through MLIR's remark engine, in the category "tile", and cost
/// little where none is installed. `topic` is a literal such as "layout".
void reportChoice(Location loc, StringRef topic, const Twine &message);

/// For a decision that costs speed, and that the author may be able to avoid.
void reportMissed(Location loc, StringRef topic, const Twine &message);

/// Whether anyone listens. Ask before any work that only a remark needs.
bool wantsRemarks(Operation *op);

/// Drops every later remark about `root` and the ops in it, which copy others.
void muteRemarks(Operation *root);

/// "line 12" for a remark at `from`, or "macros.py:12" if the files differ.
std::string describeLine(Location loc, Location from);

struct Remark {
  Location loc;
  StringRef topic;
  StringRef message;
  bool isMissed;
};

/// Installs a remark engine that calls `listener` for as long as `context`
/// lives.
void listenToRemarks(MLIRContext &context,
                     std::function<void(const Remark &)> listener);

} // namespace mlir::tile

#endif // TILE_UTILS_REMARKS_H
