//===- ConvertToNVVM.cpp - The nvvm back end, for device code -------------===//
//
// Before: mapped IR in a gpu.module.
//   gpu.func @add_kernel(%A: memref<64xf16>) kernel
// After: only the llvm and nvvm dialects.
//   llvm.func @add_kernel(%A: !llvm.ptr<1>) attributes {nvvm.kernel}
//
// A kernel casts its global pointers to generic ones, as nvcc does, so that any
// helper takes any buffer. LLVM infers the address spaces after inlining.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/IR/Roles.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Conversion/ArithCommon/AttrToLLVMConverter.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTONVVM
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A tensor map is passed by value, and the copy engine reads it where it lies.
static void makeGridConstant(LLVM::LLVMFuncOp kernel, unsigned position) {
  Builder b(kernel);
  kernel.setArgAttr(position, LLVM::LLVMDialect::getByValAttrName(),
                    TypeAttr::get(LLVM::LLVMArrayType::get(
                        b.getI8Type(), tensor_map::parameterBytes)));
  kernel.setArgAttr(position, LLVM::LLVMDialect::getAlignAttrName(),
                    b.getI64IntegerAttr(tensor_map::parameterAlignment));
  kernel.setArgAttr(position, NVVM::NVVMDialect::getGridConstantAttrName(),
                    b.getUnitAttr());
}

/// Says where each pointer parameter points, from the kernel's `original` type.
static void placeParameters(LLVM::LLVMFuncOp kernel, FunctionType original) {
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  auto global = builder.getType<LLVM::LLVMPointerType>(
      static_cast<unsigned>(NVVM::NVVMMemorySpace::Global));
  SmallVector<Type> types(kernel.getArgumentTypes());
  for (auto [type, parameter] : llvm::zip(types, kernel.getArguments())) {
    if (isa<TensorMapType>(original.getInput(parameter.getArgNumber()))) {
      makeGridConstant(kernel, parameter.getArgNumber());
      continue;
    }
    if (!isa<LLVM::LLVMPointerType>(type))
      continue;
    auto generic = LLVM::AddrSpaceCastOp::create(builder, parameter.getLoc(),
                                                 type, parameter);
    parameter.replaceAllUsesExcept(generic, generic);
    parameter.setType(global);
    type = global;
  }
  kernel.setFunctionType(LLVM::LLVMFunctionType::get(
      kernel.getFunctionType().getReturnType(), types));
}

/// libdevice has each libm function, under a prefix.
static LogicalResult renameLibmFunctions(gpu::GPUModuleOp module) {
  SymbolTable symbols(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isExternal() &&
        failed(symbols.rename(function, ("__nv_" + function.getName()).str())))
      return failure();
  return success();
}

namespace {

template <typename Op, typename Intrinsic>
using Exact =
    VectorConvertToLLVMPattern<Op, Intrinsic, arith::AttrConvertFastMathToLLVM>;

/// An op with an approximate f32 instruction that libdevice does not offer.
template <typename Op, typename Intrinsic>
struct Approximate : Exact<Op, Intrinsic> {
  using Exact<Op, Intrinsic>::Exact;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32() ||
        !bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
      return failure();
    return Exact<Op, Intrinsic>::matchAndRewrite(op, adaptor, rewriter);
  }
};

/// As in the CUDA source, subnormal results are flushed: keeping them takes
/// three more instructions.
struct ApproximateExp2 : ConvertOpToLLVMPattern<math::Exp2Op> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(math::Exp2Op op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32() ||
        !bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op.getType(), rewriter.getStringAttr("llvm.nvvm.ex2.approx.ftz"),
        adaptor.getOperand());
    return success();
  }
};

