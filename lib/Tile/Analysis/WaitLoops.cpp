//===- WaitLoops.cpp - Loops that poll a flag -----------------------------===//

#include "Tile/Analysis/WaitLoops.h"
#include "Tile/IR/Walk.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

ExitSlice::ExitSlice(scf::WhileOp loop) {
  SmallVector<Access> accesses = getAccesses(loop);
  auto add = [&](Operation *op) {
    if (loop->isProperAncestor(op))
      ops.insert(op);
  };
  auto addTerminators = [&](Operation *op) {
    for (Region &region : op->getRegions())
      if (!region.empty() && region.front().mightHaveTerminator())
        add(region.front().getTerminator());
  };
  addTerminators(loop);
  for (size_t next = 0; next < ops.size(); ++next) {
    Operation *op = ops[next];
    add(op->getParentOp());
    for (Value operand : op->getOperands())
      add(operand.getDefiningOp() ? operand.getDefiningOp()
                                  : operand.getParentBlock()->getParentOp());
    addTerminators(op);
    if (op->getNumRegions() != 0)
      continue;
    for (const Access &read : getAccesses(op))
      if (read.reads && state.insert(read.storage))
        for (const Access &write : accesses)
          if (write.writes && write.storage == read.storage)
            add(write.op);
  }
}

bool tile::isAtomicLoad(Operation *op) {
  auto atomic = dyn_cast<AtomicOp>(op);
  if (!atomic)
    return false;
  APFloat number(0.0);
  switch (atomic.getCombiner()) {
  case Combiner::Add:
  case Combiner::Or:
  case Combiner::Xor:
    return matchPattern(atomic.getValue(), m_Zero()) ||
           matchPattern(atomic.getValue(), m_AnyZeroFloat());
  case Combiner::Max:
  case Combiner::Min:
    return matchPattern(atomic.getValue(), m_ConstantFloat(&number)) &&
           number.isNaN();
  default:
    return false;
  }
}

bool tile::staysInBlock(KernelOp kernel, const Access &poll,
                        const Access &write) {
  IndexAnalysis analysis;
  return getScope(poll.storage) != Scope::Global ||
         llvm::all_of(kernel.getExtents(), isOneInteger) ||
         staysInIteration(analysis, poll, write, kernel);
}

static std::optional<int64_t> getIncrement(Operation *op) {
  auto update = dyn_cast<CombineOpInterface>(op);
  return update && update.getCombiner() == Combiner::Add
             ? getConstantIntValue(update.getValue())
             : std::nullopt;
}

Operation *tile::findUndo(Operation *poll) {
  auto loop = poll->getParentOfType<scf::WhileOp>();
  std::optional<int64_t> step = getIncrement(poll);
  if (!loop || step.value_or(0) == 0)
    return nullptr;
  auto taken = cast<AccessOpInterface>(poll);
  for (AccessOpInterface other : collect<AccessOpInterface>(loop))
    if (getIncrement(other) == -*step &&
        other.getBuffer() == taken.getBuffer() &&
        llvm::equal(other.getIndices(), taken.getIndices()))
      return other;
  return nullptr;
}

/// Counting up gives a new value each time, as when a loop draws work from a
/// queue, so that is no poll unless it is taken back.
static bool isPoll(Operation *op) {
  auto atomic = dyn_cast<AtomicOp>(op);
  return atomic && !atomic.use_empty() &&
         getScope(atomic.getBuffer()) != Scope::Local &&
         (atomic.getCombiner() != Combiner::Add ||
          getConstantIntValue(atomic.getValue()).value_or(0) <= 0 ||
          findUndo(op));
}

