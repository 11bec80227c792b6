//===- Describe.cpp - Where a kernel's tiles lie, as JSON -----------------===//

#include "Tile/GPU/Describe.h"
#include "Memory/Lifetimes.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;
namespace json = llvm::json;

/// The corner of a shared tile that shows its pattern of banks.
constexpr int64_t shownRows = 32;
constexpr int64_t shownColumns = 128;

json::Value tile::toText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

json::Value tile::toPlace(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return nullptr;
  return json::Array{toText(place.getFilename()), place.getLine()};
}

static json::Value spell(Attribute attribute) {
  if (!attribute)
    return nullptr;
  return llvm::formatv("{0}", attribute).str();
}

static json::Array tabulate(int64_t count,
                            function_ref<json::Value(int64_t)> getEntry) {
  return json::Array(llvm::map_range(llvm::seq(count), getEntry));
}

static json::Object describeTile(AllocOp tile) {
  return json::Object{{"name", toText(describe(tile, "unnamed"))},
                      {"place", toPlace(tile.getLoc())},
                      {"shape", json::Array(tile.getType().getShape())},
                      {"dtype", getDtypeName(tile.getType().getElementType())}};
}

static json::Object describeFragment(AllocOp tile, LayoutAttr attribute) {
  Layout layout = attribute.getValue();
  json::Array byThread;
  json::Array byRegister;
  for (int dim = 0; dim < tile.getType().getRank(); ++dim) {
    byThread.push_back(tabulate(layout.getThreadCount(), [&](int64_t thread) {
      return layout.getThreadOffset(dim, thread);
    }));
    byRegister.push_back(tabulate(
        layout.getLocalExtent(dim, tile.getType().getDimSize(dim)),
        [&](int64_t local) { return layout.getLocalOffset(dim, local); }));
  }
  json::Object object = describeTile(tile);
  object["layout"] = spell(attribute);
  object["by_thread"] = std::move(byThread);
  object["by_register"] = std::move(byRegister);
  return object;
}

static json::Object describeShared(AllocOp tile, const Lifetimes &lifetimes,
                                   ArrayRef<Access> accesses) {
  ArrayRef<int64_t> shape = tile.getType().getShape();
  int64_t columns = shape.empty() ? 1 : shape.back();
  int64_t rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  int64_t offset = tile.getOffsetAttr().getInt();
  SwizzleAttr attribute = getSwizzle(tile.getType());
  Swizzle swizzle = attribute ? attribute.getValue() : Swizzle();
  json::Array users;
  for (const Access &access : accesses)
    if (access.storage == tile)
      users.push_back(toPlace(access.op->getLoc()));

  json::Object object = describeTile(tile);
  object["offset"] = offset;
  object["bytes"] = getTileBytes(tile);
  object["swizzle"] = spell(attribute);
  object["first"] = lifetimes.getLife(tile).first;
  object["last"] = lifetimes.getLife(tile).last;
  object["users"] = std::move(users);
  object["panel"] =
      swizzle.hasPanels ? json::Value(swizzle.getPeriod()) : nullptr;
  object["addresses"] = nullptr;
  if (llvm::any_of(tile->getUsers(), llvm::IsaPred<MBarrierInitOp>))
    return object;
  object["addresses"] = tabulate(std::min(rows, shownRows), [&](int64_t row) {
    return tabulate(std::min(columns, shownColumns), [&](int64_t column) {
      return offset + swizzle.getOffset(row, column, rows, columns) *
                          getElementBytes(tile.getType());
    });
  });
  return object;
}

static json::Value describeKernel(KernelOp kernel) {
  json::Array fragments;
  for (AllocOp tile : collect<AllocOp>(kernel))
    if (LayoutAttr layout = getLayout(tile);
        layout && getScope(tile) == Scope::Fragment)
      fragments.push_back(describeFragment(tile, layout));

  Lifetimes lifetimes(kernel);
  SmallVector<Access> accesses = getAccesses(kernel);
  json::Array shared;
  for (AllocOp tile : lifetimes.getTiles())
    shared.push_back(describeShared(tile, lifetimes, accesses));
  json::Array steps;
  kernel->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { steps.push_back(toPlace(op->getLoc())); });

  return json::Object{{"place", toPlace(kernel.getLoc())},
                      {"threads", kernel.getThreadCount()},
                      {"fragments", std::move(fragments)},
                      {"shared", std::move(shared)},
                      {"steps", std::move(steps)}};
}

json::Array tile::describeKernels(ModuleOp module) {
  return json::Array(
      llvm::map_range(collect<KernelOp>(module), describeKernel));
}

static json::Value describePartition(PartitionOp partition) {
  json::Object object{{"place", toPlace(partition.getLoc())},
                      {"role", toText(partition.getRole().value_or(""))},
                      {"first", partition.getFirst()},
                      {"end", partition.getEnd()},
                      {"registers", nullptr}};
  for (auto change : partition.getBody()->getOps<SetRegistersOp>())
    object["registers"] = change.getCount();
  return object;
}

static json::Value describeRing(RingOp ring) {
  SmallVector<BulkCopyOp> copies =
      collect<BulkCopyOp>(ring->getParentOfType<KernelOp>());
  json::Array tiles;
  json::Array multicast;
  int64_t bytes = 0;
  bool isBulk = false;
  for (Value tile : ring.getTiles()) {
    tiles.push_back(toText(describe(tile, "unnamed")));
    bytes += getTileBytes(tile);
    for (BulkCopyOp copy : copies) {
      if (getStorage(copy.getDest()) != tile)
        continue;
      isBulk = true;
      if (copy.getMulticast())
        multicast.push_back(tiles.back());
    }
  }
  return json::Object{
      {"place", toPlace(ring.getLoc())},
      {"tiles", std::move(tiles)},
      {"multicast", std::move(multicast)},
      {"stages", ring.getStages()},
      {"stage_bytes", bytes / ring.getStages()},
      {"is_bulk", isBulk},
      {"has_producer", llvm::any_of(ring->getUsers(), isInProducer)}};
}

static json::Value describeSchedule(KernelOp kernel) {
  json::Array partitions;
  kernel.walk<WalkOrder::PreOrder>([&](PartitionOp partition) {
    if (!isInProducer(partition))
      partitions.push_back(describePartition(partition));
  });
  return json::Object{
      {"extra_threads", getExtraWarps(kernel) * warpSize},
      {"cluster", getClusterSize(kernel)},
      {"persistent", contains(kernel, llvm::IsaPred<ResidentBlockOp>)},
      {"partitions", std::move(partitions)},
      {"rings",
       json::Array(llvm::map_range(collect<RingOp>(kernel), describeRing))}};
}

json::Array tile::describeSchedules(ModuleOp module) {
  return json::Array(
      llvm::map_range(collect<KernelOp>(module), describeSchedule));
}
