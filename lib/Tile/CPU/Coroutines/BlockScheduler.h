//===- BlockScheduler.h - Run blocks that wait for each other ---*- C++ -*-===//

#ifndef TILE_LIB_CPU_COROUTINES_BLOCKSCHEDULER_H
#define TILE_LIB_CPU_COROUTINES_BLOCKSCHEDULER_H

#include "Coroutines/Suspension.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// Works on flat accesses, as a kernel has them when it is outlined.
class BlockScheduler {
public:
  /// Makes the kernel's body one resumption of a block. Afterwards, the tiles
  /// that stand directly in it are those that each block needs for itself.
  explicit BlockScheduler(KernelOp kernel);

  /// How many blocks of `bytes` each one worker may hold at once.
  int64_t countSlots(int64_t bytes) const;

  /// The zeroed memory through which one launch's workers agree.
  static MemRefType getBoardType(Builder &b);
  static Value allocateBoard(KernelBuilder &b);

  struct Worker {
    Value board;
    /// Not zero once any block has failed.
    Value failure;
    Value blocks;
    int64_t slots;
    /// Puts the kernel's tiles in the memory of a slot, and says what has
    /// replaced each.
    function_ref<IRMapping(Value slot)> placeTiles;
    /// Builds the kernel's body, for a block of the grid.
    function_ref<void(Value block)> runBlock;
  };

  /// Builds code that takes blocks from the grid until none is left.
  void buildWorker(KernelBuilder &b, const Worker &worker);

private:
  Value visitSlots(KernelBuilder &b, const Worker &worker, Value used,
                   Value moved, Value waitsAt);
  void checkDeadlock(KernelBuilder &b, const Worker &worker, Value self,
                     Value epoch, Value waitsAt);

  KernelOp kernel;
  /// Tiles of each block: where it resumes, its place in the grid, whether it
  /// has made progress, and which of `sites` it waits at.
  Value state, number, progress, site;
  SmallVector<std::pair<Location, StringRef>> sites;
};

} // namespace mlir::tile

#endif // TILE_LIB_CPU_COROUTINES_BLOCKSCHEDULER_H
