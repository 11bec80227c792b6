//===- Type.cpp - The types and state spaces of PTX -----------------------===//

#include "Ptx/Type.h"

namespace tile::sim {

std::optional<Type> Type::named(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> table[] = {
      {"pred", {Predicate, 1}},
      {"b8", {Bits, 8}},
      {"b16", {Bits, 16}},
      {"b32", {Bits, 32}},
      {"b64", {Bits, 64}},
      {"u4", {Unsigned, 4}},
      {"u8", {Unsigned, 8}},
      {"u16", {Unsigned, 16}},
      {"u32", {Unsigned, 32}},
      {"u64", {Unsigned, 64}},
      {"s4", {Signed, 4}},
      {"s8", {Signed, 8}},
      {"s16", {Signed, 16}},
      {"s32", {Signed, 32}},
      {"s64", {Signed, 64}},
      {"e4m3", {Float, 8, &formats::e4m3}},
      {"e4m3x2", {Float, 16, &formats::e4m3}},
      {"e5m2", {Float, 8, &formats::e5m2}},
      {"e5m2x2", {Float, 16, &formats::e5m2}},
      {"f16", {Float, 16, &formats::f16}},
      {"f16x2", {Float, 32, &formats::f16}},
      {"bf16", {Float, 16, &formats::bf16}},
      {"bf16x2", {Float, 32, &formats::bf16}},
      {"tf32", {Float, 32, &formats::tf32}},
      {"f32", {Float, 32, &formats::f32}},
      {"f32x2", {Float, 64, &formats::f32}},
      {"f64", {Float, 64, &formats::f64}},
  };
  for (const auto &[spelling, type] : table)
    if (spelling == name)
      return type;
  return std::nullopt;
}

std::optional<Space> spaceNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Space> table[] = {
      {"global", Space::Global},
      {"const", Space::Const},
      {"shared", Space::Shared},
      {"shared::cta", Space::Shared},
      {"local", Space::Local},
      {"param", Space::Param},
      {"param::entry", Space::Param},
      {"param::func", Space::Param},
      {"shared::cluster", Space::SharedCluster},
  };
  for (const auto &[spelling, space] : table)
    if (spelling == name)
      return space;
  return std::nullopt;
}

} // namespace tile::sim
