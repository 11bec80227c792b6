//===- LowerSubByteTypes.cpp - Hold 4-bit values and buffers in bytes -----===//
//
// Before:
//   %x = tile.load %Q[%i] : memref<64xui4>
//   tile.store %x, %R[%j] : memref<64xui4>
// After: no type has 4 bits.
//   %byte = tile.load %Q[%i / 2] : memref<32xui8>
//   %code = %byte >> (%i % 2 * 4) & 15
//   tile.atomic and (%code << %shift | 0xF0 >> %shift), %R[%j / 2]
//   tile.atomic or (%code << %shift), %R[%j / 2]
//
// A lone store to packed storage is two atomics, since another thread or block
// may be writing the other half of the byte.
//
// Runs after --tile-resolve-signature, which gives each tensor its sizes, and
// after the checks, so that they see the author's elements and not bytes.
//
//===----------------------------------------------------------------------===//

#include "HalfStores.h"
#include "SubByteCodes.h"
#include "SubByteCopies.h"
#include "SubByteStorage.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERSUBBYTETYPES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// What stands for a scalar of 4 bits.
struct Held {
  /// Of 8 bits. An `i4` is signless, so the high half of its `i8` is arbitrary
  /// unless one of the flags says otherwise.
  Value byte;
  bool isSignExtended = false;
  bool isZeroExtended = false;
  /// Its code, where that is at hand.
  Value code = nullptr;
};

/// Replaces the scalars. Buffers keep their types until it is done.
class ScalarLowering {
public:
  ScalarLowering(const SubByteStorage &storage, StorePairs pairs)
      : storage(storage), pairs(std::move(pairs)) {}

  LogicalResult run(func::FuncOp program);

private:
  LogicalResult lower(Operation *op);
  void lowerConstant(arith::ConstantOp op);
  void lowerPackedLoad(LoadOp op);
  void lowerPackedStore(StoreOp op);
  void lowerCast(Operation *op);
  void lowerArithmetic(Operation *op);
  /// Keeps an op that only passes values on, and gives it their bytes.
  void forward(Operation *op);
  /// The same for an op on tiles that give each element a byte.
  LogicalResult forwardToTiles(Operation *op);

  /// The byte that has the number which `value` has as an `element`.
  Value getByte(KernelBuilder &b, Value value, Type element);
  Value getCode(KernelBuilder &b, Value value);
  void retype(Value value, Held facts = {});
  void replace(Operation *op, Held result);

  const SubByteStorage &storage;
  StorePairs pairs;
  /// For the store of a byte's high half, the code of the low half.
  DenseMap<Operation *, Value> lowHalves;
  DenseMap<Value, Held> held;
  /// The operands that are scalars of 4 bits. `held` cannot tell: the byte of
  /// such a value may also stand for its extension to 8 bits.
  DenseSet<OpOperand *> subByteUses;
  SmallVector<Operation *> replaced;
};

} // namespace

static bool hasSubByte(TypeRange types) {
  return llvm::any_of(types, isSubByte);
}

static bool isSubByteScalar(Value value) {
  return isSubByte(value.getType()) && !isa<ShapedType>(value.getType());
}

static Held holdElement(Value byte, Type element, Value code = nullptr) {
  return {byte, !element.isUnsignedInteger(), element.isUnsignedInteger(),
          code};
}

/// The type as which `use`'s op reads it: unsigned, if the op says so.
static Type getReading(OpOperand &use, Type type) {
  Operation *op = use.getOwner();
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  bool isUnsigned =
      isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::ShRUIOp,
          arith::MinUIOp, arith::MaxUIOp, arith::ExtUIOp, arith::UIToFPOp,
          arith::IndexCastUIOp, math::CtPopOp>(op) ||
      (comparison && stringifyEnum(comparison.getPredicate()).starts_with("u"));
  if (isa<arith::ShLIOp, arith::ShRSIOp>(op))
    isUnsigned = use.getOperandNumber() == 1;
  return isUnsigned
             ? IntegerType::get(op->getContext(), type.getIntOrFloatBitWidth(),
                                IntegerType::Unsigned)
             : type;
}

