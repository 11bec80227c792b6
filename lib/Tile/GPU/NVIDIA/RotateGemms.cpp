//===- RotateGemms.cpp - Hide the work between two GEMMs behind them ------===//
//
// Before, as in attention:      After:
//   for k                         s = gemm q, keys(0); p = softmax(s)
//     s = gemm q, keys(k)         for k from 1
//     p = softmax(s)                s = gemm q, keys(k)
//     o += gemm p, values(k)        o += gemm p, values(k - 1)
//                                   p = softmax(s)
//                                 o += gemm p, values(last)
//
// A trip is a *head* that ends with a GEMM, a *middle* that works on its
// result, and a *tail* of one more GEMM. The tail moves behind the next trip's
// head, so the tensor cores are busy with it during that trip's middle. What
// the middle does to the tail's tiles goes last. Warpgroups also take turns to
// issue their two GEMMs, so that one's middle runs during the other's GEMMs.
//
// Runs after --tile-gpu-specialize-warps, since a stage is then waited for away
// from the trip that fills it. --tile-gpu-overlap-gemms places the waits.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/RegisterBudget.h"
#include "NVIDIA/Turns.h"
#include "NVIDIA/Warpgroups.h"
#include "Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ROTATEGEMMS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static SmallVector<Access> gatherAccesses(ArrayRef<Operation *> ops) {
  SmallVector<Access> accesses;
  for (Operation *op : ops)
    llvm::append_range(accesses, getAccesses(op));
  return accesses;
}

static SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static bool isRingStep(Operation *op) {
  return isa<RingWaitOp, RingReleaseOp>(op);
}

namespace {

class Trip {
public:
  /// Nothing unless the trips of `loop` have the three parts.
  static std::optional<Trip> find(scf::ForOp loop);

  /// Why the tail cannot follow the next trip's head.
  std::optional<std::string> findObstacle() const;
  void rotate(bool takesTurns);

  GemmOp getLast() const { return last; }

private:
  bool isInTail(Operation *op) const { return llvm::is_contained(tail, op); }
  /// The values of a trip that its tail takes from the rest of it.
  SetVector<Value> getTailInputs() const;
  void orderMiddle();
  GemmOp cloneTail(KernelBuilder &b, Value trip) const;

  scf::ForOp loop;
  /// The GEMMs that end the head and the tail.
  GemmOp first, last;
  SmallVector<Operation *> head, middle, tail;
};

} // namespace

std::optional<Trip> Trip::find(scf::ForOp loop) {
  SmallVector<GemmOp> gemms(loop.getBody()->getOps<GemmOp>());
  if (gemms.size() < 2 || gemms.size() != collect<GemmOp>(loop).size() ||
      !llvm::all_of(gemms,
                    [](GemmOp op) { return getWGMMA(op) && op.getSplit(); }) ||
      contains(loop, llvm::IsaPred<GemmWaitOp, TurnOp>) ||
      loop.getNumResults() != 0 || !isOneInteger(loop.getStep()) ||
      loop.getUnsignedCmp())
    return std::nullopt;
  Trip trip;
  trip.loop = loop;
  trip.first = gemms[gemms.size() - 2];
  trip.last = gemms.back();
  Operation *headEnd = trip.first->getNextNode();
  while (isa<RingReleaseOp>(headEnd))
    headEnd = headEnd->getNextNode();
  Operation *tailStart = trip.last;
  for (Operation *op = trip.last;
       op != headEnd && (op = op->getPrevNode()) &&
       (isa<RingWaitOp>(op) || isMemoryEffectFree(op));)
    tailStart = op;
  for (Operation &op : loop.getBody()->without_terminator())
    (op.isBeforeInBlock(headEnd)     ? trip.head
     : op.isBeforeInBlock(tailStart) ? trip.middle
                                     : trip.tail)
        .push_back(&op);
  if (!mayConflict(getAccesses(trip.first), gatherAccesses(trip.middle)) ||
      llvm::any_of(trip.tail, [&](Operation *op) {
        return op != trip.last && !isRingStep(op) && !isMemoryEffectFree(op);
      }))
    return std::nullopt;
  return trip;
}

SetVector<Value> Trip::getTailInputs() const {
  SetVector<Value> inputs;
  for (Operation *op : tail)
    inputs.insert_range(getInputs(op));
  inputs.remove_if([&](Value input) {
    return isDefinedOutside(input, loop) || isInTail(input.getDefiningOp());
  });
  return inputs;
}

static bool isFragmentTile(Value value) {
  return value.getDefiningOp<AllocOp>() && getScope(value) == Scope::Fragment;
}

