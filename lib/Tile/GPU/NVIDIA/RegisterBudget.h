//===- RegisterBudget.h - Share registers between two roles -----*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_REGISTERBUDGET_H
#define TILE_LIB_GPU_NVIDIA_REGISTERBUDGET_H

#include "Tile/Analysis/Accesses.h"

namespace mlir::tile {

/// Estimates of the registers that each of the author's threads needs.
struct RegisterNeed {
  static RegisterNeed estimate(KernelOp kernel);

  /// With fewer, its fragments would spill.
  int64_t least;
  /// What ptxas would take, if it could have any number.
  int64_t ample;
  /// At launch. ptxas refuses a `wgmma` that does not fit that number, whatever
  /// `setmaxnreg` makes of it.
  int64_t atLaunch;
  /// Whether it calls the driver's library, so that ptxas ignores `setmaxnreg`.
  bool makesCalls;
};

/// How a block with a producer is launched.
struct RegisterBudget {
  /// For a block of `threads` and a producer, which takes `sharedBytes`.
  /// Nothing if the block has no room for another warp.
  static std::optional<RegisterBudget> choose(TargetAttr target,
                                              int64_t threads,
                                              RegisterNeed need,
                                              int64_t sharedBytes);

  /// Whether the producer gives registers to the consumer, by `setmaxnreg`.
  /// Only whole warpgroups can, so otherwise the producer is one warp.
  bool handsOver() const { return extraWarps != 1; }

  int64_t extraWarps;
  /// The most that each thread of the role may use.
  int64_t producer;
  int64_t consumer;
  /// How many such blocks ptxas must leave room for on a multiprocessor.
  int64_t blocks;
};

/// The most registers that each thread has at launch, if `blocks` blocks of
/// `warps` warps must fit a multiprocessor.
int64_t getLaunchRegisters(int64_t warps, int64_t blocks = 1);

/// The most registers that a thread which runs `op` may use.
int64_t getRegisterLimit(Operation *op);

/// Whether a thread which runs `op` has registers for all the fragments and
/// local tiles of `accesses` at once, and for some arithmetic on them.
bool canHoldAtOnce(ArrayRef<Access> accesses, Operation *op);

/// How many blocks a multiprocessor holds, if each thread uses `registers`.
int64_t countResidentBlocks(TargetAttr target, int64_t warps, int64_t registers,
                            int64_t sharedBytes);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_REGISTERBUDGET_H
