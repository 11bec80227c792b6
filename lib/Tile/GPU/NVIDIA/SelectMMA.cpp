//===- SelectMMA.cpp - Choose tensor cores or plain loops -----------------===//
//
// A product that stays a `tile.gemm` has an instruction, and sums into a whole
// fragment of that instruction's type. Any other becomes
//
//   for k: tile.parallel (i, j): sum[i, j] += a[i, k] * b[k, j]
//
// so that a thread reads each factor once for a whole patch of sums.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/TensorCores.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTMMA
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Makes `op` sum into a new fragment, for as long as it is C's only user.
static void stageInLoops(GemmOp op, Type element) {
  Value result = op.getC();
  Operation *anchor = op;
  while (isa<scf::ForOp, PipelinedOp>(anchor->getParentOp())) {
    Operation *loop = anchor->getParentOp();
    if (!isDefinedOutside(result, loop) || signalsOthers(loop) ||
        llvm::count_if(getAccesses(loop), [&](const Access &access) {
          return access.storage == getStorage(result);
        }) != 1)
      break;
    anchor = loop;
  }
  op.getCMutable().assign(
      stage(anchor, result, element, Scope::Fragment, /*copyBack=*/true));
}

/// Makes C a whole fragment of `element`.
static void stageSum(GemmOp op, Type element) {
  Value result = op.getC();
  if (result.getDefiningOp<AllocOp>() && getScope(result) == Scope::Fragment &&
      getValueType(result.getType()) == element &&
      llvm::none_of(result.getUsers(), llvm::IsaPred<ViewOp>))
    return;
  stageInLoops(op, element);
}

static void multiplyAdd(KernelBuilder &b, GemmOp op, ValueRange at, Value k) {
  Type sum = getElementTypeOrSelf(op.getC());
  auto load = [&](Operand factor, Value across) {
    Value region = getOperand(op, factor);
    SmallVector<Value> place{across, across};
    place[getDepthDim(op, factor)] = k;
    auto [buffer, indices] = locate(b, region, place);
    return b.convert(b.load(buffer, indices), getElementTypeOrSelf(region),
                     sum);
  };
  Value lhs = load(Operand::A, at[0]);
  Value rhs = load(Operand::B, at[1]);
  Value product = b.product(lhs, rhs);
  auto [buffer, indices] = locate(b, op.getC(), at);
  b.store(b.combine(Combiner::Add, sum, b.load(buffer, indices), product),
          buffer, indices);
}

static void expand(GemmOp op) {
  Type sum = getElementTypeOrSelf(op.getC());
  if (getElementBytes(sum) < 4 && isa<FloatType>(sum))
    sum = Float32Type::get(op.getContext());
  if (sum != getElementTypeOrSelf(op.getC()) ||
      getScope(op.getC()) != Scope::Fragment)
    stageInLoops(op, sum);
  // In registers, a factor would take a whole row and an unrolled loop over K.
  for (OpOperand *factor : {&op.getAMutable(), &op.getBMutable()})
    if (getScope(factor->get()) == Scope::Fragment)
      stageOperand(*factor, getElementTypeOrSelf(factor->get()), Scope::Shared);

  KernelBuilder b(op);
  int64_t depth = op.getA().getType().getDimSize(getDepthDim(op, Operand::A));
  // Where K is a factor's last dimension, a few steps of it are one wide read.
  bool isDepthLast = !op.getTransposeA() || op.getTransposeB();
  int64_t width =
      isDepthLast
          ? getAlignment(depth, std::min<int64_t>(
                                    4, widestAccess / getElementBytes(
                                                          op.getA().getType())))
          : 1;
  b.loop(b.number(0), b.number(depth / width), "step", [&](Value step) {
    b.parallel(getSizes(op.getC()), [&](ValueRange at) {
      unrolled(b, width, "k", [&](Value k) {
        multiplyAdd(b, op, at, b.add(b.mul(step, b.number(width)), k));
      });
    });
  });
  op.erase();
}

static void prepare(GemmOp op, bool isPerThread) {
  std::string reason = "an operand depends on the thread";
  std::optional<MatrixInstruction> instruction =
      isPerThread ? std::nullopt : chooseInstruction(op, &reason);
  if (!instruction) {
    reportMissed(op.getLoc(), "gemm",
                 "this product uses no tensor cores: " + reason);
    return expand(op);
  }
  reportChoice(op.getLoc(), "gemm",
               "this product runs on tensor cores, 16x8x" +
                   Twine(instruction->depth) + " at a time");
  stageSum(op, instruction->sum);
  for (OpOperand *factor : {&op.getAMutable(), &op.getBMutable()})
    if (getScope(factor->get()) == Scope::Fragment &&
        !factor->get().getDefiningOp<AllocOp>())
      stageOperand(*factor, getElementTypeOrSelf(factor->get()),
                   Scope::Fragment);
}

namespace {

struct SelectMMAPass : tile::impl::SelectMMABase<SelectMMAPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      Uniformity uniformity(kernel);
      for (GemmOp op : collect<GemmOp>(kernel)) {
        if (llvm::any_of(op->getOperands(), [](Value matrix) {
              return getScope(matrix) == Scope::Global ||
                     getScope(matrix) == Scope::Local;
            })) {
          op.emitOpError("needs --tile-expand-collectives first");
          return signalPassFailure();
        }
        prepare(op, uniformity.isPerThread(op));
      }
    }
  }
};

} // namespace
