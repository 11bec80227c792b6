//===- WideAccesses.cpp - Rewrite a short loop's accesses -----------------===//
//
// A wide read goes before the loop and a wide write after it, and the loop uses
// registers instead. Atomic additions are staged like writes, where the GPU
// adds vectors. An element that the loop only moves needs no such registers:
// its vector goes straight to its place, by `cp.async` if the copy is `async`.
//
//===----------------------------------------------------------------------===//

#include "Memory/WideAccesses.h"
#include "Layout/LayoutCode.h"
#include "Memory/ElementCopies.h"
#include "NVIDIA/Machine.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// The branch that gives `value` in its first arm and zero in the other.
static scf::IfOp getZeroGuard(Value value) {
  auto branch = value.getDefiningOp<scf::IfOp>();
  return branch && branch.getNumResults() == 1 &&
                 wouldOpBeTriviallyDead(branch) &&
                 isZeroBits(branch.elseYield().getOperand(0))
             ? branch
             : scf::IfOp();
}

namespace {

class Widener {
public:
  explicit Widener(VectorLoop &nest) : nest(nest), b(nest.getRoot()) {}

  void widen(ArrayRef<ContiguousAccess> contiguous);

private:
  /// Calls `body` for each row of consecutive elements that `wide` touches,
  /// with the counters' values at the row's start and the row's number.
  void forEachRow(const ContiguousAccess &wide,
                  function_ref<void(IRMapping &, Value)> body);
  Value computeWhere(Value condition, ValueRange inputs, IRMapping &mapping,
                     function_ref<Value(IRMapping &)> compute);
  Value buildCondition(const ContiguousAccess &wide, IRMapping &mapping);
  Value buildStart(const ContiguousAccess &wide, int64_t element,
                   Value condition, IRMapping &mapping);
  Value read(const ContiguousAccess &wide, int64_t vectorWidth, Value offset,
             Value condition);
  void write(Value vector, Value buffer, Value offset);
  /// Moves one row of `load` to `store`, or zeros where `inside` fails.
  void moveRow(const ContiguousAccess &load, const ContiguousAccess &store,
               Value inside, IRMapping &row);
  void padRow(const ContiguousAccess &store, Value padding, IRMapping &row);
  void forward(const ContiguousAccess &load, const ContiguousAccess &store);
  void stage(const ContiguousAccess &wide);

  VectorLoop &nest;
  KernelBuilder b;
};

} // namespace

static VectorType getVectorType(const ContiguousAccess &wide,
                                int64_t vectorWidth) {
  Type element = getValueType(wide.access.region.getType());
  return VectorType::get(vectorWidth,
                         element.isInteger(1)
                             ? IntegerType::get(element.getContext(), 8)
                             : element);
}

static void requireAligned(const ContiguousAccess &wide, int64_t vectorWidth) {
  if (auto tensor = dyn_cast<BlockArgument>(wide.access.storage))
    requireAlignment(tensor, vectorWidth *
                                 getElementBytes(wide.access.region.getType()));
}

void Widener::forEachRow(const ContiguousAccess &wide,
                         function_ref<void(IRMapping &, Value)> body) {
  SmallVector<Value> counters = nest.getCounters();
  unsigned other = 1 - wide.loop;
  unrolled(b, nest.countRows(wide), "row", [&](Value row) {
    IRMapping mapping;
    if (counters.size() == 2)
      mapping.map(counters[other], b.resize(row, counters[other].getType()));
    body(mapping, row);
  });
}

/// Computes from `inputs`. If that reads memory, then only under `condition`.
Value Widener::computeWhere(Value condition, ValueRange inputs,
                            IRMapping &mapping,
                            function_ref<Value(IRMapping &)> compute) {
  if (!condition || llvm::all_of(inputs, [&](Value input) {
        return canRecompute(input, nest.getRoot(), nest.getCounters());
      }))
    return compute(mapping);
  auto arm = [](function_ref<Value()> build) {
    return [build](OpBuilder &inner, Location loc) {
      scf::YieldOp::create(inner, loc, build());
    };
  };
  Value result;
  IRMapping scoped = mapping;
  return scf::IfOp::create(b, condition,
                           arm([&] { return result = compute(scoped); }),
                           arm([&] { return b.constant(result.getType(), 0); }))
      .getResult(0);
}

