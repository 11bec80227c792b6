//===- Hardware.cpp - A GPU's variables and instructions in CUDA ----------===//
//
// An op with a `PTXOpInterface` becomes a call to the helper for its
// instruction. Its arguments are the instruction's operands, in order.
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

/// Tiles share bytes only across barriers, so their types need not alias.
Value Emitter::emitSharedTile(AllocOp op) {
  IntegerAttr offset = op.getOffsetAttr();
  if (!offset || !p.isDevice())
    return {};
  std::string start = p.define(ptx::getSharedArray(op), [&] {
    return "extern __shared__ __align__(" +
           std::to_string(ptx::getSharedAlignment(op)) + ") uint8_t $N[];";
  });
  Type byte = p.getType(CType::integer(8).asUnsigned());
  Type bytes = emitc::PointerType::get(byte);
  Value address = literal(start, bytes);
  if (offset.getInt() != 0)
    address = emitc::AddOp::create(
        b, bytes, address, emitInteger(offset.getInt(), CType::integer(32)));
  return cast(address, getPassedType(p, op.getType()));
}

Value Emitter::emitLockWord(LockWordOp op) {
  if (!p.isDevice())
    return {};
  std::string name =
      p.define("lock_word", [] { return "__device__ int32_t $N[1];"; });
  return literal(name, getPassedType(p, op.getType()));
}

void Emitter::appendAddress(const ptx::Address &address,
                            SmallVectorImpl<Value> &arguments) {
  CType integer = CType::integer(32);
  CType stored = getPointee(address.buffer).type;
  CType element = address.element ? *p.getUsualType(address.element) : stored;
  SmallVector<Value> terms;
  if (address.offset)
    terms = ptx::getTerms<arith::AddIOp>(address.offset);

  Value bytes = emitInteger(0, integer);
  if (address.addsLastTerms && terms.size() > 2 &&
      address.offset.getType().isInteger(32)) {
    Value last = get(terms.pop_back_val(), integer);
    bytes =
        binary(Operator::Multiply,
               binary(Operator::Add, get(terms.pop_back_val(), integer), last),
               emitInteger(element.bytes(), integer));
  }
  Value pointer = getPointer(address.buffer);
  if (element.bits != stored.bits)
    pointer = cast(pointer, emitc::PointerType::get(p.getType(element)));
  for (Value term : terms)
    pointer = emitc::AddOp::create(b, pointer.getType(), pointer,
                                   get(term, getUsualType(term)));
  arguments.push_back(pointer);
  if (address.addsLastTerms)
    arguments.push_back(bytes);
}

LogicalResult Emitter::emitInstruction(Operation *op,
                                       const ptx::Instruction &instruction) {
  CType integer = CType::integer(32);
  bool isBuiltIn = instruction.text.empty() && instruction.cuda.empty();
  SmallVector<Value> arguments;
  Type result;
  for (const ptx::Operand &operand : instruction.operands) {
    if (operand.get<ptx::Result>()) {
      result = getPassedType(p, op->getResult(0).getType());
    } else if (const auto *input = operand.get<ptx::Input>()) {
      if (isa<TensorMapType>(input->value.getType())) {
        arguments.push_back(get(input->value));
        continue;
      }
      // CUDA overloads its functions, so a value must have its exact type.
      CType type = getUsualType(input->value);
      if (input->isUnsigned)
        type = type.asUnsigned();
      arguments.push_back(withSuffix(get(input->value, type)));
    } else if (const auto *choice = operand.get<ptx::ValueOrZero>()) {
      arguments.push_back(get(choice->condition));
    } else if (const auto *address = operand.get<ptx::Address>()) {
      appendAddress(*address, arguments);
    } else if (const auto *registers = operand.get<ptx::Registers>()) {
      arguments.push_back(registers->offset
                              ? getAddress(registers->tile, registers->offset,
                                           getPointee(registers->tile).type)
                              : getPointer(registers->tile));
      if (registers->hasRows())
        arguments.push_back(emitInteger(registers->pitch, integer));
    } else if (isBuiltIn) {
      arguments.push_back(
          emitInteger(operand.get<ptx::Immediate>()->value, integer));
    }
  }
  if (!result && !op->use_empty())
    return op->emitOpError("has a result that its instruction does not give");

  Value emitted = call(isBuiltIn ? instruction.name
                                 : helper::instruction(p, op, instruction),
                       result, arguments,
                       isMemoryEffectFree(op) ? Effect::None : Effect::Writes);
  if (result)
    bind(op->getResult(0), emitted);
  return success();
}
