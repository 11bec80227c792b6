//===- Decoder.h - Turns one statement into an instruction ----------------===//
//
// The function that defines an opcode takes from a Decoder the modifiers and
// operands that it understands, and returns an Action. Whatever it leaves is
// refused by name, so no modifier is ever ignored by accident.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_LINK_DECODER_H
#define TILE_SIM_LINK_DECODER_H

#include "Link/Linker.h"

namespace tile::sim {

/// Whether `word` is one of `choices`, which are separated by spaces.
bool isAmong(std::string_view word, std::string_view choices);

class Decoder {
public:
  Decoder(Linker &linker, const ptx::Function &function,
          const ptx::Statement &statement, Pc pc);
  Instruction decode() &&;

  [[noreturn]] void refuse(const std::string &reason) const;

  /// Refuses a `.target` before `capability`. What the opcode and modifiers
  /// alone decide belongs in the table of Instructions/Targets.cpp.
  void requireTarget(unsigned capability) const;

  //===--- Modifiers. Lists of choices are separated by spaces. -----------===//

  bool accept(std::string_view modifier);
  /// Takes the first modifier that is one of `choices`; empty if none is.
  std::string_view acceptOneOf(std::string_view choices);
  std::string_view expectOneOf(std::string_view choices);
  /// Takes the first of the types that remain.
  Type type(std::string_view choices);
  /// Whether the type at `position`, of those that remain, is among `choices`.
  bool hasType(unsigned position, std::string_view choices) const;
  Space space(std::string_view choices);
  /// Takes one of rn, rz, rm and rp.
  std::optional<Rounding> rounding();

  //===--- Operands -------------------------------------------------------===//

  uint32_t usedBytes() const { return statement.usedBytes; }
  unsigned operandCount() const { return statement.operands.size(); }
  const ptx::Operand &operand(unsigned index);

  Slot source(unsigned index, Type type);
  Slot destination(unsigned index, Type type);
  /// `{a, b, ...}`, where the braces round a single element are optional.
  std::vector<Slot> sources(unsigned index, Type type, unsigned count);
  std::vector<Slot> destinations(unsigned index, Type type, unsigned count);
  /// `d` or `d|p`. An absent `p` is the sink.
  std::pair<Slot, Slot> destinationAndPredicate(unsigned index, Type type);
  bool isPredicate(unsigned index);
  Predicate predicate(unsigned index);
  uint64_t immediate(unsigned index);
  Address address(unsigned index, Space space);
  /// `[map, {x, y, ...}]`.
  std::pair<Address, std::vector<Slot>> tensorAddress(unsigned index,
                                                      unsigned rank);
  const ptx::Declaration &declaration(const ptx::Operand &operand,
                                      ptx::Declaration::Kind kind) const;

  //===--- Control --------------------------------------------------------===//

  /// The action brings the lanes to a meeting, which `finish` ends.
  void onMeeting(MeetingAction finish) {
    mayTransfer();
    instruction.onMeeting = std::move(finish);
  }
  void gatherWarp() { instruction.gathersWarp = true; }
  /// The action may move, park or end the lanes that it is given.
  void mayTransfer() { instruction.transfers = true; }
  /// The action sends every lane to one of `targets`, or out of the function.
  void jumpsTo(const std::vector<Pc> &targets);
  void onReturn(Action action) { instruction.onReturn = std::move(action); }
  Pc label(const ptx::Operand &operand) const;

  Linker &linker;
  const ptx::Function &function;

private:
  Linker::Meaning lookUp(const ptx::Operand &operand) const;
  Slot read(const ptx::Operand &operand, Type type);
  Slot write(const ptx::Operand &operand, Type type);
  Slot note(std::vector<Slot> &slots, Slot slot) const;
  Address readAddress(const ptx::Operand &inner, Space space);
  Predicate readPredicate(ptx::Operand operand);
  Slot registerOfType(Linker::Meaning meaning, const ptx::Operand &operand,
                      Type type);
  const ptx::Operand *elements(unsigned index, unsigned count);
  [[noreturn]] void lacks(std::string_view choices) const;

  const ptx::Statement &statement;
  Instruction instruction;
  std::vector<std::string_view> modifiers;
  unsigned operandsTaken = 0;
};

} // namespace tile::sim

#endif // TILE_SIM_LINK_DECODER_H
