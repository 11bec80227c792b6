//===- Host.cpp - Argument checks and launches ----------------------------===//

#include "Emitter.h"
#include "File.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceSyntax.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

constexpr CType int32{CType::Kind::Signed, 32};
constexpr CType int64{CType::Kind::Signed, 64};

Value Emitter::emitArgument(ArgumentOp op) {
  SmallVector<Value> operands{get(op.getCells()),
                              emitInteger(op.getPosition(), int32)};
  if (std::optional<uint32_t> dim = op.getDim())
    operands.push_back(emitInteger(*dim, int32));
  // Nothing writes the cells, but a read must stay behind the check of its tag.
  return call(helper::argument(p, op.getField()),
              getPassedType(p, op.getType()), operands, Effect::Reads);
}

void Emitter::emitRequire(RequireOp op) {
  OpBuilder::InsertionGuard guard(b);
  enterUnless(op.getCondition());
  Value status = emitInteger(-1, int32);
  if (std::optional<StringRef> message = op.getMessage()) {
    SmallVector<Value> operands{emitString(*message)};
    for (Value value : op.getValues())
      operands.push_back(withSuffix(get(value, int64)));
    // Marked as harmless only so that it prints inside the return.
    status = call(helper::fail(p), int32, operands);
  }
  // `emitc.return` may only end a function.
  emitc::VerbatimOp::create(b, "return {};", status);
}

Value Emitter::emitDescription(DescribeTensorOp op) {
  if (p.isDevice())
    return {};
  SmallVector<Value> sizes, strides, box;
  for (auto [size, stride, extent] :
       llvm::zip_equal(op.getSizes(), op.getStrides(), op.getBox())) {
    sizes.push_back(get(size, int64));
    strides.push_back(get(stride, int64));
    box.push_back(emitInteger(extent, int64));
  }
  SmallVector<Value> members{
      get(op.getStorage()), emitInteger(op.getBytes(), int32),
      emitInteger(op.getSwizzle(), int32),
      emitInteger(static_cast<int64_t>(box.size()), int32)};
  for (ValueRange numbers : {sizes, strides, box})
    members.push_back(braces(
        "(int64_t[])", emitc::PointerType::get(p.getType(int64)), numbers));
  return braces("&(" + helper::tensorDescription(p) + ")",
                getPassedType(p, op.getType()), members);
}

Value Emitter::emitLaunch(LaunchOp op) {
  Task task = file.lookupTask(op.getCallee());
  Type handle = getPassedType(p, b.getType<HandleType>());
  SmallVector<Value> members;
  for (auto [argument, type] : llvm::zip_first(
           op.getArguments(), file.lookup(op.getCallee()).getArgumentTypes()))
    members.push_back(getPassed(argument, type));

  // C has no empty struct.
  Value arguments = members.empty()
                        ? literal("0", handle)
                        : braces("&(" + task.arguments + ")", handle, members);
  return call(helper::launch(p), int32,
              {literal(task.function, handle), arguments,
               get(op.getBlocks(), int64),
               emitInteger(op.getScratchAttr().getInt(), int64),
               emitInteger(op.getCostAttr().getInt(), int64)},
              Effect::Writes);
}

Value Emitter::emitLaunch(LaunchGPUOp op) {
  Type handle = getPassedType(p, b.getType<HandleType>());
  // The driver takes the address of each argument. A tensor map is one already.
  SmallVector<Value> addresses;
  for (Value argument : op.getArguments()) {
    Value value = get(argument);
    addresses.push_back(
        isa<TensorMapType>(argument.getType())
            ? value
            : braces("&(" + syntax::spell(value.getType()) + ")", handle,
                     value));
  }

  SmallVector<Value> operands{get(op.getLaunchContext()),
                              emitString(op.getKernel().getLeafReference())};
  for (Value extent : {op.getGridX(), op.getGridY(), op.getGridZ()})
    operands.push_back(get(extent, int64));
  for (int32_t threads : op.getThreads())
    operands.push_back(emitInteger(threads, int32));
  operands.push_back(emitInteger(op.getSharedBytes(), int32));
  Type array = emitc::PointerType::get(handle);
  operands.push_back(addresses.empty()
                         ? literal("0", array)
                         : braces("(void *[])", array, addresses));
  int64_t maps = op.getNumTensorMaps();
  if (maps == 0 && !op.getPersistent() && !op.getCooperative())
    return call(helper::launchGPU(p), int32, operands, Effect::Writes);
  operands.push_back(
      emitInteger(static_cast<int64_t>(addresses.size()) - maps, int32));
  operands.push_back(emitInteger(maps, int32));
  return call(op.getPersistent()    ? helper::launchGPUPersistent(p)
              : op.getCooperative() ? helper::launchGPUCooperative(p)
                                    : helper::launchGPUWithMaps(p),
              int32, operands, Effect::Writes);
}
