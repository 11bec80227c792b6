//===- Prelude.cpp - The typedefs and helpers at the top of a file --------===//

#include "Prelude.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;
using Kind = CType::Kind;

std::string source::fill(StringRef text, ArrayRef<std::string> pieces) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '$' && i + 1 < text.size() && llvm::isDigit(text[i + 1]))
      result += pieces[text[++i] - '0'];
    else
      result += text[i];
  }
  return result;
}

Prelude::Prelude(TargetAttr target, bool isDevice, llvm::StringSet<> symbols)
    : target(target), device(isDevice), avx2(target.hasFeature("avx2")),
      avx512(target.hasFeature("avx512f")),
      registerBytes(target.getVectorBytes()), symbols(std::move(symbols)) {}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static std::optional<CType> getScalarType(Type type) {
  if (type.isIndex())
    return CType::integer(64);
  if (!isScalarType(type) || isSubByte(type))
    return std::nullopt;
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits == 1)
    return CType::boolean();
  if (type.isInteger())
    return CType::integer(bits);
  if (bits == 8)
    return std::nullopt;
  if (bits == 16)
    return CType{type.isF16() ? Kind::Half : Kind::BFloat, 16};
  return CType::real(bits);
}

std::optional<CType> Prelude::getUsualType(Type type) const {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return getScalarType(type);
  std::optional<CType> element = getScalarType(vector.getElementType());
  if (!element || vector.getRank() != 1 || vector.isScalable() ||
      !llvm::isPowerOf2_64(vector.getNumElements()))
    return std::nullopt;

  CType result = element->withLanes(vector.getNumElements());
  if (device) {
    if ((ptx::isPair(vector) && !result.isInteger()) ||
        (vector.getElementType().isF32() && result.lanes == 4))
      return result;
    // Of a vector that is only moved, all that matters is the size.
    if (result.isBool() || isWide(result))
      return std::nullopt;
    return result.bytes() > 4 ? CType{Kind::Unsigned, 32, result.bytes() / 4}
                              : CType{Kind::Unsigned, result.bytes() * 8};
  }
  if (result.isBool())
    result.bits = std::clamp(16 * registerBytes / result.lanes, 8U, 32U);
  return result;
}

Type Prelude::createType(CType type) {
  MLIRContext *context = target.getContext();
  auto named = [&](function_ref<std::string()> text) {
    return emitc::OpaqueType::get(context, define(type.name(), text));
  };
  if (type.isVector() && device && type.isFloat() && type.lanes == 2)
    return emitc::OpaqueType::get(context, "float2");
  if (device && type.kind == Kind::Half) {
    include("<cuda_fp16.h>", type.name());
    return emitc::OpaqueType::get(context, type.name());
  }
  if (device && type.kind == Kind::BFloat)
    return named([&] {
      std::string own = type.isVector() ? "__nv_bfloat162" : "__nv_bfloat16";
      include("<cuda_bf16.h>", own);
      return "typedef " + own + " $N;";
    });
  if (type.isVector() && device)
    return named([&] {
      return fill("typedef struct __align__($0) __attribute__((may_alias)) { "
                  "$1 $2; } $N;",
                  {std::to_string(type.bytes()), spell(type.element()),
                   type.lanes == 2 ? "x, y" : "x, y, z, w"});
    });
  if (type.isVector())
    return named([&] {
      if (type.isBool())
        return fill("typedef $0 $N; // Each lane is 0 or -1.",
                    spell(type.asSigned()));
      if (isWide(type))
        return fill("typedef struct { $0 low, high; } $N;",
                    spell(type.halved()));
      return fill("typedef $0 $N __attribute__((vector_size($1)));",
                  {spell(type.element()), std::to_string(type.bytes())});
    });

  switch (type.kind) {
  case Kind::Bool:
    return IntegerType::get(context, 1);
  case Kind::Signed:
    return IntegerType::get(context, type.bits);
  case Kind::Unsigned:
    return IntegerType::get(context, type.bits, IntegerType::Unsigned);
  case Kind::Float:
    if (type.bits == 32)
      return Float32Type::get(context);
    return Float64Type::get(context);
  case Kind::Half:
    return named(
        [] { return "typedef uint16_t $N; // The bits of a float16."; });
  case Kind::BFloat:
    return named(
        [] { return "typedef uint16_t $N; // The upper half of a float."; });
  }
  llvm_unreachable("unknown kind");
}

Type Prelude::getType(CType type) {
  std::tuple key(static_cast<uint8_t>(type.kind), type.bits, type.lanes);
  if (Type known = types.lookup(key))
    return known;
  Type result = createType(type);
  pointees[result] = {type};
  return types[key] = result;
}

Type Prelude::getType(Pointee pointee) {
  // Bytes may alias anyway, and CUDA's classes cannot take the attribute.
  pointee.mayAlias &=
      pointee.type.bits > 8 &&
      !(device && (pointee.type.isNarrowFloat() || pointee.type.isVector()));
  if (!pointee.isConst && !pointee.mayAlias)
    return getType(pointee.type);
  std::string name = spell(pointee.type);
  if (pointee.mayAlias)
    name = define(pointee.type.name() + "_alias", [&] {
      return fill("typedef $0 $N __attribute__((may_alias));", name);
    });
  Type result = emitc::OpaqueType::get(
      target.getContext(), pointee.isConst ? "const " + name : name);
  pointees[result] = pointee;
  return result;
}

