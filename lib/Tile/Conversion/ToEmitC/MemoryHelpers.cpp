//===- MemoryHelpers.cpp - Helpers that read and write vectors ------------===//
//
// They copy bytes, so they need no alignment and may alias anything. A masked
// access may start outside its buffer, where C allows no pointer, so its
// address is computed as an integer.
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"

using namespace mlir;
using namespace mlir::tile::source;
using namespace mlir::tile::source::helper;

std::string helper::load(Prelude &p, CType type) {
  auto body = [&] {
    if (!p.isWide(type))
      return fill("$0 x;\n$1memcpy(&x, address, sizeof x);\nreturn x;",
                  {p.spell(type), p.isDevice() ? "" : "__builtin_"});
    return fill("return ($0){$1(address), $1((const char *)address + $2)};",
                {p.spell(type), load(p, type.halved()),
                 std::to_string(type.bytes() / 2)});
  };
  return p.defineFunction("load_" + type.name(), p.spell(type),
                          "const void *address", body);
}

std::string helper::store(Prelude &p, CType type, bool streaming) {
  streaming &= p.hasAVX2() && type.bytes() >= 16;
  auto body = [&] {
    if (p.isWide(type))
      return fill("$0(address, x.low);\n$0((char *)address + $1, x.high);",
                  {store(p, type.halved(), streaming),
                   std::to_string(type.bytes() / 2)});
    if (streaming)
      return fill(
          R"(__asm__("vmovntps %1, %0" : "=m"(*(char (*)[$0])address) : "v"(x));)",
          std::to_string(type.bytes()));
    return fill("$0memcpy(address, &x, sizeof x);",
                {p.isDevice() ? "" : "__builtin_"});
  };
  return p.defineFunction((streaming ? "stream_" : "store_") + type.name(),
                          "void", "void *address, " + p.spell(type) + " x",
                          body);
}

/// The address of `base[offset]`, for elements of `type`.
static std::string spellAddress(Prelude &p, CType type, StringRef offset) {
  std::string at = p.defineFunction(
      "address_at", "void *", "const void *base, int64_t offset, int size", [] {
        return "return (void *)((uintptr_t)base + (uintptr_t)offset * size);";
      });
  return fill("$0(base, $1, $2)",
              {at, offset.str(), std::to_string(type.bits / 8)});
}

/// One masked instruction that loads or stores `x` at `address`, if there is
/// one.
static std::string spellMaskedInstruction(Prelude &p, CType type,
                                          bool isStore) {
  if (!p.isRegister(type) || (type.bits < 32 && !p.hasAVX512()))
    return "";
  static constexpr StringLiteral elements[] = {"char", "short", "int",
                                               "long long"};
  unsigned size = llvm::Log2_32(type.bits / 8);
  std::string width = std::to_string(type.bytes() * 8);

  std::string call;
  if (p.hasAVX512())
    call =
        fill("$0dqu$1i$2_mask(address, $3, $4(mask))",
             {isStore ? "store" : "load", std::string(1, "qhsd"[size]), width,
              isStore ? "(lanes)x" : "(lanes){0}", maskBits(p, type.asMask())});
  else
    call = fill("mask$0$1$2(address, (lanes)mask$3)",
                {isStore ? "store" : "load", type.bits == 32 ? "d" : "q",
                 width == "128" ? "" : width, isStore ? ", (lanes)x" : ""});
  std::string before = isStore ? "" : "return (" + p.spell(type) + ")";
  if (isStore && p.hasAVX512() && type.bits < 64)
    before =
        "// Given one lane of a narrowed value, Clang 22 stores all of the "
        "wider one.\n__asm__(\"\" : \"+v\"(x));\n";
  return fill(
      "typedef $0 lanes __attribute__((vector_size($1)));\n"
      "$2__builtin_ia32_$3;",
      {elements[size].str(), std::to_string(type.bytes()), before, call});
}

