//===- Signals.cpp - Where a block's threads wait for each other ----------===//
//
// 1. Link each wait loop to the later writes of its flag by other threads, and
//    each wait at a memory barrier to the other threads' arrivals there. Link
//    the ops that signal in other ways that cannot be counted.
// 2. Cut each block's statements wherever no link crosses, and the barriers on
//    both sides of the cut can complete among themselves.
// 3. What is left uncut is a handoff, unless it is one op whose regions can
//    each be cut on their own.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Signals.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

bool Handoff::contains(Operation *op) const {
  Operation *peer = first->getBlock()->findAncestorOpInBlock(*op);
  return peer && !peer->isBeforeInBlock(first) && !last->isBeforeInBlock(peer);
}

/// The innermost op around both.
static Operation *findCommonParent(Operation *lhs, Operation *rhs) {
  Operation *parent = lhs->getParentOp();
  while (!parent->isProperAncestor(rhs))
    parent = parent->getParentOp();
  return parent;
}

/// The op around `op` that stands directly in `parent`.
static Operation *findChild(Operation *parent, Operation *op) {
  while (op->getParentOp() != parent)
    op = op->getParentOp();
  return op;
}

bool tile::comesFirst(Operation *lhs, Operation *rhs) {
  Operation *parent = findCommonParent(lhs, rhs);
  lhs = findChild(parent, lhs);
  rhs = findChild(parent, rhs);
  return lhs->getBlock() == rhs->getBlock()
             ? lhs->isBeforeInBlock(rhs)
             : lhs->getParentRegion()->getRegionNumber() <
                   rhs->getParentRegion()->getRegionNumber();
}

bool tile::isRoleOfItsOwn(Operation *statement) {
  return signalsOthers(statement) &&
         llvm::any_of(getAccesses(statement), [](const Access &access) {
           return !access.isAtomic() &&
                  getScope(access.storage) != Scope::Local;
         });
}

/// Whether a statement between those of `first` and `last` passes `predicate`.
static bool anyBetween(Operation *first, Operation *last,
                       function_ref<bool(Operation *)> predicate) {
  Operation *parent = findCommonParent(first, last);
  first = findChild(parent, first);
  last = findChild(parent, last);
  return first->getBlock() == last->getBlock() &&
         std::any_of(++first->getIterator(), last->getIterator(),
                     [&](Operation &op) { return predicate(&op); });
}

/// Whether some warp has a thread of `lhs`, and a different one of `rhs`.
static bool meetInWarp(const ThreadSet &lhs, const ThreadSet &rhs) {
  return llvm::any_of(lhs.set_bits(), [&](unsigned thread) {
    unsigned first = thread / warpSize * warpSize;
    unsigned end = std::min<unsigned>(first + warpSize, rhs.size());
    return rhs.find_first_in(first, thread) >= 0 ||
           rhs.find_first_in(thread + 1, end) >= 0;
  });
}

static ThreadSet subtract(ThreadSet lhs, const ThreadSet &rhs) {
  return lhs.reset(rhs);
}

/// Whether it is known only at run time which threads go from the op around
/// `block` into it.
bool Signals::isUncertain(Block *block) {
  Operation *owner = block->getParentOp();
  if (owner == kernel || !partitions->diverges(owner))
    return false;
  return !isa<scf::IfOp>(owner) ||
         llvm::any_of(sets.get(block).rest, [&](const Test &test) {
           return partitions->getUniformity().isVarying(test.condition);
         });
}

/// The same for the innermost choice of threads around `op`.
bool Signals::isUncertain(Operation *op) {
  Block *block = partitions->getUniformity().findDivergence(op);
  return block && isUncertain(block);
}

/// A collective op is done by a whole partition, if any of it gets there.
const ThreadSet &Signals::getActors(Operation *op) {
  if (!op->hasTrait<Collective>() && !op->getParentOfType<ParallelOp>())
    return sets.getThreads(op);
  auto partition = op->getParentOfType<PartitionOp>();
  return sets.get(partition ? partition.getBody() : kernel.getBody()).threads;
}

