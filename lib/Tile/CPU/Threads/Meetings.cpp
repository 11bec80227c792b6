//===- Meetings.cpp - Barriers that threads reach by different paths ------===//
//
// Lockstep runs one arm of a branch after the other, so arms that wait for each
// other are first woven into one:
//
//   if (c) { a; wait; b }      if (c) a;  if (!c) x;
//   else   { x; wait; y }      wait;
//                              if (c) b;  if (!c) y;
//
// Loops with the same bounds are woven trip by trip.
//
//===----------------------------------------------------------------------===//

#include "Threads/ThreadPreparation.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// What is left of the code that one group of threads runs.
struct Role {
  Block *block;
  /// Each branch on the way to it, and whether its first arm is taken.
  SmallVector<std::pair<Value, bool>> path;
  llvm::BitVector threads;

  Operation *next() const { return &block->front(); }
};

class Weaver {
public:
  explicit Weaver(KernelOp kernel);
  LogicalResult run();

private:
  bool waits(Operation *op) const {
    return contains(op,
                    [&](Operation *inner) { return meetings.contains(inner); });
  }
  bool addRoles(scf::IfOp branch, const Role &outer, SmallVector<Role> &roles);
  std::optional<bool> weaveFrom(scf::IfOp first, BarrierOp barrier);
  bool weave(KernelBuilder &b, ArrayRef<Role> roles);
  bool meet(KernelBuilder &b, ArrayRef<Role> roles, BarrierOp barrier);
  bool joinLoops(KernelBuilder &b, ArrayRef<Role> roles, scf::ForOp loop);

  /// The barriers that need threads from elsewhere.
  SetVector<Operation *> meetings;
};

} // namespace

/// The threads that may reach `op`. Nothing if that cannot be told.
static std::optional<llvm::BitVector> getPresentThreads(Operation *op) {
  std::optional<llvm::BitVector> threads = getAbsentThreads(op);
  if (threads)
    threads->flip();
  return threads;
}

/// Whether `count` threads reach `op` whenever any does. It needs only the
/// conditions in which threads differ, so the others may depend on data.
static bool alwaysGathers(Operation *op, unsigned count,
                          const Uniformity &uniformity) {
  SmallVector<std::pair<Value, bool>> path;
  for (; uniformity.isDivergent(op->getBlock()); op = op->getParentOp()) {
    Operation *outer = op->getParentOp();
    bool varies = isa<scf::WhileOp>(outer) ||
                  llvm::any_of(outer->getOperands(), [&](Value operand) {
                    return uniformity.isVarying(operand);
                  });
    if (!varies)
      continue;
    auto branch = dyn_cast<scf::IfOp>(outer);
    if (!branch)
      return false;
    path.emplace_back(branch.getCondition(),
                      op->getBlock() == branch.thenBlock());
  }
  auto arrives = [&](int64_t thread) {
    Evaluator sample;
    sample.setThread(thread);
    return llvm::all_of(path, [&](std::pair<Value, bool> step) {
      std::optional<SymbolicInt> test = sample.evaluate(step.first);
      return test && test->isConstant() && (test->offset != 0) == step.second;
    });
  };
  int64_t threads = op->getParentOfType<KernelOp>().getThreadCount();
  return llvm::count_if(llvm::seq(threads), arrives) >= count;
}

Weaver::Weaver(KernelOp kernel) {
  Uniformity uniformity(kernel);
  SmallVector<BarrierOp> barriers = collect<BarrierOp>(kernel);
  for (BarrierOp barrier : barriers) {
    auto isElsewhere = [&](BarrierOp other) {
      return other.getId() == barrier.getId() &&
             other->getBlock() != barrier->getBlock();
    };
    if (!barrier.getThreads() || !uniformity.isDivergent(barrier->getBlock()) ||
        llvm::none_of(barriers, isElsewhere))
      continue;
    std::optional<llvm::BitVector> present = getPresentThreads(barrier);
    if (present ? present->count() < *barrier.getThreads()
                : !alwaysGathers(barrier, *barrier.getThreads(), uniformity))
      meetings.insert(barrier);
  }
}

