//===- Lowering.cpp - What the llvm and nvvm back ends share --------------===//
//
// Each back end is one full conversion, after which only the llvm and nvvm
// dialects are legal.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Atomics.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// What patterns call in the runtime, the C library or a GPU's driver. A
/// pattern cannot fail once it has begun, so these names are checked before any
/// runs.
constexpr StringLiteral externalFunctions[] = {"TileCudaLaunch",
                                               "TileCudaLaunchCooperative",
                                               "TileCudaLaunchPersistent",
                                               "TileCudaLaunchWithMaps",
                                               "TileFail",
                                               "TileLaunch",
                                               "__assertfail",
                                               "dprintf",
                                               "vprintf"};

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

/// Refuses what a pattern would get wrong, or could only fail to match.
static LogicalResult requireMapped(Operation *op,
                                   const LLVMTypeConverter &converter) {
  constexpr int64_t maxLanes = 4096;
  if (auto tile = dyn_cast<AllocOp>(op); tile && !tile.getOffset())
    return op->emitOpError("is not mapped: it has no offset");
  if (auto local = dyn_cast<memref::AllocaOp>(op);
      local && (!local.getType().hasStaticShape() ||
                !local.getType().getLayout().isIdentity()))
    return op->emitOpError("must have a static, row-major shape");
  if (auto update = dyn_cast<UpdateOp>(op);
      update && !isa<VectorType>(update.getType()) && !hasInstruction(update))
    return op->emitOpError("needs --tile-expand-atomics first");
  for (Type type : op->getResultTypes()) {
    auto vector = dyn_cast<VectorType>(type);
    if ((vector ? vector.getElementType() : type).isFloat(8))
      return op->emitOpError("needs --tile-erase-float8 first");
    if (!isa<MemRefType>(type) && isSubByte(type))
      return op->emitOpError("is not mapped: it gives a value of 4 bits");
    if (vector && vector.getNumElements() > maxLanes)
      return op->emitOpError("can have at most ") << maxLanes << " lanes";
  }
  auto isBits = [&](Type type) {
    Type element = getElementTypeOrSelf(type);
    return isa<FloatType>(element) && converter.convertType(element) != element;
  };
  if (op->hasTrait<OpTrait::Elementwise>() &&
      !isa<arith::SelectOp, arith::BitcastOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isBits) ||
       llvm::any_of(op->getResultTypes(), isBits)))
    return op->emitOpError("is not mapped: this CPU only moves such floats");
  return success();
}

LogicalResult tile::prepareFunction(FunctionOpInterface function,
                                    const LLVMTypeConverter &converter) {
  if (contains(function, [&](Operation *op) {
        return failed(requireMapped(op, converter));
      }))
    return failure();
  lowerAttributes(function);
  return success();
}

LLVM::CallOp tile::buildExternalCall(OpBuilder &builder, Location loc,
                                     Operation *module, StringRef name,
                                     Type result, ValueRange arguments,
                                     std::optional<ValueRange> variadic) {
  assert(llvm::is_contained(externalFunctions, name));
  auto type = LLVM::LLVMFunctionType::get(
      result, llvm::to_vector(arguments.getTypes()), variadic.has_value());
  if (!SymbolTable::lookupSymbolIn(module, name)) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&module->getRegion(0).front());
    LLVM::LLVMFuncOp::create(builder, module->getLoc(), name, type);
  }
  SmallVector<Value> operands(arguments);
  llvm::append_range(operands, variadic.value_or(ValueRange()));
  return LLVM::CallOp::create(builder, loc, type, name, operands);
}

LogicalResult tile::applyLowering(Operation *root,
                                  const LLVMTypeConverter &converter,
                                  const ConversionTarget &target,
                                  RewritePatternSet patterns) {
  for (StringRef name : externalFunctions)
    if (Operation *taken = SymbolTable::lookupSymbolIn(root, name);
        taken && !isa<LLVM::LLVMFuncOp>(taken))
      return taken->emitError() << "the name '" << name << "' is reserved";

  populateAtomicPatterns(converter, patterns);
  populateMemoryPatterns(converter, patterns);
  populateReportPatterns(converter, patterns);
  populateTypePatterns(converter, patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);

  // A back end only converts, so it has nothing to fold or to undo.
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(root, target, std::move(patterns), config)))
    return failure();
  markCounters(root);
  return success();
}
