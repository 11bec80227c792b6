//===- Evaluator.cpp - Follow one run of a kernel in the abstract ---------===//

#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/IR/Buffers.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

llvm::hash_code tile::hash_value(const SymbolicInt &term) {
  return llvm::hash_combine(term.symbol, term.offset);
}

template <typename... Parts>
static SymbolicInt getSymbol(const Parts &...parts) {
  return {static_cast<uint64_t>(llvm::hash_combine(parts...)) | 1, 0};
}

static SymbolicInt getConstant(int64_t value) { return {0, value}; }

std::pair<Value, ValueRange> tile::getOrigin(Operation *op, Value region) {
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return {region, access.getIndices()};
  if (auto slice = region.getDefiningOp<SliceOp>())
    return {slice.getSource(), slice.getOrigin()};
  return {region, {}};
}

/// Zero unless it is a constant.
static int64_t getStep(Value counter) {
  scf::ForOp loop = scf::getForInductionVarOwner(counter);
  return loop ? getConstantIntValue(loop.getStep()).value_or(0) : 1;
}

SmallVector<Trips> tile::getTripsAround(IndexAnalysis &analysis,
                                        Operation *op) {
  SmallVector<Trips> around;
  for (; !isa<KernelOp>(op); op = op->getParentOp())
    for (Value counter : llvm::reverse(op->getBlock()->getArguments())) {
      if (!getCounterBounds(counter) || getStep(counter) <= 0)
        continue;
      Interval range = analysis.getRange(counter);
      BigInt span = std::min(range.max - range.min, BigInt(INT32_MAX));
      if (int64_t last = static_cast<int64_t>(span) / getStep(counter))
        around.push_back({counter, last});
    }
  std::reverse(around.begin(), around.end());
  return around;
}

void Evaluator::setTrip(Value counter, int64_t trip) {
  std::optional<SymbolicInt> at = compute(counter);
  if (at && llvm::AddOverflow(at->offset, trip * getStep(counter), at->offset))
    at.reset();
  terms[counter] = at;
}

std::optional<SymbolicInt> Evaluator::evaluate(Value value) {
  if (auto known = terms.find(value); known != terms.end()) {
    ambiguous |= isAmbiguous(value);
    return known->second;
  }
  bool wasAmbiguous = std::exchange(ambiguous, false);
  std::optional<SymbolicInt> term = compute(value);
  if (ambiguous)
    ambiguities.insert(value);
  ambiguous |= wasAmbiguous;
  terms[value] = term;
  return term;
}

