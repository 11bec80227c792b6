//===- Targets.cpp - Which targets have which instructions ----------------===//
//
// It lists what sm_75 lacks. A definition calls `Decoder::requireTarget` where
// the answer depends on the operands.
//
//===----------------------------------------------------------------------===//

#include "Instructions/InstructionSet.h"

#include <algorithm>

namespace tile::sim {
namespace {

/// A statement needs `capability` if its opcode is among `opcodes`, and it has
/// a modifier from each of the other two lists. An empty list always matches.
struct Requirement {
  unsigned capability;
  std::string_view opcodes, modifiers = {}, furtherModifiers = {};
};

/// The newest come first, so that a refusal names a target that suffices.
constexpr Requirement requirements[] = {
    {100, "", "f32x2"},

    {90, "stmatrix elect mapa getctarank griddepcontrol tensormap"},
    {90, "", "cluster shared::cluster tensormap"},
    {90, "cp", "bulk"},
    {90, "st red", "async"},
    {90, "mbarrier", "try_wait expect_tx complete_tx"},
    {90, "fence", "async async::generic tensormap::generic"},
    {90, "atom red", "v2 v4 v8 bf16 bf16x2"},
    {90, "add sub mul set setp ex2 tanh", "bf16 bf16x2"},
    {90, "add min max", "s16x2 u16x2 relu"},
    {90, "cvt", "bf16", "u8 u16 u32 u64 s8 s16 s32 s64 f16 f64"},
    {90, "cvt", "tf32", "rn rz"},

    {89, "", "e4m3 e5m2 e4m3x2 e5m2x2"},

    {80, "cp mbarrier redux createpolicy"},
    {80, "", "bf16 bf16x2 tf32 relu NaN L2::cache_hint L2::256B"},
    {80, "min max", "f16 f16x2"},
    {80, "cvt", "f16x2"},
    {80, "mma", "f64 m16n8k16 m16n8k32 m16n8k64"},
};

} // namespace

void checkTarget(const Decoder &in, const ptx::Statement &statement) {
  const ptx::Target &target = in.linker.target();
  bool isSpecific = target.suffix && target.capability >= 90;
  if ((statement.opcode == "wgmma" && target.str() != "sm_90a") ||
      (statement.opcode == "setmaxnreg" && !isSpecific))
    in.refuse("needs .target sm_90a, not " + target.str());

  auto hasOneOf = [&](std::string_view choices) {
    return choices.empty() ||
           std::any_of(
               statement.modifiers.begin(), statement.modifiers.end(),
               [&](std::string_view one) { return isAmong(one, choices); });
  };
  for (const Requirement &row : requirements)
    if (row.capability > target.capability &&
        (row.opcodes.empty() || isAmong(statement.opcode, row.opcodes)) &&
        hasOneOf(row.modifiers) && hasOneOf(row.furtherModifiers))
      in.requireTarget(row.capability);
}

} // namespace tile::sim
