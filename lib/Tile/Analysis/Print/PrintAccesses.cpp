//===- PrintAccesses.cpp - Print what the analyses know of memory ---------===//
//
// Passes.td shows the output of each pass.
//
//===----------------------------------------------------------------------===//

#include "Labels.h"
#include "Tile/Analysis/Exclusive.h"
#include "Tile/Analysis/Hazards.h"
#include "Tile/Analysis/InPlace.h"
#include "Tile/Analysis/Passes.h"
#include "Tile/Analysis/Reductions.h"
#include "Tile/Analysis/Sources.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTACCESSES
#define GEN_PASS_DEF_PRINTEXCLUSIVE
#define GEN_PASS_DEF_PRINTHAZARDS
#define GEN_PASS_DEF_PRINTINPLACE
#define GEN_PASS_DEF_PRINTREDUCTIONS
#define GEN_PASS_DEF_PRINTSOURCES
#include "Tile/Analysis/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The innermost op around both accesses that is one of `Loops`, or null.
template <typename... Loops>
static Operation *getLoopAround(const Access &lhs, const Access &rhs) {
  Operation *loop = lhs.op->getParentOp();
  while (loop && !(isa<Loops...>(loop) && loop->isAncestor(rhs.op)))
    loop = loop->getParentOp();
  return loop;
}

static StringRef getOverlap(IndexAnalysis &analysis, const Access &lhs,
                            const Access &rhs) {
  Operation *loop =
      getLoopAround<KernelOp, ParallelOp, PipelinedOp, scf::ForOp>(lhs, rhs);
  if (areDisjoint(analysis, lhs, rhs,
                  [&](Value atom) { return isDefinedOutside(atom, loop); }))
    return "are disjoint";
  return staysInIteration(analysis, lhs, rhs, loop)
             ? "overlap only within an iteration"
             : "may overlap";
}

static void printAccesses(KernelOp kernel, raw_ostream &os) {
  SmallVector<Access> accesses = getAccesses(kernel);
  for (const Access &access : accesses)
    os << getLabel(access.op) << (access.reads ? " reads" : "")
       << (access.reads && access.writes ? " and" : "")
       << (access.writes ? " writes " : " ") << getLabel(access.storage)
       << "\n";
  IndexAnalysis analysis;
  for (auto [position, lhs] : llvm::enumerate(accesses))
    for (const Access &rhs : llvm::drop_begin(accesses, position + 1))
      if (mayConflict(lhs, rhs))
        os << getLabel(lhs.op) << " and " << getLabel(rhs.op) << " "
           << getOverlap(analysis, lhs, rhs) << "\n";
}

/// Empty unless the kernel has exactly one for each of its dimensions.
static SmallVector<Value> getThreadIds(KernelOp kernel) {
  SmallVector<Value> ids(kernel.getThreads().size());
  for (ThreadIdOp id : collect<ThreadIdOp>(kernel))
    if (id.getDim() < ids.size() && std::exchange(ids[id.getDim()], id))
      return {};
  return llvm::is_contained(ids, Value()) ? SmallVector<Value>() : ids;
}

static void printHazards(KernelOp kernel, raw_ostream &os) {
  Uniformity uniformity(kernel);
  Hazards hazards(uniformity, getThreadIds(kernel));
  SmallVector<Access> accesses = getAccesses(kernel);
  llvm::erase_if(accesses, [](const Access &access) {
    return getScope(access.storage) == Scope::Local;
  });
  auto print = [&](const Access &earlier, const Access &later,
                   Operation *loop) {
    if (mayConflict(earlier, later))
      os << getLabel(earlier.op) << ", then " << getLabel(later.op)
         << (loop ? " in a later trip: " : ": ")
         << (hazards.isHazard({earlier, loop}, later) ? "a" : "no")
         << " hazard\n";
  };
  for (const Access &earlier : accesses)
    for (const Access &later : accesses) {
      if (&earlier < &later)
        print(earlier, later, nullptr);
      if (Operation *loop =
              getLoopAround<PipelinedOp, scf::ForOp, scf::WhileOp>(earlier,
                                                                   later))
        print(earlier, later, loop);
    }
}

static SmallVector<Value> getTensors(FunctionOpInterface function) {
  return llvm::filter_to_vector(
      ValueRange(function.getArguments()),
      [](Value parameter) { return isBufferType(parameter.getType()); });
}

static void printExclusive(KernelOp kernel, raw_ostream &os) {
  SmallVector<Value> tensors =
      getTensors(kernel->getParentOfType<FunctionOpInterface>());
  DenseSet<Value> exclusive = findExclusiveTensors(kernel, tensors);
  for (Value tensor : tensors)
    os << getLabel(tensor) << " is "
       << (exclusive.contains(tensor) ? "exclusive" : "shared") << "\n";
}

static void printInPlace(func::FuncOp program, raw_ostream &os) {
  os << "@" << program.getName() << ":\n";
  IndexAnalysis analysis;
  SmallVector<Access> accesses = getAccesses(program);
  SmallVector<Value> tensors = getTensors(program);
  for (Value output : tensors) {
    if (llvm::none_of(accesses, [&](const Access &access) {
          return access.storage == output && access.writes;
        }))
      continue;
    for (Value input : tensors)
      if (input != output)
        os << getLabel(output)
           << (canRunInPlace(analysis, accesses, output, input)
                   ? " may be "
                   : " must not be ")
           << getLabel(input) << "\n";
  }
}

static void printReductions(KernelOp kernel, raw_ostream &os) {
  for (AccumulateOp op : collect<AccumulateOp>(kernel))
    if (auto loop = op->getParentOfType<ParallelOp>())
      os << getLabel(op.getOperation()) << " is "
         << (isReductionOver(op, loop) ? "a" : "no")
         << " reduction over its loop\n";
}

static void printSources(KernelOp kernel, raw_ostream &os) {
  SmallVector<Access> accesses = getAccesses(kernel);
  Evaluator evaluator;
  evaluator.setThread(0);
  for (const Access &access : accesses)
    if (access.writes)
      for (const Source &source : findSources(evaluator, access.op, accesses))
        os << getLabel(access.op) << " comes from "
           << getLabel(getStorage(source.region)) << " (" << getLabel(source.op)
           << ")\n";
}

namespace {

struct PrintAccessesPass : tile::impl::PrintAccessesBase<PrintAccessesPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printAccesses);
  }
};

struct PrintHazardsPass : tile::impl::PrintHazardsBase<PrintHazardsPass> {
  void runOnOperation() override { printKernels(getOperation(), printHazards); }
};

struct PrintExclusivePass : tile::impl::PrintExclusiveBase<PrintExclusivePass> {
  void runOnOperation() override {
    printKernels(getOperation(), printExclusive);
  }
};

struct PrintInPlacePass : tile::impl::PrintInPlaceBase<PrintInPlacePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (contains(function, llvm::IsaPred<KernelOp>))
        printInPlace(function, llvm::errs());
  }
};

struct PrintReductionsPass
    : tile::impl::PrintReductionsBase<PrintReductionsPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printReductions);
  }
};

struct PrintSourcesPass : tile::impl::PrintSourcesBase<PrintSourcesPass> {
  void runOnOperation() override { printKernels(getOperation(), printSources); }
};

} // namespace
