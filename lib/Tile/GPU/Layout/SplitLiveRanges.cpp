//===- SplitLiveRanges.cpp - Give each live range its own tile ------------===//
//
// A tile that is wholly overwritten starts a new live range, which may take
// another layout or other bytes. Each allocation also sinks as far as its live
// range allows, so one inside a loop means that no trip sees another's
// contents.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Preconditions.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITLIVERANGES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// What an op or a block does with the contents that a tile had before it.
enum class Effect : uint8_t { Ignores, Needs, Replaces };

/// The ops that hold the uses of a tile, by block and in order.
class LiveRange {
public:
  explicit LiveRange(AllocOp tile);

  ArrayRef<Operation *> getUsers(Block *block) const {
    auto found = users.find(block);
    return found == users.end() ? ArrayRef<Operation *>()
                                : ArrayRef(found->second);
  }
  Effect getEffect(Operation *op) const;
  Effect getEffect(Block *block) const;

private:
  bool storesAlways(Block *block) const;
  bool overwrites(ParallelOp loop) const;

  AllocOp tile;
  DenseMap<Block *, SmallVector<Operation *>> users;
};

} // namespace

LiveRange::LiveRange(AllocOp tile) : tile(tile) {
  DenseSet<Operation *> seen;
  for (Operation *op : tile->getUsers())
    for (; op != tile->getParentOp() && seen.insert(op).second;
         op = op->getParentOp())
      users[op->getBlock()].push_back(op);
  for (auto &[block, ops] : users)
    llvm::sort(ops, [](Operation *lhs, Operation *rhs) {
      return lhs->isBeforeInBlock(rhs);
    });
}

/// Whether every path through `block` first uses the tile to store.
bool LiveRange::storesAlways(Block *block) const {
  if (getUsers(block).empty())
    return false;
  Operation *first = getUsers(block).front();
  if (auto branch = dyn_cast<scf::IfOp>(first))
    return storesAlways(branch.thenBlock()) && storesAlways(branch.elseBlock());
  return isa<StoreOp, ElementCopyOpInterface>(first);
}

bool LiveRange::overwrites(ParallelOp loop) const {
  std::optional<OperandRange> indices;
  for (const Access &access : getAccesses(loop)) {
    if (access.storage != tile->getResult(0))
      continue;
    if (!access.isToOneElement())
      return false;
    if (!indices && !access.reads)
      indices = access.getElementIndices();
    if (!indices || !llvm::equal(access.getElementIndices(), *indices))
      return false;
  }
  if (!indices || llvm::any_of(loop.getStaticExtents(),
                               [](int64_t extent) { return extent <= 0; }))
    return false;
  DenseSet<Value> used;
  for (auto [index, size] :
       llvm::zip(*indices, AllocOp(tile).getType().getShape())) {
    auto coordinate = dyn_cast<BlockArgument>(index);
    if (size != 1 &&
        (!coordinate || coordinate.getOwner() != loop.getBody() ||
         loop.getStaticExtents()[coordinate.getArgNumber()] != size ||
         !used.insert(index).second))
      return false;
  }
  return storesAlways(loop.getBody());
}

/// Whether `op` is a bulk copy to all of `tile`, or the slice that stands for
/// one. The slice of a bulk copy lies inside its tile.
static bool overwritesInBulk(Operation *op, AllocOp tile) {
  if (isa<SliceOp>(op) && op->hasOneUse())
    op = *op->user_begin();
  auto copy = dyn_cast<BulkCopyOp>(op);
  return copy && getStorage(copy.getDest()) == tile &&
         getTileBytes(copy.getDest()) == getTileBytes(tile);
}

Effect LiveRange::getEffect(Block *block) const {
  for (Operation *op : getUsers(block))
    if (Effect effect = getEffect(op); effect != Effect::Ignores)
      return effect;
  return Effect::Ignores;
}

Effect LiveRange::getEffect(Operation *op) const {
  if (auto loop = dyn_cast<ParallelOp>(op))
    return overwrites(loop) ? Effect::Replaces : Effect::Needs;
  if (auto gemm = dyn_cast<GemmOp>(op);
      gemm && gemm.alwaysClears() && gemm.getC() == tile->getResult(0) &&
      llvm::count(gemm.getMatrices(), gemm.getC()) == 1)
    return Effect::Replaces;
  if (overwritesInBulk(op, tile))
    return Effect::Replaces;
  // A region may not run, so what it replaces may yet be needed after it.
  bool needs =
      op->getNumRegions() == 0 ||
      llvm::any_of(op->getRegions(), [&](Region &region) {
        return !region.empty() && getEffect(&region.front()) == Effect::Needs;
      });
  return needs ? Effect::Needs : Effect::Ignores;
}

