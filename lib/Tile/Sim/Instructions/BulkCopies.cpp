//===- BulkCopies.cpp - cp.async.bulk and cp.reduce.async.bulk ------------===//

#include "Instructions/Atomics.h"
#include "Instructions/InstructionSet.h"
#include "Machine/BulkCopy.h"

namespace tile::sim {

namespace {

/// The side of a copy that is not its tile: a box of a tensor, or some bytes.
struct FarSide {
  Space space;
  Address address;
  std::vector<Slot> coordinates;
  Slot bytes = 0;

  /// Null unless it is a box.
  const DecodedMap *describeTo(BulkCopy &copy, Warp &warp,
                               unsigned lane) const {
    uint64_t start = warp.evaluate(address, lane);
    if (coordinates.empty()) {
      copy.setRange(space, start, warp[bytes][lane]);
      return nullptr;
    }
    std::vector<int32_t> values;
    values.reserve(coordinates.size());
    for (Slot slot : coordinates)
      values.push_back(int32_t(warp[slot][lane]));
    return &copy.setBox(start, values);
  }
};

} // namespace

/// The rank of a tensor copy, or 0 for a plain one.
static unsigned decodeRank(Decoder &in) {
  if (!in.accept("tensor"))
    return 0;
  in.accept("tile");
  return in.expectOneOf("1d 2d 3d 4d 5d")[0] - '0';
}

/// Decodes operand `index`, and a plain copy's size, which is operand `next`.
static FarSide decodeFarSide(Decoder &in, unsigned rank, Space space,
                             unsigned index, unsigned &next) {
  if (rank == 0)
    return {space, in.address(index, space), {}, in.source(next++, types::u32)};
  auto [map, coordinates] = in.tensorAddress(index, rank);
  return {space, map, coordinates};
}

static void skipCacheHint(Decoder &in, unsigned operand) {
  if (in.accept("L2::cache_hint"))
    in.source(operand, types::u64);
}

static Action load(Decoder &in, unsigned rank, Space space) {
  bool mayBeShared = rank == 0 && space == Space::SharedCluster;
  Space source = *spaceNamed(
      in.expectOneOf(mayBeShared ? "global shared::cta" : "global"));
  in.expectOneOf("mbarrier::complete_tx::bytes");
  in.mayTransfer();
  unsigned next = 2;
  Address to = in.address(0, space);
  FarSide from = decodeFarSide(in, rank, source, 1, next);
  Address barrier = in.address(next++, space);
  std::optional<Slot> mask;
  if (space == Space::SharedCluster && source == Space::Global &&
      in.accept("multicast::cluster"))
    mask = in.source(next++, *Type::named("b16"));
  skipCacheHint(in, next);

  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      BulkCopy copy(warp, lane);
      from.describeTo(copy, warp, lane);
      BulkCopy::Destination destination{space, warp.evaluate(to, lane),
                                        warp.evaluate(barrier, lane),
                                        std::nullopt};
      if (mask)
        destination.multicast = uint16_t(warp[*mask][lane]);
      copy.load(destination);
    }
  };
}

/// The element types that a reduction into global memory takes.
static std::string_view reducibleTypes(std::string_view name, bool isTensor) {
  if (name == "add")
    return isTensor ? "u32 s32 u64 f16 bf16 f32"
                    : "u32 s32 u64 f16 bf16 f32 f64";
  if (name == "min" || name == "max")
    return "u32 s32 u64 s64 f16 bf16";
  if (name == "inc" || name == "dec")
    return "u32";
  return isTensor ? "u32 s32 u64 s64" : "b32 b64";
}

static BulkCopy::Reduction reductionOf(std::string_view name, Type type,
                                       bool flushes) {
  return {type.bytes(), [type, function = atomicFunction(name, type, flushes)](
                            uint64_t old, uint64_t value) {
            return function(type, type.extend(old), type.extend(value), 0);
          }};
}

static Action store(Decoder &in, unsigned rank, bool reduces) {
  in.expectOneOf("shared::cta");
  in.expectOneOf("bulk_group");
  std::string_view name =
      reduces ? in.expectOneOf("add min max inc dec and or xor") : "";
  std::optional<BulkCopy::Reduction> fixed;
  if (reduces && rank == 0) {
    Type type = in.type(reducibleTypes(name, /*isTensor=*/false));
    if (name == "add" && type.bits == 16)
      in.expectOneOf("noftz");
    fixed = reductionOf(name, type, type.format == &formats::f32);
  }
  unsigned next = 2;
  FarSide to = decodeFarSide(in, rank, Space::Global, 0, next);
  Address from = in.address(1, Space::Shared);
  skipCacheHint(in, next);

  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      BulkCopy copy(warp, lane);
      const DecodedMap *map = to.describeTo(copy, warp, lane);
      std::optional<BulkCopy::Reduction> reduction = fixed;
      if (reduces && map) {
        if (!isAmong(map->typeName(), reducibleTypes(name, /*isTensor=*/true)))
          warp.fail(Result::IllegalInstruction, laneBit(lane),
                    "invalid bulk copy",
                    quote(name) + " cannot reduce " + quote(map->typeName()));
        reduction = reductionOf(name, map->type(),
                                map->element == DecodedMap::F32Flushed ||
                                    map->element == DecodedMap::TF32Flushed);
      }
      copy.store(warp.evaluate(from, lane), reduction);
    }
  };
}

/// There are no caches here, so only the description is checked.
static Action prefetch(Decoder &in, unsigned rank) {
  in.expectOneOf("L2");
  in.expectOneOf("global");
  unsigned next = 1;
  FarSide from = decodeFarSide(in, rank, Space::Global, 0, next);
  skipCacheHint(in, next);
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      BulkCopy copy(warp, lane);
      from.describeTo(copy, warp, lane);
    }
  };
}

Action decodeBulkCopy(Decoder &in) {
  bool reduces = in.accept("reduce");
  if (!reduces && in.accept("commit_group"))
    return BulkCopy::commitGroup;
  if (!reduces && in.accept("wait_group"))
    return [onlyReads = in.accept("read"),
            spared = in.immediate(0)](Warp &warp, LaneMask lanes) {
      BulkCopy::waitForGroups(warp, lanes, spared, onlyReads);
    };

  unsigned rank = decodeRank(in);
  if (!reduces && in.accept("prefetch"))
    return prefetch(in, rank);
  // The destination's state space is named first.
  Space space =
      *spaceNamed(in.expectOneOf("global shared::cta shared::cluster"));
  if (space == Space::Global)
    return store(in, rank, reduces);
  if (reduces)
    in.refuse("is known only with a destination in global memory");
  return load(in, rank, space);
}

} // namespace tile::sim
