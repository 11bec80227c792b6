//===- Vectorize.cpp - Turn loops over lanes into vector code -------------===//
//
// Before:
//   tile.parallel (%lane) in (8) {
//     %x = tile.load %X[%first + %lane]
//     scf.if %x > 0 { tile.store %x, %Y[%first + %lane] }
//   }
// After:
//   %x = tile_machine.read %X[%first] -> vector<8xf32>
//   tile_machine.write %x, %Y[%first] mask(%x > 0)
//
// A value with a stride is kept as its first lane. Masked code that touches
// memory runs only if some lane is set, so its scalar accesses need no mask.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Vectorize/LaneCost.h"
#include "Vectorize/LaneWindows.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile {
#define GEN_PASS_DEF_VECTORIZE
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

class Vectorizer {
public:
  Vectorizer(ParallelOp loop, const Lanes &lanes)
      : loop(loop), width(loop.getStaticExtents()[0]), lanes(lanes), b(loop) {}

  void run() {
    Value lane = loop.getCoordinates()[0];
    scalars.map(lane, b.constant(lane.getType(), 0));
    widen(loop.getBody());
    loop.erase();
  }

private:
  /// Returns what the block yields, as vectors where `results` vary.
  SmallVector<Value> widen(Block *block, ValueRange results = {});
  void widen(Operation *op);
  void widenElementwise(Operation *op);
  void widenAlloc(AllocOp op);
  void widenAccess(AccessOpInterface op);
  void widenNearby(AccessOpInterface op, const LaneWindows &windows);
  void widenPrefetch(PrefetchOp op);
  void widenFor(scf::ForOp op);
  void widenUniformIf(scf::IfOp op);
  void widenVaryingIf(scf::IfOp op);
  SmallVector<Value> widenMasked(Block *block, Value condition,
                                 ValueRange results);

  Value getOffset(AccessOpInterface op, LanePattern pattern);
  void write(AccessOpInterface op, Value value, Value offset);
  Value reduceLanes(AccumulateOp op, Value vector);

  Value getScalar(Value value) { return scalars.lookupOrDefault(value); }
  Value getVector(Value value);
  Value getFirstLane(Value index);
  Value getLaneNumbers(Type type, int64_t stride);
  Type getType(Value value) {
    return lanes.isUniform(value) ? value.getType()
                                  : VectorType::get(width, value.getType());
  }
  void setResults(ValueRange old, ValueRange values) {
    for (auto [from, to] : llvm::zip(old, values))
      (isa<VectorType>(to.getType()) ? vectors : scalars).map(from, to);
  }

  ParallelOp loop;
  int64_t width;
  const Lanes &lanes;
  KernelBuilder b;
  IRMapping scalars;
  IRMapping vectors;
  /// The lanes that are running, or null for all.
  Value mask;
};

} // namespace

Value Vectorizer::getLaneNumbers(Type type, int64_t stride) {
  SmallVector<APInt> numbers;
  for (int64_t lane = 0; lane < width; ++lane)
    numbers.emplace_back(type.getIntOrFloatBitWidth(), lane * stride, true,
                         true);
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(width, type), numbers));
}

Value Vectorizer::getVector(Value value) {
  if (Value vector = vectors.lookupOrNull(value))
    return vector;
  Value first = b.splat(getScalar(value), width);
  int64_t stride = *lanes.getStride(value);
  return stride == 0 ? first
                     : b.add(first, getLaneNumbers(value.getType(), stride));
}

/// `index` is arithmetic on values that have strides.
Value Vectorizer::getFirstLane(Value index) {
  if (lanes.getStride(index))
    return getScalar(index);
  Operation *op = index.getDefiningOp();
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, getFirstLane(operand));
  return b.clone(*op, operands)->getResult(0);
}

