//===- StateMachine.h - Cut code at its suspensions -------------*- C++ -*-===//

#ifndef TILE_LIB_CPU_COROUTINES_STATEMACHINE_H
#define TILE_LIB_CPU_COROUTINES_STATEMACHINE_H

#include "Coroutines/Suspension.h"

namespace mlir::tile {

/// The states of a coroutine that has ended, and of one that has yet to start.
constexpr int32_t endState = 0, startState = 1;

/// Keeps values from one resumption to the next, in a stage's own kind of tile.
class Frame {
public:
  virtual ~Frame() = default;
  virtual Value allocate(KernelBuilder &b, Type type, const Twine &name) = 0;
  virtual Value load(KernelBuilder &b, Type type, Value slot) = 0;
  virtual void store(KernelBuilder &b, Value value, Value slot) = 0;
};

/// Builds, at `b`, a loop that runs the ops of `body` from `state` until they
/// suspend or end, and returns the state to resume from. `onSuspend` builds
/// what takes the place of a suspension.
///
/// The ops move out of `body`, which must pass `requireResumable`. Each tile
/// that must last from one resumption to the next is allocated right before the
/// loop, and the caller must see that it does.
Value buildResumption(KernelBuilder &b, Block *body, Value state, Frame &frame,
                      function_ref<void(KernelBuilder &, SuspendOp)> onSuspend);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_COROUTINES_STATEMACHINE_H
