//===- StreamWrites.cpp - Write large outputs past the cache --------------===//
//
// An ordinary write first reads its cache line. For an output that is too large
// to stay cached and that the program never reads, that is a third to a half of
// the traffic. Streaming needs alignment, which is tested before the loop.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STREAMWRITES
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t minTensorBytes = int64_t(16) << 20;
/// A run must fill whole cache lines, or they are flushed half empty.
constexpr int64_t minRunBytes = 128;
/// About as many lines as a core can gather writes for at once.
constexpr size_t maxStreams = 4;

/// Whether the trips of `loop` write one vector after another.
static bool writesRun(WriteOp write, scf::ForOp loop) {
  auto type = dyn_cast<VectorType>(write.getValue().getType());
  if (!type || write.getMask() ||
      isa<VectorType>(write.getOffset().getType()) ||
      !canRecompute(write.getOffset(), loop) || !isOneInteger(loop.getStep()))
    return false;
  int64_t bytes = type.getNumElements() * getElementBytes(type);
  std::optional<APInt> trips = loop.getStaticTripCount();
  return bytes >= 16 &&
         (!trips || trips->getSExtValue() * bytes >= minRunBytes) &&
         Lanes(cast<BlockArgument>(loop.getInductionVar()), Lanes::unaligned)
                 .getStride(write.getOffset()) == type.getNumElements();
}

static void stream(WriteOp write, scf::ForOp loop) {
  KernelBuilder b(write);
  b.setInsertionPoint(loop);
  Value tensor = write.getBuffer();
  Value size = b.i64(getElementBytes(tensor.getType()));
  for (OpFoldResult extent : getSizes(tensor))
    size = b.mul(size, extent);
  Value isLarge =
      b.compare(KernelBuilder::Predicate::sge, size, b.number(minTensorBytes));
  if (isZeroInteger(isLarge))
    return;

  auto type = cast<VectorType>(write.getValue().getType());
  int64_t bytes = getElementBytes(type);
  IRMapping first;
  first.map(loop.getInductionVar(), loop.getLowerBound());
  Value offset =
      b.resize(recompute(b, write.getOffset(), loop, first), b.getI64Type());
  Value address = b.add(AddressOp::create(b, tensor).getResult(),
                        b.mul(offset, b.number(bytes)));
  Value slack = b.binary<arith::AndIOp>(
      address, b.number(type.getNumElements() * bytes - 1));
  Value streams =
      b.named(b.both(isLarge, b.equal(slack, b.number(0))), "streams");

  b.setInsertionPoint(write);
  auto branch = scf::IfOp::create(b, streams, /*withElseRegion=*/true);
  write->moveBefore(branch.elseYield());
  b.setInsertionPointToStart(branch.thenBlock());
  auto streaming = cast<WriteOp>(b.clone(*write));
  streaming.setAligned(true);
  streaming.setStreaming(true);
}

namespace {

struct StreamWritesPass : tile::impl::StreamWritesBase<StreamWritesPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature("avx2"))
      return;
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      DenseSet<Value> read;
      for (const Access &access : getAccesses(kernel))
        if (access.reads)
          read.insert(access.storage);
      for (scf::ForOp loop : collect<scf::ForOp>(kernel)) {
        SmallVector<WriteOp> writes(loop.getBody()->getOps<WriteOp>());
        llvm::erase_if(writes, [&](WriteOp write) {
          Value tensor = write.getBuffer();
          return !isa<BlockArgument>(tensor) || read.contains(tensor) ||
                 llvm::is_contained(getSizes(tensor), OpFoldResult()) ||
                 !writesRun(write, loop);
        });
        if (writes.size() <= maxStreams &&
            collect<scf::ForOp>(loop).size() == 1)
          for (WriteOp write : writes)
            stream(write, loop);
      }
    }
  }
};

} // namespace
