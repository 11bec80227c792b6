//===- Sites.cpp - The places where threads share out work ----------------===//

#include "Sites.h"
#include "LayoutCode.h"
#include "Tile/Transforms/Utils.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<Layout> Site::getNeed(const FragmentUse &use,
                                    const Layout &layout) const {
  if (auto product = dyn_cast<GemmOp>(op)) {
    std::optional<WarpSplit> split = findWarpSplit(product, layout);
    return split ? std::optional(getOperandLayout(
                       product, static_cast<Operand>(use.operand), *split))
                 : std::nullopt;
  }
  std::optional<Layout> need = use.push(layout);
  if (!need || use.kind == FragmentUse::Kind::Read)
    return need;
  // Every copy of an element must be written, each by its own thread.
  int64_t repeats = layout.getThreadsAlong(Digit::replicated);
  if ((repeats != 1 && !isRepeatable) ||
      (use.kind == FragmentUse::Kind::Write &&
       need->getThreadsAlong(Digit::replicated) != repeats))
    return std::nullopt;
  return need;
}

static bool isRepeatable(ParallelOp loop, const Uniformity &uniformity) {
  SmallVector<Access> reads;
  SmallVector<Access> writes;
  for (const Access &access : getAccesses(loop)) {
    if (isInMemory(access) && access.op->getNumResults() != 0 &&
        !access.op->use_empty())
      reads.push_back(access);
    if (isInMemory(access) && access.writes)
      writes.push_back(access);
  }
  return !mayConflict(reads, writes) && !uniformity.containsPerThread(loop);
}

static Site describeLoop(ParallelOp loop, IndexAnalysis &analysis,
                         const Uniformity &uniformity) {
  Site site;
  site.extents = guessExtents(loop, analysis);
  site.isRepeatable = isRepeatable(loop, uniformity);
  bool isBounded = site.extents == getExtentBounds(loop, analysis);
  for (const Access &access : getAccesses(loop)) {
    if (isInMemory(access))
      site.streams.emplace_back(access, loop);
    else if (getScope(access.storage) == Scope::Fragment)
      site.uses.emplace_back(access, loop, analysis).isRegular &= isBounded;
  }
  loop.getBody()->walk([&](Operation *op) {
    // Indices and conditions mostly fold away once the loop is unrolled.
    auto integer = op->getNumResults() == 0
                       ? IntegerType()
                       : dyn_cast<IntegerType>(op->getResultTypes()[0]);
    if (op->getNumResults() != 0 &&
        (!integer || integer.getWidth() == 8 || integer.getWidth() == 16))
      site.work += guessFrequency(op, loop);
  });
  site.work = std::max(site.work, 1.0);
  return site;
}

static Site describeProduct(GemmOp op) {
  Site site;
  site.extents.assign(op.getC().getType().getShape().begin(),
                      op.getC().getType().getShape().end());
  for (OpOperand &operand : op->getOpOperands())
    if (getScope(operand.get()) == Scope::Fragment)
      site.uses.emplace_back(operand);
  return site;
}

SmallVector<Site, 0> tile::findSites(KernelOp kernel, Teams &teams) {
  const Uniformity &uniformity = teams.getUniformity();
  IndexAnalysis analysis;
  SmallVector<Site, 0> sites;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    Site site;
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      site = describeLoop(loop, analysis, uniformity);
      if (site.uses.empty() && !getLayout(loop) &&
          uniformity.containsPerThread(loop))
        return WalkResult::skip();
    } else if (auto product = dyn_cast<GemmOp>(op)) {
      site = describeProduct(product);
    } else if (auto access = dyn_cast<AccessOpInterface>(op);
               access && getScope(access.getBuffer()) == Scope::Fragment) {
      site.uses.emplace_back(getAccesses(op)[0], ParallelOp(), analysis);
      site.isRepeatable =
          !uniformity.isPerThread(op) && teams.find(op->getBlock());
      site.uses[0].isRegular &= !isa<AtomicOp>(op);
    } else {
      return WalkResult::advance();
    }
    site.op = op;
    site.position = static_cast<int>(sites.size());
    site.team = teams.getAround(op);
    site.frequency = guessFrequency(op);
    for (int64_t extent : site.extents)
      site.points *= static_cast<double>(extent);
    sites.push_back(std::move(site));
    return WalkResult::skip();
  });
  return sites;
}
