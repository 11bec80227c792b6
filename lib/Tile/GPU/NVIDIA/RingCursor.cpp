//===- RingCursor.cpp - A place in a ring of memory barriers --------------===//

#include "NVIDIA/RingCursor.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

RingCursor::RingCursor(KernelBuilder &b, int64_t stages, const Twine &name,
                       std::optional<int> firstPhase, Value firstStage)
    : stages(stages),
      stage(b.alloc({}, b.getI32Type(), Scope::Local, name + "_stage")) {
  b.store(firstStage ? firstStage : b.i32(0), stage);
  if (!firstPhase)
    return;
  phase = b.alloc({}, b.getI32Type(), Scope::Local, name + "_phase");
  b.store(b.i32(*firstPhase), phase);
}

Value RingCursor::getStage(KernelBuilder &b) const {
  return StageOp::create(b, b.load(stage), stages);
}

Value RingCursor::wait(KernelBuilder &b, Value barriers) const {
  Value current = b.named(getStage(b), "stage");
  MBarrierWaitOp::create(b, barriers, current, b.load(phase));
  return current;
}

void RingCursor::advance(KernelBuilder &b, Value current) const {
  Value next = b.add(current, b.number(1));
  Value wraps = b.named(b.equal(next, b.number(stages)), "wraps");
  b.store(b.select(wraps, b.i32(0), next), stage);
  if (!phase)
    return;
  Value parity = b.load(phase);
  b.store(b.select(wraps, b.binary<arith::XOrIOp>(parity, b.number(1)), parity),
          phase);
}
