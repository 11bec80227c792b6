//===- ProducerSlice.cpp - What a ring's producer depends on --------------===//
//
// A backward slice: an op needs its operands and the ops around it, and a read
// of a variable needs every write to it. If the two roles ever disagreed on a
// branch or a trip count, one would wait for ever. So the slice may hold only
// what gives one result whichever thread runs it, and whenever it does.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/ProducerSlice.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/IR/Names.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<BulkFill> BulkFill::find(RingAcquireOp acquire) {
  auto ring = acquire.getRing().getDefiningOp<RingOp>();
  if (!ring)
    return std::nullopt;
  BulkFill fill{acquire, {}, {}};
  for (Operation *op = acquire->getNextNode(); op; op = op->getNextNode()) {
    if (llvm::is_contained(op->getOperands(), acquire.getRing())) {
      fill.commit = dyn_cast<RingCommitOp>(op);
      break;
    }
    for (const Access &access : getAccesses(op)) {
      if (!llvm::is_contained(ring.getTiles(), access.storage))
        continue;
      if (!isa<BulkCopyOp>(access.op) || !access.writes)
        return std::nullopt;
      fill.copies.push_back(cast<BulkCopyOp>(access.op));
    }
  }
  if (!fill.commit || fill.copies.empty())
    return std::nullopt;
  return fill;
}

/// What a branch or a counted loop gives, or carries, at `position`.
void ProducerSlice::needCarried(Operation *op, unsigned position) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    need(loop.getInitArgs()[position]);
  for (Region &region : op->getRegions())
    need(region.front().getTerminator()->getOperand(position));
}

void ProducerSlice::need(Value value) {
  if (isDefinedOutside(value, kernel) || !values.insert(value).second)
    return;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (loop && value != loop.getInductionVar())
      needCarried(loop, argument.getArgNumber() - loop.getNumInductionVars());
    return;
  }
  Operation *op = value.getDefiningOp();
  // The roles share these.
  if (isa<RingOp>(op) || (isa<AllocOp>(op) && getScope(value) != Scope::Local))
    return;
  ops.insert(op);
  if (isa<scf::ForOp, scf::IfOp>(op))
    needCarried(op, cast<OpResult>(value).getResultNumber());
}

std::optional<std::string> ProducerSlice::visitLoad(LoadOp load) {
  Value storage = getStorage(load.getBuffer());
  Scope scope = getScope(storage);
  if (scope != Scope::Global && scope != Scope::Local)
    return "they depend on " + describe(storage, "a tile") +
           ", which the block's threads write";
  for (const Access &write : writes) {
    if (!mayAlias(write.storage, storage))
      continue;
    if (scope == Scope::Global)
      return "they depend on " + describe(storage, "a tensor") +
             ", which the kernel may write";
    ops.insert(write.op);
  }
  return std::nullopt;
}

static bool shareLoop(Operation *lhs, Operation *rhs) {
  auto loop = lhs->getParentOfType<LoopLikeOpInterface>();
  return loop && (loop->isAncestor(rhs) || shareLoop(loop, rhs));
}

/// The copy may start when the kernel does, and is complete when the consumer
/// has waited for it. So only a write that comes after its loops is safe. A
/// tensor passed in place is read before it is written, so sooner is safe too.
std::optional<std::string> ProducerSlice::visitCopy(BulkCopyOp copy) const {
  Value source = getStorage(copy.getSource());
  for (const Access &write : writes)
    if (mayOverlapFreely(write.storage, source) &&
        (shareLoop(copy, write.op) || comesFirst(write.op, copy)))
      return "the kernel may write " + describe(source, "their source") +
             " before they read it";
  return std::nullopt;
}

std::optional<std::string> ProducerSlice::visit(Operation *op) {
  if (op->getParentOp() != kernel)
    ops.insert(op->getParentOp());
  ValueRange operands = op->getOperands();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    operands = operands.take_front(loop.getNumControlOperands());
  for (Value operand : operands)
    need(operand);

  if (isa<scf::WhileOp>(op))
    for (Region &region : op->getRegions())
      for (Value operand : region.front().getTerminator()->getOperands())
        need(operand);
  if (auto load = dyn_cast<LoadOp>(op))
    return visitLoad(load);
  if (auto copy = dyn_cast<BulkCopyOp>(op))
    return visitCopy(copy);
  if (isa<PartitionOp>(op))
    return "they depend on code that only some of the block's warps run";
  if (isa<arith::MulFOp>(op))
    return "they depend on a floating-point product, which may be fused with "
           "an addition in only one of the roles";
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, AllocOp, StoreOp, RingAcquireOp,
          RingCommitOp>(op) ||
      (isPlainComputation(op) && !op->hasTrait<PerThread>()))
    return std::nullopt;
  return "they depend on what the block's threads compute";
}

std::optional<std::string> ProducerSlice::add(const BulkFill &fill) {
  ProducerSlice larger = *this;
  larger.ops.insert(fill.acquire);
  larger.ops.insert(fill.commit);
  larger.ops.insert_range(fill.copies);
  for (size_t next = ops.size(); next < larger.ops.size(); ++next)
    if (std::optional<std::string> obstacle = larger.visit(larger.ops[next]))
      return obstacle;
  *this = std::move(larger);
  return std::nullopt;
}

void ProducerSlice::clone(KernelBuilder &b, Block *block,
                          IRMapping &mapping) const {
  for (Operation &op : *block) {
    if (!ops.contains(&op) && !op.hasTrait<OpTrait::IsTerminator>())
      continue;
    // A branch or a loop may also carry values that only the consumer needs.
    IRMapping zeros;
    for (Value operand : op.getOperands())
      if (!isDefinedOutside(operand, kernel) && !values.contains(operand))
        zeros.map(operand, b.constant(operand.getType(), 0));
    Operation *copy = b.cloneWithoutRegions(op, mapping);
    for (auto [from, to] : llvm::zip(op.getOperands(), copy->getOpOperands()))
      if (zeros.contains(from))
        to.set(zeros.lookup(from));

    OpBuilder::InsertionGuard guard(b);
    for (auto [from, to] : llvm::zip(op.getRegions(), copy->getRegions())) {
      if (from.empty())
        continue;
      Block *body = b.createBlock(&to);
      for (BlockArgument argument : from.getArguments())
        mapping.map(argument,
                    body->addArgument(argument.getType(), argument.getLoc()));
      clone(b, &from.front(), mapping);
    }
  }
}
