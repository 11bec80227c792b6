//===- Expand.cpp - Replaces ops with formulas ----------------------------===//

#include "Expand.h"
#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::numerics {

/// The host code of a GPU program runs on any CPU.
static TargetAttr getTarget(Operation *op) {
  TargetAttr target = TargetAttr::lookup(op);
  if (target.isGPU() && !op->getParentOfType<gpu::GPUModuleOp>())
    return TargetAttr::get(op->getContext(), TargetKind::C, "", "");
  return target;
}

static bool isNumbers(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  bool isFlat = vector && vector.getRank() == 1 && !vector.isScalable();
  return isScalarType(isFlat ? vector.getElementType() : type);
}

/// Other dialects may prescribe the ops in their regions, as linalg does.
static bool isArithmetic(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         llvm::all_of(op->getOperandTypes(), isNumbers) &&
         isNumbers(op->getResultTypes()[0]) &&
         !isa<ThreadMapOp>(op->getParentOp()) &&
         isa_and_present<TileDialect, func::FuncDialect, gpu::GPUDialect,
                         scf::SCFDialect>(op->getParentOp()->getDialect());
}

/// Erases what expansions looked through, which leaves calls that no later
/// pass would know to be dead.
static void eraseDeadOps(ModuleOp module, DenseSet<Operation *> &fresh) {
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->use_empty() && op->getNumResults() == 1 &&
        (fresh.contains(op) || (op->getNumRegions() == 0 && isPure(op))))
      op->erase();
  });
  // To erase one helper may leave another without a caller.
  for (bool hasErased = true; std::exchange(hasErased, false);) {
    DenseSet<StringRef> called;
    SmallVector<func::FuncOp> helpers;
    module.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        called.insert(call.getCallee());
      else if (isa<func::FuncOp>(op) && op->hasAttr(attr::helper))
        helpers.push_back(cast<func::FuncOp>(op));
    });
    for (func::FuncOp helper : helpers)
      if (!called.contains(helper.getName())) {
        helper.erase();
        hasErased = true;
      }
  }
}

void expandOps(ModuleOp module,
               function_ref<Expansion(Operation *, ArrayRef<Formula>)> expand) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isArithmetic(op))
      ops.push_back(op);
  });

  SmallVector<std::pair<Operation *, Value>> replacements;
  DenseSet<Operation *> freshCalls;
  for (Operation *op : ops) {
    FormulaContext where{OpBuilder(op), op->getLoc(), getTarget(op)};
    SmallVector<Formula, 3> operands;
    for (Value operand : op->getOperands())
      operands.emplace_back(where, operand);
    Operation *previous = op->getPrevNode();
    if (Expansion result = expand(op, operands))
      replacements.emplace_back(op, *result);
    for (Operation *added = op->getPrevNode(); added != previous;
         added = added->getPrevNode())
      if (isa<func::CallOp>(added))
        freshCalls.insert(added);
  }
  if (replacements.empty())
    return;

  // Last first, because an op may be replaced by an earlier one.
  for (auto [op, replacement] : llvm::reverse(replacements)) {
    op->getResult(0).replaceAllUsesWith(replacement);
    op->erase();
  }
  eraseDeadOps(module, freshCalls);
}

Attribute getUniformConstant(Value value) {
  if (auto broadcast = value.getDefiningOp<vector::BroadcastOp>())
    return getUniformConstant(broadcast.getSource());
  Attribute constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    return splat.getSplatValue<Attribute>();
  return isa<IntegerAttr, FloatAttr>(constant) ? constant : Attribute();
}

/// A value in `assumed` is taken to be a number, which proves by induction that
/// a running maximum is.
static bool isNeverNaN(Value value, DenseSet<Value> assumed) {
  constexpr unsigned maxDepth = 12;
  if (!assumed.insert(value).second)
    return true;
  if (assumed.size() > maxDepth)
    return false;
  if (auto number = dyn_cast_if_present<FloatAttr>(getUniformConstant(value)))
    return !number.getValue().isNaN();

  auto holds = [&](Value other) { return isNeverNaN(other, assumed); };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    return loop && holds(loop.getTiedLoopInit(argument)->get()) &&
           holds(loop.getTiedLoopYieldedValue(argument)->get());
  }
  return TypeSwitch<Operation *, bool>(value.getDefiningOp())
      .Case([&](scf::ForOp loop) {
        return holds(loop.getTiedLoopRegionIterArg(cast<OpResult>(value)));
      })
      .Case<arith::MaxNumFOp, arith::MinNumFOp>(
          [&](auto op) { return llvm::any_of(op->getOperands(), holds); })
      .Case<arith::NegFOp, math::AbsFOp, arith::ExtFOp, arith::TruncFOp,
            vector::BroadcastOp, vector::ExtractOp>(
          [&](auto op) { return holds(op->getOperand(0)); })
      .Case<arith::SelectOp, vector::ShuffleOp>([&](auto op) {
        return llvm::all_of(op->getOperands().take_back(2), holds);
      })
      .Case<arith::SIToFPOp, arith::UIToFPOp>([](auto) { return true; })
      .Default(false);
}

bool isNeverNaN(Value value) { return isNeverNaN(value, {}); }

} // namespace mlir::tile::numerics
