//===- InstructionSet.cpp - The opcodes that are known --------------------===//

#include "Instructions/InstructionSet.h"

namespace tile::sim {

InstructionSet::InstructionSet() {
  defineAsyncCopies(*this);
  defineBitOperations(*this);
  defineClusterOperations(*this);
  defineComparisons(*this);
  defineControlFlow(*this);
  defineConversions(*this);
  defineFloatArithmetic(*this);
  defineIntegerArithmetic(*this);
  defineMatrixOperations(*this);
  defineMemoryBarriers(*this);
  defineMemoryOperations(*this);
  defineSynchronization(*this);
  defineWarpOperations(*this);
  defineWarpgroupOperations(*this);
}

const InstructionSet &InstructionSet::get() {
  static const InstructionSet set;
  return set;
}

void InstructionSet::define(std::string_view opcode, Definition definition) {
  general[opcode] = definition;
}

void InstructionSet::defineForFloats(std::string_view opcode,
                                     Definition definition) {
  forFloats[opcode] = definition;
}

Definition InstructionSet::find(const ptx::Statement &statement) const {
  if (auto found = forFloats.find(statement.opcode); found != forFloats.end())
    for (std::string_view modifier : statement.modifiers)
      if (std::optional<Type> type = Type::named(modifier);
          type && type->isFloat())
        return found->second;
  auto found = general.find(statement.opcode);
  return found == general.end() ? nullptr : found->second;
}

void gatherAligned(Decoder &in) {
  in.expectOneOf("sync");
  in.expectOneOf("aligned");
  in.gatherWarp();
}

Action withHostRounding(Rounding rounding, Action action) {
  if (rounding == Rounding::NearestEven)
    return action;
  return [rounding, action = std::move(action)](Warp &warp, LaneMask lanes) {
    HostRounding direction(rounding);
    action(warp, lanes);
  };
}

} // namespace tile::sim
