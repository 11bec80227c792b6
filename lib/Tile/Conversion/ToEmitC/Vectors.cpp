//===- Vectors.cpp - Ops that move lanes ----------------------------------===//

#include "Emitter.h"
#include "Tile/Machine/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

Value Emitter::splat(Value emitted, CType type) {
  Value result = call(helper::splat(p, type), type, emitted);
  splats[result] = emitted;
  return result;
}

Value Emitter::getLane(OpFoldResult position) {
  if (auto lane = dyn_cast<Value>(position))
    return get(lane);
  return emitConstant(llvm::cast<Attribute>(position), CType::integer(32));
}

/// Picks `lanes` from `pieces`, which are alike and no wider than a register.
/// A lane of -1 may hold anything.
Value Emitter::shuffle(ArrayRef<Value> pieces, ArrayRef<int64_t> lanes,
                       CType type) {
  if (p.isWide(type)) {
    Value low =
        shuffle(pieces, lanes.take_front(type.lanes / 2), type.halved());
    Value high =
        shuffle(pieces, lanes.take_back(type.lanes / 2), type.halved());
    return braces("(" + p.spell(type) + ")", p.getType(type), {low, high});
  }

  // One shuffle reads two pieces. Each further one is merged into the result.
  int64_t width = typeOf(pieces.front()).lanes;
  SmallVector<int64_t> sources;
  for (int64_t lane : lanes)
    if (lane >= 0 && !llvm::is_contained(sources, lane / width))
      sources.push_back(lane / width);
  sources.resize(std::max<size_t>(sources.size(), 2),
                 sources.empty() ? 0 : sources.front());
  Value result = pieces[sources.front()];
  SmallVector<int64_t> picks;
  for (int64_t lane : lanes)
    picks.push_back(lane >= 0 && lane / width == sources[0] ? lane % width
                                                            : -1);

  for (int64_t source : llvm::drop_begin(sources)) {
    for (auto [pick, lane] : llvm::zip_equal(picks, lanes))
      if (pick < 0 && lane >= 0 && lane / width == source)
        pick = width + (lane % width);
    if (width == type.lanes && llvm::equal(picks, llvm::seq(width)))
      return result;
    SmallVector<Value> operands{result, pieces[source]};
    CType step = source == sources.back() ? type : type.withLanes(width);
    for (unsigned i = 0; i < step.lanes; ++i)
      operands.push_back(
          emitInteger(i < picks.size() ? picks[i] : -1, CType::integer(32)));
    result = call("__builtin_shufflevector", step, operands);
    for (auto [i, pick] : llvm::enumerate(picks))
      pick = pick < 0 ? -1 : static_cast<int64_t>(i);
  }
  return result;
}

Value Emitter::emitShuffle(vector::ShuffleOp op) {
  CType type = getCommonType(op.getV1())
                   .withLanes(op.getResultVectorType().getNumElements());
  auto getLanes = [](Value vector) {
    return llvm::cast<VectorType>(vector.getType()).getNumElements();
  };
  int64_t width =
      std::min<int64_t>(std::max(getLanes(op.getV1()), getLanes(op.getV2())),
                        p.getRegisterBytes() * 8 / type.bits);

  // Cut or pad both operands into pieces of that width.
  SmallVector<Value> pieces;
  auto addPieces = [&](auto &self, Value vector) -> void {
    CType held = typeOf(vector);
    if (held.lanes > width) {
      for (unsigned which : {0, 1})
        self(self, call(helper::half(p, held, which), held.halved(), vector));
      return;
    }
    auto lanes = llvm::to_vector(llvm::seq<int64_t>(held.lanes));
    lanes.resize(width, -1);
    pieces.push_back(shuffle(vector, lanes, held.withLanes(width)));
  };
  for (Value operand : op->getOperands())
    addPieces(addPieces, get(operand, type.withLanes(getLanes(operand))));

  int64_t first = getLanes(op.getV1());
  SmallVector<int64_t> lanes(op.getMask());
  for (int64_t &lane : lanes)
    if (lane >= first)
      lane +=
          op.getV1() == op.getV2() ? -first : std::max(first, width) - first;
  return shuffle(pieces, lanes, type);
}

Value Emitter::emitVector(Operation *op) {
  if (p.isDevice())
    return emitPacked(op);
  // A scalar, as a lane of `type`.
  auto asLane = [&](Value scalar, CType type) -> Value {
    if (!type.isBool())
      return get(scalar, type.element());
    Value bit = cast(get(scalar), type.element());
    return emitc::UnaryMinusOp::create(b, bit.getType(), bit);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](vector::BroadcastOp broadcast) -> Value {
        Value source = broadcast.getSource();
        CType type = getUsualType(broadcast);
        if (isa<VectorType>(source.getType()))
          return shuffle(get(source, type.withLanes(1)),
                         SmallVector<int64_t>(type.lanes, 0), type);
        if (!type.isBool())
          type.kind = getHeldType(source).kind;
        return splat(asLane(source, type), type);
      })
      .Case([&](vector::ExtractOp extract) -> Value {
        Value vector = get(extract.getSource());
        if (extract.getNumIndices() == 0)
          return vector;
        Value lane = getLane(extract.getMixedPosition().front());
        CType type = typeOf(vector);
        Value value =
            p.isWide(type)
                ? call(helper::extract(p, type), type.element(), {vector, lane})
                : load(emitc::SubscriptOp::create(
                      b, emitc::LValueType::get(p.getType(type.element())),
                      vector, lane));
        return type.isBool() ? binary(Operator::NotEqual, value,
                                      emitInteger(0, type.element()))
                             : value;
      })
      .Case([&](vector::InsertOp insert) -> Value {
        if (insert.getNumIndices() == 0)
          return get(insert.getValueToStore());
        CType type = getHeldType(insert.getDest());
        return call(helper::insert(p, type), type,
                    {get(insert.getDest()),
                     getLane(insert.getMixedPosition().front()),
                     asLane(insert.getValueToStore(), type)});
      })
      .Case([&](vector::ShuffleOp lanes) { return emitShuffle(lanes); })
      .Case([&](vector::ReductionOp reduction) -> Value {
        CType mask = getHeldType(reduction.getVector());
        if (!mask.isBool() ||
            reduction.getKind() != vector::CombiningKind::OR ||
            reduction.getAcc())
          return {};
        return call(helper::any(p, mask), CType::boolean(),
                    get(reduction.getVector()));
      })
      .Case([&](DotOp dot) {
        CType sum = getUsualType(dot);
        return call(helper::dot(p, dot.getKind(), sum), sum,
                    {get(dot.getLhs(), sum.asSigned()),
                     get(dot.getRhs(), sum.asSigned()),
                     get(dot.getSum(), sum)});
      })
      .Default(Value());
}
