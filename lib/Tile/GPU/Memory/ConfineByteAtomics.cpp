//===- ConfineByteAtomics.cpp - Make up for atomics on whole words --------===//
//
// A GPU has no atomic on a single byte, so the back ends update the aligned
// word around it. That touches the three bytes beside it, and so
//
//  - the kernel's plain accesses to the same buffer become atomics too, or they
//    would race with updates of their neighbours. So does each byte of a view's
//    other elements of under 4 bytes, unless barriers keep them apart from
//    those updates. A wider element shares its words with no other;
//  - a word that is partly outside its tensor is never used. Its bytes are read
//    and written plainly, under a lock.
//
//===----------------------------------------------------------------------===//

#include "Memory/ElementCopies.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONFINEBYTEATOMICS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static int64_t getBytes(const Access &access) {
  return getElementBytes(access.region.getType());
}

/// Whether other threads may use the rest of the word that `access` touches.
static bool isToPartOfWord(const Access &access) {
  Scope scope = getScope(access.storage);
  return access.isToOneElement() && getBytes(access) < wordBytes &&
         (scope == Scope::Global || scope == Scope::Shared);
}

static bool isOnByte(const Access &access) {
  Type element = getElementTypeOrSelf(access.region);
  return element.isInteger(8) || element.isInteger(1);
}

static AtomicOp makeAtomic(AccessOpInterface access) {
  if (auto atomic = dyn_cast<AtomicOp>(*access))
    return atomic;
  KernelBuilder b(access);
  auto build = [&](Combiner combiner, Value value) {
    return b.atomic(combiner, value, access.getBuffer(), access.getIndices());
  };
  AtomicOp atomic;
  if (auto store = dyn_cast<StoreOp>(*access)) {
    atomic = build(Combiner::Exchange, store.getValue());
  } else if (auto update = dyn_cast<AccumulateOp>(*access)) {
    atomic = build(update.getCombiner(), update.getValue());
  } else {
    atomic = build(Combiner::Or, b.constant(access->getResult(0).getType(), 0));
    access->replaceAllUsesWith(atomic);
  }
  atomic.setInBounds(access.getInBounds());
  access.erase();
  return atomic;
}

/// The bytes from the start of a tensor to the end of its last element.
static Value buildLength(KernelBuilder &b, Value tensor) {
  Value last = b.i64(0);
  for (auto [size, stride] :
       llvm::zip(getSizes(tensor), buildStrides(b, tensor)))
    last = b.add(last, b.mul(b.sub(size, b.i64(1)), stride));
  return b.mul(b.add(last, b.number(1)),
               b.number(getElementBytes(tensor.getType())));
}

static Value buildIsWordInside(KernelBuilder &b, AtomicOp atomic) {
  Value tensor = getStorage(atomic.getBuffer());
  Value start = AddressOp::create(b, tensor);
  Value byte =
      b.add(start, buildOffset(b, atomic.getBuffer(), atomic.getIndices()));
  Value word =
      b.named(b.sub(b.binary<arith::AndIOp>(byte, b.number(-wordBytes)), start),
              "word");
  return b.named(
      b.both(b.compare(KernelBuilder::Predicate::sge, word, b.number(0)),
             b.compare(KernelBuilder::Predicate::sle,
                       b.add(word, b.number(wordBytes)),
                       buildLength(b, tensor))),
      "is_word_inside");
}

/// Does what `atomic` does, while it holds the lock. Returns the old value.
static Value buildLockedUpdate(KernelBuilder &b, AtomicOp atomic) {
  Value lock = LockWordOp::create(b, MemRefType::get(1, b.getI32Type()));
  auto setLock = [&](int64_t value, MemoryOrder order) {
    if (atomic.getOrder() == MemoryOrder::SeqCst)
      order = MemoryOrder::SeqCst;
    return UpdateOp::create(b, Combiner::Exchange, b.i32(value), lock, b.i32(0),
                            order, /*isUnsigned=*/false);
  };
  auto spin = scf::WhileOp::create(b, TypeRange(), ValueRange());
  b.createBlock(&spin.getBefore());
  scf::ConditionOp::create(
      b, b.equal(setLock(1, MemoryOrder::Acquire).getResult(), b.number(1)),
      ValueRange());
  b.createBlock(&spin.getAfter());
  scf::YieldOp::create(b);
  b.setInsertionPointAfter(spin);

  Value buffer = atomic.getBuffer();
  Value offset = buildOffset(b, buffer, atomic.getIndices());
  Value old = buildRead(b, buffer, offset);
  buildWrite(b,
             b.combine(atomic.getCombiner(), getElementTypeOrSelf(buffer), old,
                       atomic.getValue()),
             buffer, offset);
  setLock(0, MemoryOrder::Release);
  return old;
}

static void keepInsideTensor(AtomicOp atomic) {
  KernelBuilder b(atomic);
  auto branch = scf::IfOp::create(b, atomic.getType(),
                                  buildIsWordInside(b, atomic), true);
  atomic.replaceAllUsesWith(branch.getResult(0));
  b.setInsertionPointToEnd(branch.thenBlock());
  atomic->moveBefore(scf::YieldOp::create(b, atomic.getResult()));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, buildLockedUpdate(b, atomic));
}

