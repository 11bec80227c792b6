//===- Ops.cpp - Verifiers of the machine and host ops --------------------===//

#include "Tile/Machine/Ops.h"
#include "Tile/IR/IntegerLists.h"
#include "Tile/IR/OpLayouts.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/Machine/Dialect.cpp.inc"

void MachineDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Tile/Machine/Ops.cpp.inc"
      >();
}

static int64_t getLaneCount(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 0;
}

static LogicalResult verifyLanes(Operation *op, Value value, Value offset,
                                 Value mask) {
  Type element = getElementTypeOrSelf(value);
  if (!isScalarType(element) || element.isInteger(1))
    return op->emitOpError("cannot access memory as ") << element;
  for (Value operand : {offset, mask})
    if (operand && getLaneCount(operand) != 0 &&
        getLaneCount(operand) != getLaneCount(value))
      return op->emitOpError("expects one lane of ")
             << operand.getType() << " for each of " << value.getType();
  return success();
}

LogicalResult ConvertLayoutOp::verify() {
  LayoutAttr from = getLayout(getSource().getDefiningOp());
  LayoutAttr to = getLayout(getDest().getDefiningOp());
  if (!from || !to)
    return emitOpError("expects whole fragments that have layouts");
  if (from.getValue().getThreadCount() != to.getValue().getThreadCount())
    return emitOpError("expects layouts over the same threads, but they have ")
           << from.getValue().getThreadCount() << " and "
           << to.getValue().getThreadCount();
  return success();
}

LogicalResult ReadOp::verify() {
  return verifyLanes(*this, getResult(), getOffset(), getMask());
}

LogicalResult WriteOp::verify() {
  if (getStreaming() && (!getAligned() || getMask()))
    return emitOpError("can stream only a whole aligned vector");
  return verifyLanes(*this, getValue(), getOffset(), getMask());
}

LogicalResult BarrierVoteOp::inferReturnTypes(MLIRContext *context,
                                              std::optional<Location>,
                                              Adaptor adaptor,
                                              SmallVectorImpl<Type> &types) {
  types.push_back(getVoteType(context, adaptor.getCount() ? VoteKind::Count
                                                          : VoteKind::Any));
  return success();
}

LogicalResult BarrierVoteOp::verify() {
  return verifyBarrier(*this, getIdAttr(), getThreadsAttr());
}

Synchronization BarrierVoteOp::getSynchronization() {
  return Synchronization::barrier(getThreads() ? Peers::Chosen : Peers::Block);
}

Synchronization UpdateOp::getSynchronization() {
  return getOrder() == MemoryOrder::Relaxed ? Synchronization()
                                            : Synchronization::signal();
}

LogicalResult CoroutinesOp::verify() {
  if (getBody()->getNumArguments() != 1 ||
      !getBody()->getArgument(0).getType().isSignlessInteger(32))
    return emitOpError("expects one i32 argument, the instance's number");
  if (!isa<KernelOp>((*this)->getParentOp()))
    return emitOpError("must stand directly in a 'tile.kernel'");
  return success();
}

LogicalResult SuspendOp::verify() {
  auto tile = getProgress().getDefiningOp<AllocOp>();
  if (!tile || !isa<KernelOp>(tile->getParentOp()))
    return emitOpError(
        "expects a tile that is allocated directly in its kernel");
  return success();
}

Synchronization SuspendOp::getSynchronization() {
  return Synchronization::fence();
}

Synchronization FenceOp::getSynchronization() {
  return Synchronization::fence();
}

/// Whether `field` may be read as `type`.
static bool hasType(ArgumentField field, Type type) {
  switch (field) {
  case ArgumentField::Data:
    return isBufferType(type);
  case ArgumentField::Real:
    return type.isF64();
  case ArgumentField::Integer:
  case ArgumentField::ByteOffset:
  case ArgumentField::Shape:
  case ArgumentField::Stride:
    return type.isSignlessInteger(64);
  default:
    return type.isSignlessInteger(32);
  }
}

LogicalResult ArgumentOp::verify() {
  if (!hasType(getField(), getType()))
    return emitOpError("cannot read '")
           << stringifyArgumentField(getField()) << "' as " << getType();
  if (getDim().has_value() != (getField() == ArgumentField::Shape ||
                               getField() == ArgumentField::Stride))
    return emitOpError("takes a dim for 'shape' and 'stride', and only them");
  return success();
}

LogicalResult RequireOp::verify() {
  auto function = dyn_cast<FunctionOpInterface>((*this)->getParentOp());
  if (!function || function.getResultTypes().size() != 1 ||
      !function.getResultTypes()[0].isSignlessInteger(32))
    return emitOpError("must stand directly in a function that returns i32");
  return success();
}

LogicalResult DescribeTensorOp::verify() {
  if (getBox().empty() || getSizes().size() != getBox().size() ||
      getStrides().size() != getBox().size())
    return emitOpError("expects a size and a stride for each of the box's ")
           << getBox().size() << " dimensions, and at least one";
  return success();
}

static LogicalResult verifyCallee(Operation *op, SymbolTableCollection &symbols,
                                  SymbolRefAttr name, TypeRange parameters) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(op, name);
  if (!callee)
    return op->emitOpError("names ") << name << ", which is not a function";
  if (TypeRange(callee.getArgumentTypes()) != parameters)
    return op->emitOpError("expects ")
           << name << " to take (" << parameters << ")";
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Builder builder(getContext());
  SmallVector<Type> parameters(getArguments().getTypes());
  parameters.append(2, builder.getI64Type());
  if (getScratch() != 0)
    parameters.push_back(
        MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()));
  return verifyCallee(*this, symbols, getCalleeAttr(), parameters);
}

static bool isTensorMap(Value value) {
  return isa<TensorMapType>(value.getType());
}

unsigned LaunchGPUOp::getNumTensorMaps() {
  return llvm::count_if(getArguments(), isTensorMap);
}

LogicalResult LaunchGPUOp::verify() {
  if (getPersistent() && getCooperative())
    return emitOpError("cannot be both persistent and cooperative");
  if (!llvm::all_of(getArguments().take_back(getNumTensorMaps()), isTensorMap))
    return emitOpError("expects tensor maps after all other arguments");
  return success();
}

LogicalResult LaunchGPUOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyCallee(*this, symbols, getKernel(), getArguments().getTypes());
}

#define GET_OP_CLASSES
#include "Tile/Machine/Ops.cpp.inc"
