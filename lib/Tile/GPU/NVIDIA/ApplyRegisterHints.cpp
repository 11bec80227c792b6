//===- ApplyRegisterHints.cpp - Move registers as the author asks ---------===//
//
// Before, with 384 threads:             After:
//   tile.partition warps(0 to 4)          tile.partition warps(0 to 4)
//     tile.set_max_registers 24             tile_nvidia.set_registers 24
//   tile.partition warps(4 to 12)         tile.partition warps(4 to 12)
//     tile.set_max_registers 240 increase   set_registers 240 increase
//
// `setmaxnreg` waits for ever if a warpgroup asks for registers that no other
// gives up. So a kernel's hints are all followed or all dropped.
//
// Runs after --tile-raise-partitions, and before --tile-gpu-select-mma, which
// counts on the registers.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/Machine.h"
#include "NVIDIA/RegisterBudget.h"
#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_APPLYREGISTERHINTS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t leastRegisters = 24;
constexpr int64_t mostRegisters = 256;
constexpr int64_t registerUnit = 8;

/// The registers that the tiles take which the threads of `hint` use after it.
static int64_t countTileRegisters(RegisterHintOp hint, KernelOp kernel) {
  ThreadSets sets;
  DenseSet<Value> seen;
  int64_t registers = 0;
  for (const Access &access : getAccesses(kernel)) {
    Scope scope = getScope(access.storage);
    if ((scope != Scope::Fragment && scope != Scope::Local) ||
        !comesFirst(hint, access.op) ||
        !sets.getThreads(access.op).anyCommon(sets.getThreads(hint)) ||
        !seen.insert(access.storage).second)
      continue;
    // Single variables are part of what every role needs.
    int64_t owners =
        scope == Scope::Fragment ? Partition::around(access.op).size : 1;
    int64_t words = getTileBytes(access.storage) / owners / wordBytes;
    registers += words > 2 ? words : 0;
  }
  return registers;
}

/// Whether the threads of `giver` may be kept from it until those of `taker`
/// have passed theirs. Outside a handoff, a barrier may be put between them.
static bool mayWaitFor(RegisterHintOp giver, RegisterHintOp taker,
                       KernelOp kernel, const Signals &signals) {
  const Handoff *handoff = signals.findHandoff(giver);
  if (comesFirst(taker, giver) && !(handoff && handoff->contains(taker)))
    return true;
  ThreadSets sets;
  return contains(kernel, [&](Operation *op) {
    if (op->getNumRegions() != 0 || op == giver || op == taker ||
        !comesFirst(op, giver) ||
        !sets.getThreads(op).anyCommon(sets.getThreads(giver)))
      return false;
    return signalsOthers(op) ||
           (comesFirst(taker, op) &&
            (hasRendezvous(op) || !getAccesses(op).empty()));
  });
}

/// Raising partitions leaves such a branch for an arm that has all its warps.
static bool isAlwaysTaken(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && !branch.elseBlock() &&
         matchPattern(branch.getCondition(), m_One());
}

/// Why the hints cannot be followed, or an empty string.
static StringRef findObstacle(KernelOp kernel, ArrayRef<RegisterHintOp> hints) {
  int64_t threads = kernel.getThreadCount();
  Signals signals(kernel);
  if (signals.empty())
    return "the kernel has no roles that signal each other";
  if (contains(kernel, llvm::IsaPred<PrintOp, AssertOp>))
    return "the kernel prints or asserts";
  int64_t launch =
      getLaunchRegisters(llvm::divideCeilSigned(threads, warpSize)) /
      registerUnit * registerUnit;
  ThreadSet changed(threads);
  int64_t taken = 0;
  for (RegisterHintOp hint : hints) {
    Partition role = Partition::around(hint);
    Operation *owner = hint->getParentOp();
    while (isa<PartitionOp>(owner) || isAlwaysTaken(owner))
      owner = owner->getParentOp();
    if (owner != kernel || !isWholeWarpgroups(role) ||
        threads % WGMMAAttr::threads != 0 ||
        changed.anyCommon(getThreadSet(kernel, role)))
      return "whole warpgroups must each run one hint, and only once";
    changed |= getThreadSet(kernel, role);
    int64_t count = hint.getCount();
    if (count < leastRegisters || count > mostRegisters ||
        count % registerUnit != 0)
      return "a count is not a multiple of 8 from 24 to 256";
    if (hint.getIncrease() ? count < launch : count > launch)
      return "a count is on the wrong side of the registers at launch";
    taken += (count - launch) * role.size;
    if (hint.getIncrease())
      continue;
    if (leastRegisters + countTileRegisters(hint, kernel) > count)
      return "a role would keep too few for its tiles";
    if (llvm::any_of(hints, [&](RegisterHintOp taker) {
          return taker.getIncrease() &&
                 mayWaitFor(hint, taker, kernel, signals);
        }))
      return "the role that gives them up may first wait for one that takes "
             "them";
  }
  return taken > 0 ? "the roles ask for more than the block has" : "";
}

namespace {

struct ApplyRegisterHintsPass
    : tile::impl::ApplyRegisterHintsBase<ApplyRegisterHintsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      SmallVector<RegisterHintOp> hints = collect<RegisterHintOp>(kernel);
      if (hints.empty())
        continue;
      StringRef obstacle = findObstacle(kernel, hints);
      if (!obstacle.empty())
        reportMissed(hints.front().getLoc(), "registers",
                     "all warps keep the same registers: " + obstacle);
      for (RegisterHintOp hint : hints) {
        if (KernelBuilder b(hint); obstacle.empty())
          SetRegistersOp::create(b, hint.getCount(), hint.getIncrease());
        hint.erase();
      }
    }
  }
};

} // namespace
