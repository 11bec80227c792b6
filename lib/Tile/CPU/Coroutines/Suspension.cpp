//===- Suspension.cpp - What suspended code and schedulers share ----------===//

#include "Coroutines/Suspension.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::getProgressFlag(KernelOp kernel) {
  SmallVector<SuspendOp> suspensions = collect<SuspendOp>(kernel);
  if (!suspensions.empty())
    return suspensions.front().getProgress();
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  return b.alloc({}, b.getI32Type(), Scope::Shared, "progress");
}

void tile::noteProgress(KernelBuilder &b, Value flag, Value condition) {
  b.when(condition, [&] { b.store(b.i32(1), flag); });
}

/// Reports an op whose result can neither be stored nor computed again.
static bool cannotBeSaved(Operation *op) {
  if (isa<AllocOp>(op) || isPlainComputation(op) ||
      llvm::all_of(op->getResultTypes(), [](Type type) {
        auto vector = dyn_cast<VectorType>(type);
        return isScalarType(vector ? vector.getElementType() : type);
      }))
    return false;
  op->emitOpError("gives a value that cannot be kept across a suspension");
  return true;
}

LogicalResult tile::requireResumable(Operation *root) {
  SmallVector<SuspendOp> suspensions = collect<SuspendOp>(root);
  for (SuspendOp suspend : suspensions) {
    if (suspend.getProgress() != suspensions.front().getProgress())
      return suspend.emitOpError("must share its flag with the others");
    for (Operation *op = suspend->getParentOp(); op != root;
         op = op->getParentOp())
      if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
        return suspend.emitOpError("cannot be resumed inside '")
               << op->getName() << "'";
  }
  return failure(!suspensions.empty() && contains(root, cannotBeSaved));
}

std::string tile::describePlace(Location loc) {
  auto line = loc->findInstanceOf<FileLineColLoc>();
  return line ? (line.getFilename().getValue() + ":" + Twine(line.getLine()) +
                 ": ")
                    .str()
              : "";
}

std::string tile::describeDeadlock(Location loc, StringRef reason,
                                   const Twine &cause) {
  return (describePlace(loc) + "deadlock: this line waits " +
          (reason.empty() ? "for other threads" : reason) + ", and " + cause)
      .str();
}
