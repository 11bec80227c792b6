//===- WarpLevel.cpp - Shuffles, votes and reductions ---------------------===//
//
// Each lane offers its value when it arrives, and gets its result when the last
// of its member mask has.
//
//===----------------------------------------------------------------------===//

#include "Instructions/InstructionSet.h"

namespace tile::sim {

using types::b32;

static Action offer(Slot value, Slot members) {
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      warp.offers[lane] = warp[value][lane];
    warp.meet(lanes, warp[members]);
  };
}

static Action shuffle(Decoder &in) {
  enum Mode { Up, Down, Butterfly, Index };
  in.expectOneOf("sync");
  std::string_view name = in.expectOneOf("up down bfly idx");
  Mode mode = name == "up"     ? Up
              : name == "down" ? Down
              : name == "bfly" ? Butterfly
                               : Index;
  Type type = in.type("b32");
  std::pair<Slot, Slot> to = in.destinationAndPredicate(0, type);
  Slot value = in.source(1, type), selector = in.source(2, b32),
       limits = in.source(3, b32), members = in.source(4, b32);

  in.onMeeting([=](Warp &warp, LaneMask lanes, LaneMask group) {
    for (int lane : EachLane{lanes}) {
      int operand = int(warp[selector][lane] & 31);
      int segment = int(warp[limits][lane] >> 8 & 31);
      int bound = (lane & segment) | int(warp[limits][lane] & 31 & ~segment);
      int from = mode == Up          ? lane - operand
                 : mode == Down      ? lane + operand
                 : mode == Butterfly ? lane ^ operand
                                     : (lane & segment) | (operand & ~segment);
      bool inRange = mode == Up ? from >= bound : from <= bound;
      if (!inRange)
        from = lane;
      // A lane that takes no part supplies an unspecified value: here a NaN.
      bool present = group & laneBit(from);
      warp[to.first][lane] = present ? warp.offers[from] : ~uint64_t(0);
      warp[to.second][lane] = inRange;
    }
  });
  return offer(value, members);
}

static Action vote(Decoder &in) {
  enum Mode { All, Any, Uniform, Ballot };
  in.expectOneOf("sync");
  std::string_view name = in.expectOneOf("all any uni ballot");
  Mode mode = name == "all"   ? All
              : name == "any" ? Any
              : name == "uni" ? Uniform
                              : Ballot;
  Slot to = in.destination(0, in.type(mode == Ballot ? "b32" : "pred"));
  Predicate condition = in.predicate(1);
  Slot members = in.source(2, b32);

  in.onMeeting([=](Warp &warp, LaneMask lanes, LaneMask group) {
    LaneMask yes = 0;
    for (unsigned lane : EachLane{group})
      yes |= warp.offers[lane] ? laneBit(lane) : 0;
    for (unsigned lane : EachLane{lanes})
      warp[to][lane] = mode == All       ? yes == group
                       : mode == Any     ? yes != 0
                       : mode == Uniform ? yes == group || yes == 0
                                         : yes;
  });
  return [=](Warp &warp, LaneMask lanes) {
    LaneMask votes = warp.whereTrue(condition);
    for (unsigned lane : EachLane{lanes})
      warp.offers[lane] = votes & laneBit(lane);
    warp.meet(lanes, warp[members]);
  };
}

static Action match(Decoder &in) {
  in.expectOneOf("sync");
  bool needsAll = in.expectOneOf("any all") == "all";
  Type type = in.type("b32 b64");
  std::pair<Slot, Slot> to = in.destinationAndPredicate(0, b32);
  Slot value = in.source(1, type), members = in.source(2, b32);

  in.onMeeting([=](Warp &warp, LaneMask lanes, LaneMask group) {
    for (unsigned lane : EachLane{lanes}) {
      LaneMask same = 0;
      for (unsigned other : EachLane{group})
        if (type.extend(warp.offers[other]) == type.extend(warp.offers[lane]))
          same |= laneBit(other);
      warp[to.first][lane] = needsAll && same != group ? 0 : same;
      warp[to.second][lane] = same == group;
    }
  });
  return offer(value, members);
}

static Action reduce(Decoder &in) {
  using U = uint64_t;
  in.expectOneOf("sync");
  std::string_view name = in.expectOneOf("add min max and or xor");
  bool isArithmetic = name == "add" || name == "min" || name == "max";
  Type type = in.type(isArithmetic ? "u32 s32" : "b32");
  U (*combine)(Type, U, U) = [](Type, U a, U b) { return a + b; };
  if (name == "min")
    combine = [](Type t, U a, U b) { return t.less(a, b) ? a : b; };
  else if (name == "max")
    combine = [](Type t, U a, U b) { return t.less(a, b) ? b : a; };
  else if (name == "and")
    combine = [](Type, U a, U b) { return a & b; };
  else if (name == "or")
    combine = [](Type, U a, U b) { return a | b; };
  else if (name == "xor")
    combine = [](Type, U a, U b) { return a ^ b; };
  Slot to = in.destination(0, type), value = in.source(1, type),
       members = in.source(2, b32);

  in.onMeeting([=](Warp &warp, LaneMask lanes, LaneMask group) {
    U result = type.extend(warp.offers[firstLane(group)]);
    for (unsigned other : EachLane{LaneMask(group & (group - 1))})
      result = combine(type, result, type.extend(warp.offers[other]));
    for (unsigned lane : EachLane{lanes})
      warp[to][lane] = result;
  });
  return offer(value, members);
}

/// The leader is the first lane of the group.
static Action elect(Decoder &in) {
  in.expectOneOf("sync");
  if (in.operand(0).kind != ptx::Operand::Pair)
    in.refuse("needs a destination of the form 'd|p'");
  std::pair<Slot, Slot> to = in.destinationAndPredicate(0, b32);
  in.onMeeting([=](Warp &warp, LaneMask lanes, LaneMask group) {
    for (unsigned lane : EachLane{lanes}) {
      warp[to.first][lane] = firstLane(group);
      warp[to.second][lane] = lane == firstLane(group);
    }
  });
  return [members = in.source(1, b32)](Warp &warp, LaneMask lanes) {
    warp.meet(lanes, warp[members]);
  };
}

static Action activeMask(Decoder &in) {
  return [to = in.destination(0, in.type("b32"))](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      warp[to][lane] = lanes;
  };
}

void defineWarpOperations(InstructionSet &set) {
  set.define("shfl", shuffle);
  set.define("vote", vote);
  set.define("match", match);
  set.define("redux", reduce);
  set.define("elect", elect);
  set.define("activemask", activeMask);
}

} // namespace tile::sim
