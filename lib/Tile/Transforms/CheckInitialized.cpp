//===- CheckInitialized.cpp - Warn of storage that is read unwritten ------===//
//
// It is only a warning, because kernels do read such values and discard them.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKINITIALIZED
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool needsOldContents(const Access &access) {
  if (auto reduce = dyn_cast<ReduceOp>(access.op))
    return access.region == reduce.getSource() || reduce.getAccumulate();
  auto copy = dyn_cast<CopyOp>(access.op);
  return access.reads || (copy && copy.getAtomic());
}

/// The innermost region around `op` that may not run, within `tile`'s life.
static Region *getSkippable(Operation *op, AllocOp tile) {
  for (; op->getBlock() != tile->getBlock(); op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    auto space = dyn_cast<ParallelOp>(op->getParentOp());
    if (!(loop && loop.getStaticTripCount()) &&
        !(space && space.getDynamicExtents().empty()))
      return op->getParentRegion();
  }
  return nullptr;
}

/// Whether `op` could be passed over until a later trip of some loop, or could
/// be waiting for the threads of another branch.
static bool mayWaitForAWrite(Operation *op, AllocOp tile,
                             ArrayRef<Access> accesses) {
  if (llvm::any_of(op->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return true;
  Region *skippable = getSkippable(op, tile);
  if (!skippable)
    return false;
  Operation *outermost = tile->getBlock()->findAncestorOpInBlock(*op);
  bool waits = contains(outermost, llvm::IsaPred<BarrierOp>);
  return llvm::any_of(accesses, [&](const Access &other) {
    return other.storage == tile && other.writes &&
           !skippable->isAncestor(other.op->getParentRegion()) &&
           (waits || outermost->isAncestor(other.op));
  });
}

static void checkKernel(KernelOp kernel) {
  SmallVector<Access> accesses = getAccesses(kernel);
  DenseSet<Value> seen;
  for (const Access &access : accesses) {
    auto tile = access.storage.getDefiningOp<AllocOp>();
    if (!tile || !seen.insert(tile).second || !needsOldContents(access) ||
        mayWaitForAWrite(access.op, tile, accesses))
      continue;
    std::string name = describe(tile, "a tile");
    InFlightDiagnostic warning =
        emitWarning(access.op->getLoc())
        << name << " is read before it is written, and has no defined "
        << "contents; clear or fill it first";
    warning.attachNote(tile.getLoc()) << name << " allocated here";
  }
}

/// Whether `storage` is an output or a workspace, which starts with no values.
static bool isFreshTensor(Value storage, func::FuncOp program) {
  auto parameter = dyn_cast<BlockArgument>(storage);
  if (!parameter)
    return isa<EmptyOp>(storage.getDefiningOp());
  return program.getArgAttr(parameter.getArgNumber(), attr::result) ||
         program.getArgAttr(parameter.getArgNumber(), attr::workspace);
}

/// Blocks run in no order, so a store anywhere may be the first.
static void checkTensors(func::FuncOp program) {
  SmallVector<Access> accesses = getAccesses(program);
  DenseSet<Value> settled;
  for (const Access &access : accesses) {
    auto atomic = dyn_cast<AtomicOp>(access.op);
    if (atomic ? atomic.getCombiner() == Combiner::Exchange
               : access.writes && !needsOldContents(access))
      settled.insert(access.storage);
  }
  for (const Access &access : accesses)
    if (isFreshTensor(access.storage, program) && needsOldContents(access) &&
        settled.insert(access.storage).second)
      emitWarning(access.op->getLoc())
          << describe(access.storage, "a tensor") << " is "
          << (access.writes ? "updated" : "read")
          << ", but starts with no defined contents and is never set; clear it "
             "in an earlier T.Kernel, or pass in a tensor of zeros";
}

namespace {

struct CheckInitializedPass
    : tile::impl::CheckInitializedBase<CheckInitializedPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), checkKernel);
    llvm::for_each(collect<func::FuncOp>(getOperation()), checkTensors);
    markAllAnalysesPreserved();
  }
};

} // namespace
