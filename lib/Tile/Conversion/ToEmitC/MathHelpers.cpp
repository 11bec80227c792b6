//===- MathHelpers.cpp - Helpers for arithmetic ---------------------------===//
//
// GCC and Clang share few x86 builtins. Where Clang finds the instruction from
// portable code, GCC gets inline assembly; where it does not, both do.
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;
using namespace mlir::tile::source::helper;

/// The end of a libm function's name.
static std::string getLibmSuffix(CType type) {
  return type.bits == 32 ? "f" : "";
}

/// The end of an x86 instruction's name.
static std::string getPackedSuffix(CType type) {
  if (type.isFloat())
    return type.bits == 32 ? "ps" : "pd";
  return {type.isUnsigned() ? 'u' : 's', "bwdq"[llvm::Log2_32(type.bits / 8)]};
}

std::string helper::binary(Prelude &p, Operator op, CType type) {
  static constexpr std::pair<StringLiteral, StringLiteral> spellings[] = {
      {"add", "+"},  {"sub", "-"},  {"mul", "*"}, {"div", "/"},
      {"rem", "%"},  {"and", "&"},  {"or", "|"},  {"xor", "^"},
      {"shl", "<<"}, {"shr", ">>"}, {"eq", "=="}, {"ne", "!="},
      {"lt", "<"},   {"le", "<="},  {"gt", ">"},  {"ge", ">="}};
  StringRef name = spellings[static_cast<size_t>(op)].first;
  StringRef symbol = spellings[static_cast<size_t>(op)].second;
  CType result = op >= Operator::Equal ? type.asMask() : type;
  bool mayOverflow = type == type.asSigned() &&
                     (op <= Operator::Multiply || op == Operator::ShiftLeft);

  auto apply = [&](const std::string &part) {
    CType half = type.halved();
    if (p.isWide(half))
      return fill("$0(a.$1, b.$1)", {binary(p, op, half), part});
    if (mayOverflow)
      return fill(
          "($2)(($3)a.$1 $0 ($3)b.$1)",
          {symbol.str(), part, p.spell(half), p.spell(half.asUnsigned())});
    return fill("a.$1 $0 b.$1", {symbol.str(), part});
  };
  return p.defineFunction(
      name + "_" + type.name(), p.spell(result),
      fill("$0 a, $0 b", p.spell(type)), [&] {
        return "return " + spellJoin(p, result, apply("low"), apply("high")) +
               ";";
      });
}

std::string helper::negate(Prelude &p, CType type) {
  return defineLanewise(
      p, (type.isFloat() ? "neg_" : "not_") + type.name(), type, {{type, "x"}},
      [&] { return negate(p, type.halved()); },
      [&] { return type.isFloat() ? "return -x;" : "return ~x;"; });
}

std::string helper::minMax(Prelude &p, CType type, bool isMax) {
  std::string name = isMax ? "max" : "min";
  std::string test = isMax ? "a > b" : "a < b";
  auto body = [&] {
    if (!type.isVector())
      return fill("return $0 ? a : b;", test);
    std::string portable =
        fill("return $0($1, a, b);", {select(p, type), test});
    if (!p.isRegister(type) ||
        (type.isInteger() && type.bits == 64 && !p.hasAVX512()))
      return portable;
    return spellPerCompiler(
        portable,
        fill(R"(__asm__("$0 %2, %1, %0" : "=v"(a) : "v"(a), "vm"(b));
return a;)",
             (type.isFloat() ? "v" : "vp") + name + getPackedSuffix(type)));
  };
  return defineLanewise(
      p, name + "_" + type.name(), type, {{type, "a"}, {type, "b"}},
      [&] { return minMax(p, type.halved(), isMax); }, body);
}

std::string helper::minMaxWithNaN(Prelude &p, CType type, bool isMax) {
  std::string name = isMax ? "max" : "min";
  return p.defineFunction(
      name + "imum_" + type.name(), p.spell(type),
      fill("$0 a, $0 b", p.spell(type)), [&] {
        return fill(type.bits == 64
                        ? "return a != a || b != b ? a + b : f$0(a, b);"
                        : R"(asm("$0.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
return a;)",
                    name);
      });
}

/// A body that calls a scalar builtin on each lane of `x` and `others`.
static std::string spellPerLane(CType type, const std::string &function,
                                const std::string &others = "") {
  return spellLaneLoop(type, fill("x[i] = __builtin_$0$1(x[i]$2);",
                                  {function, getLibmSuffix(type), others})) +
         "\nreturn x;";
}

