//===- AtomicHelpers.cpp - Helpers for atomic updates ---------------------===//

#include "Helpers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;
using namespace mlir::tile::source::helper;

static std::string spellOrder(MemoryOrder order) {
  return "__ATOMIC_" + stringifyMemoryOrder(order).upper();
}

static std::string getSuffix(CType type, MemoryOrder order) {
  if (order == MemoryOrder::Relaxed)
    return type.name();
  return type.name() + "_" + stringifyMemoryOrder(order).str();
}

static std::string spellForCPU(Prelude &p, Combiner combiner, CType type,
                               MemoryOrder order) {
  return fill("return __atomic_$0(($1 *)address, x, $2);",
              {combiner == Combiner::Exchange
                   ? "exchange_n"
                   : "fetch_" + stringifyCombiner(combiner).str(),
               p.spell(type), spellOrder(order)});
}

static std::string spellForGPU(Prelude &p, Combiner combiner, CType type) {
  // CUDA has 64-bit atomics on `long long` alone, and most only unsigned.
  bool isMinOrMax = combiner >= Combiner::Min && combiner <= Combiner::Maximum;
  std::string operand = p.spell(type);
  if (type.isInteger() && type.bits == 64)
    operand =
        type.isUnsigned() || !isMinOrMax ? "unsigned long long" : "long long";
  StringRef name = stringifyCombiner(combiner).take_front(
      combiner == Combiner::Exchange ? 4 : 3);
  return fill("return atomic$0(($1 *)address, x);",
              {name.take_front().upper() + name.substr(1).str(), operand});
}

std::string helper::atomic(Prelude &p, Combiner combiner, CType type,
                           MemoryOrder order) {
  return p.defineFunction(
      "atomic_" + stringifyCombiner(combiner) + "_" + getSuffix(type, order),
      p.spell(type), "void *address, " + p.spell(type) + " x", [&] {
        return p.isDevice() ? spellForGPU(p, combiner, type)
                            : spellForCPU(p, combiner, type, order);
      });
}

std::string helper::atomicRead(Prelude &p, CType type) {
  return p.defineFunction(
      "atomic_read_" + type.name(), p.spell(type), "const void *address", [&] {
        return fill(
            "return __atomic_load_n((const $0 *)address, __ATOMIC_RELAXED);",
            p.spellAliasing(type));
      });
}

std::string helper::compareSwap(Prelude &p, CType type, MemoryOrder order) {
  auto body = [&] {
    if (p.isDevice())
      return fill("return atomicCAS(($0 *)address, expected, desired);",
                  {type.bits == 64 ? "unsigned long long" : p.spell(type)});
    return fill(
        R"(__atomic_compare_exchange_n(($0 *)address, &expected, desired, false,
                            $1, __ATOMIC_RELAXED);
return expected;)",
        {p.spellAliasing(type), spellOrder(order)});
  };
  return p.defineFunction(
      "compare_swap_" + getSuffix(type, order), p.spell(type),
      fill("void *address, $0 expected, $0 desired", p.spell(type)), body);
}
