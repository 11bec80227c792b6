//===- LayoutSolver.cpp - Choose layouts by cost --------------------------===//

#include "LayoutSolver.h"
#include "LayoutCode.h"
#include "Machine.h"
#include "Proposals.h"

using namespace mlir;
using namespace mlir::tile;

/// In the units of `Stream::getCost`.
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
static SmallVector<int> getFreeDims(const Site &site, const FragmentUse &use) {
  SmallVector<int> dims;
  for (auto dim = static_cast<int>(site.extents.size()); dim-- > 0;)
    if (site.extents[dim] > 1 && !use.follows(dim))
      dims.push_back(dim);
  return dims;
}

/// Whether `use` runs along every dimension of its fragment.
static bool sweeps(const Site &site, const FragmentUse &use) {
  return site.isProduct() ||
         (site.isLoop() &&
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

bool LayoutSolver::isInRegisters(const Site &site,
                                 const FragmentUse &use) const {
  const Layout *held = lookup(use.fragment);
  return held && site.team == getTeam(use.fragment) &&
         site.getNeed(use, *lookup(site.op)) == *held;
}

void LayoutSolver::assign(Operation *op, const Layout &layout) {
  layouts.try_emplace(op, layout);
  trail.push_back(op);
  if (auto fragment = fragments.find(op); fragment != fragments.end()) {
    waiting.insert(fragment->second.sites.begin(),
                   fragment->second.sites.end());
    llvm::append_range(touched, fragment->second.sites);
  }
}

void LayoutSolver::pushToFragment(const Site &site, const FragmentUse &use) {
  if (lookup(use.fragment) || site.team != getTeam(use.fragment))
    return;
  std::optional<Layout> need = site.getNeed(use, *lookup(site.op));
  // An accumulator takes only what tensor cores can use.
  if (need &&
      llvm::all_of(fragments.at(use.fragment).sites, [&](unsigned index) {
        auto product = dyn_cast<GemmOp>(sites[index].op);
        return !product || product.getC().getDefiningOp() != use.fragment ||
               sites[index].team != site.team ||
               llvm::any_of(getWarpSplits(product, site.team.size),
                            [&](WarpSplit split) {
                              return getOperandLayout(product, Operand::C,
                                                      split) == *need;
                            });
      }))
    assign(use.fragment, *need);
}

void LayoutSolver::assignSite(unsigned index, const Layout &layout) {
  const Site &site = sites[index];
  assign(site.op, layout);
  touched.push_back(index);
  for (const FragmentUse &use : llvm::reverse(site.uses))
    if (sweeps(site, use))
      pushToFragment(site, use);
}

/// The layouts under which some use that fixes all of a site is in registers.
SmallVector<Layout> LayoutSolver::getImplied(const Site &site) const {
  SmallVector<Layout> implied;
  for (const FragmentUse &use : site.uses) {
    const Layout *held = lookup(use.fragment);
    if (!held || site.team != getTeam(use.fragment))
      continue;
    SmallVector<Layout> options;
    if (auto product = dyn_cast<GemmOp>(site.op)) {
      for (WarpSplit split : getWarpSplits(product, site.team.size))
        options.push_back(getOperandLayout(product, Operand::C, split));
    } else if (std::optional<Layout> pulled = use.pull(*held);
               pulled && getFreeDims(site, use).empty()) {
      options.push_back(*pulled);
    }
    for (const Layout &option : options)
      if (site.getNeed(use, option) == *held &&
          !llvm::is_contained(implied, option))
        implied.push_back(option);
  }
  return implied;
}

void LayoutSolver::propagate() {
  while (!waiting.empty()) {
    unsigned index = *waiting.begin();
    waiting.erase(waiting.begin());
    const Site &site = sites[index];
    SmallVector<Layout> implied =
        lookup(site.op) ? SmallVector<Layout>() : getImplied(site);
    if (!implied.empty())
      assignSite(index, *llvm::min_element(
                            implied, [&](const Layout &lhs, const Layout &rhs) {
                              return getCost(site, lhs) < getCost(site, rhs);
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
static double getIdlePenalty(const Site &site, const Layout &layout) {
  int64_t distinct =
      layout.getThreadCount() / layout.getThreadsAlong(Digit::replicated);
  double excess = countLocal(layout, site.extents) /
                  std::ceil(site.points / static_cast<double>(distinct));
  return excess * excess;
}

double LayoutSolver::getCost(const Site &site, const Layout &layout) const {
  double iterations = countLocal(layout, site.extents);
  double cost = 0;
  for (const Stream &stream : site.streams)
    cost += stream.getCost(layout, site.extents);
  // The cost is that of the busiest thread. An idle warp is not free: it holds
  // its place on the SM until its block ends, and has no load in flight.
  if (site.isProduct())
    cost = getProductCost(cast<GemmOp>(site.op), layout);
  else
    cost = (cost + iterations * site.work) * getIdlePenalty(site, layout);
  // Padding is never free.
  cost += iterations / 64;

  for (const FragmentUse &use : site.uses) {
    const Layout *held = lookup(use.fragment);
    std::optional<Layout> need = site.getNeed(use, layout);
    ArrayRef<int64_t> shape = getShape(use.fragment);
    if (!need || (held && *held != *need))
      cost += 2 * barrierCost +
              stagedElementCost *
                  (iterations + static_cast<double>(llvm::product_of(shape)) /
                                    static_cast<double>(site.team.size));
    else if (use.kind == FragmentUse::Kind::Reduce)
      cost += getReductionCost(layout, *need, shape);
  }
  return cost * site.frequency;
}

/// The cost of the sites that the assignments since `touched` was cleared have
/// decided or constrained.
double LayoutSolver::getTouchedCost() const {
  double cost = 0;
  for (unsigned index : SetVector<unsigned>(llvm::from_range, touched)) {
    const Site &site = sites[index];
    if (const Layout *layout = lookup(site.op)) {
      cost += getCost(site, *layout);
      continue;
    }
    // A site that is still open must not look free, or trials that decide
    // fewer sites would win.
    double least = INFINITY;
    for (const Layout &layout : getConstrained(site))
      least = std::min(least, getCost(site, layout));
    if (std::isinf(least))
      least =
          site.frequency *
          (2 * barrierCost + (site.work + 4 * stagedElementCost) * site.points /
                                 static_cast<double>(site.team.size));
    cost += least;
  }
  return cost;
}

/// Layouts that suit what is already decided about a site.
SmallVector<Layout> LayoutSolver::getConstrained(const Site &site) const {
  SmallVector<Layout> options;
  if (auto product = dyn_cast<GemmOp>(site.op)) {
    for (WarpSplit split : getWarpSplits(product, site.team.size))
      options.push_back(getOperandLayout(product, Operand::C, split));
    return options;
  }
  for (const FragmentUse &use : site.uses) {
    const Layout *held =
        site.team == getTeam(use.fragment) ? lookup(use.fragment) : nullptr;
    if (std::optional<Layout> pulled = held ? use.pull(*held) : std::nullopt)
      for (const Layout &layout :
           proposeExtensions(site, *pulled, getFreeDims(site, use)))
        if (!llvm::is_contained(options, layout))
          options.push_back(layout);
  }
  return options;
}

/// The dimensions of a loop along which it, or a loop over one of its
/// fragments, finds memory contiguous.
SmallVector<int> LayoutSolver::getContiguousDims(const Site &site) const {
  SetVector<int> dims;
  auto addStreams = [&](const Site &from, function_ref<int(int)> rename) {
    for (const Stream &stream : from.streams)
      if (std::optional<int> dim = stream.getContiguousDim();
          dim && rename(*dim) != Digit::replicated)
        dims.insert(rename(*dim));
  };
  addStreams(site, [](int dim) { return dim; });
  for (const FragmentUse &use : site.uses)
    for (unsigned index : fragments.at(use.fragment).sites)
      for (const FragmentUse &other : sites[index].uses)
        if (other.fragment == use.fragment)
          addStreams(sites[index], [&](int dim) {
            for (auto [theirs, ours] : llvm::zip(other.forms, use.forms))
              if (theirs.dim == dim)
                return ours.dim;
            return Digit::replicated;
          });
  if (dims.empty())
    dims.insert(static_cast<int>(site.extents.size()) - 1);
  return SmallVector<int>(dims.getArrayRef());
}

void LayoutSolver::seed(unsigned index) {
  const Site &site = sites[index];
  SmallVector<Layout> options = getConstrained(site);
  if (site.isLoop())
    llvm::append_range(options, proposeLayouts(site, getContiguousDims(site)));
  const Layout *best = options.begin();
  double least = INFINITY;
  for (const Layout &option :
       ArrayRef(options).take_front(options.size() > 1 ? options.size() : 0)) {
    trail.clear();
    touched.clear();
    assignSite(index, option);
    propagate();
    if (double cost = getTouchedCost(); cost < least) {
      least = cost;
      best = &option;
    }
    for (Operation *op : trail)
      layouts.erase(op);
  }
  assignSite(index, *best);
  propagate();
}

/// Completes a layout that the IR gives for fewer threads than the team has.
/// Nothing if it does not fit.
static std::optional<Layout> getPinned(Operation *op, Team team,
                                       ArrayRef<int64_t> extents) {
  LayoutAttr given = getLayout(op);
  auto rank = static_cast<int>(extents.size());
  if (!given || team.size % given.getValue().getThreadCount() != 0 ||
      llvm::any_of(given.getDigits(),
                   [&](const Digit &digit) { return digit.dim >= rank; }))
    return std::nullopt;
  return completeLayout(given.getValue(), team.size, extents);
}

LayoutSolver::LayoutSolver(KernelOp kernel, Teams &teams)
    : sites(findSites(kernel, teams)) {
  llvm::sort(sites, [](const Site &lhs, const Site &rhs) {
    auto key = [](const Site &site) {
      return site.isProduct()
                 ? std::tuple(2, site.frequency, 0.0, -site.position)
                 : std::tuple(site.isLoop() ? 1 : 0, site.points,
                              site.frequency, -site.position);
    };
    return key(lhs) > key(rhs);
  });
  SetVector<Operation *> order;
  for (auto [index, site] : llvm::enumerate(sites))
    for (const FragmentUse &use : site.uses) {
      Fragment &fragment = fragments[use.fragment];
      fragment.team = order.insert(use.fragment) || fragment.team == site.team
                          ? site.team
                          : teams.getAround(use.fragment);
      fragment.sites.insert(index);
    }

  for (Operation *fragment : order)
    if (std::optional<Layout> pinned =
            getPinned(fragment, getTeam(fragment), getShape(fragment)))
      assign(fragment, *pinned);
  for (auto [index, site] : llvm::enumerate(sites)) {
    if (!site.isLoop() && !site.isProduct())
      assign(site.op, Layout(Digit{site.team.size}));
    else if (std::optional<Layout> pinned =
                 getPinned(site.op, site.team, site.extents);
             pinned && site.isLoop())
      assignSite(index, *pinned);
  }
  propagate();
  for (auto [index, site] : llvm::enumerate(sites))
    if (!lookup(site.op))
      seed(index);

  for (const Site &site : sites)
    for (const FragmentUse &use : site.uses)
      if (site.isLoop() ||
          llvm::product_of(getShape(use.fragment)) <= maxReplicatedElements)
        pushToFragment(site, use);
}
