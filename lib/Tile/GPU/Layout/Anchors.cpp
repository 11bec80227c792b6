//===- Anchors.cpp - The places where threads share out work --------------===//

#include "Layout/Anchors.h"
#include "Layout/LayoutCode.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

const LayoutChoice *Anchor::findChoice(const Layout &layout) const {
  const LayoutChoice *found =
      llvm::find_if(choices, [&](const LayoutChoice &choice) {
        return choice.layout == layout;
      });
  return found == choices.end() ? nullptr : found;
}

std::optional<Layout> Anchor::getRequiredLayout(const FragmentUse &use,
                                                const Layout &layout) const {
  if (isConstrained()) {
    const LayoutChoice *choice = findChoice(layout);
    return choice ? std::optional(choice->operands[use.operand]) : std::nullopt;
  }
  std::optional<Layout> need = use.inferFragmentLayout(layout);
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

static Anchor describeLoop(ParallelOp loop, IndexAnalysis &analysis,
                           const Uniformity &uniformity) {
  Anchor anchor;
  anchor.extents = guessExtents(loop, analysis);
  anchor.isRepeatable = isRepeatable(loop, uniformity);
  bool isBounded = anchor.extents == getExtentBounds(loop, analysis);
  for (const Access &access : getAccesses(loop)) {
    if (isInMemory(access))
      anchor.patterns.emplace_back(access, loop);
    else if (getScope(access.storage) == Scope::Fragment)
      anchor.uses.emplace_back(access, loop, analysis).isRegular &= isBounded;
  }
  loop.getBody()->walk([&](Operation *op) {
    // Indices and conditions mostly fold away once the loop is unrolled.
    auto integer = op->getNumResults() == 0
                       ? IntegerType()
                       : dyn_cast<IntegerType>(op->getResultTypes()[0]);
    if (op->getNumResults() != 0 &&
        (!integer || integer.getWidth() == 8 || integer.getWidth() == 16))
      anchor.work += guessFrequency(op, loop);
  });
  anchor.work = std::max(anchor.work, 1.0);
  return anchor;
}

static Anchor describeConstraints(LayoutConstraintOpInterface op,
                                  int64_t threads) {
  Anchor anchor;
  OpOperand &main = op.getAnchorOperand();
  llvm::append_range(anchor.extents,
                     cast<ShapedType>(main.get().getType()).getShape());
  for (Attribute key : op.getLayoutChoices(threads))
    anchor.choices.push_back({key, op.getRequiredLayout(key, main),
                              SmallVector<Layout, 3>(op->getNumOperands())});
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()))
      continue;
    for (LayoutChoice &choice : anchor.choices)
      choice.operands[operand.getOperandNumber()] =
          op.getRequiredLayout(choice.key, operand);
    if (getScope(operand.get()) == Scope::Fragment)
      anchor.uses.emplace_back(operand);
  }
  return anchor;
}

SmallVector<Anchor, 0> tile::findAnchors(KernelOp kernel,
                                         Partitions &partitions) {
  const Uniformity &uniformity = partitions.getUniformity();
  IndexAnalysis analysis;
  SmallVector<Anchor, 0> anchors;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    Anchor anchor;
    if (auto loop = dyn_cast<ParallelOp>(op)) {
      anchor = describeLoop(loop, analysis, uniformity);
      if (anchor.uses.empty() && !getLayout(loop) &&
          uniformity.containsPerThread(loop))
        return WalkResult::skip();
    } else if (auto constrained = dyn_cast<LayoutConstraintOpInterface>(op)) {
      anchor = describeConstraints(constrained, Partition::around(op).size);
    } else if (auto access = dyn_cast<AccessOpInterface>(op);
               access && getScope(access.getBuffer()) == Scope::Fragment) {
      anchor.uses.emplace_back(getAccesses(op)[0], ParallelOp(), analysis);
      anchor.isRepeatable =
          !uniformity.isPerThread(op) && partitions.find(op->getBlock());
      anchor.uses[0].isRegular &= !isa<CombineOpInterface>(op);
    } else {
      return WalkResult::advance();
    }
    anchor.op = op;
    anchor.position = static_cast<int>(anchors.size());
    anchor.partition = Partition::around(op);
    anchor.frequency = guessFrequency(op);
    for (int64_t extent : anchor.extents)
      anchor.points *= static_cast<double>(extent);
    anchors.push_back(std::move(anchor));
    return WalkResult::skip();
  });
  return anchors;
}
