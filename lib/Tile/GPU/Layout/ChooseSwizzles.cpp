//===- ChooseSwizzles.cpp - Choose swizzles against bank conflicts --------===//
//
// Every swizzle that a tile's width allows is tried on the addresses that the
// first warp has in each access, and the one with the fewest turns wins. A
// tile that WGMMA or a bulk copy addresses has no choice: it takes its panels.
//
//===----------------------------------------------------------------------===//

#include "Layout/AccessCost.h"
#include "Layout/LayoutCode.h"
#include "Layout/MatrixLoads.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/MatrixStores.h"
#include "NVIDIA/Panels.h"
#include "NVIDIA/Warpgroups.h"
#include "Preconditions.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHOOSESWIZZLES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// One kind of instruction on a tile. Offsets and the piece count elements.
struct Request {
  SmallVector<int64_t, warpSize> offsets;
  int64_t piece = 1;
  double count = 1;
  /// Whether a narrower swizzle cannot be met with narrower pieces.
  bool isRigid = false;
};

} // namespace

static Request describeOperand(GemmOp op, GemmOperand operand) {
  Value region = getMatrix(op, operand);
  SmallVector<int64_t> strides = cast<MemRefType>(getStorage(region).getType())
                                     .getStridesAndOffset()
                                     .first;
  if (auto slice = region.getDefiningOp<SliceOp>())
    strides = {strides[slice.getDims()[0]], strides[slice.getDims()[1]]};
  Layout layout = getOperandLayout(op, operand);
  ArrayRef<int64_t> shape = cast<ShapedType>(region.getType()).getShape();
  Request request;
  request.count = guessFrequency(op) *
                  static_cast<double>(layout.getLocalExtent(0, shape[0]) *
                                      layout.getLocalExtent(1, shape[1]));
  if (std::optional<MatrixLoad> load = findMatrixLoad(op, operand)) {
    request.piece = load->rowBytes / getElementBytes(region.getType());
    request.count *=
        static_cast<double>(getElementBytes(region.getType())) / bankBytes;
    request.isRigid = true;
    for (int64_t row = 0; row < load->rows; ++row)
      request.offsets.push_back(row * strides[0]);
    return request;
  }
  for (int64_t lane = 0; lane < warpSize; ++lane)
    request.offsets.push_back(layout.getThreadOffset(0, lane) * strides[0] +
                              layout.getThreadOffset(1, lane) * strides[1]);
  return request;
}

static Request describeMatrixStore(const Access &store) {
  auto loop = cast<ParallelOp>(store.op->getParentOp());
  Request request;
  request.piece = storedMatrixSize;
  // A thread has one word of each matrix, and each matrix is one wavefront.
  int64_t words = llvm::product_of(loop.getStaticExtents()) / 2 /
                  getLayout(loop).getValue().getThreadCount();
  request.count = guessFrequency(store.op) * static_cast<double>(words);
  request.isRigid = true;
  for (int64_t row = 0; row < storedMatrixSize; ++row)
    request.offsets.push_back(
        row * cast<MemRefType>(store.storage.getType()).getShape().back());
  return request;
}

static double countTurns(ArrayRef<Request> requests, MemRefType type,
                         Swizzle swizzle) {
  int64_t columns = type.getShape().back();
  int64_t bytes = getElementBytes(type);
  double turns = 0;
  for (const Request &request : requests) {
    int64_t piece = swizzle.phases == 1
                        ? request.piece
                        : std::min(request.piece, swizzle.width);
    if (request.isRigid && piece != request.piece)
      return INFINITY;
    SmallVector<int64_t, warpSize> offsets;
    for (int64_t offset : request.offsets)
      offsets.push_back(
          (offset - offset % columns +
           swizzle.getColumn(offset / columns, offset % columns)) *
          bytes);
    // An instruction counts as a quarter of a turn.
    int64_t pieces = request.piece / piece;
    turns += request.count *
             static_cast<double>(
                 pieces * (4 * countWavefronts(offsets, piece * bytes) + 1));
  }
  return turns;
}

static void setSwizzle(AllocOp tile, SwizzleAttr swizzle) {
  tile.getResult().setType(
      MemRefType(MemRefType::Builder(tile.getType()).setMemorySpace(swizzle)));
}

