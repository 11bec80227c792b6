//===- CheckOps.cpp - Refuse what programs cannot hold --------------------===//
//
// Given:
//   %buffer = memref.alloc() : memref<8xf32>
// It reports:
//   error: 'memref.alloc' op cannot appear in a tile program
//
// Runs after --tile-inline-calls, since a call is refused too.
//
//===----------------------------------------------------------------------===//

#include "Tile/Checks/Passes.h"
#include "Tile/Checks/ProgramRules.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Roles.h"
#include "Tile/Utils/Programs.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKOPS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The ops of `arith` and `math` that no back end converts.
static bool isUnsupported(Operation *op) {
  return isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp,
             arith::MulUIExtendedOp, arith::ScalingExtFOp,
             arith::ScalingTruncFOp, math::SincosOp>(op);
}

static bool isKnown(Operation *op) {
  return (isa_and_present<TileDialect, arith::ArithDialect, math::MathDialect>(
              op->getDialect()) &&
          !isUnsupported(op)) ||
         isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp, memref::DimOp, func::ReturnOp>(op);
}

static bool isScalar(Type type) { return isScalarType(type) || type.isIndex(); }

/// Whether `op` computes in `f4E2M1FN`. That type has neither infinity nor NaN,
/// which upstream's folders would give it, so this is refused before they run.
static bool computesInFloat4(Operation *op) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp,
              arith::SIToFPOp, arith::UIToFPOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<Float4E2M1FNType>);
}

/// Whether `op` computes with `f8E8M0FNU`, which has neither zero nor a sign.
static bool computesWithScales(Operation *op) {
  auto isScale = [](Type type) {
    return isa<Float8E8M0FNUType>(getElementTypeOrSelf(type));
  };
  auto copy = dyn_cast<CopyOp>(op);
  bool computes =
      isa<arith::ArithDialect, math::MathDialect>(op->getDialect())
          ? !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp,
                 arith::ExtFOp>(op)
          : isa<GemmOp, ReduceOp, ReducerOp, ScanOp, WarpReduceOp>(op) ||
                (copy && copy.getAtomic());
  return computes && (llvm::any_of(op->getOperandTypes(), isScale) ||
                      llvm::any_of(op->getResultTypes(), isScale));
}

static LogicalResult checkOp(Operation *op) {
  if (!isKnown(op))
    return op->emitOpError("cannot appear in a tile program");
  if (computesInFloat4(op))
    return op->emitOpError("cannot give f4E2M1FN; compute in f32, and round "
                           "with 'tile.saturate'");
  if (computesWithScales(op))
    return op->emitError("float8_e8m0fnu can only be moved and cast; convert "
                         "it to float32 first");
  if (auto view = dyn_cast<ViewOp>(op);
      view && getScope(view) != Scope::Global &&
      !(view.getType().hasStaticShape() &&
        view.getSource().getType().hasStaticShape()))
    return op->emitError("a tile and its view must both have static shapes");
  if (isa<scf::ForOp, scf::WhileOp, PrintOp, ExternOp, MemoryFenceOp>(op) &&
      !op->getParentOfType<KernelOp>())
    return op->emitOpError("must be inside a 'tile.kernel'");
  if (isa<AssertOp>(op) && !op->getParentOfType<KernelOp>() &&
      !isa<func::FuncOp>(op->getParentOp()))
    return op->emitOpError("must be in a kernel, or directly in its function");
  if (auto loop = dyn_cast<scf::ForOp>(op))
    if (loop.getUnsignedCmp() ||
        getConstantIntValue(loop.getStep()).value_or(1) <= 0)
      return op->emitOpError("expects signed bounds and a positive step");
  if (auto narrow = dyn_cast<arith::TruncFOp>(op);
      narrow && narrow.getRoundingmode() &&
      narrow.getRoundingmode() != arith::RoundingMode::to_nearest_even)
    return op->emitOpError("can only round to nearest even in a tile program");
  if (auto tile = dyn_cast<AllocOp>(op);
      tile && (tile.getOffset() || getSwizzle(tile.getType())))
    return op->emitOpError("must leave its offset and its swizzle to lowering");
  if (op->hasAttr(attr::extraWarps) || op->hasAttr(attr::minBlocks) ||
      op->hasAttr(attr::clusterSize))
    return op->emitOpError(
        "must leave extra warps and launch bounds to lowering");
  // Every access must show which buffer it touches.
  if (!isa<TileDialect>(op->getDialect()))
    for (Type type : op->getResultTypes())
      if (!isScalar(type))
        return op->emitOpError("can only give scalars in a tile program, not ")
               << type;
  if (isa<scf::WhileOp>(op) && !llvm::all_of(op->getOperandTypes(), isScalar))
    return op->emitOpError("can only carry scalars in a tile program");
  return success();
}

static LogicalResult checkForeignCalls(func::FuncOp program) {
  TargetKind kind = TargetAttr::lookup(program).getKind();
  if (kind == TargetKind::CUDA)
    return success();
  llvm::StringSet<> reported;
  program.walk([&](ExternOp call) {
    if (reported.insert(call.getCallee()).second)
      emitError(call.getLoc())
          << "'" << call.getCallee()
          << "' is foreign CUDA code, which the target "
          << stringifyTargetKind(kind)
          << " cannot compile; use the target cuda, on a GPU or on the "
             "simulator";
  });
  return success(reported.empty());
}

static LogicalResult checkSignature(func::FuncOp program) {
  if (!program.getBody().hasOneBlock())
    return program.emitError("a program must be a single block");
  for (BlockArgument parameter : program.getArguments()) {
    Type type = parameter.getType();
    if (!isScalar(type) && !(isBufferType(type) &&
                             getScope(cast<MemRefType>(type)) == Scope::Global))
      return emitError(parameter.getLoc())
             << "a program takes scalars and global tensors, not " << type;
    if (isScalar(type) && isSubByte(type))
      return emitError(parameter.getLoc())
             << "a scalar parameter of " << getDtypeName(type)
             << " is not supported";
  }
  Operation *exit = program.front().getTerminator();
  DenseSet<Value> returned;
  for (Value result : exit->getOperands())
    if (!result.getDefiningOp<EmptyOp>() || !returned.insert(result).second)
      return exit->emitError(
          "a program returns only tensors from 'tile.empty', each once");
  return success();
}

LogicalResult tile::checkOps(func::FuncOp program) {
  return failure(failed(checkSignature(program)) ||
                 program.getBody()
                     .walk<WalkOrder::PreOrder>(
                         [](Operation *op) { return WalkResult(checkOp(op)); })
                     .wasInterrupted());
}

namespace {

struct CheckOpsPass : tile::impl::CheckOpsBase<CheckOpsPass> {
  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation()))
      if (failed(checkOps(program)) || failed(checkLimits(program)) ||
          failed(checkForeignCalls(program)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
