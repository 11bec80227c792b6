//===- PrintValues.cpp - Print what the analyses know of values -----------===//
//
// Only values that have a name are printed, and no constants. Passes.td shows
// the output of each pass.
//
//===----------------------------------------------------------------------===//

#include "Labels.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/Analysis/Passes.h"
#include "Tile/Analysis/Progression.h"
#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTEVALUATION
#define GEN_PASS_DEF_PRINTINDICES
#define GEN_PASS_DEF_PRINTINPUTS
#define GEN_PASS_DEF_PRINTLANES
#define GEN_PASS_DEF_PRINTPROGRESSIONS
#define GEN_PASS_DEF_PRINTUNIFORMITY
#include "Tile/Analysis/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isShown(Value value) {
  return !getName(value).empty() && !value.getDefiningOp<arith::ConstantOp>();
}

/// The values that `root` and the ops inside it define, in order.
static SmallVector<Value> getShownValues(Operation *root) {
  SmallVector<Value> values;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
  });
  return llvm::filter_to_vector(values, isShown);
}

/// Bools are among them.
static SmallVector<Value> getShownIntegers(Operation *root) {
  return llvm::filter_to_vector(getShownValues(root), [](Value value) {
    return value.getType().isIndex() ||
           (value.getType().isInteger() && isScalarType(value.getType()));
  });
}

static raw_ostream &operator<<(raw_ostream &os, const LinearExpr &expr) {
  llvm::ListSeparator plus(" + ");
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    os << plus;
    if (coefficient != 1)
      os << coefficient << " * ";
    os << getLabel(atom);
  }
  if (expr.isConstant() || expr.getConstant() != 0)
    os << plus << expr.getConstant();
  return os;
}

static void printIndices(KernelOp kernel, raw_ostream &os) {
  IndexAnalysis analysis;
  for (Value value : getShownIntegers(kernel)) {
    if (auto comparison = value.getDefiningOp<arith::CmpIOp>()) {
      StringRef outcome = "undecided";
      if (std::optional<bool> holds = analysis.decide(comparison))
        outcome = *holds ? "always true" : "always false";
      os << getLabel(value) << " is " << outcome << "\n";
      continue;
    }
    Interval range = analysis.getRange(value);
    os << getLabel(value) << " = " << analysis.getExpr(value) << ", in ["
       << range.min << ", " << range.max << "]";
    if (int64_t divisor = getKnownFactor(value); divisor != 1)
      os << ", a multiple of " << divisor;
    os << "\n";
  }
}

static void printProgressions(KernelOp kernel, raw_ostream &os) {
  IndexAnalysis analysis;
  for (Value value : getShownIntegers(kernel))
    if (std::optional<Progression> counter = getProgression(analysis, value))
      os << getLabel(value) << " starts at " << counter->start
         << ", and steps by a multiple of " << counter->step << "\n";
}

static StringRef spell(LanePattern pattern) {
  if (pattern == LanePattern::Uniform)
    return "uniform";
  return pattern == LanePattern::Contiguous ? "contiguous" : "scattered";
}

static void printLanes(ParallelOp loop, unsigned width, raw_ostream &os) {
  BlockArgument coordinate = loop.getCoordinates().back();
  Lanes lanes(coordinate, width);
  os << "along " << getLabel(coordinate) << ":\n";
  for (Value value : getShownValues(loop)) {
    if (llvm::is_contained(loop.getCoordinates(), value))
      continue;
    os << "  " << getLabel(value);
    if (std::optional<int64_t> stride = lanes.getStride(value))
      os << " has stride " << *stride << "\n";
    else
      os << " has no stride\n";
  }
  for (AccessOpInterface access : collect<AccessOpInterface>(loop))
    os << "  " << getLabel(access.getOperation()) << " is "
       << spell(lanes.getPattern(access)) << "\n";
}

static void printUniformity(KernelOp kernel, raw_ostream &os) {
  Uniformity uniformity(kernel);
  for (Value value : getShownValues(kernel)) {
    os << getLabel(value) << " is "
       << (uniformity.isVarying(value) ? "varying" : "uniform");
    if (uniformity.isDivergent(value.getParentBlock()))
      os << ", in a divergent region";
    if (Operation *op = value.getDefiningOp())
      if (std::optional<int64_t> thread = getOnlyThread(op))
        os << ", in thread " << *thread << " alone";
    os << "\n";
  }
}

/// The strongest of the claims of Inputs.h that holds.
static StringRef getMobility(Value value, Operation *scope) {
  if (isInvariant(value, scope))
    return "invariant";
  if (canRecompute(value, scope))
    return "recomputable";
  return canRepeat(value, scope, value.getParentBlock()->getArguments())
             ? "repeatable"
             : "pinned";
}

static void printInputs(KernelOp kernel, raw_ostream &os) {
  for (Value value : getShownValues(kernel)) {
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    os << getLabel(value) << " is " << getMobility(value, op->getParentOp());
    StringRef separator = ", from ";
    walkInputs(value, [&](Value input) {
      if (isa<BlockArgument>(input))
        os << std::exchange(separator, ", ") << getLabel(input);
      return WalkResult::advance();
    });
    os << "\n";
  }
}

static void printEvaluation(KernelOp kernel, unsigned thread, raw_ostream &os) {
  Evaluator evaluator;
  evaluator.setThread(thread);
  SmallVector<uint64_t> symbols;
  for (Value value : getShownIntegers(kernel)) {
    os << getLabel(value);
    Operation *op = value.getDefiningOp();
    if (op && evaluator.reaches(op) == SymbolicInt()) {
      os << " is not reached\n";
      continue;
    }
    std::optional<SymbolicInt> result = evaluator.evaluate(value);
    if (!result) {
      os << " is unknown\n";
      continue;
    }
    os << " = ";
    if (!result->isConstant()) {
      if (!llvm::is_contained(symbols, result->symbol))
        symbols.push_back(result->symbol);
      os << "s" << llvm::find(symbols, result->symbol) - symbols.begin()
         << " + ";
    }
    os << result->offset << "\n";
  }
}

namespace {

struct PrintIndicesPass : tile::impl::PrintIndicesBase<PrintIndicesPass> {
  void runOnOperation() override { printKernels(getOperation(), printIndices); }
};

struct PrintProgressionsPass
    : tile::impl::PrintProgressionsBase<PrintProgressionsPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printProgressions);
  }
};

struct PrintLanesPass : tile::impl::PrintLanesBase<PrintLanesPass> {
  using Base::Base;

  void runOnOperation() override {
    printKernels(getOperation(), [&](KernelOp kernel, raw_ostream &os) {
      for (ParallelOp loop : collect<ParallelOp>(kernel))
        printLanes(loop, width, os);
    });
  }
};

struct PrintUniformityPass
    : tile::impl::PrintUniformityBase<PrintUniformityPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printUniformity);
  }
};

struct PrintInputsPass : tile::impl::PrintInputsBase<PrintInputsPass> {
  void runOnOperation() override { printKernels(getOperation(), printInputs); }
};

struct PrintEvaluationPass
    : tile::impl::PrintEvaluationBase<PrintEvaluationPass> {
  using Base::Base;

  void runOnOperation() override {
    printKernels(getOperation(), [&](KernelOp kernel, raw_ostream &os) {
      printEvaluation(kernel, thread, os);
    });
  }
};

} // namespace