static void chooseSwizzle(AllocOp tile, ArrayRef<Request> requests) {
  MemRefType type = tile.getType();
  int64_t bytes = getElementBytes(type);
  Swizzle best;
  double fewest = countTurns(requests, type, best);
  for (int64_t width = std::max(bankBytes, bytes) / bytes;
       width * bytes < lineBytes; width *= 2)
    for (int64_t phases = 2; width * phases * bytes <= lineBytes &&
                             type.getShape().back() % (width * phases) == 0;
         phases *= 2)
      for (int64_t rows = 1; rows <= widestAccess; rows *= 2)
        if (double turns = countTurns(requests, type, {width, rows, phases});
            turns < fewest) {
          fewest = turns;
          best = {width, rows, phases};
        }
  if (best.phases != 1)
    setSwizzle(tile, SwizzleAttr::get(tile.getContext(), best.width, best.rows,
                                      best.phases, /*panels=*/false));
}

/// Whether the hardware computes the addresses of `op`, rather than threads.
static bool needsPanels(Operation *op) {
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm ? getWGMMA(gemm) != nullptr : isa<BulkCopyOp, TmaCopyOp>(op);
}

static void chooseSwizzles(KernelOp kernel) {
  llvm::MapVector<Value, SmallVector<Request, 0>> requests;
  DenseSet<Value> panelled;
  IndexAnalysis analysis;
  for (const Access &access : getAccesses(kernel)) {
    if (getScope(access.storage) != Scope::Shared ||
        mustStayRowMajor(access.storage))
      continue;
    if (needsPanels(access.op)) {
      panelled.insert(access.storage);
      requests.try_emplace(access.storage);
      continue;
    }
    if (auto gemm = dyn_cast<GemmOp>(access.op)) {
      for (GemmOperand operand : {GemmOperand::A, GemmOperand::B})
        if (getMatrix(gemm, operand) == access.region)
          requests[access.storage].push_back(describeOperand(gemm, operand));
      continue;
    }
    if (canStoreMatrices(access.op)) {
      requests[access.storage].push_back(describeMatrixStore(access));
      continue;
    }
    // The author's `cp.async` is one instruction for all the trips of its loop.
    if (auto copy = dyn_cast<CopyElementOp>(access.op); copy && copy.getAsync())
      if (auto run = dyn_cast<scf::ForOp>(copy->getParentOp())) {
        requests[access.storage].push_back(
            {{0}, getTripCount(run).value_or(1), 1, /*isRigid=*/true});
        continue;
      }
    auto loop = access.op->getParentOfType<ParallelOp>();
    if (!loop || !getLayout(loop))
      continue;
    Layout layout = getLayout(loop).getValue();
    SmallVector<int64_t> extents = guessExtents(loop, analysis);
    // Narrower pieces would split the sectors of the tensor being copied.
    bool readsTensor = llvm::any_of(getAccesses(loop), [](const Access &other) {
      return getScope(other.storage) == Scope::Global;
    });
    AccessPattern pattern(access, loop);
    int64_t piece = pattern.getVectorWidth(layout, extents);
    requests[access.storage].push_back(
        {pattern.getLaneOffsets(layout, extents), piece,
         guessFrequency(access.op) *
             static_cast<double>(
                 pattern.countInstructions(layout, extents, piece)),
         /*isRigid=*/access.writes && readsTensor});
  }
  for (auto &[storage, uses] : requests) {
    auto tile = storage.getDefiningOp<AllocOp>();
    if (!tile || tile.getType().getRank() < 2 ||
        tile.getType().getNumElements() == 0 || getSwizzle(tile.getType()))
      continue;
    // A tile that needs panels and can have none stays row-major.
    if (!panelled.contains(storage))
      chooseSwizzle(tile, uses);
    else if (SwizzleAttr panels = findPanelSwizzle(tile.getType()))
      setSwizzle(tile, panels);
  }
}

namespace {

struct ChooseSwizzlesPass : tile::impl::ChooseSwizzlesBase<ChooseSwizzlesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      chooseSwizzles(kernel);
    }
  }
};

} // namespace
