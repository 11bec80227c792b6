//===- Integer.cpp - Integer arithmetic -----------------------------------===//

#include "Instructions/InstructionSet.h"

#include <algorithm>

namespace tile::sim {

using Wide = unsigned __int128;

static uint64_t clampToInt32(uint64_t value) {
  return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
}

static uint64_t productHigh(Type type, uint64_t a, uint64_t b) {
  if (type.bits < 64)
    return a * b >> type.bits;
  return (type.isSigned() ? Wide(int64_t(a)) * Wide(int64_t(b))
                          : Wide(a) * b) >>
         64;
}

/// The steps of multi-word arithmetic, which pass a carry or a borrow on.
struct CarryChain {
  enum Operation { Add, Subtract, AddLowProduct, AddHighProduct };

  static Action decode(Decoder &in, Operation operation, bool takes,
                       bool gives) {
    Type type = in.type("u32 u64 s32 s64");
    Slot to = in.destination(0, type), a = in.source(1, type),
         b = in.source(2, type);
    bool multiplies = operation == AddLowProduct || operation == AddHighProduct;
    Slot addend = multiplies ? in.source(3, type) : b;

    return [=](Warp &warp, LaneMask lanes) {
      for (unsigned lane : EachLane{lanes}) {
        uint64_t x = type.extend(warp[a][lane]), y = type.extend(warp[b][lane]);
        if (multiplies)
          x = operation == AddLowProduct ? x * y : productHigh(type, x, y);
        uint64_t &carry = warp[Linker::carrySlot][lane];
        Wide left = x & lowBits(type.bits);
        Wide right =
            Wide(warp[addend][lane] & lowBits(type.bits)) + (takes & carry);
        Wide result = operation == Subtract ? left - right : left + right;
        warp[to][lane] = result;
        if (gives)
          carry = result >> type.bits & 1;
      }
    };
  }

