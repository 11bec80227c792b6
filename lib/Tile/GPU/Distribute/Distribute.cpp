//===- Distribute.cpp - Give each thread its part of loops and tiles ------===//
//
// Before, with the layout <32 x d1 * 4, 4 x d0>:
//   tile.parallel (%i, %j) in (8, 256) { f[i, j] = X[i, j] }
// After, where f has become a local tile of 2 by 8:
//   for row in [0, 2), for column in [0, 2), for lane in [0, 4)
//     i = row * 4 + thread / 32
//     j = column * 128 + thread % 32 * 4 + lane
//     f[row, column * 4 + lane] = X[i, j]
//
// Padding is masked. Where several threads run one iteration, only the first
// writes to memory.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Batches.h"
#include "Distribute/ConvertLayout.h"
#include "Distribute/Reductions.h"
#include "Layout/AccessCost.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/GemmRegisters.h"
#include "NVIDIA/LowerMMA.h"
#include "NVIDIA/LowerWGMMA.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/MatrixStores.h"
#include "NVIDIA/Warpgroups.h"
#include "Preconditions.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DISTRIBUTE
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A loop that touches no fragment stays rolled beyond either.
constexpr int64_t maxUnrolledVectors = 16;
constexpr int64_t maxUnrolledOps = 16384;
/// So many elements spill to memory whether or not their loop is unrolled.
constexpr int64_t maxUnrolledIterations = 512;

namespace {

/// One dimension of a loop, as one thread walks it.
struct Walk {
  Walk(Value coordinate, OpFoldResult extent)
      : coordinate(coordinate), extent(extent) {}

  Value coordinate;
  OpFoldResult extent;
  /// How many consecutive iterations make a vector.
  int64_t width = 1;
  /// How many vectors the thread has. Dynamic if the extent has no bound.
  int64_t vectors = 1;
  /// Where the vector, and then the iteration, is in the thread's local tiles.
  Value local;
  /// The coordinate, apart from the thread's own offset.
  Value offset;
  Value threadOffset;
};

class LoopDistributor {
public:
  LoopDistributor(ParallelOp loop, const IRMapping &locals, Value rank);

  void run();

private:
  void openVectors(Walk &walk, int dim, bool isUnrolled);
  void openLanes(Walk &walk);
  void mask(const Walk &walk, int dim, bool isInsideVector);
  void enter(Value condition);
  void redirect(AccessOpInterface access);

  ParallelOp loop;
  Layout layout;
  const IRMapping &locals;
  Value rank;
  KernelBuilder b;
  SmallVector<Walk> walks;
  SmallVector<Access> accesses;
};

} // namespace

LoopDistributor::LoopDistributor(ParallelOp loop, const IRMapping &locals,
                                 Value rank)
    : loop(loop), layout(getLayout(loop).getValue()), locals(locals),
      rank(rank), b(loop), accesses(getAccesses(loop)) {
  IndexAnalysis analysis;
  SmallVector<int64_t> bounds = getExtentBounds(loop, analysis);
  for (auto [coordinate, extent] :
       llvm::zip(loop.getCoordinates(), loop.getExtents()))
    walks.emplace_back(coordinate, extent);
  for (const Access &access : accesses) {
    if (!isInMemory(access))
      continue;
    if (std::optional<int> dim =
            AccessPattern(access, loop).getContiguousDim()) {
      // Where one thread has the whole dimension, that is its run.
      int64_t run = layout.getWidth(*dim, 0);
      if (layout.getThreadsAlong(*dim) == 1 &&
          ShapedType::isStatic(bounds[*dim]))
        run = bounds[*dim];
      walks[*dim].width = getAlignment(run, widestAccess);
    }
  }
  for (auto [dim, walk] : llvm::enumerate(walks))
    walk.vectors =
        ShapedType::isDynamic(bounds[dim])
            ? bounds[dim]
            : layout.getLocalExtent(static_cast<int>(dim), bounds[dim]) /
                  walk.width;
}

void LoopDistributor::enter(Value condition) {
  if (condition)
    b.setInsertionPointToStart(
        scf::IfOp::create(b, condition, false).thenBlock());
}

void LoopDistributor::openVectors(Walk &walk, int dim, bool isUnrolled) {
  Type type = walk.coordinate.getType();
  int64_t span = layout.getSpan(dim);
  int64_t perSpan = span / layout.getThreadsAlong(dim);
  Value vector = b.constant(type, 0);
  if (walk.vectors != 1) {
    OpFoldResult count = b.number(walk.vectors);
    if (ShapedType::isDynamic(walk.vectors))
      count = b.mul(b.ceilDiv(walk.extent, b.number(span)),
                    b.number(perSpan / walk.width));
    scf::ForOp vectors = b.loop(
        vector, count, describe(walk.coordinate, "i") + "_step", [](Value) {});
    if (isUnrolled)
      vectors->setAttr(attr::unroll, b.getUnitAttr());
    b.setInsertionPointToStart(vectors.getBody());
    vector = vectors.getInductionVar();
  }
  walk.local = b.mul(vector, b.number(walk.width));
  // In units of vectors, the usual layout needs no division.
  std::optional<Layout> coarse = layout.divide(dim, walk.width);
  walk.offset =
      b.mul(buildLocalOffset(b, *coarse, dim, vector), b.number(walk.width));
}

