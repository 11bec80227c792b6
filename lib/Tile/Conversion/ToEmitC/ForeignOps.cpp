//===- ForeignOps.cpp - Ops that translate themselves ---------------------===//

#include "Emitter.h"
#include "Tile/Target/SourceOpInterface.h"
#include "Tile/Target/SourceSyntax.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static Effect getEffect(Operation *op) {
  if (isMemoryEffectFree(op))
    return Effect::None;
  return hasSingleEffect<MemoryEffects::Read>(op) ? Effect::Reads
                                                  : Effect::Writes;
}

/// The part of the emitter that is public.
class Emitter::Facade final : public SourceBuilder {
public:
  Facade(Emitter &emitter, Operation *op) : e(emitter), op(op) {}

  bool isDevice() const override { return e.p.isDevice(); }
  ImplicitLocOpBuilder &getBuilder() override { return e.b; }
  Type getType(Type type) override { return getPassedType(e.p, type); }

  std::string spell(Type type) override {
    Type held = getType(type);
    return held ? syntax::spell(held) : "";
  }

  Value get(Value operand) override {
    if (!e.p.getUsualType(operand.getType()))
      return e.getPointer(operand);
    return e.withSuffix(e.get(operand, e.getUsualType(operand)));
  }

  void bind(Value result, Value emitted) override {
    if (emitted.getType() != getType(result.getType()))
      return;
    e.bind(result, emitted);
    bound.insert(result);
  }

  void replaceWithCall(StringRef callee) override {
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return get(operand); });
    Value result = op->getNumResults() == 0 ? Value() : op->getResult(0);
    Value emitted = e.call(callee, result ? getType(result.getType()) : Type(),
                           operands, getEffect(op));
    if (result)
      bind(result, emitted);
  }

  std::string defineFunction(StringRef name, StringRef result,
                             StringRef parameters, StringRef body) override {
    return e.p.defineVariant(name, /*prefix=*/"", result, parameters, body);
  }

  void include(StringRef header, StringRef name) override {
    e.p.include(header, name);
  }

  bool isBound(Value result) const { return bound.contains(result); }

private:
  Emitter &e;
  Operation *op;
  DenseSet<Value> bound;
};

std::optional<LogicalResult> Emitter::emitForeign(Operation *op) {
  auto foreign = dyn_cast<SourceOpInterface>(op);
  if (!foreign || op->getNumRegions() != 0 || !foreign.hasSource(p.isDevice()))
    return std::nullopt;
  Facade facade(*this, op);
  if (failed(foreign.emitSource(facade)))
    return op->emitOpError("failed to translate itself");
  for (OpResult result : op->getResults())
    if (!facade.isBound(result))
      return op->emitOpError("must bind result #")
             << result.getResultNumber() << " to a value of "
             << getPassedType(p, result.getType());
  return success();
}
