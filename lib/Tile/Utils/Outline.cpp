//===- Outline.cpp - What outlining a kernel takes on any target ----------===//

#include "Tile/Utils/Outline.h"
#include "Tile/Analysis/Exclusive.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::getParametersBehind(ArrayRef<Value> values) {
  SmallVector<Value> parameters;
  walkInputs(values, [&](Value input) {
    if (isa<BlockArgument>(input))
      parameters.push_back(input);
    return WalkResult::advance();
  });
  llvm::sort(parameters, [](Value lhs, Value rhs) {
    auto key = [](Value value) {
      return std::pair(!isa<MemRefType>(value.getType()),
                       cast<BlockArgument>(value).getArgNumber());
    };
    return key(lhs) < key(rhs);
  });
  return parameters;
}

SmallVector<Value> tile::getCaptures(KernelOp kernel) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(kernel.getRegion(), captures);
  return SmallVector<Value>(captures.getArrayRef());
}

std::string tile::getKernelName(func::FuncOp program, StringRef suffix,
                                unsigned number) {
  std::string name = (program.getName() + suffix).str();
  return number == 0 ? name : name + "_" + std::to_string(number);
}

IRMapping tile::adoptParameters(FunctionOpInterface function, KernelOp kernel,
                                ArrayRef<Value> parameters) {
  if (allowsFastMath(kernel))
    function->setAttr(attr::fastMath, UnitAttr::get(kernel.getContext()));
  IRMapping mapping;
  DenseSet<Value> exclusive = findExclusiveTensors(kernel, parameters);
  for (auto [position, value] : llvm::enumerate(parameters)) {
    auto parameter = cast<BlockArgument>(value);
    auto program = cast<func::FuncOp>(parameter.getOwner()->getParentOp());
    if (exclusive.contains(parameter))
      function.setArgAttr(position, attr::noalias,
                          UnitAttr::get(kernel.getContext()));
    for (StringRef name :
         {attr::name, attr::isUnsigned, attr::align, attr::written})
      if (Attribute promise =
              program.getArgAttr(parameter.getArgNumber(), name))
        function.setArgAttr(position, name, promise);
    function.getArgument(position).setLoc(parameter.getLoc());
    mapping.map(parameter, function.getArgument(position));
  }
  return mapping;
}

void tile::moveKernelBody(KernelBuilder &b, KernelOp kernel,
                          IRMapping &mapping) {
  for (Value capture : getCaptures(kernel))
    replaceAllUsesInRegionWith(
        capture, recompute(b, capture, kernel->getParentOp(), mapping),
        kernel.getRegion());
  b.take(kernel.getBody());
}

void tile::allocateOnStack(AllocOp alloc, unsigned alignment) {
  KernelBuilder b(alloc);
  bool isVariable = alloc.getType().getRank() == 0;
  auto slot = memref::AllocaOp::create(
      b, alloc.getLoc(), alloc.getType(),
      isVariable ? IntegerAttr() : b.getI64IntegerAttr(alignment));
  alloc.replaceAllUsesWith(slot.getResult());
  alloc.erase();
}

LogicalResult tile::beginOutlining(func::FuncOp program,
                                   function_ref<bool(Operation *)> allowed) {
  if (program->hasAttr(attr::host) || program.getNumResults() != 0 ||
      !program.getBody().hasOneBlock() ||
      contains(program, llvm::IsaPred<EmptyOp, SymbolOp>))
    return program.emitError("a program is outlined once, after "
                             "--tile-resolve-signature");
  if (contains(program, llvm::IsaPred<func::CallOp>) ||
      !program.symbolKnownUseEmpty(program->getParentOp()))
    return program.emitError("a program is outlined after --tile-inline-calls");
  if (contains(program, [&](Operation *op) {
        if (!op->hasTrait<InKernel>() || allowed(op))
          return false;
        op->emitOpError("must be lowered before its kernel is outlined");
        return true;
      }))
    return failure();

  auto exit = cast<func::ReturnOp>(program.front().getTerminator());
  KernelBuilder b(exit);
  exit.getOperandsMutable().assign(b.i32(0));
  program.setType(
      b.getFunctionType(program.getArgumentTypes(), b.getI32Type()));
  program->setAttr(attr::host, b.getUnitAttr());
  return success();
}

std::string tile::escapeFormat(StringRef text) {
  std::string escaped;
  for (char c : text)
    escaped += c == '%'                ? "%%"
               : c == '{' || c == '\0' ? "_"
                                       : std::string(1, c);
  return escaped;
}

void tile::requireSuccess(KernelBuilder &b, Value status) {
  RequireOp::create(b, b.equal(status, b.number(0)), StringAttr(),
                    ValueRange());
}