SmallVector<Value> Vectorizer::widen(Block *block, ValueRange results) {
  for (Operation &op : *block)
    if (!isa<scf::YieldOp>(op))
      widen(&op);
  SmallVector<Value> yielded;
  for (auto [position, result] : llvm::enumerate(results)) {
    Value value = block->getTerminator()->getOperand(position);
    yielded.push_back(lanes.isUniform(result) ? getScalar(value)
                                              : getVector(value));
  }
  return yielded;
}

void Vectorizer::widen(Operation *op) {
  b.setLoc(withoutName(op->getLoc()));
  if (auto alloc = dyn_cast<AllocOp>(op))
    widenAlloc(alloc);
  else if (auto access = dyn_cast<AccessOpInterface>(op))
    widenAccess(access);
  else if (isa<PrefetchOp>(op))
    widenPrefetch(cast<PrefetchOp>(op));
  else if (auto serial = dyn_cast<scf::ForOp>(op))
    widenFor(serial);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    lanes.isUniform(branch.getCondition()) ? widenUniformIf(branch)
                                           : widenVaryingIf(branch);
  else
    widenElementwise(op);
}

void Vectorizer::widenElementwise(Operation *op) {
  if (llvm::all_of(op->getResults(),
                   [&](Value result) { return lanes.getStride(result); })) {
    b.clone(*op, scalars);
    return;
  }
  OperationState state(op->getLoc(), op->getName());
  for (Value operand : op->getOperands())
    state.addOperands(getVector(operand));
  for (Value result : op->getResults())
    state.addTypes(getType(result));
  state.addAttributes(op->getAttrs());
  setResults(op->getResults(), b.create(state)->getResults());
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void Vectorizer::widenAlloc(AllocOp op) {
  SmallVector<int64_t> shape(op.getType().getShape());
  shape.push_back(width);
  scalars.map(op.getResult(),
              AllocOp::create(b, op.getLoc(),
                              cast<MemRefType>(op.getType().clone(shape))));
}

/// The first lane's line stands for them all.
void Vectorizer::widenPrefetch(PrefetchOp op) {
  Value offset = vectors.lookupOrNull(op.getOffset());
  if (!offset)
    b.clone(*op, scalars);
  else
    PrefetchOp::create(b, op.getBuffer(),
                       vector::ExtractOp::create(b, offset, 0),
                       op.getLocality());
}

Value Vectorizer::getOffset(AccessOpInterface op, LanePattern pattern) {
  bool isScattered = pattern == LanePattern::Scattered;
  SmallVector<Value> indices;
  for (Value index : op.getIndices())
    indices.push_back(isScattered && !lanes.isUniform(index)
                          ? getVector(index)
                          : getScalar(index));
  if (lanes.isPrivate(op.getBuffer()))
    indices.push_back(isScattered ? getLaneNumbers(b.getI32Type(), 1)
                                  : b.i32(0));
  return buildOffset(b, getScalar(op.getBuffer()), indices);
}

void Vectorizer::write(AccessOpInterface op, Value value, Value offset) {
  Value buffer = getScalar(op.getBuffer());
  // A blend, unlike a masked write, lets a private tile live in registers.
  if (mask && lanes.isPrivate(op.getBuffer()) &&
      lanes.getPattern(op) == LanePattern::Contiguous)
    return buildWrite(
        b, b.select(mask, value, buildRead(b, buffer, offset, width)), buffer,
        offset);
  buildWrite(b, value, buffer, offset, mask);
}

Value Vectorizer::reduceLanes(AccumulateOp op, Value vector) {
  Type element = op.getBuffer().getType().getElementType();
  if (mask)
    vector = b.select(mask, vector,
                      b.splat(b.identity(op.getCombiner(), element), width));
  for (int64_t distance = width / 2; distance > 0; distance /= 2) {
    SmallVector<int64_t> partners;
    for (int64_t lane = 0; lane < width; ++lane)
      partners.push_back(lane ^ distance);
    vector = b.combine(op.getCombiner(), element, vector,
                       vector::ShuffleOp::create(b, vector, vector, partners));
  }
  return vector::ExtractOp::create(b, vector, 0);
}

/// Under a mask, the windows serve only where every lane is set.
void Vectorizer::widenNearby(AccessOpInterface op, const LaneWindows &windows) {
  Value buffer = getScalar(op.getBuffer());
  auto store = dyn_cast<StoreOp>(*op);
  Value stored = store ? getVector(store.getValue()) : Value();
  auto emit = [&](bool isWhole) -> SmallVector<Value> {
    Value offset =
        isWhole ? buildOffset(b, buffer,
                              llvm::map_to_vector(
                                  op.getIndices(),
                                  [&](Value i) { return getFirstLane(i); }))
                : getOffset(op, LanePattern::Scattered);
    if (!store)
      return {isWhole ? windows.read(b, buffer, offset)
                      : buildRead(b, buffer, offset, width, mask)};
    if (isWhole)
      windows.write(b, stored, buffer, offset);
    else
      buildWrite(b, stored, buffer, offset, mask);
    return {};
  };
  if (!mask)
    return setResults(op->getResults(), emit(true));

  Value isPartial =
      vector::ReductionOp::create(b, vector::CombiningKind::OR, b.negate(mask));
  auto branch = scf::IfOp::create(
      b,
      llvm::map_to_vector(op->getResults(),
                          [&](Value v) { return getType(v); }),
      isPartial, true, true);
  OpBuilder::InsertionGuard guard(b);
  for (Block *arm : {branch.thenBlock(), branch.elseBlock()}) {
    b.setInsertionPointToStart(arm);
    scf::YieldOp::create(b, emit(arm == branch.elseBlock()));
  }
  setResults(op->getResults(), branch.getResults());
}

void Vectorizer::widenAccess(AccessOpInterface op) {
  LanePattern pattern = lanes.getPattern(op);
  auto store = dyn_cast<StoreOp>(*op);
  auto update = dyn_cast<AccumulateOp>(*op);
  if (pattern == LanePattern::Uniform &&
      (!store || lanes.isUniform(store.getValue()))) {
    Value total =
        update ? reduceLanes(update, getVector(update.getValue())) : Value();
    Operation *scalar = b.cloneWithoutRegions(*op);
    scalar->setOperands(llvm::map_to_vector(
        op->getOperands(), [&](Value v) { return getScalar(v); }));
    if (update)
      cast<AccumulateOp>(scalar).getValueMutable().assign(total);
    setResults(op->getResults(), scalar->getResults());
    return;
  }

  if (pattern == LanePattern::Scattered)
    if (std::optional<LaneWindows> windows =
            LaneWindows::find(op, lanes, loop.getCoordinates()[0], width))
      return widenNearby(op, *windows);

  Value buffer = getScalar(op.getBuffer());
  Value offset = getOffset(op, pattern);
  if (pattern == LanePattern::Uniform)
    offset = b.splat(offset, width);
  if (store)
    return write(op, getVector(store.getValue()), offset);

  bool isAlwaysSafe =
      lanes.isPrivate(op.getBuffer()) && pattern == LanePattern::Contiguous;
  b.setLoc(op.getLoc());
  Value old =
      buildRead(b, buffer, offset, width, isAlwaysSafe ? Value() : mask);
  if (!update)
    return vectors.map(op->getResult(0), old);
  write(op,
        b.combine(update.getCombiner(),
                  update.getBuffer().getType().getElementType(), old,
                  getVector(update.getValue())),
        offset);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Vectorizer::widenFor(scf::ForOp op) {
  auto wide = scf::ForOp::create(
      b, getScalar(op.getLowerBound()), getScalar(op.getUpperBound()),
      getScalar(op.getStep()),
      llvm::map_to_vector(op.getInitArgs(),
                          [&](Value v) { return getVector(v); }),
      [](OpBuilder &, Location, Value, ValueRange) {});
  wide->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  wide.getInductionVar().setLoc(op.getInductionVar().getLoc());
  setResults(op.getBody()->getArguments(), wide.getBody()->getArguments());
  setResults(op.getResults(), wide.getResults());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(wide.getBody());
  scf::YieldOp::create(b, widen(op.getBody(), op.getResults()));
}

void Vectorizer::widenUniformIf(scf::IfOp op) {
  auto wide = scf::IfOp::create(
      b, op.getLoc(),
      llvm::map_to_vector(op.getResults(), [&](Value v) { return getType(v); }),
      getScalar(op.getCondition()), true, op.elseBlock() != nullptr);
  OpBuilder::InsertionGuard guard(b);
  for (auto [from, to] : llvm::zip(op->getRegions(), wide->getRegions())) {
    if (from.empty())
      continue;
    b.setInsertionPointToStart(&to.front());
    scf::YieldOp::create(b, widen(&from.front(), op.getResults()));
  }
  setResults(op.getResults(), wide.getResults());
}

SmallVector<Value> Vectorizer::widenMasked(Block *block, Value condition,
                                           ValueRange results) {
  llvm::SaveAndRestore running(mask, b.both(mask, condition));
  bool needsALane = llvm::any_of(*block, [&](Operation &op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    return isa<scf::ForOp, scf::IfOp>(op) ||
           (access && (lanes.getPattern(access) != LanePattern::Contiguous ||
                       lanes.isPrivate(access.getBuffer()) ||
                       getElementBytes(access.getBuffer().getType()) < 4));
  });
  if (!needsALane && estimateCost(block) < 16)
    return widen(block, results);

  SmallVector<Type> types =
      llvm::map_to_vector(results, [&](Value v) { return getType(v); });
  Value isAny = vector::ReductionOp::create(b, vector::CombiningKind::OR, mask);
  auto branch = scf::IfOp::create(b, types, isAny, true, !types.empty());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, widen(block, results));
  if (!types.empty()) {
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, llvm::map_to_vector(types, [&](Type t) {
                           return b.constant(t, 0);
                         }));
  }
  return branch.getResults();
}

