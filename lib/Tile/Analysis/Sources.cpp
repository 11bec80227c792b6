//===- Sources.cpp - The memory that a written value comes from -----------===//

#include "Tile/Analysis/Sources.h"

using namespace mlir;
using namespace mlir::tile;

/// How far back a value is followed, which keeps a long loop linear.
constexpr size_t maxInputs = 64;
constexpr size_t maxWrites = 16;

bool tile::findLoads(Evaluator &evaluator, Value value,
                     SmallVector<LoadOp> &loads,
                     function_ref<bool(Operation *)> follows) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < values.size(); ++next) {
    if (next == maxInputs)
      return false;
    Operation *op = values[next].getDefiningOp();
    if (auto load = dyn_cast_if_present<LoadOp>(op)) {
      loads.push_back(load);
    } else if (isa_and_present<arith::SelectOp, scf::IfOp>(op)) {
      std::optional<SymbolicInt> condition =
          evaluator.evaluate(op->getOperand(0));
      if (!condition || !condition->isConstant())
        continue;
      unsigned arm = condition->offset ? 0 : 1;
      values.insert(
          isa<arith::SelectOp>(op)
              ? op->getOperand(1 + arm)
              : op->getRegion(arm).front().getTerminator()->getOperand(
                    cast<OpResult>(values[next]).getResultNumber()));
    } else if (op && (!follows || follows(op))) {
      values.insert_range(op->getOperands());
    }
  }
  return true;
}

/// Whether operands that differ give results that differ, for most data.
static bool keepsDifferences(Operation *op) {
  return isPlainComputation(op) &&
         (isa<FloatType>(op->getResultTypes()[0]) ||
          isa<arith::AddIOp, arith::SubIOp, arith::ExtSIOp, arith::ExtUIOp>(
              op));
}

/// The ops, with their operands, that read what `write` goes on to write.
static SmallVector<std::pair<Operation *, Value>> getReads(Evaluator &evaluator,
                                                           Operation *write) {
  SmallVector<std::pair<Operation *, Value>> reads;
  for (Value operand : write->getOperands()) {
    // A copy's padding and a GEMM's flag are not what it mostly writes.
    if (isa<ShapedType>(operand.getType()) || isa<CopyOp, GemmOp>(write))
      continue;
    SmallVector<LoadOp> loads;
    findLoads(evaluator, operand, loads, keepsDifferences);
    for (LoadOp load : loads)
      reads.emplace_back(load, load.getBuffer());
    // The scalars after the first are indices.
    return reads;
  }
  for (const Access &access : getAccesses(write))
    if (!access.writes)
      reads.emplace_back(write, access.region);
  return reads;
}

const Access *tile::findLastWrite(ArrayRef<Access> accesses, Operation *reader,
                                  Value storage) {
  const Access *last = nullptr;
  for (const Access &access : accesses) {
    if (access.op == reader)
      return last;
    if (access.writes && access.storage == storage)
      last = &access;
  }
  return nullptr;
}

SmallVector<Source> tile::findSources(Evaluator &evaluator, Operation *write,
                                      ArrayRef<Access> accesses) {
  SmallVector<Source> sources;
  SetVector<Operation *> writes;
  writes.insert(write);
  for (size_t next = 0; next < std::min(writes.size(), maxWrites); ++next)
    for (auto [reader, region] : getReads(evaluator, writes[next])) {
      std::optional<uint64_t> element = evaluator.locate(reader, region);
      if (!element ||
          llvm::any_of(getOrigin(reader, region).second, [&](Value index) {
            return evaluator.isAmbiguous(index);
          }))
        continue;
      if (getScope(region) == Scope::Global) {
        sources.push_back({reader, region, *element});
        continue;
      }
      const Access *last = findLastWrite(accesses, reader, getStorage(region));
      if (last && evaluator.locate(last->op, last->region) == element &&
          evaluator.reaches(last->op).value_or(SymbolicInt()) != SymbolicInt())
        writes.insert(last->op);
    }
  return sources;
}
