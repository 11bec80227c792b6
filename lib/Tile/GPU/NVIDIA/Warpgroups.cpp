//===- Warpgroups.cpp - Which GEMMs wgmma can do --------------------------===//
//
// A descriptor gives a start and two strides, and the hardware swizzles the
// addresses that follow from them. So one instruction's part of a shared
// operand must start at a multiple of eight rows, and its columns must either
// stay in one panel or start at a panel's left edge.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/Warpgroups.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "NVIDIA/PromoteSums.h"
#include "NVIDIA/RegisterBudget.h"
#include "NVIDIA/TensorCores.h"
#include "NVIDIA/ZeroFills.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// ptxas refuses a `wgmma` whose operands leave fewer than 26 registers, and
/// cannot keep several in flight with only those.
constexpr int64_t spareRegisters = 32;
/// The loop that adds partial sums needs these as well.
constexpr int64_t promotionRegisters = 8;
/// Waiting for narrower partial sums would cost more than `wgmma` saves.
constexpr int64_t minScratchColumns = 32;

static StringRef getLetter(GemmOperand operand) {
  return operand == GemmOperand::A ? "A" : "B";
}

static std::optional<std::string> findWrongMajor(GemmOp op, GemmOperand operand,
                                                 WGMMAAttr instruction) {
  if (getKDim(op, operand) == 1 || instruction.canTranspose())
    return std::nullopt;
  return ("for " + getDtypeName(getElementTypeOrSelf(getMatrix(op, operand))) +
          ", K must be the last dimension of " + getLetter(operand))
      .str();
}

std::optional<std::string> tile::findUnreadable(GemmOp op, GemmOperand operand,
                                                WGMMAAttr instruction) {
  if (std::optional<std::string> wrong =
          findWrongMajor(op, operand, instruction))
    return wrong;
  Value region = getMatrix(op, operand);
  Value tile = getStorage(region);
  std::string name = describe(tile, getLetter(operand));
  if (!tile.getDefiningOp<AllocOp>() || mustStayRowMajor(tile))
    return name + " has a view or a pointer";
  auto type = cast<MemRefType>(tile.getType());
  if (auto slice = region.getDefiningOp<SliceOp>();
      slice && slice.getDims().front() != type.getRank() - 2)
    return (getLetter(operand) + " is not the last two dimensions of " + name)
        .str();
  SwizzleAttr swizzle = findPanelSwizzle(type);
  if (!swizzle)
    return name + " is " + formatShape(type.getShape()) +
           ", not whole groups of 8 rows by 16 bytes";
  if (getSwizzle(type) && getSwizzle(type) != swizzle)
    return name + " has a swizzle of its own";
  return std::nullopt;
}

/// Whether each instruction's part of `operand` is one that a descriptor can
/// describe. An operand in a fragment is, or is copied to a tile of its shape.
static bool hasAlignedParts(GemmOp op, GemmOperand operand, MMAShape shape) {
  Value region = getMatrix(op, operand);
  bool isShared = getScope(region) == Scope::Shared;
  auto type = cast<ShapedType>(region.getType());
  auto slice = isShared ? region.getDefiningOp<SliceOp>() : SliceOp();
  MemRefType tile = slice ? slice.getSource().getType()
                          : getTileType(type.getShape(), type.getElementType(),
                                        Scope::Shared);
  auto startsAtMultiple = [&](int dim, int64_t size) {
    return !slice || getTrailingZeros(slice.getOrigin().take_back(2)[dim]) >=
                         llvm::Log2_64(size);
  };
  int64_t panel = findPanelSwizzle(tile).getValue().getPeriod();
  int64_t columns = getKDim(op, operand) == 1   ? shape.k
                    : operand == GemmOperand::A ? shape.m
                                                : shape.n;
  if (!startsAtMultiple(0, panelRows))
    return false;
  if (panel % columns == 0)
    return startsAtMultiple(1, columns);
  return startsAtMultiple(1, panel) &&
         (columns % panel == 0 || columns == type.getDimSize(1));
}

/// Keeps the most warpgroups busy, and then splits by rows, which leaves each
/// the widest N.
static WarpSplit chooseSplit(GemmOp op) {
  int64_t rows = op.getC().getType().getDimSize(0);
  int64_t columns = op.getC().getType().getDimSize(1);
  int64_t groups = Partition::around(op).size / WGMMAAttr::threads;
  for (int64_t busy = groups; busy > 1; --busy)
    for (int64_t down = busy; groups % busy == 0 && down >= 1; --down)
      if (busy % down == 0 && rows % (down * WGMMAAttr::m) == 0 &&
          columns % (busy / down * WGMMAAttr::minN) == 0)
        return {down, busy / down, groups / busy};
  return {1, 1, groups};
}

