//===- Types.cpp - Buffers as bare pointers, and floats as bits -----------===//
//
// Upstream passes a memref as a descriptor, or as a bare pointer if its shape
// is static, whatever the type converter makes of it. So a function or a call
// with a buffer first gets converted types, and then upstream's pattern.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

static bool hasBuffer(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<BaseMemRefType, TensorMapType>);
}

namespace {

template <typename Op>
struct FunctionRetyping : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    const TypeConverter *typeConverter = this->getTypeConverter();
    TypeConverter::SignatureConversion inputs(op.getNumArguments());
    SmallVector<Type> results;
    if (!hasBuffer(op.getArgumentTypes()) ||
        failed(typeConverter->convertSignatureArgs(op.getArgumentTypes(),
                                                   inputs)) ||
        failed(typeConverter->convertTypes(op.getResultTypes(), results)))
      return failure();
    if (!op.isExternal())
      rewriter.applySignatureConversion(&op.front(), inputs, typeConverter);
    rewriter.modifyOpInPlace(op, [&] {
      op.setType(op.cloneTypeWith(inputs.getConvertedTypes(), results));
    });
    return success();
  }
};

struct CallRetyping : ConvertOpToLLVMPattern<func::CallOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(func::CallOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Type> results;
    if (!hasBuffer(op.getOperandTypes()) ||
        failed(typeConverter->convertTypes(op.getResultTypes(), results)))
      return failure();
    rewriter.replaceOpWithNewOp<func::CallOp>(op, op.getCallee(), results,
                                              adaptor.getOperands());
    return success();
  }
};

/// A constant of floats that are held as their bits.
struct BitsLowering : ConvertOpToLLVMPattern<arith::ConstantOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = typeConverter->convertType(op.getType());
    if (!type || !isa<FloatType>(getElementTypeOrSelf(op)) ||
        !getElementTypeOrSelf(type).isInteger())
      return failure();
    Attribute bits;
    if (auto lanes = dyn_cast<DenseElementsAttr>(op.getValue()))
      bits = lanes.bitcast(getElementTypeOrSelf(type));
    else if (auto number = dyn_cast<FloatAttr>(op.getValue()))
      bits = rewriter.getIntegerAttr(type, number.getValue().bitcastToAPInt());
    else
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::ConstantOp>(op, type, bits);
    return success();
  }
};

} // namespace

void tile::addPointerConversions(LLVMTypeConverter &converter) {
  Type pointer = LLVM::LLVMPointerType::get(&converter.getContext());
  converter.addConversion([=](MemRefType) { return pointer; });
  converter.addConversion([=](HandleType) { return pointer; });
  converter.addConversion([=](TensorMapType) { return pointer; });
}

void tile::populateTypePatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns) {
  patterns
      .add<FunctionRetyping<func::FuncOp>, FunctionRetyping<gpu::GPUFuncOp>>(
          converter, patterns.getContext(), preferred);
  patterns.add<BitsLowering, CallRetyping>(converter, preferred);
}
