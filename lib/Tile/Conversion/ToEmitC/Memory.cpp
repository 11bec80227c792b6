//===- Memory.cpp - Buffers, reads and writes -----------------------------===//
//
// A buffer is a pointer, an array, or a plain variable if it holds one scalar
// or one vector whose address is never needed.
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceSyntax.h"
#include "Tile/Utils/Atomics.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static bool canBeVariable(memref::AllocaOp op, CType element, Prelude &p) {
  return op.getType().getNumElements() == 1 &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           if (!isa<ReadOp, WriteOp>(user))
             return false;
           Type type = (isa<ReadOp>(user) ? Value(user->getResult(0))
                                          : user->getOperand(0))
                           .getType();
           return !isa<VectorType>(type) &&
                  p.getUsualType(type) ==
                      (element.isUnsigned() ? element.asSigned() : element);
         });
}

/// The vector that every access to `op` takes, if that is all of it.
static Type getWholeVector(memref::AllocaOp op) {
  auto whole =
      VectorType::get(std::max<int64_t>(op.getType().getNumElements(), 1),
                      getValueType(op.getType()));
  auto takesAll = [&](auto access, Value value) {
    return value.getType() == whole && !access.getMask() &&
           !isa<VectorType>(access.getOffset().getType()) &&
           matchPattern(access.getOffset(), m_Zero());
  };
  bool holds = llvm::all_of(op->getUsers(), [&](Operation *user) {
    if (auto read = dyn_cast<ReadOp>(user))
      return takesAll(read, read);
    auto write = dyn_cast<WriteOp>(user);
    return write && takesAll(write, write.getValue());
  });
  return holds ? whole : Type();
}

Value Emitter::emitAlloca(memref::AllocaOp op) {
  if (!op.getType().hasStaticShape())
    return {};
  CType element = getElementType(p, op.getType());
  if (canBeVariable(op, element, p))
    return createVariable(emitc::LValueType::get(p.getType(element)), "");
  if (Type vector = getWholeVector(op); vector && p.getUsualType(vector))
    return createVariable(emitc::LValueType::get(getPassedType(p, vector)), "");

  int64_t size = std::max<int64_t>(op.getType().getNumElements(), 1);
  Value array =
      createVariable(emitc::ArrayType::get({size}, p.getType(element)), "");
  if (uint64_t bytes = op.getAlignment().value_or(0); bytes > element.bytes())
    array.getDefiningOp()->setAttr(
        syntax::attr::specifier,
        b.getStringAttr(Twine(p.isDevice() ? "__align__(" : "_Alignas(") +
                        Twine(bytes) + ")"));
  return array;
}

/// The same bytes hold tiles of different types in turn.
Value Emitter::emitView(memref::ViewOp op) {
  Pointee pointee{getElementType(p, op.getType()), false, /*mayAlias=*/true};
  return cast(getAddress(op.getSource(), op.getByteShift(),
                         getPointee(op.getSource()).type),
              emitc::PointerType::get(p.getType(pointee)));
}

Value Emitter::getVariable(Value buffer) {
  Value emitted = converted.lookup(buffer);
  return emitted && isa<emitc::LValueType>(emitted.getType()) ? emitted
                                                              : Value();
}

Value Emitter::getPointer(Value buffer) {
  Value emitted = get(buffer);
  auto array = dyn_cast<emitc::ArrayType>(emitted.getType());
  return array ? implicitCast(emitted,
                              emitc::PointerType::get(array.getElementType()))
               : emitted;
}

static Type getHeldElement(Type buffer) {
  if (auto pointer = dyn_cast<emitc::PointerType>(buffer))
    return pointer.getPointee();
  if (auto variable = dyn_cast<emitc::LValueType>(buffer))
    return variable.getValueType();
  return llvm::cast<emitc::ArrayType>(buffer).getElementType();
}

Pointee Emitter::getPointee(Value buffer) {
  return p.describePointee(getHeldElement(get(buffer).getType()));
}

/// The type of one element of `value` in memory: the buffer's own, if they
/// differ only in sign.
CType Emitter::getAccessType(Value buffer, Value value) {
  CType type = *p.getUsualType(getElementTypeOrSelf(value));
  CType stored = getPointee(buffer).type;
  return type.isInteger() && stored == type.asUnsigned() ? stored : type;
}

/// The lvalue `buffer[offset]`, counting in elements of `type`.
Value Emitter::getElement(Value buffer, Value offset, CType type) {
  if (Value variable = getVariable(buffer))
    return variable;
  Value base = get(buffer);
  if (Pointee stored = getPointee(buffer); stored.type != type)
    base = cast(getPointer(buffer),
                emitc::PointerType::get(p.getType(
                    Pointee{type, stored.isConst, /*mayAlias=*/true})));
  Value index = get(offset, getUsualType(offset));
  return emitc::SubscriptOp::create(
      b, emitc::LValueType::get(getHeldElement(base.getType())), base, index);
}