/// How many threads share the elements of `operand` among them. Those of a GEMM
/// that cannot use `wgmma` are taken to go to all.
static int64_t countHolders(GemmOp op, GemmOperand operand) {
  Partition threads = Partition::around(op);
  if (!isWholeWarpgroups(threads) ||
      op.getC().getType().getDimSize(0) % WGMMAAttr::m != 0)
    return threads.size;
  WarpSplit split = chooseSplit(op);
  return split.rows * (operand == GemmOperand::C ? split.columns : 1) *
         WGMMAAttr::threads;
}

int64_t tile::countAccumulatorRegisters(GemmOp op) {
  return op.getC().getType().getNumElements() /
         countHolders(op, GemmOperand::C);
}

int64_t tile::countOperandRegisters(GemmOp op) {
  if (getScope(op.getA()) != Scope::Fragment)
    return 0;
  return getTileBytes(op.getA()) / wordBytes / countHolders(op, GemmOperand::A);
}

/// Why `op` cannot use `wgmma` of any N.
static std::optional<std::string> findObstacle(GemmOp op, WGMMAAttr narrowest) {
  if (!isWholeWarpgroups(Partition::around(op)))
    return "its threads are not whole warpgroups of 128";
  if (std::optional<std::string> misfit = findMisfit(op, narrowest))
    return misfit;
  for (GemmOperand operand : {GemmOperand::A, GemmOperand::B}) {
    std::optional<std::string> obstacle;
    if (getScope(getMatrix(op, operand)) == Scope::Shared)
      obstacle = findUnreadable(op, operand, narrowest);
    else if (operand == GemmOperand::B)
      obstacle = findWrongMajor(op, operand, narrowest);
    if (obstacle)
      return obstacle;
  }
  // Both call the driver's library, wherever in the kernel they are.
  if (contains(op->getParentOfType<KernelOp>(),
               llvm::IsaPred<PrintOp, AssertOp>))
    return "the kernel prints or asserts, so ptxas would wait for each "
           "instruction";
  return std::nullopt;
}

std::optional<WGMMAPlan> tile::planWGMMA(GemmOp op, int64_t otherRegisters,
                                         std::string &reason, int64_t maxN) {
  Type a = getMultipliedType(op, GemmOperand::A);
  Type b = getMultipliedType(op, GemmOperand::B);
  if (!WGMMAAttr::exists(WGMMAAttr::minN, a, b))
    return std::nullopt;
  auto getForm = [&](int64_t n) {
    return WGMMAAttr::get(op.getContext(), n, a, b, /*async=*/false);
  };
  if (std::optional<std::string> obstacle =
          findObstacle(op, getForm(WGMMAAttr::minN))) {
    reason = *obstacle;
    return std::nullopt;
  }

  int64_t rows = op.getC().getType().getDimSize(0);
  int64_t columns = op.getC().getType().getDimSize(1);
  WarpSplit split = chooseSplit(op);
  // The registers that each thread needs for a warpgroup's columns of C.
  auto countRegisters = [&](int64_t width) {
    return rows / split.rows * width / WGMMAAttr::threads;
  };
  int64_t width = columns / split.columns;
  int64_t room = getRegisterLimit(op) - spareRegisters -
                 countAccumulatorRegisters(op) - countOperandRegisters(op) -
                 otherRegisters;

  WGMMAPlan plan;
  plan.startsAtZero = startsAtZero(op);
  if (needsPromotion(op, plan.startsAtZero)) {
    int64_t scratch = width;
    while (scratch > 0 && (width % scratch != 0 ||
                           countRegisters(scratch) > room - promotionRegisters))
      scratch -= WGMMAAttr::minN;
    if (scratch < std::min(width, minScratchColumns)) {
      reason = "a thread's registers have no room for its partial sums";
      return std::nullopt;
    }
    width = scratch;
    plan.scratchColumns = scratch * split.columns;
  }
  if (room < 0) {
    reason = "its fragments, and the other accumulators that are alive, would "
             "not fit a thread's registers";
    return std::nullopt;
  }

  // ptxas checks each instruction against the registers at launch, whatever
  // `setmaxnreg` makes of them.
  int64_t atLaunch = getLaunchRegisters(llvm::divideCeilSigned(
      op->getParentOfType<KernelOp>().getThreadCount(), warpSize));
  if (WGMMAAttr given = getWGMMA(op))
    maxN = std::min<int64_t>(maxN, given.getN());
  for (int64_t n = width; n > 0; n -= WGMMAAttr::minN) {
    if (width % n != 0 || !WGMMAAttr::exists(n, a, b) || n > maxN ||
        (WGMMAAttr::m * n / WGMMAAttr::threads) + spareRegisters > atLaunch)
      continue;
    plan.instruction = getForm(n);
    if (hasAlignedParts(op, GemmOperand::A, plan.instruction.getShape()) &&
        hasAlignedParts(op, GemmOperand::B, plan.instruction.getShape()))
      return plan;
  }
  reason = "a slice is not known to start at a multiple of 8 rows, and at a "
           "column where an instruction can";
  return std::nullopt;
}