std::string helper::fma(Prelude &p, CType type) {
  auto body = [&] {
    if (!p.isRegister(type))
      return spellPerLane(type, "fma", ", y[i], z[i]");
    std::string builtin = "vfmadd" + getPackedSuffix(type);
    return fill(R"(#if __has_builtin(__builtin_elementwise_fma)
return __builtin_elementwise_fma(x, y, z);
#else
return __builtin_ia32_$0;
#endif)",
                builtin + (type.bytes() == 64   ? "512_mask(x, y, z, -1, 4)"
                           : type.bytes() == 32 ? "256(x, y, z)"
                                                : "(x, y, z)"));
  };
  if (!type.isVector())
    return "__builtin_fma" + getLibmSuffix(type);
  return defineLanewise(
      p, "fma_" + type.name(), type, {{type, "x"}, {type, "y"}, {type, "z"}},
      [&] { return fma(p, type.halved()); }, body);
}

static std::string spellUnaryInstruction(const std::string &instruction) {
  return fill(R"(__asm__("$0 %1, %0" : "=v"(x) : "v"(x));
return x;)",
              instruction);
}

std::string helper::sqrt(Prelude &p, CType type) {
  if (!type.isVector())
    return "__builtin_sqrt" + getLibmSuffix(type);
  return defineLanewise(
      p, "sqrt_" + type.name(), type, {{type, "x"}},
      [&] { return sqrt(p, type.halved()); },
      [&] {
        return p.isRegister(type)
                   ? spellUnaryInstruction("vsqrt" + getPackedSuffix(type))
                   : spellPerLane(type, "sqrt");
      });
}

std::string helper::abs(Prelude &p, CType type) {
  if (!type.isVector())
    return "__builtin_fabs" + getLibmSuffix(type);
  return defineLanewise(
      p, "abs_" + type.name(), type, {{type, "x"}},
      [&] { return abs(p, type.halved()); },
      [&] {
        return fill("return ($0)(($1)x & INT$2_MAX);",
                    {p.spell(type), p.spell(type.asSigned()),
                     std::to_string(type.bits)});
      });
}

std::string helper::round(Prelude &p, CType type, Rounding rounding) {
  static constexpr StringLiteral names[] = {"rint", "floor", "ceil", "trunc"};
  auto mode = static_cast<unsigned>(rounding);
  if (!type.isVector())
    return "__builtin_" + names[mode].str() + getLibmSuffix(type);
  return defineLanewise(
      p, names[mode] + "_" + type.name(), type, {{type, "x"}},
      [&] { return round(p, type.halved(), rounding); },
      [&] {
        if (!p.isRegister(type))
          return spellPerLane(type, names[mode].str());
        // Bit 3 of the mode suppresses the inexact exception.
        return spellUnaryInstruction((p.hasAVX512() ? "vrndscale" : "vround") +
                                     getPackedSuffix(type) + " $" +
                                     std::to_string(8 + mode) + ",");
      });
}

/// What `tile_machine.dot` means, in vector C. `$0` is the sum's type, and `$1`
/// and `$2` are the signed and unsigned types of the lanes.
static StringRef getPortableDot(DotKind kind) {
  switch (kind) {
  case DotKind::Int16Pairs:
    return R"($1 low = (($1)(($2)a << 16) >> 16) * (($1)(($2)b << 16) >> 16);
$1 high = (a >> 16) * (b >> 16);
return ($0)(($2)sum + ($2)low + ($2)high);)";
  case DotKind::BFloat16Pairs:
    return R"(sum += ($0)(a & -65536) * ($0)(b & -65536);
return sum + ($0)(($2)a << 16) * ($0)(($2)b << 16);)";
  case DotKind::ByteQuads:
    return R"($2 total = ($2)sum;
for (int shift = 0; shift < 32; shift += 8)
  total += ($2)(((a >> shift) & 255) * (($1)(($2)b << (24 - shift)) >> 24));
return ($0)total;)";
  }
  llvm_unreachable("unknown kind");
}

std::string helper::dot(Prelude &p, DotKind kind, CType sum) {
  CType parts = sum.asSigned();
  auto body = [&] {
    bool isBFloat = kind == DotKind::BFloat16Pairs;
    bool isPairs = kind == DotKind::Int16Pairs;
    if (p.isRegister(sum) &&
        p.hasFeature(isBFloat ? "avx512bf16" : "avx512vnni"))
      return fill(R"(__asm__("$0 %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
return sum;)",
                  {isBFloat  ? "vdpbf16ps"
                   : isPairs ? "vpdpwssd"
                             : "vpdpbusd"});
    StringRef text = getPortableDot(kind);
    if (p.isRegister(sum) && isPairs)
      text = R"($2 products;
__asm__("vpmaddwd %2, %1, %0" : "=v"(products) : "v"(a), "v"(b));
return ($0)(($2)sum + products);)";
    return fill(text,
                {p.spell(sum), p.spell(parts), p.spell(parts.asUnsigned())});
  };
  return defineLanewise(
      p, "dot_" + stringifyDotKind(kind) + "_x" + Twine(sum.lanes), sum,
      {{parts, "a"}, {parts, "b"}, {sum, "sum"}},
      [&] { return dot(p, kind, sum.halved()); }, body);
}
