//===- LayoutSolver.cpp - Choose layouts by cost --------------------------===//

#include "Layout/LayoutSolver.h"
#include "Layout/Candidates.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"

using namespace mlir;
using namespace mlir::tile;

/// In the units of `AccessPattern::getCost`.
constexpr double barrierCost = 30;
constexpr double shuffleCost = 3;
constexpr double stagedElementCost = 8;
/// A larger fragment is not worth keeping whole in every thread.
constexpr int64_t maxReplicatedElements = 64;

static ArrayRef<int64_t> getShape(Operation *fragment) {
  return cast<AllocOp>(fragment).getType().getShape();
}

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
static bool sweeps(const Anchor &anchor, const FragmentUse &use) {
  return anchor.isGemm() ||
         (anchor.isLoop() &&
          llvm::all_of(llvm::zip(use.forms, getShape(use.fragment)),
                       [](const auto &entry) {
                         return std::get<0>(entry).dim != Digit::replicated ||
                                std::get<1>(entry) == 1;
                       }));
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
  trail.push_back(op);
  if (auto fragment = fragments.find(op); fragment != fragments.end()) {
    waiting.insert(fragment->second.anchors.begin(),
                   fragment->second.anchors.end());
    llvm::append_range(touched, fragment->second.anchors);
  }
}

void LayoutSolver::pushToFragment(const Anchor &anchor,
                                  const FragmentUse &use) {
  if (lookup(use.fragment) || anchor.partition != getPartition(use.fragment))
    return;
  std::optional<Layout> need =
      anchor.getRequiredLayout(use, *lookup(anchor.op));
  // An accumulator takes only what tensor cores can use.
  if (need &&
      llvm::all_of(fragments.at(use.fragment).anchors, [&](unsigned index) {
        auto product = dyn_cast<GemmOp>(anchors[index].op);
        return !product || product.getC().getDefiningOp() != use.fragment ||
               anchors[index].partition != anchor.partition ||
               llvm::any_of(getWarpSplits(product, anchor.partition.size),
                            [&](WarpSplit split) {
                              return getOperandLayout(product, Operand::C,
                                                      split) == *need;
                            });
      }))
    assign(use.fragment, *need);
}

void LayoutSolver::assignAnchor(unsigned index, const Layout &layout) {
  const Anchor &anchor = anchors[index];
  assign(anchor.op, layout);
  touched.push_back(index);
  for (const FragmentUse &use : llvm::reverse(anchor.uses))
    if (sweeps(anchor, use))
      pushToFragment(anchor, use);
}

/// The layouts under which some use that fixes all of an anchor is in
/// registers.
SmallVector<Layout> LayoutSolver::getImplied(const Anchor &anchor) const {
  SmallVector<Layout> implied;
  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = lookup(use.fragment);
    if (!held || anchor.partition != getPartition(use.fragment))
      continue;
    SmallVector<Layout> options;
    if (auto product = dyn_cast<GemmOp>(anchor.op)) {
      for (WarpSplit split : getWarpSplits(product, anchor.partition.size))
        options.push_back(getOperandLayout(product, Operand::C, split));
    } else if (std::optional<Layout> pulled = use.pull(*held);
               pulled && getFreeDims(anchor, use).empty()) {
      options.push_back(*pulled);
    }
    for (const Layout &option : options)
      if (anchor.getRequiredLayout(use, option) == *held &&
          !llvm::is_contained(implied, option))
        implied.push_back(option);
  }
  return implied;
}

void LayoutSolver::propagate() {
  while (!waiting.empty()) {
    unsigned index = *waiting.begin();
    waiting.erase(waiting.begin());
    const Anchor &anchor = anchors[index];
    SmallVector<Layout> implied =
        lookup(anchor.op) ? SmallVector<Layout>() : getImplied(anchor);
    if (!implied.empty())
      assignAnchor(index, *llvm::min_element(implied, [&](const Layout &lhs,
                                                          const Layout &rhs) {
                     return getCost(anchor, lhs) < getCost(anchor, rhs);
                   }));
  }
}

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
         (groups > 1 ? 2 * barrierCost + partials * 2 * (groups + 1) : 0);
}

