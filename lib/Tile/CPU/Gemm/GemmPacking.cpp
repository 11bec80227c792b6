//===- GemmPacking.cpp - Lay out the operands of a GEMM -------------------===//
//
// Packing is written as ordinary parallel loops, so that it fuses with the copy
// that filled the tile, and the tile itself then disappears.
//
//===----------------------------------------------------------------------===//

#include "Gemm/Gemm.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

StoreOp tile::findWholeStore(Value tile, Operation *user) {
  auto type = dyn_cast<MemRefType>(tile.getType());
  for (Operation *op = user->getPrevNode(); op && type;
       op = op->getPrevNode()) {
    SmallVector<Access> uses = getAccesses(op);
    // A write through an address may change the tensor that the tile came from.
    if (llvm::any_of(uses, [](const Access &use) {
          return use.writes && use.storage.getDefiningOp<TensorAtOp>();
        }))
      break;
    llvm::erase_if(uses, [&](const Access &use) {
      return use.storage != getStorage(tile);
    });
    if (uses.empty())
      continue;
    auto loop = dyn_cast<ParallelOp>(op);
    auto store = dyn_cast<StoreOp>(uses[0].op);
    if (uses.size() == 1 && loop && store && store->getParentOp() == loop &&
        store.getBuffer() == tile &&
        loop.getStaticExtents() == type.getShape() &&
        llvm::equal(store.getIndices(), loop.getCoordinates()))
      return store;
    break;
  }
  return {};
}

static bool isWrittenIn(Value buffer, Operation *scope) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<SliceOp, ViewOp>(user))
      return isWrittenIn(user->getResult(0), scope);
    return hasEffect<MemoryEffects::Write>(user, buffer) &&
           scope->isAncestor(user);
  });
}

/// Follows uses, since a walk of the kernel for each GEMM would be
/// quadratic.
static bool mayBeWritten(Value tensor, KernelOp kernel) {
  return isWrittenIn(tensor, kernel) ||
         llvm::any_of(kernel->getBlock()->getArguments(), [&](Value other) {
           return isa<MemRefType>(other.getType()) && mayAlias(tensor, other) &&
                  isWrittenIn(other, kernel);
         });
}

/// Loads `matrix[i, j]`. If the tile was just copied from inside a tensor that
/// nothing writes, it loads from the tensor instead.
static WordLoader getLoader(Value matrix, Operation *user) {
  StoreOp store = findWholeStore(matrix, user);
  auto load = store ? store.getValue().getDefiningOp<LoadOp>() : LoadOp();
  Operation *copy = store ? store->getParentOp() : nullptr;
  auto isSafe = [&] {
    IndexAnalysis analysis;
    auto type = load.getBuffer().getType();
    return getScope(type) == Scope::Global && type.isLastDimUnitStride() &&
           load->getParentOp() == copy &&
           !mayBeWritten(getStorage(load.getBuffer()),
                         user->getParentOfType<KernelOp>()) &&
           llvm::all_of(load.getIndices(),
                        [&](Value i) { return canRecompute(i, copy); }) &&
           Lanes(cast<ParallelOp>(copy).getCoordinates()[1], Lanes::unaligned)
                   .getPattern(load) == LanePattern::Contiguous &&
           buildBoundsChecks(analysis, load).empty();
  };
  if (!load || !isSafe())
    return [matrix](KernelBuilder &b, Value i, Value j) {
      auto [buffer, indices] = locate(b, matrix, {i, j});
      return b.load(buffer, indices);
    };
  return [load, copy](KernelBuilder &b, Value i, Value j) mutable -> Value {
    IRMapping at;
    at.map(copy->getRegion(0).getArguments(), ValueRange{i, j});
    return LoadOp::create(b, load.getBuffer(),
                          recomputeAll(b, load.getIndices(), copy, at),
                          /*inBounds=*/true);
  };
}

/// The op before which to pack `matrix`: outside the loops that leave it alone.
static Operation *getPackingPoint(Value matrix, Operation *user) {
  Value storage = getStorage(matrix);
  while (isa<scf::ForOp>(user->getParentOp()) &&
         isDefinedOutside(matrix, user->getParentOp()) &&
         !isWrittenIn(storage, user->getParentOp()))
    user = user->getParentOp();
  return user;
}

namespace {

/// One operand, seen as `length` lines of K elements.
class OperandPacker {
public:
  OperandPacker(GemmOp op, const GemmPlan &plan, Value matrix, bool isLineMajor,
                int64_t length)
      : b(op), plan(plan), matrix(matrix), isLineMajor(isLineMajor),
        length(length), point(getPackingPoint(matrix, op)),
        loader(getLoader(matrix, point)) {
    b.setInsertionPoint(point);
  }

