//===- ScalarLoops.cpp - Loops that Clang must not vectorise --------------===//

#include "ScalarLoops.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `value` is a counter, or moves in even steps if its operands do.
static bool isLinear(Value value) {
  if (scf::getForInductionVarOwner(value))
    return true;
  Type type = value.getType();
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::ExtSIOp, arith::ConstantOp>(
             value.getDefiningOp()) &&
         type.isInteger() && type.getIntOrFloatBitWidth() >= 32;
}

static bool changesWithTrips(ValueRange values, Operation *loop) {
  return !walkInputs(values, [&](Value value) {
    if (isDefinedOutside(value, loop))
      return WalkResult::skip();
    Operation *op = value.getDefiningOp();
    bool changes = op ? !isMemoryEffectFree(op)
                      : value.getParentRegion()->getParentOp() == loop ||
                            !scf::getForInductionVarOwner(value);
    return changes ? WalkResult::interrupt() : WalkResult::advance();
  });
}

static bool isAtRisk(Operation *loop) {
  SmallVector<Value> offsets, uneven;
  // Clang leaves alone a loop that already has vectors.
  WalkResult walk = loop->walk([&](Operation *op) {
    if (auto read = dyn_cast<ReadOp>(op))
      offsets.push_back(read.getOffset());
    else if (auto write = dyn_cast<WriteOp>(op))
      offsets.push_back(write.getOffset());
    return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return false;
  walkInputs(offsets, [&](Value value) {
    if (isDefinedOutside(value, loop))
      return WalkResult::skip();
    if (isLinear(value))
      return WalkResult::advance();
    uneven.push_back(value);
    return WalkResult::skip();
  });
  return changesWithTrips(uneven, loop);
}

void source::keepScalarIfAtRisk(Prelude &prelude, Operation *from,
                                Operation *emitted) {
  if (prelude.isDevice() || !isAtRisk(from))
    return;
  std::string macro = prelude.define("TILE_SCALAR_LOOP", [] {
    return R"c(// Clang can vectorise an index that wraps around as if it did not.
#ifdef __clang__
#define $N _Pragma("clang loop vectorize(disable) interleave(disable)")
#else
#define $N
#endif)c";
  });
  emitted->setAttr(syntax::attr::prefix,
                   StringAttr::get(from->getContext(), macro));
}