/// Whether `op` may run in threads that would have skipped it.
static bool isHarmless(Operation *op) {
  return isa<AllocOp>(op) || isPlainComputation(op);
}

static void emitGuarded(KernelBuilder &b, Operation *op, const Role &role) {
  if (isHarmless(op))
    return op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  Value condition;
  for (auto [test, isTaken] : role.path)
    condition = b.both(condition, isTaken ? test : b.negate(test));
  auto branch = scf::IfOp::create(b, op->getResultTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  op->replaceAllUsesWith(branch);
  op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, op->getResults());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(
      b, llvm::map_to_vector(op->getResultTypes(),
                             [&](Type type) { return b.constant(type, 0); }));
}

static bool isSame(Value lhs, Value rhs) {
  Operation *first = lhs.getDefiningOp();
  Operation *second = rhs.getDefiningOp();
  return lhs == rhs ||
         (first && second && first->getNumResults() == 1 &&
          isPlainComputation(first) &&
          OperationEquivalence::isEquivalentTo(
              first, second,
              [](Value a, Value b) { return success(isSame(a, b)); }, nullptr,
              OperationEquivalence::IgnoreLocations));
}

bool Weaver::meet(KernelBuilder &b, ArrayRef<Role> roles, BarrierOp barrier) {
  SmallVector<BarrierOp> arrivals;
  unsigned threads = 0;
  for (const Role &role : roles)
    if (auto other = dyn_cast<BarrierOp>(role.next());
        other && other.getId() == barrier.getId()) {
      arrivals.push_back(other);
      threads += role.threads.count();
    }
  if (threads != *barrier.getThreads())
    return false;
  for (BarrierOp arrival : arrivals) {
    meetings.remove(arrival);
    arrival.erase();
  }
  b.barrier();
  return true;
}

bool Weaver::joinLoops(KernelBuilder &b, ArrayRef<Role> roles,
                       scf::ForOp loop) {
  SmallVector<Role> bodies;
  for (const Role &role : roles)
    if (auto other = dyn_cast<scf::ForOp>(role.next());
        other && other.getNumResults() == 0 &&
        llvm::equal(other->getOperands(), loop->getOperands(), isSame))
      bodies.push_back({other.getBody(), role.path, role.threads});
  if (bodies.size() < 2)
    return false;
  auto joined = scf::ForOp::create(b, loop.getLowerBound(),
                                   loop.getUpperBound(), loop.getStep());
  joined.getInductionVar().setLoc(loop.getInductionVar().getLoc());
  for (const Role &body : bodies)
    body.block->getArgument(0).replaceAllUsesWith(joined.getInductionVar());
  KernelBuilder inside(joined.getBody()->getTerminator());
  if (!weave(inside, bodies))
    return false;
  for (const Role &body : bodies)
    body.block->getParentOp()->erase();
  return true;
}

/// Moves the roles' code to `b`, each as far as the others let it go.
bool Weaver::weave(KernelBuilder &b, ArrayRef<Role> roles) {
  auto isDone = [](const Role &role) { return isa<scf::YieldOp>(role.next()); };
  auto passesBarrier = [&](const Role &role) {
    auto barrier = dyn_cast<BarrierOp>(role.next());
    return barrier && meet(b, roles, barrier);
  };
  while (true) {
    for (const Role &role : roles)
      while (!isDone(role) && !waits(role.next()))
        emitGuarded(b, role.next(), role);
    if (llvm::all_of(roles, isDone))
      return true;
    if (llvm::any_of(roles, passesBarrier))
      continue;
    const Role *looping = llvm::find_if(
        roles, [](const Role &role) { return isa<scf::ForOp>(role.next()); });
    if (looping == roles.end() ||
        !joinLoops(b, roles, cast<scf::ForOp>(looping->next())))
      return false;
  }
}

