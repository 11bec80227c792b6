//===- CollectiveOps.cpp - Whole-tile operations --------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Ops.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// An operand, with what to call it if its author gave it no name.
struct Operand {
  Value region;
  StringRef role;

  ArrayRef<int64_t> getShape() const {
    return cast<ShapedType>(region.getType()).getShape();
  }
};

} // namespace

/// Reports a broken rule with the shapes that break it, and their origins.
static LogicalResult emitShapeError(Operation *op, const Twine &rule,
                                    ArrayRef<Operand> operands) {
  InFlightDiagnostic error = op->emitOpError("expects ") << rule << ", but ";
  llvm::interleave(
      operands,
      [&](const Operand &operand) {
        error << describe(operand.region, operand.role) << " is "
              << formatShape(operand.getShape());
      },
      [&] { error << " and "; });
  for (const Operand &operand : operands)
    error.attachNote(getStorage(operand.region).getLoc())
        << describe(operand.region, operand.role) << " declared here";
  return error;
}

static LogicalResult verifySameShape(Operation *op, Value from, Value to) {
  Operand source{from, "the source"};
  Operand dest{to, "the destination"};
  if (succeeded(verifyCompatibleShape(source.getShape(), dest.getShape())))
    return success();
  return emitShapeError(op, "its source and destination to have the same shape",
                        {source, dest});
}

static LogicalResult verifyDim(Operation *op, Value from, uint32_t dim) {
  Operand source{from, "the source"};
  if (dim < source.getShape().size())
    return success();
  return emitShapeError(
      op, "a source with a dimension " + Twine(static_cast<int32_t>(dim)),
      source);
}

/// Types of 4 bits are only stored.
static LogicalResult verifyAccumulator(Operation *op, Type element) {
  if (!isSubByte(element))
    return success();
  if (isa<AtomicOp, CopyOp>(op))
    return op->emitError("atomics on ")
           << getDtypeName(element) << " are not supported";
  return op->emitError("accumulating in ")
         << getDtypeName(element) << " is not supported; use a wider tile";
}

LogicalResult tile::verifyCombiner(Operation *op, Combiner combiner,
                                   Type element) {
  if (failed(verifyAccumulator(op, element)))
    return failure();
  if (combiner == Combiner::Exchange && !isa<AtomicOp>(op))
    return op->emitOpError("cannot combine by 'exchange'");
  bool isBitwise = llvm::is_contained(
      {Combiner::And, Combiner::Or, Combiner::Xor}, combiner);
  if (!isBitwise || isa<IntegerType>(element))
    return success();
  return op->emitOpError("expects integers for '")
         << stringifyCombiner(combiner) << "', but got "
         << getDtypeName(element);
}

LogicalResult CopyOp::verify() {
  if (std::optional<Combiner> combiner = getAtomic())
    if (failed(verifyCombiner(*this, *combiner,
                              getDest().getType().getElementType())))
      return failure();
  return verifySameShape(*this, getSource(), getDest());
}

LogicalResult GemmOp::verify() {
  Operand a{getA(), "A"};
  Operand b{getB(), "B"};
  Operand c{getC(), "C"};
  for (const Operand &operand : {a, b, c})
    if (operand.getShape().size() != 2 ||
        ShapedType::isDynamicShape(operand.getShape()))
      return emitShapeError(*this, "matrices of static shape", operand);

  unsigned aK = getTransposeA() ? 0 : 1;
  unsigned bK = getTransposeB() ? 1 : 0;
  if (a.getShape()[aK] != b.getShape()[bK])
    return emitShapeError(*this, "A and B to agree on K", {a, b});
  if (a.getShape()[1 - aK] != c.getShape()[0])
    return emitShapeError(*this, "A and C to agree on M", {a, c});
  if (b.getShape()[1 - bK] != c.getShape()[1])
    return emitShapeError(*this, "B and C to agree on N", {b, c});

  Type aType = getA().getType().getElementType();
  Type bType = getB().getType().getElementType();
  Type cType = getC().getType().getElementType();
  bool bothBytes = getElementBytes(aType) == 1 && getElementBytes(bType) == 1 &&
                   isa<FloatType>(aType) == isa<FloatType>(bType);
  if (aType != bType && !bothBytes)
    return emitOpError("expects A and B to have one dtype, but ")
           << describe(getA(), "A") << " is " << getDtypeName(aType) << " and "
           << describe(getB(), "B") << " is " << getDtypeName(bType);
  if (aType.isInteger(1) || bType.isInteger(1) || cType.isInteger(1) ||
      (isa<FloatType>(aType) && !isa<FloatType>(cType)))
    return emitOpError("cannot accumulate ")
           << getDtypeName(aType) << " in " << getDtypeName(cType);
  if (failed(verifyAccumulator(*this, cType)))
    return failure();
  return verifyInstruction(*this);
}

bool GemmOp::mayClear() {
  return getClearAccum() && !matchPattern(getClearAccum(), m_Zero());
}

bool GemmOp::alwaysClears() {
  return getClearAccum() && matchPattern(getClearAccum(), m_One());
}

void GemmOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getAMutable());
  effects.emplace_back(MemoryEffects::Read::get(), &getBMutable());
  if (!alwaysClears())
    effects.emplace_back(MemoryEffects::Read::get(), &getCMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getCMutable());
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyDim(*this, getSource(), getDim())) ||
      failed(verifyCombiner(*this, getCombiner(),
                            getDest().getType().getElementType())))
    return failure();
  Operand source{getSource(), "the source"};
  Operand dest{getDest(), "the destination"};
  SmallVector<int64_t> expected(source.getShape());
  if (dest.getShape().size() == expected.size())
    expected[getDim()] = 1;
  else
    expected.erase(expected.begin() + getDim());
  if (succeeded(verifyCompatibleShape(expected, dest.getShape())))
    return success();
  return emitShapeError(*this,
                        "its destination to have the source's shape without "
                        "dimension " +
                            Twine(getDim()),
                        {source, dest});
}

LogicalResult ScanOp::verify() {
  if (failed(verifyDim(*this, getSource(), getDim())) ||
      failed(verifyCombiner(*this, getCombiner(),
                            getDest().getType().getElementType())))
    return failure();
  return verifySameShape(*this, getSource(), getDest());
}
