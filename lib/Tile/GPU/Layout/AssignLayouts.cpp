//===- AssignLayouts.cpp - Give each fragment and loop a layout -----------===//
//
// Before, fragments and parallel loops may lack layouts, and a GEMM has only
// its instruction. After, each has a `layout`, and the GEMM a `split`.
// LayoutSolver.h says how they are chosen. Runs after --tile-gpu-select-mma and
// --tile-gpu-converge.
//
// Where a use conflicts with its fragment's layout, it goes through shared
// memory instead, and the layouts are chosen again:
//
//   tile.parallel (%i, %j)               copy %f to %f_shared
//     ... = tile.load %f[%j, %i]   ->    tile.parallel (%i, %j)
//                                          ... = tile.load %f_shared[%j, %i]
//
// Each round removes such a use and adds none, so assignment is total.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Reductions.h"
#include "Layout/Flatten.h"
#include "Layout/LayoutCode.h"
#include "Layout/LayoutSolver.h"
#include "Layout/Staging.h"
#include "Preconditions.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Conflict {
  const Anchor *anchor;
  const FragmentUse *use;
};

/// How the uses of one fragment fare.
struct FragmentStatus {
  SmallVector<Conflict> conflicts;
  bool isReadInPlace = false;
  bool needsRegisters = false;
};

} // namespace

static bool writes(Operation *root, Value tile) {
  return llvm::any_of(getAccesses(root), [&](const Access &access) {
    return access.writes && access.storage == tile;
  });
}

static void report(const Conflict &conflict, const LayoutSolver &solver) {
  StringRef cause = "other uses spread it over the threads in another way";
  if (conflict.anchor->partition != solver.getPartition(conflict.use->fragment))
    cause = "other threads hold it";
  else if (!conflict.use->isRegular)
    cause =
        "the index is known only at run time, or does not rise with one loop "
        "index";
  else if (!conflict.anchor->isLoop() && !conflict.anchor->isConstrained())
    cause = "every thread needs this element";
  reportMissed(conflict.use->op->getLoc(), "layout",
               describe(conflict.use->fragment->getResult(0), "a fragment") +
                   " goes through shared memory here: " + cause);
}

/// The op around which to stage a conflict: one that the fragment's own threads
/// all reach, outside any loop that only reads the fragment.
static Operation *getStagingPoint(const Conflict &conflict, Partition owners,
                                  Partitions &partitions) {
  Operation *fragment = conflict.use->fragment;
  Operation *anchor = conflict.anchor->op;
  while (partitions.find(anchor->getBlock()) != owners)
    anchor = anchor->getParentOp();
  while (anchor->getBlock() != fragment->getBlock() &&
         isCountedLoop(anchor->getParentOp()) &&
         !writes(anchor->getParentOp(), fragment->getResult(0)))
    anchor = anchor->getParentOp();
  return anchor;
}

/// Whether a copy around `point` would need threads that may be waiting for a
/// signal, or would miss what another role does meanwhile.
static bool splitsHandoff(Operation *point, const Conflict &conflict,
                          Partition owners, const Signals &signals) {
  const Handoff *handoff = signals.findHandoff(point);
  return handoff &&
         (point->getBlock() == handoff->first->getBlock() ||
          (conflict.anchor->partition != owners && signalsOthers(point)));
}

/// Moves `tile` to shared memory for all its life, or else gives one use that
/// prevents this a fragment of its own.
static void demote(Value tile) {
  for (OpOperand &use : tile.getUses())
    if (mustBeFragment(use))
      return stageOperand(use, getElementTypeOrSelf(tile), Scope::Fragment);
  setScope(tile, Scope::Shared);
}

static void stageConflicts(Operation *fragment, ArrayRef<Conflict> conflicts,
                           Partition owners, Partitions &partitions,
                           const Signals &signals) {
  Value tile = fragment->getResult(0);
  Type element = getElementTypeOrSelf(tile);
  llvm::MapVector<Operation *, SmallVector<Operation *>> anchors;
  for (const Conflict &conflict : conflicts) {
    // An operand that must be in registers gets a fragment of its own. The next
    // round deals with the loops that copy it.
    if (conflict.use->needsRegisters)
      return stageOperand(conflict.use->op->getOpOperand(conflict.use->operand),
                          element, Scope::Fragment);
    Operation *point = getStagingPoint(conflict, owners, partitions);
    if (splitsHandoff(point, conflict, owners, signals))
      return demote(tile);
    anchors[point].push_back(conflict.use->op);
  }
  for (auto &[anchor, users] : anchors) {
    bool isWritten = writes(anchor, tile);
    // If the shared copy is written, it replaces the fragment in every use
    // inside `anchor`. A use that cannot take it must first get a fragment of
    // its own.
    for (OpOperand &use : tile.getUses())
      if (isWritten && mustBeFragment(use) &&
          anchor->isAncestor(use.getOwner()))
        return stageOperand(use, element, Scope::Fragment);
    Value copy = stage(anchor, tile, element, Scope::Shared, isWritten);
    tile.replaceUsesWithIf(
        copy, [&, anchor = anchor, &users = users](OpOperand &use) {
          return isWritten ? anchor->isAncestor(use.getOwner())
                           : llvm::is_contained(users, use.getOwner());
        });
    if (isWritten)
      return;
  }
}

