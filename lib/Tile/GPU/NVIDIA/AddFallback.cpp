//===- AddFallback.cpp - A twin that needs no tensor maps -----------------===//
//
// Before:
//   func.func @f(%A) { tile_machine.bulk_copy %rows to %a }
// After:
//   func.func @f(%A) attributes {tile.fallback = "f_no_tma"} { the same }
//   func.func private @f_no_tma(%A) { tile.parallel { a[i, j] = A[...] } }
//
// What the maps need of a call is stated when they become parameters, in
// MapParameters.cpp.
//
// Runs after --tile-gpu-choose-swizzles, and before --tile-gpu-raise-copies.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/BulkCopies.h"
#include "NVIDIA/MapParameters.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/Host/Fallback.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Hardware.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ADDFALLBACK
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Their maps then take a quarter of the room that a launch has for parameters.
constexpr size_t maxDifferentCopies = 64;

/// The ops under `root` that need a tensor map. Each copies its first operand
/// to its second.
static SmallVector<Operation *> getBulkCopies(Operation *root) {
  return llvm::filter_to_vector(collect<Operation *>(root),
                                llvm::IsaPred<BulkCopyOp, TmaCopyOp>);
}

static void expand(Operation *op) {
  auto load = dyn_cast<TmaCopyOp>(op);
  if (!load) {
    expandBulkCopy(cast<BulkCopyOp>(op));
    return;
  }
  BulkCopyOp copy;
  copyByThreads(load, [&](KernelBuilder &b) {
    copy =
        BulkCopyOp::create(b, load.getSource(), load.getDest(), EvictionAttr());
  });
  expandBulkCopy(copy);
}

/// Turns into loops the bulk copies for which `kernel` can get no tensor map.
static void expandUnmappable(KernelOp kernel) {
  // All that decides a copy's map.
  DenseSet<std::tuple<Value, Attribute, Type, Type>> different;
  for (Operation *copy : getBulkCopies(kernel)) {
    Value box = copy->getOperand(0);
    Value tile = copy->getOperand(1);
    if (getScope(box) != Scope::Global)
      std::swap(box, tile);
    auto slice = box.getDefiningOp<SliceOp>();
    Value tensor = slice ? slice.getSource() : box;
    std::tuple key(tensor, slice ? Attribute(slice.getDimsAttr()) : Attribute(),
                   box.getType(), getStorage(tile).getType());
    StringRef reason;
    if (!isKnownToHost(tensor, kernel))
      reason = "the sizes of its view are not known at the launch";
    else if (different.size() == maxDifferentCopies && !different.contains(key))
      reason = "the kernel has too many tensor maps";
    if (reason.empty()) {
      different.insert(key);
      continue;
    }
    reportMissed(copy->getLoc(), "copy",
                 "threads copy " + describe(getStorage(tensor), "this tensor") +
                     " in place of TMA, because " + reason);
    expand(copy);
  }
}

namespace {

struct AddFallbackPass : tile::impl::AddFallbackBase<AddFallbackPass> {
  using Base::Base;

  void runOnOperation() override {
    TargetAttr target = TargetAttr::lookup(getOperation());
    if (!target.hasFeature(feature::tma) &&
        !target.hasFeature(feature::tmaStore))
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation())) {
      llvm::for_each(collect<KernelOp>(program), expandUnmappable);
      if (!fallback || getFallback(symbols, program) ||
          getBulkCopies(program).empty())
        continue;
      func::FuncOp twin = program.clone();
      addFallback(symbols, program, twin, "_no_tma");
      llvm::for_each(getBulkCopies(twin), expand);
    }
  }
};

} // namespace