void LoopDistributor::openLanes(Walk &walk) {
  if (walk.width == 1)
    return;
  Type type = walk.coordinate.getType();
  scf::ForOp lanes =
      b.loop(b.constant(type, 0), b.number(walk.width),
             describe(walk.coordinate, "i") + "_lane", [](Value) {});
  lanes->setAttr(attr::unroll, b.getUnitAttr());
  b.setInsertionPointToStart(lanes.getBody());
  walk.local = b.add(walk.local, lanes.getInductionVar());
  walk.offset = b.add(walk.offset, lanes.getInductionVar());
}

/// Skips padding: a vector at a time, where the extent is whole vectors.
void LoopDistributor::mask(const Walk &walk, int dim, bool isInsideVector) {
  std::optional<int64_t> extent = getConstantIntValue(walk.extent);
  bool isWholeVectors =
      getTrailingZeros(b.materialize(walk.extent)) >= llvm::Log2_64(walk.width);
  if (isWholeVectors == isInsideVector ||
      (extent && *extent % layout.getSpan(dim) == 0))
    return;
  // Near the largest extent, the coordinate of padding could wrap.
  if (ShapedType::isDynamic(walk.vectors) || walk.vectors > INT16_MAX)
    enter(b.less(walk.threadOffset, b.sub(walk.extent, walk.offset)));
  else
    enter(b.less(b.add(walk.threadOffset, walk.offset), walk.extent));
}

/// Points an access to a fragment at this thread's local tile.
void LoopDistributor::redirect(AccessOpInterface access) {
  KernelBuilder inner(access);
  Layout held = getFragmentLayout(access.getBuffer());
  IRMapping offsets;
  for (const Walk &walk : walks)
    offsets.map(walk.coordinate, walk.offset);
  SmallVector<Value> indices;
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    auto along = static_cast<int>(dim);
    BatchIndex batched = splitBatchIndex(index, held.getSpan(along));
    const Walk *walk = llvm::find_if(walks, [&](const Walk &walk) {
      return walk.coordinate == batched.within;
    });
    if (walk == walks.end())
      indices.push_back(buildLocalIndex(
          inner, held, along, recompute(inner, index, loop, offsets)));
    else if (!batched.batch)
      indices.push_back(walk->local);
    else
      indices.push_back(inner.add(
          inner.mul(batched.batch,
                    inner.number(held.getLocalExtent(along, batched.size))),
          walk->local));
  }
  access.getIndicesMutable().assign(indices);
  access.getBufferMutable().set(locals.lookup(access.getBuffer()));
}

/// Whether running `op` twice would show anywhere but in registers.
static bool isVisible(Operation *op) {
  if (op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>() ||
      wouldOpBeTriviallyDead(op))
    return false;
  auto access = dyn_cast<AccessOpInterface>(op);
  return !access || getScope(access.getBuffer()) != Scope::Local;
}

/// Whether a loop that touches fragments is too long to be unrolled.
static bool staysRolled(ParallelOp loop) {
  IndexAnalysis analysis;
  Layout layout = getLayout(loop).getValue();
  double iterations = 1;
  for (auto [dim, bound] : llvm::enumerate(getExtentBounds(loop, analysis))) {
    if (ShapedType::isDynamic(bound))
      return true;
    iterations *= static_cast<double>(
        layout.getLocalExtent(static_cast<int>(dim), bound));
  }
  return iterations > maxUnrolledIterations;
}