Value Widener::buildCondition(const ContiguousAccess &wide, IRMapping &row) {
  IRMapping mapping = row;
  Value counter = nest.getCounters()[wide.loop];
  mapping.map(counter, b.constant(counter.getType(), 0));
  Value all;
  for (const Condition &condition : wide.conditions) {
    Value holds =
        computeWhere(all, condition.first, mapping, [&](IRMapping &scoped) {
          return recompute(b, condition.first, nest.getRoot(), scoped);
        });
    all = b.both(all, condition.second ? holds : b.negate(holds));
  }
  return all;
}

/// The offset of a row's element number `element`.
Value Widener::buildStart(const ContiguousAccess &wide, int64_t element,
                          Value condition, IRMapping &row) {
  IRMapping mapping = row;
  Value counter = nest.getCounters()[wide.loop];
  mapping.map(counter, b.constant(counter.getType(), element * wide.repeat));
  OperandRange indices = wide.access.getElementIndices();
  return computeWhere(condition, indices, mapping, [&](IRMapping &scoped) {
    return buildOffset(b, wide.access.region,
                       recomputeAll(b, indices, nest.getRoot(), scoped));
  });
}

Value Widener::read(const ContiguousAccess &wide, int64_t vectorWidth,
                    Value offset, Value condition) {
  Operation *op =
      ReadOp::create(b, getVectorType(wide, vectorWidth), wide.access.storage,
                     offset, Value(), /*aligned=*/true);
  return (condition ? guard(op, condition) : op)->getResult(0);
}

void Widener::write(Value vector, Value buffer, Value offset) {
  WriteOp::create(b, vector, buffer, offset, Value(), /*aligned=*/true,
                  /*streaming=*/false);
}

void Widener::moveRow(const ContiguousAccess &load,
                      const ContiguousAccess &store, Value inside,
                      IRMapping &row) {
  int64_t vectorWidth = std::min(load.vectorWidth, store.vectorWidth);
  int64_t bytes = vectorWidth * getElementBytes(store.access.region.getType());
  Value source = load.access.storage;
  Value dest = store.access.storage;
  // The offsets of `cp.async` count elements of the storage, not of a view.
  auto copy = dyn_cast<CopyElementOp>(store.access.op);
  bool isAsync = copy && copy.getAsync() && bytes >= bankBytes &&
                 getElementBytes(dest.getType()) * vectorWidth == bytes &&
                 getElementBytes(source.getType()) * vectorWidth == bytes;
  for (int64_t element = 0; element < nest.getTrips(store.loop);
       element += vectorWidth) {
    Value from = buildStart(load, element, inside, row);
    Value to = buildStart(store, element, {}, row);
    if (isAsync)
      AsyncCopyOp::create(b, source, from, dest, b.resize(to, b.getI32Type()),
                          bytes, inside);
    else
      write(read(load, vectorWidth, from, inside), dest, to);
  }
  requireAligned(load, vectorWidth);
  requireAligned(store, vectorWidth);
}

void Widener::padRow(const ContiguousAccess &store, Value padding,
                     IRMapping &row) {
  IRMapping mapping = row;
  Value counter = nest.getCounters()[store.loop];
  mapping.map(counter, b.constant(counter.getType(), 0));
  Value element = recompute(b, padding, nest.getRoot(), mapping);
  element = b.convert(element, element.getType(),
                      getVectorType(store, store.vectorWidth).getElementType());
  Value vector = b.splat(element, store.vectorWidth);
  for (int64_t start = 0; start < nest.getTrips(store.loop);
       start += store.vectorWidth)
    write(vector, store.access.storage, buildStart(store, start, {}, row));
}