//===----------------------------------------------------------------------===//
// Links
//===----------------------------------------------------------------------===//

/// Whether threads that wait together may be let through one by one.
static bool admitsInTurn(const WaitLoop &wait, const Uniformity &uniformity) {
  SmallVector<Access> accesses = getAccesses(wait.loop);
  auto isOwnValue = [&](Value value) {
    return isDefinedOutside(value, wait.loop) && uniformity.isVarying(value) &&
           llvm::none_of(accesses, [&](const Access &access) {
             return access.writes && access.storage == value;
           });
  };
  return llvm::any_of(wait.signals,
                      [](const std::pair<Access, Access> &signal) {
                        return !isAtomicLoad(signal.first.op);
                      }) ||
         llvm::any_of(wait.slice.ops, [&](Operation *op) {
           return isa<ThreadIdOp>(op) ||
                  llvm::any_of(op->getOperands(), isOwnValue);
         });
}

/// Whether `poll` takes what it waits for. Nothing else changes a flag only to
/// read it, except a minimum or a maximum that stands in for a load.
static bool takesLock(Operation *poll) {
  Combiner combiner = cast<AtomicOp>(poll).getCombiner();
  return !isAtomicLoad(poll) && combiner != Combiner::Min &&
         combiner != Combiner::Max;
}

/// Whether the statements from that of `first` to that of `last` are per-thread
/// code that shares nothing but tensors.
static bool usesOnlyTensors(Operation *first, Operation *last) {
  auto usesTiles = [](Operation *op) {
    return contains(op, [](Operation *inner) {
      return inner->hasTrait<Collective>() || isBlockBarrier(inner) ||
             (inner->getNumRegions() == 0 &&
              llvm::any_of(getAccesses(inner), [](const Access &access) {
                return getScope(access.storage) != Scope::Global &&
                       getScope(access.storage) != Scope::Local;
              }));
    });
  };
  Operation *parent = findCommonParent(first, last);
  return !usesTiles(findChild(parent, first)) &&
         !usesTiles(findChild(parent, last)) &&
         !anyBetween(first, last, usesTiles);
}

static bool isInLoop(Operation *op) {
  return isa<LoopLikeOpInterface>(op) ||
         op->getParentOfType<LoopLikeOpInterface>();
}

