//===- Variables.cpp - Which values share a C variable --------------------===//

#include "Variables.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

/// Whether `op` may overwrite the variable that holds `previous`. A loop starts
/// by writing it, whereas a branch writes it inside, where it is asked again.
static bool isDeadAfter(Value previous, Operation *op) {
  return !previous || llvm::all_of(previous.getUsers(), [&](Operation *user) {
    if (isa<scf::ForOp>(op) && op->isProperAncestor(user))
      return false;
    Operation *peer = op->getBlock()->findAncestorOpInBlock(*user);
    return !peer || !op->isBeforeInBlock(peer);
  });
}

static bool accumulates(Operation *op) {
  return isa_and_present<math::FmaOp, DotOp>(op);
}

Variable *Variables::create(Value value) {
  return homes[value] = &variables.emplace_back(Variable{getName(value), {}});
}

/// Puts `value` in `variable`, if it is computed in `block` and `previous`, the
/// value that was there, is not needed afterwards.
void Variables::tryToPlace(Value value, Block *block, Variable *variable,
                           Value previous) {
  Operation *op = value.getDefiningOp();
  if (op && op->getBlock() == block && !homes.contains(value) &&
      !op->hasTrait<OpTrait::ConstantLike>() && !isa<scf::WhileOp>(op) &&
      !isa<MemRefType, HandleType>(value.getType()) &&
      isDeadAfter(previous, op))
    place(value, variable, previous);
}

void Variables::place(Value value, Variable *variable, Value previous) {
  homes[value] = variable;
  auto result = cast<OpResult>(value);
  Operation *op = result.getOwner();
  auto placeYielded = [&](Block &block, Value before) {
    tryToPlace(block.getTerminator()->getOperand(result.getResultNumber()),
               &block, variable, before);
  };

  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Value carried = loop.getTiedLoopRegionIterArg(result);
    homes[carried] = variable;
    if (variable->name.empty())
      variable->name = getName(carried);
    placeYielded(*loop.getBody(), carried);
    if (Value first = loop.getTiedLoopInit(result)->get(); first.hasOneUse())
      tryToPlace(first, op->getBlock(), variable, previous);
  } else if (isa<scf::IfOp>(op)) {
    for (Region &region : op->getRegions())
      placeYielded(region.front(), previous);
  } else if (accumulates(op)) {
    // Steps of a sum stay in their order, which is the one that fits registers.
    Value sum = op->getOperand(2);
    if (sum.hasOneUse() && accumulates(sum.getDefiningOp()))
      tryToPlace(sum, op->getBlock(), variable, previous);
  }
  if (variable->name.empty())
    variable->name = getName(value);
}

void Variables::planWhile(scf::WhileOp loop) {
  // What each of the test's arguments is called in the body.
  DenseMap<Value, Value> passedOn;
  for (Value argument : loop.getBeforeArguments())
    create(argument);
  for (auto [passed, argument, result] :
       llvm::zip_equal(loop.getConditionOp().getArgs(),
                       loop.getAfterArguments(), loop.getResults())) {
    bool isUnchanged = llvm::is_contained(loop.getBeforeArguments(), passed) &&
                       passedOn.try_emplace(passed, argument).second;
    Variable *variable = isUnchanged ? lookup(passed) : create(argument);
    homes[argument] = variable;
    homes[result] = variable;
    if (!isUnchanged)
      tryToPlace(passed, loop.getBeforeBody(), variable, {});
  }
  for (auto [next, argument] : llvm::zip_equal(loop.getYieldOp().getResults(),
                                               loop.getBeforeArguments()))
    tryToPlace(next, loop.getAfterBody(), lookup(argument),
               passedOn.lookup(argument));
}

/// Later and outer ops go first, since a value is placed from its user.
void Variables::plan(Region &region) {
  for (Block &block : region) {
    for (Operation &op : llvm::reverse(block)) {
      if (auto loop = dyn_cast<scf::WhileOp>(op))
        planWhile(loop);
      else if (isa<scf::ForOp, scf::IfOp>(op))
        for (Value result : op.getResults())
          if (!homes.contains(result))
            place(result, create(result), {});
      for (Region &inner : op.getRegions())
        plan(inner);
    }
  }
}