std::optional<std::string> Trip::findObstacle() const {
  if (contains(loop, llvm::IsaPred<RingAcquireOp>))
    return "the same threads make the loop's copies";
  // The tail's rings must be its own, or a stage would be held for two trips.
  for (Operation *op : tail)
    if (isRingStep(op) &&
        llvm::any_of(op->getOperand(0).getUsers(), [&](Operation *step) {
          return loop->isAncestor(step) && !isInTail(step);
        }))
      return "an earlier part of the trip uses the same stage";
  if (llvm::any_of(
          head,
          [](Operation *op) { return !isRingStep(op) && ordersMemory(op); }) ||
      mayConflict(gatherAccesses(head), getAccesses(last)))
    return "the next trip starts by using its tiles";
  for (Value input : getTailInputs())
    if (!isFragmentTile(input) &&
        !canRecompute(input, loop, scf::ForOp(loop).getInductionVar()))
      return "it takes a shared tile or a value that the trip has made";

  SmallVector<Access> held = getAccesses(loop);
  llvm::erase_if(held, [&](const Access &access) {
    return access.op != first && access.op != last &&
           !isDefinedOutside(access.storage, loop);
  });
  if (!canHoldAtOnce(held, loop))
    return "the fragments of both would not fit a thread's registers";
  return std::nullopt;
}

/// Moves the ops that must wait for the tail's GEMM behind those that need not.
void Trip::orderMiddle() {
  if (llvm::any_of(middle, ordersMemory))
    return;
  SmallVector<Operation *> early;
  SetVector<Operation *> late;
  SmallVector<Access> lateAccesses = getAccesses(last);
  for (Operation *op : middle) {
    SmallVector<Access> accesses = getAccesses(op);
    if (mayConflict(accesses, lateAccesses) ||
        llvm::any_of(getInputs(op), [&](Value input) {
          return late.contains(input.getDefiningOp());
        })) {
      late.insert(op);
      llvm::append_range(lateAccesses, accesses);
    } else {
      early.push_back(op);
    }
  }
  for (Operation *op : late)
    op->moveBefore(tail.front());
  middle = early;
  llvm::append_range(middle, late);
}

GemmOp Trip::cloneTail(KernelBuilder &b, Value trip) const {
  IRMapping mapping;
  mapping.map(scf::ForOp(loop).getInductionVar(), trip);
  recomputeAll(b, getTailInputs().getArrayRef(), loop, mapping);
  for (Operation *op : tail)
    b.clone(*op, mapping);
  return cast<GemmOp>(mapping.lookup(last));
}

void Trip::rotate(bool takesTurns) {
  // The tail's fragments now pass from one trip to the next.
  for (Value input : getTailInputs())
    if (isFragmentTile(input)) {
      llvm::erase(head, input.getDefiningOp());
      llvm::erase(middle, input.getDefiningOp());
      input.getDefiningOp()->moveBefore(loop);
    }
  orderMiddle();

  KernelBuilder b(loop);
  Value start = loop.getLowerBound();
  Value limit = loop.getUpperBound();
  b.when(b.less(start, limit), [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), start);
    for (Operation *op : llvm::concat<Operation *>(head, middle))
      muteRemarks(b.clone(*op, mapping));
    loop.setLowerBound(b.add(start, b.number(1)));
    loop->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    cloneTail(b, b.sub(limit, b.number(1)));
  });

  b.setInsertionPointAfter(head.back());
  GemmOp delayed = cloneTail(b, b.sub(loop.getInductionVar(), b.number(1)));
  for (Operation *op : llvm::reverse(tail))
    op->erase();
  if (takesTurns)
    takeTurns(loop, first, delayed);
}

static void rotate(scf::ForOp loop, TargetAttr target) {
  std::optional<Trip> trip = Trip::find(loop);
  if (!trip)
    return;
  Location loc = trip->getLast().getLoc();
  if (std::optional<std::string> obstacle = trip->findObstacle())
    return reportMissed(
        loc, "gemm", "this GEMM does not overlap the next trip: " + *obstacle);
  reportChoice(loc, "gemm",
               "this GEMM is issued in the next trip, and overlaps the work "
               "between that trip's GEMMs");
  trip->rotate(target.hasFeature(feature::pingPong));
}

namespace {

struct RotateGemmsPass : tile::impl::RotateGemmsBase<RotateGemmsPass> {
  void runOnOperation() override {
    TargetAttr target = TargetAttr::lookup(getOperation());
    if (!target.hasFeature(feature::overlap))
      return markAllAnalysesPreserved();
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireSelected(kernel)))
        return signalPassFailure();
      for (scf::ForOp loop : collect<scf::ForOp>(kernel))
        rotate(loop, target);
    }
  }
};

} // namespace
