//===- BulkOps.cpp - Copies by the copy engine ----------------------------===//

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

static LogicalResult verifySides(Operation *op, Value slice, Value tile) {
  if (getScope(slice) != Scope::Global || getScope(tile) != Scope::Shared)
    return op->emitOpError("expects to copy ")
           << (isa<BulkLoadOp>(op) ? "from a tensor to a shared tile"
                                   : "from a shared tile to a tensor");
  auto outside = cast<ShapedType>(slice.getType());
  auto inside = cast<ShapedType>(tile.getType());
  if (!inside.hasStaticShape() || outside.getShape() != inside.getShape() ||
      outside.getElementType() != inside.getElementType())
    return op->emitOpError(
               "expects one static shape and element type, but got ")
           << outside << " and " << inside;
  return success();
}

static LogicalResult verifyBarriers(Operation *op, MemRefType barriers) {
  if (getScope(barriers) == Scope::Shared && barriers.getRank() == 1 &&
      barriers.getElementType().isInteger(64))
    return success();
  return op->emitOpError("expects a shared row of i64 barriers, but got ")
         << barriers;
}

/// Work that each of the partition's threads waits for by itself.
static Synchronization startForAll() {
  return {Peers::Block, /*isRendezvous=*/false, /*ordersMemory=*/false,
          Asynchrony::Starts};
}

LogicalResult BulkLoadOp::verify() {
  return success(succeeded(verifySides(*this, getSource(), getDest())) &&
                 succeeded(verifyBarriers(*this, getBarriers().getType())));
}

Synchronization BulkLoadOp::getSynchronization() { return startForAll(); }

LogicalResult BulkStoreOp::verify() {
  return verifySides(*this, getDest(), getSource());
}

Synchronization BulkStoreOp::getSynchronization() {
  return Synchronization::start();
}

//===----------------------------------------------------------------------===//
// Boxes
//===----------------------------------------------------------------------===//

/// The names of an instruction's coordinates, the contiguous one first.
constexpr StringLiteral axes[] = {"x", "y", "z", "w", "v"};

template <typename Op>
static LogicalResult verifyBox(Op op) {
  size_t rank = op.getCoordinates().size();
  auto map = op.getMap().template getDefiningOp<TensorMapOp>();
  if (rank == 0 || rank > std::size(axes) ||
      (map && map.getBox().size() != rank))
    return op.emitOpError("expects one coordinate for each of its map's 1 to 5 "
                          "dimensions, but got ")
           << rank;
  if (getScope(op.getTile()) != Scope::Shared)
    return op.emitOpError("expects a shared tile");
  return success();
}

LogicalResult LoadBoxOp::verify() {
  return success(succeeded(verifyBox(*this)) &&
                 succeeded(verifyBarriers(*this, getBarriers().getType())));
}

Synchronization LoadBoxOp::getSynchronization() { return startForAll(); }

LogicalResult StoreBoxOp::verify() { return verifyBox(*this); }

Synchronization StoreBoxOp::getSynchronization() {
  return Synchronization::start();
}

/// The L2 cache policy for `evict`, as `createpolicy.fractional` encodes it for
/// all of an access. Zero stands for none.
static uint64_t getCachePolicy(std::optional<Eviction> evict) {
  if (evict == Eviction::First)
    return 0x12F0000000000000;
  return evict == Eviction::Last ? 0x14F0000000000000 : 0;
}

/// `cp.async.bulk.tensor`. In `operands`, `{0}` stands for the map with its
/// coordinates, which the caller adds with `addPlace`.
template <typename Op>
static Instruction describeBox(Op op, StringRef verb, StringRef form,
                               const char *operands) {
  size_t rank = op.getCoordinates().size();
  std::string place =
      "[$map, {$" + llvm::join(ArrayRef(axes).take_front(rank), ", $") + "}]";
  std::string name = llvm::formatv("tma_{0}_{1}d", verb, rank);
  std::string text = llvm::formatv("cp.async.bulk.tensor.{0}d.{1}", rank, form);
  std::string list = llvm::formatv(operands, place);
  if (uint64_t policy = getCachePolicy(op.getEvict())) {
    name += "_evict_" + stringifyEviction(*op.getEvict()).str();
    text += ".L2::cache_hint";
    list += ", 0x" + llvm::utohexstr(policy);
  }
  return Instruction(name, text + " " + list + ";").since(90);
}

template <typename Op>
static void addPlace(Instruction &instruction, Op op) {
  instruction.add("map", Input{op.getMap()});
  SmallVector<Value> coordinates(op.getCoordinates());
  for (auto [axis, coordinate] : llvm::zip(axes, llvm::reverse(coordinates)))
    instruction.add(axis, Input{coordinate});
}

/// A block's own shared memory has the same addresses in its cluster's window.
/// Upstream's op would convert the pointer at run time, or else need PTX 8.6.
std::optional<Instruction> LoadBoxOp::getInstruction() {
  std::string form = "shared::cluster.global.mbarrier::complete_tx::bytes";
  // The last operand of a multicast has a bit for each of the two blocks.
  Instruction load =
      getMulticast()
          ? describeBox(*this, "multicast", form + ".multicast::cluster",
                        "[$to], {0}, [$barrier], 3")
          : describeBox(*this, "load", form, "[$to], {0}, [$barrier]");
  load.add("to", Address{getTile(), getOffset(), Space::Shared});
  addPlace(load, *this);
  return load.add("barrier", Address{getBarriers(), getIndex(), Space::Shared});
}

std::optional<Instruction> StoreBoxOp::getInstruction() {
  Instruction store = describeBox(
      *this, "store", "global.shared::cta.bulk_group", "{0}, [$from]");
  addPlace(store, *this);
  uint64_t policy = getCachePolicy(getEvict());
  return store.add("from", Address{getTile(), getOffset(), Space::Shared})
      .withNVVM([=](ImplicitLocOpBuilder &b, ValueRange operands) {
        Value hint;
        if (policy != 0)
          hint = LLVM::ConstantOp::create(b, b.getI64Type(),
                                          static_cast<int64_t>(policy));
        NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
            b, operands.front(), operands.back(),
            operands.drop_front().drop_back(), hint, NVVM::TMAStoreMode::TILE,
            /*predicate=*/Value());
        return Value();
      });
}
