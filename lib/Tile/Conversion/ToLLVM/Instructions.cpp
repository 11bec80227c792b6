//===- Instructions.cpp - Lower any op that describes its PTX -------------===//
//
// An op with a `PTXOpInterface` becomes upstream's `nvvm` op if its description
// names one, and otherwise inline assembly. An op on local tiles becomes loads,
// the instruction and stores. Once LLVM has unrolled the loops around it, the
// offsets are constants and the tiles become registers.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Lowering.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned wordBytes = 4;

static unsigned getBits(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() * vector.getElementTypeBitWidth()
                : type.getIntOrFloatBitWidth();
}

namespace {

/// What an operand of the description has become.
struct Lowered {
  /// What the instruction reads: one value, or the words of a tile.
  SmallVector<Value> values;
  /// Where the words that it writes go.
  SmallVector<Value> addresses;
  /// The registers that it writes.
  SmallVector<Type> written;
};

class InstructionBuilder {
public:
  InstructionBuilder(Operation *op, const ptx::Instruction &instruction,
                     ConversionPatternRewriter &rewriter)
      : op(op), instruction(instruction), rewriter(rewriter),
        b(op->getLoc(), rewriter) {}

  /// Returns the op's result, if the instruction gives one.
  Value build();

private:
  Lowered lower(const ptx::Input &input) {
    return {{get(input.value)}, {}, {}};
  }
  Lowered lower(const ptx::Result &result) {
    Type type = result.written ? result.written : op->getResult(0).getType();
    return {{}, {}, ptx::getRegisterTypes(type)};
  }
  Lowered lower(const ptx::Immediate &) { return {}; }
  Lowered lower(const ptx::ValueOrZero &choice) {
    Value value = i32(choice.value);
    return {{LLVM::SelectOp::create(b, get(choice.condition), value, i32(0))},
            {},
            {}};
  }
  Lowered lower(const ptx::Address &address);
  Lowered lower(const ptx::Registers &registers);

  Value buildUpstream();
  Value buildAssembly();
  SmallVector<Value> toRegisters(Value value);
  Value fromRegisters(ValueRange registers, Type type);

  Value get(Value value) { return rewriter.getRemappedValue(value); }
  Value i32(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI32Type(), value);
  }
  Value bitcast(Value value, Type type) {
    return value.getType() == type ? value
                                   : LLVM::BitcastOp::create(b, type, value);
  }
  Value advance(Value pointer, unsigned elementBytes, Value offset) {
    return LLVM::GEPOp::create(b, pointer.getType(),
                               b.getIntegerType(8 * elementBytes), pointer,
                               ValueRange(offset));
  }

  Operation *op;
  const ptx::Instruction &instruction;
  ConversionPatternRewriter &rewriter;
  ImplicitLocOpBuilder b;
  /// One for each operand.
  SmallVector<Lowered, 4> lowered;
};

} // namespace

Lowered InstructionBuilder::lower(const ptx::Address &address) {
  Value pointer = get(address.buffer);
  if (address.space != ptx::Space::Generic)
    pointer = LLVM::AddrSpaceCastOp::create(
        b,
        b.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(address.space)),
        pointer);
  unsigned bytes = getElementBytes(address.element ? address.element
                                                   : address.buffer.getType());
  if (address.offset)
    for (Value term : ptx::getTerms<LLVM::AddOp>(get(address.offset)))
      pointer = advance(pointer, bytes, term);
  return {{pointer}, {}, {}};
}

Lowered InstructionBuilder::lower(const ptx::Registers &registers) {
  Type type = registers.isFloat ? Type(b.getF32Type()) : b.getI32Type();
  Value first = get(registers.tile);
  if (registers.offset)
    first = advance(first, getElementBytes(registers.tile.getType()),
                    get(registers.offset));
  Lowered result;
  for (auto [column, row] : registers.words) {
    int64_t bytes = wordBytes * ((row * registers.pitch) + column);
    Value address = bytes == 0 ? first : advance(first, 1, i32(bytes));
    if (registers.access != ptx::Access::Write)
      result.values.push_back(
          LLVM::LoadOp::create(b, type, address, wordBytes));
    if (registers.access != ptx::Access::Read) {
      result.addresses.push_back(address);
      result.written.push_back(type);
    }
  }
  return result;
}

SmallVector<Value> InstructionBuilder::toRegisters(Value value) {
  // An address in shared memory has 32 bits.
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(value.getType()))
    return {pointer.getAddressSpace() ==
                    static_cast<unsigned>(ptx::Space::Shared)
                ? LLVM::PtrToIntOp::create(b, b.getI32Type(), value)
                : value};
  SmallVector<Type> types = ptx::getRegisterTypes(value.getType());
  if (getBits(value.getType()) < getBits(types[0]))
    return {LLVM::ZExtOp::create(b, types[0], bitcast(value, b.getI8Type()))};
  if (types.size() == 1)
    return {bitcast(value, types[0])};
  auto count = static_cast<int64_t>(types.size());
  Value words = bitcast(value, VectorType::get(count, types[0]));
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
    return LLVM::ExtractElementOp::create(b, words, i32(i));
  });
}

