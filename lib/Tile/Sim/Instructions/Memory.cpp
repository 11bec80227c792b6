//===- Memory.cpp - Loads, stores, atomics and addresses ------------------===//

#include "Instructions/Atomics.h"
#include "Instructions/FloatRules.h"
#include "Instructions/InstructionSet.h"
#include "Machine/MemoryAccess.h"

#include <cstring>

namespace tile::sim {

constexpr std::string_view spaces =
    "global const shared shared::cta shared::cluster local param param::entry "
    "param::func";
constexpr std::string_view memoryTypes =
    "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";

static Semantics semanticsNamed(Decoder &in, std::string_view order) {
  Semantics semantics;
  semantics.strong = !order.empty() && order != "weak";
  semantics.acquires = order == "acquire" || order == "acq_rel";
  semantics.releases = order == "release" || order == "acq_rel";
  semantics.blockScoped = semantics.strong && in.acceptOneOf(scopes) == "cta";
  return semantics;
}

/// Takes the modifiers that only steer caches, and the operand of one of them.
static void skipCacheHints(Decoder &in, unsigned policyOperand) {
  in.acceptOneOf("L1::evict_normal L1::evict_unchanged L1::evict_first "
                 "L1::evict_last L1::no_allocate");
  in.acceptOneOf("L2::64B L2::128B L2::256B");
  if (in.accept("L2::cache_hint"))
    in.source(policyOperand, types::u64);
}

static unsigned vectorLength(Decoder &in) {
  return in.accept("v2") ? 2 : in.accept("v4") ? 4 : in.accept("v8") ? 8 : 1;
}

static unsigned accessBytes(Decoder &in, Space space, Type type,
                            unsigned length) {
  bool mayBeGlobal = space == Space::Global || space == Space::Generic;
  unsigned widest = MemoryAccess::widest / (mayBeGlobal ? 1 : 2);
  if (type.bytes() * length > widest)
    in.refuse(format("moves more than %u bytes", widest));
  if (type.bytes() * length == MemoryAccess::widest)
    in.requireTarget(100);
  return type.bytes() * length;
}

static Action load(Decoder &in) {
  std::string_view order = in.acceptOneOf("weak volatile relaxed acquire");
  Semantics semantics = semanticsNamed(in, order);
  bool isRelaxed = order == "relaxed";
  Space space = in.space(spaces);
  in.accept("nc");
  in.acceptOneOf("ca cg cs lu cv");
  skipCacheHints(in, 2);
  Type type = in.type(memoryTypes);
  unsigned length = vectorLength(in),
           bytes = accessBytes(in, space, type, length);
  uint32_t used = semantics.strong ? 0 : in.usedBytes() & lowBits(bytes);

  return [=, to = in.destinations(0, type, length),
          from = in.address(1, space)](Warp &warp, LaneMask lanes) {
    MemoryAccess memory(warp, space, bytes, semantics);
    if (isRelaxed)
      memory.allowUnwritten();
    // Elements are moved as whole words, so the buffer has one to spare.
    uint8_t data[MemoryAccess::widest + sizeof(uint64_t)] = {};
    for (unsigned lane : EachLane{lanes}) {
      if (used)
        memory.loadMasked(lane, warp.evaluate(from, lane), data, used);
      else
        memory.load(lane, warp.evaluate(from, lane), data);
      for (unsigned i = 0; i < length; ++i) {
        uint64_t word;
        std::memcpy(&word, data + i * type.bytes(), sizeof word);
        warp[to[i]][lane] = type.extend(word);
      }
    }
  };
}

static Action store(Decoder &in) {
  Semantics semantics =
      semanticsNamed(in, in.acceptOneOf("weak volatile relaxed release"));
  Space space = in.space(
      "global shared shared::cta shared::cluster local param param::func");
  in.acceptOneOf("wb cg cs wt");
  skipCacheHints(in, 2);
  Type type = in.type(memoryTypes);
  unsigned length = vectorLength(in),
           bytes = accessBytes(in, space, type, length);

  return [=, to = in.address(0, space),
          from = in.sources(1, type, length)](Warp &warp, LaneMask lanes) {
    MemoryAccess memory(warp, space, bytes, semantics);
    uint8_t data[MemoryAccess::widest + sizeof(uint64_t)];
    for (unsigned lane : EachLane{lanes}) {
      for (unsigned i = 0; i < length; ++i)
        std::memcpy(data + i * type.bytes(), &warp[from[i]][lane],
                    sizeof(uint64_t));
      memory.store(lane, warp.evaluate(to, lane), data);
    }
  };
}

//===--- Atomics ----------------------------------------------------------===//

namespace {

struct AtomicOperation {
  Type type;
  AtomicFunction apply;
};

} // namespace

/// Adds each packed element. In global memory, float32 flushes subnormals.
template <bool flushes>
static uint64_t addFloats(Type type, uint64_t a, uint64_t b, uint64_t) {
  FloatRules rules{type.format};
  rules.flushes = flushes;
  uint64_t sum = 0;
  for (unsigned shift = 0; shift < type.bits; shift += type.format->bits())
    sum |= rules.write(rules.read(a >> shift) + rules.read(b >> shift))
           << shift;
  return sum;
}

template <bool largest>
static uint64_t extremum(Type type, uint64_t a, uint64_t b, uint64_t) {
  if (!type.isFloat())
    return type.less(a, b) == largest ? b : a;
  FloatRules rules{type.format};
  return rules.write(floatExtremum(largest, rules.read(a), rules.read(b)));
}

AtomicFunction atomicFunction(std::string_view name, Type type, bool flushes) {
  using U = uint64_t;
  if (name == "add" && type.isFloat())
    return flushes ? addFloats<true> : addFloats<false>;
  if (name == "add")
    return [](Type, U old, U b, U) { return old + b; };
  if (name == "min" || name == "max")
    return name == "max" ? extremum<true> : extremum<false>;
  if (name == "inc")
    return [](Type, U old, U b, U) { return old >= b ? 0 : old + 1; };
  if (name == "dec")
    return
        [](Type, U old, U b, U) { return old == 0 || old > b ? b : old - 1; };
  if (name == "cas")
    return [](Type, U old, U b, U c) { return old == b ? c : old; };
  if (name == "and")
    return [](Type, U old, U b, U) { return old & b; };
  if (name == "or")
    return [](Type, U old, U b, U) { return old | b; };
  if (name == "xor")
    return [](Type, U old, U b, U) { return old ^ b; };
  return [](Type, U, U b, U) { return b; };
}

static std::string_view atomicTypes(std::string_view name) {
  if (name == "add")
    return "u32 u64 s32 f16 f16x2 bf16 bf16x2 f32 f64";
  if (name == "min" || name == "max")
    return "u32 u64 s32 s64";
  if (name == "inc" || name == "dec")
    return "u32";
  return name == "cas" ? "b16 b32 b64" : "b32 b64";
}

static AtomicOperation atomicOperation(Decoder &in, std::string_view name,
                                       Space space) {
  Type type = in.type(atomicTypes(name));
  if (type.isFloat() && type.format->bits() == 16)
    in.expectOneOf("noftz");
  bool flushes = type.format == &formats::f32 && !windows::of(space);
  return {type, atomicFunction(name, type, flushes)};
}

/// Each of the `length` words is atomic on its own.
static Action addVector(Decoder &in, AtomicOperation operation, unsigned length,
                        Space space, Semantics semantics) {
  Type type = operation.type;
  if (!type.isFloat() || type.bits != 32 || windows::of(space))
    in.refuse("takes a vector only of f32, f16x2 or bf16x2, in global memory");
  skipCacheHints(in, 2);
  return [=, at = in.address(0, space),
          from = in.sources(1, type, length)](Warp &warp, LaneMask lanes) {
    MemoryAccess memory(warp, space, length * sizeof(uint32_t), semantics);
    for (unsigned lane : EachLane{lanes})
      memory.updateWords(
          lane, warp.evaluate(at, lane), [&](unsigned i, uint32_t old) {
            return operation.apply(type, old, warp[from[i]][lane], 0);
          });
  };
}

/// `atom` returns the old value; `red` does not.
template <bool returns>
static Action atomic(Decoder &in) {
  std::string_view order = in.acceptOneOf("relaxed acquire release acq_rel");
  Semantics semantics = semanticsNamed(in, order.empty() ? "relaxed" : order);
  Space space = in.space("global shared shared::cta shared::cluster");
  std::string_view name =
      in.expectOneOf(returns ? "add min max inc dec and or xor exch cas"
                             : "add min max inc dec and or xor");
  AtomicOperation operation = atomicOperation(in, name, space);
  Type type = operation.type;
  if (unsigned length = returns ? 1 : vectorLength(in); length > 1)
    return addVector(in, operation, length, space, semantics);

  unsigned next = 0;
  Slot to = returns ? in.destination(next++, type) : Linker::sinkSlot;
  Address at = in.address(next++, space);
  Slot b = in.source(next++, type);
  bool compares = name == "cas";
  Slot c = compares ? in.source(next++, type) : b;
  skipCacheHints(in, next);

  return [=](Warp &warp, LaneMask lanes) {
    MemoryAccess memory(warp, space, type.bytes(), semantics);
    for (unsigned lane : EachLane{lanes}) {
      auto replace = [&](uint64_t old) {
        return operation.apply(type, type.extend(old),
                               type.extend(warp[b][lane]), warp[c][lane]);
      };
      std::optional<uint64_t> expects;
      if (compares)
        expects = type.extend(warp[b][lane]);
      warp[to][lane] = memory.update(lane, warp.evaluate(at, lane),
                                     std::ref(replace), expects);
    }
  };
}

//===--- Addresses --------------------------------------------------------===//

static Space namedSpace(Decoder &in) {
  return *spaceNamed(in.expectOneOf(spaces));
}

static Action convertAddress(Decoder &in) {
  uint64_t window = windows::of(namedSpace(in));
  uint64_t distance = in.accept("to") ? -window : window;
  Type t = in.type("u64");
  return lanewise(in, t, {t}, [=](uint64_t a) { return a + distance; });
}

static Action isInSpace(Decoder &in) {
  Space space = *spaceNamed(
      in.expectOneOf("global shared shared::cta shared::cluster local"));
  uint64_t window = windows::of(space);
  return lanewise(in, types::pred, {types::u64}, [=](uint64_t address) {
    auto isIn = [&](uint64_t start) {
      return address - start < windows::bytes;
    };
    if (space == Space::Shared && remote::contains(address - window))
      return false;
    return window ? isIn(window)
                  : !isIn(windows::shared) && !isIn(windows::local);
  });
}

static Action prefetch(Decoder &in) {
  bool isMap = in.expectOneOf("L1 L2 L2::evict_last L2::evict_normal "
                              "tensormap") == "tensormap";
  in.address(0, in.space(isMap ? "const param" : "global local"));
  return [](Warp &, LaneMask) {};
}

/// A cache policy is opaque, and there are no caches here.
static Action createPolicy(Decoder &in) {
  in.expectOneOf("fractional");
  in.expectOneOf(
      "L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged");
  in.acceptOneOf("L2::evict_first L2::evict_unchanged");
  in.destination(0, in.type("b64"));
  if (in.operandCount() > 1)
    in.source(1, *Type::named("f32"));
  return [](Warp &, LaneMask) {};
}

void defineMemoryOperations(InstructionSet &set) {
  set.define("ld", load);
  set.define("ldu", load);
  set.define("st", store);
  set.define("atom", atomic<true>);
  set.define("red", atomic<false>);
  set.define("cvta", convertAddress);
  set.define("isspacep", isInSpace);
  set.define("prefetch", prefetch);
  set.define("createpolicy", createPolicy);
}

} // namespace tile::sim
