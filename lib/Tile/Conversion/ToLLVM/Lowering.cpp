//===- Lowering.cpp - What the llvm and nvvm exits share ------------------===//
//
// Upstream lowers a memref to a descriptor, and to a bare pointer only if its
// shape is static. In mapped IR every memref is a bare pointer, so types are
// replaced first and upstream's patterns never see one.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

static void replaceTypes(FunctionOpInterface function,
                         function_ref<bool(Type)> isHeldAsBits) {
  Builder builder(function.getContext());
  auto getBitsType = [&](Type type) {
    return builder.getIntegerType(type.getIntOrFloatBitWidth());
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    if (isa<MemRefType, HandleType>(type))
      return builder.getType<LLVM::LLVMPointerType>();
    if (isHeldAsBits(type))
      return getBitsType(type);
    return std::nullopt;
  });
  replacer.addReplacement([&](FloatAttr value) -> Attribute {
    if (!isHeldAsBits(value.getType()))
      return value;
    return builder.getIntegerAttr(getBitsType(value.getType()),
                                  value.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](DenseFPElementsAttr values) -> Attribute {
    if (!isHeldAsBits(values.getElementType()))
      return values;
    return values.bitcast(getBitsType(values.getElementType()));
  });
  function->walk([&](Operation *op) {
    bool hasTypedAttribute =
        op == function || op->hasTrait<OpTrait::ConstantLike>();
    replacer.replaceElementsIn(op, hasTypedAttribute, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
  });
}

/// Each gets a slot in the entry block, so that a loop does not grow the stack.
static LogicalResult lowerAllocas(FunctionOpInterface function) {
  IRRewriter rewriter(function.getContext());
  unsigned vectorBytes = TargetAttr::lookup(function).getVectorBytes();
  WalkResult result = function->walk([&](memref::AllocaOp op) -> WalkResult {
    MemRefType type = op.getType();
    if (!type.hasStaticShape() || !type.getLayout().isIdentity())
      return op.emitOpError("must have a static, row-major shape");
    rewriter.setInsertionPointToStart(&function.front());
    Value bytes = LLVM::ConstantOp::create(
        rewriter, op.getLoc(), rewriter.getI64Type(), getTileBytes(op));
    rewriter.replaceOpWithNewOp<LLVM::AllocaOp>(
        op, rewriter.getType<LLVM::LLVMPointerType>(), rewriter.getI8Type(),
        bytes, op.getAlignment().value_or(vectorBytes));
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// Upstream moves this attribute from a loop to its back edge.
static void annotateLoop(scf::ForOp loop) {
  MLIRContext *context = loop.getContext();
  BoolAttr yes = BoolAttr::get(context, true);
  LLVM::LoopUnrollAttr unroll;
  if (loop->removeAttr(attr::unroll))
    unroll = LLVM::LoopUnrollAttr::get(context, {}, {}, {}, /*full=*/yes, {},
                                       {}, {});
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(
                    context, {}, {}, {}, unroll, {}, {}, {}, {}, {}, {},
                    /*mustProgress=*/yes, {}, {}, {}, {}));
}

/// Tells LLVM that the counter of each lowered `scf.for` does not overflow,
/// which lets it widen 32-bit counters and the addresses that follow them.
static void markCounters(Operation *root) {
  root->walk([](LLVM::BrOp backEdge) {
    if (!backEdge.getLoopAnnotation())
      return;
    if (auto next = backEdge.getOperand(0).getDefiningOp<LLVM::AddOp>())
      next.setOverflowFlags(LLVM::IntegerOverflowFlags::nsw);
  });
}

/// Restates `tile.*` attributes in LLVM's terms.
static void lowerAttributes(FunctionOpInterface function) {
  Builder builder(function.getContext());
  UnitAttr unit = builder.getUnitAttr();
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (type.isInteger(1))
      function.setArgAttr(index, LLVM::LLVMDialect::getZExtAttrName(), unit);
    if (!isa<MemRefType>(type))
      continue;
    if (function.getArgAttr(index, attr::noalias))
      function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(), unit);
    auto align = function.getArgAttrOfType<IntegerAttr>(index, attr::align);
    if (align && align.getValue().isPowerOf2())
      function.setArgAttr(index, LLVM::LLVMDialect::getAlignAttrName(), align);
  }
  if (function.isExternal())
    return;

  function->walk(annotateLoop);
  if (!isa<func::FuncOp>(function))
    return;
  if (function->hasAttr(attr::helper))
    function->setAttr("always_inline", unit);
  if (function->hasAttr(attr::helper) || function.isPrivate())
    function->setAttr("llvm.linkage", builder.getAttr<LLVM::LinkageAttr>(
                                          LLVM::Linkage::Internal));
}

/// Refuses what no pattern could, since it is rewritten before they run.
static LogicalResult requireMapped(Operation *op,
                                   function_ref<bool(Type)> isHeldAsBits) {
  constexpr int64_t maxLanes = 4096;
  if (isa<AllocOp>(op) && !op->getAttrOfType<IntegerAttr>(attr::offset))
    return op->emitOpError("is not mapped: it has no tile.offset");
  if (auto update = dyn_cast<UpdateOp>(op);
      update && !getElementTypeOrSelf(update.getType()).isInteger() &&
      llvm::is_contained({Combiner::And, Combiner::Or, Combiner::Xor},
                         update.getCombiner()))
    return op->emitOpError("expects integers for a bitwise combiner");
  for (Type type : op->getResultTypes()) {
    auto vector = dyn_cast<VectorType>(type);
    if ((vector ? vector.getElementType() : type).isFloat(8))
      return op->emitOpError("needs --tile-erase-float8 first");
    if (vector && vector.getNumElements() > maxLanes)
      return op->emitOpError("can have at most ") << maxLanes << " lanes";
  }
  auto isBits = [&](Type type) {
    return isHeldAsBits(getElementTypeOrSelf(type));
  };
  if (op->hasTrait<OpTrait::Elementwise>() &&
      !isa<arith::SelectOp, arith::BitcastOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isBits) ||
       llvm::any_of(op->getResultTypes(), isBits)))
    return op->emitOpError("is not mapped: this CPU only moves such floats");
  return success();
}