/// Loads or stores each lane `i` of `x` that is in `mask`, at `offset`.
static std::string spellMaskedLanes(Prelude &p, CType type, StringRef offset,
                                    bool isStore) {
  // Clang cannot take the address of a lane.
  std::string loop = spellLaneLoop(
      type,
      fill(isStore ? "if (mask[i]) *($0 *)$1 = x[i];"
                   : "if (mask[i]) x[i] = *($0 *)$1;",
           {p.spellAliasing(type.element()), spellAddress(p, type, offset)}));
  return isStore ? loop : p.spell(type) + " x = {0};\n" + loop + "\nreturn x;";
}

static std::string defineMasked(Prelude &p, CType type, bool isStore) {
  std::string parameters =
      fill(isStore ? "void *base, int64_t offset, $0 mask, $1 x"
                   : "const void *base, int64_t offset, $0 mask",
           {p.spell(type.asMask()), p.spell(type)});
  auto body = [&] {
    if (p.isWide(type))
      return fill(isStore ? R"($0(base, offset, mask.low, x.low);
$0(base, offset + $1, mask.high, x.high);)"
                          : R"(return ($2){
    $0(base, offset, mask.low),
    $0(base, offset + $1, mask.high)};)",
                  {defineMasked(p, type.halved(), isStore),
                   std::to_string(type.lanes / 2), p.spell(type)});

    std::string address = spellAddress(p, type, "offset");
    std::string instruction = spellMaskedInstruction(p, type, isStore);
    if (!instruction.empty())
      return "void *address = " + address + ";\n" + instruction;
    return fill(isStore ? "if (!$0(~mask)) {\n  $1($2, x);\n  return;\n}\n"
                        : "if (!$0(~mask))\n  return $1($2);\n",
                {any(p, type.asMask()),
                 isStore ? store(p, type) : load(p, type), address}) +
           spellMaskedLanes(p, type, "offset + i", isStore);
  };
  return p.defineFunction((isStore ? "masked_store_" : "masked_load_") +
                              type.name(),
                          isStore ? "void" : p.spell(type), parameters, body);
}

std::string helper::maskedLoad(Prelude &p, CType type) {
  return defineMasked(p, type, /*isStore=*/false);
}

std::string helper::maskedStore(Prelude &p, CType type) {
  return defineMasked(p, type, /*isStore=*/true);
}

static std::string defineIndexed(Prelude &p, CType type, CType offsets,
                                 bool isStore) {
  std::string parameters =
      fill(isStore ? "void *base, $0 offsets, $1 mask, $2 x"
                   : "const void *base, $0 offsets, $1 mask",
           {p.spell(offsets), p.spell(type.asMask()), p.spell(type)});
  auto body = [&] {
    if (!p.isWide(type))
      return spellMaskedLanes(p, type,
                              p.isWide(offsets)
                                  ? extract(p, offsets) + "(offsets, i)"
                                  : "offsets[i]",
                              isStore);
    return fill(isStore ? R"($0(base, $1, mask.low, x.low);
$0(base, $2, mask.high, x.high);)"
                        : R"(return ($3){
    $0(base, $1, mask.low),
    $0(base, $2, mask.high)};)",
                {defineIndexed(p, type.halved(), offsets.halved(), isStore),
                 spellHalf(p, offsets, "offsets", 0),
                 spellHalf(p, offsets, "offsets", 1), p.spell(type)});
  };
  return p.defineFunction((isStore ? "scatter_" : "gather_") + type.name() +
                              (offsets.bits == 64 ? "_far" : ""),
                          isStore ? "void" : p.spell(type), parameters, body);
}

std::string helper::gather(Prelude &p, CType type, CType offsets) {
  return defineIndexed(p, type, offsets, /*isStore=*/false);
}

std::string helper::scatter(Prelude &p, CType type, CType offsets) {
  return defineIndexed(p, type, offsets, /*isStore=*/true);
}

std::string helper::prefetch(Prelude &p, unsigned locality) {
  static constexpr StringLiteral levels[] = {"once", "l3", "l2", "l1"};
  return p.defineFunction("prefetch_" + levels[locality], "void",
                          "const void *base, int64_t bytes", [&] {
                            return fill(
                                "__builtin_prefetch($0, 0, $1);",
                                {spellAddress(p, CType::integer(8), "bytes"),
                                 std::to_string(locality)});
                          });
}
