//===- Atomics.cpp - Lower the atomics that are one instruction -----------===//

#include "Tile/Utils/Atomics.h"
#include "Lowering.h"

using namespace mlir;
using namespace mlir::tile;

static LLVM::AtomicOrdering convertOrder(MemoryOrder order) {
  switch (order) {
  case MemoryOrder::Relaxed:
    return LLVM::AtomicOrdering::monotonic;
  case MemoryOrder::Acquire:
    return LLVM::AtomicOrdering::acquire;
  case MemoryOrder::Release:
    return LLVM::AtomicOrdering::release;
  case MemoryOrder::AcqRel:
    return LLVM::AtomicOrdering::acq_rel;
  case MemoryOrder::SeqCst:
    return LLVM::AtomicOrdering::seq_cst;
  }
  llvm_unreachable("unknown memory order");
}

static LLVM::AtomicBinOp convertCombiner(UpdateOp op) {
  using Kind = LLVM::AtomicBinOp;
  switch (op.getCombiner()) {
  case Combiner::Add:
    return op.getType().isInteger() ? Kind::add : Kind::fadd;
  case Combiner::Min:
  case Combiner::Minimum:
    return op.getIsUnsigned() ? Kind::umin : Kind::min;
  case Combiner::Max:
  case Combiner::Maximum:
    return op.getIsUnsigned() ? Kind::umax : Kind::max;
  case Combiner::And:
    return Kind::_and;
  case Combiner::Or:
    return Kind::_or;
  case Combiner::Xor:
    return Kind::_xor;
  case Combiner::Exchange:
    return Kind::xchg;
  }
  llvm_unreachable("unknown combiner");
}

/// The threads that must see an atomic as one step.
static StringRef getSyncScope(Operation *op) {
  return isOnGPU(op) ? "device" : "";
}

namespace {

struct UpdateLowering : ConvertOpToLLVMPattern<UpdateOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(UpdateOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!hasInstruction(op))
      return failure();
    Value address = LLVM::GEPOp::create(
        rewriter, op.getLoc(), adaptor.getBuffer().getType(),
        rewriter.getIntegerType(8 * getElementBytes(op.getType())),
        adaptor.getBuffer(), ValueRange(adaptor.getOffset()));
    rewriter.replaceOpWithNewOp<LLVM::AtomicRMWOp>(
        op, convertCombiner(op), address, adaptor.getValue(),
        convertOrder(op.getOrder()), getSyncScope(op));
    return success();
  }
};

struct AtomicReadLowering : ConvertOpToLLVMPattern<AtomicReadOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AtomicReadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // On a GPU, its `PTXOpInterface` lowers it.
    if (isOnGPU(op))
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::LoadOp>(
        op, op.getType(), adaptor.getBuffer(), getElementBytes(op.getType()),
        /*isVolatile=*/false, /*isNonTemporal=*/false, /*isInvariant=*/false,
        /*isInvariantGroup=*/false, LLVM::AtomicOrdering::monotonic);
    return success();
  }
};

struct CompareSwapLowering : ConvertOpToLLVMPattern<CompareSwapOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(CompareSwapOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // On a GPU, its `PTXOpInterface` lowers a swap of 16 bits.
    if (!hasInstruction(op) || (isOnGPU(op) && op.getType().isInteger(16)))
      return failure();
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        rewriter, op.getLoc(), adaptor.getBuffer(), adaptor.getExpected(),
        adaptor.getDesired(), convertOrder(op.getOrder()),
        LLVM::AtomicOrdering::monotonic, getSyncScope(op));
    rewriter.replaceOpWithNewOp<LLVM::ExtractValueOp>(op, outcome,
                                                      ArrayRef<int64_t>{0});
    return success();
  }
};

struct AtomicFenceLowering : ConvertOpToLLVMPattern<AtomicFenceOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AtomicFenceOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getOrder() != MemoryOrder::Relaxed)
      LLVM::FenceOp::create(rewriter, op.getLoc(), convertOrder(op.getOrder()),
                            getSyncScope(op));
    rewriter.eraseOp(op);
    return success();
  }
};

} // namespace

void tile::populateAtomicPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns) {
  patterns.add<AtomicFenceLowering, AtomicReadLowering, CompareSwapLowering,
               UpdateLowering>(converter);
}
