//===- FormClusters.cpp - Pair blocks that load the same operand ----------===//
//
// Before:                            After:
//   tile.kernel (%bx, %by) in (n, m)   tile.kernel (%bx, %pair) in (n, m / 2)
//                                        %by = 2 * %pair + cluster_rank
//     producer                           producer
//       bulk_copy A[by, k] to a            bulk_copy A[by, k] to a
//       bulk_copy B[k, bx] to b            bulk_copy B[k, bx] to b multicast
//                                      {tile.cluster_size = 2}
//
// Each block then loads half of B's box for both, so a stage is free only when
// both have released it. They would wait for each other for ever unless their
// producers took the same steps in the same order. So no loop or condition
// around a step of any ring may depend on the coordinate in which they differ.
// A consumer takes the steps of its producer.
//
// Runs after --tile-gpu-specialize-warps. --tile-gpu-lower-split-rings adds the
// protocol, and --tile-gpu-expand-boxes halves the copy.
//
//===----------------------------------------------------------------------===//

#include "Distribute/OrderBlocks.h"
#include "NVIDIA/BulkCopies.h"
#include "Pipeline/MakePersistent.h"
#include "Pipeline/ProducerSlice.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FORMCLUSTERS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A block with a smaller accumulator is bound by more than the L2 cache.
constexpr int64_t leastAccumulator = int64_t(128) * 128;
/// In a shorter loop, the blocks wait for each other longer than they save.
constexpr int64_t leastTrips = 8;
/// The common boxes must be at least one in this many of the bytes loaded.
constexpr int64_t leastShare = 4;

/// The values that stand for coordinate `dim` of the tile that a block does.
static SmallVector<Value> getCoordinate(KernelOp kernel, unsigned dim) {
  SmallVector<Value> values{kernel.getCoordinates()[dim]};
  for (LocateTileOp tile : collect<LocateTileOp>(kernel))
    if (tile.getDim() == dim)
      values.push_back(tile);
  return values;
}

/// The ops of `producer` that may differ between two blocks which differ only
/// in `coordinate`: in their operands, or in whether and how often they run. A
/// producer reads no memory but its own variables, and tensors that the kernel
/// does not write.
static DenseSet<Operation *> findVarying(PartitionOp producer,
                                         ArrayRef<Value> coordinate) {
  DenseSet<Operation *> varying;
  SmallVector<Value> values(coordinate);
  auto add = [&](Operation *op) {
    if (!varying.insert(op).second)
      return;
    llvm::append_range(values, op->getResults());
    if (auto store = dyn_cast<StoreOp>(op))
      values.push_back(getStorage(store.getBuffer()));
  };
  while (!values.empty())
    for (Operation *user : values.pop_back_val().getUsers()) {
      PartitionOp role = getRoleAround(user);
      if (role && role != producer)
        continue;
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      user->walk(add);
    }
  return varying;
}

static bool isEven(OpFoldResult extent) {
  if (std::optional<int64_t> size = getConstantIntValue(extent))
    return *size % 2 == 0;
  return getTrailingZeros(cast<Value>(extent)) > 0;
}

static bool mayBeLong(const BulkFill &fill) {
  IndexAnalysis analysis;
  auto loop = fill.acquire->getParentOfType<scf::ForOp>();
  return loop &&
         analysis.getRange(analysis.getExpr(loop.getUpperBound()) -
                           analysis.getExpr(loop.getLowerBound()))
                 .max >
             (leastTrips - 1) * getConstantIntValue(loop.getStep()).value_or(1);
}

static int64_t countBytes(ArrayRef<BulkCopyOp> copies) {
  int64_t bytes = 0;
  for (BulkCopyOp copy : copies)
    bytes += getTileBytes(copy.getDest());
  return bytes;
}

namespace {

/// What neighbours along one dimension of the grid could load together.
struct Pairing {
  unsigned dim;
  std::string name;
  SmallVector<BulkCopyOp> common = {};
  /// Why they cannot, or an empty string.
  std::string obstacle = {};
  /// Whether an even extent is all that they lack.
  bool mayBeOdd = false;
};

} // namespace

static Pairing tryPairing(KernelOp kernel, PartitionOp producer,
                          ArrayRef<BulkFill> fills, unsigned dim) {
  SmallVector<Value> coordinate = getCoordinate(kernel, dim);
  Pairing pairing{
      dim, describe(coordinate.back(), "dimension " + std::to_string(dim))};
  DenseSet<Operation *> varying = findVarying(producer, coordinate);
  SmallVector<BulkCopyOp> all;
  for (const BulkFill &fill : fills) {
    if (varying.contains(fill.acquire)) {
      pairing.obstacle = "the trips of its loops may depend on " + pairing.name;
      return pairing;
    }
    llvm::append_range(all, fill.copies);
    // Each stage must take bytes from both blocks. Only that keeps a consumer
    // from arriving at its peer's barrier a whole phase early.
    if (!mayBeLong(fill) || llvm::count_if(fills, [&](BulkFill other) {
                              return other.acquire.getRing() ==
                                     fill.acquire->getOperand(0);
                            }) != 1)
      continue;
    for (BulkCopyOp copy : fill.copies)
      if (!varying.contains(copy) &&
          copy->getBlock() == fill.acquire->getBlock() &&
          findHalf(copy.getDest()))
        pairing.common.push_back(copy);
  }
  if (countBytes(pairing.common) * leastShare < countBytes(all))
    pairing.obstacle = "neighbours along " + pairing.name +
                       " have too few of their loads in common";
  else
    pairing.mayBeOdd = !isEven(kernel.getExtents()[dim]);
  if (pairing.mayBeOdd)
    pairing.obstacle = "the number of blocks along " + pairing.name +
                       " is not known to be even";
  return pairing;
}

