//===- Memory.cpp - Lower reads and writes to LLVM ------------------------===//

#include "Lowering.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// The address of an element of `type`, or a vector of them. It is not
/// `inbounds`, because a masked access may start outside its buffer.
static Value getAddress(OpBuilder &builder, Location loc, Type type,
                        Value buffer, Value offset) {
  Type address = buffer.getType();
  // LLVM folds a constant into the instruction only once it is outside the
  // offset's sign extension.
  if (auto sum = offset.getDefiningOp<LLVM::AddOp>();
      sum && sum.hasNoSignedWrap() && offset.getType().isInteger(32) &&
      matchPattern(sum.getRhs(), m_Constant())) {
    buffer =
        LLVM::GEPOp::create(builder, loc, address, getElementTypeOrSelf(type),
                            buffer, ValueRange(sum.getLhs()));
    offset = sum.getRhs();
  }
  if (auto offsets = dyn_cast<VectorType>(offset.getType()))
    address = offsets.clone(address);
  return LLVM::GEPOp::create(builder, loc, address, getElementTypeOrSelf(type),
                             buffer, ValueRange(offset));
}

static unsigned getAlignment(Type type, Value offset, bool isAligned) {
  auto vector = dyn_cast<VectorType>(type);
  bool isWhole = isAligned && vector && !isa<VectorType>(offset.getType());
  return getElementBytes(type) * (isWhole ? vector.getNumElements() : 1);
}

static Value getMaskOrAll(OpBuilder &builder, Location loc, Value mask,
                          Type lanes) {
  if (mask)
    return mask;
  VectorType type = cast<VectorType>(lanes).clone(builder.getI1Type());
  return LLVM::ConstantOp::create(builder, loc, type,
                                  DenseElementsAttr::get(type, true));
}

namespace {

struct ReadLowering : ConvertOpToLLVMPattern<ReadOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ReadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Type type = typeConverter->convertType(op.getType());
    Value offset = adaptor.getOffset();
    Value address =
        getAddress(rewriter, loc, type, adaptor.getBuffer(), offset);
    unsigned alignment = getAlignment(type, offset, op.getAligned());
    bool gathers = isa<VectorType>(offset.getType());
    if (!gathers && !adaptor.getMask()) {
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, type, address, alignment);
      return success();
    }

    Value mask = getMaskOrAll(rewriter, loc, adaptor.getMask(), type);
    Value zero = LLVM::ZeroOp::create(rewriter, loc, type);
    if (gathers)
      rewriter.replaceOpWithNewOp<LLVM::masked_gather>(op, type, address, mask,
                                                       zero, alignment);
    else
      rewriter.replaceOpWithNewOp<LLVM::MaskedLoadOp>(op, type, address, mask,
                                                      zero, alignment);
    return success();
  }
};

struct WriteLowering : ConvertOpToLLVMPattern<WriteOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(WriteOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Value value = adaptor.getValue();
    Type type = value.getType();
    Value offset = adaptor.getOffset();
    Value address =
        getAddress(rewriter, loc, type, adaptor.getBuffer(), offset);
    unsigned alignment = getAlignment(type, offset, op.getAligned());
    // x86 streams no vector of f16. Integers do, if the store is
    // volatile: otherwise the cast folds back into it.
    auto vector = dyn_cast<VectorType>(type);
    bool streamsBits =
        op.getStreaming() && vector && vector.getElementType().isF16();
    if (streamsBits)
      value = LLVM::BitcastOp::create(
          rewriter, loc, vector.clone(rewriter.getI16Type()), value);
    if (isa<VectorType>(offset.getType()))
      rewriter.replaceOpWithNewOp<LLVM::masked_scatter>(
          op, value, address,
          getMaskOrAll(rewriter, loc, adaptor.getMask(), type), alignment);
    else if (Value mask = adaptor.getMask())
      rewriter.replaceOpWithNewOp<LLVM::MaskedStoreOp>(op, value, address, mask,
                                                       alignment);
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(
          op, value, address, alignment, /*isVolatile=*/streamsBits,
          /*isNonTemporal=*/op.getStreaming());
    return success();
  }
};

struct AddressLowering : ConvertOpToLLVMPattern<AddressOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AddressOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::PtrToIntOp>(op, op.getType(),
                                                  adaptor.getBuffer());
    return success();
  }
};

struct TensorAtLowering : ConvertOpToLLVMPattern<TensorAtOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(TensorAtOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::IntToPtrOp>(
        op, getTypeConverter()->convertType(op.getType()),
        adaptor.getAddress());
    return success();
  }
};

struct ViewLowering : ConvertOpToLLVMPattern<memref::ViewOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(memref::ViewOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op,
                       getAddress(rewriter, op.getLoc(), rewriter.getI8Type(),
                                  adaptor.getSource(), adaptor.getByteShift()));
    return success();
  }
};

struct ElementLowering : ConvertOpToLLVMPattern<ElementOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ElementOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type bits = rewriter.getIntegerType(8 * getElementBytes(op.getType()));
    rewriter.replaceOp(op,
                       getAddress(rewriter, op.getLoc(), bits,
                                  adaptor.getBuffer(), adaptor.getOffset()));
    return success();
  }
};

/// Each gets a slot in the entry block, so that a loop does not grow the stack.
struct AllocaLowering : ConvertOpToLLVMPattern<memref::AllocaOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(memref::AllocaOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto function = op->getParentOfType<FunctionOpInterface>();
    if (!function)
      return failure();
    rewriter.setInsertionPointToStart(&function.front());
    Value bytes = LLVM::ConstantOp::create(
        rewriter, op.getLoc(), rewriter.getI64Type(), getTileBytes(op));
    rewriter.replaceOpWithNewOp<LLVM::AllocaOp>(
        op, getPtrType(), rewriter.getI8Type(), bytes,
        op.getAlignment().value_or(TargetAttr::lookup(op).getVectorBytes()));
    return success();
  }
};

struct PrefetchLowering : ConvertOpToLLVMPattern<PrefetchOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(PrefetchOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr uint32_t forReading = 0;
    constexpr uint32_t dataCache = 1;
    Value address = getAddress(rewriter, op.getLoc(), rewriter.getI8Type(),
                               adaptor.getBuffer(), adaptor.getOffset());
    rewriter.replaceOpWithNewOp<LLVM::Prefetch>(op, address, forReading,
                                                op.getLocality(), dataCache);
    return success();
  }
};

struct FenceLowering : ConvertOpToLLVMPattern<FenceOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(FenceOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // Of LLVM's portable fences, only the strongest orders streaming writes.
    if (TargetAttr::lookup(op).hasFeature("avx2"))
      rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
          op, rewriter.getStringAttr("llvm.x86.sse.sfence"), ValueRange());
    else
      rewriter.replaceOpWithNewOp<LLVM::FenceOp>(op,
                                                 LLVM::AtomicOrdering::seq_cst);
    return success();
  }
};

} // namespace

void tile::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns) {
  patterns.add<AddressLowering, AllocaLowering, ElementLowering, FenceLowering,
               PrefetchLowering, ReadLowering, TensorAtLowering, ViewLowering,
               WriteLowering>(converter);
}
