//===- SubByteStorage.cpp - Where 4-bit elements share a byte -------------===//

#include "SubByteStorage.h"
#include "SubByteCodes.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// The buffers and slices of 4-bit elements, each after the one it is part of.
static SmallVector<Value> getSubByteRegions(func::FuncOp program) {
  SmallVector<Value> regions(program.getArguments());
  program.walk(
      [&](Operation *op) { llvm::append_range(regions, op->getResults()); });
  llvm::erase_if(regions, [](Value value) {
    Type type = value.getType();
    return !isSubByte(type) || !(isBufferType(type) || isa<SliceType>(type));
  });
  return regions;
}

SubByteStorage::SubByteStorage(func::FuncOp program) : program(program) {
  for (BlockArgument tensor : program.getArguments())
    if (!program.getArgAttr(tensor.getArgNumber(), attr::workspace))
      packedStorages.insert(tensor);
  for (TensorAtOp tensor : collect<TensorAtOp>(program))
    packedStorages.insert(tensor);
  for (ViewOp view : collect<ViewOp>(program))
    if (getElementTypeOrSelf(view) != getElementTypeOrSelf(view.getSource()))
      packedStorages.insert(getStorage(view));
}

bool SubByteStorage::isPacked(Value region) const {
  return isa<ShapedType>(region.getType()) && isSubByte(region.getType()) &&
         packedStorages.contains(getStorage(region));
}

bool SubByteStorage::isEven(OpFoldResult extent) const {
  if (std::optional<int64_t> constant = getConstantIntValue(extent))
    return *constant % 2 == 0;
  auto value = cast<Value>(extent);
  return evenSizes.contains(value) || getTrailingZeros(value) != 0;
}

LogicalResult SubByteStorage::requireWholeBytes(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  std::string subject =
      (getScope(type) == Scope::Global ? "a tensor of " : "a packed tile of ") +
      getDtypeName(type.getElementType());
  SmallVector<OpFoldResult> strides = getDeclaredStrides(buffer);
  if (type.getRank() == 0)
    return emitError(buffer.getLoc()) << subject << " cannot be a scalar";
  if (!strides.empty() && !isOneInteger(strides.pop_back_val()))
    return emitError(buffer.getLoc())
           << subject << " must be contiguous along its last dimension";

  // A tensor that nothing uses may be None, and then has no sizes to check.
  bool isUsed = !llvm::all_of(buffer.getUsers(), llvm::IsaPred<BindOp>);
  auto requireEven = [&](OpFoldResult count, StringRef what) -> LogicalResult {
    if (isEven(count))
      return success();
    if (std::optional<int64_t> constant = getConstantIntValue(count))
      return emitError(buffer.getLoc())
             << subject << " needs " << what << ", not " << *constant;
    if (!isUsed)
      return success();
    Operation *owner =
        buffer.getDefiningOp() ? buffer.getDefiningOp() : getBinding(buffer);
    Operation *anchor = program.front().findAncestorOpInBlock(*owner);
    if (!isInvariant(cast<Value>(count), anchor))
      return isa<TensorAtOp>(owner)
                 ? emitError(owner->getLoc())
                       << subject << " at an address needs " << what
                       << "; write it as a multiple of 2"
                 : owner->emitOpError("needs --tile-resolve-signature first");
    // Sizes are computed ahead of all launches.
    KernelBuilder b(anchor);
    if (isa<KernelOp>(anchor))
      b.setInsertionPoint(*program.getOps<KernelOp>().begin());
    IRMapping outside;
    Value parity = b.binary<arith::AndIOp>(
        recompute(b, cast<Value>(count), anchor, outside), b.number(1));
    cf::AssertOp::create(b, b.equal(parity, b.number(0)),
                         describe(buffer, "an argument") + " is " + subject +
                             ", which needs " + what.str());
    evenSizes.insert(cast<Value>(count));
    return success();
  };
  for (OpFoldResult stride : strides)
    if (failed(requireEven(stride, "even strides")))
      return failure();
  return requireEven(getSizes(buffer).back(), "an even last dimension");
}

LogicalResult SubByteStorage::requireWholeBytes() {
  for (Value region : getSubByteRegions(program)) {
    if (region.getDefiningOp<EmptyOp>() ||
        llvm::is_contained(getSizes(region), OpFoldResult()) ||
        (isa<MemRefType>(region.getType()) &&
         llvm::is_contained(getDeclaredStrides(region), OpFoldResult())))
      return emitError(region.getLoc(), "a tensor of 4-bit elements needs "
                                        "--tile-resolve-signature first");
    if (isa<MemRefType>(region.getType()) && isPacked(region) &&
        failed(requireWholeBytes(region)))
      return failure();
  }
  return success();
}

static void halveOperand(OpOperand &count) {
  KernelBuilder b(count.getOwner());
  count.set(b.binary<arith::FloorDivSIOp>(count.get(), b.number(2)));
}

/// Makes a packed buffer one of bytes.
void SubByteStorage::halve(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<OpOperand *> sizes, dynamicStrides;
  auto take = [](auto &list, MutableOperandRange operands) {
    for (OpOperand &operand : operands)
      list.push_back(&operand);
  };
  auto takeBoth = [&](auto op) {
    take(sizes, op.getSizesMutable());
    take(dynamicStrides, op.getStridesMutable());
  };
  if (auto view = buffer.getDefiningOp<ViewOp>())
    take(sizes, view.getSizesMutable());
  else if (auto tensor = buffer.getDefiningOp<TensorAtOp>())
    takeBoth(tensor);
  else if (BindOp bind = getBinding(buffer))
    takeBoth(bind);
  SmallVector<int64_t> shape(type.getShape());
  if (ShapedType::isStatic(shape.back()))
    shape.back() /= 2;
  else
    halveOperand(*sizes.back());

  MemRefLayoutAttrInterface layout = type.getLayout();
  if (auto strided = dyn_cast<StridedLayoutAttr>(layout)) {
    SmallVector<int64_t> strides(strided.getStrides());
    for (int64_t &stride : llvm::drop_end(strides))
      stride /= ShapedType::isStatic(stride) ? 2 : 1;
    layout =
        StridedLayoutAttr::get(type.getContext(), strided.getOffset(), strides);
    llvm::for_each(llvm::make_pointee_range(dynamicStrides), halveOperand);
  }
  Builder b(program);
  buffer.setType(MemRefType::get(shape, b.getIntegerType(8, false), layout,
                                 type.getMemorySpace()));
  if (auto tensor = dyn_cast<BlockArgument>(buffer))
    program.setArgAttr(tensor.getArgNumber(), attr::packed, b.getUnitAttr());
}

void SubByteStorage::convertToBytes() {
  for (Value region : getSubByteRegions(program)) {
    auto type = cast<ShapedType>(region.getType());
    if (!isPacked(region))
      region.setType(type.clone(getHolderType(type.getElementType())));
    else if (auto slice = region.getDefiningOp<SliceOp>())
      slice.erase(); // Its users have become loops over the buffer.
    else
      halve(region);
  }
  program.setType(program.getFunctionType().clone(
      program.front().getArgumentTypes(), program.getResultTypes()));
}