void Signals::addLinks(const WaitLoop &wait) {
  const Uniformity &uniformity = partitions->getUniformity();
  Operation *loop = wait.loop;
  const ThreadSet &waiters = getActors(loop);
  IndexAnalysis analysis;
  // Beside atomics, a plain store only sets the flag up.
  bool hasAtomics =
      llvm::any_of(wait.signals, [](const std::pair<Access, Access> &signal) {
        return signal.second.isAtomic();
      });
  for (const auto &[poll, write] : wait.signals) {
    Operation *signal = write.op;
    auto isShared = [&](Value atom) {
      return !uniformity.isVarying(atom) && isDefinedOutside(atom, loop) &&
             atom.getParentRegion()->isAncestor(signal->getParentRegion());
    };
    if (loop->isAncestor(signal) || write.isAtomic() != hasAtomics)
      continue;
    const ThreadSet &senders = getActors(signal);
    ThreadSet others = subtract(senders, waiters);
    bool repeats = isInLoop(findCommonParent(loop, signal));
    if (areDisjoint(analysis, poll, write, isShared)) {
      // Only another trip, or another block, can answer.
      maySkew |= repeats && others.any() && staysInBlock(kernel, poll, write);
      continue;
    }

    Block *role = uniformity.findDivergence(loop);
    bool mayBeOthers = waiters.count() > 1 && isUncertain(loop) &&
                       !role->findAncestorOpInBlock(*signal);
    // A flag that the same threads wait for and set is meant for other blocks,
    // if they can see it. But a lock is not, nor are the flags of threads that
    // hand each other elements of tensors, as in a triangular solve.
    bool takesTurns = waiters.count() > 1 && waiters.anyCommon(senders) &&
                      admitsInTurn(wait, uniformity);
    bool passesTensors = comesFirst(loop, signal) &&
                         !(mayBeOthers && isUncertain(signal)) &&
                         usesOnlyTensors(loop, signal);
    bool isContended =
        takesTurns &&
        (passesTensors || (!mayBeOthers && (staysInBlock(kernel, poll, write) ||
                                            takesLock(poll.op))));
    if (others.none() && !mayBeOthers && !isContended) {
      // Even so, one of the block's own threads may be the one to answer.
      if (takesTurns && comesFirst(loop, signal) &&
          !anyBetween(loop, signal, isBlockBarrier)) {
        maySkew = true;
        waitsForLane |= meetInWarp(waiters, senders);
      }
      continue;
    }

    polls.insert(poll.op);
    releases.insert(signal);
    if (!comesFirst(loop, signal)) {
      maySkew |= repeats;
      continue;
    }
    // All threads come to what lies between, so the wait is over by then.
    if (anyBetween(loop, signal, isBlockBarrier))
      continue;
    waitsForLane |=
        meetInWarp(waiters, others) ||
        ((isContended || mayBeOthers) && meetInWarp(waiters, senders));
    maySkew = true;
    // The same is likely of a collective op, unless nothing else can answer.
    bool isOnlyAnswer =
        !repeats && getScope(poll.storage) != Scope::Global &&
        llvm::none_of(llvm::make_second_range(wait.signals),
                      [&](const Access &other) {
                        return other.isAtomic() && other.op != signal;
                      });
    if (isOnlyAnswer || !anyBetween(loop, signal, [](Operation *op) {
          return op->hasTrait<Collective>();
        }))
      links.push_back(
          {loop, signal, isContended,
           !isContended && !repeats && staysInBlock(kernel, poll, write)});
  }
}

/// What `op` shares with the ops that it may meet: the id of a `tile.barrier`,
/// or a tile of memory barriers. Ops that have neither may all meet each other.
static std::pair<int64_t, Value> getChannel(Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  return {barrier ? static_cast<int64_t>(barrier.getId().value_or(0)) : -1,
          MBarrier::of(op).tile};
}

/// Whether two ops on one tile of memory barriers can run in the order of the
/// text, or have nothing to do with each other.
static bool areInStep(Operation *lhs, Operation *rhs, bool haveSameThreads) {
  return isa<PhaseWaitOp>(lhs) == isa<PhaseWaitOp>(rhs) ||
         !MBarrier::of(lhs).mayBe(MBarrier::of(rhs)) || haveSameThreads ||
         (comesFirst(lhs, rhs) ? anyBetween(lhs, rhs, isBlockBarrier)
                               : anyBetween(rhs, lhs, isBlockBarrier));
}

/// Whether the threads that come to `op` choose by their numbers which phase
/// they wait for.
static bool waitsForOwnPhase(Operation *op) {
  return isa<PhaseWaitOp>(op) &&
         !walkInputs(op->getOperands(), [](Value input) {
           if (input.getDefiningOp<ThreadIdOp>())
             return WalkResult::interrupt();
           return input.getDefiningOp() && isArithOp(input.getDefiningOp())
                      ? WalkResult::advance()
                      : WalkResult::skip();
         });
}

