//===- AtomicHelpers.cpp - Helpers for atomic updates ---------------------===//
//
// Where the machine has no instruction, a loop compares and swaps.
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;
using namespace mlir::tile::source::helper;

/// An expression that combines `a` and `b`.
static StringRef spellCombination(Combiner combiner, bool isFloat) {
  switch (combiner) {
  case Combiner::Add:
    return "a + b";
  case Combiner::Min:
    return isFloat ? "b < a || a != a ? b : a" : "b < a ? b : a";
  case Combiner::Max:
    return isFloat ? "b > a || a != a ? b : a" : "b > a ? b : a";
  case Combiner::Minimum:
    return isFloat ? "b < a || b != b ? b : a" : "b < a ? b : a";
  case Combiner::Maximum:
    return isFloat ? "b > a || b != b ? b : a" : "b > a ? b : a";
  case Combiner::And:
    return "a & b";
  case Combiner::Or:
    return "a | b";
  case Combiner::Xor:
    return "a ^ b";
  case Combiner::Exchange:
    return "b";
  }
  llvm_unreachable("unknown combiner");
}

/// Statements that set `next` from `old` and `x`.
static std::string spellNext(Prelude &p, Combiner combiner, CType type) {
  if (combiner == Combiner::Exchange)
    return "  next = x;";
  std::string combination = spellCombination(combiner, !type.isInteger()).str();
  if (!type.isNarrowFloat())
    return fill("  $0 a = old, b = x;\n  next = $1;",
                {p.spell(type), combination});
  CType real = CType::real(32);
  return fill("  float a = $0(old), b = $0(x);\n  next = $1($2);",
              {convert(p, type, real), convert(p, real, type), combination});
}

static bool isMinOrMax(Combiner combiner) {
  return combiner >= Combiner::Min && combiner <= Combiner::Maximum;
}

static std::string spellForCPU(Prelude &p, Combiner combiner, CType type,
                               MemoryOrder order) {
  std::string model = "__ATOMIC_" + stringifyMemoryOrder(order).upper();
  if (type.isInteger() && !isMinOrMax(combiner) &&
      combiner != Combiner::Exchange)
    return fill("return __atomic_fetch_$0(($1 *)address, x, $2);",
                {stringifyCombiner(combiner).str(), p.spell(type), model});
  return fill(R"($0 old, next;
__atomic_load(($0 *)address, &old, __ATOMIC_RELAXED);
do {
$1
} while (!__atomic_compare_exchange(($0 *)address, &old, &next, true,
                                    $2, __ATOMIC_RELAXED));
return old;)",
              {p.spell(type), spellNext(p, combiner, type), model});
}

static bool hasGPUInstruction(Prelude &p, Combiner combiner, CType type) {
  if (type.isInteger())
    return type.bits >= 32;
  // Before sm_90, CUDA adds bfloat16 in a loop that starts with a plain read.
  return combiner == Combiner::Add &&
         (type.kind != CType::Kind::BFloat || p.getComputeCapability() >= 90);
}

/// Statements that update `*address` and leave its old value in `old`.
static std::string spellGPUUpdate(Prelude &p, Combiner combiner, CType type) {
  if (hasGPUInstruction(p, combiner, type)) {
    // CUDA has 64-bit atomics on `long long` alone, and most only unsigned.
    std::string operand = p.spell(type);
    if (type.isInteger() && type.bits == 64)
      operand = type.isUnsigned() || !isMinOrMax(combiner)
                    ? "unsigned long long"
                    : "long long";
    StringRef name = stringifyCombiner(combiner).take_front(
        combiner == Combiner::Exchange ? 4 : 3);
    return fill("$0 old = atomic$1(($2 *)address, ($2)x);",
                {p.spell(type),
                 name.take_front().upper() + name.substr(1).str(), operand});
  }
  // The first swap guesses zero, so that no plain read races with an update.
  if (type.bits == 8)
    return fill(
        R"(unsigned *word = (unsigned *)((uint64_t)address / 4 * 4), seen = 0, expected;
int shift = (uint64_t)address % 4 * 8;
$0 old, next;
do {
  expected = seen;
  old = expected >> shift;
$1
  seen = atomicCAS(word, expected, expected ^ ((unsigned)(uint8_t)(old ^ next) << shift));
} while (seen != expected);)",
        {p.spell(type), spellNext(p, combiner, type)});
  return fill(R"($2 seen = 0, expected, wanted;
$0 old, next;
do {
  expected = seen;
  memcpy((void *)&old, &expected, sizeof old);
$1
  memcpy(&wanted, &next, sizeof next);
  seen = atomicCAS(($2 *)address, expected, wanted);
} while (seen != expected);)",
              {p.spell(type), spellNext(p, combiner, type),
               type.bits == 64 ? "unsigned long long"
                               : "uint" + std::to_string(type.bits) + "_t"});
}

static std::string spellForGPU(Prelude &p, Combiner combiner, CType type,
                               MemoryOrder order) {
  bool acquires =
      order != MemoryOrder::Relaxed && order != MemoryOrder::Release;
  bool releases =
      order != MemoryOrder::Relaxed && order != MemoryOrder::Acquire;
  return (releases ? "__threadfence();\n" : "") +
         spellGPUUpdate(p, combiner, type) +
         (acquires ? "\n__threadfence();" : "") + "\nreturn old;";
}

std::string helper::atomic(Prelude &p, Combiner combiner, CType type,
                           MemoryOrder order) {
  std::string name =
      "atomic_" + stringifyCombiner(combiner).str() + "_" + type.name();
  if (order != MemoryOrder::Relaxed)
    name += "_" + stringifyMemoryOrder(order).str();
  return p.defineFunction(
      name, p.spell(type), "void *address, " + p.spell(type) + " x", [&] {
        return p.isDevice() ? spellForGPU(p, combiner, type, order)
                            : spellForCPU(p, combiner, type, order);
      });
}