/// The `ldmatrix` and `mma` instructions of a product.
static double getProductCost(GemmOp op, const Layout &layout) {
  std::optional<WarpSplit> split = findWarpSplit(op, layout);
  double cost = 0;
  for (Operand factor : {Operand::A, Operand::B})
    if (Value region = getOperand(op, factor);
        split && getScope(region) == Scope::Shared)
      cost += countLocal(getOperandLayout(op, factor, *split),
                         cast<ShapedType>(region.getType()).getShape()) *
              getElementBytes(region.getType()) / 2;
  return cost;
}

/// Weighs against wide pieces that leave threads with only padding, as 16 bytes
/// each do for 768 halves and 128 threads.
static double getIdlePenalty(const Anchor &anchor, const Layout &layout) {
  int64_t distinct =
      layout.getThreadCount() / layout.getThreadsAlong(Digit::replicated);
  double excess = countLocal(layout, anchor.extents) /
                  std::ceil(anchor.points / static_cast<double>(distinct));
  return excess * excess;
}

double LayoutSolver::getCost(const Anchor &anchor, const Layout &layout) const {
  double iterations = countLocal(layout, anchor.extents);
  double cost = 0;
  for (const AccessPattern &pattern : anchor.patterns)
    cost += pattern.getCost(layout, anchor.extents);
  // The cost is that of the busiest thread. An idle warp is not free: it holds
  // its place on the SM until its block ends, and has no load in flight.
  if (anchor.isGemm())
    cost = getProductCost(cast<GemmOp>(anchor.op), layout);
  else
    cost = (cost + iterations * anchor.work) * getIdlePenalty(anchor, layout);
  // Padding is never free.
  cost += iterations / 64;

  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = lookup(use.fragment);
    std::optional<Layout> need = anchor.getRequiredLayout(use, layout);
    ArrayRef<int64_t> shape = getShape(use.fragment);
    if (!need || (held && *held != *need))
      cost += 2 * barrierCost +
              stagedElementCost *
                  (iterations + static_cast<double>(llvm::product_of(shape)) /
                                    static_cast<double>(anchor.partition.size));
    else if (use.kind == FragmentUse::Kind::Reduce)
      cost += getReductionCost(layout, *need, shape);
  }
  return cost * anchor.frequency;
}

/// The cost of the anchors that the assignments since `touched` was cleared
/// have decided or constrained.
double LayoutSolver::getTouchedCost() const {
  double cost = 0;
  for (unsigned index : SetVector<unsigned>(llvm::from_range, touched)) {
    const Anchor &anchor = anchors[index];
    if (const Layout *layout = lookup(anchor.op)) {
      cost += getCost(anchor, *layout);
      continue;
    }
    // An anchor that is still open must not look free, or trials that decide
    // fewer anchors would win.
    double least = INFINITY;
    for (const Layout &layout : getConstrained(anchor))
      least = std::min(least, getCost(anchor, layout));
    if (std::isinf(least))
      least = anchor.frequency *
              (2 * barrierCost +
               (anchor.work + 4 * stagedElementCost) * anchor.points /
                   static_cast<double>(anchor.partition.size));
    cost += least;
  }
  return cost;
}

/// Layouts that suit what is already decided about an anchor.
SmallVector<Layout> LayoutSolver::getConstrained(const Anchor &anchor) const {
  SmallVector<Layout> options;
  if (auto product = dyn_cast<GemmOp>(anchor.op)) {
    for (WarpSplit split : getWarpSplits(product, anchor.partition.size))
      options.push_back(getOperandLayout(product, Operand::C, split));
    return options;
  }
  for (const FragmentUse &use : anchor.uses) {
    const Layout *held = anchor.partition == getPartition(use.fragment)
                             ? lookup(use.fragment)
                             : nullptr;
    if (std::optional<Layout> pulled = held ? use.pull(*held) : std::nullopt)
      for (const Layout &layout :
           proposeExtensions(anchor, *pulled, getFreeDims(anchor, use)))
        if (!llvm::is_contained(options, layout))
          options.push_back(layout);
  }
  return options;
}