/// LLVM's plain conversions to integers give poison when out of range.
template <typename Op>
struct Saturating : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr bool isSigned = std::is_same_v<Op, arith::FPToSIOp>;
    StringRef name = isSigned ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    Type type = op.getType();
    // One instruction saturates to 32 bits, and takes NaN to 0.
    if (op.getIn().getType().isF32() && type.getIntOrFloatBitWidth() <= 32) {
      name = isSigned ? "llvm.nvvm.f2i.rz" : "llvm.nvvm.f2ui.rz";
      type = rewriter.getI32Type();
    }
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value result = LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(name),
                                                 adaptor.getIn())
                       .getResult(0);
    if (type != op.getType()) {
      unsigned bits = op.getType().getIntOrFloatBitWidth();
      auto bound = [&](int64_t value) -> Value {
        return LLVM::ConstantOp::create(b, type, value);
      };
      if (isSigned) {
        result = LLVM::SMaxOp::create(b, result, bound(llvm::minIntN(bits)));
        result = LLVM::SMinOp::create(b, result, bound(llvm::maxIntN(bits)));
      } else {
        result = LLVM::UMinOp::create(b, result, bound((1 << bits) - 1));
      }
      result = LLVM::TruncOp::create(b, op.getType(), result);
    }
    rewriter.replaceOp(op, result);
    return success();
  }
};

struct ConvertToNVVMPass : tile::impl::ConvertToNVVMBase<ConvertToNVVMPass> {
  LogicalResult convert(gpu::GPUModuleOp module) {
    for (Operation &op : *module.getBody())
      if (!isa<SymbolOpInterface>(op))
        return op.emitOpError("must be inside a function");
    if (failed(renameLibmFunctions(module)))
      return failure();

    MLIRContext *context = &getContext();
    LowerToLLVMOptions options(context);
    options.overrideIndexBitwidth(32);
    LLVMTypeConverter converter(context, options);
    addPointerConversions(converter);
    for (auto function : module.getOps<FunctionOpInterface>())
      if (failed(prepareFunction(function, converter)))
        return failure();
    DenseMap<StringAttr, FunctionType> kernels;
    for (auto function : module.getOps<gpu::GPUFuncOp>())
      if (function.isKernel())
        kernels[function.getNameAttr()] = function.getFunctionType();
    // Otherwise ptxas may spill registers to fit more blocks on an SM.
    for (auto function : module.getOps<gpu::GPUFuncOp>())
      if (function.isKernel() && function.getKnownBlockSize())
        function->setAttr(
            NVVM::NVVMDialect::getMinctasmAttrName(),
            Builder(function).getI32IntegerAttr(getMinBlocks(function)));
    for (auto function : module.getOps<gpu::GPUFuncOp>())
      if (int32_t blocks = getClusterSize(function); blocks != 1)
        function->setAttr(
            NVVM::NVVMDialect::getClusterDimAttrName(),
            Builder(function).getDenseI32ArrayAttr({blocks, 1, 1}));

    // Upstream's patterns send all maths to libdevice, so they come last.
    RewritePatternSet patterns(context);
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
    patterns.add<
        Exact<math::AbsFOp, LLVM::FAbsOp>, Exact<math::CeilOp, LLVM::FCeilOp>,
        Exact<math::CopySignOp, LLVM::CopySignOp>,
        Exact<math::FloorOp, LLVM::FFloorOp>, Exact<math::FmaOp, LLVM::FMAOp>,
        Exact<math::RoundEvenOp, LLVM::RoundEvenOp>,
        Exact<math::SqrtOp, LLVM::SqrtOp>, Exact<math::TruncOp, LLVM::FTruncOp>,
        ApproximateExp2, Approximate<math::TanhOp, LLVM::TanhOp>,
        Saturating<arith::FPToSIOp>, Saturating<arith::FPToUIOp>>(converter,
                                                                  preferred);
    populateInstructionPatterns(converter, patterns);
    populateVariablePatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    ConversionTarget target(*context);
    target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp>();
    if (failed(applyLowering(module, converter, target, std::move(patterns))))
      return failure();
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      if (FunctionType original = kernels.lookup(function.getNameAttr()))
        placeParameters(function, original);
    return success();
  }

  void runOnOperation() override {
    WalkResult launches = getOperation().walk([](LaunchGPUOp op) -> WalkResult {
      return op.emitOpError("must be converted before its kernel; run "
                            "--tile-convert-to-llvm first");
    });
    if (launches.wasInterrupted())
      return signalPassFailure();
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      if (failed(convert(module)))
        return signalPassFailure();
  }
};

} // namespace