Value Emitter::getAddress(Value buffer, Value offset, CType type) {
  if (matchPattern(offset, m_Zero()))
    return getPointer(buffer);
  CType stored = getPointee(buffer).type;
  Value element =
      getElement(buffer, offset, stored.bits == type.bits ? stored : type);
  return emitc::AddressOfOp::create(
      b, emitc::PointerType::get(getHeldElement(element.getType())), element);
}

/// The lvalue through which a GPU moves `vector` in one access.
Value Emitter::getAlignedVector(Value buffer, Value offset, Value vector) {
  Type type = p.getType(Pointee{getUsualType(vector),
                                getPointee(buffer).isConst, /*mayAlias=*/true});
  Value address =
      cast(getAddress(buffer, offset, getAccessType(buffer, vector)),
           emitc::PointerType::get(type));
  return emitc::DereferenceOp::create(b, emitc::LValueType::get(type), address);
}

SmallVector<Value> Emitter::getMaskedOperands(Value buffer, Value offset,
                                              Value mask, CType type) {
  return {get(buffer), get(offset, getUsualType(offset)),
          mask ? get(mask, type.asMask()) : emitInteger(-1, type.asMask())};
}

Value Emitter::emitRead(ReadOp op) {
  Value buffer = op.getBuffer();
  Value offset = op.getOffset();
  CType element = getAccessType(buffer, op);
  if (!isa<VectorType>(op.getType()))
    return implicitCast(load(getElement(buffer, offset, element)),
                        p.getType(element));

  if (Value variable = getVariable(buffer))
    return load(variable);
  CType type = getUsualType(op);
  if (!p.isDevice())
    type.kind = element.kind;
  bool isGather = isa<VectorType>(offset.getType());
  if (isGather || op.getMask()) {
    if (p.isDevice())
      return {};
    return call(isGather ? helper::gather(p, type, getUsualType(offset))
                         : helper::maskedLoad(p, type),
                type, getMaskedOperands(buffer, offset, op.getMask(), type),
                Effect::Reads);
  }
  if (p.isDevice() && op.getAligned())
    return implicitCast(load(getAlignedVector(buffer, offset, op)),
                        p.getType(type));
  return call(helper::load(p, type), type, getAddress(buffer, offset, element),
              Effect::Reads);
}

LogicalResult Emitter::emitWrite(WriteOp op) {
  Value buffer = op.getBuffer();
  Value offset = op.getOffset();
  Value value = op.getValue();
  CType element = getAccessType(buffer, value);
  auto assign = [&](Value lvalue) {
    emitc::AssignOp::create(b, lvalue,
                            getPassed(value, getHeldElement(lvalue.getType())));
    return success();
  };
  if (!isa<VectorType>(value.getType()) || getVariable(buffer))
    return assign(getElement(buffer, offset, element));

  CType type = getHeldType(value);
  bool isScatter = isa<VectorType>(offset.getType());
  if (isScatter || op.getMask()) {
    if (p.isDevice())
      return op.emitOpError("has no translation to CUDA");
    SmallVector<Value> operands =
        getMaskedOperands(buffer, offset, op.getMask(), type);
    operands.push_back(get(value));
    call(isScatter ? helper::scatter(p, type, getUsualType(offset))
                   : helper::maskedStore(p, type),
         Type(), operands, Effect::Writes);
    return success();
  }
  if (p.isDevice() && op.getAligned())
    return assign(getAlignedVector(buffer, offset, value));
  call(helper::store(p, type, op.getStreaming()), Type(),
       {getAddress(buffer, offset, element), get(value)}, Effect::Writes);
  return success();
}

Value Emitter::emitElement(ElementOp op) {
  return cast(getAddress(op.getBuffer(), op.getOffset(),
                         getElementType(p, op.getType())),
              getPassedType(p, op.getType()));
}

Value Emitter::emitAtomicRead(AtomicReadOp op) {
  if (p.isDevice())
    return {};
  CType type = getUsualType(op);
  return call(helper::atomicRead(p, type), type, getPointer(op.getBuffer()),
              Effect::Reads);
}

Value Emitter::emitCompareSwap(CompareSwapOp op) {
  if (!hasInstruction(op))
    return {};
  CType type = getUsualType(op);
  return call(helper::compareSwap(p, type, op.getOrder()), type,
              {getPointer(op.getBuffer()),
               getPassed(op.getExpected(), p.getType(type)),
               getPassed(op.getDesired(), p.getType(type))},
              Effect::Writes);
}

Value Emitter::emitUpdate(UpdateOp op) {
  if (!hasInstruction(op))
    return {};
  CType type = getUsualType(op.getValue());
  if (type.isInteger() && op.getIsUnsigned())
    type = type.asUnsigned();
  return call(helper::atomic(p, op.getCombiner(), type, op.getOrder()), type,
              {getAddress(op.getBuffer(), op.getOffset(), type),
               getPassed(op.getValue(), p.getType(type))},
              Effect::Writes);
}
