//===- CheckInitialized.cpp - Zero storage that is read unwritten ---------===//
//
// Kernels do read such values and discard them, or count on fresh memory being
// zero, so this is no error. It still draws a warning, since zero may not be
// what the author meant, and other compilers leave the contents undefined.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Sample.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Preconditions.h"
#include "Tile/Transforms/Utils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKINITIALIZED
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The most elements of a tensor that one block zeroes.
constexpr int64_t zeroedPerBlock = 8192;
constexpr int32_t zeroingThreads = 256;

static bool isSamePlace(const Access &lhs, const Access &rhs) {
  auto [first, firstIndices] = getOrigin(lhs.op, lhs.region);
  auto [second, secondIndices] = getOrigin(rhs.op, rhs.region);
  return first == second && llvm::equal(firstIndices, secondIndices);
}

/// Whether the first of `uses` clears some bits and the second sets them, which
/// is how a part of a byte is stored.
static bool storesBits(ArrayRef<Access> uses) {
  auto combines = [](const Access &use, Combiner combiner) {
    auto atomic = dyn_cast<AtomicOp>(use.op);
    return atomic && atomic.getCombiner() == combiner && atomic.use_empty();
  };
  return uses.size() > 1 && combines(uses[0], Combiner::And) &&
         combines(uses[1], Combiner::Or) && isSamePlace(uses[0], uses[1]);
}

/// Whether the first of a storage's remaining `uses` depends on its contents.
static bool needsOldContents(ArrayRef<Access> uses) {
  const Access &use = uses.front();
  if (auto reduce = dyn_cast<ReduceOp>(use.op))
    return use.region == reduce.getSource() || reduce.getAccumulate();
  if (auto atomic = dyn_cast<AtomicOp>(use.op))
    return !storesBits(uses) &&
           (atomic.getCombiner() != Combiner::Exchange || !atomic.use_empty());
  auto copy = dyn_cast<CopyOp>(use.op);
  return use.reads || (copy && copy.getAtomic());
}

/// The innermost region around `op` that may not run, within `life`.
static Region *getSkippable(Operation *op, Block *life) {
  for (; op->getBlock() != life; op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    auto space = dyn_cast<ParallelOp>(op->getParentOp());
    if (!(loop && loop.getStaticTripCount()) &&
        !(space && space.getDynamicExtents().empty()))
      return op->getParentRegion();
  }
  return nullptr;
}

/// Whether `op` could be passed over until one of `writes` has run, in a later
/// trip of some loop or in other threads.
static bool mayWaitForAWrite(Operation *op, Block *life,
                             ArrayRef<Access> writes) {
  if (llvm::any_of(op->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return true;
  Region *skippable = getSkippable(op, life);
  if (!skippable)
    return false;
  Operation *outermost = life->findAncestorOpInBlock(*op);
  bool waits = contains(outermost, llvm::IsaPred<BarrierOp>);
  return llvm::any_of(writes, [&](const Access &other) {
    return other.writes &&
           !skippable->isAncestor(other.op->getParentRegion()) &&
           (waits || outermost->isAncestor(other.op));
  });
}

/// Whether the first of a kernel's `uses` of a tensor comes before any block
/// has set what it reads.
static bool readsUnsetTensor(KernelOp kernel, ArrayRef<Access> uses) {
  if (!needsOldContents(uses))
    return false;
  SmallVector<Access> stores;
  for (auto [position, use] : llvm::enumerate(uses))
    if (use.writes && !needsOldContents(uses.drop_front(position)))
      stores.push_back(use);
  // A read of some other element may be of an earlier trip's, or of none.
  const Access &first = uses.front();
  return stores.empty() ||
         (!mayWaitForAWrite(first.op, kernel.getBody(), stores) &&
          (first.writes || llvm::any_of(stores, [&](const Access &store) {
             return isSamePlace(first, store);
           })));
}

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

static void zeroTile(const Access &first) {
  Value tile = first.storage;
  std::string name = describe(tile, "a tile");
  InFlightDiagnostic warning =
      emitWarning(first.op->getLoc())
      << name << " is read before it is written, so it starts as zero; clear "
      << "or fill it first";
  warning.attachNote(tile.getLoc()) << name << " allocated here";

  Emitter b(tile.getParentBlock()->findAncestorOpInBlock(*first.op));
  FillOp::create(b, tile, b.constant(getValueType(tile.getType()), 0));
}

/// Adds a launch before `kernel`, whose blocks run in no order.
static void zeroTensor(const Access &first, KernelOp kernel) {
  Value tensor = first.storage;
  emitWarning(first.op->getLoc())
      << describe(tensor, "a tensor") << " is "
      << (first.writes ? "updated" : "read")
      << " before it is set, so it starts as zero; clear it in an earlier "
         "T.Kernel, or pass in a tensor of zeros";

  // Sizes are computed ahead of all launches.
  Emitter b(*kernel->getBlock()->getOps<KernelOp>().begin());
  b.setLoc(withoutName(first.op->getLoc()));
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

static LogicalResult checkProgram(func::FuncOp program) {
  DenseSet<Value> seen;
  for (KernelOp kernel : collect<KernelOp>(program)) {
    llvm::MapVector<Value, SmallVector<Access>> usesOf;
    for (const Access &access : getAccesses(kernel))
      usesOf[access.storage].push_back(access);
    for (auto &[storage, uses] : usesOf) {
      if (storage.getDefiningOp<AllocOp>()) {
        if (needsOldContents(uses) &&
            !mayWaitForAWrite(uses[0].op, storage.getParentBlock(), uses))
          zeroTile(uses[0]);
      } else if (isFreshTensor(storage, program) &&
                 seen.insert(storage).second &&
                 readsUnsetTensor(kernel, uses)) {
        if (failed(requireShapes(uses[0].op)))
          return failure();
        zeroTensor(uses[0], kernel);
      }
    }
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
