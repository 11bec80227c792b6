//===- PTX.cpp - One description of an instruction ------------------------===//

#include "Tile/GPU/NVIDIA/IR/PTX.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Type> ptx::getRegisterTypes(Type type) {
  Builder b(type.getContext());
  auto vector = dyn_cast<VectorType>(type);
  Type element = getElementTypeOrSelf(type);
  int64_t bits =
      element.getIntOrFloatBitWidth() * (vector ? vector.getNumElements() : 1);
  if (!vector && (bits == 1 || bits >= 32))
    return {type};
  if (bits <= 32)
    return {b.getIntegerType(bits <= 16 ? 16 : 32)};
  return SmallVector<Type>(bits / 32,
                           element.isF32() ? element : b.getI32Type());
}

char ptx::getConstraint(Type type) {
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return 'b';
  case 16:
    return 'h';
  case 32:
    return type.isF32() ? 'f' : 'r';
  default:
    return type.isF64() ? 'd' : 'l';
  }
}

std::string ptx::Instruction::format(
    function_ref<SmallVector<std::string>(const Operand &)> spell) const {
  std::string result;
  StringRef rest = text;
  for (size_t at; (at = rest.find('$')) != StringRef::npos;) {
    result += rest.take_front(at);
    StringRef mention = rest.drop_front(at + 1).take_while(
        [](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(at + 1 + mention.size());
    const Operand *operand = llvm::find_if(
        operands, [&](const Operand &each) { return each.name == mention; });
    assert(operand != operands.end() && "the text names no such operand");

    SmallVector<std::string> registers = spell(*operand);
    if (rest.consume_front("[")) {
      unsigned index = 0;
      rest.consumeInteger(/*Radix=*/10, index);
      rest.consume_front("]");
      result += registers[index];
    } else if (registers.size() == 1 && !operand->get<Registers>()) {
      result += registers.front();
    } else {
      result += "{" + llvm::join(registers, ", ") + "}";
    }
  }
  return result + rest.str();
}
