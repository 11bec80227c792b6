//===- InstructionSet.h - The opcodes that are known ----------------------===//
//
// Each family of instructions is one file with one `define...` function. To
// add a family, write such a file and call it from the constructor. If some
// targets lack the family, say so in Targets.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_INSTRUCTIONS_INSTRUCTIONSET_H
#define TILE_SIM_INSTRUCTIONS_INSTRUCTIONSET_H

#include "Link/Decoder.h"
#include "Machine/Warp.h"

namespace tile::sim {

using Definition = Action (*)(Decoder &);

class InstructionSet {
public:
  static const InstructionSet &get();

  void define(std::string_view opcode, Definition definition);
  /// Takes precedence for statements that name a float type.
  void defineForFloats(std::string_view opcode, Definition definition);

  /// Null for an unknown opcode.
  Definition find(const ptx::Statement &statement) const;

private:
  InstructionSet();

  std::map<std::string_view, Definition> general, forFloats;
};

void defineAsyncCopies(InstructionSet &set);
void defineBitOperations(InstructionSet &set);
void defineClusterOperations(InstructionSet &set);
void defineComparisons(InstructionSet &set);
void defineControlFlow(InstructionSet &set);
void defineConversions(InstructionSet &set);
void defineFloatArithmetic(InstructionSet &set);
void defineIntegerArithmetic(InstructionSet &set);
void defineMatrixOperations(InstructionSet &set);
void defineMemoryBarriers(InstructionSet &set);
void defineMemoryOperations(InstructionSet &set);
void defineSynchronization(InstructionSet &set);
void defineWarpOperations(InstructionSet &set);
void defineWarpgroupOperations(InstructionSet &set);

/// Refuses an instruction that the module's `.target` lacks.
void checkTarget(const Decoder &in, const ptx::Statement &statement);

/// Takes `.sync.aligned`: the lanes of a warp execute the instruction together.
void gatherAligned(Decoder &in);

// The forms of one family's opcode that belong to another family: what follows
// `cp.async.bulk`, `cp.async.mbarrier`, `fence.mbarrier_init` and
// `barrier.cluster`.
Action decodeBulkCopy(Decoder &in);
Action decodeArrivalOfCopies(Decoder &in);
Action decodeInitializationFence(Decoder &in);
Action decodeClusterBarrier(Decoder &in);

/// Decodes `d, a, b, ...` into an action that sets `d = compute(a, b, ...)` in
/// each lane. The arguments are extended to 64 bits as their types say, and
/// bits of the result beyond its type do not matter.
template <size_t count, typename Compute>
Action lanewise(Decoder &in, Type result, const Type (&arguments)[count],
                Compute compute) {
  Slot to = in.destination(0, result);
  std::array<Slot, count> from;
  std::array<Type, count> types;
  for (unsigned i = 0; i < count; ++i)
    from[i] = in.source(i + 1, types[i] = arguments[i]);

  return [=](Warp &warp, LaneMask lanes) {
    // Local copies, which the compiler need not reload after each store.
    const std::array<Type, count> type = types;
    std::array<const uint64_t *, count> inputs;
    for (unsigned i = 0; i < count; ++i)
      inputs[i] = warp[from[i]].data();
    uint64_t *output = warp[to].data();

    for (unsigned lane : EachLane{lanes}) {
      std::array<uint64_t, count> values;
      for (unsigned i = 0; i < count; ++i)
        values[i] = type[i].extend(inputs[i][lane]);
      output[lane] = std::apply(compute, values);
    }
  };
}

/// Makes the host round in the given direction while `action` runs.
Action withHostRounding(Rounding rounding, Action action);

constexpr std::string_view integerTypes = "u16 u32 u64 s16 s32 s64";
constexpr std::string_view floatTypes = "f16 f16x2 bf16 bf16x2 f32 f64";
constexpr std::string_view scopes = "cta cluster gpu sys";

} // namespace tile::sim

#endif // TILE_SIM_INSTRUCTIONS_INSTRUCTIONSET_H