/// The dimensions of a loop along which it, or a loop over one of its
/// fragments, finds memory contiguous.
SmallVector<int> LayoutSolver::getContiguousDims(const Anchor &anchor) const {
  SetVector<int> dims;
  auto addStreams = [&](const Anchor &from, function_ref<int(int)> rename) {
    for (const AccessPattern &pattern : from.patterns)
      if (std::optional<int> dim = pattern.getContiguousDim();
          dim && rename(*dim) != Digit::replicated)
        dims.insert(rename(*dim));
  };
  addStreams(anchor, [](int dim) { return dim; });
  for (const FragmentUse &use : anchor.uses)
    for (unsigned index : fragments.at(use.fragment).anchors)
      for (const FragmentUse &other : anchors[index].uses)
        if (other.fragment == use.fragment)
          addStreams(anchors[index], [&](int dim) {
            for (auto [theirs, ours] : llvm::zip(other.forms, use.forms))
              if (theirs.dim == dim)
                return ours.dim;
            return Digit::replicated;
          });
  if (dims.empty())
    dims.insert(static_cast<int>(anchor.extents.size()) - 1);
  return SmallVector<int>(dims.getArrayRef());
}

void LayoutSolver::seed(unsigned index) {
  const Anchor &anchor = anchors[index];
  SmallVector<Layout> options = getConstrained(anchor);
  if (anchor.isLoop())
    llvm::append_range(options,
                       proposeLayouts(anchor, getContiguousDims(anchor)));
  const Layout *best = options.begin();
  double least = INFINITY;
  for (const Layout &option :
       ArrayRef(options).take_front(options.size() > 1 ? options.size() : 0)) {
    trail.clear();
    touched.clear();
    assignAnchor(index, option);
    propagate();
    if (double cost = getTouchedCost(); cost < least) {
      least = cost;
      best = &option;
    }
    for (Operation *op : trail)
      layouts.erase(op);
  }
  assignAnchor(index, *best);
  propagate();
}

/// Completes a layout that the IR gives for fewer threads than the partition
/// has. Nothing if it does not fit.
static std::optional<Layout> getPinned(Operation *op, Partition partition,
                                       ArrayRef<int64_t> extents) {
  LayoutAttr given = getLayout(op);
  auto rank = static_cast<int>(extents.size());
  if (!given || partition.size % given.getValue().getThreadCount() != 0 ||
      llvm::any_of(given.getDigits(),
                   [&](const Digit &digit) { return digit.dim >= rank; }))
    return std::nullopt;
  return completeLayout(given.getValue(), partition.size, extents);
}

LayoutSolver::LayoutSolver(KernelOp kernel, Partitions &partitions)
    : anchors(findAnchors(kernel, partitions)) {
  llvm::sort(anchors, [](const Anchor &lhs, const Anchor &rhs) {
    auto key = [](const Anchor &anchor) {
      return anchor.isGemm()
                 ? std::tuple(2, anchor.frequency, 0.0, -anchor.position)
                 : std::tuple(anchor.isLoop() ? 1 : 0, anchor.points,
                              anchor.frequency, -anchor.position);
    };
    return key(lhs) > key(rhs);
  });
  SetVector<Operation *> order;
  for (auto [index, anchor] : llvm::enumerate(anchors))
    for (const FragmentUse &use : anchor.uses) {
      Fragment &fragment = fragments[use.fragment];
      fragment.partition =
          order.insert(use.fragment) || fragment.partition == anchor.partition
              ? anchor.partition
              : partitions.getAround(use.fragment);
      fragment.anchors.insert(index);
    }

  for (Operation *fragment : order)
    if (std::optional<Layout> pinned =
            getPinned(fragment, getPartition(fragment), getShape(fragment)))
      assign(fragment, *pinned);
  for (auto [index, anchor] : llvm::enumerate(anchors)) {
    if (!anchor.isLoop() && !anchor.isGemm())
      assign(anchor.op, Layout(Digit{anchor.partition.size}));
    else if (std::optional<Layout> pinned =
                 getPinned(anchor.op, anchor.partition, anchor.extents);
             pinned && anchor.isLoop())
      assignAnchor(index, *pinned);
  }
  propagate();
  for (auto [index, anchor] : llvm::enumerate(anchors))
    if (!lookup(anchor.op))
      seed(index);

  for (const Anchor &anchor : anchors)
    for (const FragmentUse &use : anchor.uses)
      if (anchor.isLoop() ||
          llvm::product_of(getShape(use.fragment)) <= maxReplicatedElements)
        pushToFragment(anchor, use);
}
