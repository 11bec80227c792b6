//===- Ops.cpp - Verifiers of a GPU's hardware ops ------------------------===//

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Machine/Ops.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/GPU/NVIDIA/IR/Dialect.cpp.inc"
#include "Tile/GPU/NVIDIA/IR/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/GPU/NVIDIA/IR/Attributes.cpp.inc"

void NVIDIADialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Tile/GPU/NVIDIA/IR/Ops.cpp.inc"
      >();
  attachInstructions();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Tile/GPU/NVIDIA/IR/Attributes.cpp.inc"
      >();
}

static LogicalResult verifyScope(Operation *op, StringRef role, Value buffer,
                                 Scope scope) {
  if (getScope(buffer) == scope)
    return success();
  return op->emitOpError("expects ")
         << role << " to be " << stringifyScope(scope) << ", but it is "
         << stringifyScope(getScope(buffer));
}

LogicalResult MmaOp::verify() {
  for (Value tile : {getA(), getB(), getC()})
    if (failed(verifyScope(*this, "each tile", tile, Scope::Local)))
      return failure();
  auto instruction =
      MMASyncAttr::getChecked([&] { return emitOpError(); }, getContext(),
                              int64_t(getK()), getAType(), getBType());
  if (!instruction)
    return failure();
  Type accumulator = getValueType(getC().getType());
  if (accumulator != instruction.getElementType(GemmOperand::C))
    return emitOpError("cannot accumulate ")
           << getAType() << " in " << accumulator;
  if (getAPitch() * getElementBytes(getA().getType()) % 4 != 0)
    return emitOpError("expects A's pitch to be whole 32-bit words");
  if (instruction == MMASyncAttr::getAll(getAType(), getBType()).front() &&
      !getInterleaved() && getAPitch() * getElementBytes(getA().getType()) == 4)
    return emitOpError("expects A's rows not to overlap, but each is two words "
                       "long, and they start one word apart");
  return success();
}

LogicalResult LoadMatrixOp::verify() {
  if (!llvm::is_contained({1U, 2U, 4U}, getCount()))
    return emitOpError("expects a count of 1, 2 or 4, but got ") << getCount();
  return success(
      succeeded(verifyScope(*this, "the source", getSource(), Scope::Shared)) &&
      succeeded(
          verifyScope(*this, "the destination", getDest(), Scope::Local)));
}

LogicalResult AsyncCopyOp::verify() {
  if (!llvm::is_contained({4U, 8U, 16U}, getBytes()))
    return emitOpError("expects 4, 8 or 16 bytes, but got ") << getBytes();
  return success(
      succeeded(verifyScope(*this, "the source", getSource(), Scope::Global)) &&
      succeeded(
          verifyScope(*this, "the destination", getDest(), Scope::Shared)));
}

Synchronization MmaOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

Synchronization LoadMatrixOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

Synchronization AsyncCopyOp::getSynchronization() {
  return Synchronization::start();
}

Synchronization AsyncCommitOp::getSynchronization() {
  return Synchronization::fence();
}

Synchronization AsyncWaitOp::getSynchronization() {
  return Synchronization::complete();
}

LogicalResult VoteSyncOp::inferReturnTypes(MLIRContext *context,
                                           std::optional<Location>,
                                           Adaptor adaptor,
                                           SmallVectorImpl<Type> &types) {
  types.push_back(getVoteType(context, adaptor.getKind()));
  return success();
}

LogicalResult VoteSyncOp::verify() {
  if (getKind() == VoteKind::Count)
    return emitOpError("expects 'any', 'all' or 'ballot'");
  return success();
}

Synchronization VoteSyncOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

LogicalResult ReduxOp::verify() {
  if (llvm::is_contained(
          {Combiner::Minimum, Combiner::Maximum, Combiner::Exchange},
          getCombiner()))
    return emitOpError("cannot combine by '")
           << stringifyCombiner(getCombiner()) << "'";
  return success();
}

Synchronization ReduxOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

void ExtractByteOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                      SetIntRangeFn setRange) {
  setRange(getResult(),
           ConstantIntRanges::fromUnsigned(APInt(32, 0), APInt(32, UINT8_MAX)));
}

#define GET_OP_CLASSES
#include "Tile/GPU/NVIDIA/IR/Ops.cpp.inc"