Value ScalarLowering::getCode(KernelBuilder &b, Value value) {
  const Held &known = held.at(value);
  return known.code ? known.code : encodeSubByte(b, known.byte);
}

Value ScalarLowering::getByte(KernelBuilder &b, Value value, Type element) {
  const Held &known = held.at(value);
  bool isReady = isa<FloatType>(element) ||
                 (element.isUnsignedInteger() ? known.isZeroExtended
                                              : known.isSignExtended);
  return isReady ? known.byte : decodeSubByte(b, getCode(b, value), element);
}

void ScalarLowering::retype(Value value, Held facts) {
  value.setType(getHolderType(value.getType()));
  held[value] = {value, facts.isSignExtended, facts.isZeroExtended};
}

void ScalarLowering::replace(Operation *op, Held result) {
  Value old = op->getResult(0);
  KernelBuilder(op).named(result.byte, getName(old));
  if (isSubByte(old.getType()))
    held[old] = result;
  else
    old.replaceAllUsesWith(result.byte);
  replaced.push_back(op);
}

void ScalarLowering::lowerConstant(arith::ConstantOp op) {
  KernelBuilder b(op);
  Type holder = getHolderType(op.getType());
  if (auto real = dyn_cast<FloatAttr>(op.getValue()))
    return replace(op,
                   {arith::ConstantOp::create(
                       b, b.getFloatAttr(holder, real.getValueAsDouble()))});
  int64_t number = cast<IntegerAttr>(op.getValue()).getValue().getSExtValue();
  replace(op, {b.constant(holder, number), true, number >= 0});
}

/// The indices of the byte that `access` touches a half of.
static SmallVector<Value> locateByte(KernelBuilder &b,
                                     AccessOpInterface access) {
  SmallVector<Value> indices(access.getIndices());
  indices.back() = b.binary<arith::FloorDivSIOp>(indices.back(), b.number(2));
  return indices;
}

/// How far up its byte the element lies: 0 or 4 bits.
static Value buildShift(KernelBuilder &b, AccessOpInterface access) {
  Value half = b.binary<ModOp>(access.getIndices().back(), b.number(2));
  return b.mul(b.resize(half, b.getI32Type()), b.number(4));
}

void ScalarLowering::lowerPackedLoad(LoadOp op) {
  KernelBuilder b(op);
  Value byte = LoadOp::create(b, b.getI8Type(), op.getBuffer(),
                              locateByte(b, op), op.getInBounds());
  Value bits = arith::ExtUIOp::create(b, b.getI32Type(), byte);
  bits = b.binary<arith::ShRSIOp>(bits, buildShift(b, op));
  Value code = b.binary<arith::AndIOp>(bits, b.number(15));
  Type element = getElementTypeOrSelf(op.getBuffer());
  replace(op, holdElement(decodeSubByte(b, code, element), element, code));
}

void ScalarLowering::lowerPackedStore(StoreOp op) {
  KernelBuilder b(op);
  replaced.push_back(op);
  Value code = getCode(b, op.getValue());
  if (StoreOp high = pairs.lookup(op)) {
    lowHalves[high] = code;
    return;
  }
  Type byte = b.getI8Type();
  SmallVector<Value> indices = locateByte(b, op);
  if (Value low = lowHalves.lookup(op)) {
    Value both = b.either(low, b.binary<arith::ShLIOp>(code, b.number(4)));
    StoreOp::create(b, b.resize(both, byte), op.getBuffer(), indices,
                    op.getInBounds());
    return;
  }
  // Threads may all store one value to an element and then read it. So the
  // first atomic keeps the bits that the second sets, and storing what the
  // element already holds changes nothing at any moment.
  Value shift = buildShift(b, op);
  Value set = b.binary<arith::ShLIOp>(code, shift);
  Value kept = b.either(set, b.binary<arith::ShRSIOp>(b.number(0xF0), shift));
  for (auto [combiner, bits] :
       {std::pair(Combiner::And, kept), std::pair(Combiner::Or, set)})
    AtomicOp::create(b, byte, combiner, b.resize(bits, byte), op.getBuffer(),
                     indices, MemoryOrder::Relaxed, op.getInBounds());
}

