//===- PTX.h - One description of an instruction ----------------*- C++ -*-===//
//
// A hardware op describes its instruction once, and both back ends lower it
// from that description:
//
//   Instruction("ldmatrix_x1",
//               "ldmatrix.sync.aligned.m8n8.x1.shared.b16 $to, [$row];")
//       .add("to", Registers{getDest(), getDestOffset(), Access::Write, {{0}}})
//       .add("row", Address{getSource(), getSourceOffset(), Space::Shared});
//
// CUDA source gets a helper `ldmatrix_x1(to, row)` around an `asm`. The nvvm
// back end gets `llvm.inline_asm`, unless `withNVVM` gives an upstream op.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_GPU_NVIDIA_IR_PTX_H
#define TILE_GPU_NVIDIA_IR_PTX_H

#include "mlir/IR/Builders.h"

#include <variant>

namespace mlir::tile::ptx {

/// One of the op's operands, in the registers of `getRegisterTypes`. A tensor
/// map comes as its generic address, in one 64-bit register.
struct Input {
  Value value;
  /// Whether CUDA takes it as unsigned, as it does a mask of lanes.
  bool isUnsigned = false;
};

/// The op's result, in the registers of `getRegisterTypes`.
struct Result {
  /// If the instruction writes a wider value, its type. The result is its low
  /// bits.
  Type written = {};
};

/// A constant. In CUDA it is an argument of the helper's template.
struct Immediate {
  int32_t value;
};

/// A 32-bit register that holds `value` if `condition` does, and otherwise 0.
struct ValueOrZero {
  Value condition;
  int32_t value;
};

/// Numbered as in NVVM.
enum class Space : uint8_t { Generic = 0, Global = 1, Shared = 3 };

/// The address of an element. With no offset, that of the first.
struct Address {
  Value buffer;
  Value offset;
  Space space;
  /// What the offset counts, if not the buffer's own elements.
  Type element = {};
  /// Whether CUDA adds the last two terms of the offset after it has converted
  /// the pointer. A main loop changes just those. If they moved the pointer,
  /// nvcc would add up and scale all the terms on every trip.
  bool addsLastTerms = false;
};

enum class Access : uint8_t { Read, Write, Update };

/// 32-bit words of a local tile, as a list in braces. They are `f32` registers
/// if `isFloat`. A single instruction that names an updated operand twice
/// writes it where it stands first, and reads it where it stands second.
struct Registers {
  /// Lies `row * pitch + column` words after the offset.
  struct Word {
    unsigned column = 0;
    unsigned row = 0;
  };

  Value tile;
  /// In elements of the tile. Null stands for zero.
  Value offset;
  Access access;
  SmallVector<Word> words;
  /// In words. One helper serves every pitch.
  int64_t pitch = 0;
  bool isFloat = false;

  bool hasRows() const {
    return llvm::any_of(words, [](Word word) { return word.row != 0; });
  }
};

struct Operand {
  std::string name;
  std::variant<Input, Result, Immediate, ValueOrZero, Address, Registers> kind;

  template <typename Kind>
  const Kind *get() const {
    return std::get_if<Kind>(&kind);
  }
};

/// The registers that hold a value of `type`, each `i1`, `i16`, `i32`, `i64`,
/// `f32` or `f64`. A vector of more than 32 bits takes one for each word, and a
/// byte is extended with zeros.
SmallVector<Type> getRegisterTypes(Type type);

/// The letter by which inline assembly asks for a register of `type`.
char getConstraint(Type type);

struct Instruction {
  /// Builds upstream's op. It gets a value for each operand that is read, in
  /// order and in its own type, and one for each word of a `Registers`. It
  /// returns the result, or the written words: one, or a struct of several.
  using NVVMBuilder = std::function<Value(ImplicitLocOpBuilder &, ValueRange)>;

  /// `name` is that of the helper in CUDA. In `text`, `$x` stands for the
  /// operand `x`, and `$x[1]` for one of its registers.
  Instruction(const Twine &name, const Twine &text)
      : name(name.str()), text(text.str()) {}

  /// One that needs no text, because upstream has an op for it and CUDA has the
  /// function `name`, which takes the operands in order.
  static Instruction builtIn(const Twine &name, NVVMBuilder builder) {
    return Instruction(name, "").withNVVM(std::move(builder));
  }

  template <typename Kind>
  Instruction &add(StringRef operand, Kind kind) {
    operands.push_back({operand.str(), std::move(kind)});
    return *this;
  }
  Instruction &withNVVM(NVVMBuilder builder) {
    nvvm = std::move(builder);
    return *this;
  }
  /// Gives the helper these statements, in place of an `asm`.
  Instruction &withCUDA(const Twine &statements) {
    cuda = statements.str();
    return *this;
  }
  Instruction &since(unsigned computeCapability) {
    capability = computeCapability;
    return *this;
  }
  /// Lets accesses to memory move across it. Otherwise they move only across
  /// an op that has no memory effects.
  Instruction &onRegistersOnly() {
    touchesMemory = false;
    return *this;
  }

  /// The text, with the registers that `spell` gives for each mention of an
  /// operand, in order.
  std::string
  format(function_ref<SmallVector<std::string>(const Operand &)> spell) const;

  std::string name;
  std::string text;
  SmallVector<Operand, 4> operands;
  NVVMBuilder nvvm;
  std::string cuda;
  /// The oldest compute capability that has it.
  unsigned capability = 0;
  bool touchesMemory = true;
};

} // namespace mlir::tile::ptx

#endif // TILE_GPU_NVIDIA_IR_PTX_H