void Signals::addLinks(Operation *barrier) {
  bool isCountable = isa<BarrierOp>(barrier) && !isUncertain(barrier);
  // Two warps may come to even one such barrier on different trips.
  maySkew |= !isCountable;
  for (Operation *other : barriers) {
    if (getChannel(other) != getChannel(barrier))
      continue;
    const ThreadSet &own = sets.getThreads(barrier);
    const ThreadSet &theirs = sets.getThreads(other);
    // Such threads may let each other through one by one.
    if (isa<PhaseArriveOp>(other) && own.anyCommon(theirs) &&
        comesFirst(barrier, other) && waitsForOwnPhase(barrier) &&
        !anyBetween(barrier, other, isBlockBarrier))
      links.push_back({barrier, other, /*isContended=*/true});
    if (other->getBlock() == barrier->getBlock())
      continue;
    if (MBarrier::of(barrier) &&
        areInStep(barrier, other,
                  own == theirs && !isUncertain(barrier) &&
                      !isUncertain(other)))
      continue;
    // Lanes of one warp that come by different paths arrive as one.
    bool splitsWarp = meetInWarp(subtract(own, theirs), subtract(theirs, own));
    waitsForLane |= splitsWarp;
    if (isCountable && !splitsWarp)
      continue;
    Link link = comesFirst(barrier, other) ? Link{barrier, other, false}
                                           : Link{other, barrier, false};
    link.isCertain = isa<PhaseWaitOp>(link.from) &&
                     !isInLoop(findCommonParent(barrier, other));
    links.push_back(link);
  }
}

//===----------------------------------------------------------------------===//
// Counting arrivals
//===----------------------------------------------------------------------===//

/// How often `thread` comes to `barrier` in the first run of the block `from`.
std::optional<int64_t> Signals::countArrivals(Operation *barrier,
                                              unsigned thread, Block *from) {
  constexpr int64_t mostArrivals = 1 << 30;
  int64_t count = 1;
  bool hasTest = false;
  for (Operation *op = barrier; op->getBlock() != from;
       op = op->getParentOp()) {
    Operation *owner = op->getParentOp();
    if (!isa<scf::IfOp, PartitionOp>(owner)) {
      // A test inside a loop may change from trip to trip.
      auto loop = dyn_cast<scf::ForOp>(owner);
      std::optional<int64_t> trips = loop ? getTripCount(loop) : std::nullopt;
      if (hasTest || !trips || *trips > mostArrivals ||
          count * *trips > mostArrivals)
        return std::nullopt;
      count *= *trips;
    }
    for (auto [condition, holds] : sets.get(op->getBlock()).rest) {
      Evaluator evaluator;
      evaluator.setThread(thread);
      std::optional<SymbolicInt> outcome = evaluator.evaluate(condition);
      if (!outcome || !outcome->isConstant())
        return std::nullopt;
      hasTest = true;
      if ((outcome->offset != 0) != holds)
        count = 0;
    }
  }
  return count;
}

/// False if the barriers under `ops`, which are in `from`, provably need an
/// arrival from elsewhere.
bool Signals::canComplete(ArrayRef<Operation *> ops, Block *from) {
  struct Tally {
    int64_t needed = 1;
    bool isExact = true;
    /// The arrivals of each warp that may come.
    llvm::SmallDenseMap<unsigned, int64_t> warps;
  };
  llvm::SmallDenseMap<int64_t, Tally> tallies;
  SmallPtrSet<Operation *, 8> statements(llvm::from_range, ops);
  for (Operation *op : barriers) {
    auto barrier = dyn_cast<BarrierOp>(op);
    if (!barrier || !statements.contains(from->findAncestorOpInBlock(*op)))
      continue;
    const ThreadSet &threads = sets.getThreads(op);
    if (threads.none())
      continue;
    Tally &tally = tallies[getChannel(op).first];
    int64_t needed = *barrier.getThreads() / warpSize;
    tally.isExact &= tally.warps.empty() || tally.needed == needed;
    tally.needed = needed;
    for (unsigned first = 0; first < threads.size(); first += warpSize) {
      unsigned end = std::min<unsigned>(first + warpSize, threads.size());
      int thread = threads.find_first_in(first, end);
      if (thread < 0)
        continue;
      std::optional<int64_t> count = countArrivals(op, thread, from);
      tally.isExact &= count && !waitsForLane;
      tally.warps[first] += count.value_or(0);
    }
  }
  return llvm::all_of(llvm::make_second_range(tallies), [](const Tally &tally) {
    int64_t total = 0, most = 0;
    for (int64_t count : llvm::make_second_range(tally.warps)) {
      total += count;
      most = std::max(most, count);
    }
    return tally.warps.size() >= tally.needed &&
           (!tally.isExact ||
            (total % tally.needed == 0 && most * tally.needed <= total));
  });
}

