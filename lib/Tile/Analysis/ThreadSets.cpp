//===- ThreadSets.cpp - Which threads may reach an op ---------------------===//

#include "Tile/Analysis/ThreadSets.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

ThreadSet tile::getThreadSet(KernelOp kernel, Partition partition) {
  ThreadSet threads(kernel.getThreadCount());
  threads.set(partition.first, partition.getEnd());
  return threads;
}

Partition tile::getHull(const ThreadSet &threads) {
  int64_t first = threads.find_first() / warpSize * warpSize;
  int64_t end = (threads.find_last() / warpSize + 1) * warpSize;
  return {first, std::min<int64_t>(end, threads.size()) - first};
}

/// Those of `threads` that pass `test`, if their indices alone decide that.
static std::optional<ThreadSet> findPassing(Test test,
                                            const ThreadSet &threads) {
  // The evaluator would put a counter on its first trip.
  if (!walkInputs(test.condition, [](Value input) {
        Operation *op = input.getDefiningOp();
        return WalkResult(success(op && isMemoryEffectFree(op)));
      }))
    return std::nullopt;
  ThreadSet passing(threads.size());
  for (unsigned thread : threads.set_bits()) {
    Evaluator evaluator;
    evaluator.setThread(thread);
    std::optional<SymbolicInt> outcome = evaluator.evaluate(test.condition);
    if (!outcome || !outcome->isConstant())
      return std::nullopt;
    passing[thread] = (outcome->offset != 0) == test.holds;
  }
  return passing;
}

void tile::applyTest(Test test, ThreadSet &threads,
                     SmallVectorImpl<Test> &rest) {
  SmallVector<Test> open{test};
  DenseSet<std::pair<Value, unsigned>> seen;
  while (!open.empty()) {
    auto [condition, holds] = open.pop_back_val();
    if (!seen.insert({condition, holds}).second)
      continue;
    Operation *op = condition.getDefiningOp();
    if (auto passing = findPassing({condition, holds}, threads))
      threads = *passing;
    else if (holds ? isa_and_present<arith::AndIOp>(op)
                   : isa_and_present<arith::OrIOp>(op))
      open.append({{op->getOperand(1), holds}, {op->getOperand(0), holds}});
    else if (isa_and_present<arith::XOrIOp>(op) &&
             matchPattern(op->getOperand(1), m_One()))
      open.push_back({op->getOperand(0), !holds});
    else
      rest.push_back({condition, holds});
  }
}

const ThreadSets::Entry &ThreadSets::get(Block *block) {
  if (auto known = entries.find(block); known != entries.end())
    return *known->second;
  Operation *owner = block->getParentOp();
  auto entry = std::make_unique<Entry>();
  if (auto kernel = dyn_cast<KernelOp>(owner)) {
    entry->threads = ThreadSet(kernel.getThreadCount(), true);
  } else {
    kernel = owner->getParentOfType<KernelOp>();
    entry->threads = getThreads(owner);
    if (auto partition = dyn_cast<PartitionOp>(owner))
      entry->threads &= getThreadSet(kernel, Partition::of(partition));
    else if (auto branch = dyn_cast<scf::IfOp>(owner))
      applyTest({branch.getCondition(), block == branch.thenBlock()},
                entry->threads, entry->rest);
  }
  return *(entries[block] = std::move(entry));
}
