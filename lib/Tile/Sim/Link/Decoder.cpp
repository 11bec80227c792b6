//===- Decoder.cpp - Turns one statement into an instruction --------------===//

#include "Link/Decoder.h"

#include "Instructions/InstructionSet.h"

#include <algorithm>

namespace tile::sim {

using ptx::Declaration;
using ptx::Operand;

Decoder::Decoder(Linker &linker, const ptx::Function &function,
                 const ptx::Statement &statement, Pc pc)
    : linker(linker), function(function), statement(statement),
      modifiers(statement.modifiers) {
  instruction.statement = &statement;
  instruction.successors = {pc + 1};
}

Instruction Decoder::decode() && {
  Definition definition = InstructionSet::get().find(statement);
  if (!definition)
    refuseLine(statement.line,
               "unknown instruction " + quote(statement.mnemonic()));
  checkTarget(*this, statement);
  if (statement.guard)
    instruction.guard = readPredicate(*statement.guard);
  instruction.action = definition(*this);

  if (!modifiers.empty())
    refuse("has the unknown modifier '." + std::string(modifiers[0]) + "'");
  if (operandsTaken != operandCount())
    refuse(format("takes %u operands, not %u", operandsTaken, operandCount()));
  return std::move(instruction);
}

void Decoder::refuse(const std::string &reason) const {
  refuseLine(statement.line, quote(statement.mnemonic()) + " " + reason);
}

void Decoder::requireTarget(unsigned capability) const {
  if (linker.target().capability < capability)
    refuse(format("needs .target sm_%u or later, not %s", capability,
                  linker.target().str().c_str()));
}

//===--- Modifiers --------------------------------------------------------===//

bool isAmong(std::string_view word, std::string_view choices) {
  for (size_t start = 0; start < choices.size();) {
    size_t end = std::min(choices.find(' ', start), choices.size());
    if (choices.substr(start, end - start) == word)
      return true;
    start = end + 1;
  }
  return false;
}

void Decoder::lacks(std::string_view choices) const {
  refuse("is known only with one of these modifiers: " + std::string(choices));
}

bool Decoder::accept(std::string_view modifier) {
  return !acceptOneOf(modifier).empty();
}

std::string_view Decoder::acceptOneOf(std::string_view choices) {
  for (auto at = modifiers.begin(); at != modifiers.end(); ++at) {
    if (std::string_view modifier = *at; isAmong(modifier, choices)) {
      modifiers.erase(at);
      return modifier;
    }
  }
  return {};
}

std::string_view Decoder::expectOneOf(std::string_view choices) {
  std::string_view modifier = acceptOneOf(choices);
  if (modifier.empty())
    lacks(choices);
  return modifier;
}

Type Decoder::type(std::string_view choices) {
  for (std::string_view modifier : modifiers) {
    if (std::optional<Type> type = Type::named(modifier)) {
      if (!isAmong(modifier, choices))
        break;
      accept(modifier);
      return *type;
    }
  }
  lacks(choices);
}

bool Decoder::hasType(unsigned position, std::string_view choices) const {
  for (std::string_view modifier : modifiers)
    if (Type::named(modifier) && position-- == 0)
      return isAmong(modifier, choices);
  return false;
}

Space Decoder::space(std::string_view choices) {
  return spaceNamed(acceptOneOf(choices)).value_or(Space::Generic);
}

std::optional<Rounding> Decoder::rounding() {
  if (accept("rn"))
    return Rounding::NearestEven;
  if (accept("rz"))
    return Rounding::TowardZero;
  if (accept("rm"))
    return Rounding::Down;
  if (accept("rp"))
    return Rounding::Up;
  return std::nullopt;
}

//===--- Operands ---------------------------------------------------------===//

const Operand &Decoder::operand(unsigned index) {
  if (index >= operandCount())
    refuse("has too few operands");
  operandsTaken = std::max(operandsTaken, index + 1);
  return statement.operands[index];
}

Linker::Meaning Decoder::lookUp(const Operand &operand) const {
  if (operand.kind != Operand::Name || operand.negated)
    refuse("has an operand of the wrong form");
  Linker::Meaning meaning =
      linker.lookUp(function, statement.scope, operand.name);
  if (!meaning.declaration)
    refuse("uses the unknown name " + quote(operand.name));
  return meaning;
}

const Declaration &Decoder::declaration(const Operand &operand,
                                        Declaration::Kind kind) const {
  const Declaration &declared = *lookUp(operand).declaration;
  if (declared.kind != kind)
    refuse("cannot use " + quote(operand.name) + " there");
  return declared;
}

Slot Decoder::registerOfType(Linker::Meaning meaning, const Operand &operand,
                             Type type) {
  const Declaration &declared = *meaning.declaration;
  if (declared.kind != Declaration::Register || operand.value != 0 ||
      declared.type.bits < type.bits ||
      (declared.type.kind == Type::Predicate) != (type.kind == Type::Predicate))
    refuse(format("needs a %u-bit register, which %s is not", type.bits,
                  quote(operand.name).c_str()));
  return linker.registerSlot(meaning);
}

Slot Decoder::note(std::vector<Slot> &slots, Slot slot) const {
  if (linker.hasWgmma() && statement.opcode != "wgmma")
    slots.push_back(slot);
  return slot;
}

Slot Decoder::read(const Operand &operand, Type type) {
  if (std::optional<uint64_t> literal = operand.literal(type))
    return linker.constantSlot(*literal);
  if (std::optional<Slot> special = linker.specialRegisterSlot(operand.name))
    return *special;
  Linker::Meaning meaning = lookUp(operand);
  if (meaning.declaration->kind == Declaration::Variable)
    return linker.constantSlot(linker.addressOf(*meaning.declaration) +
                               operand.value);
  return note(instruction.reads, registerOfType(meaning, operand, type));
}

Slot Decoder::write(const Operand &operand, Type type) {
  if (operand.name == "_")
    return Linker::sinkSlot;
  return note(instruction.writes,
              registerOfType(lookUp(operand), operand, type));
}

Predicate Decoder::readPredicate(Operand operand) {
  bool negated = operand.negated;
  operand.negated = false;
  return {read(operand, types::pred), negated};
}

const Operand *Decoder::elements(unsigned index, unsigned count) {
  const Operand &whole = operand(index);
  bool isVector = whole.kind == Operand::Vector;
  if (count != (isVector ? whole.elements.size() : 1))
    refuse(format("needs %u elements in operand %u", count, index + 1));
  return isVector ? whole.elements.data() : &whole;
}

Slot Decoder::source(unsigned index, Type type) {
  return read(*elements(index, 1), type);
}

Slot Decoder::destination(unsigned index, Type type) {
  return write(*elements(index, 1), type);
}

std::vector<Slot> Decoder::sources(unsigned index, Type type, unsigned count) {
  const Operand *element = elements(index, count);
  std::vector<Slot> slots(count);
  for (Slot &slot : slots)
    slot = read(*element++, type);
  return slots;
}

std::vector<Slot> Decoder::destinations(unsigned index, Type type,
                                        unsigned count) {
  const Operand *element = elements(index, count);
  std::vector<Slot> slots(count);
  for (Slot &slot : slots)
    slot = write(*element++, type);
  return slots;
}

std::pair<Slot, Slot> Decoder::destinationAndPredicate(unsigned index,
                                                       Type type) {
  const Operand &whole = operand(index);
  if (whole.kind != Operand::Pair)
    return {write(whole, type), Linker::sinkSlot};
  return {write(whole.elements[0], type),
          write(whole.elements[1], types::pred)};
}

bool Decoder::isPredicate(unsigned index) {
  const Declaration *declared =
      linker.lookUp(function, statement.scope, operand(index).name).declaration;
  return declared && declared->type.kind == Type::Predicate;
}

Predicate Decoder::predicate(unsigned index) {
  return readPredicate(operand(index));
}

uint64_t Decoder::immediate(unsigned index) {
  if (operand(index).kind != Operand::Integer)
    refuse(format("needs an integer constant as operand %u", index + 1));
  return operand(index).value;
}

Address Decoder::address(unsigned index, Space space) {
  if (operand(index).kind != Operand::Address ||
      operand(index).elements.size() != 1)
    refuse(format("needs an address as operand %u", index + 1));
  return readAddress(operand(index).elements.front(), space);
}

std::pair<Address, std::vector<Slot>> Decoder::tensorAddress(unsigned index,
                                                             unsigned rank) {
  const Operand &whole = operand(index);
  if (whole.kind != Operand::Address || whole.elements.size() != 2 ||
      whole.elements[1].elements.size() != rank)
    refuse(format("needs a tensor map and %u coordinates as operand %u", rank,
                  index + 1));
  std::vector<Slot> coordinates;
  for (const Operand &coordinate : whole.elements[1].elements)
    coordinates.push_back(read(coordinate, types::s32));
  return {readAddress(whole.elements[0], Space::Generic), coordinates};
}

Address Decoder::readAddress(const Operand &inner, Space space) {
  if (inner.kind == Operand::Integer)
    return {linker.constantSlot(0), lowBits(64), inner.value};

  Linker::Meaning meaning = lookUp(inner);
  const Declaration &base = *meaning.declaration;
  if (base.kind == Declaration::Register && base.type.bits >= 32) {
    unsigned bits = windows::of(space) ? 32 : base.type.bits;
    return {note(instruction.reads, linker.registerSlot(meaning)),
            lowBits(bits), inner.value};
  }
  if (space == Space::SharedCluster)
    space = Space::Shared;
  if (base.kind != Declaration::Variable ||
      (space != Space::Generic && space != base.space))
    refuse("cannot address " + quote(inner.name));
  uint64_t window = space == Space::Generic ? windows::of(base.space) : 0;
  return {linker.constantSlot(window + linker.addressOf(base)), lowBits(64),
          inner.value};
}

//===--- Control ----------------------------------------------------------===//

void Decoder::jumpsTo(const std::vector<Pc> &targets) {
  mayTransfer();
  instruction.jumps = true;
  std::vector<Pc> &successors = instruction.successors;
  if (!statement.guard)
    successors.clear();
  successors.insert(successors.end(), targets.begin(), targets.end());
}

Pc Decoder::label(const Operand &operand) const {
  return linker.placement(function).start +
         declaration(operand, Declaration::Label).statement;
}

} // namespace tile::sim