//===----------------------------------------------------------------------===//
// Handoffs
//===----------------------------------------------------------------------===//

/// Whether no signal passes from one region or trip of `op` to another.
bool Signals::isSelfContained(Operation *op) {
  if (op->getNumRegions() == 0)
    return canComplete(op, op->getBlock());
  for (const Link &link : links)
    if (findCommonParent(link.from, link.to) == op &&
        findChild(op, link.from)->getBlock() !=
            findChild(op, link.to)->getBlock())
      return false;
  return llvm::all_of(op->getRegions(), [&](Region &region) {
    return region.empty() ||
           canComplete(
               llvm::to_vector(llvm::make_pointer_range(region.front())),
               &region.front());
  });
}

void Signals::findHandoffs(Block *block) {
  SmallVector<Operation *> ops;
  for (Operation &op : *block)
    if (involved.contains(&op))
      ops.push_back(&op);
  auto crosses = [&](const Link &link, Operation *before) {
    Operation *from = block->findAncestorOpInBlock(*link.from);
    Operation *to = block->findAncestorOpInBlock(*link.to);
    return from && to && !before->isBeforeInBlock(from) &&
           before->isBeforeInBlock(to);
  };
  for (ArrayRef<Operation *> left = ops; !left.empty();) {
    size_t length = 1;
    while (length < left.size() &&
           (llvm::any_of(
                links,
                [&](const Link &link) {
                  return crosses(link, left[length - 1]);
                }) ||
            !canComplete(left.take_front(length), block) ||
            !canComplete(left.drop_front(length), block)))
      ++length;
    Handoff handoff{left.front(), left[length - 1]};
    left = left.drop_front(length);
    if (length == 1 && isSelfContained(handoff.first)) {
      for (Region &region : handoff.first->getRegions())
        for (Block &inner : region)
          findHandoffs(&inner);
      continue;
    }
    handoff.isContended = llvm::any_of(links, [&](const Link &link) {
      return link.isContended && handoff.contains(link.from);
    });
    handoffs.push_back(handoff);
  }
}

Signals::Signals(KernelOp kernel) : kernel(kernel) {
  kernel.walk([&](Operation *op) {
    // An atomic signals only if a loop waits for it, and a fence only orders
    // one. The compiler keeps its own barriers around foreign code.
    if (getSynchronization(op).peers == Peers::Chosen &&
        !isa<AccessOpInterface, MemoryFenceOp, ExternOp>(op) &&
        isa<SynchronizationOpInterface>(op))
      barriers.push_back(op);
  });
  SmallVector<WaitLoop, 0> waits = findWaitLoops(kernel);
  if (barriers.empty() && waits.empty())
    return;
  partitions.emplace(kernel);
  for (const WaitLoop &wait : waits)
    addLinks(wait);
  for (Operation *barrier : barriers)
    addLinks(barrier);

  auto involve = [&](Operation *op) {
    while (op != kernel && involved.insert(op).second)
      op = op->getParentOp();
  };
  llvm::for_each(barriers, involve);
  for (const Link &link : links) {
    involve(link.from);
    involve(link.to);
  }
  findHandoffs(kernel.getBody());
}

//===----------------------------------------------------------------------===//
// Questions
//===----------------------------------------------------------------------===//

