//===- LayoutSolver.cpp - Choose layouts by cost --------------------------===//

#include "Layout/LayoutSolver.h"
#include "Layout/Candidates.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"

using namespace mlir;
using namespace mlir::tile;

// Costs are in the units of `AccessPattern::getCost`: about one instruction.
constexpr double barrierCost = 30;
constexpr double shuffleCost = 3;
/// To write or read one element of a fragment through shared memory.
constexpr double stagedElementCost = 8;
/// A value that goes through shared memory needs one barrier before it is read,
/// and one before its place is written again.
constexpr double stagingBarriersCost = 2 * barrierCost;
/// To write or read one partial result of a reduction across warps.
constexpr double partialResultCost = 2;
/// For each byte that a thread reads of a constrained op's shared operands.
constexpr double operandByteCost = 0.5;
/// For each iteration, even one that is padding, so that less of it wins a tie.
constexpr double iterationCost = 1.0 / 64;
/// How many staged accesses an iteration is charged for if no layout suits its
/// loop yet: a write and a read, in each of two fragments.
constexpr double unsuitedAccesses = 4;
/// A larger fragment is not worth keeping whole in every thread.
constexpr int64_t maxReplicatedElements = 64;

static ArrayRef<int64_t> getShape(Operation *fragment) {
  return cast<AllocOp>(fragment).getType().getShape();
}

/// How many of the points in `extents` one thread has, padding included.
static double countLocal(const Layout &layout, ArrayRef<int64_t> extents) {
  double count = 1;
  for (auto [dim, extent] : llvm::enumerate(extents))
    count *= static_cast<double>(
        layout.getLocalExtent(static_cast<int>(dim), extent));
  return count;
}

/// The dimensions of a loop that say nothing about which element `use` touches.
static SmallVector<int> getFreeDims(const Anchor &anchor,
                                    const FragmentUse &use) {
  SmallVector<int> dims;
  for (auto dim = static_cast<int>(anchor.extents.size()); dim-- > 0;)
    if (anchor.extents[dim] > 1 && !use.follows(dim))
      dims.push_back(dim);
  return dims;
}

/// Whether `use` runs along every dimension of its fragment.
static bool coversFragment(const Anchor &anchor, const FragmentUse &use) {
  return anchor.isConstrained() ||
         (anchor.isLoop() &&
          llvm::all_of(llvm::zip(use.forms, getShape(use.fragment)),
                       [](const auto &entry) {
                         return std::get<0>(entry).dim != Digit::replicated ||
                                std::get<1>(entry) == 1;
                       }));
}

LayoutSolver::LayoutSolver(SmallVector<Anchor, 0> found)
    : anchors(std::move(found)) {
  auto getPriority = [](const Anchor &anchor) {
    return anchor.isConstrained()
               ? std::tuple(2, anchor.frequency, 0.0, -anchor.position)
               : std::tuple(anchor.isLoop() ? 1 : 0, anchor.points,
                            anchor.frequency, -anchor.position);
  };
  llvm::sort(anchors, [&](const Anchor &lhs, const Anchor &rhs) {
    return getPriority(lhs) > getPriority(rhs);
  });
  for (auto [index, anchor] : llvm::enumerate(anchors))
    for (const FragmentUse &use : anchor.uses) {
      Fragment &fragment = fragments[use.fragment];
      fragment.partition =
          fragment.anchors.empty() || fragment.partition == anchor.partition
              ? anchor.partition
              : Partition::around(use.fragment);
      fragment.anchors.insert(index);
    }
}

void LayoutSolver::solve() {
  assignGiven();
  propagate();
  for (auto [index, anchor] : llvm::enumerate(anchors))
    if (!lookup(anchor.op))
      chooseByTrial(index);
  assignRemainingFragments();
}

const Layout *LayoutSolver::lookup(Operation *op) const {
  auto found = layouts.find(op);
  return found == layouts.end() ? nullptr : &found->second;
}

