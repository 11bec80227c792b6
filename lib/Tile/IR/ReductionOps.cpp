//===- ReductionOps.cpp - Accumulators and reducers -----------------------===//

#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult AccumulateOp::verify() {
  if (failed(verifyCombiner(*this, getCombiner(), getValue().getType())))
    return failure();
  return verifyIndexCount(*this, getBuffer(), getIndices().size());
}

/// Version 1 of the IR gives `by` as one of two discardable attributes.
static LogicalResult upgradeIssuer(AtomicOp op, PatternRewriter &rewriter) {
  constexpr StringLiteral once = "tile.once";
  constexpr StringLiteral ifUniform = "tile.if_uniform";
  auto rule = op->getAttrOfType<StringAttr>(ifUniform);
  if (!rule && !op->hasAttr(once))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.setIssuer(op->removeAttr(once) ? Issuer::Block
                 : rule == "once"     ? Issuer::ThreadOrBlock
                                      : Issuer::DistinctThreads);
    op->removeAttr(ifUniform);
  });
  return success();
}

/// An atomic that nothing observes only contributes its value.
LogicalResult AtomicOp::canonicalize(AtomicOp op, PatternRewriter &rewriter) {
  if (succeeded(upgradeIssuer(op, rewriter)))
    return success();
  if (!op.use_empty() || op.getOrder() != MemoryOrder::Relaxed ||
      op.getCombiner() == Combiner::Exchange)
    return failure();
  AccumulateOp::create(rewriter, op.getLoc(), op.getCombiner(), op.getValue(),
                       op.getBuffer(), op.getIndices(), op.getInBounds(),
                       op.getIssuer());
  rewriter.eraseOp(op);
  return success();
}

LogicalResult ReducerOp::verify() {
  if (Scope scope = getScope(getBuffer().getType()); scope != Scope::Fragment)
    return emitOpError("expects a fragment, but got a ")
           << stringifyScope(scope) << " buffer";
  Type element = getBuffer().getType().getElementType();
  if (element.isFloat(8))
    return mlir::emitError(getLoc())
           << "a reducer cannot hold " << getDtypeName(element)
           << "; use a wider one, and copy its result";
  return verifyCombiner(*this, getCombiner(), element);
}

LogicalResult ReducerUpdateOp::verify() {
  return verifyIndexCount(*this, getBuffer(), getIndices().size());
}