/// Returns false if there was no conflict.
static bool resolveConflicts(const LayoutSolver &solver, Partitions &partitions,
                             const Signals &signals) {
  llvm::MapVector<Operation *, FragmentStatus> statuses;
  for (const Anchor &anchor : solver.getAnchors())
    for (const FragmentUse &use : anchor.uses) {
      FragmentStatus &status = statuses[use.fragment];
      status.needsRegisters |= use.needsRegisters;
      if (!solver.isInRegisters(anchor, use))
        status.conflicts.push_back({&anchor, &use});
      else if (use.kind == FragmentUse::Kind::Read)
        status.isReadInPlace = true;
    }

  bool hasChanged = false;
  for (auto &[fragment, status] : statuses) {
    if (status.conflicts.empty())
      continue;
    hasChanged = true;
    report(status.conflicts.front(), solver);
    bool hasConflictingWrite =
        llvm::any_of(status.conflicts, [](const Conflict &conflict) {
          return conflict.use->kind != FragmentUse::Kind::Read;
        });
    if (status.needsRegisters || (status.isReadInPlace && !hasConflictingWrite))
      stageConflicts(fragment, status.conflicts, solver.getPartition(fragment),
                     partitions, signals);
    else
      setScope(fragment->getResult(0), Scope::Shared);
  }
  return hasChanged;
}

/// Writes a solution that has no conflicts into the IR.
static void recordLayouts(const LayoutSolver &solver) {
  for (const Anchor &anchor : solver.getAnchors()) {
    const Layout &layout = *solver.lookup(anchor.op);
    if (auto op = dyn_cast<LayoutConstraintOpInterface>(anchor.op)) {
      op.setLayoutChoice(anchor.findChoice(layout)->key);
    } else if (anchor.isLoop()) {
      bool isPinned = getLayout(anchor.op) != nullptr;
      setLayout(anchor.op, layout);
      if (!isPinned)
        flattenIfRagged(anchor, layout);
    }
    for (const FragmentUse &use : anchor.uses)
      setLayout(use.fragment, *solver.lookup(use.fragment));
  }
}

static LogicalResult assignLayouts(KernelOp kernel) {
  if (failed(requireExpanded(kernel, /*allowPipelines=*/true)) ||
      failed(Partitions(kernel).requireForCollectives()) ||
      failed(requireSelected(kernel)))
    return failure();
  for (AllocOp tile : collect<AllocOp>(kernel))
    if (getScope(tile) == Scope::Fragment &&
        llvm::any_of(tile->getUsers(), llvm::IsaPred<ViewOp>)) {
      reportMissed(tile.getLoc(), "layout",
                   describe(tile, "a fragment") +
                       " lives in shared memory, since it has a view");
      setScope(tile, Scope::Shared);
    }

  DenseSet<Operation *> gathered;
  while (true) {
    gatherReductions(kernel, gathered);
    Partitions partitions(kernel);
    LayoutSolver solver(findAnchors(kernel, partitions));
    for (const Anchor &anchor : solver.getAnchors())
      if (anchor.isConstrained() && anchor.choices.empty())
        return anchor.op->emitOpError("cannot be divided among ")
               << anchor.partition.size << " threads";
    solver.solve();
    if (resolveConflicts(solver, partitions, Signals(kernel)))
      continue;
    recordLayouts(solver);
    for (const Anchor &anchor : solver.getAnchors())
      for (const FragmentUse &use : anchor.uses)
        if (use.kind == FragmentUse::Kind::Reduce)
          reduceAcrossWarps(cast<ParallelOp>(anchor.op), use);
    eraseDeadOps(kernel);
    return success();
  }
}

namespace {

struct AssignLayoutsPass : tile::impl::AssignLayoutsBase<AssignLayoutsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(requireIndexed(kernel)) || failed(assignLayouts(kernel)))
        return signalPassFailure();
  }
};

} // namespace