void ScalarLowering::lowerCast(Operation *op) {
  KernelBuilder b(op);
  Value value = op->getOperand(0);
  Type to = op->getResult(0).getType();
  if (isa<arith::BitcastOp>(op)) {
    Value code = getCode(b, value);
    return replace(op, holdElement(decodeSubByte(b, code, to), to, code));
  }

  Type from = getReading(op->getOpOperand(0), value.getType());
  if (subByteUses.contains(&op->getOpOperand(0))) {
    value = getByte(b, value, from);
    from = getHolderType(from);
  } else if (from.isSignlessInteger(1)) {
    // `convert` would read it as a bool, which is unsigned.
    from = b.getI8Type();
    value = b.resize(value, from);
  }
  if (isa<Float4E2M1FNType>(to)) {
    Type wide = from.isF64() ? from : b.getF32Type();
    return replace(op, {roundToFloat4(b, b.convert(value, from, wide))});
  }
  if (isSubByte(to)) {
    // A float gives the low bits of its int32.
    Type whole = isa<FloatType>(from) ? b.getI32Type() : from;
    return replace(
        op, {b.convert(b.convert(value, from, whole), whole, b.getI8Type())});
  }
  if (isa<arith::TruncIOp>(op))
    return replace(op, {b.resize(value, to)});
  if (isa<arith::FPToUIOp>(op))
    to = b.getIntegerType(to.getIntOrFloatBitWidth(), /*isSigned=*/false);
  replace(op, {b.convert(value, from, to)});
}

/// Integers compute in 8 bits, of which the low four are the result.
void ScalarLowering::lowerArithmetic(Operation *op) {
  KernelBuilder b(op);
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, use] : llvm::zip(operands, op->getOpOperands()))
    if (subByteUses.contains(&use))
      operand =
          getByte(b, operand,
                  isa<arith::CmpFOp>(op) ? b.getType<Float4E2M1FNType>()
                                         : getReading(use, b.getI4Type()));
  Operation *wide = b.clone(*op);
  wide->setOperands(operands);
  if (isSubByte(op->getResult(0).getType()))
    wide->getResult(0).setType(b.getI8Type());
  replace(op, {wide->getResult(0)});
}

void ScalarLowering::forward(Operation *op) {
  for (OpResult result : op->getResults()) {
    if (!isSubByte(result.getType()))
      continue;
    SmallVector<Value> choices;
    if (auto select = dyn_cast<arith::SelectOp>(op))
      choices = {select.getTrueValue(), select.getFalseValue()};
    if (auto branch = dyn_cast<scf::IfOp>(op))
      choices = {branch.thenYield().getOperand(result.getResultNumber()),
                 branch.elseYield().getOperand(result.getResultNumber())};
    Held facts{nullptr, !choices.empty(), !choices.empty()};
    for (Value choice : choices) {
      facts.isSignExtended &= held.lookup(choice).isSignExtended;
      facts.isZeroExtended &= held.lookup(choice).isZeroExtended;
    }
    retype(result, facts);
  }
  // An `scf.if` takes its arms' values once it has seen what they are.
  if (isa<scf::IfOp>(op->getParentOp()) && isa<scf::YieldOp>(op))
    return;
  SmallVector<Operation *> users{op};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    users = {branch.thenYield(), branch.elseYield()};
  for (Operation *user : users)
    for (OpOperand &use : user->getOpOperands())
      if (subByteUses.contains(&use))
        use.set(held.at(use.get()).byte);
}

LogicalResult ScalarLowering::forwardToTiles(Operation *op) {
  Type element;
  for (Value region : op->getOperands()) {
    if (storage.isPacked(region))
      return emitError(op->getLoc())
             << describe(region, "this buffer")
             << " holds two elements in each byte; copy it to a tile first";
    if (isa<ShapedType>(region.getType()) && isSubByte(region.getType()))
      element = getElementTypeOrSelf(region);
  }
  KernelBuilder b(op);
  for (OpOperand &use : op->getOpOperands())
    if (subByteUses.contains(&use))
      use.set(getByte(b, use.get(), element));
  if (auto load = dyn_cast<LoadOp>(op))
    retype(load, holdElement(load, element));
  return success();
}