/// Whether `loop` ends by itself once a variable that each trip advances has
/// reached a bound, as a `for` with a `break` does.
static bool isBounded(scf::WhileOp loop) {
  Value condition = loop.getConditionOp().getCondition();
  while (auto branch = condition.getDefiningOp<scf::IfOp>()) {
    unsigned result = cast<OpResult>(condition).getResultNumber();
    if (!matchPattern(branch.elseYield().getOperand(result), m_Zero()))
      return false;
    condition = branch.thenYield().getOperand(result);
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  auto count = test ? test.getLhs().getDefiningOp<LoadOp>() : nullptr;
  if (!count || test.getPredicate() != arith::CmpIPredicate::slt ||
      !isDefinedOutside(test.getRhs(), loop) || !count.getIndices().empty() ||
      getScope(count.getBuffer()) != Scope::Local)
    return false;
  auto writes =
      llvm::filter_to_vector(getAccesses(loop), [&](const Access &access) {
        return access.writes && access.storage == count.getBuffer();
      });
  auto advance = writes.size() == 1 ? dyn_cast<StoreOp>(writes[0].op) : nullptr;
  auto sum = advance && advance->getParentOp() == loop
                 ? advance.getValue().getDefiningOp<arith::AddIOp>()
                 : nullptr;
  auto old = sum ? sum.getLhs().getDefiningOp<LoadOp>() : nullptr;
  return old && old.getBuffer() == count.getBuffer() &&
         isDefinedOutside(sum.getRhs(), loop);
}

/// Whether the loop's end depends on what `op` reads. The slice also has the
/// atomics that merely write what the loop tests.
static bool decidesExit(Operation *op, const ExitSlice &slice) {
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return slice.ops.contains(user);
  });
}

/// Whether `poll` may go on to another element in each trip of `loop`.
static bool movesOn(AtomicOp poll, scf::WhileOp loop) {
  SmallVector<Access> accesses = getAccesses(loop);
  auto changes = [&](Value input) {
    if (auto carried = dyn_cast<BlockArgument>(input))
      if (carried.getOwner()->getParentOp() == loop)
        return true;
    return llvm::any_of(accesses, [&](const Access &access) {
      return access.writes && access.storage == input;
    });
  };
  return !walkInputs(poll.getIndices(), [&](Value input) {
    if (changes(input))
      return WalkResult::interrupt();
    return isDefinedOutside(input, loop) ? WalkResult::skip()
                                         : WalkResult::advance();
  });
}

/// Whether `write` is an atomic store, as one that frees a slot is.
static bool overwrites(const Access &write) {
  auto update = dyn_cast<CombineOpInterface>(write.op);
  return update && update.getCombiner() == Combiner::Exchange;
}

/// Whether `write` may change the flag that `poll` reads. An address may lead
/// to any flag, but only an atomic there is taken for a signal.
static bool mayAnswer(const Access &write, const Access &poll) {
  return write.storage == poll.storage ||
         (write.isAtomic() && mayOverlapFreely(write.storage, poll.storage));
}

SmallVector<WaitLoop, 0> tile::findWaitLoops(KernelOp kernel) {
  SmallVector<WaitLoop, 0> found;
  SmallVector<scf::WhileOp> loops = collect<scf::WhileOp>(kernel);
  llvm::erase_if(loops,
                 [](scf::WhileOp loop) { return !contains(loop, isPoll); });
  if (loops.empty())
    return found;
  SmallVector<Access> writes = getAccesses(kernel);
  llvm::erase_if(writes, [](const Access &access) {
    return !access.writes || isAtomicLoad(access.op);
  });
  IndexAnalysis analysis;
  auto isLaunchConstant = [&](Value atom) {
    return isDefinedOutside(atom, kernel);
  };
  for (scf::WhileOp loop : loops) {
    WaitLoop wait{loop, ExitSlice(loop), {}};
    for (Operation *op : llvm::make_filter_range(wait.slice.ops, isPoll)) {
      // A bounded loop that changes what it reads, as when it probes a hash
      // table, needs no other thread.
      if (!decidesExit(op, wait.slice) ||
          (!isAtomicLoad(op) && isBounded(loop)))
        continue;
      Access poll = getAccesses(op).front();
      // An unbounded probe waits only if a slot can be given back.
      bool isProbe = !isAtomicLoad(op) && !findUndo(op) &&
                     movesOn(cast<AtomicOp>(op), loop);
      for (const Access &write : writes)
        if (mayAnswer(write, poll) && (!isProbe || overwrites(write)) &&
            !areDisjoint(analysis, poll, write, isLaunchConstant))
          wait.signals.emplace_back(poll, write);
    }
    if (!wait.signals.empty())
      found.push_back(std::move(wait));
  }
  return found;
}