bool LayoutSolver::isInRegisters(const Anchor &anchor,
                                 const FragmentUse &use) const {
  const Layout *held = lookup(use.fragment);
  return held && anchor.partition == getPartition(use.fragment) &&
         anchor.getRequiredLayout(use, *lookup(anchor.op)) == *held;
}

void LayoutSolver::assign(Operation *op, const Layout &layout) {
  layouts.try_emplace(op, layout);
  trialAssignments.push_back(op);
  if (auto fragment = fragments.find(op); fragment != fragments.end()) {
    worklist.insert(fragment->second.anchors.begin(),
                    fragment->second.anchors.end());
    llvm::append_range(trialAnchors, fragment->second.anchors);
  }
}

void LayoutSolver::assignFragment(const Anchor &anchor,
                                  const FragmentUse &use) {
  if (lookup(use.fragment) || anchor.partition != getPartition(use.fragment))
    return;
  std::optional<Layout> needed =
      anchor.getRequiredLayout(use, *lookup(anchor.op));
  if (!needed)
    return;
  for (unsigned index : getFragment(use.fragment).anchors) {
    const Anchor &user = anchors[index];
    for (const FragmentUse &other : user.uses)
      if (other.needsRegisters && other.fragment == use.fragment &&
          user.partition == anchor.partition &&
          llvm::none_of(user.choices, [&](const LayoutChoice &choice) {
            return choice.operands[other.operand] == *needed;
          }))
        return;
  }
  assign(use.fragment, *needed);
}

void LayoutSolver::assignAnchor(unsigned index, const Layout &layout) {
  const Anchor &anchor = anchors[index];
  assign(anchor.op, layout);
  trialAnchors.push_back(index);
  for (const FragmentUse &use : llvm::reverse(anchor.uses))
    if (coversFragment(anchor, use))
      assignFragment(anchor, use);
}

//===----------------------------------------------------------------------===//
// Costs
//===----------------------------------------------------------------------===//

/// The cost of combining each partial result across the threads that share it.
static double getReductionCost(const Layout &layout, const Layout &result,
                               ArrayRef<int64_t> shape) {
  auto countSharers = [](const Layout &of, int64_t threads) {
    int64_t sharers = 1;
    int64_t below = 1;
    for (const Digit &digit : of.split(threads)) {
      below *= digit.size;
      if (digit.isReplicated() && threads % below == 0)
        sharers *= digit.size;
    }
    return static_cast<double>(sharers);
  };
  int64_t threads = layout.getThreadCount();
  double lanes =
      countSharers(result, warpSize) / countSharers(layout, warpSize);
  double groups =
      countSharers(result, threads) / countSharers(layout, threads) / lanes;
  double partials = countLocal(result, shape);
  return partials * shuffleCost * std::log2(std::max(lanes, 1.0)) +
         (groups > 1 ? stagingBarriersCost +
                           partials * partialResultCost * (groups + 1)
                     : 0);
}

/// The cost of reading the shared operands of an op with layout constraints.
static double getOperandCost(Operation *op, const LayoutChoice &choice) {
  double cost = 0;
  for (auto [operand, layout] : llvm::zip(op->getOperands(), choice.operands))
    if (auto type = dyn_cast<ShapedType>(operand.getType());
        type && getScope(operand) == Scope::Shared)
      cost += countLocal(layout, type.getShape()) * getElementBytes(type) *
              operandByteCost;
  return cost;
}

/// Weighs against wide vectors that leave threads with only padding, as 16
/// bytes each do for 768 halves and 128 threads.
static double getIdlePenalty(const Anchor &anchor, const Layout &layout) {
  int64_t distinct =
      layout.getThreadCount() / layout.getThreadsAlong(Digit::replicated);
  double excess = countLocal(layout, anchor.extents) /
                  std::ceil(anchor.points / static_cast<double>(distinct));
  return excess * excess;
}

double LayoutSolver::getAccessCost(const Anchor &anchor,
                                   const Layout &layout) const {
  auto &known = accessCosts[&anchor];
  for (const auto &[tried, cost] : known)
    if (tried == layout)
      return cost;
  double cost = 0;
  for (const AccessPattern &pattern : anchor.patterns)
    cost += pattern.getCost(layout, anchor.extents);
  return known.emplace_back(layout, cost).second;
}