/// The one block of `op` that holds all of a live range, if it can start there.
static Block *getInnerHome(const LiveRange &range, Operation *op) {
  SmallVector<Block *> blocks;
  for (Region &region : op->getRegions())
    if (!region.empty() && !range.getUsers(&region.front()).empty())
      blocks.push_back(&region.front());
  if (blocks.size() != 1 || isa<ParallelOp>(op) ||
      range.getEffect(op) == Effect::Needs)
    return nullptr;
  return blocks[0];
}

static void split(AllocOp tile) {
  LiveRange range(tile);
  ArrayRef<Operation *> users = range.getUsers(tile->getBlock());
  SmallVector<AllocOp> sunk;
  DenseMap<Operation *, AllocOp> tiles;
  bool isNeeded = false;
  for (size_t end = users.size(), start = end; start-- > 0;) {
    if (Effect effect = range.getEffect(users[start]);
        effect != Effect::Ignores)
      isNeeded = effect == Effect::Needs;
    if (isNeeded && start != 0)
      continue;
    Block *home =
        end - start == 1 ? getInnerHome(range, users[start]) : nullptr;
    OpBuilder b = home ? OpBuilder::atBlockBegin(home) : OpBuilder(tile);
    if (!home && (start != 0 || !isa<KernelOp>(tile->getParentOp())))
      b.setInsertionPoint(users[start]);
    auto own = cast<AllocOp>(b.clone(*tile));
    for (Operation *user : users.slice(start, end - start))
      tiles[user] = own;
    if (home)
      sunk.push_back(own);
    end = start;
  }
  for (OpOperand &use : llvm::make_early_inc_range(tile->getUses()))
    use.set(tiles.at(tile->getBlock()->findAncestorOpInBlock(*use.getOwner())));
  tile.erase();
  llvm::for_each(sunk, split);
}

/// Whether the uses of `tile` may happen in another order than the text's,
/// because threads that signal each other make them.
static bool passesBetweenRoles(AllocOp tile, const Signals &signals,
                               const Partitions &partitions) {
  SmallVector<std::optional<Partition>> users;
  for (Operation *user : tile->getUsers()) {
    const Handoff *handoff = signals.findHandoff(user);
    if (handoff && handoff->isContended)
      return true;
    // A fragment that is kept whole may lose its registers, so only the uses
    // that no barrier of the block orders count.
    if (!handoff && getScope(tile.getType()) != Scope::Shared)
      continue;
    while (auto loop = user->getParentOfType<ParallelOp>())
      user = loop;
    users.push_back(partitions.find(user->getBlock()));
  }
  return llvm::is_contained(users, std::nullopt) || !llvm::all_equal(users);
}

/// Whether splitting `tile` would only take more shared memory, since no two
/// tiles of a handoff share bytes. A pipeline still needs a tile of its own.
static bool isReusedInHandoff(AllocOp tile, const Signals &signals) {
  return getScope(tile.getType()) == Scope::Shared &&
         llvm::all_of(tile->getUsers(), [&](Operation *user) {
           return signals.findHandoff(user) && !isInPipeline(user);
         });
}

namespace {

struct SplitLiveRangesPass
    : tile::impl::SplitLiveRangesBase<SplitLiveRangesPass> {
  void runOnOperation() override {
    // Next to its user, a slice stands for that use.
    for (SliceOp slice : collect<SliceOp>(getOperation())) {
      for (OpOperand &use : llvm::make_early_inc_range(slice->getUses()))
        use.set(OpBuilder(use.getOwner()).clone(*slice)->getResult(0));
      slice.erase();
    }
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireExpanded(kernel, /*allowPipelines=*/true)))
        return signalPassFailure();
      SmallVector<AllocOp> tiles = collect<AllocOp>(kernel);
      if (Signals signals(kernel); !signals.empty()) {
        Partitions partitions(kernel);
        llvm::erase_if(tiles, [&](AllocOp tile) {
          return passesBetweenRoles(tile, signals, partitions) ||
                 isReusedInHandoff(tile, signals);
        });
      }
      for (AllocOp tile : tiles)
        if (getScope(tile.getType()) != Scope::Local &&
            llvm::none_of(tile->getUsers(), llvm::IsaPred<ViewOp>))
          split(tile);
    }
  }
};

} // namespace