void Widener::forward(const ContiguousAccess &load,
                      const ContiguousAccess &store) {
  auto copy = dyn_cast<CopyElementOp>(store.access.op);
  Value padding = copy ? copy.getPadding() : Value();
  b.setLoc(withoutName(store.access.op->getLoc()));
  b.setInsertionPoint(nest.getRoot());
  forEachRow(store, [&](IRMapping &row, Value) {
    b.when(buildCondition(store, row), [&] {
      Value inside = load.conditions == store.conditions
                         ? Value()
                         : buildCondition(load, row);
      if (!inside || !padding) {
        moveRow(load, store, inside, row);
        return;
      }
      OpBuilder::InsertionGuard guard(b);
      auto branch = scf::IfOp::create(b, inside, /*withElseRegion=*/true);
      b.setInsertionPointToStart(branch.thenBlock());
      moveRow(load, store, {}, row);
      b.setInsertionPointToStart(branch.elseBlock());
      padRow(store, padding, row);
    });
  });
}

/// Takes an access to registers out of the branches that only guarded it.
static void dropGuards(Operation *op) {
  while (auto branch = dyn_cast<scf::IfOp>(op->getParentOp())) {
    bool isGuard =
        op->getNumResults() == 0
            ? !branch.elseBlock()
            : branch.getNumResults() == 1 &&
                  getZeroGuard(branch.getResult(0)) &&
                  branch.thenYield().getOperand(0) == op->getResult(0);
    if (!isGuard || !llvm::all_of(op->getOperands(), [&](Value operand) {
          return isDefinedOutside(operand, branch);
        }))
      return;
    op->moveBefore(branch);
    branch->replaceAllUsesWith(op->getResults());
  }
}

void Widener::stage(const ContiguousAccess &wide) {
  const Access &access = wide.access;
  int64_t length = nest.getTrips(wide.loop) / wide.repeat;
  int64_t rows = nest.countRows(wide);
  b.setLoc(withoutName(access.op->getLoc()));
  b.setInsertionPoint(nest.getRoot());
  Value registers = b.alloc(
      rows * length, getElementTypeOrSelf(access.region), Scope::Local,
      describe(access.storage, "tile") + (access.writes ? "_out" : "_in"));
  if (access.writes)
    b.setInsertionPointAfter(nest.getRoot());
  forEachRow(wide, [&](IRMapping &row, Value number) {
    Value condition = buildCondition(wide, row);
    b.when(access.writes ? condition : Value(), [&] {
      for (int64_t element = 0; element < length; element += wide.vectorWidth) {
        Value place = b.add(b.mul(number, b.number(length)), b.number(element));
        Value offset =
            buildStart(wide, element, access.writes ? Value() : condition, row);
        if (!access.writes) {
          write(read(wide, wide.vectorWidth, offset, condition), registers,
                place);
          continue;
        }
        Value vector =
            ReadOp::create(b, getVectorType(wide, wide.vectorWidth), registers,
                           place, Value(), /*aligned=*/true);
        if (access.isAtomic())
          UpdateOp::create(b, Combiner::Add, vector, access.storage, offset,
                           MemoryOrder::Relaxed, /*isUnsigned=*/false);
        else
          write(vector, access.storage, offset);
      }
    });
  });
  requireAligned(wide, wide.vectorWidth);

  SmallVector<Value> counters = nest.getCounters();
  b.setInsertionPointToStart(scf::ForOp(nest.getLoops().back()).getBody());
  Value place = b.div(counters[wide.loop], b.number(wide.repeat));
  if (rows != 1)
    place = b.add(b.mul(counters[1 - wide.loop], b.number(length)), place);
  access.getElement().getBufferMutable().set(registers);
  access.getElement().getIndicesMutable().assign(place);
}