  /// Element `k` of a line, as it is multiplied; zero past K.
  Value loadElement(Value line, Value k);
  /// Gives each line's words side by side.
  WordLoader getWords(bool isBiased);
  Value alloc(ArrayRef<int64_t> shape, Type element, StringRef suffix) {
    return b.alloc(shape, element, Scope::Shared,
                   getName(getStorage(matrix)) + suffix);
  }

  KernelBuilder b;

private:
  const GemmPlan &plan;
  Value matrix;
  bool isLineMajor;
  int64_t length;
  Operation *point;
  WordLoader loader;
};

} // namespace

Value OperandPacker::loadElement(Value line, Value k) {
  bool isPadded = plan.k % plan.group != 0;
  Value at = isPadded ? b.min(k, b.number(plan.k - 1)) : k;
  Value value =
      b.convert(isLineMajor ? loader(b, line, at) : loader(b, at, line),
                getElementTypeOrSelf(matrix), plan.element);
  return isPadded ? b.select(b.less(k, b.number(plan.k)), value,
                             b.constant(value.getType(), 0))
                  : value;
}

WordLoader OperandPacker::getWords(bool isBiased) {
  if (plan.group == 1 && getValueType(matrix.getType()) == plan.word) {
    if (isLineMajor)
      return loader;
    return [load = loader](KernelBuilder &b, Value line, Value k) {
      return load(b, k, line);
    };
  }

  // A word of one element may keep its orientation, since it is read one at a
  // time.
  bool isFlipped = !isLineMajor && plan.group == 1;
  SmallVector<int64_t> shape{length, plan.getKWords() * plan.group};
  if (isFlipped)
    std::swap(shape[0], shape[1]);
  Value tile = alloc(shape, plan.element, "_wide");
  b.parallel({b.number(shape[0]), b.number(shape[1])}, [&](ValueRange at) {
    Value value = loadElement(at[isFlipped], at[!isFlipped]);
    b.store(isBiased
                ? b.binary<arith::XOrIOp>(value, b.constant(plan.element, -128))
                : value,
            tile, at);
  });
  if (plan.group != 1)
    tile = ViewOp::create(
        b, getTileType({length, plan.getKWords()}, plan.word, Scope::Shared),
        tile, ValueRange());
  return [tile, isFlipped](KernelBuilder &b, Value line, Value k) {
    return isFlipped ? b.load(tile, {k, line}) : b.load(tile, {line, k});
  };
}

WordLoader tile::packLeft(GemmOp op, const GemmPlan &plan) {
  return OperandPacker(op, plan, op.getA(), !op.getTransposeA(), plan.m)
      .getWords(plan.isBiased);
}

Value tile::packRight(GemmOp op, const GemmPlan &plan) {
  OperandPacker operand(op, plan, op.getB(), op.getTransposeB(), plan.n);
  KernelBuilder &b = operand.b;
  int64_t width = plan.getPanelWidth();
  OpFoldResult kWords = b.number(plan.getKWords());
  Value panels = operand.alloc({plan.getPanelCount(), plan.getKWords(), width},
                               plan.word, "_panels");
  auto place = [&](Value word, Value k, Value column) {
    b.store(
        word, panels,
        {b.div(column, b.number(width)), k, b.rem(column, b.number(width))});
  };

  // Lanes past N are never stored, but stale bits there could be slow to
  // multiply.
  if (int64_t spare = -plan.n & (plan.lanes - 1))
    b.parallel({kWords, b.number(spare)}, [&](ValueRange at) {
      place(b.constant(plan.word, 0), at[0], b.add(at[1], b.number(plan.n)));
    });

  if (op.getTransposeB()) {
    WordLoader load = operand.getWords(/*isBiased=*/false);
    b.parallel({b.number(plan.n), kWords}, [&](ValueRange at) {
      place(load(b, at[0], at[1]), at[1], at[0]);
    });
    return panels;
  }
  b.parallel({kWords, b.number(plan.n)}, [&](ValueRange at) {
    if (plan.group == 1)
      return place(operand.loadElement(at[1], at[0]), at[0], at[1]);
    auto bits = static_cast<unsigned>(32 / plan.group);
    Value word = b.i32(0);
    for (int64_t part = 0; part < plan.group; ++part) {
      Value value = operand.loadElement(
          at[1], b.add(b.mul(at[0], b.number(plan.group)), b.number(part)));
      value = b.createOrFold<arith::BitcastOp>(b.getIntegerType(bits), value);
      value = arith::ExtUIOp::create(b, plan.word, value);
      word =
          b.either(word, b.binary<arith::ShLIOp>(value, b.number(part * bits)));
    }
    place(word, at[0], at[1]);
  });
  return panels;
}
