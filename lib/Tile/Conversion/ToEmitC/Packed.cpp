//===- Packed.cpp - Vectors in CUDA ---------------------------------------===//
//
// A pair of floats has CUDA's own type. Any other vector is held as its bits:
// one unsigned integer, or a struct of 32-bit words.
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static CType getLanes(Prelude &p, VectorType vector) {
  return p.getUsualType(vector.getElementType())
      ->withLanes(vector.getNumElements());
}

static std::string defineSplat(Prelude &p, VectorType vector) {
  CType lanes = getLanes(p, vector);
  CType held = *p.getUsualType(vector);
  auto body = [&] {
    CType element = lanes.element();
    std::string value =
        element.isInteger()
            ? "x"
            : helper::bitcast(p, element, element.asSigned()) + "(x)";
    std::string text =
        fill("$0 bits = $1;\n", {p.spell(element.asUnsigned()), value});
    SmallVector<std::string> words;
    for (unsigned i = 0; i < std::max(held.lanes, 1U); ++i) {
      if (element.bits == 64)
        words.emplace_back(i % 2 == 0 ? "(uint32_t)bits"
                                      : "(uint32_t)(bits >> 32)");
      else if (element.bits == 32)
        words.emplace_back("bits");
      else
        words.emplace_back(element.bits == 8 ? "bits * 0x01010101u"
                                             : "bits * 0x00010001u");
    }
    return text + fill(held.isVector() ? "return {$0};" : "return $0;",
                       llvm::join(words, ", "));
  };
  return p.defineFunction("splat_" + lanes.name(), p.spell(held),
                          p.spell(lanes.element()) + " x", body);
}

static std::string defineExtract(Prelude &p, VectorType pair, bool isHigh) {
  CType element = getLanes(p, pair).element();
  std::string which = isHigh ? "high" : "low";
  if (element.isNarrowFloat())
    return "__" + which + "2" + element.name();
  return p.defineFunction(
      which + "_" + element.name(), p.spell(element),
      p.spell(*p.getUsualType(pair)) + " pair", [&] {
        if (element.isFloat())
          return isHigh ? "return pair.y;" : "return pair.x;";
        return isHigh ? "return pair >> 8;" : "return pair;";
      });
}

Value Emitter::emitPacked(Operation *op) {
  CType type = getUsualType(op->getResult(0));
  auto makePair = [&](Value low, Value high) {
    if (!type.isInteger())
      return braces(p.spell(type), p.getType(type), {get(low), get(high)});
    return call(p.defineFunction("make_int8x2", "uint16_t",
                                 "uint8_t low, uint8_t high",
                                 [] { return "return low | high << 8;"; }),
                type, {get(low), get(high)});
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](vector::BroadcastOp broadcast) -> Value {
        Value source = broadcast.getSource();
        if (isa<VectorType>(source.getType()))
          return {};
        if (type.isFloat())
          return braces(p.spell(type), p.getType(type),
                        SmallVector<Value>(type.lanes, get(source)));
        std::string element = type.element().name();
        return call(type.isInteger()
                        ? defineSplat(p, broadcast.getResultVectorType())
                        : "__" + element + "2" + element + "2",
                    type, get(source));
      })
      .Case([&](vector::FromElementsOp pair) -> Value {
        if (!ptx::isPair(pair.getType()))
          return {};
        return makePair(op->getOperand(0), op->getOperand(1));
      })
      .Case([&](vector::ExtractOp extract) -> Value {
        VectorType pair = extract.getSourceVectorType();
        if (!ptx::isPair(pair) || extract.hasDynamicPosition() ||
            extract.getNumIndices() != 1)
          return {};
        return call(defineExtract(p, pair, extract.getStaticPosition()[0] == 1),
                    type, get(extract.getSource()));
      })
      .Default(Value());
}