static const ContiguousAccess *find(ArrayRef<ContiguousAccess> contiguous,
                                    Operation *op, bool writes) {
  const ContiguousAccess *found =
      llvm::find_if(contiguous, [&](const ContiguousAccess &wide) {
        return wide.access.op == op && wide.access.writes == writes;
      });
  return found == contiguous.end() ? nullptr : found;
}

/// Whether the vectors of `load` can be written by `store` as they are. That
/// moves the write before the nest, so no other access in it may touch its
/// buffer.
static bool canForward(const VectorLoop &nest, const ContiguousAccess *load,
                       const ContiguousAccess *store) {
  if (!load || !store || load->loop != store->loop || load->repeat != 1)
    return false;
  Operation *op = store->access.op;
  SmallVector<Access> others = getAccesses(nest.getRoot());
  llvm::erase_if(others, [&](const Access &other) {
    return other.op == op ||
           (other.writes && insideMutuallyExclusiveRegions(other.op, op));
  });
  return !mayConflict(store->access, others);
}

bool tile::canCopyVectors(const VectorLoop &nest, CopyElementOp copy,
                          ArrayRef<ContiguousAccess> contiguous) {
  const ContiguousAccess *load = find(contiguous, copy, /*writes=*/false);
  if (!canForward(nest, load, find(contiguous, copy, /*writes=*/true)))
    return false;
  // The padding may depend on an edge. The question is then asked again, of the
  // version of the nest in which that edge is constant.
  return !copy.getPadding() || !load->edges.empty() ||
         nest.isInvariant(copy.getPadding());
}

/// The op that gives `write`, and nothing else, its value: a copy gives its
/// own. A guard in between may give zero instead.
static Operation *getSource(Operation *write) {
  auto store = dyn_cast<StoreOp>(write);
  if (!store)
    return write;
  Value value = store.getValue();
  while (scf::IfOp branch =
             value.hasOneUse() ? getZeroGuard(value) : scf::IfOp())
    value = branch.thenYield().getOperand(0);
  return value.hasOneUse() ? value.getDefiningOp() : nullptr;
}

/// A staged atomic only leaves its operand in registers. Other ops stay.
static Operation *storeInstead(Operation *op) {
  auto atomic = dyn_cast<AccumulateOp>(op);
  if (!atomic)
    return op;
  KernelBuilder(op).store(atomic.getValue(), atomic.getBuffer(),
                          atomic.getIndices());
  Operation *store = op->getPrevNode();
  op->erase();
  return store;
}

void Widener::widen(ArrayRef<ContiguousAccess> contiguous) {
  SmallPtrSet<const ContiguousAccess *, 4> forwarded;
  SmallVector<std::pair<const ContiguousAccess *, const ContiguousAccess *>>
      copies;
  for (const ContiguousAccess &wide : contiguous)
    if (const ContiguousAccess *load =
            find(contiguous, getSource(wide.access.op), /*writes=*/false);
        wide.access.writes && canForward(nest, load, &wide)) {
      copies.emplace_back(load, &wide);
      forwarded.insert_range(ArrayRef({load, &wide}));
    }
  for (auto [load, store] : copies)
    forward(*load, *store);
  // Backwards: writes go directly after the nest and so keep their order, and
  // an index is rebuilt before the load in it is staged.
  for (const ContiguousAccess &wide : llvm::reverse(contiguous))
    if (!forwarded.contains(&wide))
      stage(wide);
  for (const ContiguousAccess &wide : contiguous) {
    if (!forwarded.contains(&wide))
      dropGuards(storeInstead(wide.access.op));
    else if (wide.access.writes)
      wide.access.op->erase();
  }
  for (scf::ForOp loop : nest.getLoops())
    loop->setAttr(attr::unroll, b.getUnitAttr());
}

void tile::emitWideAccesses(VectorLoop &nest,
                            ArrayRef<ContiguousAccess> contiguous) {
  Widener(nest).widen(contiguous);
}
