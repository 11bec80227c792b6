//===- Synchronization.h - What an op orders or waits for -------*- C++ -*-===//
//
// Memory effects say which buffers an op touches. This says the rest of what
// keeps code from moving around it. Analyses ask here and name no op, and an op
// that declares neither is taken to do everything.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_SYNCHRONIZATION_H
#define TILE_IR_SYNCHRONIZATION_H

#include "mlir/IR/Operation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tile {

/// The other threads that an op waits for or signals.
enum class Peers : uint8_t {
  None,
  Warp,
  /// All of the block, or of the partition around the op.
  Block,
  Grid,
  /// Those that the program chooses: by a count, or by what they do to a flag.
  Chosen,
};

/// An op's part in work that goes on after the op itself has ended.
enum class Asynchrony : uint8_t { None, Starts, Completes };

struct Synchronization {
  Peers peers = Peers::None;
  /// Whether the peers must all run the op together, and wait there until they
  /// do.
  bool isRendezvous = false;
  /// Whether the accesses before the op must stay before it, and those after it
  /// after.
  bool ordersMemory = false;
  Asynchrony asynchrony = Asynchrony::None;

  /// The peers meet, and then see what the others wrote before.
  static Synchronization barrier(Peers peers) { return {peers, true, true}; }
  /// The peers meet to exchange registers, as in a shuffle or a vote.
  static Synchronization exchange(Peers peers) { return {peers, true, false}; }
  /// A release or an acquire: one side of an order between threads.
  static Synchronization signal() { return {Peers::Chosen, false, true}; }
  /// Orders one thread's own accesses.
  static Synchronization fence() { return {Peers::None, false, true}; }
  /// The op's accesses may happen as late as the op that completes them. With
  /// `Peers::Block` instead, each of the peers waits for them by itself.
  static Synchronization start() {
    return {Peers::None, false, false, Asynchrony::Starts};
  }
  /// Waits for accesses that were started earlier, by `peers` or else by this
  /// thread.
  static Synchronization complete(Peers peers = Peers::None) {
    return {peers, false, true, Asynchrony::Completes};
  }
};

/// What a kernel can affect besides buffers: output, failure, control flow and
/// caches. An effect on it keeps an op alive, and conflicts with no access.
struct OutsideMemory : SideEffects::Resource::Base<OutsideMemory> {
  StringRef getName() final { return "OutsideMemory"; }
};

/// Whether `op` is of `arith`, and so has no effect of any kind. Most ops are,
/// and this is many times quicker than asking for an interface.
bool isArithOp(Operation *op);

/// Whether `op` itself, whatever is inside it, may touch buffers that it does
/// not name.
bool mayTouchAnything(Operation *op);

/// That of `op` itself, whatever is inside it. One with unknown effects is a
/// barrier among threads of its own choice.
Synchronization getSynchronization(Operation *op);

/// Whether `op` orders the accesses of all of a block's threads.
bool isBlockBarrier(Operation *op);

/// Whether threads must reach `root`, or an op inside it, together.
bool hasRendezvous(Operation *root);

/// Whether accesses must stay on their side of `root`, or of an op inside it.
bool ordersMemory(Operation *root);

/// Whether `root` may wait for threads that the program chooses, or let them go
/// on. Any number of others may be elsewhere meanwhile.
bool signalsOthers(Operation *root);

} // namespace mlir::tile

#endif // TILE_IR_SYNCHRONIZATION_H