/// Adds the arms of `branch`, if no thread of theirs has a role already.
bool Weaver::addRoles(scf::IfOp branch, const Role &outer,
                      SmallVector<Role> &roles) {
  if (branch.getNumResults() != 0)
    return false;
  for (Region &arm : branch->getRegions()) {
    if (arm.empty() || arm.front().without_terminator().empty())
      continue;
    Role role{&arm.front(), outer.path, {}};
    role.path.emplace_back(branch.getCondition(), arm.getRegionNumber() == 0);

    // An arm that only branches again is an `elif`.
    Operation *last = arm.front().getTerminator()->getPrevNode();
    auto tests = llvm::make_range(arm.front().begin(), last->getIterator());
    if (isa<scf::IfOp>(last) && waits(last) &&
        llvm::all_of(llvm::make_pointer_range(tests), isHarmless)) {
      if (!addRoles(cast<scf::IfOp>(last), role, roles))
        return false;
      continue;
    }
    std::optional<llvm::BitVector> threads = getPresentThreads(last);
    if (!threads || llvm::any_of(roles, [&](const Role &other) {
          return other.threads.anyCommon(*threads);
        }))
      return false;
    role.threads = *threads;
    roles.push_back(role);
  }
  return true;
}

/// Moves the tests of each `elif` in `branch` to before `first`.
static void hoistTests(Operation *branch, ArrayRef<Role> roles,
                       Operation *first) {
  for (Region &arm : branch->getRegions()) {
    if (arm.empty() || llvm::any_of(roles, [&](const Role &role) {
          return role.block == &arm.front();
        }))
      continue;
    for (Operation &op :
         llvm::make_early_inc_range(arm.front().without_terminator()))
      isHarmless(&op) ? op.moveBefore(first) : hoistTests(&op, roles, first);
  }
}

/// Weaves `first` and the branches right after it. Nothing if they lack threads
/// that `barrier` needs; otherwise whether their barriers matched.
std::optional<bool> Weaver::weaveFrom(scf::IfOp first, BarrierOp barrier) {
  SmallVector<Role> roles;
  SmallVector<Operation *> woven;
  for (Operation *op = first; op; op = op->getNextNode()) {
    auto branch = dyn_cast<scf::IfOp>(op);
    if (SmallVector<Role> more = roles;
        branch && waits(branch) && addRoles(branch, {}, more))
      roles = more;
    else if (!isHarmless(op) && (!isa<BarrierOp>(op) || waits(op)))
      break;
    woven.push_back(op);
  }
  unsigned threads = 0;
  for (const Role &role : roles)
    threads += role.threads.count();
  if (threads < *barrier.getThreads())
    return std::nullopt;

  for (Operation *op : woven)
    isHarmless(op) ? op->moveBefore(first) : hoistTests(op, roles, first);
  // These two stand in for the barriers that lay between the branches.
  KernelBuilder b(first);
  b.barrier();
  if (!weave(b, roles))
    return false;
  b.barrier();
  for (Operation *op : woven)
    if (isa<scf::IfOp, BarrierOp>(op))
      op->erase();
  return true;
}

LogicalResult Weaver::run() {
  while (!meetings.empty()) {
    auto barrier = cast<BarrierOp>(meetings.front());
    Location loc = barrier.getLoc();
    std::optional<bool> isWoven;
    auto branch = barrier->getParentOfType<scf::IfOp>();
    while (branch && !(isWoven = weaveFrom(branch, barrier)))
      branch = branch->getParentOfType<scf::IfOp>();
    if (isWoven != true)
      return emitError(loc, "on a CPU, threads that meet at a barrier from "
                            "different branches must pass their barriers "
                            "unconditionally, and in loops of the same bounds");
  }
  return success();
}

LogicalResult tile::weaveMeetings(KernelOp kernel) {
  return Weaver(kernel).run();
}
