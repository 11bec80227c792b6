//===- StateMachine.cpp - Cut code at its suspensions ---------------------===//
//
// Before:            After:
//   A                  while (state > 0)
//   while (c)            if (state == 1) { A; state = 2 }
//     suspend            if (state == 2) state = c ? 3 : 4
//   B                    if (state == 3) state = -5
//                        if (state == 5) state = 2
//                        if (state == 4) { B; state = 0 }
//                      state = -state
//
// Only the branches and loops around a suspension come apart, into *segments*.
// These stand in the order of the text, so control falls from one to the next.
// An integer that another segment needs is computed again if it is pure, and
// any other value goes through the frame.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/StateMachine.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

class Cutter {
public:
  Cutter(scf::WhileOp loop, Frame &frame,
         function_ref<void(KernelBuilder &, SuspendOp)> onSuspend)
      : loop(loop), frame(frame), onSuspend(onSuspend), b(loop),
        state(loop.getAfterArguments().front()) {}

  void run(Block *body);

private:
  int32_t addState() { return ++lastState; }
  void begin(int32_t number);
  void end(Value next) { scf::YieldOp::create(b, next); }
  void jump(int32_t number) { end(b.i32(number)); }
  void branch(Value condition, int32_t then, int32_t otherwise) {
    end(arith::SelectOp::create(b, condition, b.i32(then), b.i32(otherwise)));
  }
  Value getSlot(Value value);
  /// Gives values to the arguments or results of an op that comes apart.
  void assign(ValueRange targets, ValueRange values);

  void cut(Block *block);
  void cut(scf::IfOp op);
  void cut(scf::ForOp op);
  void cut(scf::WhileOp op);

  Block *findSegment(Block *block) const;
  Value provide(Value value, Block *segment);

  scf::WhileOp loop;
  Frame &frame;
  function_ref<void(KernelBuilder &, SuspendOp)> onSuspend;
  KernelBuilder b;
  /// The state after the segments that are built so far.
  Value state;
  int32_t lastState = startState;
  /// Each segment, and the op before which it gets values from the others.
  DenseMap<Block *, Operation *> segments;
  DenseMap<Value, Value> slots;
  DenseSet<Value> assigned;
  DenseMap<std::pair<Value, Block *>, Value> provided;
};

} // namespace

void Cutter::begin(int32_t number) {
  b.setInsertionPointToEnd(loop.getAfterBody());
  auto segment = scf::IfOp::create(b, b.getI32Type(),
                                   b.equal(state, b.number(number)), true);
  b.setInsertionPointToEnd(segment.elseBlock());
  end(state);
  state = b.named(segment.getResult(0), "state");
  b.setInsertionPointToEnd(segment.thenBlock());
  segments[segment.thenBlock()] = b.i32(number).getDefiningOp();
}

Value Cutter::getSlot(Value value) {
  Value &slot = slots[value];
  if (!slot) {
    KernelBuilder before(loop);
    StringRef name = getName(value);
    slot = frame.allocate(before, value.getType(),
                          name.empty() ? Twine("saved") : "saved_" + name);
  }
  return slot;
}

void Cutter::assign(ValueRange targets, ValueRange values) {
  for (auto [target, value] : llvm::zip(targets, values)) {
    assigned.insert(target);
    frame.store(b, value, getSlot(target));
  }
}

void Cutter::cut(scf::IfOp op) {
  int32_t then = addState(), after = addState();
  int32_t otherwise = op.elseBlock() ? addState() : after;
  branch(op.getCondition(), then, otherwise);
  for (auto [arm, number] :
       {std::pair(op.thenBlock(), then), {op.elseBlock(), otherwise}}) {
    if (!arm)
      continue;
    begin(number);
    cut(arm);
    assign(op.getResults(), arm->getTerminator()->getOperands());
    jump(after);
  }
  begin(after);
}

void Cutter::cut(scf::ForOp op) {
  int32_t body = addState(), after = addState();
  auto startTrip = [&](Value counter, ValueRange carried) {
    assign(op.getInductionVar(), counter);
    assign(op.getRegionIterArgs(), carried);
    assign(op.getResults(), carried);
    branch(arith::CmpIOp::create(b,
                                 op.getUnsignedCmp()
                                     ? arith::CmpIPredicate::ult
                                     : arith::CmpIPredicate::slt,
                                 counter, op.getUpperBound()),
           body, after);
  };
  startTrip(op.getLowerBound(), op.getInitArgs());
  begin(body);
  cut(op.getBody());
  startTrip(arith::AddIOp::create(b, op.getInductionVar(), op.getStep()),
            op.getYieldedValues());
  begin(after);
}