double LayoutSolver::getCost(const Anchor &anchor, const Layout &layout) const {
  double iterations = countLocal(layout, anchor.extents);
  double cost = getAccessCost(anchor, layout);
  // An idle warp is not free: it holds its place on the SM until its block
  // ends, and has no load in flight.
  if (anchor.isConstrained())
    cost = getOperandCost(anchor.op, *anchor.findChoice(layout));
  else
    cost = (cost + iterations * anchor.work) * getIdlePenalty(anchor, layout);
  cost += iterations * iterationCost;

  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = lookup(use.fragment);
    std::optional<Layout> needed = anchor.getRequiredLayout(use, layout);
    ArrayRef<int64_t> shape = getShape(use.fragment);
    if (!needed || (held && *held != *needed))
      cost += stagingBarriersCost +
              stagedElementCost *
                  (iterations + static_cast<double>(llvm::product_of(shape)) /
                                    static_cast<double>(anchor.partition.size));
    else if (use.kind == FragmentUse::Kind::Reduce)
      cost += getReductionCost(layout, *needed, shape);
  }
  return cost * anchor.frequency;
}

double LayoutSolver::getTrialCost() const {
  double cost = 0;
  for (unsigned index : SetVector<unsigned>(llvm::from_range, trialAnchors)) {
    const Anchor &anchor = anchors[index];
    if (const Layout *layout = lookup(anchor.op)) {
      cost += getCost(anchor, *layout);
      continue;
    }
    // An anchor that is still open must not look free, or trials that decide
    // fewer anchors would win.
    double least = INFINITY;
    for (const Layout &layout : getCompatibleLayouts(anchor))
      least = std::min(least, getCost(anchor, layout));
    if (std::isinf(least))
      least = anchor.frequency *
              (stagingBarriersCost +
               (anchor.work + unsuitedAccesses * stagedElementCost) *
                   anchor.points / static_cast<double>(anchor.partition.size));
    cost += least;
  }
  return cost;
}

//===----------------------------------------------------------------------===//
// Phase 1: the layouts that the IR gives
//===----------------------------------------------------------------------===//

/// Completes a layout that the IR gives for fewer threads than the partition
/// has. Nothing if it does not fit.
static std::optional<Layout> getPinned(Operation *op, Partition partition,
                                       ArrayRef<int64_t> extents) {
  LayoutAttr given = getLayout(op);
  if (!given || partition.size % given.getValue().getThreadCount() != 0)
    return std::nullopt;
  return completeLayout(given.getValue(), partition.size, extents);
}

void LayoutSolver::assignGiven() {
  for (Operation *fragment : llvm::make_first_range(fragments))
    if (std::optional<Layout> pinned =
            getPinned(fragment, getPartition(fragment), getShape(fragment)))
      assign(fragment, *pinned);
  for (auto [index, anchor] : llvm::enumerate(anchors)) {
    if (!anchor.isLoop() && !anchor.isConstrained())
      assign(anchor.op, Layout(Digit{anchor.partition.size}));
    else if (std::optional<Layout> pinned =
                 getPinned(anchor.op, anchor.partition, anchor.extents))
      assignAnchor(index, *pinned);
  }
}

//===----------------------------------------------------------------------===//
// Phase 2: propagation
//===----------------------------------------------------------------------===//

SmallVector<Layout>
LayoutSolver::getImpliedLayouts(const Anchor &anchor) const {
  SmallVector<Layout> implied;
  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = lookup(use.fragment);
    if (!held || anchor.partition != getPartition(use.fragment))
      continue;
    SmallVector<Layout> candidates;
    if (anchor.isConstrained())
      candidates = getCompatibleLayouts(anchor);
    else if (std::optional<Layout> inferred = use.inferLoopLayout(*held);
             inferred && getFreeDims(anchor, use).empty())
      candidates.push_back(*inferred);
    for (const Layout &candidate : candidates)
      if (anchor.getRequiredLayout(use, candidate) == *held &&
          !llvm::is_contained(implied, candidate))
        implied.push_back(candidate);
  }
  return implied;
}