/// Whether a barrier stands between two ops. Accesses through different views
/// are then ordered across the trips of loops too, since barrier placement
/// never proves them disjoint.
static bool haveBarrierBetween(Operation *lhs, Operation *rhs) {
  while (!lhs->getBlock()->findAncestorOpInBlock(*rhs))
    lhs = lhs->getParentOp();
  rhs = lhs->getBlock()->findAncestorOpInBlock(*rhs);
  if (rhs->isBeforeInBlock(lhs))
    std::swap(lhs, rhs);
  return std::any_of(lhs->getIterator(), rhs->getIterator(),
                     [](Operation &op) { return isBlockBarrier(&op); });
}

/// Whether `update`, an atomic on a byte, may touch what `access` does.
static bool exposes(const Access &update, const Access &access) {
  bool isTensor = getScope(update.storage) == Scope::Global;
  // Tiles that share bytes are apart in time.
  if (isTensor ? !mayAlias(update.storage, access.storage)
               : update.storage != access.storage)
    return false;
  // No barrier orders the blocks that share a tensor.
  return isOnByte(access) ||
         (!access.isAtomic() &&
          (isTensor || !haveBarrierBetween(update.op, access.op)));
}

/// The accesses to part of a word that an atomic on a byte may touch.
static SmallVector<Access> findExposed(KernelOp kernel) {
  SmallVector<Access> accesses =
      llvm::filter_to_vector(getAccesses(kernel), isToPartOfWord);
  SmallVector<Access> updates =
      llvm::filter_to_vector(accesses, [](const Access &access) {
        return access.isAtomic() && isOnByte(access);
      });
  llvm::erase_if(accesses, [&](const Access &access) {
    return llvm::none_of(
        updates, [&](const Access &update) { return exposes(update, access); });
  });
  return accesses;
}

/// Makes a load or a store of another type one of each of its bytes.
static void splitIntoBytes(AccessOpInterface access) {
  KernelBuilder b(access);
  auto type = cast<MemRefType>(access.getBuffer().getType());
  int64_t count = getElementBytes(type);
  auto [shape, sizes] = decomposeMixedValues(getSizes(access.getBuffer()));
  shape.push_back(count);
  Type byte = b.getI8Type();
  Value bytes =
      ViewOp::create(b, type.clone(shape, byte), access.getBuffer(), sizes);

  Type whole = b.getIntegerType(8 * count);
  auto store = dyn_cast<StoreOp>(*access);
  Value bits = store ? b.createOrFold<arith::BitcastOp>(whole, store.getValue())
                     : b.constant(whole, 0);
  for (int64_t position : llvm::seq(count)) {
    SmallVector<Value> at(access.getIndices());
    at.push_back(b.i32(position));
    Value shift = b.constant(whole, 8 * position);
    if (store) {
      StoreOp::create(b, b.resize(b.binary<arith::ShRUIOp>(bits, shift), byte),
                      bytes, at, access.getInBounds());
      continue;
    }
    Value part = b.createOrFold<arith::ExtUIOp>(
        whole, LoadOp::create(b, bytes, at, access.getInBounds()));
    bits = b.either(bits, b.binary<arith::ShLIOp>(part, shift));
  }
  if (!store)
    access->getResult(0).replaceAllUsesWith(
        b.createOrFold<arith::BitcastOp>(getValueType(type), bits));
  access.erase();
}

static LogicalResult confineByteAtomics(KernelOp kernel) {
  SmallVector<Access> exposed = findExposed(kernel);
  if (exposed.empty())
    return success();
  SetVector<CopyElementOp> copies;
  for (const Access &access : exposed)
    if (auto copy = dyn_cast<CopyElementOp>(access.op))
      copies.insert(copy);
  DenseSet<Location> reported;
  for (CopyElementOp copy : copies) {
    if (copy.getAsync() && reported.insert(copy.getLoc()).second)
      reportSynchronous(copy.getLoc(), copy.getDest(),
                        "atomics update the bytes that it copies");
    expandToLoadAndStore(copy);
  }

  for (const Access &access : findExposed(kernel)) {
    if (isOnByte(access))
      continue;
    if (failed(requireSizes(access.getElement())))
      return failure();
    splitIntoBytes(access.getElement());
  }

  for (const Access &access : findExposed(kernel)) {
    bool isTensor = getScope(access.storage) == Scope::Global;
    if (access.op->getParentOfType<ParallelOp>() ||
        (isTensor && !access.getElement().getInBounds()))
      return access.op->emitOpError(
          "needs --tile-guard-accesses and --tile-gpu-distribute first");
    if (failed(requireSizes(access.getElement())))
      return failure();
    AtomicOp atomic = makeAtomic(access.getElement());
    if (isTensor)
      keepInsideTensor(atomic);
  }
  return success();
}

namespace {

struct ConfineByteAtomicsPass
    : tile::impl::ConfineByteAtomicsBase<ConfineByteAtomicsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(confineByteAtomics(kernel)))
        return signalPassFailure();
  }
};

} // namespace