  static Operation product(Decoder &in) {
    return in.expectOneOf("lo hi") == "lo" ? AddLowProduct : AddHighProduct;
  }
};

/// The type of each half, if the instruction is on pairs of 16-bit integers.
static std::optional<Type> pairedType(Decoder &in) {
  return Type::named(in.acceptOneOf("s16x2 u16x2").substr(0, 3));
}

template <typename Compute>
static Action pairwise(Decoder &in, Type half, Compute compute) {
  return lanewise(
      in, types::b32, {types::b32, types::b32}, [=](uint64_t a, uint64_t b) {
        return compute(half.extend(a >> 16), half.extend(b >> 16)) << 16 |
               (compute(half.extend(a), half.extend(b)) & lowBits(16));
      });
}

template <bool subtracts>
static Action addOrSubtract(Decoder &in) {
  if (std::optional<Type> half = subtracts ? std::nullopt : pairedType(in))
    return pairwise(in, *half, std::plus<uint64_t>());
  if (in.accept("cc"))
    return CarryChain::decode(
        in, subtracts ? CarryChain::Subtract : CarryChain::Add,
        /*takes=*/false, /*gives=*/true);
  bool saturates = in.accept("sat");
  Type t = in.type(saturates ? "s32" : integerTypes);
  return lanewise(in, t, {t, t}, [=](uint64_t a, uint64_t b) {
    uint64_t result = subtracts ? a - b : a + b;
    return saturates ? clampToInt32(result) : result;
  });
}

static Action multiply(Decoder &in) {
  std::string_view part = in.expectOneOf("lo hi wide");
  Type t = in.type(part == "wide" ? "u16 u32 s16 s32" : integerTypes);
  Type result = t.withBits(part == "wide" ? 2 * t.bits : t.bits);
  return lanewise(in, result, {t, t},
                  [t, high = part == "hi"](uint64_t a, uint64_t b) {
                    return high ? productHigh(t, a, b) : a * b;
                  });
}

static Action multiplyAdd(Decoder &in) {
  if (in.accept("cc"))
    return CarryChain::decode(in, CarryChain::product(in), /*takes=*/false,
                              /*gives=*/true);
  std::string_view part = in.expectOneOf("lo hi wide");
  Type t = in.type(part == "wide" ? "u16 u32 s16 s32" : integerTypes);
  Type result = t.withBits(part == "wide" ? 2 * t.bits : t.bits);
  return lanewise(in, result, {t, t, result},
                  [t, high = part == "hi"](uint64_t a, uint64_t b, uint64_t c) {
                    return (high ? productHigh(t, a, b) : a * b) + c;
                  });
}

static Action multiply24(Decoder &in) {
  unsigned shift = in.expectOneOf("lo hi") == "hi" ? 16 : 0;
  Type t = in.type("u32 s32"), narrow = t.withBits(24);
  return lanewise(in, t, {narrow, narrow},
                  [=](uint64_t a, uint64_t b) { return a * b >> shift; });
}

// PTX leaves the result of dividing by zero to the machine.
template <bool remainder>
static Action divide(Decoder &in) {
  Type t = in.type(integerTypes);
  return lanewise(in, t, {t, t}, [=](uint64_t a, uint64_t b) -> uint64_t {
    if (b == 0)
      return ~uint64_t(0);
    if (!t.isSigned())
      return remainder ? a % b : a / b;
    if (int64_t(b) == -1)
      return remainder ? 0 : -a;
    return remainder ? int64_t(a) % int64_t(b) : int64_t(a) / int64_t(b);
  });
}

template <bool largest>
static Action extremum(Decoder &in) {
  std::optional<Type> half = pairedType(in);
  Type t = half ? *half : in.type(integerTypes);
  bool rectifies = t.isSigned() && in.accept("relu");
  auto choose = [=](uint64_t a, uint64_t b) -> uint64_t {
    uint64_t chosen = t.less(a, b) == largest ? b : a;
    return rectifies && t.less(chosen, 0) ? 0 : chosen;
  };
  return half ? pairwise(in, t, choose) : lanewise(in, t, {t, t}, choose);
}

/// `dp4a` multiplies four bytes by four bytes, `dp2a` two halves by two bytes.
template <unsigned terms>
static Action dotProduct(Decoder &in) {
  unsigned firstByte = terms == 2 && in.expectOneOf("lo hi") == "hi" ? 2 : 0;
  Type left = in.type("u32 s32").withBits(32 / terms);
  Type right = in.type("u32 s32").withBits(8);
  return lanewise(in, types::b32, {types::b32, types::b32, types::b32},
                  [=](uint64_t a, uint64_t b, uint64_t sum) {
                    for (unsigned i = 0; i < terms; ++i)
                      sum += left.extend(a >> i * left.bits) *
                             right.extend(b >> (firstByte + i) * 8);
                    return sum;
                  });
}

void defineIntegerArithmetic(InstructionSet &set) {
  set.define("add", addOrSubtract<false>);
  set.define("sub", addOrSubtract<true>);
  set.define("mul", multiply);
  set.define("mad", multiplyAdd);
  set.define("mul24", multiply24);
  set.define("div", divide<false>);
  set.define("rem", divide<true>);
  set.define("min", extremum<false>);
  set.define("max", extremum<true>);
  set.define("dp4a", dotProduct<4>);
  set.define("dp2a", dotProduct<2>);

  set.define("addc", [](Decoder &in) {
    return CarryChain::decode(in, CarryChain::Add, /*takes=*/true,
                              in.accept("cc"));
  });
  set.define("subc", [](Decoder &in) {
    return CarryChain::decode(in, CarryChain::Subtract, /*takes=*/true,
                              in.accept("cc"));
  });
  set.define("madc", [](Decoder &in) {
    return CarryChain::decode(in, CarryChain::product(in), /*takes=*/true,
                              in.accept("cc"));
  });
  set.define("neg", [](Decoder &in) {
    Type t = in.type("s16 s32 s64");
    return lanewise(in, t, {t}, [](uint64_t a) { return -a; });
  });
  set.define("abs", [](Decoder &in) {
    Type t = in.type("s16 s32 s64");
    return lanewise(in, t, {t},
                    [](uint64_t a) { return int64_t(a) < 0 ? -a : a; });
  });
  set.define("sad", [](Decoder &in) {
    Type t = in.type(integerTypes);
    return lanewise(in, t, {t, t, t}, [=](uint64_t a, uint64_t b, uint64_t c) {
      return c + (t.less(a, b) ? b - a : a - b);
    });
  });
}

} // namespace tile::sim
