//===- ArgumentSizes.cpp - Solve a packed call's dynamic sizes ------------===//

#include "ArgumentChecker.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Outline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using Field = ArgumentField;
using Predicate = KernelBuilder::Predicate;

bool ArgumentChecker::isKnown(Value value) {
  return llvm::all_of(getParametersBehind(value), [&](Value parameter) {
    return known.contains(parameter);
  });
}

/// Solves `expr == actual()` for its one unknown size by undoing each
/// operation. A division that leaves a remainder fails the shape check later.
bool ArgumentChecker::solve(Value expr, function_ref<Value()> actual,
                            bool isDirect, const Twine &source) {
  if (isKnown(expr))
    return false;
  Operation *op = expr.getDefiningOp();
  if (!op) {
    Value size = actual();
    int64_t limit = expr.getType().isInteger(32) ? INT32_MAX : maxDynamicSize;
    require(b.compare(Predicate::ule, size, b.i64(limit)),
            source + " makes " + getLabel(expr) +
                " %lld, but it must be from 0 to " + Twine(limit),
            size);
    known.map(expr, b.named(b.resize(size, expr.getType()), getName(expr)));
    return true;
  }
  if (isa<arith::ExtSIOp>(op))
    return solve(op->getOperand(0), actual, isDirect, source);
  if (isDirect || !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return false;

  unsigned unknown = isKnown(op->getOperand(0)) ? 1 : 0;
  Value other = op->getOperand(1 - unknown);
  if (!isKnown(other))
    return false;
  auto undo = [&]() -> Value {
    if (isa<arith::MulIOp>(op))
      return b.div(actual(), getValue(other));
    if (isa<arith::AddIOp>(op))
      return b.sub(actual(), getValue(other));
    return unknown == 0 ? b.add(actual(), getValue(other))
                        : b.sub(getValue(other), actual());
  };
  return solve(op->getOperand(unknown), undo, isDirect, source);
}

static SmallVector<OpFoldResult> getEntries(Value tensor, Field field) {
  return field == Field::Shape ? getSizes(tensor) : getDeclaredStrides(tensor);
}

/// The count of 4-bit elements of which `bytes`, a size or a stride of
/// `tensor`, is half. Null if it is no such thing.
static Value getPackedElements(BlockArgument tensor, Value bytes) {
  auto program = cast<func::FuncOp>(tensor.getOwner()->getParentOp());
  auto half = bytes.getDefiningOp<arith::FloorDivSIOp>();
  bool isPacked = half && isConstantIntValue(half.getRhs(), 2) &&
                  program.getArgAttr(tensor.getArgNumber(), attr::packed);
  return isPacked ? half.getLhs() : Value();
}

bool ArgumentChecker::solveFrom(BlockArgument tensor, bool isDirect) {
  bool progress = false;
  for (Field field : {Field::Shape, Field::Stride}) {
    SmallVector<OpFoldResult> entries = getEntries(tensor, field);
    for (size_t dim = 0; dim < entries.size(); ++dim)
      if (auto expr = dyn_cast<Value>(entries[dim])) {
        Value elements = isDirect ? Value() : getPackedElements(tensor, expr);
        // If the tensor is None, a size that nothing needs may be anything.
        bool isOptional =
            absences.contains(tensor) &&
            llvm::all_of(getParametersBehind(expr), [&](Value size) {
              return known.contains(size) || !isNeeded(size);
            });
        llvm::SaveAndRestore waived(waiver,
                                    isOptional ? absences.at(tensor) : waiver);
        progress |= solve(
            elements ? elements : expr,
            [&] {
              if (Value isAbsent = absences.lookup(tensor))
                require(
                    b.negate(isAbsent),
                    getLabel(tensor) +
                        " must be a tensor, because a size is read from it");
              return b.mul(read(tensor, field, b.getI64Type(), dim),
                           b.number(elements ? 2 : 1));
            },
            isDirect,
            "the " + stringifyArgumentField(field) + " of " + getLabel(tensor));
      }
  }
  return progress;
}

void ArgumentChecker::solveFromAll(ArrayRef<BlockArgument> tensors) {
  // A size that stands alone somewhere is read from there.
  for (bool isDirect : {true, false})
    for (bool progress = true; std::exchange(progress, false);)
      for (BlockArgument tensor : tensors)
        progress |= solveFrom(tensor, isDirect);
}

/// Whether `size` does more than describe tensors that may be None.
bool ArgumentChecker::isNeeded(Value size) {
  SetVector<Value> derived;
  derived.insert(size);
  for (size_t next = 0; next < derived.size(); ++next)
    for (Operation *user : derived[next].getUsers()) {
      if (isa<arith::ArithDialect>(user->getDialect()))
        derived.insert_range(user->getResults());
      else if (!isa<BindOp>(user) || !absences.contains(user->getOperand(0)))
        return true;
    }
  return false;
}

void ArgumentChecker::solveFromFirstGiven(BlockArgument size,
                                          ArrayRef<BlockArgument> tensors) {
  Value found = b.i64(0);
  Value isMissing = b.boolean(true);
  SetVector<BlockArgument> carriers;
  for (BlockArgument tensor : tensors)
    for (Field field : {Field::Shape, Field::Stride})
      for (auto [dim, entry] : llvm::enumerate(getEntries(tensor, field))) {
        if (dyn_cast<Value>(entry) != size || !carriers.insert(tensor))
          continue;
        found = b.select(isMissing, read(tensor, field, b.getI64Type(), dim),
                         found);
        isMissing = b.both(isMissing, absences.at(tensor));
      }
  if (carriers.empty())
    return;
  std::string labels = llvm::join(
      llvm::map_range(carriers, [&](Value v) { return getLabel(v); }), " or ");
  if (isNeeded(size))
    require(b.negate(isMissing), labels + " must be a tensor, because " +
                                     getLabel(size) + " is read from it");
  solve(size, [&] { return found; }, /*isDirect=*/true, labels);
}