void Vectorizer::widenVaryingIf(scf::IfOp op) {
  Value condition = getVector(op.getCondition());
  SmallVector<Value> taken =
      widenMasked(op.thenBlock(), condition, op.getResults());
  if (!op.elseBlock())
    return;
  SmallVector<Value> others =
      widenMasked(op.elseBlock(), b.negate(condition), op.getResults());
  b.setLoc(op.getLoc());
  for (auto [result, lhs, rhs] : llvm::zip(op.getResults(), taken, others))
    vectors.map(result, b.select(condition, lhs, rhs));
}

namespace {

struct VectorizePass : tile::impl::VectorizeBase<VectorizePass> {
  void runOnOperation() override {
    if (failed(requireChecked(getOperation())))
      return signalPassFailure();
    for (ParallelOp loop : collect<ParallelOp>(getOperation())) {
      ArrayRef<int64_t> extents = loop.getStaticExtents();
      if (extents.size() != 1 || extents[0] < 2 || extents[0] > 64 ||
          !llvm::isPowerOf2_64(extents[0]) || contains(loop, [](Operation *op) {
            auto access = dyn_cast<AccessOpInterface>(op);
            return access && (isa_and_present<SwizzleAttr>(
                                  cast<MemRefType>(access.getBuffer().getType())
                                      .getMemorySpace()) ||
                              (!access.getInBounds() &&
                               getScope(access.getBuffer()) == Scope::Global));
          })) {
        serialize(loop);
        continue;
      }
      Lanes lanes(loop.getCoordinates()[0], extents[0]);
      if (canVectorize(loop, lanes))
        Vectorizer(loop, lanes).run();
      else
        serialize(loop);
    }
  }
};

} // namespace