static bool isIntegerArithmetic(Operation *op) {
  return (isArithOp(op) || isa<ModOp, math::AbsIOp, math::CtPopOp>(op)) &&
         op->getNumResults() == 1 &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<FloatType>);
}

LogicalResult ScalarLowering::lower(Operation *op) {
  auto isPacked = [&](auto access) {
    return access && storage.isPacked(access.getBuffer());
  };
  auto loop = dyn_cast<scf::ForOp>(op);
  if (isa<AllocOp, AllocDynamicOp, BindOp, SliceOp, TensorAtOp, ViewOp>(op))
    return success();
  if (auto load = dyn_cast<LoadOp>(op); isPacked(load))
    lowerPackedLoad(load);
  else if (auto store = dyn_cast<StoreOp>(op); isPacked(store))
    lowerPackedStore(store);
  else if (isa<LoadOp, StoreOp, CopyOp, FillOp, GemmOp, ReduceOp, ScanOp>(op))
    return forwardToTiles(op);
  else if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) ||
           llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
    return op->emitError("'")
           << op->getName()
           << "' cannot take or give a buffer of 4-bit elements";
  else if (auto constant = dyn_cast<arith::ConstantOp>(op))
    lowerConstant(constant);
  else if (isa<arith::SelectOp, ShuffleOp, scf::IfOp, scf::WhileOp,
               scf::YieldOp, scf::ConditionOp>(op) ||
           (loop && !held.contains(loop.getInductionVar())))
    forward(op);
  else if (isa<arith::BitcastOp, arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp,
               arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp,
               arith::FPToSIOp, arith::FPToUIOp, SaturateOp>(op))
    lowerCast(op);
  else if (isIntegerArithmetic(op) || isa<arith::CmpFOp>(op))
    lowerArithmetic(op);
  else
    return op->emitError("'")
           << op->getName()
           << "' does not support 4-bit types; convert to a wider type first";
  return success();
}

LogicalResult ScalarLowering::run(func::FuncOp program) {
  // Inner ops come first, so each value is held before any op that uses it.
  SmallVector<Operation *> ops = collect<Operation *>(program);
  llvm::erase_if(ops, [](Operation *op) {
    return !hasSubByte(op->getOperandTypes()) &&
           !hasSubByte(op->getResultTypes());
  });
  for (Operation *op : ops)
    for (OpOperand &use : op->getOpOperands())
      if (isSubByteScalar(use.get()))
        subByteUses.insert(&use);
  program.walk([&](Block *block) {
    for (Value argument : block->getArguments())
      if (isSubByteScalar(argument))
        retype(argument);
  });
  for (Operation *op : ops)
    if (failed(lower(op)))
      return failure();
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  return success();
}

static LogicalResult lowerSubByteTypes(func::FuncOp program) {
  if (!hasSubByte(program.getArgumentTypes()) &&
      !contains(program,
                [](Operation *op) { return hasSubByte(op->getResultTypes()); }))
    return success();
  SubByteStorage storage(program);
  StorePairs pairs;
  if (failed(storage.requireWholeBytes()) ||
      failed(expandSubByteCopies(program, storage, pairs)))
    return failure();
  zeroBeforeHalfStores(program, storage, pairs);
  for (KernelOp kernel : collect<KernelOp>(program))
    orderHalfStores(kernel, storage, pairs);
  // The fills that zero tiles may be of packed ones too.
  if (failed(expandSubByteCopies(program, storage, pairs)) ||
      failed(ScalarLowering(storage, std::move(pairs)).run(program)))
    return failure();
  storage.convertToBytes();
  for (KernelOp kernel : collect<KernelOp>(program))
    eraseDeadOps(kernel);
  return success();
}

namespace {

struct LowerSubByteTypesPass
    : tile::impl::LowerSubByteTypesBase<LowerSubByteTypesPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation()))
      if (failed(lowerSubByteTypes(program)))
        return signalPassFailure();
  }
};

} // namespace
