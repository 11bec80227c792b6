//===- Nesting.cpp - Which values print inside their user -----------------===//

#include "Nesting.h"
#include "Tile/IR/Dialect.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"

using namespace mlir;
using namespace mlir::tile;
using syntax::mayWrite;

/// An operand of about this many characters reads better on a line of its own.
constexpr size_t widestOperand = 72;

/// The variable that an lvalue names, or null for the rest of memory.
static Value getPlace(Value lvalue) {
  return lvalue.getDefiningOp<emitc::VariableOp>() ? lvalue : Value();
}

static bool isCall(Operation *op) {
  return isa<emitc::CallOp, emitc::CallOpaqueOp>(op);
}

bool syntax::mayWrite(Operation *op) {
  return isCall(op) && !op->hasAttr(syntax::attr::pure) &&
         !op->hasAttr(syntax::attr::reads);
}

static bool mustNest(Operation *op) {
  return isa<emitc::LiteralOp, emitc::SubscriptOp, emitc::DereferenceOp,
             emitc::MemberOfPtrOp>(op);
}

/// Whether only branches lie between `user` and the block of `op`.
static bool runsNoMoreOften(Operation *user, Operation *op) {
  while (user->getBlock() != op->getBlock()) {
    user = user->getParentOp();
    if (!isa<emitc::IfOp>(user))
      return false;
  }
  return true;
}

/// Whether `op` is integer arithmetic that any compiler hoists out of a loop.
static bool isCheap(Operation *op) {
  return isa<emitc::LiteralOp>(op) ||
         (isa<emitc::AddOp, emitc::SubOp, emitc::MulOp>(op) &&
          op->getResult(0).getType().isInteger());
}

/// Whether `op` evaluates each of its operands, and touches no memory itself.
static bool isStrict(Operation *op) {
  return (isCall(op) && op->hasAttr(syntax::attr::pure)) ||
         isa<emitc::AddOp, emitc::SubOp, emitc::MulOp, emitc::BitwiseAndOp,
             emitc::BitwiseOrOp, emitc::BitwiseXorOp, emitc::CastOp>(op);
}

/// Roughly the characters that `op` prints, without its operands.
static size_t estimateWidth(Operation *op) {
  if (auto literal = dyn_cast<emitc::LiteralOp>(op))
    return literal.getValue().size();
  if (auto call = dyn_cast<emitc::CallOpaqueOp>(op))
    return call.getCallee().size() + (2 * call.getNumOperands());
  if (auto call = dyn_cast<emitc::CallOp>(op))
    return call.getCallee().size() + (2 * call.getNumOperands());
  if (isa<emitc::LoadOp>(op) || op->hasAttr(syntax::attr::implicit))
    return 0;
  return isa<emitc::CastOp>(op) ? 9 : 3;
}

namespace {

/// An op with everything nested in it.
struct Expression {
  unsigned position = 0;
  size_t width = 0;
  SmallVector<Value, 2> reads;
  /// Whether all of its ops are `isCheap`.
  bool isCheap = false;
  /// Whether it has a call with effects.
  bool writes = false;
};

class Nester {
public:
  void visit(Operation *op);

  DenseSet<Operation *> nested;

private:
  void visitRegions(Operation *op);
  bool canNest(Operation *op, Operation *user);
  bool canNestEffects(Operation *op, Operation *user);

  DenseMap<Operation *, Expression> expressions;
  /// The position of the latest write to each place.
  DenseMap<Value, unsigned> lastWrite;
  unsigned position = 0;
};

} // namespace

/// Whether the effects in `op` can happen inside `user`, as a shuffle's do in
/// `x = fmaxf(x, __shfl_xor_sync(mask, x, 1))`. C evaluates operands in any
/// order, so no other operand, and no op in between, may touch memory.
bool Nester::canNestEffects(Operation *op, Operation *user) {
  auto isPointer = llvm::IsaPred<emitc::PointerType>;
  if (op->getBlock() != user->getBlock() ||
      !(isStrict(user) || isa<emitc::AssignOp>(user)) ||
      llvm::any_of(op->getOperandTypes(), isPointer))
    return false;
  auto touchesMemory = [&](Operation *other) {
    const Expression &expression = expressions[other];
    return expression.writes || llvm::is_contained(expression.reads, Value());
  };
  for (Operation *other = op->getNextNode(); other != user;
       other = other->getNextNode())
    if (other->getNumResults() == 0 || other->getNumRegions() != 0 ||
        touchesMemory(other))
      return false;
  return llvm::none_of(user->getOperands(), [&](Value operand) {
    Operation *other = operand.getDefiningOp();
    return other && other != op && mustNest(other) && touchesMemory(other);
  });
}

bool Nester::canNest(Operation *op, Operation *user) {
  if (mustNest(op))
    return true;
  if (!op->hasOneUse() || op->getNumResults() != 1 || op->hasAttr(attr::name) ||
      isa<emitc::VariableOp>(op))
    return false;
  if (mayWrite(op) && op->getNextNode() == user && isa<emitc::ReturnOp>(user))
    return true;
  if (expressions[op].writes && !canNestEffects(op, user))
    return false;

  const Expression &expression = expressions[op];
  if (!expression.isCheap && !runsNoMoreOften(user, op))
    return false;
  // GCC drops a pragma from a loop whose condition has branches.
  if (user->hasAttr(syntax::attr::pragma) && !isa<emitc::LoadOp>(op))
    return false;
  bool isWrapper = user->getNumResults() == 0 || user->getNumOperands() == 1;
  if (expression.width > (isWrapper ? 2 : 1) * widestOperand)
    return false;
  return llvm::all_of(expression.reads, [&](Value place) {
    return lastWrite.lookup(place) <= expression.position;
  });
}

void Nester::visitRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      visit(&inner);
}

void Nester::visit(Operation *op) {
  // A loop evaluates its bounds again after each trip's writes.
  bool isLoop = isa<emitc::ForOp>(op);
  if (isLoop)
    visitRegions(op);

  Expression expression{
      ++position, estimateWidth(op), {}, isCheap(op), mayWrite(op)};
  for (Value operand : op->getOperands()) {
    Operation *definition = operand.getDefiningOp();
    if (!definition || !canNest(definition, op)) {
      expression.width += 3;
      continue;
    }
    nested.insert(definition);
    expression.width += expressions[definition].width;
    llvm::append_range(expression.reads, expressions[definition].reads);
    expression.isCheap &= expressions[definition].isCheap;
    expression.writes |= expressions[definition].writes;
  }
  if (auto load = dyn_cast<emitc::LoadOp>(op))
    expression.reads.push_back(getPlace(load.getOperand()));
  if (op->hasAttr(syntax::attr::reads))
    expression.reads.emplace_back();
  if (op->getNumResults() != 0)
    expressions[op] = std::move(expression);

  if (auto assign = dyn_cast<emitc::AssignOp>(op))
    lastWrite[getPlace(assign.getVar())] = position;
  if (mayWrite(op) || isa<emitc::VerbatimOp>(op)) {
    lastWrite[Value()] = position;
    for (Value operand : op->getOperands())
      if (auto address = operand.getDefiningOp<emitc::AddressOfOp>())
        lastWrite[getPlace(address.getReference())] = position;
  }
  if (!isLoop)
    visitRegions(op);
}

DenseSet<Operation *> syntax::findNestedOps(Operation *function) {
  Nester nester;
  nester.visit(function);
  return std::move(nester.nested);
}