std::optional<SymbolicInt> Evaluator::compute(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return getConstant(*constant);
  if (std::optional<CounterBounds> bounds = getCounterBounds(value))
    return isa<Value>(bounds->first) ? evaluate(cast<Value>(bounds->first))
                                     : getConstant(0);
  Operation *op = value.getDefiningOp();
  if (!op) {
    if (value.getParentBlock()->getParentOp()->getParentOfType<KernelOp>())
      return std::nullopt;
    return getSymbol(value);
  }
  if (auto id = dyn_cast<ThreadIdOp>(op)) {
    if (!thread)
      return std::nullopt;
    SmallVector<int32_t> threads(id->getParentOfType<KernelOp>().getThreads());
    threads.resize(3, 1);
    int64_t below = llvm::product_of(ArrayRef(threads).take_front(id.getDim()));
    return getConstant(*thread / below % threads[id.getDim()]);
  }
  if (auto load = dyn_cast<LoadOp>(op)) {
    std::optional<uint64_t> element = locate(load);
    if (!element || getScope(load.getBuffer()) == Scope::Local)
      return std::nullopt;
    return getSymbol(*element);
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    std::optional<SymbolicInt> condition = evaluate(branch.getCondition());
    if (!condition || !condition->isConstant())
      return std::nullopt;
    scf::YieldOp yield =
        condition->offset ? branch.thenYield() : branch.elseYield();
    return evaluate(yield.getOperand(cast<OpResult>(value).getResultNumber()));
  }
  if (op->getNumRegions() != 0 || op->getNumResults() != 1 ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  return apply(op);
}

/// Folds an op whose operands are all constant integers.
static std::optional<SymbolicInt> foldIntegers(Operation *op,
                                               ArrayRef<SymbolicInt> terms) {
  SmallVector<Attribute> operands;
  for (auto [term, type] : llvm::zip(terms, op->getOperandTypes())) {
    if (!term.isConstant() || !type.isSignlessInteger())
      return std::nullopt;
    operands.push_back(IntegerAttr::get(
        type, APInt(type.getIntOrFloatBitWidth(), term.offset, true, true)));
  }
  // Folders may rewrite their op in place, and an analysis must not.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> results;
  if (failed(copy.get()->fold(operands, results)) || results.empty())
    return std::nullopt;
  if (std::optional<int64_t> constant = getConstantIntValue(results[0]))
    return getConstant(*constant);
  for (auto [operand, term] : llvm::zip(op->getOperands(), terms))
    if (OpFoldResult(operand) == results[0])
      return term;
  return std::nullopt;
}

std::optional<SymbolicInt> Evaluator::apply(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    if (std::optional<SymbolicInt> condition = evaluate(select.getCondition());
        condition && condition->isConstant())
      return evaluate(condition->offset ? select.getTrueValue()
                                        : select.getFalseValue());
  SmallVector<SymbolicInt> operands;
  for (Value operand : op->getOperands()) {
    std::optional<SymbolicInt> term = evaluate(operand);
    if (!term)
      return std::nullopt;
    operands.push_back(*term);
  }
  if (!operands.empty() && op->getResultTypes()[0].isSignlessInteger())
    if (std::optional<SymbolicInt> constant = foldIntegers(op, operands))
      return constant;

  // Choosing between equals gives the same either way.
  if (isa<arith::SelectOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
          arith::MaxUIOp, arith::MinNumFOp, arith::MaxNumFOp, arith::AndIOp,
          arith::OrIOp>(op) &&
      llvm::all_equal(ArrayRef(operands).take_back(2)))
    return operands.back();

  auto isSmall = [](const SymbolicInt &term) {
    return llvm::isInt<31>(term.offset);
  };
  if (isa<arith::AddIOp, arith::SubIOp>(op) &&
      llvm::all_of(operands, isSmall) &&
      ConstantIntRanges::getStorageBitwidth(op->getResultTypes()[0]) >= 32) {
    auto [lhs, rhs] = std::pair(operands[0], operands[1]);
    if (isa<arith::AddIOp>(op))
      return SymbolicInt{lhs.symbol + rhs.symbol, lhs.offset + rhs.offset};
    return SymbolicInt{lhs.symbol - rhs.symbol, lhs.offset - rhs.offset};
  }
  if (isa<arith::MulIOp, arith::AndIOp>(op) &&
      llvm::is_contained(operands, getConstant(0)))
    return getConstant(0);
  ambiguous |= op->getResultTypes()[0].isSignlessInteger() &&
               !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ExtSIOp,
                    arith::ExtUIOp>(op) &&
               loop && loop->isAncestor(op);
  return getSymbol(op->getName().getTypeID(), op->getResultTypes()[0],
                   op->hashProperties(), llvm::hash_combine_range(operands));
}

std::optional<uint64_t> Evaluator::locate(Operation *op, Value region) {
  auto [buffer, indices] = getOrigin(op, region);
  llvm::hash_code element = hash_value(buffer);
  if (auto tensor = getStorage(buffer).getDefiningOp<TensorAtOp>()) {
    std::optional<SymbolicInt> address = evaluate(tensor.getAddress());
    if (!address)
      return std::nullopt;
    element = llvm::hash_combine(element, *address);
  }
  for (auto [dim, size] :
       llvm::enumerate(cast<MemRefType>(buffer.getType()).getShape())) {
    std::optional<SymbolicInt> term =
        indices.empty() ? getConstant(0) : evaluate(indices[dim]);
    if (!term)
      return std::nullopt;
    if (term->isConstant() &&
        (term->offset < 0 ||
         (ShapedType::isStatic(size) && term->offset >= size)))
      return std::nullopt;
    element = llvm::hash_combine(element, *term);
  }
  // DenseMap keeps the highest keys for itself.
  return static_cast<uint64_t>(element) >> 1;
}

std::optional<SymbolicInt> Evaluator::enters(Block *block) {
  Operation *owner = block->getParentOp();
  if (auto branch = dyn_cast<scf::IfOp>(owner)) {
    bool isThen = block == branch.thenBlock();
    std::optional<SymbolicInt> condition = evaluate(branch.getCondition());
    if (!condition)
      return std::nullopt;
    return condition->isConstant()
               ? getConstant((condition->offset != 0) == isThen)
               : getSymbol(*condition, isThen);
  }
  if (auto partition = dyn_cast<PartitionOp>(owner))
    return thread ? std::optional(
                        getConstant(Partition::of(partition).contains(*thread)))
                  : std::nullopt;
  if (isa<scf::WhileOp>(owner))
    return std::nullopt;

  SymbolicInt entered = getConstant(1);
  for (BlockArgument counter : block->getArguments()) {
    std::optional<CounterBounds> bounds = getCounterBounds(counter);
    if (!bounds)
      continue;
    std::optional<SymbolicInt> at = evaluate(counter);
    std::optional<SymbolicInt> limit =
        isa<Value>(bounds->limit)
            ? evaluate(cast<Value>(bounds->limit))
            : getConstant(*getConstantIntValue(bounds->limit));
    if (!at || !limit)
      return std::nullopt;
    if (at->symbol != limit->symbol)
      entered = getSymbol(entered, *at, *limit);
    else if (at->offset >= limit->offset)
      return getConstant(0);
  }
  return entered;
}

std::optional<SymbolicInt> Evaluator::reaches(Operation *op) {
  if (isa<KernelOp>(op))
    return getConstant(1);
  std::optional<SymbolicInt> outer = reaches(op->getParentOp());
  if (outer == getConstant(0))
    return outer;
  std::optional<SymbolicInt> inner = enters(op->getBlock());
  if (inner == getConstant(0))
    return inner;
  if (!outer || !inner)
    return std::nullopt;
  if (outer->isConstant() || inner->isConstant())
    return outer->isConstant() ? inner : outer;
  return getSymbol(*outer, *inner);
}

std::optional<llvm::BitVector> tile::getAbsentThreads(Operation *op) {
  llvm::BitVector absent(op->getParentOfType<KernelOp>().getThreadCount());
  std::optional<SymbolicInt> common;
  for (unsigned thread = 0; thread < absent.size(); ++thread) {
    Evaluator evaluator;
    evaluator.setThread(thread);
    std::optional<SymbolicInt> reached = evaluator.reaches(op);
    if (!reached)
      return std::nullopt;
    if (*reached == SymbolicInt())
      absent.set(thread);
    else if (!common || reached->isConstant())
      common = reached;
  }
  return common ? std::optional(absent) : std::nullopt;
}
