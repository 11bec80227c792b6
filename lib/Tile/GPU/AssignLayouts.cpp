//===- AssignLayouts.cpp - Give each fragment and loop a layout -----------===//
//
// Where a use is at odds with its fragment's layout, it goes through shared
// memory instead, and the layouts are chosen again:
//
//   tile.parallel (%i, %j)               copy %f to %f_shared
//     ... = tile.load %f[%j, %i]   ->    tile.parallel (%i, %j)
//                                          ... = tile.load %f_shared[%j, %i]
//
// Each round removes such a use and adds none, so assignment is total.
//
//===----------------------------------------------------------------------===//

#include "Flatten.h"
#include "LayoutCode.h"
#include "LayoutSolver.h"
#include "Preconditions.h"
#include "Reductions.h"
#include "Staging.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Preconditions.h"
#include "Tile/Transforms/Remarks.h"
#include "Tile/Transforms/Utils.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Clash {
  const Site *site;
  const FragmentUse *use;
};

/// How the uses of one fragment fare.
struct Verdict {
  SmallVector<Clash> clashes;
  bool isReadInPlace = false;
  bool isAccumulator = false;
};

} // namespace

static bool writes(Operation *root, Value tile) {
  return llvm::any_of(getAccesses(root), [&](const Access &access) {
    return access.writes && access.storage == tile;
  });
}

static void report(const Clash &clash, const LayoutSolver &solver) {
  StringRef cause = "other uses spread it over the threads in another way";
  if (clash.site->team != solver.getTeam(clash.use->fragment))
    cause = "other threads hold it";
  else if (!clash.use->isRegular)
    cause =
        "the index is known only at run time, or does not rise with one loop "
        "index";
  else if (!clash.site->isLoop() && !clash.site->isProduct())
    cause = "every thread needs this element";
  reportSetback(clash.use->op->getLoc(), "layout",
                describe(clash.use->fragment->getResult(0), "a fragment") +
                    " goes through shared memory here: " + cause);
}

/// The op around which to stage a clash: one that the fragment's own threads
/// all reach, outside any loop that only reads the fragment.
static Operation *getAnchor(const Clash &clash, Team owners, Teams &teams) {
  Operation *fragment = clash.use->fragment;
  Operation *anchor = clash.site->op;
  while (teams.find(anchor->getBlock()) != owners)
    anchor = anchor->getParentOp();
  while (anchor->getBlock() != fragment->getBlock() &&
         isa<scf::ForOp, PipelinedOp>(anchor->getParentOp()) &&
         !writes(anchor->getParentOp(), fragment->getResult(0)))
    anchor = anchor->getParentOp();
  return anchor;
}

static void stageClashes(Operation *fragment, ArrayRef<Clash> clashes,
                         Team owners, Teams &teams) {
  Value tile = fragment->getResult(0);
  Type element = getElementTypeOrSelf(tile);
  llvm::MapVector<Operation *, SmallVector<Operation *>> anchors;
  for (const Clash &clash : clashes) {
    // An accumulator must be in registers; next round moves it there.
    if (auto product = dyn_cast<GemmOp>(clash.use->op);
        product && product.getC() == tile)
      return stageOperand(product.getCMutable(), element, Scope::Fragment);
    anchors[getAnchor(clash, owners, teams)].push_back(clash.use->op);
  }
  for (auto &[anchor, users] : anchors) {
    bool isWritten = writes(anchor, tile);
    // A copy that is written must be the only one in use.
    for (Operation *user : tile.getUsers())
      if (auto product = dyn_cast<GemmOp>(user);
          product && product.getC() == tile && anchor->isAncestor(user))
        return stageOperand(product.getCMutable(), element, Scope::Fragment);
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

/// Returns false if there was no clash.
static bool resolveClashes(const LayoutSolver &solver, Teams &teams) {
  llvm::MapVector<Operation *, Verdict> verdicts;
  for (const Site &site : solver.getSites())
    for (const FragmentUse &use : site.uses) {
      Verdict &verdict = verdicts[use.fragment];
      verdict.isAccumulator |=
          site.isProduct() && use.kind == FragmentUse::Kind::Write;
      if (!solver.isInRegisters(site, use))
        verdict.clashes.push_back({&site, &use});
      else if (use.kind == FragmentUse::Kind::Read)
        verdict.isReadInPlace = true;
    }

  bool hasChanged = false;
  for (auto &[fragment, verdict] : verdicts) {
    if (verdict.clashes.empty())
      continue;
    hasChanged = true;
    report(verdict.clashes.front(), solver);
    bool isWrittenAtOdds =
        llvm::any_of(verdict.clashes, [](const Clash &clash) {
          return clash.use->kind != FragmentUse::Kind::Read;
        });
    if (verdict.isAccumulator || (verdict.isReadInPlace && !isWrittenAtOdds))
      stageClashes(fragment, verdict.clashes, solver.getTeam(fragment), teams);
    else
      setScope(fragment->getResult(0), Scope::Shared);
  }
  return hasChanged;
}

static LogicalResult assignLayouts(KernelOp kernel) {
  if (failed(requireExpanded(kernel, /*allowPipelines=*/true)) ||
      failed(Teams(kernel).requireForCollectives()) ||
      failed(requirePrepared(kernel)))
    return failure();
  for (AllocOp tile : collect<AllocOp>(kernel))
    if (getScope(tile) == Scope::Fragment &&
        llvm::any_of(tile->getUsers(), llvm::IsaPred<ViewOp>)) {
      reportSetback(tile.getLoc(), "layout",
                    describe(tile, "a fragment") +
                        " lives in shared memory, since it has a view");
      setScope(tile, Scope::Shared);
    }

  DenseSet<Operation *> gathered;
  while (true) {
    gatherReductions(kernel, gathered);
    Teams teams(kernel);
    LayoutSolver solver(kernel, teams);
    if (resolveClashes(solver, teams))
      continue;
    for (const Site &site : solver.getSites()) {
      bool isPinned = site.op->hasAttr(attr::layout);
      if (site.isLoop())
        setLayout(site.op, *solver.lookup(site.op));
      if (site.isLoop() && !isPinned)
        flattenIfRagged(site, *solver.lookup(site.op));
      for (const FragmentUse &use : site.uses)
        setLayout(use.fragment, *solver.lookup(use.fragment));
    }
    for (const Site &site : solver.getSites())
      for (const FragmentUse &use : site.uses)
        if (use.kind == FragmentUse::Kind::Reduce)
          reduceAcrossWarps(cast<ParallelOp>(site.op), use);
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