void LoopDistributor::run() {
  bool holdsFragments = false;
  bool writesFragments = false;
  for (const Access &access : llvm::make_filter_range(accesses, isFragment)) {
    holdsFragments = true;
    writesFragments |= access.writes;
    if (auto update = dyn_cast<AccumulateOp>(access.op))
      reduceAcrossLanes(loop, update, locals.lookup(access.storage), rank);
  }
  double vectors = 1;
  double lanes = 1;
  for (auto [dim, walk] : llvm::enumerate(walks)) {
    walk.threadOffset =
        b.named(buildThreadOffset(b, layout, static_cast<int>(dim), rank),
                "first_" + describe(walk.coordinate, "i"));
    lanes *= static_cast<double>(walk.width);
    vectors *= ShapedType::isDynamic(walk.vectors)
                   ? INFINITY
                   : static_cast<double>(walk.vectors);
  }
  Value isOriginal = buildIsOriginal(b, layout, rank);
  if (!writesFragments)
    enter(isOriginal);
  auto ops = static_cast<double>(collect<Operation *>(loop).size());
  bool isUnrolled = holdsFragments
                        ? !staysRolled(loop)
                        : vectors <= maxUnrolledVectors &&
                              vectors * lanes * ops <= maxUnrolledOps;
  for (auto [dim, walk] : llvm::enumerate(walks)) {
    openVectors(walk, static_cast<int>(dim), isUnrolled);
    mask(walk, static_cast<int>(dim), /*isInsideVector=*/false);
  }
  llvm::for_each(walks, [&](Walk &walk) { openLanes(walk); });
  for (auto [dim, walk] : llvm::enumerate(walks))
    mask(walk, static_cast<int>(dim), /*isInsideVector=*/true);

  for (const Access &access : accesses)
    if (isFragment(access))
      redirect(access.getElement());
  if (writesFragments && isOriginal)
    for (Operation *op :
         llvm::filter_to_vector(collect<Operation *>(loop), isVisible))
      guard(op, isOriginal);
  for (Walk &walk : walks)
    walk.coordinate.replaceAllUsesWith(b.named(
        b.add(walk.threadOffset, walk.offset), getName(walk.coordinate)));
  b.take(loop.getBody());
  loop.erase();
}

static void distribute(KernelOp kernel) {
  if (TargetAttr::lookup(kernel).hasFeature(feature::wgmma))
    for (ParallelOp loop : collect<ParallelOp>(kernel))
      if (getLayout(loop) && staysRolled(loop))
        copyWGMMAFragments(loop);
  SmallVector<std::pair<Operation *, Partition>> collectives;
  kernel.walk([&](Operation *op) {
    if (op->hasTrait<Collective>())
      collectives.emplace_back(op, Partition::around(op));
  });
  for (const Access &access : getAccesses(kernel))
    if (isFragment(access) && access.getElement())
      for (Value index : access.getElement().getIndices())
        for (scf::ForOp counter : getCountersBehind(index))
          counter->setAttr(attr::unroll, UnitAttr::get(kernel.getContext()));

  IRMapping locals;
  SmallVector<AllocOp> fragments = collect<AllocOp>(kernel);
  llvm::erase_if(fragments, [](AllocOp tile) {
    return getScope(tile) != Scope::Fragment;
  });
  for (AllocOp fragment : fragments) {
    SmallVector<int64_t> shape(fragment.getType().getShape());
    for (auto [dim, extent] : llvm::enumerate(shape))
      extent = getFragmentLayout(fragment).getLocalExtent(static_cast<int>(dim),
                                                          extent);
    locals.map(fragment.getResult(),
               KernelBuilder(fragment).alloc(
                   shape, fragment.getType().getElementType(), Scope::Local,
                   getName(fragment)));
  }

  WGMMAEmitter warpgroups(locals);
  for (auto [op, partition] : collectives) {
    KernelBuilder b(op);
    Value rank = buildRank(b, kernel, partition);
    if (auto gemm = dyn_cast<GemmOp>(op)) {
      if (getWGMMA(gemm))
        warpgroups.emit(gemm);
      else
        emitMMASync(b, gemm, locals, rank);
      gemm.erase();
    } else if (auto wait = dyn_cast<GemmWaitOp>(op)) {
      warpgroups.emit(wait);
      wait.erase();
    } else if (auto conversion = dyn_cast<ConvertLayoutOp>(op)) {
      emitConversion(b, conversion, locals, rank);
      conversion.erase();
    } else if (getLayout(op)) {
      fragments.append(emitMatrixStores(cast<ParallelOp>(op), locals, rank));
      LoopDistributor(cast<ParallelOp>(op), locals, rank).run();
    } else {
      dealIterations(cast<ParallelOp>(op), rank, partition.size);
    }
  }
  // What is left is per-thread code, on fragments that every thread has whole.
  for (AllocOp fragment : fragments) {
    fragment.replaceAllUsesWith(locals.lookup(fragment.getResult()));
    fragment.erase();
  }
  // The roles stay until the kernel is outlined, and gets its extra warps.
  for (PartitionOp partition : collect<PartitionOp>(kernel))
    if (!isRole(partition) && !isInProducer(partition))
      rewriteAsBranch(partition);
  eraseDeadOps(kernel);
}

namespace {

struct DistributePass : tile::impl::DistributeBase<DistributePass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      eraseDeadOps(kernel);
      if (contains(kernel, llvm::IsaPred<BulkCopyOp>)) {
        kernel.emitOpError("needs its bulk copies lowered first");
        return signalPassFailure();
      }
      if (failed(requireLayouts(kernel)) ||
          failed(requireKnownInstructions(kernel)))
        return signalPassFailure();
      distribute(kernel);
    }
  }
};

} // namespace