const Handoff *Signals::findHandoff(Operation *op) const {
  const Handoff *found = llvm::find_if(
      handoffs, [&](const Handoff &handoff) { return handoff.contains(op); });
  return found == handoffs.end() ? nullptr : found;
}

bool Signals::shareHandoff(Operation *earlier, Operation *later,
                           Operation *loop) const {
  const Handoff *handoff = findHandoff(earlier);
  return handoff && handoff->contains(later) &&
         (!loop || handoff->contains(loop));
}

/// Whether the statements at which two ops part ways are each a role.
static bool areInOwnRoles(Operation *lhs, Operation *rhs) {
  Operation *parent = findCommonParent(lhs, rhs);
  return isRoleOfItsOwn(findChild(parent, lhs)) &&
         isRoleOfItsOwn(findChild(parent, rhs));
}

/// Whether the threads of `role` signal only those outside it, so that a
/// barrier for all of them is safe anywhere.
bool Signals::actsAsOne(PartitionOp role) {
  return !waitsForLane && llvm::none_of(links, [&](const Link &link) {
    return role->isAncestor(link.from) && role->isAncestor(link.to);
  }) && llvm::none_of(barriers, [&](Operation *barrier) {
    return role->isAncestor(barrier) &&
           partitions->getUniformity().findDivergence(barrier) !=
               role.getBody();
  });
}

bool Signals::isAuthorsToOrder(Operation *earlier, Operation *later) {
  auto isCollective = [](Operation *op) {
    return op->hasTrait<Collective>() || op->getParentOfType<ParallelOp>();
  };
  if (findHandoff(earlier)->isContended && !isCollective(earlier) &&
      !isCollective(later))
    return true;
  // Roles within a role, and those that data chooses, are branches that each
  // signal or wait.
  auto findRole = [&](Operation *op, Operation *other) {
    Block *role = nullptr;
    for (; !op->getBlock()->findAncestorOpInBlock(*other);
         op = op->getParentOp())
      if (isa<PartitionOp>(op->getParentOp()) ||
          partitions->diverges(op->getParentOp()))
        role = op->getBlock();
    return role && involved.contains(role->getParentOp()) ? role : nullptr;
  };
  Block *first = findRole(earlier, later);
  Block *second = findRole(later, earlier);
  if (getActors(earlier).anyCommon(getActors(later)))
    return first && second && (isUncertain(first) || isUncertain(second));
  auto role = later->getParentOfType<PartitionOp>();
  while (role && !role->isAncestor(earlier))
    role = role->getParentOfType<PartitionOp>();
  return (first && second) || !role || !actsAsOne(role) ||
         areInOwnRoles(earlier, later);
}

PartitionOp Signals::findPartitionOfBoth(Operation *earlier, Operation *later) {
  auto partition = later->getParentOfType<PartitionOp>();
  while (partition && getActors(earlier).test(
                          getThreadSet(kernel, Partition::of(partition))))
    partition = partition->getParentOfType<PartitionOp>();
  return partition;
}

std::optional<Partition> Signals::findWarpsOfBoth(Operation *earlier,
                                                  Operation *later) {
  ThreadSet both = getActors(earlier);
  both |= getActors(later);
  if (both.none() || getHull(both).size != both.count())
    return std::nullopt;
  return getHull(both);
}

bool Signals::speaksForPartition(Operation *earlier, Operation *later,
                                 Operation *place) {
  // A wait also comes before the role's next signal, and atomics may be data.
  bool acquires = polls.contains(earlier) && !polls.contains(later);
  bool publishes = releases.contains(later) && !polls.contains(earlier) &&
                   !releases.contains(earlier);
  if (!acquires && !publishes)
    return false;
  // The barrier must stand where all of one role come, and no other role.
  auto role = place->getParentOfType<PartitionOp>();
  if (!role || !role->isAncestor(earlier) || !actsAsOne(role) ||
      partitions->getUniformity().findDivergence(place) != role.getBody())
    return false;
  const ThreadSet &before = getActors(earlier);
  const ThreadSet &after = getActors(later);
  if ((before.count() == 1 && before == after) ||
      (!before.anyCommon(after) && areInOwnRoles(earlier, later)))
    return false;
  return publishes || after.test(before) ||
         isUncertain(earlier->getParentOfType<scf::WhileOp>().getOperation());
}

