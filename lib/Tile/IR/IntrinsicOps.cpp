//===- IntrinsicOps.cpp - CUDA's intrinsics and foreign code --------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/Ops.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

static size_t countOperands(IEEEKind kind) {
  if (kind == IEEEKind::Sqrt)
    return 1;
  return kind == IEEEKind::Fma ? 3 : 2;
}

LogicalResult IEEEOp::verify() {
  if (size_t count = countOperands(getKind()); getValues().size() != count)
    return emitOpError("expects ")
           << count << " operands for '" << stringifyIEEEKind(getKind())
           << "', but got " << getValues().size();
  Type element = getElementTypeOrSelf(getType());
  if (element.isFloat(16) && getDirection() != RoundingDirection::Nearest)
    return emitOpError("rounds ")
           << getDtypeName(element) << " only to nearest, but got '"
           << stringifyRoundingDirection(getDirection()) << "'";
  return success();
}

Synchronization WarpMatchOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

Synchronization MemoryFenceOp::getSynchronization() {
  return Synchronization::signal();
}

//===----------------------------------------------------------------------===//
// Foreign code
//===----------------------------------------------------------------------===//

static bool isBuffer(Value value) { return isa<MemRefType>(value.getType()); }

/// The name is printed as it is, so it must not be able to end the call, or
/// start a comment, a string or another line.
static bool isFunctionName(StringRef name) {
  static const llvm::Regex pattern(
      "^(::)?[A-Za-z_][A-Za-z0-9_]*"
      "(::[A-Za-z_][A-Za-z0-9_]*|<[-A-Za-z0-9_:<>, ]*>)*$");
  int depth = 0;
  for (char c : name) {
    depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    if (depth < 0 || (depth == 0 && StringRef("-, ").contains(c)))
      return false;
  }
  return depth == 0 && pattern.match(name);
}

static Type withoutSign(Type type) {
  return type.isUnsignedInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

/// Whether CUDA source has a type for `type`.
static bool canPass(Type type) {
  return isScalarType(withoutSign(type)) && !isSubByte(type) &&
         !type.isFloat(8);
}

static LogicalResult verifyPointer(ExternOp op, Value buffer, Value offset) {
  if (!offset ||
      !(offset.getType().isInteger(32) || offset.getType().isInteger(64)))
    return op.emitOpError("expects an i32 or i64 offset after each buffer");
  if (getScope(buffer) == Scope::Fragment)
    return emitError(op.getLoc())
           << "foreign code cannot take a fragment, whose layout the compiler "
              "chooses; copy it to a local or a shared tile";
  if (isSubByte(buffer.getType()))
    return op.emitOpError("cannot point to elements of 4 bits; view the buffer "
                          "as bytes");
  if (getSwizzle(getStorage(buffer).getType()))
    return op.emitOpError("cannot take a swizzled tile");
  return success();
}

SmallVector<ExternOp::Argument> ExternOp::getCallArguments() {
  SmallVector<Argument> arguments;
  OperandRange rest = getInputs();
  auto take = [&]() -> Value {
    if (rest.empty())
      return {};
    return std::exchange(rest, rest.drop_front()).front();
  };
  while (Value value = take())
    arguments.push_back({{}, value, isBuffer(value) ? take() : Value()});
  for (auto [argument, type] :
       llvm::zip(arguments, getArgumentTypes().getAsValueRange<TypeAttr>()))
    argument.type = type;
  return arguments;
}

LogicalResult ExternOp::verify() {
  if (!isFunctionName(getCallee()))
    return emitOpError("expects the name of a function, but got ")
           << getCalleeAttr();
  SmallVector<Argument> arguments = getCallArguments();
  if (arguments.size() != getArgumentTypes().size())
    return emitOpError("has ")
           << arguments.size() << " arguments, but "
           << getArgumentTypes().size() << " types for them";
  for (auto [type, value, offset] : arguments) {
    if (!canPass(type) ||
        (!isBuffer(value) && withoutSign(type) != value.getType()))
      return emitOpError("cannot pass ") << value.getType() << " as " << type;
    if (isBuffer(value) && failed(verifyPointer(*this, value, offset)))
      return failure();
  }
  if (getResult() && !canPass(getResult().getType()))
    return emitOpError("cannot return ") << getResult().getType();
  return success();
}

void ExternOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), OutsideMemory::get());
  for (OpOperand &operand : getInputsMutable())
    if (isBuffer(operand.get())) {
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    }
}

Synchronization ExternOp::getSynchronization() {
  auto isSeenByOthers = [](Value value) {
    return isBuffer(value) && getScope(value) != Scope::Local;
  };
  // A call that has nothing to show for itself is a fence or a wait of a kind.
  bool onlyOrders = !getResult() && llvm::none_of(getInputs(), isBuffer);
  return onlyOrders || llvm::any_of(getInputs(), isSeenByOthers)
             ? Synchronization::signal()
             : Synchronization();
}