Value InstructionBuilder::fromRegisters(ValueRange registers, Type type) {
  Value whole = registers[0];
  if (auto count = static_cast<int64_t>(registers.size()); count > 1) {
    whole = LLVM::PoisonOp::create(b, VectorType::get(count, whole.getType()));
    for (int64_t i : llvm::seq(count))
      whole = LLVM::InsertElementOp::create(b, whole, registers[i], i32(i));
  }
  if (unsigned bits = getBits(whole.getType()); bits > getBits(type))
    whole = LLVM::TruncOp::create(b, b.getIntegerType(getBits(type)),
                                  bitcast(whole, b.getIntegerType(bits)));
  return bitcast(whole, type);
}

Value InstructionBuilder::buildUpstream() {
  SmallVector<Value> operands;
  for (auto [operand, own] : llvm::zip_equal(instruction.operands, lowered)) {
    if (const auto *immediate = operand.get<ptx::Immediate>())
      operands.push_back(i32(immediate->value));
    llvm::append_range(operands, own.values);
  }
  return instruction.nvvm(b, operands);
}

/// Returns the registers that are written: one, or a struct of several.
Value InstructionBuilder::buildAssembly() {
  using Names = SmallVector<std::string>;
  // LLVM numbers the outputs first.
  Names constraints;
  SmallVector<Type> results;
  SmallVector<Names> outputs(lowered.size());
  for (auto [own, numbers] : llvm::zip_equal(lowered, outputs))
    for (Type type : own.written) {
      numbers.push_back("$" + std::to_string(constraints.size()));
      constraints.push_back({'=', ptx::getConstraint(type)});
      results.push_back(type);
    }
  SmallVector<Value> arguments;
  SmallVector<Names> inputs(lowered.size());
  for (auto [own, numbers] : llvm::zip_equal(lowered, inputs))
    for (Value value : own.values)
      for (Value part : toRegisters(value)) {
        numbers.push_back("$" + std::to_string(constraints.size()));
        bool isPointer = isa<LLVM::LLVMPointerType>(part.getType());
        constraints.push_back(
            {isPointer ? 'l' : ptx::getConstraint(part.getType())});
        arguments.push_back(part);
      }

  // One instruction reads before it writes, so what it updates and names twice
  // may come in other registers than it leaves in. That spares copies.
  bool isSingle = llvm::count(instruction.text, ';') <= 1;
  SmallVector<unsigned> mentions(lowered.size());
  std::string text = instruction.format([&](const ptx::Operand &operand) {
    if (const auto *immediate = operand.get<ptx::Immediate>())
      return Names{std::to_string(immediate->value)};
    size_t i = &operand - instruction.operands.begin();
    bool isSource = ++mentions[i] > 1 && isSingle && !inputs[i].empty();
    return isSource || outputs[i].empty() ? inputs[i] : outputs[i];
  });
  // Anything else that is updated must come in the registers that it leaves
  // in. Such an input's constraint is the number of its output.
  for (size_t i = 0; i < lowered.size(); ++i)
    if (mentions[i] < 2 || !isSingle)
      for (auto [input, output] : llvm::zip(inputs[i], outputs[i]))
        constraints[std::stoul(input.substr(1))] = output.substr(1);

  bool isPure = isMemoryEffectFree(op);
  if (!isPure && instruction.touchesMemory)
    constraints.emplace_back("~{memory}");
  Type type = results.size() == 1 ? results[0] : Type();
  if (results.size() > 1)
    type = LLVM::LLVMStructType::getLiteral(b.getContext(), results);
  return LLVM::InlineAsmOp::create(
             b, type, arguments, text, llvm::join(constraints, ","),
             /*has_side_effects=*/!isPure,
             /*is_align_stack=*/false, LLVM::TailCallKind::None, {}, {})
      .getRes();
}

Value InstructionBuilder::build() {
  for (const ptx::Operand &operand : instruction.operands)
    lowered.push_back(std::visit([&](const auto &kind) { return lower(kind); },
                                 operand.kind));
  Value all = instruction.nvvm ? buildUpstream() : buildAssembly();

  Value result;
  int64_t position = 0;
  for (auto [operand, own] : llvm::zip_equal(instruction.operands, lowered)) {
    if (instruction.nvvm && operand.get<ptx::Result>())
      return all;
    SmallVector<Value> registers;
    while (registers.size() < own.written.size())
      registers.push_back(isa<LLVM::LLVMStructType>(all.getType())
                              ? LLVM::ExtractValueOp::create(b, all, position++)
                              : all);
    for (auto [word, address] : llvm::zip(registers, own.addresses))
      LLVM::StoreOp::create(b, word, address, wordBytes);
    if (operand.get<ptx::Result>())
      result = fromRegisters(registers, op->getResult(0).getType());
  }
  return result;
}

namespace {

struct InstructionLowering : OpInterfaceConversionPattern<PTXOpInterface> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult
  matchAndRewrite(PTXOpInterface op, ArrayRef<Value>,
                  ConversionPatternRewriter &rewriter) const override {
    std::optional<ptx::Instruction> instruction = op.getInstruction();
    if (!instruction)
      return failure();
    bool givesResult =
        llvm::any_of(instruction->operands, [](const ptx::Operand &operand) {
          return operand.get<ptx::Result>() != nullptr;
        });
    if (!givesResult && !op->use_empty())
      return failure();
    if (Value result = InstructionBuilder(op, *instruction, rewriter).build())
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }
};

} // namespace

void tile::populateInstructionPatterns(const LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns) {
  patterns.add<InstructionLowering>(converter, patterns.getContext());
}
