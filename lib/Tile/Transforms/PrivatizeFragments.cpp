//===- PrivatizeFragments.cpp - Give each thread its own fragment ---------===//
//
// Runs before the checks, which would take such a fragment for a race.
//
//===----------------------------------------------------------------------===//

#include "ScratchFragments.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRIVATIZEFRAGMENTS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether only code outside parallel loops and tile operations uses `alloc`.
static bool isScalarFragment(AllocOp alloc) {
  return getScope(alloc.getType()) == Scope::Fragment &&
         llvm::all_of(alloc->getUsers(), [](Operation *user) {
           return isa<LoadOp, StoreOp, FillOp>(user) &&
                  !user->getParentOfType<ParallelOp>();
         });
}

static bool isUsedAsOwn(AllocOp alloc, const Uniformity &uniformity) {
  auto varies = [&](Value value) { return uniformity.isVarying(value); };
  SmallVector<Operation *> writes;
  for (Operation *user : alloc->getUsers()) {
    if (auto access = dyn_cast<AccessOpInterface>(user);
        access && llvm::any_of(access.getIndices(), varies))
      return false;
    if (!isa<LoadOp>(user))
      writes.push_back(user);
  }
  // What one thread alone writes is there for the others to read.
  if (llvm::all_of(writes,
                   [](Operation *op) { return getOnlyThread(op).has_value(); }))
    return false;
  return llvm::any_of(writes, [&](Operation *write) {
    return llvm::any_of(write->getOperands(), varies) ||
           (writes.size() > 1 && uniformity.isDivergent(write->getBlock()));
  });
}

static void privatize(KernelOp kernel) {
  SmallVector<AllocOp> left = collect<AllocOp>(kernel);
  llvm::for_each(left, privatizeScratch);
  llvm::erase_if(left, std::not_fn(isScalarFragment));
  // What is read from a thread's own tile varies, and may go into another.
  for (size_t before = 0; !left.empty() && left.size() != before;) {
    before = left.size();
    Uniformity uniformity(kernel);
    llvm::erase_if(left, [&](AllocOp alloc) {
      if (!isUsedAsOwn(alloc, uniformity))
        return false;
      MemRefType type = alloc.getType();
      alloc.getResult().setType(
          getTileType(type.getShape(), type.getElementType(), Scope::Local));
      alloc.removeLayoutAttr();
      return true;
    });
  }
}

namespace {

struct PrivatizeFragmentsPass
    : tile::impl::PrivatizeFragmentsBase<PrivatizeFragmentsPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), privatize);
  }
};

} // namespace