void Cutter::cut(scf::WhileOp op) {
  int32_t test = addState(), body = addState(), after = addState();
  assign(op.getBeforeArguments(), op.getInits());
  jump(test);
  begin(test);
  cut(op.getBeforeBody());
  assign(op.getAfterArguments(), op.getConditionOp().getArgs());
  assign(op.getResults(), op.getConditionOp().getArgs());
  branch(op.getConditionOp().getCondition(), body, after);
  begin(body);
  cut(op.getAfterBody());
  assign(op.getBeforeArguments(), op.getYieldOp().getResults());
  jump(test);
  begin(after);
}

void Cutter::cut(Block *block) {
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      return;
    if (!contains(&op, llvm::IsaPred<SuspendOp>)) {
      op.moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
      continue;
    }
    b.setLoc(withoutName(op.getLoc()));
    if (auto suspend = dyn_cast<SuspendOp>(op)) {
      onSuspend(b, suspend);
      int32_t resumed = addState();
      jump(-resumed);
      begin(resumed);
    } else if (auto choice = dyn_cast<scf::IfOp>(op)) {
      cut(choice);
    } else if (auto counted = dyn_cast<scf::ForOp>(op)) {
      cut(counted);
    } else {
      cut(cast<scf::WhileOp>(op));
    }
  }
}

Block *Cutter::findSegment(Block *block) const {
  while (block && !segments.contains(block))
    block = block->getParentOp() ? block->getParentOp()->getBlock() : nullptr;
  return block;
}

/// A slot holds the value that dominance promises: nothing is stored in it
/// again unless control passes the definition again. A segment assigns only at
/// its end, so loading at its start is early enough.
Value Cutter::provide(Value value, Block *segment) {
  Block *home = findSegment(value.getParentBlock());
  if (!assigned.contains(value) && (!home || home == segment))
    return value;
  Operation *op = value.getDefiningOp();
  if (isa_and_present<AllocOp>(op)) {
    op->moveBefore(loop);
    return value;
  }
  if (Value known = provided.lookup({value, segment}))
    return known;

  KernelBuilder at(segments.at(segment));
  Value result;
  if (!assigned.contains(value) && isPlainComputation(op) &&
      (op->getNumOperands() == 0 || !isa<FloatType>(value.getType()))) {
    IRMapping operands;
    for (Value operand : op->getOperands())
      operands.map(operand, provide(operand, segment));
    result = at.clone(*op, operands)
                 ->getResult(cast<OpResult>(value).getResultNumber());
  } else {
    if (!slots.contains(value)) {
      KernelBuilder saver(op);
      saver.setInsertionPointAfter(op);
      frame.store(saver, value, getSlot(value));
    }
    result = at.named(frame.load(at, value.getType(), getSlot(value)),
                      getName(value));
  }
  return provided[{value, segment}] = result;
}

void Cutter::run(Block *body) {
  begin(startState);
  cut(body);
  jump(endState);
  b.setInsertionPointToEnd(loop.getAfterBody());
  end(state);

  // Every use is redirected at the end, since `provide` follows the old ones.
  SmallVector<std::pair<OpOperand *, Value>> uses;
  for (Operation *op : collect<Operation *>(loop))
    if (Block *segment = findSegment(op->getBlock()))
      for (OpOperand &use : op->getOpOperands())
        uses.emplace_back(&use, provide(use.get(), segment));
  for (auto [use, value] : uses)
    use->set(value);
  // What is left are the shells of the ops that came apart.
  body->dropAllDefinedValueUses();
  body->clear();
}

Value tile::buildResumption(
    KernelBuilder &b, Block *body, Value state, Frame &frame,
    function_ref<void(KernelBuilder &, SuspendOp)> onSuspend) {
  auto loop = scf::WhileOp::create(b, b.getI32Type(), state);
  Location name = withName(b.getLoc(), "state");
  Value current = b.createBlock(&loop.getBefore(), {}, b.getI32Type(), name)
                      ->getArgument(0);
  scf::ConditionOp::create(b, b.less(b.number(0), current), current);
  b.createBlock(&loop.getAfter(), {}, b.getI32Type(), name);
  Cutter(loop, frame, onSuspend).run(body);
  b.setInsertionPointAfter(loop);
  return b.sub(b.number(0), loop.getResult(0));
}