std::string Prelude::spell(CType type) { return syntax::spell(getType(type)); }

std::string Prelude::spellAliasing(CType type) {
  return syntax::spell(getType(Pointee{type, false, /*mayAlias=*/true}));
}

//===----------------------------------------------------------------------===//
// Definitions
//===----------------------------------------------------------------------===//

std::string Prelude::claim(const Twine &name) {
  std::string given = name.str();
  while (!symbols.insert(given).second)
    given += '_';
  return given;
}

std::string Prelude::define(const Twine &name,
                            function_ref<std::string()> text) {
  std::string wanted = name.str();
  if (auto known = defined.find(wanted); known != defined.end())
    return known->second;
  std::string given = claim(wanted);
  defined[wanted] = given;

  SmallVector<StringRef> parts;
  std::string definition = text();
  StringRef(definition).split(parts, "$N");
  definitions.emplace_back(given, llvm::join(parts, given));
  return given;
}

void Prelude::include(StringRef header, StringRef name) {
  auto *known = llvm::find_if(
      headers, [&](const auto &entry) { return entry.first == header; });
  if (known == headers.end())
    known = &headers.emplace_back(header.str(), std::set<std::string>());
  known->second.insert(name.str());
  symbols.insert(name);
}

std::string Prelude::getInlineSpecifier() {
  if (device)
    return "static __device__ __forceinline__";
  return define("TILE_INLINE", [] {
    return "#define $N static inline __attribute__((always_inline))";
  });
}

std::string Prelude::spellFunction(size_t nameSize, StringRef result,
                                   StringRef parameters, StringRef body) {
  std::string text = getInlineSpecifier() + " " + result.str() +
                     (result.ends_with("*") ? "" : " ") + "$N(";
  bool fits = text.size() + nameSize + parameters.size() < 100;
  text += (fits ? "" : "\n    ") + parameters.str() + ") {\n";
  for (StringRef line : llvm::split(body, '\n'))
    text += (line.starts_with("#") ? "" : "  ") + line.str() + "\n";
  return text + "}";
}

std::string Prelude::defineFunction(const Twine &name, StringRef result,
                                    StringRef parameters,
                                    function_ref<std::string()> body) {
  return define(name, [&] {
    return spellFunction(name.str().size(), result, parameters, body());
  });
}

std::string Prelude::defineVariant(StringRef name, StringRef prefix,
                                   StringRef result, StringRef parameters,
                                   StringRef body) {
  std::string text =
      prefix.str() + spellFunction(name.size(), result, parameters, body);
  std::string &given = variants[name.str() + " " + text];
  if (given.empty()) {
    std::string unused = name.str();
    while (defined.contains(unused))
      unused += '_';
    given = define(unused, [&] { return text; });
  }
  return given;
}

constexpr StringLiteral cOpening = R"(// Generated by Tile for $0.

#include <stdbool.h>
#include <stdint.h>

// Every operation rounds as it is written.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF$1
#else
#pragma GCC optimize("fp-contract=off")$2
// A partial write to a new tile carries its other lanes along, unread.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif)";

constexpr StringLiteral cudaOpening = R"(// Generated by Tile for CUDA, $0.

#ifdef __CUDACC_RTC__
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long long int64_t; typedef unsigned long long uint64_t;
#else
#include <stdint.h>
#endif)";

std::string Prelude::getOpening() const {
  std::string features = syntax::quote(target.getFeatures());
  if (device)
    return fill(cudaOpening, {syntax::makeIdentifier(target.getArch())});
  if (!avx2)
    return fill(cOpening, {"any CPU", "", ""});
  return fill(cOpening,
              {avx512 ? "x86-64 with AVX-512" : "x86-64 with AVX2",
               "\n#pragma clang attribute push(__attribute__((target(" +
                   features + "))), apply_to = function)",
               "\n// With a region for each loop, GCC spills the registers of "
               "a micro-kernel."
               "\n#pragma GCC optimize(\"ira-region=one\")"
               "\n#pragma GCC target(" +
                   features + ")"});
}

void Prelude::enclose(Block &file, Location loc) const {
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToStart(&file);
  emitc::VerbatimOp::create(builder, loc, getOpening());

  for (const auto &[header, names] : headers)
    emitc::VerbatimOp::create(builder, loc, "#include " + header)
        ->setAttr(syntax::attr::defines,
                  builder.getStringAttr(llvm::join(names, " ")));

  // Types read best together. They use no function, so they can go first.
  for (bool wantTypes : {true, false}) {
    for (const auto &[name, text] : definitions) {
      if (StringRef(text).starts_with("typedef") != wantTypes)
        continue;
      auto op = emitc::VerbatimOp::create(builder, loc, text);
      op->setAttr(syntax::attr::defines, builder.getStringAttr(name));
      if (size_t end = text.find(") {\n"); end != std::string::npos)
        op->setAttr(syntax::attr::prototype,
                    builder.getStringAttr(text.substr(0, end) + ");"));
    }
  }

  builder.setInsertionPointToEnd(&file);
  if (avx2)
    emitc::VerbatimOp::create(
        builder, loc, "#ifdef __clang__\n#pragma clang attribute pop\n#endif");
}
