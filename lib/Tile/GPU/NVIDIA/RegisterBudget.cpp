//===- RegisterBudget.cpp - Share registers between two roles -------------===//
//
// A block is launched with one number of registers for all of its threads, and
// `setmaxnreg` then moves them between its warpgroups. It waits for ever if the
// roles ask for more than the block was launched with.
//
//   Consumer warpgroups   Blocks   At launch   Producer   Consumer
//   1                     2        128         24 or 40   232 or 216
//   2                     1        168         24 or 40   240 or 232
//   2                     2        80          32 or 48   104 or 96
//   3                     1        128         32 or 56   160 or 152
//   4                     1        96          32 or 64   112 or 104
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/RegisterBudget.h"
#include "Layout/FragmentUse.h"
#include "Memory/Lifetimes.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t maxBlockWarps = 32;
/// Each quarter of a multiprocessor has its own registers, and gets one warp of
/// each warpgroup. This is what its warps share, for each lane.
constexpr int64_t quarters = 4;
constexpr int64_t laneRegisters = Architecture::registers / quarters / warpSize;
/// Registers are handed out in multiples of this.
constexpr int64_t registerUnit = 8;

constexpr int64_t leastProducerRegisters = 24;
constexpr int64_t ampleProducerRegisters = 40;
/// A launch bound for more blocks leaves so few registers that a low estimate
/// would spill. Kernels that small get a producer of one warp.
constexpr int64_t maxBoundBlocks = 2;

/// Beside the fragments: for addresses and counters; for the operands that a
/// synchronous GEMM loads; and for arithmetic on fragments between GEMMs.
constexpr int64_t addressRegisters = 32;
constexpr int64_t operandRegisters = 32;
constexpr int64_t arithmeticRegisters = 32;

static int64_t roundDown(int64_t registers) {
  return registers / registerUnit * registerUnit;
}

static int64_t countRegisters(AllocOp tile) {
  LayoutAttr layout = getLayout(tile);
  int64_t bytes = getElementBytes(tile.getType());
  for (auto [dim, extent] : llvm::enumerate(tile.getType().getShape()))
    bytes *=
        layout ? layout.getValue().getLocalExtent(static_cast<int>(dim), extent)
               : extent;
  return llvm::divideCeilSigned(bytes, wordBytes);
}

