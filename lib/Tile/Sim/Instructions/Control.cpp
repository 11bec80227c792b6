//===- Control.cpp - Branches, calls and exits ----------------------------===//

#include "Instructions/InstructionSet.h"
#include "Instructions/SystemCalls.h"

#include <cstring>

namespace tile::sim {

using ptx::Declaration;
using ptx::Operand;

static Action branch(Decoder &in) {
  in.accept("uni");
  Pc target = in.label(in.operand(0));
  in.jumpsTo({target});
  return [=](Warp &warp, LaneMask lanes) { warp.jump(lanes, target); };
}

static Action branchByIndex(Decoder &in) {
  in.expectOneOf("idx");
  in.accept("uni");
  Slot index = in.source(0, types::u32);
  std::vector<Pc> targets;
  for (const Operand &target :
       in.declaration(in.operand(1), Declaration::Label).initializer)
    targets.push_back(in.label(target));
  in.jumpsTo(targets);

  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      uint32_t choice = warp[index][lane];
      if (choice >= targets.size())
        warp.fail(Result::IllegalInstruction, laneBit(lane), "invalid branch",
                  format("index %u among %zu targets", choice, targets.size()));
      warp.jump(laneBit(lane), targets[choice]);
    }
  };
}

static Action exitThread(Decoder &in) {
  in.jumpsTo({});
  return [](Warp &warp, LaneMask lanes) { warp.exit(lanes); };
}

static Action trap(Decoder &in) {
  in.jumpsTo({});
  return [](Warp &warp, LaneMask lanes) {
    warp.fail(Result::LaunchFailed, lanes, "trap", "the kernel aborted");
  };
}

//===--- Calls ------------------------------------------------------------===//
// Arguments and results are `.param` variables in local memory. A call copies
// the caller's to the callee's, and the matching return copies results back.

namespace {

struct ParameterCopy {
  uint64_t to, from, bytes;
};

} // namespace

static void copyParameters(Warp &warp, unsigned lane,
                           const std::vector<ParameterCopy> &copies) {
  uint8_t *memory = warp.localMemory(lane);
  for (const ParameterCopy &copy : copies)
    std::memmove(memory + copy.to, memory + copy.from, copy.bytes);
}

/// The variables in the list that is operand `index`, if that is a list.
static std::vector<Region> parameterList(Decoder &in, unsigned &index) {
  std::vector<Region> regions;
  if (index >= in.operandCount() || in.operand(index).kind != Operand::List)
    return regions;
  for (const Operand &element : in.operand(index++).elements) {
    const Declaration &variable =
        in.declaration(element, Declaration::Variable);
    uint64_t offset = in.linker.addressOf(variable);
    if (variable.space != Space::Param || offset >= windows::parameters)
      in.refuse("cannot pass " + quote(element.name));
    regions.push_back({element.name, offset, variable.bytes});
  }
  return regions;
}

/// Copies from the caller's variables to the callee's.
static std::vector<ParameterCopy>
pairUp(Decoder &in, const std::vector<Region> &actual,
       const ptx::Function &callee,
       const std::vector<std::string_view> &formal) {
  std::vector<ParameterCopy> copies;
  for (size_t i = 0; i < std::min(actual.size(), formal.size()); ++i)
    if (const Declaration &declared = callee.parameter(formal[i]);
        declared.bytes == actual[i].bytes)
      copies.push_back(
          {in.linker.addressOf(declared), actual[i].offset, declared.bytes});
  if (copies.size() != actual.size() || copies.size() != formal.size())
    in.refuse("does not match the parameters of " + quote(callee.name));
  return copies;
}

static Action call(Decoder &in) {
  in.accept("uni");
  unsigned next = 0;
  std::vector<Region> results = parameterList(in, next);
  std::string_view name = in.operand(next++).name;
  std::vector<Region> arguments = parameterList(in, next);

  const ptx::Function *callee = in.linker.findFunction(name);
  if (!callee)
    return systemCall(in, name, results, arguments);

  in.mayTransfer();
  Linker::Placement placement = in.linker.placement(*callee);
  std::vector<ParameterCopy> inward =
      pairUp(in, arguments, *callee, callee->parameters);
  std::vector<ParameterCopy> outward =
      pairUp(in, results, *callee, callee->results);
  for (ParameterCopy &copy : outward)
    std::swap(copy.to, copy.from);

  in.onReturn([outward](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      copyParameters(warp, lane, outward);
  });
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      copyParameters(warp, lane, inward);
      warp[placement.caller][lane] = warp.pc();
    }
    warp.jump(lanes, placement.start);
  };
}

static Action returnToCaller(Decoder &in) {
  in.accept("uni");
  if (in.function.isEntry)
    return exitThread(in);
  in.jumpsTo({});
  return [caller = in.linker.placement(in.function).caller](Warp &warp,
                                                            LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      Pc call = warp[caller][lane];
      warp.kernel.code[call].onReturn(warp, laneBit(lane));
      warp.jump(laneBit(lane), call + 1);
    }
  };
}

void defineControlFlow(InstructionSet &set) {
  set.define("bra", branch);
  set.define("brx", branchByIndex);
  set.define("call", call);
  set.define("ret", returnToCaller);
  set.define("exit", exitThread);
  set.define("trap", trap);
}

} // namespace tile::sim
