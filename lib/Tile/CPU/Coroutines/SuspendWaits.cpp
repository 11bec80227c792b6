//===- SuspendWaits.cpp - Make loops that poll a flag give way ------------===//
//
// Before:                        After:
//   while (load(flag) == 0)        while (load(flag) == 0 || (progress = 1,
//   false))
//     body                           body
//                                    tile_machine.suspend %progress
//
// A scheduler reports a deadlock when nothing makes progress, so all that could
// end a wait must count as progress:
//
// - the end of a wait, since any code may follow it;
// - inside a wait, a change to memory on which any wait's end depends;
// - a change, from one trip to the next, to a variable on which its own
// depends.
//
// Runs after barriers are inserted. Threads only ever set the flag to 1.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/Suspension.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SUSPENDWAITS
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Compares bits, since a NaN differs from itself.
static Value differ(KernelBuilder &b, Value lhs, Value rhs) {
  if (auto type = dyn_cast<FloatType>(lhs.getType())) {
    Type bits = b.getIntegerType(type.getWidth());
    lhs = arith::BitcastOp::create(b, bits, lhs);
    rhs = arith::BitcastOp::create(b, bits, rhs);
  }
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, lhs, rhs);
}

/// Notes progress if `write` changes anything, or may.
static void watchWrite(Operation *write, Value progress) {
  KernelBuilder b(write);
  Value changes;
  if (auto store = dyn_cast<StoreOp>(write)) {
    auto old = LoadOp::create(b, store.getBuffer(), store.getIndices());
    old.setInBounds(store.getInBounds());
    changes = differ(b, old, store.getValue());
  } else if (auto atomic = dyn_cast<AtomicOp>(write)) {
    b.setInsertionPointAfter(write);
    Value result = atomic.getValue();
    if (atomic.getCombiner() != Combiner::Exchange)
      result = b.combine(atomic.getCombiner(),
                         atomic.getBuffer().getType().getElementType(), atomic,
                         result);
    changes = differ(b, atomic, result);
  }
  noteProgress(b, progress, changes);
}

/// A variable may change and change back within a trip, so only its values at
/// the ends of trips count.
static void watchVariable(scf::WhileOp loop, Value variable, Value progress) {
  KernelBuilder b(loop);
  Type type = getValueType(variable.getType());
  Value previous = b.alloc({}, type, Scope::Local, "previous");
  b.store(b.constant(type, 0), previous);
  b.setInsertionPoint(loop.getYieldOp());
  Value current = b.load(variable);
  noteProgress(b, progress, differ(b, current, b.load(previous)));
  b.store(current, previous);
}

/// Between two barriers, a CPU runs one thread after another. So a barrier must
/// let the other threads send the signals that come before a wait, or inside
/// it. A lock needs none, and its holder then runs on until it lets go.
static void awaitOtherThreads(const WaitLoop &wait) {
  scf::WhileOp loop = wait.loop;
  if (loop->getParentOfType<ParallelOp>())
    return;
  ThreadSets sets;
  bool isBefore = false, isInside = false;
  for (const auto &[poll, write] : wait.signals) {
    ThreadSet threads = sets.getThreads(loop);
    threads |= sets.getThreads(write.op);
    if (threads.count() <= 1 || write.op == poll.op)
      continue;
    Operation *outermost = loop;
    while (auto outer = outermost->getParentOfType<LoopLikeOpInterface>())
      outermost = outer;
    isInside |= loop->isAncestor(write.op);
    isBefore |= outermost->isAncestor(write.op) || comesFirst(write.op, loop);
  }
  if (isBefore)
    KernelBuilder(loop).barrier();
  if (isInside)
    KernelBuilder(loop.getYieldOp()).barrier();
}

static void suspendWaits(KernelOp kernel) {
  for (WaitLoop &wait : findWaitLoops(kernel))
    if (carriesValues(wait.loop))
      demoteResults(wait.loop);
  SmallVector<WaitLoop, 0> waits = findWaitLoops(kernel);
  if (waits.empty())
    return;
  // Coroutines take each trip of a wait in lockstep anyway.
  if (Signals(kernel).empty())
    llvm::for_each(waits, awaitOtherThreads);
  Value progress = getProgressFlag(kernel);

  DenseSet<Value> watched;
  for (const WaitLoop &wait : waits)
    watched.insert_range(wait.slice.state);
  auto isVariable = [](Value storage) {
    return getScope(storage) == Scope::Local &&
           cast<MemRefType>(storage.getType()).getRank() == 0;
  };
  SetVector<Operation *> writes;
  SetVector<std::pair<Operation *, Value>> variables;
  for (const WaitLoop &wait : waits)
    for (const Access &access : getAccesses(wait.loop)) {
      if (!access.writes || isAtomicLoad(access.op))
        continue;
      if (getScope(access.storage) != Scope::Local) {
        if (watched.contains(access.storage))
          writes.insert(access.op);
      } else if (wait.slice.state.contains(access.storage) &&
                 isDefinedOutside(access.storage, wait.loop)) {
        if (isVariable(access.storage))
          variables.insert({wait.loop, access.storage});
        else
          writes.insert(access.op);
      }
    }
  // A trip that takes back what its poll added has changed nothing. Another
  // core could see the moment in between, and be turned away, so there it
  // counts.
  for (WaitLoop &wait : waits)
    for (const auto &[poll, write] : wait.signals)
      if (write.op == findUndo(poll.op) &&
          poll.op->getBlock() == wait.loop.getBeforeBody() &&
          write.op->getBlock() == wait.loop.getAfterBody() &&
          staysInBlock(kernel, poll, write)) {
        writes.remove(poll.op);
        writes.remove(write.op);
      }
  for (Operation *write : writes)
    watchWrite(write, progress);
  for (auto [loop, variable] : variables)
    watchVariable(cast<scf::WhileOp>(loop), variable, progress);

  for (WaitLoop &wait : waits) {
    scf::WhileOp loop = wait.loop;
    KernelBuilder b(loop);
    // Inside the loop, so that a thread that runs alone goes on past its end.
    b.setInsertionPoint(loop.getConditionOp());
    if (llvm::none_of(waits, [&](const WaitLoop &outer) {
          return outer.loop->isProperAncestor(loop);
        }))
      noteProgress(b, progress, b.negate(loop.getConditionOp().getCondition()));

    bool isForBlocks = llvm::any_of(
        wait.signals, [&](const std::pair<Access, Access> &signal) {
          return !staysInBlock(kernel, signal.first, signal.second);
        });
    b.setInsertionPoint(loop.getYieldOp());
    SuspendOp::create(
        b, progress, isForBlocks,
        b.getStringAttr(
            "for a change to " +
            describe(wait.signals.front().first.storage, "a flag")));
  }
}

namespace {

struct SuspendWaitsPass : tile::impl::SuspendWaitsBase<SuspendWaitsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (!contains(kernel, llvm::IsaPred<SuspendOp>))
        suspendWaits(kernel);
  }
};

} // namespace