/// The most registers that fragments and local tiles hold at once.
static int64_t countPeak(KernelOp kernel) {
  Lifetimes lifetimes(kernel);
  // Each op has two moments. A parallel loop is done with what it reads last at
  // the first, and gives those registers to what it writes first at the second.
  DenseMap<Operation *, Lifetimes::Span> lives;
  for (const Access &access : getAccesses(kernel)) {
    auto tile = access.storage.getDefiningOp<AllocOp>();
    if (!tile || getScope(tile) == Scope::Shared)
      continue;
    Operation *user = findLoopOfUse(access.op, tile);
    Lifetimes::Span span = lifetimes.getSpan(user);
    span = {2 * span.first, (2 * span.last) + 1};
    if (isa<ParallelOp>(user))
      std::swap(span.first, span.last);
    Lifetimes::Span &life = lives.try_emplace(tile, span).first->second;
    life = {std::min(life.first, span.first), std::max(life.last, span.last)};
  }
  std::map<unsigned, int64_t> changes;
  for (auto [tile, life] : lives) {
    if (life.first > life.last)
      continue;
    changes[life.first] += countRegisters(cast<AllocOp>(tile));
    changes[life.last + 1] -= countRegisters(cast<AllocOp>(tile));
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (int64_t change : llvm::make_second_range(changes)) {
    live += change;
    peak = std::max(peak, live);
  }
  return peak;
}

RegisterNeed RegisterNeed::estimate(KernelOp kernel) {
  int64_t least = countPeak(kernel) + addressRegisters;
  int64_t ample = least;
  SmallVector<GemmOp> gemms = collect<GemmOp>(kernel);
  if (llvm::any_of(gemms, [](GemmOp gemm) { return !getWGMMA(gemm); }))
    ample += operandRegisters;
  if (gemms.size() != 1 || isFragment(getAccesses(gemms.front()).front()))
    ample += arithmeticRegisters;
  int64_t atLaunch = 0;
  for (GemmOp gemm : gemms)
    if (WGMMAAttr instruction = getWGMMA(gemm))
      atLaunch = std::max(
          atLaunch, (WGMMAAttr::m * instruction.getN() / WGMMAAttr::threads) +
                        addressRegisters);
  return {least, ample, atLaunch,
          contains(kernel, llvm::IsaPred<PrintOp, AssertOp>)};
}

int64_t tile::getLaunchRegisters(int64_t warps, int64_t blocks) {
  return std::min(Architecture::threadRegisters,
                  roundDown(laneRegisters /
                            llvm::divideCeilSigned(warps * blocks, quarters)));
}

int64_t tile::getRegisterLimit(Operation *op) {
  auto kernel = op->getParentOfType<KernelOp>();
  Partition own = Partition::around(op);
  for (SetRegistersOp change : collect<SetRegistersOp>(kernel))
    if (Partition role = Partition::around(change);
        role.contains(own.first) && role.contains(own.getEnd() - 1) &&
        (change == op || comesFirst(change, op)))
      return change.getCount();
  return getLaunchRegisters(
      llvm::divideCeilSigned(kernel.getThreadCount(), warpSize) +
          getExtraWarps(kernel),
      getMinBlocks(kernel));
}

bool tile::canHoldAtOnce(ArrayRef<Access> accesses, Operation *op) {
  int64_t registers = addressRegisters + (arithmeticRegisters / 2);
  DenseSet<Value> seen;
  for (const Access &access : accesses)
    if (auto tile = access.storage.getDefiningOp<AllocOp>();
        tile && getScope(tile) != Scope::Shared && seen.insert(tile).second)
      registers += countRegisters(tile);
  return registers <= getRegisterLimit(op);
}

int64_t tile::countResidentBlocks(TargetAttr target, int64_t warps,
                                  int64_t registers, int64_t sharedBytes) {
  const Architecture &gpu = getArchitecture(target);
  registers = std::min(registers, getLaunchRegisters(warps));
  int64_t quarterWarps =
      laneRegisters /
      static_cast<int64_t>(llvm::alignTo(registers, registerUnit));
  return std::min({gpu.blocks, gpu.warps / warps,
                   quarters * quarterWarps / warps,
                   gpu.sharedKiB * 1024 /
                       (sharedBytes + Architecture::reservedSharedBytes)});
}

/// Shares all the registers of one of `blocks` blocks among a producer
/// warpgroup and `groups` consumer warpgroups.
static RegisterBudget shareOut(int64_t groups, int64_t blocks,
                               RegisterNeed need) {
  int64_t launch =
      roundDown(getLaunchRegisters((groups + 1) * quarters, blocks));
  int64_t pool = launch * (groups + 1);
  auto leave = [&](int64_t producer) {
    return std::clamp(roundDown((pool - producer) / groups), launch,
                      roundDown(Architecture::threadRegisters));
  };
  int64_t consumer = leave(ampleProducerRegisters);
  if (consumer < need.ample + registerUnit)
    consumer = leave(leastProducerRegisters);
  return {quarters, pool - (groups * consumer), consumer, blocks};
}

std::optional<RegisterBudget> RegisterBudget::choose(TargetAttr target,
                                                     int64_t threads,
                                                     RegisterNeed need,
                                                     int64_t sharedBytes) {
  int64_t warps = threads / warpSize;
  if (warps + 1 > maxBlockWarps)
    return std::nullopt;
  int64_t expected =
      countResidentBlocks(target, warps + 1, need.ample, sharedBytes);
  int64_t bound = std::clamp<int64_t>(expected, 1, maxBoundBlocks);
  int64_t limit = getLaunchRegisters(warps + 1, bound);
  RegisterBudget oneWarp{1, limit, limit, bound};
  if (warps % quarters != 0 || need.makesCalls)
    return oneWarp;

  int64_t most = std::min(
      maxBoundBlocks, countResidentBlocks(target, warps + quarters,
                                          leastProducerRegisters, sharedBytes));
  for (int64_t blocks = most; blocks >= std::max(expected, bound); --blocks) {
    RegisterBudget budget = shareOut(warps / quarters, blocks, need);
    if (budget.producer < budget.consumer &&
        getLaunchRegisters(warps + quarters, blocks) >= need.atLaunch &&
        (blocks == 1 || budget.consumer >= need.ample))
      return budget;
  }
  return oneWarp;
}
