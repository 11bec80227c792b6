//===- CheckInitialized.cpp - Zero storage that is read unwritten ---------===//
//
// Kernels do read such values and discard them, or count on fresh memory being
// zero, so this is no error. It still draws a warning, since zero may not be
// what the author meant, and other compilers leave the contents undefined.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Signals.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Preconditions.h"
#include "UnsetReads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKINITIALIZED
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The most elements of a tensor that one block zeroes.
constexpr int64_t zeroedPerBlock = 8192;
constexpr int32_t zeroingThreads = 256;

/// Whether `storage` is an output or a workspace, which starts with no values.
static bool isFreshTensor(Value storage, func::FuncOp program) {
  auto parameter = dyn_cast<BlockArgument>(storage);
  if (!parameter)
    return isa<EmptyOp>(storage.getDefiningOp());
  // The host entry refuses an output with strides.
  return cast<MemRefType>(storage.getType()).getLayout().isIdentity() &&
         (program.getArgAttr(parameter.getArgNumber(), attr::result) ||
          program.getArgAttr(parameter.getArgNumber(), attr::workspace));
}

static void zeroTile(const Access &read, Operation *firstUse) {
  Value tile = read.storage;
  std::string name = describe(tile, "a tile");
  InFlightDiagnostic warning =
      emitWarning(read.op->getLoc())
      << name << " is read before it is written, so it starts as zero; clear "
      << "or fill it first";
  warning.attachNote(tile.getLoc()) << name << " allocated here";

  // The whole block fills, which it cannot in the middle of a handoff.
  Operation *place = tile.getParentBlock()->findAncestorOpInBlock(*firstUse);
  Signals signals(place->getParentOfType<KernelOp>());
  if (const Handoff *handoff = signals.findHandoff(place);
      handoff && !handoff->contains(tile.getDefiningOp()))
    place = handoff->first;
  KernelBuilder b(place);
  FillOp::create(b, tile, b.constant(getValueType(tile.getType()), 0));
}

/// Adds a launch before `kernel`, whose blocks run in no order.
static void zeroTensor(const Access &read, KernelOp kernel) {
  Value tensor = read.storage;
  emitWarning(read.op->getLoc())
      << describe(tensor, "a tensor") << " is "
      << (read.writes ? "updated" : "read")
      << " before it is set, so it starts as zero; clear it in an earlier "
         "T.Kernel, or pass in a tensor of zeros";

  // Sizes are computed ahead of all launches.
  KernelBuilder b(*kernel->getBlock()->getOps<KernelOp>().begin());
  b.setLoc(withoutName(read.op->getLoc()));
  Value count = b.i64(1);
  for (OpFoldResult size : getSizes(tensor))
    count = b.mul(count, size);
  auto type = cast<MemRefType>(tensor.getType());
  if (type.getRank() != 1) {
    auto [shape, sizes] = decomposeMixedValues({getAsOpFoldResult(count)});
    tensor = ViewOp::create(b, MemRefType::get(shape, type.getElementType()),
                            tensor, sizes);
  }
  int64_t share = std::clamp<int64_t>(
      getConstantIntValue(count).value_or(INT64_MAX), 1, zeroedPerBlock);
  auto [grid, dynamicGrid] = decomposeMixedValues(
      {getAsOpFoldResult(b.ceilDiv(count, b.number(share)))});
  b.setInsertionPoint(kernel);
  auto launch =
      KernelOp::create(b, dynamicGrid, grid, ArrayRef(zeroingThreads));
  Value block = b.createBlock(&launch.getRegion(), {}, b.getI64Type(),
                              withName(b.getLoc(), "bx"))
                    ->getArgument(0);
  b.parallel(b.number(share), [&](ValueRange i) {
    Value at = b.add(b.mul(block, b.number(share)), i[0]);
    b.store(b.constant(getValueType(type), 0), tensor, at);
  });
}

/// Whether `read` may wait for one of `uses` that writes, wherever that stands.
static bool isHandedOver(const Access &read, ArrayRef<Access> uses) {
  Signals signals(read.op->getParentOfType<KernelOp>());
  const Handoff *handoff = signals.findHandoff(read.op);
  return handoff && !read.isAtomic() &&
         llvm::any_of(uses, [&](const Access &use) {
           return use.writes && !use.reads && handoff->contains(use.op);
         });
}

static LogicalResult checkProgram(func::FuncOp program) {
  llvm::MapVector<Value, SmallVector<Access>> usesOf;
  for (KernelOp kernel : collect<KernelOp>(program))
    for (const Access &access : getAccesses(kernel))
      usesOf[access.storage].push_back(access);
  for (auto &[storage, uses] : usesOf) {
    bool isTile =
        isa_and_present<AllocOp, AllocDynamicOp>(storage.getDefiningOp());
    if (!isTile && !isFreshTensor(storage, program))
      continue;
    // Foreign code may set any element, and need read none.
    if (llvm::any_of(uses,
                     [](const Access &use) { return isa<ExternOp>(use.op); }))
      continue;
    const Access *read = findUnsetRead(uses);
    if (!read || isHandedOver(*read, uses))
      continue;
    if (isTile)
      zeroTile(*read, uses[0].op);
    else if (failed(requireShapes(uses[0].op)))
      return failure();
    else
      zeroTensor(*read, uses[0].op->getParentOfType<KernelOp>());
  }
  return success();
}

namespace {

struct CheckInitializedPass
    : tile::impl::CheckInitializedBase<CheckInitializedPass> {
  void runOnOperation() override {
    for (func::FuncOp program : collect<func::FuncOp>(getOperation()))
      if (failed(checkProgram(program)))
        return signalPassFailure();
  }
};

} // namespace