LogicalResult tile::lowerTypes(FunctionOpInterface function,
                               function_ref<bool(Type)> isHeldAsBits) {
  if (contains(function, [&](Operation *op) {
        return failed(requireMapped(op, isHeldAsBits));
      }))
    return failure();
  lowerAttributes(function);
  lowerAtomics(function);
  lowerHardwareOps(function);
  if (failed(lowerAllocas(function)))
    return failure();
  replaceTypes(function, isHeldAsBits);
  return success();
}

FailureOr<LLVM::CallOp>
tile::buildExternalCall(OpBuilder &builder, Location loc, Operation *module,
                        StringRef name, Type result, ValueRange arguments,
                        std::optional<ValueRange> variadic) {
  FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
      builder, module, name, llvm::to_vector(arguments.getTypes()), result,
      variadic.has_value(), /*isReserved=*/true);
  if (failed(callee))
    return failure();
  SmallVector<Value> operands(arguments);
  llvm::append_range(operands, variadic.value_or(ValueRange()));
  return LLVM::CallOp::create(builder, loc, *callee, operands);
}

LogicalResult tile::applyLowering(Operation *root,
                                  const LLVMTypeConverter &converter,
                                  const ConversionTarget &target,
                                  RewritePatternSet patterns) {
  populateMemoryPatterns(converter, patterns);
  populateReportPatterns(converter, patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);

  // An exit only converts, so it has nothing to fold or to undo.
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(root, target, std::move(patterns), config)))
    return failure();
  markCounters(root);
  return success();
}
