//===- ThreadTable.cpp - A thread map's value at every point --------------===//

#include "ThreadTable.h"
#include "Tile/Analysis/Evaluator.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Evaluates integer arithmetic at many points. Each op is folded only once for
/// the same operands, since folding costs far more than looking up.
class PointEvaluator {
public:
  std::optional<int64_t> run(Value result, ValueRange arguments,
                             ArrayRef<int64_t> point) {
    values.clear();
    for (auto [argument, index] : llvm::zip(arguments, point))
      values[argument] = index;
    return evaluate(result);
  }

private:
  std::optional<int64_t> evaluate(Value value);

  DenseMap<Value, int64_t> values;
  DenseMap<std::tuple<Value, int64_t, int64_t>, int64_t> folded;
};

} // namespace

std::optional<int64_t> PointEvaluator::evaluate(Value value) {
  if (auto known = values.find(value); known != values.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  std::optional<int64_t> result;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    if (std::optional<int64_t> condition = evaluate(select.getCondition()))
      result = evaluate(*condition != 0 ? select.getTrueValue()
                                        : select.getFalseValue());
  } else if (op->getNumOperands() <= 2) {
    std::array<int64_t, 2> operands{};
    for (auto [number, operand] : llvm::zip(operands, op->getOperands())) {
      std::optional<int64_t> part = evaluate(operand);
      if (!part)
        return std::nullopt;
      number = *part;
    }
    auto [entry, isNew] = folded.try_emplace({value, operands[0], operands[1]});
    if (isNew) {
      Evaluator folder;
      for (auto [number, operand] : llvm::zip(operands, op->getOperands()))
        folder.set(operand, {0, number});
      std::optional<SymbolicInt> term = folder.evaluate(value);
      if (!term || !term->isConstant())
        return std::nullopt;
      entry->second = term->offset;
    }
    result = entry->second;
  }
  if (result)
    values[value] = *result;
  return result;
}

SmallVector<int64_t> ThreadTable::getIndices(int64_t element) const {
  SmallVector<int64_t> indices(shape.size());
  for (auto [index, size] :
       llvm::zip(llvm::reverse(indices), llvm::reverse(shape))) {
    index = element % size;
    element /= size;
  }
  return indices;
}

FailureOr<ThreadTable> ThreadTable::evaluate(ThreadMapOp map) {
  ThreadTable table(map);
  PointEvaluator evaluator;
  for (int64_t element : llvm::seq(llvm::product_of(table.shape, int64_t(1)))) {
    SmallVector<int64_t> point = table.getIndices(element);
    for (point.push_back(0); point.back() < table.replicas; ++point.back()) {
      std::optional<int64_t> thread =
          evaluator.run(map.getOwner(), map.getRegion().getArguments(), point);
      if (!thread || *thread < 0)
        return emitError(map.getLoc())
               << "the layout gives no thread from 0 up for the element ["
               << ArrayRef(point).drop_back() << "]";
      table.threads.push_back(static_cast<int32_t>(*thread));
    }
  }
  return table;
}

int64_t ThreadTable::getThreadCount() const {
  return threads.empty() ? 0 : int64_t(*llvm::max_element(threads)) + 1;
}

/// Reads each digit off the first elements of the threads that differ in it
/// alone: they lie one stride apart, for as many threads as its radix.
std::optional<Layout> ThreadTable::guessLayout(int64_t blockSize) const {
  SmallVector<int64_t> firsts(blockSize, -1);
  for (int64_t element : llvm::reverse(llvm::seq(getElementCount())))
    for (int32_t thread : getHolders(element))
      firsts[thread] = element;
  if (llvm::is_contained(firsts, -1))
    return std::nullopt;

  SmallVector<Digit> digits;
  for (int64_t weight = 1; weight < blockSize; weight *= digits.back().size) {
    SmallVector<int64_t> step = getIndices(firsts[weight]);
    Digit &digit = digits.emplace_back(Digit{2});
    if (const auto *longest = llvm::max_element(step); firsts[weight] != 0)
      digit = {2, static_cast<int>(longest - step.begin()), *longest};
    auto goesOn = [&] {
      return llvm::all_of_zip(
          getIndices(firsts[digit.size * weight]), step,
          [&](int64_t at, int64_t one) { return at == digit.size * one; });
    };
    while (digit.size * weight < blockSize && goesOn())
      ++digit.size;
  }
  return Layout(digits);
}

/// Whether `layout` gives each element to its holders, and to no other thread.
bool ThreadTable::agreesWith(const Layout &layout) const {
  size_t copies = layout.getThreadsAlong(Digit::replicated);
  for (int64_t element : llvm::seq(getElementCount())) {
    SmallVector<int64_t> indices = getIndices(element);
    SmallVector<int32_t> holders(getHolders(element));
    llvm::sort(holders);
    holders.erase(llvm::unique(holders), holders.end());
    if (holders.size() != copies)
      return false;
    for (int64_t rest : holders)
      for (const Digit &digit : layout.getDigits()) {
        if (!digit.isReplicated() &&
            indices[digit.dim] / digit.stride % digit.size != rest % digit.size)
          return false;
        rest /= digit.size;
      }
  }
  return true;
}

std::optional<Layout> ThreadTable::findLayout(int64_t blockSize) const {
  if (blockSize == 1 || getThreadCount() != blockSize)
    return std::nullopt;
  std::optional<Layout> layout = guessLayout(blockSize);
  if (!layout || layout->getThreadCount() != blockSize || !layout->isValid() ||
      !agreesWith(*layout))
    return std::nullopt;
  return layout;
}