/// The panel that holds as many blocks as `panel` did before pairing.
static int32_t halvePanel(int32_t panel, unsigned dim) {
  bool isAcross = dim == (panel > 0 ? 1 : 0);
  return isAcross ? panel - (panel / 2) : panel;
}

/// Makes each point of the grid a pair of neighbours along `dim`.
static void pairBlocks(KernelOp kernel, unsigned dim) {
  KernelBuilder b(kernel);
  auto halve = [&](OpFoldResult count) {
    return b.div(count, b.number(clusterSize));
  };
  kernel->setAttr(attr::clusterSize, b.getI32IntegerAttr(clusterSize));
  if (int32_t panel = getPanelHint(kernel))
    kernel->setAttr(attr::panel, b.getI32IntegerAttr(halvePanel(panel, dim)));
  SmallVector<int64_t> sizes(kernel.getStaticExtents());
  if (ShapedType::isStatic(sizes[dim])) {
    sizes[dim] /= clusterSize;
    kernel.setStaticExtents(sizes);
  } else {
    OpOperand &extent = kernel.getDynamicExtentsMutable()[llvm::count_if(
        ArrayRef(sizes).take_front(dim), ShapedType::isDynamic)];
    extent.set(halve(extent.get()));
  }
  kernel.walk([&](Operation *op) {
    b.setInsertionPoint(op);
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && isLoopOverTiles(loop))
      loop.setUpperBound(b.named(halve(loop.getUpperBound()), "pairs"));
    if (auto tile = dyn_cast<LocateTileOp>(op)) {
      tile.getExtentsMutable()[dim].set(halve(tile.getExtents()[dim]));
      tile.setPanel(halvePanel(tile.getPanel(), dim));
    }
  });

  b.setInsertionPointToStart(kernel.getBody());
  Value rank = b.named(ClusterRankOp::create(b, clusterSize), "rank");
  for (Value pair : getCoordinate(kernel, dim)) {
    SmallVector<OpOperand *> uses =
        llvm::to_vector(llvm::make_pointer_range(pair.getUses()));
    if (uses.empty())
      continue;
    b.setInsertionPointAfterValue(isa<BlockArgument>(pair) ? rank : pair);
    Value own =
        b.named(b.add(b.mul(pair, b.number(clusterSize)), rank), getName(pair));
    pair.setLoc(withName(withoutName(pair.getLoc()), "pair"));
    for (OpOperand *use : uses)
      use->set(own);
  }
}

/// Why clusters would not pay, whatever their blocks have in common.
static StringRef findObstacle(KernelOp kernel, ArrayRef<BulkFill> fills) {
  if (!mayFillGPU(kernel))
    return "the grid does not fill the GPU";
  if (llvm::none_of(collect<GemmOp>(kernel), [](GemmOp gemm) {
        return gemm.getC().getType().getNumElements() >= leastAccumulator;
      }))
    return "its GEMMs' results are smaller than 128 by 128";
  if (llvm::none_of(fills, mayBeLong))
    return "its pipelined loops have fewer than 8 trips";
  return "";
}

static void formClusters(KernelOp kernel) {
  if (getClusterSize(kernel) != 1 || !contains(kernel, llvm::IsaPred<GemmOp>))
    return;
  bool isAvoidable = false;
  auto decline = [&](const Twine &obstacle) {
    (isAvoidable ? reportMissed : reportChoice)(
        kernel.getLoc(), "multicast",
        "each block loads all of its own operands: " + obstacle);
  };
  auto roles = kernel.getBody()->getOps<PartitionOp>();
  auto producer = llvm::find_if(roles, isProducerRole);
  if (producer == roles.end())
    return decline("it has no producer warp");
  SmallVector<BulkFill> fills;
  for (RingAcquireOp acquire : collect<RingAcquireOp>(*producer)) {
    std::optional<BulkFill> fill = BulkFill::find(acquire);
    if (!fill)
      return;
    fills.push_back(*fill);
  }
  if (StringRef obstacle = findObstacle(kernel, fills); !obstacle.empty())
    return decline(obstacle);

  std::optional<Pairing> best;
  SmallVector<std::string> obstacles;
  for (unsigned dim : llvm::seq<unsigned>(kernel.getCoordinates().size())) {
    Pairing pairing = tryPairing(kernel, *producer, fills, dim);
    isAvoidable |= pairing.mayBeOdd;
    if (!pairing.obstacle.empty())
      obstacles.push_back(pairing.obstacle);
    else if (!best || countBytes(pairing.common) >= countBytes(best->common))
      best = std::move(pairing);
  }
  if (!best)
    return decline(llvm::join(obstacles, ", and "));

  pairBlocks(kernel, best->dim);
  for (BulkCopyOp copy : best->common) {
    copy.setMulticast(true);
    reportChoice(copy.getLoc(), "multicast",
                 "two neighbours along " + best->name +
                     " form a cluster, and each loads half of " +
                     describe(getStorage(copy.getDest()), "this tile") +
                     " for both");
  }
}

namespace {

struct FormClustersPass : tile::impl::FormClustersBase<FormClustersPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).hasFeature(feature::multicast))
      llvm::for_each(collect<KernelOp>(getOperation()), formClusters);
  }
};

} // namespace
