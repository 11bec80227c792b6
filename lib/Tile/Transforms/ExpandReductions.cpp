//===- ExpandReductions.cpp - Write reductions and scans as loops ---------===//
//
// Before:                              After:
//   tile.reduce max %x to %peak dim(1)   tile.parallel (%i)  peak[i] = -inf
//                                        tile.parallel (%i, %j)
//                                          tile.accumulate max x[i, j],
//                                          %peak[i]
//
// A scan becomes a serial loop for each line. Both combine in the type that
// `getAccumulatorType` gives, and cast each result once.
//
//===----------------------------------------------------------------------===//

#include "Expander.h"
#include "Tile/Utils/Accumulators.h"

using namespace mlir;
using namespace mlir::tile;

/// The type of a reduction's terms. The magnitude of an integer is unsigned.
static Type getTermType(ReduceOp op) {
  Type element = getElementTypeOrSelf(op.getSource());
  if (!op.getAbs() || !element.isSignlessInteger() || element.isInteger(1))
    return element;
  return IntegerType::get(op.getContext(), element.getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

Value Expander::loadTerm(ReduceOp op, Value source, ValueRange at, Type as) {
  Type element = getElementTypeOrSelf(source);
  if (!op.getAbs() || (isa<IntegerType>(element) && element == getTermType(op)))
    return load(source, at, as);
  if (isa<IntegerType>(element))
    return b.convert(math::AbsIOp::create(b, load(source, at, element)),
                     getTermType(op), as);
  // Only a cast between floats treats both signs alike.
  Type real = isa<FloatType>(as) ? as : element;
  return b.convert(math::AbsFOp::create(b, load(source, at, real)), real, as);
}

Value Expander::buildIdentity(ReduceOp op, Type element) {
  return op.getAbs() && op.getCombiner() == Combiner::Max
             ? b.constant(getValueType(element), 0)
             : b.identity(op.getCombiner(), element);
}

/// The indices of the result that the source's element `at` goes to.
static SmallVector<Value> getKeptIndices(KernelBuilder &b, ReduceOp op,
                                         ValueRange at) {
  SmallVector<Value> kept(at);
  if (op.getDest().getType().getRank() == op.getSource().getType().getRank())
    kept[op.getDim()] = b.i32(0);
  else
    kept.erase(kept.begin() + op.getDim());
  return kept;
}

/// A loop for each result, where no tile can hold all of them as `element`.
void Expander::reduceSerially(ReduceOp op, Value source, Type element) {
  SmallVector<OpFoldResult> lines = getSizes(source);
  OpFoldResult length = std::exchange(lines[op.getDim()], b.number(1));
  forEach(lines, [&](ValueRange line) {
    SmallVector<Value> kept = getKeptIndices(b, op, line);
    Value total = b.alloc({}, element, Scope::Local, "total");
    b.store(op.getAccumulate() ? load(op.getDest(), kept, element)
                               : buildIdentity(op, element),
            total);
    b.loop(b.number(0), length, "step", [&](Value step) {
      SmallVector<Value> at(line);
      at[op.getDim()] = step;
      Value sofar = b.load(total);
      b.store(b.combine(op.getCombiner(), element, sofar,
                        loadTerm(op, source, at, element)),
              total);
    });
    access<StoreOp>(
        op.getDest(), kept,
        b.convert(b.load(total), element, getElementTypeOrSelf(op.getDest())));
  });
}

void Expander::expand(ReduceOp op) {
  Value source = op.getSource();
  Value dest = op.getDest();
  Type element = getElementTypeOrSelf(dest);
  // Where the result's type holds the elements, their magnitudes stay in it.
  if (Type own = getElementTypeOrSelf(source);
      getAccumulatorType(op.getCombiner(), own, element) != element)
    element = getAccumulatorType(op.getCombiner(), getTermType(op), element);
  bool isWider = element != getElementTypeOrSelf(dest);
  bool isStatic = op.getDest().getType().hasStaticShape();
  bool isSerial = isWider && (!isStatic || op->getParentOfType<ParallelOp>());
  if (isStatic && !isSerial &&
      (isWider || getScope(dest) == Scope::Global ||
       getStorage(source) == getStorage(dest))) {
    dest = allocLike(dest, element);
    if (op.getAccumulate())
      copy(op.getDest(), dest);
  }
  if (getStorage(source) == getStorage(dest))
    source = copyAside(source);
  if (isSerial)
    return reduceSerially(op, source, element);
  if (!op.getAccumulate())
    fill(dest, buildIdentity(op, element));

  forEach(getSizes(source), [&](ValueRange at) {
    Value value = loadTerm(op, source, at, element);
    access<AccumulateOp>(dest, getKeptIndices(b, op, at), op.getCombiner(),
                         value);
  });
  if (dest != op.getDest())
    copy(dest, op.getDest());
}

void Expander::expand(ScanOp op) {
  Value source = detach(op.getSource(), op.getDest());
  Type result = getElementTypeOrSelf(op.getDest());
  Type element = getAccumulatorType(op.getCombiner(),
                                    getElementTypeOrSelf(source), result);
  SmallVector<OpFoldResult> others = getSizes(source);
  OpFoldResult length = others[op.getDim()];
  others.erase(others.begin() + op.getDim());

  forEach(others, [&](ValueRange line) {
    Value running = b.alloc({}, element, Scope::Local, "running");
    b.store(b.identity(op.getCombiner(), element), running);
    b.loop(b.number(0), length, "step", [&](Value step) {
      SmallVector<Value> at(line);
      at.insert(at.begin() + op.getDim(),
                op.getReverse() ? b.sub(b.sub(length, b.number(1)), step)
                                : step);
      Value sofar = b.load(running);
      Value value = b.combine(op.getCombiner(), element, sofar,
                              load(source, at, element));
      b.store(value, running);
      access<StoreOp>(op.getDest(), at, b.convert(value, element, result));
    });
  });
}
