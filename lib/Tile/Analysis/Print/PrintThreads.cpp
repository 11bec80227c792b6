//===- PrintThreads.cpp - Print which threads run and wait where ----------===//
//
// Passes.td shows the output of each pass.
//
//===----------------------------------------------------------------------===//

#include "Labels.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/Analysis/Passes.h"
#include "Tile/Analysis/ThreadSets.h"
#include "Tile/Analysis/WaitLoops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTPARTITIONS
#define GEN_PASS_DEF_PRINTWAITLOOPS
#include "Tile/Analysis/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void printPartitions(KernelOp kernel, raw_ostream &os) {
  Partitions partitions(kernel);
  ThreadSets sets;
  kernel.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (auto [number, region] : llvm::enumerate(op->getRegions())) {
      if (region.empty())
        continue;
      os << "region " << number << " of " << getLabel(op) << ": ";
      if (std::optional<Partition> all = partitions.find(&region.front())) {
        os << "threads " << all->first << " to " << all->getEnd() - 1
           << " together\n";
        continue;
      }
      const ThreadSet &threads = sets.get(&region.front()).threads;
      os << "at most " << threads.count() << " threads";
      if (threads.any())
        os << ", from " << threads.find_first() << " to "
           << threads.find_last();
      os << "\n";
    }
  });
}

static void printWaitLoops(KernelOp kernel, raw_ostream &os) {
  for (const WaitLoop &wait : findWaitLoops(kernel))
    for (const auto &[poll, write] : wait.signals)
      os << getLabel(poll.op) << " waits for " << getLabel(write.op) << ", in "
         << (staysInBlock(kernel, poll, write) ? "its own" : "any")
         << " block\n";
}

namespace {

struct PrintPartitionsPass
    : tile::impl::PrintPartitionsBase<PrintPartitionsPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printPartitions);
  }
};

struct PrintWaitLoopsPass : tile::impl::PrintWaitLoopsBase<PrintWaitLoopsPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printWaitLoops);
  }
};

} // namespace