bool Signals::isWaitedOver(Operation *op) {
  const Handoff *handoff = findHandoff(op);
  if (!handoff || op->getBlock() != handoff->first->getBlock())
    return false;
  for (const Link &link : links) {
    Operation *wait = op->getBlock()->findAncestorOpInBlock(*link.from);
    Operation *arrival = op->getBlock()->findAncestorOpInBlock(*link.to);
    if (link.isCertain && isa<PhaseWaitOp>(link.from) && wait && arrival &&
        wait->isBeforeInBlock(op) && !arrival->isBeforeInBlock(op))
      return true;
  }
  auto before =
      llvm::make_range(handoff->first->getIterator(), op->getIterator());
  return !canComplete(llvm::to_vector(llvm::make_pointer_range(before)),
                      op->getBlock());
}

bool Signals::ordersItsRole(Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  if (!barrier || barrier.getArrive() || !findHandoff(op))
    return false;
  const Uniformity &uniformity = partitions->getUniformity();
  // A warp's barrier serves only where a better one would deadlock.
  for (Block *role = uniformity.findDivergence(op);
       role && !isa<PartitionOp>(role->getParentOp());
       role = uniformity.findDivergence(role->getParentOp()))
    if (barrier.getThreads() ||
        (barrier.getWarp() && findWaitForNeighbours(role)))
      return true;
  return false;
}

/// The threads of the warps that `threads` has a lane of.
static int64_t countWholeWarps(const ThreadSet &threads) {
  llvm::SmallDenseSet<unsigned> warps;
  for (unsigned thread : threads.set_bits())
    warps.insert(thread / warpSize);
  return static_cast<int64_t>(warps.size()) * warpSize;
}

Operation *Signals::findWaitForNeighbours(Block *role) {
  Operation *owner = role->getParentOp();
  const Handoff *handoff = findHandoff(owner);
  if (!handoff)
    return nullptr;
  const ThreadSet &own = sets.get(role).threads;
  ThreadSet around = getThreadSet(kernel, Partition::around(owner));
  auto isInside = [&](Operation *op) {
    return role->findAncestorOpInBlock(*op) != nullptr;
  };
  auto isNeighbours = [&](Operation *op) {
    return !isInside(op) && handoff->contains(op) &&
           subtract(sets.getThreads(op), own).anyCommon(around);
  };
  auto isInOtherArm = [&](Operation *op) {
    return isa<scf::IfOp>(owner) && owner->isAncestor(op) && !isInside(op);
  };
  for (Operation *op : llvm::make_filter_range(barriers, isInside)) {
    auto barrier = dyn_cast<BarrierOp>(op);
    int64_t needed = barrier ? *barrier.getThreads() : 0;
    // Two arms cannot each have more than half of the threads.
    for (Operation *other : barriers)
      if (getChannel(other) == getChannel(op) &&
          ((isNeighbours(other) && needed > countWholeWarps(own)) ||
           (isInOtherArm(other) && isUncertain(role) &&
            2 * needed > countWholeWarps(sets.getThreads(owner)))))
        return op;
  }
  auto leadsOut = [&](Operation *inner, Operation *outer) {
    return isInside(inner) && (isNeighbours(outer) || isInOtherArm(outer));
  };
  for (const Link &link : links)
    if (link.isCertain &&
        (leadsOut(link.from, link.to) || leadsOut(link.to, link.from)))
      return link.from;
  return nullptr;
}