void LayoutSolver::propagate() {
  while (!worklist.empty()) {
    unsigned index = *worklist.begin();
    worklist.erase(worklist.begin());
    const Anchor &anchor = anchors[index];
    SmallVector<Layout> implied =
        lookup(anchor.op) ? SmallVector<Layout>() : getImpliedLayouts(anchor);
    if (!implied.empty())
      assignAnchor(index, *llvm::min_element(implied, [&](const Layout &lhs,
                                                          const Layout &rhs) {
                     return getCost(anchor, lhs) < getCost(anchor, rhs);
                   }));
  }
}

//===----------------------------------------------------------------------===//
// Phase 3: trials
//===----------------------------------------------------------------------===//

SmallVector<Layout>
LayoutSolver::getCompatibleLayouts(const Anchor &anchor) const {
  SmallVector<Layout> candidates;
  if (anchor.isConstrained()) {
    for (const LayoutChoice &choice : anchor.choices)
      candidates.push_back(choice.layout);
    return candidates;
  }
  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = anchor.partition == getPartition(use.fragment)
                             ? lookup(use.fragment)
                             : nullptr;
    if (std::optional<Layout> inferred =
            held ? use.inferLoopLayout(*held) : std::nullopt)
      for (const Layout &layout :
           proposeExtensions(anchor, *inferred, getFreeDims(anchor, use)))
        if (!llvm::is_contained(candidates, layout))
          candidates.push_back(layout);
  }
  return candidates;
}

SmallVector<int> LayoutSolver::getContiguousDims(const Anchor &anchor) const {
  SetVector<int> dims;
  auto addPatterns = [&](const Anchor &from, function_ref<int(int)> rename) {
    for (const AccessPattern &pattern : from.patterns)
      if (std::optional<int> dim = pattern.getContiguousDim();
          dim && rename(*dim) != Digit::replicated)
        dims.insert(rename(*dim));
  };
  addPatterns(anchor, [](int dim) { return dim; });
  for (const FragmentUse &use : anchor.uses)
    for (unsigned index : getFragment(use.fragment).anchors)
      for (const FragmentUse &other : anchors[index].uses)
        if (other.fragment == use.fragment)
          addPatterns(anchors[index], [&](int dim) {
            for (auto [theirs, ours] : llvm::zip(other.forms, use.forms))
              if (theirs.dim == dim)
                return ours.dim;
            return Digit::replicated;
          });
  if (dims.empty())
    dims.insert(static_cast<int>(anchor.extents.size()) - 1);
  return SmallVector<int>(dims.getArrayRef());
}

void LayoutSolver::chooseByTrial(unsigned index) {
  const Anchor &anchor = anchors[index];
  SmallVector<Layout> candidates = getCompatibleLayouts(anchor);
  if (anchor.isLoop())
    llvm::append_range(candidates,
                       proposeLayouts(anchor, getContiguousDims(anchor)));
  const Layout *best = candidates.begin();
  double least = INFINITY;
  for (const Layout &candidate : candidates) {
    if (candidates.size() == 1)
      break;
    trialAssignments.clear();
    trialAnchors.clear();
    assignAnchor(index, candidate);
    propagate();
    if (double cost = getTrialCost(); cost < least) {
      least = cost;
      best = &candidate;
    }
    for (Operation *op : trialAssignments)
      layouts.erase(op);
  }
  assignAnchor(index, *best);
  propagate();
}

//===----------------------------------------------------------------------===//
// Phase 4: the remaining fragments
//===----------------------------------------------------------------------===//

void LayoutSolver::assignRemainingFragments() {
  for (const Anchor &anchor : anchors)
    for (const FragmentUse &use : anchor.uses)
      if (anchor.isLoop() ||
          llvm::product_of(getShape(use.fragment)) <= maxReplicatedElements)
        assignFragment(anchor, use);
}
